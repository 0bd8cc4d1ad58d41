"""What the search for modes and the cross-check found, as sentences."""

from collections.abc import Iterator, Mapping

from bfcheck.base.text import listed
from bfcheck.records.evidence import Evidence, Modes


def safeguard_notes(evidence: Mapping[str, Evidence]) -> Iterator[str]:
    by_reason: dict[tuple[str, str], list[str]] = {}
    for name, each in evidence.items():
        if each.modes:
            yield from _mode_notes(name, each.modes)
        if (check := each.cross_check) and check.why:
            by_reason.setdefault((check.outcome, check.why), []).append(name)
    for (outcome, why), names in by_reason.items():
        what = "was not run" if outcome == "not run" else "is too noisy to tell"
        yield f"The cross-check by sequential Monte Carlo {what} for {listed(names)}: {why}."


def _mode_notes(name: str, modes: Modes) -> Iterator[str]:
    if modes.count > 1:
        which = "They" if modes.alike == modes.count else f"The largest {modes.alike}"
        alike = f" {which} look like {modes.likeness} of one another." if modes.likeness else ""
        count = f"at least {modes.count}" if modes.is_unfinished else modes.count
        yield f"The posterior of {name} has {count} modes, whose evidence is added up.{alike}"
    if modes.missed_by_chains:
        yield (
            f"Some chains of {name} stayed where there is next to no evidence, and were left out. "
            "Estimates from other runs of this model may rest on such chains."
        )
