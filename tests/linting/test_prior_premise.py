"""The premise `prior`, against closed forms."""

import math

import numpy as np
import pytest

from tests.cases import slow_except
from tests.linting.programs import BOTH, DATA, MU, NORMAL, SIGMA, found, lint, normal, stan

LOG2 = math.log(2)
FAR = "normal_lpdf(b | -60, 1), normal_lpdf(b | 60, 1)"
ROOT = "0.5 * log(2 * pi())"
MASSES = {
    "distant_components": ("real b;", f"target += log_mix(0.3, {FAR});", 0),
    "distant_components_of_weight_1": ("real b;", f"target += log_sum_exp({FAR});", LOG2),
    "distant_components_by_hand": (
        "real b;",
        f"target += log(exp(-0.5 * square(b - 20)) + exp(-0.5 * square(b + 20))) - {ROOT};",
        LOG2,
    ),
    "distant_branches": (
        "real b;",
        "if (b < 0) target += normal_lpdf(b | -60, 1); else target += normal_lpdf(b | 60, 1);",
        LOG2,
    ),
    "distant_components_of_a_vector": (
        "vector[J] b;",
        f"target += log_sum_exp({FAR});",
        LOG2,
    ),
    "folded": ("real b;", "target += normal_lpdf(abs(b) | 30, 1);", LOG2),
    "non_local": ("real b;", "target += normal_lpdf(b | 0, 1) + 2 * log(abs(b));", 0),
    "non_local_with_a_scale": (
        "real b;",
        "target += normal_lpdf(b | 0, sigma) + log(square(b / sigma));",
        0,
    ),
    "rejection": (
        "real b;",
        'if (abs(b) < 1) reject("small"); b ~ normal(0, 1);',
        math.log(math.erfc(math.sqrt(0.5))),
    ),
    "rejection_of_two": (
        "real a; real b;",
        'if (a * b < 0) reject("signs"); a ~ normal(0, 1); b ~ normal(0, 1);',
        -LOG2,
    ),
    "branch_on_a_parent": (
        "real b;",
        "b ~ normal(0, 1); if (mu > 0) target += normal_lpdf(b | 0, 1);",
        math.log(0.5 + 0.25 / math.sqrt(math.pi)),
    ),
    "ordered": ("array[2] ordered[J] c;", "for (m in 1:2) c[m] ~ normal(0, 1);", -2 * math.log(6)),
    "ordered_with_own_means": (
        "ordered[2] c;",
        "c[1] ~ normal(0, 1); c[2] ~ normal(1, 1);",
        math.log(math.erfc(-0.5) / 2),
    ),
    "implicit_uniforms": ("real<lower=1, upper=4> a; simplex[4] p;", "", math.log(3 / 6)),
    "cut_by_a_parent": ("real<lower=0> b;", "b ~ normal(mu, 0.1);", -LOG2),
    "vague": ("real<lower=0> b;", "target += gamma_lpdf(b^-2 | 0.001, 0.001) - 3 * log(b);", -LOG2),
    "thousands": ("vector<lower=0>[4000] b;", "b ~ lognormal(mu, sigma); target += 1;", 1),
    "thousands_in_a_series": (
        "vector[3000] b;",
        "b[1] ~ normal(0, 1); b[2:3000] - b[1:2999] ~ normal(0, sigma);",
        0,
    ),
}


def statuses(result):
    return {each.status for each in result.premises if each.name == "prior"}


@pytest.mark.parametrize("name", slow_except(["distant_components_of_weight_1"], MASSES))
def test_the_mass_of_every_piece_counts(project, name):
    parameters, priors, log_mass = MASSES[name]
    result = lint(project, normal(parameters, priors), constants="full")
    assert result.log_prior_mass["H1"].estimate == pytest.approx(log_mass, abs=0.035)
    assert (statuses(result) == {"established"}) == (log_mass == 0)


@pytest.mark.slow
def test_pieces_that_the_tracer_cannot_draw_are_unknown(project):
    near, far = (f"-square(square(b[1] - {at}) + square(b[2]))" for at in (0, 40))
    prior = f"target += log_sum_exp({near}, {far});"
    result = lint(project, normal("vector[M] b;", prior), constants="full")
    assert "H1" not in result.log_prior_mass
    assert statuses(result) == {"established", "unknown"}


JEFFREYS = "target += -log(sigma);"
SLOPE, EFFECT = "real mu; real b;", "real d;"
D = "d ~ normal(0, 1);"
U = "u ~ normal(0, 1);"
GAIN = "real<lower=0> gain;", "gain ~ lognormal(log(100), 0.1);"
BINARY = "censored ~ bernoulli"


