import pickle
import subprocess
import sys

import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.estimators.learned import network
from tests.estimators.learned import problems
from tests.estimators.learned.problems import auc, rmse_within_five, train


def study(problem, simulations, tested, members):
    """The estimated and exact log Bayes factors of fresh data sets, and their true models."""
    rng = np.random.default_rng(0)
    layout = problem.plan(rng)
    y, labels = problem.simulate(rng, simulations)
    ensemble = train(problem.features(layout, y), labels, members=members)
    y, labels = problem.simulate(rng, tested)
    return ensemble.log_evidence(problem.features(layout, y)), problem.log_bayes_factors(y), labels


@pytest.mark.parametrize(
    ("problem", "largest_rmse"),
    [
        pytest.param(problems.counts(32), 0.7, id="counts", marks=pytest.mark.slow),
        pytest.param(problems.waiting_times(25), 0.7, id="positive", marks=pytest.mark.slow),
        pytest.param(problems.slopes(40, 1), 0.6, id="slope", marks=pytest.mark.slow),
        pytest.param(problems.slopes(40, 5), 0.8, id="covariate matrix"),
        pytest.param(problems.polynomials(30), 0.8, id="three models", marks=pytest.mark.slow),
        pytest.param(problems.clutches(), 0.6, id="groups", marks=pytest.mark.slow),
        pytest.param(problems.crossed_groups(), 0.8, id="crossed groups", marks=pytest.mark.slow),
        pytest.param(problems.correlated_cells(42, 4), 0.9, id="cells", marks=pytest.mark.slow),
        pytest.param(problems.autoregression(50), 1.0, id="series", marks=pytest.mark.slow),
    ],
)
def test_a_few_thousand_simulations_give_rough_bayes_factors(problem, largest_rmse):
    estimate, exact, labels = study(problem, 4000, tested=300, members=2)
    assert rmse_within_five(estimate, exact) < largest_rmse
    assert auc(estimate, labels) > auc(exact, labels) - 0.03


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "largest_rmse"),
    [
        pytest.param(problems.counts(128), 0.6, id="counts"),
        pytest.param(problems.mixture(32), 0.12, id="mixture"),
    ],
)
def test_the_defaults_give_close_bayes_factors(problem, largest_rmse):
    estimate, exact, labels = study(problem, network.DEFAULT_SIMULATIONS, 6000, network.MEMBERS)
    assert rmse_within_five(estimate, exact) < largest_rmse
    assert auc(estimate, labels) == pytest.approx(auc(exact, labels), abs=0.003)


def shifted_normals(rng, counts):
    """Summaries in awkward units, where the log Bayes factor is z − ½ for z = 1000 (first − 50)."""
    labels = np.repeat([0, 1], counts)
    columns = [50 + rng.normal(labels) / 1000, rng.standard_cauchy(len(labels)), 0 * labels + 7]
    return np.column_stack(columns), labels


@pytest.fixture(scope="module")
def ensemble():
    return train(*shifted_normals(np.random.default_rng(1), [6000, 3000]))


def test_unscaled_and_unbalanced_summaries_give_the_bayes_factor(ensemble):
    z = np.linspace(-1, 2, 7)
    summaries = np.column_stack([50 + z / 1000, 0 * z, 0 * z + 7])
    exact = np.column_stack([0 * z, z - 0.5])
    np.testing.assert_allclose(ensemble.log_evidence(summaries), exact, atol=0.25)


def test_the_spread_is_of_the_size_of_the_error(ensemble):
    summaries, _ = shifted_normals(np.random.default_rng(2), [500, 500])
    errors = ensemble.log_evidence(summaries)[:, 1] - (1000 * (summaries[:, 0] - 50) - 0.5)
    assert 1 / 3 < np.linalg.norm(ensemble.spread(summaries)) / np.linalg.norm(errors) < 3


def test_the_held_out_loss_is_that_of_the_exact_classifier(ensemble):
    z = np.random.default_rng(3).normal(size=100_000)
    assert ensemble.held_out_loss == pytest.approx(np.logaddexp(0, z - 0.5).mean(), abs=0.04)


def test_only_foreign_data_are_outside_training():
    problem, rng = problems.counts(32), np.random.default_rng(4)
    layout = problem.plan(rng)
    y, labels = problem.simulate(rng, 4000)
    ensemble = train(problem.features(layout, y), labels, members=2)
    fresh = problem.features(layout, problem.simulate(rng, 10_000)[0])
    foreign = [rng.poisson(200, 32), rng.gamma(2, size=32), -rng.poisson(2, 32), [0, 30] * 16]
    assert ensemble.outside_training(fresh).mean() < 0.002
    assert ensemble.outside_training(problem.features(layout, foreign)).all()


def test_stored_arrays_are_evaluated_without_scikit_learn(ensemble, tmp_path):
    np.savez(tmp_path / "network.npz", **ensemble.to_arrays())
    script = (
        "import sys, numpy as np\n"
        "sys.modules.update(sklearn=None, scipy=None)\n"
        "import bfcheck.estimators.learned.features\n"
        "from bfcheck.estimators.learned.network import Ensemble\n"
        "stored = Ensemble.from_arrays(np.load(sys.argv[1], allow_pickle=False))\n"
        "print(stored.log_evidence(np.array([[50, 0, 7]]))[0, 1])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "network.npz"])
    assert float(printed) == pytest.approx(ensemble.log_evidence(np.array([[50, 0, 7]]))[0, 1])


def test_a_round_is_repeatable_in_another_process():
    training_set = network.prepare(*shifted_normals(np.random.default_rng(5), [200, 200]), seed=1)
    member = network.train_round(network.start_member(training_set, 0), training_set)
    here = network.train_round(member, training_set)
    there = network.train_round(pickle.loads(pickle.dumps(member)), training_set)
    np.testing.assert_array_equal(here.classifier.coefs_[0], there.classifier.coefs_[0])


def test_training_stops_early_when_there_is_nothing_to_learn():
    noise = np.random.default_rng(6).normal(size=(2000, 5))
    training_set = network.prepare(noise, np.arange(2000) % 2, seed=0)
    member = network.start_member(training_set, 0)
    while not member.done:
        member = network.train_round(member, training_set)
    assert member.rounds < network.MAX_ROUNDS
    assert member.held_out_loss == pytest.approx(np.log(2), abs=0.01)


def test_unusable_simulations_are_refused(ensemble):
    with pytest.raises(InputError, match="Summary 2 is NaN"):
        network.prepare(np.tile([0, np.nan], (40, 1)), np.arange(40) % 2, seed=0)
    with pytest.raises(InputError, match="Model 2 has 0 simulations"):
        network.prepare(np.zeros((40, 1)), np.zeros(40, dtype=int), seed=0)
    with pytest.raises(InputError, match="2 summaries, but the simulations had 3"):
        ensemble.log_evidence(np.zeros((1, 2)))
