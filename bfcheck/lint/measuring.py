"""Takes every measurement of the models on the workers, and applies the rules to them.

`level` bounds the chance that Monte Carlo error alone gives an error.
"""

from collections.abc import Sequence

from bfcheck.arrays import Data
from bfcheck.errors import FatalInputError, InputError
from bfcheck.lint.linted_model import LintedModel, PriorMeasurement, Probe
from bfcheck.lint.measurements import densities
from bfcheck.lint.measurements.prior_mass import measure_prior
from bfcheck.lint.result import apply_rules
from bfcheck.lint.rule import Comparison
from bfcheck.models.source.analysis.terms import Terms
from bfcheck.records.lint import LintResult
from bfcheck.simulate.base import Draw
from bfcheck.workers import Workers


def lint_on_data(workers: Workers, data: list[Data], level: float) -> LintResult:
    """Lints each model on the data that are given for it."""
    probes = [[workers.local.call(densities.probe_data, data)], *([] for _ in data[1:])]
    return _lint(workers, data, None, probes, level)


def lint_on_simulations(workers: Workers, draws: Sequence[Draw], level: float) -> LintResult:
    """Lints each model on a data set that was simulated from it, and on some more like it."""
    audit = workers.audit
    counts = [densities.probe_count(audit, draw) for draw in draws]
    tasks = [(draw.model, number) for draw in draws for number in range(counts[draw.model])]
    probes: list[list[Probe]] = [[] for _ in draws]
    outcomes = workers.local.outcomes(densities.probe_simulation, tasks)
    for (model, _), probe in zip(tasks, outcomes, strict=True):
        if isinstance(probe, Probe):
            probes[model].append(probe)
    data = [audit.models[draw.model].data | draw.generated for draw in draws]
    return _lint(workers, data, {name for draw in draws for name in draw.generated}, probes, level)


def _lint(
    workers: Workers,
    data: list[Data],
    generated: set[str] | None,
    probes: list[list[Probe]],
    level: float,
) -> LintResult:
    audit, linted = workers.audit, []
    priors = workers.local.outcomes(measure_prior, enumerate(data), generated)
    dropped = [each.dropped for own in probes for each in own]
    dropped = [each for each in dropped if each and None not in each]
    for at, (model, prior) in enumerate(zip(audit.stan_models, priors, strict=True)):
        if isinstance(prior, InputError) and (
            isinstance(prior, FatalInputError) or model.prior_only is not None
        ):
            raise prior
        if not isinstance(prior, PriorMeasurement):
            why = prior.why if isinstance(prior, InputError) else prior
            prior = PriorMeasurement(was_separated=False, obstacle=f"{why}.")
        name, terms = audit.names[at], Terms(model.source, generated)
        constants = [float(each[at] or 0) for each in dropped]
        linted.append(LintedModel(name, terms, data[at], prior, probes[at], constants))
    return apply_rules(audit.name, Comparison(linted, level, densities.drops_constants(audit)))
