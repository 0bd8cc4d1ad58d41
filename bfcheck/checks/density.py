"""Lint's findings as rows of an audit."""

from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check


def density_checks(lint: LintResult, level: float) -> list[Check]:
    """A rule that involves no sampling has a p-value of 0 or 1."""
    checks = []
    for model, rules in lint.checked.items():
        for rule in rules:
            errors = [each for each in lint.errors if (each.model, each.rule) == (model, rule)]
            statistic = next((each.log_bf_shift for each in errors if each.log_bf_shift), 0.0)
            checks.append(
                Check(
                    family="density",
                    name=rule,
                    subject=model,
                    model=model,
                    statistic=statistic,
                    p_value=min((each.p_value or 0.0 for each in errors), default=1.0),
                    passed=not errors,
                    level=level,
                )
            )
    return checks
