"""For posterior SBC: a first data set and new data as one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.source.program import Program
from bfcheck.source.syntax import Declaration, walk
from bfcheck.source.tokens import calls, names, spell
from bfcheck.spec.audit import is_same
from bfcheck.spec.files import as_data

_SUMMARIES: dict[str, Callable[..., Any]] = {"mean": np.mean, "sd": np.std, "variance": np.var}


def join(programs: Sequence[Program], first: Data, fixed: Data, generated: Data) -> Data:
    """The generated data after the first, with the covariates and sizes that go with them.

    The observations run along the first axis of each generated array.
    """
    declared = {
        name: (program, declaration)
        for program in programs
        for name, declaration in program.syntax.declared("data").items()
    }

    def error(name: str, why: str, fix: str) -> InputError:
        program, declaration = declared[name]
        return InputError(f"`{name}` {why}", *program.place_at(declaration.start), fix)

    sizes = set()
    for name in generated.keys() & declared.keys():
        if dims := declared[name][1].dims:
            if (size := spell(dims[0])) not in declared:
                why = f"has the size `{size}`, which bfcheck cannot enlarge for the joined data"
                raise error(name, why, "Size it by one integer of the data, such as `N`.")
            sizes.add(size)
    new = fixed | generated
    joined = dict(generated)
    for name, (_, declaration) in declared.items():
        if axes := _axes_sized_by(declaration, sizes):
            if len(axes) > 1 or name not in first or name not in new:
                why = (
                    "must be in both the first data set and the new data, with one axis of "
                    "observations"
                )
                raise error(
                    name, why, "Give it in `condition_on`, and in `data` or from `observe`."
                )
            rank = len(declaration.dims)
            try:
                parts = [np.array(each[name], ndmin=rank) for each in (first, new)]
                joined[name] = np.concatenate(parts, axis=axes[0])
            except ValueError as problem:
                raise error(
                    name, f"cannot be joined: {problem}", "Make the other axes agree."
                ) from None
            joined[spell(declaration.dims[axes[0]])] = joined[name].shape[axes[0]]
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
    for statement, _ in walk(program.syntax.statements("transformed data")):
        for call in calls(getattr(statement, "value", ())):
            for name in names(call.tokens) & covariates.keys() if call.name in _SUMMARIES else ():
                before, after = (
                    _SUMMARIES[call.name](np.atleast_1d(each[name]), axis=0)
                    for each in (first, covariates)
                )
                if np.shape(before) != np.shape(after) or not np.allclose(before, after):
                    raise InputError(
                        f"the {call.name} of `{name}` changes when the data are joined, and the "
                        "parameters' meaning with it",
                        *program.place_at(statement.start),
                        "Centre and scale it by fixed numbers. In brms, write `0 + Intercept`.",
                    )


def _axes_sized_by(declaration: Declaration, sizes: set[str]) -> list[int]:
    return [axis for axis, dim in enumerate(declaration.dims) if spell(dim) in sizes]
