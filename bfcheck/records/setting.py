"""What was compared and how, which a methods paragraph is written from."""

from collections.abc import Iterable, Sequence
from typing import Literal

from bfcheck.records.base import Record
from bfcheck.records.result import Provenance


class TermTests(Record):
    """What `--terms` and `--inclusion` compare. Each mapping is by the name of a term."""

    meanings: dict[str, str] = {}
    """What the full model against the one without it tests, in words."""
    without: dict[str, str] = {}
    """Under `--terms`, the name of that model."""
    inclusion: Literal["all", "matched"] | None = None
    having: dict[str, list[str]] = {}
    against: dict[str, list[str]] = {}
    """Its inclusion Bayes factor is that of the models `having` it over these."""

    def reportable(self, models: Sequence[str]) -> list[str]:
        """Returns the first model, and all that has a Bayes factor which the user asked for."""
        return [models[0], *self.meanings, *self.stated(models[1:])]

    def stated(self, models: Iterable[str]) -> list[str]:
        """Leaves out the models that only serve to test terms."""
        made = {*self.without.values(), *(x for each in self.against.values() for x in each)}
        return [name for name in models if name not in made]


class ModelDescription(Record):
    probability: float
    hypothesis: str = ""
    """If it was made from the first model. The fields below are then empty."""
    formula: str = ""
    family: str = ""
    contrasts: list[str] = []
    brms_version: str = ""
    """These four are known for a brms fit."""
    likelihood: list[str] = []
    definitions: list[str] = []
    """Of the variables that the densities use, such as `b = 0.5 * z`."""
    priors: dict[str, str] = {}


class Setting(Record):
    models: dict[str, ModelDescription]
    sizes: list[str] = []
    """The size of the data in words, such as "160 observations" or "N = 10"."""
    inclusion: dict[str, list[str]] = {}
    term_tests: TermTests = TermTests()
    is_linted: bool = False
    provenance: Provenance

    @property
    def has_hypotheses(self) -> bool:
        return any(each.hypothesis for each in self.models.values())

    @property
    def is_by_pairs(self) -> bool:
        """Several hypotheses may overlap, so each is tested against the first model alone."""
        return self.has_hypotheses and len(self.models) > 2

    @property
    def reference(self) -> str:
        return next(iter(self.models))
