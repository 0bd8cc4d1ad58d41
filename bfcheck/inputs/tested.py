"""The effects that a comparison tests."""

from collections.abc import Sequence

from bfcheck.inputs.audit import Candidate
from bfcheck.models.hypothesis import Effect
from bfcheck.models.priors.stated import Priors
from bfcheck.models.priors.unshared import unshared_effects
from bfcheck.stan.language.coordinates import parameter_of, position_of


def tested_effects(models: Sequence[Candidate]) -> list[list[Effect]]:
    """Returns them by the model in which they are free. That is the first, for all hypotheses."""
    if not (stated := [x for each in models if each.hypothesis for x in each.hypothesis.effects]):
        return unshared_effects([Priors(each.program, each.data) for each in models])
    merged: list[Effect] = []
    for effect in (each for each in stated if each.form.weights):
        same = next((at for at, each in enumerate(merged) if each.form == effect.form), None)
        if same is None:
            merged.append(effect)
        else:
            merged[same] = merged[same]._replace(limits=merged[same].limits + effect.limits)
    merged.sort(key=lambda each: [(parameter_of(x), position_of(x)) for x in each.form.weights])
    return [merged, *([] for _ in models[1:])]
