"""The Bayes factors of one observed data set."""

from pydantic import Field

from bfcheck.records.base import Displayed, Record
from bfcheck.records.design import DesignResult
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import Measured
from bfcheck.records.own_data import Reported
from bfcheck.records.premise import Premise
from bfcheck.records.result import AuditResult
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.records.setting import Setting


class Distribution(Record):
    """How a model's log Bayes factor is distributed in simulations from it and the reference."""

    simulations: int
    surprise: dict[str, float]
    """For each model, the share of its simulations that favour it more than the data do."""
    auc: float
    roc: list[tuple[float, float]]
    implied_prior: float
    """The mean computed probability of the model, which should be its prior probability."""
    declared_prior: float
    edges: list[float]
    histograms: dict[str, list[float]]


class PartialBayesFactors(Record):
    """Log Bayes factors of the rest of the data, after training on `rows` of it."""

    rows: int
    partial: float
    """The log Bayes factor after training on the first rows. The next two average over subsets."""
    geometric: float
    arithmetic: float
    subsets: int


class GoodnessOfFit(Record):
    statistic: float
    low: float
    high: float
    """From `low` to `high` is the central 95% of the statistic if the model is true."""
    p_value: float
    predictive: str
    """Where the posterior-predictive data came from."""


class ParameterEstimate(Record):
    mean: float
    median: float
    low: float
    high: float
    """From `low` to `high` is the central 95% of the posterior."""


class TestedEffect(Record):
    """The densities of an effect in the model that leaves it free, at the points of `grid`."""

    model: str
    name: str
    limits: list[float]
    """The values that hypotheses compare it with."""
    grid: list[float]
    posterior: list[float]
    prior: list[float]
    """It is empty if the prior is improper."""


class PredictiveCheck(Record):
    """How many values of the outcome fall into each bin, and how many a fitted model predicts."""

    outcome: str
    edges: list[float]
    observed: list[float]
    median: list[float]
    low: list[float]
    high: list[float]
    """From `low` to `high` is the central 90% of the predicted counts."""


class StoredVerdict(Record):
    verdict: str
    folder: str
    simulations: int
    differences: list[str] = []
    """How the stored audit differs from the present audit file, apart from its design."""
    premises: list[Premise] = []
    result: AuditResult | None = Field(default=None, exclude=True, repr=False)


class StoredAnalysis(Record):
    """A sensitivity or design analysis of the same models, which the report includes."""

    file: str
    differences: list[str] = []
    result: SensitivityResult | DesignResult | None = Field(default=None, exclude=True, repr=False)


class BayesFactorResult(Displayed):
    """The Bayes factors of observed data, with the reasons not to trust them, if any."""

    format: int = 1
    name: str
    estimator: str
    models: list[str]
    log_evidence: dict[str, Evidence] = {}
    log_bf: dict[str, Measured]
    probability: dict[str, float]
    terms: dict[str, Measured] = {}
    """For each term of a formula, the log Bayes factor of the full model over that without it."""
    inclusion: dict[str, Measured] = {}
    """For each feature, the log Bayes factor of the models that have it over the others."""
    estimates: dict[str, dict[str, ParameterEstimate]] = {}
    """By model and parameter."""
    effects: list[TestedEffect] = Field(default=[], exclude=True, repr=False)
    predictive: dict[str, PredictiveCheck] = Field(default={}, exclude=True, repr=False)
    log_bf_dropped: dict[str, float] = {}
    """The log Bayes factors that R's bridgesampling would get, without the constants of `~`."""
    log_bf_renormalised: dict[str, Measured] = {}
    """The log Bayes factors once the constants that lint found missing are put in."""
    log_bf_programs: dict[str, Measured] = Field(default={}, exclude_if=lambda found: not found)
    """What the Stan programs give, where they serve to confirm another estimator."""
    reported: dict[str, Reported] = Field(default={}, exclude_if=lambda found: not found)
    premises: list[Premise] = []
    data_sources: dict[str, list[str]] = {}
    """The variables that came from `--data`, the `audit` file, one model's data, or a fit."""
    warnings: list[str] = []
    """The reasons why the result cannot be trusted."""
    remedies: list[str] = []
    """What is likely to mend the fits that have warnings."""
    modes: dict[str, int] = {}
    """The number of modes of each posterior that was searched."""
    cautions: list[str] = []
    """Lint's warnings of things that are sound if they are meant."""
    notes: list[str] = []
    audit: StoredVerdict | None = None
    distribution: dict[str, Distribution] = {}
    partial: dict[str, PartialBayesFactors] = {}
    goodness_of_fit: dict[str, GoodnessOfFit] = {}
    analyses: list[StoredAnalysis] = []
    setting: Setting | None = None

    @property
    def is_in_doubt(self) -> bool:
        """Whether a warning is about its own Bayes factors, and not only about a reported one."""
        return bool(set(self.warnings) - {each.detail for each in self.reported.values()})
