"""What the table states of each family holds of the engine's density."""

import math
from dataclasses import replace

import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.stan.families.family import Argument
from bfcheck.stan.families.table import FAMILIES
from tests.simulate.derived.comparing import model_of

V, SHARES, CUTS = np.array([0.5, 1.9]), np.array([0.3, 0.7]), np.array([-1.0, 1.0])
S = np.array([[1, 0.3], [0.3, 1]])
L, X, COUNTS = np.linalg.cholesky(S), np.array([[0.4, -0.2]]), np.array([2, 1])
# A value, then the arguments.
_EXAMPLES = {
    "std_normal": (0.6,),
    "exponential chi_square inv_chi_square rayleigh": (0.6, 1.7),
    "normal lognormal logistic loglogistic cauchy double_exponential gumbel gamma inv_gamma "
    "scaled_inv_chi_square weibull frechet beta beta_proportion von_mises pareto uniform": (
        0.6, 0.3, 1.7,
    ),
    "student_t skew_double_exponential skew_normal exp_mod_normal pareto_type_2": (
        0.6, 0.3, 1.7, 0.4,
    ),
    "wiener": (0.6, 1.7, 0.2, 0.3, -1.0),
    "bernoulli bernoulli_logit poisson poisson_log yule_simon": (1, 0.3),
    "neg_binomial neg_binomial_2 neg_binomial_2_log": (1, 0.3, 1.7),
    "beta_neg_binomial": (1, 0.3, 1.7, 0.4),
    "binomial binomial_logit": (1, 3, 0.3),
    "beta_binomial": (1, 3, 0.3, 1.7),
    "hypergeometric": (3, 5, 4, 3),
    "discrete_range": (3, 2, 5),
    "categorical categorical_logit": (1, SHARES),
    "ordered_logistic ordered_probit": (1, 0.3, CUTS),
    "normal_id_glm": (0.6, X, 0.3, V, 1.7),
    "bernoulli_logit_glm poisson_log_glm": (1, X, 0.3, V),
    "binomial_logit_glm": (1, 3, X, 0.3, V),
    "neg_binomial_2_log_glm": (1, X, 0.3, V, 1.7),
    "categorical_logit_glm": (1, X, V, S),
    "ordered_logistic_glm": (1, X, V, CUTS),
    "multi_normal multi_normal_prec": (CUTS, V, S),
    "multi_normal_cholesky": (CUTS, V, L),
    "multi_student_t": (CUTS, 3.0, V, S),
    "multi_student_t_cholesky": (CUTS, 3.0, V, L),
    "multi_gp": (L, S, V),
    "multi_gp_cholesky": (S, L, V),
    "gaussian_dlm_obs": (L, S, S, S, S, V, S),
    "dirichlet": (SHARES, V),
    "multinomial multinomial_logit dirichlet_multinomial": (COUNTS, SHARES),
    "wishart inv_wishart": (S, 4.0, S),
    "wishart_cholesky inv_wishart_cholesky": (L, 4.0, L),
    "lkj_corr": (S, 1.7),
    "lkj_corr_cholesky": (L, 1.7),
    "lkj_cov": (S, V, V, 1.7),
}  # fmt: skip
EXAMPLES = {name: example for names, example in _EXAMPLES.items() for name in names.split()}
ONLY_IN_CMDSTAN = "gaussian_dlm_obs"


def having(test):
    marks = {ONLY_IN_CMDSTAN: [pytest.mark.slow, pytest.mark.cmdstan]}
    names = [name for name, family in FAMILIES.items() if test(family)]
    return pytest.mark.parametrize("name", [pytest.param(x, marks=marks.get(x, ())) for x in names])


def declared(value):
    if not np.ndim(value):
        return "int" if isinstance(value, int) else "real"
    if value.dtype.kind == "i":
        return f"array[{len(value)}] int"
    return f"{'vector' if value.ndim == 1 else 'matrix'}{list(value.shape)}"


