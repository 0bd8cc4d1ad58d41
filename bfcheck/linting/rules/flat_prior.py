"""The rule on flat and improper priors."""

from collections.abc import Iterable, Iterator, Sequence

from bfcheck.base.text import listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding, Severity
from bfcheck.stan.language.coordinates import element_of, parameter_of


def _findings(comparison: Comparison) -> list[Finding]:
    found = list(_of_each_parameter(comparison.models)) if comparison.models[1:] else []
    return [each for each in found if each.undermines] or found


def _of_each_parameter(models: Sequence[LintedModel]) -> Iterator[Finding]:
    for model in models:
        for name in model.prior.improper_parameters:
            if verdict := _judge(model, name, models):
                (severity, message), place = verdict, model.declaration_of(name)
                if severity == "warning" or (severity == "error" and _may_hide(model, name)):
                    yield model.doubt("flat_prior", place, message)
                else:
                    yield model.finding("flat_prior", severity, place, message)


def _may_hide(model: LintedModel, name: str) -> bool:
    """Whether the parameter's prior may be in a hand-written term that was taken for likelihood."""
    factorisation = (
        factor for factor in model.factorisation.having("likelihood") if not factor.densities
    )
    return model.likelihood.log_mass is None and any(
        name in factor.inputs for factor in factorisation
    )


def _judge(
    model: LintedModel, name: str, models: Sequence[LintedModel]
) -> tuple[Severity, str] | None:
    own = _coordinates(model, name)
    lacking = [each for each in models if not own.keys() <= each.improper.keys()]
    if certain := [each for each in lacking if _certainly_lacks(each, name)]:
        extra = [each for meaning, each in own.items() if meaning not in certain[0].improper]
        # Name the elements, unless the whole variable has no prior statement.
        has_prior = any(name in factor.variates for factor in model.factorisation.factors)
        labels = list(map(element_of, extra)) if has_prior or len(extra) < len(own) else [name]
        subject = listed([f"`{each}`" for each in labels], 3)
        if together := next(filter(None, map(model.prior.combinations.get, sorted(extra))), None):
            labels = [element_of(together[0])]
            subject = (
                f"The common level of {listed([f'`{element_of(each)}`' for each in together], 3)}"
            )
        is_plural = labels[1:] or (model.brms and model.brms.labels_of(labels[0])[1:])
        others = listed([each.name for each in certain])
        contrast = f" and not in {others}"
        if model.brms and _without_units(own) <= _without_units(certain[0].improper):
            contrast = f". In {others} its link, formula or predictor gives it other units"
        message = (
            f"{subject} {'have' if is_plural else 'has'} a flat or improper prior in {model.name}"
            f"{contrast}, so the Bayes factor is arbitrary. {_proper(model, name, labels)}"
        )
        if certain[0].improper.keys() - model.improper.keys() and not model.brms:
            message += " If the models share it under different names, use one name."
        return "error", message
    if lacking:
        return "warning", (
            f"`{name}` has a flat or improper prior in {model.name}. The Bayes factor is "
            f"arbitrary unless {listed([each.name for each in lacking])} has the same."
        )
    first = models[0]
    for meaning in own:
        if (shape := model.improper[meaning]) != first.improper[meaning]:
            return "error", (
                f"The improper prior of `{name}` is {shape} in {model.name} but "
                f"{first.improper[meaning]} in {first.name}, so its constant does not "
                "cancel and the Bayes factor is arbitrary. Use the same prior in every model."
            )
    unlike = [element_of(each) for each in own.values() if each not in model.prior.same_role]
    if unlike and model is not first and model.improper == first.improper:
        labels = unlike if len(unlike) < len(own) else [name]
        return "warning", (
            f"The improper prior of {listed([f'`{each}`' for each in labels], 3)} cancels only if "
            f"it has the same role, link and units in {model.name} and {first.name}. Their "
            "likelihoods respond to it differently, so the Bayes factor may be arbitrary. "
            f"{_proper(model, name, labels)}"
        )
    if model is not first or any(_coordinates(each, name).keys() != own.keys() for each in models):
        return None
    return "note", (
        f"`{name}` has a flat or improper prior in every model, so each log evidence is "
        "arbitrary. That cancels in the Bayes factor. Nothing can be simulated from it, so an "
        "audit needs posterior SBC."
    )


def _coordinates(model: LintedModel, name: str) -> dict[str, str]:
    """Returns those of the parameter that have an improper prior, by their meaning."""
    own = (each for each in model.prior.improper if parameter_of(each) == name)
    return {model.meaning_of(each): each for each in own}


def _without_units(meanings: Iterable[str]) -> set[str]:
    return {each.partition(" in ")[0] for each in meanings}


def _certainly_lacks(model: LintedModel, name: str) -> bool:
    """Whether the prior is known. Children or ambiguous terms can hide an improper one."""
    factorisation = model.factorisation
    return (
        name not in factorisation.flow.parameters
        or bool(model.prior.mass or _coordinates(model, name))
        or any(
            factor.plain and factor.variates == {name} for factor in factorisation.having("prior")
        )
    )


def _proper(model: LintedModel, name: str, variates: Sequence[str]) -> str:
    declaration = model.factorisation.flow.parameters[name]
    if declaration.type.base == "matrix" or declaration.base == "simplex":
        return "Give it a proper prior."
    is_positive = "lower" in declaration.bounds
    family, arguments = ("exponential", "1") if is_positive else ("normal", "0, 1")
    advice = "Give it a proper prior, on a fitting scale, such as"
    if not model.brms:
        return f"{advice} `target += {family}_lpdf({variates[0]} | {arguments});`."
    calls = model.brms.prior_calls(name, variates, f"{family}({arguments})")
    return f"That is brms's default. {advice} `{calls}`."


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return model.prior.was_separated or bool(model.prior.improper)


RULE = Rule("flat_prior", "no flat prior", "prior", _findings, _applies_to)
