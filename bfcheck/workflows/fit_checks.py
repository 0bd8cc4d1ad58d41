"""The premises of one program's log evidence, for `evidence` and `bridge_sample_fit`."""

from collections.abc import Sequence
from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.estimators.base import Request
from bfcheck.estimators.refit import REFIT, checked_by
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import Sampler
from bfcheck.linting.measuring import measure_with_all_constants
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.models.stan import StanModel
from bfcheck.parallel.pool import Pool
from bfcheck.records.evidence import Evidence
from bfcheck.records.premise import PremiseName
from bfcheck.simulate.workers import PlainWorkers
from bfcheck.workflows.integral import integral_premises

_LEVEL = 0.001


def with_premises(
    evidence: Evidence,
    model: StanModel,
    data: Data,
    assumed: Sequence[PremiseName],
    seed: int,
    pool: Pool,
) -> Evidence:
    """Lints the program, and fits it afresh, since the user's chains may have missed a mode."""
    name, workers = Path(model.file).stem, PlainWorkers(pool, model.file)
    candidate = Candidate(name, 1.0, model, None, data, Sampler())
    linted = measure_with_all_constants(workers, [candidate], seed)
    alone = Comparison(linted, _LEVEL, drops_constants=False, assumed=assumed, is_observed=True)
    if not evidence.warnings:
        request, title = Request({}, "observed"), f"{name}: second route"
        (refit,) = REFIT.fit_all(workers, [candidate], request, seed, may_fail=True, title=title)
        evidence = checked_by(refit.evidence, evidence)
    integral = integral_premises({name: evidence}, REFIT.options, assumed)
    return evidence.model_copy(update={"premises": [*apply_rules(name, alone).premises, *integral]})
