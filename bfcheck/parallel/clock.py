"""A clock for time limits, which stands still while the process is suspended or asleep."""

import threading
import time
from functools import cache

_TICK_SECONDS = 0.25
_LONGEST_GAP = 1.0
"""A longer gap between two ticks means that the process was not running."""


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
