"""Simulates and fits the data sets of one design, and keeps them in a journal."""

from dataclasses import replace
from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.base.errors import InputError
from bfcheck.estimators.refining import ROUGH_MCSE
from bfcheck.inputs.audit import is_same
from bfcheck.parallel.pool import Pool
from bfcheck.records.study import Study, gather
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.store.identity import design_key
from bfcheck.store.journal import Journal
from bfcheck.store.keys import content_key
from bfcheck.workflows.audit.dry_run import dry_runs
from bfcheck.workflows.audit.preparation import Preparation, prepare
from bfcheck.workflows.audit.storing import Keeper
from bfcheck.workflows.deriving.setup import with_derived_simulator
from bfcheck.workflows.design.variants import DesignVariant
from bfcheck.workflows.run.cluster_check import compare_with_cluster


def may_be_rough(plan: Plan) -> bool:
    """Whether the estimator can be made rough, and the user has left its precision to bfcheck."""
    estimator = plan.estimator
    is_free = not estimator.mcse and not any(each.sampler.draws for each in plan.models)
    return is_free and estimator.may_bridge


def for_design(plan: Plan) -> Plan:
    estimator = plan.estimator
    if may_be_rough(plan):
        estimator = estimator.model_copy(update={"mcse": ROUGH_MCSE})
    return replace(plan, estimator=estimator, is_design=True)


def prepare_design(variant: DesignVariant, pool: Pool) -> Preparation:
    plan, simulator = variant.plan, variant.plan.audit.spec.simulator
    if simulator and not simulator.observe and any(plan.true_values):
        plan = _with_redrawn_outcomes(Workers(pool, plan))
    prepared = prepare(Workers(pool, plan))
    derivation, generated = prepared.workers.plan.derivation, prepared.dry_runs[0].draw.generated
    if derivation and derivation.rows:
        fix = "Give the parameters proper priors, or set their true values with `--fix`."
        raise InputError("no true values can be drawn from these priors", plan.audit.file, fix=fix)
    sizes = derivation.censored.blocks.sizes if derivation and derivation.censored else []
    if sizes and (variant.repeated or variant.values.keys() & set(sizes)):
        why = "the censored rows have arrays of their own, so the design cannot be resized"
        fix = "Keep all rows in one array, with a flag for those that are censored."
        raise InputError(why, plan.audit.file, fix=fix)
    for name, value in variant.values.items():
        if not is_same(generated.get(own := name.rpartition(".")[2], value), value):
            fix = f"Name data that it reads, or have it read `{own}` from its `data`."
            raise InputError(f"the simulator sets `{own}` itself", plan.audit.file, fix=fix)
    notes = compare_with_cluster(prepared.workers, prepared.dry_runs)
    return replace(prepared, notes=notes)


def _with_redrawn_outcomes(workers: Workers) -> Plan:
    """Derives a simulator on one of the data sets of the user's own."""
    plan, generated = workers.plan, dry_runs(workers, fitting=False)[0].draw.generated
    observed = replace(plan, models=tuple(each.given(generated) for each in plan.models))
    derivation = with_derived_simulator(Workers(workers.pool, observed))[0].plan.derivation
    assert derivation
    for likelihood in derivation.likelihoods:
        prior = likelihood.reading.factorisation.of(likelihood.reading.prior)
        for name in filter(prior.depends_on, sorted(generated)):
            why = f"`--fix` cannot draw from priors that depend on `{name}`, which is simulated"
            fix = "Have your simulator read the true value from the data, and use `--vary`."
            raise InputError(why, prior.program.file, fix=fix)
    return replace(plan, derivation=replace(derivation, rejects=False))


def simulate_design(
    plan: Plan, prepared: Preparation, folder: Path, count: int
) -> tuple[Study, list[str]]:
    """Computes those of the first `count` simulations that the folder lacks. Also returns notes."""
    refined = prepared.refines_near and (prepared.refines_near, prepared.design)
    key = design_key(plan.audit, plan.models, prepared.reads, plan.seed)
    with writing(folder):
        journal = Journal(folder, content_key(key, plan.true_values, refined))
    keeper = Keeper(prepared, journal)
    if not keeper.stored_still_hold():
        journal.set_aside()
    if missing := [x for x in range(count) if x not in journal or x in journal.failed]:
        keeper.compute(missing, count)
    keeper.refuse_a_mixture()
    design = prepared.design.model_copy(update={"offsets": None})
    return gather(design, journal.read(range(count)), count), prepared.notes + keeper.notes
