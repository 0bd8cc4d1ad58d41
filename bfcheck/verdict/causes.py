"""The likely causes of a failed audit, best supported first.

Each family of checks gives its own. This module orders them, and adds those that belong to no
one family: fits with warnings, and ignored data.
"""

from bfcheck.base.text import counted, listed
from bfcheck.inputs.schema import Gate
from bfcheck.records.evidence import ESS_LIMIT, MCSE_LIMIT, RHAT_LIMIT
from bfcheck.records.study import Study
from bfcheck.verdict.checks import FAMILIES
from bfcheck.verdict.checks.family import Cause, FailedAudit
from bfcheck.verdict.shares import STUDY_FAMILIES, all_checks


def likely_causes(audit: FailedAudit) -> list[str]:
    from_lint = [cause.text for cause in FAMILIES["density"].causes(audit, set())]
    of_study = (check for check in audit.checks if FAMILIES[check.family].tests_simulations)
    failures = sum(not check.passed for check in of_study)
    if not failures:
        return from_lint
    causes: list[Cause] = []
    for family in sorted(STUDY_FAMILIES, key=lambda family: family.cause_order):
        causes += family.causes(audit, {cause.model for cause in causes if cause.model})
    from_study = [cause.text for cause in causes if not cause.is_last_resort]
    from_fits = _fit_causes(audit, failures)
    if from_lint or any(cause.model for cause in causes) or _has_poor_fits(audit.study):
        ordered = from_lint + from_fits + from_study
    else:
        ordered = from_study + from_fits
    return ordered or [cause.text for cause in causes] or [_general_cause(audit)]


def _has_poor_fits(study: Study) -> bool:
    """Returns whether the warnings are more than the usual few divergences in most fits.

    Those seldom move the evidence, so they should not be given ahead of a constant bias.
    """
    if not study.flagged.any():
        return False
    rhat, ess, mcse = (study.fits[name][study.flagged] for name in ("rhat", "ess", "mcse"))
    is_poor = ((rhat > RHAT_LIMIT) | (ess < ESS_LIMIT) | (mcse > MCSE_LIMIT)).any(axis=1)
    return bool(is_poor.mean() > 0.5 or study.flagged.sum() <= study.completed.sum() / 2)


def _fit_causes(audit: FailedAudit, failures: int) -> list[str]:
    """Blames the fits with warnings if the failures are confined to them, or if most have one."""
    flagged = audit.study.flagged
    count, total = int(flagged.sum()), int(audit.study.completed.sum())
    example = f"simulation {int(flagged.argmax()) + 1}"
    if count and _is_confined_to_warnings(audit):
        cause = (
            f"The trouble is confined to fits with warnings, such as {example}: with those "
            f"{count} simulations, {counted(failures, 'check')} failed, and without them the "
            f"other {total - count} pass every check."
        )
    elif count > total / 2:
        cause = (
            f"Too few draws, or chains that do not mix: {count} of {total} simulations have fits "
            f"with warnings, such as {example}, so their log BFs may be noisy or biased."
        )
    else:
        return []
    return [
        f"{cause} Raise `sampler.warmup`, `draws` or `adapt_delta`, or reparametrise; "
        "`bfcheck replay` shows one such fit."
    ]


def _is_confined_to_warnings(audit: FailedAudit) -> bool:
    """Returns whether the simulations without warnings pass, while as many with them fail.

    The second part matters because any smaller study passes more easily.
    """
    study, gate = audit.study, Gate(alpha=audit.alpha)
    clean = study.completed & ~study.flagged
    as_few = study.flagged & (study.flagged.cumsum() <= clean.sum())
    clean_pass, flagged_pass = (
        all(check.passed for check in all_checks(study.keeping(rows), gate))
        for rows in (clean, as_few)
    )
    return clean_pass and not flagged_pass


def _general_cause(audit: FailedAudit) -> str:
    """Returns what can still be said when no family has found a cause."""
    signs = [sign for family in STUDY_FAMILIES for sign in family.signs_of_ignored_data(audit)]
    if signs and not audit.failed("miscalibration", "brier", "dap_gaffke"):
        return (
            f"The Bayes factors are calibrated but ignore part of the data, as {listed(signs)} "
            "can see. Check that every observation, and not only a summary, is used."
        )
    return (
        "The model probabilities are miscalibrated, though not by one constant or slope. "
        "Compare each model with its simulator; the reliability curve shows where they part."
    )