def located(likelihood, parameters="", priors=""):
    return stan(f"{BOTH} {parameters}", f"{JEFFREYS} {priors} {likelihood}")


def regression(mean, parameters="", priors=""):
    return located(f"y ~ normal({mean}, sigma);", f"real b; {parameters}", priors)


NULL = located(NORMAL)
BY_HAND = "target += -N * log(sigma) - N * 0.5 * log(2 * pi());"
ALIKE = {
    "jzs": (NULL, located("y ~ normal(mu + d * sigma, sigma);", EFFECT, "d ~ cauchy(0, 0.707);")),
    "jzs_scaled": (
        NULL,
        located("y ~ normal(mu + d * x, sigma);", EFFECT, "d ~ cauchy(0, sigma);"),
    ),
    "jzs_by_hand": (
        NULL,
        located(
            f"{BY_HAND} for (n in 1:N) target += -0.5 * square((y[n] - mu - d * x[n]) / sigma);",
            EFFECT,
            f"target += -0.5 * square(d / sigma) - log(sigma) - {ROOT};",
        ),
    ),
    "effect_outside_an_interval": (
        NULL,
        located("y ~ normal(mu + d * x, sigma);", "real<lower=1, upper=2> d;"),
    ),
    "coefficients": (regression("mu + b * x"), regression("mu + b * x + d * w", EFFECT, D)),
    "student": (
        NULL,
        located("y ~ student_t(nu, mu, sigma);", "real<lower=1> nu;", "nu ~ pareto(1, 1);"),
    ),
    "student_4": (NULL, located("y ~ student_t(4, mu, sigma);")),
    "laplace_regression": (
        regression("mu + b * x"),
        located("y ~ double_exponential(mu + b * x, sigma);", "real b;"),
    ),
    "lognormal_and_gamma": (
        stan(BOTH, f"{SIGMA} y ~ lognormal(mu, sigma);"),
        stan("real mu; real<lower=0> a;", "a ~ gamma(2, 1); y ~ gamma(a, a / exp(mu));"),
    ),
    "logistic": (
        stan("real mu;", f"{BINARY}_logit(mu);"),
        stan(
            f"{EFFECT} real mu;",
            f"{D} for (n in 1:N) censored[n] ~ bernoulli(inv_logit(mu + d * x[n]));",
        ),
    ),
    "overdispersed": (
        stan("real mu;", "k ~ poisson_log(mu);"),
        stan("real mu; real<lower=0> a;", "a ~ gamma(2, 1); k ~ neg_binomial_2_log(mu, a);"),
    ),
    "cutpoints": (
        stan("ordered[J] c;", "rating ~ ordered_logistic(0 * x, c);"),
        stan(f"ordered[J] c; {EFFECT}", f"{D} rating ~ ordered_logistic(d * x, c);"),
    ),
    "cutpoints_and_groups": (
        stan("ordered[J] c;", "rating ~ ordered_logistic(0 * x, c);"),
        stan("ordered[J] c; vector[J] u;", f"{U} rating ~ ordered_logistic(u[g], c);"),
    ),
    "factor_of_a_jeffreys_scale": (NULL, located("y ~ normal(mu, gain * sigma);", *GAIN)),
    "proportional_effect": (NULL, located("y ~ normal(mu * exp(d * x), sigma);", EFFECT, D)),
    "centred_hierarchy": (
        stan("real mu;", "y ~ normal(mu, se);"),
        stan(f"vector[N] a; {BOTH}", f"{SIGMA} a ~ normal(mu, sigma); y ~ normal(a, se);"),
    ),
    "one_sided_bounds": tuple(
        stan(
            f"real<upper=U> mu; real<lower=L> sigma; {EFFECT}",
            f"{D} y ~ normal(mu + {effect} * x, sigma);",
        )
        for effect in ("0", "d")
    ),
    "haldane": tuple(
        stan(
            f"real<lower=0, upper=1> p; {EFFECT}",
            f"{D} target += -log(p) - log1m(p); {BINARY}_logit(logit(p) + {effect} * x);",
        )
        for effect in ("0", "d")
    ),
    "covariance": tuple(
        stan(
            f"cov_matrix[M] S; {EFFECT}",
            f"{D} target += -1.5 * log_determinant(S);"
            f" for (n in 1:N) [y[n], w[n]]' ~ multi_normal([{effect}, 0]', S);",
        )
        for effect in ("0", "d")
    ),
    "level_of_a_random_walk": tuple(
        stan(
            f"vector[N] u; {EFFECT}",
            f"{D} u[2:N] - u[1:(N - 1)] ~ normal(0, 1); y ~ normal(u + {effect} * x, 1);",
        )
        for effect in ("0", "d")
    ),
}
UNLIKE = {
    "link": (NULL, located("y ~ lognormal(mu, sigma);"), "mu"),
    "predictor": (regression("mu + b * x"), regression("mu + b * x / 10"), "b"),
    "other_predictor": (regression("mu + b * x"), regression("mu + b * w"), "b"),
    "tenfold": (NULL, located("y ~ normal(10 * mu + d * x, sigma);", EFFECT, D), "mu"),
    "gain": (NULL, located("y ~ normal(gain * mu, sigma);", *GAIN), "mu"),
    "gain_of_a_regression": (
        regression("mu + b * x"),
        regression("gain * (mu + b * x)", *GAIN),
        "mu",
    ),
    "gain_of_a_flat_scale": (
        stan(BOTH, NORMAL),
        stan(f"{BOTH} {GAIN[0]}", f"{GAIN[1]} y ~ normal(mu, gain * sigma);"),
        "sigma",
    ),
    "gain_of_each_group": (
        NULL,
        located("y ~ normal(mu * exp(u[g]), sigma);", "vector[J] u;", "u ~ normal(4, 1);"),
        "mu",
    ),
    "tenfold_student": (NULL, located("y ~ student_t(4, 10 * mu, sigma);"), "mu"),
    "probit": (
        stan("real mu;", f"{BINARY}_logit(mu);"),
        stan("real mu;", f"{BINARY}(Phi(mu));"),
        "mu",
    ),
    "variance": (stan(BOTH, NORMAL), stan(BOTH, "y ~ normal(mu, sqrt(sigma));"), "sigma"),
    "jeffreys_variance": (NULL, located("y ~ normal(mu, sqrt(sigma));"), "sigma"),
    "precision": (stan(BOTH, NORMAL), stan(BOTH, "y ~ normal(mu, inv_sqrt(sigma));"), "sigma"),
    "spread_of_effects": (
        stan(f"{BOTH} vector[N] z;", f"{MU} z ~ normal(0, 1); y ~ normal(mu + sigma * z, se);"),
        stan(f"{BOTH} vector[N] z;", f"{MU} z ~ normal(0, 1); y ~ normal(mu + 9 * sigma * z, se);"),
        "sigma",
    ),
}


