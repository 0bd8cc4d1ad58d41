"""The stored audit that goes with a Bayes factor of observed data."""

from pathlib import Path

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.records.bayes_factor import StoredVerdict
from bfcheck.records.study import Study, gather
from bfcheck.runner.identity import models_key, provenance
from bfcheck.runner.stored import changed_files, open_run, stored_simulations
from bfcheck.spec.audit import Audit, is_same
from bfcheck.store.folders import audit_path, readable_runs
from bfcheck.store.manifest import Manifest


def stored_audit(
    audit: Audit, observed: Data, folder: Path | None, *, is_same_density: bool
) -> tuple[StoredVerdict | None, Study | None, list[str]]:
    """Its verdict, its simulations where they are like the observed data, and notes.

    `is_same_density` is whether the constants that `~` drops cancel on the observed data.
    """
    runs = [(folder, open_run(folder))] if folder else list(readable_runs())
    key = models_key(audit)
    runs = [
        (each, manifest)
        for each, manifest in runs
        if manifest.models_key == key and manifest.result
    ]
    if not runs:
        if folder:
            raise InputError(
                "this is no finished audit of these models", str(folder), fix="Run the audit again."
            )
        return None, None, ["No stored audit of these models was found. `bfcheck run` makes one."]

    def is_of_this_file(run: tuple[Path, Manifest]) -> bool:
        return audit_path(*run) == audit.folder / Path(audit.file).name and not changed_files(*run)

    found, manifest = run = max(runs, key=is_of_this_file)
    assert manifest.result
    counts = manifest.result.simulations
    then, now = manifest.provenance, provenance(audit, {})
    differences = [
        f"another {key}" for key in ("sampler", "engine") if getattr(then, key) != getattr(now, key)
    ]
    differences += [f"an earlier {name}" for name in changed_files(*run)]
    verdict = StoredVerdict(
        verdict=manifest.result.verdict,
        folder=str(found),
        simulations=counts.completed,
        differences=differences,
    )
    if not is_same_density and manifest.provenance.constants == "dropped":
        return (
            verdict,
            None,
            [
                "The stored audit tested the Bayes factor without its constants. `constants: "
                "full` tests this one."
            ],
        )
    if not is_of_this_file(run) or not _has_design_of(audit, manifest, observed):
        return (
            verdict,
            None,
            [
                "The stored audit simulated another design than these data have, so it gives no "
                "distribution for their Bayes factor."
            ],
        )
    size = counts.completed + counts.failed
    return verdict, gather(manifest.design, stored_simulations(found, manifest), size), []


def _has_design_of(audit: Audit, manifest: Manifest, observed: Data) -> bool:
    generated = manifest.data_shapes
    return (
        manifest.design.offsets is None
        and all(
            np.shape(observed[name]) == generated[name]
            for name in observed.keys() & generated.keys()
        )
        and all(
            is_same(observed[name], audit.shared_data[name])
            for name in observed.keys() & audit.shared_data.keys() - generated.keys()
        )
    )
