"""Puts the functions of `supplied.stan` in place of those that the embedded engine lacks."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from bfcheck.stan.language.calls import nodes_run
from bfcheck.stan.language.expressions import Call, Name
from bfcheck.stan.language.parser import parse
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Syntax
from bfcheck.stan.rewrites.editing import renamed, unused_name, with_functions

_PREFIX = "supplied_"
_INTERPRETED = ("transformed data", "generated quantities")
_LISTS = ("vector", "row_vector", "array[] real")
_MEANINGS = {
    "KERNEL": ("exp_quad", "exponential", "matern32", "matern52"),
    "POINTS": ("array[] real", "array[] vector"),
    "VECTOR": ("vector", "row_vector"),
    "SERIES": _LISTS,
    "LIST": _LISTS,
}


@cache
def _library() -> dict[str, list[str]]:
    """Returns the definitions by the name of the function that they stand in for."""
    written = re.sub("//.*", "", Path(__file__).with_suffix(".stan").read_text(encoding="utf-8"))
    library: dict[str, list[str]] = {}
    for template in re.findall(r"^  \w(?:.*\}$|(?s:.*?)^  \})", written, re.MULTILINE):
        for text in _expanded(" ".join(template.split())):
            name = text.partition(_PREFIX)[2].partition("(")[0]
            library.setdefault(name, []).append(text)
    return library


@cache
def _argument_counts(name: str) -> set[int]:
    (overloads,) = parse(f"functions {{ {' '.join(_library()[name])} }}").functions.values()
    return {len(each.arguments) for each in overloads}


def _expanded(template: str) -> Iterator[str]:
    words = [word for word in _MEANINGS if word in template]
    for meanings in product(*(_MEANINGS[word] for word in words)):
        text = template
        for word, meaning in zip(words, meanings, strict=True):
            text = text.replace(word, meaning)
        yield text


def supplied_names() -> set[str]:
    return set(_library())


def calls_to_supply(syntax: Syntax) -> list[Call]:
    """Returns the calls that the engine cannot be left to run."""
    calls = (each for each in syntax.nodes() if isinstance(each, Call))
    return [each for each in calls if each.label in _library() and _is_lacking(syntax, each)]


def _is_lacking(syntax: Syntax, call: Call) -> bool:
    name, operands = call.label, call.operands
    if name.removeprefix("gp_").removesuffix("_cov") in _MEANINGS["KERNEL"]:
        return len(operands) == 4 or not all(each.type.is_scalar for each in operands[2:])
    if name == "log_mix" and len(operands) == 3:
        return call in nodes_run(
            syntax, [x for block in _INTERPRETED for x in syntax.statements(block)]
        )
    if name == "prod":
        return any(each.type.base == "matrix" or each.type.array_rank for each in operands)
    return len(operands) in _argument_counts(name)


@lru_cache(maxsize=64)
def with_supplied_functions(program: Program) -> Program:
    syntax = program.syntax
    if not (calls := calls_to_supply(syntax)):
        return program
    prefix = unused_name(program, "bfcheck") + "_"
    names = _with_those_they_call({each.label for each in calls})
    edits = {renamed(each, prefix + each.label) for each in calls}
    # The user's overloads of such a name join ours, and Stan's compiler picks among them all.
    for name in names & syntax.functions.keys():
        ends = (each.result.end for each in syntax.functions[name])
        edits |= {Edit(end - len(name), end, prefix + name) for end in ends}
        uses = (each for each in syntax.nodes() if isinstance(each, Call | Name))
        edits |= {
            renamed(each, prefix + name)
            for each in uses
            if each.label == name and syntax.definitions(each)
        }
    definitions = " ".join(each for name in sorted(names) for each in _library()[name])
    return with_functions(program.edited(edits), definitions.replace(_PREFIX, prefix))


def _with_those_they_call(names: set[str]) -> set[str]:
    texts = " ".join(each for name in names for each in _library()[name])
    called = set(re.findall(rf"\b{_PREFIX}(\w+)", texts))
    return names if called == names else _with_those_they_call(called)
