"""Finds audit files, starts the workers, and works through several audits."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bfcheck.base import limits
from bfcheck.base.disk import shortage
from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_program
from bfcheck.base.text import decoded
from bfcheck.cli.exits import print_error
from bfcheck.records.base import Record
from bfcheck.report.document import Refusal

if TYPE_CHECKING:
    from bfcheck.parallel.pool import Pool

_AUDIT_KEY = re.compile(r"(?m)^\W*(models?|simulator|simulations|estimator)\W?\s*:")


def pool_of(workers: int | None = None, scheduler: str | None = None, wait: float = 60) -> "Pool":
    """Returns workers that show their progress. `--help` and `report` need not import them."""
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress

    return Pool(workers, scheduler, wait, Progress())


def audits_among(paths: Sequence[Path]) -> dict[Path, list[Path]]:
    """Returns the files of each audit by the first of them: one audit file, or Stan programs."""
    if any(map(is_program, paths)):
        return {paths[0]: list(paths)}
    found = [file for path in paths for file in (_audits_in(path) if path.is_dir() else [path])]
    return {file: [file] for file in {file.resolve(): file for file in found}.values()}


def _audits_in(folder: Path) -> list[Path]:
    if files := sorted(filter(_is_audit_file, folder.iterdir())):
        return files
    fix = "`bfcheck init` writes one."
    raise InputError("this folder holds no audit files", str(folder), fix=fix)


def _is_audit_file(path: Path) -> bool:
    """Returns whether this is a visible YAML file with any of an audit's main keys."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml") and path.is_file()
    if not is_yaml or path.name.startswith("."):
        return False
    with path.open("rb") as file:
        return bool(_AUDIT_KEY.search(decoded(file.read(limits.SPEC_BYTES))))


def results_of(paths: Sequence[Path], work: Callable[[Path], Record]) -> list[Record]:
    """Returns the result of the work on each path. Bad input in one does not stop the rest."""
    results = []
    for path in paths:
        try:
            results.append(work(path))
        except (InputError, OSError, MemoryError) as raised:
            if not (error := raised if isinstance(raised, InputError) else shortage(raised)):
                raise
            print_error(error)
            refusal = Refusal(name=path.stem, message=str(error), file=error.file, line=error.line)
            results.append(refusal)
    return results
