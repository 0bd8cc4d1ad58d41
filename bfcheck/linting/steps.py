"""Runs the models' measurements step by step on the workers. A step that fails ends only itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from bfcheck.base import work
from bfcheck.base.arrays import Data
from bfcheck.base.errors import FatalInputError, FitError, InputError, reason_for
from bfcheck.base.text import listed
from bfcheck.inputs.audit import Candidate, is_same
from bfcheck.linting.measured.engine import EngineMeasurement
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.measurements.engine_agreement import measure_engine
from bfcheck.linting.measurements.latent import Completed, completed
from bfcheck.linting.measurements.likelihood_mass import measure_likelihood
from bfcheck.linting.measurements.prior_mass import measure_prior
from bfcheck.linting.measurements.roles import Side, same_roles
from bfcheck.models.derived.points import posterior_points
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.pool import Failed
from bfcheck.simulate.seeds import fit_seed
from bfcheck.simulate.workers import PlainWorkers
from bfcheck.stan.engines import has_cmdstan
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.tracing.graph import Untraceable

WORK = 5_000_000
"""What one step may spend."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Step:
    doing: str
    cpu_seconds: float
    """It only stops a program that never ends."""
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


def _taken(_: object, step: _Step) -> Any:
    announce(step.doing, step.cpu_seconds)
    try:
        with work.budget(WORK):
            return step.function(*step.arguments)
    except work.OutOfWork as problem:
        raise FitError(str(problem)) from None
    except Untraceable as problem:
        raise FitError(problem.why) from None


class Steps:
    """`models` are the programs of those `given`, with their factorisations settled."""

    def __init__(
        self, workers: PlainWorkers, given: Sequence[Candidate], models: list[StanModel]
    ) -> None:
        self._workers, self._given, self.models = workers.local, given, models

    def posteriors(self, data: list[Data]) -> list[list[Data]]:
        """Returns some draws from each posterior, or none where it cannot be sampled."""
        tasks = self._for_each_model(data)
        found = self._run("posteriors", posterior_points, tasks).values()
        return [[] if isinstance(each, Exception) else each for each in found]

    def engines(self, data: list[Data], fitted: list[list[Data]]) -> list[EngineMeasurement]:
        tasks = self._for_each_model(data, fitted)
        found = [
            EngineMeasurement(obstacle=reason_for(each)) if isinstance(each, Exception) else each
            for each in self._run("densities", measure_engine, tasks).values()
        ]
        for at, each in enumerate(found):
            if each.needs_cmdstan and has_cmdstan():
                name = self._given[at].name
                self._workers.progress.say(f"Compiling {name} with CmdStan, to confirm its density")
                again = self._run("densities", measure_engine, {at: (*tasks[at], True)})[at]
                if isinstance(again, Exception):
                    again = replace(each, obstacle=reason_for(again), needs_cmdstan=False)
                found[at] = again
        self.models = [
            replace(model, trusts_embedded=False) if each.embedded_is_wrong else model
            for model, each in zip(self.models, found, strict=True)
        ]
        return found

    def complete(self, data: list[Data], fitted: list[list[Data]]) -> list[Completed]:
        """From here on, parameters that stand for observations are data."""
        tasks = self._for_each_model(data, fitted)
        found = [
            Completed(self.models[at], {}) if isinstance(each, Exception) else each
            for at, each in self._run("programs", completed, tasks).items()
        ]
        self.models = [
            new.model if new.values else old for new, old in zip(found, self.models, strict=True)
        ]
        return found

    def likelihoods(
        self, data: list[Data], fitted: list[list[Data]]
    ) -> list[LikelihoodMeasurement]:
        """A hypothesis changes only the prior, so the first model's proof may hold for it too."""
        tasks = self._for_each_model(data, fitted)
        made = {
            at: tasks.pop(at) for at, x in enumerate(self._given) if x.hypothesis and fitted[at]
        }
        found = self._run("likelihoods", measure_likelihood, tasks)
        first = found.get(0)
        if made and isinstance(first, LikelihoodMeasurement) and first.holds_everywhere:
            shared = {at for at in made if self._are_alike(at, data)}
            found |= dict.fromkeys(shared, first)
            made = {at: each for at, each in made.items() if at not in shared}
        found |= self._run("likelihoods", measure_likelihood, made)
        return [
            LikelihoodMeasurement(obstacle=reason_for(each))
            if isinstance(each, Exception)
            else each
            for _, each in sorted(found.items())
        ]

    def _are_alike(self, index: int, data: list[Data]) -> bool:
        """Whether this model has the first one's likelihood and data."""
        own, first = (
            [unparse(each.node) for each in self.models[at].factorisation.having("likelihood")]
            for at in (index, 0)
        )
        names = self.models[0].data_names
        return own == first and all(is_same(data[index].get(x), data[0].get(x)) for x in names)

    def priors(self, data: list[Data], guesses: list[Role], seed: int) -> list[PriorMeasurement]:
        seeds = [fit_seed(seed, each.name, "prior") for each in self._given]
        tasks = self._for_each_model(guesses, data, seeds)
        found = []
        for at, each in self._run("priors", measure_prior, tasks).items():
            has_switch = self.models[at].prior_only is not None
            if isinstance(each, FatalInputError) or (isinstance(each, InputError) and has_switch):
                raise each
            if isinstance(each, Exception):
                each = PriorMeasurement(was_separated=False, obstacle=f"{reason_for(each)}.")
            found.append(each)
        return found

    def with_roles(
        self,
        priors: list[PriorMeasurement],
        data: list[Data],
        guesses: list[Role],
        fitted: list[Data],
    ) -> list[PriorMeasurement]:
        """Adds which improper parameters act as in the first model, whose draws are `fitted`."""
        sides = list(map(Side, self.models, guesses, data, priors))
        tasks = {
            at: (sides[0], each, fitted)
            for at, each in enumerate(sides)
            if at and each.prior.improper and priors[0].improper
        }
        found = self._run("priors", same_roles, tasks)
        shown = {at: each for at, each in found.items() if not isinstance(each, Exception)}
        return [replace(x, same_role=shown.get(at, frozenset())) for at, x in enumerate(priors)]

    def _for_each_model(self, *arguments: Sequence[Any]) -> dict[int, tuple[Any, ...]]:
        return dict(enumerate(zip(self.models, *arguments, strict=True)))

    def _run(
        self, subject: str, function: Callable[..., Result], tasks: dict[int, tuple[Any, ...]]
    ) -> dict[int, Result | Failed]:
        """Calls the function with each model's arguments. Returns the outcomes by model."""
        names, indices = [each.name for each in self._given], list(tasks)
        steps = [
            _Step(f"linting {names[at]}", self._given[at].timeout, function, arguments)
            for at, arguments in tasks.items()
        ]
        outcomes: dict[int, Result | Failed] = {}
        waiting = f"Still measuring the {subject}"
        with self._workers.progress.reminders(
            lambda: f"{waiting} of {listed([names[at] for at in tasks if at not in outcomes])}"
        ):
            for position, outcome in self._workers.unordered(_taken, steps):
                outcomes[indices[position]] = outcome
        return dict(sorted(outcomes.items()))
