"""One way to read a program as a recipe for data, and the drawing of outcomes under it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Data
from bfcheck.stan.drawing.drawn import BINOMIAL_COEFFICIENT, Failure, Impossible, Settings
from bfcheck.stan.drawing.floors import without_floors
from bfcheck.stan.drawing.sampler import Sample, draw
from bfcheck.stan.factors.factor import Factor, Role
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.families.family import Family
from bfcheck.stan.families.table import namesake
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Place, Program
from bfcheck.stan.rewrites.outcomes import without_bounds
from bfcheck.stan.rewrites.pruning import pruned
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.tracer import Trace, Tracer

NATURAL_LIMITS = (0, 1, -math.pi, math.pi, 2 * math.pi)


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
    floors: frozenset[float] = frozenset()
    """The numerical floors to leave out, as the `1e-10` of `fmax(density, 1e-10)` is."""
    held: Mapping[str, Bools] = field(default_factory=dict, compare=False)
    """The values of each outcome that stay as they are."""
    settings: Settings = Settings()  # noqa: RUF009 (it is frozen)

    @cached_property
    def factorisation(self) -> Factorisation:
        return _simulating(self.source, self.outcomes, self.guess)

    @property
    def simulated(self) -> frozenset[str]:
        return self.outcomes.union(name for name, _ in self.complements)

    @property
    def families(self) -> list[Family]:
        """Those of its densities that are Stan's own, or are named after one."""
        densities = (each for factor in self.likelihood_factors for each in factor.densities)
        return [family for each in densities if (family := namesake(each.family))]

    @property
    def guessed(self) -> list[Factor]:
        """The factors that could belong to the prior or to the likelihood."""
        return [each for each in self.factorisation.factors if each.is_guessed]

    @property
    def has_stated_limits(self) -> bool:
        """Whether it has others than those of a positive value, a share, an angle or trials."""
        are_trials = self.settings.omitted == BINOMIAL_COEFFICIENT
        return not are_trials and any(each.value not in NATURAL_LIMITS for each in self.limits)

    @property
    def is_truncated(self) -> bool:
        """Whether it has limits, or a factor that looks like a truncation's normaliser."""
        return self.has_stated_limits or any(
            each.densities and not each.variates and not each.inputs & self.outcomes
            for each in self.likelihood_factors
        )

    def is_outcome_factor(self, factor: Factor) -> bool:
        """Whether the term reads outcomes and no parameter, as a Jacobian does."""
        is_free = (
            not factor.densities and not factor.inputs & self.factorisation.flow.parameters.keys()
        )
        return is_free and bool(factor.inputs & self.outcomes)

    @cached_property
    def likelihood_factors(self) -> list[Factor]:
        own = (
            factor
            for factor in self.factorisation.factors
            if factor not in self.factorisation.prior_factors
        )
        return [x for x in own if not (self.ignores_factors and self.is_outcome_factor(x))]

    @cached_property
    def likelihood(self) -> Program:
        return pruned(self.factorisation.keeping(self.likelihood_factors))

    @cached_property
    def untraced(self) -> set[str]:
        """The transformed parameters that `likelihood` gets wrong, as it does brms's `lprior`."""
        removed = [
            factor for factor in self.factorisation.factors if factor not in self.likelihood_factors
        ]
        return self.factorisation.variables_holding(removed)

    @property
    def prior(self) -> Program:
        """The program without the outcomes' likelihood. Any density of fixed data stays."""
        program = pruned(self.factorisation.prior)
        flow = Flow(program.syntax)  # The observed outcome must not restrict the parameters.
        return pruned(
            without_bounds(
                program, "transformed parameters", lambda x, _: bool(flow.inputs(x) & self.outcomes)
            )
        )

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the cached trees, which may be too deep to pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def obstacle(self, why: str, at: int | None = None) -> Obstacle:
        """`at` is an offset in the likelihood. The default is its first statement."""
        if at is not None:
            return Obstacle(why, self.likelihood.place_at(at))
        return Obstacle(why, [*self.likelihood_factors, *self.factorisation.factors][0].place)


@lru_cache(maxsize=32)
def _simulating(source: Program, outcomes: frozenset[str], guess: Role) -> Factorisation:
    # A bound such as `upper=min(rt)` only says where the likelihood is zero. Lint checks that.
    flow = Flow(source.syntax)
    program = without_bounds(source, "parameters", lambda _, x: bool(flow.inputs(x) & outcomes))
    return Factorisation(program, guess=guess).simulating(outcomes)


class Outcomes:
    """Draws the outcomes of a reading. The other data stay."""

    def __init__(self, reading: Reading, data: Data) -> None:
        self.reading, self.data = reading, data

    @cached_property
    def tracer(self) -> Tracer:
        reading = self.reading
        tracer = Tracer(
            reading.likelihood, self.data, reading.outcomes, reading.held, dict(reading.complements)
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
        return without_floors(self.as_written(parameters), self.reading.floors)

    def as_written(self, parameters: Mapping[str, Any]) -> Trace:
        try:
            return self.tracer.trace(parameters)
        except Rejected:
            raise Impossible(Failure.INVALID) from None

    def draw(self, trace: Trace, rng: np.random.Generator, **settings: Any) -> Sample:
        sample = draw(self.tracer, trace, rng, replace(self.reading.settings, **settings))
        for name, outcome in self.reading.complements:
            sample.values[name] = self.data[name] + self.data[outcome] - sample.values[outcome]
        return sample
