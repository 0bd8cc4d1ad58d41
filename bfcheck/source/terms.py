"""Tells the prior from the likelihood, term by term, or says why that cannot be done."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bfcheck.source.addends import Addend, addends
from bfcheck.source.densities import Density, densities_in, density_of
from bfcheck.source.flow import Flow, Scoped, Site
from bfcheck.source.program import Edit, Place, Program
from bfcheck.source.syntax import Effect, Tilde
from bfcheck.source.tokens import Expression, calls, names, spell

Role = Literal["prior", "likelihood", "unknown"]
_UNKNOWN: set[Role] = {"unknown"}


class Doubt(NamedTuple):
    place: Place
    why: str


@dataclass(eq=False)
class Term:
    """A `~` statement, or one summand of a `target +=`."""

    site: Site
    tokens: Expression
    densities: list[tuple[str, Density]]
    """Those it evaluates, directly or through variables and functions, each with its scope."""
    roots: set[str]
    plain: Density | None
    """The density, where the term adds one of the model's own variables and nothing else."""
    role: Role = "unknown"
    variates: set[str] = field(default_factory=set)
    """The data or parameters that it gives a distribution."""

    def replaced(self, value: str) -> Edit:
        statement = self.site.statement
        if isinstance(statement, Tilde):
            return Edit(statement.start, statement.end, f"target += {value};")
        return Edit(self.tokens[0].start, self.tokens[-1].end, value)


