"""The register of lint rules. Reports read it, so a rule must not import scipy or an engine."""

from importlib import import_module

from bfcheck.linting.rule import Rule

_MODULES = (
    "engine_density",
    "same_observations",
    "same_span",
    "flat_prior",
    "outcome_prior",
    "outcome_scale",
    "prior_mass",
    "likelihood_mass",
    "dropped_constants",
    "simulator_density",
)
RULES: dict[str, Rule] = {name: import_module(f"{__name__}.{name}").RULE for name in _MODULES}
"""By name. A failed audit gives their errors as its likely causes in this order."""
