"""Direct checks of the evidence, which work however well the data tell the models apart.

Exact draws test each model's evidence on its own data sets. Where another estimator is audited,
they test bridge sampling instead, and that estimator is compared with it on every data set.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bfcheck.records.result import Check, Interval
from bfcheck.records.study import Study
from bfcheck.verdict.checks.evidence_errors import (
    ExactSample,
    Gaps,
    exact_sample,
    gaps,
    silent_shortfalls,
)
from bfcheck.verdict.checks.family import Cause, CheckFamily, CheckInputs, FailedAudit, Test

if TYPE_CHECKING:
    from bfcheck.stats.evidence_errors import Limits

MARGIN = 0.1
"""An error in the log evidence that is smaller on average is no failure."""
_FINEST_GAPS = 0.2
"""Bridge sampling's own error hides noise that is smaller than this."""


def evidence_error(sample: ExactSample, tolerance: float, tail: float) -> "Limits":
    """Returns the computed log evidence less the correct one. Each limit has the chance `tail`."""
    from bfcheck.stats.evidence_errors import Limits, log_mean_ratio

    if sample.is_exact:
        return Limits(0, 0, 0)
    return log_mean_ratio(sample.ratios, 1.25 * math.exp(np.clip(tolerance, math.log(2), 50)), tail)


def mean_gap(found: Gaps, tolerance: float, tail: float) -> "Limits":
    """An unseen gap is taken to lie near the median, or to be no further out than those seen."""
    from bfcheck.stats.evidence_errors import limits_of_mean

    values, middle, reach = found.values, np.median(found.values), _widest_gap(tolerance)
    least, most = min(middle - reach, values.min()), max(middle + reach, values.max())
    return limits_of_mean(values, float(least), float(most), tail)


def largest_noise_of_gaps(tolerance: float) -> float:
    return max(tolerance, _FINEST_GAPS)


def _widest_gap(tolerance: float) -> float:
    return 2 * max(tolerance, math.log(2))


class EvidenceErrors(CheckFamily):
    name = "evidence"
    title = "Evidence"
    purpose = "Each log evidence should be right on the model's own simulated data."
    description = (
        "direct checks of the evidence, by chains started at the true parameters (after Grosse, "
        "Ghahramani and Adams, 2015) or against bridge sampling"
    )
    tests: Mapping[str, Test] = {
        "exact_draw": Test("exact draw", 0.18),
        "missed_mass": Test("missed mass", 0.02),
        "mean_gap": Test("gap to bridge", 0.12),
        "typical_gap": Test("size of gaps", 0.08),
    }
    # A wrong posterior spoils exact draws too, and is the more telling cause.
    cause_order = 15

    def measure(self, inputs: CheckInputs) -> Iterator[Check]:
        study = inputs.study
        for model, name in enumerate(study.design.models):
            if not study.bridged:
                yield from self._by_exact_draws(model, name, inputs)
            elif model and not study.bridged.is_doubted and (found := gaps(study, model)):
                yield from self._against_bridge(name, found, inputs)

    def _by_exact_draws(self, model: int, name: str, inputs: CheckInputs) -> Iterator[Check]:
        from bfcheck.stats.evidence_errors import p_value_of_ratios

        study, margin = inputs.study, min(MARGIN, inputs.tolerance)
        if not (sample := exact_sample(study, model)):
            return
        error = Interval(**evidence_error(sample, inputs.tolerance, inputs.alpha / 2)._asdict())
        p_value = 1.0 if sample.is_exact else p_value_of_ratios(*sample[1:], margin)
        statistic = max(error.estimate, -700)
        yield self.check("exact_draw", name, statistic, p_value, interval=error, expected=0.0)
        # The p-value is Markov's bound, since importance sampling is unbiased for a mass that is
        # only a part of the evidence.
        worst = float(silent_shortfalls(study, model).max())
        times = math.expm1(min(worst, 700)) / math.exp(margin)
        yield self.check("missed_mass", name, worst, len(study) / max(times, len(study)))

    def _against_bridge(self, name: str, found: Gaps, inputs: CheckInputs) -> Iterator[Check]:
        """Bridge sampling gets the benefit of its doubt."""
        from bfcheck.stats.evidence_errors import loss_of_noise, losses, p_value_of_mean
        from bfcheck.stats.means import p_value_of_negative_mean

        tolerance = inputs.tolerance
        is_learned = inputs.study.bridged and inputs.study.bridged.is_only_up_to_decisive
        margin = (tolerance if is_learned else min(MARGIN, tolerance)) + found.doubt
        gap = Interval(**mean_gap(found, tolerance, inputs.alpha / 2)._asdict())
        p_value = p_value_of_mean(found.values, margin, _widest_gap(tolerance) + found.doubt)
        yield self.check("mean_gap", name, gap.estimate, p_value, interval=gap, expected=0.0)
        limit = (
            math.sqrt(largest_noise_of_gaps(tolerance) ** 2 + np.mean(found.mcse**2)) + found.doubt
        )
        allowed = loss_of_noise(1)
        p_value = p_value_of_negative_mean(allowed - losses(found.values, limit), allowed)
        yield self.check("typical_gap", name, math.sqrt(np.mean(found.values**2)), p_value)

    def caption(self, checks: Sequence[Check]) -> str:
        if checks[0].name == "mean_gap":
            return "Each log BF less bridge sampling's: the mean, and the root mean square."
        return (
            "Computed minus correct log evidence of each program as written, by a chain from the "
            "true parameters. Missed mass is the most that one fit was seen to fall short."
        )

    def causes(self, audit: FailedAudit, blamed: set[str]) -> Iterator[Cause]:
        study = audit.study
        for name in dict.fromkeys(
            each.subject for each in audit.failed("exact_draw", "missed_mass")
        ):
            if name not in blamed:
                yield Cause(_wrong_evidence(audit, name), name)
        for name in dict.fromkeys(each.subject for each in audit.failed("mean_gap", "typical_gap")):
            if not audit.involves(name, blamed):
                yield Cause(_unlike_bridge(study, name), name)


