"""Reads a model's effects from a trace of its density."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from bfcheck.base.arrays import Data
from bfcheck.base.work import OutOfWork, budget
from bfcheck.models.effects.forms import (
    ONE,
    Curved,
    Forms,
    Linear,
    Multiplies,
    Product,
    Scalar,
    effects_in,
    times,
)
from bfcheck.models.effects.priors import (
    NormalPrior,
    normal_factors,
    normal_priors,
    unbounded_parameters,
)
from bfcheck.models.effects.structure import Effects, Entries
from bfcheck.models.stan import StanModel
from bfcheck.stan.rewrites.pruning import pruned
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable
from bfcheck.stan.tracing.tracer import Tracer

_WORK, _WORK_PER_VALUE = 50_000, 40
"""What reading may take: for any program, and for each number in its data."""
_FEW = 12
"""Up to this many coefficients of a predictor with no group effects count as hyperparameters."""
_MOST_PRODUCTS = 400


def read_effects(
    model: StanModel, data: Data, outcomes: Collection[str], hyperparameters: Collection[str] = ()
) -> Effects | None:
    """Returns None if the model has no normal effects that a hyperparameter scales.

    The outcomes are left unknown, so that the result holds whatever their values are.
    """
    work = _WORK + _WORK_PER_VALUE * sum(map(np.size, data.values()))
    with budget(work), suppress(Untraceable, Rejected, OutOfWork), np.errstate(all="ignore"):
        reader = _Reader(model, Tracer(pruned(model.source), data, {*model.parameters, *outcomes}))
        names = unbounded_parameters(model.factorisation.flow) - set(hyperparameters)
        while names:
            try:
                return reader.read(names)
            except Multiplies as moved:
                names -= moved.names
    return None


class _Reader:
    def __init__(self, model: StanModel, tracer: Tracer) -> None:
        self._unknowns, self._trace = tracer.unknowns, tracer.trace({})
        self._declared = model.factorisation.flow.parameters
        self._sizes = {name: tracer.unknowns[name].size for name in self._declared}
        stated = {name: self._sizes[name] for name in normal_factors(model.factorisation)}
        self._priors = normal_priors(self._trace, stated)

    def read(self, names: set[str]) -> Effects | None:
        """Raises `Multiplies` with those of the names that turn out to be hyperparameters."""
        variables = {name: size for name, size in self._sizes.items() if name in names and size}
        elements = [each for name in variables for each in self._unknowns[name].flat]
        self._numbers = {each: at for at, each in enumerate(elements)}
        self._forms = forms = Forms([each.name for each in elements], self._sizes)
        priors = {node: x for node, x in self._priors.items() if x.elements[0].name in names}
        self._prior_of = {element: each for each in priors.values() for element in each.elements}
        own: list[Linear] = [{(at, ()): 1.0} for at in range(len(elements))]
        forms.known |= zip(elements, own, strict=True)
        self._standardise(list(priors.values()))
        for term in self._trace.terms:
            if term.node not in priors:
                forms.of(term.node)
        values: list[Any] = [forms.known[each] for each in elements]
        is_standardised = [bool(self._declared[each.name].constraints) for each in elements]
        products: dict[Product, int] = {(): 0}
        predictors = Entries.of(self._without_idle(forms.predictors.values()), products)
        if not self._keeps_groups(predictors, variables) or len(products) > _MOST_PRODUCTS:
            return None
        coordinates = [
            x if is_own else y for x, y, is_own in zip(own, values, is_standardised, strict=True)
        ]
        scales = [{x: y for x, y in each.items() if x[0] == at} for at, each in enumerate(values)]
        return Effects(
            variables=variables,
            is_normal=np.array([each in self._prior_of for each in elements]),
            coordinates=Entries.of(coordinates, products),
            scales=Entries.of(scales, products),
            is_standardised=np.array(is_standardised),
            predictors=predictors,
            meetings=_pairs_among(forms.meetings, len(elements)),
            products=[[forms.factors[at] for at in each] for each in products],
        )

    def _without_idle(self, predictors: Iterable[Linear]) -> list[Linear]:
        """Drops the means, and the effects that only the zeros of a Cholesky factor multiply.

        A hypothesis that fixes an SD at 0 leaves such effects.
        """
        zeros = {
            element
            for name, each in self._declared.items()
            if each.base.startswith("cholesky_factor")
            for at, element in np.ndenumerate(self._unknowns[name])
            if at[-2] < at[-1]
        }
        numbers = {at for at, each in enumerate(self._forms.factors) if each in zeros}
        forms = list(map(_without_mean, predictors))
        used = {at for each in forms for at, product in each if numbers.isdisjoint(product)}
        return [{key: x for key, x in each.items() if key[0] in used} for each in forms]

    def _standardise(self, waiting: list[NormalPrior]) -> None:
        """Writes each normal effect by standard values, after the effects that its mean holds."""
        forms = self._forms
        plain = Forms(forms.variables, self._sizes)
        plain.known |= forms.known
        needs = {}
        for prior in waiting:
            scales = list(map(plain.of, chain(*prior.root)))
            means = list(map(plain.of, prior.means))
            curved = [each for each in means if isinstance(each, Curved)]
            if names := plain.names_in(*scales, *curved):
                raise Multiplies(names)
            needs[id(prior)] = frozenset().union(*map(effects_in, means))
        undone = {self._numbers[element] for each in waiting for element in each.elements}
        while ready := [each for each in waiting if undone.isdisjoint(needs[id(each)])]:
            for prior in ready:
                undone -= self._write(prior)
            waiting = [each for each in waiting if self._numbers[each.elements[0]] in undone]
        if waiting:
            raise Untraceable("some priors depend on one another")

    def _write(self, prior: NormalPrior) -> set[int]:
        forms, numbers = self._forms, [self._numbers[each] for each in prior.elements]
        for element, mean, row in zip(*prior, strict=True):
            parts = [forms.of(mean)]
            for number, scale in zip(numbers, map(forms.of, row), strict=False):
                if not isinstance(scale, Scalar) or isinstance(parts[0], Curved):
                    raise Untraceable("a prior depends on the outcome")
                parts.append(times(scale, {(number, ()): 1.0}))
            forms.known[element] = forms.sum(parts)
        return set(numbers)

    def _keeps_groups(self, predictors: Entries, variables: dict[str, int]) -> bool:
        """Raises `Multiplies` for a few coefficients that share no predictor with group effects."""
        names = np.array(self._forms.variables)[predictors.columns]
        normal = [each.name for each in self._prior_of if self._declared[each.name].dims]
        is_grouped = (predictors.products > 0) & np.isin(names, np.unique(normal))
        shared = set(names[np.isin(predictors.rows, predictors.rows[is_grouped])])
        if is_grouped.any() and (
            apart := {name for name, size in variables.items() if size <= _FEW} - shared
        ):
            raise Multiplies(apart)
        return bool(is_grouped.any())


def _without_mean(form: Linear) -> Linear:
    return {key: number for key, number in form.items() if key[0] != ONE and number}


def _pairs_among(sets: Collection[frozenset[int]], size: int) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, sets)])
    members = np.fromiter(chain(*sets), int)
    table = sparse.csr_array((np.ones(members.size), members, starts), (len(sets), size))
    return sparse.csr_array(table.T @ table + sparse.eye_array(size))
