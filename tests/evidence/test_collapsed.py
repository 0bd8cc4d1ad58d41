"""The parts of the collapsed proposal, against dense linear algebra and quadrature."""

import numpy as np
import pytest
from scipy import sparse, stats

from bfcheck.evidence.collapsed.arrow import Arrow, Mixing, Roots, cheapest_shape
from bfcheck.evidence.collapsed.copula import Copula
from bfcheck.evidence.collapsed.skewing import log_stretch, skewed, unskewed


def crossed(subjects, items, rng):
    """Two coefficients, and two tied effects for each subject and item."""
    size, rows = 2 + 2 * (subjects + items), []
    for subject, item in np.ndindex(subjects, items):
        row = np.zeros(size)
        for first in (0, 2 + 2 * subject, 2 + 2 * (subjects + item)):
            row[first : first + 2] = 1, rng.normal()
        rows.append(row)
    matrix = np.transpose(rows) @ rows
    ties = sparse.csr_array(sparse.block_diag([np.eye(2)] + [np.tri(2)] * (subjects + items)))
    groups = np.repeat([0, 1, 2], [2, 2 * subjects, 2 * items])
    shape = cheapest_shape(sparse.csr_array(np.abs(matrix)), ties, groups, groups == 0)
    return matrix, ties, shape


def test_the_largest_factor_is_eliminated_and_the_coefficients_come_last():
    shape = crossed(5, 200, np.random.default_rng(0))[2]
    assert shape.blocks.shape == (200, 2) and shape.border.tolist() == [*range(2, 12), 0, 1]


def test_nested_groups_are_one_block_for_each_outer_group():
    school = np.repeat(np.arange(60), np.resize([1, 3, 2], 60))
    design = np.hstack([np.ones((120, 1)), np.eye(60)[school], np.eye(120)])
    groups, none = np.repeat([0, 1, 2], [1, 60, 120]), sparse.csr_array((181, 181))
    shape = cheapest_shape(sparse.csr_array(design.T @ design), none, groups, groups == 0)
    assert shape.blocks.shape == (60, 4) and shape.border.tolist() == [0]


@pytest.mark.parametrize(("subjects", "items"), [(60, 3), (1, 1), (150, 40)])
def test_roots_are_those_of_the_dense_matrix(subjects, items):
    rng = np.random.default_rng(1)
    matrix, ties, shape = crossed(subjects, items, rng)
    steps, prior = rng.uniform(0.5, 2, shape.size), (np.arange(shape.size) >= 1) * 1.0
    arrow = Arrow.measured(shape, shape.probes() * steps @ matrix, steps)
    rows, columns = ties.nonzero()
    mixing = Mixing(rows, columns, rng.normal(size=(7, rows.size)))
    roots, vectors = Roots(arrow, mixing, prior), rng.normal(size=(7, shape.size))
    solved = roots.solve_transposed(roots.solve(vectors))
    assert roots.times_transposed(solved) == pytest.approx(roots.solve(vectors), abs=1e-6)
    for values, vector, found, diagonal in zip(
        mixing.values, vectors, solved, roots.diagonal, strict=True
    ):
        mixed = sparse.csr_array((values, (rows, columns))).toarray()
        precision = np.diag(prior) + mixed.T @ matrix @ mixed
        assert precision @ found == pytest.approx(vector, abs=2e-3 * np.abs(found).max())
        assert 2 * np.log(diagonal).sum() == pytest.approx(
            np.linalg.slogdet(precision)[1], abs=1e-3
        )


def test_skewing_keeps_mass_and_mean_and_can_be_undone():
    normal, third = np.linspace(-9, 9, 4001)[:, np.newaxis], np.array([0.3])
    values = skewed(normal, third)
    density = np.exp(stats.norm.logpdf(normal[:, 0]) - log_stretch(normal, third))
    moments = [np.trapezoid(density * values[:, 0] ** k, values[:, 0]) for k in (0, 1, 3)]
    assert moments == pytest.approx([1, 0, 0.27], abs=0.02)
    assert moments[:2] == pytest.approx([1, 0], abs=1e-5)
    assert unskewed(values, third) == pytest.approx(normal)


def funnel_like(count, rng):
    """The log of a half-normal SD, and a normal value that is correlated with it."""
    first, other = rng.normal(size=(2, count))
    log_sd = np.log(stats.halfnorm.ppf(stats.norm.cdf(first)))
    points = np.c_[log_sd, 5 + 0.6 * first + 0.8 * other]
    return points, np.full(count, 1 / count)


def funnel_like_density(points):
    log_sd, value = points.clip(-30, 30).T
    first = stats.norm.ppf(stats.halfnorm.cdf(np.exp(log_sd))).clip(-9, 9)
    own = stats.halfnorm.logpdf(np.exp(log_sd)) + log_sd
    return own + stats.norm.logpdf(value, 5 + 0.6 * first, 0.8)


def test_a_copula_draws_from_its_density_and_fits_the_log_of_an_sd():
    rng = np.random.default_rng(2)
    copula = Copula.fitted(*funnel_like(1500, rng))
    points = copula.draw(60_000, rng)
    weights = np.exp(funnel_like_density(points) - copula.log_density(points))
    assert weights.mean() == pytest.approx(1, abs=0.006)
    assert weights.mean() ** 2 / np.mean(weights**2) > 0.8


def test_a_copulas_far_draws_have_the_density_that_it_claims():
    copula = Copula.normal(np.zeros(2), np.ones(2))._replace(root=np.array([[1, 0], [0.8, 0.6]]))
    points = copula.draw(200_000, np.random.default_rng(3))
    is_inside = (np.abs(points[:, 0] - 110) < 90) & (np.abs(points[:, 1]) < 1)
    area = np.mean(is_inside * np.exp(-copula.log_density(points).clip(-50)))
    assert area == pytest.approx(360, rel=0.1)
