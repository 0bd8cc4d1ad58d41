"""The methods paragraphs of `bf`, `sensitivity` and `design`.

One that is part of a supplement leaves out the models, which the supplement has described.
"""

from collections.abc import Iterable, Iterator

from bfcheck.base.text import assigned, counted, listed
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.design import LEVEL, POWER, DesignResult
from bfcheck.records.evidence import ROUTES, Route
from bfcheck.records.premise import having
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.records.setting import Setting
from bfcheck.report.methods.common import (
    ALL,
    estimation,
    input_files,
    models_and_priors,
    software,
)


def _ending(
    result: BayesFactorResult | SensitivityResult | DesignResult, setting: Setting
) -> list[str]:
    source = setting.provenance
    if result.is_in_doubt if isinstance(result, BayesFactorResult) else result.warnings:
        outcome = (
            "The checks gave warnings, which this report lists, so the result cannot be trusted."
        )
    elif having("assumed", result.premises):
        outcome = "No other check put the result in doubt."
    elif source.estimator in ("function", "command") and not result.premises:
        return [software(source)]
    elif result.notes:
        outcome = "No check put the result in doubt. The notes name any that could not be made."
    else:
        outcome = "No check put the result in doubt."
    return [outcome, software(source)]


def but_with(differences: list[str]) -> str:
    return f", but with {listed(differences)}" if differences else ""


def bayes_factor_methods(result: BayesFactorResult) -> str:
    if not (setting := result.setting):
        return ""
    sentences = [
        *models_and_priors(setting),
        *estimation(setting, result.premises),
        *_diagnostics(result),
    ]
    if audit := result.audit:
        caveat = but_with(audit.differences)
        sentences.append(
            "The computation was audited by simulation-based calibration (Schad et al., 2023) on "
            f"{counted(audit.simulations, 'data set')}{caveat}, with the verdict “{audit.verdict}”."
        )
        if assumed := having("assumed", audit.premises):
            sentences.append(f"That audit took {assumed} on trust.")
    else:
        sentences.append("The computation was not audited on simulated data.")
    return " ".join([*sentences, *_ending(result, setting), input_files(setting.provenance)])


def _diagnostics(result: BayesFactorResult) -> Iterator[str]:
    evidence = result.log_evidence
    if fits := [each.diagnostics for each in evidence.values() if each.diagnostics]:
        yield (
            f"The largest R-hat was {max(each.rhat for each in fits):.3f}, the smallest effective "
            f"sample size was {min(each.ess for each in fits):,.0f}, and "
            f"{counted(sum(each.divergences for each in fits), 'transition')} diverged."
        )
    for name, each in evidence.items():
        if size := each.particles:
            yield f"The model {name} had {size.runs} runs of {size.particles:,} particles."
    if weighed := {name: each.weights for name, each in evidence.items() if each.weights}:
        least = min(weighed.values(), key=lambda each: each.effective)
        yield (
            f"The evidence of {_among(list(weighed), result)} came from importance sampling, with "
            f"{counted(max(each.effects for each in weighed.values()), 'normal effect')} at most "
            f"integrated out in the proposal. The fewest effective draws were "
            f"{least.effective:,.0f} of {least.draws:,}."
        )
    agreeing: dict[Route, list[str]] = {}
    for name, each in evidence.items():
        if (check := each.cross_check) and check.outcome == "agrees":
            agreeing.setdefault(check.by, []).append(name)
    for route, names in agreeing.items():
        cited = " (Del Moral, Doucet and Jasra, 2006)" if route == "smc" else ""
        yield f"The evidence of {_among(names, result)} was confirmed by {ROUTES[route]}{cited}."


def _among(names: list[str], result: BayesFactorResult) -> str:
    return "every model" if names == result.models else listed(names, ALL)


def sensitivity_methods(result: SensitivityResult, *, is_part: bool) -> str:
    sentences = [] if is_part else list(models_and_priors(result.setting))
    for curve in result.curves:
        values, where = _numbers(x.value for x in curve.points), listed(curve.models, ALL)
        where = "every model that has it" if result.setting.has_hypotheses else where
        sentences.append(
            f"We multiplied the scale of the prior of `{curve.name}` in {where} by {values}."
            if curve.varies == "scale"
            else f"We set `{curve.name}` in {where} to {values}."
        )
    sentences.append(
        "All else stayed as it was, and the Bayes factors were computed anew each time."
    )
    if any(curve.varies == "scale" for curve in result.curves):
        sentences.append("Any truncated prior was normalised at each scale.")
    sentences += estimation(result.setting, result.premises)
    return " ".join([*sentences, *_ending(result, result.setting)])


def design_methods(result: DesignResult, *, is_part: bool) -> str:
    first, setting = result.designs[0], result.setting
    sentences = [] if is_part else list(models_and_priors(setting, "The given design had"))
    each = next(iter(first.by_true_model.values())).simulations
    tried = [
        f"`{name}` = {_numbers(dict.fromkeys(x.values[name] for x in result.designs))}"
        for name in first.values
    ]
    designs = f" for {'; '.join(tried)}" if tried else ""
    sentences.append(
        "In a Bayes factor design analysis (Schönbrodt and Wagenmakers, 2018), we simulated "
        f"{counted(each, 'data set')} from each model{designs}."
    )
    sentences += [*true_value_sentences(result), *result.simulated, evidence_rule(result)]
    failed = sum(x.failed for point in result.designs for x in point.by_true_model.values())
    sentences.append(
        f"Chances have {LEVEL:.0%} Clopper–Pearson intervals, "
        + (
            f"widened to allow for {counted(failed, 'failed simulation')}."
            if failed
            else "and no simulation failed."
        )
    )
    if flagged := sum(x.flagged for point in result.designs for x in point.by_true_model.values()):
        sentences.append(f"In {counted(flagged, 'simulation')}, a fit had poor diagnostics.")
    if any(each.estimate for each in result.needed):
        sentences.append(
            f"The size for a chance of {POWER:.0%} was interpolated, in log odds against log size."
        )
    sentences += estimation(setting, result.premises)
    if result.finest_mcse:
        sentences.append(
            "Where a Bayes factor lay near the threshold, the fits were made more precise, down to "
            f"an error of {result.finest_mcse:g}."
        )
    return " ".join([*sentences, *_ending(result, setting)])


def true_value_sentences(result: DesignResult) -> Iterator[str]:
    fixed, held = (
        "; ".join(f"{assigned(values)} under {model}" for model, values in each.items())
        for each in (result.fixed, result.held)
    )
    if fixed:
        yield f"True values were set to {fixed}."
    if held:
        yield f"Parameters with improper priors were held at their posterior medians: {held}."


def evidence_rule(result: DesignResult) -> str:
    is_pair = len(result.models) == 2 or result.setting.is_by_pairs
    one, rival = ("the other", "the other") if is_pair else ("every other", "some other")
    return (
        f"Evidence is correct if the true model has a Bayes factor of {result.threshold:g} or more "
        f"over {one}, misleading if {rival} has that over the true one, and else undecided."
    )


def _numbers(values: Iterable[float]) -> str:
    return listed([f"{each:.10g}" for each in values], ALL)
