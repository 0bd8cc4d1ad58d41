"""Draws from a block that is one of Stan's distributions, of a value that can be solved for."""

from typing import Any

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.stan.drawing.drawn import INVALID, OVERFLOW, Drawn, Impossible, Settings
from bfcheck.stan.drawing.formulas import Batch
from bfcheck.stan.drawing.inverses import Path, path_to
from bfcheck.stan.tracing.distributions import DISTRIBUTIONS, Distribution, Tail
from bfcheck.stan.tracing.graph import guarded
from bfcheck.stan.tracing.multivariate import Joint

_REDRAWS, _JOINT_REDRAWS = 8, 200
"""How often to draw again for a value within its bounds. Only one number can be integrated."""


class Exact:
    """`term` is the position of the density among the terms. Any others must be its Jacobian."""

    def __init__(self, batch: Batch, term: int, paths: list[Path]) -> None:
        step = batch.step(batch.formula.terms[term])
        assert step and isinstance(step.function, Distribution | Joint)
        self._batch, self._term, self._paths, self._density = batch, term, paths, step.function
        self._slots = batch.known_slots(batch.all)
        self._arguments = [self._slots[each][:, 0] for each in step.slots[len(paths) :]]

    @staticmethod
    def of(batch: Batch) -> "Exact | None":
        formula, free = batch.formula, range(batch.size)
        special = [
            at
            for at, (function, _) in enumerate(formula.steps, batch.size)
            if isinstance(function, Distribution | Joint | Tail) or function in (np.where, guarded)
        ]
        if len(special) != 1 or special[0] not in formula.terms:
            return None
        density, slots = formula.steps[special[0] - batch.size]
        if not isinstance(density, Distribution | Joint) or not density.draw:
            return None
        paths = [path for each in slots[: density.size] if (path := path_to(batch, each, free))]
        is_discrete = (density.family if isinstance(density, Joint) else density).is_discrete
        is_linear, term = all(each.is_linear for each in paths), formula.terms.index(special[0])
        is_suitable = (
            sorted(each.unknown for each in paths) == list(free) == list(range(density.size))
            and all(slot < 0 for slot in slots[density.size :])
            and all(kind == (is_discrete, ()) for kind in formula.kinds)
            and (is_linear or not is_discrete)
            and not (is_linear and sum(slot >= 0 for slot in formula.terms) > 1)
            and (batch.weights[:, term] == 1).all()
        )
        return Exact(batch, term, paths) if is_suitable else None

    def draw(self, rng: np.random.Generator, settings: Settings) -> tuple[Drawn, Bools]:
        """Also returns the blocks for which it succeeded. The others must be integrated."""
        batch, is_joint = self._batch, isinstance(self._density, Joint)
        drawn = Drawn.empty(len(batch.rows), batch.size)
        drawn.values[:] = self._values(rng)
        is_done = self._add_what_remains(drawn, rng, settings)
        is_cut, is_onto = self._reach()
        is_done &= is_onto & (~is_cut | is_joint | (not settings.measures))
        is_inside = self._is_inside(drawn.values)
        hits, tries = is_inside * 1, 1
        while tries < (_JOINT_REDRAWS if is_joint else _REDRAWS) and (
            (is_done & is_cut).any() if settings.measures else (is_done & ~is_inside).any()
        ):
            is_hit = self._is_inside(again := self._values(rng))
            drawn.values[is_hit & ~is_inside] = again[is_hit & ~is_inside]
            is_inside, hits, tries = is_inside | is_hit, hits + is_hit, tries + 1
        drawn.log_mass[:] += np.log(hits / tries)
        if is_joint and not is_inside.all():
            raise Impossible("hardly any value lies within the declared bounds")
        return drawn, is_done & is_inside

    def _values(self, rng: np.random.Generator) -> Floats:
        density, arguments = self._density, self._arguments
        if not np.isfinite(arguments).all():
            raise Impossible(OVERFLOW)
        if isinstance(density, Joint):
            variates = density.draw(rng, *(each[0] for each in arguments))[np.newaxis]
        elif np.all(density.is_valid(*arguments)):
            assert density.draw
            variates = np.asarray(density.draw(rng, *arguments), float)[:, np.newaxis]
        else:
            raise Impossible(INVALID if np.all(arguments) else OVERFLOW)
        if not np.isfinite(density(*variates.T, *arguments)).all():
            raise Impossible(INVALID if np.isnan(variates).any() else OVERFLOW)
        values = np.empty_like(variates)
        for at, path in enumerate(self._paths):
            values[:, [path.unknown]] = path.undo(variates[:, [at]], self._slots)
        if density is DISTRIBUTIONS["von_mises"]:
            lower = self._batch.lower
            values = np.where(self._is_circle(), lower + (values - lower) % (2 * np.pi), values)
        return values

    def _is_circle(self) -> Any:
        return np.abs(self._batch.upper - self._batch.lower - 2 * np.pi) < 0.01

    def _is_inside(self, values: Floats) -> Any:
        batch = self._batch
        is_whole = (values % 1 == 0) | (not batch.formula.kinds[0][0])
        return (is_whole & (batch.lower <= values) & (values <= batch.upper)).all(axis=1)

    def _reach(self) -> tuple[Any, Any]:
        """Returns whether the bounds cut values off, and whether every variate has a value."""
        batch, density = self._batch, self._density
        if isinstance(density, Joint):
            ends: Any = (density.family.lower, density.upper)
        else:
            ends = density.support(*(each[:, np.newaxis] for each in self._arguments))
        limits = np.empty((2, len(batch.rows), batch.size))
        for path in self._paths:
            for side, end in enumerate(ends):
                limits[side][:, [path.unknown]] = path.undo(end, self._slots)
        is_cut = (limits.min(axis=0) < batch.lower) | (limits.max(axis=0) > batch.upper)
        if density is DISTRIBUTIONS["von_mises"]:
            is_cut &= ~self._is_circle()
        return is_cut.any(axis=1), ~np.isnan(limits).any(axis=(0, 2))

    def _add_what_remains(self, drawn: Drawn, rng: np.random.Generator, settings: Settings) -> Any:
        """Puts the other terms, less the log Jacobian, into the mass, if no value changes them."""
        batch, is_done = self._batch, np.ones(len(self._batch.rows), bool)
        if len(batch.formula.terms) == 1 and not any(each.links for each in self._paths):
            return is_done

        def remainder(values: Floats) -> Any:
            slots = batch.evaluate(batch.all, list(values.T[:, :, np.newaxis]))
            jacobian = sum(each.log_slope(slots) for each in self._paths)
            if batch.formula.kinds[0][0]:
                jacobian = np.where(jacobian == 0, 0.0, np.nan)  # Scaled counts leave gaps.
            return np.ravel(batch.total(batch.all, slots, self._term) - jacobian + 0 * slots[0])

        drawn.log_mass[:] = first = remainder(drawn.values)
        if all(each.is_linear for each in self._paths):
            return np.isfinite(first)
        if len(batch.formula.terms) > 1 or settings.is_literal:
            return np.abs(first - remainder(self._values(rng))) < 1e-6
        # With no Jacobian at all, the model meant is clear. What is missing shows in the mass.
        drawn.log_mass[:], drawn.left_out[:] = 0, -remainder(batch.observed)
        return is_done
