"""Starts an audit, unless its folder already holds the result."""

from pathlib import Path

from bfcheck.hashes import file_hashes
from bfcheck.parallel.pool import Pool
from bfcheck.places import RUNS
from bfcheck.records.result import AuditResult
from bfcheck.spec.audit import Audit
from bfcheck.store.folders import exclusive, folder_name
from bfcheck.store.identity import request_key, simulations_key
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import read_manifest


def default_folder(audit: Audit, parent: Path = RUNS) -> Path:
    return parent / folder_name(audit.name)


def run_audit(
    audit: Audit, folder: Path, pool: Pool, *, fail_fast: bool = False, retry_failed: bool = False
) -> AuditResult:
    with exclusive(folder):
        stored = read_manifest(folder)
        if stored and stored.result and not (retry_failed and stored.result.simulations.failed):
            key = simulations_key(audit, file_hashes(audit.folder, stored.reads))
            journal, counts = Journal(folder, key), stored.result.simulations
            is_whole = all(index in journal for index in range(counts.attempted))
            if stored.request == request_key(audit, key, fail_fast) and is_whole:
                pool.progress.say(f"{audit.name}: nothing has changed since the run in {folder}.")
                return stored.result
        # A simulation may have failed through a fault that this release has mended.
        retry_failed = retry_failed or bool(stored and not stored.is_of_this_release)
        pool.local.warm("bfcheck.session")
        # Imported only now, so that an unchanged audit does not wait for SciPy and the engines.
        from bfcheck.workflows.audit.stages import run_stages

        return run_stages(audit, folder, pool, fail_fast=fail_fast, retry_failed=retry_failed)
