"""How much memory one child process may use, together with the programs that it starts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_LEAST_BYTES = 2 * 2**30
_CGROUPS = Path("/sys/fs/cgroup")


def limit_for_each(children: int) -> int:
    half = _available() // 2
    return max(half // children, min(_LEAST_BYTES, half))


@cache
def _available() -> int:
    return min([psutil.virtual_memory().total, *_cgroup_limits()])


def _cgroup_limits() -> Iterator[int]:
    """Yields the limits that Linux sets for a container or a cluster's job.

    dask reads only the top group's, but SLURM and systemd set theirs further down.
    """
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                group = Path(name.lstrip("/"))
                file = "memory.limit_in_bytes" if controllers else "memory.max"
                for level in (group, *group.parents):
                    with suppress(OSError, ValueError):
                        yield int((_CGROUPS / controllers / level / file).read_text())
