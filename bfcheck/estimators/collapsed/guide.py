"""What one fit hands on to those of like models, so that they share its draws."""

import zlib
from dataclasses import dataclass

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.estimators.collapsed.conditional import Conditional
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.standardised import Standardised
from bfcheck.estimators.collapsed.weights import efficiency, evidence_of
from bfcheck.evidence.collapsed.copula import Copula
from bfcheck.store.keys import content_key

_FAR_LOWER = 1.2
_MEAN_OF = "mean of "


@dataclass(frozen=True, repr=False)
class Guide:
    names: int
    """A checksum of the hyperparameters' names."""
    seed: int
    efficiency: float
    log_evidence: float
    copula: Copula
    centre: Floats
    means: Variables
    """The standard values' means by variable."""

    def __repr__(self) -> str:
        return content_key(self.to_arrays())

    @staticmethod
    def of(proposal: CollapsedProposal, log_weights: Floats, seed: int) -> "Guide":
        variables = proposal.model.effects.variables
        parts = np.split(proposal.conditional.mean, np.cumsum(list(variables.values())))
        means = dict(zip(variables, parts, strict=False))
        names, centre = _checksum(proposal.model), proposal.conditional.centre
        estimate = evidence_of(log_weights, 0).estimate
        return Guide(names, seed, efficiency(log_weights), estimate, proposal.copula, centre, means)

    def suits(self, model: Standardised) -> bool:
        return self.names == _checksum(model)

    def may_mislead(self, log_weights: Floats) -> bool:
        """A model whose evidence is far lower puts the effect elsewhere, often in a long tail."""
        return evidence_of(log_weights, 0).estimate < self.log_evidence - _FAR_LOWER

    def proposal_for(self, model: Standardised) -> CollapsedProposal:
        def start(name: str, size: int) -> Floats:
            known = self.means.get(name, np.empty(0))
            return known if known.size == size else np.zeros(size)

        starts = [start(*each) for each in model.effects.variables.items()]
        return CollapsedProposal(
            self.copula, Conditional(model, self.centre, np.concatenate(starts))
        )

    def to_arrays(self) -> Variables:
        numbers = {
            "numbers": np.array([self.names, self.seed, self.efficiency, self.log_evidence]),
            "centre": self.centre,
        }
        means = {_MEAN_OF + name: each for name, each in self.means.items()}
        return numbers | self.copula._asdict() | means

    @staticmethod
    def from_arrays(arrays: Variables) -> "Guide | None":
        if not arrays:
            return None
        names, seed, share, log_evidence = arrays["numbers"].tolist()
        means = {x.removeprefix(_MEAN_OF): y for x, y in arrays.items() if x.startswith(_MEAN_OF)}
        copula = Copula(*(arrays[name] for name in Copula._fields))
        return Guide(int(names), int(seed), share, log_evidence, copula, arrays["centre"], means)


def _checksum(model: Standardised) -> int:
    return zlib.crc32(" ".join(model.names).encode())
