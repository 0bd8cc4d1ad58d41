"""Validates an audit file, and turns pydantic's errors into one message with a line and a fix."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bfcheck.base.errors import InputError, suggest
from bfcheck.inputs import schema
from bfcheck.inputs.yaml_file import KeyPath, YamlDocument
from bfcheck.records.premise import PremiseName

Section = TypeVar("Section", bound=BaseModel)
_SECTIONS: dict[Any, type[schema.Keys]] = {
    "sampler": schema.Sampler,
    "simulator": schema.SimulatorKeys,
    "estimator": schema.EstimatorKeys,
    "witness": schema.Training,
    "gate": schema.Gate,
}


def validate(document: YamlDocument) -> schema.Spec:
    """Returns the settings in an audit file, or raises its most informative error."""
    if not isinstance(document.value, dict):
        raise document.error(
            (), "an audit file holds `key: value` lines", "`bfcheck init` writes a working one."
        )
    try:
        return schema.Spec.model_validate(document.value)
    except ValidationError as invalid:
        # Prefer an unknown key, as a misspelling also causes a missing key; then the deepest error.
        problems = [(_path_in(document.value, each["loc"]), each) for each in invalid.errors()]
        path, problem = min(
            problems, key=lambda each: (each[1]["type"] != "extra_forbidden", -len(each[0]))
        )
        raise _explain(document, path, problem) from None


def from_options(section: type[Section], values: Mapping[str, Any], **options: Any) -> Section:
    """Returns a section of settings in which command-line options override `values`.

    An option whose value is None was not given, and overrides nothing.
    """
    try:
        return section.model_validate(
            {**values, **{key: each for key, each in options.items() if each is not None}}
        )
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        option = str(problem["loc"][0]).replace("_", "-")
        why = problem["msg"].removeprefix("Input ")
        raise InputError(f"`--{option}` {why}; it is `{problem['input']}`") from None


def assumed_premises(given: str | Sequence[str] | None) -> list[PremiseName]:
    return from_options(schema.Trust, {}, assume=given).assume


def _path_in(value: Any, location: KeyPath) -> KeyPath:
    """Returns the keys that lead to an error, without pydantic's labels for a union's branches."""
    path: KeyPath = ()
    for step in location:
        if isinstance(value, dict) and step in value:
            path, value = (*path, step), value[step]
    return path


def _explain(document: YamlDocument, path: KeyPath, problem: Mapping[str, Any]) -> InputError:
    """Returns one of pydantic's errors in plain words, at its line in the audit file."""
    key, given = ".".join(map(str, path)), problem["input"]
    if problem["type"] == "extra_forbidden":
        return document.error(path, f"unknown key `{path[-1]}`", _hint_for_key(path))
    if problem["type"] == "missing":
        why = f"the key `{problem['loc'][-1]}` is missing"
        return document.error(path, why, "`bfcheck init` writes a working audit to start from.")
    if path == ("models",) and problem["type"] == "too_short":
        return document.error(path, "there are no models", "List two or more.")
    why = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] in ("model_type", "dict_type"):
        why = "should hold `key: value` lines"
    if not isinstance(given, dict | list):
        why += f"; it is `{given}`"
    options = problem.get("ctx", {}).get("expected", "").split("'")[1::2]
    fix = suggest(str(given), options) or "docs/spec.md describes every key."
    return document.error(path, f"`{key}` {why}", fix)


def _hint_for_key(path: KeyPath) -> str:
    """Returns advice on an unknown key: where it belongs, a similar key, or the valid keys."""
    section: type[schema.Keys] = schema.Spec
    if len(path) > 1:
        section = (
            schema.ModelKeys if len(path) == 3 and path[0] == "models" else _SECTIONS[path[-2]]
        )
    key = str(path[-1])
    homes = [name for name, each in _SECTIONS.items() if key in each.model_fields]
    if section is not schema.Spec and key in schema.Spec.model_fields:
        return f"`{key}` belongs at the top level, without indentation."
    if homes:
        return f"`{key}` belongs under `{homes[0]}`."
    return (
        suggest(key, section.model_fields) or f"The keys here: {', '.join(section.model_fields)}."
    )
