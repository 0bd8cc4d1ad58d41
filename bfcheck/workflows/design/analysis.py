"""The steps of a design analysis: set up each design, lint, simulate, count and store."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bfcheck.base import cache
from bfcheck.base.errors import InputError
from bfcheck.base.text import assigned, unique
from bfcheck.estimators.classifier import RELIABLE_LOG_BF
from bfcheck.estimators.refining import FINEST_MCSE
from bfcheck.inputs.assignments import OptionValues
from bfcheck.inputs.audit import Audit
from bfcheck.parallel.pool import Pool
from bfcheck.records.design import DesignResult
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import reasons_against, worst_of
from bfcheck.records.study import Study
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.store.analyses import data_hashes, simulator_of, store_analysis
from bfcheck.store.analysis_file import Analysis
from bfcheck.store.folders import exclusive
from bfcheck.verdict.power import (
    conclusion_of,
    design_point,
    doubts_about,
    needed_sizes,
    without_effect,
)
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.bf.model_checks import NO_PREMISES, lint_comparison
from bfcheck.workflows.design.confirming import confirmed
from bfcheck.workflows.design.description import absurd_data, approximation, how_simulated
from bfcheck.workflows.design.simulating import (
    for_design,
    may_be_rough,
    prepare_design,
    simulate_design,
)
from bfcheck.workflows.design.true_values import labelled, true_values
from bfcheck.workflows.design.variants import DesignVariant, design_variants, is_size
from bfcheck.workflows.provenance import provenance
from bfcheck.workflows.setting import setting_of

_LISTED_FAILURES = 10


def design_analysis(
    audit: Audit,
    pool: Pool,
    folder: Path,
    *,
    varied: Sequence[OptionValues] = (),
    fixed: Sequence[OptionValues] = (),
    threshold: float = 10,
    simulations: int = 400,
) -> DesignResult:
    """`varied` holds both `--resample` and `--vary`. `simulations` are for each design."""
    plan = Plan.of(audit)
    if plan.estimator.is_trained and math.log(threshold) > RELIABLE_LOG_BF:
        why = f"`{plan.estimator.method}` cannot tell whether a Bayes factor is that large"
        fix = f"Give a `--threshold` under {math.exp(RELIABLE_LOG_BF):.0f}."
        raise InputError(why, audit.file, fix=fix)
    Workers(pool, plan).check_models()
    given = _with_first_values(plan, varied)
    values = true_values(Workers(pool, given), fixed)
    variants = design_variants(values.set_in(for_design(given)), varied)
    count = math.ceil(simulations / len(audit.models)) * len(audit.models)
    refines_near = threshold if may_be_rough(plan) else None
    with exclusive(journals := folder / "design"):
        # Every design is tried out before any is run, so that bad input costs little time.
        ready, lints = [], []
        for variant in variants:
            values.require_same_shapes(given, variant.plan)
            ready.append(replace(_prepared(variant, pool), refines_near=refines_near))
            lints.append(_linted(variant.plan, ready[-1]))
        premises = worst_of(x for each in lints for x in each.premises)
        pool.progress.warn(reasons_against(premises))
        done = [
            simulate_design(variant.plan, prepared, journals, count)
            for variant, prepared in zip(variants, ready, strict=True)
        ]
    studies = [study for study, _ in done]
    integrals = (confirmed(*each, threshold) for each in zip(ready, studies, strict=True))
    premises += worst_of(x for each in integrals for x in each)
    points = [design_point(x.values, y, threshold) for x, y in zip(variants, studies, strict=True)]
    several = [each for each in varied if each.values[1:]]
    axis = max(several, key=lambda each: is_size(plan, each), default=None)
    needed = needed_sizes(points, axis.name) if axis and is_size(plan, axis) else []
    source = provenance(variants[0].plan, ready[0].reads)
    setting = setting_of(audit, {}, source)
    result = DesignResult(
        name=audit.name,
        estimator=plan.estimator.method,
        models=audit.names,
        threshold=threshold,
        fixed=labelled(plan, values.fixed),
        held=labelled(plan, values.held),
        axis=axis.name if axis else None,
        designs=points,
        needed=needed,
        conclusion=conclusion_of(
            points, needed, axis.name if axis else None, by_pairs=setting.is_by_pairs
        ),
        simulated=list(how_simulated(given, variants, ready[0], varied)),
        finest_mcse=FINEST_MCSE if refines_near else None,
        failures=_failures(studies),
        premises=premises,
        warnings=[
            *reasons_against(premises),
            *doubts_about(points, audit.spec.gate.max_failed),
            *without_effect(points, studies),
        ],
        cautions=unique(each.cautions for each in lints),
        notes=unique(
            [audit.source_notes, absurd_data(studies), approximation(plan)]
            + [notes for _, notes in done]
        ),
        setting=setting,
    )
    ignored = {each.variable for each in varied}
    if not result.held:
        ignored |= _wholly_simulated(ready[0])
    analysis = Analysis(
        data=data_hashes(audit, {}, ignored), simulator=simulator_of(audit), design=result
    )
    store_analysis(folder, audit, analysis, ([x.name for x in varied], result.fixed, threshold))
    cache.prune()
    return result


def _wholly_simulated(prepared: Preparation) -> set[str]:
    derivation = prepared.workers.plan.derivation
    likelihoods = derivation.likelihoods if derivation else ()
    kept = {x for each in likelihoods for x in each.reading.outcomes if each.keeps_part_of(x)}
    return prepared.dry_runs[0].draw.generated.keys() - kept


def _with_first_values(plan: Plan, varied: Sequence[OptionValues]) -> Plan:
    """Fills in the varied data that the files lack."""
    declared = {name for program in plan.all_programs for name in program.data_names}
    first = {
        x.variable: x.values[0] for x in varied if x.option == "--vary" and x.variable in declared
    }
    return replace(plan, models=tuple(replace(x, data=first | x.data) for x in plan.models))


def _prepared(variant: DesignVariant, pool: Pool) -> Preparation:
    name = ", ".join(filter(None, [variant.plan.name, assigned(variant.values)]))
    try:
        return prepare_design(variant._replace(plan=replace(variant.plan, name=name)), pool)
    except InputError as error:
        where = f"with {assigned(variant.values)}, " if variant.values else ""
        raise InputError(where + error.why, error.file, error.line, error.fix) from None


def _linted(plan: Plan, prepared: Preparation) -> LintResult:
    """Lints as `bf` would on a data set of this design."""
    if not plan.audit.rests_on_programs:
        return NO_PREMISES
    has_own_data = plan.audit.derives_simulator and plan.has_all_data
    data = {} if has_own_data else prepared.dry_runs[0].draw.generated
    return lint_comparison(Workers(prepared.workers.pool, plan), data, is_observed=False)


def _failures(studies: Sequence[Study]) -> dict[str, int]:
    counts = Counter[str]()
    for study in studies:
        counts.update({reason: count for reason, (count, _) in study.failures.items()})
    return dict(counts.most_common(_LISTED_FAILURES))
