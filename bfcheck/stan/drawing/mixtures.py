"""Draws the component of each marginalised mixture, and leaves that component's terms.

Components may be mixtures themselves, as in the forward algorithm of a hidden Markov model.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.stan.drawing.blocks import Block, VariateFinder
from bfcheck.stan.drawing.drawn import Failure, Impossible
from bfcheck.stan.families.numerics import log_sum_exp
from bfcheck.stan.tracing.execution import TracedTerm
from bfcheck.stan.tracing.graph import GraphNode, Unknown, summands


class _Component(NamedTuple):
    constant: float
    blocks: list[Block]
    mixtures: list[GraphNode]


class _Mixture(NamedTuple):
    components: list[_Component]
    size: int
    signature: int
    """The number of the unknowns that every component covers, and a hash of which they are."""


def _is_mixture(node: GraphNode, weight: float) -> bool:
    return weight == 1 and getattr(node, "function", None) is log_sum_exp


class Mixtures:
    """Of the terms, `others` are those that are no such mixture and are drawn as they stand."""

    def __init__(self, terms: Sequence[TracedTerm], variates: VariateFinder) -> None:
        self._variates = variates
        self._read: dict[GraphNode, _Mixture | None] = {}
        self._order: list[GraphNode] = []
        covered: dict[GraphNode, set[Unknown]] = {}
        for term in terms:
            if _is_mixture(term.node, term.weight) and (unknowns := self._covered_by(term)):
                covered[term.node] = unknowns
        claims = Counter(
            each
            for term in (terms if covered else ())
            for each in covered.get(term.node) or self._owners(term.node)
        )
        self._roots = [x for x, own in covered.items() if all(claims[each] == 1 for each in own)]
        roots = set(self._roots)
        self.others = [term for term in terms if term.node not in roots]
        self.offsets = {term.at for term in terms if term.node in roots}
        """Those of the mixtures' statements in the program's text."""

    def _owners(self, node: GraphNode) -> tuple[Unknown, ...]:
        return self._variates(node) or (node.latest,)

    def _covered_by(self, term: TracedTerm) -> set[Unknown]:
        """Returns the unknowns of a mixture, unless its components differ in them."""
        pending, parts = [term.node], {}
        while pending:
            if (node := pending.pop()) in self._read:
                continue
            if node not in parts:
                parts[node] = [
                    summands(each) if isinstance(each, GraphNode) else (each, {})
                    for each in node.arguments
                ]
                inner = (x for _, each in parts[node] for x in each if _is_mixture(x, each[x]))
                pending += [node, *inner]
            else:
                self._read[node] = self._mixture(parts.pop(node), term)
                self._order.append(node)
        if not (mixture := self._read[term.node]):
            return set()
        blocks = list(self._blocks([term.node]))
        unknowns = {each for block in blocks for each in block.unknowns}
        stated = {x for block in blocks for each in block.terms for x in self._variates(each.node)}
        # An unknown with no density here may only decide the weights.
        return unknowns if len(unknowns) == mixture.size and stated in (set(), unknowns) else set()

    def _mixture(
        self, parts: list[tuple[float, dict[GraphNode, float]]], like: TracedTerm
    ) -> _Mixture | None:
        components, covers = [], set()
        for constant, weights in parts:
            if constant == -np.inf:
                continue
            blocks: dict[tuple[Unknown, ...], Block] = {}
            inner = {}
            for node, weight in weights.items():
                if _is_mixture(node, weight) and (mixture := self._read[node]):
                    inner[node] = mixture
                else:
                    owners = self._owners(node)
                    block = blocks.setdefault(owners, Block(list(owners), []))
                    block.terms.append(like._replace(node=node, weight=weight, addition=0))
            own = [each for owners in blocks for each in owners]
            count = len(own) + sum(each.size for each in inner.values())
            hashes = [hash((each.name, each.index, 0)) ** 2 for each in own]
            covers.add((count, sum(hashes) + sum(each.signature for each in inner.values())))
            components.append(_Component(constant, list(blocks.values()), list(inner)))
        return _Mixture(components, *covers.pop()) if len(covers) == 1 else None

    def _components(self, node: GraphNode) -> list[_Component]:
        mixture = self._read[node]
        assert mixture
        return mixture.components

    def _below(self, roots: list[GraphNode]) -> dict[GraphNode, None]:
        found, pending = dict.fromkeys(roots), list(roots)
        while pending:
            for component in self._components(pending.pop()):
                pending += (new := [each for each in component.mixtures if each not in found])
                found |= dict.fromkeys(new)
        return found

    def _blocks(self, roots: list[GraphNode]) -> Iterator[Block]:
        for node in self._below(roots):
            yield from (block for each in self._components(node) for block in each.blocks)

    def draw(
        self, rng: np.random.Generator, masses_of: Callable[[list[Block]], dict[Block, float]]
    ) -> tuple[list[TracedTerm], float]:
        """Returns the terms of the drawn components, and the log mass that they leave out."""
        used, masses = self._below(self._roots), masses_of(list(self._blocks(self._roots)))
        shares: dict[GraphNode, list[float]] = {}
        totals: dict[GraphNode, float] = {}
        for node in (each for each in self._order if each in used):
            shares[node] = [
                constant + sum(masses[x] for x in blocks) + sum(totals[x] for x in inner)
                for constant, blocks, inner in self._components(node)
            ]
            totals[node] = log_sum_exp(*shares[node])
        log_mass = sum(totals[each] for each in self._roots)
        if not np.isfinite(log_mass):
            raise Impossible(Failure.OVERFLOW, min(self.offsets))
        terms, pending = [], self._roots[::-1]
        while pending:
            node = pending.pop()
            best = np.argmax(shares[node] + rng.gumbel(size=len(shares[node])))
            _, blocks, inner = self._components(node)[best]
            pending += inner
            terms += [term for block in blocks for term in block.terms]
            log_mass -= sum(masses[block] for block in blocks)
        return terms, log_mass
