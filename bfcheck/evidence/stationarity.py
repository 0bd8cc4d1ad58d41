"""Tests whether draws can have come from a density, without knowing its normalising constant.

Under that density, the Metropolis probability of accepting a move has the same mean as that of
accepting its inverse. Draws from elsewhere are more readily moved one way than the other.
"""

import numpy as np
from scipy.linalg import expm
from scipy.special import stdtr

from bfcheck.base.arrays import Floats
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.evidence.ratio import LogDensity
from bfcheck.stats.mcmc import effective_size

_MOST_DRAWS = 2000
_MOST_EVALUATIONS = 20_000
_STEP, _STRETCH = 1e-4, 0.5


def p_value_of_draws(points: Floats, values: Floats, log_density: LogDensity) -> float:
    """`points` holds the draws as [chain, draw, coordinate], and `values` their log densities.

    Moves are chosen on the first half of each standardised chain, and tried on the second.
    """
    chains, draws, dimension = points.shape
    first = slice(draws // 2)
    kept = slice(draws // 2, None, max(1, chains * draws // (2 * _MOST_DRAWS)))
    normal = fit_proposal(points[:, first])
    standard = (points - normal.mean) @ normal.inverse_scale
    tried, at_tried = standard[:, kept].reshape(-1, dimension), values[:, kept].ravel()

    def at_standard(rows: Floats) -> Floats:
        return log_density(normal.mean + rows @ normal.scale)

    def accepted(shift: Floats, stretch: Floats) -> Floats:
        moved = tried @ expm(stretch) + shift
        return np.exp(np.minimum(0, at_standard(moved) - at_tried + np.trace(stretch)))

    early = standard[:, first].reshape(-1, dimension)
    shift, stretch = _uphill(early, values[:, first].ravel(), at_standard)
    moves = [
        (_unit(shift), 0 * stretch),
        (0 * shift, _STRETCH * _unit(stretch)),
        (0 * shift, _STRETCH * _unit(np.eye(dimension))),
    ]
    gaps = (accepted(*move) - accepted(-move[0], -move[1]) for move in moves)
    return min(1.0, len(moves) * min(_p_value_of_mean(each.reshape(chains, -1)) for each in gaps))


def _uphill(points: Floats, values: Floats, log_density: LogDensity) -> tuple[Floats, Floats]:
    """Returns the shift and the linear map that best improve the draws' fit to the density."""
    dimension = points.shape[1]
    every = max(
        1, min(points.size // _MOST_EVALUATIONS, len(points) // 10), len(points) // _MOST_DRAWS
    )
    points, values = points[::every], values[::every]
    changes = np.transpose(
        [log_density(points + _STEP * each) - values for each in np.eye(dimension)]
    )
    slopes = np.nan_to_num(changes / _STEP, posinf=0, neginf=0)
    return slopes.mean(axis=0), points.T @ slopes / len(points) + np.eye(dimension)


def _unit(direction: Floats) -> Floats:
    return direction / (np.linalg.norm(direction) or 1)


def _p_value_of_mean(values: Floats) -> float:
    size = min(values.size, effective_size(values))
    # The terms lie within ±1, so a sample that shows next to no spread may have missed some.
    variance = values.var() + 1 / size
    return float(2 * stdtr(max(size - 1, 1), -abs(values.mean()) * np.sqrt(size / variance)))
