"""Recognises brms's programs, and reads from one what its formula had."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bfcheck.base.disk import sha256
from bfcheck.stan.brms.columns import column_of
from bfcheck.stan.brms.info import RESPONSE, BrmsInfo
from bfcheck.stan.language.coordinates import element_of, parameter_of
from bfcheck.stan.language.elements import gathered_scalars
from bfcheck.stan.language.expressions import Node, Operation, unparse, variables_in, walk
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Assignment, flatten

_HEADER = re.compile(r"\W*generated with brms")
_LIKELIHOOD_SWITCH = re.compile(r"\bif\s*\(\s*!\s*prior_only\s*\)")
_BOOKKEEPING = re.compile(r"(?s)\bY(_\w+)?\s*;.*\breal lprior = 0;")
_SEQUENTIAL = re.compile(r"\b[sc]ratio_\w+_lu?pmf\(Y")
_LINKS = dict.fromkeys(("exp", "lognormal", "_log_"), "log")
_LINKS |= dict.fromkeys(("inv_logit", "logistic"), "logit")
_LINKS |= {"Phi": "probit", "inv_cloglog": "cloglog"}
"""By the words in which a program shows them."""
_FEATURES = {
    "`cens()`": "cens",
    "`weights()`": "weights",
    "`mi()`": "Jmi|noise",
    "`me()`": "Mme",
    "`gp()`": "Kgp",
    "`ar()`, `ma()` or another autocorrelation term": "Kar|N_tg",
    "`car()`": "Nloc",
    "`sar()`": "Msar",
    "`fcor()`": "Mfcor",
    "`mixture()`": "con_theta",
    "`threading()`": "grainsize",
    "several responses": "nresp",
}
"""Each with the data that only it needs."""


def is_brms_code(text: str) -> bool:
    """`text` is the program as written, whose first comment may have been removed."""
    return bool(_HEADER.match(text) or _BOOKKEEPING.search(text[:100_000])) and bool(
        _LIKELIHOOD_SWITCH.search(text)
    )


def is_normalised(program: Program) -> bool:
    """Whether it was written with brms's `normalize = TRUE`."""
    return not re.search(r"_lup[dm]f\b", program.text)


def special_features(program: Program) -> list[str]:
    """Names the parts of its formula that may keep bfcheck from simulating it."""
    names = program.syntax.declared("data")
    return [
        feature
        for feature, stems in _FEATURES.items()
        if any(re.fullmatch(rf"({stems})(_\w+)?", each) for each in names)
    ]


def with_bounded_categories(program: Program) -> Program:
    """Declares the range of a sequential ordinal response, which is slow to find by trial."""
    declared = program.syntax.declared("data")
    response, count = declared.get(RESPONSE), declared.get("nthres")
    if not (response and count and not count.dims and _SEQUENTIAL.search(program.text)):
        return program
    bounded = "int<lower=2> nthres; array[N] int<lower=1, upper=nthres + 1> Y;"
    return program.edited(
        [Edit(response.start, response.end, bounded), Edit(count.start, count.end, "")]
    )


def meaning_of(
    coordinate: str, program: Program, data: Mapping[str, Any], brms: BrmsInfo | None
) -> str:
    """Returns a key that is equal for the same parameter of another model.

    brms numbers the coefficients by their place in each model's formula.
    """
    coordinate = gathered_scalars(program).get(coordinate, coordinate)
    if not brms:
        return element_of(coordinate)
    label = brms.labels.get(element_of(coordinate), "")
    return _coefficient_key(program, coordinate, data, brms.same_columns.get(label, label))


def _coefficient_key(program: Program, coordinate: str, data: Mapping[str, Any], label: str) -> str:
    """Returns a key that is equal for one predictor's coefficients, if they have the same units.

    The predictor is known by its `label`, or else by its values. The units follow ` in `.
    """
    key, units = label or element_of(coordinate), ""
    if (values := column_of(coordinate, data)) is not None:
        key = label or f"{parameter_of(coordinate)} of {sha256(values.round(10).tobytes())}"
        units = f"{np.ptp(values):.6g}"
    if re.match(r"(b|bs|bsp|Intercept)\b", coordinate):
        units += link_of(program)
    if match := re.match(r"b_([^\W_]+)", coordinate):
        units += _non_linear_terms(program, f"nlp_{match[1]}", data)
    return f"{key} in {units}" if units else key


def _non_linear_terms(program: Program, predictor: str, data: Mapping[str, Any]) -> str:
    """Returns the terms of non-linear formulas that use it, with each covariate's range."""

    def addends(node: Node) -> Sequence[Node]:
        return node.children if isinstance(node, Operation) and node.label in ("+", "-") else ()

    statements = flatten(program.syntax.statements("model"))
    formulas = (each.value for each in statements if isinstance(each, Assignment))
    terms = (x for x in walk(*formulas, into=addends) if not addends(x))
    own = (x for x in terms if any(each.name == predictor for each in variables_in(x)))
    text = "+".join(sorted(map(unparse, own)))
    text = re.sub(r"\[n\]|[ ()]", "", text)
    return re.sub(r"\bC(_\w+)?_\d+", lambda found: f"{np.ptp(data.get(found[0], 0)):.6g}", text)


def link_of(program: Program) -> str:
    """Returns the scale of the linear predictor, on which a lognormal's is the log."""
    if inverse := re.search(r"\bmu(?:\[n\])? = (\w+)\(mu\b", program.text):
        return _LINKS.get(inverse[1], inverse[1])
    family = " ".join(re.findall(r"(\w+_)lu?p[dm]f\(Y\b", program.text))
    found = re.search(r"lognormal|_log_|logit|logistic|probit|cloglog|cauchit", family)
    return _LINKS.get(found[0], found[0]) if found else "identity"
