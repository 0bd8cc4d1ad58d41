"""The rule on the constants that `~`, `_lupdf` and `_lupmf` drop."""

from collections.abc import Iterator, Sequence

import numpy as np

from bfcheck.lint.subject import NEGLIGIBLE, Subject
from bfcheck.records.lint import Finding
from bfcheck.source.program import Place, Program
from bfcheck.source.rewrite import dropping_statements, places_that_drop_constants
from bfcheck.text import listed

_DROPPED_OTHERWISE = ("wishart", "inv_wishart", "multi_student_t", "multi_gp")
"""Of Stan's distributions, those for which stanli drops other constants than Stan does."""
KEEP_THEM = (
    "Write `target += ..._lpdf(...)`, or set `constants: full` and take the Bayes factor from "
    "`bfcheck bf`."
)


def unlike_stan(programs: Sequence[Program]) -> Place | None:
    """A statement, not in every model, whose dropped constants the embedded engine gets wrong."""
    statements = [dropping_statements(program, _DROPPED_OTHERWISE) for program in programs]
    places = (
        place
        for own in statements
        for text, place in own.items()
        if any(text not in other for other in statements)
    )
    return next(places, None)


def dropped_constant_findings(subjects: Sequence[Subject]) -> Iterator[Finding]:
    reference = subjects[0]
    for subject in subjects[1:]:
        writers = [
            each for each in (subject, reference) if places_that_drop_constants(each.program)
        ]
        if not writers:
            continue
        if not subject.dropped:
            message = (
                "The constants that `~` drops were not checked: the density could not be "
                f"evaluated. {KEEP_THEM}"
            )
            yield writers[0].finding("not_checked", "warning", None, message)
            continue
        effects = np.array(subject.dropped) - reference.dropped
        blamed = max(writers, key=lambda each: np.abs(each.dropped).max())
        lines = "; ".join(
            f"{each.name}, line "
            f"{listed([place.line for place in places_that_drop_constants(each.program)])}"
            for each in writers
        )
        opening = f"`~` and `_lupdf` drop constants ({lines})"
        place = _first_own_line(blamed, reference if blamed is subject else subject)
        if np.abs(effects).max() < NEGLIGIBLE:
            message = (
                f"{opening}. They cancel in the log BF of {subject.name} over {reference.name}."
            )
            yield blamed.finding("dropped_constants", "note", place, message)
            continue
        is_constant = np.ptp(effects) < NEGLIGIBLE
        size = (
            f"{effects.mean():+.2f}"
            if is_constant
            else f"{effects.min():+.2f} to {effects.max():+.2f}, depending on the data"
        )
        message = (
            f"{opening}, which moves the log BF of {subject.name} over {reference.name} by "
            f"{size}. {KEEP_THEM}"
        )
        shift = float(effects.mean()) * (1 if blamed is subject else -1) if is_constant else None
        yield blamed.finding("dropped_constants", "error", place, message, log_bf_shift=shift)


def _first_own_line(subject: Subject, other: Subject) -> Place:
    theirs = dropping_statements(other.program, ("",))
    own = [
        place
        for text, place in dropping_statements(subject.program, ("",)).items()
        if text not in theirs
    ]
    return (own or places_that_drop_constants(subject.program))[0]
