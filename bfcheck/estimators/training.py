"""The simulations that an estimator learns from. Their random numbers are apart from an audit's."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.inputs import Inputs
from bfcheck.estimators.learned.layout import Layout
from bfcheck.estimators.learned.network import default_simulations
from bfcheck.estimators.learned.planning import plan_features
from bfcheck.estimators.learned.rows import row_count, take_rows
from bfcheck.inputs.schema import Training
from bfcheck.simulate.seeds import hook_stream, stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.store.keys import content_key
from bfcheck.store.watch import Watch

_PILOT = 200
_BLOCK = 2000
_LARGEST_LOSS = 0.05
"""The share of training simulations that may fail."""


@dataclass(frozen=True)
class TrainingJob:
    purpose: str
    """Names the job in progress lines, and chooses its stream of random numbers."""
    settings: Training
    subset: tuple[Layout, int] | None = None
    """For partial Bayes factors, the layout of the whole data and how many rows to keep."""
    has_own_features: bool = False
    """Whether bfcheck's features are used even where the audit has `summaries`."""


class TrainingData(NamedTuple):
    inputs: Inputs
    features: Floats
    labels: Ints
    """The true model of each row of features."""
    log_rates: Floats
    """The log of the share of each model's data sets that `accept` kept."""


def simulate_data(
    session: Session, path: tuple[str | int, ...], model: int, count: int, *, rejecting: bool = True
) -> tuple[list[Data], int]:
    """Returns data sets from one model, and how many were simulated before `accept` kept these.

    `path` chooses the stream of random numbers.
    """
    mixture = session.mixture(hook_stream(session.plan.seed, "forward", *path, model))
    found: list[Data] = []
    failures = 0
    while len(found) < count:
        try:
            found.append((mixture.accepted(model) if rejecting else mixture.draw(model)).generated)
        except (InputError, FitError):
            failures += 1
            if failures > max(10, _LARGEST_LOSS * count):
                raise
    return found, count + mixture.rejected


def simulator_fingerprint(session: Session) -> str:
    """Returns a key of what the hooks give now, which also shows a change in what they read."""
    plan, pilot = session.plan, _pilot(session)
    if not plan.audit.spec.summaries:
        return content_key(pilot)
    summaries = Inputs(layout=None, shapes={})
    return content_key(
        pilot, summaries.features(session, [plan.shared_data | each for each in pilot])
    )


def pilot_layout(session: Session, settings: Training) -> Layout:
    """Returns the layout of a whole data set, as a few simulations show it."""
    return plan_features(_pilot(session), session.plan.shared_data, settings.inputs)


def steady_training_data(
    workers: Workers, job: TrainingJob, most_simulations: float
) -> tuple[TrainingData, bool]:
    """Simulates again if a file changed meanwhile. Also returns whether the data are sure to have
    come from one state of the user's files."""
    watch = Watch(workers.plan.audit.folder, workers.plan.scripts)
    data = training_data(workers, job, most_simulations)
    if not watch.changes():
        return data, True
    again = training_data(workers.reloaded(), job, most_simulations)
    return again, not watch.changes() or np.array_equal(
        data.features, again.features, equal_nan=True
    )


def training_data(workers: Workers, job: TrainingJob, most_simulations: float) -> TrainingData:
    """Simulates equally many data sets from each model, and computes their features."""
    inputs, width = workers.local.call(_plan_inputs, job)
    models = len(workers.plan.models)
    total = job.settings.simulations or min(default_simulations(width), most_simulations)
    each_model = math.ceil(total / models)
    tasks = [
        (model, block, min(_BLOCK, each_model - start))
        for block, start in enumerate(range(0, each_model, _BLOCK), 1)
        for model in range(models)
    ]
    blocks = {}
    with workers.progress.bar(f"{job.purpose}: simulating", each_model * models) as advance:
        for position, outcome in workers.unordered(_block, tasks, job, inputs):
            blocks[position] = workers.result(outcome)
            advance(tasks[position][2])
    features, tried = zip(*(blocks.pop(position) for position in range(len(tasks))), strict=True)
    owners, _, sizes = np.transpose(tasks)
    log_rates = np.log(each_model / np.bincount(owners, tried))
    return TrainingData(inputs, np.concatenate(features), np.repeat(owners, sizes), log_rates)


def _block(
    session: Session, job: TrainingJob, inputs: Inputs, task: tuple[int, int, int]
) -> tuple[Floats, int]:
    examples, tried = _examples(session, job, *task)
    return inputs.features(session, examples), tried


def _examples(
    session: Session, job: TrainingJob, model: int, block: int, count: int
) -> tuple[list[Data], int]:
    # Part of an accepted data set has another distribution than part of any data set.
    generated, tried = simulate_data(
        session, (job.purpose, block), model, count, rejecting=not job.subset
    )
    merged = [session.plan.shared_data | each for each in generated]
    if not job.subset:
        return merged, tried
    (layout, rows), rng = job.subset, stream(session.plan.seed, "subsets", model, block)

    def chosen_rows(data: Data) -> Ints:
        if job.settings.inputs == "raw":
            return np.arange(rows)
        return rng.choice(row_count(layout, data), rows, replace=False)

    return [take_rows(layout, data, chosen_rows(data)) for data in merged], tried


def _pilot(session: Session) -> list[Data]:
    models = range(len(session.plan.models))
    return [data for at in models for data in simulate_data(session, ("pilot",), at, _PILOT)[0]]


def _plan_inputs(session: Session, job: TrainingJob) -> tuple[Inputs, int]:
    """Returns the inputs that suit a few simulations, and the number of features."""
    plan, layout = session.plan, None
    if job.subset:
        models, fixed = range(len(plan.models)), {}
        pilot = [data for at in models for data in _examples(session, job, at, 0, _PILOT)[0]]
    else:
        pilot, fixed = _pilot(session), plan.shared_data
    if not plan.audit.spec.summaries or job.has_own_features:
        try:
            layout = plan_features(pilot, fixed, job.settings.inputs)
        except InputError:
            if not plan.audit.spec.summaries:
                raise
    shapes = {
        name: tuple(
            sizes[0] if len(set(sizes)) == 1 else None
            for sizes in zip(*(np.shape(each.get(name, 0)) for each in pilot), strict=False)
        )
        for name, value in pilot[0].items()
        if isinstance(value, np.ndarray)
    }
    inputs = Inputs(layout=layout, shapes=shapes)
    return inputs, inputs.features(session, [fixed | each for each in pilot]).shape[1]
