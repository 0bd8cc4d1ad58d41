"""A user's simulator and data, made in memory so that thousands of audits can test them.

The model is a normal mean with ten observations. A faulty simulator keeps half of its draws, or
with a hole all but the 8% whose mean is nearest to 0.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bfcheck.inputs.schema import EstimatorKeys, Gate
from bfcheck.records.lint import Measured
from bfcheck.records.result import Check
from bfcheck.simulate.features import features_of
from bfcheck.verdict.checks.settled import settled_level
from bfcheck.verdict.own_data.agreement import MOST_RUNS, agreement, is_off, margin_for
from bfcheck.verdict.own_data.findings import OwnData
from bfcheck.verdict.own_data.standard import Standard
from bfcheck.verdict.simulator_draws import Features, Pair, compare_draws

_ROWS, _MCSE = 10, 0.01
_POOL = 100_000
"""Each audit takes its draws from this many, whose features are computed once."""


@dataclass(frozen=True)
class OwnInputs:
    fault: str | None = None
    """Of the second model's simulator."""
    has_accept: bool = False
    method: str = "bridge"
    error: float = 0.0
    """In the method's log Bayes factor of the user's data."""
    noise: float = 0.06


@lru_cache(maxsize=3)
def _pool(model: int, fault: str | None, has_accept: bool) -> list[Features | None]:
    rng = np.random.default_rng([model, has_accept, len(fault or "")])
    mu = model * rng.normal(size=round(_POOL / (0.92 if fault == "has a hole" else 0.5)))
    mu = np.abs(mu) if fault == "folds" else mu
    y = rng.normal(mu[:, np.newaxis], 1, (mu.size, _ROWS))
    unwanted = {
        "rejects by effect": -np.abs(y.mean(axis=1)) / y.std(axis=1),
        "rejects by SD": np.abs(y.std(axis=1) - 0.9),
        "has a hole": -np.abs(mu),
        "trims": np.abs(y - mu[:, np.newaxis]).max(axis=1),
    }.get(fault or "", rng.random(mu.size))
    return [
        features_of({"mu": mu[at]} if model else {}, {"y": y[at]}, ["y"])
        if not has_accept or y[at, 0] > -0.5
        else None
        for at in np.argsort(unwanted)[:_POOL]
    ]


class _Draws(NamedTuple):
    inputs: OwnInputs
    model: int
    rng: np.random.Generator

    def _sample(self, fault: str | None, count: int) -> list[Features | None]:
        pool = _pool(self.model, fault if self.model else None, self.inputs.has_accept)
        size = math.ceil(count / (0.6 if self.inputs.has_accept else 1))
        return [pool[at] for at in self.rng.choice(len(pool), size, replace=False)]

    def pairs(self, count: int) -> list[Pair]:
        return list(map(Pair, self._sample(self.inputs.fault, count), self._sample(None, count)))

    def own(self, count: int) -> list[Features]:
        return [each for each in self._sample(self.inputs.fault, count) if each]


def settled_checks(inputs: OwnInputs, gate: Gate, seed: int) -> tuple[list[Check], bool, OwnData]:
    """Also returns whether the simulator's draws agree, and what was found on the user's data."""
    rng, level = np.random.default_rng([32, seed]), settled_level(gate.alpha, 2)
    found = [compare_draws(f"H{at}", _Draws(inputs, at, rng), level) for at in (0, 1)]
    data = _own_data(inputs, gate, rng)
    checks = [*(each.check for each in found), *data.method_checks()]
    return checks, not any(each.difference for each in found), data


def _own_data(inputs: OwnInputs, gate: Gate, rng: np.random.Generator) -> OwnData:
    hook = {"function": "own.py:evidence"} if inputs.method == "function" else {}
    options, level = EstimatorKeys(method=inputs.method, **hook), settled_level(gate.alpha, 2)
    right, margin = (
        Measured(estimate=rng.normal(0, _MCSE), mcse=_MCSE),
        margin_for(options, gate.tolerance),
    )
    runs = [Measured(estimate=each) for each in rng.normal(inputs.error, inputs.noise, MOST_RUNS)]
    first = runs[: 4 if options.uses_densities else 1]
    runs = runs if is_off(first, right, margin) and not options.is_trained else first
    return OwnData(
        options,
        level,
        {"H1": runs[0]},
        standard=Standard(["H0", "H1"], {"H1": right}),
        agreements={"H1": agreement(runs, right, margin, gate.tolerance, level)},
    )
