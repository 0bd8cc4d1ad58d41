"""One model fitted to one data set, and the cache of such fits."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from bfcheck.base import cache
from bfcheck.base.arrays import Ints, Variables
from bfcheck.estimators.exact_draw import ChainStart, tested_from
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.sides import mixed_draws, shares_of, summed_evidence
from bfcheck.models.base import Model
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import part
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.stan.engines.sampling import Chains
from bfcheck.store.keys import content_key
from bfcheck.store.versions import engine_identity

_FEWEST_KEPT, _MOST_KEPT = 10, 100
_MARGINAL_DRAWS, _MOST_ELEMENTS = 4000, 100
_GROUPS = ("draws", "shared", "marginals")


class ModelEstimator(Protocol):
    """Estimates one model's evidence. Its `repr` is part of the key of a cached fit."""

    def estimate_model(self, problem: Problem) -> Posterior: ...


@dataclass(frozen=True)
class Fit:
    """What is kept of a `Posterior`."""

    evidence: Evidence
    draws: Variables
    """The thinned draws, with the log density as `lp__`."""
    notes: list[str]
    shared: Variables = field(default_factory=dict)
    marginals: Variables = field(default_factory=dict)
    """Many more draws of the parameters that have few elements, to estimate those from."""


@dataclass(frozen=True)
class FitJob:
    """A fit that is yet to be made. Any process can make it, with no audit open."""

    problem: Problem
    estimator: ModelEstimator
    kept: int | None = None
    """How many draws to keep. The default is as many as are effectively independent."""
    start: ChainStart | None = None
    """Where to start the chain that tests the finished fit."""
    has_marginals: bool = False

    def fit(self) -> Fit:
        if self.problem.model.sides:
            return self._fit_of_sides()
        posterior = self.estimator.estimate_model(self.problem)
        chains = posterior.chains
        # Half the effective sample size leaves no correlation that the rank tests could see.
        independent = int(np.clip(posterior.effective_size / 2, _FEWEST_KEPT, _MOST_KEPT))
        positions = _spread_over(chains, self.kept or independent)
        draws = chains.variables(positions) | {JOINT_DENSITY: chains.log_density.ravel()[positions]}
        evidence = posterior.evidence
        if self.start:
            evidence = tested_from(self.start, posterior, self.problem)
        marginals = _marginals(chains, self.problem.model) if self.has_marginals else {}
        return Fit(evidence, draws, posterior.model.notes, posterior.shared, marginals)

    def _fit_of_sides(self) -> Fit:
        problem, fits = self.problem, []
        for at, side in enumerate(sides := problem.model.sides):
            with part(at / len(sides), (at + 1) / len(sides)):
                own = replace(problem, model=side, seed=problem.seed ^ (at + 1))
                fits.append(replace(self, problem=own).fit())
        evidence, rng = [each.evidence for each in fits], np.random.default_rng(problem.seed)
        draws = mixed_draws([each.draws for each in fits], shares_of(evidence), rng)
        whole = problem.bind()
        draws[JOINT_DENSITY] = whole.log_density(whole.unconstrain(draws))
        marginals = mixed_draws([each.marginals for each in fits], shares_of(evidence), rng)
        return Fit(summed_evidence(evidence), draws, fits[0].notes, marginals=marginals)

    def cached_fit(self) -> Fit:
        """Returns what `fit` would, from the cache if this fit has been made before."""
        problem, model = self.problem, self.problem.model
        read = {name: problem.data.get(name) for name in model.data_names}
        how = (repr(self.estimator), problem.sampler, self.kept, self.start, self.has_marginals)
        key = content_key(engine_identity(model.engine), model.digest, read, how, problem.seed)
        if stored := cache.load("fits", key):
            return _unpack(stored)
        fit = self.fit()
        cache.save("fits", key, _pack(fit))
        return fit


def _spread_over(chains: Chains, wanted: int) -> Ints:
    total = chains.log_density.size
    count = min(wanted, total)
    return (np.arange(1, count + 1) * total) // count - 1


def _marginals(chains: Chains, model: Model) -> Variables:
    parts = []
    for draws in chains.in_batches(_spread_over(chains, _MARGINAL_DRAWS)):
        names = draws.keys() & model.named_parameters
        parts.append({x: draws[x] for x in sorted(names) if draws[x][0].size <= _MOST_ELEMENTS})
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}


def _pack(fit: Fit) -> dict[str, Any]:
    groups = {group: getattr(fit, group) for group in _GROUPS}
    header = {
        "evidence": fit.evidence.model_dump_json(),
        "notes": fit.notes,
        "shapes": [(x, name, y.shape) for x, each in groups.items() for name, y in each.items()],
    }
    values = np.concatenate([x.ravel() for each in groups.values() for x in each.values()])
    return {"header": np.array(json.dumps(header).encode()), "values": values}


def _unpack(stored: dict[str, Any]) -> Fit:
    header = json.loads(stored["header"].item())
    ends = np.cumsum([math.prod(shape) for *_, shape in header["shapes"]])
    groups: dict[str, Variables] = {group: {} for group in _GROUPS}
    parts = np.split(stored["values"], ends)
    for (group, name, shape), values in zip(header["shapes"], parts, strict=False):
        groups[group][name] = values.reshape(shape)
    return Fit(Evidence.model_validate_json(header["evidence"]), notes=header["notes"], **groups)