def density(name, *operands):
    """Returns the engine's log density, or −∞ where it rejects the value."""
    data = {f"x{at}": each for at, each in enumerate(operands)}
    variate, *arguments = data
    suffix = "lpmf" if FAMILIES[name].is_discrete else "lpdf"
    model = model_of(
        f"data {{ {' '.join(f'{declared(each)} {x};' for x, each in data.items())} }} "
        f"generated quantities {{ real lp = {name}_{suffix}({variate} | {', '.join(arguments)}); }}"
    )
    if name == ONLY_IN_CMDSTAN:
        model = replace(model, engine="cmdstan")
    try:
        return model.bind(data, 1).generate(1)["lp"][0]
    except InputError:
        return -math.inf


def test_every_family_has_an_example():
    assert EXAMPLES.keys() == FAMILIES.keys()


@having(lambda family: not family.is_joint)
def test_the_support_of_one_number(name):
    family, (_, *arguments) = FAMILIES[name], EXAMPLES[name]
    numbers = arguments
    if family.is_categorical:  # One for each category, of which a cut point adds one.
        numbers = [0] * (3 if name.startswith("ordered") else 2)
    gap, margin = (1, 0) if family.is_discrete else (0.01, 0.01)
    for end, outwards in zip(family.support(*numbers), (-1, 1), strict=True):
        kind = int if family.is_discrete else float
        if math.isinf(end):
            assert math.isfinite(density(name, kind(5 * outwards), *arguments))
        else:
            assert math.isfinite(density(name, kind(end - margin * outwards), *arguments))
            assert density(name, kind(end + gap * outwards), *arguments) == -math.inf


@having(lambda family: family.is_joint)
def test_the_support_of_a_vector_or_matrix(name):
    family, (value, *arguments) = FAMILIES[name], EXAMPLES[name]
    assert math.isfinite(density(name, value, *arguments))
    is_free = not (family.types or family.limits)
    assert math.isfinite(density(name, -value, *arguments)) == is_free
    has_fixed_size = family.base in ("simplex", "corr_matrix")
    assert math.isfinite(density(name, 2 * value, *arguments)) != has_fixed_size


@having(lambda family: family.location is not None)
def test_the_location_shifts_it_and_is_the_centre_of_a_symmetric_one(name):
    family, (value, *arguments) = FAMILIES[name], EXAMPLES[name]
    given = pytest.approx(density(name, value, *arguments))
    is_mirrored = density(name, 2 * arguments[family.location] - value, *arguments) == given
    assert is_mirrored == (family.is_symmetric or family.is_circular)
    assert (density(name, value + 2 * math.pi, *arguments) == given) == family.is_circular
    arguments[family.location] = arguments[family.location] + 0.7
    assert density(name, value + 0.7, *arguments) == given


@having(lambda family: family.scale)
def test_the_scale_widens_it_by_the_factor(name):
    family, (value, *arguments) = FAMILIES[name], EXAMPLES[name]
    wider = [
        x * 3.0 ** family.scale[at] if at in family.scale else x for at, x in enumerate(arguments)
    ]
    centre = 0 if family.location is None else arguments[family.location]
    moved, log_slope = centre + 3 * (value - centre), np.size(value) * math.log(3)
    if name == "lognormal":
        moved = math.exp(arguments[0] + 3 * (math.log(value) - arguments[0]))
        log_slope += math.log(moved / value)
    elif name == "scaled_inv_chi_square":
        moved, log_slope = 9 * value, math.log(9)
    expected = density(name, value, *arguments)
    assert density(name, moved, *wider) + log_slope == pytest.approx(expected)


@having(lambda family: family.trials is not None or family.fixes_total)
def test_the_counts_of_three_trials_add_up_to_one(name):
    family, (_, *arguments) = FAMILIES[name], EXAMPLES[name]
    assert family.fixes_total or family.upper == Argument(family.trials)
    values = [np.array([k, 3 - k]) if family.fixes_total else k for k in range(4)]
    assert sum(math.exp(density(name, each, *arguments)) for each in values) == pytest.approx(1)
