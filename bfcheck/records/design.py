"""What Bayes factors a design would give, in data simulated from each model."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bfcheck.records.base import Record
from bfcheck.records.premise import Premise
from bfcheck.records.result import Interval
from bfcheck.records.setting import Setting

LEVEL = 0.95
"""The confidence level of each share's interval."""
POWER = 0.8
"""The chance of correct evidence for which a size is sought."""


class Chances(Record):
    """The shares of one true model's data sets. Their intervals allow for the failed ones."""

    correct: Interval
    misleading: Interval
    undecided: Interval
    simulations: int
    failed: int
    flagged: int
    """The number of simulations in which a fit has a warning."""


class Contrast(NamedTuple):
    """Which Bayes factor counts: over the best rival, of one model over the first, or of a set."""

    kind: Literal["all", "pair", "inclusion"] = "all"
    name: str = ""


class DesignPoint(Record):
    values: dict[str, int | float]
    by_true_model: dict[str, Chances]
    pairs: dict[str, dict[str, Chances]] = {}
    """Among three or more models, the same for each model against the first alone."""
    inclusion: dict[str, dict[str, Chances]] = {}
    """The same for each inclusion Bayes factor, by feature and then by true model."""

    @property
    def outcomes(self) -> dict[Contrast, dict[str, Chances]]:
        return {
            Contrast(): self.by_true_model,
            **{Contrast("pair", name): each for name, each in self.pairs.items()},
            **{Contrast("inclusion", name): each for name, each in self.inclusion.items()},
        }

    def others(self, axis: str | None) -> dict[str, int | float]:
        return {name: value for name, value in self.values.items() if name != axis}


def series_along(points: Sequence[DesignPoint], axis: str | None) -> list[list[DesignPoint]]:
    """Groups the designs that differ only in this variable."""
    series: dict[object, list[DesignPoint]] = {}
    for point in points:
        series.setdefault(tuple(point.others(axis).values()), []).append(point)
    return list(series.values())


class NeededSize(Record):
    """The size at which the chance of correct evidence reaches `POWER`."""

    true_model: str
    comparison: Contrast
    given: dict[str, int | float] = {}
    """The values of whatever else was varied."""
    estimate: float | None
    """None if no size that was tried reaches it, and the smallest if that does."""
    low: float | None
    high: float | None


class DesignResult(Record):
    format: int = 1
    name: str
    estimator: str
    models: list[str]
    threshold: float
    fixed: dict[str, dict[str, float]] = {}
    """By model, the true values that were set."""
    held: dict[str, dict[str, float]] = {}
    """By model, the true values of the parameters whose priors are improper."""
    axis: str | None = None
    """The variable along which the designs are plotted."""
    designs: list[DesignPoint]
    needed: list[NeededSize] = []
    conclusion: list[str]
    simulated: list[str] = []
    """Sentences on how the data sets were made."""
    finest_mcse: float | None = None
    """The Monte Carlo error that a fit aims for when a Bayes factor is at the threshold."""
    failures: dict[str, int] = {}
    """How often each of the commonest reasons made a simulation fail."""
    premises: list[Premise] = []
    """The worst status of each, over the designs."""
    warnings: list[str] = []
    cautions: list[str] = []
    notes: list[str] = []
    setting: Setting
