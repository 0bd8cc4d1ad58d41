"""What only brms models can be found to have: priors from the outcome, and other rows."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.text import counted, listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.observations import are_close
from bfcheck.records.lint import Finding
from bfcheck.stan.brms.code import special_features
from bfcheck.stan.brms.default_priors import OutcomePrior, outcome_priors
from bfcheck.stan.brms.info import RESPONSE, BrmsInfo, r_string
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.sizes import shape_of

_INTERVAL = 2
"""brms's code in `cens` for a response between two limits."""


def priors_from_outcome(rule: str, models: Sequence[LintedModel]) -> Iterator[Finding]:
    """One that all models share hardly moves the Bayes factor, and is reported once."""
    found = {
        model: {
            prior: {(element, prior.written) for element in _elements(model, prior)}
            for prior in (
                outcome_priors(model.factorisation, model.brms, model.data) if model.brms else ()
            )
        }
        for model in models
    }
    shared = set.intersection(*(set().union(*each.values()) for each in found.values()))
    for model, priors in found.items():
        for prior, elements in priors.items():
            opening = f"brms set the prior of `{unparse(prior.density.variate)}`"
            how = f"{prior.written}, from the outcome's {prior.source}"
            fix = f"Set it to what you expected beforehand, as in `{_fix(model, prior)}`."
            place = model.program.place_at(prior.density.node.start)
            if not elements <= shared:
                message = (
                    f"{opening} in {model.name}, {how}. Not every model has that prior, so the "
                    f"Bayes factor rests on data that are used twice. {fix}"
                )
                yield model.finding(rule, "error", place, message)
            elif model is models[0]:
                effect = " Every model has it, so it largely cancels." if models[1:] else ""
                message = f"{opening}, {how}, which uses the data twice.{effect} {fix}"
                yield model.finding(rule, "warning", place, message)


def _elements(model: LintedModel, prior: OutcomePrior) -> list[str]:
    name, sizes = prior.parameter.name, shape_of(prior.parameter, model.data)
    coordinates = [f"{name}.{at + 1}" for at in range(sizes[0] or 0)] if sizes else [name]
    if (variate := unparse(prior.density.variate)) != name:
        coordinates = [variate.replace("[", ".").removesuffix("]")]
    return list(map(model.meaning_of, coordinates))


def _fix(model: LintedModel, prior: OutcomePrior) -> str:
    assert model.brms
    variate = unparse(prior.density.variate)
    call = model.brms.prior_calls(prior.parameter.name, [variate], prior.suggestion)
    return call if prior.upper is None else f"{call[:-1]}, ub = {prior.upper:g})"


def dropped_rows(rule: str, models: Sequence[LintedModel]) -> Iterator[Finding]:
    """Compares the rows that brms left out, among fits that began with as many rows."""
    fits = {each: each.brms for each in models if each.brms and each.brms.formula}
    if len(fits) < len(models) or not any(each.dropped_rows for each in fits.values()):
        return
    dropped = {model: info.dropped_rows for model, info in fits.items()}
    kept = {model: int(np.max(model.data["N"])) for model in models}
    if all(set(each) == set(dropped[models[0]]) for each in dropped.values()):
        every = " from every model" if len(models) > 1 else ""
        message = f"brms dropped {_rows(dropped[models[0]])}{every}, for missing values."
        yield models[0].finding(rule, "note", models[0].likelihood_place, message)
    elif len({kept[model] + len(dropped[model]) for model in models}) == 1:
        model = max(reversed(models), key=lambda each: len(dropped[each]))
        other = next(each for each in models if set(dropped[each]) != set(dropped[model]))
        also_dropped = set(dropped[other])
        lost = [row for row in dropped[model] if row not in also_dropped]
        own = [f"`{x}`" for x in fits[model].variables if x not in fits[other].variables]
        where = f" in {own[0]}" if len(own) == 1 else ""
        message = (
            f"The models explain different observations: brms dropped {_rows(lost)} from "
            f"{model.name} and not from {other.name}, for missing values"
            f"{where}. Fit every model with "
            f"`data = {_complete_rows(list(fits.values()))}`."
        )
        yield model.finding(rule, "error", model.likelihood_place, message)


def other_responses(models: Sequence[LintedModel]) -> tuple[LintedModel, str] | None:
    """Finds a model that differs from the first in a way that the values of `Y` do not show."""
    # Simulated responses differ from model to model.
    observed = (x for x in models if x.brms and not x.factorisation.known.are_simulated)
    fits = [each for each in observed if RESPONSE in each.factorisation.outcomes]
    if len(fits) < 2:
        return None
    first, *others = fits
    theirs = _response_rows(first)
    for model in others:
        ours = _response_rows(model)
        if not are_close(np.sort(ours[0]), np.sort(theirs[0])):
            continue
        between = f"{first.name} and {model.name}"
        if ("dec" in model.data) != ("dec" in first.data):
            return model, f"only one of {between} explains the decisions as well as their times"
        if not are_close(*(x[:, np.lexsort(x)] for x in (ours, theirs))):
            what = "decisions" if "dec" in model.data else "upper limits of censored responses"
            return model, f"{between} have different {what}"
        # Under one name they are the same rows in another order.
        if not are_close(ours[0], theirs[0]) and _response(model) != _response(first):
            return model, f"{between} have their responses in different rows"
    return None


def _response(model: LintedModel) -> str:
    """Reads it off the formula, since lint blanks `BrmsInfo.response` where the models differ."""
    return re.split(r"[|~]", model.brms.formula)[0].strip() if model.brms else ""


def _response_rows(model: LintedModel) -> Floats:
    """Returns `Y` above its decisions or, where it is censored to an interval, its upper limits."""
    data, values = model.data, np.ravel(model.data[RESPONSE])
    limits = np.where(np.equal(data.get("cens", 0), _INTERVAL), data.get("rcens", 0), 0)
    return np.array(np.broadcast_arrays(values, data.get("dec", limits)), dtype=float)


def _rows(names: Sequence[str]) -> str:
    return f"{counted(len(names), 'row')} ({listed(names)})"


def _complete_rows(fits: Sequence[BrmsInfo]) -> str:
    columns = dict.fromkeys(name for each in fits for name in each.variables)
    # brms keeps the first 50 characters of the expression that gave the data.
    name = fits[0].data_name
    name = (
        name
        if 0 < len(name) < 50 and re.fullmatch(r"[\w.$]+([(\[].*[)\]])?", name)
        else "your_data"
    )
    return f"na.omit({name}[c({', '.join(map(r_string, columns))})])"


def same_response(models: Sequence[LintedModel], *, is_logged: bool) -> str:
    """Returns the fix for brms models that explain different observations."""
    if any(each.data.get("prior_only") for each in models):
        return "Set `prior_only` to 0 in the data."
    noisy = [each for each in models if each.brms and "`me()`" in special_features(each.program)]
    if noisy and (others := [each.name for each in models if each not in noisy]):
        return (
            f"With `me()`, {noisy[0].name} explains the measured predictor as well as the "
            f"response. Keep the same `me()` term in {listed(others)}, and fix its coefficient at "
            "0 there, as with `prior(constant(0), class = b, coef = ...)`."
        )
    sides = {x.name: x.brms.formula.partition("~")[0].strip() for x in models if x.brms}
    fix = "Give every model the same rows, and the same left side of its formula."
    if all(sides.values()) and len(set(sides.values())) > 1:
        fix += f" That is {listed([f'`{side}` in {name}' for name, side in sides.items()])}."
    if is_logged:
        fix += " For a model of the logarithm, use `family = lognormal()`."
    return fix
