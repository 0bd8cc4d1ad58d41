"""Keeps a noisy Bayes factor from passing just because its mean is right."""

import math
from typing import NamedTuple

import numpy as np

from bfcheck.checks.evidence import describe_widest, largest_noise_of_gaps
from bfcheck.checks.evidence_errors import Gaps, exact_sample, gaps
from bfcheck.records.study import Study
from bfcheck.stats.evidence_errors import (
    Limits,
    limits_of_mean,
    limits_of_sum,
    loss_of_noise,
    losses,
    noise_of_loss,
)

_ERROR_MARGIN = 1.5
"""A reported Monte Carlo error is itself right only within this factor."""
_FINEST_BY_EXACT_DRAWS = 0.5
"""The check's own short chain hides noise that is smaller. Reported errors then have to do."""
_GROSS_GAP, _GROSS_SHARE = 2.0, 0.05


class Noise(NamedTuple):
    """What is known of the SD of the errors in one log Bayes factor."""

    most: float | None = None
    """Its upper limit, if it was measured."""
    objection: str | None = None
    """Why it stands in the way of a pass, if it does."""
    growth: float | None = None
    """The factor by which more simulations would lift the objection, if any would."""


def noise_of(study: Study, model: int, tolerance: float, alpha: float) -> Noise:
    subject = f"the log BF of {study.design.models[model]} over {study.design.models[0]}"
    if study.bridged:
        found = gaps(study, model)
        return _against_bridge(study, found, subject, tolerance, alpha) if found else Noise()
    errors = study.fits["mcse"][study.completed][:, [0, model]] if study.fits else np.zeros((1, 1))
    if (reported := math.sqrt(np.square(errors).sum(axis=1).mean())) * _ERROR_MARGIN > tolerance:
        return Noise(
            objection=f"The Monte Carlo error of {subject} is {reported:.2f}, too near or past the "
            f"tolerance of {tolerance:.2f}. Take more `sampler.draws`, or lower `estimator.mcse`."
        )
    samples = [each for at in (0, model) if (each := exact_sample(study, at))]
    if not samples:
        return Noise()
    limit = max(tolerance, _FINEST_BY_EXACT_DRAWS)
    parts = [
        Limits(0, 0, 0)
        if each.is_exact
        else limits_of_mean(losses(each.errors, limit), 0, 1, alpha)
        for each in samples
    ]
    advice = "Take more `sampler.draws`, or look for a funnel or a mode that the chains miss."
    noise = _judged(limits_of_sum(parts), limit, subject, advice)
    return noise if len(samples) == 2 else noise._replace(most=None)


def _against_bridge(
    study: Study, found: Gaps, subject: str, tolerance: float, alpha: float
) -> Noise:
    assert study.bridged
    if not found.is_reliable(tolerance):
        return Noise()  # Bridge sampling may be the noisy one.
    limit = largest_noise_of_gaps(tolerance)
    gross = np.maximum(max(_GROSS_GAP, 3 * tolerance), _GROSS_SHARE * np.abs(found.bridged))
    is_gross = (np.abs(found.values) > gross + 5 * found.mcse) & ~found.is_flagged
    if is_gross.any() and not study.bridged.is_beside_a_learner:
        return Noise(
            objection=f"On {is_gross.sum():,} of {is_gross.size:,} data sets, {subject} is far "
            f"from bridge sampling's. {describe_widest(found._replace(is_flagged=~is_gross))} One "
            "of the two is wrong there; `bfcheck replay` writes those data for `bfcheck bf`."
        )
    advice = "That is against bridge sampling, so make your estimator more precise."
    loss = limits_of_mean(losses(found.values, limit), 0, 1, alpha)
    noise = _judged(loss, limit, subject, advice)
    # Here a check of its own can fail such noise, given more simulations.
    return noise._replace(growth=noise.growth or 2) if noise.objection else noise


def _judged(loss: Limits, limit: float, subject: str, advice: str) -> Noise:
    allowed = loss_of_noise(1)
    estimate, _, most = (limit * noise_of_loss(each) for each in loss)
    if loss.high < allowed:
        return Noise(most)
    if loss.estimate >= allowed:
        size = f"an SD of about {estimate:.1f}" if estimate < 3 * limit else "a large SD"
        return Noise(
            most,
            f"The errors of {subject} vary between data sets with {size}, which is past the "
            f"tolerance. {advice}",
        )
    growth = max(1.5, ((loss.high - loss.estimate) / (allowed - loss.estimate)) ** 2)
    return Noise(most, f"The noise in {subject} could still be as large as the tolerance.", growth)
