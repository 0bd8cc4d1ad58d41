"""`bfcheck run`: the stored result if it still holds, and otherwise the work that is missing."""

from pathlib import Path

from bfcheck.places import RUNS
from bfcheck.records.result import AuditResult
from bfcheck.runner.identity import request_key, simulations_key
from bfcheck.runner.pool import Pool
from bfcheck.spec.audit import Audit
from bfcheck.store.folders import exclusive, folder_name
from bfcheck.store.journal import Journal
from bfcheck.store.keys import file_hashes
from bfcheck.store.manifest import read_manifest


def default_folder(audit: Audit, parent: Path = RUNS) -> Path:
    return parent / folder_name(audit.name)


def run(
    audit: Audit, folder: Path, pool: Pool, *, fail_fast: bool = False, retry_failed: bool = False
) -> AuditResult:
    with exclusive(folder):
        stored = read_manifest(folder)
        if stored and stored.result and not (retry_failed and stored.result.simulations.failed):
            key = simulations_key(audit, file_hashes(audit.folder, stored.reads))
            journal, counts = Journal(folder, key), stored.result.simulations
            is_whole = all(index in journal for index in range(counts.completed + counts.failed))
            if stored.request == request_key(audit, key, fail_fast) and is_whole:
                pool.progress.say(f"{audit.name}: nothing has changed since the run in {folder}.")
                return stored.result
        pool.local.warm()
        # Only now, so that an unchanged audit does not wait for SciPy and the engines to load.
        from bfcheck.runner.study import conduct

        return conduct(audit, folder, pool, fail_fast=fail_fast, retry_failed=retry_failed)
