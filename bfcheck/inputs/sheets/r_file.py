"""Reads a data frame from R's RDS and RData files. It needs no R, and runs nothing in them."""

import bz2
import gzip
import io
import lzma
import math
import warnings
from typing import Any

import numpy as np

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.inputs.files import WRITE_JSON, too_large_unpacked
from bfcheck.inputs.sheets.finding import Wanted, choose_table
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn, refuse_large_table
from bfcheck.inputs.sheets.spelling import ABSENT, as_cell, as_cells

COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh9": bz2, b"\xfd7zXZ": lzma}
STARTS = (b"X\n\0\0", b"A\n2\n", b"A\n3\n", b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n")
_SAVE_FRAME = (
    f'Save one data frame with `saveRDS(d, "d.rds")`, or a list of data with\n{WRITE_JSON}'
)
_MISSING_INTEGER64 = -(2**63)
RObject = Any


def read_r_file(content: bytes, file: str, wanted: Wanted) -> Sheet | None:
    from bfcheck.inputs.sheets.r_objects import parse

    content = _unpacked(content, file)
    if not content.startswith(STARTS):
        raise InputError("this is a compressed file, and no R data file", file, fix="Unpack it.")
    parsed = parse(content, file)
    reader = _FrameReader(file, parsed.extra.encoding or "utf-8")
    is_workspace = content.startswith(b"RD")
    objects = reader.pairs(parsed.object) if is_workspace else {"": parsed.object}
    frames = {name: each for name, each in objects.items() if "data.frame" in reader.classes(each)}
    if not frames:
        classes = reader.classes(parsed.object)
        what = f"an object of class `{classes[0]}`, and " if classes else ""
        raise InputError(f"this file holds {what}no data frame", file, fix=_SAVE_FRAME)
    likeness = {name: wanted.likeness(reader.titles(each)) for name, each in frames.items()}
    if not is_workspace:
        wanted = wanted._replace(sheet=None)
    if (name := choose_table(likeness, wanted, file, "data frame")) is None:
        return None
    return Sheet.of_columns(file, reader.columns(frames[name]), name if len(frames) > 1 else "")


def _unpacked(content: bytes, file: str) -> bytes:
    for start, compression in COMPRESSIONS.items():
        if content.startswith(start):
            with compression.open(io.BytesIO(content)) as stream:
                content = stream.read(limits.UNPACKED_BYTES + 1)
            break
    if len(content) > limits.UNPACKED_BYTES:
        raise too_large_unpacked(file)
    return content


class _FrameReader:
    """Goes through the parsed objects, so that only data frames need be understood."""

    def __init__(self, file: str, encoding: str) -> None:
        self._file, self._encoding = file, encoding

    def pairs(self, pairlist: RObject) -> dict[str, RObject]:
        found = {}
        while pairlist is not None and pairlist.info.type.name == "LIST":
            symbol = pairlist.tag.referenced_object or pairlist.tag
            found[self._text(symbol.value)], pairlist = pairlist.value
        return found

    def _text(self, string: RObject) -> str:
        from rdata.conversion import convert_char

        with warnings.catch_warnings(action="ignore"):  # Bytes that are no text come back as such.
            text = convert_char(string, default_encoding=self._encoding)
        return ABSENT if text is None else as_cell(text)

    def _attribute(self, value: RObject, name: str) -> list[str]:
        attribute = self.pairs(value.attributes).get(name)
        return [] if attribute is None else self._cells(attribute)

    def classes(self, value: RObject) -> list[str]:
        return self._attribute(value, "class")

    def titles(self, frame: RObject) -> list[str]:
        return self._attribute(frame, "names")

    def columns(self, frame: RObject) -> list[StoredColumn]:
        """Those that hold lists are left out."""
        named = zip(self.titles(frame), frame.value, strict=True)
        vectors = [(x, y) for x, y in named if y.info.type.name in ("LGL", "INT", "REAL", "STR")]
        widths = [math.prod(map(int, self._attribute(each, "dim")[1:])) for _, each in vectors]
        rows = sum(len(each.value) for _, each in vectors) // max(sum(widths), 1)
        refuse_large_table(self._file, rows, sum(widths))
        columns = []
        # A matrix gives the columns `X.1`, `X.2` and so on. What `scale` returns gives one.
        for (title, vector), width in zip(vectors, widths, strict=True):
            cells, levels = self._with_levels(vector)
            length = len(cells) // max(width, 1)
            for at in range(width):
                own = cells[at * length : (at + 1) * length]
                columns.append(
                    StoredColumn(f"{title}.{at + 1}" if width > 1 else title, own, levels)
                )
        return columns

    def _with_levels(self, vector: RObject) -> tuple[list[str], dict[str, str]]:
        classes = self.classes(vector)
        if "integer64" in classes:
            numbers = np.asarray(vector.value).view(np.int64).tolist()
            return [ABSENT if each == _MISSING_INTEGER64 else str(each) for each in numbers], {}
        cells = self._cells(vector)
        if "factor" in classes:
            levels = self._attribute(vector, "levels")
            by_code = {str(code): level for code, level in enumerate(levels, 1)}
            return [by_code.get(each, ABSENT) for each in cells], {each: each for each in levels}
        return self._labelled(vector, cells)

    def _labelled(self, vector: RObject, cells: list[str]) -> tuple[list[str], dict[str, str]]:
        """The package haven keeps SPSS's and Stata's value labels and missing values."""
        values = {ABSENT, *self._attribute(vector, "na_values")}
        ends = [float(each) for each in self._attribute(vector, "na_range")]

        def is_missing(cell: str) -> bool:
            return cell in values or bool(ends and ends[0] <= float(cell) <= ends[1])

        cells = [ABSENT if is_missing(each) else each for each in cells]
        labels = self.pairs(vector.attributes).get("labels")
        if labels is None or labels.info.type.name not in ("INT", "REAL"):
            return cells, {}
        named = dict(zip(self._cells(labels), self._attribute(labels, "names"), strict=False))
        categories = sorted((each for each in named if not is_missing(each)), key=float)
        return cells, {each: named[each] for each in categories}

    def _cells(self, vector: RObject) -> list[str]:
        if vector.info.type.name == "STR":
            return list(map(self._text, vector.value))
        return as_cells(vector.value.tolist())  # An integer that is missing becomes None.
