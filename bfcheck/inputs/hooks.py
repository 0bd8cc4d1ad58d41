"""Loads and calls hooks, the user's Python functions that an audit file names.

An exception in a hook becomes an `InputError` that points at the line in the user's file.
"""

import os
import sys
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bfcheck.base.disk import is_full
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.paths import tidy
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.copying import copied_path
from bfcheck.inputs.reads import is_users_own


class Hook:
    """One of the user's functions, with the file and line that error messages should cite."""

    def __init__(self, hooks: "Hooks", path: Path, name: str, function: Callable[..., Any]) -> None:
        self.name = name
        self.function = function
        self.file = hooks.shown(path)
        self.line: int | None = getattr(getattr(function, "__code__", None), "co_firstlineno", None)
        self._hooks = hooks

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except (Exception, SystemExit) as error:
            if is_full(error):  # That says nothing about this data set.
                raise
            raise self._hooks.explain(error, f"`{self.name}`", self.file, self.line) from None

    def error(self, why: str, fix: str) -> InputError:
        """Returns an error about this hook's result, located at the function's first line."""
        return InputError(f"`{self.name}` {why}", self.file, self.line, fix)


class Hooks:
    """Loads the hooks of one audit from `folder`, where its files are on this machine."""

    def __init__(self, audit: Audit, scripts: Mapping[str, bytes], folder: Path) -> None:
        """`scripts` are the audit's, and any further files that its hooks were seen to read."""
        self.folder = folder
        self._audit = audit
        self._paths = {self._path(name): name for name in scripts}
        self._modules: dict[Path, types.ModuleType] = {}

    def _path(self, name: str) -> Path:
        is_copy = self.folder != self._audit.folder
        return tidy(copied_path(self.folder, name) if is_copy else self.folder / name)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Makes the audit's folder the working directory for the duration of the block.

        Afterwards the user's modules are unloaded, so that another audit with a module of the same
        name gets its own.
        """
        search_path, modules, origin = list(sys.path), set(sys.modules), Path.cwd()
        os.chdir(self.folder)
        try:
            yield
        finally:
            for name in set(sys.modules) - modules:
                attributes = getattr(sys.modules[name], "__dict__", {})
                file = attributes.get("__file__") or ""
                is_namespace = not file and "__path__" in attributes and "." not in name
                if is_namespace or (file.endswith(".py") and is_users_own(file, self.folder)):
                    del sys.modules[name]
            sys.path_importer_cache.clear()
            sys.path[:] = search_path
            os.chdir(origin)

    def load(self, reference: str) -> Hook:
        """Returns the hook that a reference of the form `file.py:function` names."""
        file, _, name = reference.rpartition(":")
        path = self._path(self._audit.hook_files[file])
        if path not in self._modules:
            self._modules[path] = self._execute(path)
        functions = {key: each for key, each in vars(self._modules[path]).items() if callable(each)}
        if name not in functions:
            fix = suggest(name, functions) or "Define it, or correct the audit file."
            raise InputError(f"there is no function `{name}`", self.shown(path), fix=fix)
        return Hook(self, path, name, functions[name])

    def _execute(self, path: Path) -> types.ModuleType:
        """Runs a Python file and returns it as a module."""
        # The module gets a name of ours, so that a file called `random.py` shadows nothing.
        module = types.ModuleType(f"bfcheck_hook_{len(self._modules)}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        sys.path.insert(0, str(path.parent))
        try:
            exec(compile(self._audit.scripts[self._paths[path]], path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise self.explain(error, "loading this file", self.shown(path), None) from None
        return module

    def shown(self, path: Path) -> str:
        """Returns a path as the user would type it, for use in messages."""
        return str(tidy(Path(self._audit.file).parent / self._paths[path]))

    def explain(self, error: BaseException, what: str, file: str, line: int | None) -> InputError:
        """Returns an exception as an `InputError` at the innermost line of the user's code.

        `file` and `line` are used if the traceback passes through none of the user's files.
        """
        frames = [
            (each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)
        ]
        if isinstance(error, SyntaxError):
            frames.append((error.filename or "", error.lineno))
        own = [(name, number) for name, number in frames if Path(name) in self._paths]
        if own:
            file, line = self.shown(Path(own[-1][0])), own[-1][1]
        fix = "Correct the hook. docs/spec.md says what each hook gets and returns."
        if isinstance(error, FileNotFoundError):
            fix = "Hooks run in the audit file's folder; give paths from there."
        if isinstance(error, SystemExit):
            return InputError(f"{what} called sys.exit({error.code!r})", file, line, fix)
        message = error.msg if isinstance(error, SyntaxError) else error
        return InputError(f"{what} raised {type(error).__name__}: {message}", file, line, fix)
