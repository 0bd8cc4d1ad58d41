"""Where a density is zero although the declarations allow the value."""

from bfcheck.source.densities import CENTRES
from bfcheck.source.flow import Flow, Scoped
from bfcheck.source.program import Edit, Program
from bfcheck.source.syntax import Effect
from bfcheck.source.terms import Terms
from bfcheck.source.tokens import spell, tokenize, without_indices

_SCALES = {family: at + 1 for family, at in (CENTRES | {"lognormal": 0}).items()}


def unbounded_scales(terms: Terms) -> list[str]:
    """Single parameters that are some density's scale and yet lack `<lower=0>`."""
    scales = {
        spell(term.plain.arguments[_SCALES[term.plain.family]])
        for term in terms.all
        if term.plain and len(term.plain.arguments) > _SCALES.get(term.plain.family, 99)
    }
    return [
        name
        for name, declaration in terms.flow.parameters.items()
        if name in scales and spell(declaration.type_tokens) == "real"
    ]


def with_lower_bounds(program: Program, names: list[str]) -> Program:
    """The bound stays when the density that implied it is left out."""
    declared = program.syntax.declared("parameters")
    return program.edited(
        Edit(
            start,
            end,
            " ".join(
                f"real{'<lower=0>' * (name in names)} {name};"
                for name, each in declared.items()
                if each.start == start
            ),
        )
        for start, end in {(declared[name].start, declared[name].end) for name in names}
    )


def restricted_parameters(program: Program, flow: Flow) -> set[str]:
    """Those that another's bound, a `reject` or a derived value's constraint may depend on."""
    limits = [Scoped("", each) for one in flow.parameters.values() for each in one.bounds.values()]
    for site in flow.sites:
        if isinstance(site.statement, Effect) and site.statement.keyword == "reject":
            limits += flow.conditions(site)
    for name, declaration in program.syntax.declared("transformed parameters").items():
        value = Scoped("", tokenize(name))
        bounds = {side: spell(each) for side, each in declaration.bounds.items()}
        is_plain = declaration.base in ("real", "vector", "row_vector", "matrix")
        if not is_plain or (
            bounds and not (bounds == {"lower": "0"} and _is_positive(flow, value))
        ):
            limits += [value, *(Scoped("", each) for each in declaration.bounds.values())]
    return flow.roots(*limits) & flow.parameters.keys()


def _is_positive(flow: Flow, value: Scoped) -> bool:
    """As `1 / sqrt(precision)` is, so that its bound cuts nothing."""
    declared, behind = flow.data | flow.parameters, flow.behind(value, values_only=True)
    words = {token.text for each in behind for token in without_indices(each.tokens)}
    return not words & {"-", "log"} and all(
        spell(declared[name].bounds.get("lower", ())) in ("0", "1")
        for name in flow.roots(value, values_only=True)
    )
