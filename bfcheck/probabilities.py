"""Posterior model probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from bfcheck.arrays import Floats


def log_posterior_probabilities(log_evidence: ArrayLike, priors: ArrayLike) -> Floats:
    """Applies Bayes' rule to the models, which run along the last axis."""
    joint = np.asarray(log_evidence) + np.log(priors)
    return joint - np.logaddexp.reduce(joint, axis=-1, keepdims=True)
