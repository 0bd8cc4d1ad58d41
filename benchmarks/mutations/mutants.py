"""The kinds of change, and a seeded choice of mutants that is spread over kinds and programs."""

import json
from collections.abc import Callable
from itertools import islice, zip_longest
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.mutations import breaking, harmless
from benchmarks.mutations.originals import ORIGINALS
from bfcheck.base.disk import sha256

_ROUNDS = 8


class Kind(NamedTuple):
    change: Callable
    is_breaking: bool = True
    count: int = 46
    starts: Callable = lambda model, rng: [model]
    """Gives the correct models that it changes."""
    is_in_both: bool = False

    @property
    def name(self):
        return self.change.__name__ + "_in_both" * self.is_in_both


_IN_ONE = [
    Kind(breaking.lost_constant),
    Kind(breaking.lost_truncation, starts=breaking.with_truncation),
    Kind(breaking.skipped_row),
    Kind(breaking.shuffled_outcome),
    Kind(breaking.rescaled_outcome),
    Kind(breaking.logged_outcome, count=30),
    Kind(breaking.prior_from_outcome_as_data, count=30),
    Kind(breaking.flat_prior_in_other_units, starts=breaking.with_flat_prior),
]
_IN_EITHER = [
    Kind(breaking.lost_normaliser),
    Kind(breaking.lost_jacobian),
    Kind(breaking.normaliser_once, starts=breaking.with_truncation),
    Kind(breaking.repeated_row),
    Kind(breaking.selected_rows),
    Kind(breaking.own_argument),
    Kind(breaking.neighbours),
    Kind(breaking.binding_floor, starts=breaking.with_outlier),
    Kind(breaking.tempered),
    Kind(breaking.tightened_bound),
    Kind(breaking.prior_from_outcome),
]
_IN_BOTH = [each._replace(is_in_both=True, count=22) for each in _IN_EITHER]
_HARMLESS = [
    *(
        Kind(each, is_breaking=False)
        for each in harmless.SINGLE
        if each != harmless.vector_for_loop
    ),
    Kind(harmless.vector_for_loop, is_breaking=False, starts=harmless.with_loops),
    Kind(harmless.two_changes, is_breaking=False, count=120),
    Kind(harmless.three_changes, is_breaking=False, count=120),
]
KINDS = {each.name: each for each in (*_IN_ONE, *_IN_EITHER, *_IN_BOTH, *_HARMLESS)}


class Mutant(NamedTuple):
    id: str
    kind: str
    original: str
    pair: list[dict]
    """The `stan` text and the `data` of each of the two models."""
    unchanged: list[dict] | None
    """The pair that has the right Bayes factor. Without one, the right log Bayes factor is 0."""


def written(*models):
    """Each model has only the data that it declares."""
    return [
        {"stan": x.program.text, "data": {n: x.data[n] for n in x.syntax.declared("data")}}
        for x in models
    ]


def _pairs(kind, original, rng):
    """Yields the pair before and after the change, for every site."""
    for start in kind.starts(original, rng):
        if not kind.is_in_both:
            yield from (((start, start), (start, each)) for each in kind.change(start, rng))
            continue
        for pair in breaking.with_other_scale(start, rng):
            seed = rng.random()  # Both get the same change, at the same site.
            changed = zip(*(kind.change(each, Random(seed)) for each in pair), strict=True)
            yield from ((pair, each) for each in changed)


def _has_effect(before, after):
    """A lost `log(1)` breaks nothing, and nor does a shuffle that moves only equal values."""
    return np.isfinite(after.log_densities).any() and not after.has_density_of(before)


def mutants_of(kind, seed):
    """Yields distinct mutants, taking the programs in turn and any site of each."""
    seen, names = set(), Random(f"{seed} {kind.name}").sample(list(ORIGINALS), len(ORIGINALS))
    for turn, name in ((turn, name) for turn in range(_ROUNDS) for name in names):
        rng = Random(f"{seed} {kind.name} {name} {turn}")
        sites = list(_pairs(kind, ORIGINALS[name], rng))
        for before, after in rng.sample(sites, len(sites)):
            pair, unchanged = written(*after), written(*before)
            key = sha256(json.dumps(pair).encode())[:8]
            if key in seen or pair == unchanged:
                continue
            seen.add(key)
            if not kind.is_breaking or all(
                _has_effect(*each) for each in zip(before, after, strict=True) if each[0] != each[1]
            ):
                right = unchanged if kind.is_in_both else None
                yield Mutant(f"{kind.name}-{key}", kind.name, name, pair, right)
                break


def chosen(kinds, seed, sample=None):
    """Returns all the mutants of these kinds, or a sample that takes the kinds in turn."""
    kinds = Random(seed).sample(kinds, len(kinds))
    turns = zip_longest(*(islice(mutants_of(each, seed), each.count) for each in kinds))
    return list(islice((each for turn in turns for each in turn if each), sample))
