"""Connects to a dask cluster, which is either started in this process or exists already."""

import logging
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import CancelledError, Client, KilledWorker, LocalCluster
from distributed.comm.inproc import global_manager

from bfcheck.base.disk import is_full, temporary_folder
from bfcheck.base.errors import InputError
from bfcheck.parallel.clock import awake_time
from bfcheck.parallel.packages import EXACT_PACKAGES, installed
from bfcheck.parallel.progress import Progress

_OTHER_PACKAGES = ("scipy", "pydantic", "bridgestan", "distributed")
_SETTINGS: dict[str, Any] = {
    # A local worker is silent only while the machine sleeps, and should not be dropped for that.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.low-level-log-length": 0,
    "distributed.scheduler.dashboard.tasks.task-stream-length": 0,
}


@contextmanager
def _silenced() -> Iterator[None]:
    """Turns off dask's logs and tracebacks, since bfcheck reports what goes wrong itself."""
    loggers = [logging.getLogger(name) for name in ("distributed", "tornado", "asyncio")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        with (
            temporary_folder() as scratch,
            dask.config.set(_SETTINGS | {"temporary-directory": str(scratch)}),
            warnings.catch_warnings(),
        ):
            # Training data go as a task, not by `scatter`, so that they outlive a lost worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@contextmanager
def local_client(threads: int | None) -> Iterator[Any]:
    """Starts a cluster in this process. Only dask's two status pages listen, on loopback."""
    global_manager._ip = "127.0.0.1"  # Otherwise dask looks up the route to a public address.
    with (
        _silenced(),
        LocalCluster(
            n_workers=1,
            threads_per_worker=threads or CPU_COUNT,
            processes=False,
            memory_limit=0,
            silence_logs=logging.CRITICAL + 1,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def remote_client(address: str, patience: float, progress: Progress) -> Iterator[Any]:
    with _silenced():
        try:
            client = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            fix = "Give the address that `dask scheduler` printed, such as tcp://node1:8786."
            why = f"no dask scheduler answers at `{address}`: {error}"
            raise InputError(why, fix=fix) from None
        with client:
            wait_for_threads(client, patience, progress)
            _compare_versions(client, progress)
            yield client


def wait_for_threads(client: Any, patience: float, progress: Progress) -> int:
    """Returns the cluster's number of threads, waiting up to `patience` seconds for the first."""
    started = awake_time()
    if not (threads := sum(client.nthreads().values())):
        progress.say(f"The cluster has no workers. Waiting up to {patience:g} s for one.")
    while not threads:
        if awake_time() - started > patience:
            why = "the cluster has no workers. Finished work is kept."
            fix = "Start some and run the same command again, or raise `--wait`."
            raise InputError(why, fix=fix)
        time.sleep(0.5)
        threads = sum(client.nthreads().values())
    return threads


def _compare_versions(client: Any, progress: Progress) -> None:
    """Refuses workers with other versions. A task that a worker cannot import would kill it."""
    packages = [*EXACT_PACKAGES, *_OTHER_PACKAGES]
    for address, found in client.get_versions(packages=packages)["workers"].items():
        for package in packages:
            ours = installed(package)
            if ours and (theirs := found["packages"].get(package)) != ours:
                mismatch = (
                    f"the worker at {address} has {package} {theirs or 'missing'}; this machine "
                    f"has {ours}"
                )
                if package in EXACT_PACKAGES:
                    raise InputError(mismatch, fix="Install the same versions on every worker.")
                progress.say(f"Warning: {mismatch}.")


@contextmanager
def reporting_loss() -> Iterator[None]:
    try:
        yield
    except (KilledWorker, CancelledError, OSError) as error:
        if is_full(error):
            raise
        raise InputError(
            "the cluster lost its scheduler, or several workers in a row "
            f"({type(error).__name__}). Finished work is kept.",
            fix="Run the same command again to resume.",
        ) from None
