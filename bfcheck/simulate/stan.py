"""Simulators written in Stan: one generated-quantities program for each model."""

from collections.abc import Iterator

import numpy as np

from bfcheck.base.errors import InputError, suggest
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import Draw, with_integers
from bfcheck.simulate.plan import Plan
from bfcheck.stan.engines.sampling import one_by_one, stan_seed
from bfcheck.stan.language.flow import draws_in_transformed_data

_GENERATED = "generated quantities"
_LARGEST_BATCH = 1024


class StanSimulator:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._programs = [model.simulator for model in plan.models if model.simulator]
        self._data_names = self._find_data_names()
        for program in self._programs:
            self._check(program)

    def _find_data_names(self) -> set[str]:
        plan = self._plan
        if plan.audit.spec.simulator and plan.audit.spec.simulator.data:
            return set(plan.audit.spec.simulator.data)
        outputs = [set(program.declared(_GENERATED)) for program in self._programs]
        if plan.stan_models:
            inputs = (model.data_names for model in plan.stan_models)
            return set().union(*inputs) & set().union(*outputs)
        return set.intersection(*outputs) - {"log_density"}

    def _check(self, program: StanModel) -> None:
        for declaration in program.source.syntax.declared("parameters").values():
            raise InputError(
                "a simulator cannot have parameters",
                *program.source.place_at(declaration.start),
                "Draw them with `_rng` functions in `generated quantities`.",
            )
        outputs = program.declared(_GENERATED)
        if not self._data_names:
            fix = "Name its generated quantities as the models name their data."
            raise InputError("this simulator generates no data", program.file, fix=fix)
        for name in sorted(self._data_names - outputs.keys()):
            fix = suggest(name, outputs) or "Declare it in `generated quantities`."
            raise InputError(f"this simulator does not generate `{name}`", program.file, fix=fix)

    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        program, candidate = self._programs[model], self._plan.models[model]
        # Transformed data is drawn once for each build, so then one build gives one data set.
        growth = 1 if draws_in_transformed_data(program.source) else 4
        count = 1
        while True:
            announce(f"simulating {candidate.name}", self._plan.timeout)
            bound = program.bind(candidate.data, stan_seed(rng))
            for drawn in one_by_one(bound.generate(count), count):
                values = with_integers(drawn, program)
                log_density = values.pop("log_density", None)
                generated = {
                    name: values.pop(name, np.zeros(0)) for name in sorted(self._data_names)
                }
                yield Draw(model, generated, values, log_density)
            count = min(count * growth, _LARGEST_BATCH)
