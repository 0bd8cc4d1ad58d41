"""What a brms fit says beyond its program and data, and the user's names for its parameters."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from bfcheck.base.arrays import Variables
from bfcheck.records.base import Record

RESPONSE = "Y"
"""What brms calls the outcome of a model that has one."""
_GROUP_LEVEL = {"z": "z", "L": "cor"}
"""The stems of the variables that go with `sd_1`, and what each is called in a report."""
_R_NAME = re.compile(r"[A-Za-z][\w.]*", re.ASCII)


class Term(Record):
    """A row of brms's table of priors, and where its prior goes in the program."""

    stan: str
    """A variable or one element of it, such as `b[2]`."""
    kind: str
    """What brms calls its class."""
    coef: str = ""
    group: str = ""
    resp: str = ""
    dpar: str = ""
    nlpar: str = ""

    @property
    def variable(self) -> str:
        return self.stan.partition("[")[0]

    @property
    def is_rotated(self) -> bool:
        return self.variable.partition("_")[0] == "bQ"

    @property
    def label(self) -> str:
        """The name in the user's terms, such as `b_cond`, `sd(subj)` or `sd(subj: cond)`."""
        parts = [*filter(None, (self.resp, self.dpar, self.nlpar, self.coef))]
        if self.kind == "b" and self.coef:
            return "_".join([self.variable.partition("_")[0], *parts])
        if self.kind == "sd":
            slope = "_".join(each for each in parts if each != "Intercept")
            return f"sd({self.group}: {slope})" if slope else f"sd({self.group})"
        return self.stan

    def prior_call(self, distribution: str) -> str:
        """Returns the R code that gives it this prior."""
        given = {"class": self.kind, **self.model_dump(exclude={"stan", "kind"})}
        arguments = (f"{key} = {r_name(value)}" for key, value in given.items() if value)
        return f"prior({distribution}, {', '.join(arguments)})"


class FormulaTerm(Record):
    """A population-level term, such as `a:b`, which may have several columns."""

    name: str
    variables: list[str]
    coefs: list[str]
    nesting: list[str] = []
    """The variables without which it is no term of the formula. A factor gets all its levels."""
    dpar: str = ""
    nlpar: str = ""
    resp: str = ""


class Coding(Record):
    """How a factor's levels became columns."""

    name: str
    levels: list[str]
    contrasts: list[list[float]]
    """A row for each level."""


