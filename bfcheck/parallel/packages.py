"""The versions of installed packages, which every worker of a cluster must share."""

from functools import cache
from importlib import metadata

from bfcheck.base.version import __version__

EXACT_PACKAGES = ("bfcheck", "numpy", "stanli")
"""These decide the random numbers, so a worker with another version is refused."""


@cache
def installed(package: str) -> str | None:
    """Returns the package's version without importing it, or None if it is not installed."""
    return next((each.version for each in metadata.distributions(name=package)), None)


def exact_versions() -> dict[str, str | None]:
    return {package: installed(package) for package in EXACT_PACKAGES} | {"bfcheck": __version__}
