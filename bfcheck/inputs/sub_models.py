"""The models that `--terms` and `--inclusion` compare: a brms fit without some of its terms."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed, quoted
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import Spec
from bfcheck.records.setting import TermTests
from bfcheck.stan.brms.columns import added_rank
from bfcheck.stan.brms.formula_terms import WholeTerm, what_it_tests, whole_terms

Dropped = frozenset[str]
_USE_HYPOTHESES = 'Test single parameters with `--hypothesis`, as in `--hypothesis "b = 0"`.'


def sub_models(
    full: Candidate, spec: Spec, is_free: Callable[[str], bool]
) -> tuple[dict[str, list[str]], TermTests]:
    """Returns the coefficients that are 0 in each model, by its name, and what is compared.

    A coefficient is not free if the fit gave it a constant.
    """
    terms = _terms_of(full, "--terms" if spec.terms else "--inclusion", is_free)
    _refuse_aliased(terms, full)
    kind = spec.inclusion if isinstance(spec.inclusion, str) else None
    nested = list(islice(_keeping_margins(terms), limits.MODELS + 1)) if kind else []
    if len(nested) > limits.MODELS:
        why = f"its terms make more sub-models than the limit of {limits.MODELS}"
        raise InputError(
            why, full.program.file, fix="Use `--terms`, which needs one for each term."
        )
    names = {Dropped(): full.name}
    for dropped in [*(Dropped([each]) for each in terms if spec.terms), *nested]:
        names.setdefault(dropped, _name(dropped, terms, by_dropped=spec.terms))
    having, against = {}, {}
    for name in terms if kind else ():
        sides = _sides(name, nested, is_matched=kind == "matched")
        having[name], against[name] = ([names[each] for each in side] for side in sides)
    assert full.program.brms
    tests = TermTests(
        meanings={name: what_it_tests(each, full.program.brms) for name, each in terms.items()},
        without={name: names[Dropped([name])] for name in terms if spec.terms},
        inclusion=kind,
        having=having,
        against=against,
    )
    zeros = {
        name: [x for term in terms if term in dropped for x in terms[term].elements]
        for dropped, name in names.items()
        if dropped
    }
    return zeros, tests


def untested_note(full: Candidate, terms: Collection[str]) -> list[str]:
    """Names what a formula has at the population level beside the terms that are tested."""
    info = full.program.brms
    assert info
    whole = whole_terms(info)
    tested = {x for each in whole.values() for x in each.elements}
    special = (x for x in info.terms if x.kind in ("b", "sds", "sdgp") and x.coef != "Intercept")
    notes = []
    if left := [quoted(each.label) for each in special if each.stan not in tested]:
        notes.append(f"Special terms stay in every model, and are not tested: {listed(left, 8)}.")
    partly = (x for x, y in whole.items() if added_rank(y.elements, full.data) < len(y.elements))
    if names := [quoted(name) for name in partly if name in terms]:
        notes.append(
            f"The data cannot tell all coefficients of {listed(names, 8)} from the others, as with "
            "an empty cell. Their estimates rest partly on the prior alone."
        )
    if fixed := [quoted(name) for name in whole if name not in terms]:
        notes.append(f"A constant is the prior of {listed(fixed, 8)}, so there is nothing to test.")
    return notes


def _terms_of(full: Candidate, option: str, is_free: Callable[[str], bool]) -> dict[str, WholeTerm]:
    info, file = full.program.brms, full.program.file
    if not (info and info.formula):
        why = f"`{option}` needs the formula of a saved brms fit"
        raise InputError(why, file, fix=_USE_HYPOTHESES)
    if not info.version:
        why = f"`{option}` needs more of this fit than an earlier `bfcheck init` kept"
        raise InputError(why, file, fix="Run `bfcheck init` on the fit again.")
    if any(each.is_rotated for each in info.terms):
        why = (
            'with `decomp = "QR"`, the priors are on mixtures of the terms, so none can be left out'
        )
        raise InputError(why, file, fix="Make the model again without `decomp`.")
    terms = whole_terms(info)
    if info.formula_terms is None or not all(each.elements for each in terms.values()):
        why = f"`{option}` could not find the coefficients of each term of `{info.formula}`"
        raise InputError(why, file, fix=_USE_HYPOTHESES)
    free = {name: list(filter(is_free, each.elements)) for name, each in terms.items()}
    terms = {name: each._replace(elements=free[name]) for name, each in terms.items() if free[name]}
    if not terms:
        why = f"`{info.formula}` has no ordinary population-level term for `{option}` to test"
        raise InputError(why, file, fix=_USE_HYPOTHESES)
    return terms


def _refuse_aliased(terms: Mapping[str, WholeTerm], full: Candidate) -> None:
    aliased = [quoted(x) for x, each in terms.items() if not added_rank(each.elements, full.data)]
    if aliased:
        why = (
            f"the data cannot tell {listed(aliased, 8)} from the other terms, so a Bayes factor "
            "would compare only priors"
        )
        fix = "Look for an empty cell or a repeated predictor, and leave one such term out."
        raise InputError(why, full.program.file, fix=fix)


def _keeping_margins(terms: Mapping[str, WholeTerm]) -> Iterator[Dropped]:
    """Yields each set of terms that can go while every interaction keeps those that it contains."""
    found = [Dropped()]
    yield found[0]
    for dropped in found:
        kept = {name: each for name, each in terms.items() if name not in dropped}
        for name, term in reversed(kept.items()):
            if (fewer := dropped | {name}) not in found and not any(
                map(term.is_within, kept.values())
            ):
                found.append(fewer)
                yield fewer


def _name(dropped: Dropped, terms: Mapping[str, WholeTerm], *, by_dropped: bool) -> str:
    if by_dropped and len(dropped) == 1:
        return f"without {min(dropped)}"
    kept = [each for each in terms if each not in dropped]
    return f"only {' + '.join(kept)}" if kept else "no terms"


def _sides(
    name: str, nested: list[Dropped], *, is_matched: bool
) -> tuple[list[Dropped], list[Dropped]]:
    """Matched models come in pairs that differ in this term alone."""
    having = [each for each in nested if name not in each]
    against = [each for each in nested if name in each]
    if is_matched:
        having = [each for each in having if each | {name} in against]
        against = [each | {name} for each in having]
    return having, against
