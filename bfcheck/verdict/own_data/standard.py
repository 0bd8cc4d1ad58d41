"""The Bayes factors that the user's own are held against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bfcheck.records.evidence import Modes
from bfcheck.records.lint import Measured
from bfcheck.records.premise import Premise

MARGIN = 0.2
"""Two log Bayes factors of one data set that are closer than this count as the same."""
ERRORS = 3
"""The standard may be off by this many of its Monte Carlo errors."""


@dataclass(frozen=True)
class Standard:
    """What `bf` gives from the programs. Each mapping is by model."""

    models: Sequence[str]
    log_bf: Mapping[str, Measured] = field(default_factory=dict)
    """With any constants that lint found missing put in. It is empty if there is no estimate."""
    inclusion: Mapping[str, Measured] = field(default_factory=dict)
    """By feature."""
    missing: Mapping[str, float] = field(default_factory=dict)
    """What the lack of those constants adds to a log Bayes factor."""
    dropped: Mapping[str, float] = field(default_factory=dict)
    """What leaving out the constants of `~` adds. NaN if that is something, but unknown."""
    modes: Mapping[str, Modes] = field(default_factory=dict)
    savage_dickey: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Of a point hypothesis, the range of the log Bayes factors that `hypothesis()` would give."""
    integral: Sequence[Premise] = ()
    doubts: Sequence[str] = ()
    """The reasons why it cannot be trusted."""

    def of_term(self, term: str, without: str | None) -> "Standard":
        """Returns it for a term: over the model `without` it, or else for its inclusion."""
        value, usual = self.inclusion.get(term), {}
        if without and without in self.log_bf:
            value = self.log_bf[without].negated()
        if without and without in self.savage_dickey:
            usual[term] = -self.savage_dickey[without][1], -self.savage_dickey[without][0]
        models = [f"no {term}", term, *self.models]
        return Standard(
            models, {term: value} if value else {}, savage_dickey=usual, doubts=self.doubts
        )
