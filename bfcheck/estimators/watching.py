"""Shows how far the fits to observed data have come, and their current Bayes factor."""

import math
from collections.abc import Callable, Sequence

from bfcheck.estimators.fitting import Fit
from bfcheck.parallel.heartbeat import Status
from bfcheck.records.evidence import Evidence

_ROUND_OF_ALL, _ROUND_OF_SOME = 0.9, 0.2
"""Their shares of the work that is left."""


class Watcher:
    """The first model is the reference. `show` takes the share that is done, and a remark."""

    def __init__(
        self, models: int, error_of: Callable[[Fit, Fit], float], show: Callable[[float, str], None]
    ) -> None:
        self._models, self._error_of, self._show = models, error_of, show
        self._shares: dict[int, float] = {}
        self._best: dict[int, Fit] = {}
        self._done, self._round, self._remark = 0.0, 0.0, ""

    def start(self, positions: Sequence[int]) -> None:
        """Begins a round of fits. Room is left for further rounds, which an estimator may add."""
        if positions:
            share = _ROUND_OF_ALL if len(positions) == self._models else _ROUND_OF_SOME
            self._done += self._round
            self._round, self._shares = share * (1 - self._done), dict.fromkeys(positions, 0.0)

    def hear(self, status: Status) -> None:
        if status.estimate is not None:
            so_far = Evidence(estimate=status.estimate, mcse=status.mcse)
            self._note(status.item, Fit(so_far, {}, []))
        self._advance(status.item, status.share)

    def finished(self, position: int, fit: Fit) -> None:
        self._note(position, fit)
        self._advance(position, 1)

    def _advance(self, position: int, share: float) -> None:
        if position in self._shares:
            self._shares[position] = max(share, self._shares[position])
            within = sum(self._shares.values()) / len(self._shares)
            self._show(self._done + self._round * within, self._remark)

    def _note(self, position: int, fit: Fit) -> None:
        """A later round may only add draws, so the most precise estimate is the one to show."""
        best, own = self._best, fit.evidence
        is_better = position not in best or (own.mcse or 0) <= (best[position].evidence.mcse or 0)
        if not (is_better and math.isfinite(own.estimate)):
            return
        best[position] = fit
        self._remark = f"(log evidence {own.estimate:.2f} ± {own.mcse or 0:.3f})"
        if 0 in best and len(best) > 1:
            rival = best[position or max(best)]
            gap = rival.evidence.estimate - best[0].evidence.estimate
            self._remark = f"(log BF {gap:.2f} ± {self._error_of(rival, best[0]):.3f})"
