"""All that is worked out once about an audit's derived simulator, and then sent to each worker."""

from dataclasses import dataclass, field

import numpy as np

from bfcheck.base.arrays import Bools, Data
from bfcheck.models.censoring.kinds import CensoredRows
from bfcheck.models.derived.likelihood import DerivedLikelihood
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.rows import Rows, in_rows


@dataclass(frozen=True)
class Derivation:
    likelihoods: tuple[DerivedLikelihood, ...]
    data: tuple[Data, ...]
    """What each program reads, with placeholders for any outcome that the user did not give."""
    has_placeholders: bool
    sources: tuple[ParameterSource[StanModel], ...] = ()
    rows: Rows = field(default_factory=dict)
    """Under posterior SBC, the rows that stay as they were observed, by the name of their size."""
    rejects: bool = False
    """Whether data sets are discarded where some model does not allow their values."""
    widest: tuple[str, ...] = ()
    """For each model, its parameters with the most extreme draws, in words."""
    censored: CensoredRows | None = None
    """The user's rows, if some are censored. All else here is then of the true values."""
    holds_summaries: bool = False
    """Whether the programs standardise the outcome, and were derived from with fixed numbers."""

    @property
    def outcomes(self) -> list[str]:
        return sorted(self.likelihoods[0].reading.outcomes)

    @property
    def held(self) -> dict[str, Bools]:
        """The values of each outcome that are in the rows that stay."""
        declared, data = self.likelihoods[0].reading.factorisation.flow.data, self.data[0]
        names = self.outcomes if self.rows else []
        return {name: in_rows(declared[name], np.shape(data[name]), self.rows) for name in names}
