"""Chooses the priors to rescale: those that the user names, or those of the tested effects."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.inputs.assignments import split_model
from bfcheck.inputs.audit import Audit
from bfcheck.models.priors.rescaling import why_unscalable
from bfcheck.models.priors.stated import Part, Priors
from bfcheck.models.priors.unshared import unshared_priors
from bfcheck.stan.language.coordinates import parameter_of, position_of
from bfcheck.workflows.naming import parameters_named, refuse_hypothesis

_USE_DATA = "To vary it, have the program read its arguments from data, and use `--vary`."


class Chosen(NamedTuple):
    """One prior, which is rescaled in all its models at once."""

    name: str
    parts: dict[int, list[Part]]


def named_priors(
    names: Sequence[str], audit: Audit, priors: Sequence[Priors]
) -> tuple[list[Chosen], list[str]]:
    """Also returns notes."""
    chosen, notes = [], []
    for name in dict.fromkeys(each.strip() for each in names):
        refuse_hypothesis("--prior", name, audit)
        parts, own = (
            parameters_named("--prior", name, audit, priors),
            split_model(name, audit.names)[1],
        )
        for at, each in parts.items():
            if why := why_unscalable(priors[at], each):
                start = priors[at].flow.parameters[each[0].parameter].start
                place = priors[at].model.source.place_at(start)
                raise InputError(f"the prior of `{own}` {why}", *place, _USE_DATA)
        chosen.append(Chosen(own, parts))
        keys = {priors[at].identity(part) for at, each in parts.items() for part in each}
        if others := [
            audit.names[at]
            for at, each in enumerate(priors)
            if at not in parts and keys & set(map(each.identity, each.named(own)))
        ]:
            notes.append(
                f"The same prior of `{own}` in {listed(others)} stayed as it is. `--prior {own}` "
                "varies it in all models together."
            )
    return chosen, notes


def tested_priors(audit: Audit, priors: Sequence[Priors]) -> list[Chosen]:
    """Returns those of the hypotheses' parameters, or else those that only some models have."""
    if not audit.spec.makes_models:
        return [Chosen(each.name, each.parts) for each in unshared_priors(priors) if each.is_tested]
    parts: dict[str, dict[Part, None]] = {}
    for coordinate in (x for y in audit.models if y.hypothesis for x in y.hypothesis.coordinates):
        name, position = parameter_of(coordinate), position_of(coordinate)
        part = Part(name, position[0] + 1 if len(position) == 1 else None)
        parts.setdefault(name, {})[part] = None
    ordered = (sorted(each, key=lambda part: part.element or 0) for each in parts.values())
    return [Chosen(", ".join(map(priors[0].label, each)), {0: each}) for each in ordered]


def default_priors(audit: Audit, priors: Sequence[Priors]) -> tuple[list[Chosen], list[str]]:
    """Also returns a note on each unshared prior that is left alone."""
    unshared = [] if audit.spec.makes_models else unshared_priors(priors)
    candidates = [Chosen(each.name, each.parts) for each in unshared if not each.scaled_by]
    chosen, notes = [], []
    for each in (each for each in unshared if each.scaled_by):
        setters = listed([f"`{name}`" for name in each.scaled_by])
        subject = _subject(Chosen(each.name, each.parts), audit)
        notes.append(f"{subject} was left alone, since its effect is scaled by {setters}.")
    for one in candidates or tested_priors(audit, priors):
        if whys := [
            x for at, parts in one.parts.items() if (x := why_unscalable(priors[at], parts))
        ]:
            notes.append(f"{_subject(one, audit)} was not varied, since it {whys[0]}. {_USE_DATA}")
        else:
            chosen.append(one)
    if not chosen:
        raise _nothing_to_vary(audit, priors, notes)
    return chosen, notes


def _subject(prior: Chosen, audit: Audit) -> str:
    return f"The prior of `{prior.name}` in {listed([audit.names[at] for at in prior.parts])}"


def is_varied(
    prior: Chosen, chosen: Sequence[Chosen], data: Collection[str], priors: Sequence[Priors]
) -> bool:
    """Whether any of it is rescaled, or it reads some of the `data` that are varied."""
    for at, parts in prior.parts.items():
        own, rescaled = priors[at], [x for each in chosen for x in each.parts.get(at, ())]
        names = {each.parameter for each in parts}
        if any(_overlap(one, other) for one in parts for other in rescaled):
            return True
        factors = (x for x in own.factorisation.having("prior") if x.inputs & names)
        bounds = (x for name in names for x in own.flow.parameters[name].bounds.values())
        if own.flow.inputs(*bounds, *(each.node for each in factors)) & set(data):
            return True
    return False


def _overlap(one: Part, other: Part) -> bool:
    elements = {one.element, other.element}
    return one.parameter == other.parameter and (None in elements or len(elements) == 1)


def _nothing_to_vary(audit: Audit, priors: Sequence[Priors], notes: list[str]) -> InputError:
    scalable = dict.fromkeys(
        f"`{each.label(part)}`"
        for each in priors
        for part in each.parts
        if not why_unscalable(each, [part])
    )
    fix = list(notes)
    if scalable:
        fix.append(f"`--prior` can pick {listed(list(scalable), 10)}.")
    why = "all models have the same priors"
    if notes:
        why = "no prior of a tested effect can be rescaled"
    return InputError(why, audit.file, fix=" ".join(fix) or "`--vary` varies a value in the data.")
