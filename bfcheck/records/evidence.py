"""One model's evidence on one data set, and the diagnostics that say whether to trust it."""

import math
from typing import Literal

from pydantic import Field

from bfcheck.records.base import Displayed, Record
from bfcheck.records.premise import Premise, reasons_against

RHAT_LIMIT = 1.05
SLOW_RHAT = 1.015
ESS_LIMIT = 50
DIVERGENT_LIMIT = 0.01
MCSE_LIMIT = 0.2
PARETO_K_LIMIT = 0.7
_MANY_MODES = 100
"""A funnel can pass for a few modes, but not for this many."""

Likeness = Literal["relabellings", "sign flips", "relabellings and sign flips"]
Route = Literal["smc", "importance", "neck", "refit", "chains"]
ROUTES: dict[Route, str] = {
    "smc": "sequential Monte Carlo",
    "importance": "importance sampling from a heavy-tailed fit",
    "neck": "a walk into a funnel's neck",
    "refit": "a fresh fit with a search for modes",
    "chains": "NUTS chains from dispersed starts",
}


class Diagnostics(Record):
    chains: int
    draws: int
    """The number of draws in each chain."""
    rhat: float
    ess: float
    divergences: int = 0
    treedepth_hits: int = 0

    @property
    def is_unmixed(self) -> bool:
        return self.rhat > RHAT_LIMIT or self.ess < ESS_LIMIT

    @property
    def mixes_slowly(self) -> bool:
        return self.rhat > SLOW_RHAT

    @property
    def diverges_often(self) -> bool:
        return self.divergences > DIVERGENT_LIMIT * self.chains * self.draws

    @property
    def hints_at_funnel(self) -> bool:
        """Whether it has two signs that are each too weak for a warning."""
        return self.mixes_slowly and self.divergences > max(2, 0.002 * self.chains * self.draws)

    @property
    def problems(self) -> list[str]:
        found = []
        if self.rhat > RHAT_LIMIT:
            found.append(
                f"R-hat is {self.rhat:.2f}: the chains have not converged, or sit in different "
                "modes"
            )
        elif self.ess < ESS_LIMIT:
            found.append(f"the effective sample size is only {self.ess:.0f}")
        if self.diverges_often:
            found.append(f"{self.divergences} of {self.chains * self.draws} transitions diverged")
        return found


class Particles(Record):
    """The size of an estimate by sequential Monte Carlo."""

    runs: int
    particles: int
    """The number in each run."""


class Weights(Record):
    """The size of an estimate by collapsed importance sampling."""

    draws: int
    effective: float
    """The effective number of draws."""
    effects: int
    """The number of parameters that the proposal integrates out."""


class Modes(Record):
    """What a search for the posterior's modes found."""

    shares: list[float] = [1.0]
    """Each mode's share of the evidence, largest first, without those under 0.1% of the largest."""
    likeness: Likeness | None = None
    """How the first `alike` modes resemble one another, if they do."""
    alike: int = 1
    starts: int = 0
    """The number of dispersed starts that were tried."""
    is_unfinished: bool = False
    """Whether new modes were still turning up when the search ended."""
    missed_by_chains: bool = False
    """Whether chains of the main fit sat in a mode of negligible evidence."""

    @property
    def count(self) -> int:
        return len(self.shares)


class CrossCheck(Record):
    """A second estimate of the log evidence, by a route that would not fail alike."""

    outcome: Literal["agrees", "disagrees", "too noisy", "not run"]
    by: Route = "smc"
    """`chains` are those of NUTS, whose draws an importance sampler's proposal must cover."""
    estimate: float | None = None
    mcse: float | None = None
    why: str | None = None
    """Why it was not run, cannot tell, or disagrees."""


class ExactDraw(Record):
    """The test of an evidence by a chain that starts at the true parameters.

    `from_chain` divided by `from_proposal` estimates the computed evidence over the correct one.
    Both are 1 where the evidence is exact, since the model has no parameters.
    """

    from_chain: float
    from_proposal: float

    def of_other_evidence(self, change: float) -> "ExactDraw":
        """Returns the test of a log evidence that is higher by `change`."""
        return self.model_copy(
            update={"from_proposal": self.from_proposal * math.exp(min(-change, 700))}
        )


