"""What `evidence` and `bridge_sample_fit` check about the program, beyond the fit itself."""

from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.inputs.schema import Sampler, Spec
from bfcheck.linting.alone import remarks_on
from bfcheck.linting.measuring import measure_with_all_constants
from bfcheck.models.stan import StanModel
from bfcheck.parallel.pool import Pool
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.workers import Workers


def with_lint_remarks(
    evidence: Evidence, model: StanModel, data: Data, seed: int, pool: Pool
) -> Evidence:
    """Adds a warning for each fault that puts the log evidence itself off."""
    file = Path(model.file)
    candidate = Candidate(file.stem, 1.0, model, None, data, Sampler())
    spec = Spec.model_construct(models={}, seed=seed)
    audit = Audit(file.stem, model.file, str(file.parent.resolve()), spec, (candidate,), None, {})
    (linted,) = measure_with_all_constants(Workers(pool, audit), [data])
    warnings, notes = remarks_on(linted)
    return evidence.model_copy(
        update={"own_warnings": evidence.own_warnings + warnings, "notes": evidence.notes + notes}
    )
