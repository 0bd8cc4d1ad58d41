"""Stan's functions, other than its distributions and those that take a function."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import linalg, special

from bfcheck.stan.families.numerics import log1m_exp, log_choose, log_diff_exp, log_sum_exp
from bfcheck.stan.tracing.containers import (
    Matrix,
    RowVector,
    Vector,
    array_rank,
    as_kind,
    converted,
    elementwise,
    flat,
    indexed,
    is_symbolic,
    spent_on,
)
from bfcheck.stan.tracing.graph import Untraceable, apply
from bfcheck.stan.tracing.operators import (
    add_up,
    as_number,
    dot,
    inverse,
    on_numbers,
    operated,
    product,
    transposed,
)

Function = Callable[..., Any]
_SLOW_PASS = 200
"""A pass through a container in Python costs as much as this many in NumPy."""


def _only_if(is_in_domain: Any, value: Any) -> Any:
    """SciPy extends some functions to arguments that Stan rejects."""
    return np.where(is_in_domain, value, np.nan)[()]


def _log_inv_logit_diff(x: Any, y: Any) -> Any:
    return special.log_expit(x) + special.log_expit(-y) + log1m_exp(y - x)


def _log_multivariate_gamma(size: Any, x: Any) -> Any:
    terms = (np.where(at < size, special.gammaln(x - at / 2), 0) for at in range(int(np.max(size))))
    return size * (size - 1) / 4 * math.log(math.pi) + sum(terms)


_ELEMENTWISE: dict[str, Function] = {
    **{
        name: getattr(np, name)
        for name in (
            "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "square",
            "abs", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan",
            "atan2", "asinh", "acosh", "atanh", "hypot", "floor", "ceil", "trunc", "fmin", "fmax",
            "fmod",
        )
    },
    **{name: getattr(special, name) for name in ("erf", "erfc", "logit", "beta", "digamma")},
    "pow": np.float_power,
    "round": lambda x: np.trunc(x) + np.trunc(2 * np.modf(x)[0]),
    "to_int": lambda x: np.nan_to_num(np.trunc(x)).astype(int),
    "inv": lambda x: np.divide(1, x),
    "inv_sqrt": lambda x: np.float_power(x, -0.5),
    "inv_square": lambda x: np.float_power(x, -2),
    "fdim": lambda x, y: np.maximum(x - y, 0),
    "step": lambda x: 1.0 - np.less(x, 0),
    "is_nan": lambda x: np.isnan(x) * 1,
    "is_inf": lambda x: np.isinf(x) * 1,
    "log1m": lambda x: np.log1p(-x),
    "log1p_exp": lambda x: np.logaddexp(0, x),
    "log1m_exp": log1m_exp,
    "log_diff_exp": log_diff_exp,
    "inv_logit": special.expit,
    "log_inv_logit": special.log_expit,
    "log1m_inv_logit": lambda x: special.log_expit(-x),
    "log_inv_logit_diff": _log_inv_logit_diff,
    "inv_cloglog": lambda x: -np.expm1(-np.exp(x)),
    "Phi": special.ndtr,
    "inv_Phi": special.ndtri,
    "std_normal_qf": special.ndtri,
    "Phi_approx": lambda x: special.expit(0.07056 * x**3 + 1.5976 * x),
    "owens_t": special.owens_t,
    "lgamma": special.gammaln,
    "tgamma": lambda x: _only_if(x != 0, special.gamma(x)),
    "lbeta": lambda a, b: _only_if(np.minimum(a, b) >= 0, special.betaln(a, b)),
    "inc_beta": special.betainc,
    "gamma_p": special.gammainc,
    "gamma_q": special.gammaincc,
    "lchoose": log_choose,
    "choose": lambda n, k: np.round(special.comb(n, k)),
    "lmultiply": lambda x, y: _only_if(y >= 0, special.xlogy(x, y)),
    "rising_factorial": special.poch,
    "log_rising_factorial": lambda x, n: _only_if(
        x > 0, special.gammaln(x + n) - special.gammaln(x)
    ),
    "log_falling_factorial": lambda x, n: _only_if(
        x > 0, special.gammaln(x + 1) - special.gammaln(x - n + 1)
    ),
    "bessel_first_kind": special.jv,
    "modified_bessel_first_kind": special.iv,
    "modified_bessel_second_kind": special.kv,
    "log_modified_bessel_first_kind": lambda v, x: np.log(special.ive(v, x)) + x,
    "lambert_w0": lambda x: _only_if(x >= -1 / math.e, special.lambertw(x).real),
    "lambert_wm1": lambda x: _only_if((x >= -1 / math.e) & (x < 0), special.lambertw(x, -1).real),
    "bessel_second_kind": special.yv,
    "trigamma": lambda x: special.polygamma(1, x)[()],
    "lmgamma": _log_multivariate_gamma,
    "falling_factorial": lambda x, n: special.poch(x - n + 1, n),
    "inv_erfc": lambda x: _only_if(x > 0, special.erfcinv(x)),
    "std_normal_log_qf": special.ndtri_exp,
    "inv_inc_beta": special.betaincinv,
    "hypergeometric_1F0": lambda a, z: _only_if(np.abs(z) < 1, np.float_power(1 - z, -a)),
    "hypergeometric_2F1": special.hyp2f1,
    "binary_log_loss": lambda y, p: -np.where(y, np.log(p), np.log1p(-p))[()],
    "ldexp": lambda x, n: x * np.exp2(n),
}  # fmt: skip
_CONSTANTS = {
    "pi": math.pi, "e": math.e, "sqrt2": math.sqrt(2), "log2": math.log(2), "log10": math.log(10),
    "not_a_number": math.nan, "positive_infinity": math.inf, "negative_infinity": -math.inf,
    "machine_precision": 2.0**-52,
}  # fmt: skip
_OPERATORS = {
    "add": "+", "subtract": "-", "minus": "-", "multiply": "*", "divide": "/",
    "elt_multiply": ".*", "elt_divide": "./", "transpose": "'", "mdivide_left": "\\",
    "mdivide_left_spd": "\\", "mdivide_right": "/", "mdivide_right_spd": "/", "logical_eq": "==",
    "plus": "+", "modulus": "%", "logical_neq": "!=", "logical_gt": ">", "logical_gte": ">=",
    "logical_lt": "<", "logical_lte": "<=", "logical_negation": "!",
}  # fmt: skip


def _least(*values: Any) -> Any:
    return reduce(np.minimum, values) if values else np.inf


def greatest(*values: Any) -> Any:
    return reduce(np.maximum, values) if values else -np.inf


def _product_of(*values: Any) -> Any:
    return reduce(np.multiply, values, 1)


def _reduced(function: Function, *values: Any) -> Any:
    return apply(function, *(x for each in values for x in flat(spent_on(each, _SLOW_PASS))))


def _extreme(function: Function, *values: Any) -> Any:
    if not np.size(values[0]) and values[0].dtype.kind == "i":
        raise ArithmeticError("an empty array of integers has no least or greatest")
    return _reduced(function, *values)


def _log_sum_exp(*values: Any) -> Any:
    if len(values) == 2:
        return elementwise(log_sum_exp, *values)
    return _reduced(log_sum_exp, *values)


def _log_mix(share: Any, *densities: Any) -> Any:
    shares = flat(share) if len(densities) == 1 else [share, operated("-", 1, share)]
    rows = np.array(densities[0] if len(densities) == 1 else densities, object)
    if any(each > 1 for each in shares if not is_symbolic(each)):
        raise ArithmeticError("a share is above 1")
    logs = np.array([apply(np.log, each) for each in shares], object)
    mixtures = (operated("+", logs, row) for row in rows.reshape(-1, len(shares)))
    return add_up(np.array([_reduced(log_sum_exp, each) for each in mixtures], object))


def _log_softmax(values: Any) -> Any:
    return operated("-", values, _reduced(log_sum_exp, values))


def _mean(values: Any) -> Any:
    return operated("/", add_up(values), values.size)


def _variance(values: Any) -> Any:
    centred = operated("-", values, _mean(values))
    return operated("/", _dot_self(centred), max(values.size - 1, 1))


def _dot_self(values: Any) -> Any:
    return add_up(elementwise(np.square, values))


def _cumulative_sum(values: Any) -> Any:
    if not is_symbolic(values):
        return np.cumsum(values)
    return as_kind(list(accumulate(flat(values), partial(operated, "+"))), type(values))


def _in_order(value: Any) -> Any:
    """Flattens as Stan does, which is by columns for a matrix."""
    return np.ravel(np.asarray(value.swapaxes(-1, -2) if type(value) is Matrix else value))


def _to_matrix(value: Any, *shape: int) -> Any:
    if shape:
        order: Any = "C" if shape[2:] == (0,) else "F"
        return _real(_in_order(value).reshape(shape[:2], order=order), Matrix)
    is_column = type(value) is Vector and value.ndim == 1
    return _real(np.asarray(value)[:, None] if is_column else np.atleast_2d(value), Matrix)


def _real(values: Any, kind: type[np.ndarray]) -> Any:
    values = np.asarray(values)
    return as_kind(values if values.dtype == object else values.astype(float), kind)


def _repeated(value: Any, *shape: int) -> Any:
    copies = np.tile(np.asarray(value), (*map(int, shape), *[1] * np.ndim(value)))
    return as_kind(copies, type(value) if isinstance(value, np.ndarray) else np.ndarray)


def _rep_matrix(value: Any, *shape: int) -> Any:
    copies = np.asarray(_repeated(value, *shape))
    return _real(copies.T if type(value) is Vector else copies, Matrix)


def _append(kind: type[np.ndarray], axis: int, *parts: Any) -> Any:
    if all(type(each) is kind or not isinstance(each, np.ndarray) for each in parts):
        return _real(np.concatenate([np.ravel(each) for each in parts]), kind)
    return _real(np.concatenate(list(map(_to_matrix, parts)), axis), Matrix)


def _by_rows(function: Function, *matrices: Any) -> Any:
    return _real(list(map(function, *map(np.asarray, map(_to_matrix, matrices)))), Vector)


def _by_columns(function: Function, *matrices: Any) -> Any:
    return transposed(_by_rows(function, *map(transposed, matrices)))


def _diagonal_matrix(values: Any) -> Any:
    return _real(np.diag(np.asarray(values)), Matrix)


def _add_diagonal(matrix: Any, values: Any) -> Any:
    added = np.zeros(matrix.shape, object if is_symbolic(values) else float)
    added[np.diag_indices(min(matrix.shape))] = values
    return operated("+", matrix, added)


def _scaled_rows(scales: Any, matrix: Any) -> Any:
    return as_kind(elementwise(np.multiply, np.asarray(scales)[:, None], matrix), Matrix)


def _scaled_columns(matrix: Any, scales: Any) -> Any:
    return elementwise(np.multiply, matrix, scales)


def _quad_form(matrix: Any, sides: Any) -> Any:
    return product(product(transposed(sides), matrix), sides)


def _kernel(shape: Function, *arguments: Any) -> Any:
    """A Gaussian process's covariance, from the distances between its points in length scales."""
    *points, size, length = (np.asarray(each, float) for each in arguments)
    if size <= 0 or length.min() <= 0:
        return as_kind(np.full((len(points[0]), len(points[-1])), np.nan), Matrix)
    one, other = ((each / length).reshape(len(each), -1) for each in (points[0], points[-1]))
    return as_kind(size**2 * shape(np.linalg.norm(one[:, None] - other, axis=-1)), Matrix)


