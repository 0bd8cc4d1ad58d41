"""Whether a prior may be in several pieces, of which a Markov chain can miss some."""

from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import Call, Expression, Node, Operation
from bfcheck.stan.language.flow import parts_read
from bfcheck.stan.language.sizes import evaluate

_SPLITTING = (
    "log_mix", "log_sum_exp", "?", "fmax", "fmin", "max", "min", "step", "floor", "ceil", "round",
    "sin", "cos", "tan", "fmod",
)  # fmt: skip
_FOLDING = ("abs", "square", "^", ".^", "pow", "dot_self", "exp", "inv_square")
"""Inside a logarithm or a density, these can give two distant values the same high density."""


def may_have_pieces(prior: Factorisation) -> bool:
    """`prior` has no likelihood. Mixtures, branches, rejections and non-local priors have them."""
    flow = prior.flow
    lowest = {name: evaluate(x.bounds.get("lower"), {}) for name, x in flow.parameters.items()}
    signed = {name for name, limit in lowest.items() if limit is None or limit < 0}

    def calls(labels: tuple[str, ...], of: set[str], *roots: Node) -> list[Expression]:
        nodes = parts_read(*flow.dependencies(*roots, values_only=True), values_only=True)
        found = (x for x in nodes if isinstance(x, Call | Operation) and x.label in labels)
        return [each for each in found if flow.inputs(each, values_only=True) & of]

    names, terms = set(flow.parameters), [each.node for each in prior.factors]
    deciding = [each.statement for each in prior.factors]
    deciding += [each for each in flow.statements if each.keyword == "reject"]
    variates = [density.variate for each in prior.factors for density in each.densities]
    return bool(
        any(flow.inputs(*flow.conditions(each), values_only=True) & names for each in deciding)
        or calls(_SPLITTING, names, *terms)
        or calls(_FOLDING, signed, *variates, *calls(("log",), signed, *terms))
    )
