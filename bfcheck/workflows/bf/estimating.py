"""Runs the audit's estimator on observed data."""

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.text import listed
from bfcheck.estimators.base import Estimate, Request
from bfcheck.estimators.classifier import Classifier
from bfcheck.estimators.register import get_estimator
from bfcheck.inputs.audit import Audit, is_same
from bfcheck.inputs.methods import METHODS
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.audit.preparation import Preparation, declared_design, prepare
from bfcheck.workflows.remedies import explain_failure


def check_mcse(audit: Audit, mcse: float | None) -> None:
    options = audit.spec.estimator
    if mcse is not None and not 0 < mcse < 100:
        raise InputError(f"`--mcse` is {mcse:g}", fix="Give a small positive number, such as 0.01.")
    if mcse and not options.takes_mcse:
        takers = listed([name for name, method in METHODS.items() if "mcse" in method.keys])
        why = f"`--mcse` is for {takers}, and this audit uses {options.method}"
        raise InputError(why, audit.file, fix="Leave it out.")


def estimate_observed(
    workers: Workers, observed: Data, mcse: float | None
) -> tuple[Estimate, Preparation | None]:
    """Also returns the preparation of the simulator, if the estimator had to be trained."""
    options, design, prepared = workers.plan.estimator, declared_design(workers.plan), None
    if options.is_trained:
        prepared = prepare(workers, fitting=False)
        _refuse_other_design(prepared, observed)
        workers, design = prepared.workers, prepared.design
    estimator = get_estimator(options).prepare(workers, design)
    if isinstance(estimator, Classifier):
        from bfcheck.estimators.deepbf import witnessed  # Other estimators need no networks.

        estimator = witnessed(estimator, workers)
    try:
        return estimator.estimate_alone(workers, Request(observed, "observed", mcse)), prepared
    except FitError as error:
        raise FitError("\n".join([str(error), *explain_failure(error)])) from None


def _refuse_other_design(prepared: Preparation, observed: Data) -> None:
    """Raises `InputError`, before any training, if the simulations are unlike the observed data."""
    plan, audit = prepared.workers.plan, prepared.workers.plan.audit
    if prepared.design.offsets:
        why = "a network trained under `condition_on` holds only for data that start with that set"
        raise InputError(why, audit.file, fix="Train on proper priors.")
    fixed, generated = plan.shared_data, prepared.dry_runs[0].draw.generated
    for name in sorted(observed.keys() & fixed.keys() - generated.keys()):
        if np.shape(observed[name]) != np.shape(fixed[name]) or (
            np.ndim(fixed[name]) == 0 and not is_same(observed[name], fixed[name])
        ):
            raise InputError(
                f"the observed data have another shape or design than the simulations: `{name}` "
                "differs",
                audit.file,
                fix=f"A trained estimator holds only for its own design. Set `{name}` under "
                "`data` as it is in the observed data.",
            )
