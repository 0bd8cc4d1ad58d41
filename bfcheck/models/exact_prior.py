"""Exact draws from a prior, where each parameter can be drawn given the earlier ones.

An order, a `reject` or a constraint on a transformed parameter is met by drawing again. So is a
bound, if the share that it cuts off depends on other parameters.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.base import ExactDraw
from bfcheck.stan.drawing.blocks import Block, VariateFinder, blocks_of
from bfcheck.stan.drawing.drawn import Failure, Impossible, Settings
from bfcheck.stan.drawing.sampler import Sample, draw
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.factors.support import restricting_variables
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Program
from bfcheck.stan.tracing.densities import call_distribution
from bfcheck.stan.tracing.distributions import DISTRIBUTIONS
from bfcheck.stan.tracing.execution import Rejected, TracedTerm
from bfcheck.stan.tracing.graph import (
    GraphNode,
    Unknown,
    Untraceable,
    guarded,
    new_nodes,
    nodes_among,
    summands,
)
from bfcheck.stan.tracing.multivariate import Joint
from bfcheck.stan.tracing.operators import COMPARISONS
from bfcheck.stan.tracing.tracer import Tracer

_LITERAL = Settings(is_literal=True)
_TRIALS, _CONFIRMED, _ATTEMPTS = 20, 4, 200
_MOST_REDRAWS = 20_000
_TOLERANCE = 1e-4
_EQUALITIES = (COMPARISONS["=="], COMPARISONS["!="])


class WeightedDraw(NamedTuple):
    sample: Sample
    log_weight: float
    """The log of the engine's density over that with which it was drawn."""


