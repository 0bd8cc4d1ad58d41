"""The stages of an audit in order: dry runs, lint, training, simulations and the verdict."""

from dataclasses import replace
from pathlib import Path

from bfcheck.base import cache
from bfcheck.base.disk import writing
from bfcheck.base.errors import InputError
from bfcheck.base.text import counted
from bfcheck.inputs.audit import Audit
from bfcheck.linting.measuring import measured_after_dry_runs, measured_on_data
from bfcheck.linting.premises import LINT_IS_OFF, unmeasured
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.parallel.pool import Pool
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import NAMES, Premise, reasons_against
from bfcheck.records.result import AuditResult
from bfcheck.records.study import Study, gather
from bfcheck.simulate.workers import Workers
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import Manifest, write_manifest
from bfcheck.verdict.checks.density import lint_level
from bfcheck.verdict.judge import RunRemarks, judge
from bfcheck.verdict.looks import Look, plan_looks, take_looks
from bfcheck.verdict.outcome import Outcome, decide
from bfcheck.verdict.shares import all_checks
from bfcheck.workflows.audit.preparation import declared_design, prepare
from bfcheck.workflows.audit.storing import Keeper
from bfcheck.workflows.deriving.description import (
    limits_of_a_pass,
    scope_of,
    source_of,
    what_was_simulated,
)
from bfcheck.workflows.deriving.vague_priors import TooVague, absurd_data
from bfcheck.workflows.run.cluster_check import compare_with_cluster
from bfcheck.workflows.run.manifests import new_manifest
from bfcheck.workflows.run.missed_modes import missed_modes
from bfcheck.workflows.run.normalisation import Constants
from bfcheck.workflows.run.own_data import (
    by_standard_alone,
    effect_of_tilde,
    on_own_data,
    own_outcome,
    placeholder_note,
    refuse_reported,
)
from bfcheck.workflows.run.simulator_test import simulator_test
from bfcheck.workflows.run.unchanged import unchanged_result
from bfcheck.workflows.run.untested import what_went_untested

_NO_DATA = "There were no data to measure the programs on."


def run_stages(
    audit: Audit,
    folder: Path,
    pool: Pool,
    finished: Manifest | None,
    *,
    fail_fast: bool,
    retry_failed: bool,
) -> AuditResult:
    """Computes the simulations that the folder lacks, and stores and returns the result.

    `finished` is the stored run, if its result needs nothing but verifying.
    """
    spec, is_auto, workers = audit.spec, audit.spec.simulations == "auto", Workers(pool, audit)
    try:
        prepared = prepare(workers)
    except (Underivable, TooVague) as obstacle:
        return _without_simulations(workers, obstacle, folder)
    cluster_notes = compare_with_cluster(prepared.workers, prepared.dry_runs)
    draws, own_values = [run.draw for run in prepared.dry_runs], own_outcome(prepared)
    manifest = new_manifest(
        workers.plan,
        folder,
        prepared.design,
        prepared.reads,
        draws[0].generated,
        fail_fast=fail_fast,
    )
    with writing(folder):
        journal = Journal(folder, manifest.key)
    keeper = Keeper(prepared, journal)
    still_hold = keeper.stored_still_hold()
    if still_hold and finished and finished.request == manifest.request:
        return unchanged_result(folder, finished, pool.progress, keeper.notes)
    manifest = manifest.model_copy(update={"on_trust": list(keeper.notes)})
    with writing(folder):
        write_manifest(folder, manifest)
    if not still_hold:
        journal.set_aside()
    if journal.damaged_lines:
        pool.progress.say(
            f"{journal.path} has {counted(journal.damaged_lines, 'damaged line')}. What they "
            "held is computed again."
        )
    plan, comparison = prepared.workers.plan, None
    if audit.stan_models and (spec.lint or not spec.estimator.uses_densities):
        level, is_censored = (
            lint_level(spec.gate.alpha),
            bool(plan.derivation and plan.derivation.censored),
        )
        comparison = measured_after_dry_runs(workers, draws, level, is_censored=is_censored)
    lint, premises = _lint_and_premises(audit, comparison)
    constants = Constants(plan, lint)
    if comparison and not spec.estimator.uses_densities:
        # The programs are then the reference, whose constants count.
        constants = Constants(plan, apply_rules(audit.name, comparison))
    pool.progress.warn(reasons_against(premises))
    has_wrong_density, own = bool(lint and lint.errors), None
    if own_values is not None and (spec.reported or not (fail_fast and has_wrong_density)):
        own = on_own_data(prepared, keeper.context.estimator, own_values, comparison)
    simulator = simulator_test(prepared, constants)
    constants = replace(constants, simulator=simulator)
    settled = list(simulator.checks)
    if own and has_wrong_density:
        own = replace(own, agreements={})  # Lint has named the cause of any difference.
    settled += own.method_checks() if own else ()
    looks = plan_looks(manifest.requested, auto=is_auto, fail_fast=fail_fast)
    if fail_fast and (has_wrong_density or not all(each.passed for each in settled)):
        looks = [Look(0, 1.0)]
    retried = set(journal.failed) if retry_failed else set()

    def study_of_first(size: int) -> Study:
        if missing := [index for index in range(size) if index not in journal or index in retried]:
            retried.difference_update(missing)
            keeper.compute(missing, size)
        simulations = journal.read(range(size)) if size else []
        return constants.added_to(gather(prepared.design, simulations, size))

    study, checks, outcome = take_looks(
        looks, study_of_first, spec.gate, auto=is_auto, lint=lint, settled=settled
    )
    keeper.refuse_a_mixture()
    notes = [*prepared.notes, *placeholder_note(prepared)]
    if len(study) < manifest.requested:
        count = counted(len(study), "simulation")
        notes.append(f"Stopped after {count} of at most {manifest.requested:,}.")
    untested = [] if outcome.verdict == "fail" else what_went_untested(study, prepared, constants)
    is_explained = has_wrong_density or not all(each.passed for each in settled)
    absurd = absurd_data(study, plan, outcome, is_explained)
    causes = list(simulator.causes)
    if absurd.outcome.verdict == "fail" and not is_explained:
        causes += missed_modes(study, prepared.workers)
    of_tilde = effect_of_tilde(prepared, own) if outcome.verdict == "pass" else []
    remarks = RunRemarks(
        untested=untested,
        absurd_data=absurd.notes,
        advice=absurd.advice,
        scope=scope_of(plan),
        source=source_of(plan),
        beside_a_pass=[*of_tilde, *limits_of_a_pass(plan)],
        first_causes=causes,
        own=own,
        doubts=simulator.doubts,
        simulated=what_was_simulated(plan),
    )
    result = judge(
        audit.name,
        study,
        spec.gate,
        manifest.provenance,
        requested=len(study) if is_auto else manifest.requested,
        lint=lint,
        premises=premises,
        assumed=spec.assume,
        judged=(checks, absurd.outcome),
        notes=[*notes, *cluster_notes, *keeper.notes],
        remarks=remarks,
    )
    _store(folder, manifest, result)
    cache.prune()
    return result


