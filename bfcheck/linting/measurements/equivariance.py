"""Whether parameters are the same locations and scales of a continuous outcome in two models.

Moving a location is undone by moving each observation at some rate, such as its predictor's
value. Multiplying a scale is undone by multiplying the observations and the locations.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats

_TOLERANCE = 1e-3
_STEP = 1e-5
_HALVINGS = 30


class Responses(NamedTuple):
    slopes: Callable[[Floats, Floats], tuple[Floats, Floats]]
    """The log likelihood's slopes in the shared coordinates and in the outcomes, given both."""
    points: Floats
    shared: list[int]
    y: Floats


def same_symmetries(one: Responses, other: Responses, is_scale: Bools) -> Bools:
    """`is_scale` marks those with the prior 1 / sigma, which is the same in any units."""
    found = np.zeros(len(is_scale), bool)
    if one.y.shape != other.y.shape or not np.allclose(one.y, other.y):
        return found
    frames = [(one, other)]
    if (one.y > 0).all():
        frames.append((_on_log_scale(one), _on_log_scale(other)))
    for pair in frames:
        slopes = [_at_points(each) for each in pair]
        is_location = np.zeros(len(is_scale), bool)
        for at in range(len(is_scale)):
            # Each model proposes rates, and both must bear them out.
            is_location[at] = any(
                all(_is_undone(own[:, at], rest * rates) for own, rest in slopes)
                for rates in (np.ones(one.y.size), _rates(pair[0], at), _rates(pair[1], at))
            )
        found |= is_location
        for at in np.flatnonzero(is_scale & ~is_location).tolist():
            powers = [_power(each, at, is_location) for each in pair]
            found[at] |= abs(powers[0] / powers[1] - 1) < _TOLERANCE
    return found


def _on_log_scale(model: Responses) -> Responses:
    def slopes(point: Floats, logs: Floats) -> tuple[Floats, Floats]:
        own, rest = model.slopes(point, np.exp(logs))
        return own, rest * np.exp(logs) + 1

    return model._replace(slopes=slopes, y=np.log(model.y))


def _at_points(model: Responses) -> tuple[Floats, Floats]:
    own, rest = zip(*(model.slopes(point, model.y) for point in model.points), strict=True)
    return np.array(own), np.array(rest)


def _is_undone(own: Floats, moved: Floats) -> bool:
    return bool(np.abs(own + moved.sum(axis=1)).sum() < _TOLERANCE * np.abs(own).sum())


def _rates(model: Responses, at: int) -> Floats:
    """Returns how fast each observation must move with the coordinate to keep its own slope."""
    point, y = model.points[0], model.y
    step, across = np.zeros(point.size), _STEP * y.std()
    step[model.shared[at]] = along = 1e-3 * model.points[:, model.shared[at]].std()
    by_point = model.slopes(point + step, y)[1] - model.slopes(point - step, y)[1]
    by_outcome = model.slopes(point, y + across)[1] - model.slopes(point, y - across)[1]
    return -(by_point / along) / (by_outcome / across)


def _power(model: Responses, at: int, is_location: Bools) -> float:
    """Returns 1 for a standard deviation and 1 / 2 for a variance, or NaN for no scale at all."""
    for own, rest, stretch in _stretches(model, at, is_location):
        columns = np.column_stack([stretch + model.y.size, rest.sum(axis=1)])
        if np.isfinite(columns).all() and np.isfinite(own).all():
            weights = np.linalg.lstsq(columns, -own[:, at])[0]
            if _is_undone(own[:, at], columns * weights):
                return float(weights[0])
    return np.nan


def _stretches(
    model: Responses, at: int, is_location: Bools
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yields the slopes, with the slope of each way to spread the observations out."""
    # Other locations would have to grow too, unless they are 0.
    kept = [each for one, each in enumerate(model.shared) if is_location[one] or one == at]
    without_others = np.zeros(model.points.shape)
    without_others[:, kept] = model.points[:, kept]
    for points in (model.points, without_others):
        own, rest = _at_points(model._replace(points=points))
        locations = (own * points[:, model.shared])[:, is_location].sum(axis=1)
        yield own, rest, locations + rest @ model.y
    own, rest = _at_points(model)
    modes = np.array([_modes(model, point) for point in model.points])
    yield own, rest, (rest * (model.y - modes)).sum(axis=1)


def _modes(model: Responses, point: Floats) -> Floats:
    """Returns each observation's likeliest value, by bisection."""
    modes, step = model.y, 10 * np.ptp(model.y)
    for _ in range(_HALVINGS):
        modes, step = modes + step * np.sign(model.slopes(point, modes)[1]), step / 2
    return modes
