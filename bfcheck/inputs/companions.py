"""Finds the files that a user's Python hook or command depends on, by reading its source.

A change to one of these files invalidates a stored run, and they are sent to a cluster's workers.
"""

import ast
import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.base.paths import tidy
from bfcheck.inputs.files import read_bytes

_SCRIPT_SUFFIXES = (".py", ".r", ".jl", ".sh", ".m")
# Logs and plain text are left out, because a script is as likely to write them as to read them.
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".yaml", ".xlsx", ".npy", ".npz")
_INPUT_SUFFIXES = (*_SCRIPT_SUFFIXES, *_DATA_SUFFIXES, ".stan", ".rds", ".rda", ".rdata")
_QUOTED_FILE = re.compile(rb"""["']([\w./ -]{1,200}\.\w{1,8})["']""")
_FILE_CALL = re.compile(
    rb"(?:(write|save|dump|sink|to_csv|\bcat)|read|load|scan|open|from)[\w.]*\("
)
_WRITING_MODE = re.compile(rb""", *(?:(?:mode|open) *= *)?["'][aw][bt+]?["']""")


def collect(scripts: Iterable[Path], folder: Path) -> dict[Path, bytes]:
    """Returns the content of the scripts, and of the local files that they import or name.

    A file counts as named if its relative path appears in quotes. The files that are found are
    searched in turn.
    """
    found: dict[Path, bytes] = {}
    size = 0
    pending = [(script, script.parent) for script in scripts]
    while pending:
        path, import_root = pending.pop()
        path = tidy(path)
        if path in found or not path.is_file():
            continue
        content = found[path] = read_bytes(path, limits.HOOK_BYTES)
        size += len(content)
        if size > limits.HOOK_BYTES:
            why = f"the hooks' files are past the limit of {limits.HOOK_BYTES // 1_000_000} MB"
            raise InputError(why, str(path), fix="Keep only what the simulator needs in them.")
        if is_script(path.name):
            needed = list(_named_files(content, (folder, path.parent)))
            if path.suffix == ".py":
                needed += _imported_files(content, path, import_root)
            pending += [(each, import_root) for each in needed]
    return found


def is_script(name: str) -> bool:
    return name.lower().endswith(_SCRIPT_SUFFIXES)


def matching(name: str, folder: Path) -> Iterator[Path]:
    """Yields the file of this name, or else the visible files in this folder or of this pattern."""
    path = Path(name).expanduser()
    is_literal = os.path.exists(folder / path)  # noqa: PTH110 (Path.exists raises on a name too long)
    patterns = [str(path)] if is_literal else glob.iglob(str(path), root_dir=folder, recursive=True)  # noqa: PTH207
    for match in (tidy(folder / each) for each in patterns):
        within = glob.iglob("**", root_dir=match, recursive=True) if match.is_dir() else [""]  # noqa: PTH207
        files = (match / each for each in within)
        yield from (each for each in files if each.is_file() and "__pycache__" not in each.parts)


def _named_files(content: bytes, folders: Iterable[Path]) -> Iterator[Path]:
    """Yields each quoted input file in a script, as a path under each of the folders."""
    named, written = set(), set()
    for match in _QUOTED_FILE.finditer(content):
        name = match[1].decode()
        if not name.startswith("/") and name.lower().endswith(_INPUT_SUFFIXES):
            named.add(name)
            if not is_script(name) and _is_written(content, match):
                written.add(name)
    yield from (folder / name for folder in folders for name in named - written)


def _is_written(content: bytes, name: re.Match[bytes]) -> bool:
    """Guesses from its line that a file is an output, which in the key would prevent resuming."""
    line = content[max(0, name.start() - 300) : name.start()].rpartition(b"\n")[2]
    calls = _FILE_CALL.findall(line)
    return bool((calls and calls[-1]) or _WRITING_MODE.match(content, name.end()))


def _imported_files(content: bytes, path: Path, import_root: Path) -> Iterator[Path]:
    """Yields every path at which a module that the script imports might lie."""
    # A syntax error is reported later, with its line, when the hook is loaded.
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(content)):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            level = getattr(node, "level", 0)
            base = path.joinpath(*[".."] * level) if level else import_root
            for alias in node.names:
                location = base
                for part in f"{getattr(node, 'module', None) or ''}.{alias.name}".split("."):
                    location /= part
                    yield from (Path(f"{location}.py"), location / "__init__.py")
