"""A simulator that draws parameters from the Stan programs, and data from the user's `observe`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FatalInputError, FitError, InputError
from bfcheck.evidence.bridge import diagnose
from bfcheck.models.base import Chains, SamplerSettings
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import Draw, integer_names, named_values, one_by_one, stan_seed
from bfcheck.simulate.joining import join
from bfcheck.spec.audit import Audit
from bfcheck.spec.files import as_data
from bfcheck.spec.hooks import Hook

_PILOT = SamplerSettings(chains=4, warmup=300, draws=1000, adapt_delta=0.9)
_AUTOCORRELATION_TIMES = 4
"""Two draws are taken as independent when they are this many autocorrelation times apart."""
_LARGEST_STRIDE = 400
_ITERATIONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class _Source:
    """The distribution that a model's true parameters are drawn from."""

    model: StanModel
    data: Data
    stride: int
    """The number of iterations between two draws that are kept."""


class ObserveSimulator:
    """Each stream runs chains of its own, so no two simulations share one."""

    def __init__(self, audit: Audit, hook: Hook) -> None:
        self._audit = audit
        self._hook = hook
        self._models = audit.stan_models
        self._sources: dict[int, _Source] = {}
        self._kept: dict[tuple[int, tuple[str, ...]], set[str]] = {}

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        candidate, first = self._audit.models[model], self._audit.first_data
        for values in self._parameters(model, rng):
            given = self._hook(candidate.name, as_data(candidate.data), as_data(values), rng)
            generated = named_values(self._hook, given, "its result")
            if first is not None:
                generated = self._joined(first, candidate.data, generated)
            kept = self._true_values(model, tuple(generated))
            yield Draw(model, generated, {name: values[name] for name in kept & values.keys()})

    def _joined(self, first: Data, fixed: Data, generated: Data) -> Data:
        joined = join([model.source for model in self._models], first, fixed, generated)
        for name in sorted(joined.keys() & fixed.keys() - generated.keys()):
            if name not in self._audit.shared_data and any(
                name in model.data for model in self._audit.models if model.data is not fixed
            ):
                why = (
                    f"`{name}` differs between the models, and there is one first data set for all"
                )
                raise FatalInputError(
                    why, self._audit.file, fix="Give each model's covariates names of their own."
                )
        return joined

    def _parameters(self, model: int, rng: np.random.Generator) -> Iterator[Data]:
        name, source, count = self._audit.names[model], self._source(model), 1
        while True:
            settings = replace(_PILOT, chains=1, draws=source.stride * (count + 2))
            chains = self._sample(name, source.model, source.data, settings, stan_seed(rng))
            variables = chains.variables(np.arange(3, count + 3) * source.stride - 1)
            yield from one_by_one(variables, count, integer_names(source.model))
            count = min(count * 16, _ITERATIONS_AT_ONCE // source.stride)

    def _sample(
        self, name: str, model: StanModel, data: Data, settings: SamplerSettings, seed: int
    ) -> Chains:
        announce(f"drawing the parameters of {name}", self._audit.timeout)
        return model.bind(data, seed).sample(settings)

    def _source(self, index: int) -> _Source:
        """Returns the model's prior, or under posterior SBC its posterior given the first data."""
        if index not in self._sources:
            candidate, model = self._audit.models[index], self._models[index]
            if self._audit.first_data is None:
                model, data = model.prior(model.with_placeholders(candidate.data))
            else:
                model, data = model.non_centred(), candidate.data | self._audit.first_data
            self._sources[index] = _Source(model, data, self._stride(candidate.name, model, data))
        return self._sources[index]

    def _stride(self, name: str, model: StanModel, data: Data) -> int:
        try:
            chains = self._sample(name, model, data, _PILOT, 1)
            diagnostics, effective = diagnose(chains.points, chains.log_density, chains.divergences)
            stride = math.ceil(
                _AUTOCORRELATION_TIMES * max(1, _PILOT.chains * _PILOT.draws / effective)
            )
            problems = diagnostics.problems
            if stride > _LARGEST_STRIDE or np.abs(chains.points).max(initial=0) > 1e12:
                problems.append("the chains wander without settling")
        except FitError as error:
            problems = [str(error)]
        if not problems:
            return stride
        if self._audit.first_data is not None:
            why = (
                f"the posterior of {name} given the first data set cannot be sampled: {problems[0]}"
            )
            raise FatalInputError(why, model.file, fix="Condition on more observations.")
        raise FatalInputError(
            f"the prior of {name} cannot be sampled: {problems[0]}",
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
        if self._audit.first_data is not None:
            return
        candidate, source = self._audit.models[draw.model], self._source(draw.model)
        prior, data = self._models[draw.model].prior(candidate.data | draw.generated)
        announce("checking the prior", self._audit.timeout)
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
