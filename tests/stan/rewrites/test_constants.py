import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from bfcheck.base.errors import InputError
from bfcheck.stan.engines import get_engine
from bfcheck.stan.rewrites.constants import places_that_drop_constants, with_all_constants

MU, SIGMA, Y, K = 0.3, 1.7, np.array([0.5, 2.0]), np.array([1, 4])
OPENING = """
functions {
  real wide_lpdf(real x, real s) { return normal_lupdf(x | 0, 2 * s); }
  real counts_lpmf(array[] int k, real rate) { return poisson_lupmf(k | rate); }
  void prior_lp(real x) { x ~ logistic(0, 3); }
  real wide_lcdf(real x, real s) { return normal_lcdf(x | 0, 2 * s); }
  real wide_lccdf(real x, real s) { return normal_lccdf(x | 0, 2 * s); }
  real both_lpdf(real x) { return normal_lupdf(x | 0, 1); }
  real both_lpmf(int n) { return poisson_lupmf(n | 2); }
  void cut_lp(vector v, real added) { v ~ normal(added, 2) T[-1, 3]; }
  void outer_lp(vector v, real m) { if (m > 0) cut_lp(v, m); else v ~ normal(m, 1) T[0, ]; }
  void own_cut_lp(real x) { x ~ wide(1) T[, 1]; }
  void cut_counts_lp(array[] int k, real rate) { k ~ poisson(rate) T[1, ]; }
  void cut_one_lp(real v, int n, real m) {
    v ~ normal(m, 2) T[-1, 3]; v ~ normal(m, 1) T[0, ];
    n ~ poisson(2) T[1, 5]; n ~ poisson(2) T[4, ];
  }
  void cut_each_lp(vector v, vector m) { v ~ normal(m, 1) T[0, 3]; }
  real part_lpmf(array[] int k, int from, int to, real rate) { return poisson_lupmf(k | rate); }
}
data { vector[2] y; array[2] int k; }
parameters { real mu; real<lower=0> sigma; }
"""
POISSON = stats.poisson.logpmf(K, SIGMA).sum()
STATEMENTS = {
    "y ~ normal(mu, sigma);": stats.norm.logpdf(Y, MU, SIGMA).sum(),
    "mu ~ std_normal();": stats.norm.logpdf(MU),
    "k ~ poisson(sigma);": POISSON,
    "for (n in 1:2)\n y[n] // one by one\n ~ cauchy(mu,\n 2);": stats.cauchy.logpdf(Y, MU, 2).sum(),
    "if (k[1] > 5) mu ~ normal(0, 9); else mu ~ normal(0, 4) T[0, ];": stats.halfnorm.logpdf(
        MU, 0, 4
    ),
    "for (n in 1:2) y[n] ~ normal(mu, 2) T[-1, 3];": stats.truncnorm.logpdf(
        Y, -0.65, 1.35, MU, 2
    ).sum(),
    "k[2] ~ poisson(sigma) T[1, ];": stats.poisson.logpmf(4, SIGMA) - stats.poisson.logsf(0, SIGMA),
    "target += gamma_lupdf(sigma | 2, 3);": stats.gamma.logpdf(SIGMA, 2, scale=1 / 3),
    "mu ~ wide(5);": stats.norm.logpdf(MU, 0, 10),
    "k ~ counts(sigma);": POISSON,
    "prior_lp(mu);": stats.logistic.logpdf(MU, 0, 3),
    "target += reduce_sum(part_lupmf, k, 1, sigma);": POISSON,
    "{mu, sigma} ~ normal(0, 1);": stats.norm.logpdf([MU, SIGMA]).sum(),
    "k ~ normal(mu, 1);": stats.norm.logpdf(K, MU).sum(),
    "k[1] ~ both(); mu ~ both();": stats.poisson.logpmf(1, 2) + stats.norm.logpdf(MU),
    "cut_lp(y, mu);": stats.truncnorm.logpdf(Y, -0.65, 1.35, MU, 2).sum(),
    "outer_lp(y, mu);": stats.truncnorm.logpdf(Y, -0.65, 1.35, MU, 2).sum(),
    "cut_one_lp(y[1], k[2], mu);": stats.truncnorm.logpdf(
        Y[0], [-0.65, -MU], [1.35, np.inf], MU, [2, 1]
    ).sum()
    + 2 * stats.poisson.logpmf(4, 2)
    - np.log(stats.poisson.pmf([1, 2, 3, 4, 5], 2).sum() * stats.poisson.sf(3, 2)),
    "own_cut_lp(mu);": stats.truncnorm.logpdf(MU, -np.inf, 0.5, 0, 2),
    "cut_counts_lp(k, sigma);": POISSON - 2 * stats.poisson.logsf(0, SIGMA),
    "cut_each_lp(y, [mu, 1]');": stats.truncnorm.logpdf(Y, [-MU, -1], [3 - MU, 2], [MU, 1]).sum(),
    "/* mu ~ normal(0, 1); */ target += -1;": -1,
}


