"""The description of a run that is about to start."""

from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.base.paths import relative
from bfcheck.records.simulation import Design
from bfcheck.simulate.plan import Plan
from bfcheck.store import identity
from bfcheck.store.analyses import data_hashes
from bfcheck.store.manifest import Manifest
from bfcheck.workflows.provenance import provenance


def new_manifest(
    plan: Plan,
    folder: Path,
    design: Design,
    reads: dict[str, str],
    generated: Data,
    *,
    fail_fast: bool,
) -> Manifest:
    """`reads` holds the hashes of files that hooks opened, and `generated` is one data set."""
    audit, spec = plan.audit, plan.audit.spec
    key = identity.simulations_key(audit, reads, plan.seed)
    return Manifest(
        name=audit.name,
        audit_file=relative(audit.path, folder.resolve()),
        key=key,
        request=identity.request_key(audit, key, fail_fast),
        models_key=identity.models_key(audit),
        reads=reads,
        design=design,
        data_shapes={name: getattr(value, "shape", ()) for name, value in generated.items()},
        data=data_hashes(audit, {}),
        requested=spec.simulations if isinstance(spec.simulations, int) else spec.max_simulations,
        provenance=provenance(plan, reads),
        options=audit.options,
    )
