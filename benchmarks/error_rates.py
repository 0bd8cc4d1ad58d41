"""False alarms, false passes and power of the whole gate, at its default settings.

Usage: python -m benchmarks.error_rates [PART...], with parts from `PARTS`.
"""

import math
import sys
from collections.abc import Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table
from benchmarks.own_inputs import OwnInputs, settled_checks
from benchmarks.studies import Programs, Sample, Scenario
from bfcheck.inputs.schema import Gate
from bfcheck.verdict.looks import plan_looks, take_looks
from bfcheck.verdict.outcome import bias_intervals, given_premises

MANY_AUDITS, FEW_AUDITS = 2000, 200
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
_PAST, _APART = 0.7, 40
"""A bias just past the tolerance, and the distance of models that are never confused."""
_SECOND = Programs(is_second_estimate=True)
_MISSED = Programs(found_mass=math.exp(-_PAST))
FAULTS_WITH_PROGRAMS = {
    "none": Scenario(programs=Programs()),
    "half of the posterior missed": Scenario(programs=Programs(found_mass=0.5)),
    "a quarter of it missed": Scenario(programs=Programs(found_mass=0.75)),
    "fits with noise of SD 1": Scenario(programs=Programs(noise=1)),
    "function with a bias of log 2": Scenario(bias=-math.log(2), programs=_SECOND),
    "function with a bias of 0.3": Scenario(bias=0.3, programs=_SECOND),
    "function with noise of SD 1": Scenario(noise=1, programs=_SECOND),
    "function that ignores half the data": Scenario(halved=True, programs=_SECOND),
}
WITH_PROGRAMS = {
    "correct": Scenario(programs=Programs()),
    "correct, never confused": Scenario(distance=_APART, programs=Programs()),
    "correct, constants not measured": Scenario(programs=Programs(is_measured=False)),
    "correct, three models": Scenario(priors=(0.2, 0.3, 0.5), programs=Programs()),
    "correct but for a mode of 3%": Scenario(programs=Programs(found_mass=0.97)),
    "correct function": Scenario(programs=_SECOND),
    "prior's constant": Scenario(programs=Programs(constant=-_PAST)),
    "likelihood's constant": Scenario(programs=Programs(constant=_PAST)),
    "constant, not measured": Scenario(programs=Programs(constant=_PAST, is_measured=False)),
    "dropped constants": Scenario(programs=Programs(dropped=_PAST)),
    "missed mode": Scenario(programs=_MISSED),
    "missed mode, never confused": Scenario(distance=_APART, programs=_MISSED),
    "fits with noise of SD 1": Scenario(programs=Programs(noise=1)),
    "function with a bias": Scenario(bias=_PAST, programs=_SECOND),
    "function with noise of SD 1": Scenario(noise=1, programs=_SECOND),
}
WITH_OWN_INPUTS = {
    "correct simulator": OwnInputs(),
    "correct, with `accept`": OwnInputs(has_accept=True),
    "correct function with noise of SD 0.2": OwnInputs(method="function", noise=0.2),
    "simulator rejects small effects": OwnInputs("rejects by effect"),
    "simulator rejects by the SD, with `accept`": OwnInputs("rejects by SD", has_accept=True),
    "simulator trims": OwnInputs("trims"),
    "simulator leaves out effects near 0": OwnInputs("has a hole"),
    "simulator folds": OwnInputs("folds"),
    "bridge sampling wrong on the user's data": OwnInputs(error=-_PAST),
    "function wrong there": OwnInputs(method="function", error=_PAST, noise=0),
    "function wrong there, with noise": OwnInputs(method="function", error=_PAST, noise=0.2),
    "network wrong there": OwnInputs(method="deepbf", error=_PAST, noise=0),
}


class Audited(NamedTuple):
    verdict: str
    simulations: int
    covers: bool
    """Whether the first interval of bias by calibration holds the true bias."""


