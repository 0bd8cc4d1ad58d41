"""The outcome of an audit. Every report is made from this record alone."""

from typing import Literal

from bfcheck.records.base import Record
from bfcheck.records.lint import LintResult

Verdict = Literal["pass", "fail", "inconclusive"]
Family = Literal["density", "dap", "calibration", "rank", "witness"]


class Interval(Record):
    estimate: float
    low: float
    high: float


class Check(Record):
    family: Family
    name: str
    subject: str
    statistic: float
    p_value: float
    """Before any adjustment."""
    passed: bool = True
    level: float = 0.0
    """This test's share of the false-alarm rate. It fails at a p-value this small."""
    model: str | None = None
    """The model it is about. A rank test without one is model-averaged."""
    variable: str | None = None
    interval: Interval | None = None
    expected: float | None = None
    limit_95: float | None = None
    """What a resampled statistic stays under in 95% of correct audits."""


class FailureCount(Record):
    reason: str
    count: int
    first: int
    """The number to give to `bfcheck replay`."""


class Counts(Record):
    requested: int
    completed: int
    failed: int
    by_true_model: dict[str, int] = {}
    failed_by_true_model: dict[str, int] = {}
    failures: list[FailureCount] = []


class FitSummary(Record):
    median_mcse: float
    max_rhat: float
    min_ess: float
    median_draws: float
    divergent_fits: int
    flagged_fits: int


class Curve(Record):
    """A line with a band round it."""

    title: str
    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]
    histogram: list[int] = []
    target: float = 0.0


class RankPanel(Record):
    """ECDF differences at 99 points, for the elements of one variable."""

    variable: str
    model: str | None
    curves: list[list[float]]
    """The elements with the smallest p-values, worst first."""
    elements: int
    low: list[float]
    high: list[float]
    p_value: float
    passed: bool


class Plots(Record):
    reliability: list[Curve] = []
    dap: list[Curve] = []
    bias: list[Curve] = []
    ranks: list[RankPanel] = []


class Provenance(Record):
    audit: str
    seed: int | None = None
    estimator: str | None = None
    engine: str | None = None
    constants: str | None = None
    sampler: dict[str, str] = {}
    versions: dict[str, str] = {}
    files: dict[str, str] = {}
    """SHA-256 by path from the audit file."""


class AuditResult(Record):
    """The verdict of one audit, with every check behind it."""

    format: int = 1
    name: str
    verdict: Verdict
    summary: list[str]
    """The verdict in plain words."""
    models: list[str]
    priors: list[float]
    alpha: float | None = None
    tolerance: float | None = None
    simulations: Counts
    simulations_needed: int | None = None
    checks: list[Check] = []
    bias: dict[str, Interval] = {}
    """Computed minus correct log Bayes factor of each model against the first."""
    causes: list[str] = []
    notes: list[str] = []
    fits: dict[str, FitSummary] = {}
    lint: LintResult | None = None
    provenance: Provenance
    plots: Plots = Plots()
