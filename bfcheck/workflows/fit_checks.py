"""What `evidence` and `bridge_sample_fit` check about the program, beyond the fit itself."""

from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import Sampler
from bfcheck.linting.alone import remarks_on
from bfcheck.linting.measuring import measure_with_all_constants
from bfcheck.models.stan import StanModel
from bfcheck.parallel.pool import Pool
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.workers import PlainWorkers


def with_lint_remarks(
    evidence: Evidence, model: StanModel, data: Data, seed: int, pool: Pool
) -> Evidence:
    """Adds a warning for each fault that puts the log evidence itself off."""
    candidate = Candidate(Path(model.file).stem, 1.0, model, None, data, Sampler())
    (linted,) = measure_with_all_constants(PlainWorkers(pool, model.file), [candidate], seed)
    warnings, notes = remarks_on(linted)
    return evidence.model_copy(
        update={"own_warnings": evidence.own_warnings + warnings, "notes": evidence.notes + notes}
    )
