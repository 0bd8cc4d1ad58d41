"""The prior of a few coordinates and of those that it depends on, by importance sampling.

It runs in NumPy on quasi-random points, so it needs no engine, and always gives the same result.
Lint measures the mass of the finished program by another route.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax
from scipy.stats import qmc

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.models.hypothesis import Linear
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.blocks import Block, VariateFinder, blocks_of
from bfcheck.stan.language.coordinates import parameter_of, position_of
from bfcheck.stan.tracing.distributions import ScalarDensity, Tail
from bfcheck.stan.tracing.execution import Rejected, TracedTerm
from bfcheck.stan.tracing.graph import (
    GraphNode,
    Unknown,
    Untraceable,
    new_nodes,
    nodes_among,
    value_of,
)
from bfcheck.stan.tracing.multivariate import Joint
from bfcheck.stan.tracing.tracer import Tracer

TARGET_ERROR = 2e-4
_REPEATS, _FEWEST, _MOST, _MOST_IF_JOINT = 8, 2**10, 2**16, 2**13
_ADAPTATIONS, _MOST_UNKNOWNS = 6, 60
_FAR = 40
"""On the unconstrained scale. A prior with mass beyond is improper, or as good as that."""


class Improper(Exception):
    """A prior has no integral in the parameter that this names."""


class NoPriorDraws(Exception):
    """The prior of an effect is improper, or cannot be followed."""


class Mass(NamedTuple):
    log: float
    error: float


class _Sample(NamedTuple):
    values: dict[GraphNode, Any]
    unconstrained: dict[Unknown, Floats]
    """Of the unknowns whose proposal is adapted."""
    log_weights: Floats


class MarginalPrior:
    """`own` are the unknowns of the coordinates, and `others` those that their prior depends on."""

    def __init__(self, model: StanModel, data: Data, coordinates: Iterable[str]) -> None:
        prior = model.prior().source
        tracer = Tracer(prior, model.with_placeholders(data), model.parameters)
        blocks = blocks_of(tracer.trace({}).terms, VariateFinder(), by_repetition=False)
        self.own: dict[str, Unknown] = {
            name: tracer.unknowns[parameter_of(name)][position_of(name)] for name in coordinates
        }
        found, self._terms = _closure(blocks, self.own.values())
        declared = prior.syntax.declared("parameters")
        if tied := [each.name for each in found if not declared[each.name].is_plain_real]:
            raise Untraceable(f"it depends on `{tied[0]}`, which has a constrained type")
        self._order = self._in_order([each for each in tracer.elements if each in found])
        self.others = [each for each in self._order if each not in self.own.values()]

    def _in_order(self, waiting: list[Unknown]) -> list[Unknown]:
        """Bounds must come first. A prior's arguments do so where they can."""
        order: list[Unknown] = []
        while waiting:
            free = [x for x in waiting if not _unknowns_in([x.lower, x.upper]) & set(waiting)]
            best = [x for x in free if not _unknowns_in(self._stated(x) or ()) & set(waiting)]
            order.append((best or free)[0])
            waiting.remove(order[-1])
        return order

    def _stated(self, unknown: Unknown) -> tuple[Any, Any] | None:
        """Returns the location and scale of its prior, if that is symmetric."""
        for node in (term.node for term in self._terms):
            density = getattr(node, "function", None)
            if isinstance(density, ScalarDensity) and node.arguments[0] is unknown:
                family, arguments = density.family, node.arguments[1:]
                if family.is_symmetric and family.location is not None and family.scale:
                    return arguments[family.location], arguments[next(iter(family.scale))]
        return None

    def mass(self, held: Mapping[tuple[str, int], float] = {}) -> Mass:
        """`held` are the unconstrained values of any others, by name and index."""
        is_slow = any(isinstance(getattr(x.node, "function", None), Joint) for x in self._terms)
        proposals, count = self._adapted(held), _FEWEST
        while True:
            samples = [self._sample(count, seed, proposals, held) for seed in range(_REPEATS)]
            logs = np.array([logsumexp(each.log_weights) for each in samples]) - np.log(count)
            if not np.isfinite(log_mass := logsumexp(logs) - np.log(_REPEATS)):
                return Mass(float(log_mass), 0)
            error = np.exp(logs - log_mass).std(ddof=1) / np.sqrt(_REPEATS)
            if error <= TARGET_ERROR or count >= (_MOST_IF_JOINT if is_slow else _MOST):
                _refuse_improper(samples[0])
                return Mass(float(log_mass), float(error))
            count *= 8

    def log_density_at(self, values: Mapping[str, float]) -> float:
        known: dict[GraphNode, Any] = {self.own[x]: np.float64(y) for x, y in values.items()}
        with np.errstate(all="ignore"):
            return float(sum(term.weight * value_of(term.node, known) for term in self._terms))

    def weighted_draws(self) -> tuple[dict[str, Floats], Floats]:
        """Returns draws of the coordinates, and their weights, which add up to 1."""
        sample = self._sample(_MOST_IF_JOINT * 2, 0, self._adapted({}), {})
        if not (is_kept := np.isfinite(sample.log_weights)).any():
            raise Untraceable("its density is zero wherever it was tried")
        _refuse_improper(sample)
        draws = {name: sample.values[each][is_kept] for name, each in self.own.items()}
        return draws, softmax(sample.log_weights[is_kept])

    def _adapted(self, held: Mapping[tuple[str, int], float]) -> dict[Unknown, tuple[float, float]]:
        proposals: dict[Unknown, tuple[float, float]] = {}
        for attempt in range(_ADAPTATIONS):
            sample = self._sample(_FEWEST, _REPEATS + attempt, proposals, held)
            if not (sample.unconstrained and np.isfinite(sample.log_weights.max())):
                break
            weights = softmax(sample.log_weights)
            for each, values in sample.unconstrained.items():
                centre = weights @ values
                narrowest = proposals.get(each, (0, 1))[1] / 10
                proposals[each] = centre, max(weights @ np.abs(values - centre), narrowest)
        return proposals

    def _sample(
        self,
        count: int,
        seed: int,
        proposals: Mapping[Unknown, tuple[float, float]],
        held: Mapping[tuple[str, int], float],
    ) -> _Sample:
        """Proposes each unknown from a Cauchy distribution, whose tails cover any usual prior's."""
        points = qmc.Sobol(max(1, len(self._order)), rng=seed).random(count).T
        values: dict[GraphNode, Any] = {}
        unconstrained, log_weights = {}, np.zeros(count)
        with np.errstate(all="ignore"):
            for each, shares in zip(self._order, points, strict=False):
                bounds = [value_of(limit, values) for limit in (each.lower, each.upper)]
                stated = self._stated(each)
                if (value := held.get((each.name, each.index))) is not None:
                    values[each] = _constrained(np.full(count, value), *bounds)[0]
                elif stated and _unknowns_in(stated) <= values.keys():
                    centre, scale = (value_of(x, values) for x in stated)
                    values[each], log_ratio = _cauchy(shares, centre, scale, *bounds)
                    log_weights += log_ratio
                else:
                    unconstrained[each], log_ratio = _cauchy(shares, *proposals.get(each, (0, 1)))
                    values[each], log_slope = _constrained(unconstrained[each], *bounds)
                    log_weights += log_ratio + log_slope
            log_weights += sum(term.weight * value_of(term.node, values) for term in self._terms)
        return _Sample(values, unconstrained, np.where(log_weights < np.inf, log_weights, -np.inf))


