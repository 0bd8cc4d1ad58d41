"""Reads data as R's `dump` and rstan's `stan_rdump` write them. Nothing in the file is run."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError

_TOKEN = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+(?:
    (?P<number>[-+]?\s*(?:0x[\da-f.]+(?:p[-+]?\d+)?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|Inf\b))L?
    |(?P<name>[^\W\d][\w.]*|\.[\w.]*|`[^`]+`)
    |(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<mark><-|.)|(?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"TRUE": 1, "FALSE": 0, "T": 1, "F": 0, "NaN": math.nan}
_EMPTY = ("integer", "double", "numeric", "logical", "character")
_WRITE_DUMP = 'In R, write the variables with `dump(c("N", "y"), "data.R")`.'


class _Vector(NamedTuple):
    values: Sequence[Any]
    """With None for a missing value."""
    shape: list[int] | None = None
    levels: list[str] | None = None
    is_ragged: bool = False


_Value = _Vector | dict[str, Any]


class Dump(NamedTuple):
    values: Data
    """A named list gives its elements, and a factor its labels."""
    levels: dict[str, list[str]]
    is_data_frame: bool
    """Whether it holds nothing else, and no column of that is a matrix or a list."""


def parse_dump(text: str, file: str, declared: Collection[str]) -> Dump:
    parser, data, levels = _DumpParser(text, file), Data(), {}
    while parser.kind != "end":
        start, (name, value) = parser.start, parser.assignment()
        for key, each in (value if isinstance(value, dict) else {name: value}).items():
            if key in data:
                raise parser.error(f"`{key}` is given twice", "Keep one of them.", start)
            is_used = key in declared or not declared
            if isinstance(each, dict):
                if is_used:
                    raise parser.error(f"`{key}` is a list within a list", _WRITE_DUMP, start)
                continue
            if is_used and None in each.values:
                shape = each.shape or len(each.values)
                place = np.unravel_index(each.values.index(None), shape, "F")
                why = f"`{key}[{', '.join(str(at + 1) for at in place)}]` is missing (NA)"
                raise parser.error(why, "Stan takes no missing values.", start)
            data[key] = _as_array(each)
            if each.levels:
                levels[key] = each.levels
    shapes = {np.array(each, object).shape for each in data.values()} if parser.frames else set()
    is_table = parser.frames == [list(data)] and [len(each) for each in shapes] == [1]
    return Dump(data, levels, is_table)


def _as_array(vector: _Vector) -> Any:
    values = vector.values
    if vector.is_ragged:
        return values
    if vector.levels:
        by_code = dict(enumerate(vector.levels, 1))
        return [by_code.get(each) for each in values]
    if isinstance(values, range):
        numbers = np.arange(values.start, values.stop, values.step)
        return numbers.reshape(vector.shape or -1, order="F")
    shape = vector.shape or ([] if len(values) == 1 else [-1])
    return np.array(values, object).reshape(shape, order="F").tolist()


class _DumpParser:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file, self._tokens = text, file, _TOKEN.finditer(text)
        self._values = 0
        self.frames: list[list[str]] = []
        """The columns of each data frame so far."""
        self.kind, self.word, self.start = "", "", 0
        self._advance()
        self._count(text.count(","))

    def _count(self, more: int) -> None:
        self._values += more
        if self._values > limits.DUMP_VALUES:
            why = f"the data are past the limit of {limits.DUMP_VALUES:,} values"
            raise self.error(why, "Keep only the variables that the programs declare, or use JSON.")

    def _advance(self) -> str:
        passed = self.word
        if self.kind != "end":
            token = next(self._tokens)
            self.kind = token.lastgroup or "end"
            self.word, self.start = token[self.kind], token.start(self.kind)
        return passed

    def _accept(self, *marks: str) -> bool:
        if is_next := self.kind == "mark" and self.word in marks:
            self._advance()
        return is_next

    def error(self, why: str, fix: str = _WRITE_DUMP, start: int | None = None) -> InputError:
        line = self._text.count("\n", 0, self.start if start is None else start) + 1
        return InputError(why, self._file, line, fix)

    def _unexpected(self, word: str | None = None) -> InputError:
        found = f"`{(word or self.word)[:40]}`" if word or self.word else "the end of the file"
        return self.error(f"an R dump holds only `name <- values`, and bfcheck found {found}")

    def assignment(self) -> tuple[str, _Value]:
        if self.kind not in ("name", "text"):
            raise self._unexpected()
        name = self._advance().strip("\"'`")
        if not self._accept("<-", "="):
            raise self._unexpected(name)
        value = self._argument(0)[1]
        self._accept(";")
        return name, value

    def _argument(self, depth: int) -> tuple[str, _Value]:
        """Returns its name, or "", and its value."""
        if depth > limits.SPEC_NESTING:
            raise self.error(f"this is past the limit of {limits.SPEC_NESTING} levels of nesting")
        if self.kind == "number":
            return "", self._numbers()
        if self.kind not in ("name", "text"):
            raise self._unexpected()
        kind, word = self.kind, self._advance()
        if depth and self._accept("="):
            return word.strip("\"'`"), self._argument(depth + 1)[1]
        if kind == "text":
            return "", _Vector([word[1:-1]])
        if self._accept("("):
            arguments = []
            while not self._accept(")"):
                arguments.append(self._argument(depth + 1))
                if not self._accept(",") and self.word != ")":
                    raise self._unexpected()
            return "", self._call(word, arguments)
        if word in _CONSTANTS or re.fullmatch(r"NA(_\w+_)?", word):
            return "", _Vector([_CONSTANTS.get(word)])
        if word == "NULL":
            return "", _Vector([])
        raise self._unexpected(word)

    def _number(self) -> float:
        if self.kind != "number":
            raise self._unexpected()
        word = "".join(self._advance().split())
        try:
            value = float.fromhex(word) if "x" in word else float(word)
        except (ValueError, OverflowError):
            raise self._unexpected(word) from None
        return int(value) if word.lstrip("+-").isdigit() and abs(value) < 2**53 else value

    def _numbers(self) -> _Vector:
        first = self._number()
        if not self._accept(":"):
            return _Vector([first])
        last = self._number()
        if not (isinstance(first, int) and isinstance(last, int)):
            raise self.error("a range such as `1:5` needs whole numbers")
        self._count(abs(last - first))
        step = 1 if last >= first else -1
        return _Vector(range(first, last + step, step))

    def _call(self, function: str, arguments: list[tuple[str, _Value]]) -> _Value:
        vectors = [each for _, each in arguments if isinstance(each, _Vector)]
        if function == "list" and not any(name for name, _ in arguments):
            return self._stacked(vectors) if len(vectors) == len(arguments) else _Vector([None])
        if function == "list":
            return {name or f"[[{at}]]": each for at, (name, each) in enumerate(arguments, 1)}
        if function == "structure" and arguments:
            return self._structure(arguments[0][1], dict(arguments[1:]))
        if function == "c" and len(vectors) == len(arguments):
            return _Vector([value for each in vectors for value in each.values])
        if function in _EMPTY and [[*each.values[:2]] for each in vectors] in ([], [[0]]):
            return _Vector([])
        raise self._unexpected(f"{function}(")

    def _stacked(self, vectors: list[_Vector]) -> _Vector:
        """As in rstan, a list with no names is an array of its elements."""
        shapes = {tuple(each.shape or [len(each.values)]) for each in vectors}
        if len(shapes) > 1:
            return _Vector([list(each.values) for each in vectors], is_ragged=True)
        if not shapes:
            return _Vector([])
        shape = [] if shapes == {(1,)} else list(shapes.pop())
        by_position = zip(*(each.values for each in vectors), strict=True)
        return _Vector([value for each in by_position for value in each], [len(vectors), *shape])

    def _structure(self, value: _Value, attributes: dict[str, _Value]) -> _Value:
        if isinstance(value, dict):
            if "row.names" in attributes:
                self.frames.append(list(value))
            return value
        given = {name: list(x.values) for name, x in attributes.items() if isinstance(x, _Vector)}
        shape = given.get("dim", given.get(".Dim"))
        levels = given.get("levels", given.get(".Label"))
        if shape is not None:
            is_whole = all(isinstance(each, int) and each >= 0 for each in shape)
            if not is_whole or math.prod(shape) != len(value.values) or not 0 < len(shape) < 32:
                raise self.error(f"{len(value.values):,} values cannot have the dimensions {shape}")
        return _Vector(value.values, shape or value.shape, levels and list(map(str, levels)))
