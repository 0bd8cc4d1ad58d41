"""Finding CmdStan and BridgeStan's sources, and compiling each program once."""

import io
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path

import bridgestan
import cmdstanpy
from filelock import FileLock

from bfcheck.base.disk import file_hash, sha256
from bfcheck.base.errors import FatalInputError
from bfcheck.base.paths import cache_folder
from bfcheck.stan.language.program import Program

_FINISHED = "finished"
"""Holds the name and hash of a build, so that none is used that was killed or damaged."""
_OLDEST_CMDSTAN = (2, 37)
GET_CMDSTAN = (
    "Install it with `micromamba create -p DIR -c conda-forge cmdstan` and set "
    "CMDSTAN=DIR/bin/cmdstan, or with `python -m cmdstanpy.install_cmdstan`."
)


@cache
def cmdstan_folder() -> Path:
    logging.getLogger("cmdstanpy").disabled = True
    try:
        folder = Path(cmdstanpy.cmdstan_path()).absolute()
    except ValueError as error:
        raise FatalInputError(f"CmdStan was not found: {error}", fix=GET_CMDSTAN) from None
    # conda-forge's build links only with its own compiler, which activation would have chosen.
    for compiler in folder.parent.glob("*-conda-*-g++"):
        os.environ.setdefault("CXX", str(compiler))
        os.environ["PATH"] += os.pathsep + str(folder.parent)
    return folder


def cmdstan_version() -> str:
    cmdstan_folder()
    return ".".join(map(str, cmdstanpy.cmdstan_version() or ("unknown",)))


def refuse_old_cmdstan() -> None:
    """cmdstanpy would refuse it too, but only after a minute of compiling."""
    folder = cmdstan_folder()
    if (cmdstanpy.cmdstan_version() or _OLDEST_CMDSTAN) < _OLDEST_CMDSTAN:
        oldest = ".".join(map(str, _OLDEST_CMDSTAN))
        why = f"this is CmdStan {cmdstan_version()}, and bfcheck needs {oldest} or later"
        raise FatalInputError(why, str(folder), fix=GET_CMDSTAN)


@cache
def bridgestan_sources() -> str:
    """Returns the folder of BridgeStan's C++ sources, or "" if there is none. Downloads nothing."""
    with redirect_stdout(io.StringIO()):
        return bridgestan.compile.get_bridgestan_path(download=False)


@cache
def executable(program: Program) -> Path:
    refuse_old_cmdstan()
    return compiled(program, f"{cmdstan_folder()} {cmdstan_version()}", cmdstanpy.compile_stan_file)


@cache
def library(program: Program) -> Path:
    toolchain = f"{bridgestan_sources()} {bridgestan.__version__}"
    return compiled(program, toolchain, bridgestan.compile_model)


def compiled(program: Program, toolchain: str, compile_file: Callable[[Path], str | Path]) -> Path:
    """Returns what `compile_file` makes of the program, from the cache if it is there."""
    key = sha256(f"{toolchain}\n{program.text}".encode())[:24]
    folder = cache_folder() / "programs" / key
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            return _intact_build(folder) or _build(program, folder, compile_file)
    except (ValueError, RuntimeError, OSError) as error:
        raise FatalInputError(
            "compiling failed:\n" + "\n".join(str(error).splitlines()[-12:]),
            program.file,
            fix=f"`bfcheck doctor` checks the C++ toolchain. The build is in {folder}.",
        ) from None


def _intact_build(folder: Path) -> Path | None:
    with suppress(OSError, ValueError):
        name, digest = (folder / _FINISHED).read_text().split()
        if file_hash(folder / name) == digest and os.access(folder / name, os.X_OK):
            return folder / name
    return None


def _build(program: Program, folder: Path, compile_file: Callable[[Path], str | Path]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    source = folder / "model.stan"
    source.write_text(program.text, encoding="utf-8")
    built = folder / Path(compile_file(source)).name
    (folder / _FINISHED).write_text(f"{built.name} {file_hash(built)}")
    return built
