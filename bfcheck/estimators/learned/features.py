"""Reduce each data set to a row of summary statistics, its features, for a network or ABC."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.learned.families import Families, effects, marginals, relations, series
from bfcheck.estimators.learned.layout import (
    ArrayTable,
    DataSet,
    Layout,
    ScaledVariable,
    as_columns,
    numbers,
    refuse_other_shape,
)

_MOST_FULL_SUMMARIES = 2
_MOST_RESPONSES = 4
_MOST_GROUPINGS = 3
# Small enough for the intermediate arrays to stay in the processor's cache.
_VALUES_AT_ONCE = 65_536

_Block = dict[str, Floats]
"""Data sets of one shape. Each variable has shape (data sets, columns, rows)."""


def compute_features(layout: Layout, data_sets: Sequence[DataSet]) -> Floats:
    """Return a row of features for each data set. Each must include the fixed variables."""
    arrays = {variable.name: _gather(variable, data_sets) for variable in layout.variables}
    positions, parts = [], []
    for chosen in _blocks_of_one_shape(layout, arrays):
        block = {name: _stack(name, [each[i] for i in chosen]) for name, each in arrays.items()}
        features = [each for _, family in _block_features(layout, block) for each in family]
        columns = [feature.reshape(len(feature), -1) for feature in features]
        columns = [np.broadcast_to(each, (len(chosen), each.shape[1])) for each in columns]
        parts.append(np.concatenate(columns, axis=1, dtype=np.float32))
        positions += chosen
    return np.concatenate(parts)[np.argsort(positions)]


def feature_families(layout: Layout, data: DataSet) -> list[str]:
    """Return the name of the family to which each of a data set's features belongs."""
    block = {each.name: _stack(each.name, _gather(each, [data])) for each in layout.variables}
    families = _block_features(layout, block)
    return [name for name, family in families for each in family for _ in range(each.size)]


def _gather(variable: ScaledVariable, data_sets: Sequence[DataSet]) -> list[Floats]:
    """Return the variable's value in each data set, converting a shared value only once."""
    name = variable.name
    first = data_sets[0].get(name)
    if all(data.get(name) is first for data in data_sets):
        arrays = [numbers(data_sets[0], name)] * len(data_sets)
    else:
        arrays = [numbers(data, name) for data in data_sets]
    for shape in {array.shape for array in arrays}:
        refuse_other_shape(name, shape, variable.shape)
    return arrays


def _blocks_of_one_shape(layout: Layout, arrays: dict[str, list[Floats]]) -> list[list[int]]:
    """Split the data sets' positions into small blocks, within which all shapes agree."""
    varying = [arrays[each.name] for each in layout.variables if None in each.shape]
    by_shape = defaultdict(list)
    for position in range(len(next(iter(arrays.values())))):
        by_shape[tuple([len(values[position]) for values in varying])].append(position)
    blocks = []
    for positions in by_shape.values():
        size = sum(values[positions[0]].size for values in arrays.values())
        step = 1 + _VALUES_AT_ONCE // (1 + size)
        blocks += [positions[start : start + step] for start in range(0, len(positions), step)]
    return blocks


def _stack(name: str, arrays: list[Floats]) -> Floats:
    """Stack one variable's values. A value that all data sets share is kept once, to broadcast."""
    shared = all(array is arrays[0] for array in arrays)
    return as_columns(name, arrays[:1] if shared else arrays)


