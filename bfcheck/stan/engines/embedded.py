"""The default engine: stanli, which needs no C++ toolchain."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import bridgestan
import numpy as np
import stanli

from bfcheck.base.arrays import Data, Floats, Variables
from bfcheck.base.errors import FitError, InputError
from bfcheck.stan.engines import messages
from bfcheck.stan.engines.base import by_variable
from bfcheck.stan.engines.batches import constrained, log_densities, with_gradients
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.stan.engines.lacking import refuse_what_is_lacking
from bfcheck.stan.engines.nuts import run_nuts
from bfcheck.stan.engines.sampling import Chains, SamplerSettings
from bfcheck.stan.language.calls import ADDING_TO_TARGET
from bfcheck.stan.language.data import conform
from bfcheck.stan.language.flow import draws_in_transformed_data
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.sizes import shape_of
from bfcheck.stan.rewrites.editing import appended, without_blocks
from bfcheck.stan.rewrites.embedded import (
    may_skip_a_density,
    skipping_empty_densities,
    skipping_empty_loops,
    with_picked_elements_sliced,
    with_repeated_densities_kept,
    with_truncations_written_out,
)
from bfcheck.stan.rewrites.embedded_constants import dropping_as_stan
from bfcheck.stan.rewrites.embedded_flow import (
    looping_by_index,
    returning_from_loops,
    with_arguments_evaluated_once,
    with_callees_first,
    with_returns_obeyed,
)
from bfcheck.stan.rewrites.stale_values import (
    generates_from_stale_values,
    with_overlaps_copied,
    without_stale_values,
)
from bfcheck.stan.rewrites.supplied import calls_to_supply, with_supplied_functions
from bfcheck.stan.rewrites.unit_vectors import radial_constant_removed

_GENERATED = "generated quantities"
_ALWAYS_OPTIMISE = "STANLI_NO_O1_FALLBACK"
_INTERPRET_GENERATED = "STANLI_WA_FORCE_INTERP"
_ADDS_TO_TARGET = re.compile(rf"({'|'.join(ADDING_TO_TARGET)})\b")
_START_ATTEMPTS = 100
_OTHER_STREAM = 1 << 31


class EmbeddedEngine:
    restarts_cheaply = True

    def version(self) -> str:
        return f"stanli {stanli.__version__}"

    def why_gradients_are_slow(self) -> None:
        return None

    def check(self, program: Program) -> None:
        _intermediate(program)
        refuse_what_is_lacking(program)

    build = check

    def bind(self, program: Program, data: Mapping[str, Any], seed: int) -> "EmbeddedModel":
        return EmbeddedModel(program, data, seed)


def _switch(variable: str, is_on: bool) -> None:
    """stanli reads these settings only from the environment."""
    if is_on:
        os.environ[variable] = "1"
    else:
        os.environ.pop(variable, None)


@lru_cache(maxsize=64)
def _intermediate(program: Program) -> str:
    # Of a large program stanli inlines no function, and it runs `_lp` functions right only inlined.
    _switch(_ALWAYS_OPTIMISE, bool(_ADDS_TO_TARGET.search(program.text)))
    if sys.platform == "win32":  # There the compiler is a process, which may fail to start.
        with suppress(RuntimeError):
            return stanli.stan_to_mir(program.text)
    try:
        return stanli.stan_to_mir(program.text)
    except RuntimeError as error:
        raise messages.compiler_error(program, str(error)) from None


def _compiles(program: Program) -> bool:
    with suppress(InputError):
        return bool(_intermediate(program))
    return False


def _corrected(program: Program) -> Program:
    """Returns an equivalent program that stanli gives Stan's density. See docs/engines.md."""
    program = without_stale_values(with_overlaps_copied(with_callees_first(program)))
    program = with_arguments_evaluated_once(_supplied(program))
    program = with_picked_elements_sliced(looping_by_index(with_returns_obeyed(program)))
    written_out = with_truncations_written_out(dropping_as_stan(program), _compiles)
    return with_repeated_densities_kept(written_out)


