"""bfcheck's cost beside that of R, and how it scales.

Usage: python -m benchmarks.speed R_PREFIX [PART...], with parts from `PARTS`.
"""

import io
import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.measuring import BFCHECK, ROOT, cold, measure, print_table, rscript
from bfcheck.base.arrays import Floats

TURTLES = ROOT / "audits" / "turtles.yaml"
EXAMPLES = {
    "turtles": TURTLES,
    "weapons": TURTLES.with_stem("weapons"),
    "reading times": ROOT / "audits" / "reading_times" / "audit.yaml",
    "dispersion": TURTLES.with_stem("dispersion"),
}
FITTED = {
    "reading times": ROOT / "audits" / "reading_times" / "effect.stan",
    "weapons": ROOT / "stan" / "weapons_stroop.stan",
}
SEEDS = range(1, 11)
DATA_SETS, FITS, FITS_IN_R = 3, 20, 8


def _write_audit(path: Path, **keys: Any) -> None:
    path.write_text(yaml.safe_dump(keys, sort_keys=False))


def _with_range(ratios: Floats) -> str:
    return f"{np.median(ratios):.3g} ({ratios.min():.3g} to {ratios.max():.3g})"


def verdicts(_: Path, __: Path) -> None:
    def row(title: str, path: Path) -> list[Any]:
        costs = [cold("run", path, "--seed", seed, "--format", "json") for seed in SEEDS]
        results = [json.loads(each.output) for each in costs]
        sizes = [x["simulations"]["requested"] for x in results if x["verdict"] == "pass"]
        times = np.median([each[:2] for each in costs], axis=0)
        return [title, len(sizes), sorted(sizes), *(f"{each:.1f}" for each in times)]

    columns = [f"{len(SEEDS)} seeds", "pass", "simulations", "median CPU-s", "median wall s"]
    print_table(columns, (row(*each) for each in EXAMPLES.items()))


def _fits(program: Path, data_files: list[Path], folder: Path) -> Floats:
    """Audits a program against itself on fixed data. Returns rows as `fits.R` does."""
    (folder / "same.py").write_text('def simulate(model, data, rng):\n    return {"data": {}}\n')
    rows = []
    for number, file in enumerate(data_files, 1):
        models, path = dict.fromkeys("AB", str(program)), folder / "same.yaml"
        _write_audit(path, models=models, data=str(file), simulator="same.py:simulate", lint=False)
        run = partial(cold, "run", path, "--format", "csv", "--simulations")
        whole, start_up = run(1 + FITS // 2), run(1)
        table = np.genfromtxt(io.StringIO(whole.output), delimiter=",", names=True)[1:]
        cpu = (whole.cpu - start_up.cpu) / FITS
        rows += [
            (number, cpu, x[f"log_evidence_{m}"], x[f"mcse_{m}"]) for x in table for m in models
        ]
    return np.array(rows)


def _summary(rows: Floats) -> tuple[float, float, float]:
    """Returns the CPU-seconds of a fit, its reported error, and its SD over seeds."""
    data_set, cpu, estimate, mcse = rows.T
    variances = [estimate[data_set == each].var(ddof=1) for each in np.unique(data_set)]
    return cpu.mean(), np.sqrt(np.mean(mcse**2)), np.sqrt(np.mean(variances))


def fits(prefix: Path, folder: Path) -> None:
    def rows() -> Iterator[list[str]]:
        for title, program in FITTED.items():
            export = [EXAMPLES[title], "--simulations", DATA_SETS, "--out", title]
            measure([*BFCHECK, "simulate", *export], folder)
            files = sorted((folder / title / "data").iterdir())
            for file in files if program.with_suffix(".json").exists() else ():
                own = json.loads(program.with_suffix(".json").read_text())
                file.write_text(json.dumps(own | json.loads(file.read_text())))
            rscript(prefix, folder, "fits.R", program, FITS_IN_R, *files)
            found = {
                "bfcheck": _summary(_fits(program, files, folder)),
                "R": _summary(np.loadtxt(folder / "fits.csv", delimiter=",", skiprows=1)),
            }
            for rival, (cpu, reported, spread) in found.items():
                ratio = cpu * reported**2 / (found["bfcheck"][0] * found["bfcheck"][1] ** 2)
                yield [
                    title,
                    rival,
                    f"{cpu:.2f}",
                    f"{reported:.3f}",
                    f"{spread:.3f}",
                    f"{ratio:.1f}",
                ]

    columns = [
        "model",
        "by",
        "CPU-s a fit",
        "reported error",
        "SD over seeds",
        "CPU × error², ÷ bfcheck's",
    ]
    print_table(columns, rows())


def workers(_: Path, __: Path) -> None:
    def row(title: str, *options: Any) -> list[str]:
        run = partial(cold, "run", EXAMPLES["reading times"], *options, "--workers")
        one, two = np.transpose([[run(count).wall for count in (1, 2)] for _ in range(3)])
        return [title, f"{np.median(one):.1f}", f"{np.median(two):.1f}", _with_range(one / two)]

    rows = [row("reading times"), row("with 200 simulations", "--simulations", 200)]
    print_table(["wall s", "1 worker", "2 workers", "ratio"], rows)


def scaling(_: Path, folder: Path) -> None:
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=100_000)
    table = np.column_stack([truth, rng.normal(truth - 0.5)])
    np.savetxt(folder / "table.csv", table, "%.10g", ",", header="true_model,log_bf", comments="")
    warm = {"BFCHECK_CACHE_DIR": str(folder / "cache")}

    def rows() -> Iterator[list[str]]:
        for title, arguments, is_cold in [
            ("turtles", ["run", TURTLES], False),
            ("turtles again, unchanged", ["run", TURTLES], False),
            ("`report`", ["report"], False),
            ("`--help`", ["--help"], False),
            ("turtles_bad after turtles", ["run", TURTLES.with_stem("turtles_bad")], False),
            ("`lint` of turtles_bad", ["lint", TURTLES.with_stem("turtles_bad")], True),
            ("turtles, 2,000 simulations", ["run", TURTLES, "--simulations", 2000], True),
            (
                "poisson, 10,000",
                ["run", TURTLES.with_stem("poisson"), "--simulations", 10_000],
                True,
            ),
            ("`check`, 100,000 rows", ["check", folder / "table.csv"], True),
        ]:
            cost = cold(*arguments) if is_cold else measure([*BFCHECK, *arguments], folder, warm)
            # Memory is polled, which misses the peak of a short command.
            megabytes = f"{cost.megabytes:.0f}" if cost.wall >= 1 else ""
            yield [title, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", megabytes]

    print_table(["command", "wall s", "CPU-s", "MB"], rows())


PARTS = {part.__name__: part for part in (verdicts, fits, workers, scaling)}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(sys.argv[1]).resolve(), Path(scratch))
