"""The Bayes factors of one data set under other priors."""

from typing import Literal

from bfcheck.records.base import Record
from bfcheck.records.lint import Measured
from bfcheck.records.premise import Premise
from bfcheck.records.setting import Setting


class Point(Record):
    value: float
    """The factor on the prior's scale, or the value of the varied data."""
    is_as_given: bool = False
    prior: str = ""
    """The rescaled prior, written out."""
    log_bf: dict[str, Measured]
    terms: dict[str, Measured] = {}
    inclusion: dict[str, Measured] = {}
    warnings: list[str] = []
    """The reasons why this point cannot be trusted."""
    notes: list[str] = []


class SensitivityCurve(Record):
    model: str | None
    """The model in which it was varied, or None if there are several."""
    models: list[str]
    name: str
    varies: Literal["scale", "data"]
    points: list[Point]


class SensitivityResult(Record):
    format: int = 1
    name: str
    estimator: str
    models: list[str]
    curves: list[SensitivityCurve]
    as_given: Point | None = None
    """The Bayes factors with nothing varied, which the conclusion covers too."""
    threshold: float
    """The Bayes factor from which the data count as favouring one side."""
    holds: bool | None
    """Whether all trusted points lead to one conclusion. None if that was not shown."""
    conclusion: str
    premises: list[Premise] = []
    """The worst status of each, over the points."""
    warnings: list[str] = []
    remedies: list[str] = []
    cautions: list[str] = []
    notes: list[str] = []
    setting: Setting
