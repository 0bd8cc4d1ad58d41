"""Draws the true model and a data set from it, until the user's `accept` keeps one.

A rejected data set redraws the model too. Redrawing within the model would shift the correct
log Bayes factor by the log ratio of the acceptance rates.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.errors import FatalInputError, FitError, InputError
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.files import as_data
from bfcheck.inputs.hooks import Hook
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.simulation import Acceptance
from bfcheck.simulate.base import Draw, Simulator
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.plan import Plan
from bfcheck.stan.language.coordinates import parameter_of, position_of
from bfcheck.stan.language.elements import gathered_scalars

MOST_ATTEMPTS = 100_000
EXTRA_KEPT = 10
"""Each simulation draws extra data sets until this many are kept, to measure acceptance rates."""


def _with_scalars(draw: Draw, model: Candidate) -> Draw:
    """The user's simulator gives a vector, whose elements a hypothesis's program declares apart."""
    parameters = dict(draw.parameters)
    for name, coordinate in gathered_scalars(model.program.source).items():
        if name in model.program.parameters and name not in parameters:
            # One that is missing or misshapen is reported where the true values are used.
            with suppress(LookupError, TypeError, ValueError):
                whole = np.asarray(parameters[parameter_of(coordinate)], float)
                parameters[name] = float(whole[position_of(coordinate)])
    return replace(draw, parameters=parameters)


class Mixture:
    """A source of data sets with one random generator. Use a new one for each simulation."""

    def __init__(
        self,
        plan: Plan,
        simulator: Simulator,
        accept: Hook | None,
        priors: Sequence[float],
        rng: np.random.Generator,
    ) -> None:
        self.latest_model: int | None = None
        self.rejected = 0
        self._plan = plan
        self._simulator = simulator
        self._accept = accept
        self._thresholds = list(itertools.accumulate(priors))[:-1]
        self._rng = rng
        self._streams: dict[int, Iterator[Draw]] = {}

    def draw(self, model: int | None = None) -> Draw:
        """Returns one data set, whether or not `accept` would keep it."""
        if model is None:
            model = bisect.bisect(self._thresholds, self._rng.random())
        self.latest_model = model
        candidate = self._plan.models[model]
        announce(f"simulating {candidate.name}", candidate.timeout, tag=model)
        # Taken out while it runs: a stream that raised is finished.
        stream = self._streams.pop(model, None) or self._simulator.stream(model, self._rng)
        draw = next(stream)
        self._streams[model] = stream
        return _with_scalars(draw, candidate) if candidate.hypothesis else draw

    def keeps(self, draw: Draw) -> bool:
        derived = self._simulator if isinstance(self._simulator, DerivedSimulator) else None
        if derived and derived.rejects and not derived.is_allowed(draw):
            return False
        if self._accept is None:
            return True
        answer = self._accept(as_data(self._plan.shared_data | draw.generated))
        if not isinstance(answer, bool | np.bool_ | int | np.integer):
            raise self._accept.error(f"returned a {type(answer).__name__}", "Return True or False.")
        return bool(answer)

    def accepted(self, model: int | None = None, attempts: int = MOST_ATTEMPTS) -> Draw:
        tried = 0
        while not self.keeps(draw := self.draw(model)):
            tried += 1
            self.rejected += 1
            if tried >= attempts:
                if not self._accept:
                    raise FitError(f"none of {tried:,} data sets is allowed by every model")
                source = "" if model is None else f" from {self._plan.names[model]}"
                raise FatalInputError(
                    f"`{self._accept.name}` kept none of {tried:,} data sets{source}",
                    self._accept.file,
                    self._accept.line,
                    "Loosen the rule, or choose priors whose data it keeps.",
                )
        return draw

    def count_acceptance(self) -> Acceptance:
        tried, kept = [0] * len(self._plan.models), [0] * len(self._plan.models)
        for _ in range(MOST_ATTEMPTS):
            # Failures are counted among the simulations themselves.
            with suppress(InputError, FitError):
                draw = self.draw()
                kept[draw.model] += self.keeps(draw)
                tried[draw.model] += 1
            if sum(kept) == EXTRA_KEPT:
                break
        return Acceptance(tried=tried, kept=kept)
