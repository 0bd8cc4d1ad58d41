"""A pool's worker processes, each with one audit open."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.audit import Audit
from bfcheck.parallel.pool import Failed, Pool
from bfcheck.simulate.session import Session

Result = TypeVar("Result")


class Workers:
    """Calls `function(session, *shared, item)` for each item. `shared` is sent to a worker once.

    An outcome is what the function returned, or the `InputError` or `FitError` that ended it.
    """

    def __init__(self, pool: Pool, audit: Audit) -> None:
        self.pool = pool
        self.audit = audit
        self.progress = pool.progress
        self._has_checked_models = False

    @cached_property
    def local(self) -> "Workers":
        """The workers on this machine, for work that must see the user's files."""
        return self if self.pool.local is self.pool else Workers(self.pool.local, self.audit)

    def reloaded(self) -> "Workers":
        """Returns workers that load the hooks anew, and so forget what those had read."""
        return Workers(self.pool, replace(self.audit))  # A session lasts until the object changes.

    def unordered(
        self, function: Callable[..., Result], items: Sequence[Any], *shared: Any
    ) -> Iterator[tuple[int, Result | Failed]]:
        """Yields each item's position and outcome as soon as it is finished."""
        return self.pool.unordered(Session.open, self.audit, function, items, shared)

    def outcomes(
        self, function: Callable[..., Result], items: Iterable[Any], *shared: Any
    ) -> list[Result | Failed]:
        """Returns the outcomes in the order of the items."""
        arrived = dict(self.unordered(function, list(items), *shared))
        return [arrived[position] for position in range(len(arrived))]

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], *shared: Any
    ) -> list[Result]:
        """Returns the results in the order of the items, or raises the first failure."""
        return [self.result(outcome) for outcome in self.outcomes(function, items, *shared)]

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Returns `function(session, *arguments)` from one worker."""
        return self.map(_call, [arguments], function)[0]

    def result(self, outcome: Result | Failed) -> Result:
        """Returns the outcome if it is a result, and otherwise raises it as an `InputError`."""
        if isinstance(outcome, InputError | FitError):
            raise self.input_error(outcome)
        return outcome

    def input_error(self, failure: Failed) -> InputError:
        """Restates a failure of work that had to succeed as a fault of the audit."""
        if isinstance(failure, InputError):
            return failure
        fix = "Check the programs and hooks, and raise `sampler.timeout` if they need more time."
        return InputError(str(failure), self.audit.file, fix=fix)

    def check_models(self) -> None:
        """Checks that the audit's programs compile, the first time that it is called."""
        if not self._has_checked_models:
            self.local.call(Session.check_models)
            self._has_checked_models = True


def _call(session: Session, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    return function(session, *arguments)