def _block_features(layout: Layout, block: _Block) -> Families:
    count = max(len(values) for values in block.values())
    yield "scalars", [np.arcsinh(each.scaled(block[each.name])) for each in layout.scalars]
    unscaled = []
    for table in layout.tables:
        first = table.outcomes[0]
        rows = block[first.name].shape[-1]
        if None in first.shape:
            yield "number of rows", [np.full(1, np.log1p(rows))]
        if rows == 0:
            block = block | {each.name: np.zeros((1, each.width, 1)) for each in table.variables}
        for name in (variable.name for variable in table.outcomes):
            block[name] = np.broadcast_to(block[name], (count, *block[name].shape[1:]))

        outcomes = _scaled(table.outcomes, block)
        yield from _outcome_features(table, outcomes)
        if positive := [block[each.name] for each in table.outcomes if each.positive]:
            columns = np.concatenate(positive, axis=1)[:, :_MOST_FULL_SUMMARIES]
            yield "logs", marginals.log_summary(columns)
        yield from _effect_features(table, block)
        # This lets fractions be flagged as outside training when the simulations were all counts.
        yield "whole numbers", [np.mean([_share_whole(block[v.name]) for v in table.outcomes], 0)]
        if layout.inputs == "raw":
            yield "values in order", series.values_in_order(outcomes, table.most_rows)
            yield from series.serial_dependence(outcomes)
        unscaled += [block[each.name] for each in table.outcomes]
    yield "contrasts", _contrast_features(unscaled)


def _share_whole(values: Floats) -> Floats:
    return (values == np.rint(values)).mean(axis=(1, 2))


def _scaled(variables: Sequence[ScaledVariable], block: _Block) -> Floats:
    """Return the variables' columns side by side, centred and scaled."""
    parts = [variable.scaled(block[variable.name]) for variable in variables]
    count = max(len(part) for part in parts)
    return np.concatenate([np.broadcast_to(part, (count, *part.shape[1:])) for part in parts], 1)


def _outcome_features(table: ArrayTable, outcomes: Floats) -> Families:
    # Counts are often all equal. A floor on the SD keeps its log from being an outlier then.
    floor = np.array(
        [0.05 / scale if each.whole else 1e-6 for each in table.outcomes for scale in each.scale]
    )
    width = outcomes.shape[1]
    if width > 1:
        yield from relations.across_columns(outcomes)
    if width <= _MOST_FULL_SUMMARIES:
        yield from marginals.full_summary(outcomes, floor)
    elif width <= relations.MOST_PAIRED_COLUMNS:
        yield "short summaries", marginals.short_summary(outcomes, floor)
    else:
        yield from relations.many_columns(outcomes, floor)
    if 1 < width <= relations.MOST_PAIRED_COLUMNS:
        yield from relations.column_pairs(outcomes)
        yield "joint density", relations.density_at_landmarks(outcomes, np.array(table.landmarks))


def _effect_features(table: ArrayTable, block: _Block) -> Families:
    """Regress each outcome in turn on the other variables, since none is marked as the response."""
    for variable, response in _responses(table, block)[:_MOST_RESPONSES]:
        others = [each for each in table.design + table.outcomes if each is not variable]
        if not others:
            continue
        yield from effects.covariate_effects(response, _scaled(others, block))
        if groups := [each for each in others if each.levels][:_MOST_GROUPINGS]:
            measured = [each for each in others if not each.levels]
            covariates = _scaled(measured, block) if measured else response[:, :0]
            groupings = [_grouping(each, block) for each in groups]
            yield from effects.group_effects(response, covariates, groupings)


def _responses(table: ArrayTable, block: _Block) -> list[tuple[ScaledVariable, Floats]]:
    """List the outcome columns, narrowest variable first. A wide variable gives its row means."""
    responses = []
    for variable in sorted(table.outcomes, key=lambda each: each.width):
        values = variable.scaled(block[variable.name])
        if variable.width > _MOST_RESPONSES:
            values = values.mean(axis=1, keepdims=True)
        responses += [(variable, column) for column in np.split(values, values.shape[1], axis=1)]
    return responses


def _grouping(variable: ScaledVariable, block: _Block) -> effects.Grouping:
    codes = np.searchsorted(variable.levels[:-1], block[variable.name][:, 0])
    return effects.Grouping(codes, len(variable.levels))


def _contrast_features(outcomes: list[Floats]) -> list[Floats]:
    """Compare the outcome columns in their own units, across tables too, as for two samples."""
    if not 1 < sum(values.shape[1] for values in outcomes) <= relations.MOST_PAIRED_COLUMNS:
        return []
    columns = [marginals.standardise(values, floor=1e-12) for values in outcomes]
    means = np.concatenate([each.mean for each in columns], axis=1)
    sds = np.concatenate([each.sd for each in columns], axis=1)
    return relations.mean_contrasts(means, sds)
