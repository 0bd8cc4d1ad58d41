"""Stored sensitivity and design analyses, which `bf` puts into its report."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.disk import sha256, writing
from bfcheck.base.paths import RUNS
from bfcheck.inputs.audit import Audit
from bfcheck.records.base import Record
from bfcheck.records.design import DesignResult
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.store.identity import models_key
from bfcheck.store.keys import content_key
from bfcheck.store.sealed import read_record, write_record

_KINDS = ("sensitivity", "design")


class Analysis(Record):
    data: dict[str, str]
    """A hash of each variable that the result depends on, over all models."""
    simulator: str = ""
    """The key of how its data sets were simulated, if it needed any."""
    sensitivity: SensitivityResult | None = None
    design: DesignResult | None = None

    @property
    def result(self) -> SensitivityResult | DesignResult:
        result = self.sensitivity or self.design
        assert result
        return result


def data_hashes(audit: Audit, observed: Data, ignored: Collection[str] = ()) -> dict[str, str]:
    """Hashes the values that the models read, whatever kind of file they came from."""
    contents: dict[str, list[bytes]] = {}
    for model in audit.models:
        data = model.data | observed
        declared = [name for x in (model.stan, model.simulator) if x for name in x.data_names]
        for name in data if audit.runs_user_code else declared:
            if name in data and name not in ignored:
                values = np.ravel(np.array(data[name], object))
                numbers = (float(x) if isinstance(x, int | float) else x for x in values)
                contents.setdefault(name, []).append(repr(list(numbers)).encode())
    return {name: sha256(b"".join(each))[:16] for name, each in contents.items()}


def simulator_of(audit: Audit) -> str:
    programs = [each.simulator and each.simulator.digest for each in audit.models]
    spec = audit.spec
    summaries = spec.summaries if spec.estimator.needs == "simulator" else None
    return content_key(spec.simulator, spec.accept, spec.outcome, programs, summaries)


def store_analysis(folder: Path, audit: Audit, analysis: Analysis, subject: object) -> Path:
    """It replaces an earlier analysis of these models that has the same `subject`."""
    kind = _KINDS[analysis.design is not None]
    path = folder / f"{kind}-{models_key(audit)[:12]}-{content_key(subject)[:8]}.json"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        write_record(path, analysis)
    return path


def analysis_files(audit: Audit, folder: Path | None) -> list[Path]:
    """Returns the analyses of these models, in this folder or else under `.bfcheck`."""
    parent, prefix = (folder, "") if folder else (RUNS, "*/")
    patterns = (f"{prefix}{kind}-{models_key(audit)[:12]}-*.json" for kind in _KINDS)
    return [path for pattern in patterns for path in sorted(parent.glob(pattern))]


def read_analysis(path: Path) -> Analysis | None:
    return read_record(path, Analysis, "Run that analysis again.")
