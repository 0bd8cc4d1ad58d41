"""`bfcheck lint`: the checks that need no simulations."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.audits import audits_among, results_of
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output
from bfcheck.records.lint import LintResult


def lint(
    audits: options.AuditFiles,
    data: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your data as Stan JSON, in place of simulated data."),
    ] = None,
    outcome: options.Outcome = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    formats: options.TestFormats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Find wrong constants and priors in seconds, with no study."""
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.spec.files import read_data
    from bfcheck.spec.loading import load_audit
    from bfcheck.spec.programs import options_for
    from bfcheck.workflows.lint import lint_audit

    files = list(inputs := audits_among(audits))
    output = Output(formats, outputs, [*audits, *files, data], "tests")
    observed = read_data(data) if data else None

    def lint_one(file: Path) -> LintResult:
        audit = load_audit(
            file,
            options=options_for(inputs[file], None, outcome),
            seed=seed,
            engine=engine and str(engine),
        )
        return lint_audit(audit, pool, observed)

    with Pool(workers, progress=Progress()) as pool:
        results = results_of(files, lint_one)
    return output.publish(results, overview=False)
