"""Sorts the draws of the main fit by the places in which its chains stayed."""

from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.modes.atlas import Draws
from bfcheck.estimators.posterior import Posterior
from bfcheck.evidence.partition import divide
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.evidence.region import Region, centre_of
from bfcheck.records.evidence import SLOW_RHAT
from bfcheck.stats.mcmc import convergence

_SHORTEST_STAY = 40


def by_cell(main: Posterior) -> list[list[Draws]]:
    """Returns, for each cell of a partition, the draws of each chain that stayed in it."""
    points, values, fit = main.chains.points, main.chains.log_density, main.evidence.diagnostics
    cells = np.zeros(values.shape, int)
    with suppress(FitError):
        if not (fit and not fit.mixes_slowly and _agree_on_all_axes(points)):
            cells = divide(list(points)).cells(points)
    groups = (
        [
            Draws(points[at][is_inside], values[at][is_inside])
            for at, is_inside in enumerate(cells == cell)
            if is_inside.sum() >= min(_SHORTEST_STAY, is_inside.size)
        ]
        for cell in np.unique(cells)
    )
    return [each for parts in groups if parts for each in _without_strays(parts)]


def _without_strays(parts: list[Draws]) -> list[list[Draws]]:
    """Sets apart the chains that the typical one does not cover, such as one trapped in a funnel.

    Those may have moved too little to be given a cell of their own.
    """
    typical = sorted(parts, key=lambda each: each.values.mean())[len(parts) // 2]
    try:
        region = Region.around(*typical)
    except FitError:
        return [[each] for each in parts]
    is_stray = [
        each is not typical and not region.covers(*each, centre_of(*each)) for each in parts
    ]
    kept = [each for each, stray in zip(parts, is_stray, strict=True) if not stray]
    return [kept, *([each] for each, stray in zip(parts, is_stray, strict=True) if stray)]


def _agree_on_all_axes(points: Floats) -> bool:
    """Chains may lie apart in a thin direction that no coordinate shows."""
    normal = fit_proposal(points)
    return convergence((points - normal.mean) @ normal.inverse_scale)[0] <= SLOW_RHAT


def stuck_chains(main: Posterior) -> list[Draws]:
    """Returns the last point of each chain that moved in under a quarter of its steps."""
    points, values = main.chains.points, main.chains.log_density
    is_stuck = np.diff(points, axis=1).any(axis=2).mean(axis=1) < 0.25
    return [Draws(points[at, -1:], values[at, -1:]) for at in np.flatnonzero(is_stuck)]
