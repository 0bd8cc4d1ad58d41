"""`bfcheck bf`: the Bayes factors of observed data."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def bf(
    *,
    audit: options.AuditFile,
    data: options.Observed = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    reported: options.Reported = None,
    mcse: options.Mcse = None,
    partial: Annotated[
        int | None,
        Option(
            min=1, metavar="ROWS", help="Add partial and intrinsic BFs, trained on this many rows."
        ),
    ] = None,
    goodness_of_fit: Annotated[
        bool, Option("--goodness-of-fit", help="Test whether each model fits at all.")
    ] = False,
    run: Annotated[
        Path | None,
        Option(metavar="DIR", help="The stored audit and analyses, if not under .bfcheck."),
    ] = None,
    estimator: options.Estimator = None,
    assume: options.Assume = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    output: options.VerdictOutput,
) -> Exit:
    """Compute the Bayes factors of observed data.

    Its HTML and Markdown reports include the stored audit, sensitivity and design analysis.
    Exits 3 when the estimate cannot be trusted.
    """
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.workflows.bf.bayes_factors import bayes_factors

    output.protect(*audit, data)
    loaded = load_with_observed(
        audit,
        data,
        answers=answers,
        hypotheses=hypotheses,
        method=estimator,
        assume=assume,
        reported=reported,
        seed=seed,
        engine=engine,
    )
    with pool_of(workers) as pool:
        result = bayes_factors(
            loaded,
            loaded.observed,
            pool,
            mcse=mcse,
            partial_rows=partial,
            tests_fit=goodness_of_fit,
            predicts=output.shows_figures,
            run_folder=run,
        )
    return output.publish([result])
