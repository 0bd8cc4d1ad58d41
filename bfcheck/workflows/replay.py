"""`bfcheck replay`: runs one stored simulation again in this process, with the sampler's output."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.disk import write_file
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.paths import relative
from bfcheck.base.text import listed
from bfcheck.inputs.loading import load_audit
from bfcheck.parallel.pool import Pool
from bfcheck.records.replay import Replay
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.store.folders import audit_path, folder_name
from bfcheck.store.runs import changed_files, open_run
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.simulation import (
    analyse,
    failed_simulation,
    mixture_of,
    simulation_context,
    with_truth,
    with_witness,
)
from bfcheck.workflows.remedies import explain_failure, remedies


def replay(folder: Path, number: int, data_file: Path | None, pool: Pool) -> Replay:
    manifest = open_run(folder)
    if not 1 <= number <= manifest.requested:
        why = f"there is no simulation {number}"
        raise InputError(why, str(folder), fix=f"They run from 1 to {manifest.requested}.")
    if not manifest.provenance.is_of_this_release:
        release = manifest.provenance.release
        pool.progress.say(f"Warning: bfcheck {release} stored this run, so the replay may differ.")
    if changed := changed_files(folder, manifest):
        pool.progress.say(
            f"Warning: {listed(changed)} changed after this run, so the replay may differ from it."
        )
    path, then = Path(relative(audit_path(folder, manifest), Path())), manifest.provenance
    audit = load_audit(path, options=manifest.options, seed=then.seed, engine=then.engine)
    prepared = prepare(Workers(pool, audit))
    context = with_witness(simulation_context(prepared), prepared)
    data_file, index = data_file or folder / f"simulation-{number}.json", number - 1
    destination, written = data_file.absolute(), list[str]()
    with Session.open(prepared.workers.plan) as session:
        mixture = mixture_of(session, context.design, index)
        try:
            draw = mixture.accepted()
        except (InputError, FitError) as error:
            simulation = failed_simulation(index, mixture.latest_model, error)
            return Replay(number=number, models=audit.names, simulation=simulation)
        # The data are written first, in case a fit then hangs.
        for model in audit.models:
            path = destination
            if model.data.keys() != audit.shared_data.keys():
                path = path.with_stem(f"{path.stem}-{folder_name(model.name)}")
            write_file(path, dump_data(model.data | draw.generated))
            written.append(str(data_file.with_name(path.name)))
        written = list(dict.fromkeys(written))
        pool.progress.say(f"Wrote {listed(written)}.")
        diagnostics, advice = None, list[str]()
        try:
            simulation = analyse(session, context, draw, index, pool.progress)
            advice = remedies(dict(zip(audit.names, simulation.evidence, strict=True)))
        except FitError as error:
            simulation = failed_simulation(index, draw.model, error)
            diagnostics, advice = error.diagnostics, explain_failure(error)
        except InputError as error:
            simulation = failed_simulation(index, draw.model, error)
            advice = [error.fix] if error.fix else []
        simulation = with_truth(session, simulation, draw)
    return Replay(
        number=number,
        models=audit.names,
        simulation=simulation,
        data_files=written,
        true_parameters=_elements(draw.parameters),
        diagnostics=diagnostics,
        remedies=advice,
    )


def _elements(parameters: Data) -> dict[str, float]:
    found = {}
    for name, values in parameters.items():
        with suppress(TypeError, ValueError):  # A simulator may return more than numbers.
            for at, value in np.ndenumerate(np.asarray(values, dtype=float)):
                found[f"{name}{[each + 1 for each in at] if at else ''}"] = float(value)
    return found
