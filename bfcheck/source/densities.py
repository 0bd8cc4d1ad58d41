"""The calls and `~` statements that evaluate a distribution."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bfcheck.source.syntax import Declaration, Syntax, Tilde
from bfcheck.source.tokens import Expression, calls, spell, without_indices

_SUFFIX = re.compile(r"(.+)_(lu?p[dm]f|lc?cdf|cdf)$")
_DISCRETE = (
    "bernoulli", "binomial", "beta_binomial", "beta_neg_binomial", "categorical",
    "dirichlet_multinomial", "discrete_range", "hypergeometric", "multinomial", "neg_binomial",
    "ordered_logistic", "ordered_probit", "poisson", "yule_simon",
)  # fmt: skip
POSITIVE = (
    "lognormal", "chi_square", "inv_chi_square", "scaled_inv_chi_square", "exponential", "gamma",
    "inv_gamma", "weibull", "frechet", "rayleigh", "loglogistic",
)  # fmt: skip
CENTRES = {"normal": 0, "cauchy": 0, "double_exponential": 0, "logistic": 0, "student_t": 1}
"""The symmetric families, each with the position of its location among the arguments."""


class Density(NamedTuple):
    family: str
    variate: Expression
    arguments: tuple[Expression, ...]
    is_cumulative: bool
    tokens: Expression

    @property
    def signature(self) -> tuple[str, ...]:
        """Equal for a density and the CDF that normalises it."""
        return (self.family, *(spell(each).replace(" ", "") for each in self.arguments))


def density_of(statement: Tilde) -> Density:
    variate = statement.variate
    return Density(statement.distribution, variate, statement.arguments, False, variate)


def densities_in(expression: Expression) -> Iterator[Density]:
    for name, arguments, tokens in calls(expression):
        if name.startswith("reduce_sum") and len(arguments) > 1 and arguments[0]:
            # The partial sum is a density of the sliced argument when it is named like one.
            name, arguments = arguments[0][0].text, arguments[1:]
        if (match := _SUFFIX.match(name)) and arguments:
            yield Density(match[1], arguments[0], arguments[1:], match[2].endswith("cdf"), tokens)


def is_of(density: Density, name: str) -> bool:
    """Whether the variate is this variable or a part of it, at most reshaped."""
    bare = spell(without_indices(density.variate)).replace(" ", "")
    return bare in (name, f"to_vector({name})", f"to_array_1d({name})")


def index_of(density: Density) -> Expression:
    bare = without_indices(density.variate)
    return tuple(token for token in density.variate if token not in bare)


def is_single(density: Density, declaration: Declaration) -> bool:
    """Whether the variate, which is this variable or a part of it, is one number."""
    indices = spell(index_of(density))
    return ":" not in indices and indices.count("[") + indices.count(",") == len(declaration.dims)


def arrays_of(syntax: Syntax) -> set[str]:
    return {
        each.name for each in syntax.everything() if isinstance(each, Declaration) and each.dims
    }


def density_suffix(family: str, syntax: Syntax) -> str:
    """`lpmf` for a discrete distribution and `lpdf` for a continuous one."""
    defined = {function.name for function in syntax.functions}
    if f"{family}_lpdf" in defined:
        return "lpdf"
    return "lpmf" if f"{family}_lpmf" in defined or family.startswith(_DISCRETE) else "lpdf"
