"""Looks for the modes of a posterior from many dispersed starts.

A scout is a short chain. One that settles in a new place is run on as a pilot, whose draws map
that region. A climber only goes uphill, which costs far less, and finds the modes that few starts
lead to.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.base.errors import FitError
from bfcheck.estimators.modes.atlas import Atlas, Draws, Orbit
from bfcheck.estimators.modes.main_chains import by_cell, stuck_chains
from bfcheck.estimators.modes.symmetries import images, symmetries
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.importance import Weighted, weigh
from bfcheck.evidence.peaks import climb, draws_around_peak
from bfcheck.evidence.proposal import MixtureProposal
from bfcheck.evidence.region import Region, centre_of
from bfcheck.stan.engines.sampling import Chains, SamplerSettings

_SCOUT = {"warmup": 60, "draws": 40, "max_treedepth": 6}
_PILOT = {"warmup": 150, "draws": 200}
_LONG_PILOT = {"warmup": 500, "draws": 1000}
_SCOUTS, _CLIMBERS = 2, 128
"""Their numbers in a round, for each chain of the main fit."""
_FRUITLESS = 6
"""How many scouts a round sends in vain from the climbers' end points."""
_COST_OF_PEAK = 0.05
"""What a peak that is mapped in vain counts for, against a scout."""
_QUIET_ROUNDS, _MOST_ROUNDS = 6, 24
_ENOUGH_HITS = 5
_UNSEEN_SHARE = 0.02
"""Modes that were found seldom or late suggest more like them, if they hold this much evidence."""
_IMAGE_DRAWS = 9
_WEIGHED, _COMBINED = 500, 300


