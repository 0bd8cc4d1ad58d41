"""The columns of a brms model's design matrices, and the space that they span."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats


def _place(name: str, data: Mapping[str, Any]) -> tuple[str, int] | None:
    """Returns the matrix and the column of a coefficient, which is named as `b.2` or `b[2]`."""
    if not (match := re.fullmatch(r"b(s?(?:_\w+)?)[.\[](\d+)\]?", name)):
        return None
    suffix, shape = match[1], np.shape(data.get(f"X{match[1]}", []))
    # Centring takes the intercept's column out of the coefficients.
    width = shape[1] if len(shape) == 2 else 0
    column = width - int(data.get(f"Kc{suffix}", width)) + int(match[2]) - 1
    return (f"X{suffix}", column) if 0 <= column < width else None


def column_of(name: str, data: Mapping[str, Any]) -> Floats | None:
    """Returns the predictor of a population-level coefficient."""
    place = _place(name, data)
    return np.asarray(data[place[0]], float)[:, place[1]] if place else None


def rank_of(design: Floats) -> int:
    """It does not depend on the columns' units."""
    scaled = design / np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    return int(np.linalg.matrix_rank(scaled, tol=1e-8)) if design.size else 0


def added_rank(coefficients: Sequence[str], data: Mapping[str, Any]) -> int:
    """Returns how many of these coefficients the other columns cannot stand in for."""
    places = [_place(each, data) for each in coefficients]
    added = places.count(None)
    for name in {each[0] for each in places if each}:
        design = np.asarray(data[name], float)
        own = [each[1] for each in places if each and each[0] == name]
        added += rank_of(design) - rank_of(np.delete(design, own, axis=1))
    return added