@pytest.mark.parametrize("name", slow_except(["student_4"], ALIKE))
def test_an_improper_prior_in_the_same_role_cancels(project, name):
    null, effect = ALIKE[name]
    result = lint(project, effect, null, constants="full")
    assert statuses(result) == {"established"}, result.premises


@pytest.mark.parametrize("name", slow_except([], UNLIKE))
def test_a_shared_name_is_not_a_shared_role(project, name):
    null, effect, parameter = UNLIKE[name]
    result = lint(project, effect, null, constants="full")
    assert statuses(result) == {"unknown"}
    findings = found(result, "flat_prior")
    assert f"`{parameter}`" in findings[0].message
    assert all(each.casts_doubt for each in findings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["one_sided_bounds", "haldane", "covariance", "level_of_a_random_walk"]
)
def test_the_rest_of_an_improper_prior_is_measured(project, name):
    null, effect = ALIKE[name]
    result = lint(project, effect.replace("real d;", "real<lower=0> d;"), null, constants="full")
    assert found(result, "prior_mass", "error")[0].log_bf_shift == pytest.approx(-LOG2, abs=0.03)


@pytest.mark.slow
def test_the_rest_may_not_vary_with_an_improper_parameter(project):
    prior = "d ~ normal(mu, 1); target += log(2);"
    effect = located("y ~ normal(mu + d * x, sigma);", "real<lower=0> d;", prior)
    result = lint(project, effect, NULL, constants="full")
    assert "violated" in statuses(result)


@pytest.mark.slow
def test_no_note_says_that_it_cancels_beside_an_error(project):
    result = lint(project, stan(BOTH, NORMAL), NULL)
    assert [each.severity for each in found(result, "flat_prior")] == ["error"]


Y = [0.613, 1.942, 0.837, 2.471, 1.218, 0.526]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("value", "status"),
    [
        (np.mean(Y), "violated"),
        (np.std(Y, ddof=1), "violated"),
        (max(Y), "violated"),
        (round(np.mean(Y), 2), "unknown"),
        (round(np.median(Y), 2), "unknown"),
        (1, "established"),
        (0.5, "established"),
        (2.5, "established"),
    ],
)
def test_a_summary_of_the_outcome_is_no_prior_knowledge(project, value, status):
    program = normal("real b;", "b ~ normal(0, width);")
    result = lint(project, program, data=DATA | {"y": Y, "width": float(value)}, constants="full")
    assert statuses(result) == {"established", status}


