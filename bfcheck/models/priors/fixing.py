"""A prior with some parameters held at given values. The others are drawn given those.

Values are known by their coordinates, such as `sigma` and `b.2`.
"""

from collections.abc import Mapping

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.stan import StanModel
from bfcheck.stan.language.coordinates import coordinate_of, element_of, parameter_of, position_of
from bfcheck.stan.language.elements import literal_of
from bfcheck.stan.language.expressions import Name, unparse
from bfcheck.stan.language.program import Edit
from bfcheck.stan.language.sizes import shape_of
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.editing import appended


def given_values(prior: StanModel, data: Data, values: Mapping[str, float]) -> StanModel:
    """Writes the values in wherever the parameters are used.

    The parameters stay declared, with a prior that nothing depends on. `with_values` sets them.
    """
    source, edits = prior.source, []
    declared = source.syntax.declared("parameters")
    for name in dict.fromkeys(map(parameter_of, values)):
        shape = [size or 0 for size in shape_of(declared[name], data)]
        text = f"({_literal(declared[name], shape, values)})"
        uses = (x for x in source.syntax.nodes() if isinstance(x, Name) and x.label == name)
        edits += [Edit(x.start, x.end, text) for x in uses if x.variable is declared[name]]
    stand_ins = [
        f"target += normal_lpdf({element_of(each)} | {unparse(*bounds.values()) or 0}, 1);"
        for each in values
        if len(bounds := declared[parameter_of(each)].bounds) < 2
    ]
    edits += [appended(source, "model", f" {' '.join(stand_ins)} ")] if stand_ins else []
    return prior.rewritten(source.edited(edits))


def _literal(each: Declaration, shape: list[int], values: Mapping[str, float]) -> str:
    coordinates = {at: coordinate_of(each.name, at) for at in np.ndindex(*shape)}
    elements = {
        at: repr(float(values[name])) if name in values else element_of(name)
        for at, name in coordinates.items()
    }
    return literal_of(each, shape, elements)


def with_values(parameters: Data, values: Mapping[str, float]) -> Data:
    found = dict(parameters)
    for coordinate, value in values.items():
        array = np.array(found[name := parameter_of(coordinate)], float)
        array[position_of(coordinate)] = value
        found[name] = array if array.ndim else value
    return found
