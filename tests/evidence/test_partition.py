"""The cells of a partition follow where chains mix, and a mixture proposal is a proper density."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from bfcheck.evidence.bridge import bridge
from bfcheck.evidence.partition import divide


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_chains_that_agree_give_one_cell(rng):
    assert divide(list(rng.standard_t(4, (8, 1000, 5)))).size == 1


def test_a_chain_that_hops_once_gives_two_cells(rng):
    chain = rng.normal(size=(1000, 3)) + 12 * (np.arange(1000) > 430)[:, None]
    cells = divide([chain]).cells(chain)
    assert len(set(cells[:431])) == len(set(cells[431:])) == 1 and cells[0] != cells[-1]


def test_thin_parallel_modes_are_told_apart(rng):
    along, across = rng.normal(size=(2, 2, 500))
    across = 0.01 * across + [[0], [0.2]]
    chains = np.stack([along + across, along - across], axis=2)
    cells = divide(list(chains)).cells(chains)
    assert len(set(cells[0])) == len(set(cells[1])) == 1 and cells[0, 0] != cells[1, 0]


def test_a_mixture_proposal_lowers_the_error_on_a_lumpy_posterior(rng):
    centres = 30 * np.eye(4)

    def log_density(points):
        return logsumexp([stats.norm.logpdf(points, each).sum(axis=-1) for each in centres], axis=0)

    points = rng.normal(size=(4, 1000, 4)) + centres[rng.integers(4, size=(4, 1000))]
    plain, flexible = (
        bridge(points, log_density(points), log_density, rng, flexible=each).evidence
        for each in (False, True)
    )
    assert abs(flexible.estimate - np.log(4)) < 4 * flexible.mcse < plain.mcse
