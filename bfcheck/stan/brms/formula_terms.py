"""The population-level terms of a brms formula: their coefficients, and what a test of one asks."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.text import listed, quoted
from bfcheck.stan.brms.info import BrmsInfo, Coding, FormulaTerm, r_string


class WholeTerm(NamedTuple):
    """In a categorical model it has coefficients for every category."""

    predictor: str
    """Such as `sigma`. It is empty for the mean of the only response."""
    variables: frozenset[str]
    coefs: list[str]
    elements: list[str]
    """Its coefficients in the program, such as `b[2]`. It is empty if any was not found."""

    def is_within(self, other: "WholeTerm") -> bool:
        return self.predictor == other.predictor and self.variables < other.variables


def whole_terms(info: BrmsInfo) -> dict[str, WholeTerm]:
    """Returns them by name, such as `a:b`, or `sigma_a` for a term of `sigma ~ a`."""
    has_categories = bool(re.search("categorical|multinomial|dirichlet", info.family))
    groups: dict[tuple[str, str], list[FormulaTerm]] = {}
    for each in info.formula_terms or ():
        dpar = "" if has_categories and each.dpar.startswith("mu") else each.dpar
        predictor = "_".join(filter(None, (each.resp, dpar, each.nlpar)))
        groups.setdefault((predictor, each.name), []).append(each)
    places = {(x.coef, x.dpar, x.nlpar, x.resp): x.stan for x in info.terms if x.kind == "b"}
    found = {}
    for (predictor, name), parts in groups.items():
        keys = [(coef, x.dpar, x.nlpar, x.resp) for x in parts for coef in x.coefs]
        elements = [places[each] for each in keys] if set(keys) <= places.keys() else []
        term = WholeTerm(predictor, frozenset(parts[0].variables), parts[0].coefs, elements)
        found[f"{predictor}_{name}" if predictor else name] = term
    return found


def what_it_tests(term: WholeTerm, info: BrmsInfo) -> str:
    """Of the full model against the one without this term."""
    codings = {each.name: each for each in info.codings}
    own = listed([quoted(each) for each in sorted(term.variables, key=info.formula.find)])
    words = f"the interaction of {own}" if len(term.variables) > 1 else f"the effect of {own}"
    if _has_cell_means(term, codings):
        words = f"whether the mean is 0 at every level of {own}"
    if term.predictor:
        words += f" on {quoted(term.predictor)}"
    places = [_place(name, codings.get(name)) for name in _moderators(term, info)]
    return ", ".join([words, *places])


def _has_cell_means(term: WholeTerm, codings: dict[str, Coding]) -> bool:
    (name, *others) = term.variables
    return not others and name in codings and len(term.coefs) == len(codings[name].levels)


def _moderators(term: WholeTerm, info: BrmsInfo) -> list[str]:
    """Returns the other variables of the interactions that contain it."""
    around = (each for each in whole_terms(info).values() if term.is_within(each))
    return sorted({name for each in around for name in each.variables - term.variables})


def _place(name: str, coding: Coding | None) -> str:
    if not coding:
        return f"where {quoted(name)} is 0"
    if _is_centred(coding):
        return f"averaged over {quoted(name)}"
    if (level := _reference_level(coding)) is not None:
        return f"where {quoted(name)} is {quoted(level)}, its reference level"
    return f"where the contrasts of {quoted(name)} are 0"


def _is_centred(coding: Coding) -> bool:
    return np.allclose(np.sum(coding.contrasts, axis=0), 0)


def _treats_levels_alike(coding: Coding) -> bool:
    """Whether equal normal priors on its coefficients give every two levels one difference."""
    rows = np.array(coding.contrasts)
    distances = np.linalg.norm(rows[:, np.newaxis] - rows, axis=2)[np.triu_indices(len(rows), 1)]
    return np.allclose(distances, distances[0])


def _reference_level(coding: Coding) -> str | None:
    zeros = (x for x, row in zip(coding.levels, coding.contrasts, strict=False) if not any(row))
    return next(zeros, None)


def coding_in_words(coding: Coding) -> str:
    """For a methods paragraph. Contrasts have no reliable names, so it gives their numbers."""
    if (level := _reference_level(coding)) is not None and set(np.ravel(coding.contrasts)) == {
        0,
        1,
    }:
        return f"{quoted(coding.name)} by treatment contrasts, with {quoted(level)} as reference"
    rows = (", ".join(f"{round(x, 10) + 0:.3g}" for x in each) for each in coding.contrasts)
    codes = [f"{quoted(x)} as ({row})" for x, row in zip(coding.levels, rows, strict=False)]
    return f"{quoted(coding.name)} with {listed(codes, 12)}"


def order_dependence(tested: Iterable[WholeTerm], info: BrmsInfo) -> Iterator[Coding]:
    """Yields the factors whose order of levels changes the Bayes factor of one of these terms."""
    codings = {each.name: each for each in info.codings}
    slopes = {each.coef for each in info.terms if each.kind == "sd"}
    for term in (each for each in tested if not _has_cell_means(each, codings)):
        moderators = _moderators(term, info)
        needs_centre = moderators or len(term.variables) > 1 or slopes & set(term.coefs)
        for coding in (codings[x] for x in [*sorted(term.variables), *moderators] if x in codings):
            if not _treats_levels_alike(coding) or (needs_centre and not _is_centred(coding)):
                yield coding


def note_on_order(codings: Iterable[Coding], info: BrmsInfo) -> list[str]:
    if not (by_name := {each.name: each for each in codings}):
        return []
    frame = info.data_name if re.fullmatch(r"[A-Za-z][\w.]*", info.data_name) else "your_data"
    which, code = [], []
    for name, coding in by_name.items():
        level = _reference_level(coding)
        which.append(quoted(name) + ("" if level is None else f" (now {quoted(level)})"))
        # The variable of a term such as `factor(dose)` is the column inside it.
        column = next((x for x in info.variables if f"({x})" in name), name)
        is_plain = re.fullmatch(r"[A-Za-z][\w.]*", column)
        column = f"{frame}${column}" if is_plain else f"{frame}[[{r_string(column)}]]"
        contrasts = f"contr.poly({len(coding.levels)}) / sqrt(2)"
        code.append(f"{column} <- factor({column}); contrasts({column}) <- {contrasts}")
    return [
        f"The Bayes factor depends on the reference level of {listed(which, 10)}: after "
        "`relevel()` it would be another. To avoid that, fit the model with contrasts that treat "
        f"all levels alike, and one normal prior for a term's coefficients: "
        f"{quoted('; '.join(code))}."
    ]
