"""Studies with exact evidence, made in memory so that thousands can be judged.

Each model gives two normal observations with means of its own, so a log Bayes factor is normal.
Where a scenario has Stan programs, exact samplers stand in for their fits.
"""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.evidence.exact_draw import mean_terms
from bfcheck.records.simulation import Design
from bfcheck.records.study import Bridged, ExactDraws, Normalisation, Study
from bfcheck.simulate.mixture import EXTRA_KEPT
from bfcheck.stats.ranks import rank_all

TURTLES_DISTANCE = 1.5
"""Between the models' means, in SDs. The bias interval is then as wide as the turtles audit's."""
_MCSE, _MASS_ERROR = 0.04, 0.008
_PROPOSAL_SHIFT, _EXACT_DRAWS, _PROPOSED = 1.2, 25, 200
"""The exact-draw check is then a little noisier than on the weapons example."""


@dataclass(frozen=True)
class Programs:
    """Stan programs, and the faults of the second one and its fits."""

    is_measured: bool = True
    """Whether the constants are measured. Lint's own verdict is left out, to test the bound."""
    constant: float = 0.0
    """What its prior or likelihood adds to the log density."""
    dropped: float = 0.0
    found_mass: float = 1.0
    """The share of the posterior that is in the mode which the chains find."""
    noise: float = 0.0
    """The SD of an error in its log evidence that the Monte Carlo error does not show."""
    is_second_estimate: bool = False
    """Whether the audited evidence comes from a function, and these fits only check it."""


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
    distance: float = TURTLES_DISTANCE
    programs: Programs | None = None

    @property
    def true_bias(self) -> float:
        if not (own := self.programs) or own.is_second_estimate:
            return self.bias
        return own.constant + own.dropped + float(np.log(own.found_mass))


class Sample:
    """Simulations, of which `study` gives the first so many."""

    def __init__(self, scenario: Scenario, size: int, seed: int) -> None:
        rng, count = np.random.default_rng([size, seed]), len(scenario.priors)
        self._scenario = scenario
        self._means = np.eye(count) * scenario.distance / 2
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
        if programs := scenario.programs:
            self._fit(programs, exact, rng)
        self._witness = exact + 0.2 * rng.normal(size=exact.shape) if scenario.has_witness else None
        self._ranks = {f"z[{at}]": rng.random(size) for at in range(scenario.rank_variables)}
        self._own_ranks = {name: rng.random(size) for name in self._ranks}
        if scenario.has_quantity:
            self._ranks["log_lik"] = self._ranks_of(exact, rng)

    def _fit(self, programs: Programs, exact: Floats, rng: np.random.Generator) -> None:
        """Each mode is a standard normal, and the proposal is that of the found one, shifted."""
        size, count = exact.shape
        is_second, shift = np.arange(count) == 1, _PROPOSAL_SHIFT
        noise = rng.normal(size=exact.shape) * np.hypot(_MCSE, programs.noise * is_second)
        constants = programs.constant * is_second
        self._dropped = np.tile(programs.dropped * is_second, (size, 1))
        self._fitted = exact + constants + self._dropped + noise
        self._fitted += np.log(programs.found_mass) * is_second
        if not programs.is_second_estimate:
            self._evidence = self._fitted
        own_noise = noise[np.arange(size), self._truth, np.newaxis]
        drawn, proposed = (
            rng.normal(size=(size, _EXACT_DRAWS)),
            rng.normal(shift, 1, (size, _PROPOSED)),
        )
        at_drawn, at_proposed = (shift**2 / 2 - shift * x - own_noise for x in (drawn, proposed))
        is_found = (self._truth != 1) | (rng.random(size) < programs.found_mass)
        from_chain, from_proposal = mean_terms(at_drawn, at_proposed)
        self._exact_draws = ExactDraws(from_chain * is_found, from_proposal)
        self._shortfalls = -np.log(programs.found_mass) * np.outer(~is_found, is_second)
        errors = np.full(count, _MASS_ERROR)
        self._normalisation = Normalisation("masses", rng.normal(constants, errors), errors)

    def _with_fits(self, study: Study, programs: Programs) -> Study:
        size, shape = len(study), study.log_evidence.shape
        mcse, flagged = np.full(shape, _MCSE), np.zeros(shape)
        is_second = programs.is_second_estimate
        return replace(
            study,
            fits={"mcse": mcse, "flagged": flagged},
            exact_draws=ExactDraws(*(each[:size] for each in self._exact_draws)),
            bridged=Bridged(self._fitted[:size], mcse, flagged) if is_second else None,
            shortfalls=self._shortfalls[:size],
            dropped=self._dropped[:size],
            normalisation=self._normalisation if programs.is_measured else None,
        )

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
        study = Study(
            design=self._design,
            true_model=self._truth[:size],
            log_evidence=self._evidence[:size],
            ranks={name: values[:size] for name, values in self._ranks.items()},
            own_ranks={name: values[:size] for name, values in self._own_ranks.items()},
            witness=None if self._witness is None else self._witness[:size],
            tried=tried,
            kept=kept,
        )
        programs = self._scenario.programs
        return self._with_fits(study, programs) if programs else study
