"""The stored sensitivity and design analyses that go with a Bayes factor of observed data."""

from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed
from bfcheck.inputs.audit import Audit
from bfcheck.records.bayes_factor import StoredAnalysis
from bfcheck.store.analyses import (
    analysis_files,
    data_hashes,
    other_analyses,
    simulator_of,
)
from bfcheck.store.analysis_file import Analysis, read_analysis
from bfcheck.workflows.bf.stored_runs import why_of_other_models


def stored_analyses(
    audit: Audit, observed: Data, folder: Path | None
) -> tuple[list[StoredAnalysis], list[str]]:
    """Also returns a note on each analysis of these models that is left out."""
    found, notes, paths = list[StoredAnalysis](), [], analysis_files(audit, folder)
    hashes = data_hashes(audit, observed) if paths else {}
    subjects = []
    for path in paths:
        try:
            analysis = read_analysis(path)
        except InputError as error:
            notes.append(f"{error.headline}, so the report leaves it out.")
            continue
        if not analysis:
            continue
        subjects.append(analysis.subject)
        differences = _differences(analysis, audit, hashes)
        # A design is planned before the data are in, but a curve holds for its own data alone.
        if differences and analysis.sensitivity:
            notes.append(
                f"The sensitivity analysis in {path.parent} had {listed(differences)}, so the "
                "report leaves it out. `bfcheck sensitivity` brings it up to date."
            )
        elif all(each.result != analysis.result for each in found):
            found.append(
                StoredAnalysis(
                    file=path.as_posix(), differences=differences, result=analysis.result
                )
            )
    for path, other in other_analyses(audit, folder):
        if isinstance(other, InputError):
            notes.append(f"{other.headline}, so the report leaves it out.")
        elif other.subject not in subjects:  # Otherwise one that is included has replaced it.
            why = why_of_other_models(audit, other.result.setting.provenance)
            notes.append(
                f"{path} {why}, so the report leaves it out. `bfcheck report` prints that file. "
                "Run the analysis again to include it."
            )
    return found, notes


def _differences(analysis: Analysis, audit: Audit, hashes: dict[str, str]) -> list[str]:
    then, differences = analysis.result.setting, []
    if names := [f"`{name}`" for name, x in analysis.data.items() if hashes.get(name, x) != x]:
        differences.append(f"other values of {listed(names)}")
    if then.inclusion != audit.inclusion:
        differences.append("other sets under `inclusion`")
    elif then.inclusion and any(then.models[x.name].probability != x.prior for x in audit.models):
        differences.append("other prior probabilities of the models")
    if analysis.simulator:
        if analysis.simulator != simulator_of(audit):
            differences.append("another simulator")
        files = then.provenance.files
        edited = (x for x in audit.scripts if files.get(x, audit.hashes[x]) != audit.hashes[x])
        differences += [f"an earlier {name}" for name in edited]
    return differences
