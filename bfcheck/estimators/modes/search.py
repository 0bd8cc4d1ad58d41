"""Looks for the modes of a posterior, by short chains from dispersed starts."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.arrays import Floats, Variables
from bfcheck.errors import FitError
from bfcheck.estimators.fitting import Posterior
from bfcheck.estimators.modes.symmetries import images, symmetries
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.bridge import bridge
from bfcheck.evidence.climbing import climb
from bfcheck.evidence.partition import divide
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.evidence.region import Region, centre_of
from bfcheck.models.base import Chains, SamplerSettings
from bfcheck.records.evidence import Diagnostics
from bfcheck.stats.mcmc import convergence

MOST_MODES = 400
_NEGLIGIBLE = 10
"""A region whose log evidence is this far below the total is not followed up."""
_SCOUT = {"warmup": 60, "draws": 40}
_SCOUT_TREEDEPTH = 6
_PILOT = {"warmup": 150, "draws": 200}
_SCOUTS, _CLIMBERS = 2, 128
"""Their numbers in a round, for each chain of the main fit."""
_FRUITLESS = 6
_MOST_SCANNED = 12
"""With more parameters, random points would not hit a narrow mode within a wide one."""
_QUIET_ROUNDS, _MOST_ROUNDS = 6, 24
_ENOUGH_HITS = 5
_UNSEEN_SHARE = 0.02
_IMAGE_DRAWS = 9
_AGREEING_RHAT = 1.015


class Chain(NamedTuple):
    points: Floats
    values: Floats


@dataclass
class _Family:
    """A mode with its images under the symmetries. Finding any of them finds all."""

    found_in: int
    """The round of the search."""
    hits: int = 0
    """The number of starts that have led to it."""
    log_masses: list[float] = field(default_factory=list)
    """A rough log evidence of each of its modes."""
    pilots: list[Chain] = field(default_factory=list)


def _by_cell(main: Posterior) -> list[list[Chain]]:
    """Returns each chain's draws in each cell that it stayed in, with the highest cell first."""
    points, values = main.chains.points, main.chains.log_density
    cells = np.zeros(values.shape, int)
    if not _agree(points, main.evidence.diagnostics):
        with suppress(FitError):
            cells = divide(list(points)).cells(points)
    groups = [
        [
            Chain(points[at][inside], values[at][inside])
            for at, inside in enumerate(cells == cell)
            if inside.sum() >= min(_SCOUT["draws"], inside.size)
        ]
        for cell in np.unique(cells)
    ]
    return sorted(filter(None, groups), key=lambda parts: -parts[0].values.mean())


def _agree(points: Floats, diagnostics: Diagnostics | None) -> bool:
    """Whether the chains agree, also across the thin directions that no coordinate shows."""
    if not diagnostics or diagnostics.rhat > _AGREEING_RHAT:
        return False
    normal = fit_proposal(points)
    return convergence((points - normal.mean) @ normal.inverse_scale)[0] <= _AGREEING_RHAT


