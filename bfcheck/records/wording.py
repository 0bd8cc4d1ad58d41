"""Bayes factors, chances and sizes as text, which both conclusions and reports use."""

import math
from collections.abc import Mapping, Sequence

from bfcheck.base.text import listed
from bfcheck.records.design import NeededSize
from bfcheck.records.result import Interval


def bayes_factor_text(log_value: float, digits: int = 4) -> str:
    """Returns the exponential as text, also where it is too large or small for a float."""
    if math.isnan(log_value):
        return "-"
    if not math.isfinite(log_value) or abs(log_value) < 700:
        return f"{float(f'{math.exp(log_value):.{digits}g}'):.4g}"
    exponent, fraction = divmod(log_value / math.log(10), 1)
    # Far out, the log's own digits leave none for the mantissa.
    mantissa = float(f"{10**fraction:.{min(digits, 3)}g}") if abs(exponent) < 1e9 else 1
    if mantissa == 10:
        mantissa, exponent = 1, exponent + 1
    return f"{mantissa:g}e{exponent:+.0f}"


def describe_dropped(log_bf: Mapping[str, float]) -> list[str]:
    """Takes the log Bayes factors that change without the constants of `~`, NaN where unknown."""
    if not log_bf:
        return []
    values = [
        f"{bayes_factor_text(each, 3)} for {name} (log BF {each:z.2f})"
        for name, each in log_bf.items()
        if not math.isnan(each)
    ]
    return [
        "This keeps every constant. R's bridgesampling loses those that `~` drops, and would give "
        f"{f'a wrong Bayes factor of {listed(values, 8)}' if values else 'a wrong Bayes factor'}. "
        "With `target +=` it would not."
    ]


def percent(share: float) -> str:
    """Rounds to whole percents, or to tenths near 0 and 100."""
    if math.isnan(share):
        return "-"
    return f"{100 * share:.{int(0 < share < 0.0095 or 0.9905 < share < 1)}f}".removesuffix(".0")


def chance_text(share: Interval) -> str:
    return f"{percent(share.estimate)}% ({percent(share.low)} to {percent(share.high)})"


def size_text(needed: NeededSize, sizes: Sequence[float]) -> str:
    """Returns a needed size with its range, which ends where the sizes that were tried do."""

    def rounded(size: float | None) -> str:
        if size is None:
            return f"over {sizes[-1]:,}"
        return f"{sizes[0]:,} or fewer" if size <= sizes[0] else f"{round(size):,}"

    estimate, low, high = map(rounded, (needed.estimate, needed.low, needed.high))
    return estimate if low == high else f"{estimate} ({low} to {high})"


def no_effect_text(name: str, reader: str) -> str:
    return (
        f"Every value of `{name}` gave exactly the same Bayes factors, so nothing seems to use it. "
        f"Have {reader} read it from its data."
    )
