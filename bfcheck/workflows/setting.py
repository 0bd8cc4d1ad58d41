"""Describes the models and the data of a comparison, for its methods paragraph."""

import re
from collections.abc import Iterator

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Audit, Candidate, ModelSet
from bfcheck.models.priors.stated import Priors
from bfcheck.records.result import Provenance
from bfcheck.records.setting import ModelDescription, Setting
from bfcheck.stan.brms.formula_terms import coding_in_words
from bfcheck.stan.language.expressions import unparse, variables_in
from bfcheck.stan.language.syntax import Declaration


def priors_in(compared: ModelSet, observed: Data) -> list[Priors]:
    """Returns each program's priors, or nothing if the models have none."""
    return [Priors(each.stan, each.data | observed) for each in compared.models if each.stan]


def setting_of(audit: Audit, observed: Data, source: Provenance) -> Setting:
    stated = dict(zip(audit.names, priors_in(audit, observed), strict=False))
    models = {each.name: _described(each, stated.get(each.name)) for each in audit.models}
    return Setting(
        models=models,
        sizes=list(dict.fromkeys(size for each in stated.values() for size in _sizes(each))),
        inclusion=audit.inclusion,
        term_tests=audit.term_tests,
        is_linted=audit.spec.is_linted,
        provenance=source,
    )


def _described(model: Candidate, priors: Priors | None) -> ModelDescription:
    if model.hypothesis:
        return ModelDescription(probability=model.prior, hypothesis=model.hypothesis.text)
    if not priors:
        return ModelDescription(probability=model.prior)
    brms = priors.model.brms
    likelihood = (
        priors.distribution(factor.plain, with_variate=True)
        if factor.plain
        else unparse(factor.node)
        for factor in priors.factorisation.having("likelihood")
    )
    return ModelDescription(
        probability=model.prior,
        formula=brms.formula if brms else "",
        family=brms.family if brms else "",
        contrasts=list(map(coding_in_words, brms.codings)) if brms else [],
        brms_version=brms.version if brms else "",
        likelihood=list(dict.fromkeys(likelihood)),
        definitions=[] if brms else list(dict.fromkeys(_definitions(priors))),
        priors={priors.label(part): priors.written(part) for part in priors.parts},
    )


def _definitions(priors: Priors) -> Iterator[str]:
    flow = priors.flow
    used = variables_in(
        *flow.dependencies(*(factor.node for factor in priors.factorisation.factors))
    )
    for each in flow.statements:
        if isinstance(each, Declaration) and each in used and not each.function:
            if each.value:
                yield f"{each.name} = {unparse(each.value)}"
            for assignment in flow.assignments[each]:
                yield unparse(assignment).removesuffix(";")


def _sizes(priors: Priors) -> Iterator[str]:
    brms, sizes = priors.model.brms, priors.flow.sizes()
    for name, declaration in priors.flow.data.items():
        if name not in sizes or declaration.dims or name not in priors.data:
            continue
        count = f"{priors.data[name]:,}"
        if not brms:
            yield f"`{name}` = {count}"
        elif name == "N":
            yield f"{count} observations"
        elif re.fullmatch(r"N_\d+", name):
            terms = brms.terms_of(f"sd{name[1:]}")
            yield (f"{count} levels of `{terms[0].group}`" if terms else f"{count} groups")
