import numpy as np
import pytest
from scipy import stats

from bfcheck.stats.evidence_errors import (
    Limits,
    limits_of_mean,
    limits_of_sum,
    log_mean_ratio,
    loss_of_noise,
    losses,
    noise_of_loss,
    p_value_of_mean,
    p_value_of_ratios,
)


@pytest.mark.parametrize("ones", [0, 3, 12])
def test_limits_of_zeros_and_ones_are_those_of_clopper_and_pearson(ones):
    found = limits_of_mean((np.arange(24) < ones) * 1.0, 0, 1, 0.005)
    exact = stats.binomtest(ones, 24).proportion_ci(0.99)
    assert found[1:] == pytest.approx(exact, abs=0.003)


def test_a_missing_value_counts_as_the_worst_for_each_limit():
    values = np.full(30, 0.5)
    unknown, least, most = (
        limits_of_mean(np.append(values, last), 0, 1, 0.01) for last in (np.nan, 0, 1)
    )
    assert unknown == (0.5, least.low, most.high)


def test_the_limits_of_a_difference_cover_it_despite_rare_misses():
    rng, covered = np.random.default_rng(1), []
    for _ in range(200):
        missing, clean = (rng.random(24) < 0.88) * 1.0, rng.lognormal(-0.02, 0.2, 24)
        own, other = (log_mean_ratio(each, 2.5, 0.05) for each in (missing, clean))
        _, low, high = limits_of_sum([own, -other])
        covered.append(low <= np.log(0.88) <= high)
    assert np.mean(covered) >= 0.9


def test_normal_limits_add_as_normal_errors_do():
    assert limits_of_sum([Limits(1, -2, 4), -Limits(2, -2, 6)]) == pytest.approx((-1, -6, 4))


@pytest.mark.parametrize(
    ("found", "least", "most"), [(1, 0, 0.05), (np.exp(-0.1), 0, 0.05), (0.5, 0.8, 1)]
)
def test_the_test_of_ratios_holds_its_level_and_finds_a_missed_mode(found, least, most):
    rng = np.random.default_rng(2)
    overlaps = rng.uniform(0.3, 0.9, (400, 24))
    p_values = [p_value_of_ratios(x * (rng.random(24) < found), x, 0.1) for x in overlaps]
    assert least <= np.mean(np.array(p_values) < 0.05) <= most


def test_a_poor_proposal_raises_no_alarm_though_most_ratios_are_near_zero():
    rng = np.random.default_rng(3)
    hits = (rng.random((300, 50)) < 0.02) * 1.0
    assert np.mean([p_value_of_ratios(x, np.full(50, 0.02), 0.1) < 0.05 for x in hits]) <= 0.05


@pytest.mark.parametrize(("mean", "least", "most"), [(0.1, 0, 0.05), (-0.6, 0.95, 1)])
def test_the_test_of_gaps_holds_its_level_and_finds_a_bias(mean, least, most):
    gaps = np.random.default_rng(4).normal(mean, 0.4, (300, 48))
    assert least <= np.mean([p_value_of_mean(x, 0.1, 1.4) < 0.05 for x in gaps]) <= most


@pytest.mark.parametrize("sd", [0.1, 1, 4])
def test_the_loss_of_normal_noise(sd):
    errors = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000, scale=0.7 * sd)
    assert losses(errors, 0.7).mean() == pytest.approx(loss_of_noise(sd), abs=1e-4)
    assert noise_of_loss(loss_of_noise(sd)) == pytest.approx(sd)
