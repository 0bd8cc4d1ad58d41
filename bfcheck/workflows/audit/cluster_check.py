"""Repeats the dry runs on a cluster, whose workers may lack a file, a package or a variable."""

from bfcheck.errors import InputError
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.workers import Workers
from bfcheck.workflows.audit.dry_run import DryRun, repeat_dry_run
from bfcheck.workflows.audit.verifying import is_same_data, is_same_evidence

_ATTEMPTS = 3
_FIX = (
    "Name every file that your code reads under `files`, so that it is sent to the workers. They "
    "also need the same programs, packages and environment variables."
)


def compare_with_cluster(workers: Workers, runs: list[DryRun]) -> list[str]:
    """Raises `InputError` if the user's code behaves otherwise there. Returns notes."""
    audit = workers.audit
    if not workers.pool.is_remote or not audit.runs_user_code:
        return []
    for here in runs:
        if _is_same(here, _on_cluster(workers, here)):
            continue
        # A sampler draws the parameters for `observe`, and it differs between processors.
        is_sampled = audit.spec.simulator and audit.spec.simulator.observe
        again = None if is_sampled else repeat_dry_run(workers.local, here)
        if isinstance(again, DryRun) and _is_same(here, again):
            why = "your code gives other numbers on the cluster than on this machine"
            raise InputError(why, audit.file, fix=_FIX)
        return [
            "Taken on trust: that your code does the same on the cluster as on this machine. Its "
            "random numbers differ, so the two could not be compared."
        ]
    return []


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
