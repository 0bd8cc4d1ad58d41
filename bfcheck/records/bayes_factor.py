"""The Bayes factors of one observed data set."""

from bfcheck.records.base import Record
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import Measured


class Distribution(Record):
    """The log BF of one model over the reference, in simulations from each of the two."""

    simulations: int
    surprise: dict[str, float]
    """By true model, the share of simulations whose BF favours it more than the data's does."""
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
    """Trained on the first rows."""
    geometric: float
    arithmetic: float
    subsets: int


class GoodnessOfFit(Record):
    statistic: float
    low: float
    high: float
    """With `low`, the central 95% of the statistic when the data come from the model."""
    p_value: float
    predictive: str
    """Where the posterior-predictive data came from."""


class StoredVerdict(Record):
    verdict: str
    folder: str
    simulations: int
    differences: list[str] = []
    """How that audit differs from this one, beyond its design."""


class BayesFactorResult(Record):
    format: int = 1
    name: str
    estimator: str
    models: list[str]
    log_evidence: dict[str, Evidence] = {}
    log_bf: dict[str, Measured]
    probability: dict[str, float]
    log_bf_dropped: dict[str, float] = {}
    """What R's bridgesampling gets, where `~` drops constants that do not cancel."""
    warnings: list[str] = []
    """Why the result cannot be trusted."""
    notes: list[str] = []
    audit: StoredVerdict | None = None
    distribution: dict[str, Distribution] = {}
    partial: dict[str, PartialBayesFactors] = {}
    goodness_of_fit: dict[str, GoodnessOfFit] = {}
