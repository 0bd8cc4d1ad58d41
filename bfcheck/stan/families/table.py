"""Every distribution that Stan has, by its name."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from bfcheck.stan.families.family import Argument, Family

_symmetric = partial(Family, is_symmetric=True, location=0, scale={1: 1})
_skewed = partial(Family, location=0, scale={1: 1})
_positive = partial(Family, lower=0)
_proportion = partial(Family, lower=0, upper=1)
_count = partial(Family, is_discrete=True, lower=0)
_successes = partial(_count, upper=Argument(0), trials=0)
_label = partial(_count, lower=1, upper=lambda *numbers: len(numbers), is_categorical=True)
_joint = partial(Family, is_joint=True)
_elliptical = partial(_joint, is_symmetric=True, location=0)
_counts = partial(_joint, is_discrete=True, lower=0, fixes_total=True)
_covariance = partial(_joint, types=("cov_matrix", "corr_matrix"))
_covariance_factor = partial(_joint, types=("cholesky_factor_cov", "cholesky_factor_corr"))

FAMILIES: dict[str, Family] = {
    "normal": _symmetric(),
    "std_normal": Family(is_symmetric=True),
    "logistic": _symmetric(),
    "student_t": _symmetric(location=1, scale={2: 1}),
    "cauchy": _symmetric(),
    "double_exponential": _symmetric(),
    "skew_double_exponential": _skewed(),
    "gumbel": _skewed(),
    "skew_normal": _skewed(),
    "exp_mod_normal": _skewed(scale={1: 1, 2: -1}),
    "lognormal": _positive(scale={1: 1}),
    "loglogistic": _positive(scale={0: 1}),
    "gamma": _positive(scale={1: -1}),
    "exponential": _positive(scale={0: -1}),
    "chi_square": _positive(),
    "inv_gamma": _positive(scale={1: 1}),
    "inv_chi_square": _positive(),
    "scaled_inv_chi_square": _positive(scale={1: 1}),
    "weibull": _positive(scale={1: 1}),
    "rayleigh": _positive(scale={0: 1}),
    "frechet": _positive(scale={1: 1}),
    "beta": _proportion(),
    "beta_proportion": _proportion(),
    "pareto_type_2": _skewed(lower=Argument(0)),
    "pareto": Family(lower=Argument(0)),
    "uniform": Family(lower=Argument(0), upper=Argument(1)),
    "von_mises": Family(location=0, is_circular=True),
    "wiener": Family(lower=Argument(1), location=1),
    "binomial": _successes(),
    "binomial_logit": _successes(),
    "beta_binomial": _successes(),
    "bernoulli": _count(upper=1),
    "bernoulli_logit": _count(upper=1),
    "hypergeometric": _count(
        lower=lambda n, a, b: np.maximum(0, n - b), upper=lambda n, a, b: np.minimum(n, a)
    ),
    "discrete_range": _count(lower=Argument(0), upper=Argument(1)),
    "poisson": _count(),
    "poisson_log": _count(),
    "neg_binomial_2": _count(),
    "neg_binomial_2_log": _count(),
    "neg_binomial": _count(),
    "beta_neg_binomial": _count(),
    "yule_simon": _count(lower=1),
    "categorical": _label(),
    "categorical_logit": _label(),
    "ordered_logistic": _label(),
    "ordered_probit": _label(),
    "multi_normal_cholesky": _elliptical(scale={1: 1}),
    "multi_normal": _elliptical(scale={1: 2}),
    "multi_normal_prec": _elliptical(scale={1: -2}),
    "multi_student_t_cholesky": _elliptical(location=1, scale={2: 1}),
    "multi_student_t": _elliptical(location=1, scale={2: 2}),
    "multi_gp": _joint(),
    "multi_gp_cholesky": _joint(),
    "gaussian_dlm_obs": _joint(),
    "dirichlet": _joint(lower=0, upper=1, types=("simplex",)),
    "multinomial": _counts(),
    "multinomial_logit": _counts(),
    "dirichlet_multinomial": _counts(),
    "wishart": _covariance(),
    "inv_wishart": _covariance(),
    "lkj_cov": _covariance(),
    "wishart_cholesky": _covariance_factor(),
    "inv_wishart_cholesky": _covariance_factor(),
    "lkj_corr_cholesky": _joint(types=("cholesky_factor_corr",)),
    "lkj_corr": _joint(types=("corr_matrix",)),
    "normal_id_glm": Family(glm_of="normal"),
}
FAMILIES |= {
    f"{name}_glm": replace(FAMILIES[name], glm_of=name)
    for name in (
        "bernoulli_logit", "binomial_logit", "categorical_logit", "neg_binomial_2_log",
        "ordered_logistic", "poisson_log",
    )
}  # fmt: skip


def namesake(name: str) -> Family | None:
    """Returns the family that a density is named after, as brms's `multinomial_logit2` is."""
    found = [each for each in FAMILIES if re.search(f"(^|_){each}", name)]
    return FAMILIES[max(found, key=len)] if found else None
