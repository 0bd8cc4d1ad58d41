import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

from bfcheck.engines import get_engine
from bfcheck.source.rewrite import places_that_drop_constants, with_all_constants

MU, SIGMA, Y, K = 0.3, 1.7, np.array([0.5, 2.0]), np.array([1, 4])
OPENING = """
functions {
  real wide_lpdf(real x, real s) { return normal_lupdf(x | 0, 2 * s); }
  real counts_lpmf(array[] int k, real rate) { return poisson_lupmf(k | rate); }
  void prior_lp(real x) { x ~ logistic(0, 3); }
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
