"""Gets what cmdstanpy does not offer from CmdStan: unconstrained draws, and densities in bulk."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.disk import temporary_folder
from bfcheck.base.errors import FitError

ALL_DIGITS = 18
_BATCH = 5000


def run(command: list[Any], folder: str | Path) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )


def read_table(path: str | Path) -> tuple[list[str], Floats]:
    """Returns the column names and the rows of one of CmdStan's CSV files."""
    lines = [
        line for line in Path(path).read_text(errors="replace").splitlines() if line[:1] not in "#"
    ]
    columns = lines[0].split(",") if lines else []
    return columns, np.loadtxt(lines[1:], delimiter=",", ndmin=2) if lines[1:] else np.empty((0, 1))


def unconstrained_draws(fit: Any) -> tuple[list[str], Floats, Floats]:
    """Returns coordinate names, draws and log densities from a fit's diagnostic files."""
    tables = [read_table(path) for path in fit.diagnostic_files]
    columns = tables[0][0]
    # Any warm-up comes first. The count is already that of the thinned draws.
    rows = np.array([table[-fit.num_draws_sampling :] for _, table in tables])
    # The sampler's columns, then the position, the momentum and the gradient.
    first = sum(name.endswith("__") for name in columns)
    position = slice(first, first + (len(columns) - first) // 3)
    return columns[position], rows[:, :, position], rows[:, :, 0]


def batch_log_prob(executable: Path, data: str, seed: int, points: Floats) -> Floats:
    """Returns a row for each point: its log density, then its gradient. Both are NaN if it throws.

    CmdStan ends a batch at a point that throws, so the next batch starts after it.
    """
    rows = np.full((len(points), 1 + points.shape[1]), np.nan)
    pending = np.flatnonzero(np.isfinite(points).all(axis=1))
    size = _BATCH
    while pending.size:
        batch = pending[:size]
        given = json.dumps({"params_r": points[batch].tolist()})
        found = log_prob(executable, data, seed, "unconstrained_params", given)
        rows[batch[: len(found)]] = found
        pending = pending[min(len(found) + 1, batch.size) :]
        size = min(_BATCH, 2 * len(found) + 20)
    return rows


def log_prob(
    executable: Path, data: str, seed: int, kind: str, given: str, jacobian: bool = True
) -> Floats:
    method = ["log_prob", f"{kind}=points.json", f"jacobian={int(jacobian)}"]
    columns, rows, last_words = execute(executable, method, data, seed, given)
    if not columns and kind == "unconstrained_params":
        raise FitError(f"CmdStan's log_prob failed: {last_words}")
    return rows


def execute(
    executable: Path, method: list[str], data: str, seed: int, points: str = ""
) -> tuple[list[str], Floats, str]:
    """Runs a CmdStan method. Returns its output's columns and rows, and its last printed line."""
    with temporary_folder() as folder:
        Path(folder, "data.json").write_text(data)
        Path(folder, "points.json").write_text(points)
        rest = f"data file=data.json random seed={seed} output sig_figs={ALL_DIGITS}".split()
        printed = run([executable, *method, *rest], folder).stdout
        output = Path(folder, "output.csv")
        output.touch()
        return *read_table(output), printed.strip().rpartition("\n")[2]
