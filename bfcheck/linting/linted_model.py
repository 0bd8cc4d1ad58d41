"""One model as the rules see it: its source, and what was measured on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Data, Floats
from bfcheck.linting.brms_wording import in_brms_terms
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import Finding, Severity
from bfcheck.stan.brms.code import coefficient_key
from bfcheck.stan.brms.info import BrmsInfo
from bfcheck.stan.factors.densities import is_built_in
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.coordinates import element_of
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Place, Program

NEGLIGIBLE = 0.02
"""A constant smaller than this moves a Bayes factor by under 2%, and is no error."""


@dataclass(frozen=True)
class PriorMeasurement:
    """The log mass of one model's prior, or why it could not be measured."""

    mass: Evidence | None = None
    improper: dict[str, str] = field(default_factory=dict)
    """The shape of the prior by coordinate, such as `b.2`. With any, `mass` is only relative."""
    combinations: dict[str, list[str]] = field(default_factory=dict)
    """Those of `improper` that are flat only when they move with these other coordinates."""
    cut_by_outcome: list[str] = field(default_factory=list)
    """The parameters with a bound that depends on the outcome and excludes possible values."""
    idle_scales: frozenset[str] = frozenset()
    """The parameters that look like scales, and yet may be negative."""
    was_separated: bool = True
    """Whether the prior could be told from the likelihood."""
    obstacle: str | None = None
    """Why there is no mass."""
    place: Place | None = None
    did_not_settle: bool = False
    """The sampler failed on it or took too long, as it does on an improper prior."""


class Tally(NamedTuple):
    """Sums over the single observations that Stan's densities are given, after any rescaling."""

    trials: float
    fingerprint: float
    orderings: float
    """The log of the binomial and multinomial coefficients, which grouping them brings in."""


class MissingMass(NamedTuple):
    """The range of a likelihood's log mass over draws from the prior."""

    least: float
    most: float
    place: Place
    is_cut: bool
    """Whether the outcome's declared bounds are the cause."""


@dataclass(frozen=True)
class LikelihoodMeasurement:
    """What one model's likelihood explains, and its integral over those observations."""

    values: dict[str, Floats] = field(default_factory=dict)
    counts: dict[str, Floats] | None = None
    """How often each of the `values` is counted, or None if that could not be measured."""
    obstacle: str | None = None
    censored: float = 0
    """The number of observations that are known only to lie beyond a limit."""
    censored_above: float = 0
    """Of those, the number that are known to be larger."""
    skips_on_purpose: bool = True
    is_by_hand: bool = False
    """Whether some observations enter other than through one of Stan's densities."""
    is_summary: bool = False
    """Whether it is a density of a few sums or differences of the observations."""
    is_truncated: bool = False
    tally: Tally | None = None
    added: float | None = None
    """What the terms other than Stan's densities add up to, if no parameter changes that."""
    log_mass: float | None = None
    error: float = 0
    """How far numerical integration may have put `log_mass` off."""
    varies: bool = False
    """Whether the integral changes with the parameters, so that there is no `log_mass`."""
    missing: MissingMass | None = None
    """How it varies, if no correct likelihood could look like that."""
    has_idle_bounds: bool = False
    """Whether the outcome's bounds cut it off only far from what the fitted model predicts."""
    was_hurried: bool = False
    """Whether time ran out before the mass was measured at draws from the prior."""
    is_partial: bool = False
    """Whether `log_mass` is that of the first rows only."""
    guess: Role = "unknown"
    """The role that was given to the terms that could have had either."""

    @property
    def size(self) -> int:
        return sum(each.size for each in self.values.values())

    @property
    def flat_counts(self) -> Floats:
        return np.concatenate([[], *(each.ravel() for each in (self.counts or {}).values())])

    @property
    def is_weighted(self) -> bool:
        """Whether some value counts other than once or not at all."""
        return not np.isin(self.flat_counts, (0, 1)).all()

    @property
    def is_normalised(self) -> bool:
        return self.log_mass is not None and abs(self.log_mass) < NEGLIGIBLE

    @property
    def is_open(self) -> bool:
        """Whether the mass is unknown, and integrating over the outcomes could settle it."""
        if not self.counts or self.log_mass is not None or self.varies or self.is_weighted:
            return False
        return not (self.is_summary and self.added is not None)

    def skipping(self, is_skipped: Bools) -> "LikelihoodMeasurement":
        """Takes these values of the first outcome for ones that have no density."""
        counts = {name: each.copy() for name, each in (self.counts or {}).items()}
        next(iter(counts.values())).flat[np.flatnonzero(is_skipped)] = 0
        return replace(self, counts=counts)

    def without_unproved_guess(self) -> "LikelihoodMeasurement":
        """Beside Stan's own densities, a term is likelihood only if the mass then is constant."""
        is_unproved = self.counts is not None and self.log_mass is None and not self.is_by_hand
        return replace(self, guess="unknown") if is_unproved else self


