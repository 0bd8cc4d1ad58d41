"""The rule that every model gives a density to the same data, on the same scale."""

from collections.abc import Iterator

from bfcheck.lint.linted_model import LintedModel
from bfcheck.lint.rule import Comparison, Rule
from bfcheck.models.source.analysis.flow import parts_read
from bfcheck.models.source.analysis.terms import Term, Terms
from bfcheck.models.source.language.expressions import Call, Operation
from bfcheck.records.lint import Finding
from bfcheck.text import listed

_RESCALING = frozenset(
    {"log", "log1p", "log2", "log10", "exp", "sqrt", "cbrt", "logit", "inv", "inv_Phi", "/", "./"}
)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    for model in comparison.models:
        terms, others = model.terms, [each for each in comparison.models if each is not model]
        # Any other piece of likelihood may be the Jacobian.
        has_more = terms.ambiguous or any(not term.plain for term in terms.having("likelihood"))
        # A density of a literal, such as `bernoulli_lpmf(0 | p)`, is of no variable.
        for term in (each for each in terms.having("likelihood") if each.variates):
            outcome = f"`{listed(sorted(term.variates))}`"
            if not has_more and _is_rescaled(terms, term):
                if plain := [each.name for each in others if _takes_as_it_is(each.terms, term)]:
                    message = (
                        f"{model.name} gives a density to a transformation of {outcome}, and "
                        f"{listed(plain)} to {outcome} itself, so their evidences do not compare. "
                        "Add the log Jacobian, such as `target += -sum(log(y));` for `log(y)`."
                    )
                    yield model.finding("outcome_scale", "error", terms.place(term), message)
            elif term.plain and (
                without := [
                    each.name
                    for each in others
                    if not each.terms.ambiguous
                    and not any(term.variates & t.inputs for t in each.terms.all if not t.plain)
                    and not term.variates & each.terms.outcomes
                ]
            ):
                message = (
                    f"{model.name} gives a density to {outcome}, and {listed(without)} does not. "
                    "Evidences compare only if every model explains the same data."
                )
                yield model.finding("outcome_scale", "warning", terms.place(term), message)


def _is_rescaled(terms: Terms, term: Term) -> bool:
    if not term.plain or any(terms.flow.data[name].base == "int" for name in term.variates):
        return False
    sources = terms.flow.dependencies(term.plain.variate, values_only=True)
    return any(
        isinstance(each, Call | Operation) and each.label in _RESCALING
        for each in parts_read(*sources, values_only=True)
    )


def _takes_as_it_is(terms: Terms, theirs: Term) -> bool:
    own = [term for term in terms.having("likelihood") if term.variates == theirs.variates]
    return bool(own) and all(term.plain and not _is_rescaled(terms, term) for term in own)


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return all(each.terms.outcomes for each in comparison.models)


RULE = Rule("outcome_scale", "same outcome", _findings, _applies_to)
