"""Draws from a block that is one of Stan's distributions, of a value that can be solved for.

For `log(y - shift) ~ normal(mu, sigma)` it draws the *variate* from the normal, and undoes the
steps that lead to it for the *value* of `y`. The block's mass is then the product of two things:
what its other terms leave once the Jacobian is taken off, and the share within the bounds.
"""

from typing import Any

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.stan.drawing.drawn import Drawn, Failure, Impossible, Settings
from bfcheck.stan.drawing.formulas import Batch, Domain
from bfcheck.stan.drawing.inverses import Path, path_to
from bfcheck.stan.tracing.distributions import ScalarDensity, Tail
from bfcheck.stan.tracing.graph import Untraceable, guarded
from bfcheck.stan.tracing.multivariate import Joint

_TRIES, _JOINT_TRIES = 8, 200
"""For a value within its bounds. A single number can be integrated if they all fail."""


def exact_way(batch: Batch) -> "Exact | None":
    """Returns None unless one density describes all the unknowns, and each can be solved for."""
    formula = batch.formula
    deciding = [
        (slot, step)
        for slot, step in enumerate(formula.steps, batch.size)
        if isinstance(step.function, ScalarDensity | Joint | Tail)
        or step.function in (np.where, guarded)
    ]
    if len(deciding) != 1:
        return None
    slot, (density, operands) = deciding[0]
    if slot not in formula.terms or not isinstance(density, ScalarDensity | Joint):
        return None
    term, is_discrete = formula.terms.index(slot), density.family.is_discrete
    if not density.draw or (batch.weights[:, term] != 1).any():
        return None
    if density.size != batch.size or set(formula.domains) != {Domain(is_discrete)}:
        return None

    unknowns, variates, arguments = (
        range(batch.size),
        operands[: batch.size],
        operands[batch.size :],
    )
    paths = [path for each in variates if (path := path_to(batch, each, unknowns))]
    if {path.unknown for path in paths} != set(unknowns) or any(map(batch.reads, arguments)):
        return None
    if all(path.is_linear for path in paths):
        # The Jacobian is constant, so another term that varies would change the shape.
        if sum(bool(batch.reads(each)) for each in formula.terms) > 1:
            return None
    elif is_discrete:
        return None
    return Exact(batch, density, term, paths, arguments)