class BrmsInfo(Record):
    """It is empty for a program that was exported without it."""

    format: int = 1
    formula: str = ""
    family: str = ""
    response: str = ""
    data_name: str = ""
    variables: list[str] = []
    """The columns of the user's data that the formula uses."""
    dropped_rows: list[str] = []
    """The names of the rows that brms left out for a missing value."""
    default_priors: list[str] | None = None
    """The priors that brms chose itself, if that is known."""
    terms: list[Term] = []
    version: str = ""
    """That of the brms that made the fit."""
    formula_terms: list[FormulaTerm] | None = None
    codings: list[Coding] = []
    scalars: dict[str, str] = Field(default={}, exclude=True)
    """The element that each scalar of a hypothesis's program stands for."""
    same_columns: dict[str, str] = Field(default={}, exclude=True)
    """For a coefficient's label, that of the same predictor in an earlier model."""

    def changed(self, **fields: Any) -> "BrmsInfo":
        """Unlike a copy, it works its labels out anew."""
        return BrmsInfo(**{name: getattr(self, name) for name in BrmsInfo.model_fields} | fields)

    def terms_of(self, variable: str) -> list[Term]:
        return [each for each in self.terms if each.variable == variable]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The user's names for the variables and elements that brms numbers."""
        found = {each.stan: each.label for each in self.terms}
        for variable in dict.fromkeys(each.variable for each in self.terms if each.kind == "sd"):
            terms, number = self.terms_of(variable), variable.removeprefix("sd_")
            for stem, word in _GROUP_LEVEL.items():
                found[f"{stem}_{number}"] = f"{word}({terms[0].group})"
            for at, term in enumerate(terms if len(terms) > 1 else (), 1):
                parts = filter(None, ("r", number, term.resp, term.dpar, term.nlpar, str(at)))
                found["_".join(parts)] = "r" + term.label.removeprefix("sd")
            if len(terms) == 1:
                found[f"r_{number}_1"] = "r" + terms[0].label.removeprefix("sd")
        # Two terms of one group may leave a name that is not unique.
        names = list(found.values())
        found = {stan: x for stan, x in found.items() if x != stan and names.count(x) == 1}
        return found | {name: found.get(each, each) for name, each in self.scalars.items()}

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Stan's name for each that a hypothesis may use: bfcheck's, and those of brms."""
        found = {label.replace(" ", ""): stan for stan, label in self.labels.items()}
        for term in self.terms:
            parts = [*filter(None, (term.resp, term.dpar, term.nlpar, term.coef))]
            if term.kind == "sd" and term.coef:
                found[f"sd_{term.group}__{'_'.join(parts)}"] = term.stan
            elif term.kind == "b" and term.coef:
                # Under `decomp = "QR"` the prior is on rotated coefficients, and `b` is derived.
                element = term.stan.replace("bQ", "b", 1) if term.is_rotated else term.stan
                found.setdefault("_".join(parts), element)
                found.setdefault("_".join(["b", *parts]), element)
            elif term.kind == "Intercept":
                # As in brms's `hypothesis()`, it is the intercept where the predictors are 0.
                name = "_".join([*parts[: len(parts) - bool(term.coef)], "Intercept"])
                found[name] = f"b_{name}"
        return found

    def labels_of(self, name: str) -> list[str]:
        """Returns the user's names for a variable or an element. A vector may have several."""
        if name == RESPONSE and self.response:
            return [self.response]
        terms = self.terms_of(name)
        if terms and terms[0].kind == "sd":
            return [f"sd({terms[0].group})"]
        if terms and all(each.stan in self.labels for each in terms):
            return [self.labels[each.stan] for each in terms]
        return [self.labels.get(name, name)]

    def relabelled(self, variables: Variables) -> Variables:
        """Returns draws under the user's names, with each named element as a variable.

        `r_1` is left out, since it only holds `r_1_1`, `r_1_2` and so on side by side.
        """
        found: Variables = {}
        for name, draws in variables.items():
            elements = [f"{name}[{at + 1}]" for at in range(np.shape(draws)[-1])]
            if np.ndim(draws) == 2 and elements and all(each in self.labels for each in elements):
                found |= {self.labels[x]: draws[:, at] for at, x in enumerate(elements)}
            elif not (re.fullmatch(r"r_\d+", name) and self.terms_of(f"sd{name[1:]}")):
                found[self.labels.get(name, name)] = draws
        return found

    def prior_calls(self, variable: str, elements: Sequence[str], distribution: str) -> str:
        """Returns R code that gives a prior to these elements, or to all if none is named."""
        terms = self.terms_of(variable) or [_guessed_term(variable)]
        chosen = [each for each in terms if each.stan in elements]
        if not chosen:
            chosen = [each.model_copy(update={"coef": ""}) for each in terms]
        calls = list(dict.fromkeys(each.prior_call(distribution) for each in chosen))
        return calls[0] if len(calls) == 1 else f"c({', '.join(calls)})"


def _guessed_term(variable: str) -> Term:
    """Reads the class off a name such as `bs_sigma` or `sd_1`."""
    stem, _, suffix = re.sub(r"(_\d+)+$", "", variable).partition("_")
    return Term(stan=variable, kind="b" if stem in ("bs", "bsp", "bcs") else stem, dpar=suffix)


def r_name(name: str) -> str:
    """Returns the name as `prior()` takes it: bare if it can be, and else in quotes."""
    return name if _R_NAME.fullmatch(name) else r_string(name)


def r_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
