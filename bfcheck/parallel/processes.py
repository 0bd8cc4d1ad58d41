"""Starting and ending a child process with all that it starts, which each system does its way."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import psutil

_WINDOWS_CRASH = 0xC0000000
"""Exit codes from here on are those of a crash."""

APART: dict[str, Any] = {"start_new_session": True}
"""Options of `Popen` with which Ctrl-C goes to bfcheck alone, which then stops its children."""
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


def family(leader: int) -> list[psutil.Process]:
    """Returns a process and all its descendants, or nothing if it has ended."""
    with suppress(psutil.Error):
        process = psutil.Process(leader)
        return [*process.children(recursive=True), process]
    return []


def kill_family(leader: int) -> None:
    """Kills a child and whatever it started, even if the child itself is gone."""
    if sys.platform == "win32":
        members = family(leader)
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        with suppress(psutil.Error):
            psutil.wait_procs(members, timeout=5)  # Until then, their files cannot be deleted.
    else:
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def lead_family() -> None:
    """Makes Windows end this process's descendants with it, and show no dialog on a crash."""
    if sys.platform == "win32":
        import ctypes

        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = handle
        job, this_process = handle(kernel.CreateJobObjectW(None, None)), handle(-1)
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only LimitFlags is set.
        extended_limits, limits = 9, (ctypes.c_uint32 * 36)()
        kill_on_job_close, die_on_unhandled_exception = 0x2000, 0x400
        limits[4] = kill_on_job_close | die_on_unhandled_exception
        kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, this_process)


def wait_for_end_of(parent: int) -> None:
    if sys.platform == "win32":
        # A virtual environment's launcher stands in between, so `getppid` would give that.
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.2)


def describe_end(code: int | None) -> str:
    if code and code < 0:
        return f"was killed by signal {-code}"
    if code and code >= _WINDOWS_CRASH:
        return f"crashed its process with the error 0x{code:X}"
    return f"ended its process with exit code {code}"
