"""Finds reasons why a correct likelihood may not have a constant mass as bfcheck reads it.

With any such reason the program is refused. With none, it lacks a normaliser.
"""

from collections.abc import Iterator

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.text import listed
from bfcheck.models.derived.alternatives import other_data
from bfcheck.models.derived.mass import Mass
from bfcheck.models.derived.reading import Obstacle, Reading
from bfcheck.stan.drawing.blocks import Block, VariateFinder
from bfcheck.stan.drawing.inverses import can_undo
from bfcheck.stan.tracing.distributions import DISTRIBUTIONS, ScalarDensity, Tail
from bfcheck.stan.tracing.graph import GraphNode, Unknown, guarded, new_nodes, nodes_among
from bfcheck.stan.tracing.multivariate import Joint

_POISSON = (DISTRIBUTIONS["poisson"], DISTRIBUTIONS["poisson_log"])
_NEVER_BY_CHANCE = ("ordered", "positive_ordered", "unit_vector", "sum_to_zero_vector")
_CENSORED = "this looks like a censored observation, and the program does not say what censors it"


def doubts_about(mass: Mass, data: Data) -> Iterator[Obstacle]:
    reading = mass.reading
    for each in reading.factorisation.likelihood.censored:
        yield Obstacle(_CENSORED, reading.factorisation.program.place_at(each.node.start))
    yield from _tails_of_other_data(reading)
    yield from _factors_without_outcomes(reading)
    parameters = reading.factorisation.flow.parameters.keys()
    if len(guessed := [x for x in reading.guessed if x.inputs & parameters]) > 1:
        yield Obstacle(
            "this term could belong to the prior or to the likelihood",
            guessed[0].place,
        )
    blocks, variates = mass.points[0].sample.blocks if mass.points else [], VariateFinder()
    drawn, seen = {each for block in blocks for each in block.unknowns}, set[GraphNode]()
    flags = _flags(reading, data)
    # Values that are left out, and are not all one code for a missing value, were selected.
    if mass.points and np.unique(mass.points[0].sample.placeholders).size == 1:
        yield reading.obstacle("a test of the outcome leaves some of its values without a density")
    are_whole = all(np.all(np.mod(data[name], 1) == 0) for name in reading.outcomes)
    for block in blocks:
        nodes = list(new_nodes((term.node for term in block.terms), seen))
        is_by_hand = not any(variates(term.node) for term in block.terms)
        why = _about_densities(block, nodes, variates)
        if is_by_hand and not why:
            why = _about_hand_written(block, nodes, drawn, flags, are_whole)
        if why:
            yield reading.obstacle(why, block.terms[0].at)


def unmeant_draws(mass: Mass, data: Data) -> Iterator[Obstacle]:
    """Finds draws that have the program's density, and yet are not the data that it is about."""
    reading, blocks = mass.reading, mass.points[0].sample.blocks
    functions = (getattr(block.terms[0].node, "function", None) for block in blocks)
    totals = [x.upper for x in functions if isinstance(x, Joint) and x.family.is_discrete]
    for name in sorted(reading.outcomes):
        declared = reading.factorisation.flow.data[name]
        if declared.base in _NEVER_BY_CHANCE:
            why = f"`{name}` is declared `{declared.base}`, which its distribution does not ensure"
            yield Obstacle(why, reading.source.place_at(declared.start))
        if totals and np.array_equal(np.ravel(data[name]), totals):
            why = f"`{name}` is simulated, and seems to be the total of other counts"
            yield reading.obstacle(why)
    yield from filter(None, [_summary_of_values(mass)])


def _summary_of_values(mass: Mass) -> Obstacle | None:
    """A density of a sum could be met by drawing its last term alone, which nobody means."""
    blocks, seen = mass.points[0].sample.blocks, set[GraphNode]()
    drawn = {each for block in blocks for each in block.unknowns}
    variates = {
        variate: term.at
        for block in blocks
        for term in block.terms
        if isinstance(getattr(term.node, "function", None), ScalarDensity)
        for variate in nodes_among(term.node.arguments[:1])
    }
    kept = 0
    for variate, at in variates.items():
        kept += sum(isinstance(x, Unknown) and x not in drawn for x in new_nodes([variate], seen))
        if kept > len(drawn):
            why = f"this is a density of a summary of `{variate.latest.name}`, not of its values"
            return mass.reading.obstacle(why, at)
    return None


