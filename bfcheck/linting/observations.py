"""Compares the observations that two models explain, and the scales that they take them on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.text import counted, listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement

_ROUNDING = 1e-5
"""Values that differ by less than this share are the same, written to other files."""


_LOGARITHMS = "the logarithms of"


class Match(NamedTuple):
    """How a model's observations compare with the baseline's."""

    kind: Literal["same", "regrouped", "different", "doubtful", "unknown"]
    shift: float | None = None
    """What the likelihoods' constants add to the model's log BF, if both were measured."""
    difference: str = ""
    is_logged: bool = False
    """Whether its values are the logarithms of the baseline's."""
    has_same_variates: bool = False
    """Whether Stan's densities get the same single observations in both, however grouped."""


Pair = tuple[LintedModel, LintedModel, Match]


def matches(models: Sequence[LintedModel]) -> list[Pair]:
    """Compares each measured model with a baseline: one whose likelihood is normalised, if any."""
    measured = [each for each in models if each.likelihood.counts is not None]
    if not measured:
        return []
    baseline = min(measured, key=lambda each: not each.likelihood.is_normalised)
    return [(each, baseline, _match(each, baseline)) for each in measured if each is not baseline]


def share_a_constant(pairs: Sequence[Pair]) -> bool:
    shifts = [match.shift for *_, match in pairs]
    return bool(shifts) and all(x is not None and abs(x) < NEGLIGIBLE for x in shifts)


def integration_error(*models: LintedModel) -> float | None:
    """Returns the error of a difference between their likelihoods' masses, if it has any."""
    return sum(each.likelihood.error for each in models) or None


def outcome_names(*models: LintedModel) -> str:
    names = dict.fromkeys(name for each in models for name in each.likelihood.values)
    return listed([f"`{name}`" for name in names])


def elements(name: str, is_chosen: np.ndarray) -> str:
    """Names the chosen elements of a variable, as in `y[1]` and `y[7]`."""
    positions = np.argwhere(is_chosen) + 1
    return listed([f"`{name}{each.tolist() or ''}`" for each in positions], 3)


def _match(model: LintedModel, baseline: LintedModel) -> Match:
    ours, theirs = model.likelihood, baseline.likelihood
    may_censor = (each.is_by_hand and not (each.censored or each.method) for each in (ours, theirs))
    if any(may_censor) and (ours.censored or theirs.censored):
        return Match("unknown")
    if difference := _skipped(model, baseline) or _skipped(baseline, model):
        is_sure = not (_may_hide_values(model) or _may_hide_values(baseline))
        return Match("different" if is_sure else "doubtful", difference=difference)
    if abs(ours.censored - theirs.censored) > 0.5:
        difference = (
            f"{model.name} has {counted(round(ours.censored), 'censored observation')}, and "
            f"{baseline.name} has {round(theirs.censored):,}"
        )
        if model.factorisation.doubts or baseline.factorisation.doubts:
            return Match("unknown")
        return Match(
            "doubtful" if ours.added or theirs.added else "different", difference=difference
        )
    is_rescaled = (
        model.factorisation.likelihood.is_rescaled or baseline.factorisation.likelihood.is_rescaled
    )
    if abs(ours.censored_above - theirs.censored_above) > 0.5 and not is_rescaled:
        difference = (
            f"{model.name} takes {round(ours.censored_above):,} censored values to lie above their "
            f"limits, with `_lccdf`, and {baseline.name} takes {round(theirs.censored_above):,}. "
            "`_lcdf` takes a value to lie below its limit"
        )
        return Match("different", difference=difference)
    values, others = _observations(ours), _observations(theirs)
    has_same_values = are_close(values, others) or _are_recoded(model, baseline, values, others)
    shift, by_variates = _shift_of_masses(ours, theirs), _shift_of_same_variates(ours, theirs)
    if has_same_values and not (ours.is_summary or theirs.is_summary):
        is_measured = by_variates is None or (ours.method and theirs.method)
        shift = shift if is_measured else by_variates
        return Match("same", shift, has_same_variates=by_variates is not None)
    if by_variates is not None:
        return Match("regrouped", by_variates, has_same_variates=True)
    relation, log_jacobian = _conversion(values, others)
    if shift is not None and log_jacobian and abs(shift - log_jacobian) < NEGLIGIBLE:
        return Match("same", 0.0)
    # Terms that bfcheck cannot follow may be the ones that turn one form into the other.
    is_adjusted = any(each.added is None or abs(each.added) > NEGLIGIBLE for each in (ours, theirs))
    lost_rows = ours.values.keys() == theirs.values.keys() and not (relation or has_same_values)
    kind: Literal["doubtful", "different"] = (
        "doubtful" if is_adjusted and not lost_rows else "different"
    )
    return Match(kind, None, _difference(model, baseline, relation), relation is _LOGARITHMS)


