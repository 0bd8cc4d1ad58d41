"""What an estimator knows of one model on one data set."""

from collections.abc import Callable
from dataclasses import dataclass

from bfcheck.evidence.ratio import DensityRatio
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines.sampling import BoundModel, Chains


@dataclass(frozen=True)
class Posterior:
    """A model's evidence, with all the draws that it came from."""

    evidence: Evidence
    model: BoundModel
    chains: Chains
    effective_size: float
    ratio: Callable[[], DensityRatio] | None = None
    """Returns the posterior's ratio to a proposal that covers it, if the estimator knows one."""
