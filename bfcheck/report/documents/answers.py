"""What the report of `bf` opens with: the question, each Bayes factor, and its meaning in words."""

import math
from collections.abc import Iterator

from bfcheck.base.text import counted, listed, quoted
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.lint import Measured
from bfcheck.records.premise import on_trust
from bfcheck.records.setting import TermTests
from bfcheck.records.wording import bayes_factor_text
from bfcheck.report.document import Status, Table
from bfcheck.report.documents.audit_tables import inclusion_sets
from bfcheck.report.numbers import with_error

_GRADES = {100: "extreme", 30: "very strong", 10: "strong", 3: "moderate"}
_SCALE = (
    "BF is the Bayes factor, and ± the Monte Carlo error of its natural log. Evidence counts as "
    "moderate from a factor of 3, strong from 10, very strong from 30 and extreme from 100."
)
_INCLUSION = {
    "all": "Each compares all sub-models that have the term with all that lack it.",
    "matched": "Each compares the sub-models that have the term, but no interaction that contains "
    "it, with the same models without it.",
}
_MARGINS = "A sub-model keeps every term that one of its interactions contains."


def tests_of(result: BayesFactorResult) -> TermTests:
    return result.setting.term_tests if result.setting else TermTests()


def stated_models(result: BayesFactorResult) -> list[str]:
    """Returns those beside the first that the user gave or stated, and no term stands for."""
    return tests_of(result).stated(result.log_bf)


def definition_of(name: str, result: BayesFactorResult) -> str:
    """Returns its hypothesis or formula, if it has one."""
    model = result.setting.models[name] if result.setting else None
    return quoted(text) if model and (text := model.hypothesis or model.formula) else ""


def title_of(result: BayesFactorResult) -> str:
    reference = definition_of(result.models[0], result) or result.models[0]
    others = [definition_of(name, result) or name for name in stated_models(result)]
    if result.setting and result.setting.has_hypotheses:
        tested = [*(["the terms"] if tests_of(result).meanings else []), *others]
        return f"Bayes factors for {listed(tested, 4)} in {reference}"
    return f"{listed(others, 4)} against {reference}"


def lead_of(result: BayesFactorResult) -> str:
    reference, stated = result.models[0], stated_models(result)
    figures = {f"{name} over {reference}": result.log_bf[name] for name in stated}
    figures |= {f"the term {name}": each for name, each in result.terms.items()}
    figures |= {f"the inclusion of {name}": each for name, each in result.inclusion.items()}
    shown = [f"{bayes_factor_text(each.estimate, 3)} for {name}" for name, each in figures.items()]
    caveat = ", but it cannot be trusted" if result.is_in_doubt else ""
    sentences = [*_questions(result), f"The Bayes factor is {listed(shown, 8)}{caveat}."]
    if len(figures) == 1 and stated and not result.is_in_doubt:
        sentences.append(_meaning(result.log_bf[stated[0]].estimate, stated[0], reference))
    elif not result.is_in_doubt:
        sides = [f"under that model as under {reference}"] if stated else []
        if len(figures) > len(stated):
            sides.append("with what is named as without it")
        subject = "Each" if len(figures) > 1 else "It"
        sentences.append(
            f"{subject} says how many times as likely the data are {', or '.join(sides)}."
        )
    return " ".join([*sentences, *on_trust(result.premises)])


def _questions(result: BayesFactorResult) -> Iterator[str]:
    def described(name: str) -> str:
        return f"{name} ({text})" if (text := definition_of(name, result)) else name

    if tests_of(result).meanings:
        yield f"Which terms of {definition_of(result.models[0], result)} do the data support?"
    if stated := stated_models(result):
        others = listed(list(map(described, stated)), 6)
        reference = described(result.models[0])
        if result.setting and result.setting.has_hypotheses:
            reference = f"{result.models[0]}, the model with no such restriction"
        yield f"Do the data favour {others} over {reference}?"


def _meaning(log_bf: float, model: str, reference: str) -> str:
    winner, loser = (model, reference) if log_bf >= 0 else (reference, model)
    times = bayes_factor_text(abs(log_bf), 3)
    grade = (
        f"{grade} evidence for {winner}" if (grade := _grade(log_bf)) else "too little to decide"
    )
    return (
        f"The data are {times} times as likely under {winner} as under {loser}, which is {grade}."
    )


def _grade(log_bf: float) -> str:
    return next((word for least, word in _GRADES.items() if abs(log_bf) >= math.log(least)), "")


def _cells(value: Measured, result: BayesFactorResult) -> list[str]:
    """Each row is marked if it is in doubt, since it may be copied without the verdict."""
    grade, side = _grade(value.estimate), "for" if value.estimate > 0 else "against"
    words = f"{grade} {side}" if grade else "undecided"
    verdict = Status("WARNING") if result.is_in_doubt else words
    return [with_error(value), bayes_factor_text(value.estimate), verdict]


def models_table(result: BayesFactorResult, names: list[str], title: str) -> Table:
    """The probabilities are left out unless the table holds all the models."""
    reference, is_whole = result.models[0], len(names) == len(result.log_bf)
    has_hypotheses = result.setting and result.setting.has_hypotheses
    rows = []
    for name in [reference, *names] if names else []:
        cells = _cells(result.log_bf[name], result) if name != reference else ["", "", ""]
        hypothesis = definition_of(name, result) if name != reference else "unrestricted"
        row = [name, hypothesis, *cells] if has_hypotheses else [name, *cells]
        rows.append([*row, f"{result.probability[name]:.4g}"] if is_whole else row)
    columns = ["model", *(["hypothesis"] if has_hypotheses else []), "log BF", "BF", "evidence"]
    numeric = {len(columns) - 3, len(columns) - 2, len(columns)}
    columns += ["probability"] if is_whole else []
    legend = f"{_SCALE} The probability is the model's, given the data." if is_whole else _SCALE
    return Table(f"{title} over {reference}", columns, rows, "", numeric, legend)


def answer_tables(result: BayesFactorResult) -> Iterator[Table]:
    tests = tests_of(result)
    yield models_table(result, stated_models(result), "Bayes factors")

    columns = ["term", "log BF", "BF", "evidence", "what it tests"]
    rows = [[x, *_cells(each, result), tests.meanings[x]] for x, each in result.terms.items()]
    caption = "Each is the full model over the same model without that term's coefficients."
    yield Table("Bayes factors of the terms", columns, rows, caption, {1, 2}, _SCALE)

    if tests.inclusion:
        rows = [[x, *_cells(y, result), _included(x, tests)] for x, y in result.inclusion.items()]
        caption = f"{_INCLUSION[tests.inclusion]} {_MARGINS}"
        yield Table("Inclusion Bayes factors", columns, rows, caption, {1, 2}, _SCALE)
        return
    sets, rows = result.setting.inclusion if result.setting else {}, []
    for name, value in result.inclusion.items():
        probability = sum(result.probability[model] for model in sets[name])
        rows.append([name, *_cells(value, result), f"{probability:.4g}"])
    caption = f"Each compares a set of models with all the others. {inclusion_sets(sets)}"
    columns = ["feature", *columns[1:4], "probability"]
    yield Table("Inclusion Bayes factors", columns, rows, caption, {1, 2, 4})


def _included(term: str, tests: TermTests) -> str:
    counts = [len(each[term]) for each in (tests.having, tests.against)]
    return f"{counted(counts[0], 'model')} with {quoted(term)} over {counts[1]} without"
