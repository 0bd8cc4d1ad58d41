"""The rule that each prior integrates to 1."""

import math
from collections.abc import Iterator, Sequence

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.normalisers import advice_for, missing_normalisers, own_shape_faults
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding
from bfcheck.stan.language.program import Place

_ERROR_MARGIN = 1.5
"""The reported Monte Carlo error is itself right only within this factor."""
_ERROR_FLOOR = 0.004


def mass_error(model: LintedModel) -> float:
    """Returns a cautious standard error of the log mass."""
    mass = model.prior.mass
    assert mass
    fit = mass.diagnostics
    # Divergences that no hard edge explains mean that some of the prior went unexplored.
    unexplored = (
        2 * fit.divergences / (fit.chains * fit.draws) if fit and not mass.zero_weight else 0
    )
    return math.hypot(_ERROR_MARGIN * (mass.mcse or 0), _ERROR_FLOOR + unexplored)


def p_value_of(difference: float, error: float) -> float:
    return (
        1.0 if abs(difference) < NEGLIGIBLE else math.erfc(abs(difference) / error / math.sqrt(2))
    )


def _findings(comparison: Comparison) -> Iterator[Finding]:
    models, level = comparison.models, comparison.level
    measured = comparable(models)
    for model in models:
        if all(model is not each for each in measured):
            yield from _not_checked(model, models)
    if not measured:
        return
    masses = {each.name: each.prior.mass.estimate for each in measured if each.prior.mass}
    is_relative = bool(measured[0].prior.improper)
    best = min(
        measured,
        key=lambda each: len(missing_normalisers(each)) if is_relative else abs(masses[each.name]),
    )
    level /= len(measured) * (len(measured) - 1) / 2 or 1
    if not is_relative and (fix := advice_on_mass(best, level)):
        yield _common_constant(best, *fix, models, is_complete=len(measured) == len(models))
    for model in measured:
        shift = masses[model.name] - masses[best.name]
        if (p_value := p_value_of(shift, math.hypot(mass_error(model), mass_error(best)))) <= level:
            assert model.prior.mass
            expected = (
                f"against {masses[best.name]:.2f} for {best.name}"
                if abs(masses[best.name]) >= NEGLIGIBLE
                else "not 0"
            )
            measure = (
                f"has log mass {masses[model.name]:.2f} ± {model.prior.mass.mcse:.3f}, {expected}"
            )
            if is_relative:
                measure = (
                    f"has a log mass {shift:+.2f} from that of {best.name}, the shared improper "
                    "part aside"
                )
            opening = (
                f"The prior of {model.name} {measure}, which moves its log BF over {best.name} "
                f"by {shift:+.2f}."
            )
            place, advice = advice_for(model, best, shift, mass_error(model))
            if not (
                model.has_certain_prior
                and (best.has_certain_prior or abs(masses[best.name]) < NEGLIGIBLE)
            ):
                caveat = "Some of its terms could belong to the prior or to the likelihood."
                yield model.doubt(RULE.name, place, f"{opening} {caveat} {advice}")
                continue
            has_mixture = any(each.is_mixture for each in model.factorisation.having("prior"))
            if has_mixture and shift < 0 and not missing_normalisers(model):
                caveat = "The sampler may only have missed a distant part of its mixture."
                yield model.doubt(RULE.name, place, f"{opening} {caveat} {advice}")
                continue
            error = math.hypot(
                *(each.prior.mass.mcse or 0 for each in (model, best) if each.prior.mass)
            )
            measured_as = {
                "log_bf_shift": shift,
                "shift_mcse": error,
                "p_value": p_value,
                "changes_shape": bool(own_shape_faults(model, best)),
            }
            yield model.finding(RULE.name, "error", place, f"{opening} {advice}", **measured_as)


def _not_checked(model: LintedModel, models: Sequence[LintedModel]) -> Iterator[Finding]:
    why = model.prior.obstacle or "part of it is improper."
    message = f"The prior mass of {model.name} was not checked: {why}"
    is_own = any(model.unusual_priors - each.unusual_priors for each in models)
    if model.prior.did_not_settle and is_own:
        message += (
            " It may be improper or lack a constant, and the Bayes factor would then be wrong."
        )
        yield model.doubt(RULE.name, model.prior.place, message)
    else:
        yield model.finding("not_checked", "note", model.prior.place, message)
    # The source can still show a likely fault, though not prove it.
    for other in models:
        if faults := own_shape_faults(model, other):
            place, advice = faults[0].place, faults[0].advice
            yield model.doubt(RULE.name, place, f"The prior of {model.name} may be wrong. {advice}")
            break
    problems = ({one.problem for one in missing_normalisers(each)} for each in models)
    shared, ambiguous = (
        set.intersection(*problems),
        {each.place for each in model.factorisation.hidden_likelihood},
    )
    for missing in missing_normalisers(model):
        if missing.problem not in shared and model.declaration_of(missing.name) not in ambiguous:
            message = f"The prior of {model.name} may lack a constant. {missing.advice}"
            yield model.doubt(RULE.name, missing.place, message)


def comparable(models: Sequence[LintedModel]) -> list[LintedModel]:
    """Returns the models with a mass. Relative masses count only if all omit the same parts."""
    measured = [each for each in models if each.prior.mass]
    if len({frozenset(each.improper.items()) for each in measured}) > 1:
        return [each for each in measured if not each.prior.improper]
    return measured


def advice_on_mass(model: LintedModel, level: float) -> tuple[Place, str] | None:
    """Returns where and how to mend the prior, if its log mass is clearly not 0."""
    mass = model.prior.mass
    if not mass or p_value_of(mass.estimate, mass_error(model)) > level:
        return None
    return advice_for(model, None, mass.estimate, mass_error(model))


def _common_constant(
    model: LintedModel,
    place: Place,
    advice: str,
    models: Sequence[LintedModel],
    *,
    is_complete: bool,
) -> Finding:
    assert model.prior.mass
    opening = f"The prior of {model.name} has log mass {model.prior.mass.estimate:.2f}, not 0."
    if is_complete:
        effect = (
            "A constant that every model lacks cancels in the Bayes factor, but each log "
            "evidence is off by it. Mend it in every model or in none."
        )
        return model.finding(RULE.name, "note", place, f"{opening} {effect} {advice}")
    effect = "That moves the Bayes factor unless the unchecked models lack the same."
    problems = [{each.problem for each in missing_normalisers(one)} for one in models]
    if problems[0] and all(each == problems[0] for each in problems):
        return model.finding(RULE.name, "warning", place, f"{opening} {effect} {advice}")
    return model.doubt(RULE.name, place, f"{opening} {effect} {advice}")


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return any(model is each for each in comparable(comparison.models))


RULE = Rule("prior_mass", "prior mass", "prior", _findings, _applies_to)
