"""The priors that only some models of a comparison have. They are what its Bayes factors test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.models.hypothesis import Effect, Linear
from bfcheck.models.priors.stated import Part, Priors
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.coordinates import coordinate_of, element_of

_PRODUCTS = ("*", ".*", "fma", "diag_pre_multiply", "diag_post_multiply")
_MOST_ELEMENTS = 12


class Unshared(NamedTuple):
    name: str
    parts: dict[int, list[Part]]
    """By the position of their model."""
    scaled_by: list[str]
    """If they are group-level effects, the parameters that set their spread."""
    is_tested: bool
    """Group-level effects and their correlations only come with the SD that is."""


def unshared_priors(priors: Sequence[Priors]) -> list[Unshared]:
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
    found = []
    for parts in groups.values():
        at, first = next(iter(parts.items()))
        own, varied = priors[at], {x.parameter for y in groups.values() for x in y.get(at, ())}
        spread = _scales_of(own, first[0], varied, _is_group_effect(priors, at, first[0]))
        setters = [own.label(each) for each in own.parts if each.parameter in spread]
        is_tested = not setters and "corr" not in own.flow.parameters[first[0].parameter].base
        found.append(Unshared(", ".join(map(own.label, first)), parts, setters, is_tested))
    return found


def unshared_effects(priors: Sequence[Priors]) -> list[list[Effect]]:
    """Returns for each model the elements of its tested parameters, unless those are many."""
    found: list[list[Effect]] = [[] for _ in priors]
    for unshared in (each for each in unshared_priors(priors) if each.is_tested):
        for at, parts in unshared.parts.items():
            for part in parts:
                shape = () if part.element else [x or 0 for x in priors[at].shape(part.parameter)]
                names = [coordinate_of(part.coordinate, x) for x in np.ndindex(*shape)]
                labels = list(map(element_of, names)) if shape else [priors[at].label(part)]
                if len(names) <= _MOST_ELEMENTS:
                    found[at] += map(Effect, labels, map(Linear.of, names))
    return found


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
    in_prior = flow.inputs(*(x for each in densities for x in each.scales), values_only=True)
    if in_prior & others or not priors.is_standard_normal(part):
        return in_prior & others
    found = set[str]()
    for node in tree.walk(*flow.statements):
        if isinstance(node, tree.Operation | tree.Call) and node.label in _PRODUCTS:
            factors = [flow.inputs(each, values_only=True) for each in node.operands[:2]]
            for one, other in (factors, factors[::-1]):
                found |= other & others if part.parameter in one else set()
    return found
