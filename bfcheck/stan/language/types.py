"""The type of each expression. It is unknown wherever these rules do not settle it."""

import re

from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import INT, REAL, UNKNOWN, Expression, Type
from bfcheck.stan.language.syntax import Syntax

_VECTORS = ("ordered", "positive_ordered", "simplex", "unit_vector", "sum_to_zero_vector")
_MATRICES = (
    "cholesky_factor_corr", "cholesky_factor_cov", "corr_matrix", "cov_matrix",
    "sum_to_zero_matrix", "row_stochastic_matrix", "column_stochastic_matrix",
)  # fmt: skip
_SHAPES = ("vector", "row_vector", "matrix")
BASE_TYPES = {
    **{each: each for each in ("int", "real", "complex", "tuple", *_SHAPES)},
    **{f"complex_{each}": f"complex_{each}" for each in _SHAPES},
    **dict.fromkeys(_VECTORS, "vector"),
    **dict.fromkeys(_MATRICES, "matrix"),
}
"""Each type that can be declared, with the unconstrained type of its values."""

_RESULTS = {
    INT: "size|num_elements|rows|cols|rank|int_step|is_nan|is_inf",
    REAL: r"\w+_(lu?p[dm]f|lc?cdf|cdf)|mean|sd|variance|dot_(self|product)|norm[12]|log_mix|trace"
    "|(log_)?determinant|(squared_)?distance|reduce_sum(_static)?|target|pi|e|(posi|nega)tive_infinity",
    Type("int", 1): "dims|sort_indices_(asc|desc)|(zeros|ones|one_hot|linspaced)_int_array",
    Type("vector"): "(to|rep|zeros|ones|one_hot|linspaced)_vector|diagonal|col",
    Type("row_vector"): "(to|rep|zeros|ones|one_hot|linspaced)_row_vector|row",
    Type("matrix"): "(to|rep|diag|identity)_matrix|diag_(pre|post)_multiply|cholesky_decompose",
}
"""The functions with one type of result, for arguments that are not complex."""
_ELEMENTWISE = re.compile(
    "exp(2|m1)?|log(2|10|1[pm](_exp)?|_diff_exp|(1m)?_inv_logit)?|(inv_)?(sqrt|square|logit|Phi)"
    "|inv|cbrt|pow|hypot|f(abs|min|max|mod)|[lt]gamma|lbeta|lchoose|a?(sin|cos|tan)h?|erfc?"
    "|Phi_approx|floor|ceil|round|trunc"
)
_SAME_TYPE = (
    "abs", "head", "tail", "segment", "reverse", "softmax", "log_softmax", "sort_asc", "sort_desc",
    "cumulative_sum", "minus", "plus",
)  # fmt: skip
_OPERATORS = {"divide": "/", "elt_divide": "./", "elt_multiply": ".*", "modulus": "%"}
_PRODUCTS = {
    ("row_vector", "vector"): "real",
    ("vector", "row_vector"): "matrix",
    ("matrix", "vector"): "vector",
    ("row_vector", "matrix"): "row_vector",
    ("matrix", "matrix"): "matrix",
}
_TRANSPOSES = {"vector": "row_vector", "row_vector": "vector", "matrix": "matrix"}


