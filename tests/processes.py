"""Real processes for tests: a running bfcheck, Ctrl-C, private file systems and a cluster."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

import psutil

from bfcheck.parallel.processes import family
from tests.helpers import BFCHECK

_PRESS_ON_WINDOWS = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def start(project, *options, audit="audit.yaml", **popen):
    """Starts `bfcheck run` as at a terminal of its own, where it can be sent Ctrl-C."""
    if os.name == "nt":
        import ctypes

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        terminal = {"creationflags": subprocess.CREATE_NO_WINDOW}
    else:
        # Tests that run as a background job would pass on an ignored SIGINT.
        terminal = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    return subprocess.Popen(
        [*BFCHECK, "run", audit, "--out", "run", "--format", "json", *map(str, options)],
        cwd=project.folder,
        encoding="utf-8",
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | terminal | popen,
    )


def press_ctrl_c(process):
    if os.name == "nt":
        subprocess.run([sys.executable, "-c", _PRESS_ON_WINDOWS, str(process.pid)], check=True)
    else:
        process.send_signal(signal.SIGINT)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored_count(project):
    return sum(path.read_bytes().count(b"\n") for path in project.folder.glob("run/simulations-*"))


def have_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(has_ended, processes))


def with_own_disk(folder, size="1m", then="true"):
    """Words to put before a command, which then alone sees an empty small disk at `folder`."""
    script = f'mount -t tmpfs -o size={size} none "$0" && {then} && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]


@cache
def can_mount():
    attempt = [*with_own_disk("/mnt"), "true"]
    return shutil.which("unshare") and not subprocess.run(attempt, capture_output=True).returncode


@contextmanager
def running_cluster(tmp_path_factory):
    """Gives a scheduler's address, and a way to add workers that have folders of their own."""
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"

    def stop(process):
        for each in family(process.pid):
            with suppress(psutil.Error):
                each.kill()
        process.wait()

    def launch(*arguments, prefix=(), **environment):
        folder = tmp_path_factory.mktemp("node")
        process = subprocess.Popen(
            [*prefix, sys.executable, "-m", "dask", *arguments, *loopback],
            cwd=folder,
            env=os.environ | {"BFCHECK_CACHE_DIR": str(folder)} | environment,
            stderr=subprocess.DEVNULL,
        )
        stack.callback(stop, process)
        return process

    def add_worker(**options):
        return launch("worker", address, "--nthreads", "2", "--no-nanny", **options)

    with ExitStack() as stack:
        launch("scheduler", "--port", str(port))
        yield address, add_worker