class ModeSearch:
    def __init__(
        self, starts: Starts, parameters: Collection[str], sampler: SamplerSettings, main: Posterior
    ) -> None:
        self.starts, self.bound, self.sampler = starts, starts.bound, sampler
        self.atlas = Atlas()
        self.tried = sampler.chains
        """The number of starts so far."""
        self._parameters, self._chains_run, self._rounds = parameters, sampler.chains, 0
        self._slack = 2 + starts.dimension / 4
        """How far the lower bound on a settled chain's log evidence may fall short."""
        self._spread = np.ones(starts.dimension)
        self._main, self._stuck = by_cell(main), stuck_chains(main)
        self._map_main_chains()

    @property
    def has_dropped_main_chains(self) -> bool:
        kept = set(map(id, self.atlas.pilots))
        return bool(kept) and any(id(parts[0]) not in kept for parts in self._main)

    @property
    def has_stuck_chains(self) -> bool:
        """Whether a chain of the main fit got stuck in an unknown place that may matter."""
        for draws in self._stuck:
            # The gradient at a draw is about one over the place's width, unless rounding hides it.
            nudged = draws.points * (
                1 + 1e-12 * self.starts.rng.standard_normal(draws.points.shape)
            )
            slopes = np.abs(self.bound.gradient(nudged)).clip(1e-3 / self._spread)
            log_mass = draws.values[0] + np.sum(0.8 - np.log(slopes)) + self._slack
            is_known = any(region.holds(*draws) for region, _ in self.atlas.regions)
            if not (is_known or self.atlas.is_negligible(log_mass)):
                return True
        return False

    @property
    def has_found_nothing(self) -> bool:
        """Whether the main fit's chains lie in one cell, and there is no other to add."""
        pilots = list(map(id, self.atlas.pilots))
        return not pilots or [pilots] == [list(map(id, parts)) for parts in self._main]

    @property
    def is_unfinished(self) -> bool:
        """Whether modes that matter were still turning up at the end."""

        def is_late(orbit: Orbit) -> bool:
            return orbit.found_in > self._rounds / 2 and orbit.hits < _ENOUGH_HITS

        return self.atlas.is_full or self.atlas.share_of(is_late) > _UNSEEN_SHARE

    def explore(self) -> None:
        """Searches in rounds until no more modes are likely, or the budget is spent."""
        atlas, size = self.atlas, max(4, self.sampler.chains)
        while self._rounds < _MOST_ROUNDS and not atlas.is_full:
            seldom = atlas.share_of(lambda each: each.hits < _ENOUGH_HITS)
            late = atlas.share_of(lambda each: each.found_in > self._rounds / 3)
            is_quiet = self._rounds >= _QUIET_ROUNDS and late < _UNSEEN_SHARE
            if is_quiet or (self._rounds and seldom < _UNSEEN_SHARE):
                return
            self._rounds += 1
            for start in self.starts.varied(_SCOUTS * size):
                self.tried += 1
                if not atlas.is_full and (orbit := self._scout(start)):
                    orbit.hits += 1
            self._climb(_CLIMBERS * size)
            self._combine()

    def follow(self, ends: Draws, most_fruitless: float, *, are_peaks: bool = False) -> None:
        """Looks in turn at those of the points that lie in no known region."""
        (points, values), atlas = ends, self.atlas
        is_left, known = np.ones(len(points), bool), 0
        while most_fruitless > 0 and not atlas.is_full:
            for region, _ in atlas.regions[known:]:
                is_left &= ~region.holds(points, values)
            if not is_left.any():
                return
            known, start = len(atlas.regions), points[is_left.argmax()]
            is_left &= (np.abs(points - start) > self._spread / 2).any(axis=1)
            cost = _COST_OF_PEAK
            if not (are_peaks and self._map_peak(start)):
                cost = 1
                self._scout(start)
            if len(atlas.regions) == known:
                most_fruitless -= cost

    def run_chain(self, start: Floats, **changes: Any) -> Chains:
        """Runs one more chain, with these changes to the main fit's settings."""
        self._chains_run += 1
        metric = self._spread**2 if self.sampler.metric == "diag_e" else None
        own = replace(self.sampler, chains=1, init=start[np.newaxis], verbose=False, **changes)
        return self.bound.sample(replace(own, first_chain=self._chains_run, inverse_metric=metric))

    def weigh_regions(self) -> Weighted:
        """Estimates the evidence of all known regions together, by importance sampling."""
        proposal = MixtureProposal.covering([region.normal for region, _ in self.atlas.regions])
        return weigh(proposal, self.bound.log_density, 16 * _WEIGHED, self.starts.rng)

    def parameters_at(self, points: Floats) -> Variables:
        variables = self.bound.variables(points)
        return {name: each for name, each in variables.items() if name in self._parameters}

    def _map_main_chains(self) -> None:
        found = []
        for parts in self._main:
            with suppress(FitError):
                pooled = Draws(*map(np.concatenate, zip(*parts, strict=True)))
                region = Region.around(*pooled)
                found.append((self._least_log_mass(region), region, pooled, parts))
        for least, region, pooled, parts in sorted(found, key=lambda each: -each[0]):
            if not self.atlas.orbits:
                spread = np.median([each.points.std(axis=0) for each in parts], axis=0)
                self._spread = np.where(spread > 0, spread, 1)
            if orbit := self.atlas.orbit_at(pooled):
                self.atlas.add(region, orbit, parts)
            if orbit := orbit or self._record(region, least, parts):
                orbit.hits += len(parts)

    def _climb(self, count: int) -> None:
        starts = self.starts.varied(count)
        independent = slice(len(starts))  # Only these say how easily a mode is found.
        if best := self.atlas.best_region:
            main = np.concatenate([each.points for parts in self._main for each in parts])
            starts = np.concatenate([starts, self.starts.near(best.normal, main, count)])
        points, values = climb(self.bound.with_gradient, starts, self._spread / 10)
        self.tried += len(starts)
        lowest = min((region.low[-1] for region, _ in self.atlas.regions), default=-np.inf)
        highest = np.argsort(-values)[: np.count_nonzero(values > lowest)]
        self.follow(Draws(points[highest], values[highest]), _FRUITLESS, are_peaks=True)
        self.atlas.count_hits(points[independent], values[independent])

    def _combine(self) -> None:
        """Where parameters have two places each, one mode plus the step between two is another."""
        means, rng = np.array([each.normal.mean for each, _ in self.atlas.regions]), self.starts.rng
        if len(means) < 3:
            return
        first, second, third = means[rng.integers(len(means), size=(3, _COMBINED))]
        values = self.bound.log_density(points := first + second - third)
        lowest = min(region.low[-1] for region, _ in self.atlas.regions)
        highest = np.argsort(-values)[: np.count_nonzero(values > lowest)]
        self.follow(Draws(points[highest], values[highest]), _FRUITLESS)

    def _map_peak(self, peak: Floats) -> bool:
        """Maps a nearly normal mode without a chain, which might leave a narrow one."""
        with suppress(FitError):
            draws = Draws(
                *draws_around_peak(self.bound.with_gradient, peak, self._spread, self.starts.rng)
            )
            if not self.atlas.orbit_at(draws):
                region = Region.around(*draws)
                self._record(region, self._least_log_mass(region), [draws])
            return True
        return False

    def _scout(self, start: Floats) -> Orbit | None:
        """Returns the orbit that a chain from here ends in, unless it is lost or negligible."""
        with suppress(FitError):
            for settings in (_SCOUT, _PILOT, _LONG_PILOT):
                draws = self._draws_from(start, settings)
                if orbit := self.atlas.orbit_at(draws):
                    return orbit
                region, start = Region.around(*draws), draws.points[-1]
                if self.atlas.is_negligible(region.most_log_mass):
                    return None
                if settings is not _SCOUT:
                    least = self._least_log_mass(region)
                    # The bounds are far apart while a chain is still on its way.
                    if region.most_log_mass - least < self._slack or settings is _LONG_PILOT:
                        return self._record(region, least, [draws])
        return None

    def _draws_from(self, start: Floats, settings: dict[str, int]) -> Draws:
        chains = self.run_chain(start, **settings)
        return Draws(chains.points[0], chains.log_density[0])

    def _least_log_mass(self, region: Region) -> float:
        return weigh(region.normal, self.bound.log_density, _WEIGHED, self.starts.rng).log_evidence

    def _record(self, region: Region, least_log_mass: float, pilots: list[Draws]) -> Orbit | None:
        """Records a new region unless it is negligible, and then its images."""
        most = least_log_mass + np.clip(region.most_log_mass - least_log_mass, 0.5, self._slack)
        if self.atlas.is_negligible(most):
            return None
        orbit = Orbit(self._rounds, least_log_mass, most)
        self.atlas.add(region, orbit, pilots)
        self._add_images(pilots[0], orbit)
        return orbit

    def _add_images(self, draws: Draws, orbit: Orbit) -> None:
        some = np.linspace(0, len(draws.values) - 1, _IMAGE_DRAWS).astype(int)
        waiting, atlas = [draws.points[some]], self.atlas
        moves = symmetries(self.bound, self.parameters_at(draws.points[-1:]))
        while moves and waiting:
            moved = images(self.bound, self.parameters_at(waiting.pop()), moves)
            for points in moved[np.isfinite(moved).all(axis=(1, 2))]:
                image = Draws(points, draws.values[some])
                if atlas.is_full or atlas.orbit_at(image):
                    continue
                with suppress(FitError):
                    pilot = self._draws_from(points[0], _PILOT)
                    region = Region.around(*pilot)
                    if region.covers(*image, centre_of(*image)):  # Or else the chain has left.
                        atlas.add(region, orbit, [pilot])
                        orbit.size += 1
                        waiting.append(points)
