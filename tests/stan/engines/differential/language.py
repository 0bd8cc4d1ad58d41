"""The forms for constrained types, functions and control flow."""

from collections.abc import Iterator

from tests.stan.engines.differential.form import Form
from tests.stan.engines.differential.variables import LONG, Variable

# Each type with its number of unconstrained coordinates.
TYPES = {
    "real": 1, "real<lower=-2>": 1, "real<upper=2>": 1, "real<lower=-2, upper=5>": 1,
    "real<lower=r1>": 1, "real<upper=r1>": 1, "real<lower=l1, upper=p2>": 1,
    "real<lower=r1, upper=r2>": 1, "real<lower=r2, upper=r1>": 1, "real<lower=r1d, upper=h2d>": 1,
    "real<lower=negative_infinity()>": 1, "real<upper=positive_infinity()>": 1,
    "real<lower=0, upper=positive_infinity()>": 1, "real<lower=negative_infinity(), upper=r1>": 1,
    "real<lower=negative_infinity(), upper=positive_infinity()>": 1,
    "real<offset=2>": 1, "real<multiplier=3>": 1, "real<offset=r1, multiplier=p2>": 1,
    "real<multiplier=-p2>": 1,
    "vector<lower=r1>[3]": 3, "vector<lower=r1v>[3]": 3, "vector<upper=r1vd>[3]": 3,
    "vector<lower=l1v, upper=p2v>[3]": 3, "vector<lower=l1, upper=p2v>[3]": 3,
    "vector<lower=l1vd, upper=p2>[3]": 3, "vector<lower=[0, negative_infinity(), 1]'>[3]": 3,
    "vector<lower=[0, negative_infinity(), 1]', upper=[positive_infinity(), 1, 2]'>[3]": 3,
    "vector<offset=r1, multiplier=p2>[3]": 3, "vector<offset=r1v, multiplier=p2v>[3]": 3,
    "vector<multiplier=p2vd>[3]": 3, "vector<multiplier=3>[3]": 3,
    "row_vector<lower=r1r>[3]": 3, "row_vector<offset=r1r, multiplier=p2>[3]": 3,
    "matrix<lower=0, upper=p1>[2, 3]": 6, "matrix<lower=r1m>[3, 3]": 9,
    "matrix<offset=r1md, multiplier=p2m>[3, 3]": 9,
    "array[3] real<lower=r1>": 3, "array[2, 3] real<lower=0, upper=p1>": 6,
    "array[2] vector<lower=r1s>[3]": 6, "array[2] vector<offset=r1s, multiplier=p2s>[3]": 6,
    "array[2] vector<multiplier=p2>[3]": 6, "array[2] matrix<upper=r1>[2, 3]": 12,
    "array[3] real<lower=l1a, upper=p2ad>": 3, "array[2] vector<lower=l1sd, upper=p2s>[3]": 6,
    "simplex[2]": 1, "simplex[4]": 3, "array[2] simplex[3]": 4, "array[2, 2] simplex[3]": 8,
    "unit_vector[2]": 2, "unit_vector[3]": 3, "unit_vector[5]": 5, "array[2] unit_vector[3]": 6,
    "array[2, 3] unit_vector[4]": 24,
    "sum_to_zero_vector[4]": 3, "array[2] sum_to_zero_vector[3]": 4, "sum_to_zero_matrix[3, 4]": 6,
    "ordered[3]": 3, "array[2] ordered[3]": 6, "positive_ordered[3]": 3,
    "array[2] positive_ordered[3]": 6,
    "cov_matrix[1]": 1, "cov_matrix[3]": 6, "array[2] cov_matrix[2]": 6,
    "corr_matrix[2]": 1, "corr_matrix[4]": 6, "array[2] corr_matrix[3]": 6,
    "cholesky_factor_cov[3]": 6, "cholesky_factor_cov[4, 2]": 7,
    "array[2] cholesky_factor_cov[2]": 6,
    "cholesky_factor_corr[2]": 1, "cholesky_factor_corr[4]": 6,
    "array[2] cholesky_factor_corr[3]": 6,
    "row_stochastic_matrix[2, 3]": 4, "column_stochastic_matrix[3, 2]": 4,
}  # fmt: skip
# Each type of transformed parameter, with a value that meets its constraint and one that breaks it.
_CONSTRAINTS = {
    "real<lower=0>": ("p1", "-p1", "r1", "log(-p1)"),
    "real<upper=r2>": ("r2 - p1", "r2 + p1"),
    "real<lower=0, upper=1>": ("u1", "h1"),
    "real<offset=1, multiplier=2>": ("r1",),
    "real": ("log(-p1)",),
    "vector<lower=0>[3]": ("p1v", "[p1, -p1, p1]'"),
    "vector<lower=r2v>[3]": ("r2v + p1", "r2v + [p1, p1, -p1]'"),
    "matrix<upper=0>[3, 3]": ("l1m", "r1m"),
    "array[2] real<lower=0>": ("{p1, p2}", "{p1, -p2}"),
    "simplex[3]": ("softmax(r1v)", "p1v", "[h1, 1 - h1, 0]'"),
    "array[2] simplex[3]": ("{shares, shares}", "{shares, p1v}"),
    "unit_vector[2]": ("[sin(r1), cos(r1)]'", "[r1, h2]'"),
    "sum_to_zero_vector[3]": ("r1v - mean(r1v)", "p1v"),
    "ordered[2]": ("[l1, h2]'", "[h2, l1]'"),
    "positive_ordered[2]": ("[t1, h2]'", "[l1, h2]'"),
    "cov_matrix[3]": ("2 * Cov", "-Cov", "Lcov"),
    "corr_matrix[3]": ("tcrossprod(Lcorr)", "Cov"),
    "cholesky_factor_cov[3]": ("2 * Lcov", "Cov"),
    "cholesky_factor_corr[3]": ("cholesky_decompose(Corr)", "Lcov"),
}


