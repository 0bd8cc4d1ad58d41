"""Bridge sampling (Meng and Wong 1996) and its Warp-III form (Meng and Schilling 2002)."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from bfcheck.arrays import Floats
from bfcheck.errors import FitError
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.records.evidence import Diagnostics, Evidence
from bfcheck.stats.mcmc import convergence, effective_size
from bfcheck.stats.tails import pareto_index

LogDensity = Callable[[Floats], Floats]
_ITERATIONS = 1000
_PROPOSAL_VALUES_AT_ONCE = 500_000
_HEAVY_TAIL = 0.7
_DOMINANT_SHARE = 0.02


def diagnose(
    points: Floats, values: Floats, divergences: int = 0, treedepth_hits: int = 0
) -> tuple[Diagnostics, float]:
    """The diagnostics of a fit, and the effective sample size to thin its draws by."""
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
) -> Evidence:
    """The log integral of exp(log_density), from draws points[chain, draw, coordinate].

    `values` is the log density at the draws. The first half of each chain fits the proposal and
    the second half enters the estimate.
    """
    chains, draws, dimension = points.shape
    if not np.isfinite(values).all():
        raise FitError("bridge sampling failed: the log density is not finite at some draws")
    if dimension == 0:
        return Evidence(estimate=float(values[0, 0]), mcse=0.0)
    proposal = fit_proposal(points[:, : draws // 2])
    used, at_used = points[:, draws // 2 :].reshape(-1, dimension), values[:, draws // 2 :].ravel()

    def mirrored(at: Floats, density: Floats) -> Floats:
        if not warp:
            return density
        return np.logaddexp(density, log_density(2 * proposal.mean - at)) - np.log(2)

    posterior_ratios = (mirrored(used, at_used) - proposal.log_density(used)).reshape(chains, -1)
    batches, step = [], max(1, _PROPOSAL_VALUES_AT_ONCE // dimension)
    for start in range(0, chains * draws, step):
        proposed, at_proposed = proposal.draw(min(step, chains * draws - start), rng)
        batches.append(mirrored(proposed, log_density(proposed)) - at_proposed)
    return _solve(posterior_ratios, np.concatenate(batches))


def _solve(posterior_ratios: Floats, proposal_ratios: Floats) -> Evidence:
    """Iterates on log(target / proposal) at the posterior draws and at the proposal's."""
    if np.isposinf(proposal_ratios).any() or np.isposinf(posterior_ratios).any():
        raise FitError("bridge sampling failed: the density is infinite at some points")
    effective = min(effective_size(posterior_ratios), posterior_ratios.size)
    balance = np.log(effective / proposal_ratios.size)
    estimate = float(np.median(posterior_ratios))
    for _ in range(_ITERATIONS):
        from_proposal = expit(proposal_ratios - estimate + balance)
        from_posterior = expit(estimate - balance - posterior_ratios)
        if min(from_proposal.mean(), from_posterior.mean()) < 1e-150:
            raise FitError("bridge sampling failed: the proposal does not overlap the posterior")
        step = float(np.log(from_proposal.mean() / from_posterior.mean()) - balance)
        estimate += step
        if abs(step) < 1e-8 + 1e-15 * abs(estimate):
            break
    else:
        raise FitError(f"bridge sampling did not converge in {_ITERATIONS} iterations")
    sides = [terms / terms.mean() for terms in (from_proposal, from_posterior)]
    sizes = (from_proposal.size, effective_size(sides[1]))
    indices = [pareto_index(terms) for terms in sides]
    return Evidence(
        estimate=estimate,
        mcse=float(
            np.sqrt(sum(terms.var() / size for terms, size in zip(sides, sizes, strict=True)))
        ),
        pareto_k=max((index for index in indices if index is not None), default=None),
        # The terms are bounded, so a long tail matters only while a few of them carry the sum.
        heavy_tailed=any(
            index is not None and index > _HEAVY_TAIL and terms.max() > _DOMINANT_SHARE * terms.size
            for index, terms in zip(indices, sides, strict=True)
        ),
        zero_weight=int(np.isneginf(proposal_ratios).sum()),
    )
