"""The rule that each prior integrates to 1."""

import math
from collections.abc import Iterator, Sequence

from bfcheck.lint.linted_model import NEGLIGIBLE, LintedModel
from bfcheck.lint.normalisers import missing_normalisers
from bfcheck.lint.rule import Comparison, Rule
from bfcheck.records.lint import Finding, Severity
from bfcheck.text import listed

_ERROR_MARGIN = 1.5
"""The reported Monte Carlo error is itself right only within this factor."""
_ERROR_FLOOR = 0.004


def mass_error(model: LintedModel) -> float:
    """Returns a cautious standard error of the log mass."""
    mass = model.prior.mass
    assert mass and mass.diagnostics
    fit = mass.diagnostics
    # Divergences that no hard edge explains mean that some of the prior went unexplored.
    unexplored = 0 if mass.zero_weight else 2 * fit.divergences / (fit.chains * fit.draws)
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
    if not is_relative and p_value_of(masses[best.name], mass_error(best)) <= level:
        yield _common_constant(best, masses[best.name], is_complete=len(measured) == len(models))
    for model in measured:
        shift = masses[model.name] - masses[best.name]
        if (p_value := p_value_of(shift, math.hypot(mass_error(model), mass_error(best)))) <= level:
            assert model.prior.mass
            measure = f"has log mass {masses[model.name]:.2f} ± {model.prior.mass.mcse:.3f}, not 0"
            if is_relative:
                measure = (
                    f"has a log mass {shift:+.2f} from that of {best.name}, the shared improper "
                    "part aside"
                )
            opening = (
                f"The prior of {model.name} {measure}, which moves its log BF over {best.name} "
                f"by {shift:+.2f}."
            )
            yield _with_advice(model, best, opening, "error", log_bf_shift=shift, p_value=p_value)


def _not_checked(model: LintedModel, models: Sequence[LintedModel]) -> Iterator[Finding]:
    why = model.prior.obstacle or "part of it is improper."
    message = f"The prior mass of {model.name} was not checked: {why}"
    if model.prior.did_not_settle:
        message += " Check that it is proper: a prior on only a sum or a difference is not."
    severity: Severity = "warning" if model.prior.did_not_settle else "note"
    yield model.finding("not_checked", severity, model.prior.place, message)
    # The source can still show a likely fault, though not prove it.
    problems = ({one.problem for one in missing_normalisers(each)} for each in models)
    shared, ambiguous = set.intersection(*problems), {each.place for each in model.terms.hidden}
    for missing in missing_normalisers(model):
        if missing.problem not in shared and model.declaration_of(missing.name) not in ambiguous:
            message = f"The prior of {model.name} may lack a constant. {missing.advice}"
            yield model.finding("prior_mass", "warning", missing.place, message)


def comparable(models: Sequence[LintedModel]) -> list[LintedModel]:
    """Returns the models with a mass. Relative masses count only if all omit the same parts."""
    measured = [each for each in models if each.prior.mass]
    if len({frozenset(each.prior.improper.items()) for each in measured}) > 1:
        return [each for each in measured if not each.prior.improper]
    return measured


def _common_constant(model: LintedModel, mass: float, *, is_complete: bool) -> Finding:
    opening = f"The prior of {model.name} has log mass {mass:.2f}, not 0."
    if is_complete:
        opening += " A constant that every model lacks cancels in the Bayes factor."
    else:
        opening += " That moves the Bayes factor unless the unchecked models lack the same."
    return _with_advice(model, None, opening, "note" if is_complete else "warning")


def _with_advice(
    model: LintedModel,
    baseline: LintedModel | None,
    opening: str,
    severity: Severity,
    **more: float,
) -> Finding:
    missing = missing_normalisers(model)
    shared = {each.name for each in missing_normalisers(baseline)} if baseline else set()
    missing = [each for each in missing if each.name not in shared] or missing
    if missing:
        fixes = " ".join(each.advice for each in missing[:4])
        place = missing[0].place
    else:
        priors = sorted(model.terms.having("prior"), key=lambda term: bool(term.variates))
        places = [model.terms.place(term) for term in priors]
        place = places[0] if places else model.model_block
        lines = listed(sorted({each.line for each in places})) if places else place.line
        fixes = f"Check the constants, bounds and Jacobians of the priors, on line {lines}."
    return model.finding("prior_mass", severity, place, f"{opening} {fixes}", **more)


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return any(model is each for each in comparable(comparison.models))


RULE = Rule("prior_mass", "prior mass", _findings, _applies_to)
