"""Where a density is zero although the declarations allow the value."""

from collections.abc import Iterator

from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Node
from bfcheck.stan.language.flow import SIZE_FUNCTIONS, Flow
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Assignment, Declaration

_PROBABILITIES = ("inv_logit", "inv_cloglog", "Phi", "Phi_approx", "softmax")
_ALWAYS_POSITIVE = (*_PROBABILITIES, "exp", "square", "abs", "log1p_exp", "dot_self")
_KEEP_POSITIVE = (
    "+", "*", "/", "^", "'", "[", "{", ".*", "./", ".^", "add", "multiply", "divide",
    "elt_multiply", "elt_divide", "fma", "pow", "sqrt", "inv_sqrt", "inv_square", "sqrt2",
    "cbrt", "inv", "pi", "e", "exp2", "expm1", "log1p", "log_sum_exp",
    "erf", "erfc", "tgamma", "sinh",
    "asinh", "cosh", "tanh", "atan", "hypot", "floor", "ceil", "round", "sum",
    "cumulative_sum", "prod", "mean", "sd", "variance", "min", "max", "fmin", "fmax", "norm1",
    "norm2", "distance", "squared_distance", "dot_product", "rows_dot_self",
    "rows_dot_product", "columns_dot_self", "columns_dot_product", "quad_form_diag", "rep_vector",
    "rep_row_vector", "rep_matrix", "rep_array", "to_vector", "to_row_vector", "to_matrix",
    "to_array_1d", "to_array_2d", "append_row", "append_col", "append_array", "row", "col",
    "sub_row", "sub_col", "diagonal", "diag_matrix", "diag_pre_multiply", "diag_post_multiply",
    "head", "tail", "segment", "block", "reverse", "sort_asc", "sort_desc", "transpose",
)  # fmt: skip
"""The operators and functions that give nothing negative when no argument is negative."""


def unbounded_scales(factorisation: Factorisation) -> list[str]:
    """Returns the scalar parameters that are some density's scale and yet lack `<lower=0>`."""
    scales = (
        each for factor in factorisation.factors if factor.plain for each in factor.plain.scales
    )
    used = {each.variable for each in scales if isinstance(each, tree.Name)}
    return [
        name
        for name, each in factorisation.flow.parameters.items()
        if each in used and each.type == tree.REAL and not each.constraints
    ]


def restricted_parameters(flow: Flow) -> set[str]:
    """Returns those that a bound, a `reject` or a transformed parameter's constraint may cut."""
    limits: list[Node] = [each for one in flow.parameters.values() for each in one.bounds.values()]
    for statement in flow.statements:
        if statement.keyword == "reject":
            limits += flow.conditions(statement)
    for derived in restricting_variables(flow):
        limits += [derived, *derived.type_expressions]
    return flow.inputs(*limits) & flow.parameters.keys()


def restricting_variables(flow: Flow) -> Iterator[Declaration]:
    """Yields the transformed parameters whose constraints some values may break."""
    for derived in flow.syntax.declared("transformed parameters").values():
        bounds = {side: evaluate(each, {}) for side, each in derived.bounds.items()}
        is_harmless = not bounds or (bounds == {"lower": 0} and _is_never_negative(flow, derived))
        if bounds and bounds.items() <= {"lower": 0, "upper": 1}.items():
            is_harmless = is_harmless or _comes_from(flow, derived, _PROBABILITIES)
        if not derived.is_plain_real:
            is_harmless = _comes_from(
                flow, derived, ("softmax",) if derived.base == "simplex" else ()
            )
        if not is_harmless:
            yield derived


def _comes_from(flow: Flow, variable: Declaration, functions: tuple[str, ...]) -> bool:
    """Whether each value is one of these functions' results, or a parameter of the same type."""

    def is_safe(value: Expression) -> bool:
        if isinstance(value, tree.Call):
            return value.label in functions and not flow.syntax.definitions(value)
        copied = flow.parameters.get(value.label) if isinstance(value, tree.Name) else None
        return bool(copied and copied.base == variable.base and not variable.is_plain_real)

    is_set = all(each.operator == "=" for each in flow.assignments[variable])
    is_whole = is_set and _only_takes_its_values(flow, variable)
    return is_whole and all(map(is_safe, flow.values[variable]))


def _is_never_negative(flow: Flow, variable: Declaration) -> bool:
    """Proves it, as for `1 / sqrt(precision)`, from the bounds of the data and parameters."""
    pending: list[Node] = [variable]
    seen = set(pending)
    for node in pending:
        needed: list[Expression] | list[tree.Variable]
        match node:
            case Declaration(origin="data" | "parameters", bounds={"lower": lower}):
                needed = [lower]
            case tree.Variable(origin="loop", value=Expression() as over):
                needed = [over]
            case tree.Variable() if _only_takes_its_values(flow, node):
                needed = flow.values[node]
            case tree.Name(variable=tree.Variable() as named):
                needed = [named]
            case tree.Index() | tree.Range("a:b"):
                needed = [node.operands[0]]
            case tree.Operation("?", (_, *branches)):
                needed = list(branches)
            case Expression(label) if label in SIZE_FUNCTIONS or isinstance(node, tree.Literal):
                needed = []
            case tree.Call(name) if name in _ALWAYS_POSITIVE and not flow.syntax.definitions(node):
                needed = []
            case tree.Call() if called := _called(flow, node):
                needed = called
            case tree.Operation("/") if node.operands[1].type == tree.Type("matrix"):
                return False  # The inverse of a positive matrix has negative elements.
            case Expression(label) if label in _KEEP_POSITIVE and not flow.syntax.definitions(node):
                needed = list(node.operands)
            case _:
                return False
        pending += [each for each in needed if each not in seen]
        seen.update(needed)
    return True


def _only_takes_its_values(flow: Flow, variable: tree.Variable) -> bool:
    """Whether nothing is subtracted from it, and no condition can leave it unassigned."""
    assignments = flow.assignments[variable]
    may_be_unset = assignments and not variable.value and not _one_always_runs(assignments)
    is_subtracted = any(each.operator == "-=" for each in assignments)
    return bool(flow.values[variable]) and not (may_be_unset or is_subtracted)


def _one_always_runs(assignments: list[Assignment]) -> bool:
    """Whether every way through the `if`s and `while`s around the assignments meets one."""
    ways = {
        frozenset((guard.kind, guard.expression) for guard in each.guards if guard.kind != "for")
        for each in assignments
    }
    # Two ways that differ only in taking an `if` or its `else` make one, from the deepest out.
    for size in range(max(map(len, ways)), 0, -1):
        for way in [each for each in ways if len(each) == size]:
            for test in (test for kind, test in way if kind == "if"):
                if (shared := way - {("if", test)}) | {("else", test)} in ways:
                    ways.add(shared)
    return frozenset() in ways


def _called(flow: Flow, call: tree.Call) -> list[tree.Variable]:
    """Returns the result of the user's function that has exactly the call's argument types."""
    types = [each.type for each in call.operands]
    functions = flow.syntax.definitions(call)
    return [one.result for one in functions if [each.type for each in one.arguments] == types]
