"""Which estimator is used, where the command line names one or the audit file names none."""

from collections.abc import Sequence

from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import listed
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.data.sources import DataSources
from bfcheck.inputs.methods import METHODS
from bfcheck.inputs.schema import Spec
from bfcheck.models.effects.priors import has_group_effects


def with_method(spec: Spec, method: str | None) -> Spec:
    """Returns the settings under `--estimator`."""
    if method is None:
        return spec
    if method not in METHODS:
        fix = suggest(method, METHODS) or f"Choose among {listed(list(METHODS))}."
        raise InputError(f"`--estimator` names no method: `{method}`", fix=fix)
    if METHODS[method].needs == "data" and method != spec.estimator.method:
        fix = f"Write `estimator: {{method: {method}, {method}: ...}}` in an audit file."
        raise InputError(f"`--estimator {method}` does not say which {method} to run", fix=fix)
    return spec.model_copy(update={"estimator": spec.estimator.by_method(method)})


def with_default_method(spec: Spec, models: Sequence[Candidate]) -> Spec:
    """Chooses `collapsed` for mixed models, unless the user chose a method or a number of draws."""
    if "method" in spec.estimator.model_fields_set or any(each.sampler.draws for each in models):
        return spec
    programs = [each.stan for each in models if each.stan and DataSources.can_read(each.stan)]
    is_mixed = any(has_group_effects(each.factorisation) for each in programs)
    return with_method(spec, "collapsed") if is_mixed else spec
