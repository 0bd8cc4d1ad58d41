"""Refuse data whose shape or design differs from the one that a network was trained on."""

from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.layout import (
    ArrayTable,
    DataSet,
    Layout,
    digest,
    numbers,
    refuse_nan,
)

_RETRAIN = "A network holds only for the design it was trained on: simulate with these data fixed."


def check_shape(layout: Layout, data: DataSet) -> None:
    """Raise `InputError` unless `data`, which holds fixed and observed variables, fits `layout`."""
    for variable in layout.variables:
        values = numbers(data, variable.name)
        refuse_other_shape(variable.name, values.shape, variable.shape)
        refuse_nan(variable.name, values)
    for table in layout.tables:
        _refuse_uneven_rows(table, data)
        design = [numbers(data, variable.name) for variable in table.design]
        if digest(design, any_row_order=layout.inputs == "exchangeable") != table.design_digest:
            names = ", ".join(f"`{variable.name}`" for variable in table.design)
            raise InputError(f"The design ({names}) differs from training.", fix=_RETRAIN)
    for constant in layout.constants:
        if constant.name in data:
            values = numbers(data, constant.name)
            refuse_other_shape(constant.name, values.shape, constant.shape)
            if digest([values], any_row_order=False) != constant.digest:
                raise InputError(f"`{constant.name}` differs from training.", fix=_RETRAIN)


def refuse_other_shape(name: str, shape: tuple[int, ...], trained: tuple[int | None, ...]) -> None:
    """Raise `InputError` unless `shape` is `trained`, in which None stands for any length."""
    if len(shape) != len(trained) or any(
        expected not in (None, length) for length, expected in zip(shape, trained, strict=True)
    ):
        raise InputError(
            f"`{name}` has shape {shape}, but the network is trained on shape "
            f"{str(trained).replace('None', 'any')}.",
            fix="Simulate data of the same shape as the observed data.",
        )


def _refuse_uneven_rows(table: ArrayTable, data: DataSet) -> None:
    first, *others = (variable.name for variable in table.variables)
    rows = len(numbers(data, first))
    for name in others:
        if (length := len(numbers(data, name))) != rows:
            why = f"`{name}` has {length} rows and `{first}` has {rows}."
            fix = "They had equally many in every simulation, so the data must too."
            raise InputError(why, fix=fix)
