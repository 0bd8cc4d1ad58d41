"""Draws from any block whose unknowns are one number, and some with only a few possible values."""

import itertools
import math
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.stan.drawing.blocks import MOST_LISTED
from bfcheck.stan.drawing.drawn import OMITTED_FACTORS, Drawn, Settings
from bfcheck.stan.drawing.formulas import Batch
from bfcheck.stan.drawing.landmarks import Landmarks, landmarks_of
from bfcheck.stan.drawing.quadrature import Integral, OverIntegers, OverReals
from bfcheck.stan.tracing.distributions import ScalarDensity
from bfcheck.stan.tracing.graph import Untraceable, guarded

_MOST_COMBINATIONS = 4096
_INTEGRATED_AT_ONCE, _SUMMED_AT_ONCE = 400, 100_000
_TOLERANCE_FOR_MASS, _TOLERANCE_FOR_DRAWS = 1e-6, 1e-3
"""Of each panel."""


class Numerical:
    """A *case* is one block with one combination of the listed unknowns' values."""

    def __init__(self, batch: Batch, settings: Settings) -> None:
        self._batch, self._settings = batch, settings
        options = [self._options(at) for at in range(batch.size)]
        free = [at for at, each in enumerate(options) if each is None]
        if len(free) > 1 or math.prod(len(x or [0]) for x in options) > _MOST_COMBINATIONS:
            raise Untraceable("this is a density of several values that cannot be drawn in turn")
        self._free = free[0] if free else None
        self._combinations = np.array(list(itertools.product(*(x or [np.nan] for x in options))))
        self.has_density = any(
            isinstance(function, ScalarDensity) and slots[0] >= 0
            for function, slots in batch.formula.steps
        )
        self._guards = self._conditions() if self.has_density and not settings.is_literal else []
        if self._guards and not settings.has_placeholders:
            ends = list(np.stack([batch.lower.T, batch.observed.T, batch.upper.T], axis=-1))
            if not np.all(self._is_reached(batch.evaluate(batch.all, ends))):
                raise Untraceable("a parameter decides here whether an observation has a density")

    def _options(self, unknown: int) -> list[float] | None:
        batch = self._batch
        is_integer, choices = batch.formula.domains[unknown]
        lower, upper = batch.lower[:, unknown].min(), batch.upper[:, unknown].max()
        if is_integer and not choices and upper - lower < MOST_LISTED:
            return list(np.arange(lower, upper + 1))
        return list(choices) or None

    def _conditions(self) -> list[int]:
        """Returns the conditions of the terms, if every term has one."""
        batch, found = self._batch, []
        slots = batch.known_slots(batch.all[:1])
        for step in filter(None, map(batch.step, batch.formula.terms)):
            condition, *values = step.slots
            fixed = [slots[each].item() if each < 0 else None for each in values]
            if step.function is np.where and fixed.count(0) == 1:
                found.append(condition if fixed[1] == 0 else ~condition)
            elif step.function is not guarded:
                return []
            else:
                found.append(condition)
        return found

    def _is_reached(self, slots: list[Any]) -> Any:
        """Whether any term is added. A value that none is added for marks a missing one."""
        tests = (slots[x] != 0 if x >= 0 else slots[~x] == 0 for x in self._guards)
        return np.any(np.broadcast_arrays(*tests), axis=0) if self._guards else True

    def _omitted(self, rows: Ints, values: Floats) -> Any:
        name = None if self.has_density else self._settings.omitted
        upper = self._batch.upper[rows, self._free or 0, np.newaxis]
        return OMITTED_FACTORS[name][1](values, upper) if name else np.zeros(values.shape)

    def _log_density(self, rows: Ints, values: list[Floats]) -> Floats:
        batch = self._batch
        slots = batch.evaluate(rows, values)
        found, is_possible = batch.total(rows, slots), self._is_reached(slots)
        for at, each in enumerate(values):
            is_inside = (batch.lower[rows, at, None] <= each) & (
                each <= batch.upper[rows, at, None]
            )
            is_possible = is_possible & is_inside
        found = found + self._omitted(rows, values[self._free or 0])
        return np.where(is_possible & (found < np.inf), found, -np.inf)

    def draw(self, rng: np.random.Generator, rows: Ints) -> Drawn:
        batch, drawn = self._batch, Drawn.empty(len(rows), self._batch.size)
        drawn.values[:] = observed = batch.observed[rows]
        waiting = np.arange(len(rows))
        if self._guards:
            slots = batch.slots_at(rows, observed)
            waiting = np.flatnonzero(self._is_reached(slots))
        drawn.is_kept[:] = True
        cases = _SUMMED_AT_ONCE if self._free is None else _INTEGRATED_AT_ONCE
        step = max(1, cases // len(self._combinations))
        for start in range(0, len(waiting), step):
            chosen = waiting[start : start + step]
            drawn.fill(chosen, self._draw_some(rng, rows[chosen]))
        return drawn

    def _draw_some(self, rng: np.random.Generator, blocks: Ints) -> Drawn:
        count, free = len(self._combinations), self._free
        rows, fixed = np.repeat(blocks, count), np.tile(self._combinations, (len(blocks), 1))

        def density(cases: Ints, points: Floats) -> Floats:
            values = list(fixed[cases].T[:, :, np.newaxis])
            if free is not None:
                values[free] = points
            return self._log_density(rows[cases], values)

        cases, integral = np.arange(len(rows)), None
        is_point_mass = np.zeros(len(rows), bool)
        atoms: Floats = np.zeros((len(rows), 1))
        log_errors: Floats = np.full(len(rows), -np.inf)
        if free is not None:
            integral, atoms, observed = self._integral(rows, fixed, density)
            is_point_mass = (atoms == observed[:, np.newaxis]).any(axis=1)
        masses = density(cases, atoms) if atoms.size else atoms
        if integral:
            masses, log_errors = np.column_stack([masses, integral.log_mass]), integral.log_error
        by_block = masses.reshape(len(blocks), -1)
        best = np.argmax(by_block + rng.gumbel(size=by_block.shape), axis=1)
        case, part = np.divmod(best + by_block.shape[1] * np.arange(len(blocks)), masses.shape[1])
        values, log_mass = fixed[case], np.logaddexp.reduce(by_block, axis=1)
        if integral:
            is_atom = part < atoms.shape[1]
            values[is_atom, free] = atoms[case[is_atom], part[is_atom]]
            if (is_drawn := ~is_atom & np.isfinite(log_mass)).any():
                values[is_drawn, free] = integral.draw(rng, case[is_drawn])
        error = np.exp(log_errors.reshape(len(blocks), -1) - log_mass[:, None]).sum(axis=1)
        left_out = self._omitted(blocks, self._batch.observed[blocks, free or 0, np.newaxis])[:, 0]
        return Drawn(
            values,
            log_mass,
            np.where(np.isnan(error), np.inf, error),
            left_out,
            np.zeros(len(blocks), bool),
            np.asarray(is_point_mass.reshape(len(blocks), -1).any(axis=1)),
        )

    def _integral(self, rows: Ints, fixed: Floats, density: Any) -> tuple[Integral, Floats, Floats]:
        """Also returns the values with a probability of their own, and each observed one."""
        batch, free, size = self._batch, self._free, len(rows)
        assert free is not None
        others = frozenset(range(batch.size)) - {free}
        slots = batch.evaluate(rows, list(fixed.T[:, :, np.newaxis]), only=others)
        marks = landmarks_of(batch, free, slots, size)
        tolerance = _TOLERANCE_FOR_MASS if self._settings.measures else _TOLERANCE_FOR_DRAWS
        lower, upper = batch.lower[rows, free], batch.upper[rows, free]
        observed = batch.observed[rows, free]
        if batch.formula.domains[free].is_integer:
            hints = np.round(_columns([*marks.peaks, *marks.edges], size))
            limits = np.column_stack([lower, upper])
            return OverIntegers(density, hints, limits, tolerance), np.empty((size, 0)), observed
        lower, upper = _without_flat_ends(density, marks, lower, upper)
        inner = _columns(marks.edges, size)
        inner = np.where(np.isfinite(inner), inner, lower[:, None])
        is_open = np.isinf(inner).all(axis=1) & np.isinf(lower) & np.isinf(upper)
        edges = np.column_stack([lower, inner, np.where(is_open, 0, lower), upper])
        edges = np.sort(np.clip(edges, lower[:, None], upper[:, None]), axis=1)
        integral = OverReals(density, _columns(marks.peaks, size), edges, tolerance)
        return (
            integral,
            _columns(marks.point_masses(lower, upper), size),
            observed.clip(lower, upper),
        )


def _columns(values: list[Floats], size: int) -> Floats:
    found = np.array(values).reshape(-1, size).T
    return np.where(np.isfinite(found), found, np.nan)[:, np.isfinite(found).any(axis=0)]


def _without_flat_ends(
    density: Any, marks: Landmarks, lower: Floats, upper: Floats
) -> tuple[Floats, Floats]:
    """After `if (y <= 0)`, all values up to 0 have one probability, and 0 stands for them."""
    limits = [lower, upper]
    for operator, value in marks.tests:
        if operator not in ("==", "!="):
            side = int(operator in ("<", ">="))
            beyond = (2 * side - 1) * (1 + np.abs(value[:, None])) * [0, 1, 10]
            heights = density(np.arange(value.size), value[:, None] + beyond)
            is_flat = (np.ptp(heights, axis=1) == 0) & np.isinf(limits[side])
            limits[side] = np.where(is_flat, value, limits[side])
    return limits[0], limits[1]