class TracedPrior:
    """`prior` is a program with no likelihood. Its draws are exact only if `is_exact`.

    With `for_mass`, a rejection that reads one value is integrated with that value's density.
    """

    def __init__(
        self, prior: Program, data: Data, bind: Callable[[], BoundModel], *, for_mass: bool = False
    ) -> None:
        self.passed_over = 0
        """The number of draws that a computer could not hold."""
        self._bound, self._attempts = cache(bind), _ATTEMPTS
        self._declared = declared = prior.syntax.declared("parameters")
        self._ordered = [name for name, each in declared.items() if each.base.endswith("ordered")]
        self._tracer = Tracer(prior, data, declared)
        for each in (
            x for x in self._tracer.elements if declared[x.name].base == "positive_ordered"
        ):
            each.lower = 0.0
        trace = self._tracer.trace({})
        kept = [term for term in trace.terms if not _is_rejection(term.node)]
        implicit = self._implicit_terms(kept)
        if for_mass:
            kept = [x for x in trace.terms if not _is_rejection(x.node) or _reads_one(x.node)]
        self._trace = trace._replace(terms=kept + implicit)
        restrictions = restricting_variables(Flow(prior.syntax))
        self._is_cut = len(kept) < len(trace.terms) or any(restrictions)

    def loosen_bounds(self) -> bool:
        """Turns the bounds that cut off a varying share into rejections, if there are any."""
        blocks = blocks_of(self._trace.terms, VariateFinder(), by_repetition=False)
        varying: list[Unknown] = []
        for block in blocks:
            bounds = nodes_among(x for each in block.unknowns for x in (each.lower, each.upper))
            read = new_nodes([*bounds, *(term.node for term in block.terms)], set())
            if any(isinstance(each, Unknown) and each not in block.unknowns for each in read):
                varying += (x for x in block.unknowns if self._declared[x.name].bounds)
        for each in varying:
            each.lower, each.upper, self._is_cut = -np.inf, np.inf, True
        self._attempts = _MOST_REDRAWS // 5
        return bool(varying)

    @property
    def is_restricted(self) -> bool:
        """Whether the program may reject a draw."""
        return self._is_cut or self._exchangeable != self._ordered

    def _implicit_terms(self, terms: list[TracedTerm]) -> list[TracedTerm]:
        """Returns a uniform density for each parameter that has no other."""
        blocks, nodes = blocks_of(terms, VariateFinder(), by_repetition=False), list[GraphNode]()
        stated = {each for block in blocks for each in block.unknowns}
        for name, elements in self._tracer.unknowns.items():
            lacking = [each for each in elements.flat if each not in stated]
            if self._declared[name].base == "simplex" and len(lacking) == elements.size > 0:
                ones = np.ones(elements.shape[-1])
                nodes += summands(call_distribution("dirichlet", "lpdf", elements, [ones]))[1]
                continue
            for each in lacking:
                bounds = (each.lower, each.upper)
                if nodes_among(bounds) or not np.isfinite(bounds).all():
                    raise Untraceable(f"`{name}` has no prior statement")
                nodes.append(GraphNode(DISTRIBUTIONS["uniform"], (each, *bounds)))
        return [TracedTerm(each, 1.0, 0, 0, 0) for each in nodes]

    def draw(self, rng: np.random.Generator) -> Data:
        for _ in range(_MOST_REDRAWS):
            values = self._in_order(draw(self._tracer, self._trace, rng, _LITERAL).values)
            if not self.is_restricted or np.isfinite(self._in_stan(values)):
                return values
        raise Impossible("hardly any draw meets the program's constraints")

    def _in_order(self, values: Data) -> Data:
        return values | {name: np.sort(values[name]) for name in self._exchangeable}

    @cached_property
    def _exchangeable(self) -> list[str]:
        """The ordered vectors whose order the density ignores, so that sorting them is exact."""
        rng = np.random.default_rng(0)
        draws = [self._trial(rng).values for _ in range(_CONFIRMED if self._ordered else 0)]

        def is_unmoved(values: Data, name: str) -> bool:
            moved = (np.flip(values[name], -1), np.roll(values[name], 1, -1))
            densities = [self._density(values | {name: each}) for each in (values[name], *moved)]
            return bool(np.ptp(densities) < 1e-8)

        return [name for name in self._ordered if all(is_unmoved(each, name) for each in draws)]

    def _density(self, values: Data) -> float:
        return self._tracer.log_density(self._trace, values)

    def _in_stan(self, values: Data) -> float:
        return self._bound().log_density_at(values, jacobian=False)

    def _trial(self, rng: np.random.Generator) -> Sample:
        """Returns a draw with its mass. It passes over the overflows of a very wide prior."""
        for _ in range(_ATTEMPTS):
            try:
                return draw(self._tracer, self._trace, rng, replace(_LITERAL, measures=True))
            except Impossible as problem:
                if problem.cause != Failure.OVERFLOW:
                    raise
                self.passed_over += 1
        raise Impossible(Failure.OVERFLOW)

    def _respects_types(self, block: Block) -> bool:
        """Whether a simplex or its like is drawn whole, from a distribution of just that type."""
        declared = [self._declared[each.name] for each in block.unknowns]
        density = getattr(node := block.terms[0].node, "function", None)
        if not isinstance(density, Joint) or density.family.base == "vector":
            return all(each.is_plain_real or each.name in self._ordered for each in declared)
        elements = sorted(block.unknowns, key=lambda each: each.index)
        is_whole = list(node.arguments[: density.size]) == elements
        return is_whole and all(each.base == density.family.base for each in declared)

    def weighted_draws(self, rng: np.random.Generator) -> Iterator[WeightedDraw]:
        """Yields draws whose mean weight is the mass of the engine's density."""
        nodes = new_nodes([term.node for term in self._trace.terms], set())
        if any(getattr(each, "function", None) in _EQUALITIES for each in nodes):
            raise Untraceable("a single value of a parameter has no probability in Stan")
        sorted_ = (self._tracer.unknowns[name].shape for name in self._exchangeable)
        orders = sum(math.prod(shape[:-1]) * math.lgamma(shape[-1] + 1) for shape in sorted_)
        failures = 0
        while failures < _ATTEMPTS:
            sample = self._trial(rng)
            if not all(map(self._respects_types, sample.blocks)):
                raise Untraceable("its draws lack the type that is declared")
            values = self._in_order(sample.values)
            gap = self._in_stan(values) - self._density(values)
            if np.isfinite(gap) or (self.is_restricted and gap < 0):
                failures = 0
                yield WeightedDraw(sample, sample.log_mass + gap - orders)
            else:
                failures += 1
                self.passed_over += 1
        raise Impossible(Failure.OVERFLOW)

    def is_exact(self) -> bool:
        """Tries some draws. Their mass must not vary, and Stan must agree on their density."""
        rng = np.random.default_rng(0)
        samples = [self._trial(rng) for _ in range(_CONFIRMED)]
        if any(how != "directly" for _, _, how in samples[0].methods):
            samples += [self._trial(rng) for _ in range(_TRIALS - _CONFIRMED)]
        spread, error = np.ptp([x.log_mass for x in samples]), max(x.error for x in samples)
        if not (
            all(map(self._respects_types, samples[0].blocks)) and spread <= _TOLERANCE + 3 * error
        ):
            return False
        gaps: list[float] = []
        for at in range(self._attempts):
            values = self._in_order((samples[at] if at < len(samples) else self._trial(rng)).values)
            if np.isfinite(in_stan := self._in_stan(values)):
                gaps.append(in_stan - self._density(values))
            if len(gaps) == _CONFIRMED:
                return bool(np.ptp(gaps) < _TOLERANCE)
        return False


def _is_rejection(node: GraphNode) -> bool:
    is_guarded = getattr(node, "function", None) is guarded
    return is_guarded and not nodes_among(node.arguments[1:]) and node.arguments[1] == -np.inf


def _reads_one(node: GraphNode) -> bool:
    return sum(isinstance(each, Unknown) for each in new_nodes([node], set())) == 1


def exact_draws(prior: Program, data: Data, bind: Callable[[], BoundModel]) -> ExactDraw | None:
    """`bind` gives the same program on an engine. A draw may raise `Impossible`."""
    with suppress(Untraceable, Rejected, Impossible):
        if (found := TracedPrior(prior, data, bind)).is_exact():
            return found.draw
        if found.loosen_bounds() and found.is_exact():
            return found.draw
    return None
