"""The steps of a sensitivity analysis: choose what to vary, estimate, conclude and store."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bfcheck.base import cache, limits
from bfcheck.base.arrays import Data
from bfcheck.base.disk import require_writable
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed, unique
from bfcheck.inputs.assignments import Number, OptionValues
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.observed import checked_observations
from bfcheck.parallel.pool import Pool
from bfcheck.records.premise import worst_of
from bfcheck.records.sensitivity import Point, SensitivityCurve, SensitivityResult
from bfcheck.records.wording import no_effect_text
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.stan.language.data import GIVE_OBSERVED
from bfcheck.store.analyses import data_hashes, simulator_of, store_analysis
from bfcheck.store.analysis_file import Analysis
from bfcheck.verdict.robustness import conclude
from bfcheck.workflows.audit.preparation import declared_design
from bfcheck.workflows.bf.comparing import (
    inclusion_bayes_factors,
    log_bayes_factors,
    remarks_on,
    term_bayes_factors,
)
from bfcheck.workflows.bf.estimating import check_mcse
from bfcheck.workflows.provenance import observed_provenance
from bfcheck.workflows.remedies import remedies
from bfcheck.workflows.sensitivity.choosing import (
    Chosen,
    default_priors,
    is_varied,
    named_priors,
    tested_priors,
)
from bfcheck.workflows.sensitivity.estimating import estimate_points
from bfcheck.workflows.sensitivity.variants import (
    PlannedCurve,
    PlannedPoint,
    Variant,
    data_curve,
    scale_curve,
)
from bfcheck.workflows.setting import priors_in, setting_of

_SCALES = (0.25, 0.5, 1, 2, 4)
_UNVARIED = (
    "The Bayes factor depends most on the prior of what is tested, and that of {} was not varied. "
    "Name it with `--prior`, or have it read its width from the data and use `--vary`."
)


def sensitivity_analysis(
    audit: Audit,
    observed: Data,
    pool: Pool,
    folder: Path,
    *,
    priors: Sequence[str] = (),
    scales: Sequence[Number] = (),
    varied: Sequence[OptionValues] = (),
    threshold: float = 3,
    mcse: float | None = None,
) -> SensitivityResult:
    check_mcse(audit, mcse)
    if (options := audit.spec.estimator).needs_programs and not options.uses_densities:
        why = f"nothing would confirm `{options.method}` at the points of a curve"
        raise InputError(why, audit.file, fix="Use the default estimator.")
    if audit.stan_models:
        Workers(pool, audit).check_models()
    observed, data_warnings, data_notes = checked_observations(audit, observed)
    plan = replace(Plan.of(audit), models=tuple(each.given(observed) for each in audit.models))
    given = [Variant(each) for each in plan.models]
    planned, choice_notes, unvaried = _curves(plan, given, priors, scales, varied)
    points = [point for curve in planned for point in curve.points]
    if plan.has_all_data and not any(each.is_as_given for each in points):
        points.append(PlannedPoint(1, given, is_as_given=True))
    require_writable(folder)
    estimated = estimate_points(Workers(pool, plan), [each.variants for each in points], mcse)
    design, remarks = declared_design(plan), [remarks_on(audit, *each) for each in estimated]
    found = [
        Point(
            value=point.value,
            is_as_given=point.is_as_given,
            prior=point.prior,
            log_bf=(log_bf := log_bayes_factors(estimate, design)),
            terms=term_bayes_factors(log_bf, audit),
            inclusion=inclusion_bayes_factors(estimate, audit),
            warnings=[*said.warnings, *data_warnings],
            notes=said.notes,
        )
        for point, (estimate, _), said in zip(points, estimated, remarks, strict=True)
    ]
    as_given, remaining, curves = next((x for x in found if x.is_as_given), None), iter(found), []
    for name, varies, models, own in planned:
        names = [audit.names[at] for at in models]
        model, results = None if names[1:] else names[0], list(islice(remaining, len(own)))
        if not plan.estimator.uses_densities:
            results = _marked_if_flat(name, results)
        curves.append(
            SensitivityCurve(model=model, models=names, name=name, varies=varies, points=results)
        )
    holds, conclusion = conclude(curves, as_given, audit.names[0], threshold, unvaried)
    warnings = unique(x.warnings for x in [*(x for y in curves for x in y.points), *found])
    if unvaried and holds is None:
        warnings.append(_UNVARIED.format(listed([f"`{each}`" for each in unvaried])))
    evidence = (dict(zip(audit.names, x.estimate.evidence, strict=True)) for x in estimated)
    result = SensitivityResult(
        name=audit.name,
        estimator=plan.estimator.method,
        models=audit.names,
        curves=curves,
        as_given=as_given,
        threshold=threshold,
        holds=holds,
        conclusion=conclusion,
        premises=worst_of(x for each in remarks for x in each.premises),
        warnings=warnings,
        remedies=unique(map(remedies, evidence)),
        cautions=unique(each.lint.cautions for each in estimated),
        notes=unique(
            [
                audit.source_notes,
                data_notes,
                choice_notes,
                *(x.notes for y in curves for x in y.points),
            ]
        ),
        setting=setting_of(audit, observed, observed_provenance(plan, mcse)),
    )
    simulator = simulator_of(audit) if plan.estimator.is_trained else ""
    analysis = Analysis(data=data_hashes(audit, observed), simulator=simulator, sensitivity=result)
    store_analysis(folder, audit, analysis, [(each.models, each.name) for each in curves])
    cache.prune()
    return result


def _marked_if_flat(name: str, points: list[Point]) -> list[Point]:
    """On a curve that is flat to the last digit, any conclusion would hold."""
    first, *others = ([x.estimate for x in point.log_bf.values()] for point in points)
    if not others or any(each != first for each in others):
        return points
    warning = no_effect_text(name, "your code")
    return [x.model_copy(update={"warnings": [*x.warnings, warning]}) for x in points]


def _curves(
    plan: Plan,
    given: list[Variant],
    names: Sequence[str],
    scales: Sequence[Number],
    varied: Sequence[OptionValues],
) -> tuple[list[PlannedCurve], list[str], list[str]]:
    """Also returns notes on the choice of priors, and the tested effects that no curve varies."""
    audit, notes, chosen = plan.audit, list[str](), list[Chosen]()
    # The models of hypotheses follow the first one.
    priors = priors_in(plan, {})[: 1 if audit.spec.makes_models else None]
    curves = [data_curve(each, plan, given) for each in varied]
    if names or scales or not varied:
        if scales and not 1e-6 <= scales[0] <= scales[-1] <= 1e6:
            why = "`--scales` takes factors between 1e-6 and 1e6, with a point as the decimal sign"
            raise InputError(why, fix="For example: --scales 0.5,1,2")
        if not plan.estimator.uses_densities:
            method = plan.estimator.method
            why = f"the estimator `{method}` does not read its priors from Stan programs"
            fix = "Have your code read the prior's scale from the data, and use `--vary`."
            raise InputError(why, audit.file, fix=fix)
        for each in priors:
            each.model.conform(each.data, GIVE_OBSERVED)
        chosen, notes = (
            named_priors(names, audit, priors) if names else default_priors(audit, priors)
        )
        curves[:0] = [scale_curve(each, scales or _SCALES, priors, given) for each in chosen]
    if (count := sum(len(each.points) for each in curves)) > limits.VARIANTS:
        why = f"the curves have {count:,} points, past the limit of {limits.VARIANTS}"
        raise InputError(why, audit.file, fix="Pick priors with `--prior`, or give fewer values.")
    if not plan.estimator.uses_densities:
        return curves, notes, []
    data, tested = [each.variable for each in varied], tested_priors(audit, priors)
    if audit.spec.makes_models:  # Each element may have a Bayes factor of its own.
        tested = [Chosen(priors[0].label(x), {0: [x]}) for each in tested for x in each.parts[0]]
    unvaried = [each.name for each in tested if not is_varied(each, chosen, data, priors)]
    # A user who picks one of the effects in which two models differ asks about that one.
    is_picked = (names or varied) and not audit.spec.makes_models and len(unvaried) < len(tested)
    return curves, notes, [] if is_picked else unvaried
