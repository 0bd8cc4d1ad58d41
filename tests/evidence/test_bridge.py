import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from scipy.special import betaln, gammaln, log_expit, logit

from bfcheck import FitError, InputError, bridge_sample
from bfcheck.evidence.stationarity import p_value_of_draws
from tests.cases import slow

SHAPE = (2, 1000)
METHODS = pytest.mark.parametrize("method", ["bridge", "warp3"])


def correlated_normal(rng):
    covariance = 0.9999 * np.ones((3, 3)) + 1e-4 * np.eye(3)
    density = stats.multivariate_normal(np.full(3, 50), covariance)
    return density.rvs(SHAPE, random_state=rng), lambda x: density.logpdf(x) - 5000, -5000


def log_gamma(rng):
    return (
        np.log(rng.gamma(1.5, size=(*SHAPE, 5))),
        lambda x: (1.5 * x - np.exp(x)).sum(1),
        5 * gammaln(1.5),
    )


def logit_beta(rng):
    def density(x):
        return 2 * log_expit(x[:, 0]) + 7 * log_expit(-x[:, 0])

    return logit(rng.beta(2, 7, (*SHAPE, 1))), density, betaln(2, 7)


def hard_edge(rng):
    return rng.exponential(size=(*SHAPE, 2)), lambda x: np.where(x.min(1) > 0, -x.sum(1), np.nan), 0


def sticky_student(rng):
    normal = lfilter([0.6], [1, -0.8], rng.normal(size=(2, 1200, 2)), axis=1)[:, 200:]
    return stats.t.ppf(stats.norm.cdf(normal), 5), lambda x: stats.t.logpdf(x, 5).sum(1), 0


def wide(rng):
    return rng.normal(size=(*SHAPE, 100)), lambda x: -0.5 * (x**2).sum(1), 50 * np.log(2 * np.pi)


@METHODS
@pytest.mark.parametrize(
    "target",
    [correlated_normal, slow(log_gamma), slow(logit_beta), hard_edge, sticky_student, slow(wide)],
)
def test_closed_forms_and_the_reported_error_over_100_seeds(target, method):
    errors, reported = [], []
    for seed in range(100 if target is not wide else 30):
        draws, density, exact = target(np.random.default_rng(seed))
        found = bridge_sample(draws, density, vectorized=True, method=method, seed=seed)
        errors.append(found.estimate - exact)
        reported.append(found.mcse)
    assert abs(np.mean(errors)) < 4 * np.std(errors) / np.sqrt(len(errors))
    assert 1 / 1.5 < np.mean(reported) / np.std(errors) < 1.5
    assert np.mean(reported) < 0.05


def test_a_density_of_one_point_may_raise_outside_its_support():
    def density(point):
        if point[0] < 0:
            raise ValueError("negative")
        return -point[0]

    found = bridge_sample(np.random.default_rng(1).exponential(size=4000), density)
    assert found.estimate == pytest.approx(0, abs=4 * found.mcse)
    assert found.zero_weight > 100 and not found.warnings


def test_chains_in_different_modes_are_flagged():
    draws = np.random.default_rng(1).normal([[[-8]], [[8]]], 1, (2, 500, 1))
    found = bridge_sample(draws, lambda x: np.logaddexp(-((x - 8) ** 2) / 2, -((x + 8) ** 2) / 2))
    assert "different modes" in found.warnings[0]


def test_a_proposal_that_barely_overlaps_is_flagged():
    draws = np.random.default_rng(1).standard_cauchy((2, 500, 6))
    assert bridge_sample(draws, lambda x: -np.log1p(x**2).sum(1), vectorized=True).warnings


def test_no_estimate_is_an_error_and_not_a_number():
    integers = np.random.default_rng(1).integers(9, size=(500, 1))
    with pytest.raises(FitError, match="does not overlap"):
        bridge_sample(integers, lambda x: 0 if x[0] % 1 == 0 else -np.inf)
    with pytest.raises(FitError, match="did not move"):
        bridge_sample(np.ones((100, 2)), lambda x: 0)
    with pytest.raises(InputError, match="cannot be used"):
        bridge_sample([1, 2, 3], lambda x: 0)


def on_the_log_scale(x):
    return (1.5 * x - np.exp(x)).sum(1)


@pytest.mark.parametrize(
    "mistake",
    [np.exp, lambda x: x + 0.3, lambda x: 1.3 * x, lambda x: x - np.eye(5)[0]],
    ids=["constrained", "shifted", "too_wide", "one_coordinate"],
)
def test_draws_from_another_density_are_flagged(mistake):
    for seed in range(10):
        draws = mistake(log_gamma(np.random.default_rng(seed))[0])
        found = bridge_sample(draws, on_the_log_scale, vectorized=True)
        assert "cannot have come from this density" in found.warnings[-1]


def test_draws_without_the_correlation_are_flagged():
    density = stats.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]]).logpdf
    for seed in range(10):
        draws = np.random.default_rng(seed).normal(0, 0.6, (*SHAPE, 2))
        assert bridge_sample(draws, density, vectorized=True).warnings


def test_a_density_without_its_jacobian_is_flagged():
    draws = np.log(np.random.default_rng(1).gamma(8, size=(*SHAPE, 1)))
    assert bridge_sample(draws, lambda x: (7 * x - np.exp(x)).sum(1), vectorized=True).warnings


@pytest.mark.parametrize("target", [correlated_normal, log_gamma, hard_edge, sticky_student])
def test_the_test_of_the_draws_holds_its_level(target):
    p_values = []
    for seed in range(100):
        draws, density, _ = target(np.random.default_rng(seed))

        def finite(x, density=density):
            return np.nan_to_num(density(x), nan=-np.inf)

        values = finite(draws.reshape(-1, draws.shape[2])).reshape(SHAPE)
        p_values.append(p_value_of_draws(draws, values, finite))
    assert np.mean(np.less(p_values, 0.05)) <= 0.1 and min(p_values) > 1e-4
