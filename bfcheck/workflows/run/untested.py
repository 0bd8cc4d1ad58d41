"""Says what the direct checks of the evidence saw without failing, and what they could not do."""

from collections.abc import Iterator

from bfcheck.base.text import listed
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.records.study import Study
from bfcheck.verdict.checks.evidence import describe_missed
from bfcheck.verdict.checks.evidence_errors import (
    exact_sample,
    gaps,
    mixes_badly_elsewhere,
    shortfalls,
)
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.run.normalisation import Constants

_NOTABLE_SHORTFALL = 0.5


def what_went_untested(study: Study, prepared: Preparation, constants: Constants) -> list[str]:
    plan = prepared.workers.plan
    if not plan.stan_models or study.completed.sum() < 2:
        return []
    if plan.estimator.uses_densities:
        return [*_misses(study), *_limits_of_exact_draws(study, prepared, constants)]
    return list(_limits_of_comparison(study, constants))


def _misses(study: Study) -> Iterator[str]:
    for model, name in enumerate(study.design.models):
        if (sample := exact_sample(study, model)) and sample.missed.size:
            yield describe_missed(sample, name)
        if (short := shortfalls(study, model)).max() > _NOTABLE_SHORTFALL:
            yield (
                f"In simulation {short.argmax() + 1}, the log evidence of {name} was too low by "
                f"about {short.max():.1f}, since its fit missed a part of the posterior. "
                "`estimator: {modes: search}` looks for further modes, as `bfcheck bf` does."
            )


def _limits_of_exact_draws(
    study: Study, prepared: Preparation, constants: Constants
) -> Iterator[str]:
    names, simulated = study.design.models, sorted(set(study.true_model[study.completed]))
    if untested := [at for at in simulated if not exact_sample(study, at)]:
        why = _why_no_exact_draws(prepared, untested[0])
        which = listed([names[at] for at in untested])
        yield f"Exact draws did not test the evidence of {which}: {why}."
        return
    why_not = constants.normalisation
    if unmixed := [name for at, name in enumerate(names) if mixes_badly_elsewhere(study, at)]:
        why_not = f"the chains of {unmixed[0]} often disagree on another model's data"
    if isinstance(why_not, str):
        yield f"Exact draws could fail this audit but not pass it, since {why_not}."


def _why_no_exact_draws(prepared: Preparation, model: int) -> str:
    if "unit_vector" in prepared.workers.plan.stan_models[model].parameters.values():
        return "a chain cannot be started from a unit vector's true value"
    if JOINT_DENSITY not in prepared.dry_runs[model].tested:
        return "the simulator does not return every variable of the `parameters` block"
    return "too often no chain could start at the true values"


def _limits_of_comparison(study: Study, constants: Constants) -> Iterator[str]:
    if not study.bridged or not all(gaps(study, at) for at in range(1, len(study.design.models))):
        yield (
            "The Bayes factors were not compared with bridge sampling. On these models it too "
            "often has warnings, misses modes, or has nothing to compare."
        )
    elif study.bridged.is_doubted:
        yield (
            "The comparison with bridge sampling could not fail this audit, since lint doubts the "
            f"Stan programs. {constants.fault}"
        )
