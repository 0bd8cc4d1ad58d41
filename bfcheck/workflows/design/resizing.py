"""Grows or shrinks a design by whole groups of its rows."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.simulate.plan import Plan
from bfcheck.stan.factors.rows import taken
from bfcheck.workflows.design.layout import DataLayout, is_nested

_MOST_BALANCED = 3000
"""Among more groups than this, a random choice is balanced enough."""


@dataclass(frozen=True)
class Resizer:
    outcomes: Collection[str]
    varied: Collection[str]
    """All the data that the command line sets."""

    def with_group_count(self, plan: Plan, size: str, labels: Ints, count: int) -> Plan:
        """`labels` hold the group of each of the `size` rows. A repeated group is a new one."""
        layouts = [DataLayout(plan, each) for each in plan.models]
        groups = np.unique(labels, return_inverse=True)[1]
        self._require_rows(layouts, size, groups)
        total = int(groups.max()) + 1
        if (rows := count * groups.size // total) > limits.DERIVED_VALUES:
            why = f"this design has {rows:,} rows, past the limit of {limits.DERIVED_VALUES:,}"
            raise InputError(why, fix="Give smaller sizes.")
        if total == groups.size and any(size in each.usages.series_sizes for each in layouts):
            rest: Ints = np.arange(count % total)
            for each in layouts:
                each.require_varying_start(size, count, self.outcomes)
        else:
            columns = (x for each in layouts for x in each.covariates(size, self.outcomes))
            rest = _balanced(groups, columns, count % total)
        chosen = np.concatenate([np.tile(np.arange(total), count // total), rest])
        data = (self._with_groups(each, size, groups, chosen) for each in layouts)
        models = (replace(x, data=own) for x, own in zip(plan.models, data, strict=True))
        return replace(plan, models=tuple(models))

    def _require_rows(self, layouts: list[DataLayout], size: str, groups: Ints) -> None:
        for each in layouts:
            if each.sizes.get(size) != groups.size:
                why = f"this model has no `{size}` of {groups.size:,}, as another has"
                raise each.refusal(why, "Give all models the same rows.")
        first, declared = layouts[0], layouts[0].usages.declared
        if not any(size in declared[name].sizes for name in declared.keys() & set(self.outcomes)):
            arrays = listed([f"`{name}`" for name in first.along(size)])
            raise first.refusal(f"`{size}` is a size of {arrays}, but not of the outcome's rows")

    def _with_groups(self, layout: DataLayout, size: str, groups: Ints, chosen: Ints) -> Data:
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
        rows, data = np.concatenate([members[each] for each in chosen]), dict(layout.data)
        for name in data.keys() - layout.usages.declared.keys():  # Hooks may read these columns.
            if isinstance(data[name], list | np.ndarray) and len(data[name]) == groups.size:
                data[name] = np.asarray(data[name])[rows]
        copies = np.repeat(np.arange(chosen.size), [members[each].size for each in chosen])
        self._take(layout, data, size, groups, rows, copies)
        return data

    def _take(
        self, layout: DataLayout, data: Data, size: str, groups: Ints, rows: Ints, copies: Ints
    ) -> None:
        """`groups` are of the old rows, and `copies` say which new group each new row is in."""
        layout.require_resizable(size, groups, self.varied)
        data |= taken(layout.usages.declared, layout.data, {size: rows})
        for inner in dict.fromkeys(filter(None, map(layout.counts_up_to, layout.along(size)))):
            columns, count = layout.indices_into(inner), layout.sizes[inner]
            if any(layout.axes[name] != [size] for name in columns):
                continue
            # Levels that are crossed with the groups, as items are with subjects, stay.
            if is_nested(levels := np.array([layout.data[x] for x in columns]) - 1, groups):
                pairs, owners = copies * count + levels[:, rows], np.zeros(count, int)
                owners[levels] = groups
                distinct, codes = np.unique(pairs, return_inverse=True)
                data |= zip(columns, codes.reshape(pairs.shape) + 1, strict=True)
                self._take(layout, data, inner, owners, distinct % count, distinct // count)


def _balanced(groups: Ints, columns: Iterable[Floats], count: int) -> Ints:
    """Picks groups one by one, so that their sizes and covariates stay like those of all groups."""
    total = int(groups.max()) + 1
    order = np.random.default_rng(0).permutation(total)
    if total > _MOST_BALANCED:
        return np.sort(order[:count])
    sums = [np.bincount(groups), *(np.bincount(groups, np.nan_to_num(x)) for x in columns)]
    varying = [x for x in sums if np.ptp(x) > 1e-9 * np.abs(x).max()] or [np.arange(total)]
    features = np.column_stack([(x - x.mean()) / x.std() for x in varying])[order]
    distances, excess = np.square(features).sum(axis=1), np.zeros(features.shape[1])
    for _ in range(count):
        best = int(np.argmin(distances + 2 * features @ excess))
        distances[best], excess = np.inf, excess + features[best]
    return np.sort(order[np.isinf(distances)])
