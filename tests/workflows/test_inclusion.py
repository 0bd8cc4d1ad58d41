"""Inclusion Bayes factors, on the shipped meta-analysis and with exact evidence."""

import numpy as np
import pytest
from scipy.integrate import trapezoid
from scipy.stats import norm

from bfcheck.base.errors import InputError
from tests import projects
from tests.helpers import AUDITS, failed_checks

META = AUDITS / "meta_analysis.yaml"
SETS = {"effect": np.array([0, 1, 0, 1], bool), "heterogeneity": np.array([0, 0, 1, 1], bool)}
THREE_MEANS = """
MEANS = {"low": -2, "zero": 0, "high": 2}


def simulate(model, data, rng):
    return {"data": {"y": rng.normal(MEANS[model])}}


def evidence(data, rng):
    return {x: data["bias"] * abs(m) - (data["y"] - m) ** 2 / 2 for x, m in MEANS.items()}
"""


def by_quadrature(priors=(0.25,) * 4, mu_scale=0.3, tau_scale=0.2):
    effects, variances = np.loadtxt(AUDITS / "data" / "expectancy.csv", delimiter=",", skiprows=1).T
    mu, tau = np.linspace(-1, 1, 501), np.linspace(0, 1.2, 301)
    grid = norm.pdf(effects, mu[:, None, None], np.sqrt(variances + tau[:, None] ** 2)).prod(axis=2)
    by_tau = grid[250], trapezoid(grid.T * norm.pdf(mu, 0, mu_scale), mu)
    random = [trapezoid(2 * each * norm.pdf(tau, 0, tau_scale), tau) for each in by_tau]
    evidence, priors = np.array([by_tau[0][0], by_tau[1][0], *random]), np.array(priors)
    return {
        name: np.log(
            np.average(evidence[x], weights=priors[x])
            / np.average(evidence[~x], weights=priors[~x])
        )
        for name, x in SETS.items()
    }


def estimates(found):
    return {name: each["estimate"] for name, each in found["inclusion"].items()}


def test_the_meta_analysis_matches_quadrature(project):
    found = project.result("bf", META)
    assert estimates(found) == pytest.approx(by_quadrature(), abs=0.015)
    assert all(0.0005 < each["mcse"] < 0.01 for each in found["inclusion"].values())


@pytest.mark.slow
def test_unequal_priors_weigh_the_models_and_the_errors_are_right(project):
    priors = (0.1, 0.5, 0.3, 0.1)
    models = {
        name: {"stan": str(AUDITS.parent / "stan" / f"meta_{name.lower()}.stan"), "prior": prior}
        for name, prior in zip(("FE0", "FE1", "RE0", "RE1"), priors, strict=True)
    }
    data, quick = str(AUDITS / "data" / "expectancy.csv"), {"modes": "off", "cross_check": False}
    sets = {"effect": ["FE1", "RE1"]}
    project.spec(models=models, data=data, inclusion=sets, estimator=quick, lint=False)
    found = [project.bf(overrides={"seed": seed}).inclusion["effect"] for seed in range(12)]
    scores = [(each.estimate - by_quadrature(priors)["effect"]) / each.mcse for each in found]
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.8


@pytest.mark.slow
def test_their_curves_match_quadrature(project):
    curves = project.result("sensitivity", META, "--scales", "0.5,3")["curves"]
    for curve, scale, given in zip(curves, ("mu_scale", "tau_scale"), (0.3, 0.2), strict=True):
        for point in curve["points"]:
            expected = by_quadrature(**{scale: given * point["value"]})
            assert estimates(point) == pytest.approx(expected, abs=0.02)


def three_means(project, bias=0, **keys):
    keys = {"models": ["zero", "low", "high"], "inclusion": {"shift": ["low", "high"]}} | keys
    projects.cheap(project, THREE_MEANS, bias, **keys)


@pytest.mark.slow
@pytest.mark.parametrize(("bias", "fails"), [(0, False), (0.5, True)])
def test_an_audit_tests_their_calibration(project, bias, fails):
    three_means(project, bias, simulations=1000)
    result = project.run()
    assert {x.name for x in result.checks if x.subject == "shift"} == {"miscalibration", "brier"}
    assert (("miscalibration", "shift") in failed_checks(result)) == fails
    assert result.verdict == ("fail" if fails else "pass")


def test_adding_the_key_keeps_the_stored_simulations(project):
    three_means(project, inclusion={})
    project.run()
    three_means(project)
    assert "shift" in {check.subject for check in project.run().checks}
    assert len(list(project.folder.glob("run/*simulations-*"))) == 1


def test_a_design_counts_their_evidence(project):
    three_means(project)
    (found,) = project.result("design", "audit.yaml", "--simulations", 3000)["designs"]
    limit = np.arccosh(10 * np.exp(2)) / 2  # The Bayes factor is cosh(2y) / exp(2).
    shares = {
        name: each["correct"]["estimate"] for name, each in found["inclusion"]["shift"].items()
    }
    expected = {"zero": 0, "low": norm.sf(limit - 2), "high": norm.sf(limit - 2)}
    assert shares == pytest.approx(expected, abs=0.05)
    alone = found["pairs"]["high"]["zero"]["correct"]["estimate"]
    assert alone == pytest.approx(norm.cdf(1 - np.log(10) / 2), abs=0.05)


@pytest.mark.parametrize(
    ("members", "words"),
    [(["lo"], "Did you mean `low`"), ([], "no model"), (["zero", "low", "high"], "every model")],
)
def test_a_set_that_compares_nothing_is_refused(project, members, words):
    three_means(project, inclusion={"shift": members})
    with pytest.raises(InputError, match=words) as refusal:
        project.load()
    assert refusal.value.line
