"""The rule on the constants that `~`, `_lupdf` and `_lupmf` drop, and that unit vectors add."""

from collections.abc import Iterator

import numpy as np

from bfcheck.base.text import listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding
from bfcheck.stan.engines.dropped_otherwise import dropped_otherwise, first_constant_mismatch
from bfcheck.stan.language.program import Place
from bfcheck.stan.rewrites.constants import (
    dropping_statements,
    has_other_constants,
    places_that_drop_constants,
)
from bfcheck.stan.rewrites.unit_vectors import places_of_unit_vectors

_USE_BF = "`constants: full` and take the Bayes factor from `bfcheck bf`."


def _findings(comparison: Comparison) -> Iterator[Finding]:
    reference, *others = comparison.models
    for model in others if comparison.drops_constants else ():
        writers = [each for each in (model, reference) if has_other_constants(each.program)]
        if not writers:
            continue
        # `bf` takes a unit vector's constant off, so a program that did so too would be wrong.
        has_unit_vector = any(places_of_unit_vectors(each.program) for each in writers)
        remedy = "Set" if has_unit_vector else "Write `target += ..._lpdf(...)`, or set"
        if not model.dropped and (
            own := first_constant_mismatch([model.program, reference.program])
        ):
            is_in_model = own in dropped_otherwise(model.program).values()
            message = (
                "This statement drops constants that the other model does not, and the embedded "
                f"engine cannot tell how far that moves the log BF of {model.name} over "
                f"{reference.name}. {remedy} {_USE_BF}"
            )
            yield (model if is_in_model else reference).finding(
                "dropped_constants", "error", own, message
            )
            continue
        if not model.dropped:
            message = (
                f"The constants that {'Stan drops or adds' if has_unit_vector else '`~` drops'} "
                f"were not checked: the density could not be evaluated. {remedy} {_USE_BF}"
            )
            yield writers[0].doubt("dropped_constants", None, message)
            continue
        effects = np.array(model.dropped) - reference.dropped
        blamed = max(writers, key=lambda each: np.abs(each.dropped).max())
        opening = _causes(writers)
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
            f"{size}. {remedy} {_USE_BF}"
        )
        shift = float(effects.mean()) * (1 if blamed is model else -1) if is_constant else None
        yield blamed.finding("dropped_constants", "error", place, message, log_bf_shift=shift)


def _causes(models: list[LintedModel]) -> str:
    causes = []
    for cause, find in (
        ("`~` and `_lupdf` drop constants", places_that_drop_constants),
        ("Stan adds a constant for each unit vector", places_of_unit_vectors),
    ):
        lines = {each.name: [place.line for place in find(each.program)] for each in models}
        if where := "; ".join(f"{name}, line {listed(own)}" for name, own in lines.items() if own):
            causes.append(f"{cause} ({where})")
    return " and ".join(causes)


def _first_own_line(model: LintedModel, other: LintedModel) -> Place:
    ours, theirs = (dropping_statements(each.program) for each in (model, other))
    own = [place for key, place in ours.items() if key not in theirs]
    return [
        *own,
        *places_of_unit_vectors(model.program),
        *places_that_drop_constants(model.program),
    ][0]


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return comparison.drops_constants and bool(model.dropped)


RULE = Rule("dropped_constants", "dropped constants", None, _findings, _applies_to)
