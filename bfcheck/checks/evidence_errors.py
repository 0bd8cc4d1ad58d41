"""Each simulation's error in the evidence, by exact draws or against bridge sampling."""

import math
from typing import NamedTuple

import numpy as np

from bfcheck.arrays import Bools, Floats, Ints
from bfcheck.records.evidence import MISSED_RATIO
from bfcheck.records.study import Study

_USUAL_SHARE = 0.9
"""A measurement counts only if this share of the simulations has it."""
DECISIVE = 5.0
"""A trained estimator's log BFs are compared only up to this size."""


class ExactSample(NamedTuple):
    """The exact draws of the simulations from one model, with NaN where one has none."""

    rows: Ints
    from_chain: Floats
    from_proposal: Floats
    shortfall: Floats
    is_flagged: Bools

    def first(self, size: int) -> "ExactSample":
        return ExactSample(*(each[:size] for each in self))  # type: ignore[arg-type]

    @property
    def ratios(self) -> Floats:
        """Each estimates the computed evidence over the correct one."""
        return self.from_chain / np.maximum(self.from_proposal, 1e-12)

    @property
    def errors(self) -> Floats:
        return np.log(np.maximum(self.ratios, 1e-300))

    @property
    def is_exact(self) -> bool:
        return bool(np.all((self.from_chain == 1) & (np.abs(self.from_proposal - 1) < 1e-9)))

    @property
    def missed(self) -> Ints:
        """The simulations whose true parameters lay where the fit did not go, the worst first."""
        order = np.argsort(-np.nan_to_num(self.shortfall), kind="stable")
        return self.rows[order][self.ratios[order] < MISSED_RATIO]

    @property
    def doubt(self) -> float:
        """How far off the log evidence may well be on average, by the sample's own spread."""
        ratios = self.ratios[~np.isnan(self.ratios)]
        mean = max(ratios.mean(), 1e-300)
        return float(abs(math.log(mean)) + 3 * ratios.std() / mean / math.sqrt(ratios.size))


def exact_sample(study: Study, model: int) -> ExactSample | None:
    rows = np.flatnonzero(study.completed & (study.true_model == model))
    if not study.exact_draws or not rows.size:
        return None
    from_chain, from_proposal, shortfall = (each[rows] for each in study.exact_draws)
    if np.mean(~np.isnan(from_chain)) < _USUAL_SHARE:
        return None
    flags = study.bridged.flagged if study.bridged else study.fits.get("flagged")
    is_flagged = np.zeros(rows.size, bool) if flags is None else flags[rows, model] > 0
    return ExactSample(rows, from_chain, from_proposal, shortfall, is_flagged)


class Gaps(NamedTuple):
    """The audited log BFs of one model over the reference, less bridge sampling's."""

    rows: Ints
    values: Floats
    bridged: Floats
    """Bridge sampling's log BFs."""
    mcse: Floats
    is_flagged: Bools
    doubt: float
    """How far off bridge sampling itself may well be."""

    def is_reliable(self, tolerance: float) -> bool:
        return self.doubt <= max(tolerance, math.log(2)) / 2 and self.is_flagged.mean() <= 0.5


def gaps(study: Study, model: int) -> Gaps | None:
    """Returns None if there is nothing to compare with."""
    if not (bridged := study.bridged):
        return None
    samples = [each for at in (0, model) if (each := exact_sample(study, at))]
    correct = bridged.log_evidence - (study.normalisation.constants if study.normalisation else 0)
    with np.errstate(invalid="ignore"):
        own, other = (each[:, model] - each[:, 0] for each in (study.log_evidence, correct))
    is_known = study.completed & np.isfinite(other) & ~np.isnan(own)
    if is_known.sum() < max(2, _USUAL_SHARE * study.completed.sum()):
        return None
    if bridged.is_beside_a_learner:
        own, other = own.clip(-DECISIVE, DECISIVE), other.clip(-DECISIVE, DECISIVE)
        is_known &= (own != other) | (np.abs(own) < DECISIVE)
    if not (rows := np.flatnonzero(is_known)).size:
        return None
    return Gaps(
        rows,
        (own - other)[rows].clip(-1e100, 1e100),
        other[rows],
        np.hypot(*bridged.mcse[rows][:, [0, model]].T),
        bridged.flagged[rows][:, [0, model]].max(axis=1) > 0,
        sum(each.doubt for each in samples),
    )
