"""How one model's data hang together: their sizes, and the columns that point into those."""

from collections.abc import Collection, Iterator

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import Candidate, ModelSet
from bfcheck.stan.factors.usage import Usages
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.syntax import Declaration

_MOST_LEVELS = 200
_SLICES = ("head", "tail", "segment", "block")
_OWN_SIMULATOR = "Write a simulator that builds the design, and use `--vary`."


class DataLayout:
    def __init__(self, compared: ModelSet, model: Candidate) -> None:
        assert model.stan
        # brms numbers the groups anew in each model. Other programs share their names.
        programs = [model.stan] if model.stan.brms else compared.all_programs
        self.usages, self.data = Usages([each.factorisation for each in programs]), model.data
        self.file, declared = model.stan.file, self.usages.declared
        self.axes = {x: declared[x].sizes for x in declared if x in model.data}
        self._flows = [each.factorisation.flow for each in programs]
        self.sizes: dict[str, int] = dict(self._largest_indices()) | {
            name: model.data[name]
            for name, axes in self.axes.items()
            if not axes and declared[name].base == "int"
        }

    def _largest_indices(self) -> Iterator[tuple[str, int]]:
        """Yields the sizes that a program computes from a column, as by `max(subj)`."""
        for flow in self._flows:
            nodes = (*flow.data.values(), *flow.parameters.values(), *flow.statements)
            for size in (x for each in nodes if isinstance(each, Declaration) for x in each.dims):
                match flow.dependencies(size):
                    case [*_, tree.Call("max", (tree.Name(column),))] if column in self.axes:
                        yield unparse(size), int(np.max(self.data[column]))

    def along(self, size: str) -> list[str]:
        return [name for name, axes in self.axes.items() if size in axes]

    def is_int_column(self, name: str) -> bool:
        return len(self.axes[name]) == 1 and self.usages.declared[name].base == "int"

    def counts_up_to(self, name: str) -> str | None:
        """Returns the size of what this column of indices picks from, if it is one."""
        declaration, usage = self.usages.declared[name], self.usages.of[name]
        if not self.is_int_column(name) or usage.families:
            return None
        upper = [unparse(x) for side, x in declaration.bounds.items() if side == "upper"]
        sizes = sorted(usage.group_sizes)
        if not usage.is_computed_with:
            sizes += upper
        is_from_one = np.min(self.data[name], initial=1) >= 1
        return next((each for each in sizes if each in self.sizes and is_from_one), None)

    def indices_into(self, size: str) -> list[str]:
        return [name for name in self.axes if self.counts_up_to(name) == size]

    def by_row(self, size: str, values: Ints) -> tuple[str, Ints]:
        """Follows indices down to the rows. Returns their size, and the value of each row."""
        for _ in self.axes:
            if below := [x for x in self.indices_into(size) if self.axes[x] != [size]]:
                size, values = self.axes[below[0]][0], values[self.data[below[0]] - 1]
        return size, values

    def covariates(self, size: str, outcomes: Collection[str]) -> Iterator[Floats]:
        """Yields, row by row, the values whose distribution a part of the design should keep."""
        for own in dict.fromkeys([size, *filter(None, map(self.counts_up_to, self.axes))]):
            rows: Ints = np.arange(self.sizes[own])
            below, rows = (size, rows) if own == size else self.by_row(own, rows)
            for name in (x for x in self.along(own) if x not in outcomes and below == size):
                for column in self._columns(name, own)[:_MOST_LEVELS, rows]:
                    yield from _moments(column, is_index=bool(self.counts_up_to(name)))

    def _columns(self, name: str, size: str) -> Floats:
        values = np.moveaxis(np.asarray(self.data[name], float), self.axes[name].index(size), -1)
        return values.reshape(-1, values.shape[-1])

    def refusal(self, why: str, fix: str = _OWN_SIMULATOR) -> InputError:
        return InputError(f"the design cannot be resized: {why}", self.file, fix=fix)

    def require_resizable(self, size: str, groups: Ints, varied: Collection[str]) -> None:
        """Refuses data under which copies of these groups of rows would not be new groups."""
        for name, axes in self.axes.items():
            if axes.count(size) > 1:
                raise self.refusal(f"`{name}` relates each of the `{size}` to every other")
            if (rows := self._points_into(name)) and size in (rows, *axes):
                raise self.refusal(f"`{name}` holds positions or counts among the `{rows}` rows")
            if size in axes and self._names_groups_otherwise(name, size, groups):
                raise self.refusal(
                    f"`{name}` tells the groups apart in a way that bfcheck cannot extend",
                    "Declare their number as data, and pick each group's effect by an index, as "
                    f"in `u[subj]`. Or: {_OWN_SIMULATOR}",
                )
        for name in sorted(self._split_points() - {*varied}):
            if 0 < self.sizes[name] < self.sizes[size] and size in self.usages.ordered_sizes:
                fix = f"Vary it too, as in `--vary {name}={self.sizes[name]}`. Or: {_OWN_SIMULATOR}"
                raise self.refusal(f"`{name}` seems to be a position among the `{size}` rows", fix)

    def require_varying_start(self, size: str, count: int, outcomes: Collection[str]) -> None:
        """Refuses the start of a series that lacks a condition, such as the time after a change."""
        for name in (each for each in self.along(size) if each not in outcomes):
            columns = self._columns(name, size)
            if np.any((np.ptp(columns[:, :count], axis=1) == 0) & (np.ptp(columns, axis=1) > 0)):
                raise self.refusal(
                    f"the order of the rows matters, and `{name}` is the same in the first {count}"
                )

    def _points_into(self, name: str) -> str | None:
        """Returns the size of the rows that it links to one another, or cuts into ragged parts."""
        if not self.is_int_column(name):
            return None
        own, values = self.axes[name][0], np.asarray(self.data[name])
        if self.counts_up_to(name) == own:
            return own
        for size in sorted(self.usages.ordered_sizes & self.sizes.keys() - {own}):
            if values.size < self.sizes[size] in (values.sum(), values.max(initial=0)):
                return size
        return None

    def _names_groups_otherwise(self, name: str, size: str, groups: Ints) -> bool:
        """Whether it is a matrix of indicators, or a label that is no plain index."""
        usage, has_groups = self.usages.of[name], groups.max() + 1 < groups.size
        if usage.families or self.counts_up_to(name):
            return False
        if self.is_int_column(name):
            levels, codes = np.unique(self.data[name], return_inverse=True)
            is_label = usage.group_sizes or (
                has_groups and (usage.is_compared or self._is_in_index(name))
            )
            return bool(is_label and levels.size > 1 and is_nested(codes, groups))
        owners = (np.unique(groups[column != 0]).size for column in self._columns(name, size))
        return has_groups and len(self.axes[name]) > 1 and sum(x == 1 for x in owners) > 1

    def _is_in_index(self, name: str) -> bool:
        """Whether an index is computed from it, as in `u[subj[n] + 1]`."""
        return any(
            name in flow.inputs(*node.operands[1:], values_only=True)
            for flow in self._flows
            for node in tree.walk(*flow.statements)
            if isinstance(node, tree.Index)
        )

    def _split_points(self) -> set[str]:
        """Returns the numbers that end a slice, a loop or part of one, and size nothing."""
        found = set[str]()
        for flow in self._flows:
            guards = (x.guard.expression for x in flow.statements if x.guard)
            for node in tree.walk(*flow.statements, *guards):
                label = getattr(node, "label", "")
                if isinstance(node, tree.Range) or label in _SLICES or _tests_a_counter(node):
                    found |= flow.inputs(node)
        return found & self.sizes.keys() - self.usages.sizes


def _tests_a_counter(node: tree.Node) -> bool:
    """As in `n <= N1`."""
    if not (isinstance(node, tree.Operation) and node.label in ("<", "<=", ">", ">=")):
        return False
    variables = (each.variable for each in node.operands if isinstance(each, tree.Name))
    return any(each and each.origin == "loop" for each in variables)


def is_nested(levels: Ints, groups: Ints) -> bool:
    """Whether each level occurs in one group only, as a class does in one school."""
    owners = np.zeros(levels.max() + 1, int)
    owners[levels] = groups
    return bool((owners[levels] == groups).all())


def _moments(column: Floats, *, is_index: bool) -> Iterator[Floats]:
    if not is_index:
        yield from (column, np.square(column - column.mean()))
    elif (levels := np.unique(column)).size <= _MOST_LEVELS:
        yield from (column == levels[:, None]).astype(float)
