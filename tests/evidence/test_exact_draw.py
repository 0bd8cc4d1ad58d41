import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln

from bfcheck.evidence.bridge import bridge
from bfcheck.evidence.exact_draw import compare_with_exact_draws, log_missed_mass
from bfcheck.evidence.proposal import fit_proposal, fit_to_gradients
from bfcheck.evidence.ratio import DensityRatio


def log_gamma(x):
    return (1.5 * x - np.exp(x)).sum(axis=-1)


@pytest.mark.parametrize("warps", [False, True])
@pytest.mark.parametrize("error", [-0.7, 0, 0.7])
def test_the_ratio_is_the_computed_evidence_over_the_correct_one_for_a_poor_proposal(error, warps):
    rng, exact = np.random.default_rng(1), 3 * gammaln(1.5)
    ratio = DensityRatio(log_gamma, fit_proposal(rng.normal(0.5, 0.7, (1, 500, 3))), warps)
    draws = np.log(rng.gamma(1.5, size=(400, 1, 30, 3)))
    found = [compare_with_exact_draws(exact + error, ratio, x, log_gamma(x), rng) for x in draws]
    ratios = [each.from_chain / each.from_proposal for each in found]
    assert np.log(np.mean(ratios)) == pytest.approx(error, abs=0.03)


def test_a_missed_mode_gives_a_ratio_of_zero_and_its_own_mass():
    def density(x):
        return np.logaddexp(*(stats.norm.logpdf(x - at).sum(axis=-1) + at for at in (0, 12)))

    rng = np.random.default_rng(1)
    ratio = DensityRatio(density, fit_proposal(rng.normal(size=(1, 500, 2))))
    draws = rng.normal(12, 1, (1, 120, 2))
    found = compare_with_exact_draws(0, ratio, draws, density(draws), rng)
    assert found.from_chain < 1e-9 and log_missed_mass(0, ratio, draws, rng) == pytest.approx(
        12, abs=0.1
    )
    assert log_missed_mass(0, ratio, draws - 12, rng) is None
    higher = found.of_other_evidence(2)
    assert higher.from_proposal == pytest.approx(found.from_proposal * np.exp(-2))


def test_gradients_give_a_normal_posterior_from_draws_that_cover_a_corner_of_it():
    rng = np.random.default_rng(1)
    root = rng.normal(size=(4, 4)) * [0.1, 1, 1, 10]
    target = stats.multivariate_normal([5, -5, 0, 100], root.T @ root)
    draws = target.mean + rng.uniform(0, 1, (4000, 4)) @ root
    proposal = fit_to_gradients(draws, -np.linalg.solve(target.cov, (draws - target.mean).T).T)
    points, values = proposal.draw(50, rng)
    assert values == pytest.approx(target.logpdf(points), abs=0.01)
    assert values == pytest.approx(proposal.log_density(points))


TARGETS = {
    "skewed": (
        lambda rng: np.log(rng.gamma(1.5, size=(2, 300, 20))),
        log_gamma,
        lambda x: 1.5 - np.exp(x),
        20 * gammaln(1.5),
    ),
    # Its gradients are those of a whole normal, which is twice as much in each coordinate.
    "cut off": (
        lambda rng: np.abs(rng.normal(size=(2, 300, 6))),
        lambda x: np.where(x.min(axis=-1) > 0, stats.norm.logpdf(x).sum(axis=-1), -np.inf),
        lambda x: -x,
        -6 * np.log(2),
    ),
    "kinked": (
        lambda rng: rng.laplace(size=(2, 300, 6)),
        lambda x: -np.abs(x).sum(axis=-1),
        lambda x: -np.sign(x),
        6 * np.log(2),
    ),
}


@pytest.mark.parametrize("name", TARGETS)
def test_gradients_lower_the_error_and_it_matches_the_spread_over_seeds(name):
    draw, density, gradient, exact = TARGETS[name]
    found = {}
    for given in (None, gradient):
        rngs = map(np.random.default_rng, range(60))
        fits = [bridge(x := draw(rng), density(x), density, rng, gradient=given) for rng in rngs]
        errors, reported = np.transpose([(x.estimate - exact, x.mcse) for x, _ in fits])
        assert abs(errors.mean()) < 4 * errors.std() / np.sqrt(60)
        assert 1 / 1.5 < errors.std() / reported.mean() < 1.5
        found[given] = reported.mean()
    assert found[gradient] < 0.8 * found[None]
