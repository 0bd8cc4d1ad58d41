"""Works out what an audit knows of the constants in its programs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check
from bfcheck.records.study import Normalisation, Study
from bfcheck.simulate.plan import Plan
from bfcheck.stan.language.flow import draws_in_transformed_data
from bfcheck.workflows.deriving.description import fixed_outcomes

_NO_MASS = "the mass of some prior or likelihood could not be measured"


class SimulatorTest(NamedTuple):
    """What came of comparing a simulator's draws with those of the programs."""

    checks: Sequence[Check] = ()
    causes: Sequence[str] = ()
    """What to say if the audit fails."""
    obstacle: str | None = None
    """Why the two were not shown to agree."""
    doubts: Sequence[str] = ()
    """Why a Bayes factor of the user's data may not be that of the simulator's models."""


@dataclass(frozen=True)
class Constants:
    """`lint` is None if it was turned off."""

    plan: Plan
    lint: LintResult | None
    simulator: SimulatorTest = SimulatorTest()  # noqa: RUF009 (it is a tuple)

    def added_to(self, study: Study) -> Study:
        found = self.normalisation
        normalisation = None if isinstance(found, str) else found
        bridged = study.bridged and study.bridged._replace(
            is_only_up_to_decisive=self.plan.estimator.is_for_moderate_values,
            is_doubted=bool(self.fault and not normalisation),
        )
        return replace(study, normalisation=normalisation, bridged=bridged)

    @property
    def fault(self) -> str | None:
        findings = self.lint.findings if self.lint else []
        return next((each.sentence for each in findings if each.undermines), None)

    @property
    def normalisation(self) -> Normalisation | str:
        """The constants, or else why they are not known."""
        plan, lint = self.plan, self.lint
        if not lint:
            return "the audit file has `lint: false`"
        if any(
            x.undermines and (x.changes_shape or not x.log_bf_shift or x.casts_doubt)
            for x in lint.findings
        ):
            return "lint has doubts about the programs"
        if any(draws_in_transformed_data(each.source) for each in plan.stan_models):
            return "the programs draw random numbers in `transformed data`"
        if derivation := plan.derivation:
            if derivation.held or fixed_outcomes(derivation):
                return "the parameters were drawn from a posterior, in which constants cancel"
            is_plain = not any(
                x.varies or x.reading.ignores_factors for x in derivation.likelihoods
            )
            if not is_plain:
                return _NO_MASS
        elif lint.simulator_offset.keys() != set(plan.names):
            return "the simulator returns no `log_density` to check the constants against"
        elif self.simulator.obstacle:
            return self.simulator.obstacle
        is_open = any(
            x.name in ("prior", "likelihood") and x.status in ("unknown", "assumed")
            for x in lint.premises
        )
        # A simulator's `log_density` may lack the same constant as the program.
        if is_open or lint.log_joint_mass.keys() != set(plan.names):
            return _NO_MASS
        measured = lint.log_joint_mass if derivation else lint.simulator_offset
        constants, errors = np.transpose(
            [(measured[x].estimate, measured[x].mcse) for x in plan.names]
        )
        return Normalisation("masses" if derivation else "simulator", constants, errors)
