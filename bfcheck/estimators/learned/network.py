"""Train classifiers whose logits are log Bayes factors (Kim and Ročková, arXiv 2312.05411).

Each network is one member of an ensemble. Training goes in rounds, so that a caller can train the
members in parallel and show progress:

    training_set = prepare(features, labels, seed)
    members = [start_member(training_set, index) for index in range(MEMBERS)]
    while not all(member.done for member in members):
        members = [train_round(member, training_set) for member in members]
    ensemble = assemble(members, training_set)
"""

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.estimators.learned.ensemble import Ensemble, Layers, logits
from bfcheck.estimators.learned.scaling import (
    Whitening,
    count_by_model,
    finite_matrix,
    fit_whitening,
)

DEFAULT_SIMULATIONS = 400_000
"""The number of training simulations, of all models together."""
MEMBERS = 4
MAX_ROUNDS = 10

_MOST_FEATURE_VALUES = 24_000_000
_LEAST_PER_MODEL = 10
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 20_000
_HIDDEN_WIDTHS = (64, 64)
_FIRST_RATE = 4e-3
_LAST_RATE = 1e-4
_PRIOR_PRECISION = 30.0
_FEW_SIMULATIONS = 50_000
_ROWS_AT_ONCE = 8192
_LOG_FACTOR_SD = 0.3


@dataclass(frozen=True)
class TrainingSet:
    """The networks' inputs, split into simulations to learn from and simulations held out."""

    whitening: Whitening
    inputs: Floats
    labels: Ints
    held_out_inputs: Floats
    held_out_labels: Ints
    seed: int


@dataclass(frozen=True)
class Member:
    """One network of an ensemble, part of the way through its training."""

    index: int
    classifier: Any
    rounds: int = 0
    stage: int = 0
    """The position in the schedule of falling learning rates, which ends at `MAX_ROUNDS`."""
    layers: Layers = ()
    held_out_loss: float = math.inf
    """The held-out log loss of `layers`, which are the weights kept so far."""

    @property
    def done(self) -> bool:
        return self.stage >= MAX_ROUNDS


