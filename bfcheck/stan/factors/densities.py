"""The calls and `~` statements that evaluate a distribution."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bfcheck.stan.families.family import Family
from bfcheck.stan.families.table import FAMILIES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Call, Expression, Name, Node
from bfcheck.stan.language.syntax import Syntax, Tilde

_SUFFIX = re.compile(r"(.+)_(lu?p[dm]f|lc?cdf|cdf)")


class Density(NamedTuple):
    """A density, mass function or CDF, at the call or `~` statement that evaluates it."""

    node: Call | Tilde
    family: str
    suffix: str
    """Such as `lpdf` or `lccdf`, or `~` for a statement."""
    variate: Expression
    arguments: tuple[Expression, ...]

    @property
    def built_in(self) -> Family | None:
        """Stan's distribution of this name, which a program may also have overloaded."""
        return FAMILIES.get(self.family)

    @property
    def is_cumulative(self) -> bool:
        return self.suffix.endswith("cdf")

    @property
    def drops_constants(self) -> bool:
        return self.suffix in ("~", "lupdf", "lupmf")

    @property
    def signature(self) -> tuple[object, ...]:
        """A key that is equal for a density and the CDF that normalises it."""
        return self.family, tree.structure(*self.arguments)

    @property
    def key(self) -> tuple[object, ...]:
        """A key that is equal for the same density of the same variate, in any program."""
        return tree.structure(self.variate), self.signature

    @property
    def centre(self) -> Expression | None:
        """The location, if the family is a symmetric one of single numbers."""
        family = self.built_in
        if not family or not family.is_symmetric or family.is_joint:
            return None
        return self.argument(family.location)

    @property
    def trials(self) -> Expression | None:
        """The number of trials, if the variate counts successes."""
        return self.argument(self.built_in.trials) if self.built_in else None

    @property
    def scales(self) -> list[Expression]:
        """The arguments that widen or narrow it."""
        scale = self.built_in.scale if self.built_in else {}
        return [each for at, each in enumerate(self.arguments) if at in scale]

    def argument(self, at: int | None) -> Expression | None:
        """An overload may have fewer arguments than Stan's own."""
        return self.arguments[at] if at is not None and at < len(self.arguments) else None

    def indices_into(self, name: str) -> tuple[Expression, ...] | None:
        """Returns the variate's indices if it is all or part of this variable, at most reshaped."""
        whole, outer = tree.split_indices(self.variate)
        if (
            isinstance(whole, Call)
            and whole.label in ("to_vector", "to_array_1d")
            and whole.operands
        ):
            whole, inner = tree.split_indices(whole.operands[0])
            outer = inner + outer
        return outer if isinstance(whole, Name) and whole.label == name else None


def density_at(node: Node) -> Density | None:
    """Returns the density that this node itself evaluates, if it does."""
    if isinstance(node, Tilde):
        return Density(node, node.distribution, "~", node.variate, node.arguments)
    if not isinstance(node, Call):
        return None
    name, arguments = node.label, node.operands
    if name.startswith("reduce_sum") and arguments:
        # The partial sum is a density of the sliced argument when it is named like one.
        name, arguments = arguments[0].label, arguments[1:]
    match = _SUFFIX.fullmatch(name) if arguments else None
    return match and Density(node, match[1], match[2], arguments[0], arguments[1:])


def densities_in(*nodes: Node) -> Iterator[Density]:
    return filter(None, map(density_at, tree.walk(*nodes)))


def is_built_in(family: str) -> bool:
    return family in FAMILIES


def density_suffix(family: str, variate: Expression, syntax: Syntax) -> str:
    """Returns `lpdf` or `lpmf`. An integer may be the variate of a continuous distribution too."""
    if variate.type.base not in ("int", "tuple", "unknown"):
        return "lpdf"
    if f"{family}_lpmf" in syntax.functions:
        return "lpmf"
    if family in FAMILIES:
        return "lpmf" if FAMILIES[family].is_discrete else "lpdf"
    return "lpdf" if f"{family}_lpdf" in syntax.functions else "lpmf"
