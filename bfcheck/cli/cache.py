from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit


def cache(
    clear: Annotated[
        bool, Option("--clear", help="Empty it. Stored runs are not touched.")
    ] = False,
    formats: options.Formats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Show or clear the cache of fits, networks and programs."""
    from bfcheck.cli.output import Output
    from bfcheck.places import cache_folder
    from bfcheck.report.document import Table
    from bfcheck.store import cache as stored

    output = Output(formats, outputs)
    if clear:
        stored.clear()
    sizes = {kind: sum(size for _, size, _ in stored.entries(kind)) for kind in stored.KINDS}
    table = Table(
        str(cache_folder()),
        ["content", "MB"],
        [[kind, f"{size / 1e6:,.1f}"] for kind, size in sizes.items()],
        f"Fits and networks are each kept under {stored.LARGEST_BYTES / 1e9:g} GB.",
        {1},
    )
    output.emit(
        {"format": 1, "folder": str(cache_folder()), "bytes": sizes},
        lambda terminal: terminal.tables([table]),
    )
    return Exit.PASS
