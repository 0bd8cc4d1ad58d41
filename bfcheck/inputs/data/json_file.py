"""Reads data in Stan's JSON format."""

import json
from typing import Any

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.files import WRITE_JSON, as_data


def parse_json(text: str, file: str) -> Data:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Data:
        found: Data = {}
        for name, value in pairs:
            if name in found:
                raise InputError(f"`{name}` is given twice", file, fix="Keep one of them.")
            found[name] = value
        return found

    fix = f'Stan JSON looks like {{"N": 2, "y": [0.5, 1.5]}}. In R, write it with\n{WRITE_JSON}'
    if text.count(",") >= limits.VALUES:
        why = f"the data are past the limit of {limits.VALUES:,} values"
        raise InputError(why, file, fix="Keep only the variables that the programs declare.")
    try:
        content = json.loads(text, object_pairs_hook=without_repeats)
        if not isinstance(content, dict):
            raise InputError("should hold one object of named variables", file, fix=fix)
        return as_data(content)
    except json.JSONDecodeError as error:
        why = f"this is not valid JSON: {error.msg}"
        raise InputError(why, file, error.lineno, fix) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not Stan JSON: {error}", file, fix=fix) from None
