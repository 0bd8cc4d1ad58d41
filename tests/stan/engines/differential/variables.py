"""The variables that the forms use. A name says what it is, so a form needs no declarations.

`p2v` is a kind (positive), a number that tells it from others, and a shape (vector). It is a
parameter, and `p2vd` is data.
"""

import re
import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

KINDS = {
    "r": ("", lambda x: x),
    "p": ("<lower=0>", np.exp),
    "u": ("<lower=0, upper=1>", expit),
    "t": ("<lower=0, upper=0.2>", lambda x: 0.2 * expit(x)),
    "l": ("<upper=-1>", lambda x: -1 - np.exp(x)),
    "h": ("<lower=3>", lambda x: 3 + np.exp(x)),
    "w": ("", lambda x: 5 * x),
    "g": ("<lower=-0.3, upper=0>", lambda x: -0.3 * expit(x)),
}
INTEGERS = {"b": (0, 1), "c": (1, 3), "k": (1, 4), "n": (6, 9), "j": (-9, 5)}
# The engine treats a long loop otherwise than a short one.
LONG = 48
SHAPES = {
    "": ("real{}", ()),
    "v": ("vector{}[3]", (3,)),
    "r": ("row_vector{}[3]", (3,)),
    "a": ("array[3] real{}", (3,)),
    "w": (f"vector{{}}[{LONG}]", (LONG,)),
    "m": ("matrix{}[3, 3]", (3, 3)),
    "x": (f"matrix{{}}[{LONG}, 3]", (LONG, 3)),
    "s": ("array[2] vector{}[3]", (2, 3)),
    "e": ("vector{}[0]", (0,)),
    "o": ("vector{}[1]", (1,)),
    "y": ("vector{}[2]", (2,)),
    "n": ("matrix{}[2, 3]", (2, 3)),
    "t": ("matrix{}[3, 2]", (3, 2)),
    "q": ("array[2] row_vector{}[3]", (2, 3)),
    "z": ("array[4] matrix{}[2, 3]", (4, 2, 3)),
    "b": ("array[2, 3] real{}", (2, 3)),
    "c": ("array[4, 2, 3] real{}", (4, 2, 3)),
    "u": ("array[4, 2] vector{}[3]", (4, 2, 3)),
}
_COVARIANCE = np.array([[2, 0.3, -0.4], [0.3, 1.5, 0.2], [-0.4, 0.2, 0.8]])
_CORRELATION = np.array([[1, 0.3, -0.4], [0.3, 1, 0.2], [-0.4, 0.2, 1]])
STRUCTURED = {
    "shares": ("simplex[3]", 2, [0.2, 0.5, 0.3]),
    "cuts": ("ordered[2]", 2, [-0.5, 0.9]),
    "Cov": ("cov_matrix[3]", 6, _COVARIANCE),
    "Scale": ("cov_matrix[3]", 6, _COVARIANCE[::-1, ::-1]),
    "Lcov": ("cholesky_factor_cov[3]", 6, np.linalg.cholesky(_COVARIANCE)),
    "Lscale": ("cholesky_factor_cov[3]", 6, np.linalg.cholesky(_COVARIANCE[::-1, ::-1])),
    "Corr": ("corr_matrix[3]", 3, _CORRELATION),
    "Lcorr": ("cholesky_factor_corr[3]", 3, np.linalg.cholesky(_CORRELATION)),
}
"""The type, the number of unconstrained coordinates, and the value as data."""
NAME = re.compile(rf"\b(?:([a-z])\d([{''.join(SHAPES)}]?)|({'|'.join(STRUCTURED)}))(d?)\b")


class Variable(NamedTuple):
    name: str
    block: str
    type: str
    coordinates: int = 0
    value: object = None
    """The value of data, or the expression that gives a transformed parameter."""


def spread(seed: str, size: int) -> np.ndarray:
    """Returns arbitrary numbers within ±0.9 that no version of NumPy changes."""
    hashes = [zlib.crc32(f"{at * at} {seed} {at}".encode()) for at in range(size)]
    return (np.array(hashes) % 1799 - 899.5) / 1000


@cache
def variable(name: str) -> Variable:
    kind, shape, structured, is_data = NAME.fullmatch(name).groups()
    if structured:
        declared, coordinates, value = STRUCTURED[structured]
    else:
        template, dims = SHAPES[shape]
        coordinates = int(np.prod(dims))
        raw = spread(name, coordinates).reshape(dims)
        if kind in INTEGERS:
            low, high = INTEGERS[kind]
            value = (low + (raw + 0.9) / 1.8 * (high - low + 1)).astype(int)
            declared = f"array{list(dims)} int" if dims else "int"
        else:
            declared, value = template.format(KINDS[kind][0]), KINDS[kind][1](raw).round(3)
    if is_data:
        return Variable(name, "data", declared, value=value)
    return Variable(name, "parameters", declared, coordinates)


def variables_in(text: str) -> list[Variable]:
    return [variable(name) for name in sorted({each[0] for each in NAME.finditer(text)})]
