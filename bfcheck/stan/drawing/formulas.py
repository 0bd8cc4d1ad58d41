"""A block's density as a function of its own unknowns, in a form that many blocks share.

Blocks of one form differ only in their constants, so NumPy works on all of them at once.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.work import spend
from bfcheck.stan.drawing.blocks import Block
from bfcheck.stan.tracing.graph import GraphNode, Unknown, guarded, nodes_among

_VALUES_IN_A_UNIT = 1000
"""NumPy takes a step on this many values in the time that the tracer takes for a statement."""


class FormulaStep(NamedTuple):
    function: Callable[..., Any]
    slots: tuple[int, ...]
    """The unknowns come first, then the steps' results. Constants count from the end."""


class Domain(NamedTuple):
    """What an unknown can be, apart from its bounds."""

    is_integer: bool
    choices: tuple[float, ...] = ()
    """All its values, if they are listed."""


class Formula(NamedTuple):
    domains: tuple[Domain, ...]
    steps: tuple[FormulaStep, ...]
    terms: tuple[int, ...]


class Row(NamedTuple):
    """What one block gives its formula."""

    block: Block
    constants: list[float]
    weights: list[float]
    limits: list[tuple[float, float, float]]
    """The lower bound, the upper bound and the observed value of each unknown."""


def formula_of(
    block: Block, values: dict[GraphNode, Any], undrawn: Collection[Unknown]
) -> tuple[Formula, Row] | Unknown:
    """Returns the formula, or an unknown that must be drawn first. It adds to the `values`."""
    slots: dict[GraphNode, int] = {each: at for at, each in enumerate(block.unknowns)}
    steps: list[FormulaStep] = []
    constants: list[float] = []

    def number(value: Any) -> Any:
        return values.get(value, np.nan) if isinstance(value, GraphNode) else value

    def slot(value: Any) -> int:
        if isinstance(value, GraphNode) and value in slots:
            return slots[value]
        constants.append(number(value))
        return -len(constants)

    bounds = nodes_among(x for each in block.unknowns for x in (each.lower, each.upper))
    pending = [*bounds, *(term.node for term in block.terms)]
    while pending:
        node = pending.pop()
        if node in slots or node in values:
            continue
        if node.latest in undrawn and node.latest not in slots:
            return node.latest
        read = nodes_among(node.arguments)
        if waiting := [each for each in read if each not in slots and each not in values]:
            pending += [node, *waiting]
        elif isinstance(node, Unknown):
            values[node] = node.observed
        elif not any(each in slots for each in read):
            values[node] = node.function(*map(number, node.arguments))
        elif node.function in (np.where, guarded) and node.arguments[0] not in slots:
            taken = [*node.arguments, 0.0][1 if number(node.arguments[0]) else 2]
            if isinstance(taken, GraphNode) and taken in slots:
                slots[node] = slots[taken]
            else:
                values[node] = number(taken)
        else:
            steps.append(FormulaStep(node.function, tuple(map(slot, node.arguments))))
            slots[node] = len(block.unknowns) + len(steps) - 1
    domains = tuple(Domain(each.is_integer, each.choices) for each in block.unknowns)
    terms = tuple(slot(term.node) for term in block.terms)
    limits = [(number(x.lower), number(x.upper), x.observed) for x in block.unknowns]
    row = Row(block, constants, [term.weight for term in block.terms], limits)
    return Formula(domains, tuple(steps), terms), row


@dataclass
class Batch:
    """Blocks of one formula. Values have a row for each of the `rows` that they go with."""

    formula: Formula
    rows: Sequence[Row]

    def __post_init__(self) -> None:
        self.size = len(self.formula.domains)
        self.all = np.arange(len(self.rows))
        self.weights = np.array([row.weights for row in self.rows], float)
        self.lower, self.upper, self.observed = np.moveaxis(
            np.array([row.limits for row in self.rows], float), -1, 0
        )
        self._constants = np.array([row.constants[::-1] for row in self.rows], float).T

    def step(self, slot: int) -> FormulaStep | None:
        return self.formula.steps[slot - self.size] if slot >= self.size else None

    @cached_property
    def _reads(self) -> list[frozenset[int]]:
        reads = [frozenset([at]) for at in range(self.size)]
        for step in self.formula.steps:
            reads.append(frozenset[int]().union(*(reads[at] for at in step.slots if at >= 0)))
        return reads

    def reads(self, slot: int) -> frozenset[int]:
        """Returns the unknowns that a slot depends on."""
        return self._reads[slot] if slot >= 0 else frozenset()

    def evaluate(self, rows: Ints, values: Sequence[Floats], *, only: Any = None) -> list[Any]:
        """Returns every slot as [row, point]. `only` names the unknowns that steps may read."""
        steps = self.formula.steps
        spend(len(steps) * (1 + max(map(np.size, values)) / _VALUES_IN_A_UNIT))
        slots = [*values, *[None] * len(steps), *self._constants[:, rows, np.newaxis]]
        for at, (function, arguments) in enumerate(steps, self.size):
            if only is None or self.reads(at) <= only:
                slots[at] = function(*(slots[each] for each in arguments))
        return slots

    def slots_at(self, rows: Ints, values: Floats) -> list[Any]:
        """Returns every slot at one point for each row, which is given as [row, unknown]."""
        return self.evaluate(rows, list(values.T[:, :, np.newaxis]))

    def known_slots(self, rows: Ints) -> list[Any]:
        """Returns the slots, with only those filled that depend on no unknown."""
        return self.evaluate(rows, [np.empty(0)] * self.size, only=frozenset())

    def total(self, rows: Ints, slots: list[Any], without: int | None = None) -> Any:
        terms = enumerate(self.formula.terms)
        return sum(self.weights[rows, at, None] * slots[x] for at, x in terms if at != without)
