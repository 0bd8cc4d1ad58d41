"""Finds what each row says of its true value, by how the likelihood changes with the data.

A limit is known by this: the slope of the row's probability in it is the density of that value.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.models.censoring.blocks import BLOCK, Blocks, blocks_of
from bfcheck.models.censoring.kinds import CensoredRows, End, Kind
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.factor import KnownOutcomes
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.editing import without_blocks
from bfcheck.stan.rewrites.intervals import with_true_values
from bfcheck.stan.rewrites.outcomes import with_unbounded_data, without_bounds

_CODES = {-1, 0, 1, 2, 3, 4}
_POINTS, _MOST_FLAGS = 3, 6
_STEP, _AGREEMENT, _UNCHANGED = 1e-5, 0.01, 1e-10


class Censoring(NamedTuple):
    rows: CensoredRows
    model: StanModel
    data: Data
    """With these two, every row has the density of its value in `time`."""
    time: str
    is_normalised: bool
    """Whether the rows' probabilities have the same constants as that density."""


class _Unlike(Exception):
    """The rows are not censored in the way that is being tried."""


@dataclass(frozen=True)
class _Trial:
    """A guess at what marks the rows whose values were observed."""

    model: StanModel
    data: Data
    blocks: Blocks
    time: str
    exact: Mapping[str, float]
    limits: Sequence[str]
    points: Sequence[Data]

    def log_density(self, row: int, cells: Mapping[str, float]) -> Floats:
        """Returns it at each point, with these cells of one row changed."""
        data = dict(self.data)
        for name, value in cells.items():
            data[name] = np.array(data[name])
            data[name][row if data[name].ndim else ()] = value
        with suppress(InputError):
            bound = self.model.bind_quickly(self.model.source, data | self.blocks.parted(data))
            return np.array([bound.log_density_at(each, jacobian=False) for each in self.points])
        raise _Unlike

    def cell(self, name: str, row: int) -> float:
        return self.data[name][row] if np.ndim(self.data[name]) else self.data[name]


def read_censoring(model: StanModel, data: Data, fitted: Sequence[Data]) -> Censoring | None:
    """`fitted` are draws from the posterior."""
    if not fitted:
        return None
    data, points, found = model.conform(data), fitted[:_POINTS], []
    with np.errstate(all="ignore"):
        for trial in _trials(model, data, points):
            with suppress(_Unlike):
                found.append(_with_exact_rows(model, trial))
        with suppress(_Unlike):
            found = found or [_without_exact_rows(model, data, points)]
    # One of two flags explains only its own rows.
    return min(
        found, key=lambda x: (not x.is_normalised, np.sum(x.rows.sides == "exact")), default=None
    )


def _bare(model: StanModel, source: Program) -> StanModel:
    return model.rewritten(with_unbounded_data(without_blocks(source, "generated quantities")))


def _flags(model: StanModel, data: Data, shape: tuple[int, ...], names: set[str]) -> list[str]:
    """Those that a condition reads come first."""
    flow = model.factorisation.flow
    tested = flow.inputs(*(x.expression for each in flow.statements for x in each.guards))
    found = (
        x for x in data if x in names and np.shape(data[x]) == shape and set(data[x]) <= _CODES
    )
    return sorted(found, key=lambda name: name not in tested)[:_MOST_FLAGS]


def _trials(model: StanModel, data: Data, points: Sequence[Data]) -> Iterator[_Trial]:
    factorisation, bare = model.factorisation.guessing("likelihood"), _bare(model, model.source)
    flow, likelihood = factorisation.flow, factorisation.likelihood
    tails = (x for each in likelihood.factors for x in each.densities if x.is_cumulative)
    limits = flow.inputs(*(each.variate for each in tails), values_only=True) & data.keys()
    for time in (x for x in likelihood.outcomes if np.ndim(data[x]) == 1 and np.size(data[x])):
        shape = np.shape(data[time])
        if blocks := blocks_of(factorisation, time, limits):
            joined = blocks.joined(data)
            own = [x for x in sorted(limits) if np.shape(joined[x]) in ((), joined[BLOCK].shape)]
            yield _Trial(bare, joined, blocks, time, {BLOCK: 0}, own, points)
        own = [
            x for x in dict.fromkeys([time, *sorted(limits)]) if np.shape(data[x]) in ((), shape)
        ]
        flags = _flags(model, data, shape, likelihood.inputs - {*own})
        marks: list[dict[str, float]] = [
            {name: code} for name in flags for code in dict.fromkeys([0, 1, *np.unique(data[name])])
        ]
        marks += [dict.fromkeys(each, 0) for each in itertools.combinations(flags, 2)]
        yield from (_Trial(bare, data, Blocks(), time, each, own, points) for each in marks)


