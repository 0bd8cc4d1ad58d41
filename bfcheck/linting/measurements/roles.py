"""Whether an improper parameter has the same role, link and units in two models.

Either the models become one when their other parameters are matched, or the parameter is a
location or a scale of the outcome in both.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from bfcheck.base.arrays import Bools, Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.measurements.equivariance import Responses, same_symmetries
from bfcheck.linting.measurements.rescaling import rescaled
from bfcheck.models.stan import StanModel
from bfcheck.stan.brms.code import meaning_of
from bfcheck.stan.engines.sampling import stacked
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.rewrites.centring import non_centred
from bfcheck.stan.rewrites.editing import only_declarations, without_blocks
from bfcheck.stan.rewrites.outcomes import with_free_outcomes

_POINTS = 6
_TOLERANCE = 1e-3
_SPECIAL = (0, -12, 12, -25, 25)
"""Unconstrained values at which a parameter may drop out: the middle of its range, or an end."""
_ROUNDS = 2


class Side(NamedTuple):
    model: StanModel
    guess: Role
    data: Data
    prior: PriorMeasurement


class _Density:
    """A model's likelihood, and with `has_children` the priors of its other parameters too."""

    def __init__(self, side: Side, meanings: list[str], *, has_children: bool) -> None:
        model, self.side = side.model, side
        program = non_centred(without_blocks(model.source, "generated quantities"))
        self.factorisation = factorisation = model.factorisation.guessing(side.guess).of(program)
        self._proper = model.parameters.keys() - side.prior.improper_parameters
        self.program = factorisation.keeping(
            [
                x
                for x in factorisation.factors
                if x.role != "prior" or (has_children and x.inputs & self._proper)
            ]
        )
        self.bound = model.bind_quickly(self.program, side.data)
        self._jacobian = model.bind_quickly(only_declarations(program), side.data)
        self.names, coordinates = self.bound.coordinates(), _by_meaning(side)
        self.shared = [self.names.index(coordinates[each]) for each in meanings]
        self.others: dict[str, list[int]] = {}
        """The positions of the other coordinates, by their parameter."""
        for at in sorted(set(range(len(self.names))) - set(self.shared)):
            self.others.setdefault(parameter_of(self.names[at]), []).append(at)
        self.points = np.zeros((_POINTS, len(self.names)))

    def slopes(self) -> Floats:
        return self._gradient(self.points)[:, self.shared]

    def _gradient(self, points: Floats) -> Floats:
        return self.bound.gradient(points) - self._jacobian.gradient(points)

    def is_rescaled(self) -> Bools:
        """Marks the shared coordinates whose units another parameter sets."""
        factors = [x for x in self.factorisation.having("prior") if not x.inputs & self._proper]
        prior = self.side.model.bind_quickly(self.factorisation.keeping(factors), self.side.data)
        others = self.others.values()
        return rescaled(self._gradient, prior.gradient, self.points, self.shared, others)

    def constraints(self, at: int) -> tuple[object, ...]:
        """Returns what decides how the coordinate maps to its parameter."""
        each = self.side.model.factorisation.flow.parameters[parameter_of(self.names[at])]
        limits = {side: evaluate(limit, self.side.data) for side, limit in each.constraints.items()}
        return each.is_plain_real or each.base, limits

    def responses(self) -> Responses:
        """Returns the likelihood with its outcomes as further coordinates."""
        side, flow = self.side, self.factorisation.flow
        outcomes = [name for name in flow.data if name in self.factorisation.outcomes]
        free = with_free_outcomes(self.program, outcomes, fixes_summaries=True)
        bound = side.model.bind_quickly(free, side.data)
        y = np.concatenate([[], *(np.ravel(side.data[name], "F") for name in outcomes)])
        is_real = all(flow.data[name].type.base != "int" for name in outcomes)
        if not (is_real and y.size and len(bound.coordinates()) == len(self.names) + y.size):
            raise InputError("its outcomes are not continuous", side.model.file)

        def slopes(point: Floats, values: Floats) -> tuple[Floats, Floats]:
            own, rest = np.split(bound.gradient(np.append(point, values)[None])[0], [point.size])
            return (own - self._jacobian.gradient(point[None])[0])[self.shared], rest

        return Responses(slopes, self.points, self.shared, y)


def _by_meaning(side: Side) -> dict[str, str]:
    model, data = side.model, side.model.unwrapped(side.data)
    return {meaning_of(each, model.source, data, model.brms): each for each in side.prior.improper}


