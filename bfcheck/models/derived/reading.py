"""One way to read a program as a recipe for data, and the drawing of outcomes under it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Data
from bfcheck.stan.drawing.drawn import INVALID, Impossible, Settings
from bfcheck.stan.drawing.sampler import Sample, draw
from bfcheck.stan.factors.terms import Hints, Term, Terms
from bfcheck.stan.factors.variates import Role
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Place, Program
from bfcheck.stan.rewrites.outcomes import without_bounds
from bfcheck.stan.rewrites.pruning import pruned
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Node, value_of
from bfcheck.stan.tracing.tracer import Trace, Tracer


class Obstacle(NamedTuple):
    why: str
    place: Place


class Limit(NamedTuple):
    """A bound of an outcome that the likelihood implies and its declaration lacks."""

    outcome: str
    side: str
    value: float | str
    """A number, or the name of data."""
    step: int = 0
    """What is added to that, since `lccdf(L)` of a count leaves L itself out."""


@dataclass(frozen=True)
class Reading:
    """What a program leaves open. A reading is right only if its likelihood then has mass 1."""

    source: Program
    outcomes: frozenset[str]
    guess: Role = "likelihood"
    limits: tuple[Limit, ...] = ()
    listed: frozenset[str] = frozenset()
    """The outcomes that take only values that were observed, as a choice coded 0 or 1 does."""
    complements: tuple[tuple[str, str], ...] = ()
    """Each count of failures, with the outcome that it adds up to a fixed total with."""
    ignores_bounds: bool = False
    ignores_factors: bool = False
    """Whether to leave out the terms of the outcome alone, which no posterior depends on."""
    settings: Settings = Settings()  # noqa: RUF009 (it is frozen)

    @cached_property
    def terms(self) -> Terms:
        return _terms(self.source, self.outcomes, self.guess)

    @property
    def simulated(self) -> frozenset[str]:
        return self.outcomes.union(name for name, _ in self.complements)

    def is_of_fixed_data(self, term: Term) -> bool:
        """Whether the term is a density of data that are not simulated, which informs the prior."""
        names = self.terms.flow.data.keys() - self.outcomes
        return term.role == "unknown" and bool(term.variates) and term.variates <= names

    def is_outcome_factor(self, term: Term) -> bool:
        """Whether the term reads outcomes and no parameter, as a Jacobian does."""
        is_free = not term.densities and not term.inputs & self.terms.flow.parameters.keys()
        return is_free and bool(term.inputs & self.outcomes)

    @cached_property
    def prior_terms(self) -> list[Term]:
        return [x for x in self.terms.all if x.role == "prior" or self.is_of_fixed_data(x)]

    @cached_property
    def likelihood_terms(self) -> list[Term]:
        own = (term for term in self.terms.all if term not in self.prior_terms)
        return [x for x in own if not (self.ignores_factors and self.is_outcome_factor(x))]

    @cached_property
    def likelihood(self) -> Program:
        return self._with_only(self.likelihood_terms)

    @cached_property
    def untraced(self) -> set[str]:
        """The transformed parameters that `likelihood` gets wrong, as it does brms's `lprior`."""
        removed = [term for term in self.terms.all if term not in self.likelihood_terms]
        return self.terms.variables_holding(removed)

    @property
    def prior(self) -> Program:
        """The program without the outcomes' likelihood. Any density of fixed data stays."""
        program = self._with_only(self.prior_terms)
        flow = Flow(program.syntax)  # The observed outcome must not restrict the parameters.
        return pruned(
            without_bounds(
                program, "transformed parameters", lambda x, _: bool(flow.inputs(x) & self.outcomes)
            )
        )

    def _with_only(self, kept: list[Term]) -> Program:
        others = (term.replaced("0.0") for term in self.terms.all if term not in kept)
        return pruned(self.terms.program.edited(others))

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the cached trees, which may be too deep to pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def obstacle(self, why: str, at: int | None = None) -> Obstacle:
        """`at` is an offset in the likelihood. The default is its first statement."""
        if at is not None:
            return Obstacle(why, self.likelihood.place_at(at))
        return Obstacle(why, self.terms.place([*self.likelihood_terms, *self.terms.all][0]))


@lru_cache(maxsize=32)
def _terms(source: Program, outcomes: frozenset[str], guess: Role) -> Terms:
    # A bound such as `upper=min(rt)` only says where the likelihood is zero. Lint checks that.
    flow = Flow(source.syntax)
    program = without_bounds(source, "parameters", lambda _, x: bool(flow.inputs(x) & outcomes))
    return Terms(program, Hints(outcomes, outcomes, guess))


class Outcomes:
    """Draws the outcomes of a reading. The other data, and the values that are `held`, stay."""

    def __init__(self, reading: Reading, data: Data, held: Mapping[str, Bools] = {}) -> None:
        self.reading, self.data, self._held = reading, data, held

    @cached_property
    def tracer(self) -> Tracer:
        reading = self.reading
        tracer = Tracer(
            reading.likelihood, self.data, reading.outcomes, self._held, dict(reading.complements)
        )
        for each in tracer.elements if reading.ignores_bounds else ():
            each.lower, each.upper = -np.inf, np.inf
        for name, side, value, step in reading.limits:
            elements = tracer.unknowns[name]
            values = np.broadcast_to(
                self.data[value] if isinstance(value, str) else value, elements.shape
            )
            for each, limit in zip(elements.flat, values.flat, strict=True):
                setattr(each, side, limit + step)
        for name in reading.listed:
            choices = tuple(np.unique(self.data[name]).astype(float).tolist())
            for each in tracer.unknowns[name].flat:
                each.choices, each.comes_last = choices, False
        return tracer

    def trace(self, parameters: Mapping[str, Any]) -> Trace:
        try:
            return self.tracer.trace(parameters)
        except Rejected:
            raise Impossible(INVALID) from None

    def draw(self, trace: Trace, rng: np.random.Generator, *, measures: bool = False) -> Sample:
        sample = draw(self.tracer, trace, rng, replace(self.reading.settings, measures=measures))
        for name, outcome in self.reading.complements:
            sample.values[name] = self.data[name] + self.data[outcome] - sample.values[outcome]
        return sample


def log_density(tracer: Tracer, trace: Trace, values: Data) -> float:
    known: dict[Node, Any] = {}
    for name, unknowns in tracer.unknowns.items():
        known |= zip(unknowns.flat, np.ravel(values[name]).astype(float), strict=True)
    with np.errstate(all="ignore"):
        return trace.constant + sum(x.weight * value_of(x.node, known) for x in trace.terms)
