"""Stan's distributions of a vector or a matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import betaln, gammaln, multigammaln, softmax, xlogy

from bfcheck.base.arrays import Floats
from bfcheck.stan.tracing.containers import filled
from bfcheck.stan.tracing.graph import OneByOne

Function = Callable[..., Any]
Generator = np.random.Generator


class Multivariate(NamedTuple):
    log_density: Function
    draw: Function
    """Takes a generator, the observed value for its size or total, and the arguments."""
    ranks: tuple[int, ...]
    """The number of axes of one value, and of each argument. Any further axis repeats it."""
    lower: float = -np.inf
    base: str = "vector"
    """The declared type whose values are exactly its support."""
    is_discrete: bool = False


@dataclass(frozen=True, eq=False)
class Joint:
    """One use of such a distribution, as a function of its elements and then its other nodes."""

    family: Multivariate
    observed: Floats
    arguments: Sequence[Any]

    @property
    def size(self) -> int:
        return self.observed.size

    @property
    def upper(self) -> float:
        """The largest value that an element can have."""
        if self.family.is_discrete:
            return self.observed.sum()
        return 1 if self.family.base == "simplex" else np.inf

    def __call__(self, *numbers: Any) -> Any:
        return OneByOne(self._log_density)(*numbers)[()]

    def _log_density(self, *numbers: Any) -> float:
        value = np.reshape(np.array(numbers[: self.size], float), self.observed.shape)
        try:
            return self.family.log_density(value, *self._filled(numbers[self.size :]))
        except np.linalg.LinAlgError:
            return -np.inf

    def draw(self, rng: Generator, *numbers: Any) -> Floats:
        try:
            return np.ravel(self.family.draw(rng, self.observed, *self._filled(numbers)))
        except (np.linalg.LinAlgError, ValueError):
            return np.full(self.size, np.nan)

    def _filled(self, numbers: Sequence[Any]) -> list[Floats]:
        return [np.asarray(each, float) for each in filled(self.arguments, numbers)]


def _log_root_determinant(factor: Floats) -> float:
    return np.log(np.diagonal(factor)).sum()


def _whitened(factor: Floats, values: Floats) -> Floats:
    return solve_triangular(factor, values, lower=True, check_finite=False)


def _normal(y: Floats, mean: Floats, factor: Floats) -> float:
    distance = np.sum(_whitened(factor, y - mean) ** 2)
    return -(distance + y.size * np.log(2 * np.pi)) / 2 - _log_root_determinant(factor)


def _normal_draw(rng: Generator, like: Floats, mean: Floats, factor: Floats) -> Floats:
    return mean + np.tril(factor) @ rng.normal(size=mean.size)


def _student(y: Floats, v: float, mean: Floats, factor: Floats) -> float:
    distance, half = np.sum(_whitened(factor, y - mean) ** 2), (v + y.size) / 2
    constant = gammaln(half) - gammaln(v / 2) - y.size / 2 * np.log(v * np.pi)
    return constant - half * np.log1p(distance / v) - _log_root_determinant(factor)


def _student_draw(rng: Generator, like: Floats, v: float, mean: Floats, factor: Floats) -> Floats:
    return mean + _normal_draw(rng, like, 0 * mean, factor) * np.sqrt(v / rng.chisquare(v))


def _with_last(base: Multivariate, change: Function) -> Multivariate:
    """The same distribution, with its last argument in another form."""
    return base._replace(
        log_density=lambda *given: base.log_density(*given[:-1], change(given[-1])),
        draw=lambda *given: base.draw(*given[:-1], change(given[-1])),
    )


def _log_beta(values: Floats) -> float:
    return gammaln(values).sum() - gammaln(values.sum())


def _orders(counts: Floats) -> float:
    return gammaln(counts.sum() + 1) - gammaln(counts + 1).sum()


def _counts(rng: Generator, like: Floats, shares: Floats) -> Any:
    if not (abs(shares.sum() - 1) < 1e-8):
        raise ValueError("the shares are no simplex")
    return rng.multinomial(int(like.sum()), shares / shares.sum())


def _wishart(y: Floats, v: float, scale: Floats) -> float:
    size, own, factor = len(y), np.linalg.cholesky(y), np.linalg.cholesky(scale)
    kernel = (v - size - 1) * _log_root_determinant(own) - np.sum(_whitened(factor, own) ** 2) / 2
    constant = v * size / 2 * np.log(2) + multigammaln(v / 2, size)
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


def _lkj(factor: Floats, shape: float, *, of_factor: bool) -> float:
    later = np.arange(len(factor) - 1, 0, -1)
    half = shape + (later - 1) / 2
    constant = np.sum(later * ((2 * half - 1) * np.log(2) + betaln(half, half)))
    powers = 2 * shape - 2 + (later - 1) * of_factor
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
_MULTINOMIAL = Multivariate(
    lambda y, shares: _orders(y) + xlogy(y, shares).sum(), _counts, (1, 1), 0, "int", True
)
MULTIVARIATE: dict[str, Multivariate] = {
    "multi_normal_cholesky": _NORMAL,
    "multi_normal": _with_last(_NORMAL, np.linalg.cholesky),
    "multi_normal_prec": _with_last(_NORMAL, lambda x: np.linalg.cholesky(_inverse(x))),
    "multi_student_t_cholesky": _STUDENT,
    "multi_student_t": _with_last(_STUDENT, np.linalg.cholesky),
    "dirichlet": Multivariate(
        lambda y, a: xlogy(a - 1, y).sum() - _log_beta(a),
        lambda rng, like, a: rng.dirichlet(a),
        (1, 1),
        0,
        "simplex",
    ),
    "multinomial": _MULTINOMIAL,
    "multinomial_logit": _with_last(_MULTINOMIAL, softmax),
    "dirichlet_multinomial": _MULTINOMIAL._replace(
        log_density=lambda y, a: _orders(y) + _log_beta(y + a) - _log_beta(a),
        draw=lambda rng, like, a: _counts(rng, like, rng.dirichlet(a)),
    ),
    "wishart": Multivariate(_wishart, _wishart_draw, (2, 0, 2), base="cov_matrix"),
    "inv_wishart": Multivariate(
        _inverse_wishart,
        lambda rng, like, v, scale: _inverse(_wishart_draw(rng, like, v, _inverse(scale))),
        (2, 0, 2),
        base="cov_matrix",
    ),
    "lkj_corr_cholesky": Multivariate(
        lambda y, shape: _lkj(y, shape, of_factor=True),
        _lkj_factor,
        (2, 0),
        base="cholesky_factor_corr",
    ),
    "lkj_corr": Multivariate(
        lambda y, shape: _lkj(np.linalg.cholesky(y), shape, of_factor=False),
        lambda *given: (factor := _lkj_factor(*given)) @ factor.T,
        (2, 0),
        base="corr_matrix",
    ),
}
