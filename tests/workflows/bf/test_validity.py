"""`bf` exits 0 only if the comparison is valid. Right values are closed forms or quadrature."""

import json
import math

import numpy as np
import pytest
from scipy import integrate, stats

from bfcheck.base.errors import InputError
from tests import projects
from tests.cases import slow
from tests.linting.programs import DATA, MU, stan

Y, X = np.array(DATA["y"]), np.array(DATA["x"])
MEAN = stan("real mu;", f"{MU} y ~ normal(mu, 1);")
SLOPE = stan("real mu; real b;", f"{MU} b ~ normal(0, 1); y ~ normal(mu + b * x, 1);")
NULL = stan("", "y ~ normal(0, 1);")


def evidence(y, *columns):
    covariance = np.eye(len(y)) + sum(np.outer(each, each) for each in columns)
    return stats.multivariate_normal.logpdf(y, cov=covariance)


def pair(project, null, alternative, own=({}, {}), **keys):
    project.write("h0.stan", null)
    project.write("h1.stan", alternative)
    models = {f"H{at}": {"stan": f"h{at}.stan", "data": data} for at, data in enumerate(own)}
    usual = {"data": DATA, "sampler": {"chains": 4, "warmup": 300}, "estimator": projects.PLAIN}
    project.spec(models=models, **usual | keys)


@pytest.mark.parametrize("keys", [{}, {"lint": False}])
def test_models_of_different_rows_are_refused(project, keys):
    fewer = {"N": 5, "y": Y[1:].tolist(), "x": X[1:].tolist()}
    pair(project, MEAN, SLOPE, ({}, fewer), **keys)
    with pytest.raises(InputError, match="H0 explains 6 values of `y`, and H1 explains 5"):
        project.bf()


def test_the_same_rows_in_another_order_are_compared(project):
    pair(project, MEAN, SLOPE, ({}, {"y": Y[::-1].tolist(), "x": X[::-1].tolist()}))
    result = project.bf()
    exact = evidence(Y, np.ones(6), X) - evidence(Y, np.ones(6))
    assert (result.log_bf["H1"].estimate, result.warnings) == (pytest.approx(exact, abs=0.02), [])
    assert result.data_sources == {
        "audit": ["N", "J", "M"],
        "models.H0": ["y"],
        "models.H1": ["x", "y"],
    }


def test_an_outcome_that_was_logged_for_one_model_is_refused(project):
    logged = {"y": np.log(Y).tolist()}
    pair(project, MEAN.replace("y ~ normal", "y ~ lognormal"), MEAN, ({}, logged))
    with pytest.raises(InputError, match="`y` in H1 are the logarithms"):
        project.bf()


def test_a_likelihood_that_is_switched_off_is_refused(project):
    program = stan("real mu;", f"{MU} if (!prior_only) y ~ normal(mu, 1);")
    pair(project, program, program, ({}, {"prior_only": 1}))
    with pytest.raises(InputError, match="no observation a density when `prior_only` is 1"):
        project.bf()


@pytest.mark.parametrize("key", ["xx", "x_new", "X2"])
def test_a_key_that_may_be_a_slip_is_refused(project, key):
    pair(project, MEAN, SLOPE)
    with pytest.raises(InputError, match=f"`{key}`, which no model uses\nDid you mean `x`"):
        project.bf(data={"y": Y, key: -X})


def test_another_unused_key_is_noted_and_the_sources_are_said(project):
    pair(project, MEAN, SLOPE)
    project.write("observed.json", json.dumps({"y": Y.tolist(), "subject": [1, 2]}))
    done = project.command("bf", "audit.yaml", "--data", "observed.json")
    text = " ".join(done.stdout.split())
    assert done.returncode == 0
    assert "No model uses `subject` from `--data`" in text
    assert "`y` from `--data`; `N`, `J`, `M` and `x` from the audit file" in text


def test_one_models_data_file_beside_the_others_placeholder_is_not_trusted(project):
    pair(project, SLOPE, SLOPE, ({"x": [0] * 6}, {"x": [1, 0] * 3}))
    assert "H1 kept its own" in project.bf(data={"y": -Y, "x": [0] * 6}).warnings[0]


def test_a_missing_jacobian_exits_3_with_the_mended_bayes_factor(project):
    pair(project, MEAN, MEAN.replace("y ~", "log(y) ~"))
    done = project.command("bf", "audit.yaml", "--format", "json")
    exact = evidence(np.log(Y), np.ones(6)) - np.log(Y).sum() - evidence(Y, np.ones(6))
    mended = json.loads(done.stdout)["log_bf_renormalised"]["H1"]
    assert (done.returncode, mended["estimate"]) == (3, pytest.approx(exact, abs=0.02))


def test_one_model_in_two_units_has_a_bayes_factor_of_one(project):
    seconds = stan("real mu;", "mu ~ normal(0, 0.001); 0.001 * y ~ normal(mu, 0.001);")
    pair(project, MEAN, seconds)
    result = project.bf()
    assert result.warnings
    assert result.log_bf_renormalised["H1"].estimate == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("is_reference", [False, True])
def test_a_cut_prior_is_renormalised(project, is_reference):
    cut = MEAN.replace("real mu", "real<lower=1> mu")
    pair(project, *((cut, NULL) if is_reference else (NULL, cut)))
    joint = integrate.quad(lambda mu: stats.norm.pdf(mu) * stats.norm.pdf(Y, mu).prod(), 1, 9)[0]
    exact = math.log(joint / stats.norm.sf(1)) - evidence(Y)
    result = project.bf()
    assert "cut off by its bounds" in result.warnings[0]
    mended = result.log_bf_renormalised["H1"].estimate
    assert mended == pytest.approx(-exact if is_reference else exact, abs=0.03)


