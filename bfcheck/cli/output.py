"""Sends a command's results to stdout and to files, in the formats that the user asked for."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from bfcheck.cli.exits import Exit, print_error
from bfcheck.disk import write_file, writing
from bfcheck.errors import InputError
from bfcheck.records.base import Record
from bfcheck.report.document import Report
from bfcheck.report.formats import FORMATS, Content, suitable_formats
from bfcheck.report.github import workflow_commands
from bfcheck.store.folders import folder_name
from bfcheck.text import listed

_BY_EXTENSION = {suffix: name for name, each in FORMATS.items() for suffix in each.extensions}
_WIDEST = 120


class Output:
    """The output options of a command.

    A command makes this before its work starts, so that a mistake in them wastes no time.
    `inputs` are the files not to overwrite, and `contents` says what the result will have.
    """

    def __init__(
        self,
        formats: Sequence[str] | None,
        files: Sequence[Path] | None,
        inputs: Iterable[Path | None] = (),
        *contents: Content,
        plots: bool = True,
    ) -> None:
        formats, files = list(formats or ()), files or ()
        for file in files[len(formats) :]:
            formats.append(_BY_EXTENSION.get(file.suffix.lower(), "terminal"))
        if len(formats) > len(files) + 1:
            fix = "Give an `--output` after each other `--format`."
            raise InputError("only one format can go to stdout", fix=fix)
        self._formats, self._plots = formats, plots
        self._files = list(zip(formats, files, strict=False))
        self._on_stdout = formats[len(files) :] or ["terminal"] * ("terminal" not in formats)
        taken, suitable = {path.resolve() for path in inputs if path}, suitable_formats(*contents)
        for name, file in self._files:
            if file.resolve() in taken:
                why = "this output would overwrite an input, or another output"
                raise InputError(why, str(file), fix="Choose another name.")
            if name not in suitable:
                fix = f"It writes {listed(suitable, len(FORMATS))}."
                raise InputError(f"this command cannot write {name}", str(file), fix=fix)
            taken.add(file.resolve())

    def expect_runs(self, runs: Sequence[Path]) -> None:
        """Refuses a format that holds only one run, if there will be several."""
        if "csv" in self._formats:
            from bfcheck.report.formats.csv import require_one_run

            require_one_run(runs)

    def publish(
        self,
        results: Iterable[Record],
        run_folders: Sequence[Path] = (),
        figures: Path | None = None,
        figure_format: str = "svg",
        *,
        overview: bool = True,
    ) -> Exit:
        """Writes the results everywhere, and returns the exit code of their worst verdict.

        `overview` says whether several results end with a table of them all in a terminal.
        """
        from bfcheck.report.documents import document_of

        report = Report([document_of(result) for result in results], run_folders)
        # A refusal is on stderr already. Only an overview or a test report needs it again.
        reports_tests = any(FORMATS[name].needs == "tests" for name in self._formats)
        errors = []
        if report.completed or (overview and report.overview) or reports_tests:
            for name, file in self._files:
                try:
                    write_file(file, self._render(name, report, overview, is_stdout=False))
                except InputError as error:
                    errors.append(error)
            for name in self._on_stdout:
                print(self._render(name, report, overview, is_stdout=True), end="", flush=True)
        if os.environ.get("GITHUB_ACTIONS") == "true":
            stream = sys.stdout if self._on_stdout in ([], ["terminal"]) else sys.stderr
            stream.writelines(f"{line}\n" for line in workflow_commands(report))
        if figures:
            try:
                _save_figures(report, figures, figure_format)
            except InputError as error:
                errors.append(error)
        if errors:  # Raised, since some commands choose their own exit code.
            for each in errors[:-1]:
                print_error(each)
            raise errors[-1]
        return Exit.INCONCLUSIVE if report.verdict == "warning" else Exit[report.verdict.upper()]

    def _render(self, name: str, report: Report, overview: bool, *, is_stdout: bool) -> str:
        if name != "terminal":
            return FORMATS[name].render(report)
        width = min(shutil.get_terminal_size().columns, _WIDEST) if is_stdout else 80
        colour = is_stdout and _shows_colour()
        has_braille = not is_stdout or sys.stdout.encoding.lower().startswith("utf")
        plots = self._plots and has_braille
        return FORMATS[name].render(
            report, width=width, colour=colour, plots=plots, overview=overview
        )


def _shows_colour() -> bool:
    from rich.console import detect_legacy_windows

    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and not detect_legacy_windows()


def _save_figures(report: Report, folder: Path, kind: str) -> None:
    from bfcheck.report.figures import figure_title, image

    with writing(folder):
        for document in report.completed:
            folder.mkdir(parents=True, exist_ok=True)
            plots = (plot for section in document.sections for plot in section.plots)
            for number, plot in enumerate(plots, 1):
                title = re.sub(r"\W+", "-", figure_title(plot).partition(":")[0]).strip("-").lower()
                file = folder / f"{folder_name(document.name)}-{number:02}-{title}.{kind}"
                file.write_bytes(image(plot, kind))
