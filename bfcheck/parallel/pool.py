"""Runs a function on many items with dask, in batches."""

import itertools
import os
import threading
import time
import uuid
from collections import UserList
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from bfcheck.base.errors import FitError, InputError
from bfcheck.parallel.heartbeat import Status
from bfcheck.parallel.packages import exact_versions
from bfcheck.parallel.progress import Progress
from bfcheck.parallel.sandbox import Packed, Sandboxes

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
    setup: Packed,
    shared: Packed,
    function: Callable[..., Any],
    items: Sequence[Any],
) -> tuple[list[Any], float]:
    """Runs as a dask task. `home` names the sandboxes of a local pool, or is `_WORKER`."""
    # A worker may have joined after the versions were compared.
    if any(version not in (None, exact_versions()[name]) for name, version in versions.items()):
        why = f"a worker has {exact_versions()}, but the run was started with {versions}"
        raise InputError(why, fix="Install the same versions on every worker.")
    with _sandboxes_lock:
        if home == _WORKER and home not in _sandboxes:
            _sandboxes[home] = Sandboxes()
    started = time.monotonic()
    return _sandboxes[home].run(setup, shared, function, items), time.monotonic() - started


def _hold(packed: Packed) -> Packed:
    """Makes a value the result of a task, so that dask sends it to each worker only once."""
    return packed


class Pool:
    """The cores of this machine, or a dask cluster. It starts nothing until it is first used."""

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
        self._held: dict[str, tuple[list[int], Any, Any]] = {}
        self._watcher: Callable[[Status], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.clear()
        if self._home != _WORKER and self._home in _sandboxes:
            _sandboxes[self._home].close()  # First, so that no dask thread is left waiting.
        self._stack.close()

    @property
    def is_remote(self) -> bool:
        return bool(self._scheduler)

    @cached_property
    def local(self) -> "Pool":
        """A pool on this machine, for work that must see the user's files."""
        if not self._scheduler:
            return self
        return self._stack.enter_context(Pool(self._workers or 2, progress=self.progress))

    def warm(self, module: str) -> None:
        """Starts the first worker processes, which import `module` while this one imports dask."""
        if self._home != _WORKER and self._home not in _sandboxes:
            _sandboxes[self._home] = Sandboxes()
            _sandboxes[self._home].watcher = self._tell
            self._stack.callback(_sandboxes.pop, self._home)
            _sandboxes[self._home].warm(min(self._workers or os.cpu_count() or 1, 4), module)

    @contextmanager
    def watching(self, watcher: Callable[[Status], None]) -> Iterator[None]:
        """Passes on what work on this machine says of its progress. A cluster's says nothing."""
        self._watcher = watcher
        try:
            yield
        finally:
            self._watcher = None

    def _tell(self, status: Status) -> None:
        if watcher := self._watcher:
            watcher(status)

    @cached_property
    def _client(self) -> Any:
        if self._scheduler:
            from bfcheck.parallel.cluster import remote_client

            return self._stack.enter_context(
                remote_client(self._scheduler, self._patience, self.progress)
            )
        from bfcheck.parallel.cluster import local_client

        return self._stack.enter_context(local_client(self._workers))

    def _future_of(self, slot: str, values: tuple[Any, ...]) -> Any:
        """Sends the values to the cluster, unless they are the very objects last sent there."""
        identities = [id(each) for each in values]
        if slot not in self._held or self._held[slot][0] != identities:
            future = self._client.submit(_hold, Packed.of(values), pure=False)
            self._held[slot] = identities, future, values  # Kept, so that no id is used again.
        return self._held[slot][1]

    def unordered(
        self,
        open_session: Callable[[Any, bool], AbstractContextManager[Any]],
        subject: Any,
        function: Callable[..., Result],
        items: Sequence[Any],
        shared: tuple[Any, ...] = (),
    ) -> Iterator[tuple[int, Result | Failed]]:
        """Yields each item's position and `function(session, *shared, item)`, as they finish.

        A process gets its session from `open_session(subject, is_remote)`, and keeps it until
        the subject changes. An `InputError` or `FitError` is yielded in place of a result.
        """
        if not items:
            return
        self.warm(open_session.__module__)
        client = self._client
        arguments = (
            self._home,
            exact_versions() if self._scheduler else {},
            self._future_of("setup", (open_session, subject, self.is_remote)),
            self._future_of("shared", shared),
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
                    # Unlike a list, a UserList is not searched item by item for dask's keys.
                    batch = UserList(items[sent : sent + max(1, min(int(size), _LARGEST_BATCH))])
                    future = client.submit(
                        _run_batch, *arguments, batch, pure=False, priority=-next(order)
                    )
                    future.add_done_callback(finished.put)
                    running[future] = sent
                    sent += len(batch)
                try:
                    future = finished.get(timeout=1)  # On Windows, Ctrl-C waits for this.
                except Empty:
                    threads = self._threads()
                    continue
                outcomes, took = self._result(future)
                done, seconds = done + len(outcomes), seconds + took
                yield from enumerate(outcomes, running.pop(future))
                if self._scheduler:
                    threads = self._threads()
        finally:
            if running and client.status == "running":
                client.cancel(list(running))

    def _threads(self) -> int:
        from bfcheck.parallel.cluster import reporting_loss, wait_for_threads

        with reporting_loss():
            return wait_for_threads(self._client, self._patience, self.progress)

    def _result(self, future: Any) -> tuple[list[Any], float]:
        from bfcheck.parallel.cluster import reporting_loss

        with reporting_loss():
            return future.result()
