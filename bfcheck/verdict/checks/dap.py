"""The data-averaged posterior (DAP), and the constant bias of each log Bayes factor.

Averaged over simulated data sets, a model's posterior probability equals its prior probability.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check, Interval
from bfcheck.records.study import Study
from bfcheck.verdict.checks.family import Cause, CheckFamily, CheckInputs, FailedAudit, Test
from bfcheck.verdict.checks.forecasts import tested_models


class DataAveragedPosterior(CheckFamily):
    name = "dap"
    title = "Data-averaged posterior (DAP)"
    purpose = "Averaged over simulations, a model's probability should be its prior one."
    abbreviation = "DAP"
    description = "the data-averaged posterior"
    tests: Mapping[str, Test] = {
        "bias": Test("log BF bias", 0.35),
        # Alone, the t-test raises too many false alarms on skewed probabilities.
        "dap_t": Test("t-test", confirmed_by="dap_gaffke"),
        "dap_gaffke": Test("Gaffke", 0.10),
    }
    # Any other fault in a model also shows as a bias, so a bias is the last explanation.
    cause_order = 30

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        from bfcheck.stats.means import gaffke_test, t_test

        for name, (bias, p_value) in estimate_biases(inputs.study, inputs.alpha).items():
            statistic = bias.estimate if np.isfinite(bias.estimate) else 0.0
            yield self.check("bias", name, statistic, p_value, interval=bias, expected=0.0)
        study = inputs.study.impute_failures()
        probabilities, (priors, errors) = np.exp(study.log_posterior()), implied_priors(study)
        for model in tested_models(study):
            values, prior, name = probabilities[:, model], priors[model], study.design.models[model]
            for test, run in (("dap_t", t_test), ("dap_gaffke", gaffke_test)):
                statistic, p_value, low, high = run(values, prior, inputs.alpha, errors[model])
                mean = Interval(estimate=values.mean(), low=low, high=high)
                yield self.check(test, name, statistic, p_value, interval=mean, expected=prior)

    def caption(self, checks: Sequence[Check]) -> str:
        is_overruled = any(x.name == "dap_t" and x.passed and x.p_value <= x.level for x in checks)
        why = "The t-test is unreliable on these probabilities, so Gaffke's test decides."
        return why if is_overruled else ""

    def causes(self, audit: FailedAudit, blamed: set[str]) -> Iterator[Cause]:
        """A constant bias is a cause where no other fault in either model explains it."""
        names, lint, biases = audit.study.design.models, audit.lint, audit.named("bias")
        blamed = blamed | {error.model for error in (lint.errors if lint else [])}
        # Where nothing else explains a failed calibration, a bias need not have failed by itself.
        is_miscalibrated = audit.failed("dap_gaffke", "miscalibration", "brier")
        is_only_suspect = is_miscalibrated and not (blamed or audit.failed("bias"))
        suspects = [
            check
            for check in biases
            if check.statistic
            and (not check.passed or (is_only_suspect and check.p_value < audit.alpha))
            and not audit.involves(check.subject, blamed)
        ]
        advice = (
            f"{_where_to_look(lint)} a simulator that differs from the model. Rejecting data sets "
            "inside the simulator has this effect too, and belongs in `accept`."
        )
        intervals = {check.subject: check.interval for check in biases if check.interval}
        all_overlap = all(a.low <= b.high for a in intervals.values() for b in intervals.values())
        if len(suspects) == len(biases) > 1 and all_overlap:
            size = -float(np.mean([check.statistic for check in biases]))
            yield Cause(
                f"A constant bias: the log evidence of {names[0]} is off by {size:+.2f} against "
                f"every other model. {advice}"
            )
            return
        for check in sorted(suspects, key=lambda check: check.p_value):
            bias = describe_bias(check.subject, names[0], intervals[check.subject])
            yield Cause(f"A constant bias: the {bias}. {advice}")


def _where_to_look(lint: LintResult | None) -> str:
    """Opens the advice on a constant bias, leaving out what lint has ruled out."""
    checked = set.intersection(*map(set, lint.checked.values())) if lint else set()
    if "prior_mass" not in checked:
        return "Look for a missing normalising constant, or"
    if "likelihood_mass" not in checked:
        return (
            "The priors are normalised alike, so look for a constant missing from a likelihood, or"
        )
    return "The priors and likelihoods are normalised alike, so look for"


def describe_bias(model: str, reference: str, bias: Interval) -> str:
    """Returns a phrase such as "log BF of H1 over H0 is too low by 0.64 (0.36 to 0.90)"."""
    sign = 1 if bias.estimate > 0 else -1
    near, far = sorted((sign * bias.low, sign * bias.high))
    return (
        f"log BF of {model} over {reference} is too {'high' if sign > 0 else 'low'} by "
        f"{abs(bias.estimate):.2f} ({near:.2f} to {far:.2f})"
    )


def estimate_biases(study: Study, alpha: float) -> dict[str, tuple[Interval, float]]:
    """Returns the bias of each model's log BF over the reference, and its p-value."""
    from bfcheck.stats.bias import estimate_bias

    study, biases = study.impute_failures(), {}
    for model, name in enumerate(study.design.models[1:], 1):
        log_bf, is_model, shift_error = against_reference(study, model)
        estimate, low, high, p_value = estimate_bias(log_bf, is_model, alpha, shift_error)
        biases[name] = Interval(estimate=estimate, low=low, high=high), p_value
    return biases


class AgainstReference(NamedTuple):
    """The simulations in which either one model or the reference is true."""

    log_bf: Floats
    """The log BF of the model over the reference, corrected for their acceptance rates."""
    is_model: Bools
    """Whether the model, and not the reference, is true."""
    shift_error: float
    """The standard error of the correction, which all the log BFs share."""


def against_reference(study: Study, model: int) -> AgainstReference:
    """Compares a model with the reference. The study's failures must have been imputed."""
    log_rates, variances = _log_acceptance(study)
    rows = np.isin(study.true_model, (0, model))
    reference, own = study.log_evidence[rows, 0], study.log_evidence[rows, model]
    both_zero = np.isneginf(reference) & np.isneginf(own)
    log_bf = np.subtract(own, reference, out=np.zeros_like(own), where=~both_zero)
    shift, error = log_rates[model] - log_rates[0], np.sqrt(variances[0] + variances[model])
    return AgainstReference(log_bf - shift, study.true_model[rows] == model, float(error))


def implied_priors(study: Study) -> tuple[Floats, Floats]:
    """Returns each model's expected share of the accepted data sets, and its standard error."""
    log_rates, variances = _log_acceptance(study)
    shares = np.array(study.design.priors) * np.exp(log_rates)
    shares /= shares.sum()
    gradients = np.diag(shares) - np.outer(shares, shares)
    return shares, np.sqrt(gradients**2 @ variances)


def _log_acceptance(study: Study) -> tuple[Floats, Floats]:
    """Returns each model's log acceptance rate, and its variance plus that of its offset."""
    zeros = np.zeros(len(study.design.models))
    offset_variances = zeros + np.square(study.design.offset_errors or 0.0)
    if study.tried is None or study.kept is None:
        return zeros, offset_variances
    rates = (study.kept + 0.5) / (study.tried + 0.5)
    return np.log(rates), (1 - rates) / (study.kept + 0.5) + offset_variances
