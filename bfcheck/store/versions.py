"""The versions that results depend on."""

import os
import platform
from functools import cache
from pathlib import Path

from bfcheck.base.version import __version__
from bfcheck.parallel.packages import installed


@cache
def engine_identity(engine: str) -> str:
    """Returns the engine's name and version without importing it, which would take a second."""
    if engine == "embedded":
        return f"stanli {installed('stanli')}"
    named = os.environ.get("CMDSTAN")
    folders = [Path(named)] if named else sorted(Path.home().glob(".cmdstan/cmdstan-*"))
    makefiles = [folder / "makefile" for folder in folders if (folder / "makefile").is_file()]
    lines = [line for path in makefiles for line in path.read_text(errors="replace").splitlines()]
    return " ".join(
        ["CmdStan", *(line.split()[-1] for line in lines if line.startswith("CMDSTAN_VERSION"))]
    )


def versions(engine: str | None) -> dict[str, str]:
    found = {"bfcheck": __version__, "Python": platform.python_version()}
    found |= {package: str(installed(package)) for package in ("numpy", "scipy")}
    if engine:
        name, _, version = engine_identity(engine).partition(" ")
        found[name] = version
    return found
