"""What to try when a fit has failed or has warnings."""

from collections.abc import Mapping

from bfcheck.base.errors import FitError
from bfcheck.records.evidence import MCSE_LIMIT, Diagnostics, Evidence
from bfcheck.stan.engines.messages import PROPER_PRIORS

_SEARCH = "Set `estimator: {modes: search}`, which adds up the modes if there are several."
_LONGER = (
    "Raise `sampler.warmup` and `sampler.draws`. If that does not help, look for a parameter that "
    "neither its prior nor the data pin down."
)
_DEEPER = "Put the parameters on like scales, or raise `sampler.max_treedepth`."
_FUNNEL = (
    "Raise `sampler.adapt_delta` to 0.95 or 0.99. If there are group effects, write them in "
    "non-centred form (`z ~ std_normal()`, with the effect `mu + tau * z`). If the density drops "
    "to zero at an edge, declare that edge as a bound."
)
_NECK = (
    "Write the group effects in non-centred form (`z ~ std_normal()`, with the effect "
    "`mu + tau * z`), or give their scale a prior with less mass next to 0."
)
_USE_BRIDGE = "Use `bfcheck bf` with the estimator `bridge`, which adds up the modes."
FEWER_MODES = (
    "Give the parameters fewer modes: declare the components' means `ordered` and add "
    "`target += lgamma(K + 1);`, or give one loading `<lower=0>` and add `target += log(2);`."
)
_ANOTHER_RUN = (
    "Run again with more `sampler.chains` and another `--seed`, to see whether the estimate holds. "
    "If you know where another mode lies, start a chain there with `sampler.init`."
)


def remedies(evidence: Mapping[str, Evidence]) -> list[str]:
    """Returns the likely remedy for each model whose estimate cannot be trusted."""
    found = {name: _remedy(each) for name, each in evidence.items() if each.warnings}
    return [f"{name}: {remedy}" for name, remedy in found.items() if remedy]


def _remedy(evidence: Evidence) -> str | None:
    fit, modes, check = evidence.diagnostics, evidence.modes, evidence.cross_check
    if modes and modes.is_unfinished:
        return f"{FEWER_MODES} More `sampler.chains` also lengthen the search."
    if fit and (remedy := _for_chains(fit, has_searched=bool(modes))):
        return remedy
    if check and check.outcome == "disagrees":
        return {"neck": _NECK, "bridge": _USE_BRIDGE}.get(
            check.by, _ANOTHER_RUN if modes else _SEARCH
        )
    if evidence.particles:
        return "Ask for a smaller `estimator.mcse`, which takes more particles, or use `bridge`."
    if modes and evidence.own_warnings:
        return _ANOTHER_RUN
    if fit and (evidence.heavy_tailed or (evidence.mcse or 0) > MCSE_LIMIT):
        return "Raise `sampler.draws`, or try `estimator: warp3`."
    return None


def _for_chains(fit: Diagnostics, *, has_searched: bool) -> str | None:
    if fit.diverges_often or fit.hints_at_funnel:
        return _FUNNEL
    if not fit.is_unmixed:
        return None
    if fit.treedepth_hits > fit.chains * fit.draws / 4:
        return f"{_DEEPER} {PROPER_PRIORS}"
    return _LONGER if has_searched else f"{_SEARCH} Otherwise r{_LONGER[1:]}"


def explain_failure(error: FitError) -> list[str]:
    """Returns a failed fit's diagnostics, if it got as far as draws, and then the likely remedy."""
    if fit := error.diagnostics:
        total = fit.chains * fit.draws
        figures = (
            f"The chains had an R-hat of {fit.rhat:.2f} and an effective sample size of "
            f"{fit.ess:,.0f}. Of {total:,} transitions, {fit.divergences:,} diverged and "
            f"{fit.treedepth_hits:,} reached the largest tree depth."
        )
        return [figures, _for_chains(fit, has_searched=True) or PROPER_PRIORS]
    return [error.fix] if error.fix else []
