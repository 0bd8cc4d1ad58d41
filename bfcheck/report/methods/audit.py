"""The methods paragraph of an audit."""

from bfcheck.base.text import counted, listed
from bfcheck.records.result import AuditResult
from bfcheck.records.wording import bayes_factor_text, percent
from bfcheck.report.methods.common import computation, on_premises
from bfcheck.report.numbers import interval
from bfcheck.verdict.checks import FAMILIES


def audit_methods(result: AuditResult) -> str:
    """Returns a description of the audit and its outcome, with references."""
    source, counts = result.provenance, result.simulations
    priors = [f"{name} ({p:.2g})" for name, p in zip(result.models, result.priors, strict=True)]
    sentences = [
        "We checked the Bayes factor computation by simulation-based calibration (Schad et al., "
        f"2023) with bfcheck {source.release}.",
        f"We simulated {counted(counts.attempted, 'data set')}, each from one of "
        f"the models {listed(priors, 50)}, drawn with the prior probability in brackets; "
        f"{counts.failed or 'none'} failed to give a result.",
    ]
    if outcomes := sorted({each.outcome for each in result.simulated}):
        sentences.append(
            f"The parameters and the outcome {listed(outcomes, 50)} were drawn from the Stan "
            "programs themselves, and all other data were kept as observed."
        )
    sentences += computation(source, is_fitted=bool(result.fits))
    sentences += on_premises(result.premises)
    if result.inclusion:
        sentences.append(
            "Calibration was also tested for the inclusion Bayes factor of "
            f"{listed(list(result.inclusion), 50)}."
        )
    if result.checks:
        families = list(dict.fromkeys(FAMILIES[each.family].description for each in result.checks))
        failed = sum(not check.passed for check in result.checks)
        sentences.append(
            f"The {len(result.checks)} tests covered {listed(families, len(FAMILIES))}, at a "
            f"family-wise false-alarm rate of {result.alpha:g}; {failed or 'none'} failed."
        )
    level = f"{100 - 100 * (result.alpha or 0):g}%"
    for name, bias in result.bias.items():
        bound, how = result.bias_bound.get(name), f"with a {level} interval"
        if bound and bound.method == "exact_draw":
            bias = bound
            how = f"by exact draws and measured constants, with an interval of at least {level}"
        sentences.append(
            f"The constant bias of the log Bayes factor of {name} over {result.models[0]} was "
            f"{interval(bias)}, {how}."
        )
    for name, each in result.calibrated_range.items():
        low, high = (bayes_factor_text(x, 2) for x in (each.low, each.high))
        sentences.append(
            f"Calibration could test Bayes factors of {name} from {low} to {high}, which left out "
            f"{percent(each.share_beyond)}% of the simulations."
        )
    return " ".join([*sentences, f"The verdict was “{result.verdict}”."])