def _with_exact_rows(model: StanModel, trial: _Trial) -> Censoring:
    rows, is_normalised = _rows(trial, list(trial.exact), trial.time)
    exact = {x: np.full_like(trial.data[x], code) for x, code in trial.exact.items()}
    table = trial.data | exact | {trial.time: rows.plausible_values}
    source = without_bounds(model.source, "data", lambda each, _: each.name in trial.blocks.sizes)
    uncensored = _explaining(model.rewritten(source), trial.time)
    data = uncensored.conform(table | trial.blocks.parted(table))
    return Censoring(rows, uncensored, data, trial.time, is_normalised)


def _without_exact_rows(model: StanModel, data: Data, points: Sequence[Data]) -> Censoring:
    """For a program with no flag that gives a row its density."""
    if not (rewrite := with_true_values(model.source)):
        raise _Unlike
    limits, shape = rewrite.limits, np.shape(data[rewrite.limits[0]])
    if any(np.shape(data[name]) != shape for name in limits):
        raise _Unlike
    added = {rewrite.time: np.ones(shape), rewrite.switch: np.zeros(shape, int)}
    switched, exact = _bare(model, rewrite.switched), {rewrite.switch: 1}
    trial = _Trial(switched, data | added, Blocks(), rewrite.time, exact, limits, points)
    flags = _flags(model, data, shape, model.factorisation.guessing("likelihood").likelihood.inputs)
    flags = [each for each in flags if each not in limits and _marks_a_kind(trial, each)]
    rows, is_normalised = _rows(trial, flags, limits[0])
    _require_one_density(trial, rows)
    uncensored = _explaining(model.rewritten(rewrite.program), rewrite.time)
    values = {rewrite.time: rows.plausible_values}
    return Censoring(
        replace(rows, data=data), uncensored, data | values, rewrite.time, is_normalised
    )


def _explaining(model: StanModel, time: str) -> StanModel:
    return replace(model, known=KnownOutcomes(frozenset([time]), False, frozenset([time])))


def _marks_a_kind(trial: _Trial, flag: str) -> bool:
    """A covariate changes a row's density. A flag changes only what is known of its value."""
    row, codes = len(trial.data[flag]) // 2, np.unique(trial.data[flag])
    value = max(x for name in trial.limits if np.isfinite(x := trial.cell(name, row)))
    exact = [trial.log_density(row, {**trial.exact, trial.time: value, flag: x}) for x in codes]
    given = [trial.log_density(row, {flag: code}) for code in codes]
    return _are_equal(*exact) and not _are_equal(*given)


def _require_one_density(trial: _Trial, rows: CensoredRows) -> None:
    """Whichever branch a row takes, its true value must have the same distribution."""
    row = rows.kinds[0].example
    exact = {**trial.exact, trial.time: rows.plausible_values[row]}
    cells = ({x: trial.cell(x, y.example) for x in (*y.marks, *trial.limits)} for y in rows.kinds)
    if not _are_equal(*(trial.log_density(row, each | exact) for each in cells)):
        raise _Unlike


def _are_equal(first: Floats, *others: Floats) -> bool:
    return all(np.allclose(first, each, rtol=1e-13, atol=_UNCHANGED) for each in others)


