"""How the programs use each of their data, which decides how a column of a table is read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bfcheck.stan.factors.densities import density_at
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Node, split_indices, unparse
from bfcheck.stan.language.flow import SIZE_FUNCTIONS, Flow
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, Statement, flatten

_READING_IN_ORDER = ("cumulative_sum", "head", "tail", "segment")
_READING_ALL = re.compile(r"sum|mean|sd|variance|min|max|prod|dot_.*|.*softmax|log_sum_exp")
_JOINTLY_CONSTRAINED = ("simplex", "sum_to_zero", "unit_vector")


@dataclass
class Usage:
    """Of one variable of the data."""

    group_sizes: set[str] = field(default_factory=set)
    """The sizes, as written, of the vectors and arrays in which it picks an element."""
    families: set[str] = field(default_factory=set)
    """The distributions of which it is the outcome."""
    axes: set[tuple[str, int]] = field(default_factory=set)
    """Those vectors and arrays by name, each with the position of the index."""
    is_read: bool = False
    is_computed_with: bool = False
    """Also if it is a condition, or is tested against a number, as in `g[n] == 2`."""
    is_compared: bool = False
    compared_with: set[str] = field(default_factory=set)
    """The other arrays of the data that it is tested against."""
    tested_values: set[float] = field(default_factory=set)


class Usages:
    def __init__(self, factorisations: Sequence[Factorisation]) -> None:
        self.declared: dict[str, Declaration] = {}
        self.of: dict[str, Usage] = defaultdict(Usage)
        self.sizes: set[str] = set()
        """The data that set the size of anything."""
        self.series_sizes: set[str] = set()
        """The sizes of what gives each position a meaning, as a time series or `m[2]` does."""
        self._sliced_sizes: set[str] = set()
        self.joint_sizes: set[str] = set()
        """The sizes of what is changed by an element that no row picks, as a simplex is."""
        self.category_sizes: set[str] = set()
        """Those of them that count categories, such as the size of a simplex or of cut points."""
        self.computed_sizes: set[str] = set()
        """The single numbers of the data that enter arithmetic, as `K` does in `1.0 / K`."""
        self._maximised: list[Usage] = []
        for each in factorisations:
            self.declared = each.flow.data | self.declared
            self._read(each.flow, each.outcomes)
        for usage in self._maximised:
            # The largest index only counts the groups, as in `int J = max(subj);`.
            usage.is_computed_with |= not usage.group_sizes
        self.ordered_sizes = self.series_sizes | self._sliced_sizes
        """Also those that may do so, since they are read in slices."""

    def _read(self, flow: Flow, outcomes: set[str]) -> None:
        for node in tree.walk(*flow.parameters.values(), *flow.data.values(), *flow.statements):
            if isinstance(node, Declaration):
                self.sizes |= flow.inputs(*node.dims)
                if node.base.endswith("ordered"):
                    self.series_sizes |= {*map(unparse, node.base_dims), *flow.inputs(*node.dims)}
                if node.base.startswith(_JOINTLY_CONSTRAINED):
                    self.joint_sizes |= set(map(unparse, node.base_dims))
                if node.base.endswith(("simplex", "ordered")):
                    self.category_sizes |= flow.inputs(*node.base_dims)
            elif isinstance(node, Statement) and node.keyword in ("if", "while", "target"):
                for usage in (x for each in node.children for x in self._usages(flow, each)):
                    usage.is_computed_with = True
            elif isinstance(node, tree.Name):
                for usage in self._usages(flow, node):
                    usage.is_read = True
            elif isinstance(node, tree.Index):
                self._read_index(flow, node)
            elif density := density_at(node):
                for name in _columns(flow, density.variate):
                    if name in outcomes:
                        self.of[name].families.add(density.family)
                    else:
                        self.of[name].is_computed_with = True  # It is a limit, as in a CDF.
                self._read_operands(flow, node, density.arguments)
            elif isinstance(node, tree.Operation | tree.Call | tree.Range):
                self._read_operands(flow, node, node.operands)
        # A size may be needed in generated quantities alone.
        for node in tree.walk(*flatten(flow.syntax.statements("generated quantities"))):
            if isinstance(node, Declaration):
                self.sizes |= flow.inputs(*node.dims)

    def _read_operands(self, flow: Flow, node: Node, operands: Sequence[Expression]) -> None:
        label = node.label if isinstance(node, Expression) else ""
        if flow.syntax.definitions(node) or label.startswith((*SIZE_FUNCTIONS, "reduce_sum")):
            return
        if label == "max" and len(operands) == 1:
            self._maximised += self._usages(flow, operands[0])
            return
        if label in ("==", "!="):
            self._read_comparison(flow, *operands)
            self._read_comparison(flow, *reversed(operands))
            return
        for usage in (each for operand in operands for each in self._usages(flow, operand)):
            usage.is_computed_with = True
        if _READING_ALL.fullmatch(label):
            self.joint_sizes |= _sizes_of_whole(operands)
        if label.endswith(("softmax", "log_sum_exp")):
            self.category_sizes |= _sizes_of_whole(operands)
        if isinstance(node, Expression) and node.type == tree.REAL:
            sources = (x for each in operands for x in _sources(flow, each))
            self.computed_sizes |= {x.name for x in sources if x.origin == "data" and not x.dims}
        for operand in operands:
            # In `for (t in 1:T) mu[t] = b * t`, a group's number is a quantity.
            counter = operand.variable if isinstance(operand, tree.Name) else None
            if counter and counter.origin == "loop" and counter.value:
                self.series_sizes |= set(map(unparse, counter.value.operands))
        if label.startswith("linspaced_") and operands:
            self.series_sizes.add(unparse(operands[0]))
        if label in _READING_IN_ORDER and operands:
            for container in _sources(flow, operands[0]):
                self.series_sizes |= set(container.sizes)

    def _read_comparison(self, flow: Flow, own: Expression, other: Expression) -> None:
        arrays = {x.name for x in _sources(flow, other) if x.origin == "data" and x.dims}
        variable = other.variable if isinstance(other, tree.Name) else None
        is_counter = variable is not None and variable.origin == "loop"
        for usage in self._usages(flow, own):
            usage.is_compared = True
            usage.compared_with |= arrays
            usage.is_computed_with |= not (arrays or is_counter)
            if (value := evaluate(other, {})) is not None:
                usage.tested_values.add(value)

    def _read_index(self, flow: Flow, node: tree.Index) -> None:
        whole, indices = split_indices(node)
        containers = _sources(flow, whole, through_indices=False)
        if not isinstance(whole, tree.Name):
            # `(b * u)[g]` picks from `u`, and `[-d, 0, d][g]` gives each number a meaning.
            inner = (each for each in tree.variables_in(whole) if isinstance(each, Declaration))
            containers = [each for each in inner if len(each.dims) == len(indices)]
        values = [whole, *(x for each in containers for x in flow.values.get(each, ()))]
        if any(isinstance(each, tree.Collection) for each in tree.walk(*values)):
            for usage in (each for index in indices for each in self._usages(flow, index)):
                usage.is_computed_with = True
        for container in containers:
            for axis, (index, size) in enumerate(zip(indices, container.sizes, strict=False)):
                for usage in self._usages(flow, index):
                    usage.group_sizes.add(size)
                    usage.axes.add((container.name, axis))
                is_by_number = isinstance(index, tree.Operation | tree.Range | tree.Literal)
                if is_by_number and index.label != ":":
                    is_plain = _goes_through_all(flow, index, size)
                    (self._sliced_sizes if is_plain else self.series_sizes).add(size)

    def _usages(self, flow: Flow, expression: Expression) -> Iterator[Usage]:
        return (self.of[name] for name in _columns(flow, expression))


def _columns(flow: Flow, expression: Expression) -> list[str]:
    return [each.name for each in _sources(flow, expression) if each.origin == "data" and each.dims]


def _goes_through_all(flow: Flow, index: Expression, size: str) -> bool:
    """Whether it is `1:N`, or follows from the `start` and `end` that `reduce_sum` passes."""
    if isinstance(index, tree.Range) and {*map(unparse, index.operands)} <= {"1", size}:
        return True
    used = tree.variables_in(*flow.dependencies(index))
    return any(each.origin == "argument" and not flow.values.get(each) for each in used)


def _sizes_of_whole(expressions: Sequence[Expression]) -> set[str]:
    """Returns the sizes of the variables that they use with no index."""
    parts = tree.walk(*expressions, into=lambda x: () if isinstance(x, tree.Index) else x.children)
    used = (each.variable for each in parts if isinstance(each, tree.Name))
    return {size for each in used if isinstance(each, Declaration) for size in each.sizes}


def _sources(flow: Flow, expression: Expression, through_indices: bool = True) -> list[Declaration]:
    """Returns the variables that it is all or part of, also by way of copies and arguments."""
    pending, seen, found = [expression], set(), []
    while pending:
        node = pending.pop()
        name = split_indices(node)[0] if through_indices else node
        if isinstance(name, tree.Name) and name.variable and name.variable not in seen:
            seen.add(name.variable)
            pending += flow.values.get(name.variable, ())
            if isinstance(name.variable, Declaration):
                found.append(name.variable)
    return found
