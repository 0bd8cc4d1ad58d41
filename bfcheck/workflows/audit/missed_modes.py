"""Finds out whether an audit of plain bridge sampling failed because it missed modes."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from bfcheck.estimators import get_estimator
from bfcheck.estimators.base import Request
from bfcheck.records.evidence import Evidence
from bfcheck.records.result import AuditResult
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.session import Session
from bfcheck.workers import Workers
from bfcheck.workflows.audit.simulation import mixture_of
from bfcheck.workflows.remedies import FEWER_MODES

_REFITTED, _SCREENED = 16, 6
"""How many simulations are fitted again: at most, and if the first ones settle the question."""
_SMALLEST_GAP = 0.25
_MANY = 100
"""A funnel can pass for a few modes, but not for this many."""
_CONVINCING = 1
"""The least sum of the gaps in log evidence that is given as a cause."""


def with_missed_modes(result: AuditResult, study: Study, workers: Workers) -> AuditResult:
    """Fits some of the data sets again with a search. If it finds more, that is the first cause."""
    audit, estimator = workers.audit, workers.audit.spec.estimator
    is_plain = "modes" in estimator.entry.keys and estimator.modes != "search"
    is_explained = result.lint and result.lint.errors
    if result.verdict != "fail" or not is_plain or is_explained or not study.completed.any():
        return result
    spec = audit.spec.model_copy(
        update={"estimator": estimator.model_copy(update={"modes": "search"})}
    )
    indices, searching = _telling(study), Workers(workers.pool, replace(audit, spec=spec))
    refits: dict[int, list[Evidence]] = {}
    models = range(len(audit.models))
    with workers.progress.reminders(lambda: f"{audit.name}: looking for missed modes"):
        for some in (indices[:_SCREENED], indices[_SCREENED:]):
            outcomes = zip(some, searching.outcomes(_refit, some, study.design), strict=True)
            refits |= {index: each for index, each in outcomes if isinstance(each, list)}
            if not any(_has_several_modes(one) for each in refits.values() for one in each):
                return result
            if any(sum(_gaps(study, model, refits).values()) >= _CONVINCING for model in models):
                break
    causes = [_cause(study, model, refits) for model in models]
    return result.model_copy(update={"causes": [*filter(None, causes), *result.causes]})


def _telling(study: Study) -> list[int]:
    """Returns simulations whose true model or true values were missed, and then the first ones."""
    done, truth = np.flatnonzero(study.completed), study.true_model[study.completed]
    misleading = np.argsort(study.log_posterior()[np.arange(done.size), truth])
    extremes = np.zeros(done.size)
    for ranks in study.own_ranks.values():
        extremes += np.abs(ranks[done] - 0.5) > 0.48
    outlying = np.argsort(-extremes, kind="stable")
    order = [*np.c_[misleading, outlying][: _REFITTED // 3].ravel(), *range(done.size)]
    return list(dict.fromkeys(done[order].tolist()))[:_REFITTED]


def _refit(session: Session, design: Design, index: int) -> list[Evidence]:
    request = Request(
        mixture_of(session, design, index).accepted().generated, index, is_cached=False
    )
    return get_estimator(session.audit.spec.estimator.method).estimate(session, request).evidence


def _has_several_modes(found: Evidence) -> bool:
    return bool(found.modes and (found.modes.count > 1 or found.modes.missed_by_chains))


def _has_too_many_modes(found: Evidence) -> bool:
    """Whether there are more than a search can find. Its estimate is then a lower bound."""
    return bool(found.modes and found.modes.is_unfinished and found.modes.count >= _MANY)


def _gaps(study: Study, model: int, refits: dict[int, list[Evidence]]) -> dict[int, float]:
    """Returns by how much the search raised the log evidence, in simulations where it did."""
    offset, gaps = study.design.offsets[model] if study.design.offsets else 0, {}
    for index, evidence in refits.items():
        found = evidence[model]
        if _has_several_modes(found) and (_has_too_many_modes(found) or not found.warnings):
            gap = found.estimate - offset - study.log_evidence[index, model]
            error = math.hypot(found.mcse or 0, study.fits["mcse"][index, model])
            if gap > max(_SMALLEST_GAP, 3 * error):
                gaps[index] = gap
    return gaps


def _cause(study: Study, model: int, refits: dict[int, list[Evidence]]) -> str | None:
    gaps = _gaps(study, model, refits)
    several = sum(_has_several_modes(each[model]) for each in refits.values())
    if not gaps or (sum(gaps.values()) < _CONVINCING and several < len(refits) / 4):
        return None
    raised, worst = [refits[index][model] for index in gaps], max(gaps, key=gaps.__getitem__)
    kinds = Counter(each.modes.likeness for each in raised if each.modes and each.modes.likeness)
    alike = f", which look like {kinds.most_common(1)[0][0]}" if kinds else ""
    remedy = "Set `estimator: {modes: search}`, as `bfcheck bf` does."
    if any(map(_has_too_many_modes, raised)):
        remedy = f"The search did not find them all either. {FEWER_MODES}"
    return (
        f"Missed modes: the posterior of {study.design.models[model]} has several modes{alike}, "
        f"and the chains did not find them all. A search raised its log evidence in {len(gaps)} of "
        f"{len(refits)} simulations that were fitted again, by as much as {gaps[worst]:.2f} in "
        f"simulation {worst + 1}. {remedy}"
    )
