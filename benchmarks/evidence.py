"""How often `bf` is silently wrong on models with known evidence: `make bench-evidence`.

It takes the folder of an R installation, and then perhaps the names of the tables to print.
"""

import math
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from benchmarks.known_evidence import CASES, HARD, ONE_MODE, Case
from benchmarks.measuring import ROOT, cold, print_table, rscript
from bfcheck.base.errors import FitError
from bfcheck.estimators.base import Request
from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.register import get_estimator
from bfcheck.estimators.settings import AUDIT_SAMPLER
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.loading import load_audit
from bfcheck.records.evidence import RHAT_LIMIT
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.workflows.integral import integral_premises

SEEDS, SMC_SEEDS = 20, 3
PLAIN = {
    "estimator": {"method": "bridge", "modes": "off", "cross_check": False},
    "sampler": {"init": 2},
}
IN_R = ["8 groups, non-centred", "reaction times", "mixture of 2", "mixture of 3"]
IN_SMC = [name for name in CASES if not name.startswith("200")]
"""With 200 parameters, one fit by smc takes over ten CPU-minutes."""
COLUMNS = ["silent errors", "exit 3", "largest error"]


class Outcome(NamedTuple):
    error: float
    mcse: float
    has_warned: bool
    seconds: float = 0
    modes: int = 0

    @property
    def is_silent_error(self) -> bool:
        return not self.has_warned and abs(self.error) > max(0.1, 4 * self.mcse)


@cache
def case_of(name: str) -> Case:
    return CASES[name]()


def audit_of(case: Case, keys: dict[str, Any], folder: Path, *, is_audited: bool = True) -> Audit:
    (folder / "model.stan").write_text(case.program)
    (folder / "data.json").write_text(dump_data(case.data))
    spec = {"models": dict.fromkeys("AB", "model.stan"), "data": "data.json"} | keys
    (folder / "audit.yaml").write_text(yaml.safe_dump(spec))
    return load_audit(folder / "audit.yaml", is_audited=is_audited)


def fit(name: str, keys: dict[str, Any], seed: int, is_audit: bool = False) -> Outcome:
    """Fits one model as `bf` or an audit does, without the other, the workers or the cache."""
    case = case_of(name)
    with tempfile.TemporaryDirectory() as folder:
        audit = audit_of(case, keys, Path(folder), is_audited=is_audit)
    estimator, started = get_estimator(audit.spec.estimator), time.process_time()
    assert isinstance(estimator, DensityEstimator)
    request = Request({}, 0 if is_audit else "observed", is_cached=False)
    model = replace(audit.models[0].with_all_constants(), name=name)
    try:
        (found,) = estimator.fit_here([model], request, seed)
    except FitError:
        return Outcome(math.nan, math.nan, has_warned=True)
    evidence, seconds = found.evidence, time.process_time() - started
    error, modes = evidence.estimate - case.log_evidence, evidence.modes
    (integral,) = integral_premises({name: evidence}, audit.spec.estimator, ())
    has_warned = bool(evidence.warnings) if is_audit else not integral.holds
    return Outcome(error, evidence.mcse or 0, has_warned, seconds, modes.count if modes else 0)


def cells(outcomes: list[Outcome]) -> list[Any]:
    """Returns the values of `COLUMNS`. The largest error is among the runs with no warning."""
    errors = [abs(each.error) for each in outcomes if not each.has_warned]
    silent = sum(each.is_silent_error for each in outcomes)
    return [silent, len(outcomes) - len(errors), f"{max(errors):.3f}" if errors else "-"]


def median_seconds(outcomes: list[Outcome]) -> str:
    return f"{np.median([each.seconds for each in outcomes]):.1f}"


