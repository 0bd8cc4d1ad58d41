"""A likelihood is established only by a measurement, and also where the user's posterior lies."""

import numpy as np
import pytest
from scipy import stats

from tests.cases import slow, slow_except
from tests.linting.correct import PRIORS
from tests.linting.programs import BOTH, DATA, MU, lint, stan

OUTLIER = DATA | {"y": [0.6, 1.9, 0.8, 2.4, 1.2, 90.0]}
UNTRACED = "0 * mu * eigenvectors_sym([[2, 1], [1, 2]])[1, 1]"


def with_likelihood(statements, parameters="", **blocks):
    return stan(f"{BOTH} {parameters}", f"{PRIORS} {statements}", **blocks)


def premise(project, program, partner=None, name="likelihood", data=DATA):
    """That of the program, which by default is in both models, so that nothing stands out."""
    result = lint(project, program, partner or program, constants="full", data=data)
    return [each for each in result.premises if each.name == name][-1]


FLOORS = {
    "fmax": "target += log(fmax(exp(normal_lpdf(v | mu, 1)), 1e-10));",
    "on_the_log": "target += fmax(normal_lpdf(v | mu, 1), -30);",
    "max": "target += max({normal_lpdf(v | mu, 1), -30.0});",
    "added": "target += log(exp(normal_lpdf(v | mu, 1)) + 1e-12);",
    "log_sum_exp": "target += log_sum_exp(normal_lpdf(v | mu, 1), -30);",
    "if": "real p = exp(normal_lpdf(v | mu, 1)); if (p < 1e-10) p = 1e-10; target += log(p);",
    "by_hand": "target += log(fmax(1e-10, exp(-0.5 * square(v - mu)) / sqrt(2 * pi())));",
}


@pytest.mark.parametrize("name", slow_except(["fmax"], FLOORS))
@pytest.mark.parametrize("bounds", ["", slow("<lower=-100, upper=100>")])
def test_a_floor_is_a_fault_only_where_it_binds(project, name, bounds):
    program = stan("real mu;", f"{MU} for (v in y) {{ {FLOORS[name]} }}")
    program = program.replace("vector[N] y", f"vector{bounds}[N] y")
    assert premise(project, program).status == "established"
    found = premise(project, program, data=OUTLIER)
    assert found.status == "violated" and "floor" in found.detail


@pytest.mark.slow
@pytest.mark.parametrize("more", ["0", UNTRACED])
def test_no_number_in_the_program_is_taken_for_a_limit_that_hides_a_floor(project, more):
    branches = "if (lp > -23) target += lp; else target += -23;"
    model = (
        f"{MU} for (v in y) {{ real lp = gamma_lpdf(v | 100, 100 / exp(mu)) + {more}; {branches} }}"
    )
    program = stan("real mu;", model).replace("vector[N] y", "vector<lower=0>[N] y")
    assert not premise(project, program, data=OUTLIER).holds


@pytest.mark.slow
@pytest.mark.parametrize("outlier", [12, 30, 90])
def test_a_floor_that_binds_in_one_mode_of_the_posterior(project, outlier):
    """A wide `sigma` explains the outlier. A narrow one leaves it to the floor, and wins."""
    floored = "for (v in y) target += fmax(normal_lpdf(v | mu, sigma), -12);"
    program = stan(BOTH, f"{MU} sigma ~ lognormal(1, 2); {floored}")
    assert not premise(project, program, data=DATA | {"y": [*DATA["y"][:5], outlier]}).holds


SHORT_SUM = """vector[31] z; for (j in 0:30) z[j + 1] = j * mu - lgamma(j + 1);
for (n in 1:N) target += k[n] * mu - lgamma(k[n] + 1) - log_sum_exp(z);"""


@pytest.mark.parametrize(
    ("counts", "holds"), [slow(DATA["k"], True), slow([22, 29, 30] * 2, False)]
)
def test_a_sum_that_stops_early_passes_where_it_changes_nothing(project, counts, holds):
    program = stan("real mu;", f"mu ~ normal(2.5, 1); {SHORT_SUM}")
    assert premise(project, program, data=DATA | {"k": counts}).holds == holds


@pytest.mark.parametrize(("times", "holds"), [slow("N", True), ("1", False)])
def test_a_truncation_that_matters_only_at_the_posterior(project, times, holds):
    model = f"y ~ normal(mu, 1); target += -{times} * normal_lccdf(L | mu, 1);"
    program = stan("real mu;", f"mu ~ normal(9, 1); {model}")
    assert premise(project, program).holds == holds


