import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.goodness_of_fit import (
    DEFAULT_REPLICATES,
    goodness_of_fit,
    nearest_replicates,
)


def prior_predictive(rng, count, n):
    means, sds = rng.normal(0, 2, (count, 1, 1)), rng.lognormal(0.3, 0.5, (count, 1, 1))
    return rng.normal(means, sds, (count, n, 1))


def posterior_predictive(rng, observed, count):
    """Of a normal model with the reference prior."""
    n = len(observed)
    sds = np.sqrt(n * observed.var() / rng.chisquare(n - 1, (count, 1, 1)))
    return rng.normal(rng.normal(observed.mean(), sds / np.sqrt(n)), sds, (count, n, 1))


def likelihood_free(rng, observed, count):
    simulated = prior_predictive(rng, 40 * count, len(observed))
    return simulated[nearest_replicates(observed, simulated, count)]


def bimodal(rng, n):
    return rng.normal(rng.choice([-2, 2], (n, 1)), 0.7)


@pytest.mark.parametrize("predictive", [posterior_predictive, likelihood_free])
def test_bimodal_data_do_not_fit_a_normal_model(predictive):
    rng = np.random.default_rng(0)
    observed = bimodal(rng, 100)
    result = goodness_of_fit(observed, predictive(rng, observed, DEFAULT_REPLICATES), rng)
    assert result.p_value < 0.01
    assert result.statistic < 0.45
    assert np.median(result.null_statistics) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    "predictive", [posterior_predictive, pytest.param(likelihood_free, marks=pytest.mark.slow)]
)
def test_data_from_the_model_are_seldom_rejected(predictive):
    rng = np.random.default_rng(1)
    p_values = [
        goodness_of_fit(observed, predictive(rng, observed, 30), rng).p_value
        for observed in prior_predictive(rng, 50, 32)
    ]
    assert np.mean(np.array(p_values) <= 0.1) <= 0.1


def test_p_values_are_uniform_when_the_model_has_no_parameters():
    rng = np.random.default_rng(2)
    data_sets = rng.poisson(2, (150, 31, 10, 1))
    p_values = [goodness_of_fit(each[0], each[1:], rng).p_value for each in data_sets]
    assert np.mean(p_values) == pytest.approx(11 / 21, abs=0.07)


def test_a_missing_dependence_on_a_covariate_is_found():
    rng = np.random.default_rng(3)
    x = np.linspace(-1.7, 1.7, 100)
    observed = np.column_stack([rng.normal(0.85 * x, 0.53), x])
    replicates = [np.column_stack([rng.normal(size=100), x]) for _ in range(150)]
    assert goodness_of_fit(observed, replicates, rng).p_value < 0.02


def test_the_nearest_simulations_match_in_both_mean_and_spread():
    observed = np.column_stack([[-1, 0, 1], [5, 5, 5]])
    simulated = [observed + np.array([3, 0]), observed * [9, 1], observed * [1.1, 1], observed]
    assert nearest_replicates(observed, simulated, 2).tolist() == [3, 2]


def test_too_few_replicates_are_refused():
    with pytest.raises(InputError, match="too few"):
        goodness_of_fit(np.zeros((5, 1)), [np.zeros((5, 1))] * 6, np.random.default_rng(0))
