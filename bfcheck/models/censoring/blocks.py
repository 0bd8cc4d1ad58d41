"""Joins censored rows that have arrays of their own to the other rows, and parts them again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.rows import row_axes, row_size
from bfcheck.stan.language.syntax import Declaration

BLOCK = "block of each row"
"""In joined data, it is 0 for an uncensored row. No Stan variable can have this name."""


class Block(NamedTuple):
    size: str
    limits: list[str]
    partners: dict[str, str]
    """Each of its covariates, with the same one of the uncensored rows."""


class Blocks(NamedTuple):
    """With no blocks, the rows are one table already."""

    size: str = ""
    columns: tuple[str, ...] = ()
    """The variables of the uncensored rows, the outcome first."""
    blocks: tuple[Block, ...] = ()

    @property
    def sizes(self) -> list[str]:
        return [self.size, *(each.size for each in self.blocks)] if self.blocks else []

    def joined(self, data: Data) -> Data:
        if not self.blocks:
            return data
        (outcome, *covariates), counts = self.columns, [data[each] for each in self.sizes]
        block_of = np.repeat(np.arange(len(counts)), counts)
        found = data | {BLOCK: block_of}
        found[outcome] = np.resize(data[outcome], block_of.size)
        for name in covariates:
            parts = [data[x] for each in self.blocks for x, y in each.partners.items() if y == name]
            found[name] = np.concatenate([data[name], *(x for x in parts if np.size(x))])
        for at, block in enumerate(self.blocks, 1):
            for name in block.limits:
                found[name] = found[outcome].copy()
                found[name][block_of == at] = data[name]
        return found

    def parted(self, joined: Data) -> Data:
        """Returns only the variables that change with the block of a row."""
        if not self.blocks:
            return {}
        block_of = joined[BLOCK]
        found: Data = {size: int(np.sum(block_of == at)) for at, size in enumerate(self.sizes)}
        found |= {name: joined[name][block_of == 0] for name in self.columns}
        for at, block in enumerate(self.blocks, 1):
            sources = block.partners | {name: name for name in block.limits}
            found |= {name: joined[each][block_of == at] for name, each in sources.items()}
        return found


def blocks_of(factorisation: Factorisation, outcome: str, limits: set[str]) -> Blocks | None:
    """Covariates are paired in the order of their declarations, which a measurement confirms."""
    flow = factorisation.flow
    size = row_size(flow.data[outcome])
    sizes = [each for each in dict.fromkeys(_counts_of_censored(factorisation)) if each != size]
    if not sizes or not {size, *sizes} <= flow.data.keys():
        return None
    if flow.inputs(*(x for each in flow.parameters.values() for x in each.dims)) & {size, *sizes}:
        return None
    along = {x: [name for name, y in flow.data.items() if row_axes(y, [x])] for x in (size, *sizes)}
    if any(row_axes(flow.data[name], [x]) != {0: x} for x in along for name in along[x]):
        return None
    covariates, blocks = [name for name in along[size] if name != outcome], []
    for each in sizes:
        own = [name for name in along[each] if name not in limits]
        ours, theirs = (sorted(x, key=lambda y: _kind(flow.data[y])) for x in (own, covariates))
        if [_kind(flow.data[x]) for x in ours] != [_kind(flow.data[x]) for x in theirs]:
            return None
        own_limits = [name for name in along[each] if name in limits]
        blocks.append(Block(each, own_limits, dict(zip(ours, theirs, strict=True))))
    return Blocks(size, (outcome, *covariates), tuple(blocks))


def _kind(declaration: Declaration) -> tuple[bool, list[str]]:
    return declaration.base == "int", list(declaration.sizes[1:])


def _counts_of_censored(factorisation: Factorisation) -> Iterator[str]:
    """Yields the size of each array of limits, or the count that multiplies a single limit."""
    flow, likelihood = factorisation.flow, factorisation.likelihood
    tails = {each.node for each in likelihood.censored}
    with_density = (x for x in likelihood.factors if not all(y.is_cumulative for y in x.densities))
    shared = set().union(*(each.inputs for each in with_density))
    for factor in likelihood.factors:
        for tail in (each for each in factor.densities if each.node in tails):
            read = flow.inputs(tail.variate, values_only=True) & flow.data.keys()
            if arrays := [flow.data[name] for name in sorted(read) if flow.data[name].dims]:
                yield from map(row_size, arrays)
            else:
                own = sorted((factor.inputs - shared - read) & flow.data.keys())
                yield from (x for x in own if flow.data[x].base == "int" and not flow.data[x].dims)
