"""One way to write a statement, and the small program in which it stands alone."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tests.stan.engines.differential.variables import Variable, spread, variables_in

BLOCKS = ("data", "parameters", "transformed parameters")


@dataclass(frozen=True)
class Form:
    model: str
    functions: str = ""
    """Their names start with `own`."""
    declared: tuple[Variable, ...] = ()
    """Variables besides those whose names say what they are."""

    def __str__(self) -> str:
        declarations = (declaration(each) for each in self.declared)
        return " ".join(filter(None, [self.functions, *declarations, self.model]))

    @property
    def key(self) -> str:
        return f"{zlib.crc32(str(self).encode()):08x}"

    @cached_property
    def variables(self) -> list[Variable]:
        # A program with no parameters has no gradient, and CmdStan gives it no density.
        named = variables_in(str(self))
        has_parameters = any(each.coordinates for each in (*named, *self.declared))
        return [*named, *([] if has_parameters else variables_in("r1")), *self.declared]

    @property
    def data(self) -> dict[str, object]:
        return {each.name: each.value for each in self.variables if each.block == "data"}

    @property
    def text(self) -> str:
        blocks = [
            f"{block} {{ {' '.join(declaration(v) for v in self.variables if v.block == block)} }}"
            for block in BLOCKS
        ]
        return "\n".join(
            [f"functions {{ {self.functions} }}", *blocks, f"model {{ {self.model} }}"]
        )

    @property
    def points(self) -> np.ndarray:
        """A point inside every limit that the forms set, and one that is often outside."""
        size = sum(each.coordinates for each in self.variables)
        return np.array([spread("near", size), 2.5 * spread("far", size)])


def declaration(variable: Variable) -> str:
    value = f" = {variable.value}" if variable.block == "transformed parameters" else ""
    return f"{variable.type} {variable.name}{value};"


def slope(gradients: np.ndarray) -> np.ndarray:
    """Returns the slope in one arbitrary direction, which an error in any coordinate changes."""
    return gradients @ (1 + spread("direction", gradients.shape[-1]))
