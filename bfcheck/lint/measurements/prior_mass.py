"""Measures one model's prior: which parameters it leaves improper, and its total mass."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from bfcheck.arrays import Data, Floats
from bfcheck.errors import FitError
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import FitSettings, cached_fit
from bfcheck.lint.linted_model import PriorMeasurement, element_of, parameter_of
from bfcheck.lint.measurements.tails import probe_tails
from bfcheck.models.base import BoundModel, Model, SamplerSettings
from bfcheck.models.source.analysis.support import unbounded_scales
from bfcheck.models.source.analysis.terms import AmbiguousTerm, Terms
from bfcheck.models.source.prior import GIVE_PRIOR_ONLY, switched_off
from bfcheck.models.source.program import Program
from bfcheck.models.source.rewrites.centring import non_centred
from bfcheck.models.source.rewrites.editing import appended, with_lower_bounds
from bfcheck.models.source.rewrites.leaves import with_standard_leaves
from bfcheck.models.source.sizes import evaluate
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.evidence import Evidence
from bfcheck.session import Session
from bfcheck.simulate.seeds import fit_seed

_SETTINGS = SamplerSettings(chains=4, warmup=300, draws=1500, adapt_delta=0.85)
_TARGET_MCSE = 0.005
_MOST_VALUES = 2_000_000
_LARGEST_MCSE = 0.05
_LARGEST_RHAT = 1.02
_EDGE_DIVERGENCES = 0.01


Bind = Callable[[Program, Data], BoundModel]


def measure_prior(
    session: Session, generated: Collection[str] | None, task: tuple[int, Data]
) -> PriorMeasurement:
    """The task is a model's index and its data. `generated` names the data that are simulated."""
    audit, (index, data) = session.audit, task
    candidate, model = audit.models[index], audit.stan_models[index]
    doing, terms = f"measuring the prior of {candidate.name}", Terms(model.source, generated)

    def bind(program: Program, data: Data) -> BoundModel:
        announce(doing, audit.timeout)
        return model.rewritten(program).with_all_constants().bind(data, 1)

    prior, data, ambiguity = _isolated(bind, terms, data, model.prior_only)
    program = non_centred(with_standard_leaves(with_lower_bounds(prior, unbounded_scales(terms))))
    bound = bind(program, data)
    if (point := finite_point(bound)) is None:
        why = "its density is zero wherever bfcheck looked."
        return PriorMeasurement(was_separated=False, obstacle=why)
    coordinates = bound.coordinates()
    tails = probe_tails(Terms(program, generated), coordinates, bound.log_density, point)
    found = partial(PriorMeasurement, improper=tails.improper)
    if ambiguity:
        # What is flat even with the ambiguous terms left in is flat for certain.
        return found(was_separated=False, obstacle=f"{ambiguity.why}.", place=ambiguity.place)
    if tails.too_vague:
        why = f"`{tails.too_vague[0]}` has prior mass beyond the range of floating point."
        return found(obstacle=why)
    if (anchored := _anchored(program, tails.improper, coordinates)) is None:
        return found(obstacle="part of it is improper.")
    step = partial(announce, doing, max(candidate.timeout, 60))
    seed = fit_seed(audit.spec.seed, candidate.name, "prior")
    try:
        full = model.rewritten(anchored).with_all_constants()
        return found(mass=_mass(full, data, point.size, seed, step))
    except FitError as error:
        return found(obstacle=f"{error}.", did_not_settle=True)


