"""Stan's distributions of a vector or a matrix."""

from functools import partial
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.stan.families.family import Family, Multivariate
from bfcheck.stan.families.numerics import special

Generator = np.random.Generator


def _log_root_determinant(factor: Floats) -> float:
    return np.log(np.diagonal(factor)).sum()


def _whitened(factor: Floats, values: Floats) -> Floats:
    from scipy.linalg import solve_triangular  # Slow to import.

    return solve_triangular(factor, values, lower=True, check_finite=False)


def _normal(y: Floats, mean: Floats, factor: Floats) -> float:
    distance = np.sum(_whitened(factor, y - mean) ** 2)
    return -(distance + y.size * np.log(2 * np.pi)) / 2 - _log_root_determinant(factor)


def _normal_draw(rng: Generator, like: Floats, mean: Floats, factor: Floats) -> Floats:
    return mean + np.tril(factor) @ rng.normal(size=mean.size)


def _student(y: Floats, v: float, mean: Floats, factor: Floats) -> float:
    distance, half = np.sum(_whitened(factor, y - mean) ** 2), (v + y.size) / 2
    constant = special.gammaln(half) - special.gammaln(v / 2) - y.size / 2 * np.log(v * np.pi)
    return constant - half * np.log1p(distance / v) - _log_root_determinant(factor)


def _student_draw(rng: Generator, like: Floats, v: float, mean: Floats, factor: Floats) -> Floats:
    return mean + _normal_draw(rng, like, 0 * mean, factor) * np.sqrt(v / rng.chisquare(v))


def _log_beta(values: Floats) -> float:
    return special.gammaln(values).sum() - special.gammaln(values.sum())


def _orders(counts: Floats) -> float:
    return special.gammaln(counts.sum() + 1) - special.gammaln(counts + 1).sum()


def _split_total(rng: Generator, like: Floats, shares: Floats) -> Any:
    if not (abs(shares.sum() - 1) < 1e-8):
        raise ValueError("the shares are no simplex")
    return rng.multinomial(int(like.sum()), shares / shares.sum())


def _wishart(y: Floats, v: float, scale: Floats) -> float:
    size, own, factor = len(y), np.linalg.cholesky(y), np.linalg.cholesky(scale)
    kernel = (v - size - 1) * _log_root_determinant(own) - np.sum(_whitened(factor, own) ** 2) / 2
    constant = v * size / 2 * np.log(2) + special.multigammaln(v / 2, size)
    return kernel - v * _log_root_determinant(factor) - constant


def _wishart_draw(rng: Generator, like: Floats, v: float, scale: Floats) -> Floats:
    """By Bartlett's decomposition."""
    diagonal = np.sqrt(rng.chisquare(v - np.arange(len(scale))))
    standard = np.tril(rng.normal(size=scale.shape), -1) + np.diag(diagonal)
    factor = np.linalg.cholesky(scale) @ standard
    return factor @ factor.T


def _inverse(matrix: Floats) -> Floats:
    inverse = np.linalg.inv(matrix)
    return (inverse + inverse.T) / 2


def _inverse_wishart(y: Floats, v: float, scale: Floats) -> float:
    return _wishart(_inverse(y), v, _inverse(scale)) - (len(y) + 1) * np.linalg.slogdet(y)[1]


def _of_factors(base: Multivariate) -> Multivariate:
    """The distribution of a covariance's Cholesky factor, given that of the scale."""

    def log_density(y: Floats, v: float, scale: Floats) -> float:
        jacobian = len(y) * np.log(2) + np.arange(len(y), 0, -1) @ np.log(np.diagonal(y))
        return base.log_density(y @ y.T, v, scale @ scale.T) + jacobian

    draw = base.given_last(lambda scale: scale @ scale.T).draw
    return Multivariate(log_density, lambda *given: np.linalg.cholesky(draw(*given)), base.ranks)


def _processes(y: Floats, factor: Floats, precisions: Floats) -> float:
    rows = zip(y, precisions, strict=True)
    return sum(_normal(row, 0 * row, factor / np.sqrt(each)) for row, each in rows)


def _processes_draw(rng: Generator, like: Floats, factor: Floats, precisions: Floats) -> Floats:
    return rng.normal(size=like.shape) @ np.tril(factor).T / np.sqrt(precisions)[:, None]


def _lkj(factor: Floats, shape: float, *, of_factor: bool) -> float:
    later = np.arange(len(factor) - 1, 0, -1)
    half = shape + (later - 1) / 2
    constant = np.sum(later * ((2 * half - 1) * np.log(2) + special.betaln(half, half)))
    powers = np.full(later.size, 2.0 * shape - 2)
    if of_factor:
        powers += later - 1  # The Jacobian from the matrix to its factor.
    return powers @ np.log(np.diagonal(factor)[1:]) - constant


