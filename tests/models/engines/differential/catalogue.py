"""Every form that is compared, in the groups that CmdStan compiles together."""

from itertools import chain

from tests.models.engines.differential import distributions, language

_FOUND = {
    "univariate": chain(*map(distributions.univariate, distributions.UNIVARIATE)),
    "multivariate": chain(*map(distributions.other, distributions.OTHERS)),
    "language": chain(distributions.truncated(), language.constrained(), language.statements()),
}
GROUPS = {name: list({str(form): form for form in own}.values()) for name, own in _FOUND.items()}
FORMS = {str(form): form for forms in GROUPS.values() for form in forms}