def full_density(project, statements):
    program = project.program(OPENING + "model {\n" + "\n".join(statements) + "\n}")
    full = with_all_constants(program)
    assert full.text.count("\n") == program.text.count("\n")
    model = get_engine("embedded").bind(full, {"y": Y, "k": K}, 1)
    return model.log_density_at({"mu": MU, "sigma": SIGMA}, jacobian=False)


@pytest.mark.parametrize("statement", STATEMENTS)
def test_every_constant_is_restored(project, statement):
    assert full_density(project, [statement]) == pytest.approx(STATEMENTS[statement])


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(list(STATEMENTS)), min_size=2, max_size=6))
def test_statements_are_restored_in_any_company(project, statements):
    assert full_density(project, statements) == pytest.approx(sum(map(STATEMENTS.get, statements)))


def test_a_tilde_in_a_comment_or_string_drops_nothing(project):
    program = project.program('model {\n // y ~ f();\n print("a ~ b_lupdf");\n}')
    assert places_that_drop_constants(program) == []


@pytest.mark.parametrize("calls", ["cut_lp(2 * y, mu); cut_lp(y, mu);", "cut_one_lp(1, 3, mu);"])
def test_a_value_beyond_a_truncation_in_a_function_has_no_density(project, calls):
    assert full_density(project, [calls]) == -np.inf


@pytest.mark.parametrize("after", ["", "model { }", "generated quantities { real a = 1; }"])
def test_a_flat_density_on_spheres_has_the_mass_of_their_surfaces(project, after):
    text = f"data {{ int K; }} parameters {{ array[K - 2] unit_vector[K + 1] u; }} {after}"
    full = with_all_constants(project.program(text))
    assert with_all_constants(full) == full
    # At the radius 1, all that is left is the density of the radius itself.
    density = (
        get_engine("embedded").bind(full, {"K": 4}, 1).log_density(np.eye(5)[:2].reshape(1, -1))
    )
    assert density == pytest.approx(2 * stats.chi.logpdf(1, 5))


@pytest.mark.cmdstan
@pytest.mark.slow
def test_unit_vectors_in_a_tuple_are_counted(project):
    program = project.program("parameters { array[2] tuple(real, array[3] unit_vector[4]) a; }")
    model = get_engine("cmdstan").bind(with_all_constants(program), {}, 1)
    point = np.tile([0, *np.eye(4)[:3].ravel()], (1, 2))
    assert model.log_density(point) == pytest.approx(6 * stats.chi.logpdf(1, 4))


LAPLACE = """
functions { matrix covariance(real s) { return s * identity_matrix(2); } }
data { array[2] int k; }
parameters { real<lower=0> s; }
model { k ~ laplace_marginal_poisson_log({1, 2}, rep_vector(0, 2), 1, covariance, (s,)); }
"""


def test_the_type_of_the_variate_chooses_lpmf(project):
    full = with_all_constants(project.program(LAPLACE))
    assert "laplace_marginal_poisson_log_lpmf(k |" in full.text
    with pytest.raises(InputError, match="cannot run `laplace_marginal_poisson_log") as refusal:
        get_engine("embedded").bind(full, {"k": K}, 1)
    assert refusal.value.line == 4


@pytest.mark.cmdstan
@pytest.mark.slow
def test_a_laplace_marginal_has_all_its_constants(project):
    model = get_engine("cmdstan").bind(with_all_constants(project.program(LAPLACE)), {"k": K}, 1)
    mode = optimize.fsolve(lambda at: K - np.exp(at) - at / SIGMA, np.zeros(2))
    peak = stats.poisson.logpmf(K, np.exp(mode)) - mode**2 / (2 * SIGMA)
    exact = np.sum(peak - 0.5 * np.log1p(SIGMA * np.exp(mode)))
    assert model.log_density_at({"s": SIGMA}, jacobian=False) == pytest.approx(exact, abs=1e-4)
