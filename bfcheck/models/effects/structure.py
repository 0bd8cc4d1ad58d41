"""What is known of a model's effects: how they depend on standard normal values, and which meet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bfcheck.base.arrays import Bools, Floats, Ints, Variables
from bfcheck.models.effects.forms import Linear, Product
from bfcheck.stan.tracing.graph import GraphNode, Unknown, new_nodes, value_of


class Entries(NamedTuple):
    """A sparse matrix of which each entry is a sum of numbers times products."""

    rows: Ints
    columns: Ints
    products: Ints
    numbers: Floats

    @staticmethod
    def of(forms: Iterable[Linear], products: dict[Product, int]) -> "Entries":
        """Takes a form as each row, and adds to `products` those that it lacks."""
        found = [
            (row, effect, products.setdefault(product, len(products)), number)
            for row, form in enumerate(forms)
            for (effect, product), number in form.items()
        ]
        table = np.array(found, float).reshape(-1, 4)
        rows, columns, numbered = table[:, :3].T.astype(int)
        return Entries(rows, columns, numbered, table[:, 3])

    def where(self, is_kept: Bools) -> "Entries":
        return Entries(*(each[is_kept] for each in self))  # type: ignore[arg-type]

    def values(self, products: Floats) -> Floats:
        """Takes the products as [draw, product]."""
        return products[:, self.products] * self.numbers


@dataclass(frozen=True, eq=False)
class Effects:
    """Each effect is numbered by its place among the elements of `variables`.

    Its standard value z is standard normal under the prior. A coefficient with another prior is
    its own standard value. All other parameters are hyperparameters.
    """

    variables: dict[str, int]
    """The number of elements of each."""
    is_normal: Bools
    coordinates: Entries
    """The engine's coordinates from the standard values. The column `ONE` holds their means."""
    scales: Entries
    """The factor of each effect's own standard value in it."""
    is_standardised: Bools
    """Whether `<offset, multiplier>` makes the engine's coordinate the standard value."""
    predictors: Entries
    """The linear predictors from the standard values."""
    meetings: sparse.csr_array
    """Whether the likelihood may have a mixed second derivative in two standard values."""
    products: Sequence[Sequence[GraphNode]]

    @property
    def size(self) -> int:
        return self.is_normal.size

    @property
    def variable_numbers(self) -> Ints:
        return np.repeat(np.arange(len(self.variables)), list(self.variables.values()))

    def hyperparameters_in(self, product: int) -> set[str]:
        nodes = new_nodes(self.products[product], set())
        return {each.name for each in nodes if isinstance(each, Unknown)}

    def products_at(self, parameters: Variables, count: int) -> Floats:
        """Returns the value of each product in each draw, as [draw, product].

        A draw gets NaN where a matrix in one cannot be factorised.
        """
        try:
            return self._products_at(parameters, count)
        except np.linalg.LinAlgError:
            if count == 1:
                return np.array([[np.nan if each else 1 for each in self.products]])
        draws = ({name: each[[at]] for name, each in parameters.items()} for at in range(count))
        return np.vstack([self.products_at(each, 1) for each in draws])

    def _products_at(self, parameters: Variables, count: int) -> Floats:
        nodes = new_nodes((factor for each in self.products for factor in each), set())
        known: dict[GraphNode, Floats] = {
            each: parameters[each.name].reshape(count, -1)[:, each.index]
            for each in nodes
            if isinstance(each, Unknown)
        }
        found = np.ones((count, len(self.products)))
        with np.errstate(all="ignore"):
            for at, factors in enumerate(self.products):
                for factor in factors:
                    found[:, at] *= value_of(factor, known)
        return found
