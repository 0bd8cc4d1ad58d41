"""Bridge sampling of draws that the user already has."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.evidence.bridge import bridge, diagnose
from bfcheck.evidence.ratio import LogDensity
from bfcheck.evidence.stationarity import p_value_of_draws
from bfcheck.inputs.draws import FEWEST_DRAWS, StoredDraws
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines.base import by_variable
from bfcheck.stan.engines.dropped_otherwise import dropped_otherwise
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.rewrites.constants import places_that_drop_constants

_GIVE_OWN_INPUTS = "Give the fit's own program and data."
_EXACT_DRAWS = "`save_diagnostics=True, sig_figs=18`, whose diagnostic files hold exact draws"
_LEVEL_DRAWS = 200
_STATIONARITY_LEVEL = 1e-4
_OTHER_DENSITY = (
    "the draws cannot have come from this density. Check that both are on the same scale, with "
    "the same data, order of parameters and Jacobian"
)
_LARGEST_DISAGREEMENT = 0.02
"""How far a fit's `lp__` may stray from the density here, given that CmdStan rounds its output."""


def estimate(
    points: Floats, values: Floats, density: LogDensity, method: str, seed: int, divergences: int
) -> Evidence:
    if method not in ("bridge", "warp3"):
        raise InputError(f"there is no method `{method}`", fix="Choose `bridge` or `warp3`.")
    # Not the plain seed, whose normal variates may be the very ones that made the user's draws.
    rng = np.random.default_rng([seed, 0xB41D6E])
    evidence = bridge(points, values, density, rng, warp=method == "warp3").evidence
    return evidence.model_copy(update={"diagnostics": diagnose(points, values, divergences)[0]})


def bridge_draws(
    draws: Any, log_density: Callable[[Any], Any], *, vectorized: bool, method: str, seed: int
) -> Evidence:
    points = np.asarray(draws, dtype=float)
    shape = points.shape
    points = points[:, np.newaxis] if points.ndim == 1 else points
    points = points[np.newaxis] if points.ndim == 2 else points
    if points.ndim != 3 or points.shape[1] < FEWEST_DRAWS or not np.isfinite(points).all():
        fix = (
            f"Give finite numbers as (chains, draws, parameters), with at least {FEWEST_DRAWS} "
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
    evidence = estimate(points, values, at_many, method, seed, divergences=0)
    return evidence.model_copy(update={"own_warnings": unlike_density(points, values, at_many)})


def unlike_density(points: Floats, values: Floats, density: LogDensity) -> list[str]:
    """Returns a warning if the draws cannot have come from the density."""
    is_unlike = p_value_of_draws(points, values, density) <= _STATIONARITY_LEVEL
    return [_OTHER_DENSITY] if is_unlike else []


def draws_of_fit(fit: Any) -> StoredDraws:
    """`fit` is one of cmdstanpy's."""
    points = None
    if getattr(fit, "diagnostic_files", None):
        from bfcheck.stan.engines.cmdstan_methods import unconstrained_draws

        points = unconstrained_draws(fit)[1]
    columns = [re.sub(r"[\[,]", ".", name).replace("]", "") for name in fit.column_names]
    rows = np.swapaxes(fit.draws(inc_warmup=False), 0, 1)
    return StoredDraws(columns, rows, int(fit.config.random["seed"]), points)


def bridge_stored(
    draws: StoredDraws,
    written: StanModel,
    data: Data,
    *,
    method: str,
    seed: int,
    compares_level: bool = False,
) -> Evidence:
    """Raises `InputError` unless `lp__` is this density, up to a constant.

    `compares_level` reports that constant too, where the engine can tell what Stan's would be.
    """
    model, (columns, rows) = written.with_all_constants().bind(data, draws.seed), draws[:2]
    points = _unconstrained(draws, written, model) if draws.points is None else draws.points
    if points.shape[2] != len(model.coordinates()):
        raise InputError(
            "the fit has other parameters than this program", written.file, fix=_GIVE_OWN_INPUTS
        )
    flat, stored = points.reshape(rows[..., 0].size, -1), rows[:, :, columns.index("lp__")]
    density = model.log_density(flat).reshape(stored.shape)
    if not is_same_density(density, stored):
        why = "the fit's `lp__` is not the density of this program on this data"
        raise InputError(
            why, written.file, fix=f"{_GIVE_OWN_INPUTS} If they are, sample with {_EXACT_DRAWS}."
        )
    divergences = rows[:, :, columns.index("divergent__")].sum() if "divergent__" in columns else 0
    evidence = estimate(points, density, model.log_density, method, seed, int(divergences))
    if compares_level and _has_stans_level(written):
        own = written.bind(data, draws.seed).log_density(flat[:_LEVEL_DRAWS])
        if abs(gap := np.mean(stored.ravel()[:_LEVEL_DRAWS] - own)) > _allowed(stored):
            warning = (
                f"the draws' `lp__` is {gap:+.2f} from the density of this program on these data, "
                "so another program or other data made them. The estimate is for those given here"
            )
            # What `~` drops may differ between Stan's releases.
            if places_that_drop_constants(written.source):
                return evidence.model_copy(update={"notes": [f"It seems that {warning}."]})
            return evidence.model_copy(update={"own_warnings": [warning]})
    return evidence


def is_same_density(density: Floats, stored: Floats) -> bool:
    """Whether a sampler's record of its density differs from this one only by a constant."""
    with np.errstate(invalid="ignore"):
        gaps = density - stored
    return bool(np.isfinite(gaps).all() and gaps.std() <= _allowed(density))


def _allowed(values: Floats) -> float:
    return _LARGEST_DISAGREEMENT + 1e-5 * float(np.abs(values).mean())


def _has_stans_level(model: StanModel) -> bool:
    """Stan's releases differ in the constants of some transforms, such as the simplex's."""
    kinds = set(model.parameters.values())
    is_settled = not any(re.search("simplex|stochastic|sum_to_zero|unit", each) for each in kinds)
    return bool(kinds) and is_settled and not dropped_otherwise(model.source)


def _unconstrained(draws: StoredDraws, written: StanModel, model: BoundModel) -> Floats:
    if "unit_vector" in written.parameters.values():
        why = "the unconstrained draws of this fit cannot be recovered"
        raise InputError(why, written.file, fix=f"Sample with {_EXACT_DRAWS}.")
    if not model.coordinates():
        return draws.rows[:, :, :0]
    variables = by_variable(draws.columns, draws.rows.reshape(-1, len(draws.columns)))
    return model.unconstrain_rounded(variables).reshape(*draws.rows.shape[:2], -1)
