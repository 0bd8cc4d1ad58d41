"""Small helpers for the words that bfcheck prints."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def decoded(content: bytes) -> str:
    """Reads UTF-8, UTF-16 or UTF-32, and anything else as Excel's plain CSV on Windows."""
    from bs4 import UnicodeDammit

    encodings = [json.detect_encoding(content), "windows-1252", "latin-1"]
    return UnicodeDammit(content, encodings).unicode_markup or ""


def printable(text: str) -> str:
    """Returns the text without characters that would steer a terminal or break XML."""
    return _CONTROL.sub("\ufffd", text)


def loose_name(name: str) -> str:
    """Returns a form in which `Reaction time` and `reaction_time` are one column."""
    return re.sub(r"[\s._-]+", "_", name.casefold())


def quoted(text: str) -> str:
    """Puts a user's text between backticks: more of them than it has in a row, as Markdown does."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest + 1)
    return f"{fence} {text} {fence}" if longest else f"`{text}`"


def as_option(option: str, value: str) -> str:
    """Returns an option to paste into a terminal, which will take its value as text."""
    if re.fullmatch(r"[\w=,.:+-]+", value):
        return f"{option} {value}"
    # Every shell takes double quotes, but within them some characters still have a meaning.
    is_plain = not re.search(r"""["$`\\!%]""", value)
    return f'{option} "{value}"' if is_plain else f"{option} {shlex.quote(value)}"


def listed(items: Sequence[object], most: int = 5) -> str:
    """Joins the items as in `a, b and c`, or as in `a, b and 7 more` if there are many."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def assigned(values: Mapping[str, float]) -> str:
    """Returns text such as `N = 20 and sd = 0.5`."""
    return listed([f"{name} = {value:,.10g}" for name, value in values.items()], 12)


def unique(lists: Iterable[Iterable[str]]) -> list[str]:
    """Joins lists of sentences, and keeps each only once."""
    return list(dict.fromkeys(sentence for each in lists for sentence in each))
