"""The rule that each prior integrates to 1."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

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
    if not measured:
        return
    masses = {each.name: each.prior.mass.estimate for each in measured if each.prior.mass}
    is_relative = bool(measured[0].prior.improper)
    best = min(
        measured,
        key=lambda each: len(missing_normalisers(each)) if is_relative else abs(masses[each.name]),
    )
    level /= len(measured) * (len(measured) - 1) / 2 or 1
    if (
        not is_relative
        and len(measured) == len(models) > 1
        and (fix := advice_on_mass(best, level))
    ):
        yield _common_constant(best, *fix)
    for model in measured:
        if finding := _drifting(model, best, level):
            yield finding
            continue
        shift = masses[model.name] - masses[best.name]
        if (p_value := p_value_of(shift, math.hypot(mass_error(model), mass_error(best)))) <= level:
            assert model.prior.mass
            expected = (
                f"against {masses[best.name]:.2f} for {best.name}"
                if abs(masses[best.name]) >= NEGLIGIBLE
                else "not 0"
            )
            spread = f" ± {model.prior.mass.mcse:.3f}" if model.prior.mass.mcse else ""
            measure = f"has log mass {masses[model.name]:.2f}{spread}, {expected}"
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


def _drifting(model: LintedModel, best: LintedModel, level: float) -> Finding | None:
    """Finds a mass that varies with an improper parameter otherwise than in the other model."""
    ours, theirs = model.prior.drifts, best.prior.drifts
    error = 2 * math.hypot(mass_error(model), mass_error(best))
    for name in sorted(ours.keys() | theirs.keys()):
        changes = np.subtract(ours.get(name, 0), theirs.get(name, 0))
        if p_value_of(np.abs(changes).max(), error) <= level:
            missing = missing_normalisers(model)
            message = (
                f"The mass of the prior of {model.name} varies with `{name}` otherwise than that "
                f"of {best.name}, so the models do not share its improper prior, and the Bayes "
                f"factor is arbitrary. Normalise each prior that depends on `{name}`, and give "
                f"`{name}` the same prior in every model."
            )
            place = missing[0].place if missing else None
            return model.finding(RULE.name, "error", place, message, changes_shape=True)
    return None


def log_mass(model: LintedModel) -> float:
    assert model.prior.mass
    return model.prior.mass.estimate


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


def _common_constant(model: LintedModel, place: Place, advice: str) -> Finding:
    opening = f"The prior of {model.name} has log mass {log_mass(model):.2f}, not 0"
    effect = (
        "A constant that every model lacks cancels in the Bayes factor, but each log evidence is "
        "off by it. Mend it in every model or in none."
    )
    return model.finding(RULE.name, "note", place, f"{opening}. {effect} {advice}")


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return any(model is each for each in comparable(comparison.models))


RULE = Rule("prior_mass", "prior mass", "prior", _findings, _applies_to)
