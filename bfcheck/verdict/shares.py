"""Runs every check, and shares the false-alarm rate among them by weighted Bonferroni.

The weights are fixed before any result is seen, so the rate holds however the checks depend on
one another.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from bfcheck.inputs.schema import Gate
from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.verdict.checks import FAMILIES
from bfcheck.verdict.checks.density import DENSITY_SHARE
from bfcheck.verdict.checks.family import CheckInputs
from bfcheck.verdict.checks.settled import SETTLED_SHARE

STUDY_FAMILIES = [family for family in FAMILIES.values() if family.tests_simulations]


def all_checks(
    study: Study,
    gate: Gate,
    lint: LintResult | None = None,
    spent: float = 1.0,
    resamples: int | None = None,
    settled: Sequence[Check] = (),
) -> list[Check]:
    """Returns every check, passed or failed. `spent` is this look's share of `gate.alpha`."""
    set_aside = DENSITY_SHARE + SETTLED_SHARE * len({each.family for each in settled})
    budget = gate.alpha * spent * (1 - set_aside)
    inputs = CheckInputs(study, lint, gate.alpha, budget, gate.tolerance, resamples, settled)
    others = (family for family in FAMILIES.values() if not family.tests_simulations)
    decided = [check for family in others for check in family.measure(inputs)]
    families = STUDY_FAMILIES if study.completed.sum() >= 2 else []
    measured = [check for family in families for check in family.measure(inputs)]
    return [*decided, *_with_levels(measured, budget)]


def _with_levels(checks: Sequence[Check], budget: float) -> Iterator[Check]:
    """Yields each check with its level, and whether it passed at that level.

    A test's share is split equally among its models and variables, and only then among a
    variable's elements, so that one long array does not take the share of the rest.
    """
    names = [FAMILIES[check.family].test_name(check) for check in checks]
    tests = [FAMILIES[check.family].tests[name] for check, name in zip(checks, names, strict=True)]
    rows = list(zip(checks, names, tests, strict=True))
    shares = {(check.family, name): test.share for check, name, test in rows}
    elements = Counter((check.family, name, check.model, check.variable) for check, name, _ in rows)
    variables = Counter(key[:2] for key in elements)
    p_values = {(check.family, name, check.subject): check.p_value for check, name, _ in rows}
    for check, name, test in rows:
        key = check.family, test.confirmed_by or name
        weight = shares[key] / sum(shares.values()) / variables[key]
        level = budget * (weight / elements[*key, check.model, check.variable])
        confirming = p_values[*key, check.subject] if test.confirmed_by else 0.0
        passed = bool(max(check.p_value, confirming) > level)
        yield check.model_copy(update={"level": level, "passed": passed})
