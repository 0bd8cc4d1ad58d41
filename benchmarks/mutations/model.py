"""A program with its data, the sites at which it can be changed, and some shared edits."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.mutations.terms import Term, rewritten
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.factor import KnownOutcomes
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import Name, unparse, variables_in, walk
from bfcheck.stan.language.program import Edit
from bfcheck.stan.rewrites.editing import appended, unused_name
from bfcheck.stan.rewrites.loading import load_program

_BLOCK_AFTER = {
    "functions": "data",
    "transformed data": "parameters",
    "transformed parameters": "model",
}


@dataclass(frozen=True, eq=False)
class Model:
    text: str
    data: dict
    named: frozenset[str] | None = None
    """The outcomes, where a hand-written density leaves them open. `bf` is not told of them."""
    contrast: str = ""
    """If both models of a pair are to be changed, the parameter in whose prior they differ."""

    @cached_property
    def program(self):
        return load_program(Path("model.stan"), self.text)

    @cached_property
    def factorisation(self):
        return Factorisation(self.program, KnownOutcomes(self.named))

    @property
    def syntax(self):
        """`program.syntax` may be parsed again, and nodes compare by identity."""
        return self.factorisation.flow.syntax

    @property
    def parameters(self):
        return self.syntax.declared("parameters")

    @property
    def explained(self):
        return self.named or frozenset(self.factorisation.outcomes)

    @cached_property
    def outcomes(self):
        """The declarations of those that are one list of numbers."""
        declared = self.syntax.declared("data").items()
        return {x: y for x, y in declared if x in self.explained and len(y.dims) == 1}

    @cached_property
    def log_densities(self):
        """With all constants, at three fixed points of the unconstrained space."""
        bound = StanModel(self.program).with_all_constants().bind(self.data, 1)
        size = (3, len(bound.coordinates()))
        return bound.log_density(np.random.default_rng(1).uniform(-1, 1, size))

    def has_density_of(self, other):
        return np.allclose(self.log_densities, other.log_densities, rtol=1e-9, atol=1e-6)

    # Sites

    @cached_property
    def factors(self):
        """Those that the model block itself adds to the target."""
        block = self.syntax.blocks["model"]
        inside = (x for x in self.factorisation.factors if block.start < x.node.start < block.end)
        return [x for x in inside if x.statement is x.node or x.statement.keyword == "target"]

    @cached_property
    def terms(self):
        """The factors that are one density, with no `T[, ]`."""
        plain = (x for x in self.factors if x.plain and x.plain.node is x.node)
        added = (Term(x) for x in plain if not x.is_subtracted and not x.plain.is_cumulative)
        return [each for each in added if not getattr(each.factor.node, "truncation", None)]

    @property
    def likelihoods(self):
        """The built-in densities of an outcome, or of its element in a loop."""
        return [each for each in self.terms if each.family and each.name in self.outcomes]

    @property
    def priors(self):
        """The built-in densities of a parameter, or only of the one that `contrast` names."""
        names = [self.contrast] if self.contrast else self.parameters
        return [each for each in self.terms if each.family and each.name in names]

    @property
    def free_priors(self):
        """Those of a whole parameter that have mass 1 whatever their location and scale."""
        found = []
        for term in self.priors:
            declared, family = self.parameters[term.name], term.family
            limits = {side: unparse(each) for side, each in declared.constraints.items()}
            fits = limits == {"lower": "0"} if family.is_positive else not limits
            is_whole = isinstance(term.density.variate, Name) and not term.statement.guard
            is_scaled = family.scale and not family.is_joint
            if fits and is_whole and is_scaled and declared.is_plain_real:
                found.append(term)
        return found

    @property
    def movable(self):
        """The real numbers and vectors among the parameters that constrain no other."""
        constraining = variables_in(*self.parameters.values())
        return [
            each
            for name, each in self.parameters.items()
            if each.base in ("real", "vector") and not each.array_dims
            if each not in constraining and self.contrast in ("", name)
        ]

    def parameters_in(self, *nodes):
        return self.factorisation.flow.inputs(*nodes) & self.parameters.keys()

    def outcomes_in(self, *nodes):
        return self.factorisation.flow.inputs(*nodes) & self.explained

    def uses(self, variable):
        names = (each for each in walk(*self.syntax.all_statements()) if isinstance(each, Name))
        return [each for each in names if each.variable is variable]

    def unused(self, stem):
        return unused_name(self.program, stem)

    # Edits

    def edited(self, *edits):
        return replace(self, text=self.program.edited(edits).text)

    def given(self, **data):
        return replace(self, data=self.data | data)

    def instead_of(self, factor, statements, *edits):
        return self.edited(rewritten(factor, statements), *edits)

    def at_start(self, block, statements):
        if block not in self.syntax.blocks:
            at = self.syntax.blocks[_BLOCK_AFTER[block]].start
            return Edit(at, at, f"{block} {{\n{statements}\n}}\n")
        at = self.program.text.index("{", self.syntax.blocks[block].start) + 1
        return Edit(at, at, f"\n{statements}")

    def at_end(self, block, statements):
        if block not in self.syntax.blocks:
            return self.at_start(block, statements)
        return appended(self.program, block, f"{statements}\n")


def swap(node, text):
    return Edit(node.start, node.end, text)


def declaration(like, name, limits=""):
    """Declares a variable of the same shape, with no constraints but these."""
    array = f"array[{unparse(*like.array_dims)}] " if like.array_dims else ""
    size = f"[{unparse(*like.base_dims)}]" if like.base_dims else ""
    return f"{array}{like.base}{f'<{limits}>' if limits else ''}{size} {name}"


def number(rng, low, high):
    return round(rng.uniform(low, high), 2)
