"""`bfcheck lint`: the checks that need no simulations."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import audits_among, pool_of, results_of
from bfcheck.records.lint import LintResult


def lint(
    *,
    audits: options.AuditFiles,
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE", help=f"Your data, {options.DATA_FORMATS}, in place of simulated data."
        ),
    ] = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    outcome: options.Outcome = None,
    assume: options.Assume = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    output: options.LintOutput,
) -> Exit:
    """Find wrong constants and priors in seconds, with no study.

    Exits 1 when a premise is violated, and 3 when one is unknown.
    """
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.workflows.lint import lint_audit

    files = list(inputs := audits_among(audits))
    output.protect(*audits, *files, data)

    def lint_one(file: Path) -> LintResult:
        audit = load_with_observed(
            inputs[file],
            data,
            outcome,
            answers,
            hypotheses,
            assume=assume,
            seed=seed,
            engine=engine,
        )
        return lint_audit(audit, pool, audit.observed if data else None)

    with pool_of(workers) as pool:
        results = results_of(files, lint_one)
    return output.publish(results, overview=False)
