"""The prior that a program states for each of its parameters, under the user's names for them."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.disk import sha256
from bfcheck.base.text import listed
from bfcheck.models.priors.bounds import sides_cut
from bfcheck.models.stan import StanModel
from bfcheck.stan.brms.code import meaning_of
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.coordinates import element_of, parameter_of
from bfcheck.stan.language.elements import gathered_scalars
from bfcheck.stan.language.expressions import Expression, Node, unparse
from bfcheck.stan.language.sizes import evaluate, shape_of
from bfcheck.stan.language.syntax import Statement, Tilde

_BRMS_VECTOR = re.compile(r"(b|bs|bsp|sd)(_\w+)?")
"""The vectors of a brms program in which each element is a term of the formula."""
_STANDARD_NORMAL = (("std_normal",), ("normal", 0, 1))
_SIDES = {"lower": "above", "upper": "below"}


class Part(NamedTuple):
    """A whole parameter, or one element of a vector."""

    parameter: str
    element: int | None = None

    def __str__(self) -> str:
        return f"{self.parameter}[{self.element}]" if self.element else self.parameter

    @property
    def coordinate(self) -> str:
        return f"{self.parameter}.{self.element}" if self.element else self.parameter


class Stated(NamedTuple):
    """A density that is some parameter's prior."""

    density: Density
    statement: Statement
    elements: list[int] | None
    """The elements of a vector that it is about, if those are known."""


