"""How many chains and draws a fit takes: the user's settings over bfcheck's defaults."""

import math
from dataclasses import replace

from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import FitSettings, ModelEstimator
from bfcheck.models.base import SamplerSettings
from bfcheck.spec.audit import Audit, Candidate

AUDIT_SAMPLER = SamplerSettings(chains=2, warmup=200, draws=500)
_AUDIT_MCSE = 0.05
OBSERVED_SAMPLER = SamplerSettings(chains=8, warmup=1000, draws=1000)
"""Observed data get many dispersed chains, since each is another chance to find a second mode."""
_OBSERVED_MCSE = 0.01
_GROWTH = 16
"""The largest factor by which chains are lengthened to reach a default Monte Carlo error."""
_ASKED_GROWTH = 250
_PREDICTIVE_DRAWS = 300


def sampler_settings(candidate: Candidate, defaults: SamplerSettings) -> SamplerSettings:
    given = {key: value for key, value in vars(candidate.sampler).items() if value is not None}
    given.pop("timeout", None)
    if "chains" in given and "draws" not in given:
        given["draws"] = max(250, math.ceil(defaults.chains * defaults.draws / given["chains"]))
    return replace(defaults, **given)


def audit_mcse(audit: Audit, candidate: Candidate) -> float | None:
    """Returns the error that an audit's fits aim for, or None if their length is fixed."""
    estimator = audit.spec.estimator
    is_fixed = candidate.sampler.draws or "mcse" not in estimator.entry.keys
    return None if is_fixed else estimator.mcse or _AUDIT_MCSE


def audit_settings(audit: Audit, candidate: Candidate, estimator: ModelEstimator) -> FitSettings:
    sampler = sampler_settings(candidate, AUDIT_SAMPLER)
    if target := audit_mcse(audit, candidate):
        growth = _GROWTH * max(1, round((_AUDIT_MCSE / target) ** 2))
        estimator = Escalation(estimator, target, sampler.draws * growth)
    return FitSettings(estimator, sampler)


def observed_settings(
    audit: Audit, candidate: Candidate, estimator: ModelEstimator, mcse: float | None
) -> FitSettings:
    """`mcse` is the error asked of a log Bayes factor, to which two evidences contribute."""
    sampler = sampler_settings(candidate, OBSERVED_SAMPLER)
    if mcse or not candidate.sampler.draws:
        target = mcse or min(_OBSERVED_MCSE, audit.spec.estimator.mcse or _OBSERVED_MCSE)
        growth = _ASKED_GROWTH if mcse else _GROWTH
        most = growth * OBSERVED_SAMPLER.chains * OBSERVED_SAMPLER.draws // sampler.chains
        estimator = Escalation(estimator, target / math.sqrt(2), most, gives_up=bool(mcse))
    return FitSettings(estimator, sampler, _PREDICTIVE_DRAWS)
