"""An audit with everything it names read into memory, so that it can travel to any worker."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.arrays import Data
from bfcheck.source.program import Program
from bfcheck.spec.schema import Sampler, Spec, Training

DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class Candidate:
    """One of the models that the audit compares."""

    name: str
    prior: float
    program: Program | None
    simulator: Program | None
    data: Data
    """The audit's fixed data with the model's own over it."""
    sampler: Sampler
    """The audit's settings with the model's own over them, and starting values read in."""
    prior_only: Data | None

    @property
    def timeout(self) -> float:
        return self.sampler.timeout or DEFAULT_TIMEOUT


@dataclass(frozen=True)
class Audit:
    name: str
    file: str
    """As the user typed it, for messages."""
    folder: Path
    spec: Spec
    models: tuple[Candidate, ...]
    first_data: Data | None
    scripts: dict[str, bytes]
    """Hooks, commands and their companions, by path from `folder`."""
    hashes: dict[str, str] = field(default_factory=dict)
    """SHA-256 of every file that was read, by path from `folder`."""

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def programs(self) -> list[Program]:
        """Every model's, or none."""
        return [model.program for model in self.models if model.program]

    @property
    def has_programs(self) -> bool:
        return all(model.program for model in self.models)

    @property
    def witness(self) -> Training | None:
        witness = self.spec.witness
        return witness if isinstance(witness, Training) else Training() if witness else None

    @cached_property
    def shared_data(self) -> Data:
        """The fixed data on which all models agree, which therefore tells no hook the true one."""
        first, *others = (model.data for model in self.models)
        return {
            name: value
            for name, value in first.items()
            if all(name in other and is_same(value, other[name]) for other in others)
        }


def is_same(one: Any, other: Any) -> bool:
    return bool(np.array_equal(np.asarray(one, dtype=object), np.asarray(other, dtype=object)))
