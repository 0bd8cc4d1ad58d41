"""Runs Stan's statements. Where a condition is unknown it takes both branches, and merges them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.work import spend
from bfcheck.stan.factors.densities import density_suffix
from bfcheck.stan.families.numerics import log_diff_exp
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Variable
from bfcheck.stan.language.syntax import (
    Assignment,
    Declaration,
    Function,
    Guard,
    Statement,
    Syntax,
    Tilde,
    assigned_in,
)
from bfcheck.stan.tracing.containers import (
    Matrix,
    array_rank,
    as_one_step,
    assigned,
    chosen,
    converted,
    indexed,
    is_symbolic,
    settled,
    spent_on,
)
from bfcheck.stan.tracing.evaluation import DependsOnUnknown, Evaluator
from bfcheck.stan.tracing.graph import (
    GraphNode,
    Untraceable,
    apply,
    both,
    either,
    guarded,
    summands,
)
from bfcheck.stan.tracing.operators import add_up, operated

_MOST_REPETITIONS = 1_000_000
_MOST_UNCERTAIN_REPETITIONS = 1000
_UNSET_INTEGER = -(2**31)


class Rejected(Exception):
    """The program gives these values no density."""


class TracedTerm(NamedTuple):
    """A part of the log density that depends on unknowns."""

    node: GraphNode
    weight: float
    at: int
    """The offset of its statement in the program's text."""
    addition: int
    repetition: int
    """These two number the `target +=` that added it, and the pass of the innermost loop."""


@dataclass
class _Frame:
    """The state of one call of a function, or of the blocks. Conditions are truths or nodes."""

    outer: Any = True
    """The condition under which the call is made."""
    live: Any = True
    """The condition under which the next statement runs."""
    broken: Any = False
    continued: Any = False
    result: Any = None
    returns: int = 0
    """How many `return` statements have run."""
    declared_under: dict[Variable, Any] = field(default_factory=dict)


