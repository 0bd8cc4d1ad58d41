"""Reads from a formula where its density may jump, have a point mass, or peak."""

from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.stan.drawing.formulas import Batch
from bfcheck.stan.drawing.inverses import path_to
from bfcheck.stan.tracing.distributions import ScalarDensity
from bfcheck.stan.tracing.operators import COMPARISONS

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPERATORS = {function: name for name, function in COMPARISONS.items()}
_NEED_POSITIVE = (np.log, np.sqrt, np.float_power)
_HINTS_EACH = 2


class Landmarks(NamedTuple):
    """Values of one unknown, each with a row for every block."""

    edges: list[Floats]
    peaks: list[Floats]
    tests: list[tuple[str, Floats]]
    """Each comparison of the unknown itself, as `unknown <operator> value`."""

    def point_masses(self, lower: Floats, upper: Floats) -> list[Floats]:
        """Returns the values that take a branch of their own, or NaN in rows where they do not."""
        found: list[Floats] = []
        for operator, value in self.tests:
            limit = {"==": value, "!=": value, "<=": lower, ">": lower}.get(operator, upper)
            is_new = ~np.any([value == each for each in found], axis=0)
            found.append(np.where((value == limit) & is_new, value, np.nan))
        return found


def landmarks_of(batch: Batch, unknown: int, slots: list[Any], size: int) -> Landmarks:
    """`slots` hold, for `size` rows, all that does not depend on this unknown."""
    found, rng = Landmarks([], [], []), np.random.default_rng(0)

    def solved(slot: int, *values: Any) -> list[Floats]:
        path = path_to(batch, slot, [unknown])
        return [np.ravel(path.undo(each, slots) + np.zeros((size, 1))) for each in values if path]

    for at, (function, read) in enumerate(batch.formula.steps, batch.size):
        varies = [unknown in batch.reads(each) for each in read]
        if function in _OPERATORS and sum(varies) == 1:
            own, other = read if varies[0] else read[::-1]
            found.edges.extend(values := solved(own, slots[other]))
            if own == unknown:
                operator = _OPERATORS[function]
                operator = operator if varies[0] else _MIRRORED.get(operator, operator)
                found.tests.append((operator, values[0]))
        elif isinstance(function, ScalarDensity) and not any(varies[1:]) and varies[0]:
            arguments = np.broadcast_arrays(*(slots[each] for each in read[1:]))
            found.edges.extend(solved(read[0], *function.support(*arguments)))
            if function.draw and np.all(function.is_valid(*arguments) & np.isfinite(arguments)):
                draws = [function.draw(rng, *arguments) for _ in range(_HINTS_EACH)]
                found.peaks.extend(solved(read[0], *draws))
        elif function in _NEED_POSITIVE and varies[0]:
            found.edges.extend(solved(read[0], 0.0))
        elif function is np.subtract:
            found.peaks.extend(solved(at, 0.0))
    return found
