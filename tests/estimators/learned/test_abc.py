from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bfcheck.estimators.learned.abc import RejectionTable
from tests.estimators.learned import problems


def test_a_sufficient_summary_gives_the_bayes_factor_within_its_stated_error():
    rng = np.random.default_rng(0)
    labels = np.arange(150_000) % 3
    table = RejectionTable.build(rng.normal(labels / 2)[:, None], labels)
    z = np.linspace(-1, 2, 200)[:, None]
    exact = stats.norm.logpdf(z, [0, 0.5, 1]) - stats.norm.logpdf(z)
    scores = (table.log_evidence(z) - exact)[:, 1:] / table.spread(z)[:, 1:]
    assert scores.mean() == pytest.approx(0, abs=0.2)
    assert scores.std() == pytest.approx(1, abs=0.15)


def test_ties_favour_no_model():
    # The simulations come model by model, so taking the first of equals would favour the first.
    y, labels = problems.counts(4).simulate(np.random.default_rng(1), 100_000)
    table = RejectionTable.build(y.mean(axis=1, keepdims=True), labels)
    totals = np.arange(8)
    exact = stats.nbinom.logpmf(totals, 4, 0.5) - stats.betanbinom.logpmf(totals, 4, 2, 2)
    np.testing.assert_allclose(table.log_evidence(totals[:, None] / 4)[:, 1], exact, atol=0.08)


def test_equally_distant_points_on_both_sides_are_accepted():
    summaries = np.array([[0.1], [0.3], [0.9], [1.7]], dtype=np.float32)
    table = replace(RejectionTable.build(summaries, np.array([0, 1, 0, 1])), least_accepted=1)
    assert table.accepted(np.array([[0.2]])).tolist() == [[1, 1]]


def test_a_stored_table_is_finite_where_a_model_has_no_accepted_simulation(tmp_path):
    labels = np.repeat([0, 1], 50)
    summaries = np.random.default_rng(2).normal(100 * labels)[:, None]
    np.savez(tmp_path / "table.npz", **RejectionTable.build(summaries, labels).to_arrays())
    with np.load(tmp_path / "table.npz", allow_pickle=False) as arrays:
        table = RejectionTable.from_arrays(arrays)
    assert table.log_evidence(np.array([[100]]))[0] == pytest.approx([0, np.log(10.5 / 0.5)])
    assert table.outside_training(np.array([[100], [200]])).tolist() == [False, True]
