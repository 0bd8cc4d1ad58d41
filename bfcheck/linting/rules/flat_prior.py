"""The rule on flat and improper priors."""

from collections.abc import Iterator, Sequence

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.models.coordinates import element_of, parameter_of
from bfcheck.records.lint import Finding, Severity
from bfcheck.text import listed


def _findings(comparison: Comparison) -> Iterator[Finding]:
    for model in comparison.models:
        for name in dict.fromkeys(map(parameter_of, model.prior.improper)):
            if verdict := _judge(model, name, comparison.models):
                (severity, message), place = verdict, model.declaration_of(name)
                if severity == "warning" or (severity == "error" and _may_hide(model, name)):
                    yield model.doubt("flat_prior", place, message)
                else:
                    yield model.finding("flat_prior", severity, place, message)


def _may_hide(model: LintedModel, name: str) -> bool:
    """Whether the parameter's prior may be in a hand-written term that was taken for likelihood."""
    terms = (term for term in model.terms.having("likelihood") if not term.densities)
    return model.likelihood.log_mass is None and any(name in term.inputs for term in terms)


def _judge(
    model: LintedModel, name: str, models: Sequence[LintedModel]
) -> tuple[Severity, str] | None:
    own = _shapes(model, name)
    lacking = [each for each in models if not own.keys() <= each.prior.improper.keys()]
    if certain := [each for each in lacking if _certainly_lacks(each, name)]:
        extra = own.keys() - certain[0].prior.improper.keys()
        elements = [element_of(each) for each in own if each in extra]
        # Name the elements, unless the whole variable has no prior statement.
        has_prior = any(name in term.variates for term in model.terms.all)
        labels = elements if has_prior or len(extra) < len(own) else [name]
        subject = listed([f"`{each}`" for each in labels], 3)
        if together := next(filter(None, map(model.prior.combinations.get, sorted(extra))), None):
            labels = [element_of(together[0])]
            subject = (
                f"The common level of {listed([f'`{element_of(each)}`' for each in together], 3)}"
            )
        message = (
            f"{subject} has a flat or improper prior in "
            f"{model.name} and not in {listed([each.name for each in certain])}, so the Bayes "
            "factor is arbitrary. Give it a proper prior, on a fitting scale, such as "
            f"`target += {_proper(model, name, labels[0])};`."
        )
        if certain[0].prior.improper.keys() - model.prior.improper.keys():
            message += " If the models share it under different names, use one name."
        return "error", message
    if lacking:
        return "warning", (
            f"`{name}` has a flat or improper prior in {model.name}. The Bayes factor is "
            f"arbitrary unless {listed([each.name for each in lacking])} has the same."
        )
    first = models[0]
    for coordinate, shape in own.items():
        if shape != first.prior.improper[coordinate]:
            return "error", (
                f"The improper prior of `{name}` is {shape} in {model.name} but "
                f"{first.prior.improper[coordinate]} in {first.name}, so its constant does not "
                "cancel and the Bayes factor is arbitrary. Use the same prior in every model."
            )
    if model is not first or any(_shapes(each, name) != own for each in models):
        return None
    return "note", (
        f"`{name}` has a flat or improper prior in every model, so each log evidence is "
        "arbitrary. That cancels in the Bayes factor if it means the same in each, in the same "
        "units. Nothing can be simulated from it, so an audit needs posterior SBC."
    )


def _shapes(model: LintedModel, name: str) -> dict[str, str]:
    return {key: each for key, each in model.prior.improper.items() if parameter_of(key) == name}


def _certainly_lacks(model: LintedModel, name: str) -> bool:
    """Whether the prior is known. Children or ambiguous terms can hide an improper one."""
    terms = model.terms
    return (
        name not in terms.flow.parameters
        or bool(model.prior.mass or _shapes(model, name))
        or any(term.plain and term.variates == {name} for term in terms.having("prior"))
    )


def _proper(model: LintedModel, name: str, variate: str) -> str:
    is_positive = "lower" in model.terms.flow.parameters[name].bounds
    return f"exponential_lpdf({variate} | 1)" if is_positive else f"normal_lpdf({variate} | 0, 1)"


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return model.prior.was_separated or bool(model.prior.improper)


RULE = Rule("flat_prior", "no flat prior", _findings, _applies_to)
