"""Asks about the cells and rows of a table that may not be observations."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bfcheck.records.options import Answers
from bfcheck.spec.data.cells import Column
from bfcheck.spec.data.missing_codes import likely_codes
from bfcheck.spec.data.other_rows import commented_rows, summary_rows
from bfcheck.spec.data.questions import Question, Vouched, listing
from bfcheck.spec.data.roles import Role
from bfcheck.spec.sheets.sheet import Sheet
from bfcheck.text import listed, quoted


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


def _missing_codes(
    sheet: Sheet, name: str, column: Column, role: Role, vouched: Vouched
) -> Iterator[Question]:
    codes = [x for x in likely_codes(column, role) if f"{x:.15g}" not in vouched]
    if codes and column.numbers is not None:
        rows, texts = np.flatnonzero(np.isin(column.numbers, codes)), [f"{x:.15g}" for x in codes]
        why = (
            f"{quoted(column.title)} has {listed(texts)} in {_rows(list(rows))}, which looks like "
            "a code for a missing value"
        )
        how = "If it is one, remove such rows: bfcheck never drops one. If it is real, add"
        yield Question(why, how, listing("--real", name, texts), sheet.file, sheet.lines[rows[0]])


def _about_rows(sheet: Sheet, rows: list[int], doubt: str, name: str, column: Column) -> Question:
    why = f"{'each of ' if rows[1:] else ''}{_rows(rows)} {doubt}"
    how = "Remove what is no observation. If the values are real, add"
    option = listing("--real", name, dict.fromkeys(column.cells[row] for row in rows))
    return Question(why, how, option, sheet.file, sheet.lines[rows[0]])


def _rows(rows: Sequence[int]) -> str:
    return f"{'rows' if rows[1:] else 'row'} {listed([row + 1 for row in rows])}"
