"""The premise that the models give a density to the same random quantities."""

import numpy as np

from bfcheck.base.text import counted
from bfcheck.linting.observations import outcome_names
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison


def grounds(comparison: Comparison) -> Grounds:
    for model in comparison.models:
        if model.likelihood.counts is None:
            message = (
                f"Which observations {model.name} explains is not known: "
                f"{model.likelihood.obstacle}."
            )
            return NotShown(model.likelihood.place or model.likelihood_place, message)
    for model, baseline, match in comparison.pairs:
        if match.kind not in ("same", "regrouped"):
            message = (
                f"Whether {model.name} and {baseline.name} censor the same observations is not "
                "known: one of them does it without `_lccdf` or `_lcdf`."
            )
            return NotShown(model.likelihood_place, message)
    first = comparison.models[0]
    found = first.likelihood
    if not (used := int(np.count_nonzero(found.flat_counts)) + round(found.censored)):
        return Shown("No model explains any observation.")
    values = (
        counted(used, "value") if used >= found.size else f"{used:,} of the {found.size:,} values"
    )
    sentence = f"All explain the same {values} of {outcome_names(first)}."
    return Shown(first.in_own_terms(sentence))
