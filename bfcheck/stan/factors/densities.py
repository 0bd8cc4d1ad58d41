"""The calls and `~` statements that evaluate a distribution."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Call, Expression, Name, Node
from bfcheck.stan.language.syntax import Syntax, Tilde

_SUFFIX = re.compile(r"(.+)_(lu?p[dm]f|lc?cdf|cdf)")
POSITIVE = (
    "lognormal", "chi_square", "inv_chi_square", "scaled_inv_chi_square", "exponential", "gamma",
    "inv_gamma", "weibull", "frechet", "rayleigh", "loglogistic",
)  # fmt: skip
CENTRES = {"normal": 0, "cauchy": 0, "double_exponential": 0, "logistic": 0, "student_t": 1}
"""The symmetric families, each with the position of its location among the arguments."""
_CONTINUOUS = re.compile(
    "|".join((*POSITIVE, *CENTRES)) + "|beta(_proportion)?|dirichlet|gaussian_dlm_obs|gumbel"
    "|(exp_mod|skew|std)_normal|normal_id_glm|skew_double_exponential|pareto(_type_2)?|uniform"
    "|((inv_)?wishart|lkj_co(rr|v)|multi_(gp|normal|student_t))(_cholesky|_prec)?|von_mises|wiener"
)
_DISCRETE = re.compile(
    "(bernoulli|(beta_)?(neg_)?binomial(_2)?|categorical|(dirichlet_)?multinomial|discrete_range"
    "|hypergeometric|ordered_(logistic|probit)|poisson|yule_simon)(_log|_logit)?(_glm)?"
)


class Density(NamedTuple):
    """A density, mass function or CDF, at the call or `~` statement that evaluates it."""

    node: Call | Tilde
    family: str
    suffix: str
    """Such as `lpdf` or `lccdf`, or `~` for a statement."""
    variate: Expression
    arguments: tuple[Expression, ...]

    @property
    def is_cumulative(self) -> bool:
        return self.suffix.endswith("cdf")

    @property
    def drops_constants(self) -> bool:
        return self.suffix in ("~", "lupdf", "lupmf")

    @property
    def signature(self) -> tuple[object, ...]:
        """A key that is equal for a density and the CDF that normalises it."""
        return self.family, tree.structure(*self.arguments)

    @property
    def key(self) -> tuple[object, ...]:
        """A key that is equal for the same density of the same variate, in any program."""
        return tree.structure(self.variate), self.signature

    @property
    def centre(self) -> Expression | None:
        """The location, if the family is symmetric."""
        return dict(enumerate(self.arguments)).get(CENTRES.get(self.family, -1))

    def indices_into(self, name: str) -> tuple[Expression, ...] | None:
        """Returns the variate's indices if it is all or part of this variable, at most reshaped."""
        whole, outer = tree.split_indices(self.variate)
        if (
            isinstance(whole, Call)
            and whole.label in ("to_vector", "to_array_1d")
            and whole.operands
        ):
            whole, inner = tree.split_indices(whole.operands[0])
            outer = inner + outer
        return outer if isinstance(whole, Name) and whole.label == name else None


def density_at(node: Node) -> Density | None:
    """Returns the density that this node itself evaluates, if it does."""
    if isinstance(node, Tilde):
        return Density(node, node.distribution, "~", node.variate, node.arguments)
    if not isinstance(node, Call):
        return None
    name, arguments = node.label, node.operands
    if name.startswith("reduce_sum") and arguments:
        # The partial sum is a density of the sliced argument when it is named like one.
        name, arguments = arguments[0].label, arguments[1:]
    match = _SUFFIX.fullmatch(name) if arguments else None
    return match and Density(node, match[1], match[2], arguments[0], arguments[1:])


def densities_in(*nodes: Node) -> Iterator[Density]:
    return filter(None, map(density_at, tree.walk(*nodes)))


def is_built_in(family: str) -> bool:
    return bool(_CONTINUOUS.fullmatch(family) or _DISCRETE.fullmatch(family))


def density_suffix(family: str, variate: Expression, syntax: Syntax) -> str:
    """Returns `lpdf` or `lpmf`. An integer may be the variate of a continuous distribution too."""
    if variate.type.base not in ("int", "tuple", "unknown"):
        return "lpdf"
    is_discrete = _DISCRETE.fullmatch(family) or f"{family}_lpmf" in syntax.functions
    is_continuous = _CONTINUOUS.fullmatch(family) or f"{family}_lpdf" in syntax.functions
    return "lpdf" if is_continuous and not is_discrete else "lpmf"
