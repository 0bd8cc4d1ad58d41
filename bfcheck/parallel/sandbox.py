"""Each dask thread hands its work to a child process, which it stops at the time limit.

A hang in C, a hard exit or a crash then costs one item and never a worker, on any cluster.
This isolates faults. It is no protection against hostile code.
"""

import os
import pickle
import shutil
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from bfcheck.base.disk import new_temporary_folder
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.paths import CACHE_VARIABLE
from bfcheck.parallel import memory
from bfcheck.parallel.clock import Stopwatch, awake_time
from bfcheck.parallel.heartbeat import SLACK, Status, Step
from bfcheck.parallel.processes import APART, describe_end, family, kill_family

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "STAN")
_CHILD = (sys.executable, "-P", "-m", "bfcheck.parallel.child")
_POLL_SECONDS = 0.2
_FAMILY_SECONDS = 1.0
"""How often to look for the programs that a child has started, which is slow."""


class WorkerDied(FitError):
    """The child process died during a step, or was stopped for passing a limit."""

    def __init__(self, why: str, step: Step | None, was_stopped: bool, is_late: bool) -> None:
        super().__init__(why)
        self.args = why, step, was_stopped, is_late  # What pickling passes to this constructor.
        self.why = why
        self.step = step
        self.was_stopped = was_stopped
        self.is_late = is_late
        """Whether the limit that it passed was that of time."""

    def __str__(self) -> str:
        return f"{self.step.doing if self.step else 'the work'} {self.why}"


@dataclass(frozen=True)
class Packed:
    """An object pickled once, and sent to each child only when it lacks it."""

    token: str
    content: bytes

    @staticmethod
    def of(value: Any) -> "Packed":
        return Packed(uuid.uuid4().hex, pickle.dumps(value))


class Sandbox:
    """One child process. It imports the given modules while it waits for work."""

    def __init__(self, *modules: str) -> None:
        self._scratch = str(new_temporary_folder())
        self._log = Path(self._scratch, "stderr")
        environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES}
        environment |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self._scratch)
        # The child changes folder, so it needs these as absolute paths.
        for name in (CACHE_VARIABLE, "CMDSTAN", "BRIDGESTAN"):
            if environment.get(name):
                environment[name] = str(Path(environment[name]).absolute())
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*_CHILD, str(os.getpid()), self._scratch, *modules],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment | {"PYTHONHASHSEED": "0"},
                **APART,
            )
        self._family: list[psutil.Process] = []
        self._family_seen_at = -_FAMILY_SECONDS
        self._held: tuple[str, str] = ("", "")
        self._is_ready = self.is_closed = False
        self._step: Step | None = None
        self._timed: tuple[Step, Stopwatch] | None = None
        self._stopped_because: str | None = None
        self._is_late = False

    def run(
        self,
        setup: Packed,
        shared: Packed,
        function: Callable[..., Any],
        items: Sequence[Any],
        watcher: Callable[[Status], None] = lambda status: None,
    ) -> list[Any]:
        """Returns a result for each item. If the child dies, the last one is `WorkerDied`."""
        assert self._process.stdin and self._process.stdout
        new = [None if each.token in self._held else each.content for each in (setup, shared)]
        self._held = (setup.token, shared.token)
        results: list[Any] = []
        try:
            self._process.stdin.write(pickle.dumps((*new, function, items)))
            self._process.stdin.flush()
            while len(results) < len(items):
                kind, content = pickle.load(self._process.stdout)
                if kind == "fatal":
                    break
                if kind == "status":
                    watcher(content)
                    continue
                if kind == "memory":
                    self._stop("ran out of memory")
                    continue
                self._is_ready = True
                self._step = content if kind == "step" else None
                if kind == "result":
                    results.append(content)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return [*results, self._death()]
        if len(results) < len(items):
            self.close()
            raise content
        with suppress(OSError):
            os.truncate(self._log, 0)
        return results

    def _death(self) -> WorkerDied:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=2)
        code, was_closed = self._process.returncode, self.is_closed or self._stopped_because
        log = self._log.read_text(errors="replace") if self._log.exists() else ""
        self.close()
        if not self._is_ready and code is not None and code > 0 and not was_closed:
            raise RuntimeError(f"a worker process could not start:\n{log}")
        # If it was stopped between steps, the item at fault had already finished.
        was_stopped = bool(self._stopped_because and self._step)
        why = self._stopped_because or describe_end(code)
        return WorkerDied(why, self._step, was_stopped, self._is_late)

    def enforce_limits(self, most_bytes: int) -> None:
        step = self._step
        if step and self._seconds_in(step) > step.seconds + SLACK and step is self._step:
            self._is_late = True
            self._stop(f"took longer than the limit of {step.seconds:g} s")
        elif self._resident_bytes() > most_bytes:
            self._stop(f"took more than {round(most_bytes / 2**30, 1):g} GB of memory")

    def _seconds_in(self, step: Step) -> float:
        cpu_seconds = 0.0
        for process in self._family:
            with suppress(psutil.Error):
                cpu_seconds += sum(process.cpu_times()[:4])  # With the children that have ended.
        if not self._timed or self._timed[0] is not step:
            self._timed = step, Stopwatch(cpu_seconds)
        return self._timed[1].read(cpu_seconds)

    def _resident_bytes(self) -> int:
        """Counts the programs that the child has started too, such as CmdStan or R."""
        if awake_time() - self._family_seen_at > _FAMILY_SECONDS:
            self._family, self._family_seen_at = family(self._process.pid), awake_time()
        total = 0
        for process in self._family:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _stop(self, why: str) -> None:
        self._stopped_because = why
        kill_family(self._process.pid)

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            kill_family(self._process.pid)
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()  # type: ignore[union-attr]
        shutil.rmtree(self._scratch, ignore_errors=True)


class Sandboxes:
    """The children of one worker process, started as they are needed and then reused."""

    def __init__(self) -> None:
        self.watcher: Callable[[Status], None] = lambda status: None
        self._lock = threading.Lock()
        self._idle: list[Sandbox] = []
        self._busy: set[Sandbox] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def warm(self, count: int, module: str) -> None:
        with self._lock:
            self._idle += [Sandbox(module) for _ in range(count)]

    def run(
        self, setup: Packed, shared: Packed, function: Callable[..., Any], items: Sequence[Any]
    ) -> list[Any]:
        results: list[Any] = []
        retried = -1
        while len(results) < len(items):
            sandbox = self._take()
            try:
                results += sandbox.run(setup, shared, function, items[len(results) :], self.watcher)
            finally:
                with self._lock:
                    self._busy.discard(sandbox)
                    if not sandbox.is_closed:
                        self._idle.append(sandbox)
            last = results[-1]
            # Something outside may have killed it. Only a second death is the item's own.
            if isinstance(last, WorkerDied) and not last.was_stopped and retried != len(results):
                retried = len(results)
                results.pop()
        return results

    def _take(self) -> Sandbox:
        with self._lock:
            if self._closed.is_set():
                raise InputError("the run was stopped")
            sandbox = self._idle.pop() if self._idle else Sandbox()
            self._busy.add(sandbox)
            return sandbox

    def _watch(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            with self._lock:
                busy, count = list(self._busy), len(self._busy) + len(self._idle)
            for sandbox in busy:
                sandbox.enforce_limits(memory.limit_for_each(count))

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for sandbox in (*self._idle, *self._busy):
                sandbox.close()
