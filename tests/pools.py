"""A pool that works in the test's own process, for tests that are not about processes."""

import os
import pickle
import sys
import warnings
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from bfcheck.base.errors import FitError, InputError
from bfcheck.parallel import heartbeat
from bfcheck.parallel.pool import Pool


def _sent(value):
    return pickle.loads(pickle.dumps(value))


def _are_same(these, those):
    return those is not None and list(map(id, these)) == list(map(id, those))


class InProcessPool(Pool):
    """Does what one worker would, on pickled copies. It stops no hang and survives no crash."""

    def __init__(self):
        super().__init__(workers=1)
        self._opened = ExitStack()
        self._setup = self._session = self._shared = self._shared_copy = None
        self._place = Path.cwd(), list(sys.path)

    def __exit__(self, *_):
        self.close_session()

    def warm(self, module):
        pass

    def close_session(self):
        """Unloads the last audit's hooks and the modules that they imported."""
        with self._as_worker():
            self._opened.close()
        self._setup = self._session = self._shared = self._shared_copy = None

    def unordered(self, open_session, subject, function, items, shared=()):
        return self._outcomes((open_session, subject, False), shared, function, items)

    def _outcomes(self, setup, shared, function, items):
        function = _sent(function)
        for position, item in enumerate(items):
            with self._as_worker():
                self._receive(setup, shared)
                heartbeat.channel.step = None
                try:
                    outcome = function(self._session, *self._shared_copy, _sent(item))
                except (InputError, FitError) as error:
                    outcome = error
            yield position, _sent(outcome)

    def _receive(self, setup, shared):
        """As on a worker, a session and shared values last until other objects are sent."""
        if not _are_same(setup, self._setup):
            self._opened.close()
            self._setup = None
            open_session, *arguments = _sent(setup)
            self._session = self._opened.enter_context(open_session(*arguments))
            self._setup = setup
        if not _are_same(shared, self._shared):
            self._shared, self._shared_copy = shared, _sent(shared)

    @contextmanager
    def _as_worker(self):
        """Keeps the worker's folder, import path, output and warnings apart from the test's."""
        folder, path, writes_none = Path.cwd(), sys.path, sys.dont_write_bytecode
        os.chdir(self._place[0])
        sys.path, sys.dont_write_bytecode = self._place[1], True
        try:
            with (
                redirect_stdout(StringIO()),
                redirect_stderr(StringIO()),
                warnings.catch_warnings(action="ignore"),
            ):
                yield
        finally:
            self._place = Path.cwd(), sys.path
            os.chdir(folder)
            sys.path, sys.dont_write_bytecode = path, writes_none


class InProcessSandboxes(InProcessPool):
    """The same for the readers of data, which start a child process without a pool."""

    def run(self, setup, shared, function, items):
        setup, shared = (pickle.loads(each.content) for each in (setup, shared))
        return [outcome for _, outcome in self._outcomes(setup, shared, function, items)]

    def close(self):
        self.close_session()
