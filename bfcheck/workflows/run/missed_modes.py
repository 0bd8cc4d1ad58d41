"""Finds out whether an audit of bridge sampling failed because it missed modes."""

import math
from collections import Counter

import numpy as np

from bfcheck.estimators.base import Estimator, Request
from bfcheck.estimators.register import get_estimator
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.checks.evidence_errors import shortfalls
from bfcheck.workflows.audit.simulation import mixture_of
from bfcheck.workflows.remedies import FEWER_MODES

_REFITTED, _SCREENED = 16, 6
"""How many simulations are fitted again: at most, and if the first ones settle the question."""
_SMALLEST_GAP = 0.25
_CONVINCING = 1
"""The least sum of the gaps in log evidence that is given as a cause."""


def missed_modes(study: Study, workers: Workers) -> list[str]:
    """Returns them as causes of a failure, if a search shows that there are any."""
    plan = workers.plan
    if not plan.estimator.may_bridge or not study.completed.any():
        return []
    if plan.estimator.modes == "search":
        return _missed_by_search(study)
    with workers.progress.reminders(lambda: f"{plan.name}: looking for missed modes"):
        return _missed_by_chains(study, workers)


def _missed_by_chains(study: Study, workers: Workers) -> list[str]:
    """Fits some of the data sets again with a search, to see whether it finds more evidence."""
    plan, indices = workers.plan, _telling(study)
    searching = get_estimator(plan.estimator.model_copy(update={"modes": "search"}))
    refits: dict[int, list[Evidence]] = {}
    models = range(len(plan.models))
    for some in (indices[:_SCREENED], indices[_SCREENED:]):
        outcomes = zip(some, workers.outcomes(_refit, some, searching, study.design), strict=True)
        refits |= {index: each for index, each in outcomes if isinstance(each, list)}
        if not any(_has_several_modes(one) for each in refits.values() for one in each):
            return []
        if any(_convince(study, _gaps(study, model, refits)) for model in models):
            break
    return [cause for model in models if (cause := _cause(study, model, refits))]


def _missed_by_search(study: Study) -> list[str]:
    return [
        f"Missed modes: the posterior of {name} has more modes than the search can find, as in "
        f"simulation {index + 1}, so its evidence is too low. {FEWER_MODES}"
        for name, index in study.too_many_modes.items()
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
    short = np.max([shortfalls(study, at) for at in range(len(study.design.models))], axis=0)
    worst = np.argsort(-short, kind="stable")[: _SCREENED // 2]
    missed = worst[short[worst] > _SMALLEST_GAP].tolist()
    return list(dict.fromkeys([*missed, *done[order].tolist()]))[:_REFITTED]


def _refit(session: Session, estimator: Estimator, design: Design, index: int) -> list[Evidence]:
    data = mixture_of(session, design, index).accepted().generated
    return estimator.estimate(session, Request(data, index, is_cached=False)).evidence


def _has_several_modes(found: Evidence) -> bool:
    return bool(found.modes and (found.modes.count > 1 or found.modes.missed_by_chains))


def _gaps(study: Study, model: int, refits: dict[int, list[Evidence]]) -> dict[int, float]:
    """Returns by how much the search raised the log evidence, in simulations where it did."""
    offset, gaps = study.design.offsets[model] if study.design.offsets else 0, {}
    for index, evidence in refits.items():
        found = evidence[model]
        if _has_several_modes(found) and (found.has_too_many_modes or not found.warnings):
            gap = found.estimate - offset - study.log_evidence[index, model]
            error = math.hypot(found.mcse or 0, study.fits["mcse"][index, model])
            if gap > max(_SMALLEST_GAP, 3 * error):
                gaps[index] = gap
    return gaps


def _convince(study: Study, gaps: dict[int, float]) -> bool:
    """One fit with a warning is not enough, since a ridge that chains crawl along can look so."""
    return sum(gaps.values()) >= _CONVINCING and (len(gaps) > 1 or not study.flagged[[*gaps]].any())


def _cause(study: Study, model: int, refits: dict[int, list[Evidence]]) -> str | None:
    gaps = _gaps(study, model, refits)
    several = sum(_has_several_modes(each[model]) for each in refits.values())
    if not gaps or (not _convince(study, gaps) and several < len(refits) / 4):
        return None
    raised, worst = [refits[index][model] for index in gaps], max(gaps, key=gaps.__getitem__)
    kinds = Counter(each.modes.likeness for each in raised if each.modes and each.modes.likeness)
    alike = f", which look like {kinds.most_common(1)[0][0]}" if kinds else ""
    remedy = "Set `estimator: {modes: search}`, as `bfcheck bf` does."
    if any(each.has_too_many_modes for each in raised):
        remedy = f"The search did not find them all either. {FEWER_MODES}"
    return (
        f"Missed modes: the posterior of {study.design.models[model]} has several modes{alike}, "
        f"and the chains did not find them all. A search raised its log evidence in {len(gaps)} of "
        f"{len(refits)} simulations that were fitted again, by as much as {gaps[worst]:.2f} in "
        f"simulation {worst + 1}. {remedy}"
    )
