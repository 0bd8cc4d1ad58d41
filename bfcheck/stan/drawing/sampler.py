"""Draws all the unknowns of a trace, each once those that it depends on are drawn.

The draws follow the normalised density exactly if the mass comes out the same whatever is drawn.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.stan.drawing.blocks import Block, VariateFinder, blocks_of, with_choices_joined
from bfcheck.stan.drawing.drawn import Drawn, Failure, Impossible, Settings
from bfcheck.stan.drawing.exact import exact_way
from bfcheck.stan.drawing.formulas import Batch, Formula, Row, formula_of
from bfcheck.stan.drawing.mixtures import Mixtures
from bfcheck.stan.drawing.numerical import Numerical
from bfcheck.stan.tracing.distributions import ScalarDensity
from bfcheck.stan.tracing.graph import GraphNode, Unknown, Untraceable
from bfcheck.stan.tracing.tracer import Trace, Tracer

_LARGEST_INT = 2**31 - 1
_LARGEST_REAL = 1e150
"""Any density squares a larger value, and overflows."""
_LARGEST_ERROR = 0.05
UNSETTLED = Failure.UNSETTLED


@dataclass
class Sample:
    values: Data = field(default_factory=dict)
    log_mass: float = 0.0
    error: float = 0.0
    left_out: float = 0.0
    """The terms of the outcome alone that the program lacks, at the observed values."""
    is_sequential: bool = False
    """Whether some values depend on others of the same variable."""
    is_independent: bool = True
    placeholders: list[float] = field(default_factory=list)
    """The observed values that a test of themselves leaves with no density."""
    point_masses: set[Unknown] = field(default_factory=set)
    """The unknowns whose observed values have a probability, and not a density."""
    blocks: list[Block] = field(default_factory=list)
    """Those that were drawn. Other unknowns keep their observed values."""
    methods: Counter[tuple[int, str, str]] = field(default_factory=Counter)
    """The number of values, by the offset of their statement, their variable and their method."""


def draw(tracer: Tracer, trace: Trace, rng: np.random.Generator, settings: Settings) -> Sample:
    """Raises `Untraceable` for a density that has no such draws, and `Impossible` for one now."""
    with np.errstate(all="ignore"):
        return _Drawing(tracer, rng, settings).sample(trace)


class _Drawing:
    def __init__(self, tracer: Tracer, rng: np.random.Generator, settings: Settings) -> None:
        self._tracer, self._rng, self._settings = tracer, rng, settings
        self._values: dict[GraphNode, Any] = {}
        self._sample, self._mixed = Sample(), set[int]()

    def sample(self, trace: Trace) -> Sample:
        sample, variates = self._sample, VariateFinder()
        mixtures = Mixtures(trace.terms, variates)
        chosen, rest = mixtures.draw(self._rng, self._masses)
        sample.log_mass = trace.constant + rest
        terms, by_repetition = mixtures.others + chosen, self._settings.by_repetition
        blocks = blocks_of(terms, variates, by_repetition=by_repetition)
        self._mixed, sample.is_independent = mixtures.offsets, not mixtures.offsets
        self._draw_in_turn(with_choices_joined(blocks, self._tracer.elements, variates))
        for name, unknowns in self._tracer.unknowns.items():
            values = np.array([self._values.get(each, each.observed) for each in unknowns.flat])
            values = values.astype(int) if values.size and unknowns.flat[0].is_integer else values
            sample.values[name] = values.reshape(unknowns.shape) if unknowns.ndim else values.item()
        return sample

    def _masses(self, blocks: list[Block]) -> dict[Block, float]:
        """Returns the mass of each block by itself, with all other unknowns as observed."""
        masses = {block: 0.0 for block in blocks if _is_whole_density(block)}
        found = (formula_of(block, {}, ()) for block in blocks if block not in masses)
        for batch in _batches([each for each in found if not isinstance(each, Unknown)]):
            drawn, _ = self._solved(batch, replace(self._settings, measures=True))
            self._sample.error += drawn.error[np.isfinite(drawn.log_mass)].sum()
            masses |= zip((row.block for row in batch.rows), drawn.log_mass, strict=True)
        return masses

    def _draw_in_turn(self, ready: list[Block]) -> None:
        undrawn = {each for block in ready for each in block.unknowns}
        waiting: dict[Unknown, list[Block]] = defaultdict(list)
        later: list[tuple[Formula, Row]] = []
        while ready:
            formulas = []
            for block in ready:
                if isinstance(found := formula_of(block, self._values, undrawn), Unknown):
                    waiting[found].append(block)
                    self._sample.is_independent = False
                    self._sample.is_sequential |= found.name == block.unknowns[0].name
                else:
                    formulas.append(found)
            done = [each for _, row in formulas for each in row.block.unknowns]
            if self._settings.follows_observed:
                # No block waits for a draw, so a whole series makes one batch.
                later += formulas
                self._values.update((each, each.observed) for each in done)
            else:
                self._draw_together(formulas)
            undrawn.difference_update(done)
            ready = [block for each in done for block in waiting.pop(each, ())]
        for unknown, blocks in waiting.items():
            why = (
                f"the values of `{unknown.name}` depend on each other, as when it is on both sides"
            )
            raise Untraceable(why, blocks[0].terms[0].at)
        self._draw_together(later)

    def _draw_together(self, formulas: list[tuple[Formula, Row]]) -> None:
        for batch in _batches(formulas):
            self._record(batch, *self._solved(batch, self._settings))

    def _solved(self, batch: Batch, settings: Settings) -> tuple[Drawn, str]:
        drawn, rest, method = Drawn.empty(len(batch.rows), batch.size), batch.all, "directly"
        try:
            if all(slot < 0 for slot in batch.formula.terms) and not settings.is_literal:
                drawn.values[:] = batch.observed  # Earlier outcomes have switched its terms off.
                slots = batch.known_slots(rest)
                drawn.log_mass[:] = np.ravel(batch.total(rest, slots))
                return drawn, method
            if exact := exact_way(batch):
                drawn, is_done = exact.draw(self._rng, settings)
                rest = np.flatnonzero(~is_done)
            if rest.size:
                drawn.fill(rest, Numerical(batch, settings).draw(self._rng, rest))
                method = "numerically"
        except (Untraceable, Impossible) as problem:
            problem.at = problem.at or batch.rows[0].block.terms[0].at
            raise
        return drawn, method

    def _record(self, batch: Batch, drawn: Drawn, method: str) -> None:
        sample, first = self._sample, batch.rows[0].block.terms[0].at
        if not (drawn.error < _LARGEST_ERROR).all():
            raise Impossible(Failure.UNSETTLED, first)
        largest = [
            _LARGEST_INT if each.is_integer else _LARGEST_REAL for each in batch.formula.domains
        ]
        # A missing value may be marked by NaN or infinity, and then stays so.
        is_marker = ~np.isfinite(batch.observed) & (not self._settings.is_literal)
        if not ((np.abs(drawn.values) <= largest) | is_marker).all():
            raise Impossible(Failure.OVERFLOW, first)
        sample.log_mass += drawn.log_mass.sum()
        sample.error += drawn.error.sum()
        sample.left_out += drawn.left_out.sum()
        sample.placeholders += batch.observed[drawn.is_kept, 0].tolist()
        for number, row in enumerate(batch.rows):
            if not self._settings.follows_observed:
                self._values.update(zip(row.block.unknowns, drawn.values[number], strict=True))
            if self._settings.measures and not drawn.is_kept[number]:
                sample.point_masses.update(
                    each
                    for each in row.block.unknowns
                    if each.is_integer or each.choices or drawn.is_point_mass[number]
                )
                at = row.block.terms[0].at
                how = "from a mixture's component" if at in self._mixed else method
                sample.methods.update((at, each.name, how) for each in row.block.unknowns)
                sample.blocks.append(row.block)


def _batches(formulas: list[tuple[Formula, Row]]) -> Iterator[Batch]:
    alike: dict[Formula, list[Row]] = defaultdict(list)
    for formula, row in formulas:
        alike[formula].append(row)
    return (Batch(*each) for each in alike.items())


def _is_whole_density(block: Block) -> bool:
    """Whether it is one of Stan's densities of an unknown itself, which no bound cuts."""
    (term, *others), unknown = block.terms, block.unknowns[0]
    density, arguments = getattr(term.node, "function", None), term.node.arguments
    if others or term.weight != 1 or not isinstance(density, ScalarDensity) or not density.draw:
        return False
    if arguments[0] is not unknown or any(
        getattr(x, "latest", 0) is unknown for x in arguments[1:]
    ):
        return False
    lower, upper = density.support(
        *(np.nan if isinstance(x, GraphNode) else x for x in arguments[1:])
    )
    is_fixed = not isinstance(unknown.lower, GraphNode) and not isinstance(unknown.upper, GraphNode)
    is_alike = density.is_discrete == unknown.is_integer and not unknown.choices
    return is_fixed and is_alike and unknown.lower <= lower and upper <= unknown.upper
