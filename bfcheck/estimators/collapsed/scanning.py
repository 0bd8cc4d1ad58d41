"""The first proposal, from scans of the posterior along each hyperparameter in turn.

Chains crawl where the data pin the effects down, and weights tell little while the proposal is far
off in many directions. With the effects integrated out, a few scans find the place and the shape.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import softmax

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.conditional import Conditional, centre_of
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.standardised import Standardised
from bfcheck.evidence.collapsed.copula import Copula, best_quantiles
from bfcheck.stan.engines.sampling import SamplerSettings

_PILOT = SamplerSettings(chains=1, warmup=70, draws=10, max_treedepth=5, first_chain=7000)
_CAUTIOUS = {"init": 0.1, "step_size": 0.01, "warmup": 19, "adapt_delta": 0.95}
_STEPS = np.array([-4, -2.5, -1.2, 0, 1.2, 2.5, 4])
_FINE = np.linspace(-4, 4, 161)
_LENGTHS = np.array([1, 0.6, 0.3, 0.1, 0])[:, np.newaxis]
"""The shares of a move that are tried, since all coordinates make theirs at once."""
_MOST_SCANS, _FIRST_SPREAD, _WIDEST_LOG = 25, 0.3, 3.0
_LOWEST = 200
"""How far below its highest point a scan's log density is followed."""
_CUT_OFF, _WIDENED = 0.5, 1.1
_EFFECTIVE = 100


def first_proposal(model: Standardised, sampler: SamplerSettings) -> CollapsedProposal:
    """A very short chain gives the start. `sampler` gives only the user's starting values."""
    with suppress(FitError):
        return _from_pilot(model, replace(_PILOT, init=sampler.init))
    # The first chain may have run off to where rounding breaks the density.
    return _from_pilot(model, replace(_PILOT, **_CAUTIOUS))  # type: ignore[arg-type]


def _from_pilot(model: Standardised, sampler: SamplerSettings) -> CollapsedProposal:
    pilot = model.bound.sample(sampler).points[0]
    given, standard = model.at_points(pilot)
    place, spread = given.points[-1], np.maximum(given.points.std(axis=0), _FIRST_SPREAD)
    return _by_scans(Conditional(model, place, np.nan_to_num(standard[-1])), place, spread)


def scanned_from(other: CollapsedProposal) -> CollapsedProposal:
    """Starts from a proposal that was fitted to a like model."""
    low, middle, high = other.copula.at_scores(
        np.outer([-1, 0, 1], np.ones(len(other.copula.root)))
    )
    return _by_scans(other.conditional, middle, (high - low) / 2)


def _by_scans(conditional: Conditional, place: Floats, spread: Floats) -> CollapsedProposal:
    model = conditional.model
    for _ in range(_MOST_SCANS):
        spread = np.where(model.is_log, spread.clip(max=_WIDEST_LOG), spread)
        grids, weights = place + np.outer(_FINE, spread), _scanned(conditional, place, spread)
        move = (weights * grids).sum(axis=0) - place
        found = np.sqrt((weights * (grids - place - move) ** 2).sum(axis=0)).clip(spread / 20)
        is_cut_off = weights[[0, -1]].max(axis=0) > _CUT_OFF * weights.max(axis=0)
        is_cut_off &= ~model.is_log | (spread < _WIDEST_LOG)
        is_settled = (np.abs(move) < 0.7 * found) & (found > spread / 3) & ~is_cut_off
        centre = centre_of(model, grids, weights)
        if conditional.is_far_from(centre, found, leeway=4):
            conditional, is_settled = Conditional(model, centre, conditional.mean), False
        if np.all(is_settled):
            break
        heights = conditional.log_marginal(tried := place + _LENGTHS * move)
        place = tried[np.argmax(heights > heights.max() - np.sqrt(place.size))]
        spread = np.where(is_cut_off, 2.5 * spread, found)
    widened = softmax(np.log(weights + 1e-300) / _WIDENED**2, axis=0)
    quantiles = [best_quantiles(*each, _EFFECTIVE) for each in zip(grids.T, widened.T, strict=True)]
    return CollapsedProposal(Copula(np.array(quantiles), np.eye(place.size)), conditional)


def _scanned(conditional: Conditional, place: Floats, spread: Floats) -> Floats:
    """Returns each coordinate's density given the others, as [point of `_FINE`, coordinate]."""
    points = place + _STEPS[:, np.newaxis, np.newaxis] * np.diag(spread)
    heights = conditional.log_marginal(points.reshape(-1, place.size)).reshape(_STEPS.size, -1)
    if not np.isfinite(highest := heights.max(axis=0)).all():
        raise FitError("its density is zero at the effects' mean")
    heights = (heights - highest).clip(-_LOWEST * place.size)
    # A spline is exact for a normal density, but overshoots beside a cliff.
    smooth = CubicSpline(_STEPS, heights)(_FINE)
    is_near = np.abs(_FINE[:, np.newaxis] - _STEPS[heights.argmax(axis=0)]) < 1.3
    straight = np.transpose([np.interp(_FINE, _STEPS, each) for each in heights.T])
    is_smooth = np.abs(smooth - straight).max(axis=0) < 2
    return softmax(
        np.where(is_smooth, smooth, straight + is_near * (smooth - straight).clip(max=1)), axis=0
    )
