"""Writes the nodes of a traced density as linear forms in the effects, as far as they are."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.work import spend
from bfcheck.stan.tracing.graph import GraphNode, Unknown, fold, total

Product = tuple[int, ...]
"""Of some of `Forms.factors`, which are functions of the hyperparameters alone."""
Linear = dict[tuple[int, Product], float]
"""For each effect and product, the number that multiplies the two."""
ONE = -1
"""Stands in place of an effect in the part of a linear form that has none."""

_WORK_PER_PART = 0.02
_MOST_MOVED = 12
"""The most values that become hyperparameters because they multiply an effect."""


class Scalar(NamedTuple):
    number: float
    product: Product = ()


class Curved(NamedTuple):
    """Any other function. One of the outcome alone has no effects."""

    effects: frozenset[int]


Form = Scalar | Linear | Curved


class Multiplies(Exception):
    """These variables multiply effects, so they are no effects themselves."""

    def __init__(self, names: set[str]) -> None:
        self.names = names


class Forms:
    """`variables` names the variable of each effect, and `sizes` counts each one's elements."""

    def __init__(self, variables: list[str], sizes: Mapping[str, int]) -> None:
        self.known: dict[GraphNode, Form] = {}
        self.factors: list[GraphNode] = []
        self.predictors: dict[int, Linear] = {}
        """By their identity, the linear forms that something other than a sum is made of."""
        self.meetings: set[frozenset[int]] = set()
        """The sets of effects in which the density may have mixed second derivatives."""
        self.variables, self._sizes = variables, sizes
        self._numbers: dict[object, int] = {}

    def of(self, value: Any) -> Form:
        if not isinstance(value, GraphNode):
            return Scalar(value)
        return self.known.get(value) or fold(value, self.known, self._form)

    def names_in(self, *forms: Form) -> set[str]:
        return {self.variables[effect] for each in forms for effect in effects_in(each)}

    def _form(self, node: GraphNode) -> Form:
        if isinstance(node, Unknown):
            return self._factor(node, node) if node.name in self._sizes else Curved(frozenset())
        known, function = self.known, node.function
        parts = [known[x] if isinstance(x, GraphNode) else Scalar(x) for x in node.arguments]
        if function is np.multiply:
            return self._product(*parts)
        if function is np.negative:
            return self._product(Scalar(-1.0), *parts)
        if function is np.divide and isinstance(divisor := parts[1], Scalar):
            if divisor.product:
                inverse = GraphNode(np.divide, (1.0, node.arguments[1]))
                return self._product(parts[0], self._factor(inverse, (np.divide, divisor)))
            return self._product(parts[0], Scalar(np.divide(1.0, divisor.number)))
        if all(isinstance(each, Scalar) for each in parts):
            return self._factor(node, (function, *parts))
        if function is np.subtract:
            return self.sum([parts[0], self._product(Scalar(-1.0), parts[1])])
        if function is np.add or function is total:
            return self.sum(parts)
        if function is np.divide:
            self._refuse_small(parts[1], parts[0])
        return self._curved(parts)

    def _factor(self, node: GraphNode, key: object) -> Scalar:
        """The same function of the same arguments is one factor, wherever it is written."""
        if key not in self._numbers:
            self._numbers[key] = len(self.factors)
            self.factors.append(node)
        return Scalar(1.0, (self._numbers[key],))

    def sum(self, parts: Iterable[Form]) -> Form:
        found: Linear = {}
        curved = []
        for part in parts:
            if isinstance(part, Scalar):
                found[ONE, part.product] = found.get((ONE, part.product), 0.0) + part.number
            elif isinstance(part, Curved):
                curved.append(part.effects)
            elif found.keys().isdisjoint(part):
                found |= part
            else:
                found |= {key: found.get(key, 0.0) + number for key, number in part.items()}
        spend(_WORK_PER_PART * (len(found) + sum(map(len, curved))))
        if any(curved) or (curved and not effects_in(found)):
            self.predictors[id(found)] = found
            return Curved(effects_in(found).union(*curved))
        return found

    def _product(self, one: Form, other: Form) -> Form:
        if isinstance(other, Scalar):
            one, other = other, one
        if isinstance(one, Scalar):
            return times(one, other)
        self._refuse_small(one, other)
        self._refuse_small(other, one)
        return self._curved([one, other])

    def _refuse_small(self, factor: Form, multiplied: Form) -> None:
        """In `exp(log_sd) * z`, `log_sd` is a hyperparameter although it has no bounds."""
        if isinstance(multiplied, dict) and (names := self.names_in(factor)):
            largest = max((self._sizes[each] for each in self.names_in(multiplied)), default=0)
            if sum(self._sizes[each] for each in names) <= min(_MOST_MOVED, largest):
                raise Multiplies(names)

    def _curved(self, parts: Iterable[Form]) -> Curved:
        effects = frozenset[int]()
        for part in parts:
            if isinstance(part, dict):
                self.predictors[id(part)] = part
            effects |= effects_in(part)
        spend(_WORK_PER_PART * len(effects))
        self.meetings.add(effects)
        return Curved(effects)


def times(scalar: Scalar, form: Form) -> Form:
    number, product = scalar
    if isinstance(form, Curved):
        return form
    if isinstance(form, Scalar):
        return Scalar(number * form.number, tuple(sorted(product + form.product)))
    spend(_WORK_PER_PART * len(form))
    if not number:
        return {}
    if not product:
        return {key: number * each for key, each in form.items()}
    return {(at, tuple(sorted(own + product))): number * each for (at, own), each in form.items()}


def effects_in(form: Form) -> frozenset[int]:
    if isinstance(form, dict):
        return frozenset(effect for effect, _ in form if effect != ONE)
    return form.effects if isinstance(form, Curved) else frozenset()
