"""`bfcheck check`: the audit of Bayes factors that were computed elsewhere."""

from pathlib import Path

import numpy as np
from scipy.special import chdtrc

from bfcheck.base.disk import file_hash
from bfcheck.base.errors import InputError
from bfcheck.inputs.results.columns import Direction
from bfcheck.inputs.results.reading import read_study
from bfcheck.inputs.schema import Gate
from bfcheck.records.result import AuditResult, Provenance
from bfcheck.records.study import Study
from bfcheck.store.versions import versions
from bfcheck.verdict.checks.dap import implied_priors
from bfcheck.verdict.judge import judge

_IMPOSSIBLE, _SUSPICIOUS = 1e-6, 0.01


def check_table(
    path: Path,
    gate: Gate,
    *,
    models: list[str] | None = None,
    priors: list[float] | None = None,
    design: Path | None = None,
    sheet: str | None = None,
    direction: Direction | None = None,
) -> AuditResult:
    study, notes = read_study(path, models, priors, design, sheet_name=sheet, direction=direction)
    mismatch, p_value = _compare_counts(study)
    advice = "Give the probabilities that the true models were drawn with, as `--prior 0.3,0.7`."
    if p_value < _IMPOSSIBLE:
        raise InputError(mismatch, str(path), fix=advice)
    if p_value < _SUSPICIOUS:
        notes.append(f"Unusual: {mismatch}. {advice}")
    files = {path.name: file_hash(path)}
    source = Provenance(audit=str(path), versions=versions(None), files=files)
    return judge(path.stem, study, gate, source, notes=notes)


def _compare_counts(study: Study) -> tuple[str, float]:
    """Tests whether each model is true as often as its prior says, and describes the counts.

    Under the wrong priors even correct Bayes factors would fail.
    """
    counts = np.bincount(
        study.true_model[study.true_model >= 0], minlength=len(study.design.models)
    )
    shares = implied_priors(study)[0]
    expected = shares * max(counts.sum(), 1)
    p_value = float(chdtrc(counts.size - 1, np.sum((counts - expected) ** 2 / expected)))
    words = (
        f"the models are true in {', '.join(map(str, counts))} rows, which does not fit priors "
        f"of {', '.join(f'{each:.2g}' for each in shares)}"
    )
    return words, p_value
