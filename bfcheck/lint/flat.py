"""The rule on flat and improper priors."""

from collections.abc import Iterator, Sequence

from bfcheck.lint.subject import Subject, element_of, parameter_of
from bfcheck.records.lint import Finding, Severity
from bfcheck.text import listed


def flat_prior_findings(subjects: Sequence[Subject]) -> Iterator[Finding]:
    for subject in subjects:
        for name in dict.fromkeys(map(parameter_of, subject.prior.improper)):
            if verdict := _judge(subject, name, subjects):
                severity, message = verdict
                yield subject.finding("flat_prior", severity, subject.declaration_of(name), message)


def _judge(subject: Subject, name: str, subjects: Sequence[Subject]) -> tuple[Severity, str] | None:
    own = _shapes(subject, name)
    lacking = [each for each in subjects if not own.keys() <= each.prior.improper.keys()]
    if certain := [each for each in lacking if _certainly_lacks(each, name)]:
        extra = own.keys() - certain[0].prior.improper.keys()
        elements = [element_of(each) for each in own if each in extra]
        # Name the elements, unless the whole variable has no prior statement.
        has_prior = any(name in term.variates for term in subject.terms.all)
        labels = elements if has_prior or len(extra) < len(own) else [name]
        message = (
            f"{listed([f'`{each}`' for each in labels], 3)} has a flat or improper prior in "
            f"{subject.name} and not in {listed([each.name for each in certain])}, so the Bayes "
            "factor is arbitrary. Give it a proper prior, on a fitting scale, such as "
            f"`target += {_proper(subject, name, labels[0])};`."
        )
        if certain[0].prior.improper.keys() - subject.prior.improper.keys():
            message += " If the models share it under different names, use one name."
        return "error", message
    if lacking:
        return "warning", (
            f"`{name}` has a flat or improper prior in {subject.name}. The Bayes factor is "
            f"arbitrary unless {listed([each.name for each in lacking])} has the same."
        )
    first = subjects[0]
    for coordinate, shape in own.items():
        if shape != first.prior.improper[coordinate]:
            return "error", (
                f"The improper prior of `{name}` is {shape} in {subject.name} but "
                f"{first.prior.improper[coordinate]} in {first.name}, so its constant does not "
                "cancel and the Bayes factor is arbitrary. Use the same prior in every model."
            )
    if subject is not first or any(_shapes(each, name) != own for each in subjects):
        return None
    return "note", (
        f"`{name}` has a flat or improper prior in every model, whose constant cancels. Nothing "
        "can be simulated from it, so audit by posterior SBC (`condition_on`)."
    )


def _shapes(subject: Subject, name: str) -> dict[str, str]:
    return {key: each for key, each in subject.prior.improper.items() if parameter_of(key) == name}


def _certainly_lacks(subject: Subject, name: str) -> bool:
    """An improper hyperprior can hide behind its children, or in a term that is in doubt."""
    terms = subject.terms
    return (
        name not in terms.flow.parameters
        or bool(subject.prior.mass or _shapes(subject, name))
        or any(term.plain and term.variates == {name} for term in terms.having("prior"))
    )


def _proper(subject: Subject, name: str, variate: str) -> str:
    is_positive = "lower" in subject.terms.flow.parameters[name].bounds
    return f"exponential_lpdf({variate} | 1)" if is_positive else f"normal_lpdf({variate} | 0, 1)"
