"""The engines that run Stan programs. Only this package knows Stan's libraries."""

from functools import cache

from bfcheck.engines.base import Engine
from bfcheck.errors import Hopeless


@cache
def get_engine(name: str) -> Engine:
    """Each is imported only when asked for, so that neither needs the other installed."""
    if name == "cmdstan":
        from bfcheck.engines.cmdstan import CmdStanEngine

        return CmdStanEngine()
    try:
        from bfcheck.engines.embedded import EmbeddedEngine
    except (ImportError, OSError) as error:
        why = f"the embedded engine cannot be loaded: {error}"
        raise Hopeless(why, fix="Reinstall stanli, or use `--engine cmdstan`.") from None
    return EmbeddedEngine()
