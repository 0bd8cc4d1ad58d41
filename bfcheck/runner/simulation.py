"""One simulation: draw a data set, get every model's evidence, rank the truth."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from bfcheck.errors import FitError, InputError
from bfcheck.records.simulation import Acceptance, Design, Simulation
from bfcheck.runner.estimators import other_evidence
from bfcheck.runner.fitting import Fit, cached_fit
from bfcheck.runner.plan import Plan
from bfcheck.runner.ranking import rank
from bfcheck.runner.recipes import audit_recipe, audited_program
from bfcheck.runner.seeds import fit_seed, hook_stream
from bfcheck.runner.session import Session
from bfcheck.simulate.base import Draw
from bfcheck.simulate.mixture import Mixture


def mixture_of(session: Session, design: Design, index: int) -> Mixture:
    """Its first accepted draw is this simulation's data in `run`, `replay` and `simulate`."""
    return session.mixture(hook_stream(design.seed, "data", index), design.priors)


def perform(
    session: Session, plan: Plan, task: tuple[Literal["simulate", "count"], int]
) -> Simulation | Acceptance:
    kind, index = task
    if kind == "count":
        return session.mixture(
            hook_stream(plan.design.seed, kind, index), plan.design.priors
        ).count_acceptance()
    mixture = mixture_of(session, plan.design, index)
    try:
        draw = mixture.accepted()
    except (InputError, FitError) as error:
        return failed(index, mixture.latest_model, error)
    try:
        fits = fit_all(session, plan, draw, lambda model: _fit(session, draw, model, index))
        return assess(session, plan, draw, fits, index)
    except (InputError, FitError) as error:
        return failed(index, draw.model, error)


def failed(index: int, model: int | None, error: Exception) -> Simulation:
    reason = error.headline if isinstance(error, InputError) else str(error)
    return Simulation(index=index, true_model=model, failure=reason[:1500])


def _fit(session: Session, draw: Draw, model: int, index: int) -> Fit:
    audit, candidate = session.audit, session.audit.models[model]
    return cached_fit(
        session,
        audited_program(audit, candidate),
        candidate.data | draw.generated,
        audit_recipe(audit, candidate),
        fit_seed(audit.spec.seed, candidate.name, index),
        f"fitting {candidate.name}",
        candidate.timeout,
    )


def fit_all(session: Session, plan: Plan, draw: Draw, fit: Callable[[int], Fit]) -> list[Fit]:
    """Nothing where neither the evidence nor any rank needs a posterior."""
    spec = session.audit.spec
    if not session.audit.has_programs or not (
        spec.estimator.uses_stan or spec.quantities or any(plan.tested)
    ):
        return []
    fits = []
    for model, name in enumerate(session.audit.names):
        try:
            fits.append(fit(model))
        except FitError as error:
            raise FitError(f"{name}: {error}") from None
    return fits


def assess(session: Session, plan: Plan, draw: Draw, fits: Sequence[Fit], index: int) -> Simulation:
    data, design = session.audit.shared_data | draw.generated, plan.design
    if session.audit.spec.estimator.uses_stan:
        evidence = [fit.evidence for fit in fits]
    else:
        evidence = other_evidence(
            session, plan.estimator, data, hook_stream(design.seed, "evidence", index)
        )
        for model, fit in enumerate(fits):
            evidence[model] = evidence[model].model_copy(
                update={"diagnostics": fit.evidence.diagnostics}
            )
    joint = (
        np.array([each.estimate for each in evidence])
        - np.array(design.offsets or 0.0)
        + np.log(design.priors)
    )
    ranks, own_ranks = rank(session, plan, draw, fits, joint - np.logaddexp.reduce(joint), index)
    witness = (
        [each.estimate for each in plan.witness.evidence(session, data)] if plan.witness else None
    )
    return Simulation(
        index=index,
        true_model=draw.model,
        evidence=evidence,
        ranks=ranks,
        own_ranks=own_ranks,
        witness=witness,
    )
