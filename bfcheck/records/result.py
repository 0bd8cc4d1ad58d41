"""The outcome of an audit. Every report is made from this record alone."""

from typing import Literal

from pydantic import Field

from bfcheck.base.version import __version__
from bfcheck.records.base import Displayed, Record
from bfcheck.records.lint import LintResult, Measured
from bfcheck.records.own_data import CalibratedRange, Reported
from bfcheck.records.premise import Premise

Verdict = Literal["pass", "fail", "inconclusive"]


class Interval(Record):
    estimate: float
    low: float
    high: float


class BiasBound(Interval):
    """The limits of the bias in a log Bayes factor, and how they were found."""

    method: Literal["calibration", "exact_draw"]
    normalisation: Literal["simulator", "masses"] | None = None
    """For exact draws: the simulator's `log_density`, or the masses of prior and likelihood."""
    noise: float | None = None
    """The upper limit of the errors' SD, if it was measured."""


class Check(Record):
    family: str
    name: str
    subject: str
    statistic: float
    p_value: float
    """The p-value of this test alone, not adjusted for the others."""
    passed: bool = True
    level: float = 0.0
    """This test's share of the false-alarm rate. It fails at a p-value this small."""
    model: str | None = None
    """The model or set of models that is tested. A rank test without one is model-averaged."""
    variable: str | None = None
    interval: Interval | None = None
    expected: float | None = None
    limit_95: float | None = None
    """For a resampled statistic, the value that it stays under in 95% of correct audits."""


class FailureCount(Record):
    reason: str
    count: int
    first: int
    """The first simulation that failed in this way, numbered as `bfcheck replay` expects."""


class Counts(Record):
    requested: int
    completed: int
    failed: int
    by_true_model: dict[str, int] = {}
    failed_by_true_model: dict[str, int] = {}
    failures: list[FailureCount] = []

    @property
    def attempted(self) -> int:
        return self.completed + self.failed


class FitSummary(Record):
    median_mcse: float
    max_rhat: float
    min_ess: float
    median_draws: float
    divergent_fits: int
    flagged_fits: int


class Curve(Record):
    """A line to plot, with a band around it."""

    title: str
    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]
    histogram: list[int] = []
    target: float = 0.0


class RankPanel(Record):
    """The rank plot of one variable: its empirical CDF less the uniform one, at 99 points."""

    variable: str
    model: str | None
    curves: list[list[float]]
    """One curve for each of the elements with the smallest p-values, the worst first."""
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
    evidence: list[Curve] = []
    gaps: list[Curve] = []


class Simulated(Record):
    """What a derived simulator draws from one statement of a program."""

    model: str
    outcome: str
    file: str
    line: int
    values: int
    of: int
    """The outcome's size. Values that no statement draws stay as they were observed."""
    method: str


class Provenance(Record):
    audit: str
    seed: int | None = None
    estimator: str | None = None
    modes: str | None = Field(default=None, exclude_if=lambda modes: not modes)
    """`search`, if the fits searched for modes."""
    engine: str | None = None
    constants: str | None = None
    sampler: dict[str, str] = {}
    versions: dict[str, str] = {}
    files: dict[str, str] = {}
    """The SHA-256 hash of each input file, by its path from the audit file."""

    @property
    def release(self) -> str:
        return self.versions.get("bfcheck", "unknown")

    @property
    def is_of_this_release(self) -> bool:
        return self.release == __version__


class AuditResult(Displayed):
    """The verdict of one audit, with every check behind it."""

    format: int = 1
    name: str
    verdict: Verdict
    summary: list[str]
    """The verdict in plain words."""
    models: list[str]
    priors: list[float]
    inclusion: dict[str, list[str]] = Field(default={}, exclude_if=lambda features: not features)
    alpha: float | None = None
    tolerance: float | None = None
    simulations: Counts
    simulations_needed: int | None = None
    log_bf: dict[str, Measured] = Field(default={}, exclude_if=lambda found: not found)
    """Of the user's own data: as `bf` gives it from the programs, or else by the audited method."""
    log_bf_audited: dict[str, Measured] = Field(default={}, exclude_if=lambda found: not found)
    reported: dict[str, Reported] = Field(default={}, exclude_if=lambda found: not found)
    calibrated_range: dict[str, CalibratedRange] = Field(default={}, exclude_if=lambda x: not x)
    """It is there for each model whose bound rests on calibration alone."""
    premises: list[Premise] = []
    checks: list[Check] = []
    bias: dict[str, Interval] = {}
    """For each model, its computed log Bayes factor over the first, less the correct one."""
    bias_bound: dict[str, BiasBound] = {}
    """The bound on that bias which the verdict rests on. `bias` is always that by calibration."""
    evidence_error: dict[str, Interval] = {}
    """For each model, its computed log evidence less the correct one, by exact draws."""
    causes: list[str] = []
    notes: list[str] = []
    fits: dict[str, FitSummary] = {}
    lint: LintResult | None = None
    simulated: list[Simulated] = Field(default=[], exclude_if=lambda rows: not rows)
    provenance: Provenance
    plots: Plots = Plots()
