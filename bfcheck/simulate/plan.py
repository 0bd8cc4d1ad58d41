"""What a workflow has worked out from an audit, and how it is going to run it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Audit, Candidate, ModelSet
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.models.derived.derivation import Derivation


@dataclass(frozen=True)
class Plan(ModelSet):
    """Its models are those that are run, which may have other data or bounds than the audit's.

    Where it has an attribute of the same name as the audit or a key, the plan's is the one to use.
    """

    audit: Audit
    name: str
    """What lines of progress call the work."""
    seed: int
    estimator: EstimatorKeys
    true_values: tuple[dict[str, float], ...]
    """By model, the parameters that are held fixed, by coordinates such as `b.2`."""
    is_design: bool = False
    """A design analysis takes the models in turn as the true one, fits as `bf` would, and tests
    nothing."""
    derivation: Derivation | None = None
    """The derived simulator, once it has been set up."""
    reads: dict[str, bytes] = field(default_factory=dict)
    """The content of files that the hooks were seen to open, beyond the audit's scripts."""

    @staticmethod
    def of(audit: Audit) -> "Plan":
        """Returns the plan that runs the audit just as it was given."""
        spec, none_fixed = audit.spec, tuple(dict[str, float]() for _ in audit.models)
        return Plan(audit.models, audit, audit.name, spec.seed, spec.estimator, none_fixed)

    @property
    def scripts(self) -> dict[str, bytes]:
        return self.audit.scripts | self.reads

    @property
    def first_data(self) -> Data | None:
        return None if self.is_design else self.audit.first_data

    @property
    def quantities(self) -> str | None:
        return None if self.is_design else self.audit.spec.quantities

    @property
    def constants(self) -> Literal["dropped", "full"]:
        """They are kept too where the programs only serve to check another estimator."""
        is_audited = self.estimator.uses_densities and not self.is_design
        return self.audit.spec.constants if is_audited else "full"

    @cached_property
    def fitted(self) -> tuple[Candidate, ...]:
        """The models with the densities that simulated data are fitted with."""
        if self.constants == "full":
            return tuple(each.with_all_constants() for each in self.models)
        return self.models

    @property
    def rejects_data(self) -> bool:
        return bool(self.audit.spec.accept or (self.derivation and self.derivation.rejects))

    @property
    def draws_by_nuts(self) -> bool:
        """Whether true parameters come from a sampler, and so differ between processors."""
        simulator = self.audit.spec.simulator
        sources = self.derivation.sources if self.derivation else ()
        return bool(simulator and simulator.observe) or any(each.stride for each in sources)
