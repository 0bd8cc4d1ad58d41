import numpy as np
import pytest
from scipy import stats

from bfcheck.stan.engines import get_engine
from bfcheck.stan.rewrites.constants import with_all_constants

MU = 0.3
OPENING = """
functions {
  real wide_lpdf(real y) { return normal_lpdf(y | 0, 3); }
  real with_prior_lpmf(array[] int k, real m) { return poisson_log_lpmf(k | m) + m; }
  real part_lpmf(array[] int k, int from, int to, real m) { return poisson_log_lpmf(k | m); }
  void observe_lp(array[] int k, real m) { k ~ poisson_log(m); }
}
data { int N; vector[N] y; array[N] int k; array[2] int full; }
transformed data { array[N] int copy = k; }
parameters { real mu; }
"""
FULL = stats.poisson.logpmf([1, 4], np.exp(MU)).sum()
STATEMENTS = {
    "target += wide_lpdf(mu); y ~ normal(mu, 1);": stats.norm.logpdf(MU, 0, 3),
    "k[1:N] ~ binomial_logit(5, mu);": 0,
    "copy ~ binomial_logit(5, mu);": 0,
    "append_array(k, k) ~ poisson_log(mu);": 0,
    "1 ~ binomial_logit(k, mu);": 0,
    "0 ~ poisson_log(y + mu); target += bernoulli_logit_lpmf(1 | y + mu);": 0,
    "target += bernoulli_logit_glm_lpmf(1 | rep_matrix(0, N, 1), mu, [1]');": 0,
    "target += bernoulli_logit_glm_lpmf(1 | rep_matrix(0, 2, N), 0, y);": np.log(0.25),
    "quad_form_diag(identity_matrix(1), [mu]') ~ wishart(2, identity_matrix(1));": (
        stats.chi2.logpdf(MU**2, 2)
    ),
    "y ~ normal(mu, 1) T[0, ];": 0,
    "target += normal_cdf(y | mu, 1) + poisson_cdf(k | exp(mu));": 2,
    "target += poisson_lcdf(k | exp(mu)) + normal_lccdf(y | mu, 1);": 0,
    "if (poisson_log_lpmf(k | mu) == 0) target += 5;": 5,
    "if (N == 0) k ~ poisson_log(mu); else target += 5;": 0,
    "real lp = 1 + poisson_log_lpmf(k | mu); target += lp;": 1,
    "k ~ with_prior(mu);": MU,
    "observe_lp(k, mu); observe_lp(full, mu);": FULL,
    "target += reduce_sum(part_lpmf, k, 1, mu);": 0,
    "target += bernoulli_logit_glm_lpmf({1, 0} | rep_matrix(0, 2, N), 0, y);": np.log(0.25),
}


def density(program, data):
    model = get_engine("embedded").bind(program, data, 1)
    return model.log_density_at({"mu": MU}, jacobian=False)


@pytest.mark.parametrize("statement", STATEMENTS)
def test_no_observations_add_what_they_add_in_stan(project, statement):
    program = with_all_constants(project.program(f"{OPENING} model {{ {statement} }}"))
    data = {"N": 0, "y": [], "k": [], "full": [1, 4]}
    assert density(program, data) == pytest.approx(STATEMENTS[statement])


def test_an_empty_slice_of_data_that_is_not_empty(project):
    model = "k[2:N] ~ binomial_logit(5, mu); target += poisson_log_lpmf(full | mu);"
    program = project.program(f"{OPENING} model {{ {model} }}")
    assert density(program, {"N": 1, "y": [1], "k": [2], "full": [1, 4]}) == pytest.approx(FULL)


TRUNCATED = {
    "normal(mu, 2)": stats.norm(MU, 2),
    "normal(1, 2)": stats.norm(1, 2),
    "lognormal(mu, 1)": stats.lognorm(1, scale=np.exp(MU)),
    "gamma(2, mu)": stats.gamma(2, scale=1 / MU),
}


@pytest.mark.parametrize(("low", "high"), [(0.5, 7), (0.5, ""), ("", 7)])
@pytest.mark.parametrize("family", TRUNCATED)
def test_a_vector_is_truncated_in_a_function_as_in_the_model_block(project, family, low, high):
    rest = "data { int N; vector[N] y; } parameters { real mu; } model"
    statement, data = f"y ~ {family} T[{low}, {high}];", {"N": 2, "y": [3, 5]}
    direct = project.program(f"{rest} {{ {statement} }}")
    called = project.program(
        f"functions {{ void f_lp(vector y, real mu) {{ {statement} }} }} {rest} {{ f_lp(y, mu); }}"
    )
    assert density(called, data) == pytest.approx(density(direct, data))
    exact, full = TRUNCATED[family], with_all_constants(called)
    mass = exact.cdf(high or np.inf) - exact.cdf(low or -np.inf)
    assert density(full, data) == pytest.approx(np.sum(exact.logpdf([3, 5]) - np.log(mass)))
    assert density(full, {"N": 2, "y": [0.1, 9]}) == -np.inf
    assert density(full, {"N": 0, "y": []}) == 0


# bfcheck does not know the type that `append_row` or `fma` gives.
VARIATES = {"v": [MU, 2 * MU], "append_row(v[1], v[2:])": [MU, 2 * MU], "fma(m, 1, 0)": [MU]}
CENTRES = {"m": MU, "fma(m, 1, 0)": MU, "2 * v": [2 * MU, 4 * MU], "fma(v, 2, 0)": [2 * MU, 4 * MU]}


@pytest.mark.parametrize("high", [7, ""])
@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("variate", VARIATES)
def test_parameters_of_any_type_keep_their_truncation_in_a_function(project, variate, centre, high):
    statement = f"{variate} ~ normal({centre}, 2) T[0, {high}];"
    program = project.program(
        f"functions {{ void f_lp(vector v, real m) {{ {statement} }} }}"
        "parameters { real mu; } model { f_lp([mu, 2 * mu]', mu); }"
    )
    exact = stats.norm(CENTRES[centre], 2)
    expected = exact.logpdf(VARIATES[variate]) - np.log(exact.cdf(high or np.inf) - exact.cdf(0))
    assert density(with_all_constants(program), {}) == pytest.approx(expected.sum())
