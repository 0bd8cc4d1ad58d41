"""When a run may stop early, and what each look costs of the false-alarm rate.

A look tests the first so many simulations by index, so no result depends on who finished first.
"""

from typing import NamedTuple

_FIRST_FAST_LOOK = 50
_FIRST_AUTO_LOOK = 200


class Look(NamedTuple):
    size: int
    spent: float
    may_pass: bool

    def ends_with(self, verdict: str) -> bool:
        return verdict == "fail" or (self.may_pass and verdict == "pass")


def plan_looks(simulations: int, *, auto: bool, fail_fast: bool) -> list[Look]:
    sizes, size = [], _FIRST_FAST_LOOK if fail_fast else _FIRST_AUTO_LOOK
    while (auto or fail_fast) and size < simulations:
        sizes.append(size)
        size *= 2
    # The last look of a fixed run keeps half the budget; an open-ended run has no favourite.
    last = 1 / (len(sizes) + 1) if auto or not sizes else 0.5
    early = [
        Look(size, (1 - last) / len(sizes), auto and size >= _FIRST_AUTO_LOOK) for size in sizes
    ]
    return [*early, Look(simulations, last, True)]
