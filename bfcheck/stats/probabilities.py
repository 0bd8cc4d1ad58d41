"""Posterior model probabilities, and the Bayes factors of sets of models."""

import numpy as np
from numpy.typing import ArrayLike

from bfcheck.base.arrays import Floats


def log_posterior_probabilities(log_evidence: ArrayLike, priors: ArrayLike) -> Floats:
    """Applies Bayes' rule to the models, which run along the last axis."""
    joint = np.asarray(log_evidence) + np.log(priors)
    return joint - np.logaddexp.reduce(joint, axis=-1, keepdims=True)


def log_inclusion_bf(log_evidence: ArrayLike, priors: ArrayLike, has_it: ArrayLike) -> Floats:
    """Returns the log Bayes factor of the models that have a feature over those that lack it.

    The evidence of a set is that of its models, averaged by their prior probabilities.
    """
    values, weights, chosen = np.asarray(log_evidence), np.asarray(priors), np.asarray(has_it)
    with np.errstate(invalid="ignore"):
        within, without = (
            np.logaddexp.reduce(values[..., x] + np.log(weights[x] / weights[x].sum()), axis=-1)
            for x in (chosen, ~chosen)
        )
        return within - without
