"""The priors that brms sets from the outcome."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bfcheck.stan.brms.info import BrmsInfo
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import Name, unparse, walk
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, flatten

_LEAST_SCALE = 2.5
_MAD_TO_SD = 1.4826
_SMALLEST = re.compile(r"min_(Y(?:_\w+)?)")


class OutcomePrior(NamedTuple):
    density: Density
    parameter: Declaration
    written: str
    """As `prior()` would take it."""
    source: str
    """What of the outcome went into it."""
    suggestion: str
    """A distribution like it, in round numbers."""
    upper: float | None = None


def outcome_priors(
    factorisation: Factorisation, info: BrmsInfo, data: Mapping[str, Any]
) -> Iterator[OutcomePrior]:
    responses = [x for name in factorisation.outcomes for x in _on_each_link(data[name])]
    stated = [(name, x) for name, own in factorisation.priors.items() for x, _ in own]
    for name, density in sorted(stated, key=lambda each: each[1].node.start):
        parameter = factorisation.flow.parameters[name]
        written = f"{density.family}({unparse(*density.arguments)})"
        numbers = [evaluate(each, {}) for each in density.arguments]
        if (limit := _fixed_limit(parameter)) is not None:
            upper = float(f"{limit:.1g}")
            shown = written.replace(_literal(limit), f"{limit:.3g}")
            if shown == written:
                shown += " with an upper bound"
            suggestion = written.replace(_literal(limit), f"{upper:g}")
            source = f"smallest value, {limit:.3g}"
            yield OutcomePrior(density, parameter, shown, source, suggestion, upper)
        elif density.family == "student_t" and numbers[0] == 3 and None not in numbers:
            location, scale = (float(each or 0) for each in numbers[1:])
            parts = ["median"] if location else []
            if scale != _LEAST_SCALE:
                parts.append("spread")
            if info.default_priors is None:
                is_default = any(_has_statistics(x, location, scale) for x in responses)
            else:
                is_default = written in info.default_priors
            if parts and is_default:
                rounded = (f"{float(f'{each:.1g}'):g}" for each in (location, scale))
                suggestion = f"student_t(3, {', '.join(rounded)})"
                yield OutcomePrior(density, parameter, written, " and ".join(parts), suggestion)


def _on_each_link(response: Any) -> list[Any]:
    """Returns the response on the scale of each link for which brms looks at it."""
    values = np.ravel(response).astype(float)
    nonzero = np.where(values == 0, 0.1, values)
    with np.errstate(all="ignore"):
        linked = [values, np.log(nonzero), 1 / nonzero, nonzero**-2, np.sqrt(values)]
    return [each for each in linked if each.size and np.isfinite(each).all()]


def _has_statistics(values: Any, location: float, scale: float) -> bool:
    """Whether brms, which rounds to one decimal, would have made these numbers of the values."""
    median = np.median(values)
    spread = max(_LEAST_SCALE, _MAD_TO_SD * np.median(np.abs(values - median)))
    return bool(abs(spread - scale) < 0.051 and (not location or abs(median - location) < 0.051))


def _literal(limit: float) -> str:
    """The limit in a form that no one would write, so that it is known again."""
    return f"{limit:.17e}"


def _fixed_limit(parameter: Declaration) -> float | None:
    upper = parameter.bounds.get("upper")
    limit = evaluate(upper, {})
    return limit if upper and limit is not None and upper.label == _literal(limit) else None


def with_observed_minimum(program: Program, data: Mapping[str, Any]) -> Program:
    """Writes the smallest response into the priors, as brms does with the median and the spread.

    The density of these data stays the same, and the prior becomes one that can be drawn from.
    """
    blocks = ("parameters", "transformed parameters", "model")
    statements = flatten([each for block in blocks for each in program.syntax.statements(block)])
    edits = []
    for node in walk(*statements):
        match = _SMALLEST.fullmatch(node.label) if isinstance(node, Name) else None
        values = np.ravel(data.get(match[1], [])) if match else np.empty(0)
        if values.size and values.dtype.kind in "if" and values.min() > 0:
            text = _literal(values.min())
            edits.append(Edit(node.start, node.end, text))
    return program.edited(edits)


def below_any_minimum(program: Program) -> Program:
    """Bounds the shift by simulated responses too. Their likelihood is zero beyond that."""
    edits = []
    for name, parameter in program.syntax.declared("parameters").items():
        smallest = f"min_Y{name.removeprefix('ndt')}"
        if _fixed_limit(parameter) and smallest in program.syntax.declared("transformed data"):
            upper = parameter.bounds["upper"]
            edits.append(Edit(upper.start, upper.end, f"fmin({smallest}, {upper.label})"))
    return program.edited(edits)
