"""The stages of an audit in order: trial, lint, training, simulations, verdict."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from bfcheck.records.result import AuditResult
from bfcheck.records.simulation import Acceptance, Simulation
from bfcheck.records.study import gather
from bfcheck.runner import identity
from bfcheck.runner.linting import lint_simulated
from bfcheck.runner.plan import Plan
from bfcheck.runner.pool import Pool
from bfcheck.runner.preparation import prepare
from bfcheck.runner.sandbox import Lost
from bfcheck.runner.simulation import failed, perform
from bfcheck.runner.training import trained_plan
from bfcheck.spec.audit import Audit
from bfcheck.spec.loops import find_rejection_loop
from bfcheck.store import cache
from bfcheck.store.folders import writing
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import Manifest, write_manifest
from bfcheck.text import counted
from bfcheck.verdict.judge import all_checks, judge
from bfcheck.verdict.looks import Look, plan_looks
from bfcheck.verdict.outcome import decide

_PRUNE_EVERY = 10_000


def conduct(
    audit: Audit, folder: Path, pool: Pool, *, fail_fast: bool, retry_failed: bool
) -> AuditResult:
    spec, is_auto = audit.spec, audit.spec.simulations == "auto"
    prepared = prepare(audit, pool)
    key = identity.simulations_key(audit, prepared.reads)
    manifest = Manifest(
        name=audit.name,
        audit_file=os.path.relpath(audit.folder / Path(audit.file).name, folder.resolve()),
        key=key,
        request=identity.request_key(audit, key, fail_fast),
        models_key=identity.models_key(audit),
        reads=prepared.reads,
        design=prepared.design,
        data_shapes={
            name: getattr(value, "shape", ())
            for name, value in prepared.trials[0].draw.generated.items()
        },
        requested=spec.simulations if isinstance(spec.simulations, int) else spec.max_simulations,
        provenance=identity.provenance(audit, prepared.reads),
    )
    with writing(folder):
        write_manifest(folder, manifest)
        journal = Journal(folder, key)
    if journal.damaged_lines:
        pool.progress.say(
            f"{journal.path} has {counted(journal.damaged_lines, 'damaged line')}. What they "
            "held is computed again."
        )
    lint = (
        lint_simulated(audit, pool, prepared.trials)
        if spec.lint and spec.estimator.uses_stan
        else None
    )
    looks = plan_looks(manifest.requested, auto=is_auto, fail_fast=fail_fast)
    if fail_fast and lint and lint.errors:
        looks = [Look(0, 1.0, False)]
    retried = set(journal.failed) if retry_failed else set()
    plan = None
    for look in looks:
        if missing := [
            index for index in range(look.size) if index not in journal or index in retried
        ]:
            plan = plan or trained_plan(prepared, pool)
            retried.difference_update(missing)
            _store(
                journal,
                simulations(prepared.audit, pool, plan, missing),
                pool,
                audit.name,
                look.size,
                len(missing),
            )
        study = gather(
            prepared.design, journal.read(range(look.size)) if look.size else [], look.size
        )
        checks = all_checks(study, spec.gate, lint, look.spent)
        outcome = decide(study, checks, spec.gate, look.spent if is_auto else 1.0)
        is_hopeless = (
            is_auto and outcome.verdict == "inconclusive" and not outcome.simulations_needed
        )
        if look.ends_with(outcome.verdict) or (look.may_pass and is_hopeless):
            break
    stopped = [
        f"Stopped after {counted(look.size, 'simulation')} of at most {manifest.requested:,}."
    ]
    result = judge(
        audit.name,
        study,
        spec.gate,
        manifest.provenance,
        requested=look.size if is_auto else manifest.requested,
        lint=lint,
        judged=(checks, outcome),
        notes=prepared.notes + stopped * (look.size < manifest.requested),
        rejection_loop=find_rejection_loop(audit),
    )
    with writing(folder):
        write_manifest(folder, manifest.model_copy(update={"result": result}))
    cache.prune()
    return result


def _store(
    journal: Journal,
    arriving: Iterator[Simulation],
    pool: Pool,
    title: str,
    total: int,
    missing: int,
) -> None:
    with pool.progress.bar(title, total, total - missing) as advance:
        for simulation in arriving:
            with writing(journal.path):
                journal.append(simulation)
            if simulation.index % _PRUNE_EVERY == _PRUNE_EVERY - 1:
                cache.prune()
            advance(1)


def simulations(
    audit: Audit, pool: Pool, plan: Plan, indices: Sequence[int]
) -> Iterator[Simulation]:
    """As they finish. Acceptance is counted in a task apart, so its faults cost no simulation."""
    kinds: tuple[Literal["simulate", "count"], ...] = (
        ("count", "simulate") if audit.spec.accept else ("simulate",)
    )
    tasks = [(kind, index) for index in indices for kind in kinds]
    halves: dict[int, dict[str, object]] = {}
    for position, arrived in pool.unordered(audit, perform, tasks, plan):
        kind, index = tasks[position]
        parts = halves.setdefault(index, {})
        parts[kind] = arrived
        if len(parts) < len(kinds):
            continue
        del halves[index]
        outcome, acceptance = parts["simulate"], parts.get("count")
        if isinstance(outcome, Exception):
            step = outcome.step if isinstance(outcome, Lost) else None
            outcome = failed(index, step.true_model if step else None, outcome)
        assert isinstance(outcome, Simulation)
        yield (
            outcome.model_copy(update={"acceptance": acceptance})
            if isinstance(acceptance, Acceptance)
            else outcome
        )
