"""`bfcheck init`: write a first audit."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bfcheck.cli.exits import Exit
from bfcheck.errors import InputError
from bfcheck.text import printable


def init(
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="DIR|STAN",
            help="The folder to write in, and your own Stan programs, the reference first.",
        ),
    ] = None,
    github: Annotated[
        bool, Option("--github", help="Add a GitHub Actions workflow under the current folder.")
    ] = False,
    source: Annotated[
        str | None,
        Option(metavar="URL", help="What the workflow gives to `pip install` to get bfcheck."),
    ] = None,
) -> Exit:
    """Write a working audit, or a skeleton for your programs."""
    from bfcheck.starter import scaffold

    programs = [path for path in paths or [] if path.suffix.lower() == ".stan"]
    folders = [path for path in paths or [] if path not in programs] or [Path()]
    if len(folders) > 1 or len(programs) == 1:
        why = "`init` takes at most one folder, and no Stan programs or at least two"
        raise InputError(why, fix="For example: bfcheck init audits h0.stan h1.stan")
    audit = str(folders[0] / scaffold.AUDIT)
    audit = f'"{audit}"' if " " in audit else audit  # Every shell takes double quotes.
    if github and not programs and folders[0].is_dir() and any(folders[0].glob("[!.]*.y*ml")):
        files, advice = {}, "Commit it."  # The audits are there already.
    elif programs:
        files = scaffold.skeleton(folders[0], programs)
        advice = f"Set the sizes in the audit and fill in the simulator. Then: bfcheck run {audit}"
    else:
        files, advice = scaffold.example(folders[0]), f"Next: bfcheck run {audit}"
    if github:
        files |= scaffold.workflow(folders[0], source)
    scaffold.write_new(files)
    print(printable("\n".join([*(f"Wrote {path}" for path in files), advice])))
    return Exit.PASS
