"""Runs a function of (session, shared, item) over many items with dask, in batches."""

import itertools
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from bfcheck.errors import FitError, InputError
from bfcheck.runner.progress import Progress
from bfcheck.runner.sandbox import Packed, Sandboxes
from bfcheck.runner.versions import exact_versions
from bfcheck.spec.audit import Audit

Item = TypeVar("Item")
Result = TypeVar("Result")
Failed = InputError | FitError

_BATCH_SECONDS = 0.5
_LARGEST_BATCH = 1000
_WORKER = "worker"
_sandboxes: dict[str, Sandboxes] = {}
_sandboxes_lock = threading.Lock()


def _run_batch(
    home: str,
    versions: dict[str, str | None],
    audit: Packed,
    shared: Packed,
    function: Callable[..., Any],
    items: Sequence[Any],
) -> tuple[list[Any], float]:
    """The dask task. `home` names the sandboxes of a local pool, or is `_WORKER`."""
    # For workers that join after the run has started.
    if any(version not in (None, exact_versions()[name]) for name, version in versions.items()):
        why = f"a worker has {exact_versions()}, but the run was started with {versions}"
        raise InputError(why, fix="Install the same versions on every worker.")
    with _sandboxes_lock:
        if home == _WORKER and home not in _sandboxes:
            _sandboxes[home] = Sandboxes()
    started = time.monotonic()
    return _sandboxes[home].run(audit, shared, function, items), time.monotonic() - started


def _hold(packed: Packed) -> Packed:
    """As a task's result, dask sends it to each worker once and remakes it if they all die."""
    return packed


class Pool:
    """Starts nothing until it is first used."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        patience: float = 60,
        progress: Progress | None = None,
    ) -> None:
        self.progress = progress or Progress(quiet=True)
        self._workers = workers
        self._scheduler = scheduler
        self._patience = patience
        self._home = _WORKER if scheduler else uuid.uuid4().hex
        self._stack = ExitStack()
        self._held: dict[str, tuple[Any, Any]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.clear()
        if self._home != _WORKER and self._home in _sandboxes:
            _sandboxes[self._home].close()  # First, so that no dask thread is left waiting.
        self._stack.close()

    @cached_property
    def local(self) -> "Pool":
        """A pool on this machine, for work that must see the user's files."""
        if not self._scheduler:
            return self
        return self._stack.enter_context(Pool(self._workers or 2, progress=self.progress))

    def warm(self) -> None:
        """Lets the first worker processes load while this one imports dask and SciPy."""
        if self._home != _WORKER and self._home not in _sandboxes:
            _sandboxes[self._home] = Sandboxes()
            self._stack.callback(_sandboxes.pop, self._home)
            _sandboxes[self._home].warm(min(self._workers or os.cpu_count() or 1, 4))

    @cached_property
    def _client(self) -> Any:
        if self._scheduler:
            from bfcheck.runner.cluster import remote_client

            return self._stack.enter_context(
                remote_client(self._scheduler, self._patience, self.progress)
            )
        self.warm()
        from bfcheck.runner.cluster import local_client

        return self._stack.enter_context(local_client(self._workers))

    def _future_of(self, slot: str, identity: Any, value: Any) -> Any:
        if slot not in self._held or self._held[slot][0] is not identity:
            self._held[slot] = identity, self._client.submit(_hold, Packed.of(value), pure=False)
        return self._held[slot][1]

    def each(
        self,
        audit: Audit,
        function: Callable[[Any, Any, Item], Result],
        items: Iterable[Item],
        shared: Any = None,
    ) -> list[Result | Failed]:
        """The outcomes in the order of the items."""
        items = list(items)
        outcomes = dict(self.unordered(audit, function, items, shared))
        return [outcomes[position] for position in range(len(items))]

    def all(
        self,
        audit: Audit,
        function: Callable[[Any, Any, Item], Result],
        items: Iterable[Item],
        shared: Any = None,
    ) -> list[Result]:
        """The same where every item must succeed."""
        return [succeeded(outcome, audit) for outcome in self.each(audit, function, items, shared)]

    def unordered(
        self,
        audit: Audit,
        function: Callable[[Any, Any, Item], Result],
        items: Sequence[Item],
        shared: Any = None,
    ) -> Iterator[tuple[int, Result | Failed]]:
        """Each item's position and outcome, as they arrive."""
        if not items:
            return
        client = self._client
        arguments = (
            self._home,
            exact_versions() if self._scheduler else {},
            self._future_of("audit", audit, (audit, bool(self._scheduler))),
            self._future_of("shared", shared, shared),
            function,
        )
        finished: SimpleQueue[Any] = SimpleQueue()
        running: dict[Any, int] = {}
        order, sent, done, seconds, threads = itertools.count(), 0, 0, 0.0, self._threads()
        try:
            while done < len(items):
                while sent < len(items) and len(running) < 2 * threads:
                    # Batches grow to half a second, and shrink so that all threads end together.
                    size = min(
                        done * _BATCH_SECONDS / max(seconds, 1e-9),
                        4 * done,
                        (len(items) - sent) / (4 * threads),
                    )
                    batch = _Batch(items[sent : sent + max(1, min(int(size), _LARGEST_BATCH))])
                    future = client.submit(
                        _run_batch, *arguments, batch, pure=False, priority=-next(order)
                    )
                    future.add_done_callback(finished.put)
                    running[future] = sent
                    sent += len(batch.items)
                try:
                    future = finished.get(timeout=2)
                except Empty:
                    threads = self._threads()
                    continue
                outcomes, took = self._result(future)
                done, seconds = done + len(outcomes), seconds + took
                yield from enumerate(outcomes, running.pop(future))
                if self._scheduler:
                    threads = self._threads()
        finally:
            if running and self._scheduler and client.status == "running":
                client.cancel(list(running))

    def _threads(self) -> int:
        from bfcheck.runner.cluster import reporting_loss, wait_for_threads

        with reporting_loss():
            return wait_for_threads(self._client, self._patience, self.progress)

    def _result(self, future: Any) -> tuple[list[Any], float]:
        from bfcheck.runner.cluster import reporting_loss

        with reporting_loss():
            return future.result()


class _Batch(Sequence[Any]):
    """Not a list, which dask would search item by item for tasks and keys."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = list(items)

    def __getitem__(self, at: Any) -> Any:
        return self.items[at]

    def __len__(self) -> int:
        return len(self.items)


def succeeded(outcome: Result | Failed, audit: Audit) -> Result:
    if isinstance(outcome, InputError):
        raise outcome
    if isinstance(outcome, FitError):
        fix = "Check the programs and hooks, and raise `sampler.timeout` if they need more time."
        raise InputError(str(outcome), audit.file, fix=fix)
    return outcome