def _tails_of_other_data(reading: Reading) -> Iterator[Obstacle]:
    """A flag that only chooses among CDFs is not all that was observed: their limits were too."""
    flow = reading.factorisation.flow
    densities = [x for each in reading.likelihood_factors for x in each.densities]
    read = flow.inputs(*(each.variate for each in densities), values_only=True)
    are_of_other_data = read and read <= flow.data.keys() - reading.outcomes
    if are_of_other_data and all(each.is_cumulative for each in densities):
        yield reading.obstacle(_CENSORED)


def _factors_without_outcomes(reading: Reading) -> Iterator[Obstacle]:
    """A normaliser reads only what its density does. Any other such term describes more data."""
    flow = reading.factorisation.flow
    with_outcome = [x for x in reading.likelihood_factors if x.inputs & reading.outcomes]
    declared = (x for name in reading.outcomes for x in flow.data[name].type_expressions)
    known = flow.inputs(*declared).union(flow.parameters, *(x.inputs for x in with_outcome))
    for factor in reading.likelihood_factors:
        has_density = any(not each.is_cumulative for each in factor.densities)
        if factor not in with_outcome and (has_density or factor.inputs - known):
            names = (
                listed([f"`{name}`" for name in sorted(factor.inputs - known)]) or "fixed numbers"
            )
            why = f"this term describes {names}, for which bfcheck finds no distribution"
            yield Obstacle(why, factor.place)


def _about_densities(block: Block, nodes: list[GraphNode], variates: VariateFinder) -> str | None:
    name = block.unknowns[0].name
    stated = [term for term in block.terms if variates(term.node)]
    if any(term.weight != 1 for term in stated):
        return "this density has a weight, so it is not that of one observation"
    always = [
        x for term in stated if term.node.function is not guarded for x in variates(term.node)
    ]
    if len(set(always)) < len(always):
        return f"a value of `{name}` enters the left side of several densities, as a mean does"
    for node in (each for each in nodes if not isinstance(each, Unknown)):
        function, variate = node.function, node.arguments[0]
        if function is DISTRIBUTIONS["wiener"]:
            return "this `wiener` needs a variable that says which boundary each time belongs to"
        if not isinstance(variate, GraphNode) or variate.latest not in block.unknowns:
            continue
        if isinstance(function, Tail):
            return _CENSORED
        if isinstance(function, ScalarDensity):
            if any(x.latest is variate.latest for x in nodes_among(node.arguments[1:])):
                return f"this distribution of `{name}` has that same value among its arguments"
            if function in _POISSON and variate.latest.upper == 1:
                return f"`{name}` is 0 or 1, so this Poisson density seems to stand for another"
            if variate.latest.is_integer and not function.is_discrete:
                return f"`{name}` holds integers, and this distribution is continuous"
            if not can_undo(variate):
                return f"this is a density of a function of `{name}` that cannot be undone"
    return None


def _about_hand_written(
    block: Block, nodes: list[GraphNode], drawn: set[Unknown], flags: list[str], are_whole: bool
) -> str | None:
    unknown = block.unknowns[0]
    opening = f"this hand-written density does not add up to 1 over `{unknown.name}`, and"
    is_count = unknown.is_integer and (nodes_among([unknown.upper]) or unknown.upper > 1)
    if is_count and any(term.node is unknown for term in block.terms):
        return f"{opening} may only lack a factor that no parameter changes"
    if any(isinstance(each, Unknown) and each not in drawn for each in nodes):
        return f"{opening} reads values of it that have no density"
    if not unknown.is_integer and are_whole:
        return f"{opening} its values are whole numbers. If they must be, declare it `int`"
    return f"{opening} `{flags[0]}` may mark censored values" if flags else None


def _flags(reading: Reading, data: Data) -> list[str]:
    """Returns the other data that hold a 0 or a 1 for each observation."""
    shapes = {np.shape(data[name]) for name in reading.outcomes}
    alike = (name for name in other_data(reading) if np.shape(data[name]) in shapes - {()})
    return [name for name in alike if set(np.ravel(data[name])) <= {0, 1}]
