"""The rule that compares each program's density with its simulator's."""

from collections.abc import Iterator

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding, Measured

_FEWEST_PROBES = 3


def _offsets_of(model: LintedModel) -> Floats:
    return np.array([probe.offset for probe in model.probes if probe.offset is not None])


def constant_offset(model: LintedModel) -> Measured | None:
    """Returns the program's log density less the simulator's, if all probes agree on it."""
    offsets = _offsets_of(model)
    if offsets.size < _FEWEST_PROBES or not np.isfinite(offsets).all():
        return None
    constant = _constant_part(model, offsets)
    return None if constant is None else Measured(estimate=constant, mcse=NEGLIGIBLE / 4)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    models = comparison.models
    constants: dict[str, float] = {}
    for model in models:
        offsets, name = _offsets_of(model), model.name
        if any(probe.lacks_parameters for probe in model.probes):
            message = (
                f"The simulator's `log_density` was not checked for {name}: it must return every "
                "variable of the `parameters` block."
            )
            yield model.finding(RULE.name, "note", None, message)
        if offsets.size < _FEWEST_PROBES:
            continue
        finite = np.isfinite(offsets)
        if not finite.all():
            message = (
                f"The simulator and the program of {name} are different models: one gives zero "
                f"density to {np.sum(~finite)} of {offsets.size} simulations. Compare their "
                "bounds and supports."
            )
            # A single one may be a tail where Stan's arithmetic underflows.
            yield model.finding(
                RULE.name, "error" if np.sum(~finite) > 1 else "warning", None, message
            )
        elif (constant := _constant_part(model, offsets)) is None:
            message = (
                f"The simulator and the program of {name} are different models: their log "
                f"densities differ by a varying amount, from {offsets.min():.2f} to "
                f"{offsets.max():.2f}. Compare their priors and likelihoods; `log_density` must "
                "be that of the `parameters` block and the modelled data."
            )
            yield model.finding(RULE.name, "error", None, message)
        else:
            constants[name] = constant
    if not constants:
        return
    best = min(constants, key=lambda name: abs(constants[name]))
    for model in (each for each in models if each.name in constants):
        own = constants[model.name]
        opening = (
            f"The log density of {model.name} is a constant offset of {own:+.3f} from the "
            "simulator's"
        )
        if abs(shift := own - constants[best]) > NEGLIGIBLE:
            message = (
                f"{opening}, which moves its log BF over {best} by {shift:+.2f}. If the "
                "simulator's `log_density` has all its constants, the program lacks one of "
                f"{-own:.3f}."
            )
            yield model.finding(RULE.name, "error", None, message, log_bf_shift=shift)
        elif model.name == best and abs(own) > NEGLIGIBLE:
            is_complete = len(constants) == len(models)
            message = f"{opening}. It cancels where every model has the same."
            yield model.finding(RULE.name, "note" if is_complete else "warning", None, message)


def _constant_part(model: LintedModel, offsets: Floats) -> float | None:
    """Returns the constant in the offsets, or None if they vary.

    A simulator may count the density of covariates that the program conditions on. That shows
    as an exact fit on their sums and sums of squares, and is taken out.
    """
    if np.ptp(offsets) < 2 * NEGLIGIBLE:
        return float(offsets.mean())
    generated = [probe.generated for probe in model.probes if probe.offset is not None]
    if model.factorisation.doubts:
        return None
    try:
        covariates = [name for name in generated[0] if name not in model.factorisation.outcomes]
        sums = [
            [np.sum(np.power(each[name], power)) for name in covariates for power in (1.0, 2.0)]
            for each in generated
        ]
    except (KeyError, TypeError, ValueError):
        return None
    design = np.column_stack(
        [np.ones(offsets.size), *(each for each in np.transpose(sums) if np.ptp(each) > 0)]
    )
    if 2 * design.shape[1] > offsets.size or not np.isfinite(design).all():
        return None
    coefficients = np.linalg.lstsq(design, offsets)[0]
    return float(coefficients[0]) if np.abs(offsets - design @ coefficients).max() < 1e-6 else None


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return _offsets_of(model).size >= _FEWEST_PROBES


RULE = Rule("simulator_density", "matches simulator", None, _findings, _applies_to)
