"""Finds out whether an audit of bridge sampling failed because it missed modes."""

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
    can_search = "modes" in estimator.entry.keys
    is_explained = result.lint and result.lint.errors
    if result.verdict != "fail" or not can_search or is_explained or not study.completed.any():
        return result
    find = _missed_by_search if estimator.modes == "search" else _missed_by_chains
    with workers.progress.reminders(lambda: f"{audit.name}: looking for missed modes"):
        return result.model_copy(update={"causes": [*find(study, workers), *result.causes]})


def _missed_by_chains(study: Study, workers: Workers) -> list[str]:
    audit, estimator = workers.audit, workers.audit.spec.estimator
    spec = audit.spec.model_copy(
        update={"estimator": estimator.model_copy(update={"modes": "search"})}
    )
    indices, searching = _telling(study), Workers(workers.pool, replace(audit, spec=spec))
    refits: dict[int, list[Evidence]] = {}
    models = range(len(audit.models))
    for some in (indices[:_SCREENED], indices[_SCREENED:]):
        refits |= _refits(study, searching, some)
        if not any(_has_several_modes(one) for each in refits.values() for one in each):
            return []
        if any(sum(_gaps(study, model, refits).values()) >= _CONVINCING for model in models):
            break
    return [cause for model in models if (cause := _cause(study, model, refits))]


def _missed_by_search(study: Study, workers: Workers) -> list[str]:
    """A study keeps only whether a fit had warnings, so two such simulations are repeated."""
    flagged = np.flatnonzero(study.flagged & study.completed)[:2].tolist()
    examples = {
        name: index
        for index, evidence in _refits(study, workers, flagged).items()
        for name, found in zip(study.design.models, evidence, strict=True)
        if _has_too_many_modes(found)
    }
    return [
        f"Missed modes: the posterior of {name} has more modes than the search can find, as in "
        f"simulation {index + 1}, so its evidence is too low. {FEWER_MODES}"
        for name, index in examples.items()
    ]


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


def _refits(study: Study, workers: Workers, indices: list[int]) -> dict[int, list[Evidence]]:
    outcomes = zip(indices, workers.outcomes(_refit, indices, study.design), strict=True)
    return {index: each for index, each in outcomes if isinstance(each, list)}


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
