"""Evidence from the estimators that need no fit."""

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FitError, InputError
from bfcheck.evidence.external import read_log_evidences, run_command
from bfcheck.heartbeat import announce
from bfcheck.records.evidence import Evidence
from bfcheck.runner.plan import Learned
from bfcheck.runner.session import Session
from bfcheck.spec.files import as_data


def other_evidence(
    session: Session, learned: Learned | None, data: Data, rng: np.random.Generator
) -> list[Evidence]:
    """From an estimator that sees the data alone."""
    estimator, names = session.audit.spec.estimator, session.audit.names
    if learned:
        return learned.evidence(session, data)
    if estimator.function:
        hook = session.hook(estimator.function)
        announce(f"`{hook.name}`", session.timeout)
        try:
            return read_log_evidences(hook(as_data(data), rng), names)
        except FitError as error:
            raise hook.error(
                str(error), "Return a dict of each model's log marginal likelihood."
            ) from None
    assert estimator.command
    announce("the estimator's command", estimator.timeout or session.timeout)
    try:
        return read_log_evidences(run_command(estimator.command, data), names)
    except FitError as error:
        fix = (
            "It gets the path of a Stan JSON file, and should print an object of log evidences "
            "by model."
        )
        raise InputError(f"the estimator's command {error}", session.audit.file, fix=fix) from None
