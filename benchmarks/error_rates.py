"""False alarms, coverage and power of the whole gate, at its default settings.

Usage: python -m benchmarks.error_rates [PROCESSES]
"""

import math
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table
from benchmarks.studies import Sample, Scenario
from bfcheck.spec.schema import Gate
from bfcheck.verdict.looks import plan_looks, take_looks

NULL_AUDITS, FAULTY_AUDITS = 2000, 200
SIZES = (50, 200, 1000)
_FEWEST_RESAMPLES = 1
"""A p-value anywhere near its level still gets all its resamples; a large one needs few."""

NULLS = {
    "two models, 50 simulations": (Scenario(), 50, {}),
    "two models": (Scenario(), 200, {}),
    "with rejection": (Scenario(rejects=True), 200, {}),
    "three models, priors 0.2, 0.3, 0.5": (Scenario(priors=(0.2, 0.3, 0.5)), 200, {}),
    "200 rank variables and the witness": (Scenario(rank_variables=200, has_witness=True), 200, {}),
    "`--fail-fast`": (Scenario(), 200, {"fail_fast": True}),
    "`auto` up to 800, tolerance 0.2": (Scenario(), 800, {"auto": True, "tolerance": 0.2}),
}
FAULTS = {
    "bias of log 2": Scenario(bias=-math.log(2)),
    "bias of 0.3": Scenario(bias=0.3),
    "noise of SD 1": Scenario(noise=1),
    "noise of SD 2": Scenario(noise=2),
    "overconfident: log BF doubled": Scenario(scale=2),
    "half the data ignored": Scenario(halved=True),
    "… with a log-likelihood quantity": Scenario(halved=True, has_quantity=True),
    "… with the witness": Scenario(halved=True, has_witness=True),
}


def audit(
    scenario: Scenario,
    size: int,
    seed: int,
    *,
    auto: bool = False,
    fail_fast: bool = False,
    tolerance: float = Gate().tolerance,
) -> tuple[str, bool]:
    """Returns the verdict, and whether the first bias interval holds the true bias."""
    sample, gate = Sample(scenario, size, seed), Gate(tolerance=tolerance)
    looks = plan_looks(size, auto=auto, fail_fast=fail_fast)
    _, checks, outcome = take_looks(
        looks, sample.study, gate, auto=auto, resamples=_FEWEST_RESAMPLES
    )
    bias = checks[0].interval
    assert bias
    return outcome.verdict, bias.low <= scenario.bias <= bias.high


def _share(outcomes: list[tuple[str, bool]], verdict: str) -> float:
    return float(np.mean([each == verdict for each, _ in outcomes]))


def _null_rows(pool: Executor) -> Iterator[list[str]]:
    for title, (scenario, size, options) in NULLS.items():
        outcomes = list(
            pool.map(partial(audit, scenario, size, **options), range(NULL_AUDITS), chunksize=50)
        )
        covered = np.mean([covers for _, covers in outcomes])
        yield [
            title,
            f"{_share(outcomes, 'fail'):.2%}",
            f"{_share(outcomes, 'pass'):.1%}",
            f"{covered:.1%}",
        ]


def _fault_rows(pool: Executor) -> Iterator[list[str]]:
    for title, scenario in FAULTS.items():
        by_size = [
            list(pool.map(partial(audit, scenario, size), range(FAULTY_AUDITS), chunksize=10))
            for size in SIZES
        ]
        yield [
            title,
            *(f"{_share(each, 'fail'):.0%} ({_share(each, 'pass'):.0%})" for each in by_size),
        ]


if __name__ == "__main__":
    processes = int(sys.argv[1]) if sys.argv[1:] else None
    with ProcessPoolExecutor(processes, initializer=threadpool_limits, initargs=(1,)) as executor:
        print_table(
            ["correct Bayes factors", "fail", "pass", "interval covers"], _null_rows(executor)
        )
        print_table(["fault: fail (pass)", *map(str, SIZES)], _fault_rows(executor))
