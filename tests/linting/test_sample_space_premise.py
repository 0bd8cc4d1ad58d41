"""Equal lists of values may still be different random quantities."""

import numpy as np
import pytest

from tests.cases import slow

X, Y = [0.1, 1.4, 1.2, -0.5, -0.3, 0.7], [0.7, 1.5, 1.1, -0.2, -0.9, 0.4]
ORDER = [3, 0, 5, 1, 4, 2]
REGRESSION = """data { vector[6] x; vector[6] y; } parameters { real b; }
model { b ~ normal(0, 1); y ~ normal(b * x, 1); }"""
NULL = "data { vector[6] y; } model { y ~ normal(0, 1); }"


def sample_space(project, programs, data):
    """`data` are those of each model."""
    for at, program in enumerate(programs):
        project.write(f"h{at}.stan", program)
    models = {f"H{at}": {"stan": f"h{at}.stan", "data": each} for at, each in enumerate(data)}
    project.spec(models=models, constants="full")
    return project.lint().premises[-1]


def shuffled(values):
    return np.take(values, ORDER).tolist()


@pytest.mark.parametrize(
    ("reference", "own", "status"),
    [
        (REGRESSION, {"x": shuffled(X), "y": shuffled(Y)}, "established"),
        (REGRESSION, {"x": X, "y": shuffled(Y)}, "violated"),
        slow(REGRESSION, {"x": np.square(X).tolist(), "y": shuffled(Y)}, "unknown"),
        slow(NULL, {"x": shuffled(X), "y": shuffled(Y)}, "established"),
        slow(NULL, {"x": X, "y": sorted(Y)}, "unknown"),
    ],
    ids=["whole_rows", "outcome_alone", "other_predictor", "no_predictor", "sorted"],
)
def test_rows_in_another_order(project, reference, own, status):
    first = {"y": Y} | ({} if reference is NULL else {"x": X})
    assert sample_space(project, [reference, REGRESSION], [first, own]).status == status


@pytest.mark.slow
def test_two_series_need_the_same_order(project):
    series = REGRESSION.replace("y ~ normal(b * x, 1)", "y[2:] ~ normal(b * y[:5] + x[2:], 1)")
    order = [0, 2, 1, 5, 4, 3]
    data = [{"x": X, "y": Y}, {"x": np.take(X, order).tolist(), "y": np.take(Y, order).tolist()}]
    assert sample_space(project, [series, series], data).status == "unknown"


@pytest.mark.slow
def test_groups_that_are_known_by_their_rows_need_the_same_order(project):
    halves = NULL.replace("y ~ normal(0, 1);", "y[:3] ~ normal(1, 1); y[4:] ~ normal(0, 1);")
    assert not sample_space(project, [halves, halves], [{"y": Y}, {"y": shuffled(Y)}]).holds


def of_a_table(statements):
    return f"""data {{ array[2, 2] int y; }} parameters {{ simplex[2] p; simplex[4] q; }}
    model {{ target += log(6); {statements} }}"""


BY_ROW = of_a_table("for (i in 1:2) y[i] ~ multinomial(p);")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statements", "status"),
    [
        ("for (i in 1:2) reverse(y[3 - i]) ~ multinomial(p);", "established"),
        ("for (i in 1:2) y[:, i] ~ multinomial(p);", "violated"),
        ("to_array_1d(y) ~ multinomial(q);", "violated"),
        ("to_array_1d(y) ~ poisson(30 * q);", "violated"),
    ],
)
def test_the_same_totals_must_be_fixed(project, statements, status):
    data = {"y": [[12, 5], [7, 9]]}
    assert sample_space(project, [BY_ROW, of_a_table(statements)], [data, data]).status == status


