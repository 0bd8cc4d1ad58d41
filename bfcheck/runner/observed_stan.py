"""`bfcheck bf` by bridge sampling."""

import math

from bfcheck.arrays import Data
from bfcheck.errors import FitError
from bfcheck.lint.constants import unlike_stan
from bfcheck.lint.subject import NEGLIGIBLE
from bfcheck.records.estimate import Estimate
from bfcheck.runner.fitting import Fit, cached_fit
from bfcheck.runner.linting import dropped_constant, lint_audit
from bfcheck.runner.pool import Pool, succeeded
from bfcheck.runner.recipes import observed_recipe
from bfcheck.runner.seeds import fit_seed
from bfcheck.runner.session import Session
from bfcheck.source.data import conform
from bfcheck.source.rewrite import with_all_constants
from bfcheck.spec.audit import Audit

_FITTING_SECONDS = 86_400


def fit_models(audit: Audit, observed: Data, pool: Pool, mcse: float | None) -> list[Fit]:
    for model in audit.models:
        assert model.program
        conform(model.program, model.data | observed, "Give it in `--data FILE`, or under `data`.")
    pool.progress.say(f"Fitting {len(audit.models)} models.")
    outcomes = pool.each(audit, _fit, range(len(audit.models)), (observed, mcse))
    for name, outcome in zip(audit.names, outcomes, strict=True):
        if isinstance(outcome, FitError):
            raise FitError(f"{name}: {outcome}")
    return [succeeded(outcome, audit) for outcome in outcomes]


def _fit(session: Session, request: tuple[Data, float | None], model: int) -> Fit:
    (observed, mcse), audit, candidate = request, session.audit, session.audit.models[model]
    assert candidate.program
    return cached_fit(
        session,
        with_all_constants(candidate.program),
        candidate.data | observed,
        observed_recipe(audit, candidate, mcse),
        fit_seed(audit.spec.seed, candidate.name, "observed"),
        f"fitting {candidate.name}",
        candidate.sampler.timeout or _FITTING_SECONDS,
    )


def estimate_from(
    audit: Audit, observed: Data, pool: Pool, fits: list[Fit], mcse: float | None
) -> Estimate:
    evidence = [fit.evidence for fit in fits]
    errors = [math.hypot(each.mcse or 0, evidence[0].mcse or 0) for each in evidence]
    estimate = Estimate(evidence, list(errors), notes=[note for fit in fits for note in fit.notes])
    for model, each in zip(audit.models, evidence, strict=True):
        estimate.warnings += [f"{model.name}: {warning}." for warning in each.warnings]
        if model.sampler.init == 0 or (
            isinstance(model.sampler.init, list) and len(model.sampler.init) == 1
        ):
            estimate.notes.append(
                f"The chains of {model.name} share one start, so R-hat cannot reveal another mode."
            )
        elif each.diagnostics and each.diagnostics.chains == 1:
            estimate.notes.append(
                f"{model.name} has one chain, so R-hat cannot reveal another mode."
            )
    if mcse and (reached := max(errors[1:])) > mcse:
        why = (
            "the problems above come first"
            if estimate.warnings
            else f"it would take {(reached / mcse) ** 2:,.0f} times as many, past the limit"
        )
        estimate.warnings.append(
            f"The Monte Carlo error is {reached:.2g}, not the {mcse:g} asked for. More draws "
            f"won't help: {why}."
        )
    _add_dropped_constants(audit, observed, pool, estimate)
    # With CmdStan, lint would compile every program once more.
    if audit.spec.lint and audit.spec.engine == "embedded":
        for finding in lint_audit(audit, pool, observed).errors:
            # Only a flat prior leaves the programs as written without a Bayes factor.
            remarks = estimate.warnings if finding.rule == "flat_prior" else estimate.notes
            if finding.rule != "dropped_constants":
                remarks.append(f"Lint error at {finding.file}:{finding.line}: {finding.message}")
    return estimate


def _add_dropped_constants(audit: Audit, observed: Data, pool: Pool, estimate: Estimate) -> None:
    if audit.spec.engine == "embedded" and (place := unlike_stan(audit.programs)):
        estimate.notes.append(
            f"{place.file}:{place.line}: `~` drops constants here, so R's bridgesampling would "
            "get another Bayes factor. `--engine cmdstan` says which."
        )
        return
    constants = pool.each(
        audit,
        dropped_constant,
        [(at, model.data | observed) for at, model in enumerate(audit.models)],
    )
    reference = constants[0]
    for name, own in zip(audit.names, constants, strict=True):
        if (
            isinstance(own, float)
            and isinstance(reference, float)
            and abs(own - reference) > NEGLIGIBLE / 10
        ):
            estimate.dropped[name] = own - reference
