"""Repeats the dry runs on a cluster, whose workers may lack a file, a package or a variable."""

import numpy as np

from bfcheck.base.errors import InputError
from bfcheck.parallel.pool import Failed
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.audit.dry_run import DryRun, repeat_dry_run
from bfcheck.workflows.audit.verifying import is_same_data, is_same_evidence

_ATTEMPTS = 3
_FAR, _LEAST_GAP = 20, 0.05
"""A log Bayes factor differs if it is off by this many times its noise, plus this."""
_FIX = (
    "Name every file that your code reads under `files`, so that it is sent to the workers. They "
    "also need the same programs, packages and environment variables."
)


def compare_with_cluster(workers: Workers, runs: list[DryRun]) -> list[str]:
    """Raises `InputError` if the user's code behaves otherwise there. Returns notes."""
    plan = workers.plan
    if not workers.pool.is_remote or not plan.audit.runs_user_code:
        return []
    pairs = [(here, _on_cluster(workers, here)) for here in runs]
    if not (unlike := [pair for pair in pairs if not _is_same(*pair)]):
        return []
    if not plan.draws_by_nuts and all(
        _is_beyond_chance(here, there, repeat_dry_run(workers.local, here))
        for here, there in unlike
    ):
        why = "your code gives other numbers on the cluster than on this machine"
        raise InputError(why, plan.audit.file, fix=_FIX)
    return [
        "Taken on trust: that your code does the same on the cluster as on this machine. Its "
        "random numbers differ, so the two could not be compared exactly."
    ]


def _is_beyond_chance(here: DryRun, there: DryRun, again: DryRun | Failed) -> bool:
    if not isinstance(again, DryRun) or not is_same_data(here.draw.checksum, again.draw.checksum):
        return False
    if not is_same_data(here.draw.checksum, there.draw.checksum):
        return True
    ours, theirs, repeated = (
        np.clip(each.evidence, -1e100, 1e100) for each in (here, there, again)
    )
    return bool(np.ptp(theirs - ours) > _FAR * np.ptp(repeated - ours) + _LEAST_GAP)


def _on_cluster(workers: Workers, here: DryRun) -> DryRun:
    for _ in range(_ATTEMPTS):
        outcome = repeat_dry_run(workers, here)
        if isinstance(outcome, DryRun):
            return outcome
        error = workers.input_error(outcome)
        if isinstance(outcome, WorkerDied) and outcome.was_stopped:
            break
    why = f"what works on this machine fails on the cluster: {error.why}"
    raise InputError(why, error.file, error.line, _FIX)


def _is_same(one: DryRun, other: DryRun) -> bool:
    has_same_data = is_same_data(one.draw.checksum, other.draw.checksum)
    return has_same_data and is_same_evidence(one.evidence, other.evidence)
