"""Says what a pass has established, for which data, and what it rests on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bfcheck.base.text import counted
from bfcheck.inputs.schema import Gate
from bfcheck.records.own_data import CalibratedRange
from bfcheck.records.result import BiasBound, Check, Interval
from bfcheck.records.study import Study
from bfcheck.records.wording import bayes_factor_text, percent

_FEWEST_UPSETS = 3
"""Calibration tests a Bayes factor only if the model that it speaks against was true this often,
at that value or beyond."""


def reach(bias: Interval) -> float:
    return max(-bias.low, bias.high)


def describe_bound(study: Study, model: str, bias: Interval, tolerance: float) -> str:
    relation = "inside" if reach(bias) <= tolerance else "not inside"
    return (
        f"constant bias in the log BF of {model} over {study.design.models[0]} lies between "
        f"{bias.low:.2f} and {bias.high:.2f}, {relation} the tolerance of ±{tolerance:.2f}."
    )


def what_passed(
    study: Study, checks: Sequence[Check], bounds: Mapping[str, BiasBound], gate: Gate, source: str
) -> list[str]:
    """`source` says where the data sets came from, as in "from your simulator"."""
    count = counted(int(study.completed.sum()), "data set")
    first, *others = (describe_bound(study, *each, gate.tolerance) for each in bounds.items())
    return [
        f"All {counted(len(checks), 'check')} passed on {count} {source}.",
        f"On such data, a {first}",
        *(f"A {each}" for each in others),
    ]


def basis_of(study: Study, bounds: Mapping[str, BiasBound], gate: Gate) -> str:
    rate = f"The checks together have a false-alarm rate of {gate.alpha * 100:g}%."
    return " ".join([rate, *dict.fromkeys(_basis(study, each) for each in bounds.values())])


def _basis(study: Study, bound: BiasBound) -> str:
    if bound.method == "calibration":
        return "The bound rests on calibration: how often each model proved to be the true one."
    constants = "the measured mass of each prior and likelihood"
    if bound.normalisation == "simulator":
        constants = "the simulator having both the draws and the `log_density` of the programs"
    compared = "the comparison with bridge sampling, on " if study.bridged else ""
    return (
        f"The bound rests on {compared}exact draws, which test each model's evidence on its own "
        f"data sets, and on {constants}."
    )


def calibrated_range(study: Study, model: int) -> CalibratedRange | None:
    rows = study.completed & np.isin(study.true_model, (0, model))
    log_bf = np.nan_to_num(study.log_bf(model)[rows], posinf=np.inf, neginf=-np.inf)
    reference, own = (np.sort(log_bf[study.true_model[rows] == at]) for at in (0, model))
    if min(reference.size, own.size) < _FEWEST_UPSETS:
        return None
    low, high = float(own[_FEWEST_UPSETS - 1]), float(reference[-_FEWEST_UPSETS])
    if low > high:
        return None
    beyond = (log_bf < low - 1e-6) | (log_bf > high + 1e-6)
    return CalibratedRange(low=low, high=high, share_beyond=float(beyond.mean()))


def describe_ranges(
    ranges: Mapping[str, CalibratedRange | None], *, names_them: bool
) -> Iterator[str]:
    for name, each in ranges.items():
        which = f"Bayes factors of {name}" if names_them else "Bayes factors"
        if not each:
            yield f"Calibration could test no range of {which}, since too few were misleading."
            continue
        low, high = (bayes_factor_text(x, 2) for x in (each.low, each.high))
        yield (
            f"Calibration could test {which} from {low} to {high}, and "
            f"{percent(each.share_beyond)}% of the simulations lay beyond, where an error would "
            "not show."
        )
