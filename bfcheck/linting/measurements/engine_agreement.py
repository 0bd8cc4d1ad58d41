"""Holds the engine's log density against that of a second evaluator."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base import work
from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.engine import Disagreement, EngineMeasurement
from bfcheck.linting.measurements.points import random_points
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import BoundModel, one_by_one
from bfcheck.stan.language.program import Place
from bfcheck.stan.rewrites.probes import generating, probes
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable
from bfcheck.stan.tracing.plain import PlainTracer

_ROUNDING = 1e-10
"""The share of a very large log density that may be lost in adding it up."""
_FEW = 3
_WORK_ON_FEW = 1_000_000
"""A program that takes more is traced at fewer points."""
_WORK_ON_MORE = 2000
"""More points are traced while that is cheap, since only some may take a faulty branch."""
_MOST_BY_CMDSTAN = 8


class _Point(NamedTuple):
    values: Data
    log_density: float
    """The engine's."""


class _Opinion(NamedTuple):
    """What one other evaluator says."""

    agreed: int = 0
    differs_at: _Point | None = None
    own: float = np.nan
    """Its log density there."""
    obstacle: str | None = None
    place: Place | None = None


def measure_engine(
    model: StanModel, data: Data, fitted: Sequence[Data], may_compile: bool = False
) -> EngineMeasurement:
    """`fitted` are draws from the posterior. `may_compile` asks CmdStan in the tracer's place."""
    found = EngineMeasurement(model.engine == "embedded")
    bound = _bound(model, data)
    if not (points := _points(model, bound, fitted if model.parameters else [{}])):
        found, points = replace(found, at_posterior=False), _points(model, bound, _guesses(bound))
    if not points:
        return replace(found, obstacle="no values of the parameters with any density were found")
    if not found.is_embedded:
        return _of_cmdstan(model, data, points, found)
    if may_compile:
        found = replace(found, by_cmdstan=True)
        opinion = _by_engine("cmdstan", model, data, points)
    else:
        opinion = _by_tracer(model, data, points)
    if opinion.obstacle:
        found = replace(found, needs_cmdstan=not may_compile)
        return replace(found, obstacle=opinion.obstacle, place=opinion.place)
    if not (point := opinion.differs_at):
        return replace(found, agreed=opinion.agreed)
    whole = Disagreement(point.log_density - opinion.own)
    return replace(found, disagreement=_placed(whole, model, data, point))


def _of_cmdstan(
    model: StanModel, data: Data, points: list[_Point], found: EngineMeasurement
) -> EngineMeasurement:
    """One other evaluator on its side is enough, and it takes both to speak against it."""
    traced = _by_tracer(model, data, points)
    embedded = _by_engine("embedded", model, data, points)
    if agreed := traced.agreed or embedded.agreed:
        return replace(found, agreed=agreed, embedded_is_wrong=bool(embedded.differs_at))
    if traced.differs_at and _agree(traced.own, embedded.own):
        return replace(found, disagreement=Disagreement(traced.differs_at.log_density - traced.own))
    first = traced.obstacle or "bfcheck's own evaluator gives another density"
    second = "cannot run the program" if embedded.obstacle else "gives another density"
    return replace(
        found,
        obstacle=f"{first}, and the embedded engine {second}",
        place=traced.place,
        embedded_is_wrong=bool(embedded.differs_at),
    )


def _bound(model: StanModel, data: Data) -> BoundModel:
    return model.with_all_constants().bind(data, 1)


def _guesses(bound: BoundModel) -> list[Data]:
    """Returns the best of some random points, since evaluators round differently far in a tail."""
    points = random_points(len(bound.coordinates()))
    best = points[np.argsort(-bound.log_density(points))[:_MOST_BY_CMDSTAN]]
    return one_by_one(bound.variables(best), len(best))


def _points(model: StanModel, bound: BoundModel, draws: Sequence[Data]) -> list[_Point]:
    """Returns the draws that have a density, as the engine rounds them."""
    found = []
    for draw in draws if model.engine == "embedded" else draws[:_MOST_BY_CMDSTAN]:
        values = {name: draw[name] for name in model.parameters if name in draw}
        if np.isfinite(density := bound.log_density_at(values, jacobian=False)):
            # The engine unconstrains them and constrains them again, which matters near a bound.
            with suppress(InputError):
                point = bound.unconstrain({x: np.array([each]) for x, each in values.items()})
                values = one_by_one(bound.variables(point), 1)[0] if values else values
            found.append(_Point(values, density))
    return found


