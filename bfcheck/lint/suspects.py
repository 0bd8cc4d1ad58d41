"""The priors whose normalising constant seems to be missing, and the statement that adds it.

This only points at a line. Whether a constant is missing is measured.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from bfcheck.lint.subject import Subject
from bfcheck.source.densities import CENTRES, POSITIVE, Density, arrays_of, is_of, is_single
from bfcheck.source.program import Place
from bfcheck.source.sizes import evaluate
from bfcheck.source.support import unbounded_scales, with_lower_bounds
from bfcheck.source.syntax import Declaration, Tilde
from bfcheck.source.terms import Term
from bfcheck.source.tokens import names, spell

_UNIFORM_PRIORS = {
    "simplex": "dirichlet_lpdf({name} | rep_vector(1, {size}))",
    "corr_matrix": "lkj_corr_lpdf({name} | 1)",
    "cholesky_factor_corr": "lkj_corr_cholesky_lpdf({name} | 1)",
}


class Suspect(NamedTuple):
    name: str
    place: Place
    problem: str
    statement: str
    where: str = ""

    @property
    def advice(self) -> str:
        return f"On line {self.place.line}, {self.problem}: add `{self.statement}`{self.where}."


def find_suspects(subject: Subject) -> list[Suspect]:
    priors = subject.terms.having("prior")
    suspects: list[Suspect] = []
    bounded = with_lower_bounds(subject.program, unbounded_scales(subject.terms))
    for name, declaration in bounded.syntax.declared("parameters").items():
        own = [(term, term.plain) for term in priors if term.plain and term.variates == {name}]
        if not any(
            name in term.roots for term in priors if name in term.variates or not term.variates
        ):
            suspects += _implicitly_uniform(subject, declaration)
        elif declaration.base.endswith("ordered"):
            if own and not _has_constant_beside(subject, *own[-1]):
                suspects += _unordered(subject, declaration, [density for _, density in own])
        else:
            for term, density in own:
                if not _has_constant_beside(subject, term, density):
                    suspects += _cut_off(subject, declaration, term, density)
    return suspects


def _unordered(
    subject: Subject, declaration: Declaration, densities: list[Density]
) -> Iterator[Suspect]:
    """K! is the constant only where all elements have the same prior."""
    density, name, size = densities[0], declaration.name, spell(declaration.base_dims[0])
    if len({each.signature for each in densities}) > 1 or not _has_scalars(subject, density):
        return
    constant = f"lgamma({size} + 1)"
    if declaration.base == "positive_ordered" and density.family not in POSITIVE:
        if not _is_centred(subject, density):
            return
        constant += f" + {size} * log(2)"
    for dim in declaration.array_dims:
        constant = f"({spell(dim)}) * ({constant})"
    problem = f"`{name}` is ordered, so its prior covers only one of the {size}! orders"
    place = subject.program.place_at(density.tokens[0].start)
    yield Suspect(name, place, problem, f"target += {constant};")


def _cut_off(
    subject: Subject, declaration: Declaration, term: Term, density: Density
) -> Iterator[Suspect]:
    name = declaration.name
    if is_of(density, name) and (normaliser := _normaliser(subject, declaration, density)):
        cause = "its bounds" if subject.terms.flow.parameters[name].bounds else "its use as a scale"
        problem = (
            f"the {density.family} prior of `{name}` is cut off by {cause} and not renormalised"
        )
        place = subject.program.place_at(density.tokens[0].start)
        where = " beside it, inside the same loop or `if`" if term.site.guards else ""
        yield Suspect(name, place, problem, f"target += {normaliser};", where)


def _has_scalars(subject: Subject, density: Density) -> bool:
    """Whether the arguments mention no array, indexed or not."""
    arrays = arrays_of(subject.program.syntax)
    tokens = sum(density.arguments, ())
    return not names(tokens) & arrays and all(token.text not in "[{" for token in tokens)


def _implicitly_uniform(subject: Subject, declaration: Declaration) -> Iterator[Suspect]:
    name, bounds = declaration.name, declaration.bounds
    density = None
    lower, upper = (evaluate(bounds.get(side, ()), subject.data) for side in ("lower", "upper"))
    if len(bounds) == 2 and (lower is None or upper is None or upper - lower != 1):
        density = f"uniform_lpdf({name} | {spell(bounds['lower'])}, {spell(bounds['upper'])})"
    elif declaration.base in _UNIFORM_PRIORS:
        density = _UNIFORM_PRIORS[declaration.base].format(
            name=name, size=spell(declaration.base_dims[0])
        )
    if density:
        problem = (
            f"`{name}` has no prior statement, and its implicit uniform prior does not integrate "
            "to 1"
        )
        yield Suspect(name, subject.declaration_of(name), problem, f"target += {density};")


def _is_centred(subject: Subject, density: Density, at: float | None = 0) -> bool:
    if density.family in CENTRES and len(density.arguments) > CENTRES[density.family]:
        return (
            at is not None
            and evaluate(density.arguments[CENTRES[density.family]], subject.data) == at
        )
    return density.family == "std_normal" and at == 0


def _normaliser(subject: Subject, declaration: Declaration, density: Density) -> str | None:
    """None where the bounds cut nothing off."""
    values = {side: evaluate(each, subject.data) for side, each in declaration.bounds.items()}
    natural = (
        {"lower": 0}
        if density.family in POSITIVE
        else {"lower": 0, "upper": 1}
        if density.family.startswith("beta")
        else {}
    )
    cutting = [
        side for side, value in values.items() if value is None or value != natural.get(side)
    ]
    if not cutting or density.family in ("uniform", "pareto", "von_mises"):
        return None
    arguments = ", ".join(spell(each) for each in density.arguments)
    calls = {
        side: f"({spell(declaration.bounds[side])}{' | ' if arguments else ''}{arguments})"
        for side in cutting
    }
    is_one = is_single(density, declaration)
    times = "" if is_one else f"num_elements({spell(density.variate)}) * "
    is_alike = is_one or _has_scalars(subject, density)
    if len(cutting) == 2:
        lcdfs = ", ".join(f"{density.family}_lcdf{calls[side]}" for side in ("upper", "lower"))
        return f"-{times}log_diff_exp({lcdfs})" if is_alike else None
    if _is_centred(subject, density, values[cutting[0]]):
        return f"{times}log(2)"
    # With array arguments, the CDF sums over the elements by itself.
    suffix = "lccdf" if cutting == ["lower"] else "lcdf"
    return f"-{times if is_alike else ''}{density.family}_{suffix}{calls[cutting[0]]}"


def _has_constant_beside(subject: Subject, term: Term, density: Density) -> bool:
    statement, everything = term.site.statement, subject.terms.all
    if isinstance(statement, Tilde) and statement.truncation:
        return True
    if any(
        other.is_cumulative and other.signature == density.signature
        for each in everything
        if each.site is term.site
        for _, other in each.densities
    ):
        return True
    following = next(
        (after for before, after in pairwise(everything) if before is term),
        None,
    )
    return following is not None and following.role == "prior" and not following.variates
