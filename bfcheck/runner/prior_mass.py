"""Measures one model's prior: which parameters it leaves improper, and its total mass."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bfcheck.arrays import Data, Floats
from bfcheck.engines.base import BoundModel, Settings
from bfcheck.errors import FitError
from bfcheck.lint.subject import PriorMeasurement, element_of, parameter_of
from bfcheck.lint.tails import probe_tails
from bfcheck.records.evidence import Evidence
from bfcheck.runner.fitting import cached_fit
from bfcheck.runner.recipes import Recipe
from bfcheck.runner.seeds import fit_seed
from bfcheck.runner.session import Session
from bfcheck.source.centring import non_centred
from bfcheck.source.leaves import with_standard_leaves
from bfcheck.source.prior import GIVE_PRIOR_ONLY, switched_off
from bfcheck.source.program import Program
from bfcheck.source.rewrite import with_all_constants, with_statements
from bfcheck.source.sizes import evaluate
from bfcheck.source.support import unbounded_scales, with_lower_bounds
from bfcheck.source.terms import Doubt, Terms
from bfcheck.spec.audit import Candidate

_SETTINGS = Settings(chains=4, warmup=300, draws=1500, adapt_delta=0.85)
_TARGET_MCSE = 0.005
_MOST_VALUES = 2_000_000
_LARGEST_MCSE = 0.05
_LARGEST_RHAT = 1.02
_EDGE_DIVERGENCES = 0.01


def measure_prior(
    session: Session, generated: Collection[str] | None, task: tuple[int, Data]
) -> PriorMeasurement:
    candidate, data = session.audit.models[task[0]], task[1]
    assert candidate.program
    terms = Terms(candidate.program, generated)
    prior, data, doubt = _isolated(session, candidate, terms, data)
    program = non_centred(with_standard_leaves(with_lower_bounds(prior, unbounded_scales(terms))))
    return _measure(session, candidate, program, data, generated, doubt)


def _bind(session: Session, candidate: Candidate, program: Program, data: Data) -> BoundModel:
    return session.bind(with_all_constants(program), data, 1, _doing(candidate))


def _doing(candidate: Candidate) -> str:
    return f"measuring the prior of {candidate.name}"


def _isolated(
    session: Session, candidate: Candidate, terms: Terms, data: Data
) -> tuple[Program, Data, Doubt | None]:
    """The program and data of the prior. With a doubt, some likelihood may be left in."""
    program, prior = terms.program, terms.prior_program()
    doubt = next(iter(terms.hidden + terms.doubts), None)
    if candidate.prior_only is None:
        if doubt and not terms.hidden:
            doubt = doubt._replace(why=f"{doubt.why}. {GIVE_PRIOR_ONLY.rstrip('.')}")
        return prior, data, doubt
    off = switched_off(program, data, candidate.prior_only)
    model = _bind(session, candidate, program, off)
    point = finite_point(model)
    if terms.hidden or point is None or _loses_a_prior(terms, candidate, model, point):
        return prior, data, doubt
    value, switched_on = model.log_density(point[None]), _bind(session, candidate, program, data)
    is_as_large = len(switched_on.coordinates()) == point.size
    place = next(map(terms.place, terms.having("likelihood")), program.place_of_line(1))
    if is_as_large and switched_on.log_density(point[None]) == value:
        return program, off, Doubt(place, "`prior_only` does not change its density")
    if not np.allclose(_bind(session, candidate, prior, off).log_density(point[None]), value):
        return program, off, Doubt(place, "`prior_only` leaves part of the likelihood on")
    # `{N: 0}` also takes away each observation's own parameters, whose priors count too.
    return prior, off if is_as_large or doubt else data, None


def _loses_a_prior(terms: Terms, candidate: Candidate, model: BoundModel, point: Floats) -> bool:
    """Whether `prior_only` takes a prior with it, as it does that of a missing value in brms."""
    flow, switches = terms.flow, set(candidate.prior_only or ())
    flat = probe_tails(terms, model.coordinates(), model.log_density, point).improper
    return any(
        term.role == "unknown" or flow.roots(*flow.conditions(term.site)) & switches
        for term in terms.all
        if term.variates & set(map(parameter_of, flat))
    )


def _measure(
    session: Session,
    candidate: Candidate,
    program: Program,
    data: Data,
    generated: Collection[str] | None,
    doubt: Doubt | None,
) -> PriorMeasurement:
    model = _bind(session, candidate, program, data)
    if (point := finite_point(model)) is None:
        why = "its density is zero wherever bfcheck looked."
        return PriorMeasurement(was_separated=False, obstacle=why)
    coordinates = model.coordinates()
    tails = probe_tails(Terms(program, generated), coordinates, model.log_density, point)
    found = PriorMeasurement(improper=tails.improper)
    if doubt:
        # What is flat even with the doubtful terms left in is flat for certain.
        return replace(found, was_separated=False, obstacle=f"{doubt.why}.", place=doubt.place)
    if tails.too_vague:
        why = f"`{tails.too_vague[0]}` has prior mass beyond the range of floating point."
        return replace(found, obstacle=why)
    if (anchored := _anchored(program, tails.improper, coordinates)) is None:
        return replace(found, obstacle="part of it is improper.")
    try:
        return replace(found, mass=_mass(session, candidate, anchored, data, point.size))
    except FitError as error:
        return replace(found, obstacle=f"{error}.", did_not_settle=True)


def _mass(
    session: Session, candidate: Candidate, program: Program, data: Data, dimension: int
) -> Evidence:
    most_draws = _MOST_VALUES // (_SETTINGS.chains * max(dimension, 25))
    # Warp-III mirrors its proposals, which hides a hard edge. The plain bridge shows it.
    for method in ("warp3", "bridge"):
        mass = cached_fit(
            session,
            with_all_constants(program),
            data,
            Recipe(_SETTINGS, method, _TARGET_MCSE, most_draws, kept=1),
            fit_seed(session.audit.spec.seed, candidate.name, "prior"),
            _doing(candidate),
            max(candidate.timeout, 60),
        ).evidence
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
    """The best of some random points on the unconstrained scale."""
    shape = (40, len(model.coordinates()))
    points = (
        np.random.default_rng(0).uniform(-1, 1, shape) * np.geomspace(0.1, 4, shape[0])[:, None]
    )
    values = model.log_density(points)
    return points[values.argmax()] if np.isfinite(values.max()) else None


def _anchored(
    program: Program, improper: Collection[str], coordinates: list[str]
) -> Program | None:
    """With a proper factor on each improper coordinate, so that the rest can be compared."""
    statements = []
    for name in dict.fromkeys(map(parameter_of, improper)):
        declaration = program.syntax.declared("parameters")[name]
        bounds = {side: evaluate(each, {}) for side, each in declaration.bounds.items()}
        if (
            declaration.base not in ("real", "vector", "row_vector", "matrix")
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
    return with_statements(program, " ".join(statements)) if statements else program
