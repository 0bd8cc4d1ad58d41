"""Reads a data file in whichever format it has."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bfcheck import limits
from bfcheck.arrays import Data
from bfcheck.models.source.program import Program
from bfcheck.spec.data.json_file import WRITE_JSON, parse_json
from bfcheck.spec.data.r_dump import parse_dump
from bfcheck.spec.data.table import read_table
from bfcheck.spec.files import read_text

_COMMENTS = re.compile(r"(?m)^[ \t]*#.*")
_ASSIGNMENT = re.compile(r"""\s*(["'`]?[\w.]+["'`]?\s*(<-|=)|(list|structure)\()""")
_TABLES = (".csv", ".tsv", ".tab")
_FORMATS = f"Save the data as “CSV UTF-8”. In R, use write.csv, or\n{WRITE_JSON}"


class DataFile(NamedTuple):
    values: Data
    notes: Sequence[str] = ()
    """What was worked out in reading it, such as the coding of a column of text."""
    columns: Sequence[str] = ()
    """The header, if it is a table."""


def read_data(
    path: Path, programs: Sequence[Program] = (), known: Collection[str] = ()
) -> DataFile:
    """A table is read by the programs' declarations. `known` are the data given elsewhere."""
    text, suffix = read_text(path, limits.DATA_BYTES, _FORMATS), path.suffix.lower()
    start = _COMMENTS.sub("", text[:100_000]).lstrip()
    if suffix == ".json" or start.startswith(("{", "[")):
        return DataFile(parse_json(text, str(path)))
    if suffix not in _TABLES and _ASSIGNMENT.match(start) and not start.startswith("sep="):
        declared = {name for each in programs for name in each.syntax.declared("data")}
        return DataFile(*parse_dump(text, str(path), declared))
    return DataFile(*read_table(text, str(path), programs, known))
