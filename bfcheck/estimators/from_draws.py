"""Bridge sampling of draws that the user already has."""

import re
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.arrays import Data, Floats
from bfcheck.errors import InputError
from bfcheck.evidence.bridge import LogDensity, bridge, diagnose
from bfcheck.evidence.stationarity import p_value_of_draws
from bfcheck.models.engines.base import by_variable
from bfcheck.models.source.loading import load_program
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.spec.files import as_data, missing_file_hint, read_data

_GIVE_OWN_INPUTS = "Give the fit's own program and data."
_EXACT_DRAWS = "`save_diagnostics=True, sig_figs=18`"
_FEWEST_DRAWS = 20
_STATIONARITY_LEVEL = 1e-4
_OTHER_DENSITY = (
    "the draws cannot have come from this density. Check that both are on the same scale, with "
    "the same data, order of parameters and Jacobian"
)
_LARGEST_DISAGREEMENT = 0.02
"""How far a fit's `lp__` may stray from the density here, given that CmdStan rounds its output."""


def _estimate(
    points: Floats, values: Floats, density: LogDensity, method: str, seed: int, divergences: int
) -> Evidence:
    if method not in ("bridge", "warp3"):
        raise InputError(f"there is no method `{method}`", fix="Choose `bridge` or `warp3`.")
    # Not the plain seed, whose normal variates may be the very ones that made the user's draws.
    rng = np.random.default_rng([seed, 0xB41D6E])
    evidence = bridge(points, values, density, rng, warp=method == "warp3")
    return evidence.model_copy(update={"diagnostics": diagnose(points, values, divergences)[0]})


def bridge_draws(
    draws: Any, log_density: Callable[[Any], Any], *, vectorized: bool, method: str, seed: int
) -> Evidence:
    points = np.asarray(draws, dtype=float)
    shape = points.shape
    points = points[:, np.newaxis] if points.ndim == 1 else points
    points = points[np.newaxis] if points.ndim == 2 else points
    if points.ndim != 3 or points.shape[1] < _FEWEST_DRAWS or not np.isfinite(points).all():
        fix = (
            f"Give finite numbers as (chains, draws, parameters), with at least {_FEWEST_DRAWS} "
            "draws."
        )
        raise InputError(f"these draws, of shape {shape}, cannot be used", fix=fix)

    def at_one(point: Floats) -> Any:
        try:
            return log_density(point)
        except (ValueError, ArithmeticError):
            return -np.inf

    def at_many(rows: Floats, one: Callable[[Floats], Any] = at_one) -> Floats:
        with np.errstate(all="ignore"):
            by_row = (np.asarray(one(row.copy())).item() for row in rows)
            values = log_density(rows.copy()) if vectorized else list(by_row)
        values = np.asarray(values, dtype=float).reshape(len(rows))
        return np.where(np.isnan(values), -np.inf, values)

    # At the draws themselves, an exception is a fault and not the edge of the support.
    values = at_many(points.reshape(-1, points.shape[2]), log_density).reshape(points.shape[:2])
    evidence = _estimate(points, values, at_many, method, seed, divergences=0)
    if p_value_of_draws(points, values, at_many) > _STATIONARITY_LEVEL:
        return evidence
    return evidence.model_copy(update={"own_warnings": [_OTHER_DENSITY]})


def read_fit_inputs(
    stan_file: Path, data: Mapping[str, Any] | str | PathLike[str] | None, engine: str
) -> tuple[StanModel, Data]:
    if not stan_file.is_file():
        raise InputError("does not exist", str(stan_file), fix=missing_file_hint(stan_file))
    written = StanModel(load_program(stan_file), engine)
    written.check()
    return written, read_data(Path(data)) if isinstance(data, str | PathLike) else as_data(
        data or {}
    )


def bridge_fit(fit: Any, written: StanModel, values: Data, *, method: str, seed: int) -> Evidence:
    seed_of_fit = int(fit.config.random["seed"])  # Transformed data may draw from it.
    model = written.with_all_constants().bind(values, seed_of_fit)
    rows, columns = np.swapaxes(fit.draws(inc_warmup=False), 0, 1), list(fit.column_names)
    if getattr(fit, "diagnostic_files", None):
        from bfcheck.models.engines.cmdstan_methods import unconstrained_draws

        points = unconstrained_draws(fit)[1]
    else:
        if written.engine != "embedded" or "unit_vector" in written.parameters.values():
            why = "the unconstrained draws of this fit cannot be recovered"
            raise InputError(why, written.file, fix=f"Sample with {_EXACT_DRAWS}.")
        dotted = [re.sub(r"[\[,]", ".", name).replace("]", "") for name in columns]
        variables = by_variable(dotted, rows.reshape(-1, len(columns)))
        points = model.unconstrain_rounded(variables).reshape(*rows.shape[:2], -1)  # type: ignore[attr-defined]
    if points.shape[2] != len(model.coordinates()):
        raise InputError(
            "the fit has other parameters than this program", written.file, fix=_GIVE_OWN_INPUTS
        )
    density = model.log_density(points.reshape(-1, points.shape[2])).reshape(points.shape[:2])
    with np.errstate(invalid="ignore"):
        gaps = density - rows[:, :, columns.index("lp__")]
    allowed = _LARGEST_DISAGREEMENT + 1e-5 * np.abs(density).mean()
    if not np.isfinite(gaps).all() or gaps.std() > allowed:
        why = "the fit's `lp__` is not the density of this program on this data"
        raise InputError(
            why, written.file, fix=f"{_GIVE_OWN_INPUTS} If they are, sample with {_EXACT_DRAWS}."
        )
    divergences = int(rows[:, :, columns.index("divergent__")].sum())
    return _estimate(points, density, model.log_density, method, seed, divergences)
