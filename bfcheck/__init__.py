"""Check that Bayes factors are computed correctly.

The names here are the whole public API. Every submodule is private.
"""

from bfcheck.api import bridge_sample, bridge_sample_fit, load_result, run_audit
from bfcheck.errors import FitError, InputError
from bfcheck.records.evidence import Evidence
from bfcheck.records.result import AuditResult
from bfcheck.version import __version__

__all__ = [
    "AuditResult",
    "Evidence",
    "FitError",
    "InputError",
    "__version__",
    "bridge_sample",
    "bridge_sample_fit",
    "load_result",
    "run_audit",
]
