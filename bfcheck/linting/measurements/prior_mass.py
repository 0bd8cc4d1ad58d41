"""Measures one model's prior: which parameters it leaves improper, and its total mass."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import FitError
from bfcheck.base.work import OutOfWork, same_budget_again, spend
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import FitJob
from bfcheck.estimators.sides import shares_of, summed_evidence
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.measurements.flat_combinations import flat_combinations
from bfcheck.linting.measurements.isolating import idle_scales, isolated, without_outcome_bounds
from bfcheck.linting.measurements.points import Bind, finite_point, random_points
from bfcheck.linting.measurements.refused_prior import without_refused_part
from bfcheck.linting.measurements.traced_prior import traced_mass
from bfcheck.models.base import Model
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines.sampling import BoundModel, SamplerSettings
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.pieces import may_have_pieces
from bfcheck.stan.factors.support import restricted_parameters, unbounded_scales
from bfcheck.stan.factors.tails import Tails, probe_tails, shape_of_tail
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.rewrites.anchoring import anchored
from bfcheck.stan.rewrites.centring import non_centred
from bfcheck.stan.rewrites.editing import bounded_at_zero
from bfcheck.stan.rewrites.leaves import leaves_of
from bfcheck.stan.rewrites.pruning import pruned

_SETTINGS = SamplerSettings(chains=4, warmup=300, draws=1500, adapt_delta=0.85)
_TARGET_MCSE = 0.005
_MOST_VALUES = 2_000_000
_VALUES_PER_WORK = 10
_LARGEST_MCSE = 0.05
_LARGEST_RHAT = 1.02
_SHIFT = 2
"""How far an anchor is moved each way, to see whether the mass of the rest varies."""
_SPREAD = 0.005
"""So narrow an anchor holds a scale nearly still, wherever its children's normalisers go."""


def measure_prior(model: StanModel, guess: Role, data: Data, seed: int) -> PriorMeasurement:
    if model.sides:
        return _added_up([_of_side(each, guess, data, seed) for each in model.sides])
    model = model.on_quickest_engine(data)

    def bind_briefly(program: Program, data: Data) -> BoundModel:
        """Spares CmdStan the programs that are evaluated at a few points only."""
        return model.bind_quickly(program, model.unwrapped(data))

    given, factorisation = data, model.factorisation.guessing(guess)
    factorisation, cut = without_outcome_bounds(bind_briefly, factorisation, data)
    idle = idle_scales(bind_briefly, factorisation, data)
    program, data, doubt = isolated(bind_briefly, model, factorisation, data)
    # A scale must stay positive once its likelihood is out.
    program = pruned(bounded_at_zero(program, set(unbounded_scales(factorisation)) - idle))
    program = _with_standard_leaves(bind_briefly, factorisation.of(program), data)
    prior = _Prior(model, factorisation.of(program), data, seed)
    found = PriorMeasurement(cut_by_outcome=cut, idle_scales=idle, was_separated=not doubt)
    if prior.point is not None:
        found = replace(found, improper=prior.tails.improper)
    if doubt:
        found = prior.with_flat_combinations(found)
        return replace(found, obstacle=f"{doubt.why}.", place=doubt.place)
    try:
        found = replace(found, improper=found.improper | prior.improper_scales(found.improper))
        # The tracer draws every parameter, which it cannot do if some combination is flat.
        if not prior.traced(found.improper):
            found = prior.with_flat_combinations(found)
        mass = prior.mass(found.improper)
        found = replace(found, mass=mass, drifts=prior.drifts(found.improper, mass))
        return without_refused_part(model, given, found)
    except (FitError, OutOfWork) as error:
        return replace(found, obstacle=f"{error}.")


def _of_side(side: StanModel, guess: Role, data: Data, seed: int) -> PriorMeasurement:
    with same_budget_again():
        return measure_prior(side, guess, data, seed)


def _added_up(sides: list[PriorMeasurement]) -> PriorMeasurement:
    if unmeasured := [each for each in sides if not each.mass]:
        return unmeasured[0]
    masses = [each.mass for each in sides if each.mass]
    log_shares = np.log(shares_of(masses))[:, np.newaxis]
    drifts = {
        name: tuple(np.logaddexp.reduce(log_shares + [x.drifts.get(name, (0, 0)) for x in sides]))
        for each in sides
        for name in each.drifts
    }
    return replace(sides[0], mass=summed_evidence(masses), drifts=drifts)


