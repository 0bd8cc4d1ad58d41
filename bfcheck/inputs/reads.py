"""Records which of the user's files the hooks open as they run.

This finds files that `companions` cannot, such as those whose names are computed.
"""

import importlib.util
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from bfcheck.base.paths import cache_folder, relative, tidy

_UNIX_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib", "/usr/share/", "/var/lib/")
_SYSTEM_FOLDERS = (*_UNIX_FOLDERS, "/Library/", "/System/")
_STANDARD_LIBRARY = str(Path(os.__file__).parent)
_recordings: list[dict[str, bool]] = []


def _note_opened_file(event: str, arguments: tuple[Any, ...]) -> None:
    """Notes each file that Python opens during a recording, and whether it is written to."""
    if _recordings and event == "open" and isinstance(arguments[0], str | os.PathLike):
        path = str(tidy(Path(os.fsdecode(arguments[0])).absolute()))
        is_written = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
        _recordings[-1][path] = _recordings[-1].get(path, False) or is_written


@cache
def _install_listener() -> None:
    """Starts listening for opened files. It runs once, as Python cannot remove a listener."""
    sys.addaudithook(_note_opened_file)


@contextmanager
def recording_reads(folder: Path, found: set[str]) -> Iterator[None]:
    """Adds to `found` the user's files that are read during the block, relative to `folder`.

    A file that is also written to is left out, because it is an output.
    """
    _install_listener()
    _recordings.append({})
    try:
        yield
    finally:
        for path, is_written in _recordings.pop().items():
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
            if not is_written and is_users_own(path, folder) and Path(path).is_file():
                found.add(relative(Path(path), folder))


def is_users_own(path: str, folder: Path) -> bool:
    """Returns whether a file belongs to the user, and not to the system, a package or bfcheck."""
    ours: list[str | Path | None] = [
        sys.prefix,
        sys.base_prefix,
        tempfile.gettempdir(),
        cache_folder(),
        Path(__file__).parents[1],
        os.environ.get("CMDSTAN"),
        os.environ.get("SYSTEMROOT"),
    ]
    # A project that lies inside one of these folders is still the user's.
    foreign = tuple(f"{each}{os.sep}" for each in ours if each and not folder.is_relative_to(each))
    is_installed = (
        "site-packages" in path or "dist-packages" in path or path.startswith(_STANDARD_LIBRARY)
    )
    return not is_installed and not path.startswith(foreign + _SYSTEM_FOLDERS)
