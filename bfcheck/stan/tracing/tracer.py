"""Traces a program's log density as a function of some of its data or parameters."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Data
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.calls import ADDING_TO_TARGET
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration, assigned_in, flatten
from bfcheck.stan.tracing.containers import KINDS, as_kind, converted, flat, is_symbolic
from bfcheck.stan.tracing.execution import Interpreter, TracedTerm
from bfcheck.stan.tracing.graph import GraphNode, Unknown, Untraceable, value_of
from bfcheck.stan.tracing.operators import operated


class Trace(NamedTuple):
    """The log density is the constant plus the terms."""

    constant: float
    terms: list[TracedTerm]
    transformed: Data
    """The transformed parameters that were computed, and that depend on no unknown."""


class Tracer:
    """`names` are the variables to leave unknown, but for the elements that are `held`.

    Each of the `complements` keeps its sum with one of those variables as it is in the data.
    """

    def __init__(
        self,
        program: Program,
        data: Data,
        names: Collection[str],
        held: Mapping[str, Bools] = {},
        complements: Mapping[str, str] = {},
    ) -> None:
        self.program, self._held = program, held
        self.unknowns: dict[str, Any] = {}
        """For each of the names, an array of its elements."""
        self._start = start = Interpreter(program.syntax)
        declared = program.syntax.declared("data")
        with np.errstate(all="ignore"):
            for name, each in declared.items():
                start.values[each] = converted(data[name], each.type.base)
                if name in names:
                    self._leave_unknown(each, np.asarray(data[name], float))
            for name, other in complements.items():
                total = converted(data[name] + data[other], "int")
                start.values[declared[name]] = operated("-", total, start.values[declared[other]])
            run_as_far_as_needed(start, "transformed data")
            for name, each in program.syntax.declared("parameters").items():
                if name in names:
                    self._leave_unknown(each, np.full(self._shape(each), np.nan))
        self.elements: list[Unknown] = [x for each in self.unknowns.values() for x in each.flat]
        self._ranks = [each.rank for each in self.elements]

    def _shape(self, declaration: Declaration) -> list[int]:
        try:
            return self._start.shape_of(declaration)
        except Untraceable as problem:
            raise Untraceable(problem.why, declaration.start) from None

    def _leave_unknown(self, declaration: Declaration, observed: Any) -> None:
        name, base = declaration.name, declaration.type.base
        self._shape(declaration)
        elements = [Unknown(name, at, x, base == "int") for at, x in enumerate(observed.flat)]
        for side, expression in declaration.bounds.items():
            limits = flat(self._start.evaluate(expression))
            for at, element in enumerate(elements):
                setattr(element, side, limits[at % len(limits)])
        self.unknowns[name] = array = np.array(elements, object).reshape(observed.shape)
        if name in self._held:
            array = np.where(self._held[name], converted(observed, base), array)
        is_scalar = not array.ndim
        self._start.values[declaration] = (
            elements[0] if is_scalar else as_kind(array, KINDS.get(base, np.ndarray))
        )

    def before_parameters(self, expression: tree.Expression) -> Any:
        """Returns its value once the transformed data are made, or raises `Untraceable`."""
        with np.errstate(all="ignore"):
            return self._start.evaluate(expression)

    def derived_values(self) -> dict[tree.Variable, Any]:
        """With all parameters unknown, returns each variable's value, or why it has none."""
        run = Interpreter(self.program.syntax)
        run.values = dict(self._start.values)
        with np.errstate(all="ignore"):
            for block in ("transformed parameters", "generated quantities"):
                run_as_far_as_needed(run, block)
        return run.values

    def trace(self, parameters: Mapping[str, Any]) -> Trace:
        """Raises `Untraceable`, or `Rejected` if the program rejects these parameters."""
        syntax, run = self.program.syntax, Interpreter(self.program.syntax)
        for element, rank in zip(self.elements, self._ranks, strict=True):
            element.rank = rank
        run.values = dict(self._start.values)
        with np.errstate(all="ignore"):
            for name, each in syntax.declared("parameters").items():
                if name not in self.unknowns:
                    value = parameters.get(name)  # Engines leave out those that are empty.
                    value = np.zeros(self._shape(each)) if value is None else value
                    run.values[each] = converted(value, each.type.base)
                elif name in self._held:
                    mixed = np.where(self._held[name], parameters[name], self.unknowns[name])
                    run.values[each] = converted(mixed, each.type.base)
            run_as_far_as_needed(run, "transformed parameters")
            run.run(syntax.statements("model"))
        transformed = {
            name: np.asarray(value) if np.ndim(value) else value
            for name, each in syntax.declared("transformed parameters").items()
            if not (is_symbolic(value := run.values[each]) or isinstance(value, Untraceable))
        }
        return Trace(float(run.constant), run.terms, transformed)

    def log_density(self, trace: Trace, values: Data) -> float:
        """Returns the trace's value once the unknowns have these values."""
        known: dict[GraphNode, Any] = {}
        for name, unknowns in self.unknowns.items():
            known |= zip(unknowns.flat, np.ravel(values[name]).astype(float), strict=True)
        with np.errstate(all="ignore"):
            return trace.constant + sum(x.weight * value_of(x.node, known) for x in trace.terms)


def run_as_far_as_needed(run: Interpreter, block: str) -> None:
    """Passes over a statement that cannot be followed. Only reading what it sets is an error."""
    for statement in run.syntax.statements(block):
        try:
            run.run([statement])
        except Untraceable as problem:
            inner = list(flatten([statement]))
            if tree.calls_ending(ADDING_TO_TARGET, *inner):
                raise
            run.recover()
            declared = (each for each in inner if isinstance(each, Declaration))
            run.values |= dict.fromkeys([*assigned_in(statement), *declared], problem)
