"""The user's names for a model's parameters, and for what is linear in them."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import suggest
from bfcheck.base.text import listed, quoted
from bfcheck.models.hypothesis import BY_HAND, Linear, Unbuildable
from bfcheck.models.stan import StanModel
from bfcheck.stan.language.coordinates import coordinate_of, element_of, parameter_of, position_of
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import GraphNode, Unknown, Untraceable, summands
from bfcheck.stan.tracing.tracer import Tracer

_PLAIN_NAME = r"[^\W\d][\w.]*(?::[^\W\d][\w.]*)*(?:\s*\[[^\]]*\])*"
_GROUP_LEVEL = r"(?:sd|cor|r|z)\([^()]*\)"
_DERIVED = ("transformed parameters", "generated quantities")
_NO_PARAMETER_OF_ITS_OWN = (
    "To test the correlations against 0, make the model again with `||` in its formula, and give "
    "bfcheck both."
)


class Names:
    def __init__(self, model: StanModel, data: Data) -> None:
        self.model, self._syntax = model, model.source.syntax
        self._data = data
        try:
            self._tracer = Tracer(model.source, model.with_placeholders(data), model.parameters)
        except (Untraceable, Rejected) as problem:
            reason = getattr(problem, "why", "the program rejects the data")
            why = f"its parameters cannot be read, since {reason}"
            raise Unbuildable(why, "Check the data.", getattr(problem, "at", None)) from None
        self._spellings = model.brms.spellings if model.brms else {}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches a name. brms's may hold signs that would otherwise be arithmetic."""
        odd = (x for x in self._spellings if not re.fullmatch(f"{_PLAIN_NAME}|{_GROUP_LEVEL}", x))
        known = [rf"{re.escape(each)}(?![\w.:])" for each in sorted(odd, key=len, reverse=True)]
        return re.compile(rf"(?<![\w.])(?:{'|'.join([*known, _GROUP_LEVEL, _PLAIN_NAME])})")

    def is_known(self, name: str) -> bool:
        return name.replace(" ", "") in self._spellings

    def is_constant(self, name: str) -> bool:
        with suppress(Unbuildable):
            return not self.form(name).weights
        return False

    def shown(self, name: str) -> str:
        """Returns the one name that reports use, of the several that brms allows."""
        element = self._spellings.get(name.replace(" ", ""))
        label = self.model.label(element) if element else name
        return name if "[" in label else label

    def shape(self, parameter: str) -> tuple[int, ...]:
        return tuple(self._tracer.unknowns[parameter].shape)

    def unknown(self, coordinate: str) -> Unknown:
        found: Unknown = self._tracer.unknowns[parameter_of(coordinate)][position_of(coordinate)]
        return found

    def rank(self, coordinate: str) -> tuple[int, ...]:
        """Sorts coordinates as they are declared."""
        declared = list(self.model.parameters).index(parameter_of(coordinate))
        return declared, *position_of(coordinate)

    def form(self, name: str) -> Linear:
        """Raises `Unbuildable` unless it is a number that is linear in plain real parameters."""
        element = self._spellings.get(bare := name.replace(" ", ""), bare)
        if self.model.brms and re.match(r"cor[_(]", bare):
            raise Unbuildable(
                f"{quoted(name)} is a correlation, whose prior is joint", _NO_PARAMETER_OF_ITS_OWN
            )
        variable, *indices = filter(None, re.split(r"[\[\],]", element))
        found = self._linear(name, variable, self._element(name, self._value(variable), indices))
        for each in map(parameter_of, found.weights):
            if not (declared := self._syntax.declared("parameters")[each]).is_plain_real:
                why = f"`{each}` has the type `{declared.base}`, whose elements are tied together"
                raise Unbuildable(why, BY_HAND, declared.start)
        return found

    def _value(self, variable: str) -> Any:
        if variable in self._tracer.unknowns:
            return self._tracer.unknowns[variable]
        if variable in self.model.data_names and variable in self._data:
            return self._data[variable]
        if declared := self._derived(variable):
            return self._values.get(declared, Untraceable(""))
        labels = [self.model.label(self._coordinate(each)) for each in self._tracer.elements]
        offered = list(dict.fromkeys(x for x in labels if not re.match(r"(z|L)_\d+\[", x)))
        fix = suggest(variable, offered) or f"It has {listed([f'`{x}`' for x in offered], 12)}."
        raise Unbuildable(f"the model has no parameter {quoted(variable)}", fix)

    def _derived(self, variable: str) -> Declaration | None:
        found = (self._syntax.declared(block).get(variable) for block in _DERIVED)
        return next(filter(None, found), None)

    @cached_property
    def _values(self) -> dict[Any, Any]:
        return self._tracer.derived_values()

    @staticmethod
    def _element(name: str, value: Any, indices: list[str]) -> Any:
        if isinstance(value, Untraceable):
            return value
        array = np.asarray(value, object)
        if array.size == 1 and not indices:
            return array.item()
        at = [int(each) - 1 if re.fullmatch(r"[0-9]{1,9}", each) else -1 for each in indices]
        if len(at) == array.ndim and all(0 <= i < n for i, n in zip(at, array.shape, strict=True)):
            return array[tuple(at)]
        stem = name.partition("[")[0]
        first, last = (element_of(coordinate_of(stem, x)) for x in _corners(array.shape))
        fix = f"Name one element, from `{first}` to `{last}`." if array.ndim else f"Write `{stem}`."
        why = "is no element of the model" if indices else "holds several numbers"
        raise Unbuildable(f"{quoted(name)} {why}", fix)

    def _linear(self, name: str, variable: str, value: Any) -> Linear:
        if not isinstance(value, Untraceable | GraphNode) and np.isfinite(float(value)):
            return Linear.number(value)
        if isinstance(value, GraphNode):
            constant, weights = summands(value)
            if all(isinstance(each, Unknown) for each in weights):
                form = Linear.number(constant)
                for each, weight in weights.items():
                    # The mean of a centred column is 0 only up to rounding.
                    factor = Linear.number(round(weight, 13)).constant
                    form += Linear.of(self._coordinate(each)) * factor
                return form
        fix = "State it in the model's parameters, or make this one of them."
        declared, flow = self._derived(variable), self.model.factorisation.flow
        if declared and (sources := sorted(flow.inputs(declared) & flow.parameters.keys())):
            fix += f" It is computed from {listed([f'`{each}`' for each in sources])}."
        why = f"{quoted(name)} is no parameter, nor a linear combination of some"
        raise Unbuildable(why, fix, declared.start if declared else None)

    def _coordinate(self, unknown: Any) -> str:
        return coordinate_of(
            unknown.name, np.unravel_index(unknown.index, self.shape(unknown.name))
        )


def _corners(shape: tuple[int, ...]) -> list[list[int]]:
    return [[0] * len(shape), [each - 1 for each in shape]]
