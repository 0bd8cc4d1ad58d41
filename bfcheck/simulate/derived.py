"""The simulator that is derived from the programs: their priors, and then their likelihoods."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.files import as_data
from bfcheck.models.censoring.scheme import Scheme
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.likelihood import refusal
from bfcheck.models.derived.other_rows import OtherRows
from bfcheck.models.derived.reading import Outcomes
from bfcheck.models.priors.fixing import with_values
from bfcheck.simulate.base import Draw, NoDataSet, Simulator
from bfcheck.simulate.plan import Plan
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.tracing.graph import Untraceable

_FARTHEST = 1000
"""Values are absurd if they lie this many times the observed range away."""
_FEWEST_ALIKE = 15


class DerivedSimulator:
    def __init__(self, plan: Plan, derivation: Derivation) -> None:
        self._plan, self._derivation = plan, derivation
        self._outcomes = [
            Outcomes(replace(each.reading, held=derivation.held), data)
            for each, data in zip(derivation.likelihoods, derivation.data, strict=True)
        ]
        self.rejects = derivation.rejects
        self._other_rows = cache(self._rows_unseen_by)
        self._positive = {name for each in derivation.likelihoods for name in each.positive}
        self._scheme = derivation.censored and Scheme(
            derivation.censored, bool(self._positive), next(iter(derivation.held.values()), None)
        )

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        for parameters in self.parameters(model, rng):
            generated, transformed = self.outcomes(model, parameters, rng)
            absurdity = None if self._derivation.has_placeholders else self._absurdity(generated)
            yield Draw(model, generated, as_data(parameters | transformed), absurdity=absurdity)

    def parameters(self, model: int, rng: np.random.Generator) -> Iterator[Data]:
        source = self._derivation.sources[model]
        try:
            for drawn in source.draws(rng):
                own = {name: drawn[name] for name in source.model.parameters if name in drawn}
                values = self._other_rows(model).completed(own, rng)[0]
                whole = with_values(values, self._plan.true_values[model])
                yield {name: each for name, each in whole.items() if np.size(each)}
        except Impossible as problem:
            raise NoDataSet(self._plan.names[model], problem.why, problem.cause) from None

    def _rows_unseen_by(self, model: int) -> OtherRows:
        outcomes = self._outcomes[model]
        return OtherRows(outcomes.reading.prior, outcomes.data, self._derivation.rows)

    def outcomes(
        self,
        model: int,
        parameters: Mapping[str, Any],
        rng: np.random.Generator,
        data: Data | None = None,
    ) -> tuple[Data, Data]:
        """Returns the outcomes, and the transformed parameters that they were drawn with.

        `data` replace those that the simulator was derived for.
        """
        outcomes = self._outcomes[model]
        outcomes = Outcomes(outcomes.reading, data) if data else outcomes
        try:
            trace = outcomes.trace(parameters)
            generated = as_data(outcomes.draw(trace, rng).values)
        except Untraceable as problem:
            raise refusal(outcomes.reading.obstacle(problem.why, problem.at)) from None
        except Impossible as problem:
            raise NoDataSet(self._plan.names[model], problem.why, problem.cause) from None
        known = trace.transformed.keys() - outcomes.reading.untraced
        if self._scheme:
            generated = as_data(self._scheme.censored(*generated.values()))
        if self._scheme or self._derivation.holds_summaries:
            known &= self._plan.stan_models[model].known_without(generated)
        return generated, {
            name: each
            for name, each in trace.transformed.items()
            if name in known and np.isfinite(each).all()
        }

    def like(self, draw: Draw, parameters: Data, rng: np.random.Generator) -> Draw:
        """Returns a draw with the covariates of another simulator's."""
        candidate = self._plan.models[draw.model]
        data = candidate.program.conform(candidate.data | draw.generated)
        outcomes, transformed = self.outcomes(draw.model, parameters, rng, data)
        return Draw(draw.model, draw.generated | outcomes, as_data(parameters | transformed))

    def is_allowed(self, draw: Draw) -> bool:
        """Whether the values lie in the range that every model gives the outcomes."""
        try:
            for candidate in self._plan.models:
                candidate.program.conform(candidate.data | draw.generated)
        except InputError:
            return False
        if rows := self._derivation.censored:
            return not self._positive or bool(np.all(draw.generated[rows.time] >= 0))
        observed = self._derivation.data[0]
        return all(np.all(draw.generated[x] >= np.minimum(0, observed[x])) for x in self._positive)

    def _absurdity(self, generated: Data) -> str | None:
        for name in (each for each in self._derivation.outcomes if each in generated):
            values, observed = generated[name], np.asarray(self._derivation.data[0][name], float)
            if observed.size > 1 and np.size(values) and (spread := np.ptp(observed)) > 0:
                if np.abs(values - np.median(observed)).max() > _FARTHEST * spread:
                    return f"values of `{name}` over {_FARTHEST:,} times your data's range away"
                if observed.size >= _FEWEST_ALIKE and np.ptp(values) == 0:
                    return f"one value of `{name}` throughout"
        return None


class RedrawnSimulator:
    """The user's simulator for the covariates, and the derived one for parameters and outcomes.

    Nothing can make the user's own code use a given true value, so `--fix` needs this.
    """

    def __init__(self, own: Simulator, derived: DerivedSimulator) -> None:
        self._own, self._derived = own, derived

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        parameters = self._derived.parameters(model, rng)
        for draw, values in zip(self._own.stream(model, rng), parameters, strict=False):
            yield self._derived.like(draw, values, rng)
