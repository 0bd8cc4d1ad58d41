"""Reads a Stan file: expands its includes, blanks its comments and upgrades old syntax."""

import re
from contextlib import suppress
from itertools import product
from pathlib import Path

from bfcheck.base.errors import InputError
from bfcheck.base.paths import tidy
from bfcheck.base.text import decoded
from bfcheck.stan.language.program import Place, Program
from bfcheck.stan.language.tokens import Token, scan
from bfcheck.stan.rewrites.upgrades import upgraded

MAX_CHARACTERS = 2_000_000
MAX_INCLUDES = 1000
MAX_INCLUDE_DEPTH = 20


def load_program(path: Path, written: str | None = None) -> Program:
    """`written` is the program, if the file holds it in another form."""
    expansion = _Expansion(path)
    expansion.add(path, (), written)
    text = "\n".join(line.rstrip() for line in expansion.lines)
    if not text.strip():
        why = "this file holds no Stan program"
        raise InputError(why, str(path), fix="Check that it was saved.")
    program = Program(str(path), text, tuple(expansion.places))
    # A program that does not parse goes on as it is, so that Stan's own message is the one shown.
    with suppress(InputError):
        return upgraded(program)
    return program


class _Expansion:
    def __init__(self, main: Path) -> None:
        self.main = main
        self.lines: list[str] = []
        self.places: list[Place] = []
        self.characters = 0
        self.files = 0

    def add(self, path: Path, parents: tuple[Path, ...], written: str | None = None) -> None:
        self.characters += path.stat().st_size if written is None else len(written)
        self.files += 1
        if self.characters > MAX_CHARACTERS or self.files > MAX_INCLUDES:
            raise InputError(
                f"the program is past the limit of {MAX_CHARACTERS:,} characters "
                f"or {MAX_INCLUDES:,} includes",
                str(self.main),
                fix="Move tables of numbers into the data.",
            )
        # Stan allows characters beyond ASCII only in comments and strings.
        text = re.sub(r"\r\n?", "\n", decoded(path.read_bytes()) if written is None else written)
        line, pending = 1, list[str]()
        for token in scan(text):
            if token.kind == "include":
                line = self._flush(pending, path, line)
                chain = (*parents, path.resolve())
                self.add(self._find(token, path, line, chain), chain)
            elif token.kind == "comment":
                if token.text.startswith("/*") and not token.text[2:].endswith("*/"):
                    line += "".join(pending).count("\n")
                    raise InputError("this comment is never closed", str(path), line, "Add `*/`.")
                pending.append(re.sub(r"[^\n]+", " ", token.text))
            else:
                pending.append(token.text)
        self._flush(pending, path, line)

    def _flush(self, pending: list[str], path: Path, first_line: int) -> int:
        lines = "".join(pending).split("\n")
        pending.clear()
        self.lines += lines
        self.places += [Place(str(path), first_line + offset) for offset in range(len(lines))]
        return first_line + len(lines) - 1

    def _find(self, include: Token, path: Path, line: int, chain: tuple[Path, ...]) -> Path:
        name = include.text.removeprefix("#include").strip("\"'<>; \t")
        # Stan reads `/parts/prior.stan` as relative too, and R packages write it so.
        for spelling, folder in product((name, name.lstrip("/")), (self.main.parent, path.parent)):
            candidate = tidy(folder / spelling)
            if candidate.resolve() in chain or len(chain) > MAX_INCLUDE_DEPTH:
                why = f"`{name}` includes itself, or includes go past {MAX_INCLUDE_DEPTH} deep"
                raise InputError(why, str(path), line, "Remove this `#include`.")
            if candidate.is_file():
                return candidate
        raise InputError(
            f"the included file `{name}` does not exist",
            str(path),
            line,
            "Includes are looked for beside the program, then beside the file that includes them.",
        )
