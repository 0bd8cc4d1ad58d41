"""Computes stored simulations again, to learn whether the user's code still gives the same.

No key can cover all that a script depends on: any file, an environment variable, a package.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.parallel.clock import awake_time
from bfcheck.records.simulation import Simulation
from bfcheck.store.journal import Journal

Compute = Callable[[Sequence[int]], Iterable[Simulation]]

FEWEST = 8
_REPEATS = 12
_SAME_LOG_EVIDENCE = 1e-4
"""Processors round differently, and no verdict rests on less."""
_FAR, _FAR_SHARE = 5, 0.8
"""Noisy code has changed if most stored values are this many times as far from two new ones as
those are from each other. With normal noise, 7 of 8 are so by a chance of one in a million."""
_SHIFTED = 2
"""It has changed too if all have moved one way, typically by this many times the noise."""


@dataclass(frozen=True)
class Recomputation:
    checked: int
    changed: Sequence[int] = ()
    """The simulations that now come out otherwise, and not by chance."""
    unrepeatable: int | None = None
    """A simulation that gave two different new results, so that little could be verified."""


def telling_order(journal: Journal) -> list[int]:
    """Returns the completed simulations, with those first that are likeliest to show a change."""
    indices = journal.completed()
    if not indices:
        return []
    by_model: dict[int | None, int] = {}
    extents = np.zeros((len(indices), 2))
    for at, simulation in enumerate(journal.read(indices)):
        by_model.setdefault(simulation.true_model, simulation.index)
        log_bfs = _log_bayes_factors(simulation)
        extents[at] = log_bfs.min(), log_bfs.max()
    extremes = indices[extents[:, 0].argmin()], indices[extents[:, 1].argmax()]
    # Unseeded, so that each rerun checks others.
    shuffled = random.Random().sample(indices, len(indices))
    return list(dict.fromkeys([indices[-1], *extremes, *by_model.values(), *shuffled]))


def compare(
    compute: Compute, journal: Journal, order: Sequence[int], seconds: float = 0
) -> Recomputation:
    """Checks the first few in `order`, and more for about as long as `seconds` allows."""

    def by_index(indices: Sequence[int]) -> dict[int, Simulation]:
        return {each.index: each for each in compute(indices)}

    started, checked, unlike = awake_time(), 0, list[tuple[Simulation, Simulation]]()
    size = FEWEST
    while not unlike and (indices := order[checked : checked + size]):
        fresh = by_index(indices)
        pairs = ((stored, fresh[stored.index]) for stored in journal.read(indices))
        unlike = list(islice((pair for pair in pairs if not _agree(*pair)), FEWEST))
        checked += len(indices)
        share_left = seconds / max(awake_time() - started, 1e-6) - 1
        size = max(0, int(checked * min(share_left, 3)))
    # Noise can give the same result twice by chance, if it is rare or the output is rounded.
    again = {stored.index: one for stored, one in unlike}
    for _ in range(max(2, _REPEATS // max(len(unlike), 1))):
        again |= by_index([one.index for _, one in unlike if _agree(one, again[one.index])])
    triples = [(stored, one, again[stored.index]) for stored, one in unlike]
    unsteady = [stored.index for stored, one, two in triples if not _agree(one, two)]
    # Data that repeat themselves show a changed simulator however noisy the estimator is.
    if not any(_has_other_data(one, two) for _, one, two in triples) and (
        moved := [stored.index for stored, one, _ in triples if _has_other_data(stored, one)]
    ):
        return Recomputation(checked, moved)
    if _is_shifted(triples):
        return Recomputation(checked, [stored.index for stored, _ in unlike])
    changed = [each[0].index for each in triples if _agree(*each[1:]) or _is_far(*each)]
    if unsteady and len(changed) < _FAR_SHARE * len(triples):
        return Recomputation(checked, unrepeatable=unsteady[0])
    return Recomputation(checked, changed)


def _agree(one: Simulation, other: Simulation) -> bool:
    if one.failure or other.failure:
        return bool(one.failure and other.failure)
    if (one.true_model, one.acceptance) != (other.true_model, other.acceptance):
        return False
    if _has_other_data(one, other):
        return False
    # On another processor the sampler takes another path or thins otherwise, which changes ranks.
    if not _close(_diagnostics(one), _diagnostics(other), 1e-9):
        return any(each.mcse for each in one.evidence) or _has_same_evidence(one, other)
    return (
        _has_same_evidence(one, other)
        and _is_same_ranks(one.ranks, other.ranks)
        and _is_same_ranks(one.own_ranks, other.own_ranks)
    )


def is_same_data(checksum: float, other: float) -> bool:
    return math.isclose(checksum, other, rel_tol=1e-9, abs_tol=1e-8)


def _has_same_evidence(one: Simulation, other: Simulation) -> bool:
    return is_same_evidence(
        [each.estimate for each in one.evidence], [each.estimate for each in other.evidence]
    )


def is_same_evidence(one: Sequence[float], other: Sequence[float]) -> bool:
    return _close(one, other, _SAME_LOG_EVIDENCE)


def _is_same_ranks(one: dict[str, float], other: dict[str, float]) -> bool:
    return one.keys() == other.keys() and _close(
        list(one.values()), [other[name] for name in one], 1e-3
    )


def _diagnostics(simulation: Simulation) -> list[float]:
    fits = [each.diagnostics for each in simulation.evidence]
    return [number for fit in fits if fit for number in (fit.rhat, fit.ess)]


def _close(one: Sequence[float], other: Sequence[float], within: float) -> bool:
    return len(one) == len(other) and np.allclose(one, other, 1e-12, within, equal_nan=True)


def _is_far(stored: Simulation, one: Simulation, two: Simulation) -> bool:
    if one.failure or two.failure:
        return False
    old, first, second = map(_log_bayes_factors, (stored, one, two))
    gap = np.abs(old - (first + second) / 2).max()
    return bool(gap > _FAR * np.abs(first - second).max() + _SAME_LOG_EVIDENCE)


def _has_other_data(one: Simulation, other: Simulation) -> bool:
    if one.data_checksum is None or other.data_checksum is None:  # It failed.
        return False
    return not is_same_data(one.data_checksum, other.data_checksum)


def _is_shifted(triples: Sequence[tuple[Simulation, Simulation, Simulation]]) -> bool:
    """Returns whether every log Bayes factor of some model has moved one way, beyond the noise."""
    if len(triples) < FEWEST or any(each.failure for triple in triples for each in triple):
        return False
    old, first, second = (
        np.array(list(map(_log_bayes_factors, each))) for each in zip(*triples, strict=True)
    )
    gaps, noise = old - (first + second) / 2, np.median(np.abs(first - second), axis=0)
    is_one_way = np.abs(np.sign(gaps).sum(axis=0)) == len(triples)
    return bool(
        np.any(
            is_one_way & (np.abs(np.median(gaps, axis=0)) > _SHIFTED * noise + _SAME_LOG_EVIDENCE)
        )
    )


def _log_bayes_factors(simulation: Simulation) -> Floats:
    evidence = np.clip([each.estimate for each in simulation.evidence], -1e100, 1e100)
    return evidence[1:] - evidence[0]
