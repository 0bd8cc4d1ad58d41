"""Runs one model's measurements step by step on a worker, within its budget of time.

A step that is still running when the time is up is stopped. What came before it is kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FatalInputError, InputError
from bfcheck.base.text import listed
from bfcheck.inputs.audit import Candidate
from bfcheck.linting.linted_model import LikelihoodMeasurement, PriorMeasurement
from bfcheck.linting.measurements import prior_mass
from bfcheck.linting.measurements.likelihood_mass import add_traced_mass, add_untraced_mass
from bfcheck.linting.measurements.stand_ins import measure_by_stand_ins
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce, working_time
from bfcheck.parallel.pool import Failed
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.simulate.seeds import fit_seed
from bfcheck.simulate.workers import PlainWorkers
from bfcheck.stan.factors.factor import Role

SECONDS = 25.0
"""The time for each model, unless its `sampler.timeout` is longer."""
_LIKELIHOOD_SHARE = 1 / 3
"""What each of the likelihood's steps may take of it."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Measuring:
    doing: str
    seconds: float
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def _timed(_: object, step: _Measuring) -> tuple[Any, float]:
    announce(step.doing, step.seconds)
    started = working_time()
    return step.function(*step.arguments), working_time() - started


class Budget:
    """`models` are the programs of those `given`, on the engine that is to measure them."""

    def __init__(
        self, workers: PlainWorkers, given: Sequence[Candidate], models: list[StanModel]
    ) -> None:
        self._workers, self._given, self._models = workers.local, given, models
        self._whole = [max(each.sampler.timeout or 0, SECONDS) for each in given]
        self._left = list(self._whole)

    def likelihoods(self, data: list[Data]) -> list[LikelihoodMeasurement]:
        tasks = {at: (model, data[at]) for at, model in enumerate(self._models)}
        first = self._run("likelihoods", measure_by_stand_ins, tasks, _LIKELIHOOD_SHARE)
        found = [
            LikelihoodMeasurement(obstacle=self._why(at, each))
            if isinstance(each, Exception)
            else each
            for at, each in first.items()
        ]
        traced = {at: (*tasks[at], each) for at, each in enumerate(found) if each.counts != {}}
        for at, each in self._run(
            "likelihoods", add_traced_mass, traced, _LIKELIHOOD_SHARE
        ).items():
            if not isinstance(each, Exception):
                found[at] = each
            elif _ran_out(each):
                found[at] = replace(found[at], obstacle=self._why(at, each), was_hurried=True)
        rest = {at: (*tasks[at], x, list(found)) for at, x in enumerate(found) if x.is_open}
        for at, each in self._run(
            "likelihoods", add_untraced_mass, rest, _LIKELIHOOD_SHARE
        ).items():
            if isinstance(each, Exception):
                each = replace(found[at], obstacle=self._why(at, each))
            found[at] = each
        return [each.without_unproved_guess() for each in found]

    def priors(self, data: list[Data], guesses: list[Role], seed: int) -> list[PriorMeasurement]:
        found, more = [], {}
        tasks = {at: (model, guesses[at], data[at]) for at, model in enumerate(self._models)}
        for at, each in self._run("priors", prior_mass.inspect_prior, tasks).items():
            model = self._models[at]
            is_bad_input = isinstance(each, FatalInputError) or model.prior_only is not None
            if (
                isinstance(each, InputError)
                and is_bad_input
                and model.engine == self._given[at].program.engine
            ):
                raise each
            if isinstance(each, Exception):
                found.append(
                    PriorMeasurement(was_separated=False, obstacle=f"{self._why(at, each)}.")
                )
                continue
            found.append(each[0])
            if each[1]:
                more[at] = (model, *each, fit_seed(seed, self._given[at].name, "prior"))
        for at, mass in self._run("priors", prior_mass.sample_prior, more).items():
            found[at] = (
                replace(found[at], obstacle=f"{self._why(at, mass)}.", did_not_settle=True)
                if isinstance(mass, Exception)
                else mass
            )
        return found

    def _run(
        self,
        subject: str,
        function: Callable[..., Result],
        tasks: dict[int, tuple[Any, ...]],
        share: float = 1,
    ) -> dict[int, Result | Failed]:
        """Calls the function with each model's arguments. Returns the outcomes by model."""
        names, indices = [each.name for each in self._given], list(tasks)
        steps = [
            _Measuring(
                f"linting {names[at]}",
                max(0.1, min(self._left[at], share * self._whole[at])),
                function,
                arguments,
            )
            for at, arguments in tasks.items()
        ]
        outcomes: dict[int, Result | Failed] = {}
        waiting = f"Still measuring the {subject}"
        with self._workers.progress.reminders(
            lambda: f"{waiting} of {listed([names[at] for at in tasks if at not in outcomes])}"
        ):
            for position, outcome in self._workers.unordered(_timed, steps):
                at = indices[position]
                if isinstance(outcome, Exception):
                    outcomes[at] = outcome
                    if _ran_out(outcome):
                        self._left[at] -= steps[position].seconds
                else:
                    outcomes[at] = outcome[0]
                    self._left[at] -= outcome[1]
        return dict(sorted(outcomes.items()))

    def _why(self, at: int, failure: Exception) -> str:
        if _ran_out(failure):
            return (
                f"it ran out of time. Lint has {self._whole[at]:g} s for each model, or "
                "`sampler.timeout` if that is longer"
            )
        return failure.why if isinstance(failure, InputError) else str(failure)


def _ran_out(failure: Exception) -> bool:
    return isinstance(failure, WorkerDied) and failure.was_stopped and failure.is_late
