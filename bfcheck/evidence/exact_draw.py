"""Tests an evidence with draws that are known to come from the posterior.

Let r be the posterior's density over the proposal's, with the computed evidence as its normaliser.
The mean of 1 / (1 + r) over the posterior, divided by the mean of r / (1 + r) over the proposal,
is the computed evidence over the correct one. That holds however poor the proposal is.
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


def compare_with_exact_draws(
    log_evidence: float,
    ratio: DensityRatio,
    points: Floats,
    values: Floats,
    rng: np.random.Generator,
) -> ExactDraw:
    """`points` are the exact draws as [chain, draw, coordinate], and `values` their densities."""
    proposed, _ = ratio.at_proposed(_PROPOSED, points.shape[2], rng)
    from_proposal = float(expit(proposed - log_evidence).mean())
    from_chain = float(expit(log_evidence - ratio.at(points, values)).mean())
    shortfall = 0.0
    if from_chain < MISSED_RATIO * from_proposal:
        # Importance sampling is unbiased, so it seldom gives much more than the whole evidence.
        with suppress(FitError):
            around = MixtureProposal.covering([fit_proposal(points)])
            found = weigh(around, ratio.log_density, _WEIGHED, rng).log_evidence
            shortfall = max(0.0, found - log_evidence)
    return ExactDraw(from_chain=from_chain, from_proposal=from_proposal, shortfall=shortfall)
