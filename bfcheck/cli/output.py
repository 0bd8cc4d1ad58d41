"""Sends each format to its file, or to stdout."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from bfcheck.errors import InputError
from bfcheck.records.base import Record
from bfcheck.records.lint import LintResult
from bfcheck.report.document import Entry, Refused, worst_verdict
from bfcheck.report.github import annotations
from bfcheck.report.terminal import Terminal
from bfcheck.store.folders import folder_name, write_file, writing

_BY_EXTENSION = {
    ".json": "json",
    ".md": "markdown",
    ".xml": "junit",
    ".html": "html",
    ".htm": "html",
    ".csv": "csv",
}
_WIDEST = 120
Renderers = dict[str, Callable[[], str]]


class Output:
    """Made before the work starts, so that a slip in the options costs none of it."""

    def __init__(
        self,
        formats: Sequence[str] | None,
        files: Sequence[Path] | None,
        inputs: Iterable[Path | None] = (),
        *,
        plots: bool = True,
    ) -> None:
        formats, files = [str(each) for each in formats or ()], list(files or ())
        formats += [
            _BY_EXTENSION.get(file.suffix.lower(), "terminal") for file in files[len(formats) :]
        ]
        if len(formats) > len(files) + 1:
            raise InputError(
                "only one format can go to stdout",
                fix="Give an `--output` after each other `--format`.",
            )
        taken = {path.resolve() for path in inputs if path}
        for file in files:
            if file.resolve() in taken:
                raise InputError(
                    "this output would overwrite an input, or another output",
                    str(file),
                    fix="Choose another name.",
                )
            taken.add(file.resolve())
        self.formats = formats
        self._files = list(zip(formats, files, strict=False))
        self._shown = (
            formats[-1]
            if len(formats) > len(files)
            else None
            if "terminal" in formats
            else "terminal"
        )
        self._plots = plots

    def emit(
        self, content: Any, draw: Callable[[Terminal], None], others: Renderers | None = None
    ) -> None:
        def render(name: str, is_stdout: bool) -> str:
            if name == "json":
                return json.dumps(content, indent=2, allow_nan=False) + "\n"
            if name == "terminal":
                return self._draw(draw, is_stdout)
            if name not in (others or {}):
                raise InputError(
                    f"this command cannot write {name}", fix="Choose `--format terminal` or `json`."
                )
            return (others or {})[name]()

        if self._shown:
            _print(render(self._shown, is_stdout=True))
        for name, file in self._files:
            write_file(file, render(name, is_stdout=False))

    def _draw(self, draw: Callable[[Terminal], None], is_stdout: bool) -> str:
        is_terminal = is_stdout and sys.stdout.isatty()
        width = min(shutil.get_terminal_size().columns, _WIDEST) if is_stdout else 80
        has_braille = not is_stdout or sys.stdout.encoding.lower().startswith("utf")
        terminal = Terminal(
            width,
            colour=is_terminal and not os.environ.get("NO_COLOR"),
            plots=self._plots and has_braille,
        )
        draw(terminal)
        # GitHub Actions obeys a line that starts with two colons.
        return re.sub(r"(?m)^( *):(?=:)", r"\1: ", terminal.text())

    def annotate(self, entries: Iterable[Entry | LintResult]) -> None:
        if os.environ.get("GITHUB_ACTIONS") == "true":
            stream = sys.stdout if self._shown in (None, "terminal") else sys.stderr
            for entry in entries:
                stream.writelines(f"{line}\n" for line in annotations(entry))


def _print(text: str) -> None:
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        # `bfcheck report | head` still exits with the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def as_json(entries: Sequence[Record | Refused]) -> dict[str, Any]:
    """One result as it is; several under the worst verdict."""
    contents = [
        {"verdict": each.verdict, **each._asdict()} if isinstance(each, Refused) else each.to_dict()
        for each in entries
    ]
    if len(contents) == 1:
        return contents[0]
    return {
        "format": 1,
        "verdict": worst_verdict([each["verdict"] for each in contents]),
        "audits": contents,
    }


def save_figures(folder: Path, name: str, pictures: Iterable[Any], kind: str) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for number, picture in enumerate(pictures, 1):
            title = re.sub(r"\W+", "-", picture.title.partition(":")[0]).strip("-").lower()
            (folder / f"{folder_name(name)}-{number:02}-{title}.{kind}").write_bytes(
                picture.content
            )
