"""Joins a first data set and newly simulated data into one, for posterior SBC."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import is_same
from bfcheck.inputs.files import as_data
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.rows import row_axes, row_sizes
from bfcheck.stan.language.expressions import Call, variables_in, walk
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import flatten

_SUMMARIES: dict[str, Callable[..., Any]] = {"mean": np.mean, "sd": np.std, "variance": np.var}


def join(
    factorisations: Sequence[Factorisation], first: Data, fixed: Data, generated: Data
) -> Data:
    """Returns the first data set followed by the new one, with their covariates and sizes."""
    programs = [each.program for each in factorisations]
    declared = {
        name: (program, declaration)
        for program in programs
        for name, declaration in program.syntax.declared("data").items()
    }

    def error(name: str, why: str, fix: str) -> InputError:
        program, declaration = declared[name]
        return InputError(f"`{name}` {why}", *program.place_at(declaration.start), fix)

    sizes = {size for each in factorisations for size in row_sizes(each.flow.data, generated)}
    for name in generated.keys() & declared.keys():
        for size in set(declared[name][1].sizes) & sizes - declared.keys():
            why = f"has the size `{size}`, which bfcheck cannot enlarge for the joined data"
            raise error(name, why, "Size it by one integer of the data, such as `N`.")
    new = fixed | generated
    joined = dict(generated)
    for name, (_, declaration) in declared.items():
        if axes := row_axes(declaration, sizes):
            if len(axes) > 1 or name not in first or name not in new:
                why = (
                    "must be in both the first data set and the new data, with one axis of "
                    "observations"
                )
                raise error(
                    name, why, "Give it in `condition_on`, and in `data` or from `observe`."
                )
            ((axis, size),), rank = axes.items(), len(declaration.dims)
            try:
                parts = [np.array(each[name], ndmin=rank) for each in (first, new)]
                joined[name] = np.concatenate(parts, axis=axis)
            except ValueError as problem:
                raise error(
                    name, f"cannot be joined: {problem}", "Make the other axes agree."
                ) from None
            joined[size] = joined[name].shape[axis]
        elif name in first and name not in sizes:
            if name in generated or (name in fixed and not is_same(first[name], fixed[name])):
                why = (
                    "differs between the first data set and the new data, and has no "
                    "observations to join"
                )
                raise error(name, why, "Posterior SBC needs one row for each observation.")
            joined[name] = first[name]
    for program in programs:
        _refuse_moved_summaries(
            program, first, {name: joined[name] for name in joined.keys() - generated.keys()}
        )
    return as_data(joined)


def _refuse_moved_summaries(program: Program, first: Data, covariates: Data) -> None:
    """Centring on `mean(x)` gives the intercept one meaning before the join and another after."""
    for statement in flatten(program.syntax.statements("transformed data")):
        for call in (each for each in walk(statement) if isinstance(each, Call)):
            used = {each.name for each in variables_in(call) if each.origin == "data"}
            for name in used & covariates.keys() if call.label in _SUMMARIES else ():
                before, after = (
                    _SUMMARIES[call.label](np.atleast_1d(each[name]), axis=0)
                    for each in (first, covariates)
                )
                if np.shape(before) != np.shape(after) or not np.allclose(before, after):
                    raise InputError(
                        f"the {call.label} of `{name}` changes when the data are joined, and the "
                        "parameters' meaning with it",
                        *program.place_at(statement.start),
                        "Centre and scale it by fixed numbers. In brms, write `0 + Intercept`.",
                    )
