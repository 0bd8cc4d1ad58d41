"""Simulates and fits the data sets of one design, and keeps them in a journal."""

from dataclasses import replace
from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.base.errors import InputError
from bfcheck.estimators.refining import ROUGH_MCSE
from bfcheck.inputs.audit import Audit, is_same
from bfcheck.parallel.pool import Pool
from bfcheck.records.study import Study, gather
from bfcheck.simulate.workers import Workers
from bfcheck.stan.factors.addends import addends
from bfcheck.stan.language.flow import Flow
from bfcheck.store.identity import simulations_key
from bfcheck.store.journal import Journal
from bfcheck.store.keys import content_key
from bfcheck.workflows.audit.cluster_check import compare_with_cluster
from bfcheck.workflows.audit.dry_run import dry_runs
from bfcheck.workflows.audit.preparation import Preparation, prepare
from bfcheck.workflows.audit.storing import Keeper
from bfcheck.workflows.deriving.setup import with_derived_simulator
from bfcheck.workflows.design.variants import DesignVariant


def may_be_rough(audit: Audit) -> bool:
    """Whether bridge sampling is used, and the user has left its precision to bfcheck."""
    estimator = audit.spec.estimator
    is_free = not estimator.mcse and not any(each.sampler.draws for each in audit.models)
    return is_free and "modes" in estimator.entry.keys


def for_design(audit: Audit) -> Audit:
    """Returns the audit with all constants, as in `bf`, and without what only its tests need."""
    simulator = audit.spec.simulator
    unconditioned = {"condition_on": None, "first_probability": None}
    update: dict[str, object] = {
        "constants": "full",
        "witness": False,
        "quantities": None,
        "simulator": simulator and simulator.model_copy(update=unconditioned),
    }
    if may_be_rough(audit):
        update["estimator"] = audit.spec.estimator.model_copy(update={"mcse": ROUGH_MCSE})
    return replace(audit, spec=audit.spec.model_copy(update=update), first_data=None)


def prepare_design(variant: DesignVariant, pool: Pool) -> Preparation:
    audit, simulator = variant.audit, variant.audit.spec.simulator
    if simulator and not simulator.observe and any(each.true_values for each in audit.models):
        audit = _with_redrawn_outcomes(Workers(pool, audit))
    prepared = prepare(Workers(pool, audit))
    derivation, generated = prepared.workers.audit.derivation, prepared.dry_runs[0].draw.generated
    if derivation and derivation.rows:
        fix = "Give the parameters proper priors, or set their true values with `--fix`."
        raise InputError("no true values can be drawn from these priors", audit.file, fix=fix)
    for name, value in variant.values.items():
        if not is_same(generated.get(own := name.rpartition(".")[2], value), value):
            fix = f"Name data that it reads, or have it read `{own}` from its `data`."
            raise InputError(f"the simulator sets `{own}` itself", audit.file, fix=fix)
    unranked = [replace(each, tested=[]) for each in prepared.dry_runs]
    notes = compare_with_cluster(prepared.workers, prepared.dry_runs)
    return replace(prepared, dry_runs=unranked, notes=notes, takes_turns=True)


def _with_redrawn_outcomes(workers: Workers) -> Audit:
    """Derives a simulator on one of the data sets of the user's own."""
    audit, generated = workers.audit, dry_runs(workers, fitting=False)[0].draw.generated
    models = tuple(replace(each, data=each.data | generated) for each in audit.models)
    spec = audit.spec.model_copy(update={"simulator": None, "accept": None})
    derived = with_derived_simulator(
        Workers(workers.pool, replace(audit, spec=spec, models=models))
    )
    derivation = derived[0].audit.derivation
    assert derivation
    for source in derivation.sources:
        flow = Flow(source.model.source.syntax)
        adding = (each.node for each in addends(flow))
        for name in sorted(generated.keys() & flow.inputs(*flow.parameters.values(), *adding)):
            why = f"`--fix` cannot draw from priors that depend on `{name}`, which is simulated"
            fix = "Have your simulator read the true value from the data, and use `--vary`."
            raise InputError(why, source.model.file, fix=fix)
    return replace(audit, derivation=replace(derivation, rejects=False))


def simulate_design(
    audit: Audit, prepared: Preparation, folder: Path, count: int
) -> tuple[Study, list[str]]:
    """Computes those of the first `count` simulations that the folder lacks. Also returns notes."""
    refined = prepared.refines_near and (prepared.refines_near, prepared.design)
    with writing(folder):
        journal = Journal(folder, content_key(simulations_key(audit, prepared.reads), refined))
    keeper = Keeper(prepared, journal)
    if not keeper.stored_still_hold():
        journal.set_aside()
    if missing := [x for x in range(count) if x not in journal or x in journal.failed]:
        keeper.compute(missing, count)
    keeper.refuse_a_mixture()
    design = prepared.design.model_copy(update={"offsets": None})
    return gather(design, journal.read(range(count)), count), prepared.notes + keeper.notes
