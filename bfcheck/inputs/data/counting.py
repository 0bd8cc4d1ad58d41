"""The number of groups or categories that a column counts up to."""

import math
from collections.abc import Sequence

from bfcheck.base.text import as_option
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.questions import SORTED, Question, listing
from bfcheck.inputs.data.roles import Role
from bfcheck.inputs.sheets.spelling import listed_names
from bfcheck.models.groups.enlarging import Enlarging
from bfcheck.models.groups.probe import CodedColumns


class GroupCount:
    def __init__(self, columns: Sequence[str], seen: int, role: Role, intake: Intake) -> None:
        """`seen` is the number of groups that have rows."""
        self._columns, self._seen, self._first_code = columns, seen, role.first_code or 0
        usages, name = intake.usages, role.size
        self._intake, self.name = intake, name
        sizes_data = any(name in each.sizes for each in usages.declared.values())
        self._sizes_data = sizes_data
        is_scaled = name in usages.computed_sizes and not role.names_groups
        self.counts_categories = bool(name) and (
            role.is_response or is_scaled or name in usages.category_sizes
        )
        """Whether a category that no row has may well exist, and would change the result."""
        self._is_computed_with = name in usages.computed_sizes
        self.feels_empty_groups = name in usages.joint_sizes | usages.computed_sizes
        self.has_positions = name in usages.ordered_sizes or sizes_data
        """Whether the programs seem to give each position a meaning, as a time series does."""

        given = int(name) if name.isdigit() else intake.data.get(name)
        # An earlier source's number of subjects gives way to the number in this one.
        if given is None and (self.counts_categories or sizes_data or not role.names_groups):
            given = intake.known.get(name)
        is_number = isinstance(given, int | float) and math.isfinite(given)
        self.given = int(given) if given is not None and is_number else None
        declared = usages.declared.get(name)
        self.is_open = declared is not None and not declared.dims and given is None

    def coded(self, groups: int) -> CodedColumns:
        codes = {name: self._intake.data[name] for name in self._columns}
        return CodedColumns(codes, self._first_code, groups, self.name)

    def state(self, count: int) -> None:
        """Sets it, unless it is given."""
        if not self.is_open:
            return
        self._intake.data[self.name] = count
        note = f"`{self.name}` is {count:,}, the number of codes of {listed_names(self._columns)}."
        if (unused := count - self._seen) > 0:
            note += f" Of those, {unused:,} {'occurs' if unused == 1 else 'occur'} in no row."
        self._intake.notes.append(note)

    def infer(self, count: int, *, is_declared: bool = False, largest: int = 0) -> None:
        """Sets it, and asks if it could matter.

        `is_declared` says that the file lists them all. `largest` is the count that the column's
        own numbers imply, before their gaps are closed.
        """
        self.state(count)
        seen, largest, columns = self._seen, largest or count, listed_names(self._columns)
        if not self.is_open or (is_declared and (self.counts_categories or count == seen)):
            return
        has_gaps, matters = largest > seen, self.counts_categories or self._is_computed_with
        unless = None
        if not (matters or (has_gaps and self.feels_empty_groups)):
            if self._sizes_data:
                return
            unless = Enlarging(self.coded(count), only_as_rival=not has_gaps)
        if has_gaps and not matters:
            why = (
                f"the numbers of {columns} have gaps, and it matters to the program whether "
                f"`{self.name}` counts the groups that no row has"
            )
            closing_up = listing("--levels", self._columns[0], [SORTED])
            how = f"If it does not, add `{closing_up}`. If it does, say how many there are, as in"
            count = largest
        else:
            why = (
                f"the rows of {columns} reach {count:,} categories, and one more that no row has "
                "would change the result"
            )
            how = f"Say how many there are. If it is {count}, add"
        option = as_option("--set", f"{self.name}={count}")
        self._intake.questions.append(
            Question(why, how, option, self._intake.file, size=self.name, unless=unless)
        )