def with_constants_settled(
    prior: PriorMeasurement, likelihood: LikelihoodMeasurement
) -> tuple[PriorMeasurement, LikelihoodMeasurement]:
    """Cancels opposite constants, since a lone `log(0.5)` may belong to either of the two."""
    mass, moved = prior.mass, likelihood.log_mass
    if not mass or not moved or likelihood.is_partial:
        return prior, likelihood
    total = mass.estimate + moved
    if abs(total) >= min(abs(mass.estimate), abs(moved)):
        return prior, likelihood
    added = None if likelihood.added is None else likelihood.added - moved
    return (
        replace(prior, mass=mass.model_copy(update={"estimate": total})),
        replace(likelihood, log_mass=0.0, added=added),
    )


@dataclass(frozen=True)
class Probe:
    """What the densities are on one simulated data set, or on the fixed data."""

    generated: Data
    offset: float | None
    """The program's density at the true parameters, less the simulator's."""
    dropped: Sequence[float | None]
    """By model, the density as written less the one with all constants. Empty if not measured."""
    lacks_parameters: bool = False


@dataclass(frozen=True, eq=False)
class LintedModel:
    name: str
    factorisation: Factorisation
    data: Data
    prior: PriorMeasurement
    likelihood: LikelihoodMeasurement
    probes: list[Probe]
    """The probes of the data sets that this model simulated."""
    dropped: list[float]
    """The dropped constant on each data set, which all models share. Empty if not measured."""
    brms: BrmsInfo | None = None

    def meaning_of(self, coordinate: str) -> str:
        """Returns a key that is equal for the same parameter of another model.

        brms numbers the coefficients by their place in each model's formula.
        """
        element = element_of(coordinate)
        if not self.brms:
            return element
        return coefficient_key(
            self.program, coordinate, self.data, self.brms.labels.get(element, "")
        )

    @cached_property
    def improper(self) -> dict[str, str]:
        """The shape of the prior where it is improper, by `meaning_of`."""
        return {self.meaning_of(each): shape for each, shape in self.prior.improper.items()}

    @property
    def program(self) -> Program:
        return self.factorisation.program

    @property
    def likelihood_place(self) -> Place:
        factors = self.factorisation.likelihood.factors
        stating = [each for each in factors if each.variates] or factors
        return stating[0].place if stating else self.model_block

    @property
    def unusual_priors(self) -> set[str]:
        """The prior's terms that are not one of Stan's densities of parameters as they stand."""
        factorisation = self.factorisation
        return {
            unparse(factor.node)
            for factor in factorisation.having("prior")
            if factor.inputs & factorisation.flow.parameters.keys()
            if not all(is_built_in(each.family) for each in factor.densities)
            or not factor.densities
            or not all(
                each.is_cumulative or factorisation.variates.is_copy(each.variate)
                for each in factor.densities
            )
        }

    @property
    def has_certain_prior(self) -> bool:
        """Whether no term or constant of the likelihood can have been taken for the prior."""
        found, priors = self.likelihood, self.factorisation.having("prior")
        if found.log_mass is not None:
            return found.guess != "prior"
        is_usual = found.guess == "unknown" and not self.factorisation.is_hand_written
        is_plain = all(factor.plain for factor in self.factorisation.likelihood.factors)
        return is_usual and (is_plain or all(factor.inputs for factor in priors))

    @property
    def model_block(self) -> Place:
        return self.program.place_of_block("model")

    def declaration_of(self, name: str) -> Place:
        return self.program.place_at(self.program.syntax.declared("parameters")[name].start)

    def finding(
        self, rule: str, severity: Severity, place: Place | None, message: str, **more: Any
    ) -> Finding:
        file, line = place or self.model_block
        return Finding(
            rule=rule,
            severity=severity,
            model=self.name,
            file=file,
            line=line,
            message=in_brms_terms(message, self.brms) if self.brms else message,
            **more,
        )

    def doubt(self, rule: str, place: Place | None, message: str) -> Finding:
        """Returns a warning of a fault that is likely, though it could not be proved."""
        return self.finding(rule, "warning", place, message, casts_doubt=True)
