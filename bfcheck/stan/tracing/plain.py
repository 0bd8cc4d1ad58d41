"""Runs a program with nothing unknown, as a second opinion on an engine's density."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from bfcheck.base.arrays import Data
from bfcheck.stan.language.expressions import Expression
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration, Statement
from bfcheck.stan.tracing.containers import Matrix, as_kind, converted, elementwise
from bfcheck.stan.tracing.execution import Interpreter, Rejected
from bfcheck.stan.tracing.graph import Untraceable
from bfcheck.stan.tracing.solvers import is_numerical
from bfcheck.stan.tracing.tracer import run_as_far_as_needed

_NOT_UNIQUE: dict[str, Callable[..., Any]] = {
    "eigenvectors_sym": lambda x: as_kind(np.linalg.eigh(x).eigenvectors, Matrix),
    "svd_U": lambda x: as_kind(np.linalg.svd(x, full_matrices=False).U, Matrix),
    "svd_V": lambda x: as_kind(np.linalg.svd(x, full_matrices=False).Vh.T, Matrix),
    "sort_indices_asc": lambda x: np.argsort(np.asarray(x), kind="stable") + 1,
    "sort_indices_desc": lambda x: np.argsort(-np.asarray(x), kind="stable") + 1,
}
"""Stan may choose other signs, or another order of ties."""
_TRANSFORMS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "lower_bound": (lambda x, low: low + np.exp(x), lambda x, low: x),
    "upper_bound": (lambda x, high: high - np.exp(x), lambda x, high: x),
    "lower_upper_bound": (
        lambda x, low, high: low + (high - low) * special.expit(x),
        lambda x, low, high: np.log(high - low) + special.log_expit(x) + special.log_expit(-x),
    ),
    "offset_multiplier": (lambda x, m, s: m + s * x, lambda x, m, s: np.log(s) + 0 * x),
}
"""For the `_constrain` and `_jacobian` functions, the value and the log of its slope."""
_IMPRECISE_CDFS = ("beta_neg_binomial", "exp_mod_normal", "skew_normal", "von_mises")
"""Stan ends their series early, or loses digits in a difference."""
_WIENER_ARGUMENTS = 5
"""Those of the plain diffusion model, the variate included. With more, Stan is less precise."""


class _Random(Untraceable):
    pass


class PlainTracer(Interpreter):
    """Its methods raise `Untraceable`. `with_jacobian` says whether `jacobian +=` counts."""

    def __init__(self, program: Program, data: Data, *, with_jacobian: bool = True) -> None:
        super().__init__(program.syntax)
        self._with_jacobian = with_jacobian
        self.inexact: set[str] = set()
        """The functions that it has called and that may rightly give Stan another value."""
        for name, each in self.syntax.declared("data").items():
            self.values[each] = converted(data[name], each.type.base)
        with np.errstate(all="ignore"):
            run_as_far_as_needed(self, "transformed data")

    @property
    def random_data(self) -> list[Declaration]:
        """The transformed data that depend on random draws, and so must be given to `take`."""
        declared = self.syntax.declared("transformed data").values()
        return [each for each in declared if isinstance(self.values[each], _Random)]

    def take(self, variables: Sequence[Declaration], values: Data) -> None:
        for each in variables:
            value = values.get(each.name)  # Engines leave out those that are empty.
            value = np.zeros(self.shape_of(each)) if value is None else np.asarray(value)[()]
            self.values[each] = converted(value, each.type.base)

    def log_density(self, parameters: Data) -> float:
        """Returns it with all constants, and without the Jacobians of the declared constraints."""
        self.recover()
        self.constant = 0.0
        self.take(list(self.syntax.declared("parameters").values()), parameters)
        try:
            with np.errstate(all="ignore"):
                run_as_far_as_needed(self, "transformed parameters")
                self.run(self.syntax.statements("model"))
        except Rejected:
            return -np.inf
        return float(self.constant)

    def add_jacobian(self, value: Any, statement: Statement | None = None) -> None:
        self.constant += np.sum(np.asarray(value)) if self._with_jacobian else 0

    def solve(self, name: str, function: Callable[..., Any], arguments: list[Any]) -> Any:
        if is_numerical(name):
            self.inexact.add(name)
        return super().solve(name, function, arguments)

    def call(self, name: str, *arguments: Any, written: Sequence[Expression] = ()) -> Any:
        stem, _, suffix = name.rpartition("_")
        if suffix == "rng":
            raise _Random(f"`{name}` is random")
        is_integral = stem == "wiener" and len(arguments) > _WIENER_ARGUMENTS
        if is_integral or (stem in _IMPRECISE_CDFS and suffix.endswith("cdf")):
            self.inexact.add(name)
        try:
            return super().call(name, *arguments, written=written)
        except Untraceable:
            if self.overload(name, arguments, written):
                raise
            if name in _NOT_UNIQUE:
                self.inexact.add(name)
                return _NOT_UNIQUE[name](*arguments)
            if stem not in _TRANSFORMS or suffix not in ("constrain", "jacobian"):
                raise
        value, log_slope = (elementwise(each, *arguments) for each in _TRANSFORMS[stem])
        self.add_jacobian(log_slope if suffix == "jacobian" else 0)
        return value
