"""What a density is a density of: observed data, or parameters."""

from collections.abc import Collection

from bfcheck.stan.factors.densities import densities_in
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Name, Node, Variable, structure
from bfcheck.stan.language.flow import SIZE_FUNCTIONS, Flow, parts_read

SUMMARIES = ("mean", "sd", "variance", "min", "max", "quantile")
_JOINS = ("append_row", "append_col", "append_array", "{", "[")
RESHAPES = (
    *_JOINS, "'", "transpose", "to_vector", "to_row_vector", "to_matrix", "to_array_1d",
    "to_array_2d", "head", "tail", "segment", "block", "row", "col", "sub_row", "sub_col",
    "reverse", "sort_asc", "sort_desc",
)  # fmt: skip


class Variates:
    """`explained` names data that are known to be observations, since another model says so."""

    def __init__(self, flow: Flow, explained: Collection[str] = ()) -> None:
        self.flow = flow
        self.explained = set(explained)
        self._stated: set[str] = set()
        """The data and parameters that have a density with nothing of the other kind in it."""
        for density in densities_in(*flow.statements):
            data, parameters = self._inputs(density.variate)
            if not density.is_cumulative and not (data and parameters):
                self._stated |= parameters or self.observed_in(density.variate) or data

    def role_of(self, variate: Expression) -> tuple[Role, set[str]]:
        """Returns the role that a variate suggests, and the variables that it is about."""
        data, parameters = self._inputs(variate)
        if not data:
            return ("prior" if parameters else "unknown"), parameters
        observed = self.observed_in(variate)
        if not parameters:
            return "likelihood", observed or data
        if self.merges(variate):
            return "unknown", data | parameters
        if observed & self.explained - self._stated:
            return "likelihood", observed
        # In `(b - m) ./ s`, the data have the shape of a parameter that has no other prior.
        shapes = {self._shape(name) for name in parameters - self._stated}
        if shapes and all(self._shapes_read(x, variate) <= {(), *shapes} for x in observed):
            return "prior", parameters
        # A vector such as `y[2:] - phi * y[:N - 1]` is no prior of a single number.
        if not any(shapes) and all(map(self._shape, observed)):
            return "likelihood", observed
        has_likelihood = bool(self._stated & self.flow.data.keys())
        if has_likelihood and (observed & self._stated or not all(map(self._shape, observed))):
            return "unknown", data | parameters
        return "likelihood", observed

    def _inputs(self, *nodes: Node) -> tuple[set[str], set[str]]:
        inputs = self.flow.inputs(*nodes, values_only=True)
        return inputs & self.flow.data.keys(), inputs & self.flow.parameters.keys()

    def parameters_in(self, variate: Expression) -> list[str]:
        """Returns those whose values it holds, in the order written."""
        nodes = parts_read(*self.flow.dependencies(variate, values_only=True), values_only=True)
        used = (each.variable for each in nodes if isinstance(each, Name) and each.variable)
        return list(dict.fromkeys(each.name for each in used if each.origin == "parameters"))

    def _shape(self, name: str) -> tuple[object, ...]:
        return structure(*(self.flow.data | self.flow.parameters)[name].dims)

    def _shapes_read(self, name: str, variate: Expression) -> set[tuple[object, ...]]:
        """Leaves out the axes that a fixed index picks from, as in `span[1]` or `prior[j, 2]`."""
        declared = self.flow.data[name]
        nodes = list(
            parts_read(*self.flow.dependencies(variate, values_only=True), values_only=True)
        )
        uses = [x for x in nodes if isinstance(x, Name) and x.variable is declared]
        indexed = dict(tree.split_indices(x) for x in reversed(nodes) if isinstance(x, tree.Index))
        if name in self._stated or not uses:
            return {self._shape(name)}
        found = set()
        for use in uses:
            fixed = {at for at, x in enumerate(indexed.get(use, ())) if isinstance(x, tree.Literal)}
            found.add(structure(*(x for at, x in enumerate(declared.dims) if at not in fixed)))
        return found

    def observed_in(self, variate: Expression) -> set[str]:
        """Returns `y` for `(y - X * b) ./ se`, whose other data are only conditioned on."""
        names = [
            (node.name, is_first)
            for node, is_first in self.path_of(variate).items()
            if isinstance(node, Variable) and node.origin == "data"
        ]
        leading = {name for name, is_first in names if is_first}
        known = {name for name, _ in names} & self.explained
        containers = {name for name, _ in names if self._shape(name)}
        if containers and not leading & containers:
            leading = {next(name for name, _ in names if name in containers)}
        return known or leading or {name for name, _ in names[:1]}

    def path_of(self, variate: Expression) -> dict[Node, bool]:
        """Returns the nodes that lead to the variate's observations, and whether each is first."""
        pending: list[tuple[Node, bool]] = [(variate, True)]
        found: dict[Node, bool] = {}
        while pending:
            node, is_first = pending.pop()
            if node in found:
                continue
            found[node] = is_first
            parts = [each for each in self._parts(node) if self._inputs(each)[0]]
            label = getattr(node, "label", "")
            if label in ("+", "-"):
                # Data that a parameter multiplies are predictors.
                parts = [each for each in parts if not self._inputs(each)[1]] or parts[:1]
            is_choice = isinstance(node, Variable) or label in (*_JOINS, "?")
            firsts = [(each, is_first and (is_choice or not at)) for at, each in enumerate(parts)]
            pending += reversed(firsts)
        return found

    def _parts(self, node: Node) -> list[Node]:
        """Returns what the node's value is made from, without divisors, sizes and indices."""
        match node:
            case Variable():
                return list(self.flow.values[node])
            case Name(variable=Variable() as named):
                return [named]
            case tree.Call(name) if name in SIZE_FUNCTIONS:
                return []
            case tree.Index() | tree.Operation("/" | "./" | "^" | ".^"):
                return [node.operands[0]]
            case tree.Operation("?"):
                return list(node.operands[1:])
        return list(node.children)

    def merges(self, variate: Expression) -> bool:
        """Whether it holds data and parameters side by side, as observed and missing values are."""
        flow = self.flow
        for node in parts_read(*flow.dependencies(variate, values_only=True), values_only=True):
            parts: Collection[Node] = ()
            if isinstance(node, Expression) and node.label in _JOINS:
                parts = node.operands
            elif isinstance(node, Name) and node.variable:
                is_set = all(each.operator == "=" for each in flow.assignments[node.variable])
                parts = flow.values[node.variable] if is_set else ()
            kinds = [tuple(map(bool, self._inputs(each))) for each in parts]
            is_argument = (
                isinstance(node, Name) and getattr(node.variable, "origin", "") == "argument"
            )
            if (True, False) in kinds and any(has_parameters for _, has_parameters in kinds):
                return True
            # A function may be called once for a prior and once for the data.
            if is_argument and (False, True) in kinds and any(has_data for has_data, _ in kinds):
                return True
        return False

    def is_copy(self, variate: Expression) -> bool:
        """Whether it holds variables' values as they are, at most in another shape."""
        nodes = parts_read(*self.flow.dependencies(variate, values_only=True), values_only=True)
        return all(
            each.label in RESHAPES for each in nodes if isinstance(each, tree.Call | tree.Operation)
        )

    def steps_from(self, outcomes: set[str], variate: Expression) -> list[Expression]:
        """Returns the operations that compute the variate from the outcomes, other than copying."""
        sources = self.flow.dependencies(variate, values_only=True)
        steps: list[Expression] = [
            node
            for node in parts_read(*sources, values_only=True)
            if isinstance(node, tree.Call | tree.Operation) and node.label not in RESHAPES
            if self._inputs(node)[0] & outcomes
        ]
        named = tree.variables_in(*sources)
        return steps + [
            tree.Operation(each.operator[:-1], (each.left, each.value), source="", start=0, end=0)
            for variable in named
            for each in self.flow.assignments[variable]
            if each.operator != "=" and self._inputs(variable)[0] & outcomes
        ]