def _periodic_kernel(*arguments: Any) -> Any:
    *points, size, length, period = arguments
    return _kernel(lambda r: np.exp(-2 * (np.sin(np.pi * r) / length) ** 2), *points, size, period)


def _dot_product_kernel(*arguments: Any) -> Any:
    *points, size = arguments
    one, other = (np.asarray(each).reshape(len(each), -1) for each in (points[0], points[-1]))
    return as_kind(size**2 + one @ other.T, Matrix)


def _quantile(values: Any, shares: Any) -> Any:
    return np.quantile(np.asarray(values), shares)


def _dense_matrix(rows: int, width: int, values: Any, columns: Any, starts: Any) -> Any:
    dense = np.zeros((rows, width))
    dense[np.repeat(np.arange(rows), np.diff(starts)), columns - 1] = values
    return as_kind(dense, Matrix)


def _csr_times_vector(rows: int, _: int, values: Any, columns: Any, starts: Any, v: Any) -> Any:
    terms = np.asarray(operated(".*", values, v[columns - 1]))
    return _real([add_up(terms[starts[at] - 1 : starts[at + 1] - 1]) for at in range(rows)], Vector)


def _hidden_markov(log_densities: Any, transitions: Any, first: Any) -> Any:
    total, shares = 0.0, np.asarray(first)
    for column in np.asarray(spent_on(log_densities, _SLOW_PASS)).T:
        weights = shares * np.exp(column - column.max())
        total += np.log(weights.sum()) + column.max()
        shares = weights / weights.sum() @ np.asarray(transitions)
    return total


