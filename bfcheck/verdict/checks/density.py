"""Lint's rules as checks of an audit. They examine the models' densities, not the simulations."""

from collections.abc import Iterator, Mapping

from bfcheck.linting.rules import RULES
from bfcheck.records.lint import Finding
from bfcheck.records.result import Check
from bfcheck.verdict.checks.family import Cause, CheckFamily, CheckInputs, FailedAudit, Test

DENSITY_SHARE = 0.05
"""The rules' share of the false-alarm rate. It is set aside first, since lint also runs alone."""


def lint_level(alpha: float) -> float:
    """Returns the part of an audit's false-alarm rate that is set aside for lint."""
    return alpha * DENSITY_SHARE


class DensityChecks(CheckFamily):
    name = "density"
    title = "Density"
    purpose = "These examine the programs themselves, with no simulations."
    tests_simulations = False
    description = "direct checks of the priors' normalisation"
    tests: Mapping[str, Test] = {name: Test(rule.title) for name, rule in RULES.items()}

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        """Lint has already decided these. A rule that samples nothing has a p-value of 0 or 1."""
        lint, level = inputs.lint, lint_level(inputs.alpha)
        if lint is None:
            return
        for model, rules in lint.checked.items():
            for rule in rules:
                errors = [each for each in lint.errors if (each.model, each.rule) == (model, rule)]
                shift = next((each.log_bf_shift for each in errors if each.log_bf_shift), 0.0)
                p_value = min((each.p_value or 0.0 for each in errors), default=1.0)
                yield self.check(rule, model, shift, p_value, passed=not errors, level=level)

    def causes(self, audit: FailedAudit, blamed: set[str]) -> Iterator[Cause]:
        """Lint's errors are causes as they stand, in the order of the rules."""
        errors = audit.lint.errors if audit.lint else []
        given: list[Finding] = []
        for error in sorted(errors, key=lambda each: list(self.tests).index(each.rule)):
            shift = error.log_bf_shift
            earlier = [each.log_bf_shift or 0 for each in given if each.model == error.model]
            if shift and any(abs(each - shift) < 0.05 for each in earlier):
                continue  # The same constant, measured a second way.
            given.append(error)
            yield Cause(f"{error.sentence}{_matching_bias(audit, error)}")


def _matching_bias(audit: FailedAudit, error: Finding) -> str:
    """Returns a further sentence if the simulations show the bias that lint predicts."""
    for check in audit.failed("bias"):
        sign = {check.subject: 1, audit.study.design.models[0]: -1}.get(error.model, 0)
        predicted, bias = sign * (error.log_bf_shift or 0), check.interval
        if predicted and bias and bias.low <= predicted <= bias.high:
            return f" This matches the constant bias of {bias.estimate:+.2f} in the simulations."
    return ""
