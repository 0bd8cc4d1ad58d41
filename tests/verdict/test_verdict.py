import numpy as np
import pytest

from bfcheck.inputs.schema import Gate
from bfcheck.records.result import Provenance
from bfcheck.records.simulation import Design
from bfcheck.records.study import FIT_COLUMNS, Study
from bfcheck.verdict.checks.density import DENSITY_SHARE
from bfcheck.verdict.judge import judge
from bfcheck.verdict.looks import plan_looks, take_looks
from bfcheck.verdict.shares import all_checks
from tests.helpers import failed_checks


def exact_study(size=200, priors=(0.5, 0.5), distance=1.2, seed=1, **more):
    """One unit-normal observation, with the models' means on the corners of a simplex."""
    rng, count = np.random.default_rng(seed), len(priors)
    truth = rng.choice(count, size, p=priors)
    means = np.eye(count) * distance / np.sqrt(2)
    evidence = (means[truth] + rng.normal(size=(size, count))) @ means
    return Study(
        Design(models=list("ABCD"[:count]), priors=priors, seed=seed), truth, evidence, **more
    )


def verdict(study, **gate):
    return judge("study", study, Gate(**gate), Provenance(audit="audit.yaml"))


def test_the_levels_add_up_to_alpha_and_many_ranks_take_nothing_from_the_bias():
    rng = np.random.default_rng(1)
    few, many = (
        {"mu": rng.random(200)} | {f"z[{at}]": rng.random(200) for at in range(count)}
        for count in (1, 300)
    )
    found = [
        all_checks(exact_study(ranks=ranks, own_ranks=ranks), Gate(alpha=0.01), resamples=100)
        for ranks in (few, many)
    ]
    for checks in found:
        assert sum(each.level for each in checks if each.name != "dap_t") == pytest.approx(
            0.01 * (1 - DENSITY_SHARE)
        )
    for subject in ("B", "mu"):
        assert (
            len(
                {next(each.level for each in checks if each.subject == subject) for checks in found}
            )
            == 1
        )


def test_the_whole_gate_holds_its_level():
    studies = (exact_study(100, (0.2, 0.3, 0.5), seed=seed) for seed in range(60))
    alarms = [
        not all(each.passed for each in all_checks(study, Gate(alpha=0.2), resamples=100))
        for study in studies
    ]
    assert 0 < np.mean(alarms) <= 0.2


@pytest.mark.slow
def test_a_bias_in_one_of_three_models_is_placed():
    study = exact_study(2000, (0.2, 0.3, 0.5))
    assert verdict(study).verdict == "pass"
    study.log_evidence[:, 1] += 0.5
    result = verdict(study)
    assert {subject for name, subject in failed_checks(result) if name == "bias"} == {"B"}
    assert result.bias["B"].low < 0.5 < result.bias["B"].high
    assert "B over A" in result.causes[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("noisy", "words"), [(100, "confined to fits with warnings"), (400, "Too few draws")]
)
def test_fits_with_warnings_are_blamed_for_their_noise(noisy, words):
    fits = {name: np.zeros((400, 2)) for name in FIT_COLUMNS}
    fits["flagged"][:noisy, 1], fits["rhat"][:noisy, 1] = 1, 1.5
    study = exact_study(400, fits=fits)
    study.log_evidence[:noisy, 1] += np.random.default_rng(2).normal(0, 6, noisy)
    result = verdict(study)
    assert result.verdict == "fail" and words in result.causes[0]


def test_too_few_simulations_say_how_many_would_do():
    result = verdict(exact_study(20))
    assert result.verdict == "inconclusive"
    assert f"{result.simulations_needed}" in result.summary[-1]
    assert (
        sum(
            verdict(exact_study(result.simulations_needed, seed=seed)).verdict == "pass"
            for seed in range(8)
        )
        >= 6
    )


def test_models_that_separate_perfectly_never_pass():
    result = verdict(exact_study(distance=30))
    assert result.verdict == "inconclusive" and "smaller data sets" in result.summary[-1]


@pytest.mark.slow
def test_failure_that_depends_on_the_data_raises_no_alarm():
    study = exact_study(20_000)
    log_bf = study.log_evidence[:, 1] - study.log_evidence[:, 0]
    assert verdict(study.keeping(log_bf < np.quantile(log_bf, 0.96))).verdict == "pass"


def test_many_failures_of_one_model_are_inconclusive_and_counted():
    study = exact_study(1000)
    result = verdict(study.keeping((study.true_model == 0) | (np.arange(1000) % 2 == 0)))
    assert result.verdict == "inconclusive"
    assert result.simulations.failed_by_true_model == {"A": 0, "B": result.simulations.failed}


@pytest.mark.slow
def test_a_few_failures_of_one_model_raise_no_alarm_and_hide_no_bias():
    study = exact_study(5000)
    spared = (study.true_model == 0) | (np.arange(5000) % 12 > 0)
    assert verdict(study.keeping(spared)).verdict == "inconclusive"
    study.log_evidence[:, 1] -= 0.5
    assert verdict(study.keeping(spared)).verdict == "fail"


def test_rounding_raises_no_alarm_where_every_simulation_is_decisive():
    for seed in range(40):
        checks = all_checks(exact_study(distance=10, seed=seed), Gate(alpha=0.01), resamples=500)
        assert all(check.passed for check in checks if check.name in ("brier", "miscalibration"))


@pytest.mark.parametrize("bias", [-45, 800, -np.inf])
def test_an_enormous_bias_fails(bias):
    study = exact_study()
    study.log_evidence[:, 1] += bias
    assert verdict(study).verdict == "fail"


def test_a_few_grossly_wrong_bayes_factors_fail():
    study = exact_study()
    study.log_evidence[0, study.true_model[0]] -= 49
    assert failed_checks(verdict(study)) == {("worst_miss", "true model")}


@pytest.mark.parametrize("completed", [0, 1, 2, 3])
def test_next_to_no_results_are_inconclusive(completed):
    result = verdict(exact_study(10).keeping(np.arange(10) < completed), max_failed=1)
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize("auto", [False, True])
@pytest.mark.parametrize("fail_fast", [False, True])
@pytest.mark.parametrize("size", [30, 200, 5000])
def test_looks_spend_alpha_once(size, auto, fail_fast):
    looks = plan_looks(size, auto=auto, fail_fast=fail_fast)
    assert sum(look.spent for look in looks) == pytest.approx(1)
    assert looks[-1].size == size
    assert auto or all(look.stops == "on failure" for look in looks[:-1])


@pytest.mark.parametrize(
    ("distance", "bias", "auto", "sizes", "expected"),
    [
        (1.2, 3, False, [50], "fail"),
        (1.2, 0, False, [50, 100, 200, 400, 500], "pass"),
        (1.2, 0, True, [48, 64, 100, 200], "pass"),
        (30, 0, True, [48, 64, 100, 200], "inconclusive"),
    ],
)
def test_looks_end_once_more_simulations_would_change_nothing(
    distance, bias, auto, sizes, expected
):
    whole, asked = exact_study(500, distance=distance), []
    whole.log_evidence[:, 1] += bias

    def first(size):
        asked.append(size)
        return Study(whole.design, whole.true_model[:size], whole.log_evidence[:size])

    looks = plan_looks(500, auto=auto, fail_fast=True)
    study, _, outcome = take_looks(looks, first, Gate(tolerance=1), auto=auto, resamples=100)
    assert (asked, len(study), outcome.verdict) == (sizes, sizes[-1], expected)
