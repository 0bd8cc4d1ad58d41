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

# The rest are of the calculations.

RUN_OTHERWISE = {
    "`return` in a `void` function": ("own_lp(w1); total += 1;", "{ return; ", "parameters"),
    "`return` in a `while` loop": ("own(p1v)[2]", "while", "parameters"),
    "A function's only `return`": ("total += own(p1);", "2 * x; reject", "parameters"),
    "`return` from a `for` loop": ("own(w9v", "j == 2 && w9v[i]", "parameters"),
    "A `void` function in `transformed data`": ("own(p1); total", "void", "transformed data"),
    "An `_lp` function that is defined late": ("own_lp(p1)", "own_later_lp", "parameters"),
    "An argument with an effect": ("own_lp(target())", "", "parameters"),
    "A variable that a branch or loop changes": ("if (p1 > 0) z = 3; if (z > 2)", "", "parameters"),
    "A generated quantity that a branch changes": (
        "if (total > 1) total += w1",
        "",
        "random branch",
    ),
    "An assignment that overlaps its value": ("z[2] = 1; z[2:] = z[:2]", "", "branch"),
    "A loop over an array of containers": ("for (z in w1s)", "", "transformed data"),
    "An array of indices into an array of vectors": ("w1s[{2, 1, 2}]", "", "parameters"),
    "Several length scales": ("gp_exp_quad_cov(r1s, p2, p3a)", "", "parameters"),
}
"""For each, a part of the statements and of the functions, and a setting that stanli gets wrong."""

REFUSALS = {
    "`_lp` functions that are recursive or overloaded": (
        "calls itself or is overloaded",
        "own_lp(3, w1)",
        "parameters",
    ),
    "A `_jacobian` function of data alone": ("_jacobian` of data alone", "_jacobian(", "data"),
    "Logical operators as values": ("`&&` or ", "k1d > 9 && w1v", "parameters"),
    "`?:` between arrays": (r"`\?:` on a parameter", "p1 > 0 ? w2a : w3a", "parameters"),
    "A size that depends on a parameter": (
        "an integer that depends on a parameter",
        "rep_vector(w2, n)",
        "parameters",
    ),
    "Recursion that depends on a parameter": ("recursion whose depth", "own(h1)", "parameters"),
    "A branch that computes nothing": ("that computes nothing", "3:1) total += w1", "branch"),
    "Some uses of four functions": (
        r"`(csr_extract_[uv]|csr_matrix_times_vector|prod)`( of this argument)?$",
        "prod(w1e)",
        "parameters",
    ),
    "Some functions under a condition on a parameter": (
        r"`(csr_\w+|gp_\w+|plus|prod|fatal_error)` under a condition",
        "plus(w1)",
        "branch",
    ),
    "Some statements under a condition on a parameter": (
        r"this \(.*\) under a condition",
        "z[2] = w2r",
        "branch",
    ),
    "Generated quantities that fail on trial": (
        "fails wherever the embedded engine tries",
        "ode_rk45(",
        "generated",
    ),
}
"""For each, a pattern that finds its message, a part of the statements of one, and its setting."""

OTHER_NUMBERS = {
    "`scale_matrix_exp_multiply` with a negative scale": r"scale_matrix_exp_multiply\(r1,",
    "`trigamma`": r"trigamma\(",
    "A range that starts after the end": r"w1v\[4:\]|own\(x\[2:\]\)",
    "Some mistakes that stop CmdStan": (
        r"; z = (w2y|w2t|\{w2, w3\});|cov\(r1s, p2, -p3\)|z\[3 \+ \(p1 > 0\)\] = 1|log_mix\(h1v"
    ),
}
"""A pattern that finds the calculations for which each gives another number, and harms none."""
