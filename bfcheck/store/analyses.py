"""Stored sensitivity and design analyses, which `bf` puts into its report."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.disk import sha256, writing
from bfcheck.base.errors import InputError
from bfcheck.base.paths import RUNS
from bfcheck.inputs.audit import Audit
from bfcheck.store.analysis_file import Analysis, analyses_in, read_analysis
from bfcheck.store.folders import folder_name
from bfcheck.store.identity import models_key
from bfcheck.store.keys import content_key
from bfcheck.store.sealed import write_record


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
    programs = [each.simulator and each.simulator.source.digest for each in audit.models]
    spec = audit.spec
    summaries = spec.summaries if spec.estimator.is_trained else None
    return content_key(spec.simulator, spec.accept, spec.outcome, programs, summaries)


def store_analysis(folder: Path, audit: Audit, analysis: Analysis, subject: object) -> Path:
    """It replaces an earlier analysis of these models that has the same `subject`."""
    kind = "design" if analysis.design else "sensitivity"
    path = folder / f"{kind}-{models_key(audit)[:12]}-{content_key(subject)[:8]}.json"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        write_record(path, analysis)
    return path


def analysis_files(audit: Audit, folder: Path | None) -> list[Path]:
    """Returns the analyses of these models, in this folder or else under `.bfcheck`."""
    key = models_key(audit)[:12]
    return analyses_in(folder, key=key) if folder else analyses_in(RUNS, "*/", key)


def other_analyses(
    audit: Audit, folder: Path | None
) -> Iterator[tuple[Path, Analysis | InputError]]:
    """Yields those of an audit of this name whose key is another's, or why one cannot be read."""
    own, home = set(analysis_files(audit, folder)), folder or RUNS / folder_name(audit.name)
    for path in analyses_in(folder) if folder else analyses_in(RUNS, "*/"):
        try:
            analysis = None if path in own else read_analysis(path)
        except InputError as error:
            if path.parent == home:
                yield path, error
            continue
        if analysis and (path.parent == home or analysis.result.name == audit.name):
            yield path, analysis
