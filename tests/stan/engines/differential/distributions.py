"""The forms that every distribution takes, and truncation."""

from collections.abc import Iterator
from itertools import product

from tests.stan.engines.differential.form import Form
from tests.stan.engines.differential.variables import INTEGERS, LONG, NAME, variable

# The kinds of the variate and of each argument.
UNIVARIATE = {
    "beta": "upp", "beta_proportion": "uup", "cauchy": "rrp", "chi_square": "pp",
    "double_exponential": "rrp", "exp_mod_normal": "rrpp", "exponential": "pp", "frechet": "ppp",
    "gamma": "ppp", "gumbel": "rrp", "inv_chi_square": "pp", "inv_gamma": "ppp", "logistic": "rrp",
    "loglogistic": "ppp", "lognormal": "prp", "normal": "rrp", "pareto": "ptp",
    "pareto_type_2": "plpp", "rayleigh": "pp", "scaled_inv_chi_square": "ppp",
    "skew_double_exponential": "rrpu", "skew_normal": "rrpr", "std_normal": "r",
    "student_t": "rprp", "uniform": "rlh", "von_mises": "rrp", "weibull": "ppp", "wiener": "pptur",
    "bernoulli": "bu", "bernoulli_logit": "br", "beta_binomial": "knpp",
    "beta_neg_binomial": "kppp", "binomial": "knu", "binomial_logit": "knr",
    "discrete_range": "kbn", "neg_binomial": "kpp", "neg_binomial_2": "kpp",
    "neg_binomial_2_log": "krp", "poisson": "kp", "poisson_log": "kr", "yule_simon": "kp",
}  # fmt: skip
_WITHOUT_LOG_CDFS = ("loglogistic", "wiener", "_logit", "_log")
# The variate and the arguments of each signature.
OTHERS = {
    "bernoulli_logit_glm": ["b1ad r2m r3 r4v", "b1d r2m r3v r4v", "b1ad r2r r3 r4v"],
    "binomial_logit_glm": ["k1ad n1ad r2m r3 r4v", "k1d n1d r2m r3v r4v"],
    "categorical": ["c1ad shares", "c1d shares"],
    "categorical_logit": ["c1ad r2v", "c1d r2v"],
    "categorical_logit_glm": ["c1ad r2m r3v r4m"],
    "dirichlet": ["shares p2v", "{shares,shares} p2s"],
    "dirichlet_multinomial": ["k1ad p2v"],
    "gaussian_dlm_obs": ["r1md r2md r3md Covd Scaled r4v Covd"],
    "hypergeometric": ["b1d k1d n1d n2d"],
    "inv_wishart": ["Cov h2 Scale"],
    "inv_wishart_cholesky": ["Lcov h2 Lscale"],
    "lkj_corr": ["Corr p2"],
    "lkj_corr_cholesky": ["Lcorr p2"],
    "lkj_cov": ["Cov r2v p3v p4"],
    "multi_gp": ["r1m Cov p3v"],
    "multi_gp_cholesky": ["r1m Lcov p3v"],
    "multi_normal": ["r1v r2v Cov", "r1s r2v Cov", "r1r r2s Cov"],
    "multi_normal_cholesky": ["r1v r2v Lcov", "r1s r2s Lcov"],
    "multi_normal_prec": ["r1v r2v Cov", "r1s r2v Cov"],
    "multi_student_t": ["r1v p2 r3v Cov", "r1s p2 r3v Cov"],
    "multi_student_t_cholesky": ["r1v p2 r3v Lcov"],
    "multinomial": ["k1ad shares"],
    "multinomial_logit": ["k1ad r2v"],
    "neg_binomial_2_log_glm": ["k1ad r2m r3 r4v p5", "k1d r2m r3v r4v p5"],
    "normal_id_glm": ["r1v r2m r3 r4v p5", "r1 r2m r3v r4v p5v", "r1v r2r r3 r4v p5"],
    "ordered_logistic": ["c1ad r2v cuts", "c1d r2 cuts"],
    "ordered_logistic_glm": ["c1ad r2m r3v cuts"],
    "ordered_probit": ["c1ad r2v cuts", "c1d r2 cuts"],
    "poisson_log_glm": ["k1ad r2m r3 r4v", "k1d r2m r3v r4v", "k1ad r2r r3 r4v"],
    "wiener": ["p1 p2 t3 u4 r5 p6", "p1 p2 t3 u4 r5 p6 t7 t8"],
    "wishart": ["Cov h2 Scale"],
    "wishart_cholesky": ["Lcov h2 Lscale"],
}
_LIMITS = {"r": (-1, 1.5), "p": (0.3, 3), "u": (0.2, 0.8), "k": (1, 5), "b": (0, 1)}


