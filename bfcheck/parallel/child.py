"""The process in which users' code and Stan run. See sandbox.py for its other end."""

import faulthandler
import gc
import importlib
import os
import pickle
import shutil
import sys
import threading
import traceback
from contextlib import ExitStack
from typing import Any

from bfcheck.base.disk import is_full
from bfcheck.base.errors import FitError, InputError
from bfcheck.parallel import heartbeat
from bfcheck.parallel.processes import kill_family, lead_family, wait_for_end_of


def main(parent: int, scratch: str, modules: list[str]) -> None:
    lead_family()
    gc.set_threshold(20_000)  # Imports make many objects and no garbage.
    for module in modules:
        importlib.import_module(module)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Hooks and Stan programs may print, or read, without touching the pipes.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    faulthandler.enable()
    sys.dont_write_bytecode = True
    threading.Thread(target=_exit_with_parent, args=(parent, scratch), daemon=True).start()

    def send(kind: str, content: Any) -> None:
        replies.write(pickle.dumps((kind, content)))
        replies.flush()

    heartbeat.channel.listener = lambda step: send("step", step)
    heartbeat.channel.watcher = lambda status: send("status", status)
    session, shared, opened = None, (), ExitStack()
    send("ready", None)
    try:
        while True:
            new_setup, new_shared, function, items = pickle.load(requests)
            if new_setup:
                opened.close()
                open_session, *arguments = pickle.loads(new_setup)
                session = opened.enter_context(open_session(*arguments))
            if new_shared:
                shared = pickle.loads(new_shared)
            for item in items:
                heartbeat.channel.step = None
                try:
                    send("result", function(session, *shared, item))
                except (InputError, FitError) as error:
                    send("result", error)
    except (EOFError, BrokenPipeError):
        pass
    except MemoryError:
        send("memory", None)
    except Exception as error:
        send("fatal", error if is_full(error) else _as_bug())
    _leave(scratch)


def _as_bug() -> RuntimeError:
    return RuntimeError(f"in a worker process:\n{traceback.format_exc()}")


def _exit_with_parent(parent: int, scratch: str) -> None:
    """Ends this process when its parent is gone. A parent that is killed cannot clean up."""
    wait_for_end_of(parent)
    _leave(scratch)


def _leave(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    kill_family(os.getpid())


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
