"""Writes out the programs that hypotheses make, for a reader or for other software."""

import textwrap
from pathlib import Path

from bfcheck.base.text import printable
from bfcheck.inputs.audit import Audit
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.tokens import scan
from bfcheck.store.folders import folder_name

_FOLDER = "hypotheses"
_HEADER = (
    "{name}: {given} with {hypothesis}. The audit makes this program anew from the hypothesis, so "
    "an edit here changes nothing unless you list this file under `models`."
)


def hypothesis_files(folder: Path, audit: Audit) -> dict[Path, str]:
    """A brms model's data go beside its program."""
    files: dict[Path, str] = {}
    for model in audit.models:
        if not model.hypothesis:
            continue
        stem = folder_name(model.name)
        while any(stem.casefold() == each.stem.casefold() for each in files):
            stem += "_"
        words = _HEADER.format(
            name=model.name, given=audit.names[0], hypothesis=model.hypothesis.text
        )
        header = "".join(f"// {line}\n" for line in textwrap.wrap(printable(words), 96))
        files[folder / _FOLDER / f"{stem}.stan"] = header + _laid_out(model.program.source)
        if model.program.brms:
            files[folder / _FOLDER / f"{stem}.json"] = dump_data(model.data).rstrip() + "\n"
    return files


def _laid_out(program: Program) -> str:
    """Gives each statement and each brace of a block a line, since rewrites add none."""
    statements = program.syntax.all_statements()
    blocks = [x for x in statements if x.keyword == "{" or x in program.syntax.blocks.values()]
    closing = {each.end - 1 for each in blocks}
    opening = {program.text.index("{", each.start) for each in blocks}
    lines, line, depth, at = list[str](), "", 0, 0
    for token in scan(program.text):
        depth -= at in closing
        if line or not token.text.isspace():
            line = (line or "  " * depth) + (" " if token.text.isspace() else token.text)
        depth += at in opening
        if token.text == ";" or at in opening or at in closing:
            lines, line = [*lines, line.rstrip()], ""
        at += len(token.text)
    return "\n".join([*lines, line]).rstrip() + "\n"