def prior_draws(model: StanModel, data: Data, effect: Linear) -> tuple[Floats, Floats]:
    """Returns values of a linear combination, and their weights, which add up to 1."""
    try:
        draws, weights = MarginalPrior(model, data, effect.weights).weighted_draws()
    except (Improper, Untraceable, Rejected, InputError) as problem:
        raise NoPriorDraws from problem
    terms = (float(weight) * draws[name] for name, weight in effect.weights.items())
    return np.sum(list(terms), axis=0) + float(effect.constant), weights


def _closure(blocks: list[Block], own: Iterable[Unknown]) -> tuple[list[Unknown], list[TracedTerm]]:
    """Returns these unknowns with all that their priors read, and the terms of those priors."""
    block_of = {each: block for block in blocks for each in block.unknowns}
    variates: dict[object, list[Unknown]] = {}
    for block in blocks:
        for form in (x for term in block.terms for x in _forms(term, ScalarDensity)):
            variates.setdefault(form, []).extend(block.unknowns)
    found, terms = list(own), dict[int, TracedTerm]()
    for each in found:
        own_terms = block_of[each].terms if each in block_of else []
        # A normaliser may stand with the parameter that it reads, and not with its own.
        for term in [x for x in own_terms if _forms(x, Tail) and not _forms(x, ScalarDensity)]:
            normalised = [x for form in _forms(term, Tail) for x in variates.get(form, ())]
            if set(normalised) & set(found):
                found += [x for x in normalised if x not in found]
            elif normalised:
                own_terms = [x for x in own_terms if x is not term]
        terms |= {id(term): term for term in own_terms}
        read = _unknowns_in([each.lower, each.upper, *(term.node for term in own_terms)])
        found += [x for x in read if x not in found]
        if len(found) > _MOST_UNKNOWNS:
            raise Untraceable(f"it depends on more than {_MOST_UNKNOWNS} values")
    return found, list(terms.values())


def _forms(term: TracedTerm, kind: type) -> set[object]:
    """Returns a key for each density or CDF in it, which is the same for the two of one prior."""
    return {
        (
            getattr(node.function, "distribution", node.function),
            frozenset(_unknowns_in(node.arguments[1:])),
        )
        for node in new_nodes([term.node], set())
        if isinstance(getattr(node, "function", None), kind)
    }


def _unknowns_in(values: Iterable[Any]) -> set[Unknown]:
    return {each for each in new_nodes(nodes_among(values), set()) if isinstance(each, Unknown)}


def _cauchy(
    shares: Floats, centre: Any, scale: Any, lower: Any = -np.inf, upper: Any = np.inf
) -> tuple[Floats, Floats]:
    """Returns its quantiles within the bounds, and the log of one over its density there."""
    first, last = (np.arctan((limit - centre) / scale) for limit in (lower, upper))
    standard = np.tan(first + shares * (last - first))
    return centre + scale * standard, np.log((last - first) * scale) + np.log1p(standard**2)


def _constrained(free: Floats, lower: Any, upper: Any) -> tuple[Floats, Floats]:
    """Returns values within the bounds, and the log of their slope."""
    has_lower, has_upper = np.isfinite(lower).any(), np.isfinite(upper).any()
    if has_lower and has_upper:
        share = expit(free)
        return lower + (upper - lower) * share, np.log((upper - lower) * share * expit(-free))
    if has_lower or has_upper:
        return (lower + np.exp(free) if has_lower else upper - np.exp(free)), free
    return np.sinh(free), np.log(np.cosh(free))


def _refuse_improper(sample: _Sample) -> None:
    weights = softmax(sample.log_weights)
    for each, values in sample.unconstrained.items():
        if weights[np.abs(values) > _FAR].sum() > 1e-3:
            raise Improper(each.name)
