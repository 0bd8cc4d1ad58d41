"""All simulations of a run as arrays, which is how the checks see them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bfcheck.arrays import Bools, Floats, Ints
from bfcheck.records.simulation import Design, Simulation

FIT_COLUMNS = ("mcse", "rhat", "ess", "divergences", "draws", "flagged")


@dataclass(frozen=True)
class Study:
    design: Design
    true_model: Ints
    """−1 where a simulation failed before its model was drawn."""
    log_evidence: Floats
    """[simulation, model]; a row of NaN where the simulation failed."""
    ranks: dict[str, Floats] = field(default_factory=dict)
    """By variable; NaN where a simulation has none."""
    own_ranks: dict[str, Floats] = field(default_factory=dict)
    witness: Floats | None = None
    fits: dict[str, Floats] = field(default_factory=dict)
    """Each of FIT_COLUMNS as [simulation, model]."""
    tried: Ints | None = None
    kept: Ints | None = None
    failures: dict[str, tuple[int, int]] = field(default_factory=dict)
    """By reason: how often, and the first index."""

    def __len__(self) -> int:
        return len(self.true_model)

    @cached_property
    def completed(self) -> Bools:
        return ~np.isnan(self.log_evidence.max(axis=1))

    @property
    def flagged(self) -> Bools:
        """Simulations in which some fit has a warning."""
        return self.fits["flagged"].max(axis=1) > 0 if self.fits else np.zeros(len(self), bool)

    def log_posterior(self, log_evidence: Floats | None = None) -> Floats:
        """Log probabilities of the models, in the simulations that completed."""
        chosen = self.log_evidence if log_evidence is None else log_evidence
        joint = chosen[self.completed] + np.log(self.design.priors)
        return joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)

    def revealing_failures(self) -> "Study":
        """With each failed simulation counted as certain of its true model.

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
        """The completed simulations alone, as if only the true model decided failure."""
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
        """With the other simulations as failed ones."""
        return replace(self, log_evidence=np.where(chosen[:, None], self.log_evidence, np.nan))


def gather(design: Design, simulations: Iterable[Simulation], size: int) -> Study:
    """Reads the simulations one at a time, so that only the arrays are held."""
    shape = (size, len(design.models))
    true_model, log_evidence, witness = (
        np.full(size, -1),
        np.full(shape, np.nan),
        np.full(shape, np.nan),
    )
    ranks, own_ranks = (defaultdict[str, Floats](lambda: np.full(size, np.nan)) for _ in range(2))
    fits = np.full((len(FIT_COLUMNS), *shape), np.nan)
    tried, kept = np.zeros(shape[1], int), np.zeros(shape[1], int)
    reasons: Counter[str] = Counter()
    first_with: dict[str, int] = {}
    for row, simulation in enumerate(simulations):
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
        for column, each in enumerate(simulation.evidence):
            if fit := each.diagnostics:
                mcse = np.nan if each.mcse is None else each.mcse
                draws = fit.chains * fit.draws
                fits[:, row, column] = (
                    mcse,
                    fit.rhat,
                    fit.ess,
                    fit.divergences,
                    draws,
                    bool(each.warnings),
                )
        for table, values in ((ranks, simulation.ranks), (own_ranks, simulation.own_ranks)):
            for variable, rank in values.items():
                table[variable][row] = rank
    offsets = np.array(design.offsets or 0.0)
    return Study(
        design=design,
        true_model=true_model,
        log_evidence=log_evidence - offsets,
        ranks=dict(ranks),
        own_ranks=dict(own_ranks),
        witness=None if np.isnan(witness).all() else witness - offsets,
        fits={} if np.isnan(fits).all() else dict(zip(FIT_COLUMNS, fits, strict=True)),
        tried=tried if tried.any() else None,
        kept=kept if tried.any() else None,
        failures={reason: (count, first_with[reason]) for reason, count in reasons.most_common()},
    )
