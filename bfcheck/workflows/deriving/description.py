"""What a report says of a derived simulator."""

from collections.abc import Iterator

import numpy as np

from bfcheck.base.text import listed
from bfcheck.models.censoring.scheme import describe_censoring
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.listing import assumptions
from bfcheck.records.result import Simulated
from bfcheck.simulate.plan import Plan

_SCOPE = (
    "The simulator was derived from the programs, so this audit tests the computation and the "
    "constants. Only an independent simulator tests whether a program is the model that you meant."
)
_POSTERIOR_SBC = (
    "Nothing can be drawn from the improper priors, so this is posterior SBC: {} stayed as you "
    "observed them, the parameters were drawn from their posterior, and the rest were simulated."
)
_UNCHECKED = (
    "A constant that a prior lacks cancels under posterior SBC, so only lint checked the priors' "
    "constants."
)


def fixed_outcomes(derivation: Derivation) -> list[str]:
    """Returns the data that have a likelihood, but that `outcome` leaves out."""
    factors = (x for each in derivation.likelihoods for x in each.reading.factorisation.factors)
    return sorted({name for each in factors if each.is_of_fixed_data for name in each.variates})


def how_observed(plan: Plan, derivation: Derivation) -> Iterator[str]:
    """Says what was assumed of any censoring or standardising."""
    if derivation.censored:
        yield describe_censoring(derivation.censored)
    if derivation.holds_summaries:
        outcome = listed([f"`{name}`" for name in derivation.outcomes])
        fitted = "Each data set was then standardised by its own."
        if not plan.is_design:
            fitted = "The fits used those too, which gives the same Bayes factor on your data."
        yield (
            f"The programs standardise {outcome} by its own mean or spread. It was simulated with "
            f"those held at your data's values. {fitted}"
        )


def notes_on(plan: Plan, derivation: Derivation) -> list[str]:
    notes = list(how_observed(plan, derivation))
    for name, likelihood in zip(plan.names, derivation.likelihoods, strict=True):
        if taken := assumptions(likelihood):
            notes.append(
                f"The likelihood of {name} was read so that it has mass 1. {' '.join(taken)}"
            )
    if held := [
        f"{x.sum():,} of the {x.size:,} values of `{name}`" for name, x in derivation.held.items()
    ]:
        notes.append(_POSTERIOR_SBC.format(listed(held)))
    if fixed := fixed_outcomes(derivation):
        names = listed([f"`{name}`" for name in fixed])
        notes.append(
            f"The parameters were drawn from their posterior given {names}, which `outcome` leaves "
            "out. So the simulations did not check the constants of the priors, or of those data."
        )
    if derivation.rejects:
        notes.append(
            "A data set was discarded if some model does not allow its values, and the models' "
            "expected shares were adjusted for that."
        )
    return notes


def source_of(plan: Plan) -> str:
    """Says where an audit's data sets came from."""
    if plan.derivation:
        return "that the programs simulate for your design"
    return "from your simulator"


def scope_of(plan: Plan) -> list[str]:
    """Returns what an audit with a derived simulator cannot show."""
    return [_SCOPE] if plan.derivation else []


def limits_of_a_pass(plan: Plan) -> list[str]:
    """Returns what narrows the verdict's claim about a constant bias."""
    return [_UNCHECKED] if plan.derivation and plan.derivation.held else []


def what_was_simulated(plan: Plan) -> list[Simulated]:
    if not (derivation := plan.derivation):
        return []
    return [
        Simulated(
            model=model,
            outcome=name,
            file=place.file,
            line=place.line,
            values=count,
            of=np.size(derivation.data[0][name]),
            method=how,
        )
        for model, likelihood in zip(plan.names, derivation.likelihoods, strict=True)
        for (place, name, how), count in likelihood.methods.items()
    ]
