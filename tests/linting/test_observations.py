"""Whether the models explain the same observations, on the same scale, with all constants."""

import math

import numpy as np
import pytest
from scipy import stats

from tests.cases import slow
from tests.linting.correct import PRIORS
from tests.linting.programs import BOTH, DATA, MU, SIMULATOR, line_of, lint, normal, stan

Y, K = np.array(DATA["y"]), np.array(DATA["k"])
LOG_Y = np.log(Y).sum()
POISSON = stan("real mu;", f"{MU} k ~ poisson_log(mu);")


def likelihood(statements, parameters="", **blocks):
    return stan(f"{BOTH} {parameters}", f"{PRIORS} {statements}", **blocks)


def compare(project, program, partner=None, **keys):
    return lint(project, program, partner, constants="full", **keys)


def faults(result):
    return [(each.rule, each.severity) for each in result.findings if each.undermines]


@pytest.mark.parametrize("simulator", [None, slow(SIMULATOR)], ids=["fixed", "simulated"])
@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("for (n in 1:(N - 1)) y[n] ~ normal(mu, sigma);", "skips `y[6]`"),
        slow("y[2:N] ~ normal(mu * y[1:(N - 1)], sigma);", "skips `y[1]`"),
        slow("y[2:N] - mu * y[1:(N - 1)] ~ normal(0, sigma);", "skips `y[1]`"),
        (
            "for (t in 2:N) target += -0.5 * square(y[t] - mu * y[t - 1]) - 0.5 * log(2 * pi());",
            "skips `y[1]`",
        ),
        slow("for (n in 1:N) if (x[n] < 1) y[n] ~ normal(mu, sigma);", "5 of the 6 values"),
        ("y ~ normal(mu, sigma); y[2] ~ normal(mu, sigma);", "`y[2]` more often"),
        slow("for (n in 1:N) y[n] ~ normal(mu * widths, sigma);", "3 times against 1"),
        ("y ~ normal(mu, sigma); w ~ normal(mu, 1);", "density to `w`, and H0 does not"),
        ("mean(y) ~ normal(mu, sigma);", "sums or differences"),
        ("w ~ normal(mu, sigma);", "other values"),
        ("", "gives no observation a density"),
    ],
)
def test_observations_that_only_one_model_explains(project, statements, words, simulator):
    (error,) = compare(project, likelihood(statements), simulator=simulator).errors
    assert error.rule == "same_observations"
    assert words in error.message


@pytest.mark.slow
def test_a_skipped_count_is_found_among_thousands(project):
    data = DATA | {"N": 3000, "k": np.random.default_rng(1).poisson(2, 3000).tolist()}
    program = stan("real mu;", f"{MU} for (n in 1:N) if (n != 1234) k[n] ~ poisson_log(mu);")
    assert "skips `k[1234]`," in compare(project, program, POISSON, data=data).errors[0].message


def test_censoring_in_one_model_only(project):
    censoring = """for (n in 1:N) { if (censored[n]) target += normal_lccdf(y[n] | mu, sigma);
    else y[n] ~ normal(mu, sigma); }"""
    dropping = "for (n in 1:N) if (!censored[n]) y[n] ~ normal(mu, sigma);"
    assert "skips or censors `y[3]`" in compare(project, likelihood(censoring)).errors[0].message
    result = compare(project, likelihood(censoring), likelihood(dropping))
    assert "2 censored observations" in result.errors[0].message


@pytest.mark.parametrize(
    "statements",
    [
        "reverse(y) ~ normal(mu, sigma);",
        slow("y[1:2] ~ normal(mu, sigma); y[3:] ~ normal(0, sigma);"),
        "to_matrix(y, 3, 2)[, 1] ~ normal(mu, 1); to_matrix(y, 3, 2)[, 2] ~ normal(0, sigma);",
        "y - x ~ normal(mu, sigma);",
        slow("y ~ uniform(-10, 10);"),
    ],
)
def test_the_same_observations_in_another_form(project, statements):
    assert compare(project, likelihood(statements)).findings == []


def test_a_fair_coin_explains_its_observations_though_none_moves_its_density(project):
    coin = stan("", "censored ~ bernoulli(0.5);")
    biased = stan("real<lower=0, upper=1> p;", "censored ~ bernoulli(p);")
    assert compare(project, biased, coin).findings == []


