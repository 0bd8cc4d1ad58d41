"""Reads saved brms fits, through the user's own R. Each file's content is read only once."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bfcheck import cache, limits
from bfcheck.arrays import Data
from bfcheck.disk import temporary_folder
from bfcheck.errors import InputError
from bfcheck.hashes import file_hash, sha256
from bfcheck.models.brms.info import BrmsInfo
from bfcheck.spec.files import SAVE_ONE_FIT, as_data, read_start
from bfcheck.spec.rscript import find_rscript

_SCRIPT = Path(__file__).with_name("brms_export.R")
_SECONDS_EACH = 600
_KEPT_OUTPUT = 600
_WITHOUT_R = (
    "Or run `bfcheck init audits null.rds effect.rds` where there is R with brms. The folder that "
    "it writes needs neither."
)
EXPORT_BY_HAND = (
    'In R, write each model with `writeLines(stancode(fit), "effect.stan")` and `jsonlite::'
    'write_json(unclass(standata(fit)), "effect.json", auto_unbox = TRUE, digits = NA)`, and give '
    "bfcheck the Stan files."
)
_REFUSALS = {
    "no brms": (
        "{rscript} cannot load brms: {detail}",
        f'In that R, run `install.packages("brms")`, or set R_HOME to another R. {_WITHOUT_R}',
    ),
    "unreadable": ("R's `readRDS` cannot read this file: {detail}", SAVE_ONE_FIT),
    "other class": (
        "this file holds an R object of class `{detail}`, not a `brmsfit`",
        SAVE_ONE_FIT,
    ),
    "multiple": (
        "this is a fit of `brm_multiple`, and several imputed data sets have no one Bayes factor",
        "Give bfcheck the fits to one of the data sets.",
    ),
    "failed": (
        "brms cannot give the program and data of this fit: {detail}",
        f"If its formula calls a function of yours, compute that column first. {EXPORT_BY_HAND}",
    ),
}


class BrmsFit(NamedTuple):
    program: str
    data: Data
    info: BrmsInfo
    notes: list[str]


def read_fits(paths: Sequence[Path]) -> list[BrmsFit]:
    """Starts R at most once, for the files whose content the cache does not hold."""
    keys = {path: _key(path) for path in paths}
    found = {
        key: each["json"].tobytes() for key in keys.values() if (each := cache.load("brms", key))
    }
    if missing := {key: path for path, key in keys.items() if key not in found}:
        for key, text in zip(missing, _export(list(missing.values())), strict=True):
            found[key] = text
            cache.save("brms", key, {"json": np.frombuffer(text, np.uint8)})
    return [_as_fit(json.loads(found[keys[path]]), path) for path in paths]


def _key(path: Path) -> str:
    read_start(path, limits.FIT_BYTES)
    return sha256((file_hash(path) + file_hash(_SCRIPT)).encode())


def _export(paths: Sequence[Path]) -> list[bytes]:
    if not (rscript := find_rscript()):
        why = "reading a brms fit takes R, and `Rscript` was not found"
        fix = f"Install R and brms, or set R_HOME to the folder that `R.home()` gives. {_WITHOUT_R}"
        raise InputError(why, str(paths[0]), fix=fix)
    with temporary_folder() as folder:
        outputs = [folder / f"{at}.json" for at in range(len(paths))]
        pairs = zip((each.absolute() for each in paths), outputs, strict=True)
        printed = _run([rscript, _SCRIPT, *(each for pair in pairs for each in pair)], len(paths))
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
    return done.stderr.strip()[-_KEPT_OUTPUT:] or f"it exited with code {done.returncode}"


def _checked(path: Path, output: Path, rscript: str, printed: str) -> bytes:
    try:
        content = json.loads(text := output.read_bytes())
    except (OSError, ValueError):
        why = f"{rscript} stopped while reading this fit: {printed}"
        raise InputError(why, str(path), fix=EXPORT_BY_HAND) from None
    if "refusal" in content:
        why, fix = _REFUSALS[content["refusal"]]
        detail = content["detail"][:_KEPT_OUTPUT]
        raise InputError(why.format(rscript=rscript, detail=detail), str(path), fix=fix)
    return text


def _as_fit(content: dict[str, Any], path: Path) -> BrmsFit:
    data = as_data({name: _as_array(each) for name, each in content["data"].items()})
    info = BrmsInfo.model_validate(content["info"])
    notes = [f"{path.name} is `{info.formula}`, with the family {info.family}."]
    if data.get("prior_only"):
        data["prior_only"] = 0
        notes.append(f'{path.name} has `sample_prior = "only"`. Its likelihood was switched on.')
    return BrmsFit(content["program"], data, info, notes)


def _as_array(written: Any) -> Any:
    if isinstance(written, list):
        return list(map(_as_array, written))
    return np.array(written["values"]).reshape(written["shape"], order="F").tolist()