def type_of(node: Expression, syntax: Syntax) -> Type:
    """Returns the type of an expression whose operands have theirs."""
    types = [each.type for each in node.operands]
    match node:
        case tree.Literal(text) if text[0] != '"':
            is_int = text.replace("_", "").isdecimal()
            return INT if is_int else Type("complex") if text[-1] == "i" else REAL
        case tree.Name(variable=tree.Variable(origin="loop", value=Expression(type=over))):
            return REAL if over == Type("matrix") else _indexed(over, [INT])
        case tree.Name(variable=tree.Variable(type=declared)):
            return declared
        case tree.Range():
            return Type("int", 1)
        case tree.Index():
            return _indexed(types[0], types[1:])
        case tree.Projection(slot) if 0 < int(slot) <= len(types[0].slots):
            return types[0].slots[int(slot) - 1]
        case tree.Collection("("):
            return Type("tuple", 0, tuple(types))
        case tree.Collection("{") if (common := _promoted(types)) != UNKNOWN:
            return common._replace(array_rank=common.array_rank + 1)
        case tree.Collection("["):
            rows = {"int": "row_vector", "real": "row_vector", "row_vector": "matrix"}
            return Type(rows.get(_promoted(types).base, "unknown"))
        case tree.Call(name):
            results = [each.result.type for each in syntax.definitions(node)]
            built_in = _result(name, types)
            # An overload of one of Stan's functions may or may not be the one that is called.
            possible = {*results, built_in} if _result(name, [REAL]) != UNKNOWN else set(results)
            return built_in if not results else possible.pop() if len(possible) == 1 else UNKNOWN
        case tree.Operation(operator):
            return _operated(operator, types)
    return UNKNOWN


def _promoted(types: list[Type]) -> Type:
    """Returns the type that values of all these types can be assigned to."""
    distinct = set(types)
    if len(distinct) > 1:
        distinct = {each._replace(base="real") if each.base == "int" else each for each in types}
    return distinct.pop() if len(distinct) == 1 else UNKNOWN


def _broadcast(types: list[Type]) -> Type:
    """Returns the type of an elementwise result, to which scalars are repeated."""
    return _promoted([each for each in types if each not in (INT, REAL)] or types)


def _indexed(container: Type, indices: list[Type]) -> Type:
    if UNKNOWN in (container, *indices):
        return UNKNOWN
    dropped = [each == INT for each in indices]
    rank, inner = container.array_rank, dropped[container.array_rank :]
    base = container.base
    if any(inner):
        is_row, is_column = [*inner, False][:2]
        shape = "vector" if not is_row else "row_vector" if not is_column else "real"
        base = {"matrix": shape, "vector": "real", "row_vector": "real"}.get(base, "unknown")
    return UNKNOWN if base == "unknown" else Type(base, rank - sum(dropped[:rank]), container.slots)


def _operated(operator: str, types: list[Type]) -> Type:
    if operator in ("!", "||", "&&", "==", "!=", "<", "<=", ">", ">=", "%", "%/%"):
        return INT
    if operator == "?":
        return _promoted(types[1:])
    if operator == "'":
        return Type(_TRANSPOSES.get(types[0].base, "unknown"))
    if operator in ("*", "/", "\\") and not any(each.is_scalar for each in types):
        return Type(_PRODUCTS.get((types[0].base, types[1].base), "unknown"))
    return _broadcast([*types, REAL] if operator in ("^", ".^") else types)


def _result(name: str, types: list[Type]) -> Type:
    """Returns the type that one of Stan's own functions gives."""
    may_be_complex = any(each.base.startswith(("complex", "unknown")) for each in types)
    for result, names in _RESULTS.items():
        if re.fullmatch(names, name):
            is_certain = result == INT or not may_be_complex or name.endswith("df")
            return result if is_certain else UNKNOWN
    if may_be_complex or not types:
        return UNKNOWN
    if name in ("sum", "prod", "min", "max") or (name, types) == ("choose", [INT, INT]):
        return INT if all(each.base == "int" for each in types) else REAL
    if name in _SAME_TYPE:
        return types[0]
    if name in _OPERATORS:
        return _operated(_OPERATORS[name], types)
    if name == "append_array":
        return _promoted(types)
    if name == "rep_array":
        return types[0]._replace(array_rank=types[0].array_rank + len(types) - 1)
    if name == "to_array_1d":
        return Type("int" if types[0].base == "int" else "real", 1)
    shape = _broadcast(types) if _ELEMENTWISE.fullmatch(name) else UNKNOWN
    return shape._replace(base="real") if shape.base == "int" else shape
