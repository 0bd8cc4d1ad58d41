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
from bfcheck.inputs.assignments import Assignment
from bfcheck.inputs.audit import Audit
from bfcheck.parallel.pool import Pool
from bfcheck.records.design import DesignResult
from bfcheck.records.study import Study
from bfcheck.simulate.workers import Workers
from bfcheck.store.analyses import Analysis, data_hashes, simulator_of, store_analysis
from bfcheck.store.folders import exclusive
from bfcheck.verdict.power import (
    conclusion_of,
    design_point,
    doubts_about,
    needed_sizes,
    without_effect,
)
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.bf.comparing import Remarks, remarks_of_lint
from bfcheck.workflows.bf.model_checks import lint_comparison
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
    varied: Sequence[Assignment] = (),
    fixed: Sequence[Assignment] = (),
    threshold: float = 10,
    simulations: int = 400,
) -> DesignResult:
    """`varied` holds both `--resample` and `--vary`. `simulations` are for each design."""
    if audit.spec.estimator.needs == "simulator" and math.log(threshold) > RELIABLE_LOG_BF:
        why = f"`{audit.spec.estimator.method}` cannot tell whether a Bayes factor is that large"
        fix = f"Give a `--threshold` under {math.exp(RELIABLE_LOG_BF):.0f}."
        raise InputError(why, audit.file, fix=fix)
    Workers(pool, audit).check_models()
    given = _with_first_values(audit, varied)
    values = true_values(Workers(pool, given), fixed)
    variants = design_variants(values.set_in(for_design(given)), varied)
    count = math.ceil(simulations / len(audit.models)) * len(audit.models)
    refines_near = threshold if may_be_rough(audit) else None
    with exclusive(journals := folder / "design"):
        # Every design is tried out before any is run, so that bad input costs little time.
        ready, remarks = [], []
        for variant in variants:
            values.require_same_shapes(given, variant.audit)
            ready.append(replace(_prepared(variant, pool), refines_near=refines_near))
            remarks.append(_linted(variant.audit, ready[-1]))
        for warning in (of_lint := unique(each.warnings for each in remarks)):
            pool.progress.say(f"Warning: {warning}")
        done = [
            simulate_design(variant.audit, prepared, journals, count)
            for variant, prepared in zip(variants, ready, strict=True)
        ]
    studies = [study for study, _ in done]
    points = [design_point(x.values, y, threshold) for x, y in zip(variants, studies, strict=True)]
    several = [each for each in varied if each.values[1:]]
    axis = max(several, key=lambda each: is_size(audit, each), default=None)
    needed = needed_sizes(points, axis.name) if axis and is_size(audit, axis) else []
    source = provenance(variants[0].audit, ready[0].reads)
    result = DesignResult(
        name=audit.name,
        estimator=audit.spec.estimator.method,
        models=audit.names,
        threshold=threshold,
        fixed=labelled(audit, values.fixed),
        held=labelled(audit, values.held),
        axis=axis.name if axis else None,
        designs=points,
        needed=needed,
        conclusion=conclusion_of(points, needed, axis.name if axis else None),
        simulated=list(how_simulated(given, variants, ready[0], varied)),
        finest_mcse=FINEST_MCSE if refines_near else None,
        failures=_failures(studies),
        warnings=[
            *of_lint,
            *doubts_about(points, audit.spec.gate.max_failed),
            *without_effect(points, studies),
        ],
        cautions=unique(each.cautions for each in remarks),
        notes=unique(
            [audit.source_notes, absurd_data(studies), approximation(audit)]
            + [each.notes for each in remarks]
            + [notes for _, notes in done]
        ),
        setting=setting_of(audit, {}, source),
    )
    ignored = {each.variable for each in varied}
    ignored |= set() if result.held else _wholly_simulated(ready[0])
    analysis = Analysis(
        data=data_hashes(audit, {}, ignored), simulator=simulator_of(audit), design=result
    )
    store_analysis(folder, audit, analysis, ([x.name for x in varied], result.fixed, threshold))
    cache.prune()
    return result


def _wholly_simulated(prepared: Preparation) -> set[str]:
    derivation = prepared.workers.audit.derivation
    likelihoods = derivation.likelihoods if derivation else ()
    kept = {x for each in likelihoods for x in each.reading.outcomes if each.keeps_part_of(x)}
    return prepared.dry_runs[0].draw.generated.keys() - kept


def _with_first_values(audit: Audit, varied: Sequence[Assignment]) -> Audit:
    """Fills in the varied data that the files lack."""
    first = {each.variable: each.values[0] for each in varied if each.option == "--vary"}
    models = []
    for each in audit.models:
        declared = [x for program in audit.all_programs for x in program.data_names]
        models.append(replace(each, data={x: first[x] for x in first if x in declared} | each.data))
    return replace(audit, models=tuple(models))


def _prepared(variant: DesignVariant, pool: Pool) -> Preparation:
    name = ", ".join(filter(None, [variant.audit.name, assigned(variant.values)]))
    try:
        return prepare_design(variant._replace(audit=replace(variant.audit, name=name)), pool)
    except InputError as error:
        where = f"with {assigned(variant.values)}, " * bool(variant.values)
        raise InputError(where + error.why, error.file, error.line, error.fix) from None


def _linted(audit: Audit, prepared: Preparation) -> Remarks:
    """Lints as `bf` would on a data set of this design."""
    if audit.spec.estimator.needs != "densities":
        return Remarks([], [], [])
    has_own_data = audit.derives_simulator and audit.has_all_data
    data = {} if has_own_data else prepared.dry_runs[0].draw.generated
    return remarks_of_lint(audit, lint_comparison(Workers(prepared.workers.pool, audit), data))


def _failures(studies: Sequence[Study]) -> dict[str, int]:
    counts = Counter[str]()
    for study in studies:
        counts.update({reason: count for reason, (count, _) in study.failures.items()})
    return dict(counts.most_common(_LISTED_FAILURES))