def _rows(trial: _Trial, flags: list[str], time: str) -> tuple[CensoredRows, bool]:
    columns = tuple(x for x in dict.fromkeys([time, *trial.limits]) if np.ndim(trial.data[x]))
    kind_of, kinds, gaps = _grouped(trial, flags, columns), [], []
    for at in range(kind_of.max() + 1):
        members = np.flatnonzero(kind_of == at)
        example = int(members[np.argsort(trial.data[time][members])[members.size // 2]])
        kind, gap = _kind(trial, Kind(example, {x: trial.cell(x, example) for x in flags}), time)
        kinds.append(kind)
        gaps.append(gap)
    if all(each.side == "exact" for each in kinds):
        raise _Unlike
    used = {time, *(end.name for each in kinds for end in (each.low, each.high) if end)}
    columns = tuple(name for name in columns if name in used)
    rows = CensoredRows(trial.data, trial.blocks, time, columns, tuple(kinds), kind_of)
    return rows, max(gaps) < _AGREEMENT


def _grouped(trial: _Trial, flags: list[str], columns: Sequence[str]) -> Ints:
    """Besides a flag, a limit that is 0, infinite or equal to another may mark a kind of row."""
    values = [np.asarray(trial.data[name]) for name in columns]
    signs = [trial.data[name] for name in flags]
    if not trial.blocks.blocks:
        signs += [np.isfinite(each) for each in values]
        signs += [each == 0 for each in values if each.dtype.kind == "f"]
        signs += [np.nan_to_num(np.sign(x - y)) for x, y in itertools.combinations(values, 2)]
    return np.unique(np.column_stack(signs), axis=0, return_inverse=True)[1].ravel()


def _kind(trial: _Trial, kind: Kind, time: str) -> tuple[Kind, float]:
    """Finds its ends. Also returns by how much its probability's constant is off, as a log."""
    row = kind.example
    if all(trial.cell(name, row) == code for name, code in trial.exact.items()):
        return kind, 0.0
    given = trial.log_density(row, {})
    as_exact = {**trial.exact, trial.time: trial.cell(time, row)}
    if trial.time != time and _are_equal(given, trial.log_density(row, as_exact)):
        return kind, 0.0
    gaps: list[float] = []
    for name in (each for each in trial.limits if np.isfinite(trial.cell(each, row))):
        if found := _end(trial, row, name, given):
            is_low, end, gap = found
            if kind.low if is_low else kind.high:
                raise _Unlike
            kind, gaps = kind._replace(low=end) if is_low else kind._replace(high=end), [*gaps, gap]
    if not gaps:
        raise _Unlike
    return kind, max(gaps)


def _end(trial: _Trial, row: int, name: str, given: Floats) -> tuple[bool, End, float] | None:
    """Returns whether it is the lower end, if it is one. Raises `_Unlike` if it has another use."""
    value, is_count = trial.cell(name, row), np.asarray(trial.data[trial.time]).dtype.kind == "i"
    step = 1 if is_count else _STEP * (abs(value) or 1)
    moved = {name: value + step}
    exact = {**trial.exact, trial.time: trial.cell(trial.time, row)}
    change, elsewhere = trial.log_density(row, moved) - given, np.zeros(len(given))
    if name != trial.time:
        elsewhere = trial.log_density(row, exact | moved) - trial.log_density(row, exact)
    unchanged = _UNCHANGED + 1e-13 * np.abs(given).max()
    if not np.ndim(trial.data[name]):
        change -= elsewhere  # A single limit moves the other rows too.
    elif not np.abs(elsewhere).max() < unchanged:
        return None  # It changes the density as well, as a truncation's limit does.
    if np.abs(change).max() < unchanged:
        return None
    slope = given + np.log(np.abs(np.expm1(change)) / step)
    for shift, at in [(0, value + 1), (-1, value)] if is_count else [(0, value + step / 2)]:
        gaps = slope - trial.log_density(row, {**trial.exact, trial.time: at})
        is_constant = np.ptp(gaps) < _AGREEMENT and (gaps[1:].size or abs(gaps[0]) < _AGREEMENT)
        if is_constant and np.ptp(np.sign(change)) == 0:
            return bool(change[0] < 0), End(name, shift), float(np.abs(gaps).max())
    is_code = value == 0 and not is_count
    if is_code or (not np.ndim(trial.data[name]) and name != trial.time):
        return None
    raise _Unlike