@dataclass
class _Prior:
    """A program with no likelihood. Its `improper` coordinates get anchors, which can `move`."""

    model: StanModel
    factorisation: Factorisation
    data: Data
    seed: int

    def __post_init__(self) -> None:
        self._program = non_centred(self.factorisation.program)
        self._bound = self.model.rewritten(self._program).with_all_constants().bind(self.data, 1)
        self._coordinates = self._bound.coordinates()
        self._has_pieces = may_have_pieces(self.factorisation)
        self._traced: dict[Program, Evidence | None] = {}
        self.point: Floats | None = finite_point(self._bound)

    @cached_property
    def tails(self) -> Tails:
        if self.point is None:
            raise FitError("its density is zero wherever bfcheck looked")
        factorisation = self.factorisation.of(self._program)
        return probe_tails(factorisation, self._coordinates, self._bound.log_density, self.point)

    def with_flat_combinations(self, found: PriorMeasurement) -> PriorMeasurement:
        if self.point is None:
            return found
        names = self._coordinates
        flat = flat_combinations(self._bound, self.point, self.tails.unbounded)
        combinations = {names[first]: [names[at] for at in moved] for first, moved in flat.items()}
        improper = found.improper | dict.fromkeys(combinations, "flat")
        return replace(found, improper=improper, combinations=combinations)

    def improper_scales(self, improper: dict[str, str]) -> dict[str, str]:
        """Finds powers such as 1 / sigma, which a prior that is scaled by it hides in the tails."""
        factors, parameters = self.factorisation.factors, self.factorisation.flow.parameters
        found = {}
        for name, each in parameters.items():
            is_positive = {x: evaluate(one, {}) for x, one in each.bounds.items()} == {"lower": 0}
            own = [factor for factor in factors if name in factor.inputs]
            has_children = any(factor.inputs & parameters.keys() - {name} for factor in own)
            is_stated = any(factor.variates == {name} for factor in own)
            if is_positive and not each.dims and has_children and not is_stated:
                tried = improper | {name: ""}
                masses = [self.traced(tried, {name: shift}) for shift in (-_SHIFT, 0, _SHIFT)]
                steps = np.diff(list(map(_if_precise, masses)))
                if np.ptp(steps) < _TARGET_MCSE:
                    found[name] = shape_of_tail(each, steps[0] / _SHIFT)
        return found

    def drifts(self, improper: dict[str, str], mass: Evidence) -> dict[str, tuple[float, ...]]:
        """Leaves out the parameters that nothing in the prior reads."""
        read = restricted_parameters(self.factorisation.flow)
        read = read.union(*(each.inputs for each in self.factorisation.factors))
        return {
            name: tuple(
                self.mass(improper, {name: shift}).estimate - mass.estimate
                for shift in (-_SHIFT, _SHIFT)
            )
            for name in sorted(read.intersection(map(parameter_of, improper)))
        }

    def _proper(self, improper: dict[str, str], moves: Mapping[str, float]) -> Program:
        shifts = {name: shift for name, shift in moves.items() if shift}
        program = self.factorisation.program
        if proper := anchored(program, improper, self._coordinates, shifts, _SPREAD):
            return proper
        raise FitError("part of it is improper")

    def traced(self, improper: dict[str, str], moves: Mapping[str, float] = {}) -> Evidence | None:
        if (program := self._proper(improper, moves)) not in self._traced:
            self._traced[program] = traced_mass(
                self.model, program, self.data, self.seed, is_thorough=self._has_pieces
            )
        return self._traced[program]

    def mass(self, improper: dict[str, str], moves: Mapping[str, float] = {}) -> Evidence:
        """Takes the tracer's if it is precise, and else bridge sampling's if that is safe."""
        traced = self.traced(improper, moves)
        error = (traced.mcse or 0) if traced else math.inf
        if traced and error <= (_LARGEST_MCSE if self._has_pieces else _TARGET_MCSE):
            return traced
        if self._has_pieces:
            raise FitError(
                "it may be in several pieces, of which a sampler could miss one. Write it as a "
                "`log_mix` of Stan's distributions, or one parameter at a time"
            )
        if vague := self.tails.too_vague:
            if found := self._with_vague_replaced(improper, moves):
                return found
            raise FitError(f"`{vague[0]}` has prior mass beyond the range of floating point")
        program = self._proper(improper, moves)
        model = self.model.rewritten(non_centred(program)).with_all_constants()
        try:
            bridged = _bridged(model, self.data, self.seed, len(self._coordinates))
            if traced and traced.estimate - bridged.estimate > 0.03 + 4 * error:
                # The draws have found mass that the chains missed.
                raise FitError("two ways to measure it disagree")
        except FitError:
            again = traced and traced_mass(
                self.model, program, self.data, self.seed, is_thorough=True
            )
            if not again or (again.mcse or 0) > _LARGEST_MCSE:
                raise
            return again
        return bridged

    def _with_vague_replaced(
        self, improper: dict[str, str], moves: Mapping[str, float]
    ) -> Evidence | None:
        """With a right Jacobian, the mass is the same whichever density a positive value has."""
        prior = self.factorisation.of(self._proper(improper, moves))
        vague = [
            (each, unparse(each.plain.variate))
            for each in prior.factors
            if each.plain and each.plain.built_in and each.plain.built_in.is_positive
            if each.variates <= set(self.tails.too_vague)
            if not getattr(each.node, "truncation", None)
        ]
        masses = []
        for centre in (0, -10, 10):
            edits = (x.replaced(f"lognormal_lpdf({value} | {centre}, 2)") for x, value in vague)
            program = prior.program.edited(edits)
            masses.append(traced_mass(self.model, program, self.data, self.seed, is_thorough=False))
        return masses[0] if np.ptp(list(map(_if_precise, masses))) < _TARGET_MCSE else None


def _if_precise(mass: Evidence | None) -> float:
    return mass.estimate if mass and (mass.mcse or 0) <= _TARGET_MCSE else np.nan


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


def _bridged(model: Model, data: Data, seed: int, dimension: int) -> Evidence:
    iterations = _SETTINGS.chains * (_SETTINGS.warmup + _SETTINGS.draws)
    spend(max(iterations * dimension, _MOST_VALUES) / _VALUES_PER_WORK)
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
        raise FitError(
            f"it is too hard to sample ({problems[0]}). Check that it is proper, and write it in "
            "non-centred form"
        )
    return mass
