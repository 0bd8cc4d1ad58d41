"""Keeps a noisy Bayes factor from passing just because its mean is right."""

import math
from typing import NamedTuple

import numpy as np

from bfcheck.records.study import Bridged, Study
from bfcheck.stats.evidence_errors import (
    Limits,
    limits_of_mean,
    limits_of_sum,
    loss_of_noise,
    losses,
    noise_of_loss,
)
from bfcheck.verdict.checks.evidence import describe_widest, largest_noise_of_gaps
from bfcheck.verdict.checks.evidence_errors import Gaps, exact_sample, gaps, silent_shortfalls

_ERROR_MARGIN, _MARGIN_AFTER_A_WARNING = 1.5, 3
"""A reported Monte Carlo error is itself right only within such a factor."""
_FINEST_BY_EXACT_DRAWS = 0.5
"""The check's own short chain hides noise that is smaller. Reported errors then have to do."""
_GROSS_GAP = 2.0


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
        return (
            _against_bridge(study.bridged, found, subject, tolerance, alpha) if found else Noise()
        )
    if study.fits:
        errors, flags = (study.fits[x][study.completed][:, [0, model]] for x in ("mcse", "flagged"))
        margins = np.where(flags > 0, _MARGIN_AFTER_A_WARNING, _ERROR_MARGIN)
        reported, allowed_for = (
            np.sqrt(np.square(x).sum(axis=1).mean()) for x in (errors, errors * margins)
        )
        if allowed_for > tolerance:
            return Noise(
                objection=f"The Monte Carlo error of {subject} is {reported:.2f}, too near or past "
                f"the tolerance of {tolerance:.2f}. Take more `sampler.draws`, or lower "
                "`estimator.mcse`."
            )
    silent = sum(silent_shortfalls(study, at) for at in (0, model))
    if math.sqrt(np.mean(np.square(silent))) > max(tolerance, _FINEST_BY_EXACT_DRAWS):
        return Noise(objection=f"Fits that miss a part of the posterior move {subject} too far.")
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
    loss, allowed = limits_of_sum(parts), loss_of_noise(1)
    most = limit * noise_of_loss(loss.high) if len(samples) == 2 else None
    if loss.estimate < allowed:
        return _unless_unsettled(loss, allowed, subject)._replace(most=most)
    estimate = noise_of_loss(loss.estimate)
    size = f"an SD of about {limit * estimate:.1f}" if estimate < 3 else "a large SD"
    return Noise(
        most,
        f"The errors of {subject} vary between data sets with {size}, which is past the tolerance. "
        "Take more `sampler.draws`, or look for a funnel or a mode that the chains miss.",
    )


def _against_bridge(
    bridged: Bridged, found: Gaps, subject: str, tolerance: float, alpha: float
) -> Noise:
    limit, centre, caveat = largest_noise_of_gaps(tolerance), 0.0, ""
    if bridged.is_doubted:  # The programs may lack a constant.
        centre = float(np.median(found.values))
        caveat = " Lint doubts the programs: mend those first."
    sizes = np.abs(found.values - centre)
    # Noise that the check of the gaps' size will fail, given more simulations, is worth more.
    may_fail = not bridged.is_doubted and losses(sizes, limit).mean() > loss_of_noise(1)
    growth = 2 if may_fail else None
    gross = sizes > max(_GROSS_GAP, 3 * tolerance) + 5 * found.mcse
    if gross.any() and not bridged.is_only_up_to_decisive:
        return Noise(
            objection=f"On {gross.sum():,} of {gross.size:,} data sets, {subject} is far from "
            f"bridge sampling's. {describe_widest(found, centre)} One of the two is wrong there; "
            f"`bfcheck replay` writes those data for `bfcheck bf`.{caveat}",
            growth=growth,
        )
    squares = sizes**2
    mean_square = limits_of_mean(squares, 0, max(2 * limit**2, squares.max()), alpha)
    most = math.sqrt(mean_square.high)
    if mean_square.estimate < limit**2:
        return _unless_unsettled(mean_square, limit**2, subject)._replace(most=most)
    return Noise(
        most,
        f"Gaps between {subject} and bridge sampling's have a root mean square of "
        f"{math.sqrt(mean_square.estimate):.2f}, which is past the tolerance.{caveat}",
        growth,
    )


def _unless_unsettled(size: Limits, allowed: float, subject: str) -> Noise:
    """`size` measures the noise, and its estimate is below what is allowed."""
    if size.high < allowed:
        return Noise()
    growth = max(1.5, ((size.high - size.estimate) / (allowed - size.estimate)) ** 2)
    return Noise(None, f"The noise in {subject} could still be as large as the tolerance.", growth)
