"""Stan text as tokens, and the few questions bfcheck asks of an expression."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
      (?P<space>\s+)
    | (?P<include>\#include[ \t]*(?:"[^"\n]*"|'[^'\n]*'|<[^>\n]*>|[^\s;]+);?)
    | (?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z)|\#[^\n]*)
    | (?P<string>"[^"\n]*")
    | (?P<name>[A-Za-z][A-Za-z0-9_]*)
    | (?P<number>(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)?i?)
    | (?P<symbol>%/%|\.[*/]=|\.[*/^]|[-+*/<>=!]=|&&|\|\||.)
    """,
    re.VERBOSE | re.DOTALL,
)
OPENERS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(OPENERS.values())


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


Expression = tuple[Token, ...]


class Call(NamedTuple):
    name: str
    arguments: tuple[Expression, ...]
    tokens: Expression


def scan(text: str) -> Iterator[Token]:
    """Every piece of the text, white space and comments included."""
    for match in _TOKEN.finditer(text):
        yield Token(str(match.lastgroup), match.group(), match.start())


def tokenize(text: str) -> Expression:
    return tuple(token for token in scan(text) if token.kind not in ("space", "comment"))


def spell(expression: Iterable[Token]) -> str:
    """The expression on one line, spaced as it was written."""
    pieces: list[str] = []
    end = None
    for token in expression:
        pieces.append(token.text if end in (None, token.start) else " " + token.text)
        end = token.end
    return "".join(pieces)


def top_level(expression: Expression) -> Iterator[tuple[int, Token]]:
    """The tokens outside all brackets, with their positions."""
    depth = 0
    for position, token in enumerate(expression):
        if token.text in OPENERS:
            depth += 1
        elif token.text in CLOSERS:
            depth -= 1
        elif depth == 0:
            yield position, token


def split(expression: Expression, *separators: str) -> tuple[Expression, ...]:
    if not expression:
        return ()
    cuts = [at for at, token in top_level(expression) if token.text in separators]
    bounds = zip([-1, *cuts], [*cuts, len(expression)], strict=True)
    return tuple(expression[start + 1 : end] for start, end in bounds)


def closing(expression: Expression, opening: int) -> int:
    """The position of the bracket that closes the one at `opening`, or the length if none does."""
    depth = 0
    for position in range(opening, len(expression)):
        depth += (expression[position].text in OPENERS) - (expression[position].text in CLOSERS)
        if depth == 0:
            return position
    return len(expression)


def calls(expression: Expression) -> Iterator[Call]:
    """Every function call, outer ones first."""
    for at, token in enumerate(expression[:-1]):
        if token.kind == "name" and expression[at + 1].text == "(":
            end = closing(expression, at + 1)
            arguments = split(expression[at + 2 : end], ",", "|")
            yield Call(token.text, arguments, expression[at : end + 1])


def names(expression: Expression) -> set[str]:
    """The variables and functions that the expression mentions."""
    return {token.text for token in expression if token.kind == "name"}


def without_indices(expression: Expression) -> Expression:
    """The expression with every `[...]` index left out. Vector literals stay."""
    kept: list[Token] = []
    at = 0
    while at < len(expression):
        follows_value = at > 0 and (
            expression[at - 1].kind == "name" or expression[at - 1].text in (")", "]", "}", "'")
        )
        if expression[at].text == "[" and follows_value:
            at = closing(expression, at)
        else:
            kept.append(expression[at])
        at += 1
    return tuple(kept)


def summands(expression: Expression) -> list[Expression]:
    """The terms of a sum, without the signs between them. Anything else is one term."""
    outside = list(top_level(expression))
    if any(
        token.text in ("?", "<", ">", "<=", ">=", "==", "!=", "&&", "||") for _, token in outside
    ):
        return [expression]
    terms, start = [], 0
    for at, token in outside:
        before = expression[at - 1]
        is_binary = at > 0 and (before.kind != "symbol" or before.text in (*CLOSERS, "'"))
        if token.text in ("+", "-") and is_binary:
            terms.append(expression[start:at])
            start = at + 1
    return [*terms, expression[start:]]
