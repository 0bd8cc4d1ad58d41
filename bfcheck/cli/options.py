"""Options that several commands share.

Those that always come together are the parameters of one function, which a `Group` names.
"""

import math
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from bfcheck.cli.arguments import Group
from bfcheck.cli.output import Output
from bfcheck.inputs.answers import answers_typed
from bfcheck.records.options import Answers, Hypotheses
from bfcheck.report.formats import Content, suitable_formats

Engine = Literal["embedded", "cmdstan"]
Image = Literal["svg", "png", "pdf"]


def _above_one(threshold: float) -> float:
    if not 1 < threshold < math.inf:
        raise BadParameter("give a number above 1, such as 3 or 10. It holds for both sides.")
    return threshold


DATA_FORMATS = "as a table (CSV, xlsx, sav, dta, RDS), JSON or an R dump"
_PROGRAMS = "Or Stan programs or saved brms fits: several, the reference first, or one to test."
AuditFile = Annotated[
    list[Path], Argument(metavar="AUDIT|MODEL...", help=f"An audit file. {_PROGRAMS}")
]
AuditFiles = Annotated[
    list[Path],
    Argument(metavar="AUDIT...|MODEL...", help=f"Audit files, or folders of them. {_PROGRAMS}"),
]
Design = Annotated[
    Path | None,
    Option("--data", metavar="FILE", help=f"Your data, {DATA_FORMATS}. They override fixed data."),
]
Observed = Annotated[
    Path | None,
    Option(
        "--data",
        metavar="FILE",
        help=f"The observed data, {DATA_FORMATS}. They override fixed data.",
    ),
]
Sheet = Annotated[
    str | None,
    Option(metavar="NAME", help="The sheet of a workbook, or the data frame of an RData file."),
]
Mcse = Annotated[
    float | None, Option(help="Draw more until each log BF has this Monte Carlo error.")
]
Threshold = Annotated[
    float,
    Option(metavar="BF", callback=_above_one, help="The Bayes factor that counts as evidence."),
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where to store the result. The default is .bfcheck/NAME."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask cluster.")]
Outcome = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="The data to simulate. The default is all that the likelihood describes.",
    ),
]
Assume = Annotated[
    list[str] | None,
    Option(
        metavar="PREMISE",
        help="Take it on trust if it is unknown: engine, prior, likelihood, sample_space or "
        "integral.",
    ),
]
Estimator = Annotated[
    str | None,
    Option(metavar="METHOD", help="Replaces the audit's method, as with bridge or collapsed."),
]
Reported = Annotated[
    list[str] | None,
    Option(
        metavar="BF|NAME=BF",
        help="Test the Bayes factor that you already have, of the second model over the first.",
    ),
]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="Replaces the audit's seed.")]
Simulations = Annotated[
    str | None, Option(metavar="N|auto", help="Replaces the audit's number of simulations.")
]
Workers = Annotated[
    int | None,
    Option(min=1, max=1024, metavar="N", help="Processes to use. The default is every core."),
]
EngineChoice = Annotated[Engine | None, Option("--engine", help="Replaces the audit's engine.")]


def _answers(
    levels: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B", help="The labels of a column, in the order of their codes."),
    ] = None,
    values: Annotated[
        list[str] | None,
        Option("--set", metavar="K=5", help="A value of the data that the table does not hold."),
    ] = None,
    real: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=X", help="A value in a column that is real, though it looks otherwise."
        ),
    ] = None,
    sheet: Sheet = None,
) -> Answers:
    return answers_typed(levels, values, real, sheet)


DataAnswers = Annotated[Answers, Group(_answers)]


def _hypotheses(
    hypothesis: Annotated[
        list[str] | None,
        Option(
            metavar='"[NAME:] b > 0"',
            help="Make a model of this hypothesis from the one model that is given.",
        ),
    ] = None,
    terms: Annotated[
        bool, Option("--terms", help="Test each population-level term of one brms fit.")
    ] = False,
    inclusion: Annotated[
        Literal["all", "matched"] | None,
        Option(help="Give each term's inclusion Bayes factor, over all or matched sub-models."),
    ] = None,
) -> Hypotheses:
    return Hypotheses(hypothesis=hypothesis or [], terms=terms, inclusion=inclusion)


Tested = Annotated[Hypotheses, Group(_hypotheses)]


def _output(*contents: Content) -> Group:
    """Returns the options of a command whose result has these contents."""
    choices = suitable_formats(*contents)
    advice = "Repeat it with --output to write several. The default goes by the output's extension."
    where = "Write the result here. A .pdf, .svg or .png file gets its figure."

    def parse(name: str) -> str:
        if name not in choices:
            raise BadParameter(f"{name!r} is not one of {', '.join(map(repr, choices))}.")
        return name

    def make(
        formats: Annotated[
            list[str] | None,
            Option("--format", "-f", metavar="|".join(choices), parser=parse, help=advice),
        ] = None,
        outputs: Annotated[
            list[Path] | None, Option("--output", "-o", metavar="FILE", help=where)
        ] = None,
        figures: Annotated[
            Path | None, Option(metavar="DIR", help="Export the figures into this folder.")
        ] = None,
        figure_format: Annotated[Image, Option(help="The kind of file for --figures.")] = "svg",
        plots: Annotated[bool, Option(help="Draw plots in the terminal report.")] = True,
    ) -> Output:
        return Output(formats or [], outputs or [], choices, figures, figure_format, plots=plots)

    return Group(make, () if "plots" in contents else ("figures", "figure_format", "plots"))


PlainOutput = Annotated[Output, _output()]
AnalysisOutput = Annotated[Output, _output("plots")]
VerdictOutput = Annotated[Output, _output("plots", "tests")]
RunOutput = Annotated[Output, _output("plots", "tests", "simulations")]
LintOutput = Annotated[Output, _output("tests")]
