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
        Option(
            metavar="FILE", help=f"Your data, {options.DATA_FORMATS}, in place of simulated data."
        ),
    ] = None,
    levels: options.Levels = None,
    values: options.SetValues = None,
    real: options.Real = None,
    sheet: options.Sheet = None,
    outcome: options.Outcome = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    formats: options.TestFormats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Find wrong constants and priors in seconds, with no study."""
    from bfcheck.inputs.answers import answers_typed
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.workflows.lint import lint_audit

    answers = answers_typed(levels, values, real, sheet)
    files = list(inputs := audits_among(audits))
    output = Output(formats, outputs, [*audits, *files, data], "tests")

    def lint_one(file: Path) -> LintResult:
        audit = load_with_observed(
            inputs[file], data, outcome, answers, seed=seed, engine=engine and str(engine)
        )
        return lint_audit(audit, pool, audit.observed if data else None)

    with Pool(workers, progress=Progress()) as pool:
        results = results_of(files, lint_one)
    return output.publish(results, overview=False)
