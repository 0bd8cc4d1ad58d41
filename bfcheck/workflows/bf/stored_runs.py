"""Finds the stored audit of these programs and this design, and says why others are left out."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.base.paths import RUNS
from bfcheck.base.text import listed
from bfcheck.inputs.audit import Audit
from bfcheck.records.result import AuditResult, Provenance
from bfcheck.store.analyses import data_hashes
from bfcheck.store.folders import audit_path, folder_name, run_folders
from bfcheck.store.identity import models_key
from bfcheck.store.manifest import Manifest, read_manifest
from bfcheck.store.runs import changed_files, open_run


class StoredAudit(NamedTuple):
    folder: Path
    manifest: Manifest
    result: AuditResult
    is_stale: bool = False
    """Whether the user's code now gives other simulations, though no known file has changed."""

    def is_of(self, audit: Audit) -> bool:
        """Whether it was run from this audit file, with none of its files changed since."""
        run = (self.folder, self.manifest)
        return audit_path(*run) == audit.path and not changed_files(*run)

    def other_values(self, audit: Audit, observed: Data) -> list[str]:
        """Names the data that it was given other values of."""
        then, now = self.manifest.data, data_hashes(audit, observed)
        return [name for name in now if then.get(name, now[name]) != now[name]]


def find_stored_audit(
    audit: Audit, observed: Data, folder: Path | None, *, is_optional: bool
) -> tuple[StoredAudit | None, list[str]]:
    """Also returns a note on each run that is left out. `is_optional`: `folder` may hold none."""
    if folder and is_optional and not read_manifest(folder):
        return None, []
    runs, found, notes = _related_runs(audit), [], []
    if folder:
        runs = iter([(folder, given := open_run(folder))])
        is_of_others = given.models_key != models_key(audit) or not given.result
        if is_of_others and given.provenance.is_of_this_release and not is_optional:
            fix = "Run the audit again."
            raise InputError("this is no finished audit of these models", str(folder), fix=fix)
    for place, manifest in runs:
        if isinstance(manifest, InputError):
            notes.append(f"{manifest.headline}, so the report leaves that audit out.")
        elif why := _why_left_out(audit, observed, place, manifest):
            notes.append(
                f"The audit in {place} {why}, so the report leaves it out. `bfcheck report` prints "
                "it, and `bfcheck run` makes a new one."
            )
        elif manifest.result:
            found.append(StoredAudit(place, manifest, manifest.result))
    if not found:
        return None, notes
    method = audit.spec.estimator.method
    best = max(found, key=lambda x: (x.is_of(audit), x.manifest.provenance.estimator == method))
    notes += [
        f"The report cites one audit, and leaves out the one in {each.folder}, whose verdict is "
        f"{each.result.verdict.upper()}."
        for each in found
        if each is not best
    ]
    return best, notes


def _related_runs(audit: Audit) -> Iterator[tuple[Path, Manifest | InputError]]:
    """Yields the runs of these models, and those under this audit's name."""
    home, key = RUNS / folder_name(audit.name), models_key(audit)
    for place in run_folders():
        try:
            manifest = read_manifest(place)
        except InputError as error:
            if place == home:
                yield place, error
            continue
        if manifest and (manifest.models_key == key or manifest.name == audit.name):
            yield place, manifest


def _why_left_out(audit: Audit, observed: Data, folder: Path, manifest: Manifest) -> str | None:
    if manifest.models_key != models_key(audit):
        return why_of_other_models(audit, manifest.provenance)
    if not manifest.result:
        return "is unfinished"
    data, shapes = audit.shared_data | observed, manifest.data_shapes
    changed = StoredAudit(folder, manifest, manifest.result).other_values(audit, observed)
    # The values of what was simulated are no part of the design, unless nothing was simulated.
    names = [name for name in changed if name not in shapes]
    unseen = (name for name in shapes if name in data and name not in manifest.data)
    names += [
        x for x in (*changed, *unseen) if x in shapes and np.shape(data.get(x, 0)) != shapes[x]
    ]
    if names:
        return f"is of another design, with other values of {listed([f'`{x}`' for x in names])}"
    return None


def why_of_other_models(audit: Audit, then: Provenance) -> str:
    """Says why a stored result has another key than this audit's models have."""
    if not then.is_of_this_release:
        return f"is from bfcheck {then.release}"
    code = {name for name in audit.hashes if name.lower().endswith((".stan", ".rds"))}
    code |= audit.scripts.keys()
    if edited := [x for x in sorted(code) if then.files.get(x, audit.hashes[x]) != audit.hashes[x]]:
        return f"is of an earlier {listed(edited)}"
    if then.estimator != audit.spec.estimator.method:
        return f"is of the estimator `{then.estimator}`"
    return "is of other models or settings"
