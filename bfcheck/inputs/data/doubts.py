"""Asks about the cells and rows of a table that may not be observations."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bfcheck.base.text import counted, listed, quoted
from bfcheck.inputs.data.cells import Column
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.missing_codes import doubtful_levels, far_nines, likely_codes
from bfcheck.inputs.data.other_rows import commented_rows, summary_rows
from bfcheck.inputs.data.questions import Question, Vouched, listing
from bfcheck.inputs.data.roles import Role
from bfcheck.inputs.sheets.sheet import Sheet
from bfcheck.records.options import Answers


def doubts_about(
    sheet: Sheet, used: Mapping[int, tuple[str, Column, Role]], answers: Answers
) -> Iterator[Question]:
    """`used` holds the columns by position, each with its name and role."""
    for name, column, role in used.values():
        yield from _missing_codes(sheet, name, column, role, Vouched(answers, name))
    if not used:
        return
    quantities = {
        name: column.numbers
        for name, column, role in used.values()
        if column.numbers is not None and not role.names_groups
    }
    summaries = summary_rows(sheet, list(quantities.values()), list(used))
    # The column with the most different values names a row best.
    columns = {name: column for name, column, _ in used.values()}
    best = max(quantities or columns, key=lambda name: len(set(columns[name].cells)))
    vouched = {name: Vouched(answers, name) for name in columns}
    kinds = {
        "may be a total, a mean or the like, and no observation": summaries,
        "starts with `#`, and could be a comment or an observation": commented_rows(sheet),
    }
    for doubt, rows in kinds.items():
        if rows := [x for x in rows if not any(columns[y].cells[x] in vouched[y] for y in columns)]:
            yield _about_rows(sheet, rows, doubt, best, columns[best])


def doubts_about_variables(intake: Intake) -> Iterator[Question]:
    """For a file that was written for Stan, and is no table."""
    for name in (each for each in intake.usages.declared if each not in intake.answers.set):
        values, usage = intake.data.get(name), intake.usages.of[name]
        if not isinstance(values, np.ndarray) or not usage.is_read or usage.group_sizes:
            continue
        vouched, found = Vouched(intake.answers, name), far_nines(values)
        codes = [f"{x:.15g}" for x in found if x not in usage.tested_values]
        if codes := [each for each in codes if each not in vouched]:
            count = int(np.isin(values, np.array(codes, float)).sum())
            yield _about_codes(name, name, codes, counted(count, "place"), intake.file)


def _missing_codes(
    sheet: Sheet, name: str, column: Column, role: Role, vouched: Vouched
) -> Iterator[Question]:
    if column.numbers is None:
        # A factor's order is taken with no question, which would put such a level on the scale.
        levels = () if role.names_groups else doubtful_levels(column.levels)
        texts = [each for each in levels if each in column.cells and each not in vouched]
        rows = np.flatnonzero(np.isin(column.cells, texts))
    else:
        codes = [x for x in likely_codes(column, role) if f"{x:.15g}" not in vouched]
        rows, texts = np.flatnonzero(np.isin(column.numbers, codes)), [f"{x:.15g}" for x in codes]
    if texts:
        question = _about_codes(name, column.title, texts, _rows(list(rows)), sheet.file)
        yield question._replace(line=sheet.lines[rows[0]])


def _about_codes(name: str, title: str, codes: Sequence[str], where: str, file: str) -> Question:
    why = f"{quoted(title)} has {listed(codes)} in {where}"
    why += ", which looks like a code for a missing value"
    how = "If it is one, remove such rows: bfcheck never drops one. If it is real, add"
    return Question(why, how, listing("--real", name, codes), file)


def _about_rows(sheet: Sheet, rows: list[int], doubt: str, name: str, column: Column) -> Question:
    why = f"{'each of ' if len(rows) > 1 else ''}{_rows(rows)} {doubt}"
    how = "Remove what is no observation. If the values are real, add"
    option = listing("--real", name, dict.fromkeys(column.cells[row] for row in rows))
    return Question(why, how, option, sheet.file, sheet.lines[rows[0]])


def _rows(rows: Sequence[int]) -> str:
    return f"{'rows' if len(rows) > 1 else 'row'} {listed([row + 1 for row in rows])}"