class Evidence(Displayed):
    """A log marginal likelihood."""

    estimate: float
    mcse: float | None = None
    """Its Monte Carlo standard error, where the estimator gives one."""
    pareto_k: float | None = None
    """The Pareto tail index of the terms that bridge sampling averages."""
    heavy_tailed: bool = False
    zero_weight: int = 0
    """The number of proposal points at which the density was zero or could not be evaluated."""
    diagnostics: Diagnostics | None = None
    """The sampler's diagnostics, if the estimate rests on MCMC draws."""
    particles: Particles | None = Field(default=None, exclude_if=lambda size: not size)
    weights: Weights | None = Field(default=None, exclude_if=lambda size: not size)
    modes: Modes | None = Field(default=None, exclude_if=lambda modes: not modes)
    cross_check: CrossCheck | None = Field(default=None, exclude_if=lambda check: not check)
    exact_draw: ExactDraw | None = Field(default=None, exclude_if=lambda draw: not draw)
    log_missed_mass: float | None = Field(default=None, exclude_if=lambda mass: mass is None)
    """The log of the evidence that a later chain found where the fit had not gone."""
    own_warnings: list[str] = Field(default=[], exclude_if=lambda warnings: not warnings)
    """The estimator's warnings in its own words, beyond those that the fields above imply."""
    notes: list[str] = Field(default=[], exclude_if=lambda notes: not notes)
    """What could not be checked, and what is sound only if it is meant."""
    premises: list[Premise] = Field(default=[], exclude_if=lambda premises: not premises)
    """Those of the Stan program, where the evidence stands alone as a result."""

    @property
    def shortfall(self) -> float:
        """How much higher the log evidence would be with the missed mass."""
        excess = -math.inf if self.log_missed_mass is None else self.log_missed_mass - self.estimate
        return max(excess, 0) + math.log1p(math.exp(-abs(excess)))

    @property
    def has_too_many_modes(self) -> bool:
        """Whether there are more than a search can find. The estimate is then a lower bound."""
        return bool(self.modes and self.modes.is_unfinished and self.modes.count >= _MANY_MODES)

    @property
    def warnings(self) -> list[str]:
        """The reasons why the estimate cannot be trusted. The list is empty if it can."""
        found = self.diagnostics.problems if self.diagnostics else []
        if self.heavy_tailed:
            found.append(
                f"the bridge's terms are heavy-tailed (Pareto k {self.pareto_k:.1f}), "
                "so the error may be larger than reported"
            )
        if self.diagnostics and self.mcse is not None and self.mcse > MCSE_LIMIT:
            found.append(f"the Monte Carlo error is {self.mcse:.2f}")
        fit = self.diagnostics if self.modes and self.modes.count == 1 else None
        if fit and fit.hints_at_funnel and not fit.problems:
            found.append(
                f"{fit.divergences} transitions diverged and the chains mix slowly (R-hat "
                f"{fit.rhat:.2f}), as they do when a funnel keeps them out of part of the posterior"
            )
        if self.modes and self.modes.is_unfinished:
            found.append(
                "new modes were still turning up when the search ended, so the evidence is "
                "probably too low"
            )
        if (check := self.cross_check) and check.outcome == "disagrees":
            found.append(
                check.why
                or f"the log evidence is {self.estimate:.2f}, but {ROUTES[check.by]} gives "
                f"{check.estimate:.2f} ± {check.mcse:.2f}"
            )
        return found + self.own_warnings + reasons_against(self.premises)


class EvidenceResult(Record):
    """What `bfcheck evidence` gives."""

    format: int = 1
    name: str
    estimator: str
    log_evidence: Evidence
    premises: list[Premise] = []
    warnings: list[str] = []
    notes: list[str] = []
