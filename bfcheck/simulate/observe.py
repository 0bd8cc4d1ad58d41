"""A simulator that draws parameters from the Stan programs, and data from the user's `observe`."""

import math
from collections.abc import Iterator

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FatalInputError, FitError, InputError
from bfcheck.inputs.files import as_data
from bfcheck.inputs.hooks import Hook
from bfcheck.models.derived.derivation import ParameterSource
from bfcheck.models.priors.fixing import given_values, with_values
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import Draw, named_values
from bfcheck.simulate.chains import by_seed, chain_draws, with_stride
from bfcheck.simulate.joining import join
from bfcheck.simulate.plan import Plan


class ObserveSimulator:
    def __init__(self, plan: Plan, hook: Hook) -> None:
        self._plan = plan
        self._hook = hook
        self._models = plan.stan_models
        self._sources: dict[int, ParameterSource] = {}
        self._kept: dict[tuple[int, tuple[str, ...]], set[str]] = {}

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        candidate, first = self._plan.models[model], self._plan.first_data
        source = self._source(model)
        for drawn in chain_draws(source, candidate.name, self._plan.timeout, by_seed(source, rng)):
            values = with_values(drawn, self._plan.true_values[model])
            given = self._hook(candidate.name, as_data(candidate.data), as_data(values), rng)
            generated = named_values(self._hook, given, "its result")
            if first is not None:
                generated = self._joined(first, candidate.data, generated)
            kept = self._true_values(model, tuple(generated))
            yield Draw(model, generated, {name: values[name] for name in kept & values.keys()})

    def _joined(self, first: Data, fixed: Data, generated: Data) -> Data:
        joined = join([model.source for model in self._models], first, fixed, generated)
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

    def _source(self, index: int) -> ParameterSource:
        """Returns the model's prior, or under posterior SBC its posterior given the first data."""
        if index not in self._sources:
            candidate, model = self._plan.models[index], self._models[index]
            if self._plan.first_data is None:
                model, data = model.prior(model.with_placeholders(candidate.data))
                model = given_values(model, data, self._plan.true_values[index])
            else:
                model, data = model.non_centred(), candidate.data | self._plan.first_data
            try:
                source = ParameterSource(model, data)
                self._sources[index] = with_stride(source, candidate.name, self._plan.timeout)
            except FitError as error:
                raise self._unsampleable(candidate.name, model, error) from None
        return self._sources[index]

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
        prior, data = self._models[draw.model].prior(candidate.data | draw.generated)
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