def _lint_and_premises(
    audit: Audit, comparison: Comparison | None
) -> tuple[LintResult | None, list[Premise]]:
    """Programs that only serve to check another estimator cannot fail the audit."""
    if not audit.rests_on_programs:
        return None, []
    if not audit.spec.lint:
        return None, unmeasured(audit.names, NAMES, LINT_IS_OFF)
    if not comparison:
        return None, unmeasured(audit.names, audit.spec.assume, _NO_DATA)
    counts_constants = audit.spec.estimator.uses_densities
    lint = apply_rules(audit.name, replace(comparison, counts_constants=counts_constants))
    return lint, lint.premises


def _without_simulations(workers: Workers, obstacle: InputError, folder: Path) -> AuditResult:
    """Where no simulator can be derived, lint may still fail the audit, and a vague prior or an
    unknown premise leaves it open. Any other obstacle is raised."""
    audit, gate, comparison = workers.plan.audit, workers.plan.audit.spec.gate, None
    if audit.spec.lint and audit.has_all_data:
        data = [each.data for each in audit.models]
        comparison = measured_on_data(workers, data, lint_level(gate.alpha))
    lint, premises = _lint_and_premises(audit, comparison)
    design, why = declared_design(workers.plan), f"Nothing was simulated. {obstacle.headline}."
    study = gather(design, [], 0)
    checks = all_checks(study, gate, lint)
    unknown = reasons_against(premises) if comparison else []
    if lint and lint.errors:
        outcome, notes = decide(study, checks, gate), [why]
    elif unknown or isinstance(obstacle, TooVague):
        outcome, notes = Outcome("inconclusive", [why, str(obstacle.fix), *unknown]), []
    else:
        raise obstacle
    if not audit.has_all_data:
        refuse_reported(audit)
    own = by_standard_alone(workers, comparison) if audit.has_all_data else None
    manifest = new_manifest(workers.plan, folder, design, {}, {}, fail_fast=False)
    source = manifest.provenance
    result = judge(
        audit.name,
        study,
        gate,
        source,
        lint=lint,
        premises=premises,
        assumed=audit.spec.assume,
        judged=(checks, outcome),
        notes=notes,
        remarks=RunRemarks(own=own),
    )
    _store(folder, manifest, result)
    return result


def _store(folder: Path, manifest: Manifest, result: AuditResult) -> None:
    with writing(folder):
        write_manifest(folder, manifest.model_copy(update={"result": result}))
