"""Posterior SBC: a first data set gives the models their probabilities, and the parameters.

The user gives it with `condition_on`, or a derived simulator takes it from their rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.register import get_estimator
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.stats.probabilities import log_posterior_probabilities

_MCSE, _MCSE_OF_ROWS = 0.005, 0.01
"""Several sets of rows are tried, so each gets less work."""
_LEAST_PROBABILITY = 1e-4


class UntrustedEvidence(FitError):
    """A fit to the first data set has a warning."""


def first_evidence(
    workers: Workers, on_rows: Sequence[ParameterSource[StanModel]] = ()
) -> list[Evidence]:
    """Returns each model's evidence of the first data set. Raises `FitError`.

    The audited estimator computes it, but only bridge sampling can take programs cut `on_rows`.
    """
    plan = workers.plan
    if on_rows:
        pairs = zip(plan.models, on_rows, strict=True)
        models = [replace(each, stan=source.model, data=source.data) for each, source in pairs]
        if plan.constants == "full":
            models = [each.with_all_constants() for each in models]
        request = Request({}, "first", _MCSE_OF_ROWS)
        evidence = [
            x.evidence for x in Bridge("bridge").fit_all(workers, models, request, plan.seed)
        ]
    else:
        request = Request(plan.first_data or {}, "first", _MCSE)
        evidence = get_estimator(plan.estimator).estimate_alone(workers.local, request).evidence
    for name, each in zip(plan.names, evidence, strict=True):
        for warning in each.warnings:
            why = f"the evidence of {name} on the first data set cannot be trusted: {warning}"
            raise UntrustedEvidence(why)
    return evidence


def after_first_data(plan: Plan, design: Design, evidence: Sequence[Evidence]) -> Design:
    """Returns the design whose priors are the models' probabilities given the first data set."""
    offsets = np.array([each.estimate for each in evidence])
    priors = np.exp(log_posterior_probabilities(offsets, design.priors))
    if priors.min() < _LEAST_PROBABILITY:
        name = design.models[priors.argmin()]
        why = f"the first data set leaves {name} a probability of {priors.min():.1g}"
        raise InputError(
            why, plan.audit.file, fix="Condition on data that say less about the models."
        )
    simulator = plan.audit.spec.simulator
    is_given = simulator and simulator.first_probability
    errors = None if is_given else [each.mcse or 0.0 for each in evidence]
    update = {"priors": priors.tolist(), "offsets": offsets.tolist(), "offset_errors": errors}
    return design.model_copy(update=update)
