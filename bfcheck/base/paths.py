"""Paths that stay right across links and Windows drives, and bfcheck's own folders."""

import os
from pathlib import Path

import platformdirs


def is_program(path: Path) -> bool:
    """Whether it is one model's file, as an audit file is not."""
    return path.suffix.lower() == ".stan" or is_fit(path)


def is_fit(path: Path) -> bool:
    return path.suffix.lower() == ".rds"


def tidy(path: Path) -> Path:
    """Returns the path without needless `..`. After a link, `..` leads up from where it points."""
    short = Path(os.path.normpath(path))
    if ".." not in path.parts or _is_same_place(short, path):
        return short
    return _real(path) if path.is_absolute() else Path(relative(path, Path()))


def relative(path: Path, folder: Path) -> str:
    """Returns the path from the folder, with `/`. For another drive, it is the absolute path."""
    try:
        name = os.path.relpath(path, folder)
        if not _is_same_place(folder / name, path):
            name = os.path.relpath(_real(path), os.path.realpath(folder))
    except ValueError:
        return _real(path).as_posix()
    return Path(name).as_posix()


def _real(path: Path) -> Path:
    """Follows links to folders only, since a linked file is known by the link's name."""
    return Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))


def _is_same_place(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


RUNS = Path(".bfcheck")
CACHE_VARIABLE = "BFCHECK_CACHE_DIR"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("bfcheck")).absolute()
