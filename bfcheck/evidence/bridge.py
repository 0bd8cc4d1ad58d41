"""Estimates a log marginal likelihood by bridge sampling.

The method is that of Meng and Wong (1996), and its Warp-III form is that of Meng and Schilling
(2002).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.evidence.proposal import fit_mixture, fit_proposal, fit_to_gradients
from bfcheck.evidence.ratio import DensityRatio, LogDensity
from bfcheck.records.evidence import PARETO_K_LIMIT, Diagnostics, Evidence
from bfcheck.stats.mcmc import convergence, effective_size
from bfcheck.stats.tails import pareto_index

_MAX_ITERATIONS = 1000
_PROPOSED_PER_DRAW = 3
"""A draw costs about 15 gradients, and a point from the proposal one density."""
_FEWEST_FOR_A_THIRD = 100
_ENOUGH_GRADIENTS, _ENOUGH_TRIALS = 2000, 250
_WORTH_WARPING = 0.92
"""Warp-III doubles the densities, which are under a tenth of a fit's cost."""
_LEAST_ERROR = 1e-6
"""A normal posterior is matched exactly, which leaves only the error of rounding."""
_DOMINANT_SHARE = 0.02
_POOR_VARIANCE = 3
"""The squared error times the number of proposed points, above which a proposal fits badly."""


def diagnose(
    points: Floats, values: Floats, divergences: int = 0, treedepth_hits: int = 0
) -> tuple[Diagnostics, float]:
    """Returns a fit's convergence diagnostics, and the effective sample size to use in thinning.

    `points` holds the draws as [chain, draw, coordinate], and `values` their log densities.
    """
    chains, draws, dimension = points.shape
    rhat, bulk, spread = 1.0, float(chains * draws), float(chains * draws)
    if dimension:
        watched = np.dstack([points, values]) if np.ptp(values) > 0 else points
        rhat, bulk, spread = convergence(watched)
    diagnostics = Diagnostics(
        chains=chains,
        draws=draws,
        rhat=rhat,
        ess=bulk,
        divergences=divergences,
        treedepth_hits=treedepth_hits,
    )
    return diagnostics, min(bulk, spread)


class BridgeEstimate(NamedTuple):
    evidence: Evidence
    ratio: DensityRatio | None
    """What the evidence was computed with, unless there are no parameters."""


def bridge(
    points: Floats,
    values: Floats,
    log_density: LogDensity,
    rng: np.random.Generator,
    *,
    warp: bool = False,
    flexible: bool = False,
    gradient: Callable[[Floats], Floats] | None = None,
    enough: float = 0.0,
) -> BridgeEstimate:
    """Returns the log of the integral of exp(log_density), with its Monte Carlo error.

    `points` holds posterior draws as [chain, draw, coordinate], and `values` their log densities.
    The proposal is fitted to the start of each chain, and the estimate uses the rest.
    `warp` chooses Warp-III. Otherwise `flexible` tries a mixture where one normal fits badly.

    A `gradient` shows that the density is cheap beside a draw. The proposal is then fitted to
    gradients too, and Warp-III is used wherever it pays. More points are proposed as well, unless
    the error is down to `enough` without them.
    """
    chains, draws, dimension = points.shape
    if not np.isfinite(values).all():
        raise FitError(
            "bridge sampling failed: the log density is not finite at some draws. A chain may "
            "have stuck where rounding breaks the density, such as at a parameter's bound"
        )
    if dimension == 0:
        return BridgeEstimate(Evidence(estimate=float(values[0, 0]), mcse=0.0), None)
    cut = draws // 3 if gradient and draws >= _FEWEST_FOR_A_THIRD else draws // 2
    first, used, at_used = points[:, :cut], points[:, cut:], values[:, cut:]
    count = chains * draws * (_PROPOSED_PER_DRAW if gradient else 1)

    def by(ratio: DensityRatio) -> BridgeEstimate:
        at_draws = ratio.at(used, at_used)
        proposed, impossible = ratio.at_proposed(chains * draws, dimension, rng)
        evidence = bridge_between(at_draws, proposed)
        if count > proposed.size and (evidence.mcse or 0) > enough:
            more, also_impossible = ratio.at_proposed(count - proposed.size, dimension, rng)
            evidence = bridge_between(at_draws, np.append(proposed, more))
            impossible += also_impossible
        return BridgeEstimate(evidence.model_copy(update={"zero_weight": impossible}), ratio)

    ratio = DensityRatio(log_density, fit_proposal(first), warp)
    if gradient:
        ratio = _improved(ratio, first, used, at_used, gradient)
    found = by(ratio)
    is_poor = (found.evidence.mcse or 0) ** 2 * count > _POOR_VARIANCE
    if flexible and is_poor and not warp and (mixture := fit_mixture(first, rng)):
        other = by(DensityRatio(log_density, mixture))
        return min(found, other, key=lambda each: each.evidence.mcse or 0)
    return found


