import math
import re

import pytest
from scipy.integrate import quad
from scipy.stats import norm

from tests.cases import slow, slow_except
from tests.helpers import AUDITS
from tests.linting.correct import AMBIGUOUS, MEASURED, PRIORS
from tests.linting.faulty import LOG_2, ON_C, UNNORMALISED, only_error
from tests.linting.programs import (
    BOTH,
    MU,
    NORMAL,
    SIGMA,
    SIMULATOR,
    line_of,
    lint,
    normal,
    stan,
    unknown_priors,
)

QUICK = ["interval", "ordered", "implicit_dirichlet"]


@pytest.mark.parametrize("name", slow_except(QUICK, UNNORMALISED))
def test_a_missing_constant_is_measured_and_the_advice_mends_it(project, name):
    declaration, prior, mass = UNNORMALISED[name]
    program = normal(declaration, prior)
    result = lint(project, program, constants="full")
    finding = only_error(result, "prior_mass")
    assert result.log_prior_mass["H1"].estimate == pytest.approx(mass, abs=0.03)
    assert finding.line == line_of(program, prior.partition(";")[0] or declaration)
    (statement,) = re.findall(r"add `(.+?)`", finding.message)
    mended = normal(declaration, prior.replace(";", f"; {statement}") or statement)
    assert lint(project, mended, constants="full").findings == []


