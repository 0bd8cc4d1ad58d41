"""Finds where two models of equal values still take them for different random quantities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.text import listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement
from bfcheck.linting.observations import are_close, outcome_names
from bfcheck.stan.language.sizes import evaluate

_SAME_LIMITS = "Give every model the same limits."


class Difference(NamedTuple):
    problem: str
    fix: str
    is_certain: bool = True


def differences(
    model: LintedModel, other: LintedModel, *, is_regrouped: bool
) -> Iterator[Difference]:
    """With `is_regrouped`, their densities are known to be of the same single observations."""
    if not is_regrouped:
        yield from _held_fixed(model, other)
        yield from _held_fixed(other, model)
        yield from _trials(model, other)
    for one, another in ((model, other), (other, model)):
        yield from _dimensions(one, another)
        yield from _point_masses(one, another)
    yield from _censoring(model, other)
    yield from _truncation(model, other)
    yield from _pairings(model, other)


def _held_fixed(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    names, (ours, theirs) = outcome_names(model), (x.likelihood.totals for x in (model, other))
    is_same = ours is not None and theirs is not None and abs(ours - theirs) < 1e-9 * (1 + ours)
    if model.factorisation.likelihood.fixes_totals and not is_same:
        how = "other totals" if other.factorisation.likelihood.fixes_totals else "the totals too"
        problem = f"{model.name} takes totals of {names} as given, and {other.name} explains {how}"
        fix = "Hold the same totals fixed in every model, or give them a distribution in each."
        yield Difference(problem, fix, ours is not None and other.likelihood.is_normalised)


def _dimensions(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    names = outcome_names(model)
    if types := _constrained_types(model) - _constrained_types(other):
        problem = (
            f"{model.name} gives {names} a density on a `{min(types)}`, and {other.name} one in "
            "more dimensions"
        )
        fix = "Give every model a density of the same free values, with its Jacobian."
        yield Difference(problem, fix, other.likelihood.method == "tracer")


def _constrained_types(model: LintedModel) -> set[str]:
    families = (each.built_in for each in model.factorisation.likelihood.densities)
    return {each.base for each in families if each and each.is_joint} - {"vector", "matrix"}


def _censoring(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    ours, theirs = model.likelihood.limits, other.likelihood.limits
    if not (ours and theirs) or ours.plain is None or theirs.plain is None:
        return
    pairs = [(ours.plain, theirs.plain)]
    if is_rescaled := _is_rescaled(model, other):
        # A model of the logarithm has the logarithms of the limits.
        pairs += [(ours.plain, theirs.logged or np.nan), (ours.logged or np.nan, theirs.plain)]
    if not any(np.isclose(one, another, rtol=1e-6) for one, another in pairs):
        problem = f"{model.name} and {other.name} censor {outcome_names(model)} at different limits"
        yield Difference(problem, _SAME_LIMITS, not is_rescaled)


def _truncation(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    """Counts are left out, since `T[1, ]` and `_lccdf(0)` are one limit."""
    is_continuous = all(x.factorisation.likelihood.suffixes == {"lpdf"} for x in (model, other))
    if not is_continuous or _is_rescaled(model, other):
        return
    ours, theirs = _truncation_points(model), _truncation_points(other)
    if not (ours <= theirs or theirs <= ours):
        points = [listed([f"{x:g}" for x in sorted(each)], 3) for each in (ours, theirs)]
        problem = f"{model.name} is truncated at {points[0]}, and {other.name} at {points[1]}"
        yield Difference(problem, _SAME_LIMITS, is_certain=False)


def _is_rescaled(*models: LintedModel) -> bool:
    return any(each.factorisation.likelihood.is_rescaled for each in models)


def _truncation_points(model: LintedModel) -> set[float]:
    """Takes numbers, and data that hold a limit for each row."""
    factorisation, found = model.factorisation, set[float]()
    for point in factorisation.likelihood.truncation_points:
        if (number := evaluate(point, model.data)) is not None:
            found.add(number)
        elif factorisation.variates.is_copy(point):
            names = factorisation.flow.inputs(point, values_only=True) - factorisation.outcomes
            found.update(
                x for name in names & model.data.keys() for x in np.ravel(model.data[name]).tolist()
            )
    return found


def _trials(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    ours, theirs = (_with_trials(each.likelihood) for each in (model, other))
    if ours.size and ours.shape == theirs.shape and not np.array_equal(ours, theirs):
        at = np.flatnonzero((ours != theirs).any(axis=0))[0]
        problem = (
            f"they count successes out of different numbers of trials, such as {ours[0, at]:g} of "
            f"{ours[1, at]:g} in {model.name} and {theirs[0, at]:g} of {theirs[1, at]:g} in "
            f"{other.name}"
        )
        yield Difference(problem, "Give every model the same trials.")


def _with_trials(found: LikelihoodMeasurement) -> Floats:
    """Returns the counts that have trials, in order, above those."""
    rows = [[found.values[name].ravel(), each.ravel()] for name, each in found.trials.items()]
    pairs = np.concatenate([np.empty((2, 0)), *rows], axis=1)
    pairs = pairs[:, np.isfinite(pairs[1])]
    return np.asarray(pairs[:, np.lexsort(pairs[::-1])])


def _point_masses(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    ours, theirs = (_values(each.likelihood, are_point_masses=True) for each in (model, other))
    continuous = _values(other.likelihood, are_point_masses=False)
    if theirs.size >= ours.size or not (mixed := np.intersect1d(ours, continuous)).size:
        return
    names = outcome_names(model)
    if _values(model.likelihood, are_point_masses=False).size:
        problem = (
            f"{model.name} gives the value {mixed[0]:g} of {names} a probability, and {other.name} "
            "gives it a density, so the Bayes factor would change with the units"
        )
        yield Difference(problem, "Give every model the same point masses, such as a hurdle at 0.")
    else:
        problem = f"{model.name} gives {names} probabilities, and {other.name} gives it a density"
        fix = "Use a discrete distribution in both, such as the difference of two CDFs."
        yield Difference(problem, fix, is_certain=False)


def _values(found: LikelihoodMeasurement, *, are_point_masses: bool) -> Floats:
    """Returns the observations of that kind."""
    counts = found.counts or {}
    chosen = (
        found.values[name][(each == are_point_masses) & (counts[name] > 0)]
        for name, each in found.is_point_mass.items()
    )
    return np.concatenate([[], *chosen])


def _pairings(model: LintedModel, other: LintedModel) -> Iterator[Difference]:
    """Rows may come in another order, as long as each keeps its own predictors."""
    fix = "Give every model the same rows, and sort whole rows if you sort them."
    for name, ours in model.likelihood.values.items():
        alike = {
            other_name: values
            for other_name, values in other.likelihood.values.items()
            if values.ndim == ours.ndim == 1 and are_close(np.sort(values), np.sort(ours))
        }
        if not alike or any(are_close(each, ours) for each in alike.values()):
            continue
        other_name, theirs = next(iter(alike.items()))
        our_columns, their_columns = _columns(model, name), _columns(other, other_name)
        is_compared = False
        for label, column in our_columns:
            twins = [(x, y) for x, y in their_columns if are_close(np.sort(y), np.sort(column))]
            is_compared |= bool(twins)
            if twins and not any(_pair_alike(ours, column, theirs, each) for _, each in twins):
                problem = (
                    f"{model.name} and {other.name} pair the values of `{name}` with different "
                    f"values of `{label}`"
                )
                yield Difference(problem, fix, any(each == label for each, _ in twins))
        needs_order = [
            bool(our_columns) or model.likelihood.is_series,
            bool(their_columns) or other.likelihood.is_series,
        ]
        was_sorted = any(
            x and _is_sorted(y) for x, y in zip(needs_order, (ours, theirs), strict=True)
        )
        are_series = model.likelihood.is_series and other.likelihood.is_series
        if are_series or (not is_compared and (all(needs_order) or was_sorted)):
            problem = (
                f"the values of `{name}` come in another order in {model.name} than in "
                f"{other.name}, and nothing shows that the rows are the same"
            )
            yield Difference(problem, fix, is_certain=False)


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _columns(model: LintedModel, outcome: str) -> list[tuple[str, Floats]]:
    """Returns the other data that the likelihood reads, and that vary along the outcome's rows."""
    others = model.factorisation.likelihood.inputs - {outcome}
    rows = model.likelihood.values[outcome].size
    return [
        (name, column)
        for name, values in model.data.items()
        if name in others and np.shape(values)[:1] == (rows,)
        for column in np.reshape(values, (rows, -1)).T
        if np.ptp(column) > 0
    ]


def _pair_alike(ours: Floats, our_column: Floats, theirs: Floats, their_column: Floats) -> bool:
    def by_value(values: Floats, column: Floats) -> Floats:
        return np.asarray(values[np.lexsort((values, column))])

    def by_group(values: Floats, column: Floats) -> list[list[float]]:
        return sorted(np.sort(values[column == each]).tolist() for each in np.unique(column))

    if are_close(by_value(ours, our_column), by_value(theirs, their_column)):
        return True
    are_groups = our_column.dtype.kind == "i" and len(np.unique(our_column)) < len(ours)
    may_be_recoded = are_groups and not np.array_equal(our_column, their_column)
    return may_be_recoded and by_group(ours, our_column) == by_group(theirs, their_column)
