"""One model fitted to one data set, and the cache of such fits."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from bfcheck.base import cache
from bfcheck.base.arrays import Variables
from bfcheck.estimators.exact_draw import ChainStart, tested_from
from bfcheck.estimators.posterior import Posterior
from bfcheck.models.problem import Problem
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.store.keys import content_key
from bfcheck.store.versions import engine_identity

_FEWEST_KEPT, _MOST_KEPT = 10, 100
_SHARED = "shared "


class ModelEstimator(Protocol):
    """Estimates one model's evidence. Its `repr` is part of the key of a cached fit."""

    def estimate_model(self, problem: Problem) -> Posterior: ...


@dataclass(frozen=True)
class Fit:
    """What is kept of a `Posterior`."""

    evidence: Evidence
    draws: Variables
    """The thinned draws, with the log density as `lp__`."""
    notes: list[str]
    shared: Variables = field(default_factory=dict)


@dataclass(frozen=True)
class FitJob:
    """A fit that is yet to be made. Any process can make it, with no audit open."""

    problem: Problem
    estimator: ModelEstimator
    kept: int | None = None
    """How many draws to keep. The default is as many as are effectively independent."""
    start: ChainStart | None = None
    """Where to start the chain that tests the finished fit."""

    def fit(self) -> Fit:
        posterior = self.estimator.estimate_model(self.problem)
        chains, total = posterior.chains, posterior.chains.log_density.size
        # Half the effective sample size leaves no correlation that the rank tests could see.
        independent = int(np.clip(posterior.effective_size / 2, _FEWEST_KEPT, _MOST_KEPT))
        kept = min(self.kept or independent, total)
        positions = (np.arange(1, kept + 1) * total) // kept - 1
        draws = chains.variables(positions) | {JOINT_DENSITY: chains.log_density.ravel()[positions]}
        evidence = posterior.evidence
        if self.start:
            evidence = tested_from(self.start, posterior, self.problem)
        return Fit(evidence, draws, posterior.model.notes, posterior.shared)

    def cached_fit(self) -> Fit:
        """Returns what `fit` would, from the cache if this fit has been made before."""
        problem, model = self.problem, self.problem.model
        read = {name: problem.data.get(name) for name in model.data_names}
        how = (repr(self.estimator), problem.sampler, self.kept, self.start)
        key = content_key(engine_identity(model.engine), model.digest, read, how, problem.seed)
        if stored := cache.load("fits", key):
            return _unpack(stored)
        fit = self.fit()
        cache.save("fits", key, _pack(fit))
        return fit


def _pack(fit: Fit) -> dict[str, Any]:
    arrays = fit.draws | {f"{_SHARED}{name}": each for name, each in fit.shared.items()}
    header = {
        "evidence": fit.evidence.model_dump_json(),
        "notes": fit.notes,
        "shapes": {name: values.shape for name, values in arrays.items()},
        "shared": list(fit.shared),
    }
    values = np.concatenate([values.ravel() for values in arrays.values()])
    return {"header": np.array(json.dumps(header).encode()), "values": values}


def _unpack(stored: dict[str, Any]) -> Fit:
    header = json.loads(stored["header"].item())
    parts = np.split(
        stored["values"], np.cumsum([math.prod(shape) for shape in header["shapes"].values()])
    )
    draws = {
        name: part.reshape(shape)
        for (name, shape), part in zip(header["shapes"].items(), parts, strict=False)
    }
    shared = {name: draws.pop(f"{_SHARED}{name}") for name in header["shared"]}
    return Fit(Evidence.model_validate_json(header["evidence"]), draws, header["notes"], shared)
