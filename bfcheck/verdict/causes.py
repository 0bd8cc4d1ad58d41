"""The likely causes of a failed audit, best supported first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bfcheck.checks.dap import pair
from bfcheck.checks.ranks import MODEL_INDEX
from bfcheck.records.evidence import ESS_LIMIT, MCSE_LIMIT, RHAT_LIMIT
from bfcheck.records.lint import Finding, LintResult
from bfcheck.records.result import Check
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.records.study import Study
from bfcheck.stats.bias import calibration_slope
from bfcheck.text import counted, listed
from bfcheck.verdict.budget import decided_checks
from bfcheck.verdict.outcome import describe_bias

_RULE_ORDER = (
    "flat_prior",
    "outcome_prior",
    "outcome_scale",
    "prior_mass",
    "dropped_constants",
    "simulator_density",
)
_CLEAR_SLOPE = 3.0
"""Standard errors from 1."""
_SUSPECT_LEVEL = 0.01


@dataclass(frozen=True)
class Case:
    study: Study
    checks: Sequence[Check]
    alpha: float
    lint: LintResult | None = None
    rejection_loop: str | None = None
    """Where the simulator loops until it likes its data, as `file:line`."""

    def failed(self, *names: str) -> list[Check]:
        return [check for check in self.checks if not check.passed and check.name in names]


def likely_causes(case: Case) -> list[str]:
    from_lint = list(_lint_causes(case))
    if not case.failed(
        "bias", "dap_gaffke", "miscalibration", "brier", "worst_miss", "ecdf", "witness"
    ):
        return from_lint
    posteriors, slopes = _posterior_causes(case), _slope_causes(case)
    errors = case.lint.errors if case.lint else []
    # Any other fault in a model also shows as a bias, which would only mislead.
    explained = {*posteriors, *slopes, *(finding.model for finding in errors)}
    from_study = [
        *posteriors.values(),
        *(text for model, text in slopes.items() if not _involves(case, model, {*posteriors})),
        *_bias_causes(case, explained),
    ]
    warnings = list(_warning_causes(case))
    if explained or _has_poor_fits(case.study):
        causes = [*from_lint, *warnings, *from_study]
    else:
        causes = [*from_study, *warnings]
    return causes or list(_remaining_causes(case))


def _involves(case: Case, model: str, faulty: set[str]) -> bool:
    """Whether the log BF of this model over the reference rests on a faulty one."""
    return bool({model, case.study.design.models[0]} & faulty)


def _has_poor_fits(study: Study) -> bool:
    """Rather than a few divergences in each, which seldom move the evidence."""
    fits = {name: values[study.flagged] for name, values in study.fits.items()}
    return bool(study.flagged.any()) and bool(
        np.mean(
            (
                (fits["rhat"] > RHAT_LIMIT)
                | (fits["ess"] < ESS_LIMIT)
                | (fits["mcse"] > MCSE_LIMIT)
            ).any(axis=1)
        )
        > 0.5
        or study.flagged.sum() <= study.completed.sum() / 2
    )


def _lint_causes(case: Case) -> Iterator[str]:
    named: list[Finding] = []
    for finding in sorted(
        case.lint.errors if case.lint else [], key=lambda each: _RULE_ORDER.index(each.rule)
    ):
        shift = finding.log_bf_shift
        if shift and any(
            each.model == finding.model and abs((each.log_bf_shift or 0) - shift) < 0.05
            for each in named
        ):
            continue  # The same constant, measured a second way.
        named.append(finding)
        yield f"{finding.file}:{finding.line}: {finding.message}{_match_with_bias(case, finding)}"


def _match_with_bias(case: Case, finding: Finding) -> str:
    for check in case.failed("bias") if finding.log_bf_shift else []:
        sign = {check.subject: 1, case.study.design.models[0]: -1}.get(finding.model, 0)
        if (
            sign
            and check.interval
            and check.interval.low <= sign * (finding.log_bf_shift or 0) <= check.interval.high
        ):
            return (
                f" This matches the constant bias of {check.interval.estimate:+.2f} in the "
                "simulations."
            )
    return ""


def _smallest_ratio(checks: Sequence[Check]) -> float:
    """Under 1 where some check fails."""
    return min(
        (check.p_value / check.level for check in checks if check.name != "dap_t"), default=np.inf
    )


def _warning_causes(case: Case) -> Iterator[str]:
    study = case.study
    flagged = study.flagged
    if not flagged.any():
        return
    count, total = int(flagged.sum()), int(study.completed.sum())
    remedy = (
        "Raise `sampler.warmup`, `draws` or `adapt_delta`, or reparametrise; `bfcheck replay` "
        "shows one such fit."
    )
    example = f"simulation {int(flagged.argmax()) + 1}"
    if _is_confined(case):
        failing = sum(not check.passed for check in case.checks if check.family != "density")
        yield (
            f"The trouble is confined to fits with warnings, such as {example}: with those "
            f"{count} simulations, {counted(failing, 'check')} failed, and without them the other "
            f"{total - count} pass every check. {remedy}"
        )
    elif count > total / 2:
        yield (
            f"Too few draws, or chains that do not mix: {count} of {total} simulations have fits "
            f"with warnings, such as {example}, so their log BFs may be noisy or biased. {remedy}"
        )


def _is_confined(case: Case) -> bool:
    """Fewer simulations alone would also pass, so as few flagged ones must fail by themselves."""
    study = case.study
    clean = study.completed & ~study.flagged
    as_few = study.flagged & (study.flagged.cumsum() <= clean.sum())
    without, among = (decided_checks(study.keeping(rows), case.alpha) for rows in (clean, as_few))
    return _smallest_ratio(without) > 1 >= _smallest_ratio(among)


def _posterior_causes(case: Case) -> dict[str, str]:
    """By model. The audit has failed already, so naming a suspect takes less than failing it."""
    own = [check for check in case.checks if check.name == "ecdf" and check.model]
    by_model: dict[str, dict[str, None]] = {}
    for check in sorted(own, key=lambda check: check.p_value):
        if not check.passed or check.p_value * len(own) < _SUSPECT_LEVEL:
            by_model.setdefault(str(check.model), {})[str(check.variable)] = None
    causes = {}
    for model, variables in by_model.items():
        shown = [f"`{name}`" for name in variables if name != JOINT_DENSITY]
        loop = (
            f" If the loop at {case.rejection_loop} redraws data, use `accept` instead."
            if case.rejection_loop
            else ""
        )
        causes[model] = (
            f"The posterior of {model} is at fault: on its own simulations the ranks of "
            f"{listed(shown) or 'the joint log density'} are not uniform. Check that its priors "
            f"and likelihood are the simulator's, and that it uses all the data.{loop}"
        )
    return causes


def _slope_causes(case: Case) -> dict[str, str]:
    """By the model that is to blame."""
    study = case.study
    revealed, names = study.revealing_failures(), study.design.models
    # Beside a bias, which explains the failure, it takes more to call any log BFs noisy.
    has_bias = any(each.name == "bias" and each.p_value < _SUSPECT_LEVEL for each in case.checks)
    is_only_suspect = case.failed("miscalibration", "brier") and not has_bias
    slopes = {}
    for model in range(1, len(names)):
        if (fitted := calibration_slope(*pair(revealed, model)[:2])) is None:
            continue
        if _distance(fitted) >= (2 if is_only_suspect else _CLEAR_SLOPE):
            slopes[model] = fitted
    if len(slopes) == len(names) - 1 > 1 and _others_agree(revealed):
        subject = f"The log evidence of {names[0]} is at fault. The log BFs over it"
        return {names[0]: _describe_slope(study, 1, subject, *slopes[1])}
    return {
        names[model]: _describe_slope(
            study, model, f"The log BFs of {names[model]} over {names[0]}", *slopes[model]
        )
        for model in sorted(slopes, key=lambda model: -_distance(slopes[model]))
    }


def _distance(fitted: tuple[float, float]) -> float:
    return abs(fitted[0] - 1) / fitted[1]


def _others_agree(study: Study) -> bool:
    """Whether the second and third models are calibrated against each other."""
    rows = np.isin(study.true_model, (1, 2)) & np.isfinite(study.log_evidence[:, 1:3]).all(axis=1)
    log_bf = study.log_evidence[rows, 2] - study.log_evidence[rows, 1]
    fitted = calibration_slope(log_bf, study.true_model[rows] == 2)
    return fitted is not None and _distance(fitted) < _CLEAR_SLOPE


def _describe_slope(study: Study, model: int, subject: str, slope: float, error: float) -> str:
    measured = f"their calibration slope is {slope:.2f} ± {error:.2f}, not 1"
    if slope < -2 * error:
        return f"{subject} point the wrong way: {measured}. Check which model is the numerator."
    if slope > 1:
        return (
            f"{subject} are underconfident: {measured}. Check for base-10 logs or a tempered "
            "likelihood."
        )
    return f"{subject} are noisy or overconfident: {measured}{_beside_reported_error(study, model)}"


def _beside_reported_error(study: Study, model: int) -> str:
    errors = (
        np.hypot(*study.fits["mcse"][study.completed][:, [0, model]].T)
        if study.fits
        else np.array(np.nan)
    )
    if np.isnan(errors).any():
        return ". Check for Monte Carlo error, a rough approximation, or data counted twice."
    typical = float(np.sqrt(np.mean(errors**2)))
    advice = (
        "so take more draws"
        if typical > 0.3
        else "too small to explain it, so check for data counted twice or missed modes"
    )
    return f", and the reported Monte Carlo error is {typical:.2f}, {advice}."


def _bias_causes(case: Case, explained: set[str]) -> Iterator[str]:
    names = case.study.design.models
    biases = [check for check in case.checks if check.name == "bias" and check.interval]
    # Where nothing else explains a failed calibration, a bias need not have failed by itself.
    is_only_suspect = not (explained or case.failed("bias")) and case.failed(
        "dap_gaffke", "miscalibration", "brier"
    )
    shown = [
        check
        for check in biases
        if check.statistic
        and (not check.passed or (is_only_suspect and check.p_value < case.alpha))
        and not _involves(case, check.subject, explained)
    ]
    if not shown:
        return
    if case.rejection_loop:
        yield (
            "The simulator may do its own rejection within a model (the loop at "
            f"{case.rejection_loop}), which shifts the correct log BF by a constant. Move the "
            "rule into `accept`."
        )
    advice = "Look for a missing normalising constant"
    if case.lint and _has_equal_masses(case.lint):
        advice = "The priors are normalised alike, so look for a constant missing from a likelihood"
    advice += ", or a simulator that differs from the model or rejects data sets by itself."
    overlap = max(each.interval.low for each in biases if each.interval) <= min(
        each.interval.high for each in biases if each.interval
    )
    if len(names) > 2 and len(shown) == len(biases) and overlap:
        size = -float(np.mean([check.statistic for check in biases]))
        yield (
            f"A constant bias: the log evidence of {names[0]} is off by {size:+.2f} against "
            f"every other model. {advice}"
        )
        return
    for check in sorted(shown, key=lambda check: check.p_value):
        sentence = describe_bias(case.study, check)
        yield f"A constant bias: t{sentence[1:]} {advice}"


def _has_equal_masses(lint: LintResult) -> bool:
    return all("prior_mass" in rules for rules in lint.checked.values())


def _remaining_causes(case: Case) -> Iterator[str]:
    seers = [
        f"the ranks of `{check.variable}`"
        for check in case.failed("ecdf")
        if check.variable not in (MODEL_INDEX, JOINT_DENSITY)
    ]
    seers += ["the witness"] * bool(case.failed("witness"))
    if case.failed("worst_miss"):
        study = case.study
        rows = np.flatnonzero(study.completed)
        worst = rows[study.log_posterior()[np.arange(rows.size), study.true_model[rows]].argmin()]
        yield (
            f"A few Bayes factors are far off: simulation {worst + 1} all but rules out its true "
            "model. Check for a missed mode, or an overflow."
        )
    elif seers and not case.failed("miscalibration", "brier", "dap_gaffke"):
        yield (
            "The Bayes factors are calibrated but ignore part of the data, as "
            f"{listed(list(dict.fromkeys(seers)))} can see. Check that every observation, and "
            "not only a summary, is used."
        )
    else:
        yield (
            "The model probabilities are miscalibrated, though not by one constant or slope. "
            "Compare each model with its simulator; the reliability curve shows where they part."
        )