def _wrong_evidence(audit: FailedAudit, name: str) -> str:
    model = audit.study.design.models.index(name)
    sample, short = exact_sample(audit.study, model), silent_shortfalls(audit.study, model)
    assert sample
    (check,) = (each for each in audit.named("exact_draw") if each.subject == name)
    advice = "Look for another mode, or for a funnel to reparametrise."
    if check.passed:
        return (
            f"The log evidence of {name} is too low on some data sets. In simulation "
            f"{short.argmax() + 1}, another chain found a place that the fit missed, which raises "
            f"it by {short.max():.1f}. {advice}"
        )
    side = "high" if check.statistic > 0 else "low"
    opening = f"The log evidence of {name} is too {side} by {abs(check.statistic):.2f} on average."
    if not sample.missed.size:
        return (
            f"{opening} Its chains may be too short or mix badly: raise `sampler.warmup` and "
            "`draws`, or reparametrise. A simulator that differs from the program can do this too."
        )
    return f"{opening} {describe_missed(sample, name)} {advice}"


def describe_missed(sample: ExactSample, name: str) -> str:
    return (
        f"In {sample.missed.size:,} of the {sample.rows.size:,} simulations from {name}, such as "
        f"simulation {sample.missed[0] + 1}, the true parameters lay where the fit did not go."
    )


def _unlike_bridge(study: Study, name: str) -> str:
    found = gaps(study, study.design.models.index(name))
    assert found
    mean, spread = found.values.mean(), found.values.std()
    opening = f"log BF of {name} over {study.design.models[0]} is"
    if spread < abs(mean) / 2:
        return (
            f"A constant bias: the {opening} too {'high' if mean > 0 else 'low'} by "
            f"{abs(mean):.2f}, against bridge sampling of the Stan programs. Look for a missing "
            "normalising constant, or a prior that differs from the program's."
        )
    return (
        f"The {opening} unlike that from bridge sampling of the Stan programs: the gap has a mean "
        f"of {mean:.2f} and an SD of {spread:.2f}. {describe_widest(found)} Check for Monte Carlo "
        "error, a rough approximation, ignored data, or a model that differs from the program. If "
        "`bfcheck bf` agrees with you on those data, the audit's fits missed a mode."
    )


def describe_widest(found: Gaps, centre: float = 0) -> str:
    at = np.abs(found.values - centre).argmax()
    own, other = found.bridged[at] + found.values[at], found.bridged[at]
    number = found.rows[at] + 1
    return f"In simulation {number} it is {own:.3g}, and bridge sampling gives {other:.3g}."
