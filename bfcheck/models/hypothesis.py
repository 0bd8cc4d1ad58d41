"""Linear combinations of a program's parameters, and the hypotheses that are stated in them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.stan.language.coordinates import parameter_of, position_of

BY_HAND = "Write this model as a program of its own, and give bfcheck both."


@dataclass(frozen=True)
class Linear:
    """The weights are by coordinate, such as `b.2`. As fractions, they cancel exactly."""

    weights: Mapping[str, Fraction] = field(default_factory=dict)
    constant: Fraction = Fraction(0)

    @staticmethod
    def of(coordinate: str) -> "Linear":
        return Linear({coordinate: Fraction(1)})

    @staticmethod
    def number(value: float) -> "Linear":
        """Takes the number as it prints, so that 0.1 is a tenth."""
        return Linear({}, Fraction(repr(float(value))))

    def __add__(self, other: "Linear") -> "Linear":
        names = {**self.weights, **other.weights}
        sums = {x: self.weight(x) + other.weight(x) for x in names}
        return Linear({x: each for x, each in sums.items() if each}, self.constant + other.constant)

    def __mul__(self, factor: Fraction | int) -> "Linear":
        weights = {name: each * factor for name, each in self.weights.items() if factor}
        return Linear(weights, self.constant * factor)

    def __sub__(self, other: "Linear") -> "Linear":
        return self + other * -1

    def weight(self, coordinate: str) -> Fraction:
        return self.weights.get(coordinate, Fraction(0))

    def solved_for(self, coordinate: str) -> "Linear":
        """Returns the value of this coordinate at which the combination is 0."""
        return Linear.of(coordinate) - self * (1 / self.weights[coordinate])

    def given(self, values: Mapping[str, "Linear"]) -> "Linear":
        found = Linear({}, self.constant)
        for name, weight in self.weights.items():
            found += values.get(name, Linear.of(name)) * weight
        return found

    def at(self, draws: Variables) -> Floats:
        """Returns its value in each draw."""
        total: Floats = np.array(float(self.constant))
        for name, weight in self.weights.items():
            elements = np.moveaxis(draws[parameter_of(name)], 0, -1)
            total = total + float(weight) * elements[position_of(name)]
        return total

    def written(self, name_of: Callable[[str], str] = str) -> str:
        """Returns it as Stan code."""
        terms = [(weight, name_of(name)) for name, weight in self.weights.items()]
        if self.constant or not terms:
            terms.append((self.constant, ""))
        text = ""
        for weight, name in terms:
            size = repr(float(abs(weight))).removesuffix(".0" if abs(weight) < 1e9 else "")
            product = name if name and size == "1" else " * ".join(filter(None, (size, name)))
            text += f" - {product}" if weight < 0 else f" + {product}"
        return text[3:] if text.startswith(" + ") else f"-{text[3:]}"


class Effect(NamedTuple):
    """A quantity that is tested, under the user's name for it."""

    label: str
    form: Linear
    limits: tuple[float, ...] = ()
    """The values that it is compared with."""


class Hypothesis(NamedTuple):
    """All of its conditions hold at once."""

    text: str
    zeros: tuple[Linear, ...] = ()
    positives: tuple[Linear, ...] = ()
    outsides: tuple[tuple[Linear, Linear], ...] = ()
    """One of each pair is positive. They are the two sides of an interval."""
    effects: tuple[Effect, ...] = ()

    @property
    def coordinates(self) -> list[str]:
        forms = [*self.zeros, *self.positives, *(side for side, _ in self.outsides)]
        return list(dict.fromkeys(name for each in forms for name in each.weights))


class Unbuildable(Exception):
    """No model can be made of a hypothesis. `at` is the offset in the program of the obstacle."""

    def __init__(self, why: str, fix: str | None = None, at: int | None = None) -> None:
        super().__init__(why, fix, at)
        self.why, self.fix, self.at = why, fix, at
