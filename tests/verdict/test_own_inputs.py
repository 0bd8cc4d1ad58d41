"""The level and power of the checks of a user's simulator and data, and of an early pass."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.error_rates import WITH_OWN_INPUTS, audit_with
from benchmarks.studies import Programs, Sample, Scenario
from bfcheck.inputs.schema import Gate
from bfcheck.records.lint import Measured
from bfcheck.records.result import Interval
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.verdict.claims import calibrated_range
from bfcheck.verdict.outcome import decide
from bfcheck.verdict.own_data.agreement import agreement
from bfcheck.verdict.own_data.outside import outside_simulations
from bfcheck.verdict.shares import all_checks

DESIGN = Design(models=["H0", "H1"], priors=[0.5, 0.5])


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_OWN_INPUTS)
def test_false_alarms_and_false_passes(name):
    verdicts = [audit_with(WITH_OWN_INPUTS[name], seed).verdict for seed in range(100)]
    assert verdicts.count("pass") >= 98 if name.startswith("correct") else "pass" not in verdicts


@pytest.mark.parametrize("noise", [0.02, 0.5])
def test_the_comparison_holds_its_level_at_the_margin(noise):
    rng = np.random.default_rng(0)

    def status(gap):
        runs = [Measured(estimate=each) for each in rng.normal(gap, noise, 12)]
        right = Measured(estimate=rng.normal(0, 0.01), mcse=0.01)
        return agreement(runs, right, 0.2, np.log(2), 0.05).status

    assert np.mean([status(0.2) == "differs" for _ in range(1000)]) < 0.05
    assert np.mean([status(1.0) == "differs" for _ in range(100)]) > 0.95


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({}, "pass"),
        ({"interval": Interval(estimate=-1.21, low=-1.95, high=-0.29)}, "inconclusive"),
        ({"interval": Interval(estimate=-0.9, low=-1.95, high=0.2)}, "pass"),
        ({"p_value": 0.002}, "inconclusive"),
    ],
)
def test_no_early_pass_against_its_own_tables(change, verdict):
    study = Sample(Scenario(programs=Programs()), 48, 1).study(48)
    checks = all_checks(study, Gate(), spent=0.08, resamples=100)
    checks = [x.model_copy(update=change) if x.name == "bias" else x for x in checks]
    assert decide(study, checks, Gate(), 0.08, is_early=True).verdict == verdict


def test_the_calibrated_range_ends_at_the_third_upset():
    log_bf = np.array([-9, -5, -1, 0.5, 1, 2, -3, -2, -1.5, 1, 6, 30])
    study = Study(DESIGN, np.repeat([0, 1], 6), np.column_stack([0 * log_bf, log_bf]))
    found = calibrated_range(study, 1)
    assert (found.low, found.high, found.share_beyond) == (-1.5, 0.5, pytest.approx(9 / 12))
    assert not calibrated_range(replace(study, true_model=(log_bf > 0) * 1), 1)


def test_typical_data_are_seldom_said_to_lie_outside():
    rng = np.random.default_rng(0)

    def outside(shift):
        means = {"the mean of `y`": rng.normal(size=48)}
        study = Study(DESIGN, np.arange(48) % 2, np.zeros((48, 2)), summaries=means)
        return outside_simulations(study, {"the mean of `y`": shift + rng.normal()}, {})

    assert np.mean([bool(outside(0)) for _ in range(500)]) < 0.03
    assert "the mean of `y` is" in outside(8)
