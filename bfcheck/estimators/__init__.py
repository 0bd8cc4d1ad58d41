"""The ways to estimate each model's evidence. `inputs/methods.py` registers them by name."""

import pkgutil
from typing import TYPE_CHECKING

from bfcheck.inputs.methods import METHODS

if TYPE_CHECKING:
    from bfcheck.estimators.base import Estimator


def get_estimator(method: str) -> "Estimator":
    return pkgutil.resolve_name(f"{__name__}.{METHODS[method].estimator}")(method)
