"""Numbers that describe a draw, by which two simulators can be told apart."""

from collections.abc import Collection, Iterator

import numpy as np

from bfcheck.base.arrays import Data, Floats

_MOST_ELEMENTS, _MOST_PREDICTORS = 4, 12
_DIGITS = 8
"""A sum that a constraint fixes differs between simulators by rounding alone."""

Feature = tuple[str, float]


def features_of(parameters: Data, data: Data, outcomes: Collection[str]) -> dict[str, float]:
    """Returns them by words such as "the mean of `y`", the plainest first."""
    values = {x: np.asarray(y, float) for x, y in (*sorted(parameters.items()), *data.items())}
    names = [x for x in (*sorted(parameters), *sorted(outcomes)) if values[x].size]
    others = [values[x] for x in sorted(data) if x not in outcomes]
    with np.errstate(all="ignore"):
        found = [each for name in names for each in _plain(name, values[name].ravel())]
        for name in (each for each in names if each in outcomes and values[each].size > 2):
            found += _given_predictors(name, values[name], others)
        found += [each for name in names for each in _shape(name, values[name].ravel())]
    rounded = np.arcsinh(np.nan_to_num([value for _, value in found])).round(_DIGITS)
    return dict(zip((title for title, _ in found), rounded.tolist(), strict=True))


def _plain(name: str, values: Floats) -> Iterator[Feature]:
    if values.size == 1:
        yield f"`{name}`", values[0]
        return
    if values.size <= _MOST_ELEMENTS:
        yield from ((f"element {at} of `{name}`", each) for at, each in enumerate(values, 1))
    yield f"the mean of `{name}`", values.mean()
    yield f"the SD of `{name}`", values.std()


def _shape(name: str, values: Floats) -> Iterator[Feature]:
    if values.size == 1:
        return
    if values.size > _MOST_ELEMENTS:
        yield f"the first value of `{name}`", values[0]
        yield f"the last value of `{name}`", values[-1]
    yield f"the smallest value of `{name}`", values.min()
    yield f"the largest value of `{name}`", values.max()
    yield f"the largest absolute value of `{name}`", np.abs(values).max()
    yield f"the smallest absolute value of `{name}`", np.abs(values).min()
    yield f"the share of zeros in `{name}`", np.mean(values == 0)
    if (spread := _spread(values)) > 0:
        scores = (values - values.mean()) / spread
        yield f"the t statistic of `{name}`", values.mean() / spread
        yield f"the autocorrelation of `{name}`", np.mean(scores[1:] * scores[:-1])
        yield from _tails(f"`{name}`", scores)


def _spread(values: Floats) -> float:
    """It is 0 where only rounding makes the values differ."""
    spread = float(values.std())
    return spread if spread > 1e-9 * np.abs(values).max() else 0.0


def _tails(subject: str, scores: Floats) -> Iterator[Feature]:
    yield f"the most extreme z score of {subject}", np.abs(scores).max()
    yield f"the skewness of {subject}", float(np.mean(scores**3))
    yield f"the kurtosis of {subject}", float(np.mean(scores**4))


def _given_predictors(name: str, outcome: Floats, others: list[Floats]) -> Iterator[Feature]:
    """A rule may go by an effect or a residual, which the outcome alone does not show."""
    rows = len(outcome)
    if outcome.ndim > 1:
        by_row = outcome.reshape(rows, -1)
        yield f"the SD between the rows of `{name}`", by_row.mean(axis=1).std()
        yield f"the lowest mean of a row of `{name}`", by_row.mean(axis=1).min()
        yield f"the highest mean of a row of `{name}`", by_row.mean(axis=1).max()
        for at, each in enumerate(by_row.mean(axis=0)[:_MOST_PREDICTORS], 1):
            yield f"the mean of column {at} of `{name}`", each
        return
    columns = [x for each in others if each.shape[:1] == (rows,) for x in each.reshape(rows, -1).T]
    columns = [each for each in columns if np.isfinite(each).all() and _spread(each)]
    if not (columns and np.isfinite(outcome).all() and (spread := _spread(outcome))):
        return
    design = np.column_stack(columns[:_MOST_PREDICTORS])
    design, scores = (design - design.mean(0)) / design.std(0), (outcome - outcome.mean()) / spread
    for at, each in enumerate(scores @ design / rows, 1):
        yield f"the correlation of `{name}` with predictor {at}", each
    residuals = scores - design @ np.linalg.lstsq(design, scores)[0]
    yield f"the share of `{name}` that the predictors explain", 1 - residuals.var()
    if residuals.std() > 1e-6:
        yield f"the SD of the residuals of `{name}`", residuals.std() * spread
        yield from _tails(f"the residuals of `{name}`", residuals / residuals.std())