class Search:
    """A scout is a short chain. One that settles in a new place is run on as a pilot."""

    def __init__(
        self, starts: Starts, parameters: Collection[str], sampler: SamplerSettings, main: Posterior
    ) -> None:
        self.starts, self.bound, self.sampler = starts, starts.bound, sampler
        self.tried = sampler.chains
        """The number of starts so far."""
        self._rounds = 0
        self._parameters = parameters
        self._regions: list[tuple[Region, _Family]] = []
        self._families: list[_Family] = []
        self._chains_run = sampler.chains
        self._variances: Floats | None = None
        self._main = _by_cell(main)
        self._begin()

    def run_chain(self, start: Floats, **changes: float) -> Chains:
        """Runs one more chain, with these changes to the main fit's settings."""
        self._chains_run += 1
        settings = replace(self.sampler, chains=1, init=start[np.newaxis], verbose=False)
        metric = self._variances if settings.metric == "diag_e" else None
        own = {"first_chain": self._chains_run, "inverse_metric": metric}
        return self.bound.sample(replace(settings, **own, **changes))  # type: ignore[arg-type]

    def parameters_at(self, points: Floats) -> Variables:
        variables = self.bound.variables(points)
        return {name: each for name, each in variables.items() if name in self._parameters}

    def _begin(self) -> None:
        """Records where the main fit's chains have been, the highest place first."""
        for parts in self._main:
            chain = Chain(*map(np.concatenate, zip(*parts, strict=True)))
            with suppress(FitError):
                region = Region.around(*chain)
                if self._variances is None:
                    self._variances = (
                        np.median([each.points.var(axis=0) for each in parts], axis=0) + 1e-300
                    )
                if family := self._family_at(*chain):
                    self._regions.append((region, family))
                    family.pilots += parts
                elif not self._is_negligible(region.log_mass_bound):
                    family = self._found(chain, parts)
                if family:
                    family.hits += len(parts)

    def explore(self) -> None:
        """Searches in rounds until no more modes are likely, or the budget is spent."""
        while self._rounds < _MOST_ROUNDS and not self.is_full:
            is_settled = self._share(lambda each: each.hits < _ENOUGH_HITS) < _UNSEEN_SHARE
            is_quiet = self._share(lambda each: each.found_in > self._rounds / 3) < _UNSEEN_SHARE
            if (self._rounds and is_settled) or (self._rounds >= _QUIET_ROUNDS and is_quiet):
                return
            self._rounds += 1
            size = max(4, self.sampler.chains)
            for start in self.starts.varied(_SCOUTS * size):
                self.tried += 1
                if not self.is_full and (family := self._scout(start)):
                    family.hits += 1
            if self._variances is not None:
                self._climb(_CLIMBERS * size, self._variances**0.5)

    def _climb(self, count: int, spread: Floats) -> None:
        """Far cheaper than scouts, climbers find the modes that few starts lead to."""
        starts = np.concatenate([self.starts.varied(count), self._near_main(count)])
        points, values = climb(self.bound.with_gradient, starts, spread / 10)
        self.tried += len(starts)
        lowest = min((region.low[-1] for region, _ in self._regions), default=-np.inf)
        order = np.argsort(-values)[: np.count_nonzero(values > lowest)]
        self.follow(points[order], values[order], _FRUITLESS)
        is_counted = np.zeros(len(points), bool)
        for region, family in self._regions:
            is_inside = region.holds(points, values) & ~is_counted
            family.hits += int(is_inside.sum())
            is_counted |= is_inside

    def _near_main(self, count: int) -> Floats:
        """Returns points at all distances from the first mode, and any bumps within it."""
        if not self._regions:
            return np.empty((0, self.starts.dimension))
        normal, rng = self._regions[0][0].normal, self.starts.rng
        offsets = normal.draw(count // 4, rng)[0] - normal.mean
        around = normal.mean + offsets * np.geomspace(2, 300, len(offsets))[:, np.newaxis]
        if self.starts.dimension <= _MOST_SCANNED:
            scanned, expected = normal.draw(32 * count, rng)
            excess = self.bound.log_density(scanned) - expected
            around = np.concatenate([around, scanned[np.argsort(-excess)[: count // 32]]])
        return self.starts.usable(around)

    def follow(self, points: Floats, values: Floats, most_fruitless: int) -> None:
        """Runs scouts in turn from those of the points that lie in no known region."""
        is_left, known = np.ones(len(points), bool), 0
        spread = 0 if self._variances is None else self._variances**0.5
        while most_fruitless and not self.is_full:
            for region, _ in self._regions[known:]:
                is_left &= ~region.holds(points, values)
            if not is_left.any():
                return
            known, start = len(self._regions), points[is_left.argmax()]
            self._scout(start)
            most_fruitless -= len(self._regions) == known
            is_left &= (np.abs(points - start) > spread / 2).any(axis=1)

    @property
    def pilots(self) -> list[Chain]:
        """The chains that have explored the regions that matter."""
        kept = (one for one in self._families if not self._is_negligible(logsumexp(one.log_masses)))
        return [pilot for family in kept for pilot in family.pilots]

    @property
    def has_dropped_main_chains(self) -> bool:
        kept = set(map(id, self.pilots))
        return any(id(parts[0]) not in kept for parts in self._main)

    @property
    def has_found_nothing(self) -> bool:
        """Whether the main fit's chains lie in one cell, and there is no other to add."""
        pilots = list(map(id, self.pilots))
        return not pilots or [pilots] == [list(map(id, parts)) for parts in self._main]

    @property
    def is_full(self) -> bool:
        return len(self._regions) > MOST_MODES

    @property
    def is_unfinished(self) -> bool:
        """Whether modes that matter were still turning up at the end."""

        def is_late(family: _Family) -> bool:
            return family.found_in > self._rounds / 2 and family.hits < _ENOUGH_HITS

        return self.is_full or self._share(is_late) > _UNSEEN_SHARE

    def _share(self, is_counted: Callable[[_Family], bool]) -> float:
        if not self._families:
            return 0.0
        shares = softmax([logsumexp(each.log_masses) for each in self._families])
        return float(shares @ [is_counted(each) for each in self._families])

    def _family_at(self, points: Floats, values: Floats) -> _Family | None:
        centre = centre_of(points, values)
        return next((each for region, each in self._regions if region.covers(points, centre)), None)

    def _is_negligible(self, log_mass: float) -> bool:
        masses = [mass for each in self._families for mass in each.log_masses]
        return bool(masses) and log_mass < logsumexp(masses) - _NEGLIGIBLE

    def _chain(self, start: Floats, **changes: float) -> Chain:
        chains = self.run_chain(start, **changes)
        return Chain(chains.points[0], chains.log_density[0])

    def _scout(self, start: Floats) -> _Family | None:
        """Returns the family that a chain from here ends in, unless it is lost or negligible."""
        depth = min(_SCOUT_TREEDEPTH, self.sampler.max_treedepth)
        with suppress(FitError):
            for settings in (_SCOUT | {"max_treedepth": depth}, _PILOT):
                chain = self._chain(start, **settings)
                if family := self._family_at(*chain):
                    return family
                if self._is_negligible(Region.around(*chain).log_mass_bound):
                    return None
                start = chain.points[-1]
            return self._found(chain, [chain])
        return None

    def _found(self, chain: Chain, parts: list[Chain]) -> _Family | None:
        """Records a new region, and then its images under the density's symmetries."""
        points, values = chain.points[np.newaxis], chain.values[np.newaxis]
        log_mass = bridge(points, values, self.bound.log_density, self.starts.rng).estimate
        if self._is_negligible(log_mass):
            return None
        family = _Family(self._rounds, log_masses=[log_mass], pilots=list(parts))
        self._regions.append((Region.around(*chain), family))
        self._families.append(family)
        self._add_images(chain, family)
        return family

    def _add_images(self, chain: Chain, family: _Family) -> None:
        some = np.linspace(0, len(chain.values) - 1, _IMAGE_DRAWS).astype(int)
        values, waiting = chain.values[some], [chain.points[some]]
        moves = symmetries(self.bound, self.parameters_at(chain.points[-1:]))
        while moves and waiting and not self.is_full:
            moved = images(self.bound, self.parameters_at(waiting.pop()), moves)
            for points in moved[np.isfinite(moved).all(axis=(1, 2))]:
                if self.is_full or self._family_at(points, values):
                    continue
                with suppress(FitError):
                    pilot = self._chain(points[0], **_PILOT)
                    self._regions.append((Region.around(*pilot), family))
                    family.pilots.append(pilot)
                    family.log_masses.append(family.log_masses[0])
                    waiting.append(points)