@pytest.mark.parametrize(
    ("statements", "is_doubted"),
    [
        ("y[1:J] ~ normal(mu, sigma);", True),
        ("y[4:N] ~ normal(mu * y[1:3], sigma);", False),
        ("for (n in 1:N) if (x[n] > 0.2) y[n] ~ normal(mu, sigma);", False),
        ("for (n in 4:N) y[n] ~ normal(censored[n] ? 0 : mu, sigma);", True),
    ],
    ids=["slip", "lags", "chosen", "slip_beside_a_test"],
)
def test_observations_that_every_model_skips_are_counted(project, statements, is_doubted):
    program = likelihood(statements)
    (finding,) = compare(project, program, program).findings
    assert (finding.severity, finding.casts_doubt) == ("warning", is_doubted)
    assert "use 3 of the 6 observations" in finding.message


@pytest.mark.parametrize("name", ["y", "k"])
def test_a_placeholder_that_one_model_takes_for_an_observation(project, name):
    family = {"y": "normal(mu, 1)", "k": "poisson_log(mu)"}[name]
    loop = f"{MU} for (n in 1:N) %s {name}[n] ~ {family};"
    careful, careless = (stan("real mu;", loop % each) for each in (f"if ({name}[n] != 99)", ""))
    data = DATA | {name: [1, 2, 99, 0, 3, 1]}
    assert f"skips `{name}[3]`" in compare(project, careful, careless, data=data).errors[0].message
    assert not faults(compare(project, careful, careful, data=data))


@pytest.mark.parametrize(
    ("prepared", "statements", "log_jacobian"),
    [
        ("vector[N] z = log(y);", "z ~ normal(mu, sigma);", -LOG_Y),
        slow("vector[N] z = 0.001 * y;", "z ~ normal(mu, sigma);", 6 * math.log(0.001)),
        slow("vector[N] z = y; z /= 4;", "z ~ normal(mu, sigma);", -6 * math.log(4)),
        slow("vector[N] z; for (n in 1:N) z[n] = 1 / y[n];", "z ~ normal(mu, sigma);", -2 * LOG_Y),
        ("vector[N] z = (y - mean(y)) / sd(y);", "z ~ normal(mu, 1);", -6 * np.log(Y.std(ddof=1))),
        slow("", "pow(y, 0.5) ~ normal(mu, sigma);", -6 * math.log(2) - LOG_Y / 2),
        slow("", "log(y) ~ normal(mu, sigma); target += -0.5 * N;", 3 - LOG_Y),
        ("", "log10(y) ~ normal(mu, sigma); target += -sum(log(y));", -6 * math.log(math.log(10))),
        slow(
            "",
            """for (n in 1:N) target += log_mix(0.3, normal_lpdf(log(y[n]) | mu, sigma),
            normal_lpdf(log(y[n]) | 0, 1));""",
            -LOG_Y,
        ),
    ],
)
def test_a_missing_jacobian_is_measured(project, prepared, statements, log_jacobian):
    program = likelihood(statements, prepared=prepared)
    (error,) = compare(project, program).errors
    assert (error.rule, error.line) == ("outcome_scale", line_of(program, statements[:12]))
    assert error.log_bf_shift == pytest.approx(-log_jacobian)


def test_a_missing_jacobian_that_depends_on_a_parameter(project):
    (error,) = compare(project, likelihood("(y - mu) / sigma ~ std_normal();")).errors
    assert (error.rule, error.log_bf_shift) == ("outcome_scale", None)


def test_a_jacobian_that_every_model_lacks_is_a_note(project):
    program = likelihood("log(y) ~ normal(mu, sigma);")
    (note,) = compare(project, program, likelihood("log(y) ~ cauchy(mu, sigma);")).findings
    assert note.severity == "note" and "each log evidence is off" in note.message


def test_data_that_were_logged_beforehand_need_their_jacobian(project):
    data = DATA | {"w": np.log(Y).tolist()}
    logged = "w ~ normal(mu, sigma);"
    assert "logarithms" in compare(project, likelihood(logged), data=data).errors[0].message
    assert compare(project, likelihood(f"{logged} target += -sum(w);"), data=data).findings == []
    on_logs = likelihood("log(y) ~ cauchy(mu, sigma);")
    assert not faults(compare(project, likelihood(logged), on_logs, data=data))


