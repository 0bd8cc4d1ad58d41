"""Reads a data file in whichever format it has."""

import re
from functools import partial
from pathlib import Path

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.base.text import decoded, listed
from bfcheck.inputs.data.doubts import doubts_about_variables
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.json_file import parse_json
from bfcheck.inputs.data.r_dump import parse_dump
from bfcheck.inputs.data.table import USE_JSON, Table, likeness_to_header
from bfcheck.inputs.data.variables import read_variables
from bfcheck.inputs.files import read_bytes
from bfcheck.inputs.sheets.finding import Search
from bfcheck.inputs.sheets.reading import is_binary, read_sheet
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn, as_cells

_START_BYTES = 100_000
_COMMENTS = re.compile(r"(?m)^[ \t]*#.*")
_ASSIGNMENT = re.compile(r"""\s*(["'`]?[\w.]+["'`]?\s*(<-|=)|(list|structure)\()""")
_TABLES = (".csv", ".tsv", ".tab")


def read_data(path: Path, intake: Intake) -> None:
    """Fills the intake. A table is read by the programs' declarations."""
    content, suffix = read_bytes(path, limits.DATA_BYTES), path.suffix.lower()
    start = _COMMENTS.sub("", decoded(content[:_START_BYTES])).lstrip()
    is_table = is_binary(content) or (suffix in _TABLES and not start.startswith("{"))
    if not is_table and (suffix == ".json" or start.startswith(("{", "["))):
        read_variables(parse_json(decoded(content), intake.file), intake)
        intake.questions += doubts_about_variables(intake)
    elif not is_table and _ASSIGNMENT.match(start) and not start.startswith("sep="):
        _read_dump(decoded(content), intake)
    else:
        _read_table(content, intake)


def _read_dump(text: str, intake: Intake) -> None:
    dump = parse_dump(text, intake.file, intake.usages.declared)
    if not dump.is_data_frame:
        read_variables(dump.values, intake, dump.levels)
        intake.questions += doubts_about_variables(intake)
        return
    columns = [
        StoredColumn(name, as_cells(values), {x: x for x in dump.levels.get(name, ())})
        for name, values in dump.values.items()
    ]
    Table(Sheet.of_columns(intake.file, columns), intake).read()


def _read_table(content: bytes, intake: Intake) -> None:
    declared = intake.usages.declared
    search = Search(partial(likeness_to_header, declared), intake.answers.sheet, is_data=True)
    if not (sheet := read_sheet(content, intake.file, search)):
        why = "no row names a column"
        if names := listed([f"`{name}`" for name, each in declared.items() if each.dims], 10):
            why += f" that the programs declare, such as {names}"
        fix = f"Start the table with a row of those names. {USE_JSON}"
        raise InputError(why, intake.file, fix=fix)
    Table(sheet, intake).read()
