"""Groups the terms of a density by the unknowns that they give a distribution."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bfcheck.stan.tracing.distributions import ScalarDensity
from bfcheck.stan.tracing.execution import TracedTerm
from bfcheck.stan.tracing.graph import (
    GraphNode,
    Unknown,
    Untraceable,
    fold,
    guarded,
    new_nodes,
    nodes_among,
)
from bfcheck.stan.tracing.multivariate import Joint

MOST_LISTED = 64
"""An integer with up to this many possible values is summed over one value at a time."""
_MOST_TOGETHER = 12


@dataclass(eq=False)
class Block:
    """Unknowns that are drawn together, given all others that their terms read."""

    unknowns: list[Unknown]
    terms: list[TracedTerm]


class VariateFinder:
    """Finds the unknowns to which a node applies one of Stan's densities."""

    def __init__(self) -> None:
        self._known: dict[GraphNode, tuple[Unknown, ...]] = {}

    def __call__(self, node: GraphNode) -> tuple[Unknown, ...]:
        if isinstance(getattr(node, "function", None), ScalarDensity | Joint):
            return self._own(node)
        return fold(node, self._known, self._own)

    def _own(self, node: GraphNode) -> tuple[Unknown, ...]:
        if isinstance(node, Unknown):
            return ()
        function, arguments = node.function, node.arguments
        if isinstance(function, ScalarDensity | Joint):
            return tuple(dict.fromkeys(x.latest for x in nodes_among(arguments[: function.size])))
        has_condition = function in (np.where, guarded)
        values = nodes_among(arguments[1:] if has_condition else arguments)
        parts = [found for each in values if (found := self._known[each])]
        if len(parts) < 2:
            return parts[0] if parts else ()
        return tuple(dict.fromkeys(x for each in parts for x in each))[: _MOST_TOGETHER + 1]


def _is_listable(unknown: Unknown) -> bool:
    is_fixed = not nodes_among((unknown.lower, unknown.upper))
    is_short = unknown.is_integer and is_fixed and unknown.upper - unknown.lower < MOST_LISTED
    return bool(unknown.choices) or is_short


def blocks_of(
    terms: Sequence[TracedTerm], variates: VariateFinder, *, by_repetition: bool
) -> list[Block]:
    """With `by_repetition`, hand-written terms in one pass of a loop go to its last unknown."""
    block_of: dict[Unknown, Block] = {}
    for term, owners in zip(terms, _owners(terms, variates, by_repetition), strict=True):
        block = block_of.get(owners[0]) or Block([], [])
        for each in owners:
            _join(block, each, block_of)
        block.terms.append(term)
    return list(dict.fromkeys(block_of.values()))


def _join(block: Block, unknown: Unknown, block_of: dict[Unknown, Block]) -> None:
    if (other := block_of.get(unknown) or Block([unknown], [])) is not block:
        block.unknowns += other.unknowns
        block.terms += other.terms
        block_of |= dict.fromkeys(other.unknowns, block)


def _owners(
    terms: Sequence[TracedTerm], variates: VariateFinder, by_repetition: bool
) -> Iterator[tuple[Unknown, ...]]:
    """A term with no density of its own, such as a normaliser, may read only earlier values."""
    stated = [variates(term.node) for term in terms]
    beside: dict[int, set[Unknown]] = defaultdict(set)
    if not all(stated):
        for term, own in zip(terms, stated, strict=True):
            beside[term.addition].update(own)
            if by_repetition and term.repetition:
                beside[term.repetition].update(own or [term.node.latest])
    for term, own in zip(terms, stated, strict=True):
        if len(own) > _MOST_TOGETHER and not isinstance(term.node.function, Joint):
            why = f"this is a hand-written density of more than {_MOST_TOGETHER} values at once"
            raise Untraceable(why, term.at)
        latest, near = term.node.latest, beside.get(term.addition, set())
        near = beside.get(term.repetition) or (near if len(near) == 1 else set())
        alike = (each for each in near if each.name == latest.name)
        yield own or (max((latest, *alike), key=lambda each: each.rank),)


def with_choices_joined(
    blocks: list[Block], unknowns: Sequence[Unknown], variates: VariateFinder
) -> list[Block]:
    """Joins each choice that has no density of its own to the first block that reads it.

    The boundary that a diffusion reached is such a choice, beside its time.
    """
    if len({each.name for each in unknowns}) < 2:
        return blocks
    stated = {x.name for block in blocks for term in block.terms for x in variates(term.node)}
    block_of = {each: block for block in blocks for each in block.unknowns}
    if not any(each.comes_last for each in block_of):
        stated |= {each.name for each in block_of}
    waiting = {each for each in unknowns if each.name not in stated and _is_listable(each)}
    seen: set[GraphNode] = set()
    for block in [each for each in blocks if waiting and each.unknowns[0] not in waiting]:
        for node in new_nodes([term.node for term in block.terms], seen):
            if isinstance(node, Unknown) and node in waiting:
                _join(block, node, block_of)
    return list(dict.fromkeys(block_of.values()))
