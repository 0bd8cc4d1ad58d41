"""The lists and counts of docs/engines.md."""

import re

from tests.helpers import ROOT


def section(title: str) -> str:
    text = (ROOT / "docs" / "engines.md").read_text(encoding="utf-8")
    return text.split(f"# {title}\n")[1].partition("\n#")[0]


def rows_under(title: str) -> dict[str, str]:
    """Returns the rest of each row of the section's tables, by its first cell."""
    return dict(re.findall(r"^\| (.+?) \| (.+) \|$(?!\n\|-)", section(title), re.M))


def names_in(text: str) -> set[str]:
    return set(re.findall(r"`(\w+)`", text))


def numbers_in(text: str) -> list[int]:
    return [int(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", text)]
