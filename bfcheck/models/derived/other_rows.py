"""Draws the parameters of the rows that a posterior has not seen, such as a new study's effect."""

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.stan.drawing.drawn import Failure, Impossible, Settings
from bfcheck.stan.drawing.sampler import draw
from bfcheck.stan.factors.rows import Rows, in_rows, row_axes
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.sizes import shape_of
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.tracer import Tracer


class OtherRows:
    """`rows` holds, by the name of their size, the rows that the posterior is of."""

    def __init__(self, prior: Program, data: Data, rows: Rows) -> None:
        self.seen = {
            name: in_rows(each, [size or 0 for size in shape_of(each, data)], rows)
            for name, each in prior.syntax.declared("parameters").items()
            if row_axes(each, rows)
        }
        """For each parameter that has rows, which of its elements the posterior has."""
        self._tracer = Tracer(prior, data, self.seen, self.seen) if self.seen else None

    def completed(
        self, parameters: Data, rng: np.random.Generator, *, measures: bool = False
    ) -> tuple[Data, float]:
        """Also returns the log prior density of the given values, if any had to be drawn."""
        if not self._tracer:
            return parameters, 0.0
        whole = {name: np.full(is_seen.shape, np.nan) for name, is_seen in self.seen.items()}
        for name, is_seen in self.seen.items():
            whole[name][is_seen] = np.ravel(parameters[name])
        try:
            trace = self._tracer.trace(parameters | whole)
        except Rejected:
            raise Impossible(Failure.INVALID) from None
        sample = draw(self._tracer, trace, rng, Settings(measures, is_literal=True))
        drawn = {
            name: np.where(x, whole[name], sample.values[name]) for name, x in self.seen.items()
        }
        return parameters | drawn, sample.log_mass
