"""CmdStan's values for the calculations. After changing one, store them again with

    python -m tests.stan.engines.differential.calculated

All their variables are data, which compiles fastest, and a parameter picks the calculation.
"""

import re
from collections.abc import Sequence

import numpy as np

from bfcheck.stan.engines import cmdstan_methods
from bfcheck.stan.engines.json_data import dump_data
from tests.helpers import DATA
from tests.stan.engines.differential.calculation import Calculation, declaration, weighing
from tests.stan.engines.differential.catalogue import CALCULATIONS
from tests.stan.engines.differential.reference import executable_of

STORED = DATA / "cmdstan_calculations.npz"

# CmdStan 2.39 rounds these functions of an array of integers towards 0, so it is given reals.
_OF_INTEGERS = re.compile(
    r"\b(a?(?:sin|cos|tan)|(?:sin|cos|tan)h|exp|log|log10|sqrt|inv(?:_\w+)?)\(([jkb]1a)\)"
)


def stored() -> dict[str, float]:
    """Returns the value for each calculation's key. It is NaN where Stan rejects the values."""
    with np.load(STORED) as file:
        return dict(zip(file["keys"].astype(str), file["values"], strict=True))


def computed(calculations: Sequence[Calculation]) -> dict[str, float]:
    data = {name: value for each in calculations for name, value in each.values.items()}
    executable = executable_of(_program(calculations, sorted(data)))
    points = np.arange(len(calculations), dtype=float)[:, np.newaxis]
    rows = cmdstan_methods.batch_log_prob(executable, dump_data(data), 1, points)
    return {each.key: row[0] for each, row in zip(calculations, rows, strict=True)}


def _program(calculations: Sequence[Calculation], names: Sequence[str]) -> str:
    functions, weighings = {}, dict.fromkeys(weighing("real"))
    transformed, model = [], []
    for number, each in enumerate(calculations):
        own = f"own{functions.setdefault(each.functions, len(functions))}"
        # In C++, a result with one element may be a vector and a row vector at once.
        weighed = "weighed_rows" if "row_vector" in each.weighed else "weighed"
        weighings |= {text.replace("weighed", weighed): None for text in each.definitions}
        statements = each.statements.replace("own", own).replace("weighed", weighed)
        statements = _OF_INTEGERS.sub(r"\1(to_array_1d(to_vector(\2)))", statements)
        block = transformed if each.uses_jacobian else model
        block.append(f"if (picked == {number}) {{ {statements} }}")
    return "\n".join(
        [
            "functions {",
            # In C++, some functions of integers give integers where Stan's types say reals.
            *(text.replace("] real x", "] int x") for text in weighing("array[,] real")[1:]),
            *weighings,
            *(text.replace("own", f"own{at}") for text, at in functions.items()),
            "} data {",
            *map(declaration, names),
            "} parameters { real picked; } transformed parameters { real constrained = 0;",
            "{ real total = 0;",
            *transformed,
            "constrained = total; } } model { real total = constrained;",
            *model,
            "target += total; }",
        ]
    )


if __name__ == "__main__":
    found = {key: x for group in CALCULATIONS.values() for key, x in computed(group).items()}
    np.savez_compressed(STORED, keys=np.array(list(found), "S"), values=list(found.values()))
