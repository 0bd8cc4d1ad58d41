import numpy as np

from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.stats.ranks import rank_all
from bfcheck.verdict.checks.ranks import rank_samples


def test_constants_are_left_out_unless_another_model_varies_them():
    rng = np.random.default_rng(1)
    null = {"effect": np.zeros(50), "diagonal": 1 + 1e-16 * rng.normal(size=50)}
    alternative = {"effect": rng.normal(size=50), "own": np.full(50, 3.0)}
    truth = {"effect": np.zeros(1), "diagonal": np.ones(1)}
    averaged, alone = rank_all(truth, [null, alternative], 0, np.log([0.5, 0.5]), rng)
    assert (list(averaged), alone) == (["effect"], {})


def test_a_constant_that_the_simulator_disagrees_with_is_still_ranked():
    draws, rng = {"c": np.zeros(50)}, np.random.default_rng(1)
    assert rank_all({"c": np.ones(1)}, [draws, draws], 0, np.zeros(2), rng)[1]["c"] > 0.98


def test_the_running_sum_of_log_priors_is_not_tested():
    ranks = {"lprior": np.array([0.2, 0.7]), "b": np.array([0.4, 0.9])}
    design = Design(models=["H0", "H1"], priors=[0.5, 0.5], seed=1)
    study = Study(design, np.array([0, 1]), np.zeros((2, 2)), ranks, ranks)
    assert {each.variable for each in rank_samples(study)} == {"model", "b"}
