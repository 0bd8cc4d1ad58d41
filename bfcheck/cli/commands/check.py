"""`bfcheck check`: audit a table of Bayes factors."""

from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from bfcheck.base.errors import InputError
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import results_of


def check(
    *,
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A table with the columns true_model and log_bf.")
    ],
    models: Annotated[
        str | None, Option(metavar="A,B", help="The models in order, the reference first.")
    ] = None,
    prior: Annotated[
        str | None,
        Option(metavar="P,P", help="Their prior probabilities. The default is equal ones."),
    ] = None,
    design: Annotated[
        Path | None,
        Option(metavar="FILE", help="The table that `bfcheck simulate` wrote for these data."),
    ] = None,
    direction: Annotated[
        Literal["10", "01"] | None,
        Option(help="10 if large values favour the second model, and 01 if the first."),
    ] = None,
    sheet: options.Sheet = None,
    alpha: Annotated[
        float | None, Option(help="The false-alarm rate. The default is 0.01.")
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(help="The largest bias that a pass may leave open. The default is log 2."),
    ] = None,
    max_failed: Annotated[
        float | None, Option(help="The share of rows that may be NA. The default is 0.05.")
    ] = None,
    output: options.VerdictOutput,
) -> Exit:
    """Audit a table of Bayes factors computed elsewhere."""
    from bfcheck.inputs.schema import Gate
    from bfcheck.inputs.validation import from_options
    from bfcheck.workflows.check import check_table

    output.protect(table, design)
    gate = from_options(Gate, {}, alpha=alpha, tolerance=tolerance, max_failed=max_failed)
    names = [name.strip() for name in models.split(",")] if models else None
    try:
        priors = [float(Fraction(share.strip())) for share in prior.split(",")] if prior else None
    except (ValueError, ZeroDivisionError):
        fix = "Write it as `--prior 0.3,0.7`."
        raise InputError(f"`--prior {prior}` is not a list of numbers", fix=fix) from None
    work = partial(
        check_table,
        gate=gate,
        models=names,
        priors=priors,
        design=design,
        sheet=sheet,
        direction=direction,
    )
    return output.publish(results_of([table], work))
