"""Two-sample tests of simulated data sets, on their elements and on their dependence."""

from types import SimpleNamespace

import numpy as np
from scipy import stats

from bfcheck.inputs.files import as_data
from bfcheck.models.stan import StanModel, compared
from bfcheck.stan.language.program import Place, Program

LEVEL = 1e-4


def model_of(text):
    places = tuple(Place("model.stan", line + 1) for line in range(text.count("\n") + 1))
    return compared([StanModel(Program("model.stan", text, places))], None)[0]


def namespace(values):
    return SimpleNamespace(**as_data(values))


def as_rows(data_sets):
    names = sorted(data_sets[0])
    return np.array(
        [np.concatenate([np.ravel(x[name]) for name in names]) for x in data_sets], float
    )


def p_value(ours, theirs):
    """Bonferroni's bound over Kolmogorov-Smirnov tests of each element, and of rank products."""
    pooled = np.round(np.concatenate([as_rows(ours), as_rows(theirs)]), 9)
    ranks = stats.rankdata(pooled, axis=0) / len(pooled) - 0.5
    size = ranks.shape[1]
    pairs = [(i, j) for i in range(size) for j in range(i) if size <= 16 or i - j in (1, size // 2)]
    products = [ranks[:, i] * ranks[:, j] for i, j in pairs]
    features = np.column_stack([ranks, *products, ranks.mean(axis=1), ranks.std(axis=1)]).round(12)
    one, other = features[: len(ours)], features[len(ours) :]
    return min(1, stats.ks_2samp(one, other, method="asymp").pvalue.min() * features.shape[1])
