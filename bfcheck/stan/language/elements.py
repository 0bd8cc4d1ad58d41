"""A container that is written out element by element, as `[b_1, b_2]'` is."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from bfcheck.stan.language.expressions import Collection, Expression, Name
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration


def literal_of(
    declaration: Declaration,
    shape: Sequence[int],
    elements: Mapping[tuple[int, ...], str],
    start: tuple[int, ...] = (),
) -> str:
    """`elements` are by their positions, counted from 0."""
    if len(start) == len(shape):
        return elements[start]
    parts = (
        literal_of(declaration, shape, elements, (*start, x)) for x in range(shape[len(start)])
    )
    items = ", ".join(parts)
    if len(start) < len(declaration.array_dims):
        return f"{{{items}}}"
    return f"[{items}]'" if declaration.type.base == "vector" else f"[{items}]"


@lru_cache(maxsize=64)
def gathered_scalars(program: Program) -> dict[str, str]:
    """Returns the coordinate that each scalar stands for, as `b_1` does for `b.1`."""
    return {
        name: coordinate
        for each in program.syntax.declared("transformed parameters").values()
        if each.value and each.dims
        for name, coordinate in _names_in(each.value, each.name)
        if name.rstrip("x") == coordinate.replace(".", "_")
    }


def _names_in(value: Expression, coordinate: str) -> Iterator[tuple[str, str]]:
    value = value.operands[0] if value.label == "'" else value
    if isinstance(value, Name):
        yield value.label, coordinate
    elif isinstance(value, Collection):
        for at, each in enumerate(value.operands, 1):
            yield from _names_in(each, f"{coordinate}.{at}")