@pytest.mark.parametrize(
    ("prior", "advice"),
    [
        ("for (n in 1:N) b ~ normal(0, 1);", "a loop repeats the prior of `b`"),
        ("b ~ normal(0, 1); b ~ normal(0, 2);", "one of several priors"),
        ("b ~ normal(0, 1); b[1] ~ normal(1, 2);", "`b[1]` has one of several priors"),
        ("exp(b) ~ gamma(3, 1);", "has no Jacobian"),
    ],
)
def test_a_fault_that_is_more_than_a_constant_is_not_renormalised(project, prior, advice):
    slopes = stan("real mu; vector[2] b;", f"{MU} {prior} y ~ normal(mu + sum(b) * x, 1);")
    pair(project, MEAN, slopes)
    result = project.bf()
    assert advice in result.warnings[0] and "target +=" not in result.warnings[0]
    assert not result.log_bf_renormalised


def test_the_error_of_a_renormalised_bayes_factor_includes_that_of_the_integration(project):
    kernel = "target += sum(-1.5 * log(y) - square(y - m) ./ (2 * square(m) * y));"
    wald = stan("real<lower=0> m;", f"m ~ exponential(1); {kernel}")
    y = [0.05, 0.1, 0.08, 0.1, 0.06, 0.9]
    pair(project, wald.replace(kernel, "y ~ exponential(m);"), wald, data=DATA | {"y": y})
    result = project.bf()
    mended = result.log_bf_renormalised["H1"]
    missed = result.log_bf["H1"].estimate - mended.estimate - 3 * math.log(2 * math.pi)
    assert abs(missed) < 1e-4 and result.log_bf["H1"].mcse < mended.mcse


def test_a_constant_that_all_models_lack_is_said(project):
    cut = MEAN.replace("real mu", "real<lower=0> mu")
    pair(project, cut, cut.replace("(mu, 1)", "(mu, 2)"))
    result = project.bf()
    assert not result.warnings
    advice = "each log evidence is off by it. Mend it in every model or in none."
    assert all(each.status == "established" for each in result.premises if each.name != "integral")
    assert any(advice in each.message for each in project.lint().findings)


def test_a_random_walk_with_no_level_has_no_bayes_factor(project):
    walk = stan("vector[N] u;", "u[2:N] - u[1:(N - 1)] ~ normal(0, 0.3); y ~ normal(u, 1);")
    pair(project, MEAN, walk)
    result = project.bf()
    assert "common level of `u[1]`" in result.warnings[0] and not result.log_bf_renormalised
    pair(project, walk.replace("0.3", "0.6"), walk)
    assert not project.bf().warnings


@pytest.mark.parametrize(
    "model",
    [
        "w ~ von_mises(atan2(m[2], m[1]), 1);",
        slow("""target += sum(m[1] * cos(w) + m[2] * sin(w))
        - N * log(2 * pi() * modified_bessel_first_kind(0, 1.0));"""),
    ],
)
def test_a_direction_with_no_prior_is_named(project, model):
    pair(project, stan("", "w ~ uniform(-pi(), pi());"), stan("unit_vector[2] m;", model))
    joint = integrate.quad(lambda m: stats.vonmises.pdf(DATA["w"], 1, m).prod(), -np.pi, np.pi)[0]
    result = project.bf()
    assert "unit vector `m`" in result.warnings[0]
    exact = math.log(joint) + 5 * math.log(2 * np.pi)
    assert result.log_bf_renormalised["H1"].estimate == pytest.approx(exact, abs=0.03)


def test_data_that_every_model_ignores_show_in_bf_and_in_the_verdict(project):
    projects.normal(project, data={"N": 40, "J": 4}, gate={"tolerance": 3}, simulations=30)
    for file in ("h0.stan", "h1.stan"):
        project.edit(file, "int N;", "int N; int J;")
        project.edit(file, "(y |", "(y[1:J] |")
    result = project.run()
    assert result.verdict == "inconclusive"
    assert "use 4 of the 40 observations" in result.summary[-1]
    assert "use 4 of the 40" in project.bf(data={"y": np.linspace(-1, 2, 40)}).warnings[0]


def test_a_first_lag_that_every_model_skips_is_counted_and_trusted(project):
    series = stan("real mu;", f"{MU} y[2:N] ~ normal(mu * y[1:(N - 1)], 1);")
    pair(project, stan("", "y[2:N] ~ normal(0, 1);"), series)
    result = project.bf()
    assert not result.warnings and "use 5 of the 6" in result.cautions[0]
    exact = evidence(Y[1:], Y[:-1]) - evidence(Y[1:])
    assert result.log_bf["H1"].estimate == pytest.approx(exact, abs=0.02)


def test_a_sign_that_is_summed_out_is_no_fault(project):
    model = """mu ~ exponential(1); target += log(0.5);
    target += log_sum_exp(normal_lpdf(y | mu, 1), normal_lpdf(y | -mu, 1));"""
    pair(project, NULL, stan("real<lower=0> mu;", model))
    joint = integrate.quad(lambda mu: stats.laplace.pdf(mu) * stats.norm.pdf(Y, mu).prod(), -9, 9)
    result = project.bf()
    assert not result.warnings
    assert result.log_evidence["H1"].estimate == pytest.approx(math.log(joint[0]), abs=0.02)


def test_without_lint_what_was_not_measured_is_assumed(project):
    pair(project, NULL, MEAN, lint=False)
    statuses = {each.name: each.status for each in project.bf().premises}
    assert statuses == dict.fromkeys(statuses, "assumed") | {"sample_space": "established"}
