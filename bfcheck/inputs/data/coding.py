"""Turns labels into the codes that Stan takes, and asks where only the user knows them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import quoted
from bfcheck.inputs.data import labels
from bfcheck.inputs.data.cells import Column
from bfcheck.inputs.data.counting import GroupCount
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.missing_codes import doubtful_levels
from bfcheck.inputs.data.questions import SORTED, Question, answer_for, listing
from bfcheck.inputs.data.roles import Role
from bfcheck.inputs.sheets.spelling import NUMBER, in_order, is_default_order, listed_names
from bfcheck.models.groups.relabelling import Relabelling

_SHOWN = 12
_USUAL_ROWS = 4
"""A label in one row stands out if most others have this many."""
_LEAST_ID = 100
"""Numbers from here on name groups, and are no categories of which the first never occur."""
_LARGEST_INT = 2**31 - 1
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Coder:
    """Adds columns that share one coding to the data, with the size that they count up to."""

    def __init__(self, columns: Mapping[str, Column], role: Role, intake: Intake) -> None:
        self._role, self._intake = role, intake
        self._name, self._subject = next(iter(columns)), listed_names(columns)
        declared = intake.usages.declared.get(self._name)
        self._takes_reals = declared is not None and declared.base != "int"
        given = (answer_for(intake.answers.levels, name) for name in columns)
        self._stated = [each for each in given if each is not None]
        self._columns = {name: self._understood(each) for name, each in columns.items()}
        self._rows = Counter(cell for each in self._columns.values() for cell in each.cells)
        self._count = GroupCount(list(columns), len(self._rows), role, intake)

    def _understood(self, column: Column) -> Column:
        """`--levels` may name a column's value labels, or the numbers under them."""
        if not self._stated or self._stated[0] == [SORTED]:
            return labels.with_levels_understood(labels.without_unused_missing(column), self._role)
        named = labels.stated_codes(self._stated[0], set(column.levels.values()))
        used = {column.levels.get(cell, cell) for cell in column.cells}
        names_numbers = set(column.cells) <= named.keys() and not used <= named.keys()
        return column if names_numbers else labels.as_labels(column)

    def _error(self, why: str, fix: str) -> InputError:
        return InputError(why, self._intake.file, fix=fix)

    def code(self) -> None:
        numbers = {x: each.numbers for x, each in self._columns.items() if each.numbers is not None}
        if self._stated:
            self._code_as_stated(self._stated[0])
        elif len(numbers) == len(self._columns):
            self._code_numbers(numbers)
        elif numbers and len(self._rows) == sum(len({*x.cells}) for x in self._columns.values()):
            why = f"{self._subject} share their codes, but only some of them hold text"
            raise self._error(why, "Use the same labels in all of them.")
        else:
            self._code_text()

    def _code_as_stated(self, stated: Sequence[str] | Mapping[str, float]) -> None:
        if any(each != stated for each in self._stated):
            why = f"{self._subject} share their codes, and `--levels` gives them different labels"
            raise self._error(why, "List all their labels once, for one of them.")
        if stated == [SORTED] and SORTED not in self._rows:
            self._code_in_order(in_order(self._rows))
            self._count.infer(len(self._rows))
            return
        codes = labels.stated_codes(stated, self._rows)
        if len(codes) < len(stated):
            raise self._error(f"`--levels` lists a label of {self._subject} twice", "List it once.")
        first = self._role.first_code
        if first is not None and not any(map(NUMBER.fullmatch, codes)):
            # The column may hold the codes of these labels already.
            positions = dict.fromkeys(str(at + first) for at in range(len(codes)))
            has_codes = self._rows.keys() <= positions.keys() and not any(codes.values())
            codes = positions if has_codes else codes
        if lacking := [each for each in self._rows if each not in codes]:
            unseen = [each for each in codes if each not in self._rows]
            why = f"{self._subject} holds {listed_names(lacking)}, which `--levels` does not list"
            raise self._error(why, suggest(lacking[0], unseen) or "List every label.")
        numbers = {label: code for label, code in codes.items() if code is not None}
        if numbers:
            self._assign(numbers)
        else:
            self._code_in_order(list(codes))
        count = int(max(numbers.values(), default=len(codes)))
        self._count.state(count)

    def _code_text(self) -> None:
        count, declared = self._count, self._declared_levels()
        is_binary = not (self._takes_reals or count.name or self._role.first_code == 1)
        if is_binary and (codes := labels.codes_by_meaning(self._name, self._rows)):
            self._assign(codes)
            return
        is_chosen = bool(declared) and not is_default_order(declared)
        # A factor keeps the subjects that were taken out of its data frame.
        needs_unseen = count.has_positions or count.feels_empty_groups or count.counts_categories
        if count.is_open and self._role.names_groups and not needs_unseen:
            seen = [each for each in declared if each in self._rows]
            declared, is_chosen = seen, is_chosen and seen == declared
        order = declared or in_order(self._rows)
        self._code_in_order(order)
        if not is_chosen:
            self._ask_order(order)
        count.infer(len(order), is_declared=is_chosen or len(order) > len(self._rows))

    def _declared_levels(self) -> list[str]:
        """Returns those of a factor, if all the columns have the same."""
        first, *others = (list(each.levels) for each in self._columns.values())
        is_complete = self._rows.keys() <= set(first)
        return first if is_complete and all(each == first for each in others) else []

    def _code_numbers(self, numbers: Mapping[str, Floats]) -> None:
        role, seen = self._role, np.unique(np.concatenate(list(numbers.values())))
        is_index = role.first_code == 1
        are_labels = is_index and role.names_groups and self._are_labels(seen[0], seen[-1])
        # A rating may well start above 1, but a series that does so may be in years.
        starts_late = seen[0] > 1 and self._count.has_positions and not role.is_response
        if are_labels or (is_index and self._count.is_open and (seen[0] < 1 or starts_late)):
            self._code_in_order(order := in_order(self._rows))
            # Two points of a series may be exchangeable, and their distance still matter.
            is_pair = self._count.has_positions and len(order) < 3
            self._ask_order(order, seen, may_be_needless=are_labels and not is_pair)
            are_codes = 1 <= seen[0] < _LEAST_ID and seen[-1] <= _LARGEST_INT
            self._count.infer(len(order), largest=int(seen[-1]) if are_codes else 0)
            return
        is_int = not self._takes_reals and np.abs(seen).max() <= _LARGEST_INT
        self._intake.data |= {x: y.astype(np.int64) if is_int else y for x, y in numbers.items()}
        if is_index:
            declared = self._declared_count()
            self._count.infer(declared or int(seen[-1]), is_declared=bool(declared))

    def _are_labels(self, least: float, largest: float) -> bool:
        """Whether numbers such as 308, 309 and 330 only name the groups."""
        count, groups = self._count, len(self._rows)
        if (least, largest) == (1, groups):
            return False
        if not count.name:
            return least < 1 or largest > (self._role.last_code or _LARGEST_INT)
        if count.given is not None:
            are_ids = least >= _LEAST_ID or bool(self._declared_levels())
            fit = groups == count.given or (are_ids and groups < count.given)
            return fit and (least < 1 or largest > count.given)
        if least < 1 or least >= _LEAST_ID:
            return True
        if not count.is_open or count.feels_empty_groups or count.counts_categories:
            return False
        return least > 1 or not count.has_positions

    def _declared_count(self) -> int | None:
        """Returns the number of categories, if someone has listed them from 1 up."""
        levels = next(iter(self._columns.values())).levels
        is_from_one = self._declared_levels() == [str(at + 1) for at in range(len(levels))]
        if not levels or not is_from_one or doubtful_levels(levels):
            return None
        is_chosen = len(levels) > len(self._rows) or not is_default_order([*levels.values()])
        return len(levels) if is_chosen and self._count.counts_categories else None

    def _code_in_order(self, order: Sequence[str]) -> None:
        if (first := self._role.first_code) is None:
            why = (
                f"{self._subject} holds the labels {listed_names(order)}, and the program does not "
                "show which number each stands for"
            )
            how = "Put numbers in the column, or give every label its number, as in"
            shown = enumerate(order[:_SHOWN])
            codes = (f"{x}:{x if _PLAIN_NUMBER.fullmatch(x) else at}" for at, x in shown)
            option = listing("--levels", self._name, codes)
            self._intake.questions.append(Question(why, how, option, self._intake.file))
        self._assign({label: at for at, label in enumerate(order, first or 0)})

    def _assign(self, codes: Mapping[str, float]) -> None:
        are_whole = all(float(x).is_integer() and abs(x) <= _LARGEST_INT for x in codes.values())
        kind = np.int64 if are_whole and not self._takes_reals else np.float64
        for name, column in self._columns.items():
            self._intake.data[name] = np.array([codes[each] for each in column.cells], kind)
        shown = [f"{quoted(x) if '`' in x else x} = {code:g}" for x, code in codes.items()]
        if len(shown) > _SHOWN:
            shown[_SHOWN - 2 : -1] = ["and so on"]
        verb = "were" if len(self._columns) > 1 else "was"
        self._intake.notes.append(f"{self._subject} {verb} coded as {', '.join(shown)}.")
        # A mistyped label becomes a group, which the abridged coding of many groups would hide.
        lone = [label for label, count in self._rows.items() if count == 1]
        if lone and not self._stated and np.median(list(self._rows.values())) >= _USUAL_ROWS:
            self._intake.notes.append(
                f"Check the spelling of {listed_names(lone, _SHOWN)} in {self._subject}: a label "
                "that occurs only once still counts as a group of its own."
            )

    def _ask_order(
        self, order: Sequence[str], numbers: Floats | None = None, *, may_be_needless: bool = True
    ) -> None:
        """`numbers` are the labels' own values, if they have any."""
        role, count = self._role, self._count
        if role.first_code is None:
            return
        why = (
            f"{self._subject} holds {listed_names(order)}, and their codes could change the result"
        )
        how = f"List the labels in the order of their codes, from {role.first_code}"
        how += ", with any that no row has." if count.counts_categories else "."
        if numbers is not None and count.is_open and 1 <= numbers[0] <= numbers[-1] <= _LARGEST_INT:
            how += f" If the numbers are the codes themselves, give `{count.name}` with `--set`."
        how += " If the sorted order is the right one, add"
        shown = in_order(order) if len(order) <= _SHOWN else [SORTED]
        option = listing("--levels", self._name, shown)
        codes = max(len(order), int(min(role.last_code or 0, _LEAST_ID)) - role.first_code + 1)
        unless = None
        if may_be_needless and self._intake.usages.declared and (codes > 1 or role.names_groups):
            unless = Relabelling(count.coded(codes))
        self._intake.questions.append(
            Question(why, how, option, self._intake.file, also_gives=count.name, unless=unless)
        )
