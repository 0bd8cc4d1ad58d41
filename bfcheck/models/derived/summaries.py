"""Puts the observed mean and spread in the place of those that standardise a program's outcome."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.models.derived.points import posterior_points
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.variates import SUMMARIES
from bfcheck.stan.language.expressions import Call, unparse, walk
from bfcheck.stan.language.program import Edit
from bfcheck.stan.tracing.graph import Untraceable
from bfcheck.stan.tracing.tracer import Tracer


def with_summaries_held(model: StanModel, data: Data) -> StanModel | None:
    """Returns None unless that leaves the density of these data as it is."""
    data, source = model.conform(data), model.source
    with suppress(Untraceable, InputError, KeyError):
        held = source.edited(_edits(model, Tracer(source, data, ())))
        points = posterior_points(model, data)[:3]
        before, after = (
            [model.bind_quickly(each, data).log_density_at(x, jacobian=False) for x in points]
            for each in (source, held)
        )
        if points and np.allclose(before, after, rtol=1e-9):
            return model.rewritten(held)
    return None


def _edits(model: StanModel, tracer: Tracer) -> Iterator[Edit]:
    likelihood, flow = model.factorisation.likelihood, model.factorisation.flow
    statements = [each for each in flow.statements if not each.function]
    sources = set(walk(*flow.dependencies(*(each.variate for each in likelihood.densities))))
    for call in dict.fromkeys(x for x in walk(*statements) if isinstance(x, Call) and x in sources):
        if not likelihood.reads_outcome(call) or flow.inputs(call) & flow.parameters.keys():
            continue
        if call.label in (*SUMMARIES, "sum", "dot_self") and call.type.is_scalar:
            yield Edit(call.start, call.end, f"({float(tracer.before_parameters(call))!r})")
        elif flow.syntax.definitions(call) and len(call.operands) == 1:
            # A function that standardises may serve the predictors too.
            given, result = (tracer.before_parameters(x) for x in (call.operands[0], call))
            if np.ndim(given) == 1 and np.shape(given) == np.shape(result):
                slope, shift = np.polyfit(np.asarray(given, float), np.asarray(result, float), 1)
                text = f"({float(shift)!r} + {float(slope)!r} * ({unparse(call.operands[0])}))"
                yield Edit(call.start, call.end, text)
