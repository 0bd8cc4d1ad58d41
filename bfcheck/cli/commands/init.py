"""`bfcheck init`: write a first audit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_fit, is_program
from bfcheck.base.text import printable
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of
from bfcheck.records.options import Answers

if TYPE_CHECKING:
    from bfcheck.inputs.audit import Audit


def init(
    *,
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="DIR|MODEL",
            help="The folder to write in, and Stan programs or brms fits, the reference first.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help=f"Your data, {options.DATA_FORMATS}. With them, no simulator is needed.",
        ),
    ] = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    outcome: options.Outcome = None,
    observe: Annotated[
        bool, Option("--observe", help="With --data, add a hook in which you draw the outcome.")
    ] = False,
    github: Annotated[
        bool, Option("--github", help="Add a GitHub Actions workflow under the current folder.")
    ] = False,
    source: Annotated[
        str | None,
        Option(metavar="URL", help="What the workflow gives to `pip install` to get bfcheck."),
    ] = None,
) -> Exit:
    """Write a working example, or the audit file of your programs."""
    from bfcheck.inputs.loading import load_audit
    from bfcheck.inputs.programs import options_for
    from bfcheck.inputs.without_file import data_beside
    from bfcheck.workflows.starter import scaffold
    from bfcheck.workflows.starter.hypothesis_files import hypothesis_files

    programs = [path for path in paths or [] if is_program(path)]
    folders = [path for path in paths or [] if path not in programs] or [Path()]
    if len(folders) > 1 or (len(programs) == 1) != hypotheses.are_given:
        why = "`init` takes at most one folder, and no models, several, or one with hypotheses"
        raise InputError(why, fix="For example: bfcheck init audits h0.stan h1.stan")
    is_brms = any(map(is_fit, programs)) or (not data and any(map(data_beside, programs)))
    describes_data = data or outcome or observe or answers != Answers() or hypotheses.are_given
    if describes_data and not ((data or is_brms) and programs):
        why = "`--data`, `--hypothesis`, `--observe` and the like need your programs and your data"
        raise InputError(
            why, fix="For example: bfcheck init audits h0.stan h1.stan --data data.json"
        )
    audit = str(folders[0] / scaffold.AUDIT)
    audit = f'"{audit}"' if " " in audit else audit  # Every shell takes double quotes.
    if github and not programs and folders[0].is_dir() and any(folders[0].glob("[!.]*.y*ml")):
        files, advice = {}, "Commit it."  # The audits are there already.
    elif data or is_brms:
        given = options_for(programs, data, outcome, answers, hypotheses)
        loaded = load_audit(programs[0], options=given)
        obstacle = "" if observe else _obstacle(loaded)
        observe, advice = observe or bool(obstacle), f"Next: bfcheck run {audit}"
        files = scaffold.for_data(folders[0], programs, data, given, observe=observe)
        files |= hypothesis_files(folders[0], loaded)
        if observe:
            advice = f"{obstacle}Fill in the hook `observe`. Then: bfcheck run {audit}"
    elif programs:
        files = scaffold.skeleton(folders[0], programs)
        advice = f"Set the sizes in the audit and fill in the simulator. Then: bfcheck run {audit}"
        advice = f"With `--data FILE`, `init` writes an audit that needs no simulator.\n{advice}"
    else:
        files, advice = scaffold.example(folders[0]), f"Next: bfcheck run {audit}"
    if github:
        files |= scaffold.workflow(folders[0], source)
    scaffold.write_new(files)
    print(printable("\n".join([*(f"Wrote {path}" for path in files), advice])))
    return Exit.PASS


def _obstacle(audit: "Audit") -> str:
    """Returns a line on why no simulator can be derived, if none can."""
    from bfcheck.models.derived.likelihood import Underivable
    from bfcheck.simulate.workers import Workers
    from bfcheck.workflows.deriving.outcomes import derive_outcomes
    from bfcheck.workflows.deriving.setup import naming_brms_features

    try:
        with pool_of() as pool:
            (workers := Workers(pool, audit)).check_models()
            derive_outcomes(workers)
    except Underivable as refusal:
        return f"{naming_brms_features(refusal, audit).headline}.\n"
    return ""
