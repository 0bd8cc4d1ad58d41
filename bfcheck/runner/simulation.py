"""One simulation: draw a data set, get every model's evidence, rank the truth."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FitError, InputError
from bfcheck.records.simulation import Acceptance, Design, Simulation
from bfcheck.runner.estimators import other_evidence
from bfcheck.runner.fitting import Fit, cached_fit
from bfcheck.runner.plan import Plan
from bfcheck.runner.ranking import rank
from bfcheck.runner.recipes import Recipe, audit_recipe, audited_program
from bfcheck.runner.seeds import fit_seed, hook_stream
from bfcheck.runner.session import Session
from bfcheck.simulate.base import Draw
from bfcheck.simulate.mixture import Mixture
from bfcheck.source.program import Program

Fitter = Callable[[Session, Program, Data, Recipe, int, str, float], Fit]
"""Called as `cached_fit` is."""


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
    return analyse(session, plan, draw, index, cached_fit)


def analyse(session: Session, plan: Plan, draw: Draw, index: int, fit: Fitter) -> Simulation:
    """All that follows the draw, the same in `run` and `replay`."""
    try:
        return _assess(session, plan, draw, _fit_all(session, plan, draw, index, fit), index)
    except (InputError, FitError) as error:
        return failed(index, draw.model, error)


def failed(index: int, model: int | None, error: Exception) -> Simulation:
    reason = error.headline if isinstance(error, InputError) else str(error)
    return Simulation(index=index, true_model=model, failure=reason[:1500])


def _fit_all(session: Session, plan: Plan, draw: Draw, index: int, fit: Fitter) -> list[Fit]:
    """Nothing where neither the evidence nor any rank needs a posterior."""
    audit, spec = session.audit, session.audit.spec
    if not audit.has_programs or not (
        spec.estimator.uses_stan or spec.quantities or any(plan.tested)
    ):
        return []
    fits = []
    for model in audit.models:
        program, recipe = audited_program(audit, model), audit_recipe(audit, model)
        data, seed = model.data | draw.generated, fit_seed(spec.seed, model.name, index)
        try:
            fits.append(
                fit(session, program, data, recipe, seed, f"fitting {model.name}", model.timeout)
            )
        except FitError as error:
            raise FitError(f"{model.name}: {error}") from None
    return fits


def _assess(
    session: Session, plan: Plan, draw: Draw, fits: Sequence[Fit], index: int
) -> Simulation:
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
