"""Sends a command's results to stdout and to files, in the formats that the user asked for."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from bfcheck.base.disk import write_file
from bfcheck.base.errors import InputError
from bfcheck.base.paths import relative
from bfcheck.base.text import listed, printable
from bfcheck.cli.exits import Exit, print_error
from bfcheck.cli.figures import IMAGE_KINDS, save_combined, save_figures
from bfcheck.records.base import Record
from bfcheck.report.document import Report
from bfcheck.report.formats import FORMATS, render
from bfcheck.report.github import workflow_commands
from bfcheck.store.sealed import stored_fields

_BY_EXTENSION = {suffix: name for name, each in FORMATS.items() for suffix in each.extensions}
_WIDEST = 120


class Output:
    """The output options of a command.

    They are checked before its work starts, so that a mistake in them wastes no time.
    """

    def __init__(
        self,
        formats: Sequence[str],
        files: Sequence[Path],
        suitable: Sequence[str],
        figures: Path | None,
        figure_format: str,
        *,
        plots: bool,
    ) -> None:
        self._images = [x for x in files[len(formats) :] if x.suffix.lower()[1:] in IMAGE_KINDS]
        files = [each for each in files if each not in self._images]
        by_extension = [_BY_EXTENSION.get(each.suffix.lower(), "terminal") for each in files]
        self._formats = [*formats, *by_extension[len(formats) :]]
        self._files = list(zip(self._formats, files, strict=False))
        self._on_stdout = self._formats[len(files) :]
        if len(self._on_stdout) > 1:
            fix = "Give an `--output` after each other `--format`."
            raise InputError("only one format can go to stdout", fix=fix)
        if not self._on_stdout and "terminal" not in self._formats:
            self._on_stdout = ["terminal"]
        self._figures, self._figure_format, self._plots = figures, figure_format, plots
        self.require_formats(suitable, "this command cannot write")
        self.protect()

    @property
    def shows_figures(self) -> bool:
        return bool(self._images or self._figures or "html" in self._formats)

    def require_formats(self, suitable: Sequence[str], refusal: str) -> None:
        for name, file in zip_longest(self._formats, (str(file) for _, file in self._files)):
            if name not in suitable:
                fix = f"It writes {listed(suitable, len(FORMATS))}."
                raise InputError(f"{refusal} {name}", file, fix=fix)

    def protect(self, *inputs: Path | None) -> None:
        """Refuses to overwrite these files, or a stored run or analysis."""
        taken = {path.resolve() for path in inputs if path}
        for file in [*(file for _, file in self._files), *self._images]:
            if file.resolve() in taken:
                why = "this output would overwrite an input, or another output"
                raise InputError(why, str(file), fix="Choose another name.")
            if file.suffix == ".json" and stored_fields(file):
                why = "this output would overwrite a stored result"
                raise InputError(why, str(file), fix="Choose another name.")
            taken.add(file.resolve())

    def expect_runs(self, runs: Sequence[Path]) -> None:
        """Refuses a format that holds only one run, if there will be several."""
        if "csv" in self._formats:
            from bfcheck.report.formats.csv import require_one_run

            require_one_run(runs)

    def publish(
        self, results: Iterable[Record], stored: Sequence[Path] = (), *, overview: bool = True
    ) -> Exit:
        """Writes the results everywhere, and returns the exit code of their worst verdict.

        `stored` are their runs' folders or their own files. `overview` says whether several
        results end with a table of them all in a terminal.
        """
        from bfcheck.report.documents import report_of

        report, errors, saved = report_of(results, stored), [], []
        try:
            saved = [save_combined(report, each) for each in self._images]
            if self._figures:
                saved += save_figures(report, self._figures, self._figure_format)
        except InputError as error:
            errors.append(error)
        # A refusal is on stderr already. Only an overview or a test report needs it again.
        reports_tests = any(FORMATS[name].needs == "tests" for name in self._formats)
        if report.completed or (overview and report.overview) or reports_tests:
            for name, file in self._files:
                link = relative(saved[0], file.parent) if saved and not report.overview else None
                try:
                    linked = report._replace(figure_file=link)
                    write_file(file, self._render(name, linked, overview, is_stdout=False))
                except InputError as error:
                    errors.append(error)
            for name in self._on_stdout:
                print(self._render(name, report, overview, is_stdout=True), end="", flush=True)
        if os.environ.get("GITHUB_ACTIONS") == "true":
            stream = sys.stdout if self._on_stdout in ([], ["terminal"]) else sys.stderr
            stream.writelines(f"{line}\n" for line in workflow_commands(report))
        for image in (x for x in saved[: len(self._images)] if x.suffix.lower() == ".pdf"):
            how = "For the whole report as a PDF, write an .html file and print that."
            print(printable(f"{image} holds the figure. {how}"), file=sys.stderr)
        if errors:  # Raised, since some commands choose their own exit code.
            for each in errors[:-1]:
                print_error(each)
            raise errors[-1]
        return Exit.INCONCLUSIVE if report.verdict == "warning" else Exit[report.verdict.upper()]

    def _render(self, name: str, report: Report, overview: bool, *, is_stdout: bool) -> str:
        if name != "terminal":
            return render(name, report)
        width = min(shutil.get_terminal_size().columns, _WIDEST) if is_stdout else 80
        colour = is_stdout and _shows_colour()
        has_braille = not is_stdout or sys.stdout.encoding.lower().startswith("utf")
        plots = self._plots and has_braille
        return render(name, report, width=width, colour=colour, plots=plots, overview=overview)


def _shows_colour() -> bool:
    from rich.console import detect_legacy_windows

    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and not detect_legacy_windows()