def operands(family: str, shapes: str, origins: str) -> list[str]:
    """Names the variate and the arguments. The last shape and origin stand for all the rest.

    A shape of `.` is a scalar, and an origin is `d` for data or `p` for a parameter.
    """
    names = []
    for at, kind in enumerate(UNIVARIATE[family]):
        shape, origin = (each[min(at, len(each) - 1)].strip(".p") for each in (shapes, origins))
        if kind in INTEGERS:
            shape, origin = shape if shape in "we" else "a", "d"
        names.append(f"{kind}{at + 1}{shape}{origin}")
    return names


def tilde(family: str, names: list[str], truncation: str = "") -> str:
    return f"{names[0]} ~ {family}({', '.join(names[1:])}){truncation};"


def call(family: str, suffix: str, names: list[str]) -> str:
    if names[0][0] in INTEGERS and names[0][1].isdigit():
        suffix = suffix.replace("pdf", "pmf")
    return f"{family}_{suffix}({names[0]} | {', '.join(names[1:])})"


def _as_data(name: str) -> str:
    return NAME.sub(lambda found: found[0].removesuffix("d") + "d", name)


def _each_origin(names: list[str]) -> Iterator[list[str]]:
    """What `~` drops depends on which operands are data: so try a parameter in each place."""
    data = list(map(_as_data, names))
    yield from (names, data)
    for at in range(len(names)):
        yield [*data[:at], names[at], *data[at + 1 :]]
    yield [data[0], *names[1:]]


def _in_function(family: str, names: list[str], truncation: str = "") -> Form:
    inner = [f"arg{at}" for at in range(len(names))]
    arguments = ", ".join(f"{unsized(name)} {own}" for name, own in zip(names, inner, strict=True))
    functions = f"void own_lp({arguments}) {{ {tilde(family, inner, truncation)} }}"
    return Form(f"own_lp({', '.join(names)});", functions)


def unsized(name: str) -> str:
    declared = variable(name).type
    base = declared.rpartition("] ")[2].partition("<")[0].partition("[")[0]
    return "array[] " * declared.startswith("array") + base


def univariate(family: str) -> Iterator[Form]:
    def names(shapes: str, origins: str) -> list[str]:
        return operands(family, shapes, origins)

    for each in _each_origin(names("v.", "p")):
        yield Form(tilde(family, each))
    for shapes, origins in ((".", "pd"), ("v", "dp")):
        yield Form(tilde(family, names(shapes, origins)))
    yield Form(f"target += {call(family, 'lupdf', names('v.', 'dp'))};")
    yield _in_function(family, names("v.", "dp"))
    variate, *arguments = scalar = names(".", "dp")
    looped = [f"{variate[:2]}wd[i]", *arguments]
    yield Form(f"for (i in 1:{LONG}) {tilde(family, looped)}")
    yield Form(f"if (r9 > -5) {tilde(family, scalar)}")
    # Outside the support, and with an argument that is not allowed.
    if variate[0] in "pu":
        yield Form(tilde(family, ["-" + variate[:2], *names(".", "d")[1:]]))
    elif variate[0] in INTEGERS:
        yield Form(tilde(family, ["-1", *arguments]))
    if arguments:
        yield Form(tilde(family, [*scalar[:-1], "-" + scalar[-1]]))
    if family.endswith(_WITHOUT_LOG_CDFS):
        return
    for suffix in ("lcdf", "lccdf") + ("cdf",) * (family != "beta_proportion"):
        yield Form(f"target += {call(family, suffix, names('v', 'p'))};")
    low, high = _LIMITS[variate[0]]
    yield Form(tilde(family, names("v.", "pd"), f" T[{low}, ]"))
    yield Form(tilde(family, names("v.", "dp"), f" T[{low}, {high}]"))
    yield Form(tilde(family, scalar, f" T[, {high}]"))


def other(family: str) -> Iterator[Form]:
    first, *rest = (signature.split() for signature in OTHERS[family])
    for names in _each_origin(first):
        yield Form(tilde(family, names))
    for names in rest:
        yield Form(tilde(family, names))
    prior = [first[0], *map(_as_data, first[1:])]
    likelihood = [_as_data(first[0]), *first[1:]]
    yield Form(f"if (r9 > -5) {tilde(family, likelihood)}")
    yield Form(f"target += {call(family, 'lupdf', prior)};")


