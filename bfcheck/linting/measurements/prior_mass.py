"""Measures one model's prior: which parameters it leaves improper, and its total mass."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import FitJob
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.measurements.flat_combinations import flat_combinations
from bfcheck.linting.measurements.isolating import idle_scales, isolated, without_outcome_bounds
from bfcheck.linting.measurements.points import Bind, finite_point, random_points
from bfcheck.models.base import Model
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines.sampling import BoundModel, SamplerSettings
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.support import unbounded_scales
from bfcheck.stan.factors.tails import probe_tails
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.anchoring import anchored
from bfcheck.stan.rewrites.centring import non_centred
from bfcheck.stan.rewrites.editing import bounded_at_zero
from bfcheck.stan.rewrites.leaves import leaves_of
from bfcheck.stan.rewrites.pruning import pruned

_SETTINGS = SamplerSettings(chains=4, warmup=300, draws=1500, adapt_delta=0.85)
_TARGET_MCSE = 0.005
_MOST_VALUES = 2_000_000
_LARGEST_MCSE = 0.05
_LARGEST_RHAT = 1.02

Sampleable = tuple[Program, Data]


def measure_prior(
    model: StanModel, guess: Role, data: Data, fitted: Sequence[Data], seed: int
) -> PriorMeasurement:
    """`fitted` are draws from the posterior."""
    model = model.on_quickest_engine(data)
    found, prior = _inspected(model, guess, data)
    return _sampled(model, found, prior, seed) if prior else found


def _inspected(
    model: StanModel, guess: Role, data: Data
) -> tuple[PriorMeasurement, Sampleable | None]:
    """Returns what shows without sampling, and a program with the prior's mass if there is one."""

    def bind(program: Program, data: Data) -> BoundModel:
        return model.rewritten(program).with_all_constants().bind(data, 1)

    def bind_briefly(program: Program, data: Data) -> BoundModel:
        """Spares CmdStan the programs that are evaluated at a few points only."""
        return model.bind_quickly(program, model.unwrapped(data))

    factorisation = model.factorisation.guessing(guess)
    factorisation, cut = without_outcome_bounds(bind_briefly, factorisation, data)
    idle = idle_scales(bind_briefly, factorisation, data)
    prior, data, doubt = isolated(bind_briefly, model, factorisation, data)
    # A scale must stay positive once its likelihood is out.
    prior = pruned(bounded_at_zero(prior, set(unbounded_scales(factorisation)) - idle))
    program = non_centred(_with_standard_leaves(bind_briefly, factorisation.of(prior), data))
    bound = bind(program, data)
    if (point := finite_point(bound)) is None:
        why = "its density is zero wherever bfcheck looked."
        return PriorMeasurement(was_separated=False, obstacle=why), None
    coordinates = bound.coordinates()
    tails = probe_tails(factorisation.of(program), coordinates, bound.log_density, point)
    combinations = {
        coordinates[first]: [coordinates[at] for at in moved]
        for first, moved in flat_combinations(bound, point, tails.unbounded).items()
    }
    improper = tails.improper | dict.fromkeys(combinations, "flat")
    found = partial(
        PriorMeasurement,
        improper=improper,
        combinations=combinations,
        cut_by_outcome=cut,
        idle_scales=idle,
    )
    if doubt:
        return found(was_separated=False, obstacle=f"{doubt.why}.", place=doubt.place), None
    if tails.too_vague:
        why = f"`{tails.too_vague[0]}` has prior mass beyond the range of floating point."
        return found(obstacle=why), None
    if (proper := anchored(program, improper, coordinates)) is None:
        return found(obstacle="part of it is improper."), None
    return found(), (proper, data)


def _with_standard_leaves(bind: Bind, factorisation: Factorisation, data: Data) -> Program:
    """Returns the prior with stand-ins, unless the engine shows that they have another mass.

    Each statement must have the density that was assumed of it, and be zero nowhere.
    """
    prior, (standard, assumed) = factorisation.program, leaves_of(factorisation)
    if standard == prior:
        return prior
    real = bind(prior, data)
    points = random_points(len(real.coordinates()), 200) / 2
    values = real.log_density(points)
    is_as_assumed = assumed == prior or np.allclose(bind(assumed, data).log_density(points), values)
    has_gaps = (np.isfinite(bind(standard, data).log_density(points)) > np.isfinite(values)).any()
    return standard if is_as_assumed and not has_gaps else prior


def _sampled(
    model: StanModel, found: PriorMeasurement, prior: Sampleable, seed: int
) -> PriorMeasurement:
    """Adds the mass by bridge sampling, which can take long."""
    program, data = prior
    try:
        return replace(found, mass=_mass(model.rewritten(program).with_all_constants(), data, seed))
    except FitError as error:
        return replace(found, obstacle=f"{error}.", did_not_settle=True)


def _mass(model: Model, data: Data, seed: int) -> Evidence:
    dimension = len(model.bind(data, seed).coordinates())
    most_draws = _MOST_VALUES // (_SETTINGS.chains * max(dimension, 25))
    estimator = Escalation(Bridge("bridge", enough=_TARGET_MCSE), _TARGET_MCSE, most_draws)
    mass = FitJob(Problem(model, data, _SETTINGS, seed), estimator, kept=1).cached_fit().evidence
    fit = mass.diagnostics
    assert fit
    # A prior with a hard edge inside its declared range diverges there, and harmlessly.
    excused = mass.model_copy(update={"diagnostics": fit.model_copy(update={"divergences": 0})})
    problems = (excused if mass.zero_weight else mass).warnings
    if fit.rhat > _LARGEST_RHAT or (mass.mcse or 0) > _LARGEST_MCSE:
        problems.append(f"R-hat is {fit.rhat:.2f} and the Monte Carlo error {mass.mcse:.2f}")
    if problems:
        raise FitError(f"the prior is too hard to sample ({problems[0]})")
    return mass
