"""Tells the prior from the likelihood, term by term, or says why that cannot be done."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bfcheck.stan.factors.addends import Addend, addends
from bfcheck.stan.factors.densities import Density, densities_in, density_at
from bfcheck.stan.factors.variates import Role, Variates
from bfcheck.stan.language.expressions import (
    Call,
    Expression,
    Name,
    labels_in,
    structure,
    unparse,
    walk,
)
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Edit, Place, Program
from bfcheck.stan.language.syntax import Statement, Tilde

SCALE_FACTOR = "bfcheck_scale_factor"
"""The data by which a sensitivity analysis rescales a prior."""
_UNKNOWN: set[Role] = {"unknown"}


class AmbiguousTerm(NamedTuple):
    """A place that could belong to the prior or to the likelihood, and the reason."""

    place: Place
    why: str


@dataclass(eq=False)
class Term:
    """A `~` statement, or one summand of a `target +=`."""

    statement: Statement
    node: Tilde | Expression
    densities: list[Density]
    """The densities that it evaluates, directly or through variables and functions."""
    inputs: set[str]
    """The data and parameters that decide its value, or whether it is added."""
    plain: Density | None
    """Its density, if the term is one density outside any function and nothing else."""
    is_subtracted: bool
    role: Role = "unknown"
    variates: set[str] = field(default_factory=set)
    """The data or parameters that it gives a distribution."""

    def replaced(self, value: str) -> Edit:
        text = f"target += {value};" if isinstance(self.node, Tilde) else value
        return Edit(self.node.start, self.node.end, text)


class Hints(NamedTuple):
    """What is known about a program's terms from outside it."""

    generated: frozenset[str] | None = None
    """The data that the simulator generates, where there is a simulator."""
    explained: frozenset[str] = frozenset()
    """The data that the models of the comparison explain."""
    guess: Role = "unknown"
    """The role to give the terms that have no variate and could have either."""


def hints_from(programs: Sequence[Program], generated: Collection[str] | None) -> Hints:
    """Returns what each program of a comparison tells about the others."""
    hints = Hints(None if generated is None else frozenset(generated))
    terms = [Terms(program, hints) for program in programs]
    stated = {name for each in terms if not each.is_hand_written for name in each.outcomes}
    # Of the data in hand-written likelihoods, the outcome is among those that all of them read.
    shared = set.intersection(*(each.outcomes for each in terms))
    return hints._replace(explained=frozenset(stated or shared))


