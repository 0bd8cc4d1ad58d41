"""Fills a run's journal with simulations, and sees to it that all come from the same inputs."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from bfcheck.base import cache
from bfcheck.base.disk import file_hash, sha256, writing
from bfcheck.base.errors import InputError
from bfcheck.base.text import counted, listed
from bfcheck.inputs.companions import is_script
from bfcheck.parallel.progress import Advance
from bfcheck.records.simulation import Simulation
from bfcheck.store.journal import Journal
from bfcheck.store.watch import Watch
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.audit.simulation import (
    SimulationContext,
    run_simulations,
    simulation_context,
    with_witness,
)
from bfcheck.workflows.audit.verifying import FEWEST, Recomputation, compare, telling_order

_ON_TRUST = "Taken on trust: "
_QUICK_SECONDS, _THOROUGH_SECONDS = 0.5, 15
"""How long to check stored simulations beyond the first few, without and with a changed file."""
_MOST_RESTARTS = 8
_PRUNE_EVERY = 10_000


class Keeper:
    """Computes and stores simulations. `notes` says what it could not verify."""

    def __init__(self, prepared: Preparation, journal: Journal) -> None:
        self.notes: list[str] = []
        self._prepared = prepared
        self._journal = journal
        self._plan = prepared.workers.plan
        self._progress = prepared.workers.progress
        self._watch: Watch | None = None
        if self._plan.audit.runs_user_code:
            self._watch = Watch(self._plan.audit.folder, self._plan.scripts, prepared.inputs)
        self._restarts = 0
        self._has_computed = False

    @cached_property
    def context(self) -> SimulationContext:
        return simulation_context(self._prepared)

    @cached_property
    def _full_context(self) -> SimulationContext:
        return with_witness(self.context, self._prepared)

    def stored_still_hold(self) -> bool:
        """Computes some of the stored simulations again, and returns whether they agree."""
        if not self._watch or not (stored := len(self._journal.completed())):
            return True
        newer, name = self._watch.changed_after(self._journal.path), self._plan.name
        found = self._compare(
            telling_order(self._journal), _THOROUGH_SECONDS if newer else _QUICK_SECONDS
        )
        if found.changed:
            self._progress.say(
                f"{name}: simulation {found.changed[0] + 1} now comes out otherwise than it was "
                "stored, so something that your code uses has changed. All are computed afresh."
            )
            return False
        if found.unrepeatable is not None:
            self._take_on_trust(found, "the simulations stored by an earlier run", newer)
        else:
            advice = f" {_advice(newer)}" if newer and found.checked < stored else ""
            self._progress.say(
                f"{name}: {found.checked:,} of {counted(stored, 'stored simulation')} were "
                f"computed again, and agree.{advice}"
            )
        return True

    def compute(self, indices: Sequence[int], size: int) -> None:
        """Computes and stores these of the first `size` simulations."""
        waiting, self._has_computed = dict.fromkeys(indices), True
        while waiting:
            self._refuse_edited_inputs()
            context = self._full_context
            with self._progress.bar(self._plan.name, size, size - len(waiting)) as advance:
                changed = self._store_until_a_change(context, waiting, advance)
            if changed:
                self._verify_after(changed)

    def _store_until_a_change(
        self, context: SimulationContext, waiting: dict[int, None], advance: Advance
    ) -> list[str]:
        """Stores a simulation only once no file is seen to have changed while it ran."""
        finished: list[Simulation] = []
        with closing(run_simulations(self._prepared.workers, context, list(waiting))) as arriving:
            for simulation in arriving:
                finished.append(simulation)
                if self._watch and not self._watch.is_due and len(finished) < len(waiting):
                    continue
                if changed := self._changes():
                    return changed
                for each in finished:
                    self._store(each)
                    del waiting[each.index]
                advance(len(finished))
                finished.clear()
        return []

    def _changes(self) -> list[str]:
        changed = self._watch.changes() if self._watch else []
        if self._restarts < _MOST_RESTARTS:
            return changed
        note = (
            f"{_ON_TRUST}that the changes to files near the audit during the run had no effect. "
            "They were too many to check. Name any file that your code reads under `files`."
        )
        if changed:
            self._note(note)
        return [name for name in changed if name in self._prepared.inputs]

    def _store(self, simulation: Simulation) -> None:
        with writing(self._journal.path):
            self._journal.append(simulation)
        if simulation.index % _PRUNE_EVERY == _PRUNE_EVERY - 1:
            cache.prune()

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _is_edited(self, name: str) -> bool:
        return file_hash(self._plan.audit.folder / name) != sha256(self._plan.scripts[name])

    def _refuse_edited_inputs(self) -> None:
        for name in sorted(self._prepared.inputs):
            if self._is_edited(name):
                raise InputError(
                    f"{name} changed during the run, so the run was stopped. Nothing "
                    "computed since was stored.",
                    self._plan.audit.file,
                    fix="Run the same command again. If your own code writes this file, "
                    "delete it first.",
                )

    def _verify_after(self, changed: list[str]) -> None:
        """Goes on only if the stored simulations are those that the files now give."""
        assert self._watch
        self._refuse_edited_inputs()
        # Hooks and networks may hold what they read of a file in between, so they are loaded anew.
        self._prepared = replace(self._prepared, workers=self._prepared.workers.reloaded())
        for name in ("context", "_full_context"):
            vars(self).pop(name, None)
        found = self._compare(telling_order(self._journal), _THOROUGH_SECONDS)
        if found.changed:
            raise InputError(
                f"{listed(changed)} changed during the run, and simulation {found.changed[0] + 1} "
                "now comes out otherwise, so the run was stopped. Nothing computed since was "
                "stored.",
                self._plan.audit.file,
                fix="Run the same command again.",
            )
        if found.unrepeatable is not None and not self.notes:
            self._take_on_trust(found, "that all simulations had the same inputs", changed)
        for name in changed:
            if name in self._plan.scripts and not is_script(name) and self._is_edited(name):
                self._note(
                    f"{_ON_TRUST}that {name}, which changed during the run, is an output. If your "
                    "code reads it, name it under `files` and run again."
                )
        self._watch.count_as_harmless(changed)
        self._restarts += 1

    def refuse_a_mixture(self) -> None:
        """Checks at the end that nothing has changed that no watched file shows."""
        varies = self._prepared.workers.pool.is_remote and self._plan.draws_by_nuts
        stored = self._journal.completed()
        if not (self._watch and self._has_computed and stored) or varies:
            return
        spread = np.linspace(0, len(stored) - 1, FEWEST - 3).astype(int)
        found = self._compare(list(dict.fromkeys([*stored[:2], *(stored[at] for at in spread)])))
        # Code that is random only now and then can give one such result, but hardly more.
        if len(found.changed) > 1:
            self._journal.set_aside()
            raise InputError(
                f"simulations {listed([index + 1 for index in found.changed])} now come out "
                "otherwise than earlier in this run, so something that your code uses changed "
                "meanwhile",
                self._plan.audit.file,
                fix="Run the same command again. If your code draws random numbers, give it a "
                "seed.",
            )
        if found.changed:
            self.notes.append(
                f"{_ON_TRUST}that all simulations had the same inputs, although simulation "
                f"{found.changed[0] + 1} came out otherwise when it was computed again."
            )

    def _compare(self, order: Sequence[int], seconds: float = 0) -> Recomputation:
        compute = partial(run_simulations, self._prepared.workers, self.context)
        with self._progress.reminders(lambda: f"{self._plan.name}: checking stored simulations"):
            return compare(compute, self._journal, order, seconds)

    def _take_on_trust(self, found: Recomputation, what: str, changed: list[str]) -> None:
        assert found.unrepeatable is not None
        self.notes.append(
            f"{_ON_TRUST}{what}. Your code does not repeat itself (simulation "
            f"{found.unrepeatable + 1} gave two results), so only a large change in what it "
            f"computes would have been noticed. A seed in it mends that. {_advice(changed)}".strip()
        )


def _advice(changed: list[str]) -> str:
    if not changed:
        return ""
    them = "them" if changed[1:] else "it"
    advice = f"If your code reads {them}, name {them} under `files`."
    return f"{listed(changed, 3)} changed meanwhile. {advice}"
