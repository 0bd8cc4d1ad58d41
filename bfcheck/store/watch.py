"""Notices when a file that the user's code may read changes during a run."""

import os
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bfcheck.base.paths import cache_folder, relative
from bfcheck.parallel.clock import awake_time

Signature = tuple[int, int, int]
"""A file's size and the times at which it was last written and last changed in any way."""

_MOST_ENTRIES = 2000
_DOCUMENTS = (
    *(".md", ".rmd", ".qmd", ".ipynb", ".tex", ".bib", ".docx", ".pdf", ".html", ".htm", ".xml"),
    *(".png", ".jpg", ".svg", ".log", ".rout", "~"),
)
_NOT_ENTERED = ("__pycache__", "site-packages", "node_modules", "renv")
_LEAST_PAUSE = 0.25
_HARMLESS_CHANGES = 3
"""A file that has changed this often in a row with no effect is taken for an output."""
_NEW_FILES = ""


def _signatures(paths: Iterable[Path]) -> dict[str, Signature]:
    found = {}
    for path in paths:
        with suppress(OSError):
            found[str(path)] = _signature(path.stat())
    return found


def _signature(status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Watch:
    """Watches the files that an audit is known to use, and the nearest others."""

    def __init__(self, folder: Path, scripts: Iterable[str], inputs: Collection[str] = ()) -> None:
        """The names are from the audit's `folder`. `inputs` are never taken for outputs."""
        self._inputs = inputs
        self._kinds: dict[str, str] = {}
        self._folder = folder
        self._known = {folder / name for name in scripts}
        project = {Path.cwd().resolve()} & set(folder.parents[:2]) - {Path.home()}
        beside = sorted({path.parent.resolve() for path in self._known})
        self._roots = list(dict.fromkeys([folder, *beside, *project]))
        self._harmless: Counter[str] = Counter()
        self._next_scan = 0.0
        self._at_start = self._latest = self._scan()

    @property
    def is_due(self) -> bool:
        return awake_time() >= self._next_scan

    def changes(self) -> list[str]:
        """Returns the files that were written, added or removed since the last call."""
        before, self._latest = self._latest, self._scan()
        changed = {path for path, _ in before.items() ^ self._latest.items()}
        # Code that writes a new file for each data set would otherwise never be let off.
        self._kinds = {
            self._name(path): path if path in self._at_start else _NEW_FILES for path in changed
        }
        # A file that rests is one that a person edits, so it is watched again after a while.
        kinds = set(self._kinds.values())
        outputs = {kind for kind in kinds if self._harmless[kind] >= _HARMLESS_CHANGES}
        self._harmless -= Counter(self._harmless.keys() - kinds)
        self._harmless |= Counter(dict.fromkeys(outputs, 2 * _HARMLESS_CHANGES))
        return sorted(
            name
            for name, kind in self._kinds.items()
            if name in self._inputs or kind not in outputs
        )

    def count_as_harmless(self, names: Iterable[str]) -> None:
        """Takes note that these of the latest changes had no effect."""
        self._harmless.update({self._kinds[name] for name in names})

    def changed_after(self, other: Path) -> list[str]:
        """Returns the files that are newer than this one."""
        moment = other.stat().st_mtime_ns
        return sorted(
            self._name(path) for path, each in self._latest.items() if max(each[1:]) > moment
        )

    def _name(self, path: str) -> str:
        return relative(Path(path), self._folder)

    def _scan(self) -> dict[str, Signature]:
        started, found = awake_time(), {}
        own_output = _own_output()
        for entry in islice(_entries(self._roots), _MOST_ENTRIES):
            with suppress(OSError):
                if entry.is_file() and not entry.name.lower().endswith(_DOCUMENTS):
                    found[entry.path] = _signature(entry.stat())
        found = {path: each for path, each in found.items() if each not in own_output}
        # On a network drive a scan is slow, and should still take little of the run's time.
        self._next_scan = awake_time() + max(_LEAST_PAUSE, 20 * (awake_time() - started))
        return found | _signatures(self._known)


def _own_output() -> set[Signature]:
    """Returns the signatures of any files to which this process's output is redirected."""
    with suppress(OSError):
        return {_signature(os.fstat(descriptor)) for descriptor in (1, 2)}
    return set()


def _entries(roots: list[Path]) -> Iterator[os.DirEntry[str]]:
    """Yields what the folders hold, the nearest first, apart from hidden things and stored runs."""
    waiting, seen = deque(roots), {cache_folder().resolve()}
    while waiting:
        folder = waiting.popleft()
        with suppress(OSError, RuntimeError):
            if (real := folder.resolve()) in seen or (folder not in roots and _is_ours(folder)):
                continue
            seen.add(real)
            with os.scandir(folder) as listing:
                entries = sorted(islice(listing, _MOST_ENTRIES), key=lambda entry: entry.name)
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in _NOT_ENTERED:
                    yield entry
                    if entry.is_dir():
                        waiting.append(Path(entry))


def _is_ours(folder: Path) -> bool:
    return folder.name.startswith("bfcheck-") or (folder / "lock").exists()
