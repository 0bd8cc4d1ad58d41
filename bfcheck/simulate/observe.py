"""A simulator that draws parameters from the Stan programs, and data from the user's `observe`."""

import math
from collections.abc import Iterator

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FatalInputError, FitError, InputError
from bfcheck.inputs.files import as_data
from bfcheck.inputs.hooks import Hook
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.priors.fixing import given_values, with_values
from bfcheck.models.stan import GIVE_PRIOR_ONLY, StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import Draw, NoDataSet, named_values, with_integers
from bfcheck.simulate.joining import join
from bfcheck.simulate.plan import Plan
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.engines.sampling import one_by_one, stan_seed


class ObserveSimulator:
    def __init__(self, plan: Plan, hook: Hook) -> None:
        self._plan = plan
        self._hook = hook
        self._models = plan.stan_models
        self._sources: dict[int, ParameterSource[StanModel]] = {}
        self._kept: dict[tuple[int, tuple[str, ...]], set[str]] = {}

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        candidate, first = self._plan.models[model], self._plan.first_data
        for drawn in self._draws(model, rng):
            values = with_values(drawn, self._plan.true_values[model])
            given = self._hook(candidate.name, as_data(candidate.data), as_data(values), rng)
            generated = named_values(self._hook, given, "its result")
            if first is not None:
                generated = self._joined(first, candidate.data, generated)
            kept = self._true_values(model, tuple(generated))
            yield Draw(model, generated, {name: values[name] for name in kept & values.keys()})

    def _draws(self, index: int, rng: np.random.Generator) -> Iterator[Data]:
        """Yields parameters with their transformed parameters and generated quantities."""
        source, model = self._source(index), self._models[index]
        bound = None if source.stride else source.model.bind(source.data, stan_seed(rng))
        try:
            for drawn in source.draws(rng):
                if bound:
                    point = bound.unconstrain({x: np.array([v], float) for x, v in drawn.items()})
                    drawn = one_by_one(bound.variables(point), 1)[0] | drawn
                yield with_integers(drawn, model)
        except Impossible as problem:
            raise NoDataSet(self._plan.names[index], problem.why, problem.cause) from None

    def _joined(self, first: Data, fixed: Data, generated: Data) -> Data:
        joined = join([model.factorisation for model in self._models], first, fixed, generated)
        for name in sorted(joined.keys() & fixed.keys() - generated.keys()):
            if name not in self._plan.shared_data and any(
                name in model.data for model in self._plan.models if model.data is not fixed
            ):
                why = (
                    f"`{name}` differs between the models, and there is one first data set for all"
                )
                raise FatalInputError(
                    why,
                    self._plan.audit.file,
                    fix="Give each model's covariates names of their own.",
                )
        return joined

    def _source(self, index: int) -> ParameterSource[StanModel]:
        """Returns the model's prior, or under posterior SBC its posterior given the first data."""
        if index not in self._sources:
            candidate, model = self._plan.models[index], self._models[index]
            announce(f"drawing the parameters of {candidate.name}", self._plan.timeout)
            if self._plan.first_data is None:
                model, data = self._prior(index, model.with_placeholders(candidate.data))
                model = given_values(model, data, self._plan.true_values[index])
                source = ParameterSource(model, data)
                # CmdStan gives generated quantities only in a chain. NUTS refuses a vague prior.
                is_exact = model.engine == "embedded" and source.can_be_exact
                is_exact = is_exact and not model.is_too_vague(data)
            else:
                source = ParameterSource(model, candidate.data | self._plan.first_data)
                is_exact = False
            try:
                self._sources[index] = source if is_exact else source.by_nuts()
            except FitError as error:
                raise self._unsampleable(candidate.name, model, error) from None
        return self._sources[index]

    def _prior(self, index: int, data: Data) -> tuple[StanModel, Data]:
        """The hook may read anything that the program derives, so nothing is pruned."""
        model = self._models[index]
        if model.prior_only is not None:
            return model, model.switched_off(data)
        for place, why, _ in model.factorisation.doubts:
            raise InputError(why, *place, GIVE_PRIOR_ONLY)
        return model.rewritten(model.factorisation.prior), data

    def _unsampleable(self, name: str, model: StanModel, error: FitError) -> FatalInputError:
        if self._plan.first_data is not None:
            why = f"the posterior of {name} given the first data set cannot be sampled: {error}"
            return FatalInputError(why, model.file, fix="Condition on more observations.")
        return FatalInputError(
            f"the prior of {name} cannot be sampled: {error}",
            model.file,
            fix="If it is improper or very wide, add `condition_on` for posterior SBC. "
            "`bfcheck lint` names flat priors.",
        )

    def _true_values(self, model: int, generated: tuple[str, ...]) -> set[str]:
        """Returns the variables whose true values are known before the data are simulated."""
        if (model, generated) not in self._kept:
            self._kept[model, generated] = self._models[model].known_without(generated)
        return self._kept[model, generated]

    def check_prior_ignores(self, draw: Draw) -> None:
        """Refuses a prior that changes with the simulated data, which are drawn after it."""
        if self._plan.first_data is not None:
            return
        candidate, source = self._plan.models[draw.model], self._source(draw.model)
        prior, data = self._prior(draw.model, candidate.data | draw.generated)
        announce("checking the prior", self._plan.timeout)
        before, after = (
            prior.bind(each, 1).log_density_at(draw.parameters, jacobian=False)
            for each in (source.data, data)
        )
        if not math.isclose(before, after, rel_tol=1e-9, abs_tol=1e-9):
            raise InputError(
                f"the prior of {candidate.name} changes with the data that `{self._hook.name}` "
                "generates",
                prior.file,
                fix="Fix the design under `data`, make the prior independent of the outcome, and "
                "check that any `prior_only` switches the whole likelihood off.",
            )
