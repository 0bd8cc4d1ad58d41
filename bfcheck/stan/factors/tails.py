"""Finds improper and very vague priors, from the density far out along each coordinate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.syntax import Declaration

_LOST_MASS = 0.005
_UNBOUNDED = ("real", "vector", "row_vector", "matrix", "sum_to_zero_vector", "sum_to_zero_matrix")


class _Axis(NamedTuple):
    near: float
    far: float
    """Two points beyond the bulk of any proper prior."""
    edge: float
    """Where floating point ends, on a log scale."""


_FREE, _LOG, _LOGIT = _Axis(1e12, 1e14, 700), _Axis(60, 120, 700), _Axis(15, 25, 36)


class Tails(NamedTuple):
    improper: dict[str, str]
    """The shape of the prior, by coordinate."""
    too_vague: list[str]
    """Parameters with mass at values that floating point cannot hold."""
    unbounded: list[int]
    """The positions of the other coordinates that are parameters with no constraint."""


def probe_tails(
    factorisation: Factorisation,
    coordinates: Sequence[str],
    log_density: Callable[[Floats], Floats],
    point: Floats,
) -> Tails:
    # An ambiguous term might be a prior of anything that it mentions.
    given: set[str] = set()
    for factor in factorisation.factors:
        given |= factor.variates if factor.variates and factor.role != "unknown" else factor.inputs
    tails = Tails({}, [], [])
    for at, coordinate in enumerate(coordinates):
        declaration = factorisation.flow.parameters[parameter_of(coordinate)]
        if (axis := _axis_of(declaration, coordinate)) is None:
            continue
        probes = np.tile(point, (4, 1))
        probes[:, at] = axis.near, axis.far, -axis.near, -axis.far
        span = np.log(axis.far / axis.near) if axis is _FREE else axis.far - axis.near
        # How the log of the mass per unit changes on a log scale, going outwards.
        slopes = [
            (far - near) / span + (axis is _FREE) if np.isfinite([near, far]).all() else -np.inf
            for near, far in log_density(probes).reshape(2, 2)
        ]
        if axis is _LOGIT:
            # A rise may only lead to a proper prior that hugs a bound.
            slopes = [slope if slope < 1e-5 else -np.inf for slope in slopes]
        elif declaration.name not in given:
            slopes = [1, 1 if axis is _FREE else -1]
        if max(slopes) > -1e-5:
            tails.improper[coordinate] = shape_of_tail(
                declaration, np.nan if axis is _LOGIT else slopes[0] - 1
            )
        elif max(slopes) * axis.edge > np.log(_LOST_MASS):
            tails.too_vague.append(declaration.name)
        elif axis is _FREE:
            tails.unbounded.append(at)
    return tails


def _axis_of(declaration: Declaration, coordinate: str) -> _Axis | None:
    base = declaration.base
    if len(declaration.bounds) == 2 or base == "simplex":
        return _LOGIT
    if base.endswith(("unit_vector", "corr_matrix", "_corr", "tuple", "stochastic_matrix")):
        return None
    is_first = base == "ordered" and coordinate.endswith(".1")
    return _FREE if is_first or (base in _UNBOUNDED and not declaration.bounds) else _LOG


def shape_of_tail(declaration: Declaration, power: float) -> str:
    power = round(power, 2)
    shape = "flat" if power == 0 else f"∝ {declaration.name}^{power:g}"
    if not np.isfinite(power):
        shape = "unbounded at a limit"
    return (
        f"{shape} with a {' and '.join(declaration.bounds)} bound" if declaration.bounds else shape
    )
