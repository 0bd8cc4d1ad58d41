"""A clock for time limits, which stands still while the process is suspended or asleep."""

import threading
import time
from functools import cache

_TICK_SECONDS = 0.25
_LONGEST_GAP = 1.0
"""A longer gap between two ticks means that the process was not running."""
_LAP_SECONDS = 0.5
"""Even on a busy machine, a process that wants a processor gets one within this time."""


class _Clock:
    def __init__(self) -> None:
        self._last_tick = (0.0, time.monotonic())
        threading.Thread(target=self._tick, daemon=True).start()

    def read(self) -> tuple[float, float]:
        """Returns the seconds awake, and the system's time at which that was read."""
        (awake, then), now = self._last_tick, time.monotonic()
        return awake + min(now - then, _LONGEST_GAP), now

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self._last_tick = self.read()


_clock = cache(_Clock)


def awake_time() -> float:
    """Returns seconds since an arbitrary moment, leaving out those spent suspended."""
    return _clock().read()[0]


class Stopwatch:
    """Times a process without its waits for a processor, so that other work uses up no limit."""

    def __init__(self, cpu_seconds: float) -> None:
        self._seconds, self._lap_start = 0.0, (awake_time(), cpu_seconds)

    def read(self, cpu_seconds: float) -> float:
        """A lap in which it computed nothing counts in full, since it sleeps or hangs."""
        now, (then, cpu_then) = awake_time(), self._lap_start
        if now - then >= _LAP_SECONDS:
            used = cpu_seconds - cpu_then
            self._seconds += min(used, now - then) if used > 0 else now - then
            self._lap_start = now, cpu_seconds
        return self._seconds
