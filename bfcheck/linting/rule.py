"""What a lint rule is, and what it is given."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.observations import Pair, matches
from bfcheck.records.lint import Finding
from bfcheck.records.premise import PremiseName


@dataclass(frozen=True)
class Comparison:
    """The models of one audit, with their measurements. The first is the reference.

    One model alone stands for its log evidence, in which no constant cancels.
    """

    models: Sequence[LintedModel]
    level: float
    """The largest chance that Monte Carlo error alone may give an error."""
    drops_constants: bool
    """Whether the audited Bayes factor lacks constants that some `~` statement drops."""
    assumed: Collection[PremiseName] = ()
    """The premises to take on trust where they are unknown."""
    is_observed: bool = False
    """Whether the result is about the measured data alone, and not about simulations too."""
    counts_constants: bool = True
    """False if the programs only simulate, so that a constant in a density changes nothing."""
    is_linted: bool = True
    """False under `lint: false`, which leaves only the observations to be compared."""

    @cached_property
    def pairs(self) -> list[Pair]:
        return matches(self.models)


class Rule(NamedTuple):
    name: str
    """The name of its module, which findings and JSON show too."""
    title: str
    """The heading of its row in a report."""
    premise: PremiseName | None
    """The premise that its errors violate, and that its doubts leave unknown."""
    findings: Callable[[Comparison], Iterable[Finding]]
    applies_to: Callable[[LintedModel, Comparison], bool]
    """Whether the rule could be applied to the model, so that no finding means a pass."""
