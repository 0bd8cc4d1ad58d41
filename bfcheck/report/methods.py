"""A paragraph for the methods section of a paper."""

from bfcheck.records.result import AuditResult
from bfcheck.report.document import interval
from bfcheck.text import counted, listed

_ESTIMATORS = {
    "bridge": "bridge sampling (Meng and Wong, 1996)",
    "warp3": "Warp-III bridge sampling (Meng and Schilling, 2002)",
    "deepbf": "a classifier trained on simulations (Kim and Ročková, arXiv:2312.05411)",
    "abc": "rejection ABC",
}
_FAMILIES = {
    "density": "direct checks of the priors' normalisation",
    "dap": "the data-averaged posterior",
    "calibration": "binary calibration",
    "rank": "the uniformity of ranks (Säilynoja, Bürkner and Vehtari, 2022)",
    "witness": "a comparison with an independently trained classifier",
}


def methods_paragraph(result: AuditResult) -> str:
    source, counts = result.provenance, result.simulations
    priors = listed(
        [f"{name} ({prior:.2g})" for name, prior in zip(result.models, result.priors, strict=True)],
        50,
    )
    sentences = [
        "We checked the Bayes factor computation by simulation-based calibration with bfcheck "
        f"{source.versions.get('bfcheck', '')}.",
        f"We simulated {counted(counts.completed + counts.failed, 'data set')}, each from one of "
        f"the models {priors}, drawn with the prior probability in brackets; "
        f"{counts.failed or 'none'} failed to give a result.",
    ]
    if estimator := _ESTIMATORS.get(source.estimator or ""):
        sentences.append(f"Bayes factors were estimated by {estimator}.")
    if result.fits:
        settings = set(source.sampler.values())
        each = (
            settings.pop()
            if len(settings) == 1
            else "; ".join(f"{text} for {name}" for name, text in source.sampler.items())
        )
        sentences.append(f"The models were fitted by NUTS with {each}.")
    if families := list(dict.fromkeys(_FAMILIES[check.family] for check in result.checks)):
        failed = sum(not check.passed for check in result.checks)
        sentences.append(
            f"The {len(result.checks)} tests covered {listed(families)}, at a family-wise "
            f"false-alarm rate of {result.alpha:g}; {failed or 'none'} failed."
        )
    sentences += [
        f"The bias of the log Bayes factor of {name} over {result.models[0]} was "
        f"{interval(bias)}, with a {100 - 100 * (result.alpha or 0):g}% interval."
        for name, bias in result.bias.items()
    ]
    return " ".join([*sentences, f"The verdict was “{result.verdict}”."])
