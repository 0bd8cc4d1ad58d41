"""All simulations of a run as arrays, which is how the checks see them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design, Simulation
from bfcheck.stats.probabilities import log_posterior_probabilities

FIT_COLUMNS = ("mcse", "rhat", "ess", "divergences", "draws", "flagged")


class ExactDraws(NamedTuple):
    """The fields of `ExactDraw` for each simulation's true model, or NaN where there is none."""

    from_chain: Floats
    from_proposal: Floats


class Bridged(NamedTuple):
    """Bridge sampling's results as [simulation, model], beside those of another estimator."""

    log_evidence: Floats
    mcse: Floats
    flagged: Floats
    is_only_up_to_decisive: bool = False
    """Whether that estimator cannot tell one decisive result from another, as a trained one."""
    is_doubted: bool = False
    """Whether lint found faults in the programs that are more than a measured constant."""


class Normalisation(NamedTuple):
    """The constant by which each program's log density exceeds the simulator's."""

    source: Literal["simulator", "masses"]
    constants: Floats
    errors: Floats


@dataclass(frozen=True)
class Study:
    """The simulations of one audit. The first axis of each array runs over them."""

    design: Design
    true_model: Ints
    """The index of each simulation's true model, or −1 if it failed before that was drawn."""
    log_evidence: Floats
    """The log evidences as [simulation, model], with a row of NaN for a failed simulation."""
    ranks: dict[str, Floats] = field(default_factory=dict)
    """Each variable's rank in every simulation, or NaN where it has none."""
    own_ranks: dict[str, Floats] = field(default_factory=dict)
    witness: Floats | None = None
    fits: dict[str, Floats] = field(default_factory=dict)
    """For each name in `FIT_COLUMNS`, its values as [simulation, model]."""
    tried: Ints | None = None
    kept: Ints | None = None
    failures: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For each reason of failure, how often it occurred and the index of the first time."""
    too_many_modes: dict[str, int] = field(default_factory=dict)
    """For each model whose modes a search could not all find, the index of the first time."""
    absurdities: dict[int, str] = field(default_factory=dict)
    """By position, how a simulation's data are wildly unlike the user's own."""
    without_data: int = 0
    """How many failed because the parameters that were drawn give no data set."""
    exact_draws: ExactDraws | None = None
    """They test `bridged` if there is one, and otherwise `log_evidence`."""
    shortfalls: Floats | None = None
    """By how much those log evidences were seen to be too low, as [simulation, model]."""
    bridged: Bridged | None = None
    dropped: Floats | None = None
    """What `~` drops from each log density, as [simulation, model], if that may be anything."""
    normalisation: Normalisation | None = None
    summaries: dict[str, Floats] = field(default_factory=dict)
    """Each summary of the data in every simulation, or NaN where it has none."""

    def __len__(self) -> int:
        return len(self.true_model)

    @cached_property
    def completed(self) -> Bools:
        return ~np.isnan(self.log_evidence.max(axis=1))

    @property
    def flagged(self) -> Bools:
        """Whether any fit has a warning, for each simulation."""
        return self.fits["flagged"].max(axis=1) > 0 if self.fits else np.zeros(len(self), bool)

    def log_bf(self, model: int) -> Floats:
        """Returns it over the first model in every simulation, with any offsets put back."""
        evidence = self.log_evidence + (self.design.offsets or 0.0)
        with np.errstate(invalid="ignore"):
            return evidence[:, model] - evidence[:, 0]

    def log_posterior(self, log_evidence: Floats | None = None) -> Floats:
        """Returns the models' log posterior probabilities in the simulations that completed."""
        chosen = self.log_evidence if log_evidence is None else log_evidence
        return log_posterior_probabilities(chosen[self.completed], self.design.priors)

    def impute_failures(self) -> "Study":
        """Returns the study with each failed simulation counted as certain of its true model.

        Dropping them would shift the share of each model. This keeps it exact, as long as
        failure depends on the data alone.
        """
        certain = np.where(np.eye(len(self.design.models)), 0.0, -np.inf)[self.true_model]
        filled = np.where(self.completed[:, None], self.log_evidence, certain)
        known = self.true_model >= 0
        return Study(
            self.design, self.true_model[known], filled[known], tried=self.tried, kept=self.kept
        )

    def discounting_failures(self) -> "Study":
        """Returns the completed simulations, with priors adjusted for each model's failure rate."""
        done, count = self.completed, len(self.design.models)
        completed, known = (
            np.bincount(self.true_model[rows], minlength=count) + 0.5
            for rows in (done, self.true_model >= 0)
        )
        priors = np.array(self.design.priors) * completed / known
        return replace(
            self,
            design=self.design.model_copy(update={"priors": (priors / priors.sum()).tolist()}),
            true_model=np.where(done, self.true_model, -1),
        )

    def keeping(self, chosen: Bools) -> "Study":
        """Returns the study with all but the chosen simulations counted as failed."""
        return replace(self, log_evidence=np.where(chosen[:, None], self.log_evidence, np.nan))