class Interpreter(Evaluator):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.constant = 0.0
        self.terms: list[TracedTerm] = []
        self._frame = _Frame()
        self._numbers = count(1)
        self._repetition = 0

    def run(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            if self._frame.live is False:
                return
            spend()
            try:
                self._run(statement)
            except Untraceable as problem:
                problem.at = statement.start if problem.at is None else problem.at
                raise
            except (np.linalg.LinAlgError, ArithmeticError) as error:
                raise Rejected(str(error)) from None
            except (TypeError, ValueError, IndexError, AttributeError, RecursionError):
                why = "bfcheck cannot follow this statement"
                raise Untraceable(why, statement.start) from None

    def recover(self) -> None:
        """Leaves the branches and loops in which a statement of a block has failed."""
        self._frame, self._repetition = _Frame(), 0

    def _run(self, statement: Statement) -> None:
        frame, keyword = self._frame, statement.keyword
        if isinstance(statement, Assignment):
            self._assign(statement)
        elif isinstance(statement, Declaration):
            self._declare(statement)
        elif isinstance(statement, Tilde):
            self._sample(statement)
        elif keyword == "target":
            self._add(self.evaluate(statement.expressions[0]), statement)
        elif keyword == "jacobian":
            self.add_jacobian(self.evaluate(statement.expressions[0]), statement)
        elif keyword in ("for", "while"):
            self._loop(statement)
        elif keyword == "if":
            self._branch(statement, 0)
        elif keyword in ("{", "profile", ";"):
            self.run(statement.body)
        elif keyword == "return":
            value = next(map(self.evaluate, statement.expressions), None)
            is_first = frame.result is None
            frame.result = value if is_first else chosen(frame.live, value, frame.result)
            frame.live, frame.returns = False, frame.returns + 1
        elif keyword == "break":
            frame.broken, frame.live = either(frame.broken, frame.live), False
        elif keyword == "continue":
            frame.continued, frame.live = either(frame.continued, frame.live), False
        elif keyword in ("reject", "fatal_error"):
            if both(frame.outer, frame.live) is True:
                raise Rejected("the program rejects them")
            self._add(-np.inf, statement)
        elif keyword != "print":
            self.evaluate(statement.expressions[0])

    def evaluate_if(self, condition: GraphNode, expression: tree.Expression) -> Any:
        before = self._frame.live
        self._frame.live = both(before, condition)
        try:
            return self.evaluate(expression)
        finally:
            self._frame.live = before

    def add_jacobian(self, value: Any, statement: Statement) -> None:
        self._add(value, statement)

    def _add(self, value: Any, statement: Statement) -> None:
        value = add_up(value) if isinstance(value, np.ndarray) else value
        constant, weights = summands(value) if isinstance(value, GraphNode) else (value, {})
        condition = both(self._frame.outer, self._frame.live)
        if isinstance(condition, GraphNode):
            parts: list[tuple[Any, float]] = list(weights.items())
            if constant or not parts:
                parts.append((constant, 1.0))
            weights = {GraphNode(guarded, (condition, part)): weight for part, weight in parts}
        else:
            self.constant += constant
        place = statement.start, next(self._numbers), self._repetition
        self.terms += (TracedTerm(node, weight, *place) for node, weight in weights.items())

    def _sample(self, tilde: Tilde) -> None:
        family = tilde.distribution
        variate, arguments = self.evaluate(tilde.variate), list(map(self.evaluate, tilde.arguments))
        suffix = density_suffix(family, tilde.variate, self.syntax)
        if not tilde.truncation:
            return self._add(self.call(f"{family}_{suffix}", variate, *arguments), tilde)
        limits = {side: self.evaluate(each) for side, each in tilde.truncation.items()}
        for value, *own in np.broadcast(variate, *arguments, 0):
            self._add(self._truncated(family, suffix, value, own[:-1], limits), tilde)
        return None

    def _truncated(
        self, family: str, suffix: str, value: Any, arguments: list[Any], limits: dict[str, Any]
    ) -> Any:
        def tail(name: str, side: str) -> Any:
            at = operated("-", limits[side], int(suffix == "lpmf" and side == "lower"))
            return self.call(f"{family}_{name}", at, *arguments)

        if len(limits) == 2:
            mass = apply(log_diff_exp, tail("lcdf", "upper"), tail("lcdf", "lower"))
        else:
            mass = tail("lccdf", "lower") if "lower" in limits else tail("lcdf", "upper")
        density = operated("-", self.call(f"{family}_{suffix}", value, *arguments), mass)
        for side, limit in limits.items():
            is_outside = apply(np.less if side == "lower" else np.greater, value, limit)
            density = chosen(is_outside, -np.inf, density)
        return density

    def shape_of(self, declaration: Declaration) -> list[int]:
        if declaration.base == "tuple" or declaration.base.startswith("complex"):
            raise Untraceable("bfcheck cannot follow tuples or complex numbers", declaration.start)
        what = f"the size of `{declaration.name}`"
        return [self.whole_number(each, what) for each in declaration.dims]

    def _declare(self, declaration: Declaration) -> None:
        shape, base = self.shape_of(declaration), declaration.type.base
        if declaration.value:
            value = _copied(self.evaluate(declaration.value))
        else:
            value = np.full(shape, _UNSET_INTEGER if base == "int" else np.nan)[()]
        self.values[declaration] = converted(spent_on(value), base)
        self._frame.declared_under[declaration] = self._frame.live

    def _assign(self, statement: Assignment) -> None:
        name, positions = tree.split_indices(statement.left)
        if not isinstance(name, tree.Name) or not (variable := name.variable):
            raise Untraceable("bfcheck cannot follow tuples")
        value, frame = self.evaluate(statement.value), self._frame
        if statement.operator != "=":
            is_whole = statement.operator in ("/=", "./=") and statement.left.type.base == "int"
            operator = "%/%" if is_whole else statement.operator[:-1]
            value = operated(operator, self.evaluate(statement.left), value)
        # A variable that exists only under the present condition needs no merging.
        is_local = frame.live is frame.declared_under.get(variable, True)
        condition = True if is_local else frame.live
        if positions:
            indices = self.indices(positions)
            if statement.left.operands[0] is not name and any(
                isinstance(each, slice | np.ndarray) for each in indices[:-1]
            ):
                raise Untraceable("bfcheck cannot follow an assignment to a part of a slice")
            self.values[variable] = assigned(self.evaluate(name), indices, value, condition)
        else:
            before = self.values[variable]
            if np.size(before) and np.shape(value) != np.shape(before):
                raise ValueError("the sizes differ")
            value = chosen(condition, _copied(value), before)
            self.values[variable] = converted(value, variable.type.base)

    def _branch(self, statement: Statement, number: int) -> None:
        """Runs an `if` from its condition of this number on. The body has a branch for each."""
        branches = _branches(statement)
        while number < len(statement.expressions):
            condition = self.evaluate(statement.expressions[number])
            if isinstance(condition, GraphNode):
                return self._both_ways(statement, number, condition)
            if condition:
                break
            number += 1
        return self.run(branches[number])

    def _both_ways(self, statement: Statement, number: int, condition: GraphNode) -> None:
        frame = self._frame
        before = frame.live
        frame.live = taken = both(before, condition)
        self.run(_branches(statement)[number])
        after = frame.live
        frame.live = not_taken = both(before, apply(np.logical_not, condition))
        self._branch(statement, number + 1)
        has_jumped = after is not taken or frame.live is not not_taken
        frame.live = either(after, frame.live) if has_jumped else before

    def _loop(self, loop: Statement) -> None:
        header, guard = loop.expressions[0], loop.body[0].guard
        if not guard or not (variable := guard.variable):
            self._repeat(loop, self._while(header))
        elif isinstance(header, tree.Range):
            self._repeat(loop, self._giving(variable, self._counted(loop, header)))
        else:
            for elements in self._elements(loop, header):
                if self._frame.live is not False:
                    self._repeat(loop, self._giving(variable, elements))

    def _repeat(self, loop: Statement, passes: Iterator[None]) -> None:
        frame = self._frame
        before, outer = frame.live, (frame.broken, frame.continued, self._repetition)
        frame.broken, returns = False, frame.returns
        for _ in passes:
            frame.continued, self._repetition, entered = False, next(self._numbers), frame.live
            broken = frame.broken
            self.run(loop.body)
            has_left = frame.broken is not broken or frame.returns != returns
            frame.live = either(frame.live, frame.continued) if has_left else entered
            if frame.live is False:
                break
        frame.live = before if frame.returns == returns else either(frame.live, frame.broken)
        frame.broken, frame.continued, self._repetition = outer

    def _giving(self, variable: Variable, values: Iterable[Any]) -> Iterator[None]:
        for value in values:
            self.values[variable] = value
            yield

    def _while(self, condition: tree.Expression) -> Iterator[None]:
        before, uncertain = self._frame.live, 0
        for _ in range(_MOST_REPETITIONS):
            if not self.whole_number(condition, "the length of this loop"):
                return
            if (live := self._frame.live) is not before and isinstance(live, GraphNode):
                uncertain += 1
                if uncertain > _MOST_UNCERTAIN_REPETITIONS:
                    raise DependsOnUnknown.because_of("the length of this loop", live)
            yield
        raise Untraceable(f"this loop runs more than {_MOST_REPETITIONS:,} times")

    def _counted(self, loop: Statement, header: tree.Range) -> Iterator[int]:
        first, last = (self.whole_number(x, "the length of this loop") for x in header.operands)
        at, may_change = first, _may_change(loop, header.operands[1])
        while at <= last:
            if last - first > _MOST_REPETITIONS:
                raise Untraceable(f"this loop runs more than {_MOST_REPETITIONS:,} times")
            yield at
            at += 1
            if may_change:
                last = self.whole_number(header.operands[1], "the length of this loop")

    def _elements(self, loop: Statement, header: tree.Expression) -> list[Iterator[Any]]:
        """Returns the elements of each loop that Stan makes. A matrix has one for each row."""
        container = self.evaluate(header)
        is_variable = isinstance(header, tree.Name)

        def along(size: int, *row: int) -> Iterator[Any]:
            for at in range(1, size + 1):
                yield _copied(
                    indexed(self.evaluate(header) if is_variable else container, [*row, at])
                )

        if type(container) is Matrix and not array_rank(container):
            return [along(container.shape[1], row + 1) for row in range(len(container))]
        return [along(len(container))]

    def run_function(self, function: Function, arguments: Sequence[Any]) -> Any:
        known_terms = len(self.terms)
        try:
            return self._called(function, arguments)
        except DependsOnUnknown:
            arguments = list(map(settled, arguments))
            if function.result.name.endswith("_lp") or not any(map(is_symbolic, arguments)):
                raise
        # It can still be evaluated, for one value of its arguments at a time.
        del self.terms[known_terms:]
        return as_one_step(partial(_value_alone, self.syntax, function), arguments)

    def _called(self, function: Function, arguments: Sequence[Any]) -> Any:
        outer = self.values, self._frame
        self.values = {
            each: converted(value, each.type.base)
            for each, value in zip(function.arguments, arguments, strict=True)
        }
        self._frame = _Frame(both(outer[1].outer, outer[1].live))
        try:
            self.run(function.body)
            result, base = self._frame.result, function.result.type.base
            return np.nan if result is None else converted(result, base)
        finally:
            self.values, self._frame = outer


def _value_alone(syntax: Syntax, function: Function, *arguments: Any) -> Any:
    try:
        return Interpreter(syntax).run_function(function, arguments)
    except (Rejected, ValueError, OverflowError):
        return np.nan
    except Untraceable as problem:
        if isinstance(problem.__context__, IndexError):  # As for a category that does not exist.
            return np.nan
        raise


@lru_cache(maxsize=1024)
def _may_change(loop: Statement, last: tree.Expression) -> bool:
    """Whether it matters that Stan evaluates the end of the range again for each pass."""
    return tree.calls_ending("_lp", last) or bool(assigned_in(loop) & tree.variables_in(last))


def _copied(value: Any) -> Any:
    return spent_on(value).copy() if isinstance(value, np.ndarray) else value


def _branches(statement: Statement) -> list[list[Statement]]:
    """Returns the statements under each condition of an `if`, and then those under `else`."""
    found: list[list[Statement]] = [[] for _ in range(len(statement.expressions) + 1)]
    for each in statement.body:
        guard: Guard | None = each.guard
        assert guard
        found[statement.expressions.index(guard.expression) + (guard.kind == "else")].append(each)
    return found
