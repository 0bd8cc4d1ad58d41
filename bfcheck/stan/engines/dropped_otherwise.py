"""The statements from which the embedded engine drops other constants than Stan does.

No rewrite corrects these. The density with all constants is right for them all.
"""

from collections.abc import Sequence

from bfcheck.stan.factors.activity import Evaluation, evaluations
from bfcheck.stan.language.program import Place, Program
from bfcheck.stan.rewrites.embedded_constants import dropping_as_stan
from bfcheck.stan.rewrites.supplied import with_supplied_functions

WITH_ANY_DATA = (
    "inv_wishart", "inv_wishart_cholesky", "lkj_cov", "multi_gp", "multi_gp_cholesky",
    "multi_student_t", "multi_student_t_cholesky", "wishart", "wishart_cholesky",
)  # fmt: skip
"""The families that may keep constants if the variate or any argument is data."""
WITH_ONLY_DATA = (
    "dirichlet_multinomial", "lkj_corr", "lkj_corr_cholesky", "multinomial", "multinomial_logit",
    "wiener",
)  # fmt: skip
"""The families that keep constants if the variate and all the arguments are data."""


def first_constant_mismatch(programs: Sequence[Program]) -> Place | None:
    """Finds such a statement that is not in every model, so that its constants do not cancel."""
    statements = [dropped_otherwise(program) for program in programs]
    return next(
        (
            place
            for own in statements
            for key, place in own.items()
            if any(key not in other for other in statements)
        ),
        None,
    )


def dropped_otherwise(program: Program) -> dict[object, Place]:
    """Returns where they are, by a key that is the same across programs."""
    program = dropping_as_stan(with_supplied_functions(program))
    found = (each.density for each in evaluations(program.syntax) if _differs(each))
    return {each.key: program.place_at(each.node.start) for each in found}


def _differs(evaluation: Evaluation) -> bool:
    family, is_data = evaluation.density.family, evaluation.is_data
    if family in WITH_ANY_DATA:
        return any(is_data)
    if all(is_data):
        is_extended = family == "wiener" and len(evaluation.density.arguments) > 4
        return (family in WITH_ONLY_DATA and not is_extended) or not all(
            evaluation.is_declared_data
        )
    # In a symmetric family, the variate and the centre are only in the term that has all operands.
    harmless: tuple[int, ...] = ()
    known = evaluation.density.built_in
    if known and known.is_symmetric and known.location is not None:
        harmless = (0, 1 + known.location)
    return any(
        is_data[at] and not is_declared and at not in harmless
        for at, is_declared in enumerate(evaluation.is_declared_data)
    )
