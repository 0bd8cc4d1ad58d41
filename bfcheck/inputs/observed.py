"""Checks observed data against the audit whose fixed data they override."""

import re
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import listed, quoted
from bfcheck.inputs.audit import Audit, ModelSet, is_same

_WORD_BREAK = re.compile(r"[\W_]|(?<=[a-z])(?=\d)")


class Observations(NamedTuple):
    data: Data
    """What overrides every model's fixed data."""
    warnings: list[str]
    notes: list[str]


def checked_observations(audit: Audit, observed: Data) -> Observations:
    for model in audit.stan_models:
        observed = model.unwrapped(observed)
    _refuse_placeholders(audit, observed)
    kept, notes = _without_own_data(audit, observed), _unused(audit, observed)
    warnings = [
        f"`--data` has the `{name}` of only one model, so {model.name} kept its own from the "
        f"audit file, which may be a placeholder. Put each model's real `{name}` under its "
        "`data`, and leave it out of `--data`."
        for name in observed
        for model in audit.models
        if name not in kept and model.stan and name in model.stan.data_names
        if np.ndim(observed[name]) and not is_same(model.data.get(name), observed[name])
        if any(not is_same(model.data.get(other), value) for other, value in kept.items())
    ]
    return Observations(kept, warnings, notes)


def outcome_held(
    compared: ModelSet, audit: Audit, generated: Collection[str]
) -> Literal["nothing", "placeholder", "observed"]:
    """Returns what the fixed data have of what a simulator generates.

    An array of one repeated value is a placeholder, unless a Bayes factor is reported for it, or
    it holds counts from `--data`, which may all be at ceiling.
    """
    names, data = set(generated), compared.models[0].data
    for model in (each for each in compared.models if each.stan):
        try:
            data = data | model.program.conform(model.data)
        except InputError:
            return "nothing"
        names &= model.program.factorisation.outcomes
    if not (names and all(names <= each.data.keys() for each in compared.models)):
        return "nothing"
    arrays = [np.ravel(np.array(data[name], object)) for name in names]
    varies = any(each.size == 1 or (each != each[:1]).any() for each in arrays)
    are_counts = all(isinstance(x, int) for each in arrays for x in each[:1])
    is_observed = varies or audit.spec.reported or (are_counts and names <= audit.observed.keys())
    return "observed" if is_observed else "placeholder"


def data_sources(audit: Audit, observed: Data) -> dict[str, list[str]]:
    """Returns the variables that came from `--data`, the audit file, a model's data or its fit."""
    sources: dict[str, list[str]] = {"--data": [], "--set": [], "audit": []}
    for model in audit.models:
        written = audit.spec.models[model.name]
        own_file = written.fit or (audit.options.programs and written.data) or written.brms_info
        if model.stan and model.stan.brms and own_file and not (observed or audit.spec.data):
            file = written.fit or (written.data if isinstance(written.data, str) else own_file)
            sources[str(file)] = model.stan.brms.variables or model.stan.data_names
            continue
        for name in model.stan.data_names if model.stan else [*observed, *model.data]:
            others = (each.data[name] for each in audit.models if name in each.data)
            is_shared = name in observed or all(
                is_same(each, model.data.get(name)) for each in others
            )
            source = "audit" if is_shared else f"models.{model.name}"
            if name in observed or name in audit.options.answers.set:
                source = "--data" if name in observed else "--set"
            sources.setdefault(source, []).append(name)
    return {source: list(dict.fromkeys(names)) for source, names in sources.items() if names}


def _unused(audit: Audit, observed: Data) -> list[str]:
    """Notes the variables that no program declares, and refuses one that looks like a slip."""
    declared = {name for model in audit.stan_models for name in model.data_names}
    if not declared or not audit.spec.estimator.uses_densities:
        return []
    fixed = {name: value for model in audit.models for name, value in model.data.items()}
    unused = sorted({*observed, *audit.unread_columns} - declared)
    filled = declared & fixed.keys() - observed.keys() - audit.answers.set.keys()
    for name in (each for each in unused if each not in fixed):
        is_array = name not in observed or _is_array(observed[name])
        alike = sorted(each for each in filled if _is_array(fixed[each]) == is_array)
        # `x_new` and `x2` may be meant for `x`, but `N_1` is a size of its own.
        words = _WORD_BREAK.split(name.casefold()) if is_array else []
        stems = (f"Did you mean `{each}`?" for each in alike if each.casefold() in words)
        if hint := suggest(name, alike) or next(stems, None):
            why = f"the observed data have `{name}`, which no model uses"
            fix = (
                f"{hint} As it is, that would come from the audit file. Rename `{name}` in the "
                "data file, or remove it."
            )
            raise InputError(why, audit.file, fix=fix)
    names = listed(list(map(quoted, unused)), 10)
    return [f"No model uses {names} from `--data`."] if unused else []


def _is_array(value: Any) -> bool:
    return isinstance(value, list | np.ndarray)


def _refuse_placeholders(audit: Audit, observed: Data) -> None:
    """Refuses data under which a placeholder in the fixed data would be taken for the outcome."""
    simulator = audit.spec.simulator
    if not observed and simulator and simulator.observe:
        why = "this audit simulates its outcome, and no data were given"
        raise InputError(why, audit.file, fix="Add `--data FILE`.")
    declared = {name for model in audit.stan_models for name in model.data_names}
    not_given = {name.casefold(): name for name in declared - observed.keys()}
    for name in sorted(observed.keys() - declared):
        namesake = not_given.get(name.casefold())
        fixed = [model.data[namesake] for model in audit.models if namesake in model.data]
        if namesake and all(_is_array(each) == _is_array(observed[name]) for each in fixed):
            why = f"the observed data have `{name}`, and the programs declare `{namesake}`"
            raise InputError(why, audit.file, fix="Rename it in the data file.")
    needs_declared = audit.spec.estimator.uses_densities
    if observed and declared and needs_declared and not observed.keys() & declared:
        why = (
            f"no program declares any of the observed {listed([f'`{name}`' for name in observed])}"
        )
        raise InputError(why, audit.file, fix=f"They declare {listed(sorted(declared), 10)}.")


def _without_own_data(audit: Audit, observed: Data) -> Data:
    """Leaves out variables that differ by model, so that one's design never replaces another's."""
    kept = dict(observed)
    for name, value in observed.items():
        own = [model.data[name] for model in audit.models if name in model.data]
        if all(is_same(each, own[0]) for each in own):
            continue
        if not any(is_same(each, value) for each in own):
            why = (
                f"the models each have their own `{name}`, and the observed data would replace "
                "them all"
            )
            raise InputError(
                why, audit.file, fix="Leave it out of `--data`, and set it in each model's `data`."
            )
        del kept[name]
    return kept
