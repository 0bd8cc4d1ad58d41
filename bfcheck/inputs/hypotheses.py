"""Adds the models that hypotheses, `--terms` and `--inclusion` make of the one that was given.

The modules that write their programs load SciPy, so they are imported only when they are needed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed, quoted
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import Spec
from bfcheck.inputs.sub_models import sub_models, untested_note
from bfcheck.models.hypothesis import Effect, Hypothesis, Unbuildable
from bfcheck.records.setting import TermTests
from bfcheck.stan.language.program import Program

if TYPE_CHECKING:
    from bfcheck.models.hypotheses.names import Names

_SHOWN = 100


class Made(NamedTuple):
    models: list[Candidate]
    """The given one first. They are equally probable, unless it has a probability of its own."""
    term_tests: TermTests
    notes: list[str]


def with_hypotheses(given: Candidate, spec: Spec, varied: Data, observed: Data) -> Made:
    """`varied` stand in for data that the command will set later."""
    given.program.check()
    names = _names(given, data := given.program.unwrapped(varied | given.data | observed))
    zeros, tests = dict[str, list[str]](), TermTests()
    if spec.tests_terms:
        zeros, tests = sub_models(given, spec, lambda element: not names.is_constant(element))
    stated = [*_of_sub_models(zeros, names), *_typed(spec.hypothesis, names)]
    taken = [given.name]
    for name, _ in stated:
        if name in taken:
            why = f"two models have the name {quoted(name)}"
            raise InputError(why, fix="Give each hypothesis its own, as in `up: b > 0`.")
        taken.append(name)
    if len(taken) > limits.MODELS:
        raise InputError(f"there are more models than the limit of {limits.MODELS}")
    own = spec.models[given.name].prior or 1 / len(taken)
    others = replace(given, prior=(1 - own) / len(stated))
    made = [_built(replace(others, name=x, hypothesis=each), names, data) for x, each in stated]
    notes = untested_note(given, tests.meanings) if zeros else []
    return Made([replace(given, prior=own), *made], tests, notes)


def rebuilt(model: Candidate, given: Candidate) -> Candidate:
    """Returns a hypothesis's model as it follows from another form of the given one."""
    return _built(model.given(given.data), _names(given, given.data), given.data)


def _names(given: Candidate, data: Data) -> "Names":
    from bfcheck.models.hypotheses.names import Names

    factorisation = given.program.factorisation
    flow = factorisation.flow
    declared = (x for each in flow.parameters.values() for x in each.type_expressions)
    needed = flow.inputs(*declared, *(each.node for each in factorisation.prior_factors))
    if missing := sorted(needed & flow.data.keys() - data.keys()):
        why = f"a hypothesis needs the prior, and that needs {listed(list(map(quoted, missing)))}"
        raise InputError(why, given.program.file, fix="Give it in the data.")
    with _refusing("a hypothesis", given.program.source):
        return Names(given.program, data)


def _of_sub_models(zeros: dict[str, list[str]], names: "Names") -> Iterator[tuple[str, Hypothesis]]:
    for name, elements in zeros.items():
        with _refusing(f"the model {quoted(name)}", names.model.source):
            effects = [Effect(names.model.label(x), names.form(x), (0,)) for x in elements]
        text = " & ".join(f"{each.label} = 0" for each in effects)
        yield name, Hypothesis(text, tuple(each.form for each in effects), effects=tuple(effects))


def _typed(texts: Sequence[str], names: "Names") -> Iterator[tuple[str, Hypothesis]]:
    from bfcheck.models.hypotheses.parsing import name_and_text, parsed

    for number, given in enumerate(texts, 1):
        name, text = name_and_text(given, names)
        with _refusing(f"the hypothesis {quoted(text[:_SHOWN])}", names.model.source):
            hypothesis = parsed(text, names)
        yield name or f"H{number}", hypothesis


def _built(model: Candidate, names: "Names", data: Data) -> Candidate:
    from bfcheck.models.hypotheses.restricting import restricted

    assert model.hypothesis
    subject = f"the hypothesis {quoted(model.hypothesis.text[:_SHOWN])}"
    with _refusing(subject, names.model.source):
        program, error = restricted(names, data, model.hypothesis)
    return replace(model, stan=program, constant_error=error)


@contextmanager
def _refusing(subject: str, program: Program) -> Iterator[None]:
    try:
        yield
    except Unbuildable as refusal:
        file, line = (program.file, None) if refusal.at is None else program.place_at(refusal.at)
        why = f"{subject} cannot be built: {refusal.why}"
        raise InputError(why, file, line, refusal.fix) from None