def _may_hide_values(model: LintedModel) -> bool:
    """A value that seems skipped may follow from a fixed total, or cancel in sums and changes."""
    likelihood = model.factorisation.likelihood
    is_mixed = likelihood.combines_observations or likelihood.fixes_totals
    return is_mixed and not model.likelihood.method


def _skipped(model: LintedModel, other: LintedModel) -> str:
    """Says which values of a shared variable the other model explains and this one does not."""
    ours, theirs = model.likelihood, other.likelihood
    assert ours.counts is not None and theirs.counts is not None
    if not any(each.any() for each in ours.counts.values()) and any(
        each.any() for each in theirs.counts.values()
    ):
        return (
            f"{model.name} gives no observation a density{_switch(model)}, and {other.name} "
            f"explains {outcome_names(other)}"
        )
    for name in ours.values:
        if name in theirs.values and are_close(ours.values[name], theirs.values[name]):
            skipped = (ours.counts[name] == 0) & (theirs.counts[name] != 0)
            if skipped.any():
                how = "skips or censors" if ours.censored else "skips"
                return (
                    f"{model.name} gives a density to {np.count_nonzero(ours.counts[name]):,} of "
                    f"the {skipped.size:,} values of `{name}`. It {how} {elements(name, skipped)}, "
                    f"which {other.name} explains"
                )
    return ""


def _switch(model: LintedModel) -> str:
    """Names the data that keep the likelihood from running, such as brms's `prior_only`."""
    read = model.factorisation.flow.inputs(*model.factorisation.likelihood.conditions)
    tested = model.factorisation.flow.inputs(
        *(each for each in model.factorisation.likelihood.conditions if each.label != "a:b")
    )
    names = [name for name in sorted(tested or read) if np.ndim(model.data.get(name, [])) == 0]
    return (
        f" when {listed([f'`{name}` is {model.data[name]:g}' for name in names])}" if names else ""
    )


def _observations(found: LikelihoodMeasurement) -> Floats:
    """Returns each distinct value in order, and beside it how often it is counted."""
    assert found.counts is not None
    values, counts = (
        np.concatenate([[], *(each.ravel() for each in part.values())])
        for part in (found.values, found.counts)
    )
    values, counts = values[counts > 0], counts[counts > 0]
    if (counts % 1 == 0).all() and counts.sum() < 1e7:
        values, counts = np.repeat(values, counts.astype(int)), np.ones(int(counts.sum()))
    order = np.lexsort((counts, values))
    return np.array([values[order], counts[order]])


def are_close(one: Floats, other: Floats) -> bool:
    scale = np.abs(one[np.isfinite(one)]).max(initial=0)
    return one.shape == other.shape and np.allclose(
        one, other, rtol=_ROUNDING, atol=1e-3 * _ROUNDING * scale, equal_nan=True
    )


