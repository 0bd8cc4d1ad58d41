import numpy as np
import pytest

from bfcheck.stats.two_samples import (
    beyond_range,
    largest_difference,
    most_unlike_range,
    p_value_of_independence,
    widest_hole,
)


def test_the_distance_is_the_largest_gap_over_any_range():
    rng = np.random.default_rng(0)
    one, other = rng.poisson(3, 40), rng.poisson(4, 25)
    ranges = [range(low, high) for high in range(15) for low in range(high)]
    gaps = [abs(np.isin(one, each).mean() - np.isin(other, each).mean()) for each in ranges]
    assert largest_difference(one[:, None], other[:, None]).distance == pytest.approx(max(gaps))
    low, high = most_unlike_range(one, other)
    ours, theirs = (np.mean((low <= each) & (each <= high)) for each in (one, other))
    assert abs(ours - theirs) == pytest.approx(max(gaps))


def test_a_hole_is_found_and_none_is_invented():
    samples = np.random.default_rng(3).normal(size=(400, 2700))
    assert np.mean([widest_hole(x[300:], x[:300]).p_value < 0.05 for x in samples]) < 0.06
    holes = [widest_hole(x[300:][np.abs(x[300:]) > 0.1], x[:300]) for x in samples]
    assert all(-0.11 < x.low < x.high < 0.11 for x in holes)
    assert np.mean([x.p_value < 1e-5 for x in holes]) > 0.98


def test_a_cut_is_found_and_none_is_invented():
    samples = np.random.default_rng(5).normal(size=(400, 3600))

    def p_values(limit, margin):
        cuts = (beyond_range(x[1200:][np.abs(x[1200:]) < limit], x[:1200]) for x in samples)
        return np.array([each.p_value(margin) for each in cuts])

    assert np.mean(p_values(np.inf, 0) < 0.05) < 0.05 and p_values(1.96, 0).max() < 1e-10
    assert np.mean(p_values(1.96, 0.05) < 0.05) < 0.09 and p_values(1.5, 0.05).max() < 1e-10


def test_rounding_leaves_no_hole():
    many, few = np.split(np.random.default_rng(4).normal(size=2700), [2400])
    assert widest_hole(many.round(), few) is None
    assert widest_hole(np.where(np.abs(many) < 0.08, 0, many), few).p_value > 0.01


@pytest.mark.parametrize("width", [1, 5])
def test_they_hold_their_level(width):
    samples = np.random.default_rng(1).normal(size=(600, 2, 100, width))
    for test in (lambda *each: largest_difference(*each).p_value(), p_value_of_independence):
        assert 0.01 < np.mean([test(*each) < 0.05 for each in samples]) < 0.07


def test_a_relation_shows_though_each_feature_is_alike():
    one, other = np.random.default_rng(2).normal(size=(2, 300, 3))
    one[:, 2] = np.abs(one[:, 2]) * np.sign(one[:, 1])
    found = largest_difference(one, other)
    assert found.columns == (1, 2) and found.p_value(0.05) < 1e-10
    assert p_value_of_independence(one[:, :2], one[:, 2:]) < 1e-10
