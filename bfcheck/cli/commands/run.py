"""`bfcheck run`: run audits."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.base.errors import InputError
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import audits_among, pool_of, results_of


def run(
    *,
    audits: options.AuditFiles,
    data: options.Design = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    outcome: options.Outcome = None,
    reported: options.Reported = None,
    out: options.Out = None,
    simulations: options.Simulations = None,
    estimator: options.Estimator = None,
    assume: options.Assume = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    wait: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long a cluster may be without workers.")
    ] = 60,
    engine: options.EngineChoice = None,
    fail_fast: Annotated[
        bool, Option("--fail-fast", help="Stop as soon as failure is certain.")
    ] = False,
    lint: Annotated[
        bool | None, Option(help="Run lint's checks first. The default is the audit's.")
    ] = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Run the stored failed simulations again.")
    ] = False,
    output: options.RunOutput,
) -> Exit:
    """Simulate, fit, estimate, test, and print the verdict.

    An interrupted run resumes, and a larger --simulations adds to a stored one.
    """
    from bfcheck.base.paths import RUNS
    from bfcheck.inputs.loading import load_audit
    from bfcheck.inputs.programs import options_for
    from bfcheck.records.result import AuditResult
    from bfcheck.workflows.run import resuming

    files = list(inputs := audits_among(audits))
    output.protect(*audits, *files, data)
    output.expect_runs(files)
    owners: dict[Path, Path] = {}

    def run_one(file: Path) -> AuditResult:
        audit = load_audit(
            file,
            options=options_for(inputs[file], data, outcome, answers, hypotheses),
            simulations=simulations,
            method=estimator,
            assume=assume,
            reported=reported,
            seed=seed,
            engine=engine,
            lint=lint,
        )
        folder = out if out and files == audits[:1] else resuming.default_folder(audit, out or RUNS)
        if owners.setdefault(folder, file) != file:
            why = f"this audit has the same name as {owners[folder]}"
            raise InputError(why, str(file), fix="Give one of them a `name`.")
        return resuming.run_audit(
            audit, folder, pool, fail_fast=fail_fast, retry_failed=retry_failed
        )

    with pool_of(workers, scheduler, wait) as pool:
        results = results_of(files, run_one)
    return output.publish(results, list(owners))
