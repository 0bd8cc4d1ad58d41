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
    nesting: frozenset[str]
    is_centred: bool
    """Whether the intercept's prior is at the predictors' means, which no coding changes."""

    def is_within(self, other: "WholeTerm") -> bool:
        return self.predictor == other.predictor and self.variables < other.variables


def has_categories(info: BrmsInfo) -> bool:
    """Whether each category of the response but one has a linear predictor."""
    return bool(re.search("categorical|multinomial|dirichlet", info.family))


def whole_terms(info: BrmsInfo) -> dict[str, WholeTerm]:
    """Returns them by name, such as `a:b`, or `sigma_a` for a term of `sigma ~ a`."""
    groups: dict[tuple[str, str], list[FormulaTerm]] = {}
    for each in info.formula_terms or ():
        dpar = "" if has_categories(info) and each.dpar.startswith("mu") else each.dpar
        predictor = "_".join(filter(None, (each.resp, dpar, each.nlpar)))
        groups.setdefault((predictor, each.name), []).append(each)
    places = {(x.coef, x.dpar, x.nlpar, x.resp): x.stan for x in info.terms if x.kind == "b"}
    intercepts = {(x.dpar, x.nlpar, x.resp) for x in info.terms if x.kind == "Intercept"}
    found = {}
    for (predictor, name), parts in groups.items():
        keys = [(coef, x.dpar, x.nlpar, x.resp) for x in parts for coef in x.coefs]
        elements = [places[each] for each in keys] if set(keys) <= places.keys() else []
        first = parts[0]
        is_centred = (first.dpar, first.nlpar, first.resp) in intercepts
        variables, nesting = frozenset(first.variables), frozenset(first.nesting)
        term = WholeTerm(predictor, variables, first.coefs, elements, nesting, is_centred)
        found[f"{predictor}_{name}" if predictor else name] = term
    return found


def what_it_tests(term: WholeTerm, info: BrmsInfo) -> str:
    """Of the full model against the one without this term."""
    codings = {each.name: each for each in info.codings}

    def named(variables: Iterable[str]) -> str:
        return listed([quoted(each) for each in sorted(variables, key=info.formula.find)])

    within = term.nesting & codings.keys()
    rest = term.variables - within
    words = f"the {'interaction' if len(rest) > 1 else 'effect'} of {named(rest)}"
    if _has_cell_means(term, codings):
        words = f"whether the linear predictor is 0 at every level of {named(term.variables)}"
    elif not rest:
        words = f"every difference among the combinations of {named(within)}"
    elif within:
        words += f" at every level of {named(within)}"
    if term.predictor:
        words += f", for {quoted(term.predictor)}"
    places = [_place(name, codings.get(name)) for name in _moderators(term, info)]
    return ", ".join([words, *places])


def _has_cell_means(term: WholeTerm, codings: dict[str, Coding]) -> bool:
    (name, *others) = term.variables
    return not others and name in codings and len(term.coefs) == len(codings[name].levels)


def _moderators(term: WholeTerm, info: BrmsInfo) -> list[str]:
    """Returns the variables at whose 0 its coefficients hold."""
    others = [x for x in whole_terms(info).values() if x.predictor == term.predictor and x != term]
    codings = {each.name: each for each in info.codings}
    # Without an intercept, a factor's coefficients are means, which every other term shifts.
    around = others if _has_cell_means(term, codings) else filter(term.is_within, others)
    found = {name for each in around for name in each.variables - term.variables}
    for name in term.variables - codings.keys():  # As `x` is by `I(x^2)`.
        inside = re.compile(rf"[(\s*^/+-]{re.escape(name)}(?![\w.])")
        found |= {name for each in others if any(map(inside.search, each.variables))}
    special = (x.coef.split(":") for x in info.terms if x.variable.startswith("bsp"))
    for parts in (each for each in special if set(each) & set(term.coefs)):
        found |= set(parts) - set(term.coefs)
    return sorted(found)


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
    for term in tested:
        moderators = _moderators(term, info)
        coded = set() if _has_cell_means(term, codings) else term.variables - term.nesting
        is_alone = not (moderators or len(term.variables) > 1 or slopes & set(term.coefs))
        for coding in (codings[x] for x in [*sorted(coded), *moderators] if x in codings):
            is_harmless = (is_alone and term.is_centred) or _is_centred(coding)
            if not (_treats_levels_alike(coding) and is_harmless):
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