def _are_recoded(model: LintedModel, baseline: LintedModel, values: Floats, others: Floats) -> bool:
    """Whether the same categories are numbered from another start, as 0 and 1 are from 1 and 2."""
    are_integers = all(
        each.factorisation.flow.data[name].base == "int"
        for each in (model, baseline)
        for name in each.likelihood.values
    )
    if not are_integers or values.shape != others.shape or not values.size:
        return False
    return any(are_close(values + np.array([[step], [0]]), others) for step in (-1, 1))


def _shift_of_same_variates(
    ours: LikelihoodMeasurement, theirs: LikelihoodMeasurement
) -> float | None:
    if not (ours.tally and theirs.tally) or ours.added is None or theirs.added is None:
        return None
    # Counts of categories are exact, and one value in thousands must still show.
    tolerance = 1e-9 * ours.tally.trials + _ROUNDING * ours.tally.trials**0.5
    if np.abs(np.subtract(ours.tally[:2], theirs.tally[:2])).max() > tolerance:
        return None
    return ours.added + ours.tally.orderings - theirs.added - theirs.tally.orderings


def _shift_of_masses(ours: LikelihoodMeasurement, theirs: LikelihoodMeasurement) -> float | None:
    if ours.log_mass is None or theirs.log_mass is None:
        return None
    return ours.log_mass - theirs.log_mass


def _conversion(values: Floats, others: Floats) -> tuple[str, float]:
    """Returns how the values follow from the others, if plainly, and the log Jacobian of that."""
    if values.shape != others.shape or values.shape[1] < 3 or are_close(values[0], others[0]):
        return "", 0.0
    ours, theirs = values[0], others[0]
    with np.errstate(all="ignore"):
        if are_close(np.log(theirs), ours):
            return _LOGARITHMS, -float(ours.sum())
        if are_close(np.log(ours), theirs):
            return "the exponentials of", float(theirs.sum())
        factor = float(np.std(ours) / np.std(theirs))
        if factor > 0 and are_close(ours.mean() + factor * (theirs - theirs.mean()), ours):
            is_multiple = are_close(factor * theirs, ours)
            return (
                f"{factor:g} times" if is_multiple else "a shifted or standardised form of",
                ours.size * float(np.log(factor)),
            )
    return "", 0.0


def _difference(model: LintedModel, baseline: LintedModel, relation: str) -> str:
    ours, theirs = model.likelihood, baseline.likelihood
    values, others = _observations(ours), _observations(theirs)
    names, other_names = outcome_names(model), outcome_names(baseline)
    if relation:
        return (
            f"the values of {names} in {model.name} are {relation} those of {other_names} in "
            f"{baseline.name}"
        )
    for one, other in ((model, baseline), (baseline, model)):
        if one.likelihood.is_summary:
            return (
                f"{one.name} gives a density to sums or differences of {outcome_names(one)}, and "
                f"{other.name} to other values"
            )
        if one.likelihood.values.keys() > other.likelihood.values.keys():
            more = [
                f"`{name}`" for name in one.likelihood.values if name not in other.likelihood.values
            ]
            return f"{one.name} gives a density to {listed(more)}, and {other.name} does not"
        for name, counts in (one.likelihood.counts or {}).items():
            theirs_too = (other.likelihood.counts or {}).get(name, np.zeros(0))
            if counts.shape == theirs_too.shape and (counts > theirs_too).any():
                at = np.argmax(counts - theirs_too)
                return (
                    f"{one.name} counts {elements(name, counts > theirs_too)} more often than "
                    f"{other.name} does: {counts.flat[at]:g} times against {theirs_too.flat[at]:g}"
                )
    if values.shape != others.shape:
        return (
            f"{baseline.name} explains {counted(others.shape[1], 'value')} of {other_names}, and "
            f"{model.name} explains {counted(values.shape[1], 'value')} of {names}"
        )
    extra = values[0][~np.isin(values[0], others[0])]
    example = f", such as {extra[0]:.10g}" if extra.size else ""
    return (
        f"{names} in {model.name} has other values than {other_names} in {baseline.name}{example}"
    )
