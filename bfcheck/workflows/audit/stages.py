"""The stages of an audit in order: dry runs, lint, training, simulations and the verdict."""

from pathlib import Path

from bfcheck.base import cache
from bfcheck.base.disk import writing
from bfcheck.base.text import counted
from bfcheck.inputs.audit import Audit
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.parallel.pool import Pool
from bfcheck.records.result import AuditResult
from bfcheck.records.study import Study, gather
from bfcheck.simulate.workers import Workers
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import Manifest, write_manifest
from bfcheck.verdict.judge import judge
from bfcheck.verdict.looks import Look, plan_looks, take_looks
from bfcheck.workflows.audit.cluster_check import compare_with_cluster
from bfcheck.workflows.audit.manifests import new_manifest
from bfcheck.workflows.audit.missed_modes import with_missed_modes
from bfcheck.workflows.audit.normalisation import Constants
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.resuming import unchanged_result
from bfcheck.workflows.audit.storing import Keeper
from bfcheck.workflows.audit.unsimulated import result_without_simulations
from bfcheck.workflows.audit.untested import with_untested
from bfcheck.workflows.deriving.description import with_simulator
from bfcheck.workflows.deriving.vague_priors import TooVague, with_absurd_data
from bfcheck.workflows.lint import lint_after_dry_runs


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
        return result_without_simulations(workers, obstacle, folder)
    cluster_notes = compare_with_cluster(prepared.workers, prepared.dry_runs)
    draws = [run.draw for run in prepared.dry_runs]
    manifest = new_manifest(
        audit, folder, prepared.design, prepared.reads, draws[0].generated, fail_fast=fail_fast
    )
    with writing(folder):
        journal = Journal(folder, manifest.key)
    keeper = Keeper(prepared, journal)
    still_hold = keeper.stored_still_hold()
    if still_hold and finished and finished.request == manifest.request:
        return unchanged_result(folder, finished, pool, keeper.notes)
    with writing(folder):
        write_manifest(folder, manifest)
    if not still_hold:
        journal.set_aside()
    if journal.damaged_lines:
        pool.progress.say(
            f"{journal.path} has {counted(journal.damaged_lines, 'damaged line')}. What they "
            "held is computed again."
        )
    # Programs that only serve to check another estimator are measured, but cannot fail the audit.
    is_audited = spec.estimator.needs == "densities"
    is_measured = audit.stan_models and (spec.lint or not is_audited)
    measured = lint_after_dry_runs(workers, draws) if is_measured else None
    constants, lint = Constants(prepared.workers.audit, measured), measured if is_audited else None
    looks = plan_looks(manifest.requested, auto=is_auto, fail_fast=fail_fast)
    if fail_fast and lint and lint.errors:
        looks = [Look(0, 1.0)]
    retried = set(journal.failed) if retry_failed else set()

    def study_of_first(size: int) -> Study:
        if missing := [index for index in range(size) if index not in journal or index in retried]:
            retried.difference_update(missing)
            keeper.compute(missing, size)
        simulations = journal.read(range(size)) if size else []
        return constants.added_to(gather(prepared.design, simulations, size))

    study, checks, outcome = take_looks(looks, study_of_first, spec.gate, auto=is_auto, lint=lint)
    keeper.refuse_a_mixture()
    stopped = [
        f"Stopped after {counted(len(study), 'simulation')} of at most {manifest.requested:,}."
    ]
    result = judge(
        audit.name,
        study,
        spec.gate,
        manifest.provenance,
        requested=len(study) if is_auto else manifest.requested,
        lint=lint,
        judged=(checks, outcome),
        notes=prepared.notes
        + stopped * (len(study) < manifest.requested)
        + cluster_notes
        + keeper.notes,
    )
    result = with_untested(result, study, prepared, constants)
    result = with_missed_modes(result, study, prepared.workers)
    simulated = prepared.workers.audit
    result = with_simulator(with_absurd_data(result, study, simulated), simulated)
    with writing(folder):
        write_manifest(folder, manifest.model_copy(update={"result": result}))
    cache.prune()
    return result
