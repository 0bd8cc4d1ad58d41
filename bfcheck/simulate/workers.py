"""A pool's worker processes, with or without a plan open in each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

from bfcheck.base.errors import FitError, InputError, suggest
from bfcheck.inputs.audit import DEFAULT_TIMEOUT, Audit
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.pool import Failed, Pool
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.session import Session

Result = TypeVar("Result")


class PlainWorkers:
    """Calls `function(None, *shared, item)` for each item. `shared` is sent to a worker once.

    An outcome is what the function returned, or the `InputError` or `FitError` that ended it.
    """

    def __init__(self, pool: Pool, file: str) -> None:
        """`file` is named when work that had to succeed has failed."""
        self.pool = pool
        self.progress = pool.progress
        self._file = file

    @cached_property
    def local(self) -> Self:
        """The workers on this machine, for work that must see the user's files."""
        if self.pool.local is self.pool:
            return self
        local = copy(self)
        local.pool = self.pool.local
        return local

    def unordered(
        self, function: Callable[..., Result], items: Sequence[Any], *shared: Any
    ) -> Iterator[tuple[int, Result | Failed]]:
        """Yields each item's position and outcome as soon as it is finished."""
        return self.pool.unordered(_no_session, None, function, items, shared)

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
        return InputError(str(failure), self._file, fix=fix)

    def check_programs(self, programs: Sequence[StanModel]) -> None:
        """Raises `InputError` for a program that does not compile."""
        self.local.call(_check_programs, programs)


class Workers(PlainWorkers):
    """Each has a plan open, and passes its `Session` to the function in place of None."""

    def __init__(self, pool: Pool, plan: Plan | Audit) -> None:
        """An audit is run just as it was given."""
        self.plan = plan if isinstance(plan, Plan) else Plan.of(plan)
        super().__init__(pool, self.plan.audit.file)
        self._has_checked_models = False

    def unordered(
        self, function: Callable[..., Result], items: Sequence[Any], *shared: Any
    ) -> Iterator[tuple[int, Result | Failed]]:
        return self.pool.unordered(Session.open, self.plan, function, items, shared)

    def reloaded(self) -> "Workers":
        """Returns workers that load the hooks anew, and so forget what those had read."""
        return Workers(self.pool, replace(self.plan))  # A session lasts until the object changes.

    def check_models(self) -> None:
        """Raises `InputError` for a program that does not compile, or a stray starting value."""
        if self._has_checked_models:
            return
        self.check_programs(self.plan.all_programs)
        parameters = {name for model in self.plan.stan_models for name in model.parameters}
        inits = [each.sampler.init for each in self.plan.models]
        for start in (start for init in inits if isinstance(init, list) for start in init):
            for name in sorted(set(start) - parameters):
                why = f"`sampler.init` gives `{name}`, which is no model's parameter"
                raise InputError(why, self._file, fix=suggest(name, parameters) or "Remove it.")
        self._has_checked_models = True


def _no_session(subject: None, is_remote: bool) -> nullcontext[None]:
    return nullcontext()


def _check_programs(_: object, programs: Sequence[StanModel]) -> None:
    announce("checking the programs", DEFAULT_TIMEOUT)
    for each in programs:
        each.check()


def _call(session: object, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    return function(session, *arguments)
