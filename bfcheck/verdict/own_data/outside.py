"""Finds how the user's data lie outside the simulated ones, of which alone an audit speaks."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.records.lint import Measured
from bfcheck.records.study import Study
from bfcheck.records.wording import bayes_factor_text

_FEWEST, _MOST_VARIABLES = 20, 10
_SLACK = 0.25
"""Typical data may pass the simulations' range by this share of their interquartile range."""


def summaries_of(generated: Data) -> dict[str, float]:
    """Returns the mean and the SD of each variable, by words such as "the mean of `y`"."""
    found = {}
    for name in sorted(generated)[:_MOST_VARIABLES]:
        with suppress(TypeError, ValueError), np.errstate(all="ignore"):
            values = np.asarray(generated[name], float)
            values = values[np.isfinite(values)]
            if values.size > 1:
                found[f"the mean of `{name}`"] = float(values.mean())
                found[f"the SD of `{name}`"] = float(values.std(ddof=1))
            elif values.size:
                found[f"`{name}`"] = values.item()
    return found


def outside_simulations(
    study: Study, summaries: Mapping[str, float], log_bf: Mapping[str, Measured]
) -> str | None:
    """Returns a sentence, if some summary or Bayes factor is beyond all simulated ones."""
    if not (ways := list(_ways(study, summaries, log_bf))):
        return None
    return f"Your data lie outside the simulated ones: {'; '.join(ways[:2])}."


def _ways(
    study: Study, summaries: Mapping[str, float], log_bf: Mapping[str, Measured]
) -> Iterator[str]:
    for title, own in summaries.items():
        simulated = study.summaries.get(title, np.zeros(0))[: len(study)]
        # A small SD is as far out as a large one.
        scale = (lambda x: np.log(x + 1e-300)) if title.startswith("the SD") else np.asarray
        if _is_outside(float(scale(own)), scale(simulated)):
            ends = np.nanmin(simulated), np.nanmax(simulated)
            yield f"{title} is {own:.3g}, and in the simulations {ends[0]:.3g} to {ends[1]:.3g}"
    for name, each in log_bf.items():
        simulated = study.log_bf(study.design.models.index(name))
        if _is_outside(each.estimate, simulated):
            value, low, high = (
                bayes_factor_text(float(x), 2)
                for x in (each.estimate, np.nanmin(simulated), np.nanmax(simulated))
            )
            yield f"the BF of {name} is {value}, and in the simulations {low} to {high}"


def _is_outside(value: float, simulated: Floats) -> bool:
    known = simulated[~np.isnan(simulated)].clip(-1e100, 1e100)
    if known.size < _FEWEST or math.isnan(value):
        return False
    least, lower, upper, most = np.quantile(known, [0, 0.25, 0.75, 1])
    slack = _SLACK * (upper - lower) + 1e-6 * (1 + abs(value))
    return not least - slack <= np.clip(value, -1e100, 1e100) <= most + slack
