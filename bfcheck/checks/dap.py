"""The data-averaged posterior, and the size of the bias."""

from typing import NamedTuple

import numpy as np

from bfcheck.arrays import Bools, Floats
from bfcheck.checks.subjects import tested_models
from bfcheck.records.result import Check, Interval
from bfcheck.records.study import Study
from bfcheck.stats.bias import estimate_bias
from bfcheck.stats.means import gaffke_test, t_test


class Pair(NamedTuple):
    """The simulations of one model and of the reference."""

    log_bf: Floats
    """As a ratio of the densities of accepted data."""
    is_model: Bools
    shift_error: float


def log_acceptance(study: Study) -> tuple[Floats, Floats]:
    """Each model's log acceptance rate, and its variance."""
    if study.tried is None or study.kept is None:
        return np.zeros(len(study.design.models)), np.zeros(len(study.design.models))
    rates = (study.kept + 0.5) / (study.tried + 0.5)
    return np.log(rates), (1 - rates) / (study.kept + 0.5)


def implied_priors(study: Study) -> tuple[Floats, Floats]:
    """The share of each model among accepted data sets, and its standard error."""
    log_rates, variances = log_acceptance(study)
    shares = np.array(study.design.priors) * np.exp(log_rates)
    shares /= shares.sum()
    gradients = np.diag(shares) - np.outer(shares, shares)
    return shares, np.sqrt(
        gradients**2 @ (variances + np.square(study.design.offset_errors or 0.0))
    )


def pair(study: Study, model: int) -> Pair:
    """Of a study whose failed simulations have been revealed."""
    log_rates, variances = log_acceptance(study)
    variances = variances + np.square(study.design.offset_errors or 0.0)
    rows = np.isin(study.true_model, (0, model))
    reference, own = study.log_evidence[rows, 0], study.log_evidence[rows, model]
    both_zero = np.isneginf(reference) & np.isneginf(own)
    log_bf = np.subtract(own, reference, out=np.zeros_like(own), where=~both_zero)
    return Pair(
        log_bf - (log_rates[model] - log_rates[0]),
        study.true_model[rows] == model,
        float(np.sqrt(variances[0] + variances[model])),
    )


def bias_checks(study: Study, alpha: float) -> list[Check]:
    study, checks = study.revealing_failures(), []
    for model, name in list(enumerate(study.design.models))[1:]:
        log_bf, is_model, shift_error = pair(study, model)
        estimate, low, high, p_value = estimate_bias(log_bf, is_model, alpha, shift_error)
        interval = Interval(estimate=estimate, low=low, high=high)
        checks.append(
            Check(
                family="dap",
                name="bias",
                subject=name,
                model=name,
                expected=0.0,
                interval=interval,
                statistic=estimate if np.isfinite(estimate) else 0.0,
                p_value=p_value,
            )
        )
    return checks


def dap_checks(study: Study, alpha: float) -> list[Check]:
    study, checks = study.revealing_failures(), []
    probabilities, (expected, errors) = np.exp(study.log_posterior()), implied_priors(study)
    for model in tested_models(study):
        values, subject = probabilities[:, model], study.design.models[model]
        for name, test in (("dap_t", t_test), ("dap_gaffke", gaffke_test)):
            statistic, p_value, low, high = test(values, expected[model], alpha, errors[model])
            interval = Interval(estimate=values.mean(), low=low, high=high)
            checks.append(
                Check(
                    family="dap",
                    name=name,
                    subject=subject,
                    model=subject,
                    statistic=statistic,
                    p_value=p_value,
                    interval=interval,
                    expected=expected[model],
                )
            )
    return checks
