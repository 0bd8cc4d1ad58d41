import pytest

from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.rewrites.leaves import leaves_of
from tests.linting.programs import stan


@pytest.mark.parametrize(
    ("parameters", "model"),
    [
        ("real a; real b;", "a ~ normal(b, 2); b ~ normal(a, 2);"),
        ("real<lower=1> a;", "a ~ normal(0, 2);"),
        ("real a;", "a ~ normal(0, 2); target += -square(a);"),
        ("real a;", "target += 2 * normal_lpdf(a | 0, 2);"),
        ("real a;", "target += 1 - normal_lpdf(a | 0, 2);"),
        ("real a;", "a ~ normal(0, 2) T[0, ];"),
        ("ordered[2] a;", "a ~ normal(0, 2);"),
        ("vector[J] a;", "a[g] ~ normal(0, 2);"),
        ("vector[J] a;", "a[{1, 1}] ~ normal(0, 2);"),
        ("vector[J] a;", "for (i in 1:2) for (j in 1:J) a[j] ~ normal(0, 2);"),
        ("real a;", "for (value in x) a ~ normal(0, 2);"),
        ("real a;", "a ~ normal(X[1], 2);"),
        ("real a;", "a ~ normal(0, rep_vector(2, 3));"),
        ("vector[J] a;", "a ~ normal(mean(a), 2);"),
    ],
)
def test_a_prior_whose_mass_depends_on_its_arguments_is_left_alone(project, parameters, model):
    program = project.program(stan(parameters, model))
    assert leaves_of(Factorisation(program))[0] == program


@pytest.mark.parametrize(
    ("derived", "may_cut"),
    [
        ("real<lower=0> s = 1 / sqrt(a);", False),
        ("real<lower=0.0> s = a; for (j in 1:J) s += j * square(width);", False),
        ("real<lower=0> s = L > 0 ? a : 2 * a;", False),
        ("real<lower=0> s = to_sd(a) * sqrt2();", False),
        ("vector<lower=0>[2] s = [a, 1 / a]';", False),
        ("real<lower=0> s; if (a > 1) s = a; else s = 1;", False),
        ("real<lower=0> s; if (a > 2) s = a; else if (a > 1) s = 1; else s = 2;", False),
        ("row_vector<lower=0>[2] s = rep_row_vector(1 / sqrt(a), 2);", False),
        ("matrix<lower=0>[2, 2] s = rep_matrix(a, 2, 2) + diag_matrix([a, 1]');", False),
        ("real<lower=0> s = fma(tanh(a), 2, log_sum_exp(a, 1));", False),
        ("row_vector<lower=0>[2] s = [a, 1] / [[2, 1], [1, 2]];", True),
        ("real<lower=0> s; if (a > 1) s = a;", True),
        ("real<lower=0> s; if (a < 1) { } else s = a;", True),
        ("real<lower=0> s; while (a > 1) { s = a; break; }", True),
        ("real<lower=0> s; if (a > 2) { if (a > 3) s = a; } else s = 1;", True),
        ("real<lower=0> s = to_sd(a - 1);", True),
        ("real<lower=0> s = log(a);", True),
        ("real<lower=0> s = log10(a);", True),
        ("real<lower=0> s = sin(a);", True),
        ("real<lower=0> s = 1; s -= a;", True),
        ("real<lower=0> s = a + L;", True),
        ("real<lower=0> s = own(a);", True),
        ("real t = log2(a); real<lower=0> s = 2 * t;", True),
        ("real<lower=1> s = a;", True),
        ("tuple(real<lower=0>, real) s = (log(a), 1);", True),
    ],
)
def test_a_bound_is_harmless_only_where_that_is_proved(project, derived, may_cut):
    own = "real own(real v) { return v - 1; } real to_sd(real v) { return inv(v); }"
    text = stan("real<lower=0> a;", "a ~ exponential(1);", derived=derived, functions=own)
    program = project.program(text)
    assert (leaves_of(Factorisation(program))[0] == program) == may_cut
