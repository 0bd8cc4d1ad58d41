"""Every form that is compared, in the groups that CmdStan compiles together."""

from itertools import chain

from tests.models.engines.differential import (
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

_CALCULATED = (
    signatures.unary, signatures.binary, signatures.mixed, signatures.algebra,
    signatures.containers, signatures.scalars, signatures.transforms, operations.operators,
    operations.indices, operations.assignments, control_flow.jumps,
    control_flow.loops_and_branches, control_flow.returns, control_flow.own_functions,
    solvers.solvers,
)  # fmt: skip
CALCULATIONS = {group.__name__: list(dict.fromkeys(group())) for group in _CALCULATED}
