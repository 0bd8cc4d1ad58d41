"""Where an observed Bayes factor lies among those of simulated data (Kim and Ročková)."""

import numpy as np

from bfcheck.records.bayes_factor import Distribution
from bfcheck.records.study import Study
from bfcheck.verdict.checks.dap import implied_priors

_TIE = 1e-4
"""Log BFs this close are equal: a network repeats itself on equal data only to single precision."""
_FEWEST_SIMULATIONS = 10


def describe_distribution(study: Study, model: int, observed: float) -> Distribution | None:
    """Compares a model's observed log BF with its simulated ones, if there are enough of those."""
    names, done = study.design.models, study.completed
    with np.errstate(invalid="ignore"):
        log_bf = np.nan_to_num(
            study.log_evidence[:, model] - study.log_evidence[:, 0], posinf=1e300, neginf=-1e300
        )
    reference, own = (np.sort(log_bf[done & (study.true_model == each)]) for each in (0, model))
    if min(reference.size, own.size) < _FEWEST_SIMULATIONS:
        return None
    both = np.concatenate([reference, own])
    below = sum(np.searchsorted(reference, own, side).mean() for side in ("left", "right")) / 2
    thresholds = np.quantile(both, np.linspace(1, 0, 101), method="nearest")
    low, high = np.clip(np.quantile(both, [0.01, 0.99]), -30, 30)
    marked = float(np.clip(observed, -1000, 1000))
    edges = np.linspace(min(low, marked) - 0.1, max(high, marked) + 0.1, 41)
    return Distribution(
        simulations=both.size,
        surprise={
            names[model]: float(np.mean(own > observed + _TIE)),
            names[0]: float(np.mean(reference <= observed + _TIE)),
        },
        auc=below / reference.size,
        roc=[(0, 0), *((np.mean(reference >= each), np.mean(own >= each)) for each in thresholds)],
        implied_prior=float(np.exp(study.impute_failures().log_posterior()[:, model]).mean()),
        declared_prior=implied_priors(study)[0][model],
        edges=edges.tolist(),
        histograms={
            name: (np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / values.size).tolist()
            for name, values in ((names[0], reference), (names[model], own))
        },
    )
