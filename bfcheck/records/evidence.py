"""One model's evidence on one data set, and the diagnostics that say whether to trust it."""

from pydantic import Field

from bfcheck.records.base import Record

RHAT_LIMIT = 1.05
ESS_LIMIT = 50
DIVERGENT_LIMIT = 0.01
MCSE_LIMIT = 0.2
PARETO_K_LIMIT = 0.7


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
    def problems(self) -> list[str]:
        found = []
        if self.rhat > RHAT_LIMIT:
            found.append(
                f"R-hat is {self.rhat:.2f}: the chains have not converged, or sit in different "
                "modes"
            )
        elif self.ess < ESS_LIMIT:
            found.append(f"the effective sample size is only {self.ess:.0f}")
        if self.divergences > DIVERGENT_LIMIT * self.chains * self.draws:
            found.append(f"{self.divergences} of {self.chains * self.draws} transitions diverged")
        return found


class Evidence(Record):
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
    own_warnings: list[str] = Field(default=[], exclude_if=lambda warnings: not warnings)
    """The estimator's warnings in its own words, beyond those that the fields above imply."""
    notes: list[str] = Field(default=[], exclude_if=lambda notes: not notes)
    """What could not be checked, and what is sound only if it is meant."""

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
        return found + self.own_warnings
