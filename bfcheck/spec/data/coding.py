"""Turns a table's labels into the indices that Stan takes, and counts the groups."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.models.source.analysis.densities import is_built_in
from bfcheck.models.source.language.expressions import Name, unparse
from bfcheck.models.source.sizes import evaluate
from bfcheck.spec.data.usage import Usages
from bfcheck.text import listed

_SHOWN = 12
_USUAL_ROWS = 4
"""A label in one row stands out if most others have this many."""
_LEAST_ID = 100
"""Numbers from here on name groups, and are no categories of which the first never occur."""
_CATEGORICAL = ("categorical", "ordered")
_ANSWERS = dict.fromkeys(("no", "n", "f", "incorrect", "error", "wrong", "failure", "miss"), 0)
_ANSWERS |= dict.fromkeys(("yes", "y", "t", "correct", "success", "hit"), 1)
Refusal = Callable[[str, str], InputError]


def coding_note(columns: Sequence[str], coding: Mapping[Any, int]) -> str:
    codes = [f"{level} = {code}" for level, code in coding.items()]
    if len(codes) > _SHOWN:
        codes[_SHOWN - 2 : -1] = ["and so on in sorted order"]
    verb = "was" if len(columns) == 1 else "were"
    return f"{listed([f'`{each}`' for each in columns])} {verb} coded as {', '.join(codes)}."


def _lone_labels(columns: Sequence[str], rows: Counter[Any]) -> Iterator[str]:
    """A mistyped label becomes a group, which the abridged coding of many groups would hide."""
    lone = [f"`{label}`" for label, count in rows.items() if count == 1]
    if lone and np.median(list(rows.values())) >= _USUAL_ROWS:
        yield (
            f"Check the spelling of {listed(lone, _SHOWN)} in {_quoted(columns)}: a label that "
            "occurs only once still counts as a group of its own."
        )


class Coder:
    """Completes `data`, in which a column of text is a list and one of numbers an array."""

    def __init__(self, data: Data, usages: Usages, known: Collection[str], error: Refusal) -> None:
        self._data, self._usages, self._known, self._error = data, usages, known, error
        self._codes: dict[str, Mapping[Any, int]] = {}

    def notes(self) -> Iterator[str]:
        """Codes the columns, and says how. Those that index the same thing share one coding."""
        together: dict[str, list[str]] = defaultdict(list)
        for name, declaration in self._usages.declared.items():
            if name in self._data and declaration.base == "int" and len(declaration.dims) == 1:
                size = self._size_of(name)
                together[size if size in self._usages.declared else f"{size} {name}"].append(name)
        for names in together.values():
            yield from self._coded(names, self._size_of(names[0]))
        for pair in combinations(self._codes, 2):
            self._refuse_two_codings(pair)

    def _refuse_two_codings(self, names: Sequence[str]) -> None:
        """Refuses a label with two codes, unless its columns only pick from different groups."""
        if all(self._only_picks(x) and self._size_of(x) in self._usages.declared for x in names):
            return
        one, other = (self._codes[name] for name in names)
        for label in one:
            if other.get(label, one[label]) != one[label]:
                why = (
                    f"{_quoted(names)} both hold `{label}`, which would be coded as {one[label]} "
                    f"in one and {other[label]} in the other"
                )
                fix = (
                    "To code them alike, declare `int K;` and give both `<lower=1, upper=K>`. "
                    "Or put numbers in the columns."
                )
                raise self._error(why, fix)

    def _size_of(self, name: str) -> str:
        """Returns the size, as written, that the column counts up to, or "" if there is none."""
        upper, usage = self._usages.declared[name].bounds.get("upper"), self._usages.of[name]
        # The largest count says nothing of the number of trials.
        is_count = any(is_built_in(x) and not x.startswith(_CATEGORICAL) for x in usage.families)
        is_size = isinstance(upper, Name) and upper.label in self._usages.sizes
        if upper and is_size and not is_count and self._lower_bound(name) in (1, None):
            return upper.label
        return min(usage.group_sizes, default="")

    def _lower_bound(self, name: str) -> float | None:
        return evaluate(self._usages.declared[name].bounds.get("lower"), {})

    def _coded(self, names: list[str], size: str) -> Iterator[str]:
        data, declared = self._data, self._usages.declared
        is_text = [isinstance(data[name], list) for name in names]
        if any(is_text) and not all(is_text):
            why = f"{_quoted(names)} count up to `{size}`, but only some of them hold text"
            raise self._error(why, "Use the same labels in all of them.")
        rows = Counter(x for name in names for x in data[name])
        codes = indices_of(rows)
        levels = list(codes)
        is_numbered = not any(is_text) and not self._are_labels(names, size, levels)
        if not is_numbered:
            are_indices = not any(is_text) or all(
                self._takes_labels(x, size, levels) for x in names
            )
            if not are_indices:
                codes = self._as_answers(names[0], size, levels)
            data |= {name: np.array([codes[each] for each in data[name]]) for name in names}
            yield coding_note(names, codes)
            if are_indices:
                self._codes |= dict.fromkeys(names, codes)
                yield from _lone_labels(names, rows)
                if any(self._has_order(name, size) for name in names):
                    yield "The program treats those two differently, so check their order."
        if size in declared and not declared[size].dims and size not in data:
            yield from self._counted(names, size, levels, is_numbered)

    def _counted(
        self, names: list[str], size: str, levels: Sequence[Any], is_numbered: bool
    ) -> Iterator[str]:
        """Sets the number of groups from the columns' values, and says how."""
        is_labelled = not is_numbered or all(map(self._only_picks, names))
        if size in self._known and (not is_labelled or size in self._sizes_of_data()):
            return
        count = self._data[size] = int(levels[-1]) if is_numbered else len(levels)
        if is_numbered and (levels[0] < 1 or (levels[0] > 1 and self._counts_time(names, size))):
            why = f"{_quoted(names)} starts at {levels[0]:g}, so `{size}` does not follow from it"
            raise self._error(why, f"Number it from 1, or add a column `{size}`.")
        if size in self._usages.joint_sizes and not isinstance(levels[0], str):
            self._refuse_gaps(names, size, levels)
        what = "largest value of" if is_numbered else "number of different values in"
        yield f"`{size}` is {count:,}, the {what} {_quoted(names)}."
        if unused := count - len(levels):
            yield f"Of those, {unused:,} {'occurs' if unused == 1 else 'occur'} in no row."

    def _refuse_gaps(self, names: list[str], size: str, levels: Sequence[float]) -> None:
        """A number that no row has may be a category that never occurs, or no group at all."""
        is_complete = levels[-1] == len(levels) - (levels[0] == 0)
        if is_complete or levels[0] >= _LEAST_ID or not all(map(self._only_picks, names)):
            return
        why = (
            f"{_quoted(names)} has {len(levels):,} different numbers, up to {levels[-1]:g}, and it "
            f"matters to the program whether `{size}` counts those that never occur"
        )
        raise self._error(why, f"Add a column `{size}`, with its value in the first row.")

    def _counts_time(self, names: list[str], size: str) -> bool:
        """Whether its numbers may be years or the like. A rating may well start above 1."""
        return self._is_ordered(size) and not any(self._usages.of[x].families for x in names)

    def _only_picks(self, name: str) -> bool:
        usage = self._usages.of[name]
        is_used_otherwise = usage.families or usage.is_computed_with or usage.is_compared
        return bool(usage.group_sizes) and not is_used_otherwise

    def _sizes_of_data(self) -> set[str]:
        return {unparse(dim) for each in self._usages.declared.values() for dim in each.dims}

    def _is_ordered(self, size: str) -> bool:
        """Whether it matters which number a group gets."""
        return size in self._usages.ordered_sizes or size in self._sizes_of_data()

    def _are_labels(self, names: list[str], size: str, levels: Sequence[float]) -> bool:
        """Whether numbers such as 308, 309 and 330 only name the groups."""
        if self._is_ordered(size) or not all(map(self._only_picks, names)):
            return False
        count = int(size) if size.isdigit() else self._data.get(size)
        if count is None:
            # A negative number is likelier a code for a missing value.
            return 0 <= levels[0] != 1 and size in self._usages.declared
        return bool(count == len(levels) and (levels[0], levels[-1]) != (1, count))

    def _has_order(self, name: str, size: str) -> bool:
        return self._usages.of[name].is_computed_with or self._is_ordered(size)

    def _takes_labels(self, name: str, size: str, levels: Sequence[str]) -> bool:
        """Whether it is an index from 1, for which the alphabet decides no quantity or success."""
        usage = self._usages.of[name]
        if not all(each.startswith("categorical") for each in usage.families):
            return False
        is_index = usage.group_sizes or usage.families or self._lower_bound(name) == 1
        are_answers = all(each.casefold() in _ANSWERS for each in levels)
        are_two_groups = len(levels) == 2 and not (are_answers and usage.is_computed_with)
        any_order_does = are_two_groups or not self._has_order(name, size)
        return bool(is_index and self._lower_bound(name) != 0 and any_order_does)

    def _as_answers(self, name: str, size: str, levels: Sequence[str]) -> dict[str, int]:
        """Codes words such as `yes` and `no` by their meaning, and refuses any others."""
        codes = {each: _ANSWERS.get(each.casefold(), -1) for each in levels}
        is_plain = not size and self._lower_bound(name) in (0, None)
        if not is_plain or -1 in codes.values() or len(set(codes.values())) < len(codes):
            why = (
                f"`{name}` holds text such as `{levels[0]}`, and the program needs to know which "
                "number each label has"
            )
            fix = "Put those numbers in the column."
            if self._lower_bound(name) != 1:
                fix += " If they only name groups, declare `<lower=1>`."
            raise self._error(why, fix)
        return codes


def indices_of(labels: Iterable[Any]) -> dict[Any, int]:
    return {level: code for code, level in enumerate(sorted(set(labels), key=_in_order), 1)}


def _in_order(level: str | float) -> tuple[str | float, ...]:
    """Sorts text regardless of case, as R's `factor` does."""
    return (level.casefold(), level) if isinstance(level, str) else (level,)


def _quoted(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names])
