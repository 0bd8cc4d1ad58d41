"""Adds up the evidence of several modes, by bridge sampling within each cell of a partition."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base import limits
from bfcheck.base.arrays import Floats, Ints, Variables
from bfcheck.base.errors import FitError
from bfcheck.estimators.modes.search import ModeSearch
from bfcheck.estimators.modes.symmetries import likeness
from bfcheck.estimators.posterior import Posterior
from bfcheck.evidence.bridge import bridge, diagnose
from bfcheck.evidence.importance import weigh
from bfcheck.evidence.partition import Partition, divide, join, paths
from bfcheck.evidence.proposal import MixtureProposal, fit_proposal
from bfcheck.evidence.ratio import DensityRatio
from bfcheck.records.evidence import Diagnostics, Evidence, Modes
from bfcheck.stan.engines.sampling import Chains

_MODE_CROSSINGS = 0.02
"""Cells are one mode if chains leave the smaller for the other about once in a hundred draws."""
_SHORTEST_WARMUP, _SHORTEST_CHAIN = 150, 250
_FEWEST_IN_CELL = 100
_TOP_UPS = 4
_UNSETTLED_RHAT = 1.025
_EVEN_WEIGHTS = 0.05
_PARTS = 4
"""A cell's draws are cut into this many parts, which R-hat compares as it would chains."""
_IGNORED_SHARE = 0.02
"""The cells with the worst diagnostics are passed over while they hold no more of the evidence."""
_SMALLEST_COUNTED = 1e-3
"""A mode is counted if it has this much of the largest one's evidence."""
KEPT_DRAWS = 1000
_WEIGHED = 8000


class _Cell(NamedTuple):
    points: Floats
    values: Floats
    evidence: Evidence
    diagnostics: Diagnostics
    effective_size: float


@dataclass(frozen=True)
class _Round:
    chains: list[Chains]
    paths: list[Ints]
    cells: list[_Cell]

    @property
    def shares(self) -> Floats:
        return softmax([each.evidence.estimate for each in self.cells])

    def shares_in(self, partition: Partition) -> Floats:
        """Returns the shares of the cells of another partition."""
        cells = [partition.cells(each.points) for each in self.cells]
        return self.shares @ [
            np.bincount(one, minlength=partition.size) / one.size for one in cells
        ]

    def worst(self, figures: list[float]) -> float:
        """Returns the largest of the cells' figures, but for those of cells that hardly count."""
        return np.quantile(figures, 1 - _IGNORED_SHARE, weights=self.shares, method="inverted_cdf")

    def effective_size(self, sizes: list[float]) -> float:
        return float(1 / (self.shares**2 / sizes).sum())

    @property
    def evidence(self) -> Evidence:
        found, fits = (
            [each.evidence for each in self.cells],
            [each.diagnostics for each in self.cells],
        )
        return Evidence(
            estimate=logsumexp([each.estimate for each in found]),
            mcse=float(np.linalg.norm(self.shares * [each.mcse for each in found])),
            pareto_k=max(
                (each.pareto_k for each in found if each.pareto_k is not None), default=None
            ),
            heavy_tailed=bool(self.shares @ [each.heavy_tailed for each in found] > 0.25),
            diagnostics=Diagnostics(
                chains=len(self.chains),
                draws=sum(map(len, self.paths)) // len(self.chains),
                rhat=self.worst([each.rhat for each in fits]),
                ess=self.effective_size([each.ess for each in fits]),
                divergences=sum(each.divergences for each in self.chains),
                treedepth_hits=sum(each.treedepth_hits for each in self.chains),
            ),
        )


