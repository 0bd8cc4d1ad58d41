"""The premise that a prior has mass 1, and does not depend on the outcome."""

import math

from bfcheck.base.text import listed
from bfcheck.linting.brms_findings import priors_from_outcome
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.misshapen import shape_faults
from bfcheck.linting.normalisers import advice_for
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules import outcome_prior
from bfcheck.linting.rules.prior_mass import comparable, log_mass, mass_error

_LARGEST_UNSEEN = 0.1
"""How far a difference in log mass may be from 0, with two of its standard errors."""


def grounds(model: LintedModel, comparison: Comparison) -> Grounds:
    prior = model.prior
    if not prior.mass:
        fault = next(shape_faults(model.factorisation), None)
        message = f"The mass of the prior of {model.name} could not be measured: {prior.obstacle}"
        message += f" {fault.advice}" if fault else ""
        return NotShown(prior.place or (fault.place if fault else model.model_block), message)
    if unclear := _may_read_outcome(model, comparison):
        return unclear
    found = _partly_improper(model, comparison) if prior.improper else _proper(model, comparison)
    defaults = priors_from_outcome(outcome_prior.RULE.name, comparison.models)
    if isinstance(found, Shown) and any(not each.undermines for each in defaults):
        return Shown(f"{found.sentence} brms set a shared prior from the outcome.")
    return found


def _is_like(model: LintedModel, other: LintedModel | None) -> bool:
    """Whether the log mass is near enough to the other model's, or to 0."""
    masses = [each.prior.mass for each in (model, other) if each and each.prior.mass]
    shift = abs(log_mass(model) - (log_mass(other) if other else 0))
    error = math.hypot(*(each.mcse or 0 for each in masses))
    is_noise = shift < NEGLIGIBLE + 3 * mass_error(model) + 3 * error
    return is_noise and shift + 2 * error <= _LARGEST_UNSEEN


def _proper(model: LintedModel, comparison: Comparison) -> Grounds:
    if _is_like(model, None):
        return Shown("Its mass is 1.")
    if not comparison.counts_constants:
        return Shown("It is proper, and a constant changes no simulation.")
    models, mass = comparison.models, log_mass(model)
    if (
        models[1:]
        and len(comparable(models)) == len(models)
        and all(_is_like(model, each) for each in models if each is not model)
    ):
        return Shown(f"Its log mass is {mass:.2f} in every model, which cancels.")
    if abs(mass) < 3 * mass_error(model):
        return _too_rough(model)
    place, advice = advice_for(model, None, mass, mass_error(model))
    unshared = ", and the other models were not shown to have the same" if models[1:] else ""
    message = f"The prior of {model.name} has log mass {mass:.2f}, not 0{unshared}. {advice}"
    return NotShown(place, message)


def _partly_improper(model: LintedModel, comparison: Comparison) -> Grounds:
    models = comparison.models
    names = model.prior.improper_parameters
    subject, place = listed([f"`{each}`" for each in names], 3), model.declaration_of(names[0])
    is_shared = all(each.improper == model.improper for each in models) and all(
        each.prior.same_role >= each.prior.improper.keys() for each in models[1:]
    )
    opening = f"The prior of {subject} in {model.name} is improper, and"
    if not (models[1:] and is_shared):
        message = f"{opening} was not shown to be the same in every model. Give it a proper prior."
        return NotShown(place, message)
    if len(comparable(models)) < len(models) or not all(
        _is_like(model, each) for each in models if each is not model
    ):
        message = f"{opening} the rest was not shown to have the same mass in every model."
        return NotShown(place, message)
    return Shown(f"It is improper in {subject}, alike in every model.")


def _too_rough(model: LintedModel) -> NotShown:
    message = (
        f"The log mass of the prior of {model.name}, {log_mass(model):.2f} ± "
        f"{mass_error(model):.2f}, is too rough to show that it is 0. Write its constraints as "
        "bounds, and its densities with Stan's own distributions."
    )
    return NotShown(model.model_block, message)


def _may_read_outcome(model: LintedModel, comparison: Comparison) -> NotShown | None:
    """Covers the hand-written likelihoods whose outcome the rule could not tell."""
    if outcome_prior.RULE.applies_to(model, comparison):
        return None
    for factor in model.factorisation.having("prior"):
        if used := sorted(factor.inputs & model.outcomes):
            message = (
                f"A prior of {model.name} depends on `{used[0]}`, which may be the outcome. Name "
                "the outcome with `--outcome`, or set the prior from other data."
            )
            return NotShown(factor.place, message)
    return None
