"""Finds the parameters and data that an option names, in one model or in all that have them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import listed
from bfcheck.inputs.assignments import OptionValues, split_model
from bfcheck.inputs.audit import ModelSet
from bfcheck.models.priors.stated import Part, Priors
from bfcheck.simulate.plan import Plan


def parameters_named(
    option: str, name: str, compared: ModelSet, priors: Sequence[Priors]
) -> dict[int, list[Part]]:
    """Returns the parts by the position of their model."""
    model, own = split_model(name, compared.names)
    searched = {at: each for at, each in enumerate(priors) if model in (None, at)}
    if found := {at: parts for at, each in searched.items() if (parts := each.named(own))}:
        return found
    for each in searched.values():
        if derived := each.model.source.syntax.declared("transformed parameters").get(own):
            sources = _quoted(sorted(each.flow.inputs(derived) & each.flow.parameters.keys()))
            why = f"`{option} {name}`: `{own}` is a transformed parameter"
            place = each.model.source.place_at(derived.start)
            raise InputError(why, *place, f"Name what it is computed from: {sources}.")
    labels = {at: [each.label(part) for part in each.parts] for at, each in enumerate(priors)}
    raise _unknown(option, name, "parameter", compared, labels)


def refuse_hypothesis(option: str, name: str, compared: ModelSet) -> None:
    model, own = split_model(name, compared.names)
    if model is not None and compared.models[model].hypothesis:
        why = f"`{option} {name}`: a hypothesis has the data and the priors of {compared.names[0]}"
        raise InputError(why, fix=f"Write `{own}` alone, which changes it in every model.")


def data_named(given: OptionValues, plan: Plan) -> list[int]:
    """Returns the positions of the models whose data get the values."""
    model, own = split_model(given.name, plan.names)
    refuse_hypothesis(given.option, given.name, plan)
    has_hooks = plan.audit.runs_user_code
    known = {
        at: [
            *(name for x in (each.stan, each.simulator) if x for name in x.data_names),
            *(each.data if has_hooks else ()),
        ]
        for at, each in enumerate(plan.models)
    }
    found = [at for at, names in known.items() if own in names and model in (None, at)]
    if not found:
        raise _unknown(given.option, given.name, "data", plan, known)
    for each in (plan.models[at] for at in found):
        declared = each.stan and each.stan.source.syntax.declared("data").get(own)
        if isinstance(each.data.get(own), np.ndarray) or (declared and declared.dims):
            raise given.error("it is an array", "Name data that are a single number.")
    if model is not None and not plan.estimator.uses_densities:
        why = f"the estimator `{plan.estimator.method}` sees only what all models share"
        raise given.error(why, "Leave the model's name out.")
    return found if model is not None else list(known)


def _unknown(
    option: str, name: str, kind: str, compared: ModelSet, known: Mapping[int, Collection[str]]
) -> InputError:
    model, own = split_model(name, compared.names)
    choices = [f"{compared.names[at]}.{each}" for at, names in known.items() for each in names]
    why = f"no model has the {kind} `{own}`"
    if model is not None:
        why = f"{compared.names[model]} has no {kind} `{own}`"
    elif "." in name:
        why = f"`{name.partition('.')[0]}` is none of the models {listed(compared.names, 10)}"
    bare = list(dict.fromkeys(each for names in known.values() for each in names))
    offered = choices if "." in name else bare
    hint = suggest(name, offered) or (offered and f"There are {_quoted(offered)}.") or None
    return InputError(f"`{option} {name}`: {why}", fix=hint)


def _quoted(names: Sequence[str]) -> str:
    return listed([f"`{each}`" for each in names], 12)
