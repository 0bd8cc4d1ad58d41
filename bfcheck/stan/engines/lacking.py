"""What the embedded engine cannot run, as far as that shows in a program's text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from bfcheck.base.errors import InputError
from bfcheck.stan.engines.messages import USE_CMDSTAN
from bfcheck.stan.language.calls import ADDING_TO_TARGET, is_inlined, nodes_run
from bfcheck.stan.language.expressions import Call, Node, Operation, variables_in, walk
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Statement, flatten

_STRUCTURES = (
    "cholesky_factor_corr", "cholesky_factor_cov", "corr_matrix", "cov_matrix", "ordered",
    "positive_ordered", "simplex", "stochastic_column", "stochastic_row", "sum_to_zero",
    "unit_vector",
)  # fmt: skip
MISSING = (
    "generalized_inverse", "hmm_hidden_state_prob", "hmm_marginal", "hypergeometric_2F1",
    "hypergeometric_3F2", "hypergeometric_pFq", "inv_inc_beta", "qr_Q", "qr_R", "svd_U", "svd_V",
    "wiener_lccdf_unnorm", "wiener_lcdf_unnorm", *(f"{each}_unconstrain" for each in _STRUCTURES),
)  # fmt: skip
OF_TUPLES_OR_COMPLEX_NUMBERS = (
    "arg", "complex_schur_decompose", "complex_schur_decompose_t", "complex_schur_decompose_u",
    "conj", "csr_extract", "eigendecompose", "eigendecompose_sym", "eigenvalues", "eigenvectors",
    "fft", "fft2", "generate_laplace_options", "get_imag", "get_real", "inv_fft", "inv_fft2",
    "norm", "polar", "proj", "qr", "qr_thin", "svd", "to_complex",
)  # fmt: skip
_LACKING = {*MISSING, *OF_TUPLES_OR_COMPLEX_NUMBERS}
_FITTED = ("transformed data", "transformed parameters", "model")


@lru_cache(maxsize=64)
def refuse_what_is_lacking(program: Program) -> None:
    """Raises `InputError` for a call that every fit needs, and that the engine cannot run."""
    syntax = program.syntax
    fitted = [each for block in _FITTED for each in syntax.statements(block)]
    for call in nodes_run(syntax, fitted, _always_built):
        if isinstance(call, Call) and call.label in _LACKING and not syntax.definitions(call):
            why = f"the embedded engine cannot run `{call.label}`"
            raise InputError(why, *program.place_at(call.start), USE_CMDSTAN)
    for call in nodes_run(syntax, fitted):
        if isinstance(call, Call) and call.label.endswith(ADDING_TO_TARGET):
            _refuse_lost_terms(program, call)


def _refuse_lost_terms(program: Program, call: Call) -> None:
    """Refuses a call if the engine may lose what it adds to the target."""
    syntax, why = program.syntax, f"the embedded engine cannot run `{call.label}`"
    if not syntax.definitions(call):
        if all(each.origin.endswith("data") for each in variables_in(call)):
            raise InputError(f"{why} of data alone", *program.place_at(call.start), USE_CMDSTAN)
    elif not is_inlined(syntax, call.label):
        raise InputError(
            f"{why}, since it adds to the target and calls itself or is overloaded",
            *program.place_at(call.start),
            f"Use a loop, or give each overload a name of its own. {USE_CMDSTAN}",
        )


def _always_built(statements: Sequence[Statement]) -> Iterator[Node]:
    """Leaves out what the data may switch off. The engine refuses that only if it is on."""

    def evaluated(node: Node) -> Sequence[Node]:
        is_choice = isinstance(node, Operation) and node.label in ("?", "&&", "||")
        return node.children[:1] if is_choice else node.children

    def is_switched(statement: Statement) -> bool:
        tests = (each.expression for each in statement.guards if each.kind in ("if", "else"))
        return not all(map(_reads_parameter, tests))

    return walk(*(each for each in flatten(statements) if not is_switched(each)), into=evaluated)


def _reads_parameter(condition: Node) -> bool:
    return any(each.origin.endswith("parameters") for each in variables_in(condition))
