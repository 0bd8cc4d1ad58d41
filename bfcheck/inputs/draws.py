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


class _Chain(NamedTuple):
    file: str
    columns: list[str]
    rows: Floats
    seed: int
    is_unconstrained: bool
    notes: list[str]


def read_draws(paths: Sequence[Path], parameters: Collection[str]) -> StoredDraws:
    if len(paths) > limits.CHAINS:
        why = f"{len(paths)} files are past the limit of {limits.CHAINS} chains"
        raise InputError(why, fix="Give fewer of them.")
    chains = [_read_chain(path, parameters) for path in paths]
    first, length = chains[0], min(len(each.rows) for each in chains)
    for at, chain in enumerate(chains):
        if (chain.columns, chain.is_unconstrained) != (first.columns, first.is_unconstrained):
            why = f"this file has other columns than {first.file}"
            raise InputError(why, chain.file, fix="Give the chains of one model, of one kind.")
        for other in chains[:at] if parameters else ():
            if np.array_equal(chain.rows[:length], other.rows[:length]):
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


def _read_chain(path: Path, parameters: Collection[str]) -> _Chain:
    read_start(path, limits.FIT_BYTES)
    reader = _Reader(str(path), parameters)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.DRAWS_LINE), ""), 1):
            if len(line) == limits.DRAWS_LINE:
                why = f"this line is past the limit of {limits.DRAWS_LINE:,} characters"
                raise InputError(why, str(path), number, _GIVE_CHAINS)
            reader.read(line, number)
    return reader.chain()


class _Reader:
    def __init__(self, file: str, parameters: Collection[str]) -> None:
        self._file, self._parameters = file, parameters
        self._settings: dict[str, str] = {}
        self._header: list[str] = []
        self._kept: list[int] = []
        self._rows: list[Floats] = []
        self._has_adapted = False
        self._notes: list[str] = []

    def _error(self, why: str, line: int | None = None, fix: str = _GIVE_CHAINS) -> InputError:
        return InputError(why, self._file, line, fix)

    def read(self, line: str, number: int) -> None:
        if line.startswith("# Adaptation terminated") and not self._has_adapted:
            self._rows, self._has_adapted = [], True
        elif line.startswith("#"):
            if setting := _SETTING.match(line):
                self._settings.setdefault(setting[1], setting[2])
        elif line.strip() and not self._header:
            self._read_header([each.strip('" \n') for each in line.split(",")], number)
        elif line.strip():
            self._read_row(line, number)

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

    def _read_row(self, line: str, number: int) -> None:
        cells = line.split(",")
        if not line.endswith("\n") and len(cells) < len(self._header):
            self._notes.append(f"{self._file} ends in half a line, which was left out.")
            return
        if len(cells) != len(self._header):
            raise self._error(f"this row has {len(cells)} cells, not {len(self._header)}", number)
        if len(self._rows) * len(self._kept) > limits.DRAWS_TIMES_PARAMETERS:
            why = f"the chain is past the limit of {limits.DRAWS_TIMES_PARAMETERS:,} values"
            raise self._error(why, number, "Thin it, or take fewer draws.")
        try:
            self._rows.append(np.array([float(cells[at].strip('" \n')) for at in self._kept]))
        except ValueError as error:
            raise self._error(f"this row holds more than numbers: {error}", number) from None

    def chain(self) -> _Chain:
        if not self._header:
            raise self._error("this file holds no draws")
        columns = [self._header[at] for at in self._kept]
        rows = np.reshape(self._rows, (-1, len(columns)))
        rows = rows[0 if self._has_adapted else self._warmup(columns, rows) :]
        if len(rows) < FEWEST_DRAWS:
            why = f"this chain has {len(rows)} draws after warm-up"
            raise self._error(why, fix="Bridge sampling needs thousands in all. Sample again.")
        # A diagnostic file has a momentum and a gradient for each unconstrained coordinate.
        is_unconstrained = all(f"{x}_{columns[-1]}" in self._header for x in "pg")
        seed = self._settings.get("seed", "")
        return _Chain(
            self._file,
            columns,
            rows,
            int(seed) if seed.isdecimal() else 1,
            is_unconstrained,
            self._notes,
        )

    def _warmup(self, columns: list[str], rows: Floats) -> int:
        """Counts the rows of warm-up in a file that does not mark its end."""
        settings = self._settings
        if "save_warmup" in settings:
            numbers = (
                settings.get("num_warmup", settings.get("warmup")),
                settings.get("thin", "1"),
            )
            warmup, thin = (int(each) if each and each.isdecimal() else 0 for each in numbers)
            return math.ceil(warmup / max(thin, 1)) * (settings["save_warmup"] in ("1", "true"))
        steps = rows[:, columns.index("stepsize__")] if "stepsize__" in columns else rows[:0, 0]
        changes = np.flatnonzero(np.diff(steps))
        if changes.size:
            self._notes.append(
                f"Rows of {self._file} with a changing step size were taken as warm-up."
            )
        return int(changes[-1]) + 1 if changes.size else 0
