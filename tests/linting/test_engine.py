"""The premise that the engine gives the density which the program states."""

from dataclasses import replace

import numpy as np
import pytest

from bfcheck.base import work
from bfcheck.linting import steps
from bfcheck.linting.measurements.engine_agreement import measure_engine
from bfcheck.models.derived.points import posterior_points
from bfcheck.stan.engines import embedded
from tests.linting.programs import BOTH, DATA, MU, SIGMA, found, line_of, lint, normal, stan
from tests.simulate.derived.comparing import model_of

_EARLY_RETURN = normal(
    priors="penalty_lp(mu);",
    functions="void penalty_lp(real mu) { if (mu > -99) return; target += -1; }",
)
_POINTS = "array[N] vector[M] at; for (n in 1:N) at[n] = X[n]';"
_KERNEL = "matrix[N, N] K = add_diag(gp_exp_quad_cov(at, sigma, {0.5, 3.0}), 1);"
_PROCESS = "y ~ multi_normal(rep_vector(mu, N), K);"
_UNTRACED = normal(
    "vector[2] v;", "v ~ std_normal(); target += normal_lpdf(w | ordered_constrain(v)[2], 1);"
)
_SLOPE = "vector slope(real t, vector z, real rate) { return -rate * z; }"
_HEIGHT = (
    "real height(real t, real rest, array[] real p, array[] real r, array[] int i) "
    "{ return exp(-p[1] * t * t); }"
)
CORRECT = {
    "unit_vector": normal("array[2] unit_vector[3] u;", "target += u[1, 1];"),
    "near_a_bound": normal("vector<lower=1, upper=2>[4] p;", "p - 1 ~ beta(0.03, 0.03);"),
    "offset": normal("vector<offset=mu, multiplier=sigma>[J] a;", "a ~ normal(mu, sigma);"),
    "empty": normal("vector[0] none; simplex[1] one;", "none ~ std_normal();"),
    "no_parameters": stan("", "y ~ normal(0, 1);"),
    "transform": normal(
        "real free;", "s ~ gamma(2, 2);", derived="real s = lower_bound_jacobian(free, 0);"
    ),
    "random_data": normal(
        priors="w ~ normal(mu + jitter[picked], 1);",
        prepared="vector[N] jitter; for (n in 1:N) jitter[n] = normal_rng(0, 1); jitter *= 2; "
        "int picked = 1 + bernoulli_rng(0.5);",
    ),
    "sorted_ties": normal(
        priors="target += normal_lpdf(to_vector(sort_indices_asc(rep_array(1, 40))) | mu, 30);"
    ),
    "differential_equation": normal(
        priors="w ~ normal(ode_rk45(slope, y, 0, {1.0}, tanh(sigma))[1], 0.1);", functions=_SLOPE
    ),
    "integral": normal(
        priors="target += log(integrate_1d(height, 0, 2, {sigma}, {0.0}, {0}));", functions=_HEIGHT
    ),
    "angles": normal(priors="w ~ von_mises(mu, sigma) T[-1, 2];"),
}


def measured(program, engine="embedded", data=DATA):
    model = replace(model_of(program), engine=engine)
    return measure_engine(model, data, posterior_points(model, data))


def premise(result):
    return next(each for each in result.premises if (each.name, each.model) == ("engine", "H1"))


@pytest.fixture
def uncorrected(monkeypatch):
    """Lets stanli show its own faults."""
    monkeypatch.setattr(embedded, "_corrected", lambda program: program)


def test_it_is_established_at_posterior_draws():
    result = measured(normal())
    assert result.agreed >= 3 and result.at_posterior


@pytest.mark.slow
@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_program_raises_no_alarm(name):
    assert measured(CORRECT[name]).agreed


@pytest.mark.slow
def test_a_comment_on_the_last_line_hides_no_added_block():
    assert measured(CORRECT["random_data"] + " // The end.").agreed


def at_one_draw(prior):
    return measure_engine(model_of(normal(priors=prior)), DATA, [{"mu": 0.7, "sigma": 0.9}])


def test_the_diffusion_model_with_varying_start_and_delay():
    assert at_one_draw("y[1] ~ wiener(1 + sigma, 0.3, 0.5, mu, 0.4, 0.3, 0.35);").agreed


def test_a_cdf_that_stan_rounds_is_left_to_cmdstan():
    result = at_one_draw("target += exp_mod_normal_lcdf(0 | mu, sigma, 9);")
    assert result.needs_cmdstan and not result.disagreement