@pytest.mark.parametrize(
    ("parameters", "priors", "mass"),
    [
        ("", "target += 0.1;", 0.1),
        slow("", "target += -0.1;", -0.1),
        slow("vector<lower=0>[J] c;", f"{ON_C} target += log(2);", -2 * LOG_2),
        slow("real c;", f"{ON_C} {ON_C}", -math.log(2 * math.sqrt(math.pi))),
        ("real<lower=0> c;", "target += normal_lpdf(log(c) | 0, 1);", 0.5),
        slow("real c;", "target += -0.5 * square(c);", 0.5 * math.log(2 * math.pi)),
        ("real c;", f"{ON_C} if (c < 0) reject(c);", -LOG_2),
        slow("real c;", "target += uniform_lpdf(c | -1, 1) + log(2);", LOG_2),
        slow("real c;", f"for (j in 1:2) {ON_C}", -math.log(2 * math.sqrt(math.pi))),
        slow("real c;", "target += normal_lpdf(c | 0, widths);", -math.log(2 * math.pi * 7)),
        ("real c; real d;", f"{ON_C} target += normal_lpdf(d | 0, c);", -LOG_2),
    ],
    ids=[
        "added",
        "subtracted",
        "one_factor_for_three",
        "stated_twice",
        "no_jacobian",
        "kernel",
        "reject",
        "hard_edge",
        "in_a_loop",
        "against_an_array",
        "unbounded_scale",
    ],
)
def test_other_wrong_masses(project, parameters, priors, mass):
    finding = only_error(lint(project, normal(parameters, priors)), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(mass, abs=0.03)


def test_a_truncated_hierarchy_without_its_normaliser(project):
    model = f"{MU} target += normal_lpdf(c | mu, 1); target += normal_lpdf(y | c[g], 1);"
    finding = only_error(lint(project, stan("real mu; vector<lower=0>[J] c;", model)), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(-math.log(4), abs=0.03)
    assert re.findall(r"add `(.+?)`", finding.message) == ["target += log(4);"]


def test_an_order_constraint_is_mended_by_a_constant(project):
    parameters = "real<lower=0, upper=1> high; real<lower=0, upper=high> low;"
    program = normal(parameters, "target += beta_lpdf(high | 1, 1) + beta_lpdf(low | 1, 1);")
    message = only_error(lint(project, program), "prior_mass").message
    assert re.findall(r"`(target.+?)`", message) == ["target += log(2);"]


@pytest.mark.parametrize("variate", [slow("c / width"), "(c - 0 * L) / (width - 0 * L)"])
def test_a_prior_on_a_rescaled_parameter_is_a_prior(project, variate):
    program = normal("real<lower=0, upper=width> c;", f"target += beta_lpdf({variate} | 2, 2);")
    finding = only_error(lint(project, program), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(LOG_2, abs=0.02)
    assert "target += -log(2);" in finding.message


@pytest.mark.parametrize("prior_only", [None, {"N": 0}])
@pytest.mark.slow
def test_no_observations_do_not_hide_a_prior_beside_a_rescaled_one(project, prior_only):
    model = """target += beta_lpdf(m / width | 1, 1) - log(width);
    target += normal_lpdf(c | m, 1); target += normal_lpdf(y | c, 1);"""
    program = stan("real<lower=0, upper=width> m; vector<lower=0>[N] c;", model)
    finding = only_error(lint(project, program, prior_only=prior_only), "prior_mass")
    mass = quad(lambda m: norm.cdf(m) ** 6 / 2, 0, 2)[0]
    assert finding.log_bf_shift == pytest.approx(math.log(mass), abs=0.03)


def test_a_shift_whose_prior_ends_at_the_fastest_response(project):
    model = f"""{PRIORS} target += uniform_lpdf(shift | 0, fastest);
    if (!prior_only) target += lognormal_lpdf(y - shift | mu, sigma);"""
    parameters = f"{BOTH} real<lower=0, upper=fastest> shift;"
    program = stan(parameters, model, prepared="real fastest = min(y);")
    finding = only_error(lint(project, program, prior_only={"prior_only": 1}), "outcome_prior")
    assert finding.line == line_of(program, "target += uniform")


def test_a_scale_that_can_be_negative_is_not_replaced_by_a_standard_one(project):
    program = normal("real c; real d;", f"{ON_C} target += normal_lpdf(d | 0, 0.5 + c);")
    result = lint(project, program)
    assert only_error(result, "prior_mass").log_bf_shift == pytest.approx(
        norm.logcdf(0.5), abs=0.03
    )


@pytest.mark.slow
def test_a_prior_on_a_product_alone_may_be_improper(project):
    result = lint(project, normal("real c; real d;", "target += normal_lpdf(c * d | 0, 1);"))
    assert "could not be measured" in unknown_priors(result)["H1"]


def test_categories_that_are_counted_from_the_outcome_are_no_use_of_it(project):
    model = "p ~ dirichlet(rep_vector(1, K)); rating ~ categorical(p);"
    program = stan("simplex[K] p;", model, prepared="int K = max(rating);")
    assert not lint(project, program, program, constants="full").errors


def test_a_scale_without_its_bound_loses_half_its_prior(project):
    program = stan("real mu, sigma;", f"{MU} target += normal_lpdf(sigma | 0, 1); {NORMAL}")
    finding = only_error(lint(project, program), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(-LOG_2, abs=0.03)
    assert "use as a scale" in finding.message


def test_a_constraint_on_a_derived_value_cuts_only_what_it_really_cuts(project):
    derived = "real<lower=0> d = c;"
    far, near = (f"target += normal_lpdf(c | {centre}, 1);" for centre in (10, 0))
    assert lint(project, normal("real c;", far, derived=derived)).findings == []
    only_error(lint(project, normal("real c;", near, derived=derived)), "prior_mass")


def test_a_bound_that_no_draw_of_a_standard_prior_would_meet_still_counts(project):
    program = normal(
        "real c;", "target += normal_lpdf(c | 10, 1);", derived="real<upper=10> d = c;"
    )
    finding = only_error(lint(project, program), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(-LOG_2, abs=0.03)


def test_no_observations_do_not_hide_the_priors_of_each_observation(project):
    program = normal("vector<lower=0>[N] c;", ON_C)
    finding = only_error(lint(project, program, prior_only={"N": 0}), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(-6 * LOG_2, abs=0.05)


def test_a_missing_constant_shows_beside_shared_improper_priors(project):
    null = stan(BOTH, f"target += -log(sigma); {NORMAL}")
    program = stan(
        f"{BOTH} real<lower=0> c;",
        f"target += -log(sigma); target += cauchy_lpdf(c | 0, sigma); {NORMAL}",
    )
    finding = only_error(lint(project, program, null), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(-LOG_2, abs=0.03)


@pytest.mark.parametrize(
    ("declaration", "priors", "named"),
    [
        ("real c;", "", "`c`"),
        slow("real<lower=0> c;", "", "`c`"),
        ("real<lower=0> c;", "target += -log(c);", "`c`"),
        slow("real c;", "target += -log1p(abs(c));", "`c`"),
        slow("real<lower=0, upper=1> c;", "target += -log(c) - log1m(c);", "`c`"),
        ("vector[J] c;", "target += normal_lpdf(c[1:2] | 0, 1);", "`c[3]`"),
        slow("vector[J] c;", "for (j in 2:J) target += normal_lpdf(c[j] | c[j - 1], 1);", "`c[1]`"),
        slow("ordered[J] c;", "", "`c`"),
        slow("cov_matrix[M] c;", "", "`c`"),
        ("real c; vector[J] a;", "target += normal_lpdf(a | c, 1);", "`c`"),
        slow("real<lower=0> c; real a;", "target += normal_lpdf(a | 0, 2 * c) - log(c);", "`c`"),
    ],
)
def test_a_flat_prior_in_one_model(project, declaration, priors, named):
    program = normal(declaration, priors)
    finding = only_error(lint(project, program), "flat_prior")
    assert finding.message.startswith(named)
    assert finding.line == line_of(program, declaration.partition(";")[0])


@pytest.mark.parametrize(
    "name", ["hand_written_likelihood", slow("wiener"), slow("censored_latent")]
)
def test_a_flat_prior_shows_even_where_the_mass_is_not_checked(project, name):
    program = (MEASURED | AMBIGUOUS)[name].replace("parameters {", "parameters {\nreal c;")
    partner = (MEASURED | AMBIGUOUS)[name]
    only_error(lint(project, program, partner, constants="full"), "flat_prior")


@pytest.mark.parametrize("theirs", [slow(SIGMA), slow(""), "target += -2 * log(sigma);"])
def test_one_over_sigma_in_one_model_only(project, theirs):
    program, partner = (
        stan(BOTH, f"{MU} {each} {NORMAL}") for each in ("target += -log(sigma);", theirs)
    )
    assert "`sigma`" in only_error(lint(project, program, partner), "flat_prior").message


def test_dropped_constants(project):
    program = normal("real c;", "c ~ normal(0, 10);")
    finding = only_error(lint(project, program), "dropped_constants")
    assert finding.line == line_of(program, "c ~")
    assert finding.log_bf_shift == pytest.approx(-norm.logpdf(0, 0, 10))
    assert lint(project, program, constants="full").findings == []


def test_dropped_constants_that_depend_on_the_data(project):
    program = stan("real mu;", f"{MU} k ~ poisson_log(mu);")
    partner = stan("real mu;", f"{MU} target += poisson_log_lpmf(k | mu * x);")
    result = lint(project, program, partner, simulator=SIMULATOR)
    assert "depending on the data" in only_error(result, "dropped_constants").message


@pytest.mark.parametrize("simulator", [None, slow(SIMULATOR)])
@pytest.mark.parametrize(
    ("prepared", "scale"),
    [
        ("", "sd(y)"),
        slow("real spread = 2.5 * sd(y);", "spread"),
        ("real spread = 0; for (n in 1:N) spread += square(y[n]);", "spread"),
        slow("real spread = sd(y[1:N]);", "spread"),
    ],
)
def test_a_prior_that_depends_on_the_outcome(project, prepared, scale, simulator):
    prior = f"target += normal_lpdf(mu | 0, {scale});"
    program = stan(BOTH, f"{prior} {SIGMA} {NORMAL}", prepared=prepared)
    finding = only_error(lint(project, program, simulator=simulator), "outcome_prior")
    assert finding.line == line_of(program, prior)


def test_a_lagged_outcome_in_a_latent_series_is_no_error(project):
    program = stan(
        "vector[N] h;",
        "h[1] ~ normal(0, 1); for (t in 2:N) h[t] ~ normal(y[t - 1], 1); y ~ normal(h, 1);",
    )
    assert not lint(project, program, constants="full").errors


WITH_DENSITY = """
from scipy.integrate import quad
from scipy.stats import expon, norm

def simulate(model, data, rng):
    width = {width} if model == "H1" else 1
    mu, sigma = rng.normal(0, width), rng.exponential()
    y = rng.normal(mu, sigma, data["N"])
    density = norm.logpdf(mu, 0, width) + expon.logpdf(sigma) + norm.logpdf(y, mu, sigma).sum()
    return dict(data=dict(y=y), parameters=dict(mu=mu, sigma=sigma), log_density=density)
"""


def test_a_simulator_that_agrees(project):
    result = lint(project, normal(), simulator=WITH_DENSITY.format(width=1))
    assert result.findings == []
    assert "simulator_density" in result.checked["H1"]


def test_a_constant_offset_from_the_simulator(project):
    program = normal(priors="target += 0.05 * N;")
    result = lint(project, program, simulator=WITH_DENSITY.format(width=1))
    shifts = {each.rule: each.log_bf_shift for each in result.errors}
    assert shifts == pytest.approx({"simulator_density": 0.3, "likelihood_mass": 0.3})


@pytest.mark.slow
def test_a_varying_offset_from_the_simulator(project):
    result = lint(project, normal(), simulator=WITH_DENSITY.format(width=1.1))
    assert "different models" in only_error(result, "simulator_density").message


def test_turtles(project):
    assert project.lint(AUDITS / "turtles.yaml").findings == []
    result = project.lint(AUDITS / "turtles_bad.yaml")
    finding = next(each for each in result.errors if each.rule == "prior_mass")
    assert (finding.model, finding.line) == ("H1", 21)
    assert "`sigma`" in finding.message
    assert "target += log(2);" in finding.message
    assert result.log_prior_mass["H1"].estimate == pytest.approx(-0.69, abs=0.03)
