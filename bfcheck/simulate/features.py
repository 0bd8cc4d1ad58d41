"""Numbers that describe a draw, by which two simulators can be told apart."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats

_MOST_ELEMENTS, _MOST_PREDICTORS = 4, 12
_DIGITS = 8
"""A sum that a constraint fixes differs between simulators by rounding alone."""

Kind = Literal["plain", "shape", "order"]
"""A plain feature is a parameter or an estimate of one. Sorting the rows changes those of order."""
_Titled = tuple[str, float]


class Feature(NamedTuple):
    title: str
    """Words such as "the mean of `y`"."""
    kind: Kind


def features_of(
    parameters: Data, data: Data, outcomes: Collection[str], *, only_plain: bool = False
) -> dict[Feature, float]:
    """Returns them on the scale of arcsinh, the plainest first."""
    values = {x: np.asarray(y, float) for x, y in (*parameters.items(), *data.items())}
    names = [x for x in (*sorted(parameters), *sorted(outcomes)) if values[x].size]
    others = [values[x] for x in sorted(data) if x not in outcomes]
    found: dict[Feature, float] = {}

    def add(kind: Kind, features: Iterable[_Titled]) -> None:
        found.update((Feature(title, kind), value) for title, value in features)

    with np.errstate(all="ignore"):
        for name in names:
            add("plain", _plain(name, values[name].ravel()))
        designs = {x: _design(values[x], others) for x in names if x in outcomes}
        for name, design in designs.items():
            add("plain", _effects(name, values[name], design))
        for name in () if only_plain else (x for x in names if values[x].size > 1):
            add("shape", _shape(name, values[name].ravel()))
            add("shape", _residuals(name, values[name], designs.get(name)))
            add("order", _order(name, values[name].ravel()))
    rounded = np.arcsinh(np.nan_to_num(list(found.values()))).round(_DIGITS)
    return dict(zip(found, rounded.tolist(), strict=True))


def _scores(values: Floats) -> Floats | None:
    """Returns None where only rounding makes the values differ."""
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-9 * np.abs(values).max() else None


def _plain(name: str, values: Floats) -> Iterator[_Titled]:
    if values.size == 1:
        yield f"`{name}`", values[0]
        return
    if values.size <= _MOST_ELEMENTS:
        yield from ((f"element {at} of `{name}`", each) for at, each in enumerate(values, 1))
    mean, spread = values.mean(), values.std()
    yield f"the mean of `{name}`", mean
    yield f"the SD of `{name}`", spread
    if spread > 1e-9 * abs(mean):
        yield f"the mean over the SD of `{name}`", mean / spread


def _shape(name: str, values: Floats) -> Iterator[_Titled]:
    yield f"the smallest value of `{name}`", values.min()
    yield f"the largest value of `{name}`", values.max()
    yield f"the largest absolute value of `{name}`", np.abs(values).max()
    yield from _tails(f"`{name}`", _scores(values))


def _order(name: str, values: Floats) -> Iterator[_Titled]:
    yield f"the first value of `{name}`", values[0]
    yield f"the last value of `{name}`", values[-1]
    if (scores := _scores(values)) is not None:
        yield f"the autocorrelation of `{name}`", float(np.mean(scores[1:] * scores[:-1]))


def _tails(subject: str, scores: Floats | None) -> Iterator[_Titled]:
    if scores is not None:
        yield f"the most extreme z score of {subject}", np.abs(scores).max()
        yield f"the skewness of {subject}", float(np.mean(scores**3))
        yield f"the kurtosis of {subject}", float(np.mean(scores**4))


def _design(outcome: Floats, others: list[Floats]) -> Floats | None:
    """Returns the standardised predictors of a vector, if it has any and varies."""
    if outcome.ndim != 1 or outcome.size < 3 or _scores(outcome) is None:
        return None
    alike = (each for each in others if each.shape[:1] == outcome.shape)
    columns = [
        x for each in alike for x in each.reshape(outcome.size, -1).T[: 2 * _MOST_PREDICTORS]
    ]
    scores = [each for each in map(_scores, columns) if each is not None]
    return np.column_stack(scores[:_MOST_PREDICTORS]) if scores else None


def _effects(name: str, outcome: Floats, design: Floats | None) -> Iterator[_Titled]:
    """A rule may go by an effect, which the outcome alone does not show."""
    if outcome.ndim > 1:
        by_row = outcome.reshape(len(outcome), -1)
        yield f"the SD between the rows of `{name}`", by_row.mean(axis=1).std()
        for at, each in enumerate(by_row.mean(axis=0)[:_MOST_PREDICTORS], 1):
            yield f"the mean of column {at} of `{name}`", each
    elif design is not None:
        for at, each in enumerate(outcome @ design / outcome.size / outcome.std(), 1):
            yield f"the correlation of `{name}` with predictor {at}", each


def _residuals(name: str, outcome: Floats, design: Floats | None) -> Iterator[_Titled]:
    if outcome.ndim > 1:
        means = outcome.reshape(len(outcome), -1).mean(axis=1)
        yield f"the lowest mean of a row of `{name}`", means.min()
        yield f"the highest mean of a row of `{name}`", means.max()
    elif design is not None:
        residuals = outcome - outcome.mean() - design @ np.linalg.lstsq(design, outcome)[0]
        unexplained = residuals.var() / outcome.var()
        yield f"the share of `{name}` that the predictors explain", 1 - unexplained
        if unexplained > 1e-12:
            yield f"the SD of the residuals of `{name}`", residuals.std()
            yield from _tails(f"the residuals of `{name}`", _scores(residuals))
