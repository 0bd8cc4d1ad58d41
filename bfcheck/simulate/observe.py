"""Parameters from each Stan program itself, and a response from the user's `observe`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.arrays import Data
from bfcheck.engines.base import Settings
from bfcheck.errors import FitError, Hopeless, InputError
from bfcheck.evidence.bridge import diagnose
from bfcheck.simulate.base import Binder, Draw, integer_names, named_values, one_by_one, stan_seed
from bfcheck.simulate.joining import join
from bfcheck.source.centring import non_centred
from bfcheck.source.data import with_placeholders
from bfcheck.source.flow import Flow, Scoped
from bfcheck.source.prior import prior_of
from bfcheck.source.program import Program
from bfcheck.source.tokens import tokenize
from bfcheck.spec.audit import Audit
from bfcheck.spec.files import as_data
from bfcheck.spec.hooks import Hook

_PILOT = Settings(chains=4, warmup=300, draws=1000, adapt_delta=0.9)
_AUTOCORRELATION_TIMES = 4
"""Between two draws that are taken as independent."""
_LARGEST_STRIDE = 400
_ITERATIONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class _Source:
    program: Program
    data: Data
    stride: int


class ObserveSimulator:
    """Each stream runs chains of its own, so no two simulations share one."""

    def __init__(self, audit: Audit, hook: Hook, bind: Binder) -> None:
        self._audit = audit
        self._hook = hook
        self._bind = bind
        self._programs = audit.programs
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
        joined = join(self._programs, first, fixed, generated)
        for name in sorted(joined.keys() & fixed.keys() - generated.keys()):
            if name not in self._audit.shared_data and any(
                name in model.data for model in self._audit.models if model.data is not fixed
            ):
                why = (
                    f"`{name}` differs between the models, and there is one first data set for all"
                )
                raise Hopeless(
                    why, self._audit.file, fix="Give each model's covariates names of their own."
                )
        return joined

    def _parameters(self, model: int, rng: np.random.Generator) -> Iterator[Data]:
        source, count = self._source(model), 1
        doing = f"drawing the parameters of {self._audit.names[model]}"
        while True:
            settings = replace(_PILOT, chains=1, draws=source.stride * (count + 2))
            chains = self._bind(source.program, source.data, stan_seed(rng), doing).sample(settings)
            variables = chains.variables(np.arange(3, count + 3) * source.stride - 1)
            yield from one_by_one(variables, count, integer_names(source.program))
            count = min(count * 16, _ITERATIONS_AT_ONCE // source.stride)

    def _source(self, model: int) -> _Source:
        if model not in self._sources:
            candidate, program = self._audit.models[model], self._programs[model]
            if self._audit.first_data is None:
                program, data = prior_of(
                    program, with_placeholders(program, candidate.data), candidate.prior_only
                )
            else:
                program, data = non_centred(program), candidate.data | self._audit.first_data
            self._sources[model] = _Source(
                program, data, self._stride(candidate.name, program, data)
            )
        return self._sources[model]

    def _stride(self, name: str, program: Program, data: Data) -> int:
        try:
            chains = self._bind(program, data, 1, f"drawing the parameters of {name}").sample(
                _PILOT
            )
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
            raise Hopeless(why, program.file, fix="Condition on more observations.")
        raise Hopeless(
            f"the prior of {name} cannot be sampled: {problems[0]}",
            program.file,
            fix="If it is improper or very wide, add `condition_on` for posterior SBC. "
            "`bfcheck lint` names flat priors.",
        )

    def _true_values(self, model: int, generated: tuple[str, ...]) -> set[str]:
        """Parameters, and what is derived from them without the data that is yet to be made."""
        if (model, generated) not in self._kept:
            syntax = self._programs[model].syntax
            flow = Flow(syntax)
            derived = syntax.declared("transformed parameters")
            self._kept[model, generated] = set(flow.parameters) | {
                name
                for name in derived
                if not flow.roots(Scoped("", tokenize(name))) & set(generated)
            }
        return self._kept[model, generated]

    def check_prior_ignores(self, draw: Draw) -> None:
        """Parameters are drawn before the data, so their prior must not change with it."""
        if self._audit.first_data is not None:
            return
        candidate, source = self._audit.models[draw.model], self._source(draw.model)
        program, data = prior_of(
            self._programs[draw.model], candidate.data | draw.generated, candidate.prior_only
        )
        before, after = (
            self._bind(program, each, 1, "checking the prior").log_density_at(
                draw.parameters, jacobian=False
            )
            for each in (source.data, data)
        )
        if not math.isclose(before, after, rel_tol=1e-9, abs_tol=1e-9):
            raise InputError(
                f"the prior of {candidate.name} changes with the data that `{self._hook.name}` "
                "generates",
                program.file,
                fix="Fix the design under `data`, make the prior independent of the outcome, and "
                "check that any `prior_only` switches the whole likelihood off.",
            )
