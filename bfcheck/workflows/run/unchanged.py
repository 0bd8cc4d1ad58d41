"""Gives back the stored result of an audit that needs no more work."""

from collections.abc import Sequence
from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.parallel.progress import Progress
from bfcheck.records.result import AuditResult
from bfcheck.store.manifest import Manifest, write_manifest


def unchanged_result(
    folder: Path, stored: Manifest, progress: Progress, on_trust: Sequence[str] = ()
) -> AuditResult:
    """`on_trust` says what could not be verified this time, for the result's notes."""
    assert stored.result
    if not on_trust:
        message = f"{stored.name}: nothing has changed since the run in {folder}."
        if stored.result.simulations.failed:
            message += " `--retry-failed` runs its failed simulations again."
        progress.say(message)
        return stored.result
    kept = [note for note in stored.result.notes if note not in stored.on_trust]
    result = stored.result.model_copy(update={"notes": [*kept, *on_trust]})
    with writing(folder):
        update = {"result": result, "on_trust": list(on_trust)}
        write_manifest(folder, stored.model_copy(update=update))
    return result