def study(keys: dict[str, Any], seeds: int, title: str, names: Iterable[str] = CASES) -> None:
    totals: dict[str, list[Outcome]] = {"all well-behaved": [], "all": []}

    def rows() -> Iterator[list[Any]]:
        with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
            running = {
                name: [pool.submit(fit, name, keys, seed) for seed in range(1, seeds + 1)]
                for name in names
            }
            for name, futures in running.items():
                outcomes = [each.result() for each in futures]
                totals["all"] += outcomes
                totals["all well-behaved"] += [] if name in HARD else outcomes
                counts = sorted({each.modes for each in outcomes})
                yield [name, *cells(outcomes), median_seconds(outcomes), counts]
        yield from ([f"{name}, of {len(each)}", *cells(each)] for name, each in totals.items())

    print_table([title, *COLUMNS, "median CPU-seconds", "modes"], rows())


def warm_ups() -> None:
    """An audit's fits after a warm-up from gradients, and after Stan's, which any setting keeps."""

    def row(name: str, pool: Executor) -> list[Any]:
        found: list[Any] = [name]
        for keys in ({}, {"sampler": {"warmup": AUDIT_SAMPLER.warmup}}):
            outcomes = list(pool.map(partial(fit, name, keys, is_audit=True), range(1, 101)))
            errors, seconds = np.transpose([(each.error, each.seconds) for each in outcomes])
            found += [
                *cells(outcomes)[:2],
                f"{np.sqrt(np.nanmean(errors**2)):.3f}",
                f"{seconds.mean():.3f}",
            ]
        return found

    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        columns = ["silent", "warned", "RMSE", "CPU-s"]
        names = [*ONE_MODE, "Cauchy, 6 parameters", "banana", "8 groups, centred", "funnel"]
        print_table(
            ["of 100: gradients, then Stan", *columns, *columns], (row(x, pool) for x in names)
        )


def in_r(prefix: Path) -> None:
    def row(name: str, folder: Path) -> list[Any]:
        case = case_of(name)
        source = audit_of(case, {}, folder).stan_models[0].with_all_constants().source
        program = folder / f"model_{source.digest[:8]}.stan"
        if not program.exists():
            program.write_text(source.text)
        printed = rscript(prefix, folder, "evidence.R", program, "data.json", SEEDS).output
        found = (line.split()[1:] for line in printed.splitlines() if line.startswith("result"))
        outcomes = [
            Outcome(float(estimate) - case.log_evidence, float(mcse), float(rhat) > RHAT_LIMIT)
            for estimate, mcse, rhat in found
        ]
        return [name, *cells(outcomes)]

    with tempfile.TemporaryDirectory() as folder:
        columns = ["R's bridgesampling", COLUMNS[0], "R-hat over 1.05", COLUMNS[2]]
        print_table(columns, (row(name, Path(folder)) for name in IN_R))


def costs() -> None:
    """Times whole commands on one-mode examples, with and without the safeguards."""

    def row(name: str) -> list[Any]:
        audit = ROOT / "audits" / f"{name}.yaml"
        text = audit.read_text().replace("../stan", str(ROOT / "stan"))
        data = str(ROOT / "audits" / "data" / f"{name}.json")
        spec = {"models": yaml.safe_load(text)["models"], "data": data}
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{at}.yaml") for at in range(2)]
            for file, keys in zip(files, (PLAIN, {}), strict=True):
                file.write_text(yaml.safe_dump(spec | keys, sort_keys=False))
            times = [[cold("bf", each, "--seed", seed).cpu for each in files] for seed in (1, 2, 3)]
        plain, default = np.median(times, axis=0)
        return [name, f"{plain:.1f}", f"{default:.1f}", f"{default / plain:.2f}"]

    columns = ["example", "plain, CPU-seconds", "default", "ratio"]
    print_table(columns, map(row, ("turtles", "sleep", "radiata")))


if __name__ == "__main__":
    tables = {
        "default": lambda: study({}, SEEDS, "default"),
        "plain": lambda: study(PLAIN, SEEDS, "plain bridge sampling"),
        "smc": lambda: study({"estimator": "smc"}, SMC_SEEDS, "smc", IN_SMC),
        "r": lambda: in_r(Path(sys.argv[1]).resolve()),
        "costs": costs,
        "warm_ups": warm_ups,
    }
    for table in sys.argv[2:] or tables:
        tables[table]()
