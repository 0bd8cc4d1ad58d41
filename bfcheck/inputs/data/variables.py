"""Takes in data that are named variables and no table. Their labels are coded as a table's are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bfcheck.inputs.data.cells import ColumnReader
from bfcheck.inputs.data.coding import Coder
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.questions import answer_for
from bfcheck.inputs.data.roles import coded_together, role_of
from bfcheck.inputs.files import as_data
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn, as_cells


def read_variables(
    values: Mapping[str, Any], intake: Intake, levels: Mapping[str, Sequence[str]] | None = None
) -> None:
    """`levels` are those of each factor."""
    levels, usages, data = levels or {}, intake.usages, as_data(values)
    for name, value in data.items():
        intake.give(name, value)
    vectors = [x for x, each in usages.declared.items() if len(each.dims) == 1 and x in data]
    for names in coded_together(vectors, usages):
        has_labels = any(
            name in levels or _is_text(data[name]) or answer_for(intake.answers.levels, name)
            for name in names
        )
        if has_labels and all(_is_text(data[x]) or _is_vector(data[x]) for x in names):
            role, columns = role_of(names, usages, vectors), {}
            for name in names:
                declared = {each: each for each in levels.get(name, ())}
                stored = StoredColumn(name, as_cells(values[name]), declared)
                sheet = Sheet.of_columns(intake.file, [stored])
                columns[name] = ColumnReader(sheet, 0, name, intake.answers).read(role)
            Coder(columns, role, intake).code()


def _is_text(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, str) for x in value)


def _is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and bool(value.size)
