"""Finds censored rows that a program seems to take on the wrong side of their limits.

With `_lcdf` for `_lccdf` a likelihood is still a sound one, of other data. So only the data and
their names can show the slip.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.models.censoring.kinds import CensoredRows, Kind

_RARE = 0.01
_HAPPENED = re.compile(r"event|died|dead|death|fail|relapse", re.IGNORECASE)
_LASTED = re.compile(r"right|rcens|alive|surviv|drop_?(ped_?)?out|withdr|lost", re.IGNORECASE)
_BELOW = re.compile(
    # Those who left a study lasted longer, and a relapse that was not detected is yet to come.
    rf"left(?!_?(the_?)?(study|trial|cohort|early))|lcens|below|lo[dq]\b|before"
    rf"|^(?!.*({_HAPPENED.pattern}|{_LASTED.pattern}|left)).*(detect|early)",
    re.IGNORECASE,
)
_MANY = 5
_OTHER_CODES = re.compile(r"no_?event|not_?|type", re.IGNORECASE)
_SAY_LEFT = "If they do lie below, put `left` into the name of their flag or their limits."
_USE_LCCDF = "For a value that is known only to be larger, such as a survival time, write `_lccdf`."


class WrongSide(NamedTuple):
    why: str
    """It follows the model's name, and ends with what to do."""
    is_certain: bool


def wrong_side(rows: CensoredRows, is_brms: bool) -> WrongSide | None:
    found = (_of_kind(rows, at, is_brms) for at in range(len(rows.kinds)))
    return max(filter(None, found), key=lambda each: each.is_certain, default=None)


def _of_kind(rows: CensoredRows, at: int, is_brms: bool) -> WrongSide | None:
    kind, is_own, (low, high) = rows.kinds[at], rows.kind_of == at, rows.bounds
    is_closed, has_right = np.isfinite(low) & np.isfinite(high), "right" in rows.sides
    subject = f"takes {is_own.sum():,} censored values to lie"
    if kind.side == "right" and "left" not in rows.sides and _lie_past(-low, is_own, is_closed):
        why = (
            f"{subject} above their limits, but no observed value is smaller than those. For a "
            "value that is known only to be smaller, write `_lcdf`. Or the flag may be the wrong "
            "way round."
        )
        return WrongSide(why, False)
    if kind.side == "right" and rows.are_counts and _skip_a_count(low[is_own], low[is_closed]):
        limit = f"{low[is_own].min():.0f}"
        why = (
            f"{subject} above {limit}, and no observed value is {limit}. If they mean {limit} or "
            "more, write `_lccdf(y - 1 | ...)`, since `_lccdf` leaves its own value out."
        )
        return WrongSide(why, False)
    if kind.low or not kind.high:
        return None
    opening = f"{subject} below their limits"
    if meaning := _marked_as_larger(kind, is_brms):
        rename = "" if is_brms else f" {_SAY_LEFT}"
        return WrongSide(f"{opening}, but {meaning}. {_USE_LCCDF}{rename}", True)
    cells = {name: rows.data[name][kind.example] for name in rows.columns}
    for name in (each for each in cells if cells[each] == math.inf):
        return WrongSide(f"{opening}, but `{name}` is infinite for them. {_USE_LCCDF}", True)
    if has_right or (not _is_flagged_left(rows, kind) and 0 in cells.values()):
        return None
    codes = {tuple(each.marks.values()) for each in rows.kinds if _is_flagged_left(rows, each)}
    if len(codes) > 1:
        why = "two codes then mean the same, and none means above"
        return WrongSide(f"{opening}, but {why}. {_USE_LCCDF}", True)
    if _lie_past(high, is_own, is_closed):
        return WrongSide(
            f"{opening}, but no observed value is larger than those. {_USE_LCCDF}", True
        )
    says_below = any(
        map(_BELOW.search, [*kind.marks, *rows.columns, *rows.blocks.sizes, kind.high.name])
    )
    if says_below or is_brms or _are_detection_limits(high[is_own], high[is_closed]):
        return None
    return WrongSide(
        f"{opening}, and nothing shows that this is meant. {_USE_LCCDF} {_SAY_LEFT}", False
    )


def _skip_a_count(limits: Floats, values: Floats) -> bool:
    """Whether many rows lie just below one limit and many above it, but none on it."""
    limit = limits.min()
    are_many = min(np.sum(limits == limit), np.sum(values == limit - 1)) >= _MANY
    return bool(are_many and values.max() < limit)


def _are_detection_limits(limits: Floats, values: Floats) -> bool:
    """Such limits are the smallest values, or a few that many rows share, with none below."""
    if not values.size:
        return False
    are_few = np.unique(limits).size <= limits.size / 2
    are_low = limits.min() <= values.min() and np.median(limits) <= np.median(values)
    return bool(limits.max() <= values.min() or (are_few and are_low))


def _is_flagged_left(rows: CensoredRows, kind: Kind) -> bool:
    """An interval that starts at 0 lies below its limit too, under the code of an interval."""
    return kind.side == "left" and not any(
        each.marks == kind.marks and each.side == "interval" for each in rows.kinds
    )


def _marked_as_larger(kind: Kind, is_brms: bool) -> str | None:
    for name, code in kind.marks.items():
        if is_brms and code == 1:
            return f"brms marks right censoring by `{name}` = 1"
        if not (is_brms or _BELOW.search(name) or _OTHER_CODES.search(name)):
            if code == 0 and _HAPPENED.search(name):
                return f"`{name}` = 0 says that the event had not yet happened"
            if code == 1 and _LASTED.search(name):
                return f"`{name}` = 1 says that they lie above"
    return None


def _lie_past(ends: Floats, is_own: Bools, is_closed: Bools) -> bool:
    """Whether all these limits are at or past every observed value, as chance would hardly have."""
    count, others = int(is_own.sum()), int(is_closed.sum())
    is_rare = math.comb(count + others, count) > 1 / _RARE
    return count > 1 and is_rare and bool(ends[is_own].min() >= ends[is_closed].max())
