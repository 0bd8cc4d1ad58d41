"""The level and power of the second routes, on densities whose integrals are known."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from bfcheck.estimators.cross_check import compare
from bfcheck.evidence.heavy_fit import HeavyFit
from bfcheck.evidence.importance import log_mean_weight
from bfcheck.evidence.necks import first_neck
from bfcheck.evidence.proposal import MixtureProposal, fit_proposal
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.records.evidence import CrossCheck, Evidence, Weights
from bfcheck.stats.local_bias import bias_near
from bfcheck.workflows.integral import integral_premises


@pytest.mark.parametrize(
    ("error", "mcse", "outcome", "least", "most"),
    [
        (0, 0.02, "agrees", 0.98, 1),
        (0, 0.05, "disagrees", 0, 0.002),
        (0, 0.05, "agrees", 0, 0),
        (0.1, 0.02, "agrees", 0, 0.04),
        (0.2, 0.02, "disagrees", 0.99, 1),
    ],
)
def test_agreement_rules_out_an_error_that_matters(error, mcse, outcome, least, most):
    evidence, seconds = Evidence(estimate=error, mcse=0.005), np.random.default_rng(1).normal
    outcomes = [compare(evidence, each, mcse, "smc").outcome for each in seconds(0, mcse, 1000)]
    assert least <= outcomes.count(outcome) / 1000 <= most


@pytest.mark.parametrize(
    ("outcome", "assumed", "status"),
    [
        ("agrees", [], "established"),
        ("too noisy", [], "unknown"),
        ("not run", ["integral"], "assumed"),
        ("disagrees", ["integral"], "violated"),
        (None, [], "unknown"),
    ],
)
def test_only_agreement_establishes_the_premise(outcome, assumed, status):
    check = outcome and CrossCheck(outcome=outcome, by="chains", estimate=1, mcse=0.01)
    weights = Weights(draws=2000, effective=900, effects=60)
    evidence = Evidence(estimate=1, mcse=0.01, weights=weights, cross_check=check)
    assert integral_premises({"H1": evidence}, EstimatorKeys(), assumed)[0].status == status


def test_a_heavy_fit_is_normalised_and_knows_its_gradient():
    rng = np.random.default_rng(1)
    normals = [fit_proposal(rng.normal(at, 1 + at, (1, 200, 3))) for at in range(2)]
    fit = HeavyFit(MixtureProposal(np.array([0.7, 0.3]), normals))
    points = fit.draw(20_000, rng)
    estimate, mcse = log_mean_weight(stats.norm.logpdf(points).sum(1) - fit.log_density(points))
    assert abs(estimate) < 4 * mcse < 0.05
    slopes = (fit.log_density(points[0] + 1e-6 * np.eye(3)) - fit.log_density(points[:1])) / 1e-6
    assert fit.gradient(points[:1])[0] == pytest.approx(slopes, abs=1e-4)


def funnel(points):
    """Its first coordinate is standard normal, and is the log SD of the nine others."""
    scale, others = points[:, 0], points[:, 1:] * np.exp(-points[:, :1])
    squares = (others**2).sum(axis=1)
    values = -(scale**2 + squares) / 2 - 9 * scale - 5 * np.log(2 * np.pi)
    return values, np.c_[squares - 9 - scale, -others * np.exp(-points[:, :1])]


@pytest.mark.parametrize("missed", [0, 0.1, 0.4])
def test_a_walk_finds_the_share_of_a_funnel_that_the_draws_lack(missed):
    rng = np.random.default_rng(1)
    scale = stats.norm.ppf(rng.uniform(missed, 1, (4000, 1)))
    draws = np.c_[scale, np.exp(scale) * rng.standard_normal((4000, 9))]
    neck = first_neck(draws, fit_proposal(draws[np.newaxis]), np.log(1 - missed), funnel, rng)
    if missed:
        assert neck == (0, pytest.approx(missed / (1 - missed), rel=0.25), True)
    else:
        assert neck is None


@pytest.mark.parametrize(("slope", "least", "most"), [(1, 0.92, 1), (0.7, 0, 0.05)])
def test_the_interval_of_a_local_bias_holds_0_only_if_calibrated(slope, least, most):
    rng, covered = np.random.default_rng(1), []
    for _ in range(60):
        log_odds = rng.normal(0, 3, 4000)
        computed, is_model = slope * log_odds, rng.random(4000) < expit(log_odds)
        bias = bias_near(np.abs(computed - 2), computed, is_model, 100, 0.95)
        covered.append(bias.low < 0 < bias.high)
    assert least <= np.mean(covered) <= most
