"""Finds stored runs and analyses, and reads them back. Nothing is fitted."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bfcheck.base.disk import file_hashes
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.paths import RUNS, relative
from bfcheck.base.text import listed
from bfcheck.records.base import Record
from bfcheck.records.design import DesignResult
from bfcheck.records.result import AuditResult, Counts, Provenance
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.records.simulation import Simulation
from bfcheck.store.analysis_file import analyses_in, is_analysis, read_analysis
from bfcheck.store.folders import audit_path, readable_runs, run_folders
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import FILE, Manifest, folder_of, is_manifest, read_manifest

_MAKE_ONE = "`bfcheck run AUDIT` makes one. For a run stored with `--out`, give that folder."


def find_stored(targets: Sequence[Path]) -> list[Path]:
    """Returns the runs that the targets name. Failing that, it returns their analyses."""
    if targets and all(map(is_analysis, targets)):
        return list(targets)
    if len(targets) > 1:
        return [_run_of_programs(targets)]
    target = targets[0] if targets else RUNS
    place = target if target.exists() else RUNS / target
    if found := _runs_of(target) or analyses_under(place):
        return found
    raise _no_run(target)


def find_run(target: Path) -> Path:
    if not (found := _runs_of(target)):
        raise _no_run(target)
    if len(found) > 1:
        why = "there are several runs here"
        raise InputError(why, str(target), fix=f"Name one, such as {found[0]}.")
    return found[0]


def analyses_under(folder: Path) -> list[Path]:
    return analyses_in(folder) or analyses_in(folder, "*/")


def _runs_of(target: Path) -> list[Path]:
    """Returns the run in a folder, the runs under a folder, or the run of an audit file."""
    if target.is_dir():
        return [target] if (target / FILE).exists() else run_folders(target)
    if is_manifest(target):
        return [target.parent if target.name == FILE else target]
    if not target.is_file():
        return [RUNS / target] if (RUNS / target / FILE).exists() else []
    if found := [
        folder
        for folder, each in readable_runs()
        if audit_path(folder, each).resolve() == target.resolve()
    ]:
        return [max(found, key=lambda folder: (folder / FILE).stat().st_mtime)]
    read_manifest(RUNS / target.stem)  # Says so if that one is damaged.
    return []


def _no_run(target: Path) -> InputError:
    fix = _MAKE_ONE
    if analyses_in(folder := RUNS / target.stem):
        fix += f" `bfcheck report {folder}` prints what that folder holds."
    elif target != RUNS and not target.exists():
        fix = suggest(target.name, [each.name for each in run_folders()]) or fix
    return InputError("there is no stored run for this", str(target), fix=fix)


def _run_of_programs(paths: Sequence[Path]) -> Path:
    """Returns the run that these Stan programs were given to, with no audit file."""
    given = paths[0].resolve(), [relative(each, paths[0].parent) for each in paths]
    for folder, each in readable_runs():
        if (audit_path(folder, each).resolve(), each.options.programs) == given:
            return folder
    raise InputError("there is no stored run of these programs", str(paths[0]), fix=_MAKE_ONE)


def open_run(run: Path) -> Manifest:
    if manifest := read_manifest(run):
        return manifest
    why = "there is no stored run here"
    raise InputError(why, str(run), fix="`bfcheck run AUDIT` makes one.")


def changed_files(run: Path, manifest: Manifest) -> list[str]:
    return _changed_since(manifest.provenance, audit_path(run, manifest))


def _changed_since(source: Provenance, audit: Path) -> list[str]:
    """Returns the files that changed afterwards, or none if the audit file is missing."""
    now = file_hashes(audit.parent, source.files) if audit.exists() else source.files
    return [name for name, then in source.files.items() if then != now[name]]


def load(run: Path, target: Path | None = None) -> AuditResult:
    """Returns a stored result. If its files have changed since, it gets a note.

    If `target` names the audit file rather than the run, such a result is refused instead.
    """
    manifest = open_run(run)
    result = manifest.result or _unfinished(run, manifest)
    if result.verdict == "pass" and (caveat := _before_premises(result, result.provenance)):
        result = result.model_copy(update={"summary": [*result.summary, *caveat]})
    if not (changed := changed_files(run, manifest)):
        return result
    why = f"{listed(changed)} changed after this run"
    if target and target.is_file() and not is_manifest(target):
        fix = f"`bfcheck run` brings it up to date. `bfcheck report {run}` prints the old result."
        raise InputError(why, manifest.provenance.audit, fix=fix)
    note = f"Out of date: {why}. Run the audit again."
    return result.model_copy(update={"notes": [*result.notes, note]})


def load_analysis(path: Path) -> SensitivityResult | DesignResult:
    """Returns a stored result. If its files have changed since, it gets a note."""
    if not (analysis := read_analysis(path)):
        fix = "`bfcheck report` names those under .bfcheck."
        raise InputError("there is no such stored analysis", str(path), fix=fix)
    result, source = analysis.result, analysis.result.setting.provenance
    result = result.model_copy(update={"notes": [*result.notes, *_before_premises(result, source)]})
    if not (changed := _changed_since(source, Path(source.audit))):
        return result
    note = f"Out of date: {listed(changed)} changed after this analysis. Run it again."
    return result.model_copy(update={"notes": [*result.notes, note]})


def _before_premises(result: Record, source: Provenance) -> list[str]:
    if "premises" in result.model_fields_set or not source.engine:
        return []
    return [
        f"No premise was established: bfcheck {source.release} stored this, and did not yet check "
        "them. Run it again to have them checked."
    ]


def _unfinished(run: Path, manifest: Manifest) -> AuditResult:
    """Reports progress only, since a test at an unplanned moment would raise false alarms."""
    journal = Journal(folder_of(run), manifest.key)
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


def stored_simulations(run: Path, manifest: Manifest) -> Iterator[Simulation]:
    """Returns the simulations behind the run's result, or those stored so far."""
    counts = manifest.result.simulations if manifest.result else None
    size = counts.attempted if counts else manifest.requested
    journal = Journal(folder_of(run), manifest.key)
    present = [index for index in range(size) if index in journal]
    if counts and len(present) < size:
        why = f"{size - len(present)} of its simulations are damaged or missing"
        raise InputError(why, str(journal.path), fix="`bfcheck run` computes them again.")
    return journal.read(present) if present else iter(())
