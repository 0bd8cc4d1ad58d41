"""What the programs take a column for, and which columns must share one coding."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bfcheck.stan.factors.usage import Usages
from bfcheck.stan.families.table import FAMILIES
from bfcheck.stan.language.expressions import Name
from bfcheck.stan.language.sizes import evaluate


class Role(NamedTuple):
    """Of one column, or of several that share a coding."""

    size: str = ""
    """The size, as written, that it counts up to."""
    first_code: int | None = None
    """The code of the first label, if the programs show it."""
    last_code: float | None = None
    """The largest value, if the programs state it as a number."""
    names_groups: bool = False
    """Whether it only tells groups apart, and is no quantity or response."""
    is_response: bool = False
    is_count: bool = False
    tested_values: Collection[float] = ()
    """The numbers that a program looks for in it."""


def role_of(names: Sequence[str], usages: Usages, present: Collection[str]) -> Role:
    """`present` are the data of the same file, which can be coded along with these."""
    roles = [_own_role(name, usages, present) for name in names]
    first_codes = {each.first_code for each in roles} - {None}
    names_groups = all(each.names_groups for each in roles)
    own = [usages.of[name] for name in names]
    if not first_codes and names_groups and all(x.is_compared or not x.is_read for x in own):
        first_codes = {1}
    return Role(
        size=max(each.size for each in roles),
        first_code=first_codes.pop() if len(first_codes) == 1 else None,
        last_code=min((x.last_code for x in roles if x.last_code is not None), default=None),
        names_groups=names_groups,
        is_response=any(each.is_response for each in roles),
        is_count=any(each.is_count for each in roles),
        tested_values={value for each in roles for value in each.tested_values},
    )


def _own_role(name: str, usages: Usages, present: Collection[str]) -> Role:
    declaration, usage = usages.declared[name], usages.of[name]
    if not _is_int_column(name, usages):
        return Role(tested_values=usage.tested_values)
    families = [FAMILIES[each] for each in usage.families if each in FAMILIES]
    is_categorical = any(each.is_categorical for each in families)
    is_binary = any(each.is_binary for each in families)
    is_count = bool(families) and not is_categorical
    # `reduce_sum` may slice an index, which then only looks like the variate of a density.
    is_response = bool(families or (usage.families and not usage.group_sizes))
    has_partners = all(x in present and _is_int_column(x, usages) for x in usage.compared_with)
    names_groups = has_partners and not (is_response or usage.is_computed_with)

    lower, upper = (declaration.bounds.get(side) for side in ("lower", "upper"))
    least = evaluate(lower, {})
    first_code = None
    if least == 1 or is_categorical or (usage.group_sizes and (names_groups or least != 0)):
        first_code = 1
    elif least == 0 or is_binary:
        first_code = 0
    size = min(usage.group_sizes, default="")
    # The largest count says nothing of the number of trials.
    is_size = isinstance(upper, Name) and upper.label in usages.sizes
    if upper and is_size and not is_count and least in (1, None):
        size = upper.label
        if names_groups:
            first_code = 1
    last_code = 1 if is_binary else float(size) if size.isdigit() else evaluate(upper, {})
    return Role(
        size, first_code, last_code, names_groups, is_response, is_count, usage.tested_values
    )


def _is_int_column(name: str, usages: Usages) -> bool:
    declaration = usages.declared[name]
    return declaration.base == "int" and len(declaration.dims) == 1


def coded_together(names: Sequence[str], usages: Usages) -> list[list[str]]:
    """Groups the columns that count up to one size, index one vector, or are compared."""
    groups: list[tuple[list[str], set[object]]] = []
    for name in names:
        usage, size = usages.of[name], _own_role(name, usages, names).size
        links: set[object] = {name}
        if _is_int_column(name, usages):
            links |= usage.axes | {x for x in usage.compared_with if _is_int_column(x, usages)}
            links |= {size} & usages.declared.keys()
        linked = [each for each in groups if each[1] & links]
        groups = [each for each in groups if each not in linked]
        members = [member for each, _ in linked for member in each]
        groups.append(([*members, name], links.union(*(each for _, each in linked))))
    return [members for members, _ in groups]
