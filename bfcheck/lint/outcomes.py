"""Rules on how the outcome is used: in a prior, or on another scale than in the other models."""

from collections.abc import Iterator, Sequence

from bfcheck.lint.subject import Subject
from bfcheck.records.lint import Finding, Severity
from bfcheck.source.flow import Scoped
from bfcheck.source.terms import Term, Terms
from bfcheck.source.tokens import Expression, closing, names, without_indices
from bfcheck.text import listed

_RESCALING = frozenset(
    {"log", "log1p", "log2", "log10", "exp", "sqrt", "cbrt", "logit", "inv", "inv_Phi", "/", "./"}
)


def outcome_prior_findings(subject: Subject) -> Iterator[Finding]:
    terms, flow = subject.terms, subject.terms.flow
    for term in terms.having("prior"):
        expression = Scoped(term.site.scope, term.tokens)
        # An outcome that the parameter does not explain, such as a mediator, may come before it.
        used = {
            name
            for name in flow.roots(expression) & terms.outcomes
            if term.variates & _ancestors(terms, name)
        }
        if not used:
            continue
        is_series = term.plain is None or len(term.plain.variate) > 1
        is_whole = any(
            token.text in used and not _may_be_earlier(tokens[at + 1 :], is_series=is_series)
            for tokens in map(flow.sized, flow.behind(expression))
            for at, token in enumerate(tokens)
        )
        # In a function, the arguments of different calls are merged.
        is_certain = is_whole and not term.site.scope
        consequence = (
            "so the data are used twice"
            if is_certain
            else "which is sound only for earlier observations of a series"
        )
        message = (
            f"The prior of `{listed(sorted(term.variates))}` in {subject.name} depends on the "
            f"outcome `{listed(sorted(used))}`, {consequence}. Set it from fixed numbers or from "
            "other data."
        )
        severity: Severity = "error" if is_certain else "warning"
        yield subject.finding("outcome_prior", severity, terms.place(term), message)
    for name, declaration in flow.parameters.items():
        if used := flow.roots(Scoped("", sum(declaration.bounds.values(), ()))) & terms.outcomes:
            message = (
                f"A bound of `{name}` in {subject.name} depends on the outcome "
                f"`{listed(sorted(used))}`. That is sound only if the likelihood is zero beyond "
                "it and the prior is normalised without it."
            )
            yield subject.finding("outcome_prior", "warning", subject.declaration_of(name), message)


def _may_be_earlier(following: Expression, *, is_series: bool) -> bool:
    """`y[t - 1]` or `y[1]` may be part of a sound model of a series. All of `y` cannot be."""
    if not following or following[0].text != "[":
        return False
    index = following[1 : closing(following, 0)]
    return is_series or not names(index) or any(token.text == "-" for token in index)


def _ancestors(terms: Terms, name: str) -> set[str]:
    found = {name}
    while new := {root for t in terms.all if t.variates & found for root in t.roots} - found:
        found |= new
    return found


def outcome_scale_findings(subjects: Sequence[Subject]) -> Iterator[Finding]:
    """Evidences compare only as densities of the same data, on the same scale."""
    for subject in subjects:
        terms, others = subject.terms, [each for each in subjects if each is not subject]
        # Any other piece of likelihood may be the Jacobian.
        has_more = terms.doubts or any(not term.plain for term in terms.having("likelihood"))
        for term in terms.having("likelihood"):
            outcome = f"`{listed(sorted(term.variates))}`"
            if not has_more and _is_rescaled(terms, term):
                if plain := [each.name for each in others if _takes_as_it_is(each.terms, term)]:
                    message = (
                        f"{subject.name} gives a density to a transformation of {outcome}, and "
                        f"{listed(plain)} to {outcome} itself, so their evidences do not compare. "
                        "Add the log Jacobian, such as `target += -sum(log(y));` for `log(y)`."
                    )
                    yield subject.finding("outcome_scale", "error", terms.place(term), message)
            elif term.plain and (
                without := [
                    each.name
                    for each in others
                    if not each.terms.doubts
                    and not any(term.variates & t.roots for t in each.terms.all if not t.plain)
                    and not term.variates & each.terms.outcomes
                ]
            ):
                message = (
                    f"{subject.name} gives a density to {outcome}, and {listed(without)} does not. "
                    "Evidences compare only if every model explains the same data."
                )
                yield subject.finding("outcome_scale", "warning", terms.place(term), message)


def _is_rescaled(terms: Terms, term: Term) -> bool:
    if not term.plain or any(terms.flow.data[name].base == "int" for name in term.variates):
        return False
    behind = terms.flow.behind(Scoped("", term.plain.variate), values_only=True)
    return any(
        token.text in _RESCALING for each in behind for token in without_indices(each.tokens)
    )


def _takes_as_it_is(terms: Terms, theirs: Term) -> bool:
    own = [term for term in terms.having("likelihood") if term.variates == theirs.variates]
    return bool(own) and all(term.plain and not _is_rescaled(terms, term) for term in own)
