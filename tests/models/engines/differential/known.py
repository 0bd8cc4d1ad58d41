"""The known differences, under the titles that they have in docs/engines.md."""

_OWN_REJECT = 'real own(real y) { if (y < 0) reject("negative"); return 2 * y; }'
_POISSON_PART = (
    "real own_lpmf(array[] int k, int from, int to, real m) { return poisson_lupmf(k | m); }"
)

CORRECTED = {
    "Truncated containers": "r1v ~ normal(r2d, p3d) T[-1, ];",
    "Truncation in a `while` loop": (
        "int i = 0; while (i < 2 && r9 > -5) { r1 ~ normal(r2, p3) T[-1, ]; i += 1; }"
    ),
    "The same density on each pass of a loop": "if (r9 > -5) for (i in 1:3) r1 ~ normal(0, 2);",
    "A loop that runs backwards": "for (i in 3:1) r1 ~ normal(0, 2);",
    "Constants under `reduce_sum`": (
        f"{_POISSON_PART} target += reduce_sum(own_lupmf, k1wd, 1, 2.0);"
    ),
    "Constants in a function": (
        "real own_lpdf(real y, real m, real s) { return normal_lupdf(y | m, 2 * s); } "
        "r1d ~ own(r2, 2);"
    ),
}
"""For each, a form that stanli gets wrong if it is left to itself."""

REFUSED = {
    "Stochastic matrices": r"_stochastic_matrix",
    "`hmm_marginal`": r"hmm_marginal",
    "`gaussian_dlm_obs`": r"gaussian_dlm_obs",
    "The CDFs of `discrete_range`": r"discrete_range(_l?c?cdf|.* T\[)",
    "A GLM with one row for all outcomes": r"(bernoulli_logit|poisson_log)_glm\(r2r",
    "Some integer arrays under a condition on a parameter": (
        r"if \(r9 > -5\) (k1ad ~ \w+\(p2v.* T\[|target \+= reduce_sum)"
    ),
    "An `_lp` call in a truncated statement": r"own_lp\(r1\)[^;]* T\[",
}
"""A pattern that finds all the forms that are refused for each, and no others."""

HARMLESS = {
    "The far tail of `normal_lccdf`": r"^target \+= normal_lccdf\(r1v",
    "A truncated integer array that is empty": r"^k1ed .* T\[",
}

OTHER_CONSTANTS = {
    "Data that a function returns": f"{_OWN_REJECT} r1 ~ normal(0, own(2));",
    "Data that a loop goes through": "for (z in p1vd) z ~ lognormal(r2, p3);",
    "A local variable in a function of data alone": (
        "real own_lpdf(vector y, real m) { real s = 2; return normal_lupdf(y | m, s); } "
        "r1vd ~ own(1);"
    ),
    "An argument that is data in only some calls": (
        "void own_lp(real y, vector s) { y ~ normal(0, s[2]); } own_lp(r1, p2vd); own_lp(r1, p2v);"
    ),
}
"""An example of each way, besides the listed families, in which other constants are dropped."""