def audit(
    scenario: Scenario,
    size: int,
    seed: int,
    *,
    auto: bool = False,
    fail_fast: bool = False,
    tolerance: float = Gate().tolerance,
) -> Audited:
    sample, gate = Sample(scenario, size, seed), Gate(tolerance=tolerance)
    looks = plan_looks(size, auto=auto, fail_fast=fail_fast)
    study, checks, outcome = take_looks(
        looks, sample.study, gate, auto=auto, resamples=_FEWEST_RESAMPLES
    )
    bias = bias_intervals(checks)["H1"]
    return Audited(outcome.verdict, len(study), bias.low <= scenario.true_bias <= bias.high)


def audit_with(inputs: OwnInputs, seed: int) -> Audited:
    """The simulations that are fitted show nothing amiss, which is the hardest case."""
    gate = Gate()
    settled, draws_agree, own = settled_checks(inputs, gate, seed)
    programs = Programs(is_measured=draws_agree, is_second_estimate=inputs.method != "bridge")
    sample, looks = (
        Sample(Scenario(programs=programs), 800, seed),
        plan_looks(800, auto=True, fail_fast=False),
    )
    study, _, outcome = take_looks(
        looks, sample.study, gate, auto=True, resamples=_FEWEST_RESAMPLES, settled=settled
    )
    doubts = own.trust(study.design.models, {}, None, ())[1]
    return Audited(given_premises(outcome, (), doubts).verdict, len(study), True)


def _audits(pool: Executor, count: int, *arguments: Any, **options: Any) -> list[Audited]:
    return list(pool.map(partial(audit, *arguments, **options), range(count), chunksize=20))


def _share(audits: list[Audited], verdict: str) -> float:
    return float(np.mean([each.verdict == verdict for each in audits]))


def false_alarms(pool: Executor) -> None:
    def row(title: str, scenario: Scenario, size: int, options: dict[str, Any]) -> list[str]:
        audits = _audits(pool, MANY_AUDITS, scenario, size, **options)
        covered = np.mean([each.covers for each in audits])
        return [
            title,
            *(f"{x:.2%}" for x in (_share(audits, "fail"), _share(audits, "pass"), covered)),
        ]

    columns = ["correct Bayes factors", "fail", "pass", "interval covers"]
    print_table(columns, (row(title, *each) for title, each in NULLS.items()))


def power(pool: Executor, faults: dict[str, Scenario], sizes: tuple[int, ...]) -> None:
    def row(title: str, scenario: Scenario) -> list[str]:
        by_size = (_audits(pool, FEW_AUDITS, scenario, size) for size in sizes)
        return [title, *(f"{_share(x, 'fail'):.0%} ({_share(x, 'pass'):.0%})" for x in by_size)]

    print_table(["fault: fail (pass)", *map(str, sizes)], starmap(row, faults.items()))


def _print_verdicts(audits: Iterable[tuple[str, list[Audited]]]) -> None:
    def row(title: str, found: list[Audited]) -> list[str]:
        sizes = np.array([each.simulations for each in found])
        shares = (f"{_share(found, verdict):.2%}" for verdict in ("fail", "pass"))
        return [title, *shares, f"{np.median(sizes):.0f}", f"{np.mean(sizes <= 64):.0%}"]

    columns = ["`auto` up to 800", "fail", "pass", "median simulations", "within 64"]
    print_table(columns, starmap(row, audits))


def with_programs(pool: Executor) -> None:
    _print_verdicts(
        (title, _audits(pool, MANY_AUDITS, each, 800, auto=True))
        for title, each in WITH_PROGRAMS.items()
    )


def with_own_inputs(pool: Executor) -> None:
    _print_verdicts(
        (title, list(pool.map(partial(audit_with, each), range(MANY_AUDITS), chunksize=20)))
        for title, each in WITH_OWN_INPUTS.items()
    )


PARTS = {
    "programs": with_programs,
    "own_inputs": with_own_inputs,
    "power_with_programs": partial(power, faults=FAULTS_WITH_PROGRAMS, sizes=(50, 200)),
    "power": partial(power, faults=FAULTS, sizes=(50, 200, 1000)),
    "alarms": false_alarms,
}

if __name__ == "__main__":
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as executor:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](executor)
