"""An audit opened for work in this process: its hooks, its simulator and its engine."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck import heartbeat
from bfcheck.engines import get_engine
from bfcheck.engines.base import BoundModel, Engine
from bfcheck.errors import InputError
from bfcheck.simulate.base import Simulator
from bfcheck.simulate.function import FunctionSimulator
from bfcheck.simulate.mixture import Mixture
from bfcheck.simulate.observe import ObserveSimulator
from bfcheck.simulate.stan import StanSimulator
from bfcheck.source.program import Program
from bfcheck.spec.audit import DEFAULT_TIMEOUT, Audit
from bfcheck.spec.hooks import Hook, Hooks

_COMPILING_SECONDS = 3600


class Session:
    def __init__(self, audit: Audit, hooks: Hooks) -> None:
        self.audit = audit
        self.timeout = max(model.timeout for model in audit.models)
        self.reads: set[str] = set()
        self._hooks = hooks
        self._loaded: dict[str, Hook] = {}
        self._built: set[Program] = set()

    @staticmethod
    @contextmanager
    def open(audit: Audit, is_remote: bool = False) -> Iterator["Session"]:
        """On a remote worker the audit's scripts are laid out again in a temporary folder."""
        with ExitStack() as stack:
            folder = audit.folder
            if is_remote:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), *folder.parts[1:])
                folder.mkdir(parents=True, exist_ok=True)
                for name, content in audit.scripts.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
                    (folder / name).chmod(0o700)
            hooks = Hooks(audit, folder)
            stack.enter_context(hooks.active())
            yield Session(audit, hooks)

    def hook(self, reference: str) -> Hook:
        if reference not in self._loaded:
            # Imports can take longer than a tight limit on each call allows.
            with heartbeat.interlude(f"loading {reference}", max(self.timeout, DEFAULT_TIMEOUT)):
                self._loaded[reference] = self._hooks.load(reference)
        return self._loaded[reference]

    @cached_property
    def engine(self) -> Engine:
        with heartbeat.interlude("loading the engine", DEFAULT_TIMEOUT):
            return get_engine(self.audit.spec.engine)

    def bind(
        self,
        program: Program,
        data: Mapping[str, Any],
        seed: int,
        doing: str,
        seconds: float | None = None,
    ) -> BoundModel:
        """Starts the clock for whatever is done with the model next."""
        if program not in self._built:
            with heartbeat.interlude(f"compiling {program.file}", _COMPILING_SECONDS):
                self.engine.build(program)
            self._built.add(program)
        heartbeat.announce(doing, seconds or self.timeout)
        return self.engine.bind(program, data, seed)

    @cached_property
    def simulator(self) -> Simulator:
        spec = self.audit.spec.simulator
        if spec is None:
            fix = "Add `simulator: file.py:function`. Only `bf` and `lint` work without one."
            raise InputError("this audit has no simulator", self.audit.file, fix=fix)
        if spec.function:
            return FunctionSimulator(self.audit, self.hook(spec.function))
        if spec.observe:
            return ObserveSimulator(self.audit, self.hook(spec.observe), self.bind)
        return StanSimulator(self.audit, self.bind)

    def mixture(self, rng: np.random.Generator, priors: Sequence[float] = ()) -> Mixture:
        """Without `priors`, the caller names the model of each draw."""
        accept = self.audit.spec.accept
        return Mixture(
            self.audit, self.simulator, self.hook(accept) if accept else None, priors, rng
        )
