"""Makes a program's data of a CSV table: columns go to declarations by name, and sizes follow."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import InputError, suggest
from bfcheck.models.source.language.expressions import Name, unparse
from bfcheck.models.source.language.syntax import Declaration
from bfcheck.models.source.program import Program
from bfcheck.spec.data import cells
from bfcheck.spec.data.coding import Coder, coding_note, indices_of
from bfcheck.spec.data.json_file import WRITE_JSON
from bfcheck.spec.data.usage import Usages
from bfcheck.spec.files import as_data
from bfcheck.spec.sheet import Sheet, parse_sheet
from bfcheck.text import listed

_USE_JSON = f"Or give the data as JSON. In R, write a named list with\n{WRITE_JSON}"


def read_table(
    text: str, file: str, programs: Sequence[Program], known: Collection[str]
) -> tuple[Data, list[str], list[str]]:
    """Returns the data, notes on what was worked out, and the header."""
    usages = Usages(programs)
    sheet = parse_sheet(text, file, partial(_likeness_to_header, usages.declared), is_data=True)
    if not sheet:
        names = listed([f"`{name}`" for name, x in usages.declared.items() if x.dims], 10)
        why = "no row names a column" + f" that the programs declare, such as {names}" * bool(names)
        raise InputError(why, file, fix=f"Start the table with a row of those names. {_USE_JSON}")
    if not sheet.rows:
        raise sheet.error(None, "the table has no rows", "Add one for each observation.")
    table = _Table(sheet, usages)
    notes = list(table.notes(known))
    return as_data(table.data), notes, sheet.header


def _likeness_to_header(declared: Collection[str], row: list[str]) -> int:
    if not declared:
        return len([each for each in row if each]) * all(not x[:1].isdigit() for x in row)
    return sum(
        any(_loose(name) == _loose(x) or _matrix_column(name, x) for x in row) for name in declared
    )


def _loose(name: str) -> str:
    return re.sub(r"[\s._-]+", "_", name.casefold())


def _matrix_column(matrix: str, header: str) -> int | None:
    """Returns the number in a name such as `X.2`, `X_2`, `X2` or `X[,2]`."""
    match = re.fullmatch(rf"{matrix}(?:[._]?|\[,? ?)(\d{{1,6}})\]?", header)
    return int(match[1]) if match else None


def missing_from_table(program: Program, name: str, file: str, header: Sequence[str]) -> InputError:
    """Returns the error for a declared variable that no column gave."""
    declaration = program.syntax.declared("data")[name]
    why = f"`{name}` is declared here, and {file} has no column for it"
    others = [each for each in header if each and each not in program.syntax.declared("data")]
    fix = suggest(name, others) or f"Its columns are {listed([f'`{x}`' for x in header if x], 12)}."
    if not declaration.dims:
        fix = f"Add a column `{name}` with its value in the first row. {_USE_JSON}"
    elif len(declaration.dims) > 1:
        why, fix = _not_one_column(declaration)
    return InputError(why, *program.place_at(declaration.start), fix)


def _not_one_column(declaration: Declaration) -> tuple[str, str]:
    name, written = declaration.name, unparse(declaration.written_type)
    if len(declaration.dims) > 2:
        why = f"`{name}` is declared `{written}`, and a CSV table has only rows and columns"
        return why, f"Declare it as columns. {_USE_JSON}"
    why = f"`{name}` is declared `{written}`, a matrix, and a CSV column holds only a vector"
    return why, (
        f"If it has a row for each row of the table, name its columns `{name}.1`, `{name}.2` and "
        f"so on. {_USE_JSON}"
    )


class _Table:
    def __init__(self, sheet: Sheet, usages: Usages) -> None:
        self._sheet, self._usages, self._declared = sheet, usages, usages.declared
        self._used: set[int] = set()
        self._lengths: dict[str, str] = {}
        """Each size that is the number of rows, with a column that has it."""
        self.data: Data = {}

    def _error(self, why: str, fix: str) -> InputError:
        return self._sheet.error(None, why, fix)

    def notes(self, known: Collection[str]) -> Iterator[str]:
        """Fills `data`, and yields what the user should know about it."""
        sheet = self._sheet
        yield from self._skipped_rows()
        for name, declaration in self._declared.items():
            yield from self._read(name, declaration)
        yield from self._read_undeclared()
        read = (self.data[name] for name in self._declared or self.data if name in self.data)
        cells.refuse_other_rows(
            sheet, [x for x in read if np.ndim(x) == 1 and not isinstance(x, list)]
        )
        for size, name in self._lengths.items():
            self._refuse_group_values(size, name)
        if sizes := [size for size in self._lengths if size not in self.data]:
            self.data |= dict.fromkeys(sizes, len(sheet.rows))
            names, verb = listed([f"`{x}`" for x in sizes]), "is" if len(sizes) == 1 else "are"
            yield f"{names} {verb} {len(sheet.rows):,}, the number of rows."
        yield from Coder(self.data, self._usages, known, self._error).notes()

    def _skipped_rows(self) -> Iterator[str]:
        sheet, width = self._sheet, len(list(filter(None, self._sheet.header)))
        empty = [
            line
            for line, row in sheet.skipped
            if not any(row) and (line < sheet.lines[-1] or (width == 1 and row))
        ]
        for line, row in sheet.skipped:
            if width > 1 and len(row) == len(sheet.header) and all(row) and row != sheet.header:
                why = f"this row starts with `{row[0]}`, and could be a comment or an observation"
                raise InputError(why, sheet.file, line, "Remove the row, or the `#`.")
        if empty and width == 1:
            number = sum(line < empty[0] for line in sheet.lines) + 1
            why = f"row {number} has no value in the column `{max(sheet.header)}`"
            raise InputError(why, sheet.file, empty[0], "Fill it in, or remove the line.")
        if lines := sorted([*empty, *(line for line, row in sheet.skipped if any(row))]):
            what = "Empty lines, comments and repeated headers were skipped"
            yield f"{what}: {'lines' if lines[1:] else 'line'} {listed(lines)}."

    def _column(self, name: str, *, loosely: bool) -> int | None:
        header = self._sheet.header
        found = [at for at, each in enumerate(header) if each == name]
        if not found and loosely:
            alike = (at for at, each in enumerate(header) if _loose(each) == _loose(name))
            found = [at for at in alike if header[at] not in self._declared]
        if len(found) > 1:
            raise self._error(f"there are {len(found)} columns named `{name}`", "Keep one of them.")
        self._used.update(found)
        return found[0] if found else None

    def _read(self, name: str, declaration: Declaration) -> Iterator[str]:
        sheet, dims = self._sheet, declaration.dims
        column = self._column(name, loosely=len(dims) == 1)
        if len(dims) > 1:
            if column is not None:
                raise self._error(*_not_one_column(declaration))
            yield from self._read_matrix(name, declaration) if len(dims) == 2 else ()
        elif column is not None and dims:
            self.data[name] = self._vector(column, declaration)
            if (title := sheet.header[column]) != name:
                self._refuse_row_names(title, name)
                yield f"`{name}` is the column `{title}`."
        elif column is not None:
            self.data[name] = self._scalar(column)
        if name in self.data and dims and isinstance(dims[0], Name):
            self._lengths.setdefault(dims[0].label, name)

    def _refuse_row_names(self, title: str, name: str) -> None:
        if title == "X" and np.array_equal(self.data[name], np.arange(len(self._sheet.rows)) + 1):
            why = f"there is no column `{name}`, and `X` may be the row numbers that R adds"
            raise self._error(why, f"Name the right column `{name}`.")

    def _vector(self, column: int, declaration: Declaration) -> Any:
        lengths = {unparse(each.dims[0]) for each in self._declared.values() if each.dims}
        uneven = f"All columns of a table have one length. {_USE_JSON}" * (len(lengths) > 1)
        values = cells.values_of(self._sheet, column, uneven)
        if isinstance(values, list) and (declaration.base != "int" or len(declaration.dims) > 1):
            why = (
                f"`{self._sheet.header[column]}` holds text such as `{values[0]}`, and the program "
                f"declares `{unparse(declaration.written_type)} {declaration.name}`"
            )
            fix = "Put numbers in the column. Only an array of `int` takes text, as indices."
            raise self._sheet.error(0, why, fix)
        if declaration.base == "int" and not isinstance(values, list):
            for row in np.flatnonzero(~np.isfinite(values) | (values != np.round(values)))[:1]:
                why = (
                    f"`{declaration.name}` is declared `int`, and row {row + 1} has {values[row]:g}"
                )
                raise self._sheet.error(row, why, "Give whole numbers, or declare it `real`.")
            return np.asarray(values).astype(np.int64) if np.abs(values).max() < 2**62 else values
        return values

    def _scalar(self, column: int) -> Any:
        sheet = self._sheet
        is_given_once = not any(row[column] for row in sheet.rows[1:])
        values = cells.values_of(sheet.first_row() if is_given_once else sheet, column)
        if isinstance(values, list) or len(set(values)) > 1:
            why = f"`{sheet.header[column]}` is declared as one number, and its column is not that"
            raise self._error(why, "Rename the column, or give it one number in its first row.")
        return int(values[0]) if float(values[0]).is_integer() else float(values[0])

    def _read_matrix(self, name: str, declaration: Declaration) -> Iterator[str]:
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
        self._used.update(at for _, at in numbered)
        self.data[name] = np.column_stack([self._vector(at, declaration) for _, at in numbered])
        if isinstance(width := declaration.dims[1], Name):
            if width.label in self._lengths and len(numbered) != len(self._sheet.rows):
                why = f"`{name}` needs a column, not a row, for each of the table's rows"
                raise self._error(why, f"Declare it with `{width.label}` rows. {_USE_JSON}")
            self.data.setdefault(width.label, len(numbered))
        yield f"The matrix `{name}` has the columns {titles}."

    def _refuse_group_values(self, size: str, name: str) -> None:
        """Refuses a column that needs one value for each group, and not for each row."""
        for index, declaration in self._declared.items():
            limits = {
                *self._usages.of[index].group_sizes,
                *map(unparse, declaration.bounds.values()),
            }
            is_column = index in self.data and declaration.base == "int" and declaration.dims
            if is_column and size in limits and unparse(declaration.dims[0]) != size:
                why = (
                    f"`{name}` needs one value for each of the `{size}` groups in `{index}`, and "
                    "a column has one for each row"
                )
                rows = unparse(declaration.dims[0])
                raise self._error(why, f"Declare it with the size `{rows}`. {_USE_JSON}")

    def _read_undeclared(self) -> Iterator[str]:
        """Hooks may use these. With no declarations at all, they are all the data there are."""
        sheet = self._sheet
        for at, name in enumerate(sheet.header):
            if not name or at in self._used or name in self._declared:
                continue
            if self._declared:
                self.data[name] = [row[at] for row in sheet.rows]
                with suppress(InputError):
                    self.data[name] = sheet.numbers(at, "")
                continue
            self._column(name, loosely=False)
            self.data[name] = values = cells.values_of(sheet, at)
            if isinstance(values, list):
                codes = indices_of(values)
                self.data[name] = np.array([codes[each] for each in values])
                yield coding_note([name], codes)
            elif (values == np.round(values)).all() and np.abs(values).max() < 2**53:
                self.data[name] = np.asarray(values).astype(np.int64)
