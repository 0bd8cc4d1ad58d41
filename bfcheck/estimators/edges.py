"""Whether a fit's divergences come from a hard edge of the density, where they bias nothing."""

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.stan.engines.sampling import BoundModel, Chains

_PATHS, _STEPS, _HALVINGS = 400, 8, 30
_DIVERGENT, _SMOOTH = 1000, 10
"""Changes of energy: Stan's limit, and one that is no sign of a steep side."""


def diverges_only_at_edges(chains: Chains, model: BoundModel) -> bool:
    """Follows paths like the sampler's. All that fail must cross from a fair density to none."""
    if not chains.tunings or np.asarray(chains.tunings[0].inverse_metric).ndim != 1:
        return False
    rng, (step, variances) = np.random.default_rng(0), chains.tunings[0]
    steps = step * np.sqrt(np.asarray(variances))
    points = rng.choice(np.concatenate(chains.points), _PATHS)
    momenta = rng.normal(size=points.shape)
    values, slopes = model.with_gradient(points)
    energies, at_edges = (momenta**2).sum(axis=1) / 2 - values, 0
    for _ in range(_STEPS):
        momenta = momenta + steps * slopes / 2
        ahead = points + steps * momenta
        found, slopes = model.with_gradient(ahead)
        momenta = momenta + steps * slopes / 2
        is_on = np.isfinite(found)
        errors = ((momenta**2).sum(axis=1) / 2 - found - energies)[is_on]
        drops = values[~is_on] - _last_density(model, points[~is_on], ahead[~is_on])
        if not is_on.any() or not ((errors < _DIVERGENT).all() and (drops < _SMOOTH).all()):
            return False
        at_edges += drops.size
        points, values, slopes = ahead[is_on], found[is_on], slopes[is_on]
        momenta, energies = momenta[is_on], energies[is_on]
    return at_edges / _PATHS > chains.divergences / chains.log_density.size / 4


def _last_density(model: BoundModel, inside: Floats, outside: Floats) -> Floats:
    """Returns the log density where each line from `inside` to `outside` meets the edge."""
    if not len(inside):
        return np.empty(0)
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        is_inside = np.isfinite(model.log_density(middle))[:, np.newaxis]
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return model.log_density(inside)
