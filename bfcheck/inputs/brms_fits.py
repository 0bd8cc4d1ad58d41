"""Reads saved brms fits, through the user's own R. Each file's content is read only once."""

import json
import subprocess
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base import cache, limits
from bfcheck.base.arrays import Data
from bfcheck.base.disk import file_hash, sha256, temporary_folder
from bfcheck.base.errors import InputError
from bfcheck.inputs.brms_refusals import (
    EXPORT_BY_HAND,
    KEPT_OUTPUT,
    MOST_VALUES,
    WITHOUT_R,
    assumed_contrasts,
    refusal,
)
from bfcheck.inputs.commands import find_rscript
from bfcheck.inputs.files import as_data, read_start
from bfcheck.stan.brms.info import BrmsInfo

_SCRIPTS = Path(__file__).with_name("brms_export")
_WITHOUT_PROFILE = (
    "--no-init-file",
    "--no-site-file",
    "--default-packages=methods,datasets,utils,grDevices,graphics,stats",
)
_SECONDS_EACH = 600


class BrmsFit(NamedTuple):
    program: str
    data: Data
    info: BrmsInfo
    notes: list[str]


def read_fits(paths: Sequence[Path]) -> list[BrmsFit]:
    """Loads brms at most once, for the files whose content the cache does not hold."""
    keys = {path: _key(path) for path in paths}
    cached = {key: cache.load("brms", key) for key in keys.values()}
    found = {key: each["json"].tobytes() for key, each in cached.items() if each}
    if missing := {key: path for path, key in keys.items() if key not in found}:
        for key, text in zip(missing, export(list(missing.values())), strict=True):
            if isinstance(text, InputError):
                raise text
            found[key] = text
            cache.save("brms", key, {"json": np.frombuffer(text, np.uint8)})
    return [_as_fit(json.loads(found[keys[path]]), path) for path in paths]


def _key(path: Path) -> str:
    read_start(path, limits.FIT_BYTES)
    return sha256("".join(map(file_hash, [path, *sorted(_SCRIPTS.glob("*.R"))])).encode())


def export(paths: Sequence[Path]) -> list[bytes | InputError]:
    """Returns each fit as JSON, or the reason to refuse it."""
    if not (rscript := find_rscript()):
        why = "reading a brms fit takes R, and `Rscript` was not found"
        fix = f"Install R and brms, or set R_HOME to the folder that `R.home()` gives. {WITHOUT_R}"
        raise InputError(why, str(paths[0]), fix=fix)
    with temporary_folder() as folder:
        outputs = [folder / f"{at}.json" for at in range(len(paths))]
        pairs = zip((each.absolute() for each in paths), outputs, strict=True)
        # The user's profile says where the packages are, and must decide nothing else.
        libraries = folder / "libraries.rds"
        printed = _run([rscript, _SCRIPTS / "libraries.R", libraries], 1)
        if libraries.exists():
            main: list[str | Path] = [rscript, *_WITHOUT_PROFILE, _SCRIPTS / "main.R"]
            arguments = _SCRIPTS, libraries, str(limits.FIT_BYTES), str(MOST_VALUES)
            printed = _run([*main, *arguments, *chain.from_iterable(pairs)], len(paths))
        return [_checked(*each, rscript, printed) for each in zip(paths, outputs, strict=True)]


def _run(command: Sequence[str | Path], fits: int) -> str:
    """Returns the end of what R printed, or why it did not finish."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_EACH * fits,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        return f"it took more than {error.timeout:.0f} seconds"
    except OSError as error:
        return str(error)
    return done.stderr.strip()[-KEPT_OUTPUT:] or f"it exited with code {done.returncode}"


def _checked(path: Path, output: Path, rscript: str, printed: str) -> bytes | InputError:
    try:
        content = json.loads(text := output.read_bytes())
    except (OSError, ValueError):
        why = f"{rscript} stopped while reading this fit: {printed}"
        return InputError(why, str(path), fix=EXPORT_BY_HAND)
    if "refusal" in content:
        return refusal(content, path, rscript)
    return text


def _as_fit(content: dict[str, Any], path: Path) -> BrmsFit:
    data = as_data({name: _as_array(each) for name, each in content["data"].items()})
    info = BrmsInfo.model_validate(content["info"])
    notes = [f"{path.name} is `{info.formula}`, with the family {info.family}."]
    if content["assumed"]:
        notes.append(assumed_contrasts(content["assumed"], path))
    if data.get("prior_only"):
        data["prior_only"] = 0
        notes.append(f'{path.name} has `sample_prior = "only"`. Its likelihood was switched on.')
    return BrmsFit(content["program"], data, info, notes)


def _as_array(written: Any) -> Any:
    if isinstance(written, list):
        return list(map(_as_array, written))
    return np.array(written["values"]).reshape(written["shape"], order="F").tolist()
