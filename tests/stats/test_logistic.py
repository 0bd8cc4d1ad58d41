import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from bfcheck.stats.bias import calibration_slope
from bfcheck.stats.logistic import fit_logistic


def test_a_weighted_ridge_fit_matches_scikit_learn():
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(60, 3)), rng.gamma(2, size=60)
    outcomes = rng.random(60) < expit(design @ [1, -2, 0])
    expected = LogisticRegression(C=1 / 4, fit_intercept=False, tol=1e-10)
    expected.fit(design, outcomes, weights)
    fit = fit_logistic(design, outcomes, weights, prior_precision=4)
    assert fit.converged
    assert fit.coefficients == pytest.approx(expected.coef_[0], abs=1e-6)


def test_the_slope_for_a_two_by_two_table_is_the_log_odds_ratio_with_woolfs_error():
    cells = np.array([30, 10, 5, 20])
    log_bf, truth = np.repeat([0.0, 0, 1, 1], cells), np.repeat([False, True, False, True], cells)
    assert calibration_slope(log_bf, truth) == pytest.approx((np.log(12), np.sum(1 / cells) ** 0.5))


@pytest.mark.parametrize("log_bf", [[-3, -1, 2, 4], [-50, -50, 50, 50], [-2, 1, 1, 3]])
def test_separated_models_have_no_slope(log_bf):
    assert calibration_slope(np.array(log_bf, dtype=float), np.arange(4) > 1) is None
