"""Integrates many one-dimensional densities at once, adaptively, and draws from each.

The range is cut into panels of nine points. A panel is split until Simpson's rule agrees on five
points and on nine, and until no peak lies between its points.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from bfcheck.base.arrays import Bools, Floats, Ints

LogDensity = Callable[[Ints, Floats], Floats]
"""Takes the numbers of some rows, and a row of points for each."""

_NINE = np.arange(9)
_FINE = np.array([1, 4, 2, 4, 2, 4, 2, 4, 1]) / 24
_COARSE = np.array([1, 0, 4, 0, 2, 0, 4, 0, 1]) / 12
_KNOTS = np.array([-690, -100, -30, -12, -6, -3, 0, 3, 6, 12, 30, 100, 690.0])
_PARTS, _PIECES = 4, 32
_MOST_ROUNDS, _MOST_PANELS = 30, 1500
_LOG_UNSEEN = np.log(1e-3)
"""The integral has not settled if more than this share lies beyond where the numbers end."""
_INWARDS = 8.0
_LARGEST_POWER = 31


class _Panels(NamedTuple):
    segment: Ints
    start: Floats
    end: Floats
    log_mass: Floats
    log_error: Floats
    has_peak: Bools


def _log_sums(groups: Ints, logs: Floats, size: int) -> Floats:
    tops = np.full(size, -1e300)
    np.maximum.at(tops, groups, logs)
    return tops + np.log(np.bincount(groups, np.exp(logs - tops[groups]), size))


class Integral(ABC):
    """`hints` holds, for each row, points at which its density may have a narrow peak."""

    _row_of: Ints
    """The row that each segment of a range belongs to."""

    def __init__(self, density: LogDensity, hints: Floats) -> None:
        self._density, self._hints, self._size = density, hints, len(hints)
        self._heights = density(np.arange(len(hints)), hints) if hints.size else hints

    @abstractmethod
    def _points(self, segment: Ints, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        """Returns the nine points of each panel, and the log of the length that each stands for."""

    def _rule(self, values: Floats, width: Floats) -> tuple[Floats, Floats]:
        fine, coarse = values @ _FINE, values @ _COARSE
        return fine + (fine - coarse) / 15, np.abs(fine - coarse)

    def _cuts(self, start: Floats, end: Floats) -> Floats:
        return start[:, None] + (end - start)[:, None] * np.linspace(0, 1, _PARTS + 1)

    def _measured(self, segment: Ints, start: Floats, end: Floats) -> _Panels:
        rows = self._row_of[segment]
        points, lengths = self._points(segment, start, end)
        heights = self._density(rows, points)
        logs = heights + lengths
        top = np.maximum(logs.max(axis=1), -1e300)
        mass, error = self._rule(np.exp(logs - top[:, None]), end - start)
        middle, before, after = logs[:, 1:-1], logs[:, :-2], logs[:, 2:]
        is_sharp = (middle > before) & (middle > after) & (2 * middle - before - after > 3)
        has_peak: Any = (is_sharp & (middle > -1e8) & np.isfinite(before + after)).any(axis=1)
        if self._hints.size:
            hints = self._hints[rows]
            is_within = (hints - points[:, :1]) * (hints - points[:, -1:]) < 0
            is_above = self._heights[rows] > heights.max(axis=1, keepdims=True) + 1
            has_peak |= (is_within & is_above).any(axis=1)
        return _Panels(segment, start, end, top + np.log(mass), top + np.log(error), has_peak)

    def _split(self, panels: _Panels, chosen: Ints | Bools) -> _Panels:
        cuts = self._cuts(panels.start[chosen], panels.end[chosen])
        segments = np.repeat(panels.segment[chosen], _PARTS)
        return self._measured(segments, cuts[:, :-1].ravel(), cuts[:, 1:].ravel())

    def _refine(self, segment: Ints, start: Floats, end: Floats, tolerance: float) -> None:
        panels = self._measured(segment, start, end)
        for _ in range(_MOST_ROUNDS):
            rows = self._row_of[panels.segment]
            totals = _log_sums(rows, panels.log_mass, self._size)
            is_rough = panels.log_error > totals[rows] + np.log(tolerance)
            is_rough |= panels.has_peak & np.isfinite(panels.log_error)
            is_rough |= panels.has_peak & np.isneginf(panels.log_mass) & (totals[rows] < np.inf)
            is_rough &= (np.bincount(rows) < _MOST_PANELS)[rows] & self._can_split(panels)
            if not is_rough.any():
                break
            pairs = zip(panels, self._split(panels, is_rough), strict=True)
            panels = _Panels._make(np.concatenate([old[~is_rough], new]) for old, new in pairs)
        rows, self._panels = self._row_of[panels.segment], panels
        self.log_mass = _log_sums(rows, panels.log_mass, self._size)
        self.log_error = _log_sums(rows, panels.log_error, self._size) - np.log(5)

    def _can_split(self, panels: _Panels) -> Bools:
        return panels.end - panels.start > 1e-13

    def _chosen(self, rng: np.random.Generator, rows: Ints, descents: int) -> _Panels:
        """Picks a panel of each row by its mass, and then again and again a part of that."""
        panels = self._panels
        keys = panels.log_mass + rng.gumbel(size=panels.log_mass.size)
        owners = self._row_of[panels.segment]
        order = np.lexsort((keys, owners))
        chosen = order[np.searchsorted(owners[order], rows, side="right") - 1]
        for _ in range(descents):
            panels = self._split(panels, chosen)
            keys = (panels.log_mass + rng.gumbel(size=panels.log_mass.size)).reshape(-1, _PARTS)
            chosen = keys.argmax(axis=1) + _PARTS * np.arange(len(rows))
        return _Panels._make(each[chosen] for each in panels)

    @abstractmethod
    def draw(self, rng: np.random.Generator, rows: Ints) -> Floats: ...


class OverReals(Integral):
    """Integrates between sorted edges, on a log or logit scale that crowds towards each edge."""

    def __init__(self, density: LogDensity, hints: Floats, edges: Floats, tolerance: float) -> None:
        super().__init__(density, hints)
        self._row_of, at = np.nonzero(edges[:, 1:] > edges[:, :-1])
        lower, upper = edges[self._row_of, at], edges[self._row_of, at + 1]
        is_reversed = np.isinf(lower)
        self._near = np.where(is_reversed, upper, lower)
        self._far = np.where(is_reversed, lower, upper)
        width = upper - lower
        closest = [np.maximum(np.spacing(np.abs(x)), 1e-299) for x in (self._near, self._far)]
        first = np.log(closest[0] / np.where(np.isinf(width), 1, width))
        last = np.where(np.isinf(width), 300, np.log(width / closest[1]))
        ends = np.clip(np.column_stack([first, last]), _KNOTS[0], _KNOTS[-1])
        knots = np.clip(_KNOTS, ends[:, :1], ends[:, 1:])
        segment, at = np.nonzero(knots[:, 1:] > knots[:, :-1])
        self._refine(segment, knots[segment, at], knots[segment, at + 1], tolerance)
        self.log_error[self._row_of[self._goes_beyond(ends)]] = np.inf

    def _goes_beyond(self, ends: Floats) -> Bools:
        """Whether each segment has mass past its last numbers, as a beta of tiny shapes has at 0.

        That mass is the integrand's height there, over the rate at which it falls.
        """
        positions = np.column_stack([ends, ends + np.array([_INWARDS, -_INWARDS])])
        points, slopes = self._mapped(np.arange(len(ends)), positions)
        shares = self._density(self._row_of, points) + slopes - self.log_mass[self._row_of, None]
        heights, rates = shares[:, :2], (shares[:, 2:] - shares[:, :2]) / _INWARDS
        is_measured = (np.diff(ends) > 2 * _INWARDS) & (heights > _KNOTS[0]) & np.isfinite(rates)
        unseen = heights - np.log(np.where(is_measured, rates.clip(1e-300, 1), 1))
        return (unseen > _LOG_UNSEEN).any(axis=1)

    def _mapped(self, segment: Ints, positions: Floats) -> tuple[Floats, Floats]:
        near, far = self._near[segment, None], self._far[segment, None]
        points, slopes = near + np.sign(far) * np.exp(positions), positions.copy()
        if (is_closed := np.isfinite(far[:, 0])).any():
            near, far, at = near[is_closed], far[is_closed], positions[is_closed]
            step = (far - near) * expit(-np.abs(at))
            points[is_closed] = np.where(at < 0, near + step, far - step)
            slopes[is_closed] = np.log(far - near) + 2 * log_expit(np.abs(at)) - np.abs(at)
        return points, slopes

    def _points(self, segment: Ints, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        width = (end - start)[:, None]
        points, slopes = self._mapped(segment, start[:, None] + width * _NINE / 8)
        return points, slopes + np.log(width)

    def draw(self, rng: np.random.Generator, rows: Ints) -> Floats:
        """Within the panel that is drawn, the log density is taken as linear in many pieces."""
        panels, at = self._chosen(rng, rows, 0), np.arange(len(rows))
        positions = np.linspace(panels.start, panels.end, _PIECES + 1, axis=1)
        points, slopes = self._mapped(panels.segment, positions)
        logs = self._density(rows, points) + slopes
        rises = np.nan_to_num(np.diff(logs, axis=1), nan=-1e300).clip(-1e300, 1e300)
        falls = np.maximum(np.abs(rises), 1e-12)
        masses = np.maximum(logs[:, :-1], logs[:, 1:]) + np.log(-np.expm1(-falls) / falls)
        piece = np.argmax(masses + rng.gumbel(size=masses.shape), axis=1)
        fall, is_rising = falls[at, piece], rises[at, piece] > 0
        from_top = -np.log1p(rng.random(len(rows)) * np.expm1(-fall)) / fall
        steps = piece + np.where(is_rising, 1 - from_top, from_top)
        drawn = panels.start + (panels.end - panels.start) * steps / _PIECES
        return self._mapped(panels.segment, drawn[:, None])[0][:, 0]


class OverIntegers(Integral):
    """Sums short panels exactly. A panel leaves its end out, and its width is a power of 2."""

    def __init__(
        self, density: LogDensity, hints: Floats, limits: Floats, tolerance: float
    ) -> None:
        super().__init__(density, hints)
        self._row_of = rows = np.arange(len(limits))
        origin = np.clip(0, *limits.T)
        sides = [self._reach(origin, limits[:, side], 2 * side - 1) for side in (0, 1)]
        below, above = (2.0 ** np.arange(3, power + 1) for power, _ in sides)
        knots = origin[:, None] + np.concatenate([-below[::-1], [0], above if above.size else [8]])
        knots = np.column_stack([knots, knots[:, -1] + 8])
        segment = np.repeat(rows, knots.shape[1] - 1)
        self._refine(segment, knots[:, :-1].ravel(), knots[:, 1:].ravel(), tolerance)
        unseen = np.maximum(sides[0][1], sides[1][1])
        self.log_error[unseen > self.log_mass + _LOG_UNSEEN] = np.inf

    def _reach(self, origin: Floats, limit: Floats, sign: int) -> tuple[int, Floats]:
        """Returns the power of 2 beyond which no row has mass, and the log of what may be left.

        It feels its way outwards, since a user's function may loop up to the value.
        """
        rows, nothing = self._row_of, np.full(origin.size, -np.inf)
        if (limit == origin).all():
            return 0, nothing
        hinted = np.where(self._heights > -np.inf, sign * (self._hints - origin[:, None]), 0)
        best = self._density(rows, origin[:, None] + np.arange(-8, 9)).max(axis=1)
        before = best
        for power in range(4, _LARGEST_POWER + 1):
            now = self._density(rows, origin[:, None] + sign * 2.0**power)[:, 0] + power * np.log(2)
            is_past = 2.0**power >= np.abs(limit - origin)
            is_spent = (now < best - 25) & (now <= before) & (hinted < 2.0**power).all(axis=1)
            if (is_past | is_spent & (power > 4) | (sign < 0) & np.isneginf(now)).all():
                return power, nothing
            best, before = np.maximum(best, now), now
        return _LARGEST_POWER, np.where(is_past, -np.inf, np.where(now > best - 9, now, -np.inf))

    def _points(self, segment: Ints, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        width = (end - start)[:, None]
        lengths = np.where(width > 8, np.log(width), np.log(width > _NINE))
        return start[:, None] + np.maximum(width / 8, 1) * _NINE, lengths

    def _rule(self, values: Floats, width: Floats) -> tuple[Floats, Floats]:
        mass, error = super()._rule(values, width)
        mass += (values[:, 0] - values[:, -1]) / (2 * width)
        return np.where(width > 8, mass, values.sum(axis=1)), np.where(width > 8, error, 0)

    def _cuts(self, start: Floats, end: Floats) -> Floats:
        return np.floor(super()._cuts(start, end))

    def _can_split(self, panels: _Panels) -> Bools:
        return panels.end - panels.start > 8

    def draw(self, rng: np.random.Generator, rows: Ints) -> Floats:
        panels = self._panels
        widest = (panels.end - panels.start)[panels.log_mass > -np.inf].max(initial=1)
        return self._chosen(rng, rows, int(np.ceil(np.log2(widest) / 2))).start
