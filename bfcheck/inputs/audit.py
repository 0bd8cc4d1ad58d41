"""An audit with everything it names read into memory, so that it can travel to any worker.

It holds what the user gave, and never changes. What is worked out from it is in a `Plan`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.inputs.schema import Sampler, Spec
from bfcheck.models.hypothesis import Hypothesis
from bfcheck.models.stan import StanModel
from bfcheck.records.options import Answers, Options
from bfcheck.records.setting import TermTests

DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class Candidate:
    """One of the models that the audit compares."""

    name: str
    prior: float
    """Its prior probability."""
    stan: StanModel | None
    simulator: StanModel | None
    """The Stan program that simulates its data, if the audit has such a simulator."""
    data: Data
    """The audit's fixed data, overridden by the model's own."""
    sampler: Sampler
    """The audit's settings, overridden by the model's own, with any starting values read in."""
    hypothesis: Hypothesis | None = None
    """If it was made from the first model by one."""
    constant_error: float = 0.0
    """The standard error of the constant that then renormalises its prior."""

    @property
    def timeout(self) -> float:
        return self.sampler.timeout or DEFAULT_TIMEOUT

    @property
    def program(self) -> StanModel:
        """`stan`, for work that is only done where the models have programs."""
        assert self.stan
        return self.stan

    def given(self, data: Data) -> "Candidate":
        """Returns the model with these data over its own."""
        return replace(self, data=self.data | data)

    def with_all_constants(self) -> "Candidate":
        return replace(self, stan=self.program.with_all_constants())


@dataclass(frozen=True)
class ModelSet:
    """Models that are compared, each with its data. The first is the reference."""

    models: tuple[Candidate, ...]

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def stan_models(self) -> list[StanModel]:
        """Either all models have a program, or none has."""
        return [model.stan for model in self.models if model.stan]

    @property
    def all_programs(self) -> list[StanModel]:
        """The models' programs and the simulators that are written in Stan."""
        return [each for model in self.models for each in (model.stan, model.simulator) if each]

    @property
    def has_all_data(self) -> bool:
        """Whether the fixed data hold all that the programs read, the outcomes too."""
        return all(set(x.stan.data_names) <= x.data.keys() for x in self.models if x.stan)

    @property
    def timeout(self) -> float:
        """The time limit of work that belongs to no single model."""
        return max(model.timeout for model in self.models)

    @cached_property
    def shared_data(self) -> Data:
        """The fixed data on which all models agree. A hook cannot tell the true model from them."""
        first, *others = (model.data for model in self.models)
        return {
            name: value
            for name, value in first.items()
            if all(name in other and is_same(value, other[name]) for other in others)
        }


@dataclass(frozen=True)
class Audit(ModelSet):
    name: str
    file: str
    """The path as the user typed it, for messages."""
    location: str
    """Its folder, as text, since a Windows `Path` cannot be unpickled on a Linux worker."""
    spec: Spec
    first_data: Data | None
    """The data set on which posterior SBC conditions."""
    scripts: dict[str, bytes]
    """The content of hooks, commands and the files that they need, by path from `folder`."""
    hashes: dict[str, str] = field(default_factory=dict)
    """SHA-256 of every file that was read, by path from `folder`."""
    hook_files: dict[str, str] = field(default_factory=dict)
    """For each file that a hook's reference names, its name in `scripts`."""
    declared: frozenset[str] = frozenset()
    """The names in `scripts` that the key `files` gave."""
    options: Options = field(default_factory=Options)
    observed: Data = field(default_factory=dict)
    """The data of the command line."""
    unread_columns: tuple[str, ...] = ()
    """Those of its table that nothing uses, and that are therefore not among them."""
    data_notes: tuple[str, ...] = ()
    """What was worked out in reading the data."""
    term_tests: TermTests = field(default_factory=TermTests)

    @property
    def inclusion(self) -> dict[str, list[str]]:
        """For each feature or term, the models that have it."""
        return self.spec.features | self.term_tests.having

    def compared_with(self, feature: str) -> list[str]:
        """Returns the models against which those that have the feature are compared."""
        others = [name for name in self.names if name not in self.inclusion[feature]]
        return self.term_tests.against.get(feature, others)

    @property
    def answers(self) -> Answers:
        return self.options.answers.over(self.spec.answers)

    @property
    def derives_simulator(self) -> bool:
        return not self.spec.simulator and bool(self.stan_models)

    @property
    def simulates_from_programs(self) -> bool:
        """Whether its simulated data, or their parameters, come from the models' programs."""
        return self.derives_simulator or bool(self.spec.simulator and self.spec.simulator.observe)

    @property
    def estimates_from_programs(self) -> bool:
        """Whether its Bayes factors rest on the programs: their densities, or training on them."""
        estimator = self.spec.estimator
        return estimator.needs_programs or (estimator.is_trained and self.simulates_from_programs)

    @property
    def rests_on_programs(self) -> bool:
        """Whether a study of it has premises. If not, any programs only serve as a reference."""
        return self.spec.estimator.needs_programs or self.simulates_from_programs

    @property
    def folder(self) -> Path:
        return Path(self.location)

    @property
    def runs_user_code(self) -> bool:
        """Whether its results depend on hooks or a command, whose inputs no key can cover."""
        return bool(self.hook_files or self.spec.estimator.command)

    @property
    def path(self) -> Path:
        return self.folder / Path(self.file).name

    @property
    def engine(self) -> str | None:
        """The engine's name, or None if the audit runs no Stan program."""
        return self.spec.engine if self.all_programs else None

    @property
    def source_notes(self) -> list[str]:
        """What bfcheck changed or worked out when it read the programs and the data."""
        notes = (note for each in self.all_programs for note in each.source.notes)
        return list(dict.fromkeys([*notes, *self.data_notes]))


def is_same(one: Any, other: Any) -> bool:
    """A missing number (NaN) is the same as another."""
    one, other = np.asarray(one, dtype=object), np.asarray(other, dtype=object)
    return one.shape == other.shape and bool(
        np.all((one == other) | (one != one) & (other != other))
    )
