"""Starts an audit, unless its folder already holds the result."""

from pathlib import Path

from bfcheck.base.disk import file_hashes, writing
from bfcheck.base.paths import RUNS
from bfcheck.inputs.audit import Audit
from bfcheck.parallel.pool import Pool
from bfcheck.records.result import AuditResult
from bfcheck.store.folders import exclusive, folder_name
from bfcheck.store.identity import request_key, simulations_key
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import Manifest, keep_manifest, read_manifest
from bfcheck.workflows.run.unchanged import unchanged_result


def default_folder(audit: Audit, parent: Path = RUNS) -> Path:
    return parent / folder_name(audit.name)


def run_audit(
    audit: Audit, folder: Path, pool: Pool, *, fail_fast: bool = False, retry_failed: bool = False
) -> AuditResult:
    with exclusive(folder):
        stored = read_manifest(folder)
        finished = (
            stored if stored and _answers(stored, audit, folder, fail_fast, retry_failed) else None
        )
        if finished and not audit.runs_user_code:
            return unchanged_result(folder, finished, pool.progress)
        if stored and not stored.provenance.is_of_this_release:
            _keep(folder, stored, pool)
        pool.local.warm("bfcheck.simulate.session")
        # Imported only now, so that the workers start while this process loads SciPy.
        from bfcheck.workflows.run.stages import run_stages

        return run_stages(
            audit, folder, pool, finished, fail_fast=fail_fast, retry_failed=retry_failed
        )


def _keep(folder: Path, stored: Manifest, pool: Pool) -> None:
    """Saves another release's result from being replaced. Its simulations have their own file."""
    release = stored.provenance.release
    with writing(folder):
        kept = keep_manifest(folder, release)
    if kept:
        pool.progress.say(
            f"{stored.name}: bfcheck {release} stored the run in {folder}, so all is computed "
            f"afresh. That run is kept, and `bfcheck report {kept}` prints it."
        )


def _answers(
    stored: Manifest, audit: Audit, folder: Path, fail_fast: bool, retry_failed: bool
) -> bool:
    """Returns whether the stored result is the one asked for, as far as keys can tell."""
    if not stored.result or (retry_failed and stored.result.simulations.failed):
        return False
    key = simulations_key(audit, file_hashes(audit.folder, stored.reads), audit.spec.seed)
    journal, attempted = Journal(folder, key), stored.result.simulations.attempted
    is_whole = all(index in journal for index in range(attempted))
    return is_whole and stored.request == request_key(audit, key, fail_fast)
