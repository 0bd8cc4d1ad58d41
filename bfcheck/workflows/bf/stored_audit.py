"""The stored audit that goes with a Bayes factor of observed data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import Audit, is_same
from bfcheck.inputs.choice_of_method import with_method
from bfcheck.parallel.pool import Pool
from bfcheck.records.bayes_factor import StoredVerdict
from bfcheck.records.result import AuditResult
from bfcheck.records.study import Study, gather
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.store.folders import audit_path, readable_runs
from bfcheck.store.identity import models_key, simulations_key
from bfcheck.store.journal import Journal
from bfcheck.store.manifest import Manifest, read_manifest
from bfcheck.store.runs import changed_files, open_run, stored_simulations
from bfcheck.workflows.audit.preparation import prepare
from bfcheck.workflows.audit.simulation import run_simulations, simulation_context
from bfcheck.workflows.audit.verifying import compare, telling_order
from bfcheck.workflows.provenance import provenance


class StoredAudit(NamedTuple):
    folder: Path
    manifest: Manifest
    result: AuditResult
    is_stale: bool = False
    """Whether the user's code now gives other simulations, though no known file has changed."""

    def is_of(self, audit: Audit) -> bool:
        """Whether it was run from this audit file, with none of its files changed since."""
        run = (self.folder, self.manifest)
        ours, theirs = (
            (each.programs, each.data, each.answers)
            for each in (audit.options, self.manifest.options)
        )
        return audit_path(*run) == audit.path and ours == theirs and not changed_files(*run)

    @property
    def is_left_out(self) -> bool:
        """Another release's verdict is on other code than computes the Bayes factor now."""
        return not self.manifest.provenance.is_of_this_release


def find_stored_audit(
    audit: Audit, folder: Path | None, *, is_optional: bool
) -> StoredAudit | None:
    """Returns a finished audit of the same models and estimator, of this file if there is one.

    Failing that, it returns another release's audit of this name, for a note to be made of it.
    `is_optional` says that a given folder need not hold one.
    """
    if folder and is_optional and not read_manifest(folder):
        return None
    runs = [(folder, open_run(folder))] if folder else readable_runs()
    finished = [StoredAudit(place, each, each.result) for place, each in runs if each.result]
    key = models_key(audit)
    if found := [each for each in finished if each.manifest.models_key == key]:
        return max(
            found,
            key=lambda x: (
                x.is_of(audit),
                x.manifest.provenance.estimator == audit.spec.estimator.method,
            ),
        )
    for each in finished:
        if each.is_left_out and (folder or each.manifest.name == audit.name):
            return each
    if folder:
        why = "this is no finished audit of these models"
        raise InputError(why, str(folder), fix="Run the audit again.")
    return None


def _as_audited(audit: Audit, stored: StoredAudit) -> Audit:
    return replace(audit, spec=with_method(audit.spec, stored.manifest.provenance.estimator))


def verified(stored: StoredAudit, audit: Audit, pool: Pool) -> tuple[StoredAudit, list[str]]:
    """Computes a few of the stored simulations again. Also returns notes on what it could not."""
    manifest = stored.manifest
    if stored.is_left_out:
        return stored, [
            f"The audit in {stored.folder} is from bfcheck {manifest.provenance.release}, so the "
            "report leaves it out. `bfcheck report` prints it, and `bfcheck run` makes a new one."
        ]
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
    audit: Audit, stored: StoredAudit, modes: Mapping[str, int]
) -> StoredVerdict | None:
    """`modes` holds the numbers of modes that `bf` has added up."""
    if stored.is_left_out:
        return None
    then, now = stored.manifest.provenance, provenance(Plan.of(_as_audited(audit, stored)), {})
    differences = [
        f"another {key}" for key in ("sampler", "engine") if getattr(then, key) != getattr(now, key)
    ]
    if then.estimator != audit.spec.estimator.method:
        differences.append(f"the estimator `{then.estimator}`")
    differences += [f"an earlier {name}" for name in changed_files(stored.folder, stored.manifest)]
    if max(modes.values(), default=1) > 1 and then.modes != "search":
        differences.append("no search for modes")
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
    audit: Audit, stored: StoredAudit | None, observed: Data, *, drops_constants: bool
) -> tuple[Study | None, list[str]]:
    """Returns the stored simulations if they are like the observed data, or else a note.

    `drops_constants` is whether the constants that `~` drops change the observed Bayes factor.
    """
    if not stored:
        return None, ["No stored audit of these models was found. `bfcheck run` makes one."]
    folder, manifest, result, _ = stored
    if stored.is_left_out:
        return None, []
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
    if not stored.is_of(audit) or not _has_design_of(audit, manifest, observed):
        return None, [
            "The stored audit simulated another design than these data have, so it gives no "
            "distribution for their Bayes factor."
        ]
    simulations = stored_simulations(folder, manifest)
    return gather(manifest.design, simulations, result.simulations.attempted), []


def _has_design_of(audit: Audit, manifest: Manifest, observed: Data) -> bool:
    shapes, fixed = manifest.data_shapes, audit.shared_data
    return all(
        np.shape(value) == shapes[name] if name in shapes else is_same(value, fixed[name])
        for name, value in observed.items()
        if name in shapes or name in fixed
    )
