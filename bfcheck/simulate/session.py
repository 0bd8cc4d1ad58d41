"""An audit opened for work in one process, with its hooks and its simulator loaded."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property

import numpy as np

from bfcheck.base.disk import temporary_folder
from bfcheck.base.errors import InputError, suggest
from bfcheck.inputs.audit import DEFAULT_TIMEOUT, Audit
from bfcheck.inputs.copying import copy_folder
from bfcheck.inputs.hooks import Hook, Hooks
from bfcheck.parallel.heartbeat import announce, interlude
from bfcheck.simulate.base import Simulator
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.function import FunctionSimulator
from bfcheck.simulate.mixture import Mixture
from bfcheck.simulate.observe import ObserveSimulator
from bfcheck.simulate.redrawn import RedrawnSimulator
from bfcheck.simulate.stan import StanSimulator


class Session:
    """Every function that runs on a worker gets one of these as its first argument."""

    def __init__(self, audit: Audit, hooks: Hooks) -> None:
        self.audit = audit
        self.reads: set[str] = set()
        """The user's files that hooks have opened during dry runs in this process."""
        self._hooks = hooks
        self._loaded: dict[str, Hook] = {}

    @staticmethod
    @contextmanager
    def open(audit: Audit, is_remote: bool = False) -> Iterator["Session"]:
        """Works in the audit's folder, or on a remote worker in a copy of its scripts."""
        with ExitStack() as stack:
            folder = audit.folder
            if is_remote:
                folder = copy_folder(audit, stack.enter_context(temporary_folder()))
            hooks = Hooks(audit, folder)
            stack.enter_context(hooks.active())
            yield Session(audit, hooks)

    def hook(self, reference: str) -> Hook:
        """Returns the user's function that `file.py:function` names."""
        if reference not in self._loaded:
            # Imports can take longer than a tight limit on each call allows.
            with interlude(f"loading {reference}", max(self.audit.timeout, DEFAULT_TIMEOUT)):
                self._loaded[reference] = self._hooks.load(reference)
        return self._loaded[reference]

    def check_models(self) -> None:
        """Raises `InputError` for a program that does not compile, or a stray starting value."""
        audit = self.audit
        announce("checking the programs", DEFAULT_TIMEOUT)
        for model in audit.all_programs:
            model.check()
        parameters = {name for model in audit.stan_models for name in model.parameters}
        for candidate in audit.models:
            for start in candidate.sampler.init if isinstance(candidate.sampler.init, list) else []:
                for name in sorted(set(start) - parameters):
                    why = f"`sampler.init` gives `{name}`, which is no model's parameter"
                    raise InputError(why, audit.file, fix=suggest(name, parameters) or "Remove it.")

    @cached_property
    def simulator(self) -> Simulator:
        audit = self.audit
        if not audit.derivation:
            return self._own_simulator()
        derived = DerivedSimulator(audit, audit.derivation)
        if audit.spec.simulator:
            return RedrawnSimulator(audit, self._own_simulator(), derived)
        return derived

    def _own_simulator(self) -> Simulator:
        spec = self.audit.spec.simulator
        if spec is None:
            fix = "Add `simulator: file.py:function`. One is derived only from Stan programs."
            raise InputError("this audit has no simulator", self.audit.file, fix=fix)
        if spec.function:
            return FunctionSimulator(self.audit, self.hook(spec.function))
        if spec.observe:
            return ObserveSimulator(self.audit, self.hook(spec.observe))
        return StanSimulator(self.audit)

    def mixture(self, rng: np.random.Generator, priors: Sequence[float] = ()) -> Mixture:
        """Returns a source of data sets. Without `priors`, the caller names the model of each."""
        accept = self.audit.spec.accept
        return Mixture(
            self.audit, self.simulator, self.hook(accept) if accept else None, priors, rng
        )
