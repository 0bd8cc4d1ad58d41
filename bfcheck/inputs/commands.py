"""Finds the programs that bfcheck starts: an estimator's `command`, and the user's R."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path


def split_words(line: str) -> list[str]:
    """Splits at spaces outside quotes. On Windows a backslash is part of a path, not an escape."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def find_program(word: str, folder: Path) -> str | None:
    """Returns the program's absolute path, from the folder or else from PATH."""
    local = folder.absolute() / word
    # Only with `path` does Python 3.11 try Windows' extensions, such as .exe and .bat.
    found = shutil.which(local) or shutil.which(local.name, path=local.parent) or shutil.which(word)
    return found and str(Path(found).absolute())


def find_rscript() -> str | None:
    """`R_HOME` comes first, since R sets it for the programs that it starts."""
    home = os.environ.get("R_HOME")
    folders = [*([Path(home, "bin")] if home else []), None, *_usual_folders()]
    return next(filter(None, (shutil.which("Rscript", path=each) for each in folders)), None)


def _usual_folders() -> Iterator[Path]:
    """Yields the newest version first."""
    yield Path("/Library/Frameworks/R.framework/Resources/bin")
    homes = [
        home
        for variable, pattern in (("PROGRAMFILES", "R/R-*"), ("LOCALAPPDATA", "Programs/R/R-*"))
        if variable in os.environ
        for home in Path(os.environ[variable]).glob(pattern)
    ]
    for home in sorted(homes, key=lambda x: [*map(int, re.findall(r"\d+", x.name))], reverse=True):
        yield home / "bin"
