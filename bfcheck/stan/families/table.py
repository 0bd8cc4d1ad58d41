"""Every distribution that Stan has, by its name."""

import re

from bfcheck.stan.families.continuous import CONTINUOUS
from bfcheck.stan.families.discrete import DISCRETE
from bfcheck.stan.families.family import Family
from bfcheck.stan.families.joint import JOINT

FAMILIES: dict[str, Family] = CONTINUOUS | DISCRETE | JOINT


def namesake(name: str) -> Family | None:
    """Returns the family that a density is named after, as brms's `multinomial_logit2` is."""
    found = [each for each in FAMILIES if re.search(f"(^|_){each}", name)]
    return FAMILIES[max(found, key=len)] if found else None
