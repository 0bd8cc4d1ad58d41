"""The Bayes factors of the user's own data, in an audit whose data include the outcome."""

import math
from dataclasses import replace

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Estimator
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.observed import outcome_held
from bfcheck.linting.rule import Comparison
from bfcheck.records.wording import describe_dropped
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.own_data.findings import OwnData
from bfcheck.verdict.own_data.outside import summaries_of
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.bf.model_checks import dropped_constants
from bfcheck.workflows.bf.own_data import compared_with, runs_of
from bfcheck.workflows.bf.standard import computed_standard

_FIRST_RUNS = 4
"""Of a sampler, whose chains may find a mode one time and miss it the next."""
_PLACEHOLDER = (
    "The outcome in your data is one repeated value, so it was taken for a placeholder, and its "
    "Bayes factor was not tested. If it is real, run `bfcheck bf` on it."
)


def own_outcome(prepared: Preparation) -> Data | None:
    """Returns the user's values of the data that are simulated, if they gave any."""
    audit, generated = prepared.workers.plan.audit, prepared.dry_runs[0].draw.generated
    if _held(prepared) == "observed":
        return {x: audit.shared_data[x] for x in generated if x in audit.shared_data}
    refuse_reported(audit)
    return None


def placeholder_note(prepared: Preparation) -> list[str]:
    return [_PLACEHOLDER] if _held(prepared) == "placeholder" else []


def _held(prepared: Preparation) -> str:
    audit = prepared.workers.plan.audit
    if audit.derives_simulator:
        return "observed" if audit.has_all_data else "nothing"
    return outcome_held(audit, audit, prepared.dry_runs[0].draw.generated.keys())


def refuse_reported(audit: Audit) -> None:
    if audit.spec.reported:
        why = "a Bayes factor is reported, but the data do not include the outcome that it is of"
        raise InputError(why, audit.file, fix="Add `--data FILE`, with the data that you observed.")


def effect_of_tilde(prepared: Preparation, own: OwnData | None) -> list[str]:
    """An audit that keeps every constant does not vouch for software that drops some."""
    plan = prepared.workers.plan
    if plan.constants == "dropped" or not plan.estimator.uses_densities:
        return []
    if own and own.standard:
        shifts = own.standard.dropped
        values = {x: own.log_bf[x].estimate + shifts[x] for x in shifts}
        return describe_dropped(values)
    shifts = dropped_constants(prepared.workers, prepared.dry_runs[0].draw.generated)
    return describe_dropped(dict.fromkeys(shifts, math.nan))


def by_standard_alone(workers: Workers, comparison: Comparison | None) -> OwnData:
    """For an audit that simulates nothing."""
    return _compared(workers, comparison, None, 0)


def on_own_data(
    prepared: Preparation, estimator: Estimator, outcome: Data, comparison: Comparison | None
) -> OwnData:
    options = prepared.workers.plan.estimator
    count = _FIRST_RUNS if options.uses_densities else 1
    if options.is_trained and prepared.workers.plan.first_data:
        count = 0  # It holds only for data that start with that set.
    own = _compared(prepared.workers, comparison, estimator, count)
    return replace(own, summaries=summaries_of(outcome))


def _compared(
    workers: Workers, comparison: Comparison | None, estimator: Estimator | None, count: int
) -> OwnData:
    audit, standard = workers.plan.audit, None
    if audit.stan_models:
        linted = list(comparison.models) if comparison else []
        standard = computed_standard(audit, {}, workers.pool, linted)
    first = []
    if estimator and (not standard or standard.log_bf):
        with workers.progress.reminders(lambda: f"{workers.plan.name}: fitting your data"):
            first = runs_of(workers, estimator, {}, range(count))
    return compared_with(standard, first, workers, estimator, {})