class Priors:
    def __init__(self, model: StanModel, data: Data) -> None:
        self.model, self.data = model, data
        self.factorisation = model.factorisation
        self.flow = self.factorisation.flow

    def shape(self, parameter: str) -> tuple[int | None, ...]:
        return shape_of(self.flow.parameters[parameter], self.data)

    def length(self, parameter: str) -> int | None:
        """Returns None for anything but a vector, or an array of reals, whose size is known."""
        shape = self.shape(parameter)
        return shape[0] if len(shape) == 1 else None

    @cached_property
    def parts(self) -> list[Part]:
        """Every parameter. A vector is split if its elements have names or priors of their own."""
        found = []
        for name in (each for each in self.flow.parameters if 0 not in self.shape(each)):
            length = self.length(name) or 0
            is_named = self.model.brms and _BRMS_VECTOR.fullmatch(name)
            differ = any(x.elements and len(x.elements) < length for x in self.on(Part(name)))
            is_split = length and (is_named or differ)
            found += [Part(name, at + 1) for at in range(length)] if is_split else [Part(name)]
        return found

    def label(self, part: Part) -> str:
        return self.model.label(gathered_scalars(self.model.source).get(str(part), str(part)))

    def named(self, name: str) -> list[Part]:
        """Takes Stan's name of a parameter or an element, or brms's."""
        name = name.replace(" ", "")
        name = re.sub(r"^sd_(.+)__Intercept$", r"sd(\1)", name)
        name = re.sub(r"^sd_(.+)__(.+)$", r"sd(\1:\2)", name)
        if found := [x for x in self.parts if name in self._names_of(x)]:
            return found
        match = re.fullmatch(r"(\w+)\[(\d{1,9})\]", name)
        if match and match[1] in self.flow.parameters:
            part = Part(match[1], int(match[2]))
            return [part] if 1 <= int(match[2]) <= (self.length(part.parameter) or 0) else []
        return []

    def _names_of(self, part: Part) -> list[str]:
        """A hypothesis's scalar `b_1` also goes by `b[1]` and `b`."""
        whole = gathered_scalars(self.model.source).get(str(part), part.parameter)
        names = [part.parameter, self.label(part), element_of(whole), parameter_of(whole)]
        return [each.replace(" ", "") for each in names]

    def on(self, part: Part) -> list[Stated]:
        """Returns the densities of this part. A mixture has several, and a flat prior none."""
        own = (
            Stated(density, statement, self._elements(density, part.parameter))
            for density, statement in self.factorisation.priors[part.parameter]
        )
        return [
            each
            for each in own
            if each.elements != []
            if not part.element or not each.elements or part.element in each.elements
        ]

    def _elements(self, density: Density, name: str) -> list[int] | None:
        indices, length = density.indices_into(name), self.length(name)
        if not length or indices is None or len(indices) > 1:
            return None
        if not indices:
            return list(range(1, length + 1))
        index, counter = indices[0], getattr(indices[0], "variable", None)
        if counter and counter.origin == "loop" and isinstance(counter.value, tree.Range):
            index = counter.value
        values = [evaluate(each, self.data) for each in index.operands]
        if isinstance(index, tree.Range):
            first = 1 if index.label.startswith(":") else values[0]
            last = length if index.label.endswith(":") else values[-1]
            return None if first is None or last is None else [*range(int(first), int(last) + 1)]
        if not isinstance(index, tree.Collection):
            values = [evaluate(index, self.data)]
        return None if None in values else [int(each or 0) for each in values]

    def written(self, part: Part) -> str:
        """Returns the prior as a reader would write it, such as `normal(0, 0.5), above 0`."""
        declaration, stated = self.flow.parameters[part.parameter], self.on(part)
        pieces = [
            self.distribution(
                x.density, with_variate=x.density.indices_into(part.parameter) is None
            )
            for x in stated
        ]
        pieces = list(dict.fromkeys(pieces))
        mixed = [
            x
            for factor in self.factorisation.factors
            if factor.is_mixture
            for x in factor.densities
        ]
        if any(each.density in mixed for each in stated):
            pieces = [f"a mixture of {listed(pieces)}"]
        elif stated and all(
            any(y.kind in ("if", "else") for y in x.statement.guards) for x in stated
        ):
            pieces = [" or ".join(pieces)]
        pieces += [
            f"target {'-' if factor.is_subtracted else '+'}= {unparse(factor.node)}"
            for factor in self.factorisation.having("prior")
            if part.parameter in factor.inputs and not factor.densities
        ]
        text = " with ".join(dict.fromkeys(pieces)) or "flat"
        sides = sides_cut(declaration, stated[0].density if stated else None, self.data)
        limits = {side: declaration.bounds[side] for side in sides}
        for node in (each.density.node for each in stated):
            limits |= node.truncation if isinstance(node, Tilde) else {}
        cut = [f"{_SIDES[side]} {self._value(each)}" for side, each in limits.items()]
        order = ["in order"] if declaration.base.endswith("ordered") else []
        return ", ".join([text, *filter(None, [" and ".join(cut)]), *order])

    def is_standard_normal(self, part: Part) -> bool:
        """Whether its whole prior is that, with no bound, order or other factor."""
        declaration, densities = self.flow.parameters[part.parameter], self.on(part)
        factors = (x for x in self.factorisation.having("prior") if part.parameter in x.inputs)
        if not densities or declaration.bounds or declaration.base.endswith("ordered"):
            return False
        return all(each.densities and not each.is_mixture for each in factors) and all(
            (x.family, *(evaluate(each, self.data) for each in x.arguments)) in _STANDARD_NORMAL
            and x.indices_into(part.parameter) is not None
            for x, _, _ in densities
        )

    def distribution(self, density: Density, *, with_variate: bool) -> str:
        text = f"{density.family}({', '.join(map(self._value, density.arguments))})"
        text = text.replace("std_normal()", "normal(0, 1)")
        return f"{unparse(density.variate)} ~ {text}" if with_variate else text

    def _value(self, expression: Expression) -> str:
        """Returns a number, or else the expression with the numbers that the data give."""
        if (value := evaluate(expression, self.data)) is not None:
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:.6g}"
        variable = getattr(expression, "variable", None)
        is_constant = variable and variable.origin == "transformed data" and variable.type.is_scalar
        if is_constant and variable and variable.value and not self.flow.assignments[variable]:
            text = self._value(variable.value)
            return f"({text})" if " " in text else text
        text, done = "", expression.start
        is_arithmetic = expression.type.is_scalar or isinstance(expression, tree.Operation)
        for each in expression.operands if is_arithmetic else ():
            text += expression.source[done : each.start] + self._value(each)
            done = each.end
        return " ".join((text + expression.source[done : expression.end]).split())

    def identity(self, part: Part) -> tuple[object, ...]:
        """Returns a key that is equal for the same prior of the same parameter in another model."""
        meaning: object = str(part), None if part.element else self.shape(part.parameter)
        if self.model.brms and part.element:
            meaning = meaning_of(part.coordinate, self.model.source, self.data, self.model.brms)
        arguments = [each for x in self.on(part) for each in x.density.arguments]
        arrays = self.flow.inputs(*arguments, values_only=True) & self.data.keys()
        return (
            meaning,
            self.written(part),
            *sorted(
                sha256(np.asarray(self.data[x], float).tobytes())
                for x in arrays
                if self.flow.data[x].dims
            ),
            *(unparse(each) for each in self._behind(arguments)),
        )

    def _behind(self, arguments: list[Expression]) -> list[Node]:
        """Returns the expressions that give the arguments' variables their values."""
        return self.flow.dependencies(*arguments, values_only=True)[len(arguments) :]
