"""The models at each point of a curve: with a prior rescaled, or with other data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from bfcheck.inputs.assignments import Number, OptionValues, split_model
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.hypotheses import rebuilt
from bfcheck.models.priors.rescaling import Mass, rescaled
from bfcheck.models.priors.stated import Priors
from bfcheck.simulate.plan import Plan
from bfcheck.stan.factors.factor import SCALE_FACTOR
from bfcheck.workflows.naming import data_named
from bfcheck.workflows.sensitivity.choosing import Chosen
from bfcheck.workflows.setting import priors_in


@dataclass(frozen=True, eq=False)
class Variant:
    """A model as it is fitted. Points that share one share its fit."""

    candidate: Candidate
    original: "Variant | None" = None
    """If a prior was rescaled, the model whose prior mass it must have."""
    mass: Mass = "kept"


class PlannedPoint(NamedTuple):
    value: Number
    variants: list[Variant]
    is_as_given: bool
    prior: str = ""


class PlannedCurve(NamedTuple):
    name: str
    varies: Literal["scale", "data"]
    models: list[int]
    points: list[PlannedPoint]


def scale_curve(
    chosen: Chosen, factors: Sequence[Number], priors: Sequence[Priors], given: list[Variant]
) -> PlannedCurve:
    edited = {at: rescaled(priors[at], parts) for at, parts in chosen.parts.items()}
    points = []
    for factor in factors:
        variants, written = list(given), []
        for at, (model, mass) in edited.items():
            original = given[at].candidate
            changed = replace(
                original, stan=model, data=original.data | {SCALE_FACTOR: float(factor)}
            )
            variants[at] = given[at] if factor == 1 else Variant(changed, given[at], mass)
            stated = Priors(model, changed.data)
            written += [stated.written(part) for part in chosen.parts[at]]
        variants = _following(variants, given, SCALE_FACTOR)
        points.append(
            PlannedPoint(factor, variants, factor == 1, "; ".join(dict.fromkeys(written)))
        )
    moved = [at for at in range(len(given)) if any(x.variants[at] is not given[at] for x in points)]
    return PlannedCurve(chosen.name, "scale", moved or list(edited), points)


def _following(variants: list[Variant], given: list[Variant], varied: str) -> list[Variant]:
    """Makes each hypothesis's model anew from the first model, unless what is `varied` is gone."""
    first, found = variants[0], list(variants)
    for at, each in enumerate(given):
        if each.candidate.hypothesis and first is not given[0]:
            model = rebuilt(each.candidate, first.candidate)
            is_moved = model.program.depends_on(varied)
            found[at] = Variant(model, first.original and each, first.mass) if is_moved else each
    return found


def data_curve(varied: OptionValues, plan: Plan, given: list[Variant]) -> PlannedCurve:
    name, models = split_model(varied.name, plan.names)[1], data_named(varied, plan)
    priors = priors_in(plan, {}) if plan.estimator.uses_densities else []
    readers = [at for at in models if not priors or name in priors[at].flow.data]
    if priors and not any(priors[at].factorisation.depends_on(name) for at in readers):
        raise varied.error("no model's density depends on it", "Name data that a prior uses.")
    points = []
    for value in varied.values:
        variants = list(given)
        for at in readers:
            if (own := given[at].candidate).data.get(name) != value:
                variants[at] = Variant(own.given({name: value}))
        variants = _following(variants, given, name)
        points.append(PlannedPoint(value, variants, variants == given))
    return PlannedCurve(name, "data", readers, points)
