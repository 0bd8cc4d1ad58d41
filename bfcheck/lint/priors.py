"""The rule on the total mass of each prior."""

import math
from collections.abc import Iterator, Sequence

from scipy.special import ndtr

from bfcheck.lint.subject import NEGLIGIBLE, Subject
from bfcheck.lint.suspects import find_suspects
from bfcheck.records.lint import Finding, Severity
from bfcheck.text import listed

_ERROR_MARGIN = 1.5
"""The reported Monte Carlo error is itself right only within this factor."""
_ERROR_FLOOR = 0.004


def mass_error(subject: Subject) -> float:
    mass = subject.prior.mass
    assert mass and mass.diagnostics
    fit = mass.diagnostics
    # Divergences that no hard edge explains mean that some of the prior went unexplored.
    unexplored = 0 if mass.zero_weight else 2 * fit.divergences / (fit.chains * fit.draws)
    return math.hypot(_ERROR_MARGIN * (mass.mcse or 0), _ERROR_FLOOR + unexplored)


def p_value_of(difference: float, error: float) -> float:
    return 1.0 if abs(difference) < NEGLIGIBLE else float(2 * ndtr(-abs(difference) / error))


def prior_mass_findings(subjects: Sequence[Subject], level: float) -> Iterator[Finding]:
    measured = comparable(subjects)
    for subject in subjects:
        if all(subject is not each for each in measured):
            yield from _not_checked(subject, subjects)
    if not measured:
        return
    masses = {each.name: each.prior.mass.estimate for each in measured if each.prior.mass}
    is_relative = bool(measured[0].prior.improper)
    best = min(
        measured,
        key=lambda each: len(find_suspects(each)) if is_relative else abs(masses[each.name]),
    )
    level /= len(measured) * (len(measured) - 1) / 2 or 1
    if not is_relative and p_value_of(masses[best.name], mass_error(best)) <= level:
        yield _common_constant(best, masses[best.name], is_complete=len(measured) == len(subjects))
    for subject in measured:
        shift = masses[subject.name] - masses[best.name]
        if (
            p_value := p_value_of(shift, math.hypot(mass_error(subject), mass_error(best)))
        ) <= level:
            assert subject.prior.mass
            measure = (
                f"has log mass {masses[subject.name]:.2f} ± {subject.prior.mass.mcse:.3f}, not 0"
            )
            if is_relative:
                measure = (
                    f"has a log mass {shift:+.2f} from that of {best.name}, the shared improper "
                    "part aside"
                )
            opening = (
                f"The prior of {subject.name} {measure}, which moves its log BF over {best.name} "
                f"by {shift:+.2f}."
            )
            yield _with_suspects(
                subject, best, opening, "error", log_bf_shift=shift, p_value=p_value
            )


def _not_checked(subject: Subject, subjects: Sequence[Subject]) -> Iterator[Finding]:
    why = subject.prior.obstacle or "part of it is improper."
    message = f"The prior mass of {subject.name} was not checked: {why}"
    if subject.prior.did_not_settle:
        message += " Check that it is proper: a prior on only a sum or a difference is not."
    severity: Severity = "warning" if subject.prior.did_not_settle else "note"
    yield subject.finding("not_checked", severity, subject.prior.place, message)
    # The source can still show a likely fault, though not prove it.
    shared = set.intersection(*({one.problem for one in find_suspects(each)} for each in subjects))
    in_doubt = {doubt.place for doubt in subject.terms.hidden}
    for suspect in find_suspects(subject):
        if suspect.problem not in shared and subject.declaration_of(suspect.name) not in in_doubt:
            message = f"The prior of {subject.name} may lack a constant. {suspect.advice}"
            yield subject.finding("prior_mass", "warning", suspect.place, message)


def comparable(subjects: Sequence[Subject]) -> list[Subject]:
    """Those with a mass. Relative masses compare only if all leave out the same parts."""
    measured = [each for each in subjects if each.prior.mass]
    if len({frozenset(each.prior.improper.items()) for each in measured}) > 1:
        return [each for each in measured if not each.prior.improper]
    return measured


def _common_constant(subject: Subject, mass: float, *, is_complete: bool) -> Finding:
    opening = f"The prior of {subject.name} has log mass {mass:.2f}, not 0."
    if is_complete:
        return _with_suspects(
            subject,
            None,
            f"{opening} A constant that every model lacks cancels in the Bayes factor.",
            "note",
        )
    return _with_suspects(
        subject,
        None,
        f"{opening} That moves the Bayes factor unless the unchecked models lack the same.",
        "warning",
    )


def _with_suspects(
    subject: Subject, baseline: Subject | None, opening: str, severity: Severity, **more: float
) -> Finding:
    suspects = find_suspects(subject)
    shared = {each.name for each in find_suspects(baseline)} if baseline else set()
    suspects = [each for each in suspects if each.name not in shared] or suspects
    if suspects:
        fixes = " ".join(each.advice for each in suspects[:4])
        place = suspects[0].place
    else:
        priors = subject.terms.having("prior")
        places = [
            subject.terms.place(term)
            for term in sorted(priors, key=lambda term: bool(term.variates))
        ]
        place = places[0] if places else subject.model_block
        lines = listed(sorted({each.line for each in places})) if places else place.line
        fixes = f"Check the constants, bounds and Jacobians of the priors, on line {lines}."
    return subject.finding("prior_mass", severity, place, f"{opening} {fixes}", **more)
