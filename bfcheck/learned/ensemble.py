"""Trained networks as plain arrays. Evaluating them needs numpy alone."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bfcheck.arrays import Bools, Floats
from bfcheck.learned.whitening import Whitening

Layers = tuple[tuple[Floats, Floats], ...]
"""Weights and biases from input to output; the output is each model's logit against the first."""

_ROWS_AT_ONCE = 8192


def logits(layers: Layers, inputs: Floats) -> Floats:
    """The forward pass of one network, or of several stacked along a first axis."""
    *hidden, (weights, biases) = layers
    for hidden_weights, hidden_biases in hidden:
        inputs = np.maximum(inputs @ hidden_weights + hidden_biases[..., None, :], 0)
    return inputs @ weights + biases[..., None, :]


@dataclass(frozen=True)
class Ensemble:
    """Networks trained from different starts, on different weightings of the simulations."""

    whitening: Whitening
    layers: Layers
    """The first axis of every array is the members."""
    held_out_loss: float
    """Cross-entropy in nats; guessing gives the log of the number of models."""

    def log_evidence(self, features: Floats) -> Floats:
        """Each model's log Bayes factor against the first, as (data sets, models)."""
        return self._by_member(features).mean(axis=0)

    def spread(self, features: Floats) -> Floats:
        """The members' SD of `log_evidence`. It cannot show an error that they all share."""
        return self._by_member(features).std(axis=0, ddof=1)

    def outside_training(self, features: Floats) -> Bools:
        """Whether each data set is so unlike the simulations that the networks extrapolate."""
        return self.whitening.outside(features)

    def to_arrays(self) -> dict[str, Floats]:
        arrays = {field.name: getattr(self.whitening, field.name) for field in fields(Whitening)}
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
