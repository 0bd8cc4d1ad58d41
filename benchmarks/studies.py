"""Studies with exact evidence, made in memory so that thousands can be judged.

Each model gives two normal observations with means of its own, so a log Bayes factor is normal.
"""

from dataclasses import dataclass

import numpy as np

from bfcheck.arrays import Floats, Ints
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.simulate.mixture import EXTRA_KEPT
from bfcheck.stats.mixture_ranks import rank_all

TURTLES_DISTANCE = 1.5
"""Between the models' means, in SDs. The bias interval is then as wide as the turtles audit's."""


@dataclass(frozen=True)
class Scenario:
    priors: tuple[float, ...] = (0.5, 0.5)
    rejects: bool = False
    rank_variables: int = 0
    bias: float = 0.0
    noise: float = 0.0
    scale: float = 1.0
    halved: bool = False
    """The evidence sees the first observation only."""
    has_quantity: bool = False
    has_witness: bool = False


class Sample:
    """Simulations, of which `study` gives the first so many."""

    def __init__(self, scenario: Scenario, size: int, seed: int) -> None:
        rng, count = np.random.default_rng([size, seed]), len(scenario.priors)
        self._scenario = scenario
        self._means = np.eye(count) * TURTLES_DISTANCE / 2
        self._design = Design(
            models=[f"H{at}" for at in range(count)], priors=list(scenario.priors), seed=seed
        )
        truth, data, kept = self._draw(rng, size)
        self._truth, data = truth[kept], data[kept]
        self._extra = self._draw(rng, size * EXTRA_KEPT) if scenario.rejects else None
        each = -0.5 * ((data[:, :, None] - self._means) ** 2).sum(axis=3)
        exact = each.sum(axis=1)
        self._evidence = scenario.scale * (each[:, 0] if scenario.halved else exact)
        self._evidence[:, 1] += scenario.bias + scenario.noise * rng.normal(size=size)
        self._witness = exact + 0.2 * rng.normal(size=exact.shape) if scenario.has_witness else None
        self._ranks = {f"z[{at}]": rng.random(size) for at in range(scenario.rank_variables)}
        self._own_ranks = {name: rng.random(size) for name in self._ranks}
        if scenario.has_quantity:
            self._ranks["log_lik"] = self._ranks_of(exact, rng)

    def _draw(self, rng: np.random.Generator, wanted: int) -> tuple[Ints, Floats, np.ndarray]:
        """True models, data, and whether each is kept, up to the last one wanted."""
        tries = 8 * wanted + 200 if self._scenario.rejects else wanted
        truth = rng.choice(len(self._means), tries, p=self._scenario.priors)
        data = self._means[truth][:, None] + rng.normal(size=(tries, 2, len(self._means)))
        # Keeps 69% of the second model's data sets and 29% of the first's.
        kept = data[:, :, 1].sum(axis=1) > 0.8 if self._scenario.rejects else np.ones(tries, bool)
        end = np.flatnonzero(kept)[wanted - 1] + 1
        return truth[:end], data[:end], kept[:end]

    def _ranks_of(self, log_likelihood: Floats, rng: np.random.Generator) -> Floats:
        log_posterior = Study(self._design, self._truth, self._evidence).log_posterior()
        ranks = []
        for values, truth, weights in zip(log_likelihood, self._truth, log_posterior, strict=True):
            draws = [{"q": value[None]} for value in values]
            ranks.append(rank_all(draws[truth], draws, truth, weights, rng)[0]["q"])
        return np.array(ranks)

    def study(self, size: int) -> Study:
        tried = kept = None
        if self._extra:
            truth, _, is_kept = self._extra
            end = np.flatnonzero(is_kept)[size * EXTRA_KEPT - 1] + 1
            tried, kept = np.bincount(truth[:end]), np.bincount(truth[:end][is_kept[:end]])
        return Study(
            design=self._design,
            true_model=self._truth[:size],
            log_evidence=self._evidence[:size],
            ranks={name: values[:size] for name, values in self._ranks.items()},
            own_ranks={name: values[:size] for name, values in self._own_ranks.items()},
            witness=None if self._witness is None else self._witness[:size],
            tried=tried,
            kept=kept,
        )
