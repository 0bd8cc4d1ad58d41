"""The constant that gives a restricted prior the mass of the prior that it was cut from."""

import math
from collections.abc import Sequence

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.hypotheses.marginal_prior import Improper, MarginalPrior, Mass
from bfcheck.models.hypothesis import BY_HAND, Unbuildable
from bfcheck.models.stan import StanModel

_LARGEST_ERROR = 0.01
_NEAR, _FAR = 1.5, 10
_HELD_AT = 5
"""The number of values of the other parameters at which a share must be the same."""


def log_share(
    whole: StanModel, part: StanModel, data: Data, names: Sequence[str], *, may_vary: bool
) -> Mass:
    """Returns the mass of the prior of `part` over that of `whole`, in these scalar parameters.

    If the share is the same at all values of the other parameters, their priors may be improper.
    Unless it `may_vary` with them, it must be.
    """
    priors = [
        MarginalPrior(each, data, [x for x in names if x in each.parameters])
        for each in (whole, part)
    ]
    try:
        found = _share(priors, may_vary)
    except Improper as improper:
        why = f"its prior probability depends on `{improper}`, whose prior is improper or too wide"
        raise Unbuildable(why, f"Give `{improper}` a proper prior, on a fitting scale.") from None
    if not math.isfinite(found.log):
        raise Unbuildable("the prior gives it no probability", "Check its numbers, and the prior.")
    if found.error > _LARGEST_ERROR:
        why = f"its prior probability could only be measured within {found.error:.0%}"
        raise Unbuildable(why, BY_HAND)
    return found


def _share(priors: list[MarginalPrior], may_vary: bool) -> Mass:
    others = list(dict.fromkeys((x.name, x.index) for each in priors for x in each.others))
    if not others:
        return _ratio(priors, {})
    try:
        overall = _ratio(priors, {})
    except Improper:
        # Nothing then says where the others lie, so the share must be the same far and wide.
        if constant := _constant_share(priors, others, _FAR):
            return constant
        raise
    constant = _constant_share(priors, others, _NEAR)
    if constant and abs(constant.log - overall.log) < 1e-5 + 4 * overall.error:
        return constant
    if may_vary:
        return overall
    why = f"how likely the equality is depends on `{others[0][0]}` in a way that is not known"
    fix = f"Give those parameters one prior, of which only the scale is unknown. Or: {BY_HAND}"
    raise Unbuildable(why, fix)


def _constant_share(
    priors: list[MarginalPrior], others: list[tuple[str, int]], reach: float
) -> Mass | None:
    """Holds the others at several values, up to `reach` on the unconstrained scale."""
    rng, shares = np.random.default_rng(0), []
    for shift in np.linspace(-reach, reach, _HELD_AT):
        values = rng.uniform(-1, 1, len(others)) + shift
        try:
            shares.append(_ratio(priors, dict(zip(others, values, strict=True))))
        except Improper:
            return None
    logs, error = [each.log for each in shares], max(each.error for each in shares)
    is_constant = np.isfinite(logs).all() and np.ptp(logs) < 1e-5 + 6 * error
    return min(shares, key=lambda each: each.error) if is_constant else None


def _ratio(priors: list[MarginalPrior], held: dict[tuple[str, int], float]) -> Mass:
    whole, part = (each.mass(held) for each in priors)
    return Mass(part.log - whole.log, math.hypot(part.error, whole.error))
