import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from bfcheck.stats.mcmc import convergence, effective_size
from bfcheck.stats.tails import pareto_index


def autoregressive(correlation, seed=1):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=(4, 2000)))


@pytest.mark.parametrize("correlation", [-0.3, 0, 0.6, 0.95])
def test_against_arviz(correlation):
    draws = autoregressive(correlation)
    rhat, bulk, _ = convergence(np.exp(draws)[:, :, None])
    assert bulk == pytest.approx(array_stats.ess(draws, method="bulk"), rel=0.03)
    assert rhat == pytest.approx(array_stats.rhat(draws), abs=0.005)
    assert effective_size(draws) == pytest.approx(array_stats.ess(draws, method="mean"), rel=0.03)


@pytest.mark.parametrize(
    "fault", [lambda chain: chain + 2, lambda chain: 4 * chain, lambda chain: 0 * chain]
)
def test_one_odd_chain_of_one_parameter_is_seen(fault):
    draws = np.dstack([autoregressive(0, seed) for seed in range(3)])
    draws[0, :, 1] = fault(draws[0, :, 1])
    assert convergence(draws)[0] > 1.1


@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_pareto_index_of_a_pareto_sample(shape):
    values = np.random.default_rng(1).pareto(1 / shape, 400_000)
    assert pareto_index(values) == pytest.approx(shape, abs=0.1)
    assert pareto_index(np.ones(1000)) is None
