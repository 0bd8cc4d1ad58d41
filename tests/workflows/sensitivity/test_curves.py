"""Curves against R's BayesFactor, closed forms and quadrature."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from tests import projects
from tests.cases import slow
from tests.helpers import AUDITS

SCALES = [0.25, 0.5, 1, 2, 4]
# ttestBF(y, rscale = scale / sqrt(2)) of BayesFactor 0.9.12, and with nullInterval = c(0, Inf).
BY_BAYES_FACTOR = {
    "H1": [2.0353, 2.5167, 2.8483, 2.8912, 2.5875],
    "H+": [2.7078, 3.2023, 3.5385, 3.5829, 3.2796],
}
MEANS = norm.ppf((np.arange(500) + 0.5) / 500, 0, 0.5)
SENSITIVITY = ("sensitivity", "audit.yaml")


def estimates(curve, model="H1"):
    return [point["log_bf"][model]["estimate"] for point in curve["points"]]


def by_quadrature(density, low=-20, high=20):
    """The log BF of `mean_test` under a prior that need not be normalised."""
    total, count = sum(projects.OBSERVED), len(projects.OBSERVED)
    joint = quad(lambda x: density(x) * np.exp(total * x - count * x**2 / 2), low, high)[0]
    return np.log(joint / quad(density, low, high)[0])


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["embedded", pytest.param("cmdstan", marks=pytest.mark.cmdstan)])
def test_the_sleep_data_give_the_curves_of_bayes_factor(project, engine):
    found = project.result("sensitivity", AUDITS / "sleep.yaml", "--engine", engine)
    assert [(x["model"], x["name"]) for x in found["curves"]] == [("H1", "delta"), ("H+", "delta")]
    for curve, (model, expected) in zip(found["curves"], BY_BAYES_FACTOR.items(), strict=True):
        assert [point["value"] for point in curve["points"]] == SCALES
        assert estimates(curve, model) == pytest.approx(expected, abs=0.03)
    holding, _, changing = found["conclusion"].partition("; but ")
    assert "against H0 holds" in holding and changing.startswith("the BF of H+ over H1 runs")


def test_a_conclusion_that_changes_is_said_to(project):
    projects.mean_test(project)
    found = project.result(*SENSITIVITY, "--scales", "1/2, 1, 40")
    (curve,) = found["curves"]
    assert estimates(curve) == pytest.approx(
        projects.log_bf_of_mean(np.array([0.5, 1, 40])), abs=0.01
    )
    assert found["holds"] is False and "(evidence for H0)" in found["conclusion"]
    assert [point["is_as_given"] for point in curve["points"]] == [False, True, False]
    assert curve["points"][1]["log_bf"] == project.result("bf", "audit.yaml")["log_bf"]


def test_the_conclusion_covers_the_prior_as_given(project):
    projects.mean_test(project, "mu ~ normal(0, 40);", estimator=projects.PLAIN)
    assert project.result(*SENSITIVITY, "--scales", "1,2")["holds"] is True
    found = project.result(*SENSITIVITY, "--scales", "0.01,0.02")
    assert len(found["curves"][0]["points"]) == 2 and found["holds"] is False


@pytest.mark.parametrize(
    ("parameters", "prior", "density", "low", "is_measured"),
    [
        (
            "real<lower=0> mu;",
            "target += normal_lpdf(mu | 0.5, 0.5) + 0.172754;",
            lambda x, k: norm.pdf(x, 0.5, 0.5 * k),
            0,
            False,
        ),
        (
            "real mu;",
            "mu ~ normal(0, 1); target += log1p(square(mu)) - log(2);",
            lambda x, k: norm.pdf(x, 0, k) * (1 + x**2),
            -20,
            True,
        ),
        slow(
            "real m; real<lower=0> mu;",
            "m ~ normal(0, 0.5); target += normal_lpdf(mu | m, 1) - normal_lccdf(0 | m, 1);",
            lambda x, k: np.mean(norm.pdf(x, MEANS, k) / norm.sf(0, MEANS, k)),
            0,
            False,
        ),
        slow(
            "real a; real<lower=a> mu;",
            "a ~ normal(1, 1); mu ~ normal(0, 1); target += 1.428158;",
            lambda x, k: norm.pdf(x, 0, k) * norm.cdf(x, 1, 1),
            -20,
            True,
        ),
    ],
)
def test_a_cut_prior_stays_normalised(project, parameters, prior, density, low, is_measured):
    keys = {"estimator": projects.PLAIN, "sampler": {"adapt_delta": 0.95}}  # A bound is steep.
    projects.mean_test(project, prior, parameters, **keys)
    found = project.result(*SENSITIVITY, "--prior", "H1.mu", "--scales", "0.3,3")
    expected = [by_quadrature(lambda x, k=k: density(x, k), low) for k in (0.3, 3)]
    assert estimates(found["curves"][0]) == pytest.approx(expected, abs=0.03)
    assert any("by measuring" in note for note in found["notes"]) == is_measured


def test_a_scale_in_the_data_need_not_be_in_the_table(project):
    projects.mean_test(project, "mu ~ normal(0, width);", data="real width;")
    project.write("data.csv", "\n".join(map(str, ["y", *projects.OBSERVED])))
    project.edit("h0.stan", "real width;", "")
    files = ("h0.stan", "h1.stan", "--data", "data.csv")
    (curve,) = project.result("sensitivity", *files, "--vary", "h1.width=0.2,2")["curves"]
    assert (curve["model"], curve["name"], curve["points"][0]["value"]) == ("h1", "width", 0.2)
    expected = projects.log_bf_of_mean(np.array([0.2, 2]))
    assert estimates(curve, "h1") == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_a_value_under_which_a_constant_is_wrong_is_marked(project):
    prior = "target += normal_lpdf(mu | 0.5, width) + 0.172754;"
    projects.mean_test(project, prior, "real<lower=0> mu;", "real width;")
    found = project.result(*SENSITIVITY, "--vary", "width=0.5,2", code=3)
    right, wrong = found["curves"][0]["points"]
    assert not right["warnings"] and "log mass" in wrong["warnings"][0] and found["holds"] is None
    printed = project.command(*SENSITIVITY, "--vary", "width=0.5,2").stdout
    assert "WARNING\n" in printed and "At `width` = 2:" in printed


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ["bridge", "smc"])
def test_a_fit_that_fails_costs_only_its_point(project, estimator):
    prior = 'mu ~ normal(0, width); if (width > 5) reject("too wide");'
    projects.mean_test(project, prior, "real mu;", "real width;", estimator=estimator)
    found = project.result(*SENSITIVITY, "--vary", "width=1,2,9", code=3)
    expected = projects.log_bf_of_mean(np.array([1, 2]))
    *fitted, failed = estimates(found["curves"][0])
    assert fitted == pytest.approx(expected, abs=0.1) and failed is None
    assert "the fit failed" in found["warnings"][0] and "1 marked point" in found["conclusion"]


def test_another_estimator_gets_the_varied_data(project):
    projects.cheap(project, data={"distance": 1, "bias": 0, "y": 2})
    (curve,) = project.result(*SENSITIVITY, "--vary", "distance=1,2")["curves"]
    assert estimates(curve) == [1.5, 2] and curve["model"] is None
    assert estimates(project.result(*SENSITIVITY, "--vary", "bias=0,1")["curves"][0]) == [1.5, 2.5]
    assert "use `--vary`" in project.refusal(*SENSITIVITY)


def test_data_that_nothing_uses_give_no_conclusion(project):
    projects.cheap(project, data={"distance": 1, "bias": 0, "y": 2, "width": 1})
    found = project.result(*SENSITIVITY, "--vary", "width=1,2", code=3)
    assert found["holds"] is None and "exactly the same" in found["warnings"][0]
    projects.mean_test(project, "real variance = width^2; mu ~ normal(0, 1);", data="real width;")
    assert "depends on it" in project.refusal(*SENSITIVITY, "--vary", "width=1,2")


def test_a_rescaled_matrix_is_shown_with_its_factor(project):
    prior = "matrix[1, 1] V = [[1]]; [mu]' ~ multi_normal([0]', V);"
    projects.mean_test(project, prior, estimator=projects.PLAIN)
    (point,) = project.result(*SENSITIVITY, "--scales", "3")["curves"][0]["points"]
    assert point["prior"].endswith("9 * V)")
    assert point["log_bf"]["H1"]["estimate"] == pytest.approx(projects.log_bf_of_mean(3), abs=0.01)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--prior H1.m", "Did you mean `H1.mu`?"),
        ("--prior H0.mu", "H0 has no parameter `mu`"),
        ("--prior H2.mu", "`H2` is none of the models"),
        ("--vary y=1,2", "it is an array"),
        ("--vary sd=1,2", "no model has the data `sd`"),
        ("--vary 1,2", "needs a name"),
        ("--scales 0,5", "decimal sign"),
        ("--scales wide", "not a number"),
        ("--threshold 0.1", "above 1"),
    ],
)
def test_a_mistaken_option_is_explained(project, options, words):
    projects.mean_test(project)
    assert words in project.refusal(*SENSITIVITY, *options.split())
