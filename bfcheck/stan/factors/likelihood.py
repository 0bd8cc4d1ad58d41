"""How a program's likelihood is put together, as far as its source shows."""

from collections.abc import Sequence
from functools import cached_property

from bfcheck.stan.factors.densities import Density, densities_in, density_suffix, is_built_in
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.variates import SUMMARIES, Variates
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Name, Node, walk
from bfcheck.stan.language.syntax import Tilde

_TESTS = ("?", "<", ">", "=", "!", "step", "int_step", "sort_", "rank")


class Likelihood:
    def __init__(self, variates: Variates, factors: list[Factor], outcomes: set[str]) -> None:
        self._variates = variates
        self.flow = flow = variates.flow
        self.factors = [each for each in factors if each.role != "prior"]
        """All that are, or may be, part of it."""
        self.outcomes = [name for name in flow.data if name in outcomes]
        calls = [each for each in densities_in(*flow.statements) if not each.is_cumulative]
        in_priors = set(walk(*(each.node for each in factors if each.role == "prior")))
        self.densities = [
            each
            for each in calls
            if is_built_in(each.family) and not flow.syntax.definitions(each.node)
            if each.node not in in_priors and self.reads_outcome(each.variate)
        ]
        """Stan's own densities of the outcomes, each of which integrates to 1."""

    @cached_property
    def inputs(self) -> set[str]:
        return {name for each in self.factors for name in each.inputs}

    def reads_outcome(self, *nodes: Node) -> bool:
        return bool(self.flow.inputs(*nodes, values_only=True).intersection(self.outcomes))

    @cached_property
    def steps(self) -> list[Expression]:
        """The operations that turn the outcomes into the densities' variates."""
        found = (
            self._variates.steps_from(set(self.outcomes), each.variate) for each in self.densities
        )
        return [step for steps in found for step in steps]

    @cached_property
    def is_rescaled(self) -> bool:
        """Whether some variate is more than an outcome with something added or subtracted."""
        return any(each.label not in ("+", "-") for each in self._own_steps)

    @cached_property
    def combines_observations(self) -> bool:
        """Whether some variate is computed from several observations, as a sum or a change is."""
        return any(
            sum(self._varies(each) for each in step.operands) > 1
            or (step.type.is_scalar and any(each.type.is_container for each in step.operands))
            for step in self._own_steps
        )

    @cached_property
    def _own_steps(self) -> list[Expression]:
        """The steps, without those that compute a lag's share of the mean, or a fixed summary."""
        leading = {node for each in self.densities for node in self._variates.path_of(each.variate)}
        return [
            each
            for each in self.steps
            if (each in leading or not each.source) and self._varies(each)
        ]

    @cached_property
    def standardises(self) -> bool:
        """Whether a variate holds single observations and also a summary, such as their mean."""
        return any(each.label in SUMMARIES for each in self.steps) and any(
            self._has_single_values(each.variate) for each in self.densities
        )

    def _varies(self, node: Expression) -> bool:
        return self._has_single_values(node) if self.standardises else self.reads_outcome(node)

    def _has_single_values(self, node: Node) -> bool:
        pending, seen = [node], set()
        while pending:
            for each in walk(pending.pop(), into=_outside_summaries):
                if isinstance(each, Name) and each.variable and each.variable not in seen:
                    if each.variable.origin == "data" and each.label in self.outcomes:
                        return True
                    seen.add(each.variable)
                    pending += self.flow.values[each.variable]
        return False

    @cached_property
    def censored(self) -> list[Density]:
        """The CDFs that give the probability of a censored observation."""
        flow = self.flow
        return [
            each
            for factor in self.factors
            if factor.role == "likelihood" and self.densities and _is_added_cdf(factor)
            for each in densities_in(factor.node)
            if not flow.inputs(each.variate, values_only=True) & flow.parameters.keys()
        ]

    @property
    def is_truncated(self) -> bool:
        return any(isinstance(each.node, Tilde) and each.node.truncation for each in self.densities)

    @property
    def suffixes(self) -> set[str]:
        """Holds `lpdf` if an outcome has a density, and `lpmf` if one has a probability."""
        syntax = self.flow.syntax
        return {density_suffix(each.family, each.variate, syntax) for each in self.densities}

    @cached_property
    def conditions(self) -> list[Expression]:
        """The tests and loop ranges that decide which of its statements run."""
        statements = [factor.statement for factor in self.factors]
        statements += (each for each in self.flow.statements if each.function)
        return [guard.expression for each in statements for guard in each.guards]

    @property
    def branches_on_outcome(self) -> bool:
        guards = (guard for each in self.flow.statements for guard in each.guards)
        return self.reads_outcome(
            *(
                each.expression
                for each in guards
                if each.kind != "for" or isinstance(each.expression, tree.Range)
            )
        )

    @property
    def fixes_totals(self) -> bool:
        is_multinomial = any(x.built_in and x.built_in.fixes_total for x in self.densities)
        return is_multinomial or any(x.trials and self._is_sum(x.trials) for x in self.densities)

    @property
    def is_indexed_by_outcome(self) -> bool:
        nodes = (each for each in walk(*self.flow.statements) if isinstance(each, tree.Index))
        return self.reads_outcome(*(index for each in nodes for index in each.operands[1:]))

    @property
    def has_fixed_variates(self) -> bool:
        """Whether no parameter enters what its densities are of."""
        inputs = self.flow.inputs(*(each.variate for each in self.densities))
        return not inputs & self.flow.parameters.keys()

    @property
    def is_plain(self) -> bool:
        """Whether the outcome decides nothing but the variates' values.

        Only then do Stan's densities integrate to 1 together, as they do one by one.
        """
        arguments = [
            argument
            for each in self.densities
            for argument in each.arguments
            if argument is not each.trials or not self._is_sum(argument)
        ]
        deciding = [x for node in walk(*self.flow.statements) for x in _deciding(node)]
        is_unweighted = all(each.plain for each in self.factors if each.densities)
        return not (
            self.flow.inputs(*arguments, *deciding).intersection(self.outcomes)
            or self.branches_on_outcome
            or (self.combines_observations and not (self.has_fixed_variates and is_unweighted))
        )

    @property
    def has_whole_densities(self) -> bool:
        """Whether each has mass 1 on any data, and each censored value has one of them.

        An angle's has it on one turn, and `wiener` only together with the other boundary.
        """
        is_partial = any(
            each.family == "wiener" or (each.built_in and each.built_in.is_circular)
            for each in self.densities
        )
        return not is_partial and all(
            any(self._is_tail_of(tail, each) for each in self.densities) for tail in self.censored
        )

    def _is_tail_of(self, tail: Density, density: Density) -> bool:
        """Its arguments may lack a parameter, such as the effect of a group that it is not in."""
        if density.built_in and density.built_in.glm_of:
            return density.built_in.glm_of.startswith(tail.family)
        ours, theirs = (
            [self.flow.inputs(x) & self.flow.parameters.keys() for x in each.arguments]
            for each in (tail, density)
        )
        is_alike = all(x <= y and bool(x) == bool(y) for x, y in zip(ours, theirs, strict=False))
        return density.family.startswith(f"{tail.family}_") or (
            density.family == tail.family and is_alike
        )

    @property
    def truncation_points(self) -> list[Expression]:
        """The limits of its `T[L, U]`, and of the CDFs that are no censored observations."""
        written = (getattr(each.node, "truncation", {}).values() for each in self.densities)
        tails = (x for each in self.factors for x in each.densities if x.is_cumulative)
        censored = {each.node for each in self.censored}
        return [
            *(x for each in written for x in each),
            *(x.variate for x in tails if x.node not in censored),
        ]

    def _is_sum(self, trials: Expression) -> bool:
        """A total of counts may be held fixed, as a row's is in a contingency table."""
        steps = {x.label for x in self._variates.steps_from(set(self.outcomes), trials)}
        return bool(steps) and steps <= {"+", "sum"}

    @property
    def is_indexed_by_data(self) -> bool:
        """Whether data choose the observations, as a list of indices or the lengths of rows do."""
        flow, variates = self.flow, [each.variate for each in self.densities]
        choosing = flow.inputs(*variates) - flow.inputs(*variates, values_only=True)
        choosing |= flow.inputs(*(x for x in self.conditions if isinstance(x, tree.Range)))
        return any(flow.data[name].dims for name in choosing & flow.data.keys())


def _deciding(node: Node) -> Sequence[Node]:
    """Returns the operands by which a node picks, orders or compares."""
    if isinstance(node, tree.Index):
        return node.operands[1:]
    is_test = isinstance(node, tree.Call | tree.Operation) and node.label.startswith(_TESTS)
    return node.children[: 1 if getattr(node, "label", "") == "?" else None] if is_test else ()


def _outside_summaries(node: Node) -> tuple[Expression, ...]:
    if isinstance(node, tree.Call) and node.label in (*SUMMARIES, "size", "rows", "num_elements"):
        return ()
    return node.children[:1] if isinstance(node, tree.Index) else node.children


def _is_added_cdf(factor: Factor) -> bool:
    """Whether the factor is a CDF's logarithm that is added. A truncation's is subtracted."""
    outside = walk(
        factor.node, into=lambda node: () if isinstance(node, tree.Call) else node.children
    )
    signs = [
        each for each in outside if getattr(each, "label", "") == "-" and not each.children[1:]
    ]
    is_cdf = factor.densities and all(each.suffix in ("lcdf", "lccdf") for each in factor.densities)
    return bool(is_cdf) and (len(signs) + factor.is_subtracted) % 2 == 0
