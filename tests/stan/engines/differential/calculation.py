"""Statements that compute one number, and the places in a program where they can stand.

Stan gives the same number in every place, so one value from CmdStan serves them all. stanli has
separate code for data, for parameters, for branches and loops, and for generated quantities.
"""

import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tests.stan.engines.differential.variables import LONG, NAME, variable

_BY_ELEMENT = "for (i in 1:{count}(x)) sum_ += (1 + 0.37 * i) * {element};"
_WEIGHINGS = {
    "real": "sum_ = x;",
    "vector": _BY_ELEMENT.format(count="rows", element="x[i]"),
    "row_vector": _BY_ELEMENT.format(count="cols", element="1.1 * x[i]"),
    "matrix": "for (i in 1:rows(x)) for (j in 1:cols(x)) sum_ += (i + 0.29 * i * j * j) * x[i, j];",
}


def weighing(declared: str) -> list[str]:
    """Returns functions that sum a value of this type, with a different weight for each element."""
    commas, base = re.fullmatch(r"(?:array\[(,*)\] )?(\w+)", declared).groups()
    base = "real" if base == "int" else base
    if commas is None:
        return [f"real weighed({base} x) {{ real sum_ = 0; {_WEIGHINGS[base]} return sum_; }}"]
    inner = f"array[{commas[1:]}] {base}" if commas else base
    loop = _BY_ELEMENT.format(count="size", element=f"(i + {len(commas)}.3) * weighed(x[i])")
    outer = f"real weighed(array[{commas}] {base} x) {{ real sum_ = 0; {loop} return sum_; }}"
    return [*weighing(inner), outer]


PLACES = {
    "model": "model {{ {run} target += total; }}",
    "transformed data": "transformed data {{ {run} }} parameters {{ real gate; }} "
    "model {{ target += total; }}",
    "transformed parameters": "transformed parameters {{ {run} }} model {{ target += total; }}",
    "function": "model {{ target += placed{lp}({names}); }}",
    "branch": "model {{ real total = 0; if (gate > -5) {{ {statements} }} target += total; }}",
    "while": "model {{ real total = 0; real left = gate; "
    "while (left < 0.5) {{ {statements} left += 1; }} target += total; }}",
    "long loop": f"model {{{{ for (pass in 1:{LONG}) "
    "{{ {run} target += total * (pass == 7); }} }}",
    "generated quantities": "generated quantities {{ {run} }}",
    "random branch": "generated quantities {{ real total = 0; "
    "if (uniform_rng(0, 1) > -5) {{ {statements} }} }}",
}


@dataclass(frozen=True)
class Calculation:
    statements: str
    """They add to `total`, or to the target."""
    functions: str = ""
    """Their names start with `own`."""
    weighed: tuple[str, ...] = ()
    """The types of the values that the statements pass to `weighed`."""

    def __str__(self) -> str:
        return f"{self.functions} {self.statements}".strip()

    @property
    def key(self) -> str:
        return f"{zlib.crc32(str(self).encode()):08x}"

    @cached_property
    def values(self) -> dict[str, np.ndarray]:
        names = sorted({each[0] for each in NAME.finditer(self.statements)})
        return {name: np.asarray(variable(name.removesuffix("d") + "d").value) for name in names}

    @property
    def reals(self) -> list[str]:
        """The variables that can be parameters. A name that ends in `d` is always data."""
        return [x for x, value in self.values.items() if value.dtype == float and x[-1] != "d"]

    @property
    def uses_target(self) -> bool:
        return bool(re.search(r"\btarget\b|_lp\(", self.statements))

    @property
    def uses_jacobian(self) -> bool:
        """Then it can stand only in `transformed parameters`."""
        return "_jacobian(" in self.statements

    @property
    def definitions(self) -> list[str]:
        return list(dict.fromkeys(each for kind in self.weighed for each in weighing(kind)))

    def text(self, place: str, parameters: Collection[str]) -> str:
        """Returns a program that has these variables as parameters, and the others as data."""
        place = "transformed parameters" if self.uses_jacobian else place
        run, lp = f"real total = 0; {{ {self.statements} }}", "_lp" if self.uses_target else ""
        functions = [*self.definitions, self.functions]
        if place == "function":
            arguments = ", ".join(map(_argument, self.values))
            functions.append(f"real placed{lp}({arguments}) {{ {run} return total; }}")
        data = " ".join(declaration(name) for name in self.values if name not in parameters)
        blocks = [f"functions {{ {' '.join(functions)} }}", f"data {{ {data} }}"]
        if place != "transformed data":
            blocks.append(f"parameters {{ real gate; {' '.join(map(declaration, parameters))} }}")
        names = ", ".join(self.values)
        return "\n".join(
            [*blocks, PLACES[place].format(run=run, statements=self.statements, lp=lp, names=names)]
        )


def value_of(expression: str, declared: str = "real", functions: str = "") -> Calculation:
    if declared in ("int", "real"):
        return Calculation(f"total += {expression};", functions)
    return Calculation(f"total += weighed({expression});", functions, (declared,))


def declaration(name: str) -> str:
    """Declares it without constraints, so that a parameter adds no Jacobian."""
    declared = re.sub(r"<.*>", "", variable(name.removesuffix("d") + "d").type)
    declared = re.sub(r"simplex|ordered", "vector", declared)
    return re.sub(r"(co\w+_matrix|cholesky\w+)\[3\]", "matrix[3, 3]", declared) + f" {name};"


def type_of(name: str) -> str:
    return unsized(declaration(name).rpartition(" ")[0])


def unsized(sized: str) -> str:
    """Returns a type as a signature writes it."""
    return re.sub(r"\d+|(?<=,) ", "", re.sub(r"(vector|matrix)\[.*?\]", r"\1", sized))


def _argument(name: str) -> str:
    return f"{'data ' if name[-1] == 'd' else ''}{type_of(name)} {name}"
