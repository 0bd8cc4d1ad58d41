"""`bfcheck cache`: show or clear the cache."""

from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit


def cache(
    *,
    clear: Annotated[
        bool, Option("--clear", help="Empty it. Stored runs are not touched.")
    ] = False,
    output: options.PlainOutput,
) -> Exit:
    """Show or clear the cache that all audits share."""
    from bfcheck.base import cache as stored
    from bfcheck.base.paths import cache_folder
    from bfcheck.records.installation import CacheContents

    if clear:
        stored.clear()
    sizes = {kind: sum(size for _, size, _ in stored.entries(kind)) for kind in stored.KINDS}
    return output.publish([CacheContents(folder=str(cache_folder()), bytes=sizes)])