def truncated() -> Iterator[Form]:
    """Yields each way to truncate, for a continuous distribution and a discrete one."""
    ways = {
        "normal": ("-1, ", ", 1.5", "-1, 1.5", "l8, h9"),
        "neg_binomial_2": ("1, ", ", 5", "b8d, n9d"),
    }
    for family, limits in ways.items():
        origins = ("pd", "dp", "p") if family == "normal" else ("p",)
        for limit, shapes, origin in product(limits, (".", "v.", ".v.", "vv."), origins):
            names = operands(family, shapes, origin)
            yield Form(tilde(family, names, f" T[{limit}]"))
            if "8" not in limit and origin != "dp":
                yield _in_function(family, names, f" T[{limit}]")
    for shapes, limit in product(("a.", "r.", "e.", "a.r", "w."), ("-1, ", "-1, 1.5")):
        yield Form(tilde("normal", operands("normal", shapes, "p"), f" T[{limit}]"))
    variates = (
        "r1v[2:3]", "r1v[c1ad]", "r1v[2:1]", "2 * r1v", "to_vector(r1m)", "r1m[2]", "r1m[:, 2]",
        "r1s[2]", "{r1, r2}", "[r1, r2]", "append_row(r1, r1v)", "fma(r1, 1, 0)",
        "r1vd - r1", "r1vd", "k1ad",
    )  # fmt: skip
    for variate in variates:
        yield Form(f"{variate} ~ normal(0.5, 2) T[-2, ];")
    for statement in (
        "r1v ~ normal(0, 1) T[l8, ];",
        "r1vd ~ normal(0, 1) T[, h9];",
        "r1v ~ normal(0, 1) T[, ];",
        "r1v ~ normal(fma(r2, 1, 0), 1) T[-1, ];",
        "r1v ~ normal(fma(r2v, 1, 0), 1) T[-1, 2];",
        "r1vd ~ normal(r2, 1) T[0.5, ];",
        "r1 ~ normal(r2, 1) T[negative_infinity(), positive_infinity()];",
        "k1ad ~ poisson(p1) T[3, ];",
        "k1ad ~ poisson(p1) T[0, ];",
        "k1ad ~ poisson(2) T[1, 6];",
        "k1ed ~ poisson(p1) T[1, ];",
        "vector[3] z = r1v; z ~ normal(0, 1) T[-1, ];",
        "vector[3] z = r1vd; z ~ normal(r2, 1) T[-1, ];",
        "for (i in 1:2) r1s[i] ~ normal(r2, p3) T[-1, ];",
        "for (i in 1:3) r1v[1:i] ~ normal(r2, p3) T[-1, ];",
        "for (z in r1s) z ~ normal(r2, p3) T[-1, ];",
        f"for (i in 1:{LONG}) r1w[i] ~ normal(r2, p3) T[-1, ];",
        f"for (i in 1:{LONG}) r1x[i] ~ normal(r2, p3) T[-1, 3];",
        f"for (i in 1:{LONG}) r1wd[i] ~ normal(r2, p3) T[-1, 3];",
        f"for (i in 1:{LONG}) k1wd[i] ~ poisson(p2) T[1, ];",
        "if (r9 > -5) r1v ~ normal(r2, p3) T[-1, ];",
        "if (r9 > -5) r1vd ~ normal(r2, p3) T[-1, ];",
        "if (r9 > -5) r1vd ~ normal(r2v, p3) T[-1, 2];",
        "if (k1d > 0) r1v ~ normal(r2, p3) T[-1, ];",
        "if (r9 > -5) k1ad ~ neg_binomial_2(p2v, p3) T[1, ];",
        "r1v ~ normal(0, 1) T[-1, ]; r2v ~ normal(r1v, 1) T[-1, 2]; r3v ~ cauchy(0, 1) T[, 2];",
    ):
        yield Form(statement)
    for statement in (
        "r1 ~ normal(r2, p3) T[-1, ];",
        "r1v ~ normal(r2, p3) T[-1, 1.5];",
        "r1v ~ normal(r2v, p3) T[, 1.5];",
        "r1 ~ normal(r2vd, p3d) T[l8, h9];",
        "r1v ~ normal(2 * r2v, p3) T[-1, 1.5];",
        "k1d ~ neg_binomial_2(p2, p3) T[1, 5];",
    ):
        yield Form(f"int i = 0; while (i < 2 && r9 > -5) {{ {statement} i += 1; }}")
