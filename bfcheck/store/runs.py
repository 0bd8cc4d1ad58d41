"""Finds stored runs and reads them back. Nothing is fitted."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bfcheck.base.disk import file_hashes
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.paths import RUNS
from bfcheck.base.text import listed
from bfcheck.inputs.programs import options_for
from bfcheck.records.result import AuditResult, Counts
from bfcheck.records.simulation import Simulation
from bfcheck.store.folders import audit_path, readable_runs, run_folders
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import FILE, Manifest, read_manifest

_MAKE_ONE = "`bfcheck run AUDIT` makes one. For a run stored with `--out`, give that folder."


def find_runs(target: Path | None) -> list[Path]:
    """Returns the run in a folder, the runs under a folder, or the run of an audit file."""
    if target is None or target.is_dir():
        parent = target or RUNS
        if folders := [parent] if (parent / FILE).exists() else run_folders(parent):
            return folders
    elif target.is_file():
        if target.name == FILE:
            return [target.parent]
        if found := [
            folder
            for folder, each in readable_runs()
            if audit_path(folder, each).resolve() == target.resolve()
        ]:
            return [max(found, key=lambda folder: (folder / FILE).stat().st_mtime)]
        if (RUNS / target.stem / FILE).exists():
            read_manifest(RUNS / target.stem)  # Says so if that one is damaged.
    elif (RUNS / target / FILE).exists():
        return [RUNS / target]
    fix = _MAKE_ONE
    if target and not target.exists():
        fix = suggest(target.name, [each.name for each in run_folders()]) or fix
    raise InputError("there is no stored run for this", str(target or RUNS), fix=fix)


def find_runs_of_programs(paths: Sequence[Path]) -> list[Path]:
    """Returns the run that these Stan programs were given to, with no audit file."""
    given = paths[0].resolve(), options_for(paths).programs
    for folder, each in readable_runs():
        if (audit_path(folder, each).resolve(), each.options.programs) == given:
            return [folder]
    raise InputError("there is no stored run of these programs", str(paths[0]), fix=_MAKE_ONE)


def find_run(target: Path) -> Path:
    first, *others = find_runs(target)
    if others:
        why = "there are several runs here"
        raise InputError(why, str(target), fix=f"Name one, such as {first}.")
    return first


def open_run(folder: Path) -> Manifest:
    if manifest := read_manifest(folder):
        return manifest
    why = "there is no stored run here"
    raise InputError(why, str(folder), fix="`bfcheck run AUDIT` makes one.")


def changed_files(folder: Path, manifest: Manifest) -> list[str]:
    """Returns the files that changed after the run, or none if the audit file is missing."""
    audit, then = audit_path(folder, manifest), manifest.provenance.files
    now = file_hashes(audit.parent, then) if audit.exists() else then
    return [name for name in then if then[name] != now[name]]


def load(folder: Path, target: Path | None = None) -> AuditResult:
    """Returns a stored result. If its files have changed since, it gets a note.

    If `target` names the audit file rather than the folder, such a result is refused instead.
    """
    manifest = open_run(folder)
    result = manifest.result or _unfinished(folder, manifest)
    if changed := changed_files(folder, manifest):
        why = f"{listed(changed)} changed after this run"
        if target and target.is_file() and target.name != FILE:
            fix = (
                f"`bfcheck run` brings it up to date. `bfcheck report {folder}` prints the old "
                "result."
            )
            raise InputError(why, manifest.provenance.audit, fix=fix)
        return result.model_copy(
            update={"notes": [*result.notes, f"Out of date: {why}. Run the audit again."]}
        )
    return result


def _unfinished(folder: Path, manifest: Manifest) -> AuditResult:
    """Reports progress only, since a test at an unplanned moment would raise false alarms."""
    journal = Journal(folder, manifest.key)
    stored = [index for index in range(manifest.requested) if index in journal]
    failed = len(journal.failed.intersection(stored))
    advice = "`bfcheck run` resumes it."
    if not manifest.provenance.is_of_this_release:
        advice = f"Only bfcheck {manifest.provenance.release} can resume it."
    return AuditResult(
        name=manifest.name,
        verdict="inconclusive",
        summary=[
            f"The run is unfinished, with {len(stored):,} of {manifest.requested:,} simulations "
            f"stored. {advice}"
        ],
        models=manifest.design.models,
        priors=manifest.design.priors,
        simulations=Counts(
            requested=manifest.requested, completed=len(stored) - failed, failed=failed
        ),
        provenance=manifest.provenance,
    )


def stored_simulations(folder: Path, manifest: Manifest) -> Iterator[Simulation]:
    """Returns the simulations behind the run's result, or those stored so far."""
    counts = manifest.result.simulations if manifest.result else None
    size = counts.attempted if counts else manifest.requested
    journal = Journal(folder, manifest.key)
    present = [index for index in range(size) if index in journal]
    if counts and len(present) < size:
        why = f"{size - len(present)} of its simulations are damaged or missing"
        raise InputError(why, str(journal.path), fix="`bfcheck run` computes them again.")
    return journal.read(present) if present else iter(())