def _matrix_function(function: Function) -> Function:
    return on_numbers(lambda matrix: as_kind(function(np.asarray(matrix)), Matrix))


def _matrix_power(matrix: Any, power: int) -> Any:
    if power < 0:
        raise ArithmeticError("the power is negative")
    return as_kind(np.linalg.matrix_power(matrix, power), Matrix)


def _dims(value: Any) -> Any:
    """A vector counts as a matrix with one column, and a row vector as one with one row."""
    shape = list(np.shape(value))
    if type(value) in (Vector, RowVector):
        shape.insert(-1 if type(value) is RowVector else len(shape), 1)
    return np.array(shape, int)


def _part(value: Any, *starts_and_sizes: Any) -> Any:
    count = len(starts_and_sizes) // 2
    pairs = zip(starts_and_sizes[:count], starts_and_sizes[count:], strict=True)
    return indexed(value, [slice(int(at) - 1, int(at + size) - 1) for at, size in pairs])


def _spaced(count: int, low: float, high: float) -> Any:
    if high < low:
        raise ArithmeticError("the upper end is below the lower")
    return np.linspace(high if count == 1 else low, high, count)


def _spaced_integers(count: int, low: int, high: int) -> Any:
    """Takes equal steps that may fall short of `high`, or repeats each number equally often."""
    if count == 1:
        return np.array([high])
    if count > high - low + 1:
        return low + np.arange(count) // ((count + high - low) // (high - low + 1))
    return low + np.arange(count) * ((high - low) // (count - 1))


def _one_hot(size: int, at: Any) -> Any:
    if not is_symbolic(at) and not 1 <= at <= size:
        raise IndexError("there is no such element")
    return _real([operated("==", each + 1, at) for each in range(size)], Vector)


def _sort_indices(values: Any) -> Any:
    if len(values) > _LONGEST_STABLE_SORT and len(np.unique(values)) < len(values):
        raise Untraceable("bfcheck cannot tell how Stan's `sort_indices` orders so many ties")
    return np.argsort(np.asarray(values), kind="stable") + 1


_matrix_exp = _matrix_function(linalg.expm)
_LONGEST_STABLE_SORT = 16
_KERNELS: dict[str, Function] = {
    "exp_quad": lambda r: np.exp(-r * r / 2),
    "exponential": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r * r / 3) * np.exp(-(5**0.5) * r),
}
_SIZES: dict[str, Function] = {
    "size": lambda x: len(x) if array_rank(x) else np.size(x),
    "num_elements": np.size,
    "rows": lambda x: 1 if type(x) is RowVector else x.shape[0],
    "cols": lambda x: 1 if type(x) is Vector else x.shape[-1],
    "dims": _dims,
}
FUNCTIONS: dict[str, Function] = {
    **{name: partial(elementwise, each) for name, each in _ELEMENTWISE.items()},
    **{name: partial(operated, each) for name, each in _OPERATORS.items()},
    **{f"gp_{name}_cov": on_numbers(partial(_kernel, each)) for name, each in _KERNELS.items()},
    **_SIZES,
    "int_step": lambda x: operated(">", x, 0),
    "logical_and": lambda x, y: apply(as_number, apply(np.logical_and, x, y)),
    "logical_or": lambda x, y: apply(as_number, apply(np.logical_or, x, y)),
    "fma": lambda x, y, z: operated("+", operated(".*", x, y), z),
    "sum": add_up,
    "prod": partial(_reduced, _product_of),
    "min": partial(_extreme, _least),
    "max": partial(_extreme, greatest),
    "mean": _mean,
    "variance": _variance,
    "sd": lambda x: apply(np.sqrt, _variance(x)),
    "log_sum_exp": _log_sum_exp,
    "log_mix": _log_mix,
    "log_softmax": _log_softmax,
    "softmax": lambda x: elementwise(np.exp, _log_softmax(x)),
    "cumulative_sum": _cumulative_sum,
    "dot_product": dot,
    "dot_self": _dot_self,
    "norm1": lambda x: add_up(elementwise(np.abs, x)),
    "norm2": lambda x: apply(np.sqrt, _dot_self(x)),
    "squared_distance": lambda x, y: _dot_self(operated("-", x, y)),
    "distance": lambda x, y: apply(np.sqrt, _dot_self(operated("-", x, y))),
    "rows_dot_product": partial(_by_rows, dot),
    "rows_dot_self": partial(_by_rows, _dot_self),
    "columns_dot_product": partial(_by_columns, dot),
    "columns_dot_self": partial(_by_columns, _dot_self),
    "to_vector": lambda x: _real(_in_order(x), Vector),
    "to_row_vector": lambda x: _real(_in_order(x), RowVector),
    "to_matrix": _to_matrix,
    "to_array_1d": _in_order,
    "to_array_2d": np.asarray,
    "rep_array": _repeated,
    "rep_vector": lambda x, n: _real(_repeated(x, n), Vector),
    "rep_row_vector": lambda x, n: _real(_repeated(x, n), RowVector),
    "rep_matrix": _rep_matrix,
    "zeros_vector": lambda n: _real(np.zeros(n), Vector),
    "zeros_row_vector": lambda n: _real(np.zeros(n), RowVector),
    "zeros_array": np.zeros,
    "zeros_int_array": lambda n: np.zeros(n, int),
    "ones_vector": lambda n: _real(np.ones(n), Vector),
    "ones_row_vector": lambda n: _real(np.ones(n), RowVector),
    "ones_array": np.ones,
    "ones_int_array": lambda n: np.ones(n, int),
    "one_hot_vector": _one_hot,
    "one_hot_row_vector": lambda n, at: transposed(_one_hot(n, at)),
    "one_hot_array": lambda n, at: np.asarray(_one_hot(n, at)),
    "one_hot_int_array": lambda n, at: converted(_one_hot(n, at), "int"),
    "uniform_simplex": lambda n: _real(np.full(n, 1 / n), Vector),
    "linspaced_vector": lambda n, a, b: _real(_spaced(n, a, b), Vector),
    "linspaced_row_vector": lambda n, a, b: _real(_spaced(n, a, b), RowVector),
    "linspaced_array": _spaced,
    "linspaced_int_array": _spaced_integers,
    "identity_matrix": lambda n: _real(np.eye(n), Matrix),
    "append_row": partial(_append, Vector, 0),
    "append_col": partial(_append, RowVector, 1),
    "append_array": lambda x, y: as_kind(np.concatenate([x, y]), type(x)),
    "head": lambda x, n: _part(x, 1, n),
    "tail": lambda x, n: _part(x, len(x) - n + 1, n),
    "segment": _part,
    "reverse": lambda x: x[::-1],
    "row": lambda x, at: indexed(x, [at]),
    "col": lambda x, at: indexed(x, [slice(None), at]),
    "block": _part,
    "sub_row": lambda x, i, j, n: _part(indexed(x, [i]), j, n),
    "sub_col": lambda x, i, j, n: _part(indexed(x, [slice(None), j]), i, n),
    "diagonal": lambda x: as_kind(np.diagonal(x), Vector),
    "trace": lambda x: add_up(np.diagonal(x)),
    "trace_dot": lambda x, y: dot(x, y.T),
    "trace_quad_form": lambda x, y: dot(y, product(x, y)),
    "trace_gen_quad_form": lambda d, x, y: dot(d.T, _quad_form(x, y)),
    "symmetrize_from_lower_tri": lambda x: as_kind(np.where(np.tri(len(x)), x, x.T), Matrix),
    "diag_matrix": _diagonal_matrix,
    "add_diag": _add_diagonal,
    "diag_pre_multiply": _scaled_rows,
    "diag_post_multiply": _scaled_columns,
    "quad_form": _quad_form,
    "quad_form_sym": _quad_form,
    "quad_form_diag": lambda x, scales: _scaled_columns(_scaled_rows(scales, x), scales),
    "crossprod": lambda x: product(x.T, x),
    "tcrossprod": lambda x: product(x, x.T),
    "multiply_lower_tri_self_transpose": _matrix_function(lambda x: np.tril(x) @ np.tril(x).T),
    "mdivide_left_tri_low": lambda x, y: product(inverse(as_kind(np.tril(x), Matrix)), y),
    "mdivide_right_tri_low": lambda x, y: product(x, inverse(as_kind(np.tril(y), Matrix))),
    "csr_matrix_times_vector": _csr_times_vector,
    "inverse": inverse,
    "inverse_spd": inverse,
    "chol2inv": _matrix_function(lambda x: np.linalg.inv(x @ x.T)),
    "cholesky_decompose": _matrix_function(np.linalg.cholesky),
    "matrix_exp": _matrix_exp,
    "matrix_exp_multiply": lambda x, y: product(_matrix_exp(x), y),
    "scale_matrix_exp_multiply": lambda t, x, y: product(_matrix_exp(product(t, x)), y),
    "singular_values": on_numbers(lambda x: as_kind(linalg.svdvals(x), Vector)),
    "log_determinant_spd": on_numbers(lambda x: 2 * np.log(np.diag(np.linalg.cholesky(x))).sum()),
    "csr_extract_w": on_numbers(lambda x: as_kind(x[x != 0], Vector)),
    "csr_extract_v": on_numbers(lambda x: np.nonzero(np.asarray(x))[1] + 1),
    "csr_extract_u": on_numbers(lambda x: np.cumsum([1, *np.count_nonzero(x, axis=1)])),
    "generalized_inverse": _matrix_function(np.linalg.pinv),
    "hmm_marginal": on_numbers(_hidden_markov),
    "csr_to_dense_matrix": on_numbers(_dense_matrix),
    "gp_dot_prod_cov": on_numbers(_dot_product_kernel),
    "gp_periodic_cov": on_numbers(_periodic_kernel),
    "quantile": on_numbers(_quantile),
    "matrix_power": on_numbers(_matrix_power),
    "qr_thin_Q": _matrix_function(lambda x: (qr := np.linalg.qr(x)).Q * np.sign(np.diag(qr.R))),
    "qr_thin_R": _matrix_function(
        lambda x: (r := np.linalg.qr(x).R) * np.sign(np.diag(r))[:, None]
    ),
    "determinant": on_numbers(np.linalg.det),
    "log_determinant": on_numbers(lambda x: np.linalg.slogdet(x)[1]),
    "eigenvalues_sym": on_numbers(lambda x: as_kind(np.linalg.eigvalsh(x), Vector)),
    "sort_asc": on_numbers(np.sort),
    "sort_desc": on_numbers(lambda x: np.sort(x)[::-1]),
    "sort_indices_asc": on_numbers(_sort_indices),
    "sort_indices_desc": on_numbers(lambda x: _sort_indices(-x)),
    "rank": on_numbers(lambda x, at: int(np.sum(x < x[at - 1]))),
}


def call_function(name: str, arguments: list[Any]) -> Any:
    """Returns the result, or `NotImplemented` if the function is not among these."""
    if not arguments:
        return _CONSTANTS.get(name, NotImplemented)
    return FUNCTIONS[name](*arguments) if name in FUNCTIONS else NotImplemented
