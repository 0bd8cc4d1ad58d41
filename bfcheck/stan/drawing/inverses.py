"""Undoes the steps that lead from an unknown to a value, as from `y` to `log(y - shift)`."""

import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from bfcheck.stan.drawing.formulas import Batch
from bfcheck.stan.tracing.graph import GraphNode, total


class _Inverse(NamedTuple):
    value: Callable[..., Any]
    """Takes the result, and the other operand if there is one."""
    log_slope: Callable[..., Any]
    """Takes the operand that varies, and the other one."""
    is_linear: bool = False


def _shift(value: Callable[..., Any]) -> _Inverse:
    return _Inverse(value, lambda *_: 0.0, True)


def _logarithm(base: float) -> _Inverse:
    return _Inverse(lambda z: np.float_power(base, z), lambda x: -np.log(x * np.log(base)))


_SCALE = _Inverse(np.divide, lambda x, factor: np.log(np.abs(factor)), True)
_INVERSES: dict[tuple[Any, int], _Inverse] = {
    (np.add, 0): _shift(np.subtract),
    (np.add, 1): _shift(np.subtract),
    (np.subtract, 0): _shift(np.add),
    (np.subtract, 1): _shift(lambda z, first: first - z),
    (np.negative, 0): _shift(np.negative),
    (np.multiply, 0): _SCALE,
    (np.multiply, 1): _SCALE,
    (np.divide, 0): _Inverse(np.multiply, lambda x, divisor: -np.log(np.abs(divisor)), True),
    (np.log, 0): _logarithm(math.e),
    (np.log2, 0): _logarithm(2),
    (np.log10, 0): _logarithm(10),
    (np.log1p, 0): _Inverse(np.expm1, lambda x: -np.log1p(x)),
    (np.exp, 0): _Inverse(np.log, lambda x: x),
    (np.atanh, 0): _Inverse(np.tanh, lambda x: -np.log1p(-x * x)),
    (special.logit, 0): _Inverse(special.expit, lambda x: -np.log(x * (1 - x))),
    (special.ndtri, 0): _Inverse(
        special.ndtr, lambda x: (special.ndtri(x) ** 2 + np.log(2 * np.pi)) / 2
    ),
}
"""By the function, and the position of the operand that varies."""
_TOTAL = _shift(lambda z, *others: z - sum(others))


class Path(NamedTuple):
    """From the last step back, each link has its inverse, its varying slot and its others."""

    unknown: int
    links: list[tuple[_Inverse, int, tuple[int, ...]]]

    @property
    def is_linear(self) -> bool:
        return all(inverse.is_linear for inverse, _, _ in self.links)

    def undo(self, value: Any, slots: list[Any]) -> Any:
        for inverse, _, others in self.links:
            value = inverse.value(value, *(slots[each] for each in others))
        return value

    def log_slope(self, slots: list[Any]) -> Any:
        return sum(
            inverse.log_slope(slots[varying], *(slots[each] for each in others))
            for inverse, varying, others in self.links
        )


def path_to(batch: Batch, slot: int, free: Collection[int]) -> Path | None:
    """Returns how a slot follows from one of the `free` unknowns, if that can be undone."""
    links = []
    while step := batch.step(slot):
        varying = [at for at, each in enumerate(step.slots) if batch.reads(each) & set(free)]
        if len(varying) != 1:
            return None
        inverse = _TOTAL if step.function is total else _INVERSES.get((step.function, varying[0]))
        if not inverse:
            return None
        slot = step.slots[varying[0]]
        links.append((inverse, slot, tuple(each for each in step.slots if each != slot)))
    return Path(slot, links) if slot in free else None


def can_undo(variate: GraphNode) -> bool:
    """Whether a node follows from its latest unknown by steps that can be undone."""
    unknown = variate.latest
    while variate is not unknown:
        arguments = variate.arguments
        varying = [at for at, x in enumerate(arguments) if getattr(x, "latest", None) is unknown]
        is_known = variate.function is total or (variate.function, varying[0]) in _INVERSES
        if len(varying) > 1 or not is_known:
            return False
        variate = arguments[varying[0]]
    return True
