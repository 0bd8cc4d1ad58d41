"""The estimator `deepbf`: an ensemble of networks, trained to tell which model made the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.estimators.classifier import Classifier, Learner
from bfcheck.estimators.learned import network
from bfcheck.estimators.learned.ensemble import Ensemble
from bfcheck.estimators.training import TrainingJob
from bfcheck.inputs.schema import Training
from bfcheck.records.simulation import Design
from bfcheck.simulate.seeds import stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers


class DeepBF(Learner):
    def learn(self, workers: Workers, purpose: str, features: Floats, labels: Ints) -> Ensemble:
        seed = int(stream(workers.plan.seed, purpose).integers(2**31))
        training_set = network.prepare(features, labels, seed)
        members: list[network.Member] = []
        rounds = network.MEMBERS * network.MAX_ROUNDS
        with workers.progress.bar(f"{purpose}: training", rounds) as advance:
            while not members or not all(member.done for member in members):
                before = sum(member.stage for member in members)
                members = workers.map(_train_round, members or range(network.MEMBERS), training_set)
                loss = np.mean([member.held_out_loss for member in members])
                done = sum(member.stage for member in members) - before
                advance(done, f"(held-out loss {loss:.4f})")
        return network.assemble(members, training_set)

    def load(self, arrays: Mapping[str, Any]) -> Ensemble:
        return Ensemble.from_arrays(arrays)


class Witness(DeepBF):
    """A network against which an audit tests the Bayes factors of any other estimator."""

    # A poorer witness costs the test some power, but no validity.
    most_simulations = 100_000

    def prepare(self, workers: Workers, design: Design) -> Classifier:
        given = workers.plan.audit.spec.witness
        settings = given if isinstance(given, Training) else Training()
        # It sees more than the user's summaries, or it could not tell that they are too few.
        job = TrainingJob(self.method, settings, has_own_features=True)
        return self.train(workers, design, job)


def witnessed(classifier: Classifier, workers: Workers) -> Classifier:
    """Adds a witness, unless it would be the same network.

    Too few features, or too many for ABC, give Bayes factors that are calibrated and still wrong.
    """
    plan = workers.plan
    if plan.estimator.method == "deepbf" and not plan.audit.spec.summaries:
        return classifier
    count = plan.estimator.simulations and min(plan.estimator.simulations, Witness.most_simulations)
    settings = Training(simulations=count, inputs=plan.estimator.inputs)
    job = TrainingJob("witness", settings, has_own_features=True)
    return replace(classifier, witness=Witness("witness").train(workers, classifier.design, job))


def _train_round(
    _: Session, training_set: network.TrainingSet, member: network.Member | int
) -> network.Member:
    """Trains one network of the ensemble for a round. A number starts that member afresh."""
    started = network.start_member(training_set, member) if isinstance(member, int) else member
    return network.train_round(started, training_set)
