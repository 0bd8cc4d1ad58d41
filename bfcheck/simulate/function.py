"""A simulator written in Python."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bfcheck.base.errors import suggest
from bfcheck.inputs.files import as_data
from bfcheck.inputs.hooks import Hook
from bfcheck.simulate.base import Draw, named_values
from bfcheck.simulate.plan import Plan

_KEYS = ("data", "parameters", "log_density")
_FORM = 'Return {"data": {...}}, with "parameters" and "log_density" beside it if you have them.'


class FunctionSimulator:
    def __init__(self, plan: Plan, hook: Hook) -> None:
        self._models = plan.models
        self._hook = hook

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        candidate = self._models[model]
        while True:
            yield self._read(model, self._hook(candidate.name, as_data(candidate.data), rng))

    def _read(self, model: int, given: Any) -> Draw:
        hook = self._hook
        if not isinstance(given, Mapping) or "data" not in given:
            is_mapping = isinstance(given, Mapping)
            shown = f"the keys {list(given)}" if is_mapping else f"a {type(given).__name__}"
            raise hook.error(f"returned {shown}", _FORM)
        for key in given:
            if key not in _KEYS:
                raise hook.error(
                    f"returned the unknown key `{key}`", suggest(str(key), _KEYS) or _FORM
                )
        log_density = given.get("log_density")
        if log_density is not None:
            try:
                log_density = float(np.asarray(log_density).item())
            except (TypeError, ValueError):
                raise hook.error(
                    "returned a `log_density` that is not one number", "Sum it."
                ) from None
        parameters = named_values(hook, given.get("parameters") or {}, "`parameters`")
        return Draw(model, named_values(hook, given["data"], "`data`"), parameters, log_density)
