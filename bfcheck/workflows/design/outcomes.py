"""Adapts the observed outcomes to a varied number, such as that of trials."""

from collections.abc import Collection

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.text import listed
from bfcheck.inputs.assignments import OptionValues
from bfcheck.models.priors.stated import Priors
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.families.family import Family
from bfcheck.stan.families.table import namesake
from bfcheck.stan.language.sizes import evaluate, shape_of


def _likelihood(priors: Priors) -> list[tuple[Density, Family]]:
    """Returns the densities that are Stan's own or named after one, each with that family."""
    densities = (
        each for factor in priors.factorisation.having("likelihood") for each in factor.densities
    )
    return [(each, family) for each in densities if (family := namesake(each.family))]


def totalled_by(priors: Priors, name: str) -> list[str]:
    """Returns the multinomial counts that add up to this number, as a whole or in each row."""
    variates = (each.variate for each, family in _likelihood(priors) if family.fixes_total)
    counts, total = priors.flow.inputs(*variates, values_only=True), priors.data.get(name)
    return [
        each
        for each in sorted(counts & priors.data.keys())
        if isinstance(total, int) and total > 0 and np.ndim(values := priors.data[each])
        if np.sum(values) == total or np.all(np.sum(values, axis=-1) == total)
    ]


def with_total(priors: Priors, given: OptionValues, total: int) -> Data:
    """Returns those counts in the same proportions, and with a new total."""
    name, data, scaled = given.variable, priors.data, {}
    counts = totalled_by(priors, name)
    if counts[1:] and any(x != name and totalled_by(priors, x) == counts for x in priors.flow.data):
        why = f"it could be the total of {listed([f'`{x}`' for x in counts])}, or of only one"
        raise given.error(why, "Write a simulator that builds the design.")
    for each in counts:
        running = np.cumsum(data[each]) * total // data[name]
        scaled[each] = np.diff(running, prepend=0).astype(int).reshape(np.shape(data[each]))
    return scaled


def fitting_outcomes(priors: Priors, data: Data, outcomes: Collection[str]) -> Data:
    """Gives the observed outcomes a size and a range that suit the other data.

    They are drawn anew in each simulation, but the simulator is derived on them.
    """
    for name in sorted({*outcomes} & data.keys() & priors.flow.data.keys()):
        declaration = priors.flow.data[name]
        if None not in (shape := shape_of(declaration, data)) and shape != np.shape(data[name]):
            data[name] = np.resize(data[name], [max(size or 0, 0) for size in shape])
        limits = [each for side, each in declaration.bounds.items() if side == "upper"]
        for density, family in _likelihood(priors):
            trials = density.argument(family.trials)
            if trials and trials.type.base == "int" and density.indices_into(name) is not None:
                limits.append(trials)
        for most in (x for each in limits if (x := evaluate(each, data)) is not None):
            if np.any(data[name] > np.asarray(most)):
                data[name] = np.minimum(data[name], most)
    return data
