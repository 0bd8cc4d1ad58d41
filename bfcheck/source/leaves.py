"""A prior of the same total mass that is easier to sample.

Where nothing else depends on a parameter, and its prior is one of Stan's own on the declared
range, that prior has the same mass whatever its arguments. A standard one can stand in, which
frees the hyperparameters in turn. That takes out funnels, heavy tails and `gamma(0.001, 0.001)`.
"""

from functools import lru_cache

from bfcheck.source.densities import (
    CENTRES,
    POSITIVE,
    Density,
    arrays_of,
    index_of,
    is_of,
    is_single,
)
from bfcheck.source.flow import Scoped
from bfcheck.source.program import Edit, Program
from bfcheck.source.support import restricted_parameters
from bfcheck.source.syntax import Declaration
from bfcheck.source.terms import Term, Terms
from bfcheck.source.tokens import closing, names, spell

_MULTIVARIATE = (
    "multi_normal", "multi_normal_cholesky", "multi_normal_prec", "multi_student_t",
    "multi_student_t_cholesky",
)  # fmt: skip


@lru_cache(maxsize=64)
def with_standard_leaves(program: Program) -> Program:
    terms = Terms(program)
    flow, remaining = terms.flow, list(terms.all)
    waiting = flow.parameters.keys() - restricted_parameters(program, flow)
    edits: list[Edit] = []
    while True:
        for name in sorted(waiting):
            own = [term for term in remaining if name in term.roots]
            standard = [_standard(terms, term, flow.parameters[name]) for term in own]
            is_whole = any(term.plain and "[" not in spell(term.plain.variate) for term in own)
            if own and all(standard) and (len(own) == 1 or not is_whole):
                edits += [term.replaced(text) for term, text in zip(own, standard, strict=True)]
                remaining = [term for term in remaining if term not in own]
                break
        else:
            return program.edited(edits)


def _standard(terms: Terms, term: Term, declaration: Declaration) -> str:
    """A density with the same mass as the term, or "" where none is known."""
    flow, density = terms.flow, term.plain
    if (
        density is None
        or not is_of(density, declaration.name)
        or flow.roots(*term.site.guards) & flow.parameters.keys()
        or any(
            each.name.startswith(f"{density.family}_l") for each in terms.program.syntax.functions
        )
        or not _looks_only_back(terms, density, declaration.name)
        or _may_repeat(terms, term, density, declaration)
    ):
        return ""
    variate, family = spell(density.variate), density.family
    truncation = spell(getattr(term.site.statement, "truncation", ())).replace(" ", "")
    limits = {
        side: spell(each).removesuffix(".0") for side, each in declaration.constraints.items()
    }
    if declaration.base == "simplex" and family == "dirichlet":
        return f"dirichlet_lpdf({variate} | rep_vector(2, {spell(declaration.base_dims[0])}))"
    if declaration.base not in ("real", "vector", "row_vector", "matrix"):
        return ""
    if truncation:
        is_declared_range = truncation == "T[0,]" and limits == {"lower": "0"}
        return (
            f"lognormal_lpdf({variate} | 0, 1)" if is_declared_range and family in CENTRES else ""
        )
    if not limits and family in _MULTIVARIATE and declaration.base.endswith("vector"):
        ones = f"rep_vector(1, {spell(declaration.base_dims[0])})"
        is_whole = variate == declaration.name and declaration.array_dims
        if is_whole:
            return f"multi_normal_lpdf({variate} | 0 * {ones}, diag_matrix({ones}))"
    is_half = (
        limits == {"lower": "0"}
        and family in CENTRES
        and spell(density.arguments[CENTRES[family]]) in ("0", "0.0")
    )
    if is_half:
        count = "1" if is_single(density, declaration) else f"num_elements({variate})"
        return f"lognormal_lpdf({variate} | 0, 1) - {count} * log(2)"
    if not limits and family in (*CENTRES, *_MULTIVARIATE, "skew_normal", "gumbel"):
        return f"normal_lpdf({variate} | 0, 1)"
    if limits == {"lower": "0"} and family in POSITIVE:
        return f"lognormal_lpdf({variate} | 0, 1)"
    if limits == {"lower": "0", "upper": "1"} and family in ("beta", "beta_proportion"):
        return f"beta_lpdf({variate} | 2, 2)"
    return ""


def _may_repeat(terms: Terms, term: Term, density: Density, declaration: Declaration) -> bool:
    """Whether an element may get the density several times, by a loop, an index or an array."""
    arrays = arrays_of(terms.program.syntax)
    index = index_of(density)
    is_looped = any(token.text == ":" for guard in term.site.guards for token in guard.tokens)
    tokens = sum(density.arguments, ())
    has_array = any(
        token.text in arrays and (at + 1 == len(tokens) or tokens[at + 1].text != "[")
        for at, token in enumerate(tokens)
    )
    return bool(
        (is_looped and not names(index))
        or names(index) & arrays
        or (has_array and is_single(density, declaration))
    )


def _looks_only_back(terms: Terms, density: Density, name: str) -> bool:
    """Whether the arguments use the parameter itself at most as a lag, as in `h[t - 1]`."""
    tokens = sum(density.arguments, ())
    others = tuple(token for token in tokens if token.text != name)
    if name in terms.flow.roots(Scoped("", others)):
        return False
    index = names(index_of(density))
    for at in (at for at, token in enumerate(tokens) if token.text == name):
        lag = tokens[at + 1 : closing(tokens, at + 1)]
        signs = {token.text for token in lag} & {"+", "-"}
        if not lag or lag[0].text != "[" or signs != {"-"} or names(lag) != index:
            return False
    return True
