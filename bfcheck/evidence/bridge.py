"""Estimates a log marginal likelihood by bridge sampling.

The method is that of Meng and Wong (1996), and its Warp-III form is that of Meng and Schilling
(2002).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from bfcheck.arrays import Floats
from bfcheck.errors import FitError
from bfcheck.evidence.mixture_proposal import MixtureProposal, fit_mixture
from bfcheck.evidence.proposal import Proposal, fit_proposal
from bfcheck.records.evidence import PARETO_K_LIMIT, Diagnostics, Evidence
from bfcheck.stats.mcmc import convergence, effective_size
from bfcheck.stats.tails import pareto_index

LogDensity = Callable[[Floats], Floats]
_MAX_ITERATIONS = 1000
_PROPOSAL_VALUES_AT_ONCE = 500_000
_DOMINANT_SHARE = 0.02
_POOR_VARIANCE = 3
"""The squared error times the number of draws, above which a proposal fits badly."""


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


def bridge(
    points: Floats,
    values: Floats,
    log_density: LogDensity,
    rng: np.random.Generator,
    *,
    warp: bool = False,
    flexible: bool = False,
) -> Evidence:
    """Returns the log of the integral of exp(log_density), with its Monte Carlo error.

    `points` holds posterior draws as [chain, draw, coordinate], and `values` their log densities.
    The proposal is fitted to the first half of each chain, and the estimate uses the second half.
    `warp` chooses Warp-III. Otherwise `flexible` tries a mixture where one normal fits badly.
    """
    chains, draws, dimension = points.shape
    if not np.isfinite(values).all():
        raise FitError(
            "bridge sampling failed: the log density is not finite at some draws. A chain may "
            "have stuck where rounding breaks the density, such as at a parameter's bound"
        )
    if dimension == 0:
        return Evidence(estimate=float(values[0, 0]), mcse=0.0)
    normal = fit_proposal(points[:, : draws // 2])

    def symmetrised(at: Floats, density: Floats) -> Floats:
        """For Warp-III, averages the density with its mirror image about the proposal's mean."""
        if not warp:
            return density
        return np.logaddexp(density, log_density(2 * normal.mean - at)) - np.log(2)

    def by(proposal: Proposal | MixtureProposal) -> Evidence:
        used = points[:, draws // 2 :].reshape(-1, dimension)
        ratios = symmetrised(used, values[:, draws // 2 :].ravel()) - proposal.log_density(used)
        batches, step = [], max(1, _PROPOSAL_VALUES_AT_ONCE // dimension)
        for start in range(0, chains * draws, step):
            proposed, at_proposed = proposal.draw(min(step, chains * draws - start), rng)
            batches.append(symmetrised(proposed, log_density(proposed)) - at_proposed)
        return _iterate(ratios.reshape(chains, -1), np.concatenate(batches))

    found = by(normal)
    is_poor = (found.mcse or 0) ** 2 * values.size > _POOR_VARIANCE
    if flexible and is_poor and not warp:
        mixture = fit_mixture(points[:, : draws // 2], int(rng.integers(2**31)))
        return min(found, by(mixture), key=lambda each: each.mcse or 0) if mixture else found
    return found


def _iterate(posterior_ratios: Floats, proposal_ratios: Floats) -> Evidence:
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
    return Evidence(
        estimate=estimate,
        mcse=float(
            np.sqrt(sum(terms.var() / size for terms, size in zip(sides, sizes, strict=True)))
        ),
        pareto_k=max((k for k in pareto_ks if k is not None), default=None),
        # The terms are bounded, so a heavy tail matters only if a few of them dominate the sum.
        heavy_tailed=any(
            k is not None and k > PARETO_K_LIMIT and terms.max() > _DOMINANT_SHARE * terms.size
            for k, terms in zip(pareto_ks, sides, strict=True)
        ),
        zero_weight=int(np.isneginf(proposal_ratios).sum()),
    )
