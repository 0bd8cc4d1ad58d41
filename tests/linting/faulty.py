"""Priors that lack a constant, each with its declaration, its statements and its log mass."""

import math

from scipy.stats import norm

LOG_2 = math.log(2)
ON_C = "target += normal_lpdf(c | 0, 1);"
UNNORMALISED = {
    "interval": ("real<lower=-0.5, upper=1> c;", ON_C, math.log(norm.cdf(1) - norm.cdf(-0.5))),
    "half_normals": ("vector<lower=0>[J] c;", ON_C, -3 * LOG_2),
    "matrix": ("matrix<lower=0>[2, 2] c;", "to_vector(c) ~ normal(0, 2);", -4 * LOG_2),
    "upper_bound": ("real<upper=1> c;", "c ~ std_normal();", norm.logcdf(1)),
    "in_a_loop": (
        "array[J] real<lower=0> c;",
        "for (j in 1:J) { c[j] ~ normal(1, widths[j]); }",
        norm.logcdf([1, 1 / 2, 1 / 3]).sum(),
    ),
    "own_scales": (
        "vector<lower=1>[J] c;",
        "c ~ normal(0, widths);",
        norm.logsf([1, 1 / 2, 1 / 3]).sum(),
    ),
    "half_cauchy_on_sigma": ("real<lower=0> c;", "c ~ cauchy(0, sigma);", -LOG_2),
    "cut_exponential": ("real<lower=1> c;", "c ~ exponential(0.5);", -0.5),
    "ordered": ("ordered[4] c;", ON_C, -math.log(24)),
    "positive_ordered": ("positive_ordered[J] c;", ON_C, -math.log(6 * 8)),
    "implicit_uniform": ("real<lower=0, upper=5> c;", "", math.log(5)),
    "implicit_uniforms": ("vector<lower=-1, upper=1>[J] c;", "", 3 * LOG_2),
    "implicit_dirichlet": ("simplex[4] c;", "", -math.log(6)),
    "implicit_lkj": ("corr_matrix[2] c;", "", LOG_2),
}


def only_error(result, rule):
    assert result.verdict == "fail"
    assert [(each.rule, each.model) for each in result.errors] == [(rule, "H1")]
    return result.errors[0]
