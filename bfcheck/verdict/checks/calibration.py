"""Binary calibration: is a model true in 30% of the simulations that give it 30%?"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.verdict.checks.dap import against_reference
from bfcheck.verdict.checks.family import (
    SUSPECT_LEVEL,
    Cause,
    CheckFamily,
    CheckInputs,
    FailedAudit,
    Test,
)
from bfcheck.verdict.checks.forecasts import forecasts

_CLEAR_SLOPE = 3.0
"""How many standard errors a calibration slope must be from 1 to count as a cause."""


class Calibration(CheckFamily):
    name = "calibration"
    title = "Calibration"
    purpose = "Each model should be true as often as its computed probabilities say."
    description = "binary calibration"
    tests: Mapping[str, Test] = {
        "miscalibration": Test("miscalibration", 0.12),
        "brier": Test("Brier", 0.06),
        "worst_miss": Test("worst miss", 0.02),
    }
    cause_order = 20

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        from bfcheck.stats.calibration import RESAMPLES, calibration_tests

        study, resamples = inputs.study, inputs.resamples or RESAMPLES
        rng, tested = np.random.default_rng([study.design.seed, 1]), list(forecasts(study))
        smallest_level = inputs.budget * self.tests["brier"].share / len(tested)
        for subject, model, probabilities, outcomes in tested:
            results = calibration_tests(probabilities, outcomes, rng, smallest_level, resamples)
            for name, each in zip(("miscalibration", "brier"), results, strict=True):
                yield self.check(
                    name, subject, each.statistic, each.p_value, model=model, limit_95=each.limit_95
                )
        # The Brier score barely notices a few gross errors. A correct computation gives the true
        # model a probability of ε or less in at most (models − 1)ε of the simulations.
        of_truth = _log_probability_of_truth(study)
        smallest = float(np.exp(of_truth.min()))
        p_value = min(1.0, smallest * of_truth.size * (len(study.design.models) - 1))
        yield self.check("worst_miss", "true model", smallest, p_value, model=None)

    def causes(self, audit: FailedAudit, blamed: set[str]) -> Iterator[Cause]:
        """The causes are log BFs on the wrong scale, or else a few gross errors."""
        for model, text in _slope_causes(audit):
            if not audit.involves(model, blamed):
                yield Cause(text, model)
        if audit.failed("worst_miss"):
            rows = np.flatnonzero(audit.study.completed)
            worst = rows[_log_probability_of_truth(audit.study).argmin()]
            yield Cause(
                f"A few Bayes factors are far off: simulation {worst + 1} all but rules out its "
                "true model. Check for a missed mode, or an overflow.",
                is_last_resort=True,
            )


def _log_probability_of_truth(study: Study) -> Floats:
    """Returns the log posterior probability of the true model in each completed simulation."""
    truth = study.true_model[study.completed]
    return study.log_posterior()[np.arange(truth.size), truth]


class _Slope(NamedTuple):
    """The slope of a logistic regression of the true model on the log BF. It should be 1."""

    estimate: float
    error: float

    @property
    def z(self) -> float:
        return abs(self.estimate - 1) / self.error


def _fit_slope(log_bf: Floats, is_model: Bools) -> _Slope | None:
    from bfcheck.stats.bias import calibration_slope

    fitted = calibration_slope(log_bf, is_model)
    return _Slope(*fitted) if fitted else None


def _slope_causes(audit: FailedAudit) -> Iterator[tuple[str, str]]:
    """Yields each model whose log BFs have the wrong slope, with a description, worst first."""
    study, names = audit.study.impute_failures(), audit.study.design.models
    # Beside a bias, which explains the failure, it takes more to call any log BFs noisy.
    has_bias = any(check.p_value < SUSPECT_LEVEL for check in audit.named("bias"))
    least_z = 2 if audit.failed("miscalibration", "brier") and not has_bias else _CLEAR_SLOPE
    slopes = {
        model: slope
        for model in range(1, len(names))
        if (slope := _fit_slope(*against_reference(study, model)[:2])) and slope.z >= least_z
    }
    if len(slopes) == len(names) - 1 > 1 and _others_agree(study):
        fault = _describe_slope(audit.study, 1, slopes[1])
        yield names[0], f"The log evidence of {names[0]} is at fault. The log BFs over it {fault}."
        return
    for model in sorted(slopes, key=lambda model: -slopes[model].z):
        fault = _describe_slope(audit.study, model, slopes[model])
        yield names[model], f"The log BFs of {names[model]} over {names[0]} {fault}."


def _others_agree(study: Study) -> bool:
    """Returns whether the second and third models are calibrated against each other."""
    rows = np.isin(study.true_model, (1, 2)) & np.isfinite(study.log_evidence[:, 1:3]).all(axis=1)
    log_bf = study.log_evidence[rows, 2] - study.log_evidence[rows, 1]
    slope = _fit_slope(log_bf, study.true_model[rows] == 2)
    return slope is not None and slope.z < _CLEAR_SLOPE


def _describe_slope(study: Study, model: int, slope: _Slope) -> str:
    """Returns the rest of a sentence that starts with "The log BFs", and advice."""
    measured = f"their calibration slope is {slope.estimate:.2f} ± {slope.error:.2f}, not 1"
    if slope.estimate < -2 * slope.error:
        return f"point the wrong way: {measured}. Check which model is the numerator"
    if slope.estimate > 1:
        return f"are underconfident: {measured}. Check for base-10 logs or a tempered likelihood"
    noisy = f"are noisy or overconfident: {measured}"
    errors = study.fits["mcse"][study.completed][:, [0, model]] if study.fits else np.nan
    if np.isnan(errors).any():
        return f"{noisy}. Check for Monte Carlo error, a rough approximation, or data counted twice"
    typical = np.sqrt(np.square(errors).sum(axis=1).mean())
    reported = f"{noisy}, and the reported Monte Carlo error is {typical:.2f}"
    if typical > 0.3:
        return f"{reported}, so take more draws"
    return f"{reported}, too small to explain it, so check for data counted twice or missed modes"
