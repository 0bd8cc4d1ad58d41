"""Reads a sheet of an Excel workbook (xlsx). A formula gives the value that Excel last saved."""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.inputs.files import SAVE_AS_TABLE, too_large_unpacked
from bfcheck.inputs.sheets.finding import Wanted, choose_table, find_header, sheet_under
from bfcheck.inputs.sheets.sheet import Sheet, refuse_large_table
from bfcheck.inputs.sheets.spelling import as_cell


def read_workbook(content: bytes, file: str, wanted: Wanted) -> Sheet | None:
    import openpyxl

    _check_parts(content, file)
    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it leaves out.
        workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        pages = {each.title: each for each in workbook.worksheets}
        headers = {x: find_header(_rows(page, file), wanted.likeness) for x, page in pages.items()}
        likeness = {name: header.likeness for name, header in headers.items()}
        if (name := choose_table(likeness, wanted, file, "sheet")) is None:
            return None
        sheet = sheet_under(headers[name], _rows(pages[name], file), file)
    # A remark beside the table is in a column with no name.
    width = max(map(len, [sheet.header, *sheet.rows]))
    for row in (sheet.header, *sheet.rows):
        row += [""] * (width - len(row))
    return replace(sheet, name=name if len(pages) > 1 else "")


def _check_parts(content: bytes, file: str) -> None:
    parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if not any(each.filename.endswith("workbook.xml") for each in parts):
        why = "this is a zip file or a workbook (ods, numbers, xlsb or jasp) other than xlsx"
        raise InputError(why, file, fix=SAVE_AS_TABLE)
    if sum(each.file_size for each in parts) > limits.UNPACKED_BYTES:
        raise too_large_unpacked(file)


def _rows(page: Any, file: str) -> Iterator[tuple[int, list[str]]]:
    """Yields each row up to its last value."""
    page.reset_dimensions()  # The stated size may be wrong, and would cut rows off.
    read = 0
    for line, values in enumerate(page.iter_rows(values_only=True), 1):
        # Cells that hold nothing but a format take time too.
        if (read := read + len(values)) > limits.VALUES:
            refuse_large_table(file, line, math.ceil(read / line))
        cells = list(map(as_cell, values))
        while cells and not cells[-1]:
            cells.pop()
        yield line, cells
