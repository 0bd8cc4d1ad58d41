"""The verdict with Stan programs, for whose fits exact samplers stand in."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.error_rates import WITH_PROGRAMS, audit
from benchmarks.studies import Programs, Sample, Scenario
from bfcheck.inputs.schema import Gate
from bfcheck.verdict.checks.evidence import EvidenceErrors
from bfcheck.verdict.checks.family import FailedAudit
from bfcheck.verdict.outcome import decide
from bfcheck.verdict.shares import all_checks
from tests.cases import slow_except


def outcome(study, **gate):
    return decide(study, all_checks(study, Gate(**gate), resamples=100), Gate(**gate))


def apart(size=60, bias=0.0, **programs):
    return Sample(Scenario(distance=40, bias=bias, programs=Programs(**programs)), size, 1).study(
        size
    )


QUICK = ["correct", "likelihood's constant", "missed mode, never confused", "function with a bias"]


@pytest.mark.parametrize("kind", slow_except(QUICK, WITH_PROGRAMS))
def test_correct_audits_pass_and_faulty_ones_do_not(kind):
    verdicts = [audit(WITH_PROGRAMS[kind], 400, seed, auto=True).verdict for seed in range(12)]
    assert verdicts.count("pass") == 12 * kind.startswith("correct")


@pytest.mark.parametrize(
    "fault", [{"constant": 0.7}, {"constant": -0.7}, {"dropped": 0.7}, {"is_measured": False}]
)
def test_no_pass_where_only_the_constants_could_show_a_bias(fault):
    assert outcome(apart(2000)).verdict == "pass"
    assert outcome(apart(2000, **fault)).verdict == "inconclusive"


def test_the_bound_holds_a_small_measured_constant():
    bound = outcome(apart(2000, constant=0.3)).bounds["H1"]
    assert bound.method == "exact_draw" and 0.2 < bound.low < 0.3 < bound.high < 0.4


def test_a_constant_that_one_data_set_drops_is_in_the_bound():
    study = apart()
    study.dropped[7, 1] = 1
    assert outcome(study).verdict == "inconclusive"


@pytest.mark.parametrize(("shortfall", "verdict"), [(0, "pass"), (8, "inconclusive"), (30, "fail")])
def test_a_rare_miss_counts_by_its_size(shortfall, verdict):
    study = apart(100)
    rows = np.flatnonzero(study.true_model == 1)[:3]
    study.exact_draws.from_chain[rows], study.shortfalls[rows, 1] = 0, shortfall
    assert outcome(study).verdict == verdict


def test_the_miss_that_fails_an_audit_is_the_one_named():
    study = apart(100)
    silent, flagged = np.flatnonzero(study.true_model == 0)[:2]
    study.shortfalls[[silent, flagged], 1], study.fits["flagged"][flagged, 1] = (30, 40), 1
    checks = all_checks(study, Gate(), resamples=100)
    ((cause, *_),) = EvidenceErrors().causes(FailedAudit(study, checks, 0.01, None), set())
    assert f"simulation {silent + 1}," in cause and "by 30.0" in cause


def test_chains_that_disagree_on_the_other_models_data_leave_no_bound():
    study = apart()
    study.fits["rhat"] = np.where(study.true_model[:, np.newaxis] == [1, 0], 1.0, 1.01)
    assert outcome(study).verdict == "pass"
    study.fits["rhat"][study.true_model == 0, 1] = 1.5
    assert outcome(study).verdict == "inconclusive"


def test_a_mode_that_scouts_find_on_the_other_models_data_leaves_no_bound():
    study = apart(200)
    study.shortfalls[np.flatnonzero(study.true_model == 0)[::3], 1] = np.log(2)
    assert outcome(study).verdict == "inconclusive"


@pytest.mark.parametrize(("size", "share"), [(1.9, 0.16), (8, 0.115)])
def test_a_function_that_is_off_on_a_few_data_sets_does_not_pass(size, share):
    rng = np.random.default_rng(1)
    for count in [48] * 20 + [400]:
        study = apart(count, is_second_estimate=True)
        study.log_evidence[:, 1] += size * rng.choice(
            [-1, 0, 1], count, p=[share / 2, 1 - share, share / 2]
        )
        assert outcome(study).verdict != "pass"


@pytest.mark.parametrize(("noise", "verdict"), [(0, "pass"), (0.9, "inconclusive")])
def test_programs_that_lint_doubts_still_show_a_functions_noise(noise, verdict):
    programs = Programs(is_second_estimate=True, is_measured=False, constant=3)
    study = Sample(Scenario(noise=noise, programs=programs), 200, 1).study(200)
    study = replace(study, bridged=study.bridged._replace(is_doubted=True))
    assert outcome(study).verdict == verdict


def test_calibration_gives_no_pass_beside_large_missed_mass():
    study = Sample(Scenario(programs=Programs()), 400, 1).study(400)
    study.shortfalls[np.flatnonzero(study.true_model == 0)[::10], 1] = 5
    assert outcome(study).verdict == "inconclusive"


def test_a_small_error_does_not_fail_a_long_audit():
    assert outcome(apart(20_000, found_mass=0.93)).verdict == "pass"


def test_a_large_reported_error_does_not_pass_without_exact_draws():
    study = Sample(Scenario(programs=Programs()), 400, 1).study(400)
    study = replace(study, exact_draws=None)
    assert outcome(study).verdict == "pass"
    study.fits["mcse"][:] = 0.25
    assert outcome(study).verdict == "pass"
    study.fits["flagged"][:] = 1
    assert "Monte Carlo error" in outcome(study).summary[1]


def test_a_correct_function_is_not_blamed_for_a_mode_that_bridge_sampling_misses():
    programs = Programs(is_second_estimate=True, found_mass=0.4)
    found = outcome(Sample(Scenario(programs=programs), 400, 1).study(400))
    assert (found.verdict, found.bounds["H1"].method) == ("pass", "calibration")


def test_one_gross_gap_stops_a_pass_and_is_named():
    study = Sample(Scenario(programs=Programs(is_second_estimate=True)), 200, 1).study(200)
    study.log_evidence[16, study.true_model[16]] += 9
    found = outcome(study)
    assert found.verdict == "inconclusive" and "simulation 17" in found.summary[1]


def test_a_trained_estimator_may_level_off_but_then_bounds_no_bias():
    study = apart(is_second_estimate=True)
    log_bf = study.log_evidence[:, 1] - study.log_evidence[:, 0]
    study = replace(study, log_evidence=np.c_[0 * log_bf, log_bf.clip(-12, 12)])
    assert outcome(study).verdict == "fail"
    learned = replace(study, bridged=study.bridged._replace(is_only_up_to_decisive=True))
    assert outcome(learned).verdict == "inconclusive"