def test_trials_against_their_total(project):
    trials = stan("real<lower=0, upper=1> p;", "censored ~ bernoulli(p);")
    total = "sum(censored) ~ binomial(N, p);"
    (error,) = compare(project, stan("real<lower=0, upper=1> p;", total), trials).errors
    assert error.log_bf_shift == pytest.approx(math.log(math.comb(6, 2)))
    mended = stan("real<lower=0, upper=1> p;", f"{total} target += -lchoose(N, sum(censored));")
    assert not faults(compare(project, mended, trials))


@pytest.mark.parametrize(
    ("statements", "log_mass"),
    [
        (
            "target += -N * log(sigma) - 0.5 * dot_self((y - mu) / sigma);",
            3 * math.log(2 * math.pi),
        ),
        slow("target += -N * log(sigma) - sum(abs(y - mu)) / sigma;", 6 * math.log(2)),
        (
            """for (n in 1:N) target += log_sum_exp(normal_lpdf(y[n] | mu, sigma),
            normal_lpdf(y[n] | 0, 1));""",
            6 * math.log(2),
        ),
        slow(
            """target += -0.5 * square(y[1]);
            for (t in 2:N) target += -0.5 * square(y[t] - mu * y[t - 1]);""",
            3 * math.log(2 * math.pi),
        ),
    ],
    ids=["normal_kernel", "laplace_kernel", "no_mixture_weights", "series"],
)
def test_a_constant_that_a_likelihood_lacks(project, statements, log_mass):
    (error,) = compare(project, likelihood(statements)).errors
    assert error.rule == "likelihood_mass"
    assert error.log_bf_shift == pytest.approx(log_mass, abs=0.01)


def test_a_constant_that_only_these_data_get(project):
    program = stan(
        "real mu;", "mu ~ normal(20, 1); y ~ normal(mu, 1); if (mean(y) < 5) target += 5;"
    )
    (error,) = compare(project, program).errors
    assert error.log_bf_shift == pytest.approx(5)


@pytest.mark.parametrize(
    ("program", "partner"),
    [
        (stan("real mu;", f"{MU} target += sum(k) * mu - N * exp(mu);"), POISSON),
        (likelihood("y ~ normal(mu, sigma); target += -normal_lccdf(L | mu, sigma);"), None),
        slow(likelihood("y ~ normal(mu, sigma) T[L, ];"), None),
        slow(likelihood("k ~ normal(mu, sigma);"), POISSON),
        slow(
            stan(
                "real mu; real<lower=0, upper=1> p;",
                f"""{MU} for (n in 1:N) {{ if (k[n] == 0) target += log_mix(p, 0, -exp(mu));
                else k[n] ~ poisson_log(mu); }}""",
            ),
            POISSON,
        ),
    ],
    ids=["poisson_kernel", "one_normaliser", "truncated_once", "continuous", "no_weight"],
)
def test_a_likelihood_that_is_at_fault_or_likely_so(project, program, partner):
    expected = "error" if "exp(mu)" in program else "warning"
    assert [severity for _, severity in faults(compare(project, program, partner))] == [expected]


@pytest.mark.parametrize("constant", [" - 0.5 * N * log(2 * pi())", ""])
@pytest.mark.slow
def test_a_long_likelihood_is_integrated(project, constant):
    data = DATA | {"N": 2000, "y": stats.norm.ppf(np.arange(1, 2001) * 0.618034 % 1).tolist()}
    kernel = f"target += -N * log(sigma) - 0.5 * dot_self((y - mu) / sigma){constant};"
    result = compare(project, likelihood(kernel), data=data)
    assert faults(result) == ([] if constant else [("likelihood_mass", "error")])
    assert result.verdict == ("pass" if constant else "fail")


def test_terms_that_are_left_out_because_the_data_rule_them_out(project):
    model = """vector[30] lp = rep_vector(negative_infinity(), 30);
    for (n in max(k):30) lp[n] = log(1.0 / 30) + binomial_lpmf(k | n, 0.2);
    target += log_sum_exp(lp);"""
    assert not faults(compare(project, stan("", model), POISSON))


