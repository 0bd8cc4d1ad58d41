"""Each simulation's error in the evidence, by exact draws or against bridge sampling."""

import math
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.records.evidence import RHAT_LIMIT
from bfcheck.records.study import Study

_USUAL_SHARE = 0.9
"""A measurement counts only if this share of the simulations has it."""
_MISSED_RATIO = 0.1
"""An exact draw whose ratio is below this lies where the fit did not go."""
_LEAST_OVERLAP = 0.002
"""A smaller mean over the proposal rests on too few points to divide by."""
_MOST_UNMIXED, _MOST_FLAGGED = 0.1, 0.3
_SCOUTS_FOR_A_MODE = 4
"""A scout is taken to find a missed mode once in so many times."""
_LARGEST_SHORTFALL = 20
_DECISIVE = 5.0
"""A trained estimator's log BFs are compared only up to this size."""


class ExactSample(NamedTuple):
    """The exact draws of the simulations from one model, with NaN where one has none."""

    rows: Ints
    from_chain: Floats
    from_proposal: Floats

    def first(self, size: int) -> "ExactSample":
        return ExactSample(self.rows[:size], self.from_chain[:size], self.from_proposal[:size])

    @property
    def ratios(self) -> Floats:
        """Each estimates the computed evidence over the correct one."""
        return self.from_chain / np.maximum(self.from_proposal, _LEAST_OVERLAP)

    @property
    def errors(self) -> Floats:
        return np.log(np.maximum(self.ratios, 1e-300))

    @property
    def is_exact(self) -> bool:
        return bool(np.all((self.from_chain == 1) & (np.abs(self.from_proposal - 1) < 1e-9)))

    @property
    def missed(self) -> Ints:
        """The simulations whose true parameters lay where the fit did not go."""
        return self.rows[self.ratios < _MISSED_RATIO]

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
    sample = ExactSample(rows, *(each[rows] for each in study.exact_draws))
    return sample if np.mean(~np.isnan(sample.from_chain)) >= _USUAL_SHARE else None


def shortfalls(study: Study, model: int) -> Floats:
    """Returns by how much the log evidence was seen to be too low, in every simulation."""
    if study.shortfalls is None:
        return np.zeros(len(study))
    return np.where(study.completed, study.shortfalls[:, model], 0)


def silent_shortfalls(study: Study, model: int) -> Floats:
    """As `shortfalls`, but 0 for a fit with a warning, which has told its user already."""
    return np.where(has_warning(study, model), 0, shortfalls(study, model))


def mean_shortfall(study: Study, model: int) -> float:
    """Returns the larger of its means on the model's own data sets and on the others'."""
    found, is_own = shortfalls(study, model).clip(max=_LARGEST_SHORTFALL), study.true_model == model
    own, others = (
        found[rows].sum() / max(1, (rows & study.completed).sum()) for rows in (is_own, ~is_own)
    )
    return float(max(own, _SCOUTS_FOR_A_MODE * others))


def mixes_badly_elsewhere(study: Study, model: int) -> bool:
    """Whether its chains often disagree on others' data, where no exact draw tests them."""
    rows = study.completed & (study.true_model != model)
    if "rhat" not in study.fits or not rows.any():
        return False
    return bool(np.mean(study.fits["rhat"][rows, model] > RHAT_LIMIT) > _MOST_UNMIXED)


def has_warning(study: Study, model: int) -> Bools:
    """For each simulation, whether the fit that exact draws and scouts test has a warning."""
    flags = study.bridged.flagged if study.bridged else study.fits.get("flagged")
    return np.zeros(len(study), bool) if flags is None else flags[:, model] > 0


class Gaps(NamedTuple):
    """The audited log BFs of one model over the reference, less bridge sampling's."""

    rows: Ints
    values: Floats
    bridged: Floats
    """Bridge sampling's log BFs."""
    mcse: Floats
    doubt: float
    """How far off bridge sampling itself may well be on average."""


def gaps(study: Study, model: int) -> Gaps | None:
    """Leaves out bridge sampling's poor fits. Returns None if it is no standard to compare with."""
    if not (bridged := study.bridged):
        return None
    pair, done = (0, model), study.completed
    doubt = sum(each.doubt for at in pair if (each := exact_sample(study, at)))
    doubt += sum(mean_shortfall(study, at) for at in pair)
    correct = bridged.log_evidence - (study.normalisation.constants if study.normalisation else 0)
    with np.errstate(invalid="ignore"):
        own, other = (each[:, model] - each[:, 0] for each in (study.log_evidence, correct))
    is_known = done & np.isfinite(other) & ~np.isnan(own)
    for at in pair:
        is_known &= ~has_warning(study, at) & (shortfalls(study, at) < 0.1)
    is_unmixed = any(mixes_badly_elsewhere(study, at) for at in pair)
    if is_unmixed or doubt > math.log(2) / 2 or is_known.sum() < (1 - _MOST_FLAGGED) * done.sum():
        return None
    if bridged.is_only_up_to_decisive:
        own, other = own.clip(-_DECISIVE, _DECISIVE), other.clip(-_DECISIVE, _DECISIVE)
        is_known &= (own != other) | (np.abs(own) < _DECISIVE)
    if not (rows := np.flatnonzero(is_known)).size:
        return None
    mcse = np.hypot(*bridged.mcse[rows][:, pair].T)
    return Gaps(rows, (own - other)[rows].clip(-1e100, 1e100), other[rows], mcse, doubt)
