"""Evaluates a call of one of Stan's distributions, with a node for each unknown observation."""

from functools import lru_cache
from typing import Any

import numpy as np

from bfcheck.base.work import spend
from bfcheck.stan.families.family import Family, Multivariate
from bfcheck.stan.families.table import FAMILIES
from bfcheck.stan.tracing.containers import Matrix, Vector, as_kind, flat, is_symbolic, settled
from bfcheck.stan.tracing.distributions import DISTRIBUTIONS, FROM_MINUS_PI, ScalarDensity, Tail
from bfcheck.stan.tracing.graph import GraphNode, Untraceable, apply, nodes_among, total
from bfcheck.stan.tracing.multivariate import Joint
from bfcheck.stan.tracing.operators import operated

_PLAIN_WIENER_ARGUMENTS = 5
_WORK_OF_VARYING_WIENER = 15


def call_distribution(name: str, suffix: str, variate: Any, arguments: list[Any]) -> Any:
    """Returns a log density or log CDF, summed as Stan does, or `NotImplemented`."""
    if not (family := FAMILIES.get(name)):
        return NotImplemented
    variate, arguments = settled(variate), list(map(settled, arguments))
    if isinstance(family.formulas, Multivariate):
        return _joint(family, family.formulas, variate, arguments)
    name, columns = _one_by_one(name, family, arguments)
    if name == "wiener" and len(columns) > _PLAIN_WIENER_ARGUMENTS:
        # Its own integral is too slow to be integrated again over an unknown.
        if any(map(is_symbolic, (variate, *columns))):
            return NotImplemented
        spend(_WORK_OF_VARYING_WIENER * np.size(variate))
    if name not in DISTRIBUTIONS:
        return NotImplemented
    function: ScalarDensity | Tail = DISTRIBUTIONS[name]
    if suffix.endswith("cdf"):
        distribution = FROM_MINUS_PI if name == "von_mises" else DISTRIBUTIONS[name]
        if not distribution.tails:
            return NotImplemented
        function = Tail(distribution, int(suffix == "lccdf"))
    found = _summed(function, [variate, *columns])
    return apply(np.exp, found) if suffix == "cdf" else found


def _one_by_one(name: str, family: Family, arguments: list[Any]) -> tuple[str, list[Any]]:
    """Returns the distribution of one observation, and for each of its numbers a value or row."""
    if name == "std_normal":
        return "normal", [0.0, 1.0]
    if family.glm_of:
        return family.glm_of, _from_design(family, arguments)
    if family.is_categorical:
        return name, [*arguments[:-1], *np.asarray(arguments[-1]).T]
    return name, arguments


def _from_design(family: Family, arguments: list[Any]) -> list[Any]:
    """Returns the arguments that a GLM gives the family of its observations."""
    trials = [] if family.trials is None else [arguments.pop(family.trials)]
    design, first, second, *more = arguments
    if family.glm_of == "categorical_logit":
        logits = np.atleast_2d(operated("*", design, second))
        return [operated("+", *each) for each in zip(logits.T, first, strict=True)]
    if family.glm_of == "ordered_logistic":
        return [operated("*", design, first), *flat(second)]
    return [*trials, operated("+", first, operated("*", design, second)), *more]


def _summed(function: ScalarDensity | Tail, columns: list[Any]) -> Any:
    sizes = {each.size for each in columns if isinstance(each, np.ndarray)}
    if not any(map(is_symbolic, columns)):
        if not sizes:
            return _on_scalars(function, *columns)
        return float(np.sum(function(*(np.ravel(np.asarray(each, float)) for each in columns))))
    if not sizes:
        return GraphNode(function, columns)
    size = min(sizes) and max(sizes)
    rows = (flat(each) * (size if np.size(each) == 1 else 1) for each in columns)
    return apply(total, *(apply(function, *row) for row in zip(*rows, strict=bool(size))))


@lru_cache(maxsize=256)
def _on_scalars(function: ScalarDensity | Tail, *numbers: float) -> float:
    """A loop over observations often asks for the same normaliser each time."""
    return float(function(*map(np.float64, numbers)))


def _joint(family: Family, formulas: Multivariate, variate: Any, arguments: list[Any]) -> Any:
    values = [variate, *arguments]
    is_repeated = [np.ndim(each) > rank for each, rank in zip(values, formulas.ranks, strict=True)]
    if any(is_repeated):
        count = len(values[is_repeated.index(True)])
        rows = (
            [
                each[at] if repeats else each
                for each, repeats in zip(values, is_repeated, strict=True)
            ]
            for at in range(count)
        )
        return apply(total, *(_joint(family, formulas, row[0], row[1:]) for row in rows))
    elements = flat(variate)
    # Only the total matters of the observed value, and only for counts, which are no nodes' sums.
    observed = [
        getattr(each, "observed", np.nan if isinstance(each, GraphNode) else each)
        for each in elements
    ]
    if family.fixes_total and np.isnan(observed).any():
        raise Untraceable("the total of these counts is not given by the data")
    like = as_kind(np.reshape(observed, variate.shape), Vector if variate.ndim == 1 else Matrix)
    others = (x for each in arguments if is_symbolic(each) for x in nodes_among(flat(each)))
    copies = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    return apply(Joint(family, formulas, np.asarray(like), copies), *elements, *others)