CENSORING = """for (n in 1:N) { if (censored[n]) target += weibull_%s(y[n] | sigma, exp(mu));
else y[n] ~ weibull(sigma, exp(mu)); }"""
HAZARD = """for (n in 1:N) target += (1 - censored[n]) * (%s (sigma - 1) * log(y[n]) - sigma * mu)
- pow(y[n] / exp(mu), sigma);"""


def test_censoring_on_the_other_side(project):
    result = compare(project, likelihood(CENSORING % "lcdf"), likelihood(CENSORING % "lccdf"))
    assert "above their limits" in result.errors[0].message


@pytest.mark.parametrize("factor", ["log(sigma) +", slow("")])
def test_a_hand_written_hazard_is_censored_where_the_other_model_is(project, factor):
    result = compare(project, likelihood(HAZARD % factor), likelihood(CENSORING % "lccdf"))
    assert [each.rule for each in result.findings] == ([] if factor else ["likelihood_mass"])


@pytest.mark.parametrize("test", ["censored[n] == 1", slow("censored[n]")])
@pytest.mark.parametrize("total", [1, slow(1.1)])
def test_choices_that_only_pick_a_branch(project, test, total):
    model = f"for (n in 1:N) if ({test}) target += log(p); else target += log({total} - p);"
    partner = stan("real<lower=0, upper=1> p;", "censored ~ bernoulli(p);")
    result = compare(project, stan("real<lower=0, upper=1> p;", model), partner)
    shifts = [each.log_bf_shift for each in result.findings]
    assert shifts == pytest.approx([] if total == 1 else [6 * math.log(total)])


def test_a_mixture_with_a_branch_that_has_no_density(project):
    model = f"""{MU} for (n in 1:N) {{ if (k[n] > 0) {{ 1 ~ bernoulli(p); k[n] ~ poisson_log(mu); }}
    else target += log_mix(p, poisson_log_lpmf(k[n] | mu), 0); }}"""
    program = stan("real mu; real<lower=0, upper=1> p;", model)
    assert compare(project, program, POISSON).findings == []


def test_observations_that_every_model_counts_many_times(project):
    program = likelihood("for (n in 1:N) y ~ normal(mu, sigma);")
    (finding,) = compare(project, program, program).findings
    assert finding.casts_doubt and "6 times" in finding.message


def test_a_bound_from_the_outcome_that_excludes_possible_values(project):
    program = normal().replace("real mu", "real<lower=min(y), upper=max(y)> mu")
    assert [each.rule for each in compare(project, program).errors] == ["outcome_prior"]


HURDLE = "for (v in y) { if (v == 0) target += log(0.3); else target += log(0.7) + %s; }"


@pytest.mark.parametrize(
    ("statements", "partner", "log_mass"),
    [
        ("y ~ normal(0, sigma);", "y ~ lognormal(mu, sigma);", -6 * math.log(2)),
        ("y ~ normal(0, sigma); target += N * log(2);", "y ~ lognormal(mu, sigma);", 0),
        slow(
            "for (v in y) target += log_sum_exp(normal_lpdf(v | mu, 1), normal_lpdf(-v | mu, 1));",
            "y ~ lognormal(mu, sigma);",
            0,
        ),
        slow(
            HURDLE % "gamma_lpdf(v | sigma, exp(mu))", HURDLE % "lognormal_lpdf(v | mu, sigma)", 0
        ),
    ],
    ids=["half_normal_without_2", "half_normal", "folded_normal", "hurdles"],
)
def test_the_mass_is_over_the_declared_range(project, statements, partner, log_mass):
    programs = (
        likelihood(x).replace("vector[N] y", "vector<lower=0>[N] y") for x in (statements, partner)
    )
    result = compare(
        project, *programs, data=DATA | {"y": [0.0 if "0.3" in partner else 0.1, *DATA["y"][1:]]}
    )
    assert faults(result) == ([("likelihood_mass", "warning")] if log_mass else [])
    assert not log_mass or f"{-log_mass:.2f} of its log mass" in result.findings[0].message
