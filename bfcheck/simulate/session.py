"""A plan opened for work in one process, with its hooks and its simulator loaded."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property

import numpy as np

from bfcheck.base.disk import temporary_folder
from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import DEFAULT_TIMEOUT
from bfcheck.inputs.copying import copy_folder
from bfcheck.inputs.hooks import Hook, Hooks
from bfcheck.parallel.heartbeat import interlude
from bfcheck.simulate.base import Simulator
from bfcheck.simulate.derived import DerivedSimulator, RedrawnSimulator
from bfcheck.simulate.function import FunctionSimulator
from bfcheck.simulate.mixture import Mixture
from bfcheck.simulate.observe import ObserveSimulator
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.stan import StanSimulator


class Session:
    """Every function that `Workers` run gets one of these as its first argument."""

    def __init__(self, plan: Plan, hooks: Hooks) -> None:
        self.plan = plan
        self.reads: set[str] = set()
        """The user's files that hooks have opened during dry runs in this process."""
        self._hooks = hooks
        self._loaded: dict[str, Hook] = {}

    @staticmethod
    @contextmanager
    def open(plan: Plan, is_remote: bool = False) -> Iterator["Session"]:
        """Works in the audit's folder, or on a remote worker in a copy of its scripts."""
        with ExitStack() as stack:
            folder = plan.audit.folder
            if is_remote:
                folder = copy_folder(folder, plan.scripts, stack.enter_context(temporary_folder()))
            hooks = Hooks(plan.audit, plan.scripts, folder)
            stack.enter_context(hooks.active())
            yield Session(plan, hooks)

    def hook(self, reference: str) -> Hook:
        """Returns the user's function that `file.py:function` names."""
        if reference not in self._loaded:
            # Imports can take longer than a tight limit on each call allows.
            with interlude(f"loading {reference}", max(self.plan.timeout, DEFAULT_TIMEOUT)):
                self._loaded[reference] = self._hooks.load(reference)
        return self._loaded[reference]

    @cached_property
    def simulator(self) -> Simulator:
        plan = self.plan
        if not plan.derivation:
            return self._own_simulator()
        derived = DerivedSimulator(plan, plan.derivation)
        if plan.audit.spec.simulator:
            return RedrawnSimulator(self._own_simulator(), derived)
        return derived

    def _own_simulator(self) -> Simulator:
        spec = self.plan.audit.spec.simulator
        if spec is None:
            fix = "Add `simulator: file.py:function`. One is derived only from Stan programs."
            raise InputError("this audit has no simulator", self.plan.audit.file, fix=fix)
        if spec.function:
            return FunctionSimulator(self.plan, self.hook(spec.function))
        if spec.observe:
            return ObserveSimulator(self.plan, self.hook(spec.observe))
        return StanSimulator(self.plan)

    def mixture(self, rng: np.random.Generator, priors: Sequence[float] = ()) -> Mixture:
        """Returns a source of data sets. Without `priors`, the caller names the model of each."""
        accept = self.plan.audit.spec.accept
        return Mixture(
            self.plan, self.simulator, self.hook(accept) if accept else None, priors, rng
        )
