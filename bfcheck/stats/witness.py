"""Test the audited posterior odds against a second estimate of them, called the witness.

Correct posterior odds use all that the data say about the true model. So if the witness's
disagreements with them help to predict the true model, the audited odds are wrong.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, ndtr

from bfcheck.base.arrays import Bools, Floats
from bfcheck.stats.tails import saddlepoint_tail

_LARGEST_DIFFERENCE = 5.0
"""A network's log Bayes factors are unreliable in size beyond this."""


def witness_test(log_odds: Floats, other_log_odds: Floats, outcomes: Bools) -> tuple[float, float]:
    """Return the score statistic z = Σd(i − p) / √Σd²p(1 − p) and its one-sided p-value.

    Here i is the outcome, p its audited probability, and d the witness's log odds minus the
    audited ones. The test keeps its level for any d that is computed from the data alone. The
    p-value is a saddlepoint approximation, because z is far from normal when p is near 0 or 1.
    """
    log_odds = log_odds.clip(-30, 30)
    weights = (other_log_odds - log_odds).clip(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE)
    p = expit(log_odds)
    variance = float(weights**2 @ (p * (1 - p)))
    if variance < 1e-24:
        return 0.0, 1.0
    observed = float(weights @ outcomes)
    z = (observed - float(weights @ p)) / np.sqrt(variance)
    if z < 0.5:
        return float(z), float(ndtr(-z))
    chance_of_outcomes = float(np.exp(log_expit(np.where(outcomes, log_odds, -log_odds)).sum()))

    def shortfall(tilt: float) -> float:
        return float(weights @ expit(log_odds + tilt * weights)) - observed

    furthest = 200 / np.abs(weights).max()
    tilt = brentq(shortfall, 0, furthest) if shortfall(furthest) > 0 else furthest
    tilted = log_odds + tilt * weights
    divergence = tilt * observed - float((log_expit(-log_odds) - log_expit(-tilted)).sum())
    chernoff = float(np.exp(-divergence))
    root = np.sqrt(2 * divergence)
    scaled = tilt * np.sqrt(weights**2 @ (expit(tilted) * expit(-tilted)))
    if scaled < root / 2:
        # So few outcomes matter that the approximation fails, so use the Chernoff bound.
        return float(z), chernoff
    return float(z), float(np.clip(saddlepoint_tail(root, scaled), chance_of_outcomes, chernoff))
