"""What the predictors of brms models say about a comparison, beyond their names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.inputs.audit import Candidate
from bfcheck.stan.brms.columns import column_of
from bfcheck.stan.brms.formula_terms import (
    WholeTerm,
    has_categories,
    note_on_order,
    order_dependence,
    whole_terms,
)
from bfcheck.stan.language.coordinates import element_of

_REFERENCE_CATEGORY = (
    "The Bayes factor depends on which category of the response is the reference, since the priors "
    "are on the differences from that one. Say which it was, and try the others with `refcat`."
)


def with_equal_columns_matched(models: Sequence[Candidate]) -> tuple[Candidate, ...]:
    """Tells each model which of its predictors an earlier one has under another name."""
    found, known = [], dict[tuple[str, str], Floats]()
    for model in models:
        if not (model.stan and (info := model.stan.brms)) or model.hypothesis:
            found.append(model)
            continue
        own, same = dict(_columns(model)), dict[str, str]()
        for (vector, label), values in own.items():
            twins = [
                x for (kind, x), y in known.items() if kind == vector and _are_equal(values, y)
            ]
            if twins and label not in twins:
                same[label] = twins[0]
        # A name that another column has taken over no longer means the same.
        same |= {x: f"{x} in {model.name}" for _, x in own if x in same.values() and x not in same}
        known = {(x, same.get(label, label)): y for (x, label), y in own.items()} | known
        program = replace(model.stan, brms=info.changed(same_columns=same))
        found.append(replace(model, stan=program) if same else model)
    return tuple(found)


def _columns(model: Candidate) -> Iterator[tuple[tuple[str, str], Floats]]:
    """Yields each predictor by its vector of coefficients and its label."""
    assert model.program.brms
    for term in model.program.brms.terms:
        values = column_of(term.stan, model.data)
        if values is not None:
            yield (term.variable, term.label), values


def _are_equal(one: Floats, other: Floats) -> bool:
    return one.shape == other.shape and np.allclose(one, other, rtol=1e-10, atol=0)


def reference_level_notes(models: Sequence[Candidate]) -> list[str]:
    """Says so if the Bayes factor of a tested term depends on the order of a factor's levels."""
    fits = [x.stan.brms for x in models if x.stan and x.stan.brms and not x.hypothesis]
    if not fits:
        return []
    terms = list(map(whole_terms, fits))
    named = {
        element_of(x) for each in models if each.hypothesis for x in each.hypothesis.coordinates
    }

    def is_tested(term: WholeTerm) -> bool:
        is_shared = all(term[:2] in [x[:2] for x in each.values()] for each in terms)
        return not is_shared or named.issuperset(term.elements or [""])

    tested = [list(filter(is_tested, each.values())) for each in terms]
    codings = (
        x for info, own in zip(fits, tested, strict=True) for x in order_dependence(own, info)
    )
    notes = note_on_order(codings, fits[-1])
    if any(tested) and has_categories(fits[-1]):
        notes.append(_REFERENCE_CATEGORY)
    return notes
