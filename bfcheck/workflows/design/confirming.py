"""The premise `integral` of a design: whether its chances rest on Bayes factors that are right."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.text import counted
from bfcheck.estimators.base import Request
from bfcheck.estimators.classifier import Classifier
from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.register import get_estimator
from bfcheck.records.evidence import Evidence
from bfcheck.records.premise import Premise, PremiseStatus, integral_premise, worst_of
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.simulate.session import Session
from bfcheck.verdict.trained import INFORMATION, chances_supported
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.audit.simulation import mixture_of
from bfcheck.workflows.integral import integral_premises, switched_off

_REFITTED = 4
"""The number of data sets, unless there are more models."""
_REFIT_MCSE = 0.04
_MATTERS = 0.25
"""A smaller error in a log evidence moves a chance by less than its interval shows."""
_GROWTHS = 1, 4, 16
"""The factors on a trained estimator's fresh simulations, until they decide."""

Grounds = tuple[str, PremiseStatus, str]


def confirmed(prepared: Preparation, study: Study, threshold: float) -> list[Premise]:
    """The user's own code has no such premise: only an audit can test it."""
    plan = prepared.workers.plan
    if plan.estimator.is_users_code:
        return []
    if plan.estimator.is_trained:
        found = _by_calibration(prepared, threshold)
    elif not plan.estimator.uses_densities:
        why = f"No second route confirms `{plan.estimator.method}` here. Leave `--estimator` out."
        found = [(name, "unknown", why) for name in plan.names]
    elif why_not := switched_off(plan.estimator):
        found = [(name, "assumed", why_not) for name in plan.names]
    else:
        found = list(_by_refits(prepared, study, threshold))
    return worst_of(integral_premise(*each, plan.audit.spec.assume) for each in found)


def _by_calibration(prepared: Preparation, threshold: float) -> list[Grounds]:
    from bfcheck.estimators.deepbf import witnessed  # Other estimators need no networks.

    workers = prepared.workers
    classifier = get_estimator(workers.plan.estimator).prepare(workers, prepared.design)
    assert isinstance(classifier, Classifier)
    classifier = witnessed(classifier, workers)
    for growth in _GROWTHS:
        larger = replace(classifier, study_size=growth * classifier.study_size)
        found = list(
            chances_supported(larger.fresh_study(workers), threshold, growth * INFORMATION)
        )
        statuses = {status for _, status, _ in found}
        if "violated" in statuses or "unknown" not in statuses:
            break
    return found


def _by_refits(prepared: Preparation, study: Study, threshold: float) -> Iterator[Grounds]:
    """Fits a few data sets again as `bf` would, with both its routes."""
    workers, plan = prepared.workers, prepared.workers.plan
    estimator = get_estimator(plan.audit.spec.estimator)
    assert isinstance(estimator, DensityEstimator)
    request, refits = Request({}, "observed", _REFIT_MCSE), {}
    for index in _nearest_to(threshold, study):
        data = workers.call(_data_of, prepared.design, index)
        models = [each.given(data) for each in plan.models]
        title = f"{plan.name}: second route for simulation {index + 1}"
        fits = estimator.fit_all(workers, models, request, plan.seed, may_fail=True, title=title)
        refits[index] = [each.evidence for each in fits]
    for at, name in enumerate(plan.names):
        own = {index: each[at] for index, each in refits.items()}
        yield name, *_grounds(prepared, study, at, own)


def _nearest_to(threshold: float, study: Study) -> list[int]:
    """Returns the simulations from each model in which an error would soonest change the count."""
    count, evidence = len(study.design.models), np.sort(study.log_evidence, axis=1)
    with np.errstate(invalid="ignore"):
        distances = np.abs(evidence[:, -1] - evidence[:, -2] - math.log(threshold))
    order = np.argsort(distances, kind="stable")
    order = order[study.completed[order]]
    each = math.ceil(_REFITTED / count)
    return [x for at in range(count) for x in order[study.true_model[order] == at][:each].tolist()]


def _data_of(session: Session, design: Design, index: int) -> Data:
    return mixture_of(session, design, index).accepted(index % len(design.models)).generated


def _grounds(
    prepared: Preparation, study: Study, model: int, refits: dict[int, Evidence]
) -> tuple[PremiseStatus, str]:
    """Priors give some data sets that no route can fit, so half of the refits may be of no use."""
    plan, doubts = prepared.workers.plan, []
    name = plan.names[model]
    for index, refit in refits.items():
        (premise,) = integral_premises({name: refit}, plan.estimator, ())
        if not premise.holds:
            doubts.append(f"In simulation {index + 1}, {premise.detail}")
            continue
        own = study.log_evidence[index, model]
        error = math.hypot(study.fits["mcse"][index, model], refit.mcse or 0) if study.fits else 0
        if abs(own - refit.estimate) > max(_MATTERS, 4 * error):
            fix = "Ask for a smaller `estimator.mcse`, or reparametrise the model."
            if refit.modes and refit.modes.count > 1:
                fix = "Its posterior has several modes: set `estimator: {modes: search}`."
            return "violated", (
                f"In simulation {index + 1}, the log evidence of {name} is {own:.2f}, but `bf` "
                f"gives {refit.estimate:.2f} on the same data. {fix}"
            )
    if not refits:
        return "unknown", "No simulation gave an evidence that could be confirmed."
    if len(doubts) > len(refits) / 2:
        return "unknown", f"Too few of the evidences of {name} could be confirmed. {doubts[0]}"
    agreeing = counted(len(refits) - len(doubts), "data set")
    return "established", f"Both routes of `bf` agree with it on {agreeing} near the threshold."
