"""One model fitted to one data set, and bridge-sampled."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bfcheck import limits
from bfcheck.arrays import Variables
from bfcheck.engines.base import BoundModel, Chains
from bfcheck.errors import FitError
from bfcheck.evidence.bridge import bridge, diagnose
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.runner.recipes import Recipe
from bfcheck.runner.session import Session
from bfcheck.runner.versions import engine_identity
from bfcheck.source.data import conform
from bfcheck.source.program import Program
from bfcheck.store import cache
from bfcheck.store.keys import content_key

_FEWEST_KEPT, _MOST_KEPT = 10, 100


@dataclass(frozen=True)
class Fit:
    evidence: Evidence
    draws: Variables
    """Thinned, with the log density as `lp__`."""
    notes: list[str] = field(default_factory=list)


def cached_fit(
    session: Session,
    program: Program,
    data: Mapping[str, Any],
    recipe: Recipe,
    seed: int,
    doing: str,
    seconds: float,
) -> Fit:
    key = content_key(
        engine_identity(session.audit.spec.engine), program, conform(program, data), recipe, seed
    )
    if stored := cache.load("fits", key):
        return _unpack(stored)
    fit = fit_model(session.bind(program, data, seed, doing, seconds), recipe, seed)
    cache.save("fits", key, _pack(fit))
    return fit


def fit_model(model: BoundModel, recipe: Recipe, seed: int) -> Fit:
    """Longer chains repeat the shorter ones, so drawing more never hides a mode that was seen."""
    settings = recipe.settings
    while True:
        chains = model.sample(settings)
        diagnostics, effective = diagnose(
            chains.points, chains.log_density, chains.divergences, chains.treedepth_hits
        )
        evidence = Evidence(estimate=math.nan)
        _check_agreement(model, chains)
        if recipe.method:
            rng = np.random.default_rng(seed)
            evidence = bridge(
                chains.points,
                chains.log_density,
                model.log_density,
                rng,
                warp=recipe.method == "warp3",
            )
        evidence = evidence.model_copy(update={"diagnostics": diagnostics})
        if not (draws := _more_draws(evidence, recipe, chains.points.shape[2])):
            break
        settings = replace(settings, draws=draws)
    total = chains.log_density.size
    # Half the effective sample size leaves no correlation that the rank tests could see.
    kept = min(recipe.kept or int(np.clip(effective / 2, _FEWEST_KEPT, _MOST_KEPT)), total)
    positions = (np.arange(1, kept + 1) * total) // kept - 1
    variables = chains.variables(positions) | {JOINT_DENSITY: chains.log_density.ravel()[positions]}
    return Fit(evidence, variables, model.notes)


def _more_draws(evidence: Evidence, recipe: Recipe, dimension: int) -> int | None:
    fit = evidence.diagnostics
    if not recipe.target_mcse or not evidence.mcse or not fit:
        return None
    most = min(
        recipe.most_draws,
        limits.ITERATIONS,
        limits.DRAWS_TIMES_PARAMETERS // (fit.chains * dimension),
    )
    shortfall = (evidence.mcse / recipe.target_mcse) ** 2
    if fit.draws >= most or (shortfall <= 1 and not fit.is_unmixed):
        return None
    if recipe.gives_up and fit.draws * shortfall > 2 * most and not fit.is_unmixed:
        return None
    if fit.is_unmixed and fit.draws >= 4 * recipe.settings.draws:
        return None  # Chains that still disagree will not be reconciled by more draws.
    return min(
        most, math.ceil(fit.draws * np.clip(1.2 * shortfall, 2, 4 if fit.is_unmixed else 16))
    )


def _check_agreement(model: BoundModel, chains: Chains) -> None:
    """The bridge takes the draws' densities from the sampler and the rest from `log_density`."""
    if not np.allclose(
        model.log_density(chains.points[:, -1]), chains.log_density[:, -1], rtol=1e-8, atol=1e-6
    ):
        raise FitError(
            "the sampler and the density disagree at the same point; check `bfcheck doctor`"
        )


def _pack(fit: Fit) -> dict[str, Any]:
    header = {
        "evidence": fit.evidence.model_dump_json(),
        "notes": fit.notes,
        "shapes": {name: values.shape for name, values in fit.draws.items()},
    }
    values = np.concatenate([values.ravel() for values in fit.draws.values()])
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
    return Fit(Evidence.model_validate_json(header["evidence"]), draws, header["notes"])
