"""Whether another estimate of the log odds knows something that the audited one does not."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, ndtr

from bfcheck.arrays import Bools, Floats

_LARGEST_DIFFERENCE = 5.0
"""A network's log Bayes factors are unreliable in size beyond this."""


def witness_test(log_odds: Floats, other_log_odds: Floats, outcomes: Bools) -> tuple[float, float]:
    """z = Σd(i − p) / √Σd²p(1 − p) with d the difference in log odds, and its one-sided p-value.

    Any d computed from the data alone keeps the level. The p-value is that of redrawing each
    outcome from its forecast, by the saddlepoint formula: z is not normal for extreme p.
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
    exact_at_least = float(np.exp(log_expit(np.where(outcomes, log_odds, -log_odds)).sum()))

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
        return float(z), chernoff  # So few outcomes matter that the smooth formula does not hold.
    tail = ndtr(-root) + chernoff / np.sqrt(2 * np.pi) * (1 / scaled - 1 / root)
    return float(z), float(np.clip(tail, exact_at_least, chernoff))
