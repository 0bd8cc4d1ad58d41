"""The words and the program of an estimator's `command`."""

import shlex
import shutil
import sys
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
