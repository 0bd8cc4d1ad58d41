"""The base class of estimators that learn from simulations, and the classifier that they train."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from bfcheck.base import cache
from bfcheck.base.arrays import Bools, Data, Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.estimators.inputs import Inputs
from bfcheck.estimators.training import (
    TrainingJob,
    simulate_data,
    simulator_fingerprint,
    steady_training_data,
)
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.store.identity import simulator_key
from bfcheck.store.keys import content_key

RELIABLE_LOG_BF = 5.0


class Predictor(Protocol):
    """What was learned. The methods take one row of features for each data set."""

    def log_evidence(self, features: Floats) -> Floats:
        """Returns each model's log Bayes factor over the first."""

    def spread(self, features: Floats) -> Floats:
        """Returns the standard errors of `log_evidence`."""

    def outside_training(self, features: Floats) -> Bools: ...

    def to_arrays(self) -> dict[str, Any]: ...


class Learner(Estimator):
    """A subclass writes `learn` and `load`, and gets training simulations and the cache."""

    most_simulations: ClassVar[float] = math.inf
    """Caps the default number of training simulations."""
    study_size: ClassVar[int] = 10_000
    """How many fresh simulations show `bf` the distribution of the Bayes factor."""

    @abstractmethod
    def learn(self, workers: Workers, purpose: str, features: Floats, labels: Ints) -> Predictor:
        """Learns to tell the true model, given in `labels`, from the features."""

    @abstractmethod
    def load(self, arrays: Mapping[str, Any]) -> Predictor:
        """Rebuilds a predictor from what its `to_arrays` returned."""

    def prepare(self, workers: Workers, design: Design) -> "Classifier":
        return self.train(workers, design, TrainingJob(self.method, self.options))

    def estimate(self, session: Session, request: Request) -> Estimate:
        """Refuses. Only posterior SBC asks before training, which depends on the answer."""
        why = "a trained estimator cannot give the Bayes factor of the first data set"
        raise InputError(
            why, session.plan.audit.file, fix="Add `first_probability` under `simulator`."
        )

    def train(self, workers: Workers, design: Design, job: TrainingJob) -> "Classifier":
        behaviour = workers.local.call(simulator_fingerprint)
        plan = workers.plan
        simulator = simulator_key(plan.audit, plan.models, plan.first_data, plan.scripts)
        key = content_key(simulator, plan.seed, behaviour, self.method, job)
        if not (arrays := cache.load("networks", key)):
            data, is_steady = steady_training_data(workers, job, self.most_simulations)
            is_steady = is_steady and behaviour == workers.local.call(simulator_fingerprint)
            arrays = self.learn(workers, job.purpose, data.features, data.labels).to_arrays()
            inputs_as_json = np.array(data.inputs.model_dump_json().encode())
            arrays.update(log_rates=data.log_rates, inputs=inputs_as_json)
            if is_steady:
                cache.save("networks", key, arrays)
                cache.prune()
        inputs, predictor = Inputs.model_validate_json(arrays["inputs"].item()), self.load(arrays)
        return Classifier(
            self.method, inputs, predictor, arrays["log_rates"], design, self.study_size
        )


@dataclass(frozen=True)
class Classifier(Estimator):
    """A trained estimator. It gives Bayes factors, but not each model's own evidence."""

    inputs: Inputs
    predictor: Predictor
    log_rates: Floats
    """The log of each model's acceptance rate, which training on accepted data leaves out."""
    design: Design
    study_size: int
    witness: "Classifier | None" = None
    """One with features of its own, which may show that this one's leave something out."""

    def log_bayes_factors(self, features: Floats) -> Floats:
        # Under posterior SBC it learns the evidence given the first data set, not that of both.
        shifts = self.log_rates + (self.design.offsets or 0.0)
        return self.predictor.log_evidence(features) + shifts - shifts[0]

    def evaluate(self, session: Session, data_sets: list[Data]) -> Floats:
        """Returns the log Bayes factors over the first model, as [data set, model]."""
        return self.log_bayes_factors(self.inputs.features(session, data_sets))

    def estimate(self, session: Session, request: Request) -> Estimate:
        return self._estimate(self.evaluate(session, [session.plan.shared_data | request.data])[0])

    def estimate_alone(self, workers: Workers, request: Request) -> Estimate:
        data = workers.plan.shared_data | request.data
        self.inputs.check(data)
        features = workers.call(self.inputs.features, [data])
        estimate = self._estimate(self.log_bayes_factors(features)[0])
        estimate.errors = self.predictor.spread(features)[0].tolist()
        if self.predictor.outside_training(features)[0]:
            estimate.warnings.append(
                "The data lie outside the range of the training simulations, so this is an "
                "extrapolation."
            )
        estimate.warnings += [
            f"The log BF of {name} is beyond ±{RELIABLE_LOG_BF:g}, where its sign can be trusted "
            "but not its size."
            for name, each in zip(workers.plan.names, estimate.evidence, strict=True)
            if abs(each.estimate) > RELIABLE_LOG_BF
        ]
        estimate.study = self.fresh_study(workers)
        if self.witness:
            estimate.witness = workers.call(self.witness.evaluate, [data])[0].tolist()
        return estimate

    def _estimate(self, log_bf: Floats) -> Estimate:
        return Estimate(self.method, [Evidence(estimate=each) for each in log_bf], is_relative=True)

    def fresh_study(self, workers: Workers) -> Study:
        """Simulates from each model in proportion to its prior times its acceptance rate."""
        rates = np.exp(self.log_rates)
        shares = np.array(self.design.priors) * rates
        counts = np.ceil(self.study_size * shares / shares.sum()).astype(int)
        found = workers.map(_evaluate_fresh, enumerate(counts.tolist()), self)
        evidence, *witness = np.concatenate(found, axis=1)
        true_model, tried = np.repeat(range(len(counts)), counts), np.round(counts / rates)
        study = Study(self.design, true_model, evidence, tried=tried.astype(int), kept=counts)
        return replace(study, witness=witness[0]) if witness else study


def _evaluate_fresh(session: Session, classifier: Classifier, task: tuple[int, int]) -> Floats:
    """Returns the classifier's log Bayes factors, and below them those of any witness."""
    generated, _ = simulate_data(session, ("distribution",), *task)
    data_sets = [session.plan.shared_data | each for each in generated]
    return np.array([x.evaluate(session, data_sets) for x in (classifier, classifier.witness) if x])
