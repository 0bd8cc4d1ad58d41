"""The interface of a family of checks.

A test is a statistical method, such as the Brier score. A check is one test applied to one
subject, such as a model or a parameter. A family is a group of tests with one table in the report.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check
from bfcheck.records.study import Study

SUSPECT_LEVEL = 0.01
"""Once an audit has failed, a p-value this small is enough to suggest a cause."""


class Test(NamedTuple):
    title: str
    share: float = 0.0
    """Its weight in the false-alarm rate, relative to the other tests that the audit runs."""
    confirmed_by: str | None = None
    """A test that must also fail for this one to fail. This one then uses that test's share."""


class CheckInputs(NamedTuple):
    """What a family's checks are computed from."""

    study: Study
    lint: LintResult | None
    alpha: float
    """The audit's false-alarm rate. Intervals have the level 1 − `alpha`."""
    budget: float
    """The part of `alpha` that the tests of the simulations share at this look."""
    tolerance: float
    resamples: int | None = None
    """Overrides the least number of resamples behind a p-value."""
    settled: Sequence[Check] = ()
    """The checks of the user's own data and simulator, which need no study."""


class Cause(NamedTuple):
    """A likely explanation of a failed audit, with advice."""

    text: str
    model: str | None = None
    """The model at fault, if this cause also explains that model's other failures."""
    is_last_resort: bool = False
    """Whether to give it only when there is no other cause."""


class FailedAudit(NamedTuple):
    """What the causes of a failure are worked out from."""

    study: Study
    checks: list[Check]
    alpha: float
    lint: LintResult | None

    def named(self, *names: str) -> list[Check]:
        """Returns the checks with any of these names."""
        return [check for check in self.checks if check.name in names]

    def failed(self, *names: str) -> list[Check]:
        """Returns the failed checks with any of these names."""
        return [check for check in self.named(*names) if not check.passed]

    def involves(self, model: str, faulty: set[str]) -> bool:
        """Returns whether this model or the reference is among the faulty ones."""
        return bool({model, self.study.design.models[0]} & faulty)


class CheckFamily(ABC):
    name: str
    """The `family` of its checks in JSON."""
    title: str
    """The heading of its table."""
    purpose: str = ""
    """One sentence under that table, for a reader who does not know the checks."""
    abbreviation: str | None = None
    """What the verdict calls it, if not `name`."""
    description: str
    """What it tests, as a phrase for the methods paragraph."""
    tests: Mapping[str, Test]
    tests_simulations: bool = True
    """If not, its checks come with their levels, and failed simulations do not excuse them."""
    cause_order: int = 0
    """Families are asked for causes from the lowest number up: the most specific go first."""

    @abstractmethod
    def measure(self, inputs: CheckInputs) -> Iterable[Check]:
        """Returns the checks with their p-values. The verdict then gives each its level."""

    def causes(self, audit: FailedAudit, blamed: set[str]) -> Iterable[Cause]:
        """Returns likely causes, given the models that other tests of simulations have blamed."""
        return ()

    def signs_of_ignored_data(self, audit: FailedAudit) -> Iterable[str]:
        """Names the failed checks that can see a Bayes factor ignore part of the data."""
        return ()

    def caption(self, checks: Sequence[Check]) -> str:
        """Returns what a reader of its table needs to be told."""
        return ""

    def called(self, check: Check) -> str:
        """Returns what the verdict calls a check that has failed."""
        return self.abbreviation or self.name

    def test_name(self, check: Check) -> str:
        """Returns the key in `tests` that a check belongs to."""
        return check.name

    def check(self, name: str, subject: str, statistic: float, p: float, **more: Any) -> Check:
        """Returns a check of this family. Its `model` is the subject, unless one is given."""
        fields = {"family": self.name, "model": subject, **more}
        return Check(name=name, subject=subject, statistic=statistic, p_value=p, **fields)
