"""Stan text split into tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
      (?P<space>\s+)
    | (?P<include>\#include(?![A-Za-z])[ \t]*(?:"[^"\n]*"|'[^'\n]*'|<[^>\n]*>|[^\s;]+);?)
    | (?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z)|\#[^\n]*)
    | (?P<string>"[^"\n]*")
    | (?P<name>[A-Za-z][A-Za-z0-9_]*)
    | (?P<number>(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d[\d_]*)?i?)
    | (?P<symbol>%/%|\.[*/]=|\.[*/^]|[-+*/<>=!]=|&&|\|\||.)
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def scan(text: str) -> Iterator[Token]:
    """Yields every piece of the text, white space and comments included."""
    for match in _TOKEN.finditer(text):
        yield Token(str(match.lastgroup), match.group(), *match.span())


def tokenize(text: str) -> list[Token]:
    return [token for token in scan(text) if token.kind not in ("space", "comment")]
