"""The result of an audit whose derived simulator cannot be set up."""

from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.base.errors import InputError
from bfcheck.linting.measuring import lint_on_data
from bfcheck.records.result import AuditResult
from bfcheck.records.study import gather
from bfcheck.simulate.workers import Workers
from bfcheck.store.manifest import write_manifest
from bfcheck.verdict.checks.density import lint_level
from bfcheck.verdict.judge import judge
from bfcheck.workflows.audit.manifests import new_manifest
from bfcheck.workflows.audit.preparation import declared_design
from bfcheck.workflows.deriving.vague_priors import TooVague


def result_without_simulations(workers: Workers, obstacle: InputError, folder: Path) -> AuditResult:
    """Lint may still fail it, and a vague prior leaves it open. Any other obstacle is raised."""
    audit, spec, lint = workers.audit, workers.audit.spec, None
    if spec.lint and spec.estimator.needs == "densities" and audit.has_all_data:
        lint = lint_on_data(workers, [x.data for x in audit.models], lint_level(spec.gate.alpha))
    has_failed = bool(lint and lint.errors)
    if not has_failed and not isinstance(obstacle, TooVague):
        raise obstacle
    design, why = declared_design(audit), f"Nothing was simulated. {obstacle.headline}."
    manifest = new_manifest(audit, folder, design, {}, {}, fail_fast=False)
    study = gather(design, [], 0)
    result = judge(
        audit.name, study, spec.gate, manifest.provenance, lint=lint, notes=[why] * has_failed
    )
    if not has_failed:
        result = result.model_copy(update={"summary": [why, obstacle.fix]})
    with writing(folder):
        write_manifest(folder, manifest.model_copy(update={"result": result}))
    return result