BROKEN = {
    "own_value": "for (n in 1:N) y[n] ~ normal(0.3 * tanh(mu) * y[n], sigma);",
    "mean_of_all": "y ~ normal(mu * mean(y), sigma);",
    "own_spread": "y ~ normal(mu, sigma * sd(y));",
    "neighbours": "for (n in 1:N) y[n] ~ normal(0.3 * tanh(mu) * y[N + 1 - n], sigma);",
    "untraced_neighbours": f"y ~ normal(0.3 * tanh(mu) * reverse(y) + {UNTRACED}, sigma);",
    "selected": "for (v in y) if (v > 0.7) v ~ normal(mu, sigma);",
    "selected_by_a_product": "for (v in y) target += (v > 0.7) * normal_lpdf(v | mu, sigma);",
    "sorted": "sort_asc(y) ~ normal(mu * x, sigma);",
    "tempered": "target += 0.5 * normal_lpdf(y | mu, sigma);",
    "tempered_changes": "target += 0.8 * normal_lpdf(y[2:N] - y[1:(N - 1)] | mu, sigma);",
    "tempered_mean": "target += 2 * normal_lpdf(mean(y) | mu, sigma);",
    "folded": "abs(w) ~ normal(mu, sigma);",
    "degrees": "50 * w ~ von_mises(mu, sigma);",
    "one_boundary": "y ~ wiener(sigma, 0.1, 0.5, mu);",
    "other_tail": "y ~ lognormal(mu, sigma); target += M * normal_lccdf(U | mu, sigma);",
    "tail_without_its_scale": "y ~ normal(mu, sigma); target += M * normal_lccdf(U | mu, 1);",
    "ring": "for (n in 1:N) y[n] ~ normal(0.4 * tanh(mu) * y[n == 1 ? N : n - 1], sigma);",
    "untraced_floor": f"for (v in y) target += fmax(normal_lpdf(v | mu + {UNTRACED}, sigma), -2);",
    "other_censored_density": """for (n in 1:N) if (censored[n])
        target += normal_lccdf(y[n] | 0, sigma); else y[n] ~ normal(mu, sigma);""",
    "weights_but_for_the_normaliser": """for (n in 1:N)
        target += rating[n] * normal_lpdf(y[n] | mu, sigma) - normal_lccdf(L | mu, sigma);""",
}


@pytest.mark.parametrize("name", slow_except(["mean_of_all"], BROKEN))
def test_a_fault_that_every_model_has_is_not_established(project, name):
    assert not premise(project, with_likelihood(BROKEN[name])).holds


@pytest.mark.slow
def test_a_cycle_that_only_adds_a_constant_is_measured(project):
    program = with_likelihood("y ~ normal(mu + 0.3 * mean(y), sigma);")
    (error,) = lint(project, program, constants="full").errors
    assert error.log_bf_shift == pytest.approx(-np.log(0.7))


SOUND = {
    "frequencies": "for (n in 1:N) target += rating[n] * normal_lpdf(y[n] | mu, sigma);",
    "frequencies_of_a_truncation": """for (n in 1:N)
        target += rating[n] * (normal_lpdf(y[n] | mu, sigma) - normal_lccdf(L | mu, sigma));""",
    "censored_and_truncated": """for (n in 1:N) { target += -weibull_lccdf(L | sigma, exp(mu));
        if (censored[n]) target += weibull_lccdf(y[n] | sigma, exp(mu));
        else y[n] ~ weibull(sigma, exp(mu)); }""",
    "hazard": """for (n in 1:N)
        target += (1 - censored[n]) * (mu + x[n]) - exp(mu + x[n]) * y[n];""",
    "binomial_kernel": """for (n in 1:N)
        target += k[n] * log_inv_logit(mu) + (J - k[n]) * log1m_inv_logit(mu);""",
    "total_of_a_row": "k[2] ~ binomial_logit(k[2] + k[3], mu);",
    "sum_of_trials": "sum(censored) ~ binomial_logit(N, mu);",
    "standardised": "(y - mean(y)) / sd(y) ~ normal(mu, sigma);",
    "untraced_mean": f"y ~ normal(mu + {UNTRACED}, sigma);",
}