def _isolated(
    bind: Bind, terms: Terms, data: Data, prior_only: Data | None
) -> tuple[Program, Data, AmbiguousTerm | None]:
    """Returns the prior's program and data, and any ambiguity that may leave likelihood in."""
    program, prior = terms.program, terms.prior_program()
    ambiguity = next(iter(terms.hidden + terms.ambiguous), None)
    if prior_only is None:
        if ambiguity and not terms.hidden:
            ambiguity = ambiguity._replace(why=f"{ambiguity.why}. {GIVE_PRIOR_ONLY.rstrip('.')}")
        return prior, data, ambiguity
    off = switched_off(program, data, prior_only)
    model = bind(program, off)
    point = finite_point(model)
    if terms.hidden or point is None or _loses_a_prior(terms, set(prior_only), model, point):
        return prior, data, ambiguity
    value, switched_on = model.log_density(point[None]), bind(program, data)
    is_as_large = len(switched_on.coordinates()) == point.size
    place = next(map(terms.place, terms.having("likelihood")), program.place_of_line(1))
    if is_as_large and switched_on.log_density(point[None]) == value:
        return program, off, AmbiguousTerm(place, "`prior_only` does not change its density")
    if not np.allclose(bind(prior, off).log_density(point[None]), value):
        return program, off, AmbiguousTerm(place, "`prior_only` leaves part of the likelihood on")
    # `{N: 0}` also takes away each observation's own parameters, whose priors count too.
    return prior, off if is_as_large or ambiguity else data, None


def _loses_a_prior(terms: Terms, switches: set[str], model: BoundModel, point: Floats) -> bool:
    """Whether `prior_only` takes a prior with it, as it does that of a missing value in brms."""
    flow = terms.flow
    flat = probe_tails(terms, model.coordinates(), model.log_density, point).improper
    return any(
        term.role == "unknown" or flow.inputs(*flow.conditions(term.statement)) & switches
        for term in terms.all
        if term.variates & set(map(parameter_of, flat))
    )


def _mass(
    model: Model, data: Data, dimension: int, seed: int, start_clock: Callable[[], None]
) -> Evidence:
    most_draws = _MOST_VALUES // (_SETTINGS.chains * max(dimension, 25))
    # Warp-III mirrors its proposals, which hides a hard edge. The plain bridge shows it.
    for method in ("warp3", "bridge"):
        start_clock()
        estimator = Escalation(Bridge(method), _TARGET_MCSE, most_draws)
        mass = cached_fit(model, data, FitSettings(estimator, _SETTINGS, kept=1), seed).evidence
        fit = mass.diagnostics
        assert fit
        if mass.zero_weight or fit.divergences < _EDGE_DIVERGENCES * fit.chains * fit.draws:
            break
    assert fit
    # A prior with a hard edge inside its declared range diverges there, and harmlessly.
    excused = mass.model_copy(update={"diagnostics": fit.model_copy(update={"divergences": 0})})
    problems = (excused if mass.zero_weight else mass).warnings
    if fit.rhat > _LARGEST_RHAT or (mass.mcse or 0) > _LARGEST_MCSE:
        problems.append(f"R-hat is {fit.rhat:.2f} and the Monte Carlo error {mass.mcse:.2f}")
    if problems:
        raise FitError(f"the prior is too hard to sample ({problems[0]})")
    return mass


def finite_point(model: BoundModel) -> Floats | None:
    """Returns the best of some random points on the unconstrained scale."""
    shape = (40, len(model.coordinates()))
    points = (
        np.random.default_rng(0).uniform(-1, 1, shape) * np.geomspace(0.1, 4, shape[0])[:, None]
    )
    values = model.log_density(points)
    return points[values.argmax()] if np.isfinite(values.max()) else None


def _anchored(
    program: Program, improper: Collection[str], coordinates: list[str]
) -> Program | None:
    """Puts a proper factor on each improper coordinate, so that the rest can be compared."""
    statements = []
    for name in dict.fromkeys(map(parameter_of, improper)):
        declaration = program.syntax.declared("parameters")[name]
        bounds = {side: evaluate(each, {}) for side, each in declaration.bounds.items()}
        if (
            not declaration.is_plain_real
            or bounds not in ({}, {"lower": 0})
            or "model" not in program.syntax.blocks
        ):
            return None
        own = [each for each in coordinates if parameter_of(each) == name]
        if len(declaration.dims) <= 1 and all(each in improper for each in own):
            variates = [name]
        else:
            variates = [element_of(each) for each in own if each in improper]
        family = "lognormal" if bounds else "normal"
        statements += [f"target += {family}_lpdf({each} | 0, 1);" for each in variates]
    text = f" {' '.join(statements)} "
    return program.edited([appended(program, "model", text)]) if statements else program
