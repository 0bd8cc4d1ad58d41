"""Makes a program's data of a table: columns go to declarations by name, and sizes follow."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import listed, loose_name, quoted
from bfcheck.inputs.data.cells import Column, ColumnReader
from bfcheck.inputs.data.coding import Coder
from bfcheck.inputs.data.doubts import doubts_about
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.questions import answer_for
from bfcheck.inputs.data.roles import Role, coded_together, role_of
from bfcheck.inputs.files import WRITE_JSON
from bfcheck.inputs.sheets.sheet import Sheet
from bfcheck.inputs.sheets.spelling import ABSENT, listed_names
from bfcheck.stan.factors.rows import row_size, row_sizes
from bfcheck.stan.language.expressions import Name, unparse
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration

USE_JSON = f"Or give the data as JSON. In R, write a named list with\n{WRITE_JSON}"


def likeness_to_header(declared: Mapping[str, Declaration], row: list[str]) -> float:
    if not declared:
        is_text = not any(each[:1].isdigit() for each in row)
        return len(list(filter(None, row))) if is_text else 0
    titles = set(map(loose_name, row))
    named = [
        each
        for name, each in declared.items()
        if loose_name(name) in titles
        or (each.dims[1:] and any(_matrix_column(name, x) for x in row))
    ]
    return sum(1 if each.dims else 0.001 for each in named)


def _matrix_column(matrix: str, header: str) -> int | None:
    """Returns the number in a name such as `X.2`, `X_2`, `X2` or `X[,2]`."""
    match = re.fullmatch(rf"{matrix}(?:[._]?|\[,? ?)(\d{{1,6}})\]?", header)
    return int(match[1]) if match else None


def missing_from_table(program: Program, name: str, file: str, header: Sequence[str]) -> InputError:
    """Returns the error for a declared variable that no column gave."""
    declaration = program.syntax.declared("data")[name]
    why = f"`{name}` is declared here, and {file} has no column for it"
    others = [each for each in header if each and each not in program.syntax.declared("data")]
    fix = suggest(name, others) or f"Its columns are {listed_names(filter(None, header), 12)}."
    if not declaration.dims:
        fix = f"Give its value with `--set {name}=...`, or in the first row of a column `{name}`."
    elif len(declaration.dims) > 1:
        why, fix = _not_one_column(declaration)
    return InputError(why, *program.place_at(declaration.start), fix)


def _not_one_column(declaration: Declaration) -> tuple[str, str]:
    name, written = declaration.name, unparse(declaration.written_type)
    if len(declaration.dims) > 2:
        why = f"`{name}` is declared `{written}`, and a table has only rows and columns"
        return why, f"Declare it as columns. {USE_JSON}"
    why = f"`{name}` is declared `{written}`, a matrix, and a column holds only a vector"
    return why, (
        f"If it has a row for each row of the table, name its columns `{name}.1`, `{name}.2` and "
        f"so on. {USE_JSON}"
    )


class TableReader:
    def __init__(self, sheet: Sheet, intake: Intake) -> None:
        self._sheet, self._intake, self._data = sheet, intake, intake.data
        self._usages, self._declared = intake.usages, intake.usages.declared
        self._read_columns: dict[int, tuple[str, Column, Role]] = {}
        """By position, each with the name that options know it by."""
        self._taken: set[int] = set()

    def _error(self, why: str, fix: str) -> InputError:
        return self._sheet.error(None, why, fix)

    def read(self) -> None:
        sheet, intake = self._sheet, self._intake
        if not sheet.rows:
            raise self._error("the table has no rows", "Add one for each observation.")
        intake.header = sheet.header
        if sheet.name:
            intake.notes.append(f"The table is {quoted(sheet.name)}.")
        intake.notes += self._skipped_rows()
        vectors = dict(self._read_declared())
        self._set_lengths(vectors)
        uneven = len(row_sizes(self._declared, self._declared)) > 1
        advice = f"All columns of a table have one length. {USE_JSON}" if uneven else ""
        for names in coded_together(list(vectors), self._usages):
            role = role_of(names, self._usages, vectors)
            columns = {x: self._vector(vectors[x], x, role, advice) for x in names}
            Coder(columns, role, intake).code()
        self._read_undeclared()
        intake.questions += doubts_about(sheet, self._read_columns, intake.answers)

    def _read_declared(self) -> Iterator[tuple[str, int]]:
        """Reads single numbers and matrices, and yields the position of each vector."""
        for name, declaration in self._declared.items():
            rank = len(declaration.dims)
            at = self._position(name, loosely=rank == 1)
            if rank > 1 and at is not None:
                raise self._error(*_not_one_column(declaration))
            if rank == 2:
                self._read_matrix(name, declaration)
            elif rank == 1 and at is not None:
                yield name, at
            # A column `N` may be the size of each group, and the number of rows is known.
            elif at is not None and not self._has_vector_of(name):
                self._intake.give(name, self._scalar(at, name))

    def _set_lengths(self, vectors: Mapping[str, int]) -> None:
        rows = len(self._sheet.rows)
        read = {*vectors, *self._data} - self._intake.answers.set.keys()
        # Each size that is the number of rows, with a column that has it.
        lengths: dict[str, str] = {}
        for name, declaration in self._declared.items():
            if name in read and declaration.dims and row_size(declaration) in self._declared:
                lengths.setdefault(row_size(declaration), name)
        for size, name in lengths.items():
            self._refuse_group_values(size, name, vectors)
        if sizes := [size for size in lengths if size not in self._data]:
            self._data |= dict.fromkeys(sizes, rows)
            names, verb = listed([f"`{x}`" for x in sizes]), "is" if len(sizes) == 1 else "are"
            self._intake.notes.append(f"{names} {verb} {rows:,}, the number of rows.")

    def _skipped_rows(self) -> Iterator[str]:
        sheet, width = self._sheet, len(list(filter(None, self._sheet.header)))
        empty = [
            line
            for line, row in sheet.skipped
            if not any(row) and (line < sheet.lines[-1] or (width == 1 and row))
        ]
        if empty and width == 1:
            number = sum(line < empty[0] for line in sheet.lines) + 1
            why = f"row {number} has no value in the column {quoted(max(sheet.header))}"
            raise InputError(why, sheet.file, empty[0], "Fill it in, or remove the line.")
        if lines := sorted([*empty, *(line for line, row in sheet.skipped if any(row))]):
            what = "Empty lines, comments and repeated headers were skipped"
            yield f"{what}: {'lines' if len(lines) > 1 else 'line'} {listed(lines)}."

    def _position(self, name: str, *, loosely: bool) -> int | None:
        header = self._sheet.header
        found = [at for at, each in enumerate(header) if each == name]
        if not found and loosely:
            alike = (at for at, each in enumerate(header) if loose_name(each) == loose_name(name))
            found = [at for at in alike if header[at] not in self._declared]
        self._taken.update(found)
        return self._sheet.only(found, name)

    def _vector(self, at: int, name: str, role: Role, advice: str = "") -> Column:
        sheet, intake = self._sheet, self._intake
        if name in intake.answers.set:
            raise intake.set_twice(name)
        column = ColumnReader(sheet, at, name, intake.answers).read(role, advice)
        self._read_columns[at] = name, column, role
        if column.title != name:
            self._refuse_row_names(column, name)
            intake.notes.append(f"`{name}` is the column {quoted(column.title)}.")
        declaration, numbers = self._declared.get(name), column.numbers
        if declaration and declaration.base == "int" and numbers is not None:
            is_whole = np.isfinite(numbers) & (numbers == np.round(numbers))
            if not is_whole.all():
                row = int(is_whole.argmin())
                why = f"`{name}` is declared `int`, and row {row + 1} has {numbers[row]:g}"
                raise sheet.error(row, why, "Give whole numbers, or declare it `real`.")
        return column

    def _refuse_row_names(self, column: Column, name: str) -> None:
        numbers = np.arange(len(column.cells)) + 1
        if column.title == "X" and np.array_equal(column.numbers, numbers):  # type: ignore[arg-type]
            why = f"there is no column `{name}`, and `X` may be the row numbers that R adds"
            raise self._error(why, f"Name the right column `{name}`.")

    def _scalar(self, at: int, name: str) -> Any:
        sheet = self._sheet
        is_given_once = all(row[at] in ("", "NA", ABSENT) for row in sheet.rows[1:])
        source = replace(sheet, rows=sheet.rows[:1]) if is_given_once else sheet
        values = ColumnReader(source, at, name, self._intake.answers).read(Role()).numbers
        if values is None or len(set(values)) > 1:
            why = f"`{name}` is declared as one number, and its column is not that"
            raise self._error(why, "Rename the column, or give it one number in its first row.")
        return int(values[0]) if float(values[0]).is_integer() else float(values[0])

    def _read_matrix(self, name: str, declaration: Declaration) -> None:
        header = self._sheet.header
        numbered = sorted(
            (number, at)
            for at, each in enumerate(header)
            if each not in self._declared and (number := _matrix_column(name, each)) is not None
        )
        if not numbered:
            return
        titles = listed([f"`{header[at]}`" for _, at in numbered])
        if [number for number, _ in numbered] != list(range(1, len(numbered) + 1)):
            why = f"the columns of the matrix `{name}` are {titles}"
            raise self._error(why, "Number them from 1, each once and without gaps.")
        self._taken.update(at for _, at in numbered)
        matrix = np.column_stack([self._matrix_values(at, declaration) for _, at in numbered])
        self._intake.give(name, _whole_as_int(matrix) if declaration.base == "int" else matrix)
        if isinstance(width := declaration.dims[1], Name):
            if len(numbered) != len(self._sheet.rows) and self._has_vector_of(width.label):
                why = f"`{name}` needs a column, not a row, for each of the table's rows"
                raise self._error(why, f"Declare it with `{width.label}` rows. {USE_JSON}")
            self._data.setdefault(width.label, len(numbered))
        self._intake.notes.append(f"The matrix `{name}` has the columns {titles}.")

    def _has_vector_of(self, size: str) -> bool:
        titles = set(map(loose_name, self._sheet.header))
        return any(
            loose_name(name) in titles and each.sizes == [size]
            for name, each in self._declared.items()
        )

    def _matrix_values(self, at: int, declaration: Declaration) -> Floats:
        title = self._sheet.header[at]
        column = self._vector(at, title, role_of([declaration.name], self._usages, ()))
        if column.numbers is None:
            why = (
                f"`{title}` holds text such as {quoted(column.cells[0])}, and is part of the "
                f"matrix `{declaration.name}`"
            )
            raise self._sheet.error(0, why, "Put numbers in the column.")
        return column.numbers

    def _refuse_group_values(self, size: str, name: str, vectors: Mapping[str, int]) -> None:
        """Refuses a column that needs one value for each group, and not for each row."""
        for index in vectors:
            declaration = self._declared[index]
            bounds = map(unparse, declaration.bounds.values())
            limits = {*self._usages.of[index].group_sizes, *bounds}
            rows = row_size(declaration)
            if declaration.base == "int" and size in limits and rows != size:
                why = (
                    f"`{name}` needs one value for each of the `{size}` groups in `{index}`, and "
                    "a column has one for each row"
                )
                raise self._error(why, f"Declare it with the size `{rows}`. {USE_JSON}")

    def _read_undeclared(self) -> None:
        """The user's own code may read these. With no programs, it shows which columns are used."""
        sheet, intake = self._sheet, self._intake
        known = {"", *self._declared, *self._data}
        others = {
            name: at
            for at, name in enumerate(sheet.header)
            if name not in known and at not in self._taken
        }
        code = intake.own_code or ""
        named = {name for name in others if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code)}
        used = set() if self._declared else named or set(others)
        for name, at in others.items():
            if name in used or (code and self._has_levels(name)):
                self._read_for_own_code(name, at)
            elif intake.own_code is None and name in intake.resampled:
                groups = self._vector(at, name, Role(names_groups=True)).cells
                self._data[name] = np.unique(groups, return_inverse=True)[1] + 1
            elif intake.own_code is None:
                intake.unread_columns.append(name)
            else:
                self._data[name] = [row[at] for row in sheet.rows]
                with suppress(InputError):
                    self._data[name] = sheet.numbers(at, "")

    def _has_levels(self, name: str) -> bool:
        return answer_for(self._intake.answers.levels, name) is not None

    def _read_for_own_code(self, name: str, at: int) -> None:
        self._position(name, loosely=False)
        column = self._vector(at, name, Role())
        if column.numbers is None or self._has_levels(name):
            Coder({name: column}, Role(first_code=1), self._intake).code()
        else:
            self._data[name] = _whole_as_int(column.numbers)


def _whole_as_int(numbers: Floats) -> Any:
    is_whole = (numbers == np.round(numbers)).all() and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if is_whole else numbers
