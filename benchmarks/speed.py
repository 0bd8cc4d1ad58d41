"""The turtles audit beside R and beside NUTS alone, and how bfcheck scales.

Usage: python -m benchmarks.speed R_PREFIX [PART...], with parts from `PARTS`.
"""

import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import stanli
import yaml
from threadpoolctl import threadpool_limits

from benchmarks.measuring import BFCHECK, ROOT, Cost, cold, measure, print_table, rscript
from bfcheck.arrays import Floats
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.fitting import FitSettings, fit_model
from bfcheck.estimators.settings import AUDIT_SAMPLER
from bfcheck.spec.loading import load_audit

TURTLES = ROOT / "audits" / "turtles.yaml"
# Chains, warm-up and draws; then the simulations that are timed.
SETTINGS = {(1, 300, 1000): range(20, 100), (4, 500, 15_000): range(1, 4)}
ROUNDS = 5
"""A shared machine's speed drifts, so rivals take turns and ratios are taken within a round."""
CPU, WALL, MEGABYTES, TIMES = 0, 1, 2, slice(2)


def _nuts_alone(
    programs: Sequence[Path], data_files: Sequence[Path], settings: Sequence[int]
) -> Cost:
    compiled = [stanli.stan_to_mir(path.read_text()) for path in programs]
    chains, warmup, draws = settings
    started = time.process_time()
    for seed, file in enumerate(data_files, 1):
        for mir in compiled:
            with warnings.catch_warnings(action="ignore"):
                model = stanli.Model(mir=mir, data=file)
            model.sample(
                chains=chains, warmup=warmup, samples=draws, seed=seed, parallel_chains=1, refresh=0
            )
    seconds = time.process_time() - started
    return Cost(seconds, seconds, 0, "")


def _turtles_with(folder: Path, **keys: Any) -> Path:
    for name in ("audits", "stan"):
        shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
    path = folder / "audits" / "timed.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(TURTLES.read_text()) | keys, sort_keys=False))
    return path


def _in_r(prefix: Path, folder: Path, *arguments: Any) -> Cost:
    whole = rscript(prefix, folder, "turtles.R", *arguments)
    cpu, wall = map(float, whole.output.split()[-2:])
    return whole._replace(cpu=cpu, wall=wall)


def _in_turns(*rivals: Callable[[], Cost]) -> Floats:
    """As [rival, CPU or wall or MB, round]."""
    rounds = [[rival()[:3] for rival in rivals] for _ in range(ROUNDS)]
    return np.moveaxis(np.array(rounds), 0, 2)


def _median(values: Floats) -> str:
    return f"{np.median(values):.3g}"


def _with_range(ratios: Floats) -> str:
    return f"{_median(ratios)} ({ratios.min():.3g} to {ratios.max():.3g})"


def _per_simulation(prefix: Path, folder: Path, settings: tuple[int, int, int]) -> list[Floats]:
    """Of R, NUTS alone and bfcheck, each in one process and on the same data sets."""
    timed = SETTINGS[settings]
    files = sorted((folder / "export" / "data").iterdir())[timed.start : timed.stop]
    programs = [ROOT / "stan" / f"turtles_{name}.stan" for name in ("h0", "h1")]
    sampler = dict(zip(("chains", "warmup", "draws"), settings, strict=True))
    run = partial(
        cold, "run", _turtles_with(folder, sampler=sampler), "--workers", 1, "--simulations"
    )
    r, nuts, ours, first = _in_turns(
        partial(_in_r, prefix, folder, *settings, *files),
        partial(_nuts_alone, programs, files, settings),
        partial(run, timed.stop),
        partial(run, timed.start),
    )
    # The difference leaves out start-up and lint, as R's figure leaves out compiling.
    ours[TIMES] -= first[TIMES]
    for each in (r, nuts, ours):
        each[TIMES] /= len(timed)
    return [r, nuts, ours]


def beside_r(prefix: Path, folder: Path) -> None:
    measure([*BFCHECK, "simulate", TURTLES, "--out", "export"], folder)
    compiling = _in_r(prefix, folder, ROOT / "stan")
    rows = []
    for settings in SETTINGS:
        r, nuts, ours = _per_simulation(prefix, folder, settings)
        rows.append(
            [
                "{} × ({} + {:,})".format(*settings),
                *(_median(each[CPU]) for each in (r, nuts, ours)),
                *map(_with_range, [*(r[TIMES] / ours[TIMES]), ours[CPU] / nuts[CPU]]),
                ", ".join(_median(each[MEGABYTES]) for each in (r, ours)),
            ]
        )
    ratios = ["R ÷ bfcheck", "the same in wall time", "bfcheck ÷ NUTS", "MB of R, bfcheck"]
    print_table(["CPU-s a simulation", "R", "NUTS alone", "bfcheck", *ratios], rows)
    one, two = _in_turns(*(partial(cold, "run", TURTLES, "--workers", count) for count in (1, 2)))
    whole = np.array(compiling[TIMES]) + 200 * np.median(r[TIMES], axis=1)
    print_table(
        ["200 simulations from a cold start", "CPU-s", "wall s", "R ÷ this, CPU", "R ÷ this, wall"],
        [
            [title, *(f"{each:,.1f}" for each in (*times, *(whole / times)))]
            for title, times in (
                (f"R at 60,000 draws, with {compiling.cpu:.0f} s of compiling", whole),
                ("bfcheck's defaults, 1 worker", np.median(one[TIMES], axis=1)),
                ("bfcheck's defaults, 2 workers", np.median(two[TIMES], axis=1)),
            )
        ],
    )
    print(f"\nTwo workers are {_with_range(one[WALL] / two[WALL])} times as fast as one.")


def scaling(_: Path, folder: Path) -> None:
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=100_000)
    table = np.column_stack([truth, rng.normal(truth - 0.5)])
    np.savetxt(folder / "table.csv", table, "%.10g", ",", header="true_model,log_bf", comments="")
    warm = {"BFCHECK_CACHE_DIR": str(folder / "cache")}

    def rows() -> Iterator[list[str]]:
        for title, arguments, is_cold in [
            ("turtles, 200 simulations", ["run", TURTLES], False),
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


def brms(_: Path, folder: Path) -> None:
    program, data = (ROOT / "tests" / "data" / f"crossed.{kind}" for kind in ("stan", "json"))
    (folder / "brms.yaml").write_text(
        yaml.safe_dump({"models": dict.fromkeys("AB", str(program)), "data": str(data)})
    )
    audit, repeats = load_audit(folder / "brms.yaml"), 5
    settings = (AUDIT_SAMPLER.chains, AUDIT_SAMPLER.warmup, AUDIT_SAMPLER.draws)
    nuts, model = _nuts_alone([program], [data] * repeats, settings).cpu / repeats, audit.models[0]
    fitting = FitSettings(Bridge("bridge"), AUDIT_SAMPLER)
    started = time.process_time()
    for seed in range(1, repeats + 1):
        fit_model(audit.densities[0], model.data, fitting, seed)
    ours = (time.process_time() - started) / repeats
    print_table(
        ["CPU-s a fit", "NUTS alone", "bfcheck", "ratio"],
        [["brms, 101 parameters", *(f"{each:.2f}" for each in (nuts, ours, ours / nuts))]],
    )


PARTS = {"r": beside_r, "brms": brms, "scaling": scaling}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            PARTS[part](Path(sys.argv[1]).resolve(), Path(scratch))
