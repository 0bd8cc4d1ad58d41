"""The interface of an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bfcheck.base.arrays import Data, Variables
from bfcheck.estimators.exact_draw import ChainStart
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.parallel.progress import Progress
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers


@dataclass(frozen=True)
class Request:
    """A data set on which every model's evidence is wanted."""

    data: Data
    """The simulated or observed variables. They override the audit's fixed data."""
    purpose: int | Literal["observed", "first"]
    """A simulation's index, the data of `bf`, or the first data set of posterior SBC."""
    mcse: float | None = None
    """The Monte Carlo error that each log Bayes factor, or a simulation's fit, should reach."""
    progress: Progress | None = None
    """If given, nothing comes from the cache, and the sampler's output is shown."""
    is_cached: bool = True
    starts: Mapping[int, ChainStart] = field(default_factory=dict)
    """By model, parameters from the simulator. They are for testing an evidence once it is made."""


@dataclass
class Estimate:
    """An estimator's answer to a request. The lists of evidence, errors and draws are by model."""

    method: str
    evidence: list[Evidence]
    draws: list[Variables] = field(default_factory=list)
    """Posterior draws with the log density as `lp__`, if the estimator makes any."""
    marginals: list[Variables] = field(default_factory=list)
    """Of observed data, many more draws of the parameters that have few elements."""
    errors: list[float] = field(default_factory=list)
    """The standard errors of the log Bayes factors over the first model, if they are known."""
    is_relative: bool = False
    """Whether the log evidences are known only up to a constant that they share."""
    warnings: list[str] = field(default_factory=list)
    """Why the Bayes factors cannot be trusted, beyond the warnings of each evidence."""
    notes: list[str] = field(default_factory=list)
    study: Study | None = None
    """Fresh simulations with this estimator's evidence, if it can make them cheaply."""
    witness: list[float] = field(default_factory=list)
    """The log Bayes factors over the first model by that study's witness, if it has one."""


@dataclass(frozen=True)
class Estimator(ABC):
    """Turns a data set into the evidence of every model. It is pickled to reach the workers."""

    method: str
    options: EstimatorKeys = field(default=EstimatorKeys(), kw_only=True, repr=False)

    def prepare(self, workers: Workers, design: Design) -> "Estimator":
        """Does the work that all data sets share, such as training, and returns what to use."""
        return self

    @abstractmethod
    def estimate(self, session: Session, request: Request) -> Estimate:
        """Estimates in this worker process. An audit calls it for each simulation."""

    def estimate_alone(self, workers: Workers, request: Request) -> Estimate:
        """Estimates for a single data set, which may use all workers, and adds errors and notes."""
        return workers.call(self.estimate, request)
