"""The mathematics that densities share with Stan's functions, on NumPy arrays."""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np


class _SpecialFunctions:
    """`scipy.special`, which is slow to import and which the facts about a family do not need."""

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, function := getattr(import_module("scipy.special"), name))
        return function


special = _SpecialFunctions()


def log1m_exp(x: Any) -> Any:
    return np.where(x > -0.693, np.log(-np.expm1(x)), np.log1p(-np.exp(x)))[()]


def log_diff_exp(larger: Any, smaller: Any) -> Any:
    return np.where(smaller == -np.inf, larger, larger + log1m_exp(smaller - larger))[()]


def log_choose(n: Any, k: Any) -> Any:
    return -np.log1p(n) - special.betaln(n - k + 1, k + 1)


def log_sum_exp(*terms: Any) -> Any:
    return reduce(np.logaddexp, terms, -np.inf)


def pick(position: Any, *options: Any) -> Any:
    """Returns the option at a position that counts from 1, or NaN if there is none."""
    found: Any = np.nan
    for at, option in enumerate(options, 1):
        found = np.where(position == at, option, found)
    return found


class OneByOne:
    """Lets a function that takes only single numbers be called on arrays of them."""

    def __init__(self, function: Callable[..., Any], dtype: type = float) -> None:
        self._function, self._dtype = function, dtype

    def __call__(self, *arguments: Any) -> Any:
        columns = np.broadcast_arrays(*arguments)
        results: Any = np.empty(columns[0].shape, self._dtype)
        for at in np.ndindex(results.shape):
            results[at] = self._function(*(each[at] for each in columns))
        return results


def all_positive(*values: Any) -> Any:
    return np.all(np.greater(np.broadcast_arrays(*values), 0), axis=0)


def from_survival(log_survival: Any) -> tuple[Any, Any]:
    """This and the next two return the logs of a CDF and of its complement."""
    return log1m_exp(log_survival), log_survival


def gamma_tails(x: Any, shape: Any) -> tuple[Any, Any]:
    return np.log(special.gammainc(shape, x)), np.log(special.gammaincc(shape, x))


def beta_tails(x: Any, a: Any, b: Any) -> tuple[Any, Any]:
    return np.log(special.betainc(a, b, x)), np.log(special.betainc(b, a, 1 - x))
