"""Tests an evidence with draws that are known to come from the posterior.

Let r be the posterior's density over the proposal's, with the computed evidence as its normaliser.
The mean of 1 / (1 + s r) over the posterior, divided by that of r / (1 + s r) over the proposal,
is the computed evidence over the correct one. That holds for any s, however poor the proposal is.
"""

from contextlib import suppress

import numpy as np
from scipy.special import expit

from bfcheck.arrays import Floats
from bfcheck.errors import FitError
from bfcheck.evidence.importance import weigh
from bfcheck.evidence.mixture_proposal import MixtureProposal
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.evidence.ratio import DensityRatio
from bfcheck.records.evidence import MISSED_RATIO, ExactDraw

_PROPOSED = 400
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
    ratio: DensityRatio,
    points: Floats,
    values: Floats,
    rng: np.random.Generator,
) -> ExactDraw:
    """`points` are the exact draws as [chain, draw, coordinate], and `values` their densities."""
    proposed, _ = ratio.at_proposed(_PROPOSED, points.shape[2], rng)
    at_draws = ratio.at(points, values).ravel()
    from_chain, from_proposal = map(
        float, mean_terms(at_draws - log_evidence, proposed - log_evidence)
    )
    shortfall = 0.0
    if from_chain < MISSED_RATIO * from_proposal:
        # Importance sampling is unbiased, so it seldom gives much more than the whole evidence.
        with suppress(FitError):
            around = MixtureProposal.covering([fit_proposal(points)])
            found = weigh(around, ratio.log_density, _WEIGHED, rng).log_evidence
            shortfall = max(0.0, found - log_evidence)
    return ExactDraw(from_chain=from_chain, from_proposal=from_proposal, shortfall=shortfall)
