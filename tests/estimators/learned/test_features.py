import numpy as np
import pytest
from scipy import stats

from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.families import effects, marginals
from bfcheck.estimators.learned.features import compute_features, feature_families
from bfcheck.estimators.learned.layout import Layout, check_shape
from bfcheck.estimators.learned.planning import plan_features
from bfcheck.estimators.learned.rows import observation_matrix, row_count, take_rows

X = np.linspace(-1, 1, 24)
GROUP = np.tile([1, 2, 3, 4], 6)
DESIGN = {"N": 24, "G": 4, "x": X.tolist(), "group": GROUP.tolist()}
MATRIX = np.random.default_rng(0).normal(size=(24, 100))


def varying_rows(rng):
    n = rng.integers(0, 9)
    return {"N": n, "y": rng.normal(size=n), "group": rng.integers(1, 4, n)}


KINDS = {
    "counts": (lambda rng: {"y": rng.poisson(0.1, 24).tolist()}, {"N": 24}),
    "one row": (lambda rng: {"y": rng.normal(size=1)}, {}),
    "wild tails": (lambda rng: {"y": rng.standard_cauchy(24) ** 21}, {}),
    "positive": (lambda rng: {"y": rng.gamma(0.05, size=24)}, {}),
    "cells": (lambda rng: {"y": rng.binomial(36, 0.8, (42, 4))}, {"trials": 36}),
    "wide": (lambda rng: {"y": rng.normal(size=(24, 500))}, {}),
    "three axes": (lambda rng: {"y": rng.normal(size=(24, 2, 3))}, {}),
    "groups": (lambda rng: {"y": rng.integers(2, size=24)}, DESIGN),
    "crossed": (lambda rng: {"y": rng.normal(size=24)}, DESIGN | {"item": np.sort(GROUP)}),
    "wide covariates": (lambda rng: {"y": rng.normal(size=24)}, {"x": MATRIX, "note": "text"}),
    "random covariates": (lambda rng: {"y": rng.normal(size=24), "x": rng.random((24, 9))}, {}),
    "two lengths": (lambda rng: {"y": rng.normal(size=24), "z": rng.random(5), "k": 3}, {}),
    "varying rows": (varying_rows, {}),
}


def planned(kind, inputs="exchangeable"):
    simulate, fixed = KINDS[kind]
    rng = np.random.default_rng(1)
    pilot = [simulate(rng) for _ in range(40)]
    return plan_features(pilot, fixed, inputs), [fixed | data for data in pilot]


