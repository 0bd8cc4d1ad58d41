"""Trained networks, kept as plain arrays so that evaluating them needs only numpy."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.estimators.learned.scaling import Whitening

Layers = tuple[tuple[Floats, Floats], ...]
"""A network's weights and biases, from input to output. It gives log odds over the first model."""

_ROWS_AT_ONCE = 8192


def logits(layers: Layers, inputs: Floats) -> Floats:
    """Evaluate one network, or several whose layers are stacked along a first axis."""
    *hidden, (weights, biases) = layers
    for hidden_weights, hidden_biases in hidden:
        inputs = np.maximum(inputs @ hidden_weights + hidden_biases[..., None, :], 0)
    return inputs @ weights + biases[..., None, :]


@dataclass(frozen=True)
class Ensemble:
    """Several networks, its members, trained from different starts on reweighted simulations."""

    whitening: Whitening
    layers: Layers
    """The members' layers, stacked along the first axis of every array."""
    held_out_loss: float
    """The log loss on simulations kept out of training. Guessing among k models gives log k."""

    def log_evidence(self, features: Floats) -> Floats:
        """Return each model's log Bayes factor over the first, with shape (data sets, models)."""
        return self._by_member(features).mean(axis=0)

    def spread(self, features: Floats) -> Floats:
        """Return the SD of the members' estimates. It cannot show an error that they all share."""
        return self._by_member(features).std(axis=0, ddof=1)

    def outside_training(self, features: Floats) -> Bools:
        """Flag the data sets that are so unlike the simulations that the networks extrapolate."""
        return self.whitening.outside(features)

    def to_arrays(self) -> dict[str, Floats]:
        arrays = dict(vars(self.whitening))
        for depth, (weights, biases) in enumerate(self.layers):
            arrays |= {f"weights_{depth}": weights, f"biases_{depth}": biases}
        return arrays | {"held_out_loss": np.asarray(self.held_out_loss)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        depths = range(sum(name.startswith("weights_") for name in arrays))
        return cls(
            Whitening(**{field.name: arrays[field.name] for field in fields(Whitening)}),
            tuple((arrays[f"weights_{depth}"], arrays[f"biases_{depth}"]) for depth in depths),
            float(arrays["held_out_loss"]),
        )

    def _by_member(self, features: Floats) -> Floats:
        blocks = np.array_split(features, 1 + len(features) // _ROWS_AT_ONCE)
        return np.concatenate(
            [logits(self.layers, self.whitening.apply(block)) for block in blocks], axis=1
        )
