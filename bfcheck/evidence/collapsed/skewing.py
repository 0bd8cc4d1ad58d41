"""Skews standard normal values, each by a smooth map that keeps its mean.

Few binary trials skew each subject's effect a little. Over hundreds of subjects, a proposal that
ignored this would leave hardly any effective draws.
"""

import numpy as np

from bfcheck.base.arrays import Floats

_BEND = 3.0
"""The map is about quadratic within this distance of 0, and linear beyond."""
_MEAN = 3.15548
"""That of sqrt(_BEND² + x²) for a standard normal x."""
_MOST = 0.7


def _tilts(third: Floats) -> Floats:
    return (third * _MEAN / 3).clip(-_MOST, _MOST)


def skewed(normal: Floats, third: Floats) -> Floats:
    """`third` is the third derivative that the log density is to have."""
    return normal + _tilts(third) * (np.sqrt(_BEND**2 + normal**2) - _MEAN)


def unskewed(values: Floats, third: Floats) -> Floats:
    tilts = _tilts(third)
    shifted, squeeze = values + tilts * _MEAN, 1 - tilts**2
    return (shifted - tilts * np.sqrt(shifted**2 + _BEND**2 * squeeze)) / squeeze


def log_stretch(normal: Floats, third: Floats) -> Floats:
    """Returns the map's log Jacobian for each row."""
    return np.log1p(_tilts(third) * normal / np.sqrt(_BEND**2 + normal**2)).sum(axis=1)