def same_roles(first: Side, second: Side, fitted: list[Data]) -> frozenset[str]:
    """Returns the second's coordinates for which that was shown. `fitted` are the first's draws."""
    coordinates = _by_meaning(second)
    if coordinates.keys() != _by_meaning(first).keys():
        return frozenset()
    is_shown = np.zeros(len(coordinates), bool)
    with np.errstate(all="ignore"):
        for found in _attempts(first, second, list(coordinates), fitted):
            if (is_shown := is_shown | found).all():
                break
    return frozenset(x for x, holds in zip(coordinates.values(), is_shown, strict=True) if holds)


def _attempts(
    first: Side, second: Side, meanings: list[str], fitted: list[Data]
) -> Iterator[Bools]:
    keeps_units = np.ones(len(meanings), bool)
    for has_children in (False, True):
        one, other = (_Density(x, meanings, has_children=has_children) for x in (first, second))
        pairs = zip(one.shared, other.shared, strict=True)
        is_alike = np.array([one.constraints(x) == other.constraints(y) for x, y in pairs])
        _set_out(one, other, fitted)
        if not has_children:
            keeps_units = ~(one.is_rescaled() | other.is_rescaled())
        is_alike &= keeps_units
        yield is_alike & (_matched(one, other) < _TOLERANCE)
        if not has_children:
            _set_out(one, other, fitted)
            shapes = [second.prior.improper[other.names[at]] for at in other.shared]
            is_positive = [other.constraints(at) == (True, {"lower": 0}) for at in other.shared]
            is_scale = np.array(is_positive) & ["^-1 " in each for each in shapes]
            with suppress(InputError):
                yield is_alike & same_symmetries(one.responses(), other.responses(), is_scale)


def _set_out(one: _Density, other: _Density, fitted: list[Data]) -> None:
    """Starts both near the first's posterior, and the second's own parameters at 0."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-0.5, 0.5, one.points.shape)
    if fitted:
        draws = [fitted[at * len(fitted) // _POINTS] for at in range(_POINTS)]
        found = one.bound.unconstrain(stacked(draws))
        if np.isfinite(found).all():
            # A chain that has not moved must still give distinct points.
            points = found + points * (found.std(axis=0) + 1e-3 * np.abs(found))
    one.points, other.points = points, np.zeros(other.points.shape)
    other.points[:, other.shared] = points[:, one.shared]
    for name, own in other.others.items():
        if len(one.others.get(name, ())) == len(own):
            other.points[:, own] = points[:, one.others[name]]
    for name, own in one.others.items():
        if len(other.others.get(name, ())) != len(own):
            one.points[:, own] = 0


def _mismatch(one: _Density, other: _Density) -> Floats:
    """Returns a share for each shared coordinate. It is 1 for one that neither responds to."""
    ours, theirs = one.slopes(), other.slopes()
    size = np.abs(ours).sum(axis=0) + np.abs(theirs).sum(axis=0)
    return np.nan_to_num(np.abs(ours - theirs).sum(axis=0) / size, nan=1)


def _matched(one: _Density, other: _Density) -> Floats:
    """Moves the other parameters to special values in turn. Returns the least mismatch."""
    best = _mismatch(one, other)
    for name in [*(one.others | other.others)] * _ROUNDS:
        for value in _SPECIAL:
            if best.max() < _TOLERANCE:
                return best
            before = one.points.copy(), other.points.copy()
            for each in (one, other):
                each.points[:, each.others.get(name, [])] = value
            if (found := _mismatch(one, other)).sum() < 0.99 * best.sum():
                best = found
            else:
                one.points, other.points = before
    return best if best.max() < _TOLERANCE else np.minimum(best, _solved(one, other))


def _solved(one: _Density, other: _Density) -> Floats:
    """Looks for any value of a single extra parameter at which the models are one."""
    extra = [
        (each, own[0])
        for each, rest in ((one, other), (other, one))
        for name, own in each.others.items()
        if name not in rest.others and len(own) == 1
    ]

    if len(extra) != 1:
        return _mismatch(one, other)
    density, at = extra[0]

    def gaps(value: Floats) -> Floats:
        density.points[:, at] = value
        return np.nan_to_num(one.slopes() - other.slopes(), nan=1e9).clip(-1e9, 1e9).ravel()

    gaps(least_squares(gaps, np.zeros(1), max_nfev=30).x)
    return _mismatch(one, other)