def _every_element(declared: str) -> str:
    """Returns a statement that weighs each element of `x` differently."""
    rank = declared.partition("]")[0].count(",") + 1 if declared.startswith("array") else 0
    part = "x" + "".join(f"[i{'j' * at}]" for at in range(rank))
    flat = f"[{part}]'" if "real" in declared else f"to_vector({part})"
    loops = "".join(f"for (i{'j' * at} in 1:dims(x)[{at + 1}]) " for at in range(rank))
    weight = " + ".join(["1", *(f"{at + 1} * i{'j' * at}" for at in range(rank))])
    return f"{loops}target += ({weight}) * sum(sin(cumulative_sum({flat})));"


def constrained() -> Iterator[Form]:
    for declared, coordinates in TYPES.items():
        parameter = Variable("x", "parameters", declared, coordinates)
        yield Form(_every_element(declared), declared=(parameter,))
    for declared, values in _CONSTRAINTS.items():
        for value in values:
            # Nothing reads it, so only its constraint can matter.
            derived = Variable("x", "transformed parameters", declared, value=value)
            yield Form("target += r9;", declared=(derived,))
    for declared, value, model in (
        ("real", "2", "r1vd ~ normal(r2, x);"),
        ("real", "p1d", "r1vd ~ normal(r2, x);"),
        ("real<lower=0>", "-p1d", "target += r9;"),
        ("vector[3]", "p1vd", "x ~ lognormal(r2, 1);"),
        ("vector[3]", "exp(r1v)", "x ~ normal(0, 1) T[0, ];"),
    ):
        yield Form(
            model, declared=(Variable("x", "transformed parameters", declared, value=value),)
        )


