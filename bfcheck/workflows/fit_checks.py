"""The premises of one program's log evidence, for `evidence` and `bridge_sample_fit`."""

from collections.abc import Sequence
from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import Sampler
from bfcheck.linting.measuring import measure_with_all_constants
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.models.stan import StanModel
from bfcheck.parallel.pool import Pool
from bfcheck.records.premise import Premise, PremiseName
from bfcheck.simulate.workers import PlainWorkers

_LEVEL = 0.001


def premises_of_evidence(
    model: StanModel, data: Data, assumed: Sequence[PremiseName], seed: int, pool: Pool
) -> list[Premise]:
    candidate = Candidate(Path(model.file).stem, 1.0, model, None, data, Sampler())
    linted = measure_with_all_constants(PlainWorkers(pool, model.file), [candidate], seed)
    alone = Comparison(linted, _LEVEL, drops_constants=False, assumed=assumed, is_observed=True)
    return apply_rules(candidate.name, alone).premises