def default_simulations(feature_count: int) -> int:
    """Return `DEFAULT_SIMULATIONS`, or fewer if their features would take more than 100 MB."""
    return min(DEFAULT_SIMULATIONS, _MOST_FEATURE_VALUES // feature_count)


def prepare(features: Floats, labels: Ints, seed: int) -> TrainingSet:
    """Rescale the features and hold some simulations out of training.

    `features` has a row for each simulation, and `labels` number their models from zero.
    """
    features, labels = finite_matrix(features), np.asarray(labels)
    counts = count_by_model(labels, _LEAST_PER_MODEL)
    rng = np.random.default_rng(seed)
    whitening = fit_whitening(features, labels, rng)

    def whitened(rows: Ints) -> Floats:
        blocks = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
        return np.concatenate([whitening.apply(features[at]).astype(np.float32) for at in blocks])

    # Equally many of each model on both sides of the split, or the logits would carry prior odds.
    by_model = [rng.permutation(np.flatnonzero(labels == model)) for model in range(len(counts))]
    balanced = np.stack([rows[: counts.min()] for rows in by_model], axis=1)
    held_out_each = min(math.ceil(_HELD_OUT_SHARE * len(balanced)), _MOST_HELD_OUT // len(counts))
    held_out, learned = balanced[:held_out_each].ravel(), balanced[held_out_each:].ravel()
    return TrainingSet(
        whitening, whitened(learned), labels[learned], whitened(held_out), labels[held_out], seed
    )


def start_member(training_set: TrainingSet, index: int) -> Member:
    """Make an untrained network. `index` sets its random start and its order of simulations."""
    from sklearn.neural_network import MLPClassifier

    count = len(training_set.labels)
    batch_size = min(count, int(np.clip(count // 500, 32, 512)))
    classifier = MLPClassifier(
        _HIDDEN_WIDTHS,
        batch_size=batch_size,
        # scikit-learn divides the penalty by the batch size; a prior is shared by all the data.
        alpha=_PRIOR_PRECISION * batch_size / count,
        max_iter=1 if count > _FEW_SIMULATIONS else 2,
        warm_start=True,
    )
    return Member(index, classifier)


def train_round(member: Member, training_set: TrainingSet) -> Member:
    """Return a copy of the member after one more round, or the member itself if it is done."""
    from sklearn.exceptions import ConvergenceWarning

    if member.done:
        return member
    seeds = np.random.SeedSequence(training_set.seed, spawn_key=(member.index, member.rounds))
    remaining = (1 + math.cos(math.pi * member.stage / (MAX_ROUNDS - 1))) / 2
    classifier = copy.deepcopy(member.classifier).set_params(
        learning_rate_init=_LAST_RATE + (_FIRST_RATE - _LAST_RATE) * remaining,
        random_state=int(seeds.generate_state(1)[0]),
    )
    weights, held_out_weights = _bootstrap_weights(training_set, member.index)
    # A round is meant to stop short of convergence.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit(training_set.inputs, training_set.labels, sample_weight=weights)

    layers = _recalibrated(_layers(classifier), training_set, held_out_weights)
    losses = _held_out_losses(layers, training_set)
    loss = float(losses.mean())
    stage = member.stage + 1
    if loss >= member.held_out_loss:
        # To stop early, skip a stage, but never the last: its small steps average out noise.
        stage = max(stage, min(stage + 1, MAX_ROUNDS - 1))
        changes = losses - _held_out_losses(member.layers, training_set)
        # The held-out loss is itself noisy, so only a clear rise outweighs more training.
        if changes.mean() > 2 * changes.std() / math.sqrt(len(changes)):
            layers, loss = member.layers, member.held_out_loss
    return Member(member.index, classifier, member.rounds + 1, stage, layers, loss)


def assemble(members: Sequence[Member], training_set: TrainingSet) -> Ensemble:
    """Combine trained members into an ensemble. Its `spread` needs at least two."""
    layers = tuple(
        (np.stack([weights for weights, _ in layer]), np.stack([biases for _, biases in layer]))
        for layer in zip(*(member.layers for member in members), strict=True)
    )
    mean_logits = logits(layers, training_set.held_out_inputs).mean(axis=0)
    loss = _log_losses(mean_logits, training_set.held_out_labels).mean()
    return Ensemble(training_set.whitening, layers, float(loss))


def _bootstrap_weights(training_set: TrainingSet, index: int) -> list[Floats]:
    """Return one member's weights for the training simulations and for the held-out ones.

    Each member favours a random half, so that the members' spread shows the sampling error.
    Members 0 and 1 favour opposite halves, as do 2 and 3, so every simulation counts equally.
    """
    rng = np.random.default_rng(np.random.SeedSequence(training_set.seed, spawn_key=(index // 2,)))
    return [
        np.where(rng.integers(2, size=len(labels)) == index % 2, 1.9, 0.1).astype(np.float32)
        for labels in (training_set.labels, training_set.held_out_labels)
    ]


def _layers(classifier: Any) -> Layers:
    """Return scikit-learn's weights, changed to give each model's log odds over the first."""
    *hidden, (weights, biases) = zip(classifier.coefs_, classifier.intercepts_, strict=True)
    if len(biases) == 1:
        # For two classes scikit-learn keeps only the second one's logit.
        weights, biases = np.pad(weights, ((0, 0), (1, 0))), np.pad(biases, (1, 0))
    return (*hidden, (weights - weights[:, :1], biases - biases[0]))


def _recalibrated(layers: Layers, training_set: TrainingSet, held_out_weights: Floats) -> Layers:
    """Multiply the logits by the factor that best fits the held-out simulations.

    This undoes the shrinkage towards zero that comes from the penalty on the weights.
    """
    from scipy.optimize import minimize_scalar

    outputs = logits(layers, training_set.held_out_inputs)

    def penalised_loss(log_factor: float) -> float:
        losses = _log_losses(outputs * math.exp(log_factor), training_set.held_out_labels)
        return float(losses @ held_out_weights) + (log_factor / _LOG_FACTOR_SD) ** 2 / 2

    factor = math.exp(minimize_scalar(penalised_loss, bounds=(-2, 2), options={"xatol": 1e-3}).x)
    *hidden, (weights, biases) = layers
    return (*hidden, (weights * factor, biases * factor))


def _held_out_losses(layers: Layers, training_set: TrainingSet) -> Floats:
    outputs = logits(layers, training_set.held_out_inputs)
    return _log_losses(outputs, training_set.held_out_labels)


def _log_losses(outputs: Floats, labels: Ints) -> Floats:
    true = outputs[np.arange(len(labels)), labels]
    return np.logaddexp.reduce(outputs, axis=1, dtype=np.float64) - true
