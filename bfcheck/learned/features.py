"""Turn data sets into the rows of numbers that a network reads."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.learned import effects, marginals, relations, series
from bfcheck.learned.layout import DataSet, Layout, Table, Variable, as_columns, numbers
from bfcheck.learned.planning import plan_features
from bfcheck.learned.rows import observation_matrix, row_count, take_rows
from bfcheck.learned.shapes import check_shape, refuse_other_shape

__all__ = [
    "Layout",
    "check_shape",
    "compute_features",
    "observation_matrix",
    "plan_features",
    "row_count",
    "take_rows",
]

_MOST_PORTRAITS = 2
_MOST_RESPONSES = 4
_MOST_GROUPINGS = 3
# Small enough for the intermediate arrays to stay in the processor's cache.
_VALUES_AT_ONCE = 65_536

_Block = dict[str, Floats]
"""Each variable as (data sets, columns, rows)."""


def compute_features(layout: Layout, data_sets: Sequence[DataSet]) -> Floats:
    """One row of single-precision features for each data set, fixed and generated data merged."""
    arrays = {variable.name: _gather(variable, data_sets) for variable in layout.variables}
    positions, parts = [], []
    for chosen in _blocks_of_one_shape(layout, arrays):
        block = {name: _stack(name, [each[i] for i in chosen]) for name, each in arrays.items()}
        features = _block_features(layout, block)
        columns = [feature.reshape(len(feature), -1) for feature in features]
        columns = [np.broadcast_to(each, (len(chosen), each.shape[1])) for each in columns]
        parts.append(np.concatenate(columns, axis=1, dtype=np.float32))
        positions += chosen
    return np.concatenate(parts)[np.argsort(positions)]


def _gather(variable: Variable, data_sets: Sequence[DataSet]) -> list[Floats]:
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
    """Fixed data are kept once, and broadcast against the generated."""
    shared = all(array is arrays[0] for array in arrays)
    return as_columns(name, arrays[:1] if shared else arrays)


def _block_features(layout: Layout, block: _Block) -> list[Floats]:
    count = max(len(values) for values in block.values())
    features = [np.arcsinh(each.scaled(block[each.name])) for each in layout.scalars]
    unscaled = []
    for table in layout.tables:
        first = table.outcomes[0]
        rows = block[first.name].shape[-1]
        if None in first.shape:
            features.append(np.full(1, np.log1p(rows)))
        if rows == 0:
            block = block | {each.name: np.zeros((1, each.width, 1)) for each in table.variables}
        for name in (variable.name for variable in table.outcomes):
            block[name] = np.broadcast_to(block[name], (count, *block[name].shape[1:]))

        outcomes = _scaled(table.outcomes, block)
        features += _outcome_features(table, outcomes)
        positive = [block[each.name] for each in table.outcomes if each.positive]
        if positive:
            columns = np.concatenate(positive, axis=1)[:, :_MOST_PORTRAITS]
            features += marginals.log_outline(columns)
        features += _effect_features(table, block)
        # Shows fractions where training had only counts, so that they can be flagged.
        features.append(np.mean([_share_whole(block[each.name]) for each in table.outcomes], 0))
        if layout.inputs == "raw":
            features += series.flattened(outcomes, table.most_rows)
            features += series.serial_dependence(outcomes)
        unscaled += [block[each.name] for each in table.outcomes]
    return features + _contrast_features(unscaled)


def _share_whole(values: Floats) -> Floats:
    return (values == np.rint(values)).mean(axis=(1, 2))


def _scaled(variables: Sequence[Variable], block: _Block) -> Floats:
    """The variables' columns side by side."""
    parts = [variable.scaled(block[variable.name]) for variable in variables]
    count = max(len(part) for part in parts)
    return np.concatenate([np.broadcast_to(part, (count, *part.shape[1:])) for part in parts], 1)


def _outcome_features(table: Table, outcomes: Floats) -> list[Floats]:
    # Counts are often all equal; their log SD should not then lie far from the next smallest.
    floor = np.array(
        [0.05 / scale if each.whole else 1e-6 for each in table.outcomes for scale in each.scale]
    )
    width = outcomes.shape[1]
    if width == 1:
        return marginals.portrait(outcomes, floor)
    features = relations.across_columns(outcomes)
    if width > relations.MOST_PAIRED_COLUMNS:
        return features + relations.many_columns(outcomes, floor)
    describe = marginals.portrait if width <= _MOST_PORTRAITS else marginals.outline
    return [
        *features,
        *describe(outcomes, floor),
        *relations.column_pairs(outcomes),
        *relations.density_at_landmarks(outcomes, np.array(table.landmarks)),
    ]


def _effect_features(table: Table, block: _Block) -> list[Floats]:
    """Nothing says which generated variable is the response, so each narrow one takes a turn."""
    features = []
    for variable, response in _responses(table, block)[:_MOST_RESPONSES]:
        others = [each for each in table.design + table.outcomes if each is not variable]
        if not others:
            continue
        features += effects.covariate_effects(response, _scaled(others, block))
        groups = [each for each in others if each.levels][:_MOST_GROUPINGS]
        if groups:
            measured = [each for each in others if not each.levels]
            covariates = _scaled(measured, block) if measured else response[:, :0]
            groupings = [_grouping(each, block) for each in groups]
            features += effects.group_effects(response, covariates, groupings)
    return features


def _responses(table: Table, block: _Block) -> list[tuple[Variable, Floats]]:
    responses = []
    for variable in sorted(table.outcomes, key=lambda each: each.width):
        values = variable.scaled(block[variable.name])
        if variable.width > _MOST_RESPONSES:
            values = values.mean(axis=1, keepdims=True)
        responses += [(variable, column) for column in np.split(values, values.shape[1], axis=1)]
    return responses


def _grouping(variable: Variable, block: _Block) -> effects.Grouping:
    codes = np.searchsorted(variable.levels[:-1], block[variable.name][:, 0])
    return effects.Grouping(codes, len(variable.levels))


def _contrast_features(outcomes: list[Floats]) -> list[Floats]:
    """Compare the outcome columns in their own units, across tables too, as for two samples."""
    if not 1 < sum(values.shape[1] for values in outcomes) <= relations.MOST_PAIRED_COLUMNS:
        return []
    columns = [marginals.standardise(values, floor=1e-12) for values in outcomes]
    return relations.mean_contrasts(
        np.concatenate([each.mean for each in columns], axis=1),
        np.concatenate([each.sd for each in columns], axis=1),
    )
