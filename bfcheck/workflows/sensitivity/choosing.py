"""Chooses the priors to rescale: those that the user names, or those that only some models have."""

from collections.abc import Sequence
from typing import NamedTuple

from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.inputs.assignments import split_model
from bfcheck.inputs.audit import Audit
from bfcheck.models.priors.rescaling import scales_in, why_unscalable
from bfcheck.models.priors.stated import Part, Priors
from bfcheck.stan.language import expressions as tree
from bfcheck.workflows.naming import parameters_named

_USE_DATA = "To vary it, have the program read its arguments from data, and use `--vary`."
_PRODUCTS = ("*", ".*", "fma", "diag_pre_multiply", "diag_post_multiply")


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


def unshared_priors(audit: Audit, priors: Sequence[Priors]) -> tuple[list[Chosen], list[str]]:
    """Also returns a note on each such prior that is left alone."""
    holders: dict[object, dict[int, Part]] = {}
    for at, each in enumerate(priors):
        for part in each.parts:
            holders.setdefault(each.identity(part), {})[at] = part
    groups: dict[object, dict[int, list[Part]]] = {}
    for held in (each for each in holders.values() if len(each) < len(priors)):
        # The coefficients of one statement, such as a factor's levels, have one prior.
        key = tuple((at, x.parameter, priors[at].written(x)) for at, x in held.items())
        for at, part in held.items():
            groups.setdefault(key, {}).setdefault(at, []).append(part)
    chosen, notes = [], []
    for parts in groups.values():
        at, first = next(iter(parts.items()))
        own = {x.parameter for each in groups.values() for x in each.get(at, ())}
        name = ", ".join(map(priors[at].label, first))
        subject = f"The prior of `{name}` in {listed([audit.names[x] for x in parts])}"
        if spread := _scales_of(priors[at], first[0], own, _is_group_effect(priors, at, first[0])):
            setters = listed(
                [f"`{priors[at].label(x)}`" for x in priors[at].parts if x.parameter in spread]
            )
            notes.append(f"{subject} was left alone, since its effect is scaled by {setters}.")
        elif whys := [x for at, each in parts.items() if (x := why_unscalable(priors[at], each))]:
            notes.append(f"{subject} was not varied, since it {whys[0]}. {_USE_DATA}")
        else:
            chosen.append(Chosen(name, parts))
    if not chosen:
        raise _nothing_to_vary(audit, priors, notes)
    return chosen, notes


def _is_group_effect(priors: Sequence[Priors], at: int, part: Part) -> bool:
    """Whether brms says so, or every model has it and only its size differs."""
    own = priors[at]
    if own.model.brms:
        return part.parameter.startswith("z")
    return all(
        part.parameter in each.flow.parameters and each.written(part) == own.written(part)
        for each in priors
    )


def _scales_of(priors: Priors, part: Part, varied: set[str], takes_any: bool) -> set[str]:
    """Returns the parameters that set a group-level effect's spread, among the varied or any."""
    flow, densities = priors.flow, [each.density for each in priors.on(part)]
    others = set(flow.parameters if takes_any else varied) - {part.parameter}
    others = {x for x in others if priors.on(Part(x)) and "lower" in flow.parameters[x].bounds}
    in_prior = flow.inputs(*(x for each in densities for x in scales_in(each)), values_only=True)
    if in_prior & others or not priors.is_standard_normal(part):
        return in_prior & others
    found = set[str]()
    for node in tree.walk(*flow.statements):
        if isinstance(node, tree.Operation | tree.Call) and node.label in _PRODUCTS:
            factors = [flow.inputs(each, values_only=True) for each in node.operands[:2]]
            for one, other in (factors, factors[::-1]):
                found |= other & others if part.parameter in one else set()
    return found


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
        why = "no prior that only some models have can be rescaled"
    return InputError(why, audit.file, fix=" ".join(fix) or "`--vary` varies a value in the data.")
