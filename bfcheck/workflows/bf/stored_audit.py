"""What a stored audit says of a Bayes factor of observed data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.choice_of_method import with_method
from bfcheck.parallel.pool import Pool
from bfcheck.records.bayes_factor import StoredVerdict
from bfcheck.records.study import Study, gather
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.store.identity import simulations_key
from bfcheck.store.journal import Journal
from bfcheck.store.runs import changed_files, stored_simulations
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.simulation import run_simulations, simulation_context
from bfcheck.workflows.audit.verifying import compare, telling_order
from bfcheck.workflows.bf.stored_runs import StoredAudit
from bfcheck.workflows.provenance import provenance


def _as_audited(audit: Audit, stored: StoredAudit) -> Audit:
    return replace(audit, spec=with_method(audit.spec, stored.manifest.provenance.estimator))


def verified(stored: StoredAudit, audit: Audit, pool: Pool) -> tuple[StoredAudit, list[str]]:
    """Computes a few of the stored simulations again. Also returns notes on what it could not."""
    manifest = stored.manifest
    audit = _as_audited(audit, stored)
    plan = replace(Plan.of(audit), seed=manifest.design.seed)
    on_trust = "Taken on trust: that the stored audit still holds."
    if not audit.runs_user_code:
        return stored, []
    if manifest.key != simulations_key(audit, manifest.reads, plan.seed):
        # The verdict on bridge sampling rests on the programs, which the key of the models covers.
        if plan.estimator.uses_densities:
            return stored, []
        return stored, [f"{on_trust} Its settings differ, so it could not be verified."]
    journal = Journal(stored.folder, manifest.key)
    try:
        prepared = prepare(Workers(pool, plan))
        compute = partial(run_simulations, prepared.workers, simulation_context(prepared))
        found = compare(compute, journal, telling_order(journal))
    except InputError:
        return stored._replace(is_stale=True), []
    if found.unrepeatable is not None:
        return stored, [f"{on_trust} Your code does not repeat itself, so a change may go unseen."]
    return stored._replace(is_stale=bool(found.changed)), []


def stored_verdict(
    audit: Audit, observed: Data, stored: StoredAudit, modes: Mapping[str, int]
) -> StoredVerdict:
    """`modes` holds the numbers of modes that `bf` has added up."""
    then, now = stored.manifest.provenance, provenance(Plan.of(_as_audited(audit, stored)), {})
    differences = [
        f"another {key}" for key in ("sampler", "engine") if getattr(then, key) != getattr(now, key)
    ]
    if then.estimator != audit.spec.estimator.method:
        differences.append(f"the estimator `{then.estimator}`")
    differences += [f"an earlier {name}" for name in changed_files(stored.folder, stored.manifest)]
    if max(modes.values(), default=1) > 1 and then.modes != "search":
        differences.append("no search for modes")
    if stored.result.log_bf and (names := stored.other_values(audit, observed)):
        differences.append(f"other values of {listed([f'`{name}`' for name in names])}")
    failed = {each.name for each in stored.result.checks if not each.passed}
    if failed == {"reported"}:
        differences.append("no other fault than a wrong `--reported`")
    if stored.is_stale:
        differences.append("code of yours that gave other results")
    return StoredVerdict(
        verdict=stored.result.verdict,
        folder=str(stored.folder),
        simulations=stored.result.simulations.completed,
        differences=differences,
        premises=stored.result.premises,
        result=stored.result,
    )


def comparable_study(
    audit: Audit, stored: StoredAudit, *, drops_constants: bool
) -> tuple[Study | None, list[str]]:
    """Returns the stored simulations if they are like the observed data, or else a note.

    `drops_constants` is whether the constants that `~` drops change the observed Bayes factor.
    """
    folder, manifest, result, _ = stored
    if stored.is_stale:
        return None, [
            "Your code now gives other simulations than the stored audit has. `bfcheck run` "
            "brings it up to date."
        ]
    if drops_constants and manifest.provenance.constants == "dropped":
        return None, [
            "The stored audit tested the Bayes factor without its constants. `constants: full` "
            "tests this one."
        ]
    if manifest.design.offsets is not None:
        return None, [
            "The stored audit is a posterior SBC, so it gives no distribution of Bayes factors."
        ]
    if not stored.is_of(audit):
        return None, [
            "The stored audit was run from other files, so it gives no distribution of Bayes "
            "factors."
        ]
    simulations = stored_simulations(folder, manifest)
    return gather(manifest.design, simulations, result.simulations.attempted), []
