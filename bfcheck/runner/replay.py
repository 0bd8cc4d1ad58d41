"""`bfcheck replay`: one stored simulation again, in this process and with the sampler's output."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bfcheck.arrays import Data
from bfcheck.errors import FitError, InputError
from bfcheck.records.replay import Replay
from bfcheck.runner.fitting import Fit, fit_model
from bfcheck.runner.pool import Pool
from bfcheck.runner.preparation import prepare
from bfcheck.runner.progress import Progress
from bfcheck.runner.recipes import Recipe
from bfcheck.runner.session import Session
from bfcheck.runner.simulation import analyse, failed, mixture_of
from bfcheck.runner.stored import changed_files, open_run
from bfcheck.runner.training import trained_plan
from bfcheck.source.program import Program
from bfcheck.spec.loading import load_audit
from bfcheck.stan_json import dump_data
from bfcheck.store.folders import audit_path, folder_name, write_file
from bfcheck.text import listed


def replay(folder: Path, number: int, data_file: Path | None, pool: Pool) -> Replay:
    manifest = open_run(folder)
    if not 1 <= number <= manifest.requested:
        raise InputError(
            f"there is no simulation {number}",
            str(folder),
            fix=f"They run from 1 to {manifest.requested}.",
        )
    if changed := changed_files(folder, manifest):
        pool.progress.say(
            f"Warning: {listed(changed)} changed after this run, so the replay may differ from it."
        )
    overrides: dict[str, Any] = {
        "seed": manifest.provenance.seed,
        "engine": manifest.provenance.engine,
    }
    audit = load_audit(Path(os.path.relpath(audit_path(folder, manifest))), **overrides)
    plan = trained_plan(prepare(audit, pool), pool)
    data_file = data_file or folder / f"simulation-{number}.json"
    destination, written = data_file.absolute(), []
    with Session.open(audit) as session:
        mixture = mixture_of(session, plan.design, number - 1)
        try:
            draw = mixture.accepted()
        except (InputError, FitError) as error:
            return Replay(
                number=number,
                models=audit.names,
                simulation=failed(number - 1, mixture.latest_model, error),
            )
        # First, in case a fit then hangs.
        for model in audit.models:
            is_own = model.data.keys() != audit.shared_data.keys()
            path = (
                destination.with_stem(f"{destination.stem}-{folder_name(model.name)}")
                if is_own
                else destination
            )
            write_file(path, dump_data(model.data | draw.generated))
            written.append(str(data_file.with_name(path.name)))
        pool.progress.say(f"Wrote {listed(list(dict.fromkeys(written)))}.")
        simulation = analyse(session, plan, draw, number - 1, partial(_fit_aloud, pool.progress))
    return Replay(
        number=number,
        models=audit.names,
        simulation=simulation,
        data_files=list(dict.fromkeys(written)),
    )


def _fit_aloud(
    progress: Progress,
    session: Session,
    program: Program,
    data: Data,
    recipe: Recipe,
    seed: int,
    doing: str,
    seconds: float,
) -> Fit:
    """Never from the cache, since the sampler's output is what a replay is for."""
    progress.say(doing[0].upper() + doing[1:])
    verbose = replace(recipe, settings=replace(recipe.settings, verbose=True))
    return fit_model(session.bind(program, data, seed, doing, seconds), verbose, seed)
