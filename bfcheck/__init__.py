"""Check that Bayes factors are computed correctly.

The names here are the whole public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bfcheck.base import display as _display
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.version import __version__

if TYPE_CHECKING:
    from bfcheck.api import (
        bayes_factor,
        bridge_sample,
        bridge_sample_fit,
        bridge_sample_pymc,
        lint,
        load_result,
        run_audit,
    )
    from bfcheck.records.bayes_factor import BayesFactorResult
    from bfcheck.records.evidence import Evidence
    from bfcheck.records.lint import LintResult
    from bfcheck.records.result import AuditResult

__all__ = [
    "AuditResult",
    "BayesFactorResult",
    "Evidence",
    "FitError",
    "InputError",
    "LintResult",
    "__version__",
    "bayes_factor",
    "bridge_sample",
    "bridge_sample_fit",
    "bridge_sample_pymc",
    "lint",
    "load_result",
    "run_audit",
]


def __getattr__(name: str) -> object:
    """Loads the API at its first use, so that the command can take charge of Ctrl-C before."""
    if name not in __all__:
        raise AttributeError(f"module 'bfcheck' has no attribute {name!r}")
    return getattr(import_module("bfcheck.api"), name)


def __dir__() -> list[str]:
    return __all__


def _notebook() -> Any:
    """Imported at its first use, since it is slow to load."""
    from bfcheck.report.formats import notebook

    return notebook


_display.as_text = lambda result: _notebook().as_text(result)
_display.as_html = lambda result: _notebook().as_html(result)
