"""Every function and distribution that is evaluated in NumPy gives the engine's value."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bfcheck.inputs.files import as_data
from bfcheck.stan.families import joint
from bfcheck.stan.tracing.distributions import DISTRIBUTIONS, Tail
from bfcheck.stan.tracing.functions import FUNCTIONS
from bfcheck.stan.tracing.graph import value_of
from bfcheck.stan.tracing.tracer import Tracer
from tests.simulate.derived.comparing import LEVEL, model_of
from tests.stan.engines.differential.catalogue import KINDS

DECLARED = """real p; real a; int n; vector[3] v; row_vector[3] r; matrix[3, 3] S; matrix[3, 2] X;
array[3] real t; array[3] int k; array[2] vector[3] vs; vector[3] s;"""
DATA = as_data(
    {
        "p": 0.3, "a": 1.7, "n": 3, "v": [0.5, 1.9, 1.1], "r": [-1, 0.2, 0.7], "t": [0.2, 0.9, 0.4],
        "S": [[1, 0.3, 0.1], [0.3, 1, -0.2], [0.1, -0.2, 1]], "X": [[1, 2], [0.5, -1], [3, 0.1]],
        "k": [2, 1, 3], "vs": [[1, 2, 0], [0.5, -1, 3]], "s": [0.2, 0.5, 0.3],
    }
)  # fmt: skip
CALLS = {
    "p": "exp exp2 expm1 log log2 log10 log1p sqrt cbrt square abs sin cos tan sinh cosh tanh asin "
    "acos atan asinh atanh floor ceil trunc erf erfc logit digamma round inv inv_sqrt inv_square "
    "step is_nan is_inf log1m log1p_exp inv_logit log_inv_logit log1m_inv_logit inv_cloglog Phi "
    "inv_Phi std_normal_qf Phi_approx lgamma tgamma lambert_w0 int_step minus",
    "a": "acosh to_int",
    "-p": "log1m_exp",
    "a, p": "atan2 hypot fmin fmax fmod beta pow fdim log_diff_exp log_inv_logit_diff owens_t "
    "lbeta gamma_p gamma_q lchoose lmultiply log_rising_factorial log_falling_factorial "
    "log_sum_exp log_modified_bessel_first_kind add subtract multiply divide logical_eq",
    "n, 2": "choose min max",
    "a, n": "rising_factorial rep_vector rep_row_vector rep_array",
    "n, a": "bessel_first_kind modified_bessel_first_kind modified_bessel_second_kind",
    "a, 2, p": "inc_beta fma",
    "p, a, -a": "log_mix",
    "s, v": "log_mix dot_product squared_distance distance elt_multiply elt_divide append_row "
    "append_col",
    "v": "sum prod min max mean variance sd log_sum_exp log_softmax softmax cumulative_sum "
    "dot_self norm1 norm2 to_row_vector to_matrix to_array_1d reverse diag_matrix "
    "sort_asc sort_desc size sort_indices_asc sort_indices_desc transpose rows cols",
    "X": "to_vector to_array_1d to_array_2d rows_dot_self columns_dot_self crossprod tcrossprod "
    "qr_thin_Q qr_thin_R size num_elements rows cols dims",
    "X, X": "rows_dot_product columns_dot_product append_row append_col",
    "S": "diagonal trace multiply_lower_tri_self_transpose inverse inverse_spd cholesky_decompose "
    "matrix_exp determinant log_determinant eigenvalues_sym",
    "S, v": "add_diag diag_post_multiply quad_form quad_form_diag mdivide_left mdivide_left_spd "
    "mdivide_left_tri_low",
    "r, S": "mdivide_right mdivide_right_spd mdivide_right_tri_low",
    "n": "zeros_vector zeros_row_vector zeros_array zeros_int_array ones_vector ones_row_vector "
    "ones_array ones_int_array uniform_simplex identity_matrix",
    "n, 1, 5": "linspaced_vector linspaced_row_vector linspaced_array linspaced_int_array",
    "v, 2": "head tail rep_matrix rep_array rank",
    "X, 2": "row col",
    "S, 2, 1, 2": "sub_row sub_col",
    "t, a, p": "gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov",
}
EXPRESSIONS = [f"{name}({given})" for given, names in CALLS.items() for name in names.split()] + [
    "segment(v, 2, 2)", "block(S, 1, 2, 2, 2)", "diag_pre_multiply(v, X)", "quad_form_sym(S, X)",
    "append_array(t, t)", "one_hot_vector(n, 2)", "matrix_power(S, 3)", "to_matrix(X, 2, 3)",
    "chol2inv(cholesky_decompose(S))", "gp_exp_quad_cov(vs, a, 3.0)", "rep_matrix(r, 2)",
    "csr_matrix_times_vector(2, 3, s, k, {1, 3, 4}, v)", "v * r", "r * v", "r * X", "S * X",
    "X' * v", "S \\ v", "r / S", "X[k, 2]", "S[k[1:2], k]", "vs[:, 2]", "vs[2, k]", "X[2]",
    "S[2:, :2]", "-7 %/% n", "-7 % n", "(n > 2) + (p < 1)", "-a ^ 2", "n ^ -1", "[r, v']",
    "{v, s}[2]", "p > 0 && !n ? 1 : a", "v .^ a", "v[k[2]]", "S[k[1], k[3]]",
    "hmm_marginal(S, rep_matrix(s', 3) * 0.5 + 0.5 * identity_matrix(3), s)",
    "multi_gp_lpdf(X' | S, v[:2])",
]  # fmt: skip
ARGUMENTS = {
    "a, p": "normal lognormal logistic loglogistic cauchy double_exponential gumbel gamma "
    "inv_gamma scaled_inv_chi_square weibull frechet beta von_mises neg_binomial neg_binomial_2 "
    "neg_binomial_2_log",
    "p, a": "beta_proportion pareto uniform",
    "p, a, p": "student_t skew_double_exponential skew_normal exp_mod_normal pareto_type_2",
    "a": "exponential chi_square inv_chi_square rayleigh poisson poisson_log bernoulli_logit "
    "yule_simon",
    "p": "bernoulli",
    "n, p": "binomial binomial_logit",
    "n, a, p": "beta_binomial",
    "a, 4, p": "beta_neg_binomial",
    "n, 4, 5": "hypergeometric",
    "0, n": "discrete_range",
    "a, 0.1, p, -a": "wiener",
    "s": "categorical categorical_logit",
    "p, cumulative_sum(v)": "ordered_logistic ordered_probit",
}
FAMILIES = {name: given for given, names in ARGUMENTS.items() for name in names.split()}
JOINT = [
    *(f"multi_normal{x}_lpdf(vs | v, S)" for x in ("", "_prec")),
    "multi_normal_cholesky_lpdf(v | vs, cholesky_decompose(S))",
    "multi_student_t_lpdf(v | a, s, S)",
    "multi_student_t_cholesky_lpdf(v | a, s, cholesky_decompose(S))",
    "dirichlet_lpdf(s | v)",
    *(f"{x}_lpmf(k | s)" for x in ("multinomial", "multinomial_logit", "dirichlet_multinomial")),
    *(f"{x}_lpdf(S | 5, S * S)" for x in ("wishart", "inv_wishart")),
    *(
        f"{x}_cholesky_lpdf(cholesky_decompose(S) | 5, cholesky_decompose(S * S))"
        for x in ("wishart", "inv_wishart")
    ),
    "multi_gp_lpdf(v * r | S, v)",
    "multi_gp_cholesky_lpdf(v * r | cholesky_decompose(S), v)",
    "lkj_corr_lpdf(S | a)",
    "lkj_corr_cholesky_lpdf(cholesky_decompose(S) | a)",
    "std_normal_lpdf(v)",
    "wiener_lpdf(4 | a, 0.1, p, -a, 0.6)",
]
NO_CDF = ("poisson_log", "neg_binomial_2_log", "bernoulli_logit", "binomial_logit",
                  "beta_proportion", "discrete_range", "loglogistic")  # fmt: skip
_NUMBERS = """real f(real x) { return x; } real f(vector x) { return sum(cumulative_sum(x)); }
real f(row_vector x) { return 2 * f(x'); } real f(matrix x) { return rows(x) * f(to_vector(x)); }
real f(array[] real x) { return 3 * f(to_vector(x)); }
real f(array[,] real x) { return 5 * f(to_matrix(x)); }
real f(array[] vector x) { return f(x[1]) + 7 * f(x[2]); }"""


@np.errstate(all="ignore")
def assert_as_in_stan(expressions, engine="embedded"):
    """`f` weighs the elements by position, and tells the types apart."""
    results = " ".join(f"real x{at} = f({each});" for at, each in enumerate(expressions))
    opening = f"functions {{ {_NUMBERS} }} data {{ {DECLARED} }}"
    in_stan = model_of(f"{opening} generated quantities {{ {results} }}")
    expected = replace(in_stan, engine=engine).bind(DATA, 1).generate(1)
    wrong = []
    for at, each in enumerate(expressions):
        program = model_of(f"{opening} model {{ target += f({each}); }}").source
        for unknown in ((), ("p", "a", "v", "s", "X")):
            trace = Tracer(program, DATA, unknown).trace({})
            found = trace.constant + sum(x.weight * value_of(x.node, {}) for x in trace.terms)
            if found != pytest.approx(expected[f"x{at}"][0], rel=1e-5):
                wrong.append((each, unknown))
    assert not wrong


def test_every_function_and_distribution_is_compared():
    compared = [*EXPRESSIONS, *(each.statements for each in KINDS["Calls"])]
    assert FUNCTIONS.keys() - set(re.findall(r"\w+", " ".join(compared))) == set()
    assert DISTRIBUTIONS.keys() == FAMILIES.keys()
    evaluated = [name for name, family in joint.JOINT.items() if family.formulas]
    assert all(any(each.startswith(f"{name}_lp") for each in JOINT) for name in evaluated)


@pytest.mark.slow
@pytest.mark.cmdstan
def test_functions_and_operators():
    assert_as_in_stan(EXPRESSIONS, "cmdstan")


@pytest.mark.slow
def test_multivariate_densities():
    assert_as_in_stan(JOINT)


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_densities_and_cdfs(name):
    family = DISTRIBUTIONS[name]
    suffixes = ["lpmf" if family.is_discrete else "lpdf"]
    suffixes += ["lcdf", "lccdf"] if family.tails and name not in NO_CDF else []
    value = ("0" if name.startswith("bernoulli") else "1") if family.is_discrete else "2 * p"
    assert_as_in_stan([f"{name}_{x}({value} | {FAMILIES[name]})" for x in suffixes])


@pytest.mark.parametrize(
    "name", [x for x in FAMILIES if DISTRIBUTIONS[x].draw and DISTRIBUTIONS[x].tails]
)
def test_draws_follow_the_cdf(name):
    family, rng = DISTRIBUTIONS[name], np.random.default_rng(1)
    arguments = [np.full(4000, float(DATA.get(x, x))) for x in FAMILIES[name].split(", ")]
    with np.errstate(all="ignore"):
        draws = family.draw(rng, *arguments)
        below = np.exp(Tail(family, 0)(draws, *arguments))
        below -= family.is_discrete * rng.random(4000) * np.exp(family(draws, *arguments))
    assert stats.kstest(below, "uniform").pvalue > LEVEL