def gather(design: Design, simulations: Iterable[Simulation], size: int) -> Study:
    """Makes a study of the simulations. It reads one at a time, so that only arrays are held."""
    shape = (size, len(design.models))
    true_model = np.full(size, -1)
    log_evidence, witness = np.full(shape, np.nan), np.full(shape, np.nan)
    ranks, own_ranks, summaries = (
        defaultdict[str, Floats](lambda: np.full(size, np.nan)) for _ in range(3)
    )
    fits = np.full((len(FIT_COLUMNS), *shape), np.nan)
    exact_draws, bridged = np.full((2, size), np.nan), np.full((3, *shape), np.nan)
    shortfalls, dropped, has_dropped = np.zeros(shape), np.full(shape, np.nan), False
    tried, kept = np.zeros(shape[1], int), np.zeros(shape[1], int)
    reasons: Counter[str] = Counter()
    first_with: dict[str, int] = {}
    too_many_modes: dict[str, int] = {}
    absurdities: dict[int, str] = {}
    without_data = 0
    for row, simulation in enumerate(simulations):
        without_data += simulation.has_no_data
        if simulation.absurdity:
            absurdities[row] = simulation.absurdity
        if simulation.true_model is not None:
            true_model[row] = simulation.true_model
        if simulation.acceptance:
            tried += simulation.acceptance.tried
            kept += simulation.acceptance.kept
        if simulation.failure:
            reasons[simulation.failure] += 1
            first_with.setdefault(simulation.failure, simulation.index)
            continue
        log_evidence[row] = [each.estimate for each in simulation.evidence]
        if simulation.witness:
            witness[row] = simulation.witness
        if simulation.dropped:
            dropped[row], has_dropped = simulation.dropped, True
        for column, each in enumerate(simulation.bridged):
            bridged[:, row, column] = each.estimate, each.mcse or 0, bool(each.warnings)
        for column, each in enumerate(simulation.bridged or simulation.evidence):
            shortfalls[row, column] = each.shortfall
            if exact := each.exact_draw:
                exact_draws[:, row] = exact.from_chain, exact.from_proposal
        for column, each in enumerate(simulation.evidence):
            fits[:, row, column] = _fit_columns(each)
            if each.has_too_many_modes:
                too_many_modes.setdefault(design.models[column], simulation.index)
        for table, values in (
            (ranks, simulation.ranks),
            (own_ranks, simulation.own_ranks),
            (summaries, simulation.summaries),
        ):
            for name, value in values.items():
                table[name][row] = value
    has_fits = not np.isnan(fits[:-1]).all() or (fits[-1] > 0).any()
    offsets = np.array(design.offsets or 0.0)
    return Study(
        design=design,
        true_model=true_model,
        log_evidence=log_evidence - offsets,
        ranks=dict(ranks),
        own_ranks=dict(own_ranks),
        witness=None if np.isnan(witness).all() else witness - offsets,
        fits=dict(zip(FIT_COLUMNS, fits, strict=True)) if has_fits else {},
        tried=tried if tried.any() else None,
        kept=kept if tried.any() else None,
        failures={reason: (count, first_with[reason]) for reason, count in reasons.most_common()},
        too_many_modes=too_many_modes,
        absurdities=absurdities,
        without_data=without_data,
        exact_draws=None if np.isnan(exact_draws).all() else ExactDraws(*exact_draws),
        shortfalls=shortfalls if shortfalls.any() else None,
        bridged=None if np.isnan(bridged).all() else Bridged(bridged[0] - offsets, *bridged[1:]),
        dropped=dropped if has_dropped else None,
        summaries=dict(summaries),
    )


def _fit_columns(evidence: Evidence) -> tuple[float, ...]:
    fit, mcse = evidence.diagnostics, np.nan if evidence.mcse is None else evidence.mcse
    chains = (fit.rhat, fit.ess, fit.divergences, fit.chains * fit.draws) if fit else (np.nan,) * 4
    if size := evidence.weights:
        chains = (np.nan, size.effective, 0, size.draws)
    return (mcse, *chains, bool(evidence.warnings))
