"""Decides the premise `integral` of each model, from its evidence and that of a second route."""

from collections.abc import Collection, Mapping

from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.records.evidence import ROUTES, Evidence
from bfcheck.records.premise import (
    Premise,
    PremiseName,
    PremiseStatus,
    integral_premise,
)

_NO_CROSS_CHECK = "The second route to the evidence was turned off, with `cross_check: false`."
_NO_SEARCH = "The search for other modes was turned off, with `modes: off`."
_EASIER = (
    "Narrower priors, or group effects in the other of the centred and non-centred forms, may make "
    "the posterior easier to integrate."
)


def integral_premises(
    evidence: Mapping[str, Evidence], options: EstimatorKeys, assumed: Collection[PremiseName]
) -> list[Premise]:
    return [
        _warned_of(name, each)
        if each.warnings
        else integral_premise(name, *_grounds(name, each, options), assumed)
        for name, each in evidence.items()
    ]


def switched_off(options: EstimatorKeys) -> str | None:
    """Returns which part of bridge sampling's second route the user has turned off, if any."""
    if options.cross_check is False:
        return _NO_CROSS_CHECK
    return _NO_SEARCH if options.modes == "off" else None


def _warned_of(name: str, evidence: Evidence) -> Premise:
    disagrees = evidence.cross_check and evidence.cross_check.outcome == "disagrees"
    return Premise(
        name="integral",
        model=name,
        status="violated" if disagrees else "unknown",
        detail=" ".join(f"{name}: {why}." for why in evidence.warnings),
        repeats_warnings=True,
    )


def _grounds(name: str, evidence: Evidence, options: EstimatorKeys) -> tuple[PremiseStatus, str]:
    check = evidence.cross_check
    if not check and evidence.mcse == 0:
        return "established", "It has no parameters, so its evidence is exact."
    if check and check.outcome != "agrees":
        why = f", since {check.why}" if check.why else ""
        return "unknown", f"{name}: no second route confirms its evidence{why}. {_EASIER}"
    if check and check.by == "chains":
        return "established", f"{ROUTES[check.by]} confirm it."
    if why_not := switched_off(options):
        return "assumed", why_not
    if check:
        return "established", f"It is confirmed by {ROUTES[check.by]}."
    return "unknown", f"{name}: no second route confirms its evidence."
