"""Bridge sampling of draws that the user already has."""

import re
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.engines import get_engine
from bfcheck.engines.base import by_variable
from bfcheck.errors import InputError
from bfcheck.evidence.bridge import LogDensity, bridge, diagnose
from bfcheck.records.evidence import Evidence
from bfcheck.source.loading import load_program
from bfcheck.source.rewrite import with_all_constants
from bfcheck.spec.files import as_data, missing_file_hint, read_data

_FEWEST_DRAWS = 20
_LARGEST_DISAGREEMENT = 0.02
"""Between a fit's `lp__` and the density here, after CmdStan has rounded both to 6 or 8 digits."""


def _estimate(
    points: Floats,
    values: Floats,
    log_density: LogDensity,
    method: str,
    seed: int,
    divergences: int = 0,
) -> Evidence:
    if method not in ("bridge", "warp3"):
        raise InputError(f"there is no method `{method}`", fix="Choose `bridge` or `warp3`.")
    # Not the plain seed, whose normal variates may be the very ones that made the user's draws.
    evidence = bridge(
        points, values, log_density, np.random.default_rng([seed, 0xB41D6E]), warp=method == "warp3"
    )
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
            values = (
                log_density(rows.copy())
                if vectorized
                else [np.asarray(one(row.copy())).item() for row in rows]
            )
        values = np.asarray(values, dtype=float).reshape(len(rows))
        return np.where(np.isnan(values), -np.inf, values)

    # At the draws themselves, an exception is a fault and not the edge of the support.
    values = at_many(points.reshape(-1, points.shape[2]), log_density).reshape(points.shape[:2])
    return _estimate(points, values, at_many, method, seed)


def bridge_fit(
    fit: Any,
    stan_file: Path,
    data: Mapping[str, Any] | str | PathLike[str] | None,
    *,
    method: str,
    engine: str,
    seed: int,
) -> Evidence:
    if not stan_file.is_file():
        raise InputError("does not exist", str(stan_file), fix=missing_file_hint(stan_file))
    program, chosen = load_program(stan_file), get_engine(engine)
    chosen.check(program)
    values = read_data(Path(data)) if isinstance(data, str | PathLike) else as_data(data or {})
    model = chosen.bind(with_all_constants(program), values, _seed_of(fit))
    rows, columns = np.swapaxes(fit.draws(inc_warmup=False), 0, 1), list(fit.column_names)
    if getattr(fit, "diagnostic_files", None):
        from bfcheck.engines.cmdstan_methods import unconstrained_draws

        points = unconstrained_draws(fit)[1]
    else:
        declared = program.syntax.declared("parameters")
        if engine != "embedded" or any(each.base == "unit_vector" for each in declared.values()):
            why = "the unconstrained draws of this fit cannot be recovered"
            raise InputError(
                why, str(stan_file), fix="Sample with `save_diagnostics=True, sig_figs=18`."
            )
        dotted = [re.sub(r"[\[,]", ".", name).replace("]", "") for name in columns]
        variables = by_variable(dotted, rows.reshape(-1, len(columns)))
        points = model.unconstrain_rounded(variables).reshape(*rows.shape[:2], -1)  # type: ignore[attr-defined]
    if points.shape[2] != len(model.coordinates()):
        raise InputError(
            "the fit has other parameters than this program",
            str(stan_file),
            fix="Give the fit's own program and data.",
        )
    density = model.log_density(points.reshape(-1, points.shape[2])).reshape(points.shape[:2])
    with np.errstate(invalid="ignore"):
        gaps = density - rows[:, :, columns.index("lp__")]
    if (
        not np.isfinite(gaps).all()
        or gaps.std() > _LARGEST_DISAGREEMENT + 1e-5 * np.abs(density).mean()
    ):
        fix = (
            "Give the fit's own program and data. If they are, sample with "
            "`save_diagnostics=True, sig_figs=18`."
        )
        raise InputError(
            "the fit's `lp__` is not the density of this program on this data",
            str(stan_file),
            fix=fix,
        )
    divergences = int(rows[:, :, columns.index("divergent__")].sum())
    return _estimate(points, density, model.log_density, method, seed, divergences)


def _seed_of(fit: Any) -> int:
    """Transformed data may draw from it."""
    return int(fit.config.random["seed"])
