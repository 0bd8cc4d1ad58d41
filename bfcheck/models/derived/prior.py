"""Exact draws from a prior, where each parameter can be drawn given the earlier ones."""

from dataclasses import replace

import numpy as np

from bfcheck.arrays import Data
from bfcheck.models.derived.points import bind_quickly
from bfcheck.models.derived.reading import log_density
from bfcheck.models.drawing.blocks import Block, Variates, blocks_of
from bfcheck.models.drawing.drawn import OVERFLOW, Impossible, Settings
from bfcheck.models.drawing.sampler import Sample, draw
from bfcheck.models.source.analysis.flow import Flow
from bfcheck.models.source.analysis.support import restricting_variables
from bfcheck.models.source.program import Program
from bfcheck.models.stan import StanModel
from bfcheck.models.tracing.distributions import DISTRIBUTIONS
from bfcheck.models.tracing.execution import Rejected, Term
from bfcheck.models.tracing.graph import Node, Untraceable, nodes_among
from bfcheck.models.tracing.multivariate import Joint
from bfcheck.models.tracing.tracer import Tracer

_LITERAL = Settings(is_literal=True)
_TRIALS, _ATTEMPTS, _CONFIRMED = 20, 100, 4
_TOLERANCE = 1e-4


class ExactPrior:
    def __init__(self, program: Program, data: Data) -> None:
        self._declared = program.syntax.declared("parameters")
        self._tracer = Tracer(program, data, self._declared)
        self._trace = trace = self._tracer.trace({})
        blocks = blocks_of(trace.terms, Variates(), by_repetition=False)
        stated = {each for block in blocks for each in block.unknowns}
        for each in (x for x in self._tracer.elements if x not in stated):
            bounds = (each.lower, each.upper)
            if nodes_among(bounds) or not np.isfinite(bounds).all():
                raise Untraceable(f"`{each.name}` has no prior statement")
            uniform = Node(DISTRIBUTIONS["uniform"], (each, *bounds))
            trace.terms.append(Term(uniform, 1.0, self._declared[each.name].start, 0, 0))

    def draw(self, rng: np.random.Generator) -> Data:
        return draw(self._tracer, self._trace, rng, _LITERAL).values

    def _trials(self) -> list[Sample]:
        rng, samples = np.random.default_rng(0), list[Sample]()
        for _ in range(_ATTEMPTS):
            try:
                samples.append(
                    draw(self._tracer, self._trace, rng, replace(_LITERAL, measures=True))
                )
            except Impossible as problem:
                if problem.why != OVERFLOW:
                    return []
                continue
            is_direct = all(how == "directly" for _, _, how in samples[0].methods)
            if len(samples) == (_CONFIRMED if is_direct else _TRIALS):
                break
        return samples

    def _respects_types(self, block: Block) -> bool:
        """Whether a simplex or its like is drawn whole, from a distribution of just that type."""
        bases = {self._declared[each.name].base for each in block.unknowns}
        density, arguments = (
            getattr(block.terms[0].node, "function", None),
            block.terms[0].node.arguments,
        )
        if not isinstance(density, Joint) or density.family.base == "vector":
            return all(self._declared[each.name].is_plain_real for each in block.unknowns)
        is_whole = list(arguments[: density.size]) == sorted(block.unknowns, key=lambda x: x.index)
        return is_whole and bases == {density.family.base}


def has_exact_draws(model: StanModel, program: Program, data: Data) -> bool:
    """Tries some draws. Their mass must not vary, and Stan must agree on their density."""
    if any(restricting_variables(Flow(program.syntax))):
        return False
    try:
        prior = ExactPrior(program, data)
        samples = prior._trials()
    except (Untraceable, Rejected):
        return False
    if not samples or not all(map(prior._respects_types, samples[0].blocks)):
        return False
    if not np.ptp([x.log_mass for x in samples]) <= _TOLERANCE + 3 * max(x.error for x in samples):
        return False
    bound = bind_quickly(model, program, data)
    ours = [log_density(prior._tracer, prior._trace, x.values) for x in samples[:_CONFIRMED]]
    theirs = [bound.log_density_at(x.values, jacobian=False) for x in samples[:_CONFIRMED]]
    gaps = np.subtract(ours, theirs)
    return bool(np.isfinite(gaps).all() and np.ptp(gaps) < _TOLERANCE)
