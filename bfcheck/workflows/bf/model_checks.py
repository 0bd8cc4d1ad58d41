"""What `bf` checks about the models themselves, when the evidence comes from their densities."""

from bfcheck.arrays import Data
from bfcheck.estimators.base import Estimate
from bfcheck.lint.linted_model import NEGLIGIBLE
from bfcheck.lint.measurements.densities import dropped_constant
from bfcheck.lint.rules.dropped_constants import first_constant_mismatch
from bfcheck.workers import Workers
from bfcheck.workflows.lint import lint_models


def dropped_constants(workers: Workers, observed: Data, estimate: Estimate) -> dict[str, float]:
    """Returns what leaving out the constants of `~` would add to each log Bayes factor.

    If the engine cannot tell what Stan would drop, the estimate gets a note instead.
    """
    audit = workers.audit
    sources = [model.source for model in audit.stan_models]
    if audit.spec.engine == "embedded" and (place := first_constant_mismatch(sources)):
        estimate.notes.append(
            f"{place.file}:{place.line}: `~` drops constants here, so R's bridgesampling would "
            "get another Bayes factor. `--engine cmdstan` says which."
        )
        return {}
    constants = workers.outcomes(dropped_constant, range(len(sources)), observed)
    reference = constants[0]
    return {
        name: own - reference
        for name, own in zip(audit.names, constants, strict=True)
        if isinstance(own, float) and isinstance(reference, float)
        if abs(own - reference) > NEGLIGIBLE / 10
    }


def add_lint_errors(workers: Workers, observed: Data, estimate: Estimate) -> None:
    # With CmdStan, lint would compile every program once more.
    if not workers.audit.spec.lint or workers.audit.spec.engine != "embedded":
        return
    for finding in lint_models(workers, observed).errors:
        # Only a flat prior leaves the programs as written without a Bayes factor.
        remarks = estimate.warnings if finding.rule == "flat_prior" else estimate.notes
        if finding.rule != "dropped_constants":
            remarks.append(f"Lint error at {finding.file}:{finding.line}: {finding.message}")
