"""Tells the prior from the likelihood, factor by factor, or says why that cannot be done."""

from collections.abc import Collection, Iterator

from bfcheck.stan.factors.addends import Addend, addends
from bfcheck.stan.factors.densities import Density, densities_in, density_at
from bfcheck.stan.factors.factor import SCALE_FACTOR, Doubt, Factor, KnownOutcomes, Role
from bfcheck.stan.factors.variates import Variates
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.elements import gathered_scalars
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
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Statement, Tilde

_UNKNOWN: set[Role] = {"unknown"}
_MIXING = {"log_mix", "log_sum_exp"}


class Placement:
    """The work behind a `Factorisation`. `guess` is the role for factors that could have either."""

    def __init__(self, program: Program, known: KnownOutcomes, guess: Role) -> None:
        self._program, self._known, self._guess = program, known, guess
        self._named = known.named or frozenset()
        self.flow = flow = Flow(program.syntax)
        self.variates = Variates(flow, known.explained)
        self.doubts: list[Doubt] = []
        self.factors = [self._factor_of(addend) for addend in addends(flow)]
        self._roles_by_key: dict[tuple[object, ...], set[Role]] = {}
        unplaced = [factor for factor in self.factors if not self._assign_by_variate(factor)]
        self.outcomes = {name for each in self._having("likelihood") for name in each.variates}
        self.is_hand_written = not self.outcomes
        self.outcomes |= self._outcomes_read_by(unplaced)
        bounds = (each for one in flow.parameters.values() for each in one.bounds.values())
        self._in_bounds = flow.inputs(*bounds)
        derived = flow.syntax.declared("transformed parameters")
        split = (derived[parameter_of(each)] for each in gathered_scalars(program).values())
        self._parameter_sizes = self._sizes_of(flow.parameters)
        self._parameter_sizes |= flow.inputs(*(dim for each in split for dim in each.dims))
        self._hyperparameters = self._in_bounds | self._parameter_sizes
        """What the priors' arguments, and the parameters' sizes and bounds, depend on."""
        self._likelihood_statements: set[Statement] = set()
        for factor in self.factors:
            self._record(factor)
        for factor in unplaced:
            self._assign_by_dependence(factor)
            self._record(factor)
        self._question_priors_with_data()
        self.doubts += self._hidden_likelihood()
        self.outcomes |= self._partly_observed()

    def _having(self, role: Role) -> list[Factor]:
        return [each for each in self.factors if each.role == role]

    def _partly_observed(self) -> set[str]:
        """Returns the data that share a variate with parameters, which stand for missing values."""
        densities = (x for x in densities_in(*self.flow.statements) if not x.is_cumulative)
        merged = (each.variate for each in densities if self.variates.merges(each.variate))
        observed = {name for each in merged for name in self.variates.observed_in(each)}
        return observed & self._named if self._known.are_simulated else observed

    def _outcomes_read_by(self, unplaced: list[Factor]) -> set[str]:
        """Returns the observations that only hand-written factors explain."""
        flow = self.flow
        read = {name for factor in unplaced for name in factor.inputs} & flow.data.keys()
        if self._known.named is not None:
            read &= self._named
        if not self.is_hand_written:
            # What a density is conditioned on is a predictor here, whatever it is elsewhere.
            read -= {name for factor in self.factors if factor.variates for name in factor.inputs}
        if not self.is_hand_written or read & self._known.explained:
            return read & self._known.explained
        if any(factor.role == "unknown" and factor.variates for factor in self.factors):
            return set()
        shapes = {(), *(structure(*each.dims) for each in flow.parameters.values())}
        by_value = flow.inputs(*(factor.node for factor in unplaced), values_only=True)
        observed = {name for name in read if structure(*flow.data[name].dims) not in shapes}
        return observed & by_value or observed

    def _doubt(self, factor: Factor, why: str) -> None:
        factor.role = "unknown"
        self.doubts.append(Doubt(factor.place, why, factor))

    def _record(self, factor: Factor) -> None:
        """Keeps what a factor's role tells about the factors that are still to be placed."""
        if factor.role == "likelihood":
            self._likelihood_statements.add(factor.statement)
        for each in factor.densities if factor.role == "prior" else ():
            self._hyperparameters |= self.flow.inputs(each.variate, *each.arguments)

    def _sizes_of(self, names: Collection[str]) -> set[str]:
        declared = self.flow.data | self.flow.parameters
        return self.flow.inputs(*(dim for name in names for dim in declared[name].dims))

    def _factor_of(self, addend: Addend) -> Factor:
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
        is_mixture = bool(labels_in(node, *flow.returned_by(node)) & _MIXING)
        place = self._program.place_at(node.start)
        return Factor(statement, node, place, found, inputs, plain, is_subtracted, is_mixture)

    def _key(self, density: Density) -> tuple[object, ...]:
        """Returns a key that a density shares with its normalising CDF, however it is written."""
        inputs = self.flow.inputs(*density.arguments, values_only=True) - {SCALE_FACTOR}
        return (density.family, frozenset(inputs)) if inputs else density.signature

    def _assign_by_variate(self, factor: Factor) -> bool:
        """Returns False if no variate is data or a parameter, so that it is still to be placed."""
        roles: set[Role] = set()
        for density in factor.densities:
            role, inputs = self.variates.role_of(density.variate)
            if inputs and not density.is_cumulative:
                roles.add(role)
                factor.variates |= inputs
                self._roles_by_key.setdefault(self._key(density), set()).add(role)
        if len(roles) > 1 or "unknown" in roles:
            self._doubt(factor, "this term is a density of both data and parameters")
        elif roles:
            factor.role = next(iter(roles))
            is_fixed = self._known.are_simulated and not factor.variates & self._named
            if factor.role == "likelihood" and is_fixed:
                factor.is_of_fixed_data = True
                why = "this is a density of data that the simulator does not generate"
                self._doubt(factor, why)
        return bool(roles)

    def _assign_by_dependence(self, factor: Factor) -> None:
        """Places a constant, a Jacobian, a normaliser or a hand-written density."""
        keys = map(self._key, factor.densities)
        normalised = {role for key in keys for role in self._roles_by_key.get(key, _UNKNOWN)}
        data = factor.inputs & self.flow.data.keys()
        sizes = self._sizes_of(self.outcomes)
        # A CDF at other data than a parameter's bound is a censored observation.
        cut_at = self.flow.inputs(*(each.variate for each in factor.densities), values_only=True)
        if normalised == {"likelihood"} or data & self.outcomes:
            factor.role = "likelihood"
        elif normalised == {"prior"} and cut_at <= self._in_bounds:
            factor.role = "prior"
        elif not data & self._parameter_sizes and self._multipliers(factor) & sizes:
            factor.role = "likelihood"
        elif data & sizes or self._could_be_likelihood(factor, data, normalised):
            factor.role, factor.is_guessed = self._guess, True
            if factor.role == "unknown":
                text = unparse(factor.node).rstrip(";")
                self._doubt(factor, f"`{text}` could belong to the prior or the likelihood")
        else:
            factor.role = "prior"

    def _multipliers(self, factor: Factor) -> set[str]:
        """Returns the inputs that may count how often it is added, as `log(N)` and `/ N` do not."""
        nodes = walk(factor.node, into=lambda node: () if isinstance(node, Call) else node.children)
        outside = [each for each in nodes if isinstance(each, Expression)]
        divisors = [each.operands[1].start for each in outside if each.label == "/"]
        end = min(divisors, default=factor.node.end)
        counts = [
            each
            for each in outside
            if isinstance(each, Name) or each.label in ("size", "rows", "num_elements")
            if each.start < end
        ]
        return self.flow.inputs(*counts, *self.flow.conditions(factor.statement))

    def _could_be_likelihood(self, factor: Factor, data: set[str], normalised: set[Role]) -> bool:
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
            bool(is_single and factor.inputs)
            or bool(data - self._hyperparameters or data & self._named)
            or factor.statement in self._likelihood_statements
            or any(not density.is_cumulative for density in factor.densities)
            or (bool(factor.inputs & flow.parameters.keys()) and "unknown" in normalised)
            or has_unsized_cut_outcome
        )

    def _question_priors_with_data(self) -> None:
        """Marks the factors that hold a prior, and perhaps some likelihood too."""
        flow = self.flow
        has_likelihood = any(factor.role != "prior" for factor in self.factors)
        for factor in self._having("prior"):
            data = flow.inputs(factor.node) & flow.data.keys()
            if flow.inputs(*flow.conditions(factor.statement)) & self.outcomes:
                self._doubt(factor, "the outcome decides whether this statement runs")
            elif factor.variates and not factor.plain and data - self._hyperparameters:
                self._doubt(factor, "this term holds a prior and data too")
            elif not has_likelihood and data - self._parameter_sizes:
                why = "no statement is a density of data, so this may be the likelihood"
                self._doubt(factor, why)

    def _hidden_likelihood(self) -> Iterator[Doubt]:
        """Finds likelihood that is written as a bound or a rejection."""
        flow = self.flow
        observed = self.outcomes | self._named
        priors = [factor for factor in self._having("prior") if factor.variates]
        used = set().union(
            *(factor.inputs for factor in self._having("likelihood")),
            *(factor.inputs - factor.variates for factor in priors),
        )
        for name, declaration in flow.parameters.items():
            is_latent = (
                declaration.bounds
                and flow.inputs(*declaration.type_expressions) & flow.data.keys()
                and name not in used
                and any(
                    name in factor.variates and (factor.inputs - {name}) & flow.parameters.keys()
                    for factor in priors
                )
            )
            if flow.inputs(*declaration.bounds.values()) & observed or is_latent:
                why = f"the bounds of `{name}` may stand for data, as they do for a censored value"
                yield Doubt(self._program.place_at(declaration.start), why)
        for statement in flow.statements:
            if statement.keyword == "reject":
                inputs = flow.inputs(*(guard.expression for guard in statement.guards))
                if inputs & observed and inputs & flow.parameters.keys():
                    why = "this `reject` depends on both the outcome and a parameter"
                    yield Doubt(self._program.place_at(statement.start), why)
