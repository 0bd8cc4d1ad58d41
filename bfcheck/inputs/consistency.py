"""Checks the keys of an audit file against each other."""

from collections.abc import Mapping
from typing import Any

from bfcheck.base.errors import suggest
from bfcheck.base.text import listed
from bfcheck.inputs.programs import ADD_MODELS
from bfcheck.inputs.schema import ROUNDING, Spec
from bfcheck.inputs.yaml_file import KeyPath, YamlDocument


def check_model_count(spec: Spec, document: YamlDocument) -> None:
    """Before any models are made from hypotheses."""
    first, *others = spec.models.values()
    if not (others or spec.makes_models):
        raise document.error(("models",), "a Bayes factor needs two or more models", ADD_MODELS)
    if not spec.makes_models:
        return
    if others or not (first.stan or first.brms):
        why = "hypotheses and terms are tested in one Stan program or brms fit"
        raise document.error(("models",), why, "Give the full model alone.")
    if spec.simulator and spec.simulator.stan:
        why = "the models that are made from hypotheses have no Stan simulators"
        raise document.error(("simulator",), why, "Leave `simulator` out, so that it is derived.")


def check_combinations(spec: Spec, document: YamlDocument, *, estimating: bool) -> None:
    error = document.error
    simulator = spec.simulator
    learns = spec.estimator.is_trained
    lacking = [name for name, model in spec.models.items() if not (model.stan or model.brms)]
    needs_programs = (estimating and spec.estimator.needs_programs) or (
        simulator and simulator.observe
    )
    if lacking and (needs_programs or len(lacking) < len(spec.models)):
        raise error(
            ("models", lacking[0]),
            f"the model `{lacking[0]}` has no Stan program",
            "Give every model one. Only the estimators function, command, deepbf and abc "
            "work without, and then not with `observe`.",
        )
    if not simulator and lacking and (learns or spec.witness):
        key = "estimator" if learns else "witness"
        raise error((key,), f"this `{key}` learns from simulations", "Add a `simulator`.")
    if simulator and spec.outcome:
        why = "`outcome` is for the derived simulator, and this audit has its own"
        raise error(("outcome",), why, "Leave one of them out.")
    if spec.estimator.mcse and all(
        model.sampler.draws or spec.sampler.draws for model in spec.models.values()
    ):
        why = "`estimator.mcse` would change the number of draws, which `sampler.draws` fixes"
        raise error(("estimator", "mcse"), why, "Keep one of them.")
    if simulator and simulator.stan and lacking and simulator.data is None:
        why = "with no Stan model to declare them, the data cannot be told from parameters"
        if learns or spec.witness:
            raise error(("simulator",), why, "List the data under `simulator`: `data: [y]`.")
    for key in ("stan", "first_probability"):
        if (given := getattr(simulator, key, None)) is not None:
            _check_model_names(spec, document, given, ("simulator", key))
    for feature, members in spec.features.items():
        _check_inclusion(spec, document, feature, members)
    if simulator and simulator.first_probability:
        _normalised(
            document, list(simulator.first_probability.values()), ("simulator", "first_probability")
        )


def _check_inclusion(spec: Spec, document: YamlDocument, feature: str, members: list[str]) -> None:
    key = ("inclusion", feature)
    for at, name in enumerate(members):
        _require_model(spec, document, name, (*key, at))
        if name in members[:at]:
            raise document.error(key, f"`{feature}` names `{name}` twice", "Name each model once.")
    if len(members) in (0, len(spec.models)):
        why = f"`{feature}` names {'every' if members else 'no'} model, so nothing is compared"
        raise document.error(key, why, "List the models that have it, and leave out the others.")


def _require_model(spec: Spec, document: YamlDocument, name: str, key: KeyPath) -> None:
    if name not in spec.models:
        fix = suggest(name, spec.models) or f"They are {listed(list(spec.models), 10)}."
        raise document.error(key, f"`{name}` is not one of the models", fix)


def _check_model_names(
    spec: Spec, document: YamlDocument, given: Mapping[str, Any], key: KeyPath
) -> None:
    for name in given:
        _require_model(spec, document, name, (*key, name))
    for name in spec.models.keys() - given.keys():
        raise document.error(key, f"the model `{name}` is missing here", "Add it.")


def model_priors(spec: Spec, document: YamlDocument) -> list[float]:
    given = [model.prior for model in spec.models.values()]
    left = max(1 - sum(prior or 0 for prior in given), 0) / max(given.count(None), 1)
    return _normalised(document, [left if prior is None else prior for prior in given], ("models",))


def _normalised(document: YamlDocument, shares: list[float], key: KeyPath) -> list[float]:
    if abs(sum(shares) - 1) > ROUNDING or min(shares) < 1e-9:
        why = f"the models' probabilities are {', '.join(f'{each:g}' for each in shares)}"
        raise document.error(key, why, "Make them positive, with a sum of 1.")
    return [share / sum(shares) for share in shares]
