"""The traps of stanli."""

import numpy as np
import pytest

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.bridge import Bridge
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import SamplerSettings

SETTINGS = SamplerSettings(chains=2, warmup=200, draws=2000)


@pytest.fixture
def bind(project):
    return lambda text, data=None: get_engine("embedded").bind(project.program(text), data or {}, 1)


@pytest.mark.parametrize(
    ("text", "construct"),
    [
        ("parameters {\n tuple(real, real) a; } model { a.1 ~ std_normal(); }", "tuples"),
        ("parameters { real a; } transformed parameters {\n jacobian += a; }", "jacobian \\+="),
        ("parameters {\n complex a; }", "complex numbers"),
        ("parameters {\n column_stochastic_matrix[2, 2] a; }", "column_stochastic_matrix"),
        (
            "parameters { real a; } model {\n target += hmm_marginal([[a]], [[1]], [1]'); }",
            "hmm_marginal",
        ),
    ],
)
def test_unsupported_constructs_are_named_with_the_way_out(bind, text, construct):
    with pytest.raises(InputError, match=construct) as refusal:
        bind(text)
    assert refusal.value.line == 2 and "engine: cmdstan" in refusal.value.fix


def test_an_unsupported_rng_costs_only_the_generated_quantities(bind):
    model = bind(
        "parameters { real a; } transformed parameters { real b = 2 * a; } model { a ~ "
        "std_normal(); }\ngenerated quantities { real c = skew_normal_rng(0, 1, 2); }"
    )
    assert model.sample(SETTINGS).variables(np.arange(5)).keys() == {"a", "b"}
    assert "skew_normal_rng" in model.notes[0]
    with pytest.raises(InputError, match="skew_normal_rng"):
        bind("generated quantities { real c = skew_normal_rng(0, 1, 2); }").generate(1)


def test_a_domain_error_in_generated_quantities_keeps_the_parameters(bind):
    model = bind(
        "parameters { real a; } model { a ~ std_normal(); } generated quantities { real c = "
        "normal_rng(0, a); }"
    )
    draws = model.sample(SETTINGS).variables(np.arange(100))
    assert np.array_equal(np.isnan(draws["c"]), draws["a"] < 0)


def test_a_domain_error_in_a_simulator_says_why(bind):
    with pytest.raises(InputError, match="Scale parameter"):
        bind("generated quantities { real c = normal_rng(0, normal_rng(2, 1)); }").generate(500)


def test_an_empty_integer_outcome(bind):
    model = bind(
        "data { int N; array[N] int y; } parameters { real a; }\nmodel { target += "
        "std_normal_lpdf(a); y ~ poisson_log(a); target += bernoulli_logit_lpmf(y | a); }",
        {"N": 0, "y": []},
    )
    assert model.log_density(np.zeros((1, 1)))[0] == pytest.approx(-0.5 * np.log(2 * np.pi))


def test_draws_that_cannot_be_unconstrained_again_still_give_the_evidence(project):
    program = project.program(
        "parameters { unit_vector[3] u; real<lower=1> x; } model { target += lognormal_lpdf(x - "
        "1 | -20, 1); }"
    )
    found = Bridge("bridge").estimate_model(Problem(StanModel(program), {}, SETTINGS, 1)).evidence
    assert found.estimate == pytest.approx(1.5 * np.log(2 * np.pi), abs=0.02)


def test_shapes_that_cannot_be_checked_are_refused(bind):
    with pytest.raises(InputError, match="cannot check its shape"):
        bind("data { int N; matrix[abs(N), abs(N) + 1] X; }", {"N": 2, "X": np.ones((3, 2))})


@pytest.mark.parametrize(
    "text",
    [
        "parameters { cov_matrix[2] S; }\nmodel { S ~ wishart(4, identity_matrix(2)); }",
        "model {\n {1, 3} ~ multinomial([0.5, 0.5]'); }",
    ],
)
def test_constants_that_stanli_drops_otherwise_are_not_audited(project, text):
    project.write("a.stan", text)
    project.write("b.stan", "parameters { real a; } model { a ~ std_normal(); }")
    project.write("hooks.py", "def simulate(model, data, rng): return {'data': {}}")
    project.spec(models={"A": "a.stan", "B": "b.stan"}, simulator="hooks.py:simulate")
    with pytest.raises(InputError, match="drops other constants") as refusal:
        project.run()
    assert refusal.value.line == 2
    (finding,) = (each for each in project.lint().errors if each.rule == "dropped_constants")
    assert (finding.model, finding.line, finding.log_bf_shift) == ("A", 2, None)


@pytest.mark.parametrize(
    "more",
    [
        "generated quantities { real again = own_lpdf(1 | a, a); }",
        "generated quantities { real again = own_rng(a); }",
        "generated quantities { for (each in {a}) print(own_lpdf(1 | 0, each)); }",
    ],
)
def test_a_function_that_the_model_gives_data_may_get_a_parameter_elsewhere(bind, more):
    model = bind(
        "functions { real own_lpdf(real y, real m, real s) { return normal_lupdf(y | m, 2 * s); } "
        "real own_rng(real s) { real t = s; return own_lpdf(1 | 0, t); } } "
        f"parameters {{ real a; }} model {{ 3 ~ own(a, 1); }} {more}"
    )
    change = np.diff(model.log_density(np.array([[1.0], [3.0]])))
    assert change == pytest.approx(0.5)


NO_START = {
    "real mu; } model { mu ~ uniform(2, 4);": "with `<lower=2, upper=4>`",
    "real<lower=0> mu; } model { target += uniform_lpdf(mu | N, 50);": "`<lower=N, upper=50>`",
    "real<lower=0> mu; } model { mu ~ pareto(20, 2);": "with `<lower=20>`",
    "real<upper=9> mu; } model { mu ~ normal(0, 1) T[8.99, ];": "with `<lower=8.99, upper=9>`",
    "vector[N] mu; } model { mu ~ gamma(2, 1) T[, 7];": "with `<lower=0, upper=7>`",
    "vector<lower=0>[N] mu; } model { for (n in 1:N) mu[n] ~ beta(2, 2);": "`<lower=0, upper=1>`",
    "matrix[N, 2] mu; } model { to_vector(mu) ~ lognormal(0, 1);": "with `<lower=0>`",
    "real mu; } model { prior_lp(mu, N);": "with `<lower=N>`",
    "vector[3] mu; } model { mu ~ dirichlet([1, 1, 1]');": "as a `simplex`",
    "ordered[2] mu; } model { mu ~ uniform(50, 60);": "stay within `<lower=50, upper=60>`",
}


@pytest.mark.parametrize("text", NO_START)
def test_a_prior_narrower_than_the_declaration_is_named_when_sampling_cannot_start(bind, text):
    model = bind(
        "functions { void prior_lp(real x, real low) { x ~ pareto(low, 2); } } data { int N; } "
        f"parameters {{ real<lower=1> fine;\n{text} fine ~ gamma(2, 1); }}",
        {"N": 40},
    )
    with pytest.raises(FitError, match=r"model.stan:2: `mu` can take values that its") as failure:
        model.sample(SETTINGS)
    assert NO_START[text] in str(failure.value) and "`fine`" not in str(failure.value)