def _lkj_factor(rng: Generator, like: Floats, shape: float) -> Floats:
    """By the onion method of Lewandowski, Kurowicka and Joe (2009)."""
    factor = np.eye(size := len(like))
    for row in range(1, size):
        length, direction = rng.beta(row / 2, shape + (size - 1 - row) / 2), rng.normal(size=row)
        factor[row, :row] = np.sqrt(length) * direction / np.linalg.norm(direction)
        factor[row, row] = np.sqrt(1 - length)
    return factor


_NORMAL = Multivariate(_normal, _normal_draw, (1, 1, 2))
_STUDENT = Multivariate(_student, _student_draw, (1, 0, 1, 2))
_DIRICHLET = Multivariate(
    lambda y, a: special.xlogy(a - 1, y).sum() - _log_beta(a),
    lambda rng, like, a: rng.dirichlet(a),
    (1, 1),
)
_MULTINOMIAL = Multivariate(
    lambda y, shares: _orders(y) + special.xlogy(y, shares).sum(), _split_total, (1, 1)
)
_DIRICHLET_MULTINOMIAL = Multivariate(
    lambda y, a: _orders(y) + _log_beta(y + a) - _log_beta(a),
    lambda rng, like, a: _split_total(rng, like, rng.dirichlet(a)),
    (1, 1),
)
_PROCESSES_OF_FACTOR = Multivariate(_processes, _processes_draw, (2, 2, 1))
_PROCESSES = Multivariate(
    lambda y, kernel, w: _processes(y, np.linalg.cholesky(kernel), w),
    lambda rng, like, kernel, w: _processes_draw(rng, like, np.linalg.cholesky(kernel), w),
    (2, 2, 1),
)
_WISHART = Multivariate(_wishart, _wishart_draw, (2, 0, 2))
_INVERSE_WISHART = Multivariate(
    _inverse_wishart,
    lambda rng, like, v, scale: _inverse(_wishart_draw(rng, like, v, _inverse(scale))),
    (2, 0, 2),
)
_LKJ_FACTOR = Multivariate(partial(_lkj, of_factor=True), _lkj_factor, (2, 0))
_LKJ = Multivariate(
    lambda y, shape: _lkj(np.linalg.cholesky(y), shape, of_factor=False),
    lambda *given: (factor := _lkj_factor(*given)) @ factor.T,
    (2, 0),
)

_joint = partial(Family, is_joint=True)
_elliptical = partial(_joint, is_symmetric=True, location=0)
_counts = partial(_joint, is_discrete=True, lower=0, fixes_total=True)
_covariance = partial(_joint, types=("cov_matrix", "corr_matrix"))
_covariance_factor = partial(_joint, types=("cholesky_factor_cov", "cholesky_factor_corr"))
JOINT: dict[str, Family] = {
    "multi_normal_cholesky": _elliptical(_NORMAL, scale={1: 1}),
    "multi_normal": _elliptical(_NORMAL.given_last(np.linalg.cholesky), scale={1: 2}),
    "multi_normal_prec": _elliptical(
        _NORMAL.given_last(lambda x: np.linalg.cholesky(_inverse(x))), scale={1: -2}
    ),
    "multi_student_t_cholesky": _elliptical(_STUDENT, location=1, scale={2: 1}),
    "multi_student_t": _elliptical(
        _STUDENT.given_last(np.linalg.cholesky), location=1, scale={2: 2}
    ),
    "multi_gp": _joint(_PROCESSES),
    "multi_gp_cholesky": _joint(_PROCESSES_OF_FACTOR),
    "gaussian_dlm_obs": _joint(),
    "dirichlet": _joint(_DIRICHLET, lower=0, upper=1, types=("simplex",)),
    "multinomial": _counts(_MULTINOMIAL),
    "multinomial_logit": _counts(_MULTINOMIAL.given_last(lambda x: special.softmax(x))),
    "dirichlet_multinomial": _counts(_DIRICHLET_MULTINOMIAL),
    "wishart": _covariance(_WISHART),
    "inv_wishart": _covariance(_INVERSE_WISHART),
    "lkj_cov": _covariance(),
    "wishart_cholesky": _covariance_factor(_of_factors(_WISHART)),
    "inv_wishart_cholesky": _covariance_factor(_of_factors(_INVERSE_WISHART)),
    "lkj_corr_cholesky": _joint(_LKJ_FACTOR, types=("cholesky_factor_corr",)),
    "lkj_corr": _joint(_LKJ, types=("corr_matrix",)),
}
