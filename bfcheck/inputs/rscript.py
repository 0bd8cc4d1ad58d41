"""Finds the user's R, whose installers for Windows and macOS may leave it off the PATH."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path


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
