"""The names of a model's unconstrained coordinates, such as `b.2.1`."""

from collections.abc import Iterable
from typing import SupportsInt


def coordinate_of(parameter: str, position: Iterable[SupportsInt]) -> str:
    """A position is counted from 0."""
    return ".".join([parameter, *(str(int(each) + 1) for each in position)])


def position_of(coordinate: str) -> tuple[int, ...]:
    return tuple(int(each) - 1 for each in coordinate.split(".")[1:])


def parameter_of(coordinate: str) -> str:
    return coordinate.replace(":", ".").partition(".")[0]


def element_of(coordinate: str) -> str:
    """Returns a coordinate such as `b.2.1` as Stan writes it, `b[2, 1]`."""
    name, *indices = coordinate.split(".")
    return f"{name}[{', '.join(indices)}]" if indices else name
