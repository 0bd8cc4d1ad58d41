"""Sequential Monte Carlo against normal densities, whose integrals are known."""

import numpy as np
import pytest
from scipy.special import logsumexp

from bfcheck.base.errors import FitError
from bfcheck.evidence.smc import Start, Tempering, pool_runs


def narrow_normal(points):
    """A normalised density with mean 1 and SD 0.2 on each coordinate."""
    standard = (points - 1) / 0.2
    return (-(standard**2) / 2 - np.log(0.2 * np.sqrt(2 * np.pi))).sum(axis=1), -standard / 0.2


def tempering(dimension, seed, density=narrow_normal, most=500):
    start = Start(np.zeros(dimension), np.ones(dimension))
    return Tempering(start, density, 40, most, np.random.default_rng(seed))


def test_the_reported_error_matches_the_spread_over_seeds():
    pooled = []
    for seed in range(40):
        tuned = tempering(3, seed)
        runs = [tuned.run(40) for _ in range(4)]
        pooled.append(pool_runs(*zip(*(run[:2] for run in runs), strict=True)))
    estimates, errors = np.transpose(pooled)
    assert abs(estimates.mean()) < 3 * estimates.std() / np.sqrt(40)
    assert 1 / 1.5 < np.sqrt(np.mean(errors**2)) / estimates.std() < 1.5


@pytest.mark.slow
def test_many_parameters_give_no_bias():
    tuned = tempering(100, 1)
    estimates = [tuned.run(40).log_evidence for _ in range(30)]
    assert logsumexp(estimates) - np.log(30) == pytest.approx(0, abs=0.7)


def test_the_particles_are_posterior_draws():
    points = tempering(2, 1).run(2000).points
    assert np.c_[points.mean(axis=0), points.std(axis=0)] == pytest.approx(
        np.array([[1, 0.2]] * 2), abs=0.02
    )


def test_a_hard_edge_takes_its_share_of_the_mass():
    def half(points):
        values, slopes = narrow_normal(points)
        return np.where(points[:, 0] > 1, values, -np.inf), slopes

    assert tempering(1, 1, half).run(4000).log_evidence == pytest.approx(-np.log(2), abs=0.08)


def test_it_gives_up_at_the_limit_of_temperatures():
    with pytest.raises(FitError, match="3 temperatures did not reach"):
        tempering(20, 1, most=3)
