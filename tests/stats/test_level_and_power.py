"""Each test rejects a true null at about its level, and a false one most of the time."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from bfcheck.stats.bias import calibration_slope, estimate_bias
from bfcheck.stats.calibration import calibration_tests
from bfcheck.stats.means import gaffke_test, t_test
from bfcheck.stats.ranks import uniform_ranks
from bfcheck.stats.uniformity import ecdf_counts, gamma_p_value, gamma_statistic
from bfcheck.stats.witness import witness_test
from tests.cases import slow

LEVEL = 0.05


def exact(rng, size=200, distance=1.2, prior=0.5):
    """Two unit normals this far apart, and the exact log BF of one observation."""
    truth = rng.random(size) < prior
    return distance * (rng.normal(size=size) + distance * (truth - 0.5)), truth


def rate(p_value_of, repeats):
    rng = np.random.default_rng(2026)
    return np.mean([np.asarray(p_value_of(rng)) <= LEVEL for _ in range(repeats)], axis=0)


def assert_holds_level(p_value_of, repeats, least=0.0):
    found = rate(p_value_of, repeats)
    assert np.all(found <= LEVEL + 3 * np.sqrt(LEVEL / repeats))
    assert np.all(found >= least)


def dap_p_values(rng, shift=0.0):
    probabilities = expit(exact(rng)[0] + shift)
    return [test(probabilities, 0.5, LEVEL).p_value for test in (t_test, gaffke_test)]


def test_dap():
    assert_holds_level(dap_p_values, 600, least=0.015)
    assert np.all(rate(lambda rng: dap_p_values(rng, 0.5), 60) > 0.9)


def test_gaffke_holds_where_the_t_test_does_not():
    def p_values(rng):
        probabilities = expit(exact(rng, 12, distance=6, prior=0.15)[0] + np.log(0.15 / 0.85))
        return [test(probabilities, 0.15, LEVEL).p_value for test in (t_test, gaffke_test)]

    t, gaffke = rate(p_values, 400)
    assert gaffke <= LEVEL < 0.08 < t


@pytest.mark.parametrize("size", [3, 30])
def test_gaffke_agrees_with_its_definition(size):
    rng = np.random.default_rng(1)
    values = rng.beta(1, 4, size)
    upper = rng.dirichlet(np.ones(size + 1), 200_000) @ np.append(values, 1)
    assert gaffke_test(values, 0.5, LEVEL).high == pytest.approx(
        np.quantile(upper, 0.975), abs=0.005
    )


@pytest.mark.parametrize(
    ("size", "distance", "prior"),
    [(200, 1.2, 0.5), slow(50, 1.2, 0.5), (100, 4, 0.5), slow(150, 1, 0.1), slow(50, 0.05, 0.5)],
)
def test_the_bias_interval_covers(size, distance, prior):
    rng = np.random.default_rng(3)
    found = []
    for _ in range(300):
        log_bf, truth = exact(rng, size, distance, prior)
        found.append(estimate_bias(log_bf + 0.4, truth, LEVEL))
    assert np.mean([each.low <= 0.4 <= each.high for each in found]) >= 0.93
    assert np.nanmedian([each.estimate for each in found]) == pytest.approx(0.4, abs=0.12)


def test_bias_has_level_and_power():
    assert_holds_level(lambda rng: estimate_bias(*exact(rng), LEVEL).p_value, 500, least=0.015)

    def shifted(rng):
        log_bf, truth = exact(rng)
        return estimate_bias(log_bf - 0.4, truth, LEVEL).p_value

    assert rate(shifted, 60) > 0.9


def test_a_constant_log_bf_has_an_interval_of_some_width():
    truth = np.arange(200) % 2 == 0
    assert 0.01 < estimate_bias(np.zeros(200), truth, 0.01).high < 0.2
    assert estimate_bias(np.full(200, 0.5), truth, 0.01).p_value < 1e-6


@pytest.mark.parametrize("size", [30.0, np.inf])
def test_perfect_separation_says_nothing_of_the_bias(size):
    truth = np.arange(200) % 2 == 0
    found = estimate_bias(np.where(truth, size, -size), truth, 0.01)
    assert found.low < -20 and found.high > 20 and found.p_value == 1


def test_the_calibration_slope_recovers_a_scaling():
    log_bf, truth = exact(np.random.default_rng(1), 20_000)
    slope, error = calibration_slope(2 * log_bf, truth)
    assert slope == pytest.approx(0.5, abs=3 * error) and error < 0.01


def calibration_p_values(rng, scale=1.0):
    log_bf, truth = exact(rng)
    return [
        test.p_value for test in calibration_tests(expit(scale * log_bf), truth, rng, LEVEL, 200)
    ]


def test_calibration():
    assert_holds_level(calibration_p_values, 300, least=0.015)
    assert np.all(rate(lambda rng: calibration_p_values(rng, 3), 20) > 0.9)


@pytest.mark.parametrize("level", [1e-3, 2e-4])
def test_a_resampled_p_value_can_fall_below_its_level(level):
    rng = np.random.default_rng(1)
    log_bf, truth = exact(rng)
    assert all(
        test.p_value < level for test in calibration_tests(expit(-log_bf), truth, rng, level)
    )


@pytest.mark.slow
def test_past_the_most_resamples_the_tail_is_extrapolated():
    rng = np.random.default_rng(1)
    probabilities = np.repeat([0.1, 0.9], 300)
    assert all(
        test.p_value < 1e-10
        for test in calibration_tests(probabilities, probabilities < 0.5, rng, 1e-10)
    )


def ecdf_p_value(values):
    return gamma_p_value(gamma_statistic(ecdf_counts(values), values.size), values.size)


@pytest.mark.parametrize("size", [12, 200, 3000])
def test_ecdf(size):
    assert_holds_level(lambda rng: ecdf_p_value(rng.random(size)), 1000, least=0.03)
    assert rate(lambda rng: ecdf_p_value(rng.random(size) ** (1 + 12 / np.sqrt(size))), 50) > 0.9


def test_ranks_are_uniform_with_few_draws_ties_and_absent_values():
    rng = np.random.default_rng(1)
    values = rng.choice([-np.inf, 0.0, 1.0, 2.5], size=(4, 20_000))
    assert stats.kstest(uniform_ranks(values[0], values[1:], rng), "uniform").pvalue > 0.01


@pytest.mark.parametrize("distance", [1.2, 5])
def test_the_witness_holds_its_level_however_poor_it_is(distance):
    def p_value(rng):
        log_bf, truth = exact(rng, distance=distance)
        return witness_test(log_bf, 0.7 * log_bf + rng.normal(size=200), truth)[1]

    assert_holds_level(p_value, 2000, least=0.03 if distance < 2 else 0)


def test_the_witness_sees_ignored_data():
    def p_value(rng):
        first, truth = exact(rng)
        second = 1.2 * (rng.normal(size=200) + 1.2 * (truth - 0.5))
        return witness_test(first, first + second + rng.normal(0, 0.3, 200), truth)[1]

    assert rate(p_value, 50) > 0.95
