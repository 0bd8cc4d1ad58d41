"""Tests an evidence with draws that are known to come from the posterior.

Let r be the posterior's density over the proposal's, with the computed evidence as its normaliser.
The mean of 1 / (1 + s r) over the posterior, divided by that of r / (1 + s r) over the proposal,
is the computed evidence over the correct one. That holds for any s, however poor the proposal is.
"""

import numpy as np
from scipy.special import expit

from bfcheck.base.arrays import Bools, Floats
from bfcheck.base.errors import FitError
from bfcheck.evidence.importance import weigh
from bfcheck.evidence.proposal import MixtureProposal, fit_proposal
from bfcheck.evidence.ratio import Ratio
from bfcheck.records.evidence import ExactDraw

_PROPOSED, _LITTLE_OVERLAP = (400, 8000), 0.2
"""The larger number of points is proposed where few of the first fall within the posterior."""
_UNCOVERED = 3.0
_WEIGHED = 1000
_SIZE_RATIO = 1 / 8
"""The s above. It is best near the chain's effective size over the number of proposed points."""


def mean_terms(at_draws: Floats, at_proposed: Floats) -> tuple[Floats, Floats]:
    """Returns both means, over the last axis of the values of log r."""
    shift = np.log(_SIZE_RATIO)
    from_proposal = expit(at_proposed + shift).mean(axis=-1) / _SIZE_RATIO
    return expit(-at_draws - shift).mean(axis=-1), from_proposal


def compare_with_exact_draws(
    log_evidence: float,
    ratio: Ratio,
    points: Floats,
    values: Floats,
    rng: np.random.Generator,
) -> ExactDraw:
    """`points` are the exact draws as [chain, draw, coordinate], and `values` their densities."""
    # A wrong constant in the proposal would otherwise cancel the error that it has caused.
    log_evidence -= ratio.log_mass(rng)
    at_draws, dimension = ratio.at(points, values).ravel() - log_evidence, points.shape[2]
    for count in _PROPOSED:
        proposed, _ = ratio.at_proposed(count, dimension, rng)
        from_chain, from_proposal = map(float, mean_terms(at_draws, proposed - log_evidence))
        if from_proposal > _LITTLE_OVERLAP:
            break
    return ExactDraw(from_chain=from_chain, from_proposal=from_proposal)


def is_uncovered(log_evidence: float, ratio: Ratio, points: Floats, values: Floats) -> Bools:
    """Whether the posterior at each point is far denser than the fit allows for."""
    return ratio.at(points, values) - log_evidence > _UNCOVERED


def log_missed_mass(
    log_evidence: float, ratio: Ratio, points: Floats, rng: np.random.Generator
) -> float | None:
    """Integrates the density where it is uncovered, by importance sampling round these draws."""

    def where_uncovered(rows: Floats) -> Floats:
        values = ratio.log_density(rows)
        is_missed = is_uncovered(log_evidence, ratio, rows[None], values[None])[0]
        return np.where(is_missed, values, -np.inf)

    try:
        around = MixtureProposal.covering([fit_proposal(points)])
    except FitError:
        return None
    found = weigh(around, where_uncovered, _WEIGHED, rng).log_evidence
    return found if np.isfinite(found) else None