class Exact:
    """`term` is the density's position among the terms, and `arguments` are its constant slots."""

    def __init__(
        self,
        batch: Batch,
        density: ScalarDensity | Joint,
        term: int,
        paths: list[Path],
        arguments: tuple[int, ...],
    ) -> None:
        self._batch, self._density, self._term, self._paths = batch, density, term, paths
        self._constants = batch.known_slots(batch.all)
        self._arguments = [self._constants[each][:, 0] for each in arguments]
        is_one_turn = np.abs(batch.upper - batch.lower - 2 * np.pi) < 0.01
        self._wraps = is_one_turn & density.family.is_circular
        """Whether each unknown is an angle whose bounds span the circle, and so cut nothing."""

    def draw(self, rng: np.random.Generator, settings: Settings) -> tuple[Drawn, Bools]:
        """Also returns the blocks for which it succeeded. The others must be integrated."""
        batch, is_joint = self._batch, self._density.family.is_joint
        drawn = Drawn.empty(len(batch.rows), batch.size)
        if self._density.family.is_circular and settings.follows_observed:
            self._require_one_turn()
        drawn.values[:] = self._values(rng)
        is_exact = self._add_remainder(drawn, rng, settings)

        least, greatest = self._range()
        is_exact &= ~np.isnan(least).any(axis=1)  # As for `exp(y) ~ normal(0, 1)`.
        is_cut = (((least < batch.lower) | (greatest > batch.upper)) & ~self._wraps).any(axis=1)
        if settings.measures and not is_joint:
            is_exact &= ~is_cut  # An integral measures the share inside better than tries do.

        is_inside = self._is_inside(drawn.values)
        hits, tries = is_inside.astype(int), 1
        while tries < (_JOINT_TRIES if is_joint else _TRIES):
            needs_more = is_cut if settings.measures else ~is_inside
            if not (is_exact & needs_more).any():
                break
            is_hit = self._is_inside(again := self._values(rng))
            is_first_hit = is_hit & ~is_inside
            drawn.values[is_first_hit] = again[is_first_hit]
            is_inside |= is_hit
            hits, tries = hits + is_hit, tries + 1
        drawn.log_mass[:] += np.log(hits / tries)
        if is_joint and not is_inside.all():
            raise Impossible("hardly any value lies within the declared bounds")
        return drawn, is_exact & is_inside

    def _require_one_turn(self) -> None:
        batch = self._batch
        slopes = np.exp(self._paths[0].log_slope(batch.slots_at(batch.all, batch.observed)))
        if np.ptp(batch.observed) * np.min(slopes) > 2 * np.pi + 0.01:
            raise Untraceable("these angles span more than 2π, as degrees do")

    def _variates(self, rng: np.random.Generator) -> Floats:
        """Returns a draw of the distribution itself, as [block, element]."""
        density, arguments = self._density, self._arguments
        if not np.isfinite(arguments).all():
            raise Impossible(Failure.OVERFLOW if np.isinf(arguments).any() else Failure.INVALID)
        if isinstance(density, Joint):
            # Each use of a joint density is a function of its own, so its batch has one block.
            variates = density.draw(rng, *(each[0] for each in arguments))[np.newaxis]
        elif np.all(density.is_valid(*arguments)):
            assert density.draw
            variates = np.asarray(density.draw(rng, *arguments), float)[:, np.newaxis]
        else:
            may_have_underflowed = not np.all(arguments)
            raise Impossible(Failure.OVERFLOW if may_have_underflowed else Failure.INVALID)
        if not np.isfinite(density(*variates.T, *arguments)).all():
            raise Impossible(Failure.INVALID if np.isnan(variates).any() else Failure.OVERFLOW)
        return variates

    def _solved(self, variates: list[Any]) -> Floats:
        """Returns the values, as [block, unknown], from a column or a number for each variate."""
        values = np.empty(self._batch.lower.shape)
        for path, variate in zip(self._paths, variates, strict=True):
            values[:, [path.unknown]] = path.undo(variate, self._constants)
        return values

    def _values(self, rng: np.random.Generator) -> Floats:
        """Returns a draw that may lie outside the bounds."""
        values = self._solved(list(self._variates(rng).T[:, :, np.newaxis]))
        lower = self._batch.lower
        return np.where(self._wraps, lower + (values - lower) % (2 * np.pi), values)

    def _range(self) -> tuple[Floats, Floats]:
        """Returns the least and greatest that a draw can give, or NaN if a variate has no value."""
        ends = self._density.support(*(each[:, np.newaxis] for each in self._arguments))
        one, other = (self._solved([end] * self._batch.size) for end in ends)
        return np.minimum(one, other), np.maximum(one, other)

    def _is_inside(self, values: Floats) -> Any:
        is_inside = (self._batch.lower <= values) & (values <= self._batch.upper)
        if self._density.family.is_discrete:
            is_inside &= values % 1 == 0
        return is_inside.all(axis=1)

    def _add_remainder(self, drawn: Drawn, rng: np.random.Generator, settings: Settings) -> Any:
        """Puts the remainder into the mass, and returns the blocks in which no value changes it."""
        has_other_terms = len(self._batch.formula.terms) > 1
        everywhere = np.ones(len(self._batch.rows), bool)
        if not has_other_terms and not any(path.links for path in self._paths):
            return everywhere
        is_linear = all(path.is_linear for path in self._paths)
        if not (is_linear or has_other_terms or settings.is_literal):
            # With no Jacobian at all, the model meant is clear. What it lacks is reported.
            drawn.left_out[:] = -self._remainder(self._batch.observed)
            return everywhere
        drawn.log_mass[:] = remainder = self._remainder(drawn.values)
        if is_linear:
            return np.isfinite(remainder)
        return np.abs(remainder - self._remainder(self._values(rng))) < 1e-6

    def _remainder(self, values: Floats) -> Any:
        """Returns the other terms less the log Jacobian, for each block."""
        batch = self._batch
        slots = batch.slots_at(batch.all, values)
        jacobian = sum(path.log_slope(slots) for path in self._paths)
        if self._density.family.is_discrete:
            jacobian = np.where(jacobian == 0, 0.0, np.nan)  # Scaled counts leave gaps.
        remainder = batch.total(batch.all, slots, without=self._term) - jacobian
        return np.where(np.isfinite(values[:, :1]), remainder, np.nan).ravel()
