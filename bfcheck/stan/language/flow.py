"""Which data and parameters each expression of a program can depend on.

The analysis ignores the order of statements and merges the calls of a function, so it may find
more dependence than there is.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Call, Expression, Name, Node, Variable, walk
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import (
    Assignment,
    Declaration,
    Function,
    Statement,
    Syntax,
    Tilde,
    flatten,
)

SIZE_FUNCTIONS = ("size", "num_elements", "rows", "cols", "dims")
_INPUTS = ("data", "parameters")
_SIZED = (*_INPUTS, "transformed parameters")


class Flow:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.data = syntax.declared("data")
        self.parameters = syntax.declared("parameters")
        self.statements: list[Statement] = []
        """Those that can run before or while the density is evaluated."""
        self.assignments: dict[Variable, list[Assignment]] = defaultdict(list)
        self.values: dict[Variable, list[Expression]] = defaultdict(list)
        """What each variable is given: by its declaration, assignments, its loop or calls."""
        self._callers: dict[str, list[Statement]] = defaultdict(list)
        self._entered: set[Function] = set()
        self._inputs_of = cache(self._find_inputs)
        for block in ("transformed data", "transformed parameters", "model"):
            self._read(syntax.statements(block))

    def _read(self, statements: Sequence[Statement], function: Function | None = None) -> None:
        for statement in flatten(statements):
            self.statements.append(statement)
            # In `for (value in y)` the variable is the data. In `for (n in 1:N)` it is an index.
            loop = statement.guard
            if loop and loop.variable and not isinstance(loop.expression, tree.Range):
                self.values[loop.variable] = [loop.expression]
            if isinstance(statement, Declaration) and statement.value:
                self.values[statement].append(statement.value)
            elif isinstance(statement, Assignment):
                # `(a, b) = f(x)` assigns to each variable outside the indices.
                for variable in _variables(statement.left, values_only=True):
                    self.values[variable].append(statement.value)
                    self.assignments[variable].append(statement)
            elif statement.keyword == "return" and function:
                self.values[function.result] += statement.children
            for node in walk(statement):
                if isinstance(node, Call | Tilde):
                    self._enter(statement, node)

    def _enter(self, caller: Statement, node: Node) -> None:
        given: Sequence[Expression | None] = node.children
        if isinstance(node, Call) and node.label.startswith("reduce_sum") and len(given) > 2:
            # The partial sum takes the slice, its start and end, then the shared arguments.
            node, given = node.operands[0], (given[1], None, None, *given[3:])
        for function in self.syntax.definitions(node):
            self._callers[function.result.name].append(caller)
            for argument, value in zip(function.arguments, given, strict=False):
                if value:
                    self.values[argument].append(value)
            if function not in self._entered:
                self._entered.add(function)
                self._read(function.body, function)

    def conditions(self, statement: Statement) -> list[Expression]:
        """Returns the expressions that decide whether, and how often, the statement runs."""
        around = (statement, *self._callers[statement.function])
        return [guard.expression for each in around for guard in each.guards]

    def dependencies(self, *nodes: Node, values_only: bool = False) -> list[Node]:
        """Returns the nodes, and all the expressions whose values flow into them.

        `values_only` leaves out what enters only through indices, sizes and conditions.
        """
        found, seen = list(nodes), set(nodes)
        visited: set[Variable] = set()
        for node in found:
            for variable in _variables(node, values_only) - visited:
                visited.add(variable)
                sources = list(self.values[variable])
                for assignment in () if values_only else self.assignments[variable]:
                    sources += [assignment.left, *(each.expression for each in assignment.guards)]
                found += (new := [each for each in dict.fromkeys(sources) if each not in seen])
                seen.update(new)
        return found

    def inputs(self, *nodes: Node, values_only: bool = False) -> set[str]:
        """Returns the names of the data and parameters that the nodes depend on."""
        return set().union(*(self._inputs_of(node, values_only) for node in nodes))

    def sizes(self) -> set[str]:
        """Returns the names of the data that set the size of other data or of a parameter."""
        declared = self.data | self.parameters
        return self.inputs(*(dim for each in declared.values() for dim in each.dims))

    def _find_inputs(self, node: Node, values_only: bool) -> set[str]:
        sources = self.dependencies(node, values_only=values_only)
        used = (each for source in sources for each in _variables(source, values_only))
        return {each.name for each in used if each.origin in _INPUTS}

    def returned_by(self, *nodes: Node) -> list[Node]:
        """Returns the expressions behind the results of the user's functions that these call.

        A function's `result` may be given in place of a call.
        """
        found: dict[Node, None] = {}
        pending = list(nodes)
        while pending:
            node = pending.pop()
            results = [one.result for each in walk(node) for one in self.syntax.definitions(each)]
            sources = [node] if isinstance(node, Variable) else results
            for each in self.dependencies(*sources):
                if each not in found and each.start < self.syntax.blocks["functions"].end:
                    found[each] = None
                    pending.append(each)
        return list(found)


def draws_in_transformed_data(program: Program) -> bool:
    return tree.calls_ending("_rng", *flatten(program.syntax.statements("transformed data")))


def parts_read(*nodes: Node, values_only: bool = False) -> Iterator[Node]:
    """Walks the nodes, with the declared sizes of `y` in place of `rows(y)`.

    `values_only` leaves out sizes and indices altogether.
    """

    def children(node: Node) -> Sequence[Node]:
        if isinstance(node, Call) and node.label in SIZE_FUNCTIONS:
            return () if values_only else _sizes(node)
        return node.children[:1] if values_only and isinstance(node, tree.Index) else node.children

    return walk(*nodes, into=children)


def _sizes(call: Call) -> Sequence[Node]:
    """Returns what decides the size of the call's argument."""
    pending, found = list(call.operands), list[Node]()
    for node in pending:
        match node:
            case Name(variable=Declaration() as declared) if declared.origin in _SIZED:
                found += declared.dims
            case tree.Index(_, (container, *indices)):
                pending.append(container)
                found += indices
            case tree.Operation(operator, operands) if operator != "?":
                pending += operands
            case _:
                found.append(node)
    return found


def _variables(node: Node, values_only: bool) -> set[Variable]:
    if isinstance(node, Variable):
        return {node}
    parts = parts_read(node, values_only=values_only)
    return {each.variable for each in parts if isinstance(each, Name) and each.variable}