def _improved(
    ratio: DensityRatio,
    first: Floats,
    others: Floats,
    values: Floats,
    gradient: Callable[[Floats], Floats],
) -> DensityRatio:
    """Tries a proposal from the gradients at the first draws, and Warp-III, on the other draws.

    Gradients mislead where the density has an edge or a kink.
    """
    dimension = first.shape[2]
    rows = first.reshape(-1, dimension)
    rows = rows[:: max(1, len(rows) // max(_ENOUGH_GRADIENTS, 20 * dimension))]
    every = max(1, values.size // _ENOUGH_TRIALS)
    others, values = others[:, ::every], values[:, ::every]
    if rival := fit_to_gradients(rows, gradient(rows)):
        tried = others.reshape(-1, dimension)
        if rival.log_density(tried).mean() > ratio.proposal.log_density(tried).mean():
            ratio = replace(ratio, proposal=rival)
    if ratio.warps:
        return ratio
    warped = replace(ratio, warps=True)
    plain, symmetrised = (_variance_of_terms(each.at(others, values)) for each in (ratio, warped))
    return warped if symmetrised < _WORTH_WARPING * plain else ratio


def _variance_of_terms(ratios: Floats) -> float:
    return float(expit(np.median(ratios) - ratios).var())


def bridge_between(posterior_ratios: Floats, proposal_ratios: Floats) -> Evidence:
    """Runs Meng and Wong's iteration until the log evidence converges.

    Both arguments hold log(unnormalised posterior / proposal density): the first at the posterior
    draws, as [chain, draw], and the second at points drawn from the proposal.
    """
    if np.isposinf(proposal_ratios).any() or np.isposinf(posterior_ratios).any():
        raise FitError("bridge sampling failed: the density is infinite at some points")
    effective = min(effective_size(posterior_ratios), posterior_ratios.size)
    log_size_ratio = np.log(effective / proposal_ratios.size)
    estimate = float(np.median(posterior_ratios))
    for _ in range(_MAX_ITERATIONS):
        from_proposal = expit(proposal_ratios - estimate + log_size_ratio)
        from_posterior = expit(estimate - log_size_ratio - posterior_ratios)
        if min(from_proposal.mean(), from_posterior.mean()) < 1e-150:
            raise FitError("bridge sampling failed: the proposal does not overlap the posterior")
        step = float(np.log(from_proposal.mean() / from_posterior.mean()) - log_size_ratio)
        estimate += step
        if abs(step) < 1e-8 + 1e-15 * abs(estimate):
            break
    else:
        raise FitError(f"bridge sampling did not converge in {_MAX_ITERATIONS} iterations")
    sides = [terms / terms.mean() for terms in (from_proposal, from_posterior)]
    sizes = (from_proposal.size, effective_size(sides[1]))
    pareto_ks = [pareto_index(terms) for terms in sides]
    variance = sum(terms.var() / size for terms, size in zip(sides, sizes, strict=True))
    return Evidence(
        estimate=estimate,
        mcse=max(float(np.sqrt(variance)), _LEAST_ERROR),
        pareto_k=max((k for k in pareto_ks if k is not None), default=None),
        # The terms are bounded, so a heavy tail matters only if a few of them dominate the sum.
        heavy_tailed=any(
            k is not None and k > PARETO_K_LIMIT and terms.max() > _DOMINANT_SHARE * terms.size
            for k, terms in zip(pareto_ks, sides, strict=True)
        ),
    )
