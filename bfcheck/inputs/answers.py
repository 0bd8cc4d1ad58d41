"""Reads `--levels`, `--set`, `--real` and `--sheet`, and the Python API's arguments for them."""

import csv
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from bfcheck.base.errors import InputError
from bfcheck.inputs.assignments import named_texts, number_of
from bfcheck.records.options import Answers

_SET_EXAMPLE = "K=5"


def answers_typed(
    levels: Sequence[str] | None,
    values: Sequence[str] | None,
    real: Sequence[str] | None,
    sheet: str | None,
) -> Answers:
    lists = {
        name: [number_of("--set", word, _SET_EXAMPLE) for word in words]
        for name, words in _listed("--set", values, _SET_EXAMPLE).items()
    }
    return Answers(
        levels=dict(_listed("--levels", levels, "dose=low,medium,high")),
        set={name: each if len(each) > 1 else each[0] for name, each in lists.items()},
        real=_listed("--real", real, "y=-999"),
        sheet=sheet,
    )


def _listed(option: str, texts: Sequence[str] | None, example: str) -> dict[str, list[str]]:
    found = {}
    for name, text in named_texts(option, texts, example).items():
        items = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
        found[name] = [each.strip() for each in items]
        if not items or not all(found[name]):
            why = f"`{option} {name}={text}` has an empty value"
            raise InputError(why, fix=f"For example: {option} {example}")
    return found


def answers_passed(**given: Mapping[str, Any] | str | None) -> Answers:
    try:
        return Answers.model_validate({key: x for key, x in given.items() if x is not None})
    except ValidationError as invalid:
        problem = invalid.errors()[0]
        why = f"`{problem['loc'][0]}` {problem['msg'].removeprefix('Input ')}"
        fix = 'For example: levels={"dose": ["low", "high"]}, set={"K": 5}, real={"y": -999}'
        raise InputError(why, fix=fix) from None