_STATEMENTS = (
    "real z = 2; r1vd ~ normal(r2, z);",
    "real z = p1d; r1vd ~ normal(r2, z);",
    "real z; z = p1d; r1vd ~ normal(r2, z);",
    "vector[3] z = log(p1vd); z ~ normal(r2, p3);",
    "vector[3] z; for (i in 1:3) z[i] = p1vd[i]; r1v ~ normal(0, z);",
    "vector[3] z = p1vd; z[2] = p2; r1v ~ normal(0, z);",
    "vector[3] z = p1vd; z[2] = p2; for (i in 1:3) r1v[i] ~ normal(0, z[i]);",
    "real z = 2; r1d ~ normal(0, z);",
    "int z = k1d + 1; z ~ poisson(p1);",
    "r1vd ~ normal(r2, k1d > 0 ? 2 : p3);",
    "r1vd ~ normal(r2, r9 > -5 ? 2 : 3);",
    "r1vd ~ normal(r2, [2, p3][1]);",
    "r1vd ~ normal(r2, 2 + 0 * p3);",
    "r1vd ~ normal(r2, rows(r3v));",
    "{r1, r2} ~ normal(0, 2);",
    "r1a ~ normal(r2r, p3v);",
    "k1ad ~ normal(r1, p2);",
    "log(p1vd) ~ normal(r1, p2);",
    "to_vector(r1m) ~ std_normal();",
    "r1e ~ normal(r2, p3); r1ed ~ normal(r2, p3); k1ed ~ poisson(p3);",
    "r1 ~ normal(0, 2); r1 ~ normal(0, 2);",
    "r1 ~ normal(0, 2); target += target();",
    "p1 ~ gamma(2, 3); target += target();",
    "target += r1v; target += r2m; target += r3s; target += k1ad;",
    "target += normal_lpdf(r1vd | r2, 2) - normal_lupdf(r1vd | r2, 2);",
    "target += 0.5 * normal_lupdf(r1vd | r2, 2);",
    "real z = normal_lupdf(r1vd | r2, 2); target += z;",
    "target += log_mix(u1, normal_lupdf(r1d | r2, 2), normal_lupdf(r1d | r3, 3));",
    "target += loglogistic_cdf(p1v | p2, p3);",
    "target += hmm_marginal(r1m, rep_matrix(shares', 3), sharesd);",
    "r1vd ~ uniform(r2, r2 + 0.1);",
    "r1 ~ uniform(2, 4);",
    "r1d ~ uniform(2, 4);",
    "p1 ~ pareto(20, 2);",
    "h1 ~ beta(2, 2);",
    "n1d ~ binomial(k1d, u1);",
    "n1d ~ categorical(shares);",
    "c1d ~ categorical(p1v);",
    "p1v ~ dirichlet(p2vd);",
    "c1d ~ ordered_logistic(r1, reverse(cuts));",
    "r1v ~ multi_normal(r2vd, -Cov);",
    "Cov ~ lkj_corr(2);",
    "r1v ~ normal(log(-p1), 1);",
    "0 ~ poisson(0 * p1); 0 ~ bernoulli(0 * u1);",
    'if (r1 > 0) reject("positive"); r1 ~ normal(0, 2);',
    'if (r1 < 0) reject("negative"); r1 ~ normal(0, 2);',
    "if (r1 > 0) r1vd ~ normal(r1, 2); else r1vd ~ cauchy(r1, 3);",
    "if (r1 > 0) target += normal_lupdf(r1vd | r1, 2); else target += cauchy_lupdf(r1vd | r1, 3);",
    "if (r1 > 0) target += normal_lpdf(r1vd | r1, 2); else target += cauchy_lpdf(r1vd | r1, 3);",
    "if (r9 > -5) r1d ~ normal(0, 2);",
    "if (r9 > -5) target += size(r1v) + num_elements(r1m) + rows(r1s[1]) + size(r1s);",
    "if (r9 > -5) target += size(r1v[2:3]) + 10 * size(r1m) + 100 * size(r1vd);",
    "target += size(r1m) + 10 * size(r1md) + 100 * size(r1s) + 1000 * size(r1);",
    "target += r1 > 0 ? normal_lupdf(r1d | r1, 2) : normal_lupdf(r1d | r1, 3);",
    "int i = 1; while (i <= 3) { r1vd[i] ~ normal(r2, 2); i += 1; }",
    "real z = p1; while (z < 9) { z ~ normal(0, 2); z *= 2; }",
    "for (i in 1:3) { if (i == 2) continue; r1vd[i] ~ normal(r2, 2); }",
    "for (i in 1:3) { if (r1v[i] > 0.5) break; r1vd[i] ~ normal(r2, 2); }",
    "for (z in r1vd) z ~ normal(r2, 2);",
    "for (z in p1vd) r1 ~ normal(0, z);",
    "for (z in r1v) z ~ normal(0, 2);",
    "for (z in r1m) z ~ normal(0, 2);",
    "for (z in p1vd) z ~ lognormal(r2, p3);",
    "for (i in 1:3) r1 ~ normal(0, 2);",
    "for (i in 3:1) r1 ~ normal(0, 2);",
    "for (i in 3:1) target += poisson_lpmf(k1d | p1);",
    "for (i in 3:1) r1v ~ normal(0, 2);",
    "for (i in 3:1) r1v[i] ~ normal(0, 2);",
    "for (i in 3:1) for (j in 1:3) r1v[j] ~ normal(0, 2);",
    "for (i in 1:0) k1d ~ poisson(-p1);",
    "for (i in 1:3) for (j in i:2) r1m[i, j] ~ normal(r2, 2);",
    "for (i in 1:3) for (j in i:1) r1v[i] ~ normal(r2, 2);",
    "for (i in 1:3) r1m[i, i] ~ normal(r2, 2);",
    "for (i in 1:3) r1m[i, 2] ~ normal(r2m[2, i], p3v[c1ad[i]]);",
    "for (i in 1:3) r1v ~ normal(r2v[i], 2);",
    "for (i in 1:3) r1v[i] ~ normal(r2v, 2);",
    "for (i in 1:3) r1 ~ normal(r2v[i], 2);",
    "for (i in 1:3) r1v[i] ~ normal(i / 2, i);",
    "for (i in 1:3) r1v[i] ~ normal(k1ad[i] / 2, p1v[i] ^ 2 / p2v[i]);",
    "for (i in 1:3) k1d ~ binomial(n1ad[i], u1);",
    "for (i in 1:3) k1d ~ poisson_log(r1v[i]);",
    "for (i in 1:3) k1d ~ poisson(p1v[i]);",
    "for (i in 1:3) p1d ~ lognormal(r1v[i], 2);",
    "for (i in 1:3) r1 ~ uniform(l1v[i], h2);",
    "for (i in 1:3) c1ad[i] ~ ordered_logistic(r1, cuts);",
    "for (i in 1:3) c1d ~ categorical_logit(r1m[i]');",
    "for (i in 1:3) target += normal_lccdf(r1 | 0, 2);",
    "for (i in 1:3) target += normal_cdf(r1v[i] | 0, 2);",
    "for (i in 2:3) r1v[i] ~ normal(r2 * r1v[i - 1], 2);",
    "real z = r2; for (i in 1:3) { r1v[i] ~ normal(z, 2); z += r1v[i]; }",
    "real z = r2; for (i in 1:3) { z *= 2; r1 ~ normal(z, 2); }",
    "vector[3] z = r2v; for (i in 1:3) { r1v[i] ~ normal(z[i], 2); z[i] = r3; }",
    "vector[3] z = r2v; for (i in 1:3) { z[i] = r3; r1v[i] ~ normal(z[2], 2); }",
    "vector[3] z = r2v; for (i in 1:3) { z[i] = r3; r1v[i] ~ normal(sum(z), 2); }",
    "vector[3] z = r2v; for (i in 1:3) z[i] = z[c1ad[i]] + r3; r1v ~ normal(z, 2);",
    "vector[3] z = r2v; for (i in 1:3) z[c1ad[i]] += r3v[i]; r1v ~ normal(z, 2);",
    "vector[3] z = r2v; for (i in 3:1) z[i] = r3; r1v ~ normal(z, 2);",
    "for (i in 1:3) { r1v[i] ~ normal(0, 2); target += 0.1 * target(); }",
    "if (r9 > -5) for (i in 1:3) r1 ~ normal(0, 2);",
    "if (r9 > -5) for (i in 1:3) target += normal_lpdf(r1d | r2, 2);",
    "if (r9 > -5) for (i in 1:3) { r1v[i] ~ normal(0, 2); r2 ~ normal(0, 2) T[-3, ]; }",
    "if (r9 > -5) for (i in 1:3) { real z = r1; z ~ normal(0, 2); }",
    "if (r9 > -5) for (i in 1:3) for (j in 1:3) r1v[i] ~ normal(0, 2);",
    "if (r9 > -5) for (i in 1:3) for (j in 1:3) r1v[j] ~ normal(0, 2);",
    "if (r9 > -5) for (i in 1:3) r1v[i] ~ normal(k1ad[i] * r2, n1ad[i] / p3);",
    "if (r9 > -5) for (z in p1vd) r1 ~ normal(0, 2);",
    "if (r9 > -5) for (z in r1v) z ~ normal(0, 2);",
    'profile("a") { r1vd ~ normal(r2, 2); }',
    "r1wd ~ normal(r1xd * r2v + r3, p4);",
    "r1wd ~ normal(r1xd * r2v + r3, 2);",
    "r1wd ~ normal(r2v[c1wd], p2wd);",
    "p1wd ~ lognormal(r2v[c1wd], p2);",
    "k1wd ~ poisson_log(r2v[c1wd]);",
    "k1wd ~ poisson_log(r1xd * r2v + r3);",
    "k1wd ~ binomial_logit(n1wd, r2v[c1wd]);",
    "b1wd ~ bernoulli_logit(r1xd * r2v + r3);",
    "b1wd ~ bernoulli(inv_logit(r1xd * r2v));",
    "r1wd ~ normal_id_glm(r1xd, r2, r3v, 2);",
    f"r1w[2:] ~ normal(r2 * r1w[:{LONG - 1}], 2);",
)
_LOOPED = (
    "r1wd[i] ~ normal(r2 + r3 * r4wd[i], p5);",
    "r1wd[i] ~ normal(r2v[c1wd[i]], p2wd[i]);",
    "r1w[i] ~ normal(r2, 2);",
    "r1 ~ normal(0, 2);",
    "r1wd[i] ~ normal(0, 2);",
    "r1xd[i] ~ multi_normal(r2v, Cov);",
    "r1xd[i] ~ multi_normal_cholesky(r2v, Lcovd);",
    "c1wd[i] ~ categorical(shares);",
    "c1wd[i] ~ ordered_logistic(r2 * r1wd[i], cuts);",
    "k1wd[i] ~ binomial(n1wd[i], u1v[c1wd[i]]);",
    "if (b1wd[i]) r1wd[i] ~ normal(r2, 2); else target += normal_lccdf(r1wd[i] | r2, 2);",
    "if (r1wd[i] > r9) r1wd[i] ~ normal(r2, 2); else r1wd[i] ~ normal(r3, p4);",
    "target += log_mix(u1, normal_lpdf(r1wd[i] | r2, p3), normal_lpdf(r1wd[i] | r4, 2));",
    "target += log_sum_exp(log(u1) + poisson_lupmf(k1wd[i] | p2), poisson_lupmf(k1wd[i] | p3));",
    "target += p1wd[i] * normal_lupdf(r1wd[i] | r2, 2);",
    "{ if (r1 > i) target += 1; for (j in 1:3) r1 ~ normal(0, 2); }",
    "{ real z = p1wd[i]; r1wd[i] ~ normal(r2, z); }",
)
_WIDE = "real own_lpdf(real y, real m, real s) { return normal_lupdf(y | m, 2 * s); }"
_CDFS = (
    " real own_lcdf(real y, real m, real s) { return normal_lcdf(y | m, 2 * s); }"
    " real own_lccdf(real y, real m, real s) { return normal_lccdf(y | m, 2 * s); }"
)
_COUNT = (
    "real own_lpmf(int k, real m) { return poisson_lupmf(k | m); }"
    " real own_lcdf(int k, real m) { return poisson_lcdf(k | m); }"
    " real own_lccdf(int k, real m) { return poisson_lccdf(k | m); }"
)
_PART = "real own_lpmf(array[] int k, int from, int to, real m) { return poisson_lupmf(k | m); }"
_SLICE = (
    "real own_lpdf(array[] real y, int from, int to, vector m, real s) "
    "{ return normal_lupdf(y | m[from:to], s); }"
)
_FUNCTIONS = {
    _WIDE: (
        "r1d ~ own(r2, p3);", "r1d ~ own(r2, 2);", "r1 ~ own(0, 2);", "r1d ~ own(0, 2);",
        "target += own_lpdf(r1d | r2, 2);", "target += own_lupdf(r1d | r2, 2);",
        "if (r9 > -5) r1d ~ own(r2, 2);", "if (r9 > -5) target += own_lpdf(r1d | r2, 2);",
        f"for (i in 1:{LONG}) r1wd[i] ~ own(r2, 2);",
        f"for (i in 1:{LONG}) target += own_lpdf(r1wd[i] | r2, 2);",
    ),
    _WIDE + _CDFS: (
        "r1 ~ own(r2, 2) T[-1, ];", "r1d ~ own(r2, p3) T[, 1];", "r1 ~ own(0, 2) T[l8, h9];",
    ),
    _WIDE + " real own_outer_lpdf(real y, real m) "
    "{ return own_lupdf(y | m, 1) + own_lpdf(y | m, 3); }": (
        "r1d ~ own_outer(r2);", "target += own_outer_lpdf(r1d | r2);",
    ),
    _COUNT: ("k1d ~ own(p1);", "k1d ~ own(p1) T[1, ];", "k1d ~ own(p1) T[1, 5];"),
    "real own_lpdf(vector y, real m) { real s = 2; return normal_lupdf(y | m, s); }": (
        "r1vd ~ own(r2);", "r1vd ~ own(1);", "target += own_lpdf(r1vd | r2);",
    ),
    "real own_lpdf(real y, real m) { if (y > m) return normal_lupdf(y | m, 2); "
    "return normal_lupdf(y | m, 3); }": (
        "r1d ~ own(r2);", "target += own_lpdf(r1d | r2);",
    ),
    "real own_lpdf(real y, real m) { return -square(y - m) - 3; }": (
        "r1d ~ own(r2);", "r1d ~ own(1);",
    ),
    'real own(real y) { if (y < 0) reject("negative"); return 2 * y; }': (
        "r1d ~ normal(own(r1), 2);", "r1 ~ normal(0, own(2));", "r1 ~ normal(own(2), 2);",
        "real z = own(-p1); target += p1;",
    ),
    "real own(real y, real s) { return s; }": ("r1d ~ normal(r1, own(r1, 2));",),
    "real own_lp(real y) { y ~ normal(0, 2); target += 1; return 2 * y; }": (
        "r1d ~ normal(own_lp(r1), 2);", "target += own_lp(r1d) + r1;",
        "r1d ~ normal(own_lp(r1), 2) T[-1, ];", "own_lp(r1) ~ normal(0, 2) T[-9, 9];",
        "if (r9 > -5) target += own_lp(r1);",
    ),
    "void own_lp(vector y, real m) { if (m > -5) y ~ normal(m, 2) T[-1, ]; }": (
        "own_lp(r1v, r2);", "own_lp(r1vd, r2);", "own_lp(r1v, 0); own_lp(r1vd, r2);",
    ),
    "void own_lp(real y) { y ~ normal(0, 2); }": (
        "if (r9 > -5) for (i in 1:3) own_lp(r1);", "for (i in 3:1) own_lp(r1);",
        "for (i in 1:3) own_lp(r1v[i]);",
    ),
    "void own_lp(real y, vector s) { y ~ normal(0, s[2]); }": (
        "own_lp(r1, p2vd);", "own_lp(r1, p2v);", "own_lp(r1, p2vd); own_lp(r1, p2v);",
    ),
    "void own_lp(vector y, real m) { y[2:3] ~ normal(m, 2); }": (
        "own_lp(r1vd, r2); own_lp(r1v, r2);",
    ),
    "void own_lp(vector y, real low) { y ~ normal(0, 2) T[low, ]; }": ("own_lp(r1v, l2);",),
    "void own_lp(vector y) { y ~ normal(0, 2) T[-1, ]; }": (
        "own_lp(r1vd);", "own_lp(r1v); own_lp(r1w);", "own_lp(r1e);",
    ),
    _PART: (
        "target += reduce_sum(own_lupmf, k1ad, 1, p1);",
        "target += reduce_sum(own_lpmf, k1ad, 1, p1);",
        "target += reduce_sum_static(own_lupmf, k1wd, 8, p1);",
        "target += reduce_sum(own_lupmf, k1wd, 1, 2.0);",
        "target += reduce_sum(own_lupmf, k1ed, 1, p1);",
        "if (r9 > -5) target += reduce_sum(own_lupmf, k1ad, 1, p1);",
    ),
    _PART + " real own_all_lpmf(array[] int k, real m) "
    "{ return reduce_sum(own_lupmf, k, 1, m); }": (
        "k1ad ~ own_all(p1);", "target += own_all_lpmf(k1ad | p1);",
    ),
    _SLICE: (
        "target += reduce_sum(own_lupdf, r1ad, 1, r2v, p3);",
        "target += reduce_sum(own_lupdf, r1ad, 1, r2v, 2.0);",
        "target += reduce_sum(own_lupdf, r1a, 2, r2vd, p3d);",
        "target += reduce_sum_static(own_lupdf, r1a, 2, r2v, p3);",
        "target += reduce_sum(own_lpdf, r1a, 1, r2v, p3);",
    ),
    "real own(array[] vector y, int from, int to, real s) { real total = 0; "
    "for (i in 1:size(y)) total += normal_lpdf(y[i] | from + i, s); return total; }": (
        "target += reduce_sum(own, r1s, 1, p2);", "target += reduce_sum_static(own, r1sd, 1, p2);",
    ),
    "vector own(vector shared, vector each, data array[] real y, data array[] int k) "
    "{ return [normal_lpdf(y | shared[1] + each, 2) + poisson_log_lpmf(k | shared[2])]'; }": (
        "target += sum(map_rect(own, r1v, r2s, {r1ad, r2ad}, {k1ad, k2ad}));",
    ),
}  # fmt: skip


def statements() -> Iterator[Form]:
    yield from map(Form, _STATEMENTS)
    yield from (Form(f"for (i in 1:{LONG}) {body}") for body in _LOOPED)
    for functions, models in _FUNCTIONS.items():
        yield from (Form(model, functions) for model in models)
