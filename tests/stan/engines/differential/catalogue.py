"""Every form that is compared, in the groups that CmdStan compiles together."""

from itertools import chain

from tests.stan.engines.differential import (
    control_flow,
    distributions,
    language,
    operations,
    signatures,
    solvers,
)

_FOUND = {
    "univariate": chain(*map(distributions.univariate, distributions.UNIVARIATE)),
    "multivariate": chain(*map(distributions.other, distributions.OTHERS)),
    "language": chain(distributions.truncated(), language.constrained(), language.statements()),
}
GROUPS = {name: list({str(form): form for form in own}.values()) for name, own in _FOUND.items()}
FORMS = {str(form): form for forms in GROUPS.values() for form in forms}

_CALCULATED = {
    "Calls": (
        signatures.unary, signatures.binary, signatures.mixed, signatures.algebra,
        signatures.containers, signatures.scalars, signatures.transforms, solvers.solvers,
    ),
    "Operators, indices and assignments": (
        operations.operators, operations.indices, operations.assignments,
    ),
    "Control flow": (
        control_flow.jumps, control_flow.loops_and_branches, control_flow.returns,
        control_flow.own_functions,
    ),
}  # fmt: skip
CALCULATIONS = {
    group.__name__: list(dict.fromkeys(group())) for group in chain(*_CALCULATED.values())
}
KINDS = {
    kind: list(dict.fromkeys(each for group in groups for each in CALCULATIONS[group.__name__]))
    for kind, groups in _CALCULATED.items()
}
"""The calculations under the titles that they have in docs/engines.md."""
