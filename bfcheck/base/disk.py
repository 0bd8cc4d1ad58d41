"""Writing and hashing files. A full disk or a forbidden folder is the user's to mend."""

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bfcheck.base.errors import InputError

_LEAST_FREE_BYTES = 65_536


def is_full(error: BaseException) -> bool:
    """Returns whether this error says that there is no room to write."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cannot_write(place: Path | str, error: OSError) -> InputError:
    fix = "Choose a place that you can write to."
    if is_full(error):
        fix = "Free some disk space and run the same command again."
    why = f"cannot be written: {error.strerror or error}. Finished work is kept."
    return InputError(why, str(place), fix=fix)


def shortage(error: BaseException) -> InputError | None:
    """Returns what to tell the user if the error is a lack of disk space or of memory."""
    if isinstance(error, MemoryError):
        why = "this machine ran out of memory. Finished work is kept."
        return InputError(why, fix="Close other programs, or use fewer `--workers`.")
    if isinstance(error, OSError) and is_full(error):
        return InputError(
            f"a temporary file cannot be written: {error.strerror}. Finished work is kept.",
            error.filename and str(error.filename),
            fix="Free some disk space, or set TMPDIR to another folder, and run the command again.",
        )
    return None


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turns an `OSError` from writing to this place into an `InputError` with advice."""
    try:
        yield
    except OSError as error:
        raise cannot_write(place, error) from None


def require_writable(folder: Path) -> None:
    """Makes the folder, and shows before any long work that its result can be stored there."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f".probe-{os.getpid()}"
        probe.touch()
        probe.unlink()


def write_file(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def new_temporary_folder() -> Path:
    try:
        return Path(tempfile.mkdtemp(prefix="bfcheck-"))
    except FileNotFoundError as error:  # Python found no folder that it could write a test file in.
        raise OSError(errno.ENOSPC, error.strerror) from None


def _require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder.parent))


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Gives a folder that is deleted afterwards, and raises `OSError` if its disk filled up.

    Other programs take a full disk for a fault of their own, or leave their output cut short.
    """
    folder = new_temporary_folder()
    try:
        yield folder
    except Exception:
        _require_room(folder)
        raise
    else:
        _require_room(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_hash(path: Path) -> str:
    """Returns the hash of the file's content, or "" if the file is gone."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hashes(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: file_hash(folder / name) for name in names}
