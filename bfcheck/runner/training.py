"""Training on forward simulations, from seed streams apart from the audit's."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bfcheck.arrays import Data, Floats
from bfcheck.errors import FitError, InputError
from bfcheck.learned import network
from bfcheck.learned.abc import RejectionTable
from bfcheck.learned.features import Layout, plan_features, row_count, take_rows
from bfcheck.runner.classifier import Classifier, Inputs
from bfcheck.runner.identity import simulator_key
from bfcheck.runner.plan import Plan
from bfcheck.runner.pool import Pool, succeeded
from bfcheck.runner.preparation import Preparation
from bfcheck.runner.seeds import hook_stream, stream
from bfcheck.runner.session import Session
from bfcheck.spec.audit import Audit
from bfcheck.spec.schema import Training
from bfcheck.store import cache
from bfcheck.store.keys import content_key

_PILOT = 200
_BLOCK = 2000
_WITNESS_SIMULATIONS = 100_000
"""Fewer than for an estimator: a poorer witness loses some power and no validity."""
_ABC_SIMULATIONS = 200_000
_LARGEST_LOSS = 0.05
"""The share of training simulations that may fail."""


@dataclass(frozen=True)
class Course:
    """What is trained. `purpose` names its seed stream."""

    purpose: str
    settings: Training
    is_abc: bool = False
    subset: tuple[Layout, int] | None = None
    """For partial Bayes factors: how the rows lie, and how many of them to keep."""
    inputs: Inputs | None = None


class Block(NamedTuple):
    features: Floats
    tried: int


def trained_plan(prepared: Preparation, pool: Pool) -> Plan:
    audit = prepared.audit
    witness = train(prepared, pool, Course("witness", audit.witness)) if audit.witness else None
    estimator = train_estimator(prepared, pool) if audit.spec.estimator.is_learned else None
    return Plan(prepared.design, [trial.tested for trial in prepared.trials], estimator, witness)


def train_estimator(prepared: Preparation, pool: Pool) -> Classifier:
    estimator = prepared.audit.spec.estimator
    return train(
        prepared, pool, Course(estimator.method, estimator, is_abc=estimator.method == "abc")
    )


def train(prepared: Preparation, pool: Pool, course: Course) -> Classifier:
    classifier = _cached_classifier(prepared.audit, pool, course)
    # Under posterior SBC it learns the evidence given the first data set, and not that of both.
    return replace(classifier, log_rates=classifier.log_rates + (prepared.design.offsets or 0.0))


def _cached_classifier(audit: Audit, pool: Pool, course: Course) -> Classifier:
    key = content_key(simulator_key(audit), course)
    if stored := cache.load("networks", key):
        return Classifier.from_arrays(stored)
    inputs, width = pool.local.all(audit, _plan_inputs, [course])[0]
    features, labels, log_rates = _simulate(audit, pool, replace(course, inputs=inputs), width)
    if course.is_abc:
        classifier = Classifier(inputs, RejectionTable.build(features, labels), log_rates)
    else:
        training_set = network.prepare(
            features, labels, int(stream(audit.spec.seed, course.purpose).integers(2**31))
        )
        del features
        classifier = Classifier(
            inputs, _train_ensemble(audit, pool, course.purpose, training_set), log_rates
        )
    cache.save("networks", key, classifier.to_arrays())
    cache.prune()
    return classifier


def forward(
    session: Session, path: tuple[str | int, ...], model: int, count: int, *, rejecting: bool = True
) -> tuple[list[Data], int]:
    """Generated data of one model, and how many were shown to `accept`."""
    mixture = session.mixture(hook_stream(session.audit.spec.seed, "forward", *path, model))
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


def _examples(
    session: Session, course: Course, model: int, block: int, count: int
) -> tuple[list[Data], int]:
    # Part of an accepted data set has another distribution than part of any data set.
    generated, tried = forward(
        session, (course.purpose, block), model, count, rejecting=not course.subset
    )
    merged = [session.audit.shared_data | each for each in generated]
    if not course.subset:
        return merged, tried
    (layout, rows), rng = course.subset, stream(session.audit.spec.seed, "subsets", model, block)

    def part(data: Data) -> Data:
        is_ordered = course.settings.inputs == "raw"
        return take_rows(
            layout,
            data,
            np.arange(rows)
            if is_ordered
            else rng.choice(row_count(layout, data), rows, replace=False),
        )

    return [part(each) for each in merged], tried


def pilot_layout(session: Session, _: None, settings: Training) -> Layout:
    return plan_features(_pilot(session), session.audit.shared_data, settings.inputs)


def _pilot(session: Session) -> list[Data]:
    return [
        each
        for model in range(len(session.audit.models))
        for each in forward(session, ("pilot",), model, _PILOT)[0]
    ]


def _plan_inputs(session: Session, _: None, course: Course) -> tuple[Inputs, int]:
    audit = session.audit
    if course.subset:
        pilot = [
            each
            for model in range(len(audit.models))
            for each in _examples(session, course, model, 0, _PILOT)[0]
        ]
        fixed = {}
    else:
        pilot, fixed = _pilot(session), audit.shared_data
    layout = None
    # The witness sees more than the summaries, or it could not tell that they are too few.
    if not audit.spec.summaries or course.purpose == "witness":
        try:
            layout = plan_features(pilot, fixed, course.settings.inputs)
        except InputError:
            if not audit.spec.summaries:
                raise
    shapes = {
        name: tuple(
            sizes[0] if len(set(sizes)) == 1 else None
            for sizes in zip(*(np.shape(each.get(name, 0)) for each in pilot), strict=False)
        )
        for name, value in pilot[0].items()
        if isinstance(value, np.ndarray)
    }
    inputs = Inputs(layout=layout, uses_summaries=bool(audit.spec.summaries), shapes=shapes)
    return inputs, inputs.features(session, [fixed | each for each in pilot]).shape[1]


def _block(session: Session, course: Course, task: tuple[int, int, int]) -> Block:
    assert course.inputs
    examples, tried = _examples(session, course, *task)
    return Block(course.inputs.features(session, examples), tried)


def _simulate(
    audit: Audit, pool: Pool, course: Course, width: int
) -> tuple[Floats, np.ndarray, Floats]:
    default = min(
        network.default_simulations(width),
        {"witness": _WITNESS_SIMULATIONS, "abc": _ABC_SIMULATIONS}.get(course.purpose, math.inf),
    )
    each_model = math.ceil((course.settings.simulations or default) / len(audit.models))
    tasks = [
        (model, block, min(_BLOCK, each_model - start))
        for block, start in enumerate(range(0, each_model, _BLOCK), 1)
        for model in range(len(audit.models))
    ]
    blocks: dict[int, Block] = {}
    with pool.progress.bar(
        f"{course.purpose}: simulating", each_model * len(audit.models)
    ) as advance:
        for position, outcome in pool.unordered(audit, _block, tasks, course):
            blocks[position] = succeeded(outcome, audit)
            advance(tasks[position][2])
    models = np.array([model for model, _, _ in tasks])
    ordered = [blocks.pop(position) for position in range(len(tasks))]
    tried = np.bincount(models, [each.tried for each in ordered])
    labels = np.repeat(models, [len(each.features) for each in ordered])
    return np.concatenate([each.features for each in ordered]), labels, np.log(each_model / tried)


def _round(
    _: Session, training_set: network.TrainingSet, member: network.Member | int
) -> network.Member:
    started = network.start_member(training_set, member) if isinstance(member, int) else member
    return network.train_round(started, training_set)


def _train_ensemble(
    audit: Audit, pool: Pool, purpose: str, training_set: network.TrainingSet
) -> network.Ensemble:
    members: list[network.Member] = []
    with pool.progress.bar(f"{purpose}: training", network.MEMBERS * network.MAX_ROUNDS) as advance:
        while not members or not all(member.done for member in members):
            before = sum(member.stage for member in members)
            starts: list[network.Member | int] = [*(members or range(network.MEMBERS))]
            members = pool.all(audit, _round, starts, training_set)
            loss = np.mean([member.held_out_loss for member in members])
            advance(sum(member.stage for member in members) - before, f"(held-out loss {loss:.4f})")
    return network.assemble(members, training_set)
