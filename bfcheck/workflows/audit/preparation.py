"""What happens before the first simulation: dry runs, and the design that all simulations share."""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base import limits
from bfcheck.base.disk import sha256
from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.companions import is_script
from bfcheck.inputs.files import read_bytes
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.dropped_otherwise import first_constant_mismatch
from bfcheck.stan.engines.messages import USE_CMDSTAN
from bfcheck.workflows.audit.dry_run import DryRun, dry_runs
from bfcheck.workflows.deriving.description import notes_on
from bfcheck.workflows.deriving.setup import with_derived_simulator
from bfcheck.workflows.posterior_sbc import UntrustedEvidence, after_first_data, first_evidence


@dataclass(frozen=True)
class Preparation:
    workers: Workers
    """Their plan holds any derived simulator, and the files that the hooks were seen to open."""
    dry_runs: list[DryRun]
    inputs: frozenset[str]
    """The files that the user's code reads from disk as it runs, and so must not be edited."""
    design: Design
    notes: list[str]
    refines_near: float | None = None
    """The Bayes factor near which rough fits are made precise."""

    @property
    def reads(self) -> dict[str, str]:
        """The hashes of the further files that the hooks were seen to open."""
        return {name: sha256(content) for name, content in self.workers.plan.reads.items()}


def prepare(workers: Workers, *, fitting: bool = True) -> Preparation:
    """Without `fitting`, only what is needed to simulate data is tried out."""
    of_rows: list[Evidence] = []
    if workers.plan.audit.derives_simulator:
        workers, of_rows = with_derived_simulator(workers, fitting=fitting)
    plan, runs = workers.plan, dry_runs(workers, fitting=fitting)
    audit = plan.audit
    if fitting:
        _refuse_constants_unlike_stan(plan)
    opened = {name for run in runs for name in run.reads}
    contents = {
        name: read_bytes(audit.folder / name, limits.HOOK_BYTES)
        for name in sorted(opened - audit.scripts.keys())
    }
    # Hooks run from memory, and a data file that a script merely names may be its output.
    scripts = set(filter(is_script, audit.scripts)) - set(audit.hook_files.values())
    inputs = opened | audit.declared | scripts
    design, design_notes = _design(workers, of_rows)
    notes = [*audit.source_notes, *(note for run in runs for note in run.notes), *design_notes]
    if contents:
        workers = Workers(workers.pool, replace(plan, reads=contents))
    return Preparation(
        workers,
        runs,
        inputs=frozenset(() if workers.pool.is_remote else inputs),  # A cluster has copies.
        design=design,
        notes=list(dict.fromkeys(notes)),
    )


def declared_design(plan: Plan) -> Design:
    """Returns the design with the prior model probabilities that the audit file states."""
    priors = [model.prior for model in plan.models]
    # Simulations compare a set with all other models, which matched sets are not compared with.
    inclusion = {
        name: having
        for name, having in plan.audit.inclusion.items()
        if len(having) + len(plan.audit.compared_with(name)) == len(plan.models)
    }
    return Design(models=plan.names, priors=priors, seed=plan.seed, inclusion=inclusion)


def _refuse_constants_unlike_stan(plan: Plan) -> None:
    if plan.audit.engine != "embedded" or plan.constants == "full":
        return
    if place := first_constant_mismatch([model.source for model in plan.stan_models]):
        why = "the embedded engine drops other constants from this statement than Stan does"
        fix = f"Write it with `target +=`, or set `constants: full`. Or: {USE_CMDSTAN}"
        raise InputError(why, *place, fix)


def _design(workers: Workers, evidence: list[Evidence]) -> tuple[Design, list[str]]:
    """Returns the design and notes on it. Under posterior SBC the first data update the priors."""
    plan = workers.plan
    simulator, design = plan.audit.spec.simulator, declared_design(plan)
    if plan.derivation:
        notes = notes_on(plan, plan.derivation)
        return after_first_data(plan, design, evidence) if evidence else design, notes
    if not simulator or not simulator.observe:
        return design, []
    notes = ["Parameters were drawn from the programs themselves, so a mistyped prior goes unseen."]
    if plan.first_data is None:
        return design, notes
    if simulator.first_probability:
        first = np.array([simulator.first_probability[name] for name in plan.names])
        evidence = [Evidence(estimate=each) for each in np.log(first) - np.log(design.priors)]
        notes.append(
            "Posterior SBC: constants were checked against `first_probability`, and are as "
            "right as it is."
        )
    else:
        try:
            evidence = first_evidence(workers)
        except UntrustedEvidence as error:
            fix = "Condition on more observations, or give `first_probability`."
            raise InputError(str(error), plan.audit.file, fix=fix) from None
        except FitError as error:
            raise workers.input_error(error) from None
        notes.append(
            "Posterior SBC: the same code computed the Bayes factor of the first data set, so a "
            "missing constant cancels and constants went unchecked by the simulations. "
            "`first_probability` checks them."
        )
    return after_first_data(plan, design, evidence), notes
