"""What an estimator knows of one model on one data set."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bfcheck.base.arrays import Variables
from bfcheck.evidence.ratio import Ratio
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines.sampling import BoundModel, Chains


@dataclass(frozen=True)
class Posterior:
    """A model's evidence, with all the draws that it came from."""

    evidence: Evidence
    model: BoundModel
    chains: Chains
    effective_size: float
    ratio: Callable[[], Ratio] | None = None
    """Returns the posterior's ratio to a proposal that covers it, if the estimator knows one."""
    shared: Variables = field(default_factory=dict)
    """What the estimator hands on to other fits."""
