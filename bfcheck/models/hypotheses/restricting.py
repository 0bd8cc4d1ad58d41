"""Writes the program of a hypothesis: the given one, with its prior restricted and renormalised."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from bfcheck.base.arrays import Data
from bfcheck.base.text import listed
from bfcheck.models.hypotheses.fixing import (
    Fixed,
    collapsed_effects,
    removed,
    spent_normalisers,
    without_prior,
)
from bfcheck.models.hypotheses.names import Names
from bfcheck.models.hypotheses.normalising import log_share
from bfcheck.models.hypotheses.region import Region, region_of
from bfcheck.models.hypotheses.scalars import as_scalars, refuse_use_in_declarations
from bfcheck.models.hypothesis import BY_HAND, Hypothesis, Linear, Unbuildable
from bfcheck.models.stan import StanModel
from bfcheck.stan.language.coordinates import element_of, parameter_of
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.rewrites.editing import (
    real_declaration,
    redeclared,
    with_derived,
    with_statements,
)
from bfcheck.stan.rewrites.gaps import gap_statement
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable


class Restricted(NamedTuple):
    model: StanModel
    error: float
    """The standard error of the constant that renormalises its prior."""


def restricted(names: Names, data: Data, hypothesis: Hypothesis) -> Restricted:
    """Raises `Unbuildable`, whose place is in the given program."""
    writer = _Writer(names, data, hypothesis)
    try:
        return writer.restricted()
    except Unbuildable as refusal:
        at = writer.offset_in_given(refusal.at)
        raise Unbuildable(refusal.why, refusal.fix, at) from None
    except (Untraceable, Rejected) as problem:
        why = f"its prior probability cannot be computed, since {getattr(problem, 'why', problem)}"
        raise Unbuildable(why, BY_HAND) from None


class _Writer:
    """It works on the program in which each coordinate of the hypothesis is a scalar parameter."""

    def __init__(self, names: Names, data: Data, hypothesis: Hypothesis) -> None:
        self._names, self._data = names, data
        self._region = region_of(hypothesis, names)
        self._coordinates = sorted(hypothesis.coordinates, key=names.rank)
        self._is_restricted = bool(hypothesis.positives or hypothesis.outsides)
        split = list(dict.fromkeys(map(parameter_of, self._coordinates)))
        program, self._scalars = as_scalars(names, data, split)
        self._model = model = names.model.rewritten(program)
        if model.brms:
            elements = {name: element_of(x) for x, name in self._scalars.items() if x != name}
            self._model = replace(model, brms=model.brms.changed(scalars=elements))

    def offset_in_given(self, at: int | None) -> int | None:
        """Returns the start of the same line, since every rewrite keeps the lines."""
        if at is None:
            return None
        lines = self._names.model.source.text.splitlines(keepends=True)
        return sum(map(len, lines[: self._model.source.text.count("\n", 0, at)]))

    def restricted(self) -> Restricted:
        region, data = self._region, self._data
        self._refuse_flat()
        found = fixed = self._written(Region(region.fixed, {}, {}, {}))
        if not (region.tied or self._is_restricted):
            return Restricted(found, 0)
        free = [self._scalars[x] for x in self._coordinates if x not in region.fixed]
        if region.tied:
            zeros = [Linear.of(x) - value for x, value in (region.fixed | region.tied).items()]
            found = self._written(region_of(Hypothesis("", tuple(zeros)), self._names))
            share = log_share(fixed, found, data, free, may_vary=False)
        if self._is_restricted:
            found = self._written(region)
            share = log_share(fixed, found, data, free, may_vary=True)
        program = with_statements(found.source, "model", f" target += {-share.log:.6f}; ")
        return Restricted(found.rewritten(program), share.error)

    def _refuse_flat(self) -> None:
        factorisation, brms = self._model.factorisation, self._model.brms
        factors = factorisation.having("prior", "unknown")
        stated = set().union(
            *(each.variates if each.densities else each.inputs for each in factors)
        )
        flat = [
            each
            for each in self._coordinates
            if self._scalars[each] not in stated
            if len(factorisation.flow.parameters[self._scalars[each]].bounds) < 2
        ]
        if flat:
            first, elements = parameter_of(flat[0]), list(map(element_of, flat))
            call = f"{elements[0]} ~ normal(0, 1);"
            if brms:
                call = brms.prior_calls(first, elements, "normal(0, 1)")
            labels = listed([f"`{self._names.model.label(each)}`" for each in flat])
            why = f"the prior of {labels} is flat, so the Bayes factor would be arbitrary"
            fix = f"Give the model a proper prior, on a fitting scale, such as `{call}`."
            raise Unbuildable(why, fix, factorisation.flow.parameters[self._scalars[flat[0]]].start)

    def _text(self, form: Linear) -> str:
        return form.written(self._scalars.__getitem__)

    def _written(self, region: Region) -> StanModel:
        factorisation, scalars = self._model.factorisation, self._scalars
        program, parameters = factorisation.program, factorisation.flow.parameters
        values = region.fixed | region.tied
        declarations = {scalars[each]: "" for each in values}
        declarations |= {scalars[x]: self._beside(x, *each) for x, each in region.gaps.items()}
        declarations |= {scalars[x]: self._bounded(x, *each) for x, each in region.bounds.items()}
        definitions = [f"real {scalars[x]} = {self._text(each)};" for x, each in values.items()]
        spent = spent_normalisers(factorisation, [scalars[each] for each in region.fixed])
        edits = list(map(removed, spent))
        for each, value in region.fixed.items():
            label = self._names.model.label(each)
            fixed = Fixed(scalars[each], label, float(value.constant))
            edits += without_prior(self._model, self._data, fixed, spent)
        zeros = {scalars[x] for x, value in region.fixed.items() if not value.constant}
        for effect, centre, removal in collapsed_effects(factorisation, zeros):
            if effect.name not in declarations or declarations[effect.name]:
                declarations[effect.name] = ""
                edits.append(removal)
                definitions.append(f"{effect.unconstrained_type} {effect.name} = {centre};")
        written = program.edited([*edits, *redeclared(program, declarations)])
        remaining = written.syntax.declared("parameters").values()
        for name in (each for each, text in declarations.items() if not text):
            refuse_use_in_declarations(parameters[name], remaining)
        written = with_derived(written, definitions)
        if added := " ".join(self._added(region)):
            written = with_statements(written, "model", f" {added} ")
        return self._model.rewritten(written)

    def _bounded(self, coordinate: str, lower: list[Linear], upper: list[Linear]) -> str:
        sides = {"lower": ("fmax", lower), "upper": ("fmin", upper)}
        limits = {side: self._tightest(*each) for side, each in sides.items() if each[1]}
        return real_declaration(self._scalars[coordinate], limits)

    def _beside(self, coordinate: str, low: Linear, high: Linear) -> str:
        """Random starts lie within 2 of the origin, so most of that must be outside the gap."""
        width = Linear.number(max(1, 2 * float((high - low).constant))).written()
        constraints = {"offset": self._text(high), "multiplier": width}
        return real_declaration(self._scalars[coordinate], constraints)

    def _tightest(self, function: str, limits: list[Linear]) -> str:
        return reduce(lambda one, other: f"{function}({one}, {other})", map(self._text, limits))

    def _added(self, region: Region) -> Iterator[str]:
        for coordinate, (low, high) in region.gaps.items():
            yield gap_statement(self._scalars[coordinate], self._text(low), self._text(high))
        for coordinate in region.tied:
            if term := self._width_of_prior(coordinate):
                yield f"target += {term};"

    def _width_of_prior(self, coordinate: str) -> str | None:
        """An equality is less likely under a wider prior. That must not change the scale's own."""
        flow = self._model.factorisation.flow
        for density, _ in self._model.factorisation.priors[self._scalars[coordinate]]:
            family = density.built_in
            for at, power in family.scale.items() if family and not family.is_joint else ():
                if (scale := density.argument(at)) and flow.inputs(scale) & flow.parameters.keys():
                    return Linear({f"log({unparse(scale)})": Fraction(1, power)}).written()
        return None
