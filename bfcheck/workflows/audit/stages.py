"""The stages of an audit in order: dry runs, lint, training, simulations and the verdict."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bfcheck.checks.density import lint_level
from bfcheck.lint.measuring import lint_on_simulations
from bfcheck.parallel.pool import Pool
from bfcheck.records.result import AuditResult
from bfcheck.records.simulation import Acceptance, Simulation
from bfcheck.records.study import Study, gather
from bfcheck.session import Session
from bfcheck.spec.audit import Audit
from bfcheck.store import cache, identity
from bfcheck.store.folders import writing
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import Manifest, write_manifest
from bfcheck.text import counted
from bfcheck.verdict.judge import judge
from bfcheck.verdict.looks import Look, plan_looks, take_looks
from bfcheck.workers import Workers
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.simulation import (
    SimulationContext,
    count_acceptance,
    failed_simulation,
    run_simulation,
    simulation_context,
    true_model_of,
)
from bfcheck.workflows.provenance import provenance

_PRUNE_EVERY = 10_000


def run_stages(
    audit: Audit, folder: Path, pool: Pool, *, fail_fast: bool, retry_failed: bool
) -> AuditResult:
    """Computes the simulations that the folder lacks, and stores and returns the result."""
    spec, is_auto, workers = audit.spec, audit.spec.simulations == "auto", Workers(pool, audit)
    prepared = prepare(workers)
    key = identity.simulations_key(audit, prepared.reads)
    draws = [run.draw for run in prepared.dry_runs]
    manifest = Manifest(
        name=audit.name,
        audit_file=os.path.relpath(audit.path, folder.resolve()),
        key=key,
        request=identity.request_key(audit, key, fail_fast),
        models_key=identity.models_key(audit),
        reads=prepared.reads,
        design=prepared.design,
        data_shapes={
            name: getattr(value, "shape", ()) for name, value in draws[0].generated.items()
        },
        requested=spec.simulations if isinstance(spec.simulations, int) else spec.max_simulations,
        provenance=provenance(audit, prepared.reads),
    )
    with writing(folder):
        write_manifest(folder, manifest)
        journal = Journal(folder, key)
    if journal.damaged_lines:
        pool.progress.say(
            f"{journal.path} has {counted(journal.damaged_lines, 'damaged line')}. What they "
            "held is computed again."
        )
    lint = None
    if spec.lint and spec.estimator.needs == "densities":
        lint = lint_on_simulations(workers, draws, lint_level(spec.gate.alpha))
    looks = plan_looks(manifest.requested, auto=is_auto, fail_fast=fail_fast)
    if fail_fast and lint and lint.errors:
        looks = [Look(0, 1.0, False)]
    retried = set(journal.failed) if retry_failed else set()
    context: SimulationContext | None = None

    def study_of_first(size: int) -> Study:
        nonlocal context
        if missing := [index for index in range(size) if index not in journal or index in retried]:
            context = context or simulation_context(prepared)
            retried.difference_update(missing)
            with pool.progress.bar(audit.name, size, size - len(missing)) as advance:
                for simulation in _simulations(prepared.workers, context, missing):
                    _store(journal, simulation)
                    advance(1)
        return gather(prepared.design, journal.read(range(size)) if size else [], size)

    study, checks, outcome = take_looks(looks, study_of_first, spec.gate, auto=is_auto, lint=lint)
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
        notes=prepared.notes + stopped * (len(study) < manifest.requested),
    )
    with writing(folder):
        write_manifest(folder, manifest.model_copy(update={"result": result}))
    cache.prune()
    return result


def _store(journal: Journal, simulation: Simulation) -> None:
    with writing(journal.path):
        journal.append(simulation)
    if simulation.index % _PRUNE_EVERY == _PRUNE_EVERY - 1:
        cache.prune()


def _simulations(
    workers: Workers, context: SimulationContext, indices: Sequence[int]
) -> Iterator[Simulation]:
    """Yields the simulations as they finish.

    Acceptance is counted in a task of its own, so that a crash there costs no simulation.
    """
    kinds = (True, False) if workers.audit.spec.accept else (False,)
    tasks = [(index, is_count) for index in indices for is_count in kinds]
    halves: dict[int, dict[bool, object]] = {}
    for position, arrived in workers.unordered(_run_task, tasks, context):
        index, is_count = tasks[position]
        halves.setdefault(index, {})[is_count] = arrived
        if len(halves[index]) < len(kinds):
            continue
        acceptance, simulation = halves[index].get(True), halves.pop(index)[False]
        if isinstance(simulation, Exception):
            simulation = failed_simulation(index, true_model_of(simulation), simulation)
        assert isinstance(simulation, Simulation)
        if isinstance(acceptance, Acceptance):
            simulation = simulation.model_copy(update={"acceptance": acceptance})
        yield simulation


def _run_task(
    session: Session, context: SimulationContext, task: tuple[int, bool]
) -> Simulation | Acceptance:
    index, is_count = task
    if is_count:
        return count_acceptance(session, context.design, index)
    return run_simulation(session, context, index)
