"""The description of a run that is about to start."""

from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.base.paths import relative
from bfcheck.inputs.audit import Audit
from bfcheck.records.simulation import Design
from bfcheck.store import identity
from bfcheck.store.manifest import Manifest
from bfcheck.workflows.provenance import provenance


def new_manifest(
    audit: Audit,
    folder: Path,
    design: Design,
    reads: dict[str, str],
    generated: Data,
    *,
    fail_fast: bool,
) -> Manifest:
    """`reads` holds the hashes of files that hooks opened, and `generated` is one data set."""
    spec, key = audit.spec, identity.simulations_key(audit, reads)
    return Manifest(
        name=audit.name,
        audit_file=relative(audit.path, folder.resolve()),
        key=key,
        request=identity.request_key(audit, key, fail_fast),
        models_key=identity.models_key(audit),
        reads=reads,
        design=design,
        data_shapes={name: getattr(value, "shape", ()) for name, value in generated.items()},
        requested=spec.simulations if isinstance(spec.simulations, int) else spec.max_simulations,
        provenance=provenance(audit, reads),
        options=audit.options,
    )