def _supplied(program: Program) -> Program:
    if (supplied := with_supplied_functions(program)) == program:
        return program
    try:
        _intermediate(supplied)
    except InputError as error:  # The supplied functions take no complex numbers or deep arrays.
        places = {program.place_at(each.start): each for each in calls_to_supply(program.syntax)}
        place = next((each for each in places if each == (error.file, error.line)), min(places))
        why = f"the embedded engine cannot run `{places[place].label}` on arguments of these types"
        raise InputError(why, *place, messages.USE_CMDSTAN) from None
    return supplied


@lru_cache(maxsize=4)
def _bridgestan_model(program: Program, data: str, seed: int) -> Any:
    """Builds the model. It is cached, since the true model is evaluated again after the fits."""
    _switch(_INTERPRET_GENERATED, generates_from_stale_values(program))
    # On Windows, BridgeStan would download its sources to find libraries that stanli does not use.
    was_set, bridgestan.compile.WINDOWS_PATH_SET = bridgestan.compile.WINDOWS_PATH_SET, True
    try:
        with warnings.catch_warnings(action="ignore"):
            return stanli.bridgestan_model(mir=_intermediate(program), data=data, seed=seed)
    finally:
        bridgestan.compile.WINDOWS_PATH_SET = was_set


class EmbeddedModel:
    def __init__(self, program: Program, data: Mapping[str, Any], seed: int) -> None:
        _intermediate(program)
        refuse_what_is_lacking(program)
        self._conformed = conformed = conform(program, data)
        _refuse_unknown_shapes(program, conformed)
        self.notes: list[str] = []
        self._program = _corrected(program)
        self._seed = seed
        self._data = dump_data(conformed)
        self._no_start = partial(messages.no_start, program, conformed)
        # stanli cannot build the density of an empty integer array, which `y[2:N]` may be too.
        # Nor can it build every test for emptiness, so either form may be the one that works.
        forms = [self._program, skipping_empty_densities(self._program)]
        has_empty = not all(np.size(value) for value in conformed.values())
        if has_empty:
            forms.reverse()
        skipping, returning = map(skipping_empty_loops, forms), map(returning_from_loops, forms)
        first = (skipping, forms) if may_skip_a_density(program, conformed) else (forms, skipping)
        self._density = self._first_that_builds(chain(*first, returning))

    def _first_that_builds(self, forms: Iterable[Program]) -> Any:
        errors: dict[Program, InputError] = {}
        for form in forms:
            if form not in errors:
                self._program = form
                try:
                    return self._bridgestan(form)
                except InputError as error:
                    errors[form] = error
        raise next(iter(errors.values()))

    def _bridgestan(self, program: Program) -> Any:
        try:
            return _bridgestan_model(program, self._data, self._seed)
        except RuntimeError as error:
            raise messages.runtime_error(self._program, str(error)) from None

    def _native(self, program: Program) -> tuple[Any, str]:
        """Returns the model that NUTS runs on, and stanli's warnings about it."""
        _switch(_INTERPRET_GENERATED, generates_from_stale_values(program))
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = stanli.Model(mir=_intermediate(program), data=self._data, seed=self._seed)
        return model, " ".join(str(each.message) for each in caught)

    def coordinates(self) -> list[str]:
        return self._density.param_unc_names() if self._density.param_unc_num() else []

    def log_density(self, points: Floats) -> Floats:
        return log_densities(self._density, points)

    def gradient(self, points: Floats) -> Floats:
        return self.with_gradient(points)[1]

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        return with_gradients(self._density, points)

    def variables(self, points: Floats) -> Variables:
        return self._variables(points, strict=False)

    def unconstrain(self, variables: Variables) -> Floats:
        count = max(map(len, variables.values()), default=1)
        points = np.full((count, self._density.param_unc_num()), np.nan)
        names = self._program.syntax.declared("parameters").keys() & variables.keys()
        for at in range(count):
            with suppress(RuntimeError):
                points[at] = self._unconstrain({name: variables[name][at] for name in names})
        return points

    def log_density_at(self, values: Mapping[str, Any], *, jacobian: bool) -> float:
        try:
            point = self._unconstrain(values)[np.newaxis]
        except RuntimeError:
            return -np.inf
        value = self.log_density(point)[0]
        if not jacobian and np.isfinite(value):
            value -= log_densities(self._jacobian_alone, point)[0]
            value += radial_constant_removed(self._program, values)
        return float(value)

    @cached_property
    def _jacobian_alone(self) -> Any:
        return self._bridgestan(
            without_blocks(self._program, "transformed parameters", "model", _GENERATED)
        )

    def _unconstrain(self, values: Mapping[str, Any]) -> Floats:
        # Empty parameters are never among the values; Stan's columns run first index fastest.
        flat = [
            np.ravel(values.get(name, []), "F")
            for name in self._program.syntax.declared("parameters")
        ]
        row = np.concatenate([[], *flat])
        if row.size != self._density.param_num():
            raise RuntimeError("the values do not have the sizes of the parameters")
        return self._density.param_unconstrain(row)

    def unconstrain_rounded(self, variables: Variables) -> Floats:
        declared = self._program.syntax.declared("parameters")
        values = {
            name: _restored(declared[name].base, each)
            for name, each in variables.items()
            if name in declared
        }
        draws = (
            dict(zip(values, draw, strict=True)) for draw in zip(*values.values(), strict=True)
        )
        try:
            return np.array([self._unconstrain(draw) for draw in draws])
        except RuntimeError as error:
            fix = (
                "Give the fit's own program and data, and sample with `save_diagnostics=True, "
                "sig_figs=18`."
            )
            why = f"the fit's draws cannot be unconstrained: {error}"
            raise InputError(why, self._program.file, fix=fix) from None

    def sample(self, settings: SamplerSettings) -> Chains:
        dimension = self._density.param_unc_num()
        settings.refuse_past_limits(dimension, self._program.file)
        starts = (
            None if isinstance(settings.init, float) or not dimension else self._starts(settings)
        )
        try:
            points, columns, tunings = run_nuts(self._sampled, settings, self._seed, starts)
            if np.isposinf(columns["lp__"]).any():
                points, columns, tunings = run_nuts(
                    self._never_infinite, settings, self._seed, starts
                )
        except FitError as failure:
            if "initialization failed" not in str(failure):
                raise
            try:  # The sampler does not say why it found no start.
                self._density.log_density(np.zeros(dimension) if starts is None else starts[0])
            except RuntimeError as error:
                why = messages.runtime_error(self._program, str(error)).headline
                raise self._no_start(why) from None
            raise self._no_start() from None
        flat = points.reshape(columns["lp__"].size, dimension)
        return Chains(
            points=points,
            log_density=columns["lp__"],
            divergences=int(columns["divergent__"].sum()),
            treedepth_hits=int((columns["treedepth__"] >= settings.max_treedepth).sum()),
            variables=lambda positions: self.variables(flat[positions]),
            tunings=tunings,
        )

    @cached_property
    def _sampled(self) -> Any:
        return self._native(without_blocks(self._program, _GENERATED))[0]

    @cached_property
    def _never_infinite(self) -> Any:
        """Where a truncation's normaliser underflows, Stan turns back and stanli would stay."""
        program = without_blocks(self._program, _GENERATED)
        return self._native(
            program.edited([appended(program, "model", "target += 0 * target();")])
        )[0]

    def _starts(self, settings: SamplerSettings) -> Floats:
        """Returns the user's starting values, with random ones for any parameters left out."""
        assert not isinstance(settings.init, float)
        if isinstance(settings.init, np.ndarray):
            return np.ascontiguousarray(settings.init)
        rng = np.random.default_rng(self._seed)
        given = settings.init
        return np.array([self._start(given[at % len(given)], rng) for at in range(settings.chains)])

    def _start(self, given: Data, rng: np.random.Generator) -> Floats:
        why = "the density is zero there"
        for _ in range(_START_ATTEMPTS):
            random = self._density.param_constrain(
                rng.uniform(-2, 2, self._density.param_unc_num())
            )
            variables = by_variable(self._density.param_names(), random[None])
            values = {name: each[0] for name, each in variables.items()}
            for name in given.keys() & values.keys():
                if np.shape(np.squeeze(given[name])) != np.squeeze(values[name]).shape:
                    why = f"the starting value of `{name}` should have shape {values[name].shape}"
                    raise InputError(why, self._program.file, fix="Correct `sampler.init`.")
            try:
                point = self._unconstrain(values | given)
                if np.isfinite(self.log_density(point[np.newaxis])[0]):
                    return point
            except RuntimeError as error:
                why = str(error)
        raise self._no_start(why, " from `sampler.init`")

    def generate(self, count: int) -> Variables:
        return self._variables(np.zeros((count, 0)), strict=True)

    @cached_property
    def _rng(self) -> Any:
        return self._new_rng()

    def _new_rng(self) -> Any:
        # Transformed data draws from the stream of the model's seed, which must not be replayed.
        is_taken = draws_in_transformed_data(self._program)
        return self._density.new_rng(self._seed ^ _OTHER_STREAM if is_taken else self._seed)

    @cached_property
    def _without_generated(self) -> Any:
        return self._bridgestan(without_blocks(self._program, _GENERATED))

    @cached_property
    def _writer(self) -> tuple[Any, InputError | None]:
        """The model that gives the variables, and an error if stanli drops the generated ones."""
        model = self._density
        has_more = model.param_num(include_tp=True, include_gq=True) > model.param_num()
        generated = self._program.syntax.declared(_GENERATED).values()
        if has_more or all(0 in shape_of(each, self._conformed) for each in generated):
            return model, None
        _, warning = self._native(self._program)
        is_dropped = re.search("unsupported|unavailable", warning)
        if not is_dropped and not generates_from_stale_values(self._program):
            return model, None
        problem = messages.why_not_generated(self._program, warning)
        self.notes.append(f"{problem.headline}, so the generated quantities are left out.")
        return self._without_generated, problem

    def _variables(self, points: Floats, *, strict: bool) -> Variables:
        model, problem = self._writer
        if strict and problem:
            raise problem
        rows, failed = constrained(model, points, self._rng)
        if strict and failed.any():
            raise self._why_generating_fails(len(points))
        rows[failed] = np.nan
        for row in np.flatnonzero(failed):
            with suppress(RuntimeError):
                kept = self._without_generated.param_constrain(points[row], include_tp=True)
                rows[row, : kept.size] = kept
        return by_variable(
            model.param_names(include_tp=True, include_gq=True) if rows.shape[1] else [], rows
        )

    def _why_generating_fails(self, count: int) -> Exception:
        """Repeats the draws by a slower call that keeps Stan's error message, and returns that."""
        rng = self._new_rng()
        try:
            for _ in range(count):
                self._density.param_constrain(np.zeros(0), include_gq=True, rng=rng)
        except RuntimeError as error:
            return messages.runtime_error(self._program, str(error))
        return FitError("the generated quantities could not be evaluated")


def _restored(base: str, values: Floats) -> Floats:
    if base == "simplex":
        return values / values.sum(axis=-1, keepdims=True)
    if base == "cholesky_factor_corr":
        return values / np.linalg.norm(values, axis=-1, keepdims=True)
    return values - values.mean(axis=-1, keepdims=True) if base == "sum_to_zero_vector" else values


def _refuse_unknown_shapes(program: Program, data: Data) -> None:
    """Refuses arrays with two unknown sizes, since stanli checks only an array's total size."""
    for name, declaration in program.syntax.declared("data").items():
        if len(declaration.dims) > 1 and shape_of(declaration, data).count(None) > 1:
            raise InputError(
                f"bfcheck cannot work out the sizes of `{name}`, so cannot check its shape",
                *program.place_at(declaration.start),
                "Pass the sizes as data of their own. " + messages.USE_CMDSTAN,
            )
