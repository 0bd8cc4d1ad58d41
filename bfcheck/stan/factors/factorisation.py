"""A program's density as a product of factors. It says what the prior, outcomes and rows are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from bfcheck.stan.factors.densities import Density, densities_in
from bfcheck.stan.factors.factor import Doubt, Factor, KnownOutcomes, Role
from bfcheck.stan.factors.likelihood import Likelihood
from bfcheck.stan.factors.placing import Placement
from bfcheck.stan.factors.variates import Variates
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Statement


@dataclass(frozen=True)
class Factorisation:
    """The program is read at the first question, and again in each process that this reaches."""

    program: Program
    known: KnownOutcomes = KnownOutcomes()  # noqa: RUF009 (it is a tuple)
    guess: Role = "unknown"
    """The role to give the factors that could have either."""

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the trees, which may be too deep to pickle."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def of(self, rewritten: Program) -> "Factorisation":
        return replace(self, program=rewritten)

    def guessing(self, role: Role) -> "Factorisation":
        return self if role == self.guess else replace(self, guess=role)

    def simulating(self, outcomes: frozenset[str]) -> "Factorisation":
        """Returns the factorisation under which these data are drawn, and the others stay."""
        return replace(self, known=KnownOutcomes(outcomes, True, outcomes))

    @cached_property
    def _placement(self) -> Placement:
        return Placement(self.program, self.known, self.guess)

    @property
    def flow(self) -> Flow:
        return self._placement.flow

    @property
    def variates(self) -> Variates:
        return self._placement.variates

    @property
    def factors(self) -> list[Factor]:
        return self._placement.factors

    @property
    def outcomes(self) -> set[str]:
        """The data that the likelihood describes."""
        return self._placement.outcomes

    @property
    def is_hand_written(self) -> bool:
        """Whether no call of a density names the outcomes, so that they had to be inferred."""
        return self._placement.is_hand_written

    @property
    def doubts(self) -> list[Doubt]:
        return self._placement.doubts

    @property
    def hidden_likelihood(self) -> list[Doubt]:
        """The doubts about a bound or a `reject`, which no `prior_only` can switch off."""
        return [each for each in self.doubts if not each.factor]

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.variates, self.factors, self.outcomes)

    def having(self, *roles: Role) -> list[Factor]:
        return [each for each in self.factors if each.role in roles]

    def keeping(self, kept: Collection[Factor]) -> Program:
        """Returns the program without its other factors, and with every line in its place."""
        return self.program.edited(x.replaced("0.0") for x in self.factors if x not in kept)

    @cached_property
    def prior_factors(self) -> list[Factor]:
        """Those that the parameters are drawn from, before the outcomes."""
        return [each for each in self.factors if each.role == "prior" or each.is_of_fixed_data]

    @property
    def prior(self) -> Program:
        """The program with those alone. Unless there are `doubts`, that is the whole prior."""
        return self.keeping(self.prior_factors)

    def variables_holding(self, factors: Sequence[Factor]) -> set[str]:
        """Returns the transformed parameters that have other values once these factors are out."""
        derived = self.flow.syntax.declared("transformed parameters")
        return {
            name
            for name, each in derived.items()
            for node in self.flow.dependencies(each)
            if any(node.start <= factor.node.start < node.end for factor in factors)
        }

    @cached_property
    def priors(self) -> dict[str, list[tuple[Density, Statement]]]:
        """The densities of each parameter. A mixture has several, and a flat prior none."""
        stated = [
            (density, statement, self.variates.parameters_in(density.variate))
            for statement in self.flow.statements
            for density in densities_in(statement)
            if not density.is_cumulative and self.variates.role_of(density.variate)[0] == "prior"
        ]
        alone = {names[0] for _, _, names in stated if len(names) == 1}
        found: dict[str, list[tuple[Density, Statement]]] = {x: [] for x in self.flow.parameters}
        for density, statement, names in stated:
            # A density of `mu / sigma` is the prior of `mu`, unless that has another.
            name = next((each for each in names if each not in alone), names[0])
            found[name].append((density, statement))
        return found

    def possible_outcomes(self) -> list[frozenset[str]]:
        """Returns the outcomes, and then any others that a hand-written density may describe."""
        if not self.is_hand_written:
            return [frozenset(self.outcomes)]
        read = {name for each in self.having("likelihood", "unknown") for name in each.inputs}
        read -= self.flow.sizes()
        if self.known.named is not None:
            read &= self.known.named
        others = [name for name in self.flow.data if name in read]
        names = self.likelihood.outcomes
        possible = [frozenset([name]) for name in dict.fromkeys([*names, *others])]
        if len(names) > 1:
            possible.append(frozenset(names))
        return possible

    def depends_on(self, name: str) -> bool:
        """Whether the density can change with this variable of the data."""
        flow = self.flow
        rejections = (each for each in flow.statements if each.keyword == "reject")
        tests = (test for each in rejections for test in flow.conditions(each))
        others = flow.inputs(*flow.parameters.values(), *tests) | flow.sizes()
        return name in others or any(name in each.inputs for each in self.factors)


def known_outcomes(
    programs: Sequence[Program], named: Collection[str] | None, *, are_simulated: bool = False
) -> KnownOutcomes:
    """Returns what the programs of one comparison show of one another's outcomes."""
    known = KnownOutcomes(None if named is None else frozenset(named), are_simulated)
    alone = [Placement(each, known, "unknown") for each in programs]
    stated = {name for each in alone if not each.is_hand_written for name in each.outcomes}
    # Of the data in hand-written likelihoods, the outcome is among those that all of them read.
    shared = set.intersection(*(each.outcomes for each in alone))
    return known._replace(explained=frozenset(stated or shared))
