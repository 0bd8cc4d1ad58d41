"""Looks for a mode that neither the collapsed proposal nor the confirming chains have reached."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.modes.symmetries import images, possible_moves
from bfcheck.estimators.starts import Starts
from bfcheck.models.problem import Problem
from bfcheck.stan.engines.sampling import Chains

_SCOUT = {"warmup": 40, "draws": 4, "max_treedepth": 5}
_FOLLOWER = {"warmup": 60, "draws": 30, "max_treedepth": 6}
_FEWEST_SCOUTS, _MOST_SCOUTS, _SCOUTED_PARAMETERS = 8, 48, 3000
"""A large model, whose chains cost most, has the fewest."""
_MOST_FOLLOWED = 6
_UNCOVERED = math.log(50)
"""A weight this far over the mean shows that the proposal has all but missed a point."""
_NEGLIGIBLE = math.log(0.02)
_FIRST_CHAIN = 80_000


class OtherModes:
    """A point's height is its log density times the volume that the effects have there."""

    def __init__(
        self,
        proposal: CollapsedProposal,
        problem: Problem,
        starts: Starts,
        chains: Chains,
        log_evidence: float,
    ) -> None:
        self._proposal, self._problem, self._starts = proposal, problem, starts
        self._draws, self._log_evidence = np.concatenate(chains.points), log_evidence
        heights = proposal.heights_at(self._draws[:: len(self._draws) // 100])
        low, self._height, high = np.quantile(heights, [0.16, 0.5, 0.84])
        self._spread, self._chains_run = (high - low) / 2, 0

    def are_missed(self, ends: Floats) -> bool:
        """Follows the most suspect of these ends of chains, of its own, and of mirror images."""
        count = np.clip(_SCOUTED_PARAMETERS // self._starts.dimension, _FEWEST_SCOUTS, _MOST_SCOUTS)
        scouts = [self._chain(start, _SCOUT)[-1:] for start in self._starts.varied(int(count))]
        points = np.vstack([ends, *scouts, self._images()])
        heights = self._proposal.heights_at(points)
        is_suspect = heights > self._height + _NEGLIGIBLE - 5 * self._spread
        is_suspect[is_suspect] = self._excess(points[is_suspect]) > _UNCOVERED
        suspects = points[is_suspect][np.argsort(-heights[is_suspect])[:_MOST_FOLLOWED]]
        return any(self._holds_mass(self._chain(start, _FOLLOWER)) for start in suspects)

    def _excess(self, points: Floats) -> Floats:
        return self._proposal.log_weights_at(points) - self._log_evidence

    def _holds_mass(self, draws: Floats) -> bool:
        """Whether a chain stayed uncovered, at a height and over a width that may matter."""
        if not len(draws) or np.median(self._excess(draws)) <= _UNCOVERED:
            return False
        columns = self._proposal.model.of_hyperparameters
        widths = draws[:, columns].std(axis=0) / (self._draws[:, columns].std(axis=0) + 1e-300)
        log_mass = np.median(self._proposal.heights_at(draws)) + np.log(widths.clip(1)).sum()
        return bool(log_mass + self._spread / 3 > self._height + _NEGLIGIBLE)

    def _chain(self, start: Floats, lengths: dict[str, Any]) -> Floats:
        """Returns no draws if the chain cannot run."""
        self._chains_run += 1
        settings = replace(
            self._problem.sampler,
            **lengths,
            chains=1,
            init=start[np.newaxis],
            first_chain=_FIRST_CHAIN + self._chains_run,
            metric="diag_e",
            inverse_metric=self._draws.var(axis=0) + 1e-300,
        )
        with suppress(FitError):
            return self._starts.bound.sample(settings).points[0]
        return self._draws[:0]

    def _images(self) -> Floats:
        """Returns a draw with signs or labels changed in many ways, each of some hyperparameter."""
        bound, kinds = self._starts.bound, self._problem.model.parameters
        draw = {x: each for x, each in bound.variables(self._draws[-1:]).items() if x in kinds}
        movable = {x: each for x, each in draw.items() if not re.search("corr|cov", kinds[x])}
        effects = self._proposal.model.effects.variables.keys()
        moves = [x for x in possible_moves(movable) if {name for name, _ in x.axes} - effects]
        points = images(bound, draw, moves)[:, 0] if moves else self._draws[:0]
        return points[np.isfinite(points).all(axis=1)]