class Terms:
    """`generated` names the data that the simulator generates, where there is a simulator."""

    def __init__(self, program: Program, generated: Collection[str] | None = None) -> None:
        self.program = program
        self.flow = Flow(program.syntax)
        self.generated = generated
        self.doubts: list[Doubt] = []
        self.all = [self._term_of(addend) for addend in addends(program, self.flow)]
        self._roles_by_key: dict[tuple[object, ...], set[Role]] = {}
        unplaced = [term for term in self.all if not self._assign_by_variate(term)]
        self.outcomes = {name for term in self.having("likelihood") for name in term.variates}
        for term in unplaced:
            self._assign_by_dependence(term)
        self._doubt_priors_with_data()
        self.hidden = list(self._hidden_likelihood())
        """The doubts that no `prior_only` can settle, since they are not about a statement."""
        self.doubts += self.hidden

    def having(self, role: Role) -> list[Term]:
        return [term for term in self.all if term.role == role]

    def prior_program(self) -> Program:
        """The program without its likelihood. Terms in doubt stay."""
        return self.program.edited(term.replaced("0.0") for term in self.having("likelihood"))

    def place(self, term: Term) -> Place:
        return self.program.place_at(term.tokens[0].start)

    def _doubt(self, term: Term, why: str) -> None:
        term.role = "unknown"
        self.doubts.append(Doubt(self.place(term), why))

    def _term_of(self, addend: Addend) -> Term:
        site, tokens, is_subtracted = addend
        expression, flow = Scoped(site.scope, tokens), self.flow
        if isinstance(site.statement, Tilde):
            behind, found = [], [(site.scope, density_of(site.statement))]
        else:
            behind = flow.behind(expression, values_only=True)
            found = [(each.scope, d) for each in behind for d in densities_in(each.tokens)]
        is_plain = (
            len(found) == 1
            and not (site.scope or is_subtracted or found[0][1].is_cumulative)
            and (isinstance(site.statement, Tilde) or found[0][1].tokens == tokens)
        )
        return Term(
            site,
            tokens,
            found + self._densities_inside(site, behind),
            flow.roots(expression, *flow.conditions(site)),
            found[0][1] if is_plain else None,
        )

    def _densities_inside(self, site: Site, behind: list[Scoped]) -> list[tuple[str, Density]]:
        """Densities in the user's functions. One that merges a prior and data is left out."""
        if isinstance(site.statement, Tilde):
            called = site.statement.variate[0]
            family = site.statement.distribution
            behind = [
                Scoped(site.scope, (called._replace(text=family + end),))
                for end in ("_lpdf", "_lpmf")
            ]
        inside = [
            (s, d) for s, tokens in self.flow.returned_by(behind) for d in densities_in(tokens)
        ]
        return [each for each in inside if self._role_of_variate(*each)[0] != "unknown"]

    def _role_of_variate(self, scope: str, density: Density) -> tuple[Role, set[str]]:
        roots = self.flow.roots(Scoped(scope, density.variate), values_only=True)
        if roots and roots <= self.flow.data.keys():
            return "likelihood", roots
        return ("prior" if roots and roots <= self.flow.parameters.keys() else "unknown"), roots

    def _key(self, scope: str, density: Density) -> tuple[object, ...]:
        """Equal for a density and the CDF that normalises it, however each is spelled."""
        arguments = (Scoped(scope, each) for each in density.arguments)
        roots = self.flow.roots(*arguments, values_only=True)
        return (density.family, frozenset(roots)) if roots else density.signature

    def _assign_by_variate(self, term: Term) -> bool:
        """False where no variate is data or a parameter, so that the term is still to be placed."""
        roles: set[Role] = set()
        for scope, density in term.densities:
            role, roots = self._role_of_variate(scope, density)
            if roots and not density.is_cumulative:
                roles.add(role)
                term.variates |= roots
                self._roles_by_key.setdefault(self._key(scope, density), set()).add(role)
        if len(roles) > 1 or "unknown" in roles:
            self._doubt(term, "this term is a density of both data and parameters")
        elif roles:
            term.role = next(iter(roles))
            is_fixed = self.generated is not None and not term.variates & set(self.generated)
            if term.role == "likelihood" and is_fixed:
                self._doubt(term, "this is a density of data that the simulator does not generate")
        return bool(roles)

    def _assign_by_dependence(self, term: Term) -> None:
        """Constants, Jacobians, normalisers and hand-written densities."""
        flow = self.flow
        normalised: set[Role] = {
            role
            for each in term.densities
            for role in self._roles_by_key.get(self._key(*each), _UNKNOWN)
        }
        data = term.roots & flow.data.keys()
        sizes = _size_names(flow, self.outcomes)
        own_sizes = _size_names(flow, flow.parameters)
        is_counted = not data & own_sizes and self._grows_with(term, sizes)
        # A CDF at other data than a parameter's bound is a censored observation.
        cut_at = flow.roots(*(Scoped(s, d.variate) for s, d in term.densities), values_only=True)
        if normalised == {"likelihood"} or data & self.outcomes:
            term.role = "likelihood"
        elif normalised == {"prior"} and cut_at <= self._bounding():
            term.role = "prior"
        elif is_counted:
            term.role = "likelihood"
        elif data & sizes or self._could_be_likelihood(term, data - own_sizes, normalised):
            self._doubt(term, f"`{spell(term.tokens)}` could belong to the prior or the likelihood")
        else:
            term.role = "prior"

    def _grows_with(self, term: Term, sizes: set[str]) -> bool:
        """Whether it is added once for each observation. A prior may hold `log(N)` or `/ N`."""
        flow, scope = self.flow, term.site.scope
        inside = {
            token
            for call in calls(term.tokens)
            if call.name not in ("size", "rows", "num_elements")
            for token in call.tokens
        }
        outside = tuple(token for token in term.tokens if token not in inside)
        cut = next((at for at, token in enumerate(outside) if token.text == "/"), len(outside))
        return bool(flow.roots(Scoped(scope, outside[:cut]), *flow.conditions(term.site)) & sizes)

    def _bounding(self) -> set[str]:
        bounds = (each for one in self.flow.parameters.values() for each in one.bounds.values())
        return self.flow.roots(*(Scoped("", each) for each in bounds))

    def _hyperparameters(self) -> set[str]:
        """The data that the priors' arguments, and the parameters' sizes and bounds, use."""
        arguments = (
            Scoped(scope, argument)
            for term in self.having("prior")
            for scope, density in term.densities
            for argument in (density.variate, *density.arguments)
        )
        sizes = _size_names(self.flow, self.flow.parameters)
        return self.flow.roots(*arguments) | self._bounding() | sizes

    def _could_be_likelihood(self, term: Term, data: set[str], normalised: set[Role]) -> bool:
        flow = self.flow
        has_parameters = bool(term.roots & flow.parameters.keys())
        # With no size to multiply it by, a truncated outcome's normaliser looks like a prior's.
        has_unsized_cut_outcome = any(
            not _size_names(flow, [name])
            and (bounds := flow.data[name].bounds)
            and (flow.data[name].base != "int" or spell(bounds.get("lower", ())) not in ("", "0"))
            for name in self.outcomes
        )
        return (
            bool(data - self._hyperparameters() or data & set(self.generated or ()))
            or any(each.site is term.site for each in self.having("likelihood"))
            or any(not density.is_cumulative for _, density in term.densities)
            or (has_parameters and "unknown" in normalised)
            or has_unsized_cut_outcome
        )

    def _doubt_priors_with_data(self) -> None:
        """Terms that hold a prior, and perhaps some likelihood too."""
        flow, expected = self.flow, self._hyperparameters()
        has_likelihood = any(term.role != "prior" for term in self.all)
        for term in self.having("prior"):
            data = flow.roots(Scoped(term.site.scope, term.tokens)) & flow.data.keys()
            if flow.roots(*flow.conditions(term.site)) & self.outcomes:
                self._doubt(term, "the outcome decides whether this statement runs")
            elif term.variates and not term.plain and data - expected:
                self._doubt(term, "this term holds a prior and data too")
            elif not has_likelihood and data - _size_names(flow, flow.parameters):
                self._doubt(
                    term, "no statement is a density of data, so this may be the likelihood"
                )

    def _hidden_likelihood(self) -> Iterator[Doubt]:
        """Likelihood that is written as a bound or a rejection."""
        flow = self.flow
        observed = self.outcomes | set(self.generated or ())
        priors = [term for term in self.having("prior") if term.variates]
        used = set().union(
            *(term.roots for term in self.having("likelihood")),
            *(term.roots - term.variates for term in priors),
        )
        for name, declaration in flow.parameters.items():
            bounded_by = flow.roots(Scoped("", sum(declaration.bounds.values(), ())))
            shaped_by = flow.roots(Scoped("", declaration.type_tokens)) & flow.data.keys()
            is_latent = (
                declaration.bounds
                and shaped_by
                and name not in used
                and any(
                    name in term.variates and (term.roots - {name}) & flow.parameters.keys()
                    for term in priors
                )
            )
            if bounded_by & observed or is_latent:
                why = f"the bounds of `{name}` may stand for data, as they do for a censored value"
                yield Doubt(self.program.place_at(declaration.start), why)
        for site in flow.sites:
            if isinstance(site.statement, Effect) and site.statement.keyword == "reject":
                roots = flow.roots(*site.guards)
                if roots & observed and roots & flow.parameters.keys():
                    why = "this `reject` depends on both the outcome and a parameter"
                    yield Doubt(self.program.place_at(site.statement.start), why)


def _size_names(flow: Flow, variables: Collection[str]) -> set[str]:
    declared = flow.data | flow.parameters
    dims = (dim for name in variables for dim in declared[name].dims)
    return flow.roots(*(Scoped("", dim) for dim in dims if names(dim)))
