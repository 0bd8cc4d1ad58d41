"""Chooses the rows that stay as observed under posterior SBC, while the rest are drawn.

The rows must be enough to make each posterior proper, and few enough to leave each model likely.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from bfcheck.base.arrays import Ints
from bfcheck.base.errors import FitError, InputError, reason_for
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.likelihood import (
    DerivedLikelihood,
    Underivable,
    methods_by_line,
)
from bfcheck.models.derived.other_rows import OtherRows
from bfcheck.models.derived.reading import Outcomes
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.pool import Failed
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.factors.rows import Rows, cuttable_sizes
from bfcheck.stan.rewrites.first_rows import first_rows
from bfcheck.stan.tracing.graph import Untraceable
from bfcheck.stats.probabilities import log_posterior_probabilities
from bfcheck.workflows.deriving.likelihoods import BeyondTheLikelihood
from bfcheck.workflows.posterior_sbc import first_evidence

_SIZES = (3, 5, 8, 12, 20, 32, 50, 80)
_LARGEST_SHARE = 2 / 3
_CHOICES = 4
"""How many sets of rows are tried, among those that give proper posteriors."""
_LIKELY, _POSSIBLE = 0.25, 0.003
"""The least probability of a model, as a share of its prior one: to aim for, and to accept."""
_CHECKS = 4
_USE_PROPER = "Give the parameters proper priors, or write a posterior SBC with `condition_on`."

Conditioned = tuple[ParameterSource[StanModel], DerivedLikelihood]
"""A model's posterior given the rows that stay, and its likelihood of the other rows."""


def on_first_rows(workers: Workers, derivation: Derivation) -> tuple[Derivation, list[Evidence]]:
    """Also returns each model's evidence on the rows that stay."""
    plan, counts = workers.plan, _row_counts(derivation)
    priors, found = np.array([each.prior for each in plan.models]), []
    why = "there are too few observations"
    for sets in _choices(counts, any(x.is_sequential for x in derivation.likelihoods)):
        for rows in sets:
            trial = replace(derivation, rows=rows)
            outcomes = workers.outcomes(_posterior, range(priors.size), trial)
            try:
                sources, likelihoods = zip(*map(_unless_failed, outcomes), strict=True)
                evidence = first_evidence(workers, sources)
            except (FitError, InputError) as error:
                if isinstance(error, Underivable):
                    raise
                why = reason_for(error)
                break
            shares = log_posterior_probabilities(np.array([x.estimate for x in evidence]), priors)
            least = float((np.exp(shares) / priors).min())
            found.append(
                (least, replace(trial, sources=sources, likelihoods=likelihoods), evidence)
            )
            why = "even a few observations all but rule one model out"
            if least >= _LIKELY or len(found) == _CHOICES:
                break
        if found and (found[-1][0] >= _LIKELY or len(found) == _CHOICES):
            break
    if not found or (best := max(found, key=lambda each: each[0]))[0] < _POSSIBLE:
        raise _no_first_rows(derivation, why)
    return best[1], best[2]


def _unless_failed(outcome: Conditioned | Failed) -> Conditioned:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _no_first_rows(derivation: Derivation, why: str) -> Underivable:
    program = derivation.likelihoods[0].reading.source
    return BeyondTheLikelihood(
        f"the priors are improper, and posterior SBC cannot start from part of the data: {why}",
        *program.place_of_block("parameters"),
        _USE_PROPER,
    )


def _row_counts(derivation: Derivation) -> dict[str, int]:
    if derivation.has_placeholders:
        raise _no_first_rows(derivation, "the data hold no observed outcome")
    if (rows := derivation.censored) and not (
        derivation.outcomes == [rows.time] and "exact" in rows.sides
    ):
        raise _no_first_rows(derivation, "no flag marks the values that were observed exactly")
    counts = {}
    for name in derivation.outcomes:
        factorisations = [each.reading.factorisation for each in derivation.likelihoods]
        if not (sizes := cuttable_sizes(factorisations, name)):
            raise _no_first_rows(derivation, f"`{name}` has no size, such as `N`, to cut it by")
        counts[sizes[0]] = derivation.data[0][sizes[0]]
    return counts


def _choices(counts: dict[str, int], is_series: bool) -> Iterator[list[Rows]]:
    """Yields for each size some sets of rows, spread over the data so as to meet every group."""
    rng = np.random.default_rng(0)

    def spread(size: int, count: int) -> Ints:
        edges = np.linspace(0, count, size + 1).astype(int)
        return np.arange(size) if is_series else rng.integers(edges[:-1], edges[1:])

    for size in (each for each in _SIZES if each <= _LARGEST_SHARE * max(counts.values())):
        yield [
            {name: spread(min(size, count), count) for name, count in counts.items()}
            for _ in range(1 if is_series else _CHOICES)
        ]


def _posterior(session: Session, derivation: Derivation, index: int) -> Conditioned:
    model, data = session.plan.stan_models[index], derivation.data[index]
    reading, name = derivation.likelihoods[index].reading, session.plan.names[index]
    program, cut = first_rows(model.source, data, derivation.rows, reading.outcomes)
    announce(f"drawing the parameters of {name}", session.plan.timeout)
    source = ParameterSource(model.rewritten(program).on_quickest_engine(cut), cut).by_nuts()
    # The posterior given these rows must be the whole model with the other rows summed out.
    rng, gaps = np.random.default_rng(0), []
    outcomes = Outcomes(replace(reading, held=derivation.held), data)
    first, prior = model.bind_quickly(program, cut), model.bind_quickly(reading.prior, data)
    others = OtherRows(reading.prior, data, derivation.rows)
    for values in islice(source.draws(rng), _CHECKS):
        try:
            whole, log_prior = others.completed(values, rng, measures=True)
            sample = outcomes.draw(outcomes.trace(whole), rng, measures=True)
        except Untraceable as problem:
            raise _no_first_rows(derivation, problem.why) from None
        except Impossible as problem:
            raise FitError(problem.why) from None
        if not others.seen:
            log_prior = prior.log_density_at(values, jacobian=False)
        gaps.append(first.log_density_at(values, jacobian=False) - log_prior - sample.log_mass)
    if not np.ptp(gaps) < 0.01 + 3 * sample.error:
        raise _no_first_rows(
            derivation, f"the parameters of {name} mean something else on fewer rows"
        )
    return source, replace(derivation.likelihoods[index], methods=methods_by_line(reading, sample))
