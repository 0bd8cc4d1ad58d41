"""What trained estimators add to `bfcheck bf`."""

import itertools
import math

import numpy as np

from bfcheck.arrays import Data, Floats
from bfcheck.errors import InputError
from bfcheck.learned.features import row_count, take_rows
from bfcheck.records.bayes_factor import PartialBayesFactors
from bfcheck.records.estimate import Estimate
from bfcheck.records.evidence import Evidence
from bfcheck.records.study import Study
from bfcheck.runner.classifier import Classifier
from bfcheck.runner.pool import Pool
from bfcheck.runner.preparation import Preparation
from bfcheck.runner.seeds import stream
from bfcheck.runner.session import Session
from bfcheck.runner.training import Course, forward, pilot_layout, train, train_estimator
from bfcheck.spec.audit import is_same
from bfcheck.spec.schema import Training

RELIABLE_LOG_BF = 5.0
_DISTRIBUTION_SIMULATIONS = 10_000
_ABC_DISTRIBUTION_SIMULATIONS = 2000
_MOST_SUBSETS = 2000


def estimate(prepared: Preparation, observed: Data, pool: Pool) -> Estimate:
    audit = prepared.audit
    data = audit.shared_data | observed
    _refuse_other_design(prepared, observed)
    classifier = train_estimator(prepared, pool)
    classifier.inputs.check(data)
    features = pool.all(audit, _features, [[data]], classifier)[0]
    log_bf, warnings = classifier.log_evidence(features)[0], []
    if classifier.estimator.outside_training(features)[0]:
        warnings.append(
            "The data lie outside the range of the training simulations, so this is an "
            "extrapolation."
        )
    warnings += [
        f"The log BF of {name} is beyond ±{RELIABLE_LOG_BF:g}, where its sign can be trusted but "
        "not its size."
        for name, value in zip(audit.names, log_bf, strict=True)
        if abs(value) > RELIABLE_LOG_BF
    ]
    return Estimate(
        evidence=[Evidence(estimate=value) for value in log_bf],
        errors=classifier.estimator.spread(features)[0].tolist(),
        warnings=warnings,
        study=_fresh_study(prepared, pool, classifier),
    )


def _refuse_other_design(prepared: Preparation, observed: Data) -> None:
    """Before a minute of training, and whatever the features are."""
    if prepared.design.offsets:
        why = "a network trained under `condition_on` holds only for data that start with that set"
        raise InputError(why, prepared.audit.file, fix="Train on proper priors.")
    fixed, generated = prepared.audit.shared_data, prepared.trials[0].draw.generated
    for name in sorted(observed.keys() & fixed.keys() - generated.keys()):
        if np.shape(observed[name]) != np.shape(fixed[name]) or (
            np.ndim(fixed[name]) == 0 and not is_same(observed[name], fixed[name])
        ):
            raise InputError(
                f"the observed data have another shape or design than the simulations: `{name}` "
                "differs",
                prepared.audit.file,
                fix=(
                    f"A trained estimator holds only for its own design. Set `{name}` under "
                    "`data` as it is in the observed data."
                ),
            )


def _features(session: Session, classifier: Classifier, data_sets: list[Data]) -> Floats:
    return classifier.inputs.features(session, data_sets)


def _evaluate(session: Session, classifier: Classifier, task: tuple[int, int]) -> Floats:
    generated, _ = forward(session, ("distribution",), *task)
    return classifier.log_evidence(
        _features(session, classifier, [session.audit.shared_data | each for each in generated])
    )


def _fresh_study(prepared: Preparation, pool: Pool, classifier: Classifier) -> Study:
    """Each model in proportion to its prior times its acceptance rate."""
    audit = prepared.audit
    total = (
        _ABC_DISTRIBUTION_SIMULATIONS
        if audit.spec.estimator.method == "abc"
        else _DISTRIBUTION_SIMULATIONS
    )
    rates = np.exp(classifier.log_rates)
    shares = np.array(prepared.design.priors) * rates
    counts = np.ceil(total * shares / shares.sum()).astype(int)
    evidence = np.concatenate(pool.all(audit, _evaluate, enumerate(counts.tolist()), classifier))
    return Study(
        prepared.design,
        np.repeat(range(len(counts)), counts),
        evidence,
        tried=np.round(counts / rates).astype(int),
        kept=counts,
    )


def partial(
    prepared: Preparation, observed: Data, pool: Pool, rows: int, log_bf: Floats
) -> dict[str, PartialBayesFactors]:
    """The Bayes factor of all the data over that of `rows` of it, which a second network gives."""
    audit, estimator = prepared.audit, prepared.audit.spec.estimator
    settings = Training(simulations=estimator.simulations, inputs=estimator.inputs)
    data, layout = audit.shared_data | observed, pool.all(audit, pilot_layout, [settings])[0]
    if rows >= (total := row_count(layout, data)):
        raise InputError(
            f"`--partial {rows}` leaves none of the {total} observations", fix="Train on fewer."
        )
    subsets = [np.arange(rows)]
    if settings.inputs == "exchangeable" and math.comb(total, rows) <= _MOST_SUBSETS:
        subsets = [np.array(each) for each in itertools.combinations(range(total), rows)]
    elif settings.inputs == "exchangeable":
        rng = stream(audit.spec.seed, "intrinsic")
        subsets += [rng.choice(total, rows, replace=False) for _ in range(_MOST_SUBSETS - 1)]
    classifier = train(
        prepared, pool, Course(f"first {rows} rows", settings, subset=(layout, rows))
    )
    parts = [take_rows(layout, data, each) for each in subsets]
    partials = log_bf - classifier.log_evidence(pool.all(audit, _features, [parts], classifier)[0])
    return {
        name: PartialBayesFactors(
            rows=rows,
            partial=partials[0, at],
            geometric=partials[:, at].mean(),
            arithmetic=np.logaddexp.reduce(partials[:, at]) - math.log(len(subsets)),
            subsets=len(subsets),
        )
        for at, name in enumerate(audit.names)
        if at
    }