def sum_over_modes(search: ModeSearch, *, warp: bool, target: float | None, most: int) -> Posterior:
    """Runs fresh chains in every cell, and again with more draws until the error is `target`.

    `most` is the largest number of draws in all.
    """
    sampler, first = search.sampler, [each.points for each in search.atlas.pilots]
    pilots = first
    total = sampler.chains * sampler.draws
    last: _Round | None = None
    while True:
        partition = divide(pilots)
        shares = last.shares_in(partition) if last else np.ones(partition.size) / partition.size
        chains = _fill(search, partition, np.concatenate(pilots), shares, total)
        last = _estimate(search, partition, chains, warp)
        evidence, drawn = last.evidence, sum(map(len, last.paths))
        assert evidence.mcse is not None and evidence.diagnostics
        shortfall = (evidence.mcse / target) ** 2 if target else 0
        if target and evidence.diagnostics.rhat > _UNSETTLED_RHAT:
            shortfall = max(shortfall, 3)
        room = min(most, limits.DRAWS_TIMES_PARAMETERS // search.starts.dimension)
        if shortfall <= 1 or drawn > 0.7 * room or search.is_unfinished:
            return _posterior(search, last)
        total = min(room, math.ceil(drawn * np.clip(1.2 * shortfall, 2, 16)))
        # The next partition is made from all that is known, and again tried on fresh chains.
        pilots = first + [each.points[0] for each in chains]


def _fill(
    search: ModeSearch, partition: Partition, known: Floats, shares: Floats, total: int
) -> list[Chains]:
    """Starts at least two chains in each cell, and more in one that they soon leave."""
    sampler, rng, cells = search.sampler, search.starts.rng, partition.cells(known)
    shortest = max(_SHORTEST_CHAIN, 4 * known.shape[1])
    chains = []

    def run(start: Floats, warmup: int, draws: int) -> list[Chains]:
        with suppress(FitError):  # As it does from the very tip of a funnel.
            chains.append(search.run_chain(start, warmup=warmup, draws=draws))
            return chains[-1:]
        return []

    for cell, share in enumerate(shares):
        count = max(2, round(sampler.chains * share))
        draws = max(shortest, math.ceil(total * share / count))
        warmup = min(sampler.warmup, max(_SHORTEST_WARMUP, draws // 2))
        for start in rng.choice(known[cells == cell], count if cell in cells else 0):
            run(start, warmup, draws)
    if not chains:
        raise FitError("sampling failed: no chain could be run from the modes that were found")
    visited = partition.cells(np.concatenate([each.points[0] for each in chains]))
    visits = np.bincount(visited, minlength=partition.size)
    for attempt in range(_TOP_UPS):
        for cell in np.intersect1d(cells, np.flatnonzero(visits < 2 * _FEWEST_IN_CELL)):
            for each in run(
                rng.choice(known[cells == cell]), _SHORTEST_WARMUP >> attempt, shortest
            ):
                visits += np.bincount(partition.cells(each.points[0]), minlength=partition.size)
    return chains


def _estimate(search: ModeSearch, partition: Partition, chains: list[Chains], warp: bool) -> _Round:
    draws = [each.points[0] for each in chains]
    visited = paths(partition, draws)
    sizes = np.bincount(np.concatenate(visited), minlength=partition.size)
    is_kept = sizes >= min(_FEWEST_IN_CELL, sizes.max())
    # A cell that chains leave at once and hardly enter goes to its neighbours, unless it matters.
    weighed = {cell: _weigh(search, partition, cell) for cell in np.flatnonzero(~is_kept).tolist()}
    for cell, each in weighed.items():
        is_kept[cell] = search.atlas.log_share(each.evidence.estimate) > math.log(
            _IGNORED_SHARE / 10
        )
    if not is_kept.all():
        partition = partition.regrouped(np.where(is_kept, is_kept.cumsum() - 1, -1))
        visited = paths(partition, draws)
    points, cells = np.concatenate(draws), np.concatenate(visited)
    values = np.concatenate([each.log_density[0] for each in chains])
    found = [
        weighed.get(before)
        or _bridge_within(
            search, partition, cell, points[cells == cell], values[cells == cell], warp
        )
        for cell, before in enumerate(np.flatnonzero(is_kept).tolist())
    ]
    return _Round(chains, visited, found)


def _log_density_within(
    search: ModeSearch, partition: Partition, cell: int, points: Floats
) -> Floats:
    return np.where(partition.cells(points) == cell, search.bound.log_density(points), -np.inf)


def _weigh(search: ModeSearch, partition: Partition, cell: int, count: int = _WEIGHED) -> _Cell:
    """Estimates a cell's evidence without draws from it, by importance sampling."""
    rng, log_density = search.starts.rng, partial(_log_density_within, search, partition, cell)
    found = weigh(partition.proposal(cell), log_density, count, rng)
    size = found.effective_size
    evidence = Evidence(estimate=found.log_evidence, mcse=found.mcse)
    diagnostics = Diagnostics(chains=1, draws=count, rhat=1, ess=size)
    return _Cell(*found.resampled(KEPT_DRAWS, rng), evidence, diagnostics, size)


def _lost_modes(search: ModeSearch, evidence: Evidence) -> list[str]:
    """Warns if the regions that the search found hold more evidence than the cells add up to."""
    found = search.weigh_regions()
    gap = found.log_evidence - evidence.estimate
    if gap < 0.05 + 4 * math.hypot(found.mcse, evidence.mcse or 0):
        return []
    return [f"the chains do not stay in every mode, so the log evidence is about {gap:.2f} too low"]


def _bridge_within(
    search: ModeSearch, partition: Partition, cell: int, points: Floats, values: Floats, warp: bool
) -> _Cell:
    log_density = partial(_log_density_within, search, partition, cell)
    length = len(points) // _PARTS
    parts = points[: _PARTS * length].reshape(_PARTS, length, -1)
    at_parts = values[: _PARTS * length].reshape(_PARTS, length)
    diagnostics, effective_size = diagnose(parts, at_parts)
    if diagnostics.rhat > _UNSETTLED_RHAT:
        # Chains tuned to one mode stick in a narrower one. Even weights need no chains at all.
        count = max(_WEIGHED, len(points))
        weighed = _weigh(search, partition, cell, count)
        if weighed.effective_size > _EVEN_WEIGHTS * count:
            return weighed
    try:
        evidence, _ = bridge(
            parts, at_parts, log_density, search.starts.rng, warp=warp, flexible=True
        )
    except FitError as error:
        raise FitError(str(error), diagnostics) from None
    return _Cell(points, values, evidence, diagnostics, effective_size)


def describe_modes(shares: Floats, draw: Callable[[int, int], Variables]) -> Modes:
    """`draw(mode, count)` gives draws of the parameters from one of the modes."""
    counted = [at for at in np.argsort(-shares) if shares[at] > _SMALLEST_COUNTED * shares.max()]
    # Minor modes have their own images, which need not look like the main ones.
    samples = [draw(at, 200) for at in counted if shares[at] > shares.max() / 4]
    return Modes(
        shares=shares[counted].tolist(),
        likeness=likeness(samples) if len(samples) > 1 else None,
        alike=len(samples),
    )


def _posterior(search: ModeSearch, found: _Round) -> Posterior:
    """Describes the modes, and draws from them in proportion to their evidence."""
    rng, shares = search.starts.rng, found.shares

    def mixed(weights: Floats, count: int) -> tuple[Floats, Floats]:
        cells = [
            found.cells[at] for at in rng.choice(weights.size, count, p=weights / weights.sum())
        ]
        picks = [(cell, rng.integers(len(cell.values))) for cell in cells]
        return (
            np.array([cell.points[at] for cell, at in picks]),
            np.array([cell.values[at] for cell, at in picks]),
        )

    mode_of_cell = join(found.paths, shares.size, _MODE_CROSSINGS)
    unvisited = np.flatnonzero(mode_of_cell < 0)
    mode_of_cell[unvisited] = mode_of_cell.max() + 1 + np.arange(unvisited.size)
    modes = describe_modes(
        np.bincount(mode_of_cell, shares).astype(float),
        lambda at, count: search.parameters_at(mixed(shares * (mode_of_cell == at), count)[0]),
    )
    points, values = mixed(shares, KEPT_DRAWS)
    warnings = _lost_modes(search, found.evidence)
    if search.has_stuck_chains:
        warnings.append("a chain got stuck in a narrow place whose evidence could not be measured")
    evidence = found.evidence.model_copy(update={"modes": modes, "own_warnings": warnings})
    draws = Chains.of_points(points, values, search.bound)
    size = found.effective_size([each.effective_size for each in found.cells])
    return Posterior(evidence, search.bound, draws, size, partial(_ratio, search, found))


def _ratio(search: ModeSearch, found: _Round) -> DensityRatio:
    """Compares the posterior with a mixture that has one normal for each cell."""
    normals = [fit_proposal(each.points[np.newaxis]) for each in found.cells]
    return DensityRatio(search.bound.log_density, MixtureProposal(found.shares, normals))
