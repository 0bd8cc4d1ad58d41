"""Draws from the user's simulator and from the derived one, and describes each draw."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.derived.derivation import Derivation
from bfcheck.simulate.base import Draw
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.features import features_of
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.simulator_draws import Features, Pair

_BATCHES = 6
"""Of the size that would give all the draws, were none rejected."""
_MOST_FAILING, _LEAST_KEPT = 0.02, 0.05

Drawn = TypeVar("Drawn")


@dataclass(frozen=True)
class SimulatorDraws:
    """Implements `Draws`. Its methods raise `FitError` if too few draws are of use."""

    workers: Workers
    derivation: Derivation
    model: int
    only_parameters: bool
    """They are then compared with their priors, and so before `accept`."""

    def pairs(self, count: int) -> list[Pair]:
        batch = _parameter_pairs if self.only_parameters else _pairs
        return self._until_kept(count, batch, lambda each: each.own is not None)

    def own(self, count: int) -> list[Features]:
        batch = partial(_own, self.only_parameters)
        return [x for x in self._until_kept(count, batch, lambda x: x is not None) if x is not None]

    def _until_kept(
        self, count: int, batch: Callable[..., list[Drawn]], is_kept: Callable[[Drawn], bool]
    ) -> list[Drawn]:
        found, size, done, wanted = list[Drawn](), count // _BATCHES, 0, _BATCHES
        while done < wanted:
            batches = self.workers.map(
                batch, range(done, wanted), self.derivation, self.model, size
            )
            found, done = [*found, *(x for each in batches for x in each)], wanted
            if len(found) < (1 - _MOST_FAILING) * done * size:
                raise FitError("too many draws fail")
            if (kept := sum(map(is_kept, found))) < _LEAST_KEPT * len(found):
                raise FitError("`accept` keeps too few data sets")
            wanted = round(done * count / kept)
        return found


def _pairs(
    session: Session, derivation: Derivation, model: int, size: int, number: int
) -> list[Pair]:
    """Leaves out the pairs in which either draw fails."""
    rng = hook_stream(session.plan.seed, "pairs", model, size, number)
    mixture, derived = session.mixture(rng), DerivedSimulator(session.plan, derivation)
    parameters, found = derived.parameters(model, rng), []
    for _ in range(size):
        try:
            own = mixture.draw(model)
            both = own, derived.like(own, next(parameters), rng)
            features = (
                _features(session, derivation, x) if mixture.keeps(x) else None for x in both
            )
            found.append(Pair(*features))
        except (InputError, FitError):
            parameters = derived.parameters(model, rng)
    return found


def _own(
    only_parameters: bool,
    session: Session,
    derivation: Derivation,
    model: int,
    size: int,
    number: int,
) -> list[Features | None]:
    mixture = session.mixture(hook_stream(session.plan.seed, "own", model, size, number))
    found: list[Features | None] = []
    for _ in range(size):
        with suppress(InputError, FitError):
            draw = mixture.draw(model)
            if only_parameters:
                found.append(parameter_features(session, model, draw.parameters))
            elif mixture.keeps(draw):
                found.append(_features(session, derivation, draw, only_plain=True))
            else:
                found.append(None)
    return found


def _parameter_pairs(
    session: Session, derivation: Derivation, model: int, size: int, number: int
) -> list[Pair]:
    rng = hook_stream(session.plan.seed, "priors", model, size, number)
    mixture, found = session.mixture(rng), []
    drawn = DerivedSimulator(session.plan, derivation).parameters(model, rng)
    for parameters in islice(drawn, size):
        with suppress(InputError, FitError):
            own = mixture.draw(model).parameters
            both = (parameter_features(session, model, each) for each in (own, parameters))
            found.append(Pair(*both))
    return found


def parameter_features(session: Session, model: int, values: Data) -> Features:
    """Describes those of the values that are parameters of the model's program."""
    names = session.plan.stan_models[model].parameters.keys() & values.keys()
    return features_of({name: values[name] for name in names}, {}, ())


def _features(
    session: Session, derivation: Derivation, draw: Draw, *, only_plain: bool = False
) -> Features:
    given, read = derivation.data[draw.model] | draw.generated, derivation.data[draw.model].keys()
    names = session.plan.stan_models[draw.model].parameters.keys() & draw.parameters.keys()
    parameters, data = {x: draw.parameters[x] for x in names}, {x: given[x] for x in read}
    try:
        return features_of(parameters, data, derivation.outcomes, only_plain=only_plain)
    except (TypeError, ValueError) as error:
        raise FitError(str(error)) from None