@pytest.mark.parametrize("name", slow_except([], SOUND))
def test_a_sound_likelihood_from_which_nothing_can_be_drawn_is_established(project, name):
    found = premise(project, with_likelihood(SOUND[name]))
    assert found.status == "established", found.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("latent", "statements", "partner"),
    [
        ("vector[M] z;", "append_row(y, z) ~ normal(mu, sigma);", "y ~ normal(mu, sigma);"),
        (
            "vector<lower=U>[M] z;",
            "y ~ normal(mu, sigma); z ~ normal(mu, sigma);",
            "y ~ normal(mu, sigma); target += M * normal_lccdf(U | mu, sigma);",
        ),
    ],
    ids=["missing", "censored"],
)
def test_parameters_that_stand_for_observations(project, latent, statements, partner):
    """Integrating them out gives the partner, so the Bayes factor is 1."""
    programs = with_likelihood(statements, latent), with_likelihood(partner)
    assert lint(project, *programs, constants="full").verdict == "pass"
    found = project.bf().log_bf["H1"]
    assert found.estimate == pytest.approx(0, abs=max(0.02, 4 * found.mcse))


CENSORED = "y ~ lognormal(mu, sigma); target += M * lognormal_lccdf(%s | mu, sigma);"
ON_LOGS = "log(y) ~ normal(mu, sigma); target += -sum(log(y)) + M * normal_lccdf(%s | mu, sigma);"
TRUNCATED = "for (v in y) v ~ normal(mu, sigma) T[%s, ];"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statements", "latent", "partner", "holds"),
    [
        (CENSORED % "log(U)", "", CENSORED % "U", False),
        (ON_LOGS % "log(U)", "", CENSORED % "U", True),
        (
            "y ~ normal(mu, sigma); z ~ normal(mu, sigma);",
            "vector<lower=log(U)>[M] z;",
            CENSORED % "U",
            False,
        ),
        (TRUNCATED % "L", "", TRUNCATED % "0", False),
        ("for (v in y) v ~ normal(mu, sigma) T[x[1], ];", "", TRUNCATED % "0", False),
        (TRUNCATED % "L", "", TRUNCATED % "0.2", True),
    ],
)
def test_the_models_need_the_same_limits(project, statements, latent, partner, holds):
    programs = with_likelihood(statements, latent), with_likelihood(partner)
    assert premise(project, *programs, "sample_space").holds == holds


@pytest.mark.slow
def test_values_at_a_floor_are_no_code_for_missing_ones(project):
    program = with_likelihood("for (v in y) if (v != 0) v ~ normal(mu, sigma);")
    assert not premise(
        project, program, name="sample_space", data=DATA | {"y": [0, 0, 0.02, 2, 1, 0.5]}
    ).holds


@pytest.mark.slow
def test_a_prior_may_not_read_single_values_that_have_a_density(project):
    program = stan("real mu;", "mu ~ normal(y[1], 1); y ~ normal(mu, 1);")
    assert not premise(project, program, name="prior").holds


@pytest.mark.slow
@pytest.mark.parametrize(
    "rest",
    ["y[2:] - y[:(N - 1)] ~ normal(mu, sigma);", "y[2:] - mu * y[:(N - 1)] ~ normal(0, sigma);"],
)
def test_a_density_of_changes_explains_every_value(project, rest):
    program = with_likelihood(f"y[1] ~ normal(0, 1); {rest}")
    assert lint(project, program, constants="full").verdict == "pass"


@pytest.mark.slow
def test_a_row_that_every_model_repeats_is_no_shared_constant(project):
    program = stan("real mu;", f"{MU} y ~ normal(mu, 1); y[1] ~ normal(mu, 1);")
    assert not premise(project, program, name="sample_space").holds


MANY = DATA | {"N": 10_000, "y": stats.norm.ppf(np.arange(1, 10_001) * 0.618034 % 1).tolist()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statements", "verdict"),
    [
        ("y ~ normal(mu, sigma);", "pass"),
        ("for (v in y) v ~ normal(mu, sigma) T[-5, ];", "pass"),
        (
            "for (v in y) target += log_mix(0.5, normal_lpdf(v | mu, 1), std_normal_lpdf(v));",
            "pass",
        ),
        ("y ~ normal(mu, sigma); target += -(N / 1e4) * square(y[9999] - mu);", "fail"),
        ("for (v in y) target += fmax(normal_lpdf(v | mu, sigma), -7);", "fail"),
    ],
)
def test_every_one_of_10000_rows_counts(project, statements, verdict):
    program = with_likelihood(statements)
    assert lint(project, program, program, constants="full", data=MANY).verdict == verdict
