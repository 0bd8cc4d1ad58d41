"""Rank true values among the posterior draws of one model, or of several."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.base.errors import FitError

_DRAWS_OF_A_CONSTANT = 100


def uniform_ranks(truth: Floats, draws: Floats, rng: np.random.Generator) -> Floats:
    """Rank each variable's true value among its draws, breaking ties at random.

    `truth` has one value for each variable, and `draws` has shape (draws, variables).
    The result is exactly uniform for any number of exchangeable draws.
    """
    # The same formula on one draw and on many can differ in the last digits.
    margin = 1e-12 * np.abs(np.where(np.isfinite(truth), truth, 0.0))
    below = (draws < truth - margin).sum(axis=0)
    tied = (draws <= truth + margin).sum(axis=0) - below
    return (below + rng.random(truth.size) * (tied + 1)) / (len(draws) + 1)


def rank_all(
    truth: Variables,
    draws: Sequence[Variables],
    true_model: int,
    log_posterior: Floats,
    rng: np.random.Generator,
) -> tuple[dict[str, float], dict[str, float]]:
    """Return each variable's rank in the model-averaged posterior, and in the true model's alone.

    `draws` has an entry for each model, and `log_posterior` holds the models' log posterior
    probabilities. A variable that a model lacks counts as −∞ in that model.
    """
    if truth.keys() != draws[true_model].keys():
        raise FitError("`quantities` gave other names for the truth than for the draws")
    true_names, true_row = _columns(truth)
    tables = [_columns(each) for each in draws]
    position = {
        name: at for at, name in enumerate(dict.fromkeys(n for names, _ in tables for n in names))
    }
    if not position:
        return {}, {}
    if true_names != tables[true_model][0]:
        raise FitError("`quantities` gave other shapes for the truth than for the draws")

    def with_all_columns(names: list[str], rows: Floats) -> Floats:
        wide = np.full((len(rows), len(position)), -np.inf)
        wide[:, [position[name] for name in names]] = rows
        return wide

    # To draw from the model average, pick a model and then one of that model's draws.
    size = min((len(rows) for _, rows in tables if len(rows) > 1), default=_DRAWS_OF_A_CONSTANT)
    shares = np.exp(log_posterior)
    counts = rng.multinomial(size, shares / shares.sum())
    averaged = np.concatenate([
        with_all_columns(names, rows[rng.choice(len(rows), count, replace=len(rows) == 1)])
        for (names, rows), count in zip(tables, counts, strict=True)
    ])  # fmt: skip
    ranks = uniform_ranks(with_all_columns(true_names, true_row)[0], averaged, rng)
    own_rows = tables[true_model][1]
    own = uniform_ranks(true_row[0], own_rows, rng) if len(own_rows) > 1 else np.empty(0)
    by_name = dict(zip(position, ranks.round(6).tolist(), strict=True))
    own_by_name = dict(zip(true_names, own.round(6).tolist(), strict=False))
    everywhere = [with_all_columns(*each) for each in (*tables, (true_names, true_row))]
    return (
        _without_constants(by_name, np.concatenate(everywhere)),
        _without_constants(own_by_name, np.concatenate([own_rows, true_row])),
    )


def _without_constants(ranks: dict[str, float], rows: Floats) -> dict[str, float]:
    """Leaves out what has one value wherever it exists, as a correlation's diagonal does."""
    highest, lowest = rows.max(axis=0), np.where(np.isneginf(rows), np.inf, rows).min(axis=0)
    is_constant = np.isclose(highest, lowest, rtol=1e-12, atol=0)
    return {name: ranks[name] for at, name in enumerate(ranks) if not is_constant[at]}


def _columns(variables: Variables) -> tuple[list[str], Floats]:
    """Flatten variables into one column for each element, with names such as `b[1,2]`."""
    names: list[str] = []
    blocks = []
    for name, values in sorted(variables.items()):
        if np.isnan(values).any():
            raise FitError(f"`{name}` is NaN in some draws, so it has no rank")
        names += _element_names(name, values.shape[1:])
        blocks.append(values.reshape(len(values), -1))
    return names, np.hstack(blocks) if blocks else np.empty((1, 0))


@lru_cache(maxsize=1024)
def _element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    if not shape:
        return [name]
    return [f"{name}[{','.join(str(at + 1) for at in index)}]" for index in np.ndindex(shape)]
