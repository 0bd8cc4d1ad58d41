"""The rule on the constants that `~`, `_lupdf` and `_lupmf` drop."""

from collections.abc import Iterator, Sequence

import numpy as np

from bfcheck.lint.linted_model import NEGLIGIBLE, LintedModel
from bfcheck.lint.rule import Comparison, Rule
from bfcheck.models.source.program import Place, Program
from bfcheck.models.source.rewrites.constants import dropping_statements, places_that_drop_constants
from bfcheck.records.lint import Finding
from bfcheck.text import listed

_DROPPED_OTHERWISE = ("wishart", "inv_wishart", "multi_student_t", "multi_gp")
"""Of Stan's distributions, those for which stanli drops other constants than Stan does."""
KEEP_THEM = (
    "Write `target += ..._lpdf(...)`, or set `constants: full` and take the Bayes factor from "
    "`bfcheck bf`."
)


def first_constant_mismatch(programs: Sequence[Program]) -> Place | None:
    """Finds a statement, not in every model, for which stanli drops other constants than Stan."""
    statements = [dropping_statements(program, _DROPPED_OTHERWISE) for program in programs]
    shared = set(statements[0]).intersection(*statements)
    return next((own[key] for own in statements for key in own if key not in shared), None)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    reference, *others = comparison.models
    for model in others if comparison.drops_constants else ():
        writers = [each for each in (model, reference) if places_that_drop_constants(each.program)]
        if not writers:
            continue
        if not model.dropped:
            message = (
                "The constants that `~` drops were not checked: the density could not be "
                f"evaluated. {KEEP_THEM}"
            )
            yield writers[0].finding("not_checked", "warning", None, message)
            continue
        effects = np.array(model.dropped) - reference.dropped
        blamed = max(writers, key=lambda each: np.abs(each.dropped).max())
        lines = "; ".join(
            f"{each.name}, line "
            f"{listed([place.line for place in places_that_drop_constants(each.program)])}"
            for each in writers
        )
        opening = f"`~` and `_lupdf` drop constants ({lines})"
        place = _first_own_line(blamed, reference if blamed is model else model)
        if np.abs(effects).max() < NEGLIGIBLE:
            message = f"{opening}. They cancel in the log BF of {model.name} over {reference.name}."
            yield blamed.finding("dropped_constants", "note", place, message)
            continue
        is_constant = np.ptp(effects) < NEGLIGIBLE
        size = (
            f"{effects.mean():+.2f}"
            if is_constant
            else f"{effects.min():+.2f} to {effects.max():+.2f}, depending on the data"
        )
        message = (
            f"{opening}, which moves the log BF of {model.name} over {reference.name} by "
            f"{size}. {KEEP_THEM}"
        )
        shift = float(effects.mean()) * (1 if blamed is model else -1) if is_constant else None
        yield blamed.finding("dropped_constants", "error", place, message, log_bf_shift=shift)


def _first_own_line(model: LintedModel, other: LintedModel) -> Place:
    ours, theirs = (dropping_statements(each.program, ("",)) for each in (model, other))
    own = [place for key, place in ours.items() if key not in theirs]
    return (own or places_that_drop_constants(model.program))[0]


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return comparison.drops_constants and bool(model.dropped)


RULE = Rule("dropped_constants", "dropped constants", _findings, _applies_to)
