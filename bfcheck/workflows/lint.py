"""`bfcheck lint`: chooses the data on which the models are measured."""

from pathlib import Path

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FatalInputError, InputError
from bfcheck.base.paths import is_program
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.observed import checked_observations
from bfcheck.linting.measuring import measured_after_dry_runs, measured_on_data
from bfcheck.linting.premises import unmeasured
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.parallel.pool import Pool
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import NAMES, reasons_against
from bfcheck.records.result import Verdict
from bfcheck.simulate.workers import Workers
from bfcheck.stan.language.data import GIVE_DATA, GIVE_OBSERVED
from bfcheck.verdict.checks.density import lint_level
from bfcheck.workflows.audit.dry_run import dry_runs
from bfcheck.workflows.audit.preparation import prepare


def lint_audit(audit: Audit, pool: Pool, observed: Data | None = None) -> LintResult:
    if audit.stan_models:
        workers = Workers(pool, audit)
        if observed:
            workers.check_models()
            observed = checked_observations(audit, observed).data
        return apply_rules(audit.name, _measured(workers, observed), audit.data_notes)
    why = f"{audit.file} has no Stan program to lint. `bfcheck run` audits its estimator."
    premises = unmeasured(audit.names, audit.spec.assume if audit.spec.lint else NAMES, why)
    verdict: Verdict = "inconclusive" if reasons_against(premises) else "pass"
    return LintResult(name=audit.name, verdict=verdict, premises=premises)


def _measured(workers: Workers, observed: Data | None) -> Comparison:
    """Takes the observed data if any are given, else simulated data, else the fixed data."""
    audit, simulator = workers.plan.audit, workers.plan.audit.spec.simulator
    level = lint_level(audit.spec.gate.alpha)
    if audit.derives_simulator and observed is None and not audit.has_all_data:
        runs = prepare(workers, fitting=False).dry_runs
        return measured_after_dry_runs(workers, [run.draw for run in runs], level)
    if simulator and observed is None:
        try:
            draws = [run.draw for run in dry_runs(workers, fitting=False)]
            return measured_after_dry_runs(workers, draws, level)
        except InputError as error:
            # `observe` cannot draw from an improper or outcome-dependent prior. Lint says why.
            is_about_a_model = is_program(Path(str(error.file))) or isinstance(
                error, FatalInputError
            )
            if not (simulator.observe and is_about_a_model):
                raise
    workers.check_models()
    data = [candidate.data | (observed or audit.first_data or {}) for candidate in audit.models]
    is_observed = not simulator or observed is not None
    for at, model in enumerate(audit.stan_models):
        if not is_observed:
            data[at] = model.with_placeholders(data[at])
        model.conform(data[at], GIVE_DATA if simulator else GIVE_OBSERVED)
    return measured_on_data(workers, data, level, is_observed=is_observed)