def test_without_draws_it_takes_other_points():
    result = measure_engine(model_of(normal()), DATA, [])
    assert result.agreed and not result.at_posterior


@pytest.mark.slow
def test_an_ignored_return_is_an_error_at_its_call(project, uncorrected):
    result = lint(project, _EARLY_RETURN)
    (finding,) = found(result, "engine_density", "error")
    assert finding.line == line_of(_EARLY_RETURN, "penalty_lp(mu)")
    assert "1 apart" in finding.message and "--engine cmdstan" in finding.message
    assert (premise(result).status, result.verdict) == ("violated", "fail")


@pytest.mark.slow
@pytest.mark.parametrize(
    "program",
    [
        stan(BOTH, f"{MU} {SIGMA} {_PROCESS}", prepared=_POINTS, derived=_KERNEL),
        stan(BOTH, f"{MU} {SIGMA} if (N > 0) {{ {_KERNEL} {_PROCESS} }}", prepared=_POINTS),
    ],
    ids=["transformed parameter", "local variable"],
)
def test_a_lost_length_scale_is_traced_to_its_variable(program, uncorrected):
    where = measured(program).disagreement
    assert (where.variable, where.place.line) == ("K", line_of(program, "gp_exp_quad_cov"))


@pytest.mark.slow
def test_a_fault_just_above_the_smallest_reported_constant_shows(uncorrected):
    gap = measured(_EARLY_RETURN.replace("+= -1", "+= -0.025")).disagreement.gap
    assert gap == pytest.approx(-0.025)


@pytest.mark.slow
def test_what_the_tracer_lacks_is_unknown_without_cmdstan(project, monkeypatch):
    monkeypatch.setattr(steps, "has_cmdstan", lambda: False)
    result = premise(lint(project, _UNTRACED))
    assert result.status == "unknown"
    assert f"h1.stan:{line_of(_UNTRACED, 'ordered_constrain')}:" in result.detail
    assert "`ordered_constrain`" in result.detail and "Install CmdStan" in result.detail


@pytest.mark.cmdstan
def test_cmdstan_confirms_what_the_tracer_lacks(project):
    result = premise(lint(project, _UNTRACED))
    assert result.status == "established" and result.detail.startswith("CmdStan agrees")
    assert measured(_UNTRACED, "cmdstan").agreed


@pytest.mark.cmdstan
def test_under_cmdstan_a_wrong_embedded_engine_is_outvoted(uncorrected):
    result = measured(_EARLY_RETURN, "cmdstan")
    assert result.agreed and result.embedded_is_wrong
    model = replace(model_of(_EARLY_RETURN), engine="cmdstan", trusts_embedded=False)
    assert model.on_quickest_engine(DATA).engine == "cmdstan"


@pytest.mark.cmdstan
def test_under_cmdstan_a_jacobian_statement_raises_no_alarm():
    derived = "real s = exp(free); jacobian += free;"
    assert measured(normal("real free;", "s ~ gamma(2, 2);", derived=derived), "cmdstan").agreed


@pytest.mark.slow
def test_a_long_series_is_traced_at_few_draws():
    program = stan(BOTH, f"{MU} {SIGMA} for (n in 2:N) y[n] ~ normal(mu * y[n - 1], sigma);")
    data = DATA | {"N": 2000, "y": np.random.default_rng(1).normal(size=2000)}
    assert measured(program, data=data).agreed == 3
    with work.budget(1000):
        assert measured(program, data=data).needs_cmdstan


@pytest.mark.parametrize(
    "loop", ["for (n in 1:N)", "for (j in 1:2) for (n in 2:j - 1)"], ids=["no rows", "inner loop"]
)
def test_a_loop_without_a_pass_checks_no_scale(loop):
    model = model_of(stan("real s;", f"{loop} y[n] ~ normal(0, s);"))
    bound = model.bind(DATA | {"N": 0, "y": np.zeros(0)}, 1)
    assert bound.log_density(np.array([[-1.0]])) == [0]


@pytest.mark.slow
def test_a_fault_of_the_engine_that_no_rewrite_corrects_is_found(project):
    """Stan pairs `y[n]` with every element of `x`. The embedded engine takes `x[n]`."""
    program = stan("real mu;", "mu ~ normal(0, 1); for (n in 1:N) y[n] ~ normal(mu * x, 1);")
    error = found(lint(project, program, program, constants="full"), "engine_density")[0]
    assert error.line == line_of(program, "y[n] ~") and "cmdstan" in error.message
