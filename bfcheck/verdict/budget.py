"""Shares the false-alarm rate among all tests, by weighted Bonferroni.

The weights are fixed before any result is seen, so they hold whatever the dependence.
"""

from collections import Counter
from collections.abc import Sequence

from bfcheck.checks.calibration import calibration_checks
from bfcheck.checks.dap import bias_checks, dap_checks
from bfcheck.checks.ranks import MODEL_INDEX, rank_checks
from bfcheck.checks.witness import witness_checks
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.stats.calibration import RESAMPLES
from bfcheck.verdict.shares import DENSITY_SHARE, SHARES


def decided_checks(
    study: Study, alpha: float, spent: float = 1.0, resamples: int = RESAMPLES
) -> list[Check]:
    """Every test of the study, each with its level. `spent` is this look's share of `alpha`."""
    if study.completed.sum() < 2:
        return []
    budget = alpha * spent * (1 - DENSITY_SHARE)
    smallest = (
        budget
        * SHARES["brier"]
        / (1 if len(study.design.models) == 2 else len(study.design.models) + 1)
    )
    checks = [
        *bias_checks(study, alpha),
        *dap_checks(study, alpha),
        *calibration_checks(study, smallest, resamples),
        *rank_checks(study),
        *witness_checks(study),
    ]
    gaffke = {check.subject: check.p_value for check in checks if check.name == "dap_gaffke"}
    decided = []
    for check, weight in zip(checks, _weights(checks), strict=True):
        # The t-test is too eager on skewed probabilities, so it fails only beside Gaffke's.
        deciding = (
            max(check.p_value, gaffke[check.subject]) if check.name == "dap_t" else check.p_value
        )
        decided.append(
            check.model_copy(
                update={"level": budget * weight, "passed": bool(deciding > budget * weight)}
            )
        )
    return decided


def _group(check: Check) -> str:
    if check.family != "rank":
        return "dap_gaffke" if check.name == "dap_t" else check.name
    if check.model:
        return "each model's ranks"
    return "model index" if check.variable == MODEL_INDEX else "model-averaged ranks"


def _weights(checks: Sequence[Check]) -> list[float]:
    """Equal among the variables of a group, so that one long array does not drown the rest."""
    units = [(_group(check), check.model, check.variable) for check in checks]
    elements = Counter(
        unit for unit, check in zip(units, checks, strict=True) if check.name != "dap_t"
    )
    in_group = Counter(group for group, _, _ in elements)
    total = sum(SHARES[group] for group in in_group)
    return [SHARES[unit[0]] / total / in_group[unit[0]] / elements[unit] for unit in units]
