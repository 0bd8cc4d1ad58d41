"""Works out what an audit knows of its programs' constants, and says what it does not."""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck.checks.evidence import describe_missed
from bfcheck.checks.evidence_errors import exact_sample, gaps, mixes_badly_elsewhere, shortfalls
from bfcheck.models.source.analysis.flow import draws_in_transformed_data
from bfcheck.records.lint import LintResult
from bfcheck.records.result import AuditResult
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.records.study import Normalisation, Study
from bfcheck.spec.audit import Audit
from bfcheck.text import listed
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.deriving.description import fixed_outcomes

_NOTABLE_SHORTFALL = 0.5


@dataclass(frozen=True)
class Constants:
    """`lint` is None if it was turned off."""

    prepared: Preparation
    lint: LintResult | None

    @property
    def _audit(self) -> Audit:
        return self.prepared.workers.audit

    def added_to(self, study: Study) -> Study:
        found = self._normalisation()
        normalisation = None if isinstance(found, str) else found
        bridged = study.bridged and study.bridged._replace(
            is_beside_a_learner=self._audit.spec.estimator.needs == "simulator",
            is_doubted=bool(self._fault and not normalisation),
        )
        return replace(study, normalisation=normalisation, bridged=bridged)

    @property
    def _fault(self) -> str | None:
        findings = self.lint.findings if self.lint else []
        return next((each.sentence for each in findings if each.undermines), None)

    def _normalisation(self) -> Normalisation | str:
        """Returns the constants, or else why they are not known."""
        audit, lint = self._audit, self.lint
        if not lint:
            return "the audit file has `lint: false`"
        if any(
            x.undermines and (x.changes_shape or not x.log_bf_shift or x.casts_doubt)
            for x in lint.findings
        ):
            return "lint has doubts about the programs"
        if any(draws_in_transformed_data(each.source) for each in audit.stan_models):
            return "the programs draw random numbers in `transformed data`"
        if derivation := audit.derivation:
            if derivation.held or fixed_outcomes(derivation):
                return "the parameters were drawn from a posterior, in which constants cancel"
            is_plain = not any(
                x.varies or x.reading.ignores_factors for x in derivation.likelihoods
            )
            if not is_plain or lint.log_joint_mass.keys() != set(audit.names):
                return "the mass of some prior or likelihood could not be measured"
        elif lint.simulator_offset.keys() != set(audit.names):
            return "the simulator returns no `log_density` to check the constants against"
        measured = lint.log_joint_mass if derivation else lint.simulator_offset
        constants, errors = np.transpose(
            [(measured[x].estimate, measured[x].mcse) for x in audit.names]
        )
        return Normalisation("masses" if derivation else "simulator", constants, errors)

    def with_limits(self, result: AuditResult, study: Study) -> AuditResult:
        """Adds what the direct checks of the evidence could not do."""
        if not self._audit.stan_models or study.completed.sum() < 2 or result.verdict == "fail":
            return result
        is_audited = self._audit.spec.estimator.needs == "densities"
        limits = self._of_exact_draws(study) if is_audited else self._of_comparison(study)
        key = "summary" if result.verdict == "inconclusive" and is_audited else "notes"
        return result.model_copy(update={key: [*getattr(result, key), *limits]})

    def _of_exact_draws(self, study: Study) -> list[str]:
        names = self._audit.names
        samples = {name: exact_sample(study, at) for at, name in enumerate(names)}
        limits = [describe_missed(x, name) for name, x in samples.items() if x and x.missed.size]
        for at, name in enumerate(names):
            if (short := shortfalls(study, at)).max() > _NOTABLE_SHORTFALL:
                limits.append(
                    f"In simulation {short.argmax() + 1}, the log evidence of {name} was too low "
                    f"by about {short.max():.1f}, since its fit missed a part of the posterior. "
                    "`estimator: {modes: search}` looks for further modes, as `bfcheck bf` does."
                )
        simulated = {names[at] for at in study.true_model[study.completed]}
        if unchecked := [name for name in names if name in simulated and not samples[name]]:
            why = self._why_no_exact_draws(names.index(unchecked[0]))
            return [
                *limits,
                f"Exact draws did not test the evidence of {listed(unchecked)}: {why}.",
            ]
        why_not = self._normalisation()
        if unmixed := [name for at, name in enumerate(names) if mixes_badly_elsewhere(study, at)]:
            why_not = f"the chains of {unmixed[0]} often disagree on another model's data"
        if isinstance(why_not, str):
            limits.append(f"Exact draws could fail this audit but not pass it, since {why_not}.")
        return limits

    def _why_no_exact_draws(self, model: int) -> str:
        if "unit_vector" in self._audit.stan_models[model].parameters.values():
            return "a chain cannot be started from a unit vector's true value"
        if JOINT_DENSITY not in self.prepared.dry_runs[model].tested:
            return "the simulator does not return every variable of the `parameters` block"
        return (
            "too often no chain could start at the true values, or an earlier bfcheck stored the "
            "simulations, in which case another `--out` folder mends it"
        )

    def _of_comparison(self, study: Study) -> list[str]:
        if not study.bridged or not all(gaps(study, at) for at in range(1, len(self._audit.names))):
            return [
                "The Bayes factors were not compared with bridge sampling. On these models it "
                "too often has warnings, misses modes, or has nothing to compare."
            ]
        if study.bridged.is_doubted:
            return [
                "The comparison with bridge sampling could not fail this audit, since lint doubts "
                f"the Stan programs. {self._fault}"
            ]
        return []
