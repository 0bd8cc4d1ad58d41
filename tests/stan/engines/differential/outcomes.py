"""What the embedded engine and the tracer make of a calculation."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from bfcheck.base.errors import InputError
from bfcheck.stan.engines import get_engine
from bfcheck.stan.language.data import conform
from bfcheck.stan.language.program import Place, Program
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable, value_of
from bfcheck.stan.tracing.tracer import Tracer
from tests.stan.engines.differential import calculated
from tests.stan.engines.differential.calculation import Calculation
from tests.stan.engines.differential.variables import spread

# Each place, with the real variables that are parameters there.
SETTINGS = {
    "parameters": ("model", slice(None)),
    "data": ("model", slice(0)),
    "first a parameter": ("model", slice(0, None, 2)),
    "first data": ("model", slice(1, None, 2)),
    "transformed data": ("transformed data", slice(0)),
    "transformed parameters": ("transformed parameters", slice(None)),
    "function": ("function", slice(None)),
    "branch": ("branch", slice(None)),
    "while": ("while", slice(None)),
    "long loop": ("long loop", slice(None)),
    "generated": ("generated quantities", slice(None)),
    "random branch": ("random branch", slice(0)),
}
_WITHOUT_TARGET = (
    "transformed data",
    "transformed parameters",
    "long loop",
    "generated",
    "random branch",
)
_GATE = {"gate": np.array(0.1)}
_BATCH = 16
stored = cache(calculated.stored)


def program_of(text: str) -> Program:
    places = tuple(Place("form.stan", at + 1) for at in range(text.count("\n") + 1))
    return Program("form.stan", text, places)


def applies(calculation: Calculation, setting: str) -> bool:
    if calculation.uses_jacobian and SETTINGS[setting][0] != "model":
        return False
    if setting.startswith("first"):
        return len(calculation.reals) > 1
    if setting == "long loop" and np.isinf(stored()[calculation.key]):  # It is multiplied by 0.
        return False
    return not (calculation.uses_target and setting in _WITHOUT_TARGET)


def _bound(calculation: Calculation, setting: str):
    place, chosen = SETTINGS[setting]
    parameters, values = calculation.reals[chosen], calculation.values
    data = {name: value for name, value in values.items() if name not in parameters}
    model = get_engine("embedded").bind(program_of(calculation.text(place, parameters)), data, 1)
    given = _GATE | {name: values[name] for name in parameters}
    return model, model.unconstrain({name: value[np.newaxis] for name, value in given.items()})


def by_engine(calculation: Calculation, setting: str) -> float | InputError:
    try:
        model, point = _bound(calculation, setting)
    except InputError as error:
        return error
    if setting not in ("generated", "random branch"):
        return model.log_density(point)[0]
    totals = model.variables(point).get("total")
    return InputError(model.notes[0]) if totals is None else totals[0]


def has_right_slope(calculation: Calculation) -> bool:
    """Compares the gradient with differences, where the density is finite all around."""
    model, point = _bound(calculation, "parameters")
    direction = 1 + spread("direction", point.size)
    densities = model.log_density(point + np.outer([1e-6, -1e-6], direction))
    if not np.isfinite(densities).all():
        return True
    expected, tolerance = (densities[0] - densities[1]) / 2e-6, 1e-7 * (1 + abs(densities[0]))
    return bool(np.isclose(model.gradient(point)[0] @ direction, expected, 1e-5, tolerance))


@np.errstate(all="ignore")
def by_tracer(calculation: Calculation, unknown: Sequence[str]) -> float | Untraceable:
    program = program_of(calculation.text("model", ()))
    try:
        trace = Tracer(program, conform(program, calculation.values), unknown).trace(_GATE)
    except Untraceable as problem:
        return problem
    except Rejected:
        return -np.inf
    return trace.constant + sum(each.weight * value_of(each.node, {}) for each in trace.terms)


def agrees(found: float | Exception, calculations: Sequence[Calculation]) -> bool:
    """Whether it is the sum of CmdStan's values. Where Stan stops, any error will do."""
    expected = np.array([stored()[each.key] for each in calculations])
    if not expected.sum() > -np.inf:
        return isinstance(found, Exception) or not found > -np.inf
    if isinstance(found, Exception):
        return False
    is_solved = any("(own, " in each.statements for each in calculations)
    tolerance = (1e-5 if is_solved else 1e-9) * (1e-3 + np.abs(expected).sum())
    return bool(found == expected.sum() or abs(found - expected.sum()) <= tolerance < np.inf)


def batches(calculations: Sequence[Calculation]) -> Iterator[list[Calculation]]:
    """Groups plain expressions of moderate size, since one program for their sum builds faster."""
    plain = []
    for each in calculations:
        is_plain = each.statements.count(";") == 1 and each.statements.startswith("total +=")
        is_alone = each.functions or each.uses_jacobian or each.uses_target
        if is_plain and not is_alone and 1e-3 < abs(stored()[each.key]) < 1e5:
            plain.append(each)
        else:
            yield [each]
    yield from (plain[at : at + _BATCH] for at in range(0, len(plain), _BATCH))


def added_up(calculations: Sequence[Calculation]) -> Calculation:
    weighed = dict.fromkeys(kind for each in calculations for kind in each.weighed)
    statements = " ".join(each.statements for each in calculations)
    return Calculation(statements, calculations[0].functions, tuple(weighed))


def disagreements(calculations: Sequence[Calculation], outcome) -> dict[str, float | Exception]:
    """Returns by their text those for which `outcome` does not give CmdStan's value."""
    found = {}
    for batch in batches(calculations):
        if len(batch) == 1 or not agrees(outcome(added_up(batch)), batch):
            own = {each: outcome(each) for each in batch}
            found |= {str(each): x for each, x in own.items() if not agrees(x, [each])}
    return found