class Terms:
    """The terms of a program's log density, each with its role."""

    def __init__(self, program: Program, hints: Hints = Hints()) -> None:  # noqa: B008
        self.program = program
        self.flow = flow = Flow(program.syntax)
        self.hints = hints
        self.generated = hints.generated
        self.variates = Variates(flow, hints.explained)
        self.ambiguous: list[AmbiguousTerm] = []
        self.all = [self._term_of(addend) for addend in addends(flow)]
        self._roles_by_key: dict[tuple[object, ...], set[Role]] = {}
        unplaced = [term for term in self.all if not self._assign_by_variate(term)]
        self.outcomes = {name for term in self.having("likelihood") for name in term.variates}
        self.is_hand_written = not self.outcomes
        """Whether no call of a density names the outcomes, so that they had to be inferred."""
        self.outcomes |= self._outcomes_read_by(unplaced)
        bounds = (each for one in flow.parameters.values() for each in one.bounds.values())
        self._in_bounds = flow.inputs(*bounds)
        self._parameter_sizes = self._sizes_of(flow.parameters)
        self._hyperparameters = self._in_bounds | self._parameter_sizes
        """What the priors' arguments, and the parameters' sizes and bounds, depend on."""
        self._likelihood_statements: set[Statement] = set()
        for term in self.all:
            self._record(term)
        for term in unplaced:
            self._assign_by_dependence(term)
            self._record(term)
        self._question_priors_with_data()
        self.hidden = list(self._hidden_likelihood())
        """The ambiguities that no `prior_only` can settle, since they are not about a term."""
        self.ambiguous += self.hidden

    def having(self, role: Role) -> list[Term]:
        return [term for term in self.all if term.role == role]

    def prior_program(self) -> Program:
        """Returns the program without its likelihood. Ambiguous terms stay."""
        return self.program.edited(term.replaced("0.0") for term in self.having("likelihood"))

    def is_mixture(self, term: Term) -> bool:
        called = labels_in(term.node, *self.flow.returned_by(term.node))
        return bool(called & {"log_mix", "log_sum_exp"})

    def variables_holding(self, terms: Sequence[Term]) -> set[str]:
        """Returns the transformed parameters that have other values once these terms are out."""
        derived = self.program.syntax.declared("transformed parameters")
        return {
            name
            for name, each in derived.items()
            for node in self.flow.dependencies(each)
            if any(node.start <= term.node.start < node.end for term in terms)
        }

    def place(self, term: Term) -> Place:
        return self.program.place_at(term.node.start)

    def _outcomes_read_by(self, unplaced: list[Term]) -> set[str]:
        """Returns the observations that only hand-written terms explain."""
        flow = self.flow
        read = {name for term in unplaced for name in term.inputs} & flow.data.keys()
        if self.generated is not None:
            read &= self.generated
        if not self.is_hand_written:
            # What a density is conditioned on is a predictor here, whatever it is elsewhere.
            read -= {name for term in self.all if term.variates for name in term.inputs}
        if not self.is_hand_written or read & self.hints.explained:
            return read & self.hints.explained
        if any(term.role == "unknown" and term.variates for term in self.all):
            return set()
        shapes = {(), *(structure(*each.dims) for each in flow.parameters.values())}
        by_value = flow.inputs(*(term.node for term in unplaced), values_only=True)
        observed = {name for name in read if structure(*flow.data[name].dims) not in shapes}
        return observed & by_value or observed

    def _mark_ambiguous(self, term: Term, why: str) -> None:
        term.role = "unknown"
        self.ambiguous.append(AmbiguousTerm(self.place(term), why))

    def _record(self, term: Term) -> None:
        """Keeps what a term's role tells about the terms that are still to be placed."""
        if term.role == "likelihood":
            self._likelihood_statements.add(term.statement)
        for each in term.densities if term.role == "prior" else ():
            self._hyperparameters |= self.flow.inputs(each.variate, *each.arguments)

    def _sizes_of(self, names: Collection[str]) -> set[str]:
        declared = self.flow.data | self.flow.parameters
        return self.flow.inputs(*(dim for name in names for dim in declared[name].dims))

    def _term_of(self, addend: Addend) -> Term:
        (statement, node, is_subtracted), flow = addend, self.flow
        own = density_at(node)
        if own and isinstance(node, Tilde):
            found = [own]
            inside = flow.returned_by(*(each.result for each in flow.syntax.definitions(node)))
        else:
            sources = flow.dependencies(node, values_only=True)
            found, inside = list(densities_in(*sources)), flow.returned_by(*sources)
        is_plain = found == [own] and not (statement.function or is_subtracted)
        # A density in a function that is called for both a prior and data is left out.
        called = densities_in(*inside)
        found += [each for each in called if self.variates.role_of(each.variate)[0] != "unknown"]
        inputs = flow.inputs(node, *flow.conditions(statement))
        plain = own if own and is_plain and not own.is_cumulative else None
        return Term(statement, node, found, inputs, plain, is_subtracted)

    def _key(self, density: Density) -> tuple[object, ...]:
        """Returns a key that a density shares with its normalising CDF, however it is written."""
        inputs = self.flow.inputs(*density.arguments, values_only=True) - {SCALE_FACTOR}
        return (density.family, frozenset(inputs)) if inputs else density.signature

    def _assign_by_variate(self, term: Term) -> bool:
        """Returns False if no variate is data or a parameter, so the term is still to be placed."""
        roles: set[Role] = set()
        for density in term.densities:
            role, inputs = self.variates.role_of(density.variate)
            if inputs and not density.is_cumulative:
                roles.add(role)
                term.variates |= inputs
                self._roles_by_key.setdefault(self._key(density), set()).add(role)
        if len(roles) > 1 or "unknown" in roles:
            self._mark_ambiguous(term, "this term is a density of both data and parameters")
        elif roles:
            term.role = next(iter(roles))
            is_fixed = self.generated is not None and not term.variates & set(self.generated)
            if term.role == "likelihood" and is_fixed:
                why = "this is a density of data that the simulator does not generate"
                self._mark_ambiguous(term, why)
        return bool(roles)

    def _assign_by_dependence(self, term: Term) -> None:
        """Places a constant, a Jacobian, a normaliser or a hand-written density."""
        keys = map(self._key, term.densities)
        normalised = {role for key in keys for role in self._roles_by_key.get(key, _UNKNOWN)}
        data = term.inputs & self.flow.data.keys()
        sizes = self._sizes_of(self.outcomes)
        # A CDF at other data than a parameter's bound is a censored observation.
        cut_at = self.flow.inputs(*(each.variate for each in term.densities), values_only=True)
        if normalised == {"likelihood"} or data & self.outcomes:
            term.role = "likelihood"
        elif normalised == {"prior"} and cut_at <= self._in_bounds:
            term.role = "prior"
        elif not data & self._parameter_sizes and self._multipliers(term) & sizes:
            term.role = "likelihood"
        elif data & sizes or self._could_be_likelihood(term, data, normalised):
            term.role = self.hints.guess
            if term.role == "unknown":
                text = unparse(term.node).rstrip(";")
                self._mark_ambiguous(term, f"`{text}` could belong to the prior or the likelihood")
        else:
            term.role = "prior"

    def _multipliers(self, term: Term) -> set[str]:
        """Returns the inputs that may count how often it is added, as `log(N)` and `/ N` do not."""
        nodes = walk(term.node, into=lambda node: () if isinstance(node, Call) else node.children)
        outside = [each for each in nodes if isinstance(each, Expression)]
        divisors = [each.operands[1].start for each in outside if each.label == "/"]
        end = min(divisors, default=term.node.end)
        counts = [
            each
            for each in outside
            if isinstance(each, Name) or each.label in ("size", "rows", "num_elements")
            if each.start < end
        ]
        return self.flow.inputs(*counts, *self.flow.conditions(term.statement))

    def _could_be_likelihood(self, term: Term, data: set[str], normalised: set[Role]) -> bool:
        flow, data = self.flow, data - self._parameter_sizes
        # With no size to multiply it by, a truncated outcome's normaliser looks like a prior's.
        has_unsized_cut_outcome = any(
            not self._sizes_of([name])
            and (flow.data[name].base != "int" or (side == "lower" and bound.label != "0"))
            for name in self.outcomes
            for side, bound in flow.data[name].bounds.items()
        )
        # So does `-log(sigma)` in a hand-written density of a single observation.
        is_single = self.is_hand_written and self.outcomes and not self._sizes_of(self.outcomes)
        return (
            bool(is_single and term.inputs)
            or bool(data - self._hyperparameters or data & set(self.generated or ()))
            or term.statement in self._likelihood_statements
            or any(not density.is_cumulative for density in term.densities)
            or (bool(term.inputs & flow.parameters.keys()) and "unknown" in normalised)
            or has_unsized_cut_outcome
        )

    def _question_priors_with_data(self) -> None:
        """Marks the terms that hold a prior, and perhaps some likelihood too."""
        flow = self.flow
        has_likelihood = any(term.role != "prior" for term in self.all)
        for term in self.having("prior"):
            data = flow.inputs(term.node) & flow.data.keys()
            if flow.inputs(*flow.conditions(term.statement)) & self.outcomes:
                self._mark_ambiguous(term, "the outcome decides whether this statement runs")
            elif term.variates and not term.plain and data - self._hyperparameters:
                self._mark_ambiguous(term, "this term holds a prior and data too")
            elif not has_likelihood and data - self._parameter_sizes:
                why = "no statement is a density of data, so this may be the likelihood"
                self._mark_ambiguous(term, why)

    def _hidden_likelihood(self) -> Iterator[AmbiguousTerm]:
        """Finds likelihood that is written as a bound or a rejection."""
        flow = self.flow
        observed = self.outcomes | set(self.generated or ())
        priors = [term for term in self.having("prior") if term.variates]
        used = set().union(
            *(term.inputs for term in self.having("likelihood")),
            *(term.inputs - term.variates for term in priors),
        )
        for name, declaration in flow.parameters.items():
            is_latent = (
                declaration.bounds
                and flow.inputs(*declaration.type_expressions) & flow.data.keys()
                and name not in used
                and any(
                    name in term.variates and (term.inputs - {name}) & flow.parameters.keys()
                    for term in priors
                )
            )
            if flow.inputs(*declaration.bounds.values()) & observed or is_latent:
                why = f"the bounds of `{name}` may stand for data, as they do for a censored value"
                yield AmbiguousTerm(self.program.place_at(declaration.start), why)
        for statement in flow.statements:
            if statement.keyword == "reject":
                inputs = flow.inputs(*(guard.expression for guard in statement.guards))
                if inputs & observed and inputs & flow.parameters.keys():
                    why = "this `reject` depends on both the outcome and a parameter"
                    yield AmbiguousTerm(self.program.place_at(statement.start), why)
