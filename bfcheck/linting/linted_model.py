"""One model as the rules see it: its source, and what was measured on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bfcheck.base.arrays import Data
from bfcheck.linting.brms_wording import in_brms_terms
from bfcheck.linting.measured.engine import EngineMeasurement
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.records.lint import Finding, Severity
from bfcheck.stan.brms.code import meaning_of
from bfcheck.stan.brms.info import BrmsInfo
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.program import Place, Program


def with_constants_settled(
    prior: PriorMeasurement, likelihood: LikelihoodMeasurement
) -> tuple[PriorMeasurement, LikelihoodMeasurement]:
    """Cancels opposite constants, since a lone `log(0.5)` may belong to either of the two."""
    mass, moved = prior.mass, likelihood.log_mass
    if not mass or not moved:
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
    engine: EngineMeasurement
    prior: PriorMeasurement
    likelihood: LikelihoodMeasurement
    probes: list[Probe]
    """The probes of the data sets that this model simulated."""
    dropped: list[float]
    """The dropped constant on each data set, which all models share. Empty if not measured."""
    brms: BrmsInfo | None = None

    @property
    def outcomes(self) -> set[str]:
        """Those that were measured, or else those that its source suggests."""
        return set(self.likelihood.values or self.factorisation.outcomes)

    def meaning_of(self, coordinate: str) -> str:
        return meaning_of(coordinate, self.program, self.data, self.brms)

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

    def in_own_terms(self, message: str) -> str:
        return in_brms_terms(message, self.brms) if self.brms else message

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
            message=self.in_own_terms(message),
            **more,
        )

    def doubt(self, rule: str, place: Place | None, message: str, **more: Any) -> Finding:
        """Returns a warning of a fault that is likely, though it could not be proved."""
        return self.finding(rule, "warning", place, message, casts_doubt=True, **more)

    def fault(self, rule: str, place: Place | None, message: str, *, is_certain: bool) -> Finding:
        if is_certain:
            return self.finding(rule, "error", place, message)
        return self.doubt(rule, place, message)
