"""Which program is fitted, and with what settings."""

import math
from dataclasses import dataclass, replace

from bfcheck.engines.base import Settings
from bfcheck.source.program import Program
from bfcheck.source.rewrite import with_all_constants
from bfcheck.spec.audit import Audit, Candidate

AUDIT_SETTINGS = Settings(chains=2, warmup=200, draws=500)
AUDIT_MCSE = 0.05
_AUDIT_GROWTH = 16
OBSERVED_SETTINGS = Settings(chains=8, warmup=1000, draws=1000)
"""Many dispersed chains, since each is another chance to find a second mode."""
OBSERVED_MCSE = 0.01
_OBSERVED_GROWTH = 16
_ASKED_GROWTH = 250
_PREDICTIVE_DRAWS = 300


@dataclass(frozen=True)
class Recipe:
    """How to fit. With a target, `settings.draws` is only where the draws start."""

    settings: Settings
    method: str | None
    """`bridge`, `warp3`, or None to sample and no more."""
    target_mcse: float | None = None
    most_draws: int = 0
    kept: int | None = None
    """Draws to keep; by default as many as are effectively independent."""
    gives_up: bool = False
    """Stop as soon as the target is out of reach, and not after getting as near as allowed."""


def audited_program(audit: Audit, model: Candidate) -> Program:
    assert model.program
    return with_all_constants(model.program) if audit.spec.constants == "full" else model.program


def settings_for(model: Candidate, defaults: Settings) -> Settings:
    given = {key: value for key, value in vars(model.sampler).items() if value is not None}
    given.pop("timeout", None)
    if "chains" in given and "draws" not in given:
        given["draws"] = max(250, math.ceil(defaults.chains * defaults.draws / given["chains"]))
    return replace(defaults, **given)


def audit_recipe(audit: Audit, model: Candidate) -> Recipe:
    estimator, settings = audit.spec.estimator, settings_for(model, AUDIT_SETTINGS)
    if not estimator.uses_stan:
        return Recipe(settings, None)
    if model.sampler.draws:
        return Recipe(settings, estimator.method)
    growth = _AUDIT_GROWTH * max(1, round((AUDIT_MCSE / (estimator.mcse or AUDIT_MCSE)) ** 2))
    return Recipe(settings, estimator.method, estimator.mcse or AUDIT_MCSE, settings.draws * growth)


def observed_recipe(audit: Audit, model: Candidate, mcse: float | None) -> Recipe:
    """`mcse` is that of a log BF, to which two evidences contribute."""
    estimator, settings = audit.spec.estimator, settings_for(model, OBSERVED_SETTINGS)
    if not estimator.uses_stan:
        return Recipe(settings, None, kept=_PREDICTIVE_DRAWS)
    if model.sampler.draws and not mcse:
        return Recipe(settings, estimator.method, kept=_PREDICTIVE_DRAWS)
    target = (mcse or min(OBSERVED_MCSE, estimator.mcse or OBSERVED_MCSE)) / math.sqrt(2)
    growth = _ASKED_GROWTH if mcse else _OBSERVED_GROWTH
    most = growth * OBSERVED_SETTINGS.chains * OBSERVED_SETTINGS.draws // settings.chains
    return Recipe(settings, estimator.method, target, most, _PREDICTIVE_DRAWS, gives_up=bool(mcse))
