"""Reads the CSV files in which CmdStan keeps its draws. They need no other file beside them."""

import math
import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.inputs.files import read_start
from bfcheck.stan.language.coordinates import parameter_of

_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\S+)")
_KEPT = ("lp__", "divergent__", "stepsize__")
FEWEST_DRAWS = 20
_GIVE_CHAINS = "Give the CSV files that CmdStan's `sample` wrote, one for each chain, as they are."


class StoredDraws(NamedTuple):
    columns: list[str]
    """With dots between the indices, as in `b.2`."""
    rows: Floats
    """As [chain, draw, column], without warm-up."""
    seed: int
    """That of the run, from which transformed data may draw."""
    points: Floats | None = None
    """The unconstrained draws, if they were kept."""
    notes: Sequence[str] = ()


def read_draws(paths: Sequence[Path], parameters: Collection[str]) -> StoredDraws:
    if len(paths) > limits.CHAINS:
        why = f"{len(paths)} files are past the limit of {limits.CHAINS} chains"
        raise InputError(why, fix="Give fewer of them.")
    chains = [_Chain(path, parameters) for path in paths]
    first, length = chains[0], min(len(each.rows) for each in chains)
    for at, chain in enumerate(chains):
        if (chain.columns, chain.is_unconstrained) != (first.columns, first.is_unconstrained):
            why = f"this file has other columns than {first.file}"
            raise InputError(why, chain.file, fix="Give the chains of one model, of one kind.")
        for other in chains[:at]:
            if parameters and np.array_equal(chain.rows[:length], other.rows[:length]):
                why = f"this file holds the same draws as {other.file}"
                raise InputError(why, chain.file, fix="Give each chain once.")
    notes = [note for chain in chains for note in chain.notes]
    if any(len(each.rows) > length for each in chains):
        notes.append(
            f"The chains differ in length, so the first {length:,} draws of each were used."
        )
    rows = np.array([each.rows[:length] for each in chains])
    position = [not name.endswith("__") for name in first.columns]
    points = rows[:, :, position] if first.is_unconstrained else None
    return StoredDraws(first.columns, rows, first.seed, points, notes)


class _Chain:
    """One file, which is read at once."""

    def __init__(self, path: Path, parameters: Collection[str]) -> None:
        self.file, self._parameters = str(path), parameters
        self.notes: list[str] = []
        self._settings: dict[str, str] = {}
        self._header: list[str] = []
        self._kept: list[int] = []
        rows, has_adapted = self._read(path)
        if not self._header:
            raise self._error("this file holds no draws")
        self.columns = [self._header[at] for at in self._kept]
        self.rows = np.reshape(rows, (-1, len(self.columns)))
        if not has_adapted:
            self.rows = self.rows[self._warmup() :]
        if len(self.rows) < FEWEST_DRAWS:
            why = f"this chain has {len(self.rows)} draws after warm-up"
            raise self._error(why, fix="Bridge sampling needs thousands in all. Sample again.")
        # A diagnostic file has a momentum and a gradient for each unconstrained coordinate.
        self.is_unconstrained = all(f"{x}_{self.columns[-1]}" in self._header for x in "pg")
        seed = self._settings.get("seed", "")
        self.seed = int(seed) if seed.isdecimal() else 1

    def _error(self, why: str, line: int | None = None, fix: str = _GIVE_CHAINS) -> InputError:
        return InputError(why, self.file, line, fix)

    def _read(self, path: Path) -> tuple[list[Floats], bool]:
        """Returns the rows, and whether they start at a marked end of warm-up."""
        read_start(path, limits.FIT_BYTES)
        rows, has_adapted = list[Floats](), False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(partial(file.readline, limits.DRAWS_LINE), ""), 1):
                if len(line) == limits.DRAWS_LINE:
                    why = f"this line is past the limit of {limits.DRAWS_LINE:,} characters"
                    raise self._error(why, number)
                if line.startswith("# Adaptation terminated") and not has_adapted:
                    rows, has_adapted = [], True
                elif line.startswith("#"):
                    if setting := _SETTING.match(line):
                        self._settings.setdefault(setting[1], setting[2])
                elif line.strip() and not self._header:
                    self._read_header([each.strip('" \n') for each in line.split(",")], number)
                elif line.strip():
                    self._add_row(rows, line, number)
        return rows, has_adapted

    def _read_header(self, header: list[str], number: int) -> None:
        if (method := self._settings.get("method", "sample")) not in ("sample", "sampling"):
            raise self._error(f"this is the output of `{method}`, and holds no posterior draws")
        if "lp__" not in header or "accept_stat__" not in header or ".chain" in header:
            raise self._error("this is no file of CmdStan's draws, with `lp__` and `accept_stat__`")
        if self._parameters and self._settings.get("algorithm", "").casefold() == "fixed_param":
            raise self._error("this is the output of `fixed_param`, and holds no posterior draws")
        names = set(map(parameter_of, header))
        if lacking := [f"`{name}`" for name in self._parameters if name not in names]:
            why = f"the program has the parameter {listed(lacking)}, and these draws do not"
            raise self._error(why, number, "Give the program that made them.")
        wanted = {*_KEPT, *self._parameters}
        self._header = header
        self._kept = [at for at, name in enumerate(header) if parameter_of(name) in wanted]

    def _add_row(self, rows: list[Floats], line: str, number: int) -> None:
        cells = line.split(",")
        if not line.endswith("\n") and len(cells) < len(self._header):
            self.notes.append(f"{self.file} ends in half a line, which was left out.")
            return
        if len(cells) != len(self._header):
            raise self._error(f"this row has {len(cells)} cells, not {len(self._header)}", number)
        if len(rows) * len(self._kept) > limits.DRAWS_TIMES_PARAMETERS:
            why = f"the chain is past the limit of {limits.DRAWS_TIMES_PARAMETERS:,} values"
            raise self._error(why, number, "Thin it, or take fewer draws.")
        try:
            rows.append(np.array([float(cells[at].strip('" \n')) for at in self._kept]))
        except ValueError as error:
            raise self._error(f"this row holds more than numbers: {error}", number) from None

    def _warmup(self) -> int:
        """Counts the rows of warm-up in a file that does not mark its end."""
        settings = self._settings
        if "save_warmup" in settings:
            if settings["save_warmup"] not in ("1", "true"):
                return 0
            stated = (
                settings.get("num_warmup", settings.get("warmup", "")),
                settings.get("thin", "1"),
            )
            warmup, thin = (int(each) if each.isdecimal() else 0 for each in stated)
            return math.ceil(warmup / max(thin, 1))
        if "stepsize__" not in self.columns:
            return 0
        changes = np.flatnonzero(np.diff(self.rows[:, self.columns.index("stepsize__")]))
        if not changes.size:
            return 0
        self.notes.append(f"Rows of {self.file} with a changing step size were taken as warm-up.")
        return int(changes[-1]) + 1
