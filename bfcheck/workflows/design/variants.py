"""The designs that `--vary` and `--resample` ask for, each with a plan of its own."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Ints
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import listed
from bfcheck.inputs.assignments import Number, OptionValues, split_model
from bfcheck.inputs.hypotheses import rebuilt
from bfcheck.models.priors.stated import Priors
from bfcheck.simulate.plan import Plan
from bfcheck.stan.factors.rows import row_sizes
from bfcheck.workflows.design.layout import DataLayout
from bfcheck.workflows.design.outcomes import fitting_outcomes, totalled_by, with_total
from bfcheck.workflows.design.resizing import Resizer
from bfcheck.workflows.naming import data_named
from bfcheck.workflows.setting import priors_in


class DesignVariant(NamedTuple):
    values: dict[str, Number]
    plan: Plan
    repeated: frozenset[str]
    """The covariates whose rows were repeated or left out."""


def design_variants(plan: Plan, given: Sequence[OptionValues]) -> list[DesignVariant]:
    """Returns a design for each combination of the values."""
    if (count := math.prod(len(each.values) for each in given)) > limits.VARIANTS:
        why = f"these values make {count:,} designs, past the limit of {limits.VARIANTS}"
        raise InputError(why, fix="Give fewer.")
    if len({each.name for each in given}) < len(given):
        raise InputError("`--vary` and `--resample` name the same variable", fix="Keep one.")
    outcomes, found = {x for each in priors_in(plan, {}) for x in each.factorisation.outcomes}, []
    resizer = Resizer(outcomes, [each.variable for each in given])
    for values in itertools.product(*(each.values for each in given)):
        varied = plan
        for each, value in zip(given, values, strict=True):
            change = _resampled if each.option == "--resample" else _varied
            varied = change(varied, each, value, resizer)
        _require_kept(varied, given, values)
        repeated = {
            name
            for before, after in zip(plan.models, varied.models, strict=True)
            for name in (after.stan.data_names if after.stan else ())
            if np.shape(before.data.get(name, 0)) != np.shape(after.data.get(name, 0))
        }
        named = {each.name: value for each, value in zip(given, values, strict=True)}
        found.append(DesignVariant(named, varied, frozenset(repeated - outcomes)))
    return found


def is_size(plan: Plan, given: OptionValues) -> bool:
    """Whether more of it can be expected to give more evidence, as of `N` or of trials."""
    kinds = {each.declared("data").get(given.variable) for each in plan.all_programs} - {None}
    are_counts = all(isinstance(each, int) and each > 0 for each in given.values)
    return given.option == "--resample" or (are_counts and kinds <= {"int"})


def counts_groups(plan: Plan, given: OptionValues) -> bool:
    layouts = (DataLayout(plan, each) for each in plan.models if each.stan)
    return given.option == "--resample" or any(x.indices_into(given.variable) for x in layouts)


def counts_a_series(plan: Plan, given: OptionValues) -> bool:
    """Whether it is the number of rows whose order matters."""
    layouts = (DataLayout(plan, each) for each in plan.models if each.stan)
    is_series = any(given.variable in each.usages.series_sizes for each in layouts)
    return is_series and not counts_groups(plan, given)


def _require_count(given: OptionValues, value: Number) -> int:
    if not isinstance(value, int) or value < 1:
        raise given.error(f"a size cannot be {value:g}", "Give whole numbers from 1.")
    return value


def _require_kept(plan: Plan, given: Sequence[OptionValues], values: Sequence[Number]) -> None:
    """Refuses a size that a later option has changed again, as `--resample subj` changes `N`."""
    for each, value in zip(given, values, strict=True):
        if each.option == "--vary" and all(x.data.get(each.variable) != value for x in plan.models):
            raise each.error("another option changes this size too", "Keep one of them.")


def _varied(plan: Plan, given: OptionValues, value: Number, resizer: Resizer) -> Plan:
    (model, name), takers = split_model(given.name, plan.names), data_named(given, plan)
    for candidate in (each for each in plan.models if each.stan and name in each.data):
        layout = DataLayout(plan, candidate)
        if (layout.along(name) or layout.indices_into(name)) and layout.sizes.get(name):
            if model is not None:
                raise given.error("all models need the same rows", "Leave the model's name out.")
            size, labels = layout.by_row(name, np.arange(layout.data[name]))
            return resizer.with_group_count(plan, size, labels, _require_count(given, value))
    models, priors = list(plan.models), priors_in(plan, {})
    if plan.audit.derives_simulator and not plan.audit.runs_user_code:
        _require_a_use(given, [priors[at] for at in takers])
    for at in takers:
        data = models[at].data | {name: value}
        if plan.audit.derives_simulator and totalled_by(priors[at], name):
            data |= with_total(priors[at], given, _require_count(given, value))
        if priors:
            data = fitting_outcomes(priors[at], data, resizer.outcomes)
        models[at] = replace(models[at], data=data)
    # The first model's prior may have changed, and with it the constants of the hypotheses.
    models = [
        rebuilt(each, models[0]) if each.hypothesis and 0 in takers else each for each in models
    ]
    return replace(plan, models=tuple(models))


def _require_a_use(given: OptionValues, priors: Sequence[Priors]) -> None:
    if not any(
        x.factorisation.depends_on(given.variable) or totalled_by(x, given.variable) for x in priors
    ):
        why = "no model's density depends on it, and no multinomial's counts add up to it"
        raise given.error(why, "Name a size, or data that a program uses.")


def _resampled(plan: Plan, given: OptionValues, value: Number, resizer: Resizer) -> Plan:
    groupings = _groupings(plan)
    if given.name not in groupings:
        names = listed([f"`{each}`" for each in groupings], 10)
        fix = suggest(given.name, groupings) or (names and f"The columns are {names}.")
        fix = fix or "If your simulator builds the design, use `--vary`."
        raise given.error("the data have no such column of groups", fix)
    size, labels = groupings[given.name]
    return resizer.with_group_count(plan, size, labels, _require_count(given, value))


def _groupings(plan: Plan) -> dict[str, tuple[str, Ints]]:
    """Returns the columns that could name groups, each with the size of the rows and its values."""
    found: dict[str, tuple[str, Ints]] = {}
    for model, priors in zip(plan.models, priors_in(plan, {}), strict=False):
        layout, brms = DataLayout(plan, model), priors.model.brms
        outcomes = priors.factorisation.outcomes
        rows = sorted(row_sizes(priors.factorisation.flow.data, outcomes))
        for name, values in model.data.items():
            if (
                not isinstance(values, list | np.ndarray)
                or np.ndim(values) != 1
                or name in outcomes
            ):
                continue
            sizes = layout.axes.get(name) or [x for x in rows if model.data.get(x) == len(values)]
            terms = brms.terms_of(f"sd{name[1:]}") if brms and name.startswith("J_") else []
            is_named = not (brms and brms.terms) or terms
            if sizes and is_named and sizes[0] in model.data:
                grouping = layout.by_row(sizes[0], np.asarray(values))
                found.setdefault(terms[0].group if terms else name, grouping)
    return found
