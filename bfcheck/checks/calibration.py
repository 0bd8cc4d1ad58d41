"""Binary calibration: is a model true in 30% of the simulations that give it 30%?"""

import numpy as np

from bfcheck.checks.subjects import forecasts
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.stats.calibration import RESAMPLES, calibration_tests


def calibration_checks(
    study: Study, smallest_level: float, resamples: int = RESAMPLES
) -> list[Check]:
    rng = np.random.default_rng([study.design.seed, 1])
    checks = []
    for subject, model, probabilities, outcomes in forecasts(study):
        tests = calibration_tests(probabilities, outcomes, rng, smallest_level, resamples)
        checks += [
            Check(
                family="calibration",
                name=name,
                subject=subject,
                model=model,
                statistic=test.statistic,
                p_value=test.p_value,
                limit_95=test.limit_95,
            )
            for name, test in zip(("miscalibration", "brier"), tests, strict=True)
        ]
    return [*checks, _worst_miss(study)]


def _worst_miss(study: Study) -> Check:
    """The smallest probability given to a true model. The Brier score barely notices a few.

    A correct computation gives the true model ε or less with probability at most (models − 1)ε.
    """
    log_posterior, truth = study.log_posterior(), study.true_model[study.completed]
    smallest = float(np.exp(log_posterior[np.arange(truth.size), truth].min()))
    p_value = min(1.0, smallest * truth.size * (len(study.design.models) - 1))
    return Check(
        family="calibration",
        name="worst_miss",
        subject="true model",
        statistic=smallest,
        p_value=p_value,
    )