def _agree(one: float, other: float) -> bool:
    """Less would not allow for how `lgamma` rounds at the huge values of a vague prior."""
    return bool(np.isclose(one, other, _ROUNDING, NEGLIGIBLE))


def _compared(log_density: Callable[[_Point], float], points: Sequence[_Point]) -> _Opinion:
    for point in points:
        if not _agree(own := log_density(point), point.log_density):
            return _Opinion(differs_at=point, own=own)
    return _Opinion(agreed=len(points))


def _by_engine(engine: str, model: StanModel, data: Data, points: list[_Point]) -> _Opinion:
    """Compares with the Jacobians, since the engines differ in what they count among those."""

    def log_density(point: _Point) -> float:
        own, given = (each.log_density_at(point.values, jacobian=True) for each in bounds)
        return point.log_density + own - given

    try:
        bounds = [_bound(each, data) for each in (replace(model, engine=engine), model)]
        return _compared(log_density, points[:_MOST_BY_CMDSTAN])
    except InputError as error:
        return _Opinion(obstacle=error.why.splitlines()[0].rstrip(":"))


def _by_tracer(model: StanModel, data: Data, points: list[_Point]) -> _Opinion:
    try:
        tracer = _tracer(model, data)
        opinion = _within_budget(tracer, points)
    except Untraceable as problem:
        place = None if problem.at is None else model.source.place_at(problem.at)
        return _Opinion(obstacle=problem.why, place=place)
    except (work.OutOfWork, FitError) as problem:
        return _Opinion(obstacle=str(problem))
    except Rejected:
        return _Opinion(obstacle="bfcheck's own evaluator fails in `transformed data`")
    if opinion.differs_at and not np.isfinite(opinion.own):  # It may have underflowed.
        return opinion._replace(obstacle="bfcheck's own evaluator finds no density where Stan does")
    if opinion.differs_at and tracer.inexact:
        why = f"bfcheck cannot match Stan's result of `{min(tracer.inexact)}` closely enough"
        return opinion._replace(obstacle=why)
    return opinion


def _within_budget(tracer: PlainTracer, points: list[_Point]) -> _Opinion:
    """Compares the first point whatever it costs, and as many more as are cheap."""

    def log_density(point: _Point) -> float:
        return tracer.log_density(point.values)

    opinion = _compared(log_density, points[:1])
    for units, more in ((_WORK_ON_FEW, points[1:_FEW]), (_WORK_ON_MORE, points[_FEW:])):
        try:
            with work.budget(units):
                for point in more:
                    if opinion.differs_at:
                        return opinion
                    latest = _compared(log_density, [point])
                    opinion = latest if latest.differs_at else _Opinion(opinion.agreed + 1)
        except work.OutOfWork:
            break
    return opinion


def _tracer(model: StanModel, data: Data) -> PlainTracer:
    """Without the Jacobian, CmdStan leaves out `jacobian +=` too."""
    tracer = PlainTracer(model.source, model.conform(data), with_jacobian=model.engine != "cmdstan")
    if random := tracer.random_data:
        program, prefix = generating(model.source, random)
        drawn = model.rewritten(program).bind(data, 1).generate(1)
        tracer.take(random, {name.removeprefix(prefix): each[0] for name, each in drawn.items()})
    return tracer


def _placed(whole: Disagreement, model: StanModel, data: Data, point: _Point) -> Disagreement:
    """Adds the first statement whose own effect differs."""
    with suppress(work.OutOfWork):
        for program, statement, variable in probes(model.source):
            probe = model.rewritten(program)
            with suppress(InputError, FitError, Untraceable, Rejected):
                engine = _bound(probe, data).log_density_at(point.values, jacobian=False)
                traced = (tracer := _tracer(probe, data)).log_density(point.values)
                if np.isfinite(traced) and not tracer.inexact and not _agree(engine, traced):
                    place = model.source.place_at(statement.start)
                    return replace(whole, place=place, variable=variable)
    return whole
