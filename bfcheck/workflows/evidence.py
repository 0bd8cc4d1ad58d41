"""`bfcheck evidence`: one model's log evidence, from draws that CmdStan has written."""

from collections.abc import Sequence
from pathlib import Path

from bfcheck.estimators.from_draws import bridge_stored
from bfcheck.inputs.draws import read_draws
from bfcheck.inputs.model_files import read_one_model
from bfcheck.inputs.validation import assumed_premises
from bfcheck.parallel.pool import Pool
from bfcheck.records.evidence import EvidenceResult
from bfcheck.records.options import Answers
from bfcheck.workflows.fit_checks import with_premises


def evidence_of_files(
    program: Path,
    data: Path | None,
    answers: Answers,
    chains: Sequence[Path],
    pool: Pool,
    *,
    method: str,
    engine: str,
    seed: int,
    assume: Sequence[str] | None = None,
) -> EvidenceResult:
    assumed = assumed_premises(assume)
    model, values, notes = read_one_model(program, data, answers, engine)
    draws = read_draws(chains, model.nonempty_parameters(values))
    found = bridge_stored(draws, model, values, method=method, seed=seed, compares_level=True)
    found = with_premises(found, model, values, assumed, seed, pool)
    return EvidenceResult(
        name=program.stem,
        estimator=method,
        log_evidence=found.model_copy(update={"premises": []}),
        premises=found.premises,
        warnings=found.warnings,
        notes=[*notes, *draws.notes, *found.notes],
    )
