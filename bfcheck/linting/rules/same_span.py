"""The rule that two formulas which differ describe different models."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding
from bfcheck.stan.brms.code import link_of
from bfcheck.stan.brms.columns import rank_of

_OF_DESIGN = re.compile(r"(X|K|Kc|b|Intercept)(_\w+)?")
"""The data and parameters of a brms program that the population-level terms decide."""


def _findings(comparison: Comparison) -> Iterator[Finding]:
    fits = [each for each in comparison.models if _applies_to(each, comparison)]
    for one, other in combinations(fits, 2):
        if _formula(one) != _formula(other) and _differ_only_in_design(one, other):
            designs = [name for name in one.data if re.fullmatch(r"X(_\w+)?", name)]
            if designs and all(_span_alike(one.data[x], other.data.get(x)) for x in designs):
                yield one.doubt(RULE.name, None, _message(one, other))


def _formula(model: LintedModel) -> str:
    return model.brms.formula if model.brms else ""


def _message(one: LintedModel, other: LintedModel) -> str:
    return (
        f"The formula of {one.name}, `{_formula(one)}`, removes nothing from that of {other.name}, "
        f"`{_formula(other)}`. Their predictors span the same columns, so they can fit the same "
        "means, and the Bayes factor compares only their priors. R codes an interaction anew when "
        "a term that it contains is left out. To test a term, give the full model alone, with "
        "`--terms`."
    )


def _differ_only_in_design(one: LintedModel, other: LintedModel) -> bool:
    def rest(model: LintedModel) -> object:
        assert model.brms
        parameters = [x for x in model.factorisation.flow.parameters if not _OF_DESIGN.fullmatch(x)]
        designs = sorted(name for name in model.data if name.startswith("X"))
        return model.brms.family, link_of(model.program), sorted(parameters), designs

    # An audit simulates other outcomes for each model.
    names = (one.data.keys() | other.data.keys()) - one.outcomes
    return rest(one) == rest(other) and all(
        np.array_equal(one.data.get(name, np.nan), other.data.get(name, np.nan))
        for name in names
        if not _OF_DESIGN.fullmatch(name)
    )


def _span_alike(one: object, other: object) -> bool:
    designs = [np.asarray(each, float) for each in (one, other)]
    if designs[0].ndim != 2 or designs[1].ndim != 2 or len(designs[0]) != len(designs[1]):
        return False
    return len(set(map(rank_of, [*designs, np.hstack(designs)]))) == 1


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    """A non-linear formula makes more of its predictors than their span."""
    formulas = set(map(_formula, comparison.models))
    return bool(_formula(model)) and len(formulas) > 1 and "nlp_" not in model.program.text


RULE = Rule("same_span", "formulas differ", "prior", _findings, _applies_to)
