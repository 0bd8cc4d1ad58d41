"""The fit that `bf` makes by default, as the second route to another estimator's evidence."""

from bfcheck.estimators.collapsed.estimator import Collapsed
from bfcheck.estimators.cross_check import compare
from bfcheck.records.evidence import CrossCheck, Evidence

REFIT = Collapsed("collapsed")


def checked_by(refit: Evidence, evidence: Evidence) -> Evidence:
    """Returns the evidence with the cross-check that the refit gives, if that can be trusted."""
    own = refit.cross_check
    if refit.warnings or (own and own.outcome != "agrees"):
        reason = refit.warnings[0] if refit.warnings else "its own cross-check cannot tell"
        why = f"a fresh fit cannot be trusted here ({reason})"
        check = CrossCheck(outcome="not run", by="refit", why=why)
    else:
        check = compare(evidence, refit.estimate, refit.mcse or 0, "refit")
    if check.outcome == "disagrees" and refit.modes and refit.modes.count > 1:
        why = (
            f"the log evidence is {evidence.estimate:.2f}, but the posterior has "
            f"{refit.modes.count} modes, which add up to {refit.estimate:.2f}"
        )
        check = check.model_copy(update={"why": why})
    return evidence.model_copy(update={"cross_check": check})
