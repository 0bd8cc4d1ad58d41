"""Work out a `Layout` from a pilot, which is a small sample of simulated data sets."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.families.relations import MOST_PAIRED_COLUMNS
from bfcheck.estimators.learned.layout import (
    ArrayTable,
    Constant,
    DataSet,
    Inputs,
    Layout,
    ScaledVariable,
    as_columns,
    digest,
    numbers,
)

_LANDMARKS = 24

_Samples = dict[str, list[Floats]]
"""Each variable's value in every data set of the pilot."""


def plan_features(
    pilot: Sequence[DataSet], fixed: DataSet, inputs: Inputs = "exchangeable"
) -> Layout:
    """Return the layout of data sets like those in `pilot`, which has simulations of every model.

    A name in both `pilot` and `fixed` counts as generated. A generated array that is the same
    in the whole pilot, such as a covariate that the simulator passes through, counts as fixed.
    """
    names = sorted({name for data in pilot for name in data})
    generated = {name: [numbers(data, name) for data in pilot] for name in names}
    constants = _numeric({name: fixed[name] for name in sorted(fixed) if name not in generated})
    for name in names:
        _refuse_changing_columns(name, generated[name])
        if _is_design(generated[name]):
            constants[name] = generated.pop(name)[0]

    scalars = {name: values for name, values in generated.items() if values[0].ndim == 0}
    by_rows = _by_row_counts(generated)
    if not scalars and not by_rows:
        why = "The simulations hold no generated data for a network to learn from."
        raise InputError(why, fix="Return the simulated data from each model's simulator.")
    tables = tuple(_plan_table(outcomes, constants, inputs) for outcomes in by_rows)
    return Layout(
        inputs=inputs,
        tables=tables,
        scalars=tuple(_plan_variable(name, values) for name, values in scalars.items()),
        constants=tuple(
            Constant(name=name, shape=value.shape, digest=digest([value], any_row_order=False))
            for name, value in constants.items()
            if all(name != each.name for table in tables for each in table.design)
        ),
        row_count_names=_row_count_names(by_rows[0], scalars, constants) if by_rows else (),
    )


def _numeric(fixed: DataSet) -> dict[str, Floats]:
    """Keep the numeric variables. Fixed data may also hold other settings for the simulator."""
    arrays = {}
    for name in fixed:
        with suppress(InputError):
            arrays[name] = numbers(fixed, name)
    return arrays


def _refuse_changing_columns(name: str, values: list[Floats]) -> None:
    first = values[0]
    for value in values:
        if value.ndim != first.ndim or value.shape[1:] != first.shape[1:]:
            raise InputError(
                f"`{name}` has shape {first.shape} in one simulation and {value.shape} in another.",
                fix="Only the first length may vary. Otherwise give a `summaries` function.",
            )


def _is_design(values: list[Floats]) -> bool:
    first = values[0]
    return len(np.unique(first)) > 1 and all(np.array_equal(first, each) for each in values)


def _by_row_counts(generated: _Samples) -> list[_Samples]:
    """Group the arrays into tables by their first length, with the largest table first."""
    tables: dict[tuple[int, ...], _Samples] = defaultdict(dict)
    for name, values in generated.items():
        if values[0].ndim and any(value.size for value in values):
            tables[tuple(len(value) for value in values)][name] = values
    return sorted(
        tables.values(),
        key=lambda table: -sum(value.size for values in table.values() for value in values),
    )


def _row_counts(table: _Samples) -> list[int]:
    return [len(value) for value in next(iter(table.values()))]


def _row_count_names(
    table: _Samples, scalars: _Samples, constants: dict[str, Floats]
) -> tuple[str, ...]:
    counts = _row_counts(table)
    fixed = {name: [value] * len(counts) for name, value in constants.items()}
    return tuple(
        name for name, values in (scalars | fixed).items() if np.array_equal(values, counts)
    )


def _plan_table(samples: _Samples, constants: dict[str, Floats], inputs: Inputs) -> ArrayTable:
    counts = _row_counts(samples)
    design = {
        name: value
        for name, value in constants.items()
        if value.ndim and value.size and {len(value)} == set(counts) and np.isfinite(value).all()
    }
    outcomes = tuple(_plan_variable(name, values) for name, values in samples.items())
    return ArrayTable(
        outcomes=outcomes,
        design=tuple(_plan_variable(name, [value]) for name, value in design.items()),
        most_rows=max(counts),
        landmarks=_landmarks(outcomes, samples),
        design_digest=digest(list(design.values()), any_row_order=inputs == "exchangeable"),
    )


def _plan_variable(name: str, values: list[Floats]) -> ScaledVariable:
    each = [as_columns(name, [value])[0] for value in values if value.size]
    pooled = np.concatenate(each, axis=1)
    centre = np.median(pooled, axis=1)
    # The spread within a data set is the finer unit: a vague prior inflates the pooled one.
    within = np.median([columns.std(axis=1) for columns in each], axis=0)
    deviations = np.abs(pooled - centre[:, None])
    scale = np.ones_like(centre)
    for spread in (deviations.mean(axis=1), np.median(deviations, axis=1), within):
        scale = np.where(spread > 1e-12 * np.abs(centre), spread, scale)

    whole = bool((pooled == np.round(pooled)).all())
    # A few zeros among positive values are underflow, as from a gamma of small shape.
    positive = not whole and bool(pooled.min() >= 0 and np.mean(pooled == 0) < 0.01)
    shape: tuple[int | None, ...] = values[0].shape
    if any(value.shape != shape for value in values):
        shape = (None, *shape[1:])
    return ScaledVariable(
        name=name,
        shape=shape,
        centre=tuple(centre),
        scale=tuple(scale),
        whole=whole,
        positive=positive,
        levels=_levels(pooled, each) if whole else (),
    )


def _levels(pooled: Floats, each: list[Floats]) -> tuple[float, ...]:
    """Return a column's distinct values if they are few enough to be the labels of groups."""
    labels = np.unique(pooled)
    most_rows = max(columns.shape[1] for columns in each)
    return tuple(labels) if len(pooled) == 1 and 1 < len(labels) < most_rows else ()


def _landmarks(
    outcomes: tuple[ScaledVariable, ...], samples: _Samples
) -> tuple[tuple[float, ...], ...]:
    if not 1 < sum(variable.width for variable in outcomes) <= MOST_PAIRED_COLUMNS:
        return ()
    columns = [
        variable.scaled(as_columns(variable.name, [np.concatenate(samples[variable.name])]))[0]
        for variable in outcomes
    ]
    rows = np.arcsinh(np.concatenate(columns)).T
    chosen = np.random.default_rng(0).integers(len(rows), size=_LANDMARKS)
    return tuple(tuple(row) for row in np.unique(rows[chosen], axis=0))
