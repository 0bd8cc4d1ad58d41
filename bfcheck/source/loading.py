"""Reading a Stan file: includes, comments, and the array syntax from before Stan 2.33."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bfcheck.errors import InputError
from bfcheck.source.parser import TYPES
from bfcheck.source.program import Edit, Place, Program
from bfcheck.source.syntax import Declaration
from bfcheck.source.tokens import Token, scan, spell, tokenize

MAX_CHARACTERS = 2_000_000
MAX_INCLUDES = 1000
MAX_INCLUDE_DEPTH = 20


def load_program(path: Path) -> Program:
    expansion = _Expansion(path)
    expansion.add(path, ())
    text = "\n".join(line.rstrip() for line in expansion.lines)
    if not text.strip():
        raise InputError(
            "this file holds no Stan program", str(path), fix="Check that it was saved."
        )
    program = Program(str(path), text, tuple(expansion.places))
    # A program that does not parse goes on as it is, so that Stan's own message is the one shown.
    with suppress(InputError):
        return _upgrade_arrays(program)
    return program


class _Expansion:
    def __init__(self, main: Path) -> None:
        self.main = main
        self.lines: list[str] = []
        self.places: list[Place] = []
        self.characters = 0
        self.files = 0

    def add(self, path: Path, parents: tuple[Path, ...]) -> None:
        self.characters += path.stat().st_size
        self.files += 1
        if self.characters > MAX_CHARACTERS or self.files > MAX_INCLUDES:
            raise InputError(
                f"the program is past the limit of {MAX_CHARACTERS:,} characters "
                f"or {MAX_INCLUDES:,} includes",
                str(self.main),
                fix="Move tables of numbers into the data.",
            )
        # Stan allows characters beyond ASCII only in comments and strings.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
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
        for folder in (self.main.parent, path.parent):
            candidate = Path(os.path.normpath(folder / name))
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


def _upgrade_arrays(program: Program) -> Program:
    edits = _unsized_array_edits(program)
    for statement in program.syntax.everything():
        if isinstance(statement, Declaration) and (suffix := statement.old_array_suffix):
            edits.append(Edit(statement.start, statement.start, f"array{spell(suffix)} "))
            edits.append(Edit(suffix[0].start, suffix[-1].end, ""))
    if not edits:
        return program
    file, line = program.place_at(min(edit.start for edit in edits))
    note = (
        f"{file}:{line}: array syntax from before Stan 2.33 was upgraded in memory. "
        "The file is unchanged."
    )
    return replace(program.edited(edits), notes=(note,))


def _unsized_array_edits(program: Program) -> list[Edit]:
    """`real[,] x` in a function's signature becomes `array[,] real x`."""
    tokens = tokenize(program.text)
    edits = []
    for at, token in enumerate(tokens[:-2]):
        if token.text in TYPES and tokens[at + 1].text == "[":
            last = at + 2
            while last < len(tokens) - 1 and tokens[last].text == ",":
                last += 1
            if tokens[last].text == "]":
                brackets = spell(tokens[at + 1 : last + 1])
                edits.append(Edit(token.start, tokens[last].end, f"array{brackets} {token.text} "))
    return edits
