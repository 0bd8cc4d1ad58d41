"""Turns a table's labels into the indices that Stan takes, and counts the groups."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.models.source.language.expressions import Name, unparse
from bfcheck.models.source.sizes import evaluate
from bfcheck.spec.data.usage import Usages
from bfcheck.text import listed

_SHOWN = 12
_UNORDERED = ("categorical", "bernoulli")
Refusal = Callable[[str, str], InputError]


def coding_note(columns: Sequence[str], levels: Sequence[object], first: int) -> str:
    codes = [f"{level} = {code}" for code, level in enumerate(levels, first)]
    if len(codes) > _SHOWN:
        codes[_SHOWN - 2 : -1] = ["and so on in sorted order"]
    verb = "was" if len(columns) == 1 else "were"
    return f"{listed([f'`{each}`' for each in columns])} {verb} coded as {', '.join(codes)}."


class Coder:
    """Completes `data`, in which a column of text is a list and one of numbers an array."""

    def __init__(self, data: Data, usages: Usages, known: Collection[str], error: Refusal) -> None:
        self._data, self._usages, self._known, self._error = data, usages, known, error

    def notes(self) -> Iterator[str]:
        """Codes the columns, and says how. Those that index the same thing share one coding."""
        together: dict[str, list[str]] = defaultdict(list)
        for name, declaration in self._usages.declared.items():
            if name in self._data and declaration.base == "int" and len(declaration.dims) == 1:
                size = self._size_of(name)
                together[size if size in self._usages.declared else f"{size} {name}"].append(name)
        for names in together.values():
            yield from self._coded(names, self._size_of(names[0]))

    def _size_of(self, name: str) -> str:
        """Returns the size, as written, that the column counts up to, or "" if there is none."""
        upper = self._usages.declared[name].bounds.get("upper")
        if isinstance(upper, Name) and upper.label in self._usages.sizes:
            return upper.label
        return min(self._usages.of[name].group_sizes, default="")

    def _coded(self, names: list[str], size: str) -> Iterator[str]:
        data, declared = self._data, self._usages.declared
        is_text = [isinstance(data[name], list) for name in names]
        if any(is_text) and not all(is_text):
            why = f"{_quoted(names)} count up to `{size}`, but only some of them hold text"
            raise self._error(why, "Use the same labels in all of them.")
        levels = sorted({x for name in names for x in data[name]}, key=_in_order)
        is_numbered = not any(is_text) and not self._are_labels(names, size, levels)
        if not is_numbered:
            for name in names if any(is_text) else ():
                self._refuse_meaningful_numbers(name, size, levels)
            first = 0 if self._starts_at_zero(names[0], size) else 1
            codes = {level: code for code, level in enumerate(levels, first)}
            data |= {name: np.array([codes[each] for each in data[name]]) for name in names}
            yield coding_note(names, [x if any(is_text) else int(x) for x in levels], first)
        if size in declared and not declared[size].dims and size not in data:
            is_labelled = not is_numbered or all(map(self._only_picks, names))
            if size in self._known and (not is_labelled or size in self._sizes_of_data()):
                return
            data[size] = len(levels) if not is_numbered else int(levels[-1])
            if is_numbered and (levels[0] < 1 or (levels[0] > 1 and self._is_ordered(size))):
                why = (
                    f"{_quoted(names)} starts at {levels[0]:g}, so `{size}` does not follow from it"
                )
                raise self._error(why, f"Number it from 1, or add a column `{size}`.")
            what = "largest value of" if is_numbered else "number of different values in"
            yield f"`{size}` is {data[size]:,}, the {what} {_quoted(names)}."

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
        if list(levels) == list(range(1, len(levels) + 1)) or any(x % 1 for x in levels):
            return False
        if self._is_ordered(size) or not all(map(self._only_picks, names)):
            return False
        count = int(size) if size.isdigit() else self._data.get(size)
        return count == len(levels) or (count is None and size in self._usages.declared)

    def _starts_at_zero(self, name: str, size: str) -> bool:
        lower = evaluate(self._usages.declared[name].bounds.get("lower"), {})
        is_binary = any(each.startswith("bernoulli") for each in self._usages.of[name].families)
        return not size and (lower == 0 or is_binary)

    def _refuse_meaningful_numbers(self, name: str, size: str, levels: Sequence[str]) -> None:
        """The alphabet must not decide an order or a quantity."""
        usage, bounds = self._usages.of[name], self._usages.declared[name].bounds
        is_dummy = len(levels) <= 2 and [evaluate(x, {}) for x in bounds.values()] == [0, 1]
        is_label = all(each.startswith(_UNORDERED) for each in usage.families) and not (
            usage.is_computed_with or self._is_ordered(size)
        )
        if not (is_label or is_dummy):
            why = (
                f"`{name}` holds text such as `{levels[0]}`, and the program needs to know which "
                "number each label has"
            )
            raise self._error(why, "Put those numbers in the column.")


def _in_order(level: str | float) -> tuple[str | float, ...]:
    """Sorts text regardless of case, as R's `factor` does."""
    return (level.casefold(), level) if isinstance(level, str) else (level,)


def _quoted(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names])
