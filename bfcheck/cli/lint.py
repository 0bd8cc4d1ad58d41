from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit, exit_for


def lint(
    audits: options.AuditFiles,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Stan JSON to use in place of simulated data.")
    ] = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    formats: options.Formats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Find wrong constants and priors in seconds, with no study."""
    from bfcheck.cli.audits import audit_files, each_of
    from bfcheck.cli.output import Output, as_json
    from bfcheck.records.lint import LintResult
    from bfcheck.report.terminal import Terminal
    from bfcheck.runner.linting import lint_audit
    from bfcheck.runner.pool import Pool
    from bfcheck.runner.progress import Progress
    from bfcheck.spec.files import read_data
    from bfcheck.spec.loading import load_audit

    files = audit_files(audits)
    output = Output(formats, outputs, [*files, data])
    observed = read_data(data) if data else None
    with Pool(workers, progress=Progress()) as pool:
        entries = list(
            each_of(
                files,
                lambda file: lint_audit(
                    load_audit(file, seed=seed, engine=engine and str(engine)), pool, observed
                ),
            )
        )
    results = [entry for entry in entries if isinstance(entry, LintResult)]

    def draw(terminal: Terminal) -> None:
        for result in results:
            terminal.lint(result)

    if results:
        output.emit(as_json(entries), draw)
    output.annotate(entries)
    return exit_for(entry.verdict for entry in entries)
