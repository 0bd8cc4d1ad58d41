"""What `run`, `report`, `check` and `lint` share: several audits, and their reports."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from bfcheck.cli.exits import Exit, complain, exit_for
from bfcheck.cli.output import Output, as_json, save_figures
from bfcheck.errors import InputError
from bfcheck.records.result import AuditResult
from bfcheck.report.document import Entry, Refused

Result = TypeVar("Result")
_AUDIT_KEY = re.compile(rb"(?m)^\W*(models?|simulator|simulations|estimator)\W?\s*:")


def audit_files(paths: Sequence[Path]) -> list[Path]:
    found = [file for path in paths for file in (_audits_in(path) if path.is_dir() else [path])]
    return list({file.resolve(): file for file in found}.values())


def _audits_in(folder: Path) -> list[Path]:
    """Other YAML files may lie there too. One with any of an audit's main keys is taken for one."""
    candidates = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in (".yaml", ".yml") and path.is_file()
    )
    files = [
        path
        for path in candidates
        if not path.name.startswith(".")
        and _AUDIT_KEY.search(path.read_bytes().replace(b"\0", b""))
    ]
    if not files:
        raise InputError(
            "this folder holds no audit files", str(folder), fix="`bfcheck init` writes one."
        )
    return files


def each_of(paths: Sequence[Path], work: Callable[[Path], Result]) -> Iterator[Result | Refused]:
    """Bad input in one does not stop the rest."""
    for path in paths:
        try:
            yield work(path)
        except InputError as error:
            complain(error)
            yield Refused(path.stem, str(error), error.file, error.line)


def publish(
    entries: Sequence[Entry],
    output: Output,
    folders: Sequence[Path],
    figures: Path | None,
    kind: str,
) -> Exit:
    def markdown() -> str:
        from bfcheck.report.markdown import render_markdown

        return render_markdown(entries)

    def junit() -> str:
        from bfcheck.report.junit import render_junit

        return render_junit(entries)

    def html() -> str:
        from bfcheck.report.html import render_html

        return render_html(entries)

    def csv() -> str:
        from bfcheck.report.csv_table import render_csv
        from bfcheck.runner.stored import open_run, stored_simulations

        if len(entries) != 1 or len(folders) != 1:
            raise InputError(
                "the CSV table is of one stored run",
                fix="Use `bfcheck report DIR --format csv` for each.",
            )
        manifest = open_run(folders[0])
        return render_csv(manifest.design, stored_simulations(folders[0], manifest))

    results = [entry for entry in entries if isinstance(entry, AuditResult)]
    # A lone refusal has been said on stderr, and only a CI's test report needs it again.
    if results or len(entries) > 1 or "junit" in output.formats:
        others = {"markdown": markdown, "junit": junit, "html": html, "csv": csv}
        output.emit(as_json(entries), lambda terminal: terminal.audits(entries), others)
    output.annotate(entries)
    if figures:
        from bfcheck.report.figures import audit_figures

        for result in results:
            save_figures(figures, result.name, audit_figures(result, kind), kind)
    return exit_for(entry.verdict for entry in entries)
