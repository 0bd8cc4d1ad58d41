"""Type names for the arrays that every layer passes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Data = dict[str, Any]
"""A data set: each name holds a number or an array."""
Variables = dict[str, Floats]
"""Draws of each variable by name. The first axis of each array runs over the draws."""