def of_counts(statement):
    return f"""data {{ array[3] int k; array[3] int n; }} parameters {{ real<lower=0, upper=1> p; }}
    model {{ for (i in 1:3) {statement} }}"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        "k[i] ~ beta_binomial(n[i], 4 * p, 2);",
        "target += lchoose(n[i], k[i]) + k[i] * log(p) + (n[i] - k[i]) * log1m(p);",
    ],
)
@pytest.mark.parametrize(("trials", "status"), [(9, "established"), (8, "violated")])
def test_the_same_trials_must_be_fixed(project, statement, trials, status):
    programs = [of_counts("k[i] ~ binomial(n[i], p);"), of_counts(statement)]
    data = [{"k": [0, 4, 2], "n": [each, 7, 7]} for each in (9, trials)]
    assert sample_space(project, programs, data).status == status


@pytest.mark.slow
def test_a_choice_that_only_one_model_explains(project):
    head = "data { vector[3] t; array[3] int up; } parameters { real v; } model { v ~ normal(0, 1);"
    diffusion = "for (n in 1:3) t[n] ~ wiener(1.5, 0.2, 0.5, up[n] == 1 ? v : -v);"
    programs = [f"{head} {diffusion} }}", f"{head} t ~ lognormal(v, 1); }}"]
    found = sample_space(project, programs, [{"t": [0.5, 0.9, 0.6], "up": [1, 0, 1]}] * 2)
    assert found.status == "violated" and "`up`" in found.detail


def of_amounts(statement):
    return f"""data {{ vector[3] y; }} parameters {{ real<lower=0> r; }}
    model {{ r ~ exponential(1); for (v in y) {statement} }}"""


@pytest.mark.slow
@pytest.mark.parametrize(("least", "status"), [(0, "violated"), (0.1, "established")])
@pytest.mark.parametrize(
    "statement",
    [
        "target += v == 0 ? log(0.2) : log(0.8) + exponential_lpdf(v | r);",
        "if (v <= 0) target += normal_lcdf(0 | r, 1); else v ~ normal(r, 1);",
    ],
    ids=["hurdle", "tobit"],
)
def test_a_point_mass_matters_where_an_observation_lies_on_it(project, statement, least, status):
    programs = [of_amounts("v ~ exponential(r);"), of_amounts(statement)]
    assert sample_space(project, programs, [{"y": [least, 0.5, 2]}] * 2).status == status


@pytest.mark.slow
def test_a_density_on_a_simplex_has_a_dimension_less(project):
    head = "data { vector[3] y; } parameters { real<lower=0> a; } model { a ~ gamma(2, 1);"
    programs = [f"{head} y ~ dirichlet(rep_vector(a, 3)); }}", f"{head} y ~ beta(a, 2 * a); }}"]
    found = sample_space(project, programs, [{"y": [0.2, 0.3, 0.5]}] * 2)
    assert found.status == "violated" and "more dimensions" in found.detail


def of_standardised(outcome, mean, spread):
    return f"""data {{ vector[6] x; vector[6] y; }} transformed data {{ vector[6] z = {outcome}; }}
    parameters {{ real a; real b; real<lower=0> s; }}
    model {{ a ~ normal(0, 1); b ~ normal(0, 1); s ~ exponential(1);
             z ~ normal({mean}, {spread}); }}"""


CENTRED, Z_SCORES = "y - mean(y)", "(y - mean(y)) / sd(y)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outcome", "null", "effect", "summary"),
    [
        (CENTRED, ("0", "s"), ("a", "s"), "mean"),
        (Z_SCORES, ("0", "s"), ("a * s", "s"), "mean"),
        (Z_SCORES, ("0.01 * a", "s"), ("a", "s"), "mean"),
        (Z_SCORES, ("-abs(a)", "s"), ("abs(a)", "s"), "mean"),
        (Z_SCORES, ("0", "s"), ("0.5", "s"), "mean"),
        (Z_SCORES, ("a", "1"), ("a", "2"), "spread"),
        (Z_SCORES, ("a", "1"), ("a", "s"), "spread"),
        ("y / sd(y)", ("a", "1"), ("a", "s"), "spread"),
        (CENTRED, ("a", "1"), ("a", "s"), None),
        (Z_SCORES, ("a", "s"), ("a + b * x", "s"), None),
        (Z_SCORES, ("0", "s"), ("b * (x - mean(x))", "s"), None),
    ],
)
def test_what_is_standardised_away_cannot_be_tested(project, outcome, null, effect, summary):
    programs = [of_standardised(outcome, *each) for each in (null, effect)]
    found = sample_space(project, programs, [{"x": X, "y": Y}] * 2)
    assert found.status == ("unknown" if summary else "established"), found.detail
    assert not summary or f"by its own {summary}" in found.detail


@pytest.mark.slow
@pytest.mark.parametrize("family", ["student_t(3, a, s)", "double_exponential(a, s)"])
@pytest.mark.parametrize(
    "y", [Y * 8, [*Y * 7, -9, 0, 0, 0, 0, 12]], ids=["light_tails", "heavy_tails"]
)
def test_the_shape_of_a_standardised_outcome_can_be_tested(project, family, y):
    programs = [
        f"""data {{ vector[48] y; }} transformed data {{ vector[48] z = {Z_SCORES}; }}
        parameters {{ real a; real<lower=0> s; }}
        model {{ a ~ normal(0, 1); s ~ exponential(1); z ~ {each}; }}"""
        for each in ("normal(a, s)", family)
    ]
    found = sample_space(project, programs, [{"y": y}] * 2)
    assert found.status == "established", found.detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "status"),
    [
        ([3, 1, 8, 2, 1, 5], "established"),
        ([0.5, 1.5, 0.75, 1.25, 1.1, 0.9], "established"),
        ([11.1, 6.25, 25, 4, 2.8, 16], "unknown"),
    ],
    ids=["frequencies", "survey_weights", "precisions"],
)
def test_only_frequencies_may_add_observations(project, weights, status):
    program = """data { vector[6] w; vector[6] y; } parameters { real<lower=0> s; }
    model { s ~ exponential(1); for (n in 1:6) target += w[n] * normal_lpdf(y[n] | 0, s); }"""
    assert sample_space(project, [program] * 2, [{"w": weights, "y": Y}] * 2).status == status