def bf(project, null, effect, data, code):
    project.write("h0.stan", null)
    project.write("h1.stan", effect)
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, data=data, constants="full")
    return project.result("bf", "audit.yaml", code=code)


EIGHT = {"N": 8, "y": [0.42, -0.1, 0.55, 0.31, 0.9, 0.05, 0.47, 0.66]}
AT_ZERO = "data { int N; vector[N] y; } model { y ~ normal(0, 0.5); }"
IN_A_RANGE = """data { int N; vector[N] y; vector[2] span; }
parameters { real<lower=span[1], upper=span[2]> mu; }
model {
  target += beta_lpdf((mu - span[1]) / (span[2] - span[1]) | 2, 2) - log(span[2] - span[1]);
  y ~ normal(mu, 0.5);
}"""
OUTSIDE = """data { int N; vector[N] y; }
parameters { real mu; }
model {
  if (abs(mu) < 0.2) target += negative_infinity();
  target += normal_lpdf(mu | 0, 1) - log(2) - normal_lccdf(0.2 | 0, 1);
  y ~ normal(mu, 0.5);
}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("effect", "more", "log_bf"),
    [(IN_A_RANGE, {"span": [-0.5, 1.5]}, 1.515), (OUTSIDE, {}, 0.861)],
    ids=["range_as_data", "outside_an_interval"],
)
def test_correct_priors_give_the_bayes_factor_of_quadrature(project, effect, more, log_bf):
    result = bf(project, AT_ZERO, effect, EIGHT | more, code=0)
    assert result["log_bf"]["H1"]["estimate"] == pytest.approx(log_bf, abs=0.03)


@pytest.mark.slow
def test_half_normals_beside_flat_cutpoints_lack_their_constants(project):
    effect = stan(
        "ordered[J] c; real<lower=0> a; real<lower=0> b;",
        "a ~ normal(0, 1); b ~ normal(0, 1); rating ~ ordered_logistic(a * x + b * w, c);",
    )
    result = lint(project, effect, ALIKE["cutpoints"][0], constants="full")
    assert found(result, "prior_mass", "error")[0].log_bf_shift == pytest.approx(-2 * LOG2)


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1, 1000])
def test_normal_against_lognormal_is_flagged_in_any_unit(project, unit):
    data = DATA | {"y": [unit * each for each in Y]}
    result = lint(project, UNLIKE["link"][1], NULL, data=data, constants="full")
    assert statuses(result) == {"unknown"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prior", "rules"), [("uniform(0, L)", ["outcome_prior"]), ("exponential(2)", [])]
)
def test_the_minimum_as_data_may_bound_a_shift_but_not_scale_its_prior(project, prior, rules):
    null = stan("", "y ~ exponential(3);")
    effect = stan("real<lower=0, upper=L> shift;", f"shift ~ {prior}; y - shift ~ exponential(3);")
    data = DATA | {"y": [0.61, 0.45, 0.92, 0.53, 0.74, 0.8], "L": 0.45}
    result = lint(project, effect, null, data=data, constants="full")
    assert [each.rule for each in result.errors] == rules
    assert (statuses(result) == {"established"}) == (not rules)


@pytest.mark.slow
def test_a_prior_may_not_read_the_outcome_of_a_hand_written_likelihood(project):
    model = "rate ~ gamma(2, 1 / sd(y)); target += N * log(rate) - rate * sum(y);"
    program = stan("real<lower=0> rate;", model)
    errors = lint(project, program, program, constants="full").errors
    assert {each.rule for each in errors} == {"outcome_prior"}


@pytest.mark.slow
@pytest.mark.parametrize("constant", [0, math.log(2)])
def test_a_prior_ends_where_the_likelihood_refuses_its_arguments(project, constant):
    shares = "real<lower=0, upper=1> a; real<lower=0, upper=1> b;"
    program = stan(shares, f"target += {constant}; k[2:4] ~ multinomial([a, b, 1 - a - b]');")
    partner = stan("", "k[2:4] ~ multinomial([0.3, 0.3, 0.4]');")
    result = lint(project, program, partner, constants="full")
    assert result.log_prior_mass["H1"].estimate == pytest.approx(constant - math.log(2), abs=0.05)
    assert all("does not allow" in each.message for each in result.errors)
    assert bool(result.errors) == (not constant)
