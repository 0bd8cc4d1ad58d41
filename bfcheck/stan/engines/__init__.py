"""The engines that run Stan programs. Only this package knows Stan's libraries."""

from functools import cache

from bfcheck.base.errors import FatalInputError
from bfcheck.stan.engines.base import Engine


@cache
def get_engine(name: str) -> Engine:
    """Imports and returns an engine. Either one works without the other installed."""
    if name == "cmdstan":
        from bfcheck.stan.engines.cmdstan import CmdStanEngine

        return CmdStanEngine()
    try:
        from bfcheck.stan.engines.embedded import EmbeddedEngine
    except (ImportError, OSError) as error:
        why = f"the embedded engine cannot be loaded: {error}"
        raise FatalInputError(why, fix="Reinstall stanli, or use `--engine cmdstan`.") from None
    return EmbeddedEngine()


def has_cmdstan() -> bool:
    """Whether a version that bfcheck can use is installed."""
    try:
        from bfcheck.stan.engines.toolchain import refuse_old_cmdstan

        refuse_old_cmdstan()
    except (ImportError, FatalInputError):
        return False
    return True
