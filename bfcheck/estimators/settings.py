"""How many chains and draws a fit takes: the user's settings over bfcheck's defaults."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import SamplerSettings

AUDIT_SAMPLER = SamplerSettings(chains=2, warmup=200, draws=500)
_QUICK_SAMPLER = replace(AUDIT_SAMPLER, quick_draws=300)
_AUDIT_MCSE = 0.05
OBSERVED_SAMPLER = SamplerSettings(chains=8, warmup=1000, draws=1000)
"""Observed data get many dispersed chains, since each is another chance to find a second mode."""
BRMS_SAMPLER = SamplerSettings(chains=4, warmup=500, draws=1000)
"""For `savage_dickey`, whose error depends on the number of draws. brms keeps as many."""
_OBSERVED_MCSE = 0.01
_GROWTH = 16
"""The largest factor by which chains are lengthened to reach a default Monte Carlo error."""
_ASKED_GROWTH = 250


class Goal(NamedTuple):
    """How far a fit's chains are lengthened, as `Escalation` takes it."""

    mcse: float
    most_draws: int
    gives_up: bool = False


def _given(candidate: Candidate) -> dict[str, Any]:
    settings = vars(candidate.sampler).items()
    return {key: value for key, value in settings if value is not None and key != "timeout"}


def sampler_settings(candidate: Candidate, defaults: SamplerSettings) -> SamplerSettings:
    given = _given(candidate)
    if "chains" in given and "draws" not in given:
        given["draws"] = max(250, math.ceil(defaults.chains * defaults.draws / given["chains"]))
    return replace(defaults, **given)


def audit_sampler(options: EstimatorKeys, candidate: Candidate) -> SamplerSettings:
    """Any setting of the user's keeps Stan's warm-up. So does a search, which tunes each chain."""
    is_free = not _given(candidate) and options.modes != "search"
    if is_free and get_engine(candidate.program.engine).restarts_cheaply:
        return _QUICK_SAMPLER
    return sampler_settings(candidate, AUDIT_SAMPLER)


def audit_mcse(options: EstimatorKeys, candidate: Candidate) -> float | None:
    """Returns the error that an audit's fits aim for, or None if their length is fixed."""
    has_no_target = options.uses_densities and not options.takes_mcse
    return None if candidate.sampler.draws or has_no_target else options.mcse or _AUDIT_MCSE


def audit_settings(
    options: EstimatorKeys, candidate: Candidate, mcse: float | None
) -> tuple[SamplerSettings, Goal | None]:
    """`mcse` replaces the error that each evidence aims for, unless the fit's length is fixed."""
    sampler = audit_sampler(options, candidate)
    if not (target := audit_mcse(options, candidate)):
        return sampler, None
    target = mcse or target
    growth = _GROWTH * max(1, round((_AUDIT_MCSE / target) ** 2))
    return sampler, Goal(target, sampler.draws * growth)


def observed_mcse(
    options: EstimatorKeys, candidate: Candidate, asked: float | None
) -> float | None:
    """Returns the error that a log Bayes factor aims for, or None if the fit's length is fixed."""
    default = min(_OBSERVED_MCSE, options.mcse or _OBSERVED_MCSE)
    return asked or (None if candidate.sampler.draws else default)


def observed_settings(
    options: EstimatorKeys, candidate: Candidate, mcse: float | None
) -> tuple[SamplerSettings, Goal | None]:
    """`mcse` is the error asked of a log Bayes factor, to which two evidences contribute."""
    sampler = sampler_settings(candidate, OBSERVED_SAMPLER)
    if not (target := observed_mcse(options, candidate, mcse)):
        return sampler, None
    growth = _ASKED_GROWTH if mcse else _GROWTH
    most = growth * OBSERVED_SAMPLER.chains * OBSERVED_SAMPLER.draws // sampler.chains
    return sampler, Goal(target / math.sqrt(2), most, gives_up=bool(mcse))