@pytest.mark.parametrize("inputs", ["exchangeable", "raw"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_layout_gives_one_data_set_the_features_it_has_in_a_batch(kind, inputs):
    layout, data_sets = planned(kind, inputs)
    batch = compute_features(layout, data_sets)
    stored = Layout.model_validate_json(layout.model_dump_json())
    singly = np.concatenate([compute_features(stored, [data]) for data in data_sets])

    assert stored == layout
    assert batch.dtype == np.float32
    assert batch.shape[1] == len(feature_families(layout, data_sets[0])) < 400
    assert np.isfinite(batch).all()
    np.testing.assert_allclose(singly, batch, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_exchangeable_features_ignore_the_order_of_rows(kind):
    layout, data_sets = planned(kind)
    rng = np.random.default_rng(2)
    shuffled = [take_rows(layout, d, rng.permutation(row_count(layout, d))) for d in data_sets]
    check_shape(layout, shuffled[0])
    np.testing.assert_allclose(
        compute_features(layout, shuffled), compute_features(layout, data_sets), atol=1e-4
    )


def test_features_do_not_depend_on_the_unit_of_measurement():
    y = np.random.default_rng(3).normal(size=(50, 24))

    def features(values):
        pilot = [{"y": each} for each in values]
        return compute_features(plan_features(pilot, DESIGN), [DESIGN | each for each in pilot])

    np.testing.assert_allclose(features(y / 100 - 1e6), features(y), atol=1e-4)


def test_scalars_alone_are_features_but_have_no_rows():
    pilot = [{"successes": count} for count in range(11)]
    layout = plan_features(pilot, {"trials": 10})
    assert (np.diff(compute_features(layout, pilot)[:, 0]) > 0).all()
    with pytest.raises(InputError, match="no rows"):
        row_count(layout, pilot[0])


def test_moments_match_scipy():
    values = np.random.default_rng(4).gamma(2, size=(3, 2, 50))
    _, log_sd, skewness, kurtosis = marginals.moments(marginals.standardise(values, floor=0))
    np.testing.assert_allclose(np.exp(log_sd), values.std(axis=-1))
    np.testing.assert_allclose(np.sinh(skewness), stats.skew(values, axis=-1))
    np.testing.assert_allclose(np.expm1(kurtosis), stats.kurtosis(values, axis=-1, fisher=False))


def test_the_share_of_variance_between_groups_matches_an_analysis_of_variance():
    y = np.random.default_rng(5).normal(GROUP)
    grouping = effects.Grouping(GROUP[None] - 1, 4)
    families = dict(effects.group_effects(y[None, None], np.empty((1, 0, 24)), [grouping]))
    features = families["variance between groups"]
    f = stats.f_oneway(*(y[group == GROUP] for group in range(1, 5))).statistic
    assert np.exp(features[0]) == pytest.approx(3 * f / (3 * f + 20), abs=2e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0] * 23}, r"`y` has shape \(23,\).*\(24,\)"),
        ({"y": np.zeros((24, 2))}, r"`y` has shape \(24, 2\).*\(24,\)"),
        ({"y": [np.nan] * 24}, "`y` holds NaN"),
        ({"y": "many"}, "`y` is not a number"),
        ({"x": X * 2}, "`x`.* differs from training"),
        ({"x": X[::-1]}, "`x`.* differs from training"),
        ({"G": 5}, "`G` differs from training"),
    ],
)
def test_data_unlike_training_are_refused(change, message):
    layout, data_sets = planned("groups")
    with pytest.raises(InputError, match=message):
        check_shape(layout, data_sets[0] | change)


def test_a_missing_variable_is_named():
    with pytest.raises(InputError, match="no `y`"):
        check_shape(planned("groups")[0], DESIGN)


def test_rows_that_may_vary_must_still_agree():
    with pytest.raises(InputError, match="`y` has 3 rows and `group` has 2"):
        check_shape(planned("varying rows")[0], {"N": 3, "y": [1, 2, 3], "group": [1, 2]})


def test_only_the_first_length_may_vary():
    with pytest.raises(InputError, match=r"\(2, 2\) in one simulation and \(2, 3\)"):
        plan_features([{"y": np.zeros((2, 2))}, {"y": np.zeros((2, 3))}], {})


def test_a_covariate_passed_through_the_simulator_counts_as_fixed():
    layout, data_sets = planned("groups")
    passed_through = [{"x": X, "y": data["y"]} for data in data_sets]
    assert plan_features(passed_through, DESIGN).tables == layout.tables


def test_taking_rows_keeps_outcomes_with_their_covariates():
    layout, (data, *_) = planned("groups")
    subset = take_rows(layout, data, [5, 2])
    assert (subset["N"], subset["G"], row_count(layout, subset)) == (2, 4, 2)
    np.testing.assert_array_equal(
        observation_matrix(layout, subset), np.column_stack([data["y"], GROUP, X])[[5, 2]]
    )


def test_a_layout_planned_on_random_subsets_accepts_any_subset():
    layout, data_sets = planned("groups")
    rng = np.random.default_rng(6)
    subsets = [take_rows(layout, data, rng.permutation(24)[:3]) for data in data_sets]
    small = plan_features(subsets, {})
    unseen = take_rows(layout, data_sets[0], [23, 0, 7])
    check_shape(small, unseen)
    assert np.isfinite(compute_features(small, [unseen, *subsets])).all()
