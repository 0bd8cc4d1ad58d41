"""The embedded engine and the tracer against CmdStan, on functions and control flow."""

import re
from collections import Counter
from functools import cache, partial
from itertools import chain

import numpy as np
import pytest
from scipy.linalg import expm

from bfcheck.base.errors import InputError
from bfcheck.stan.engines import embedded, get_engine
from bfcheck.stan.engines.cmdstan_methods import run
from bfcheck.stan.engines.lacking import MISSING, OF_TUPLES_OR_COMPLEX_NUMBERS
from bfcheck.stan.engines.toolchain import cmdstan_folder
from bfcheck.stan.rewrites.supplied import calls_to_supply, supplied_names
from tests.stan.engines.differential import calculated, known, outcomes
from tests.stan.engines.differential.calculation import value_of
from tests.stan.engines.differential.catalogue import KINDS
from tests.stan.engines.differential.manual import names_in, numbers_in, rows_under, section
from tests.stan.engines.differential.outcomes import SETTINGS, agrees, by_engine, program_of

ALL = {str(each): each for each in chain(*KINDS.values())}
COUNTS = rows_under("What is compared")
PLACES = {
    "parameters": "`model`, of parameters",
    "data": "`model`, of data",
    "first a parameter": "`model`, of parameters and data in turn",
    "first data": "`model`, of data and parameters in turn",
    "transformed data": "`transformed data`",
    "transformed parameters": "`transformed parameters`",
    "function": "Your own function",
    "branch": "Under a condition on a parameter",
    "while": "A `while` loop",
    "long loop": "A long `for` loop",
    "generated": "`generated quantities`",
    "random branch": "Under a random condition, of data",
}


def called(calculation):
    return set(re.findall(r"\b(\w+)\(", calculation.statements))


CALLED = set().union(*map(called, KINDS["Calls"])) - {"weighed"}


def applying(setting):
    return [each for each in ALL.values() if outcomes.applies(each, setting)]


@cache
def disagreements(setting):
    return outcomes.disagreements(applying(setting), partial(by_engine, setting=setting))


def titles(patterns, text):
    return [title for title, pattern in patterns.items() if re.search(pattern, text)]


def counted(compared, found):
    """Returns how many are compared, agree, are refused, and give another number harmlessly."""
    numbers = [text for text, each in found.items() if not isinstance(each, Exception)]
    return [len(compared), len(compared) - len(found), len(found) - len(numbers), len(numbers)]


def test_each_calculation_has_a_stored_value():
    stored = outcomes.stored()
    assert sorted(each.key for each in ALL.values()) == sorted(stored)
    assert np.isfinite(list(stored.values())).mean() > 0.95
    assert f"{len(CALLED)} of Stan's functions" in section("What is compared")


def check_that_all_are_listed(found):
    refusals = {text: each for text, each in found.items() if isinstance(each, InputError)}
    unlisted = {
        text: refusal.headline
        for text, refusal in refusals.items()
        if not any(re.search(pattern, refusal.headline) for pattern, *_ in known.REFUSALS.values())
        and not called(ALL[text]) & names_in(refusal.headline) & set(MISSING)
    }
    assert not unlisted
    numbers = [text for text, each in found.items() if not isinstance(each, Exception)]
    assert not [text for text in numbers if not titles(known.OTHER_NUMBERS, text)]


def test_a_fifth_of_the_calculations_differ_only_as_listed():
    outcome = partial(by_engine, setting="parameters")
    check_that_all_are_listed(outcomes.disagreements(list(ALL.values())[::5], outcome))


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS)
def test_the_engine_differs_from_cmdstan_only_as_listed(setting):
    check_that_all_are_listed(found := disagreements(setting))
    assert counted(applying(setting), found) == numbers_in(COUNTS[PLACES[setting]])


@pytest.mark.parametrize(
    "row",
    [
        "bfcheck's tracer, of known values",
        pytest.param("bfcheck's tracer, of simulated values", marks=pytest.mark.slow),
    ],
)
def test_the_tracer_gives_cmdstans_value_or_none(row):
    def traced(calculation):
        return outcomes.by_tracer(calculation, calculation.reals if "simulated" in row else ())

    found = outcomes.disagreements(list(ALL.values()), traced)
    check_that_all_are_listed(found)
    assert counted(ALL, found) == numbers_in(COUNTS[row])


@pytest.mark.slow
def test_the_manual_counts_the_rewrites():
    def treatment(calculation):
        if (found := disagreements("parameters").get(str(calculation))) is not None:
            return "refused" if isinstance(found, InputError) else "harmless"
        program = program_of(calculation.text("model", calculation.reals))
        if calls_to_supply(program.syntax):
            return "supplied"
        return "as written" if embedded._corrected(program) == program else "rewritten"

    columns, found = ("as written", "rewritten", "supplied", "refused", "harmless"), {}
    for kind, own in KINDS.items():
        counts = Counter(map(treatment, own))
        found[kind] = [len(own), *(counts[each] for each in columns)]
    assert found == {kind: numbers_in(COUNTS[kind]) for kind in KINDS}


@pytest.mark.slow
def test_the_gradients_are_those_of_the_densities():
    agreeing = [x for x in applying("parameters") if str(x) not in disagreements("parameters")]
    finite = [each for each in agreeing if np.isfinite(outcomes.stored()[each.key])]
    # Differences say nothing at a tie, a jump or an edge, or of a solver's rounding.
    rough = re.compile(r"0 ?\* ?p\d|\(w1, w1\)|p1/0|fmod\(w1, w2z|gamma_q\(50|dae_tol")
    smooth = [each for each in finite if not rough.search(each.statements)]
    sums = map(outcomes.added_up, outcomes.batches(smooth))
    assert not [str(each) for each in sums if not outcomes.has_right_slope(each)]


def without_corrections(monkeypatch):
    monkeypatch.setattr(embedded, "_corrected", lambda program: program)
    monkeypatch.setattr(embedded, "returning_from_loops", lambda program: program)
    monkeypatch.setattr(embedded, "generates_from_stale_values", lambda _: False)


@pytest.mark.parametrize("title", known.RUN_OTHERWISE)
def test_each_correction_is_still_needed(title, monkeypatch):
    statements, functions, setting = known.RUN_OTHERWISE[title]
    example = next(
        x for x in ALL.values() if statements in x.statements and functions in x.functions
    )
    assert agrees(by_engine(example, setting), [example])
    without_corrections(monkeypatch)
    assert not agrees(by_engine(example, setting), [example])


def test_the_supplied_functions_are_listed_and_still_needed(monkeypatch):
    assert names_in(section("Supplied")) == supplied_names()
    without_corrections(monkeypatch)
    for name in supplied_names():
        calls = [each for each in KINDS["Calls"] if name in called(each)]
        settings = ("parameters", "transformed data")
        assert not all(agrees(by_engine(x, at), [x]) for at in settings for x in calls), name


def test_the_missing_functions_are_listed_and_still_missing(monkeypatch):
    rows = rows_under("Missing")
    assert names_in(rows["Of reals"]) == set(MISSING)
    assert names_in(rows["Of tuples or complex numbers"]) == set(OF_TUPLES_OR_COMPLEX_NUMBERS)
    calls = [each for each in KINDS["Calls"] if called(each) & set(MISSING)]
    for each in calls:
        with pytest.raises(InputError) as refusal:
            get_engine("embedded").check(program_of(each.text("model", each.reals)))
        assert names_in(refusal.value.headline) & called(each) and refusal.value.line == 4
    monkeypatch.setattr(embedded, "refuse_what_is_lacking", lambda _: None)
    assert all(isinstance(by_engine(each, "parameters"), InputError) for each in calls)


@pytest.mark.parametrize("title", known.REFUSALS)
def test_each_listed_refusal_occurs(title):
    pattern, statements, setting = known.REFUSALS[title]
    example = next(each for each in ALL.values() if statements in each.statements)
    assert re.search(pattern, by_engine(example, setting).headline)


def test_with_a_negative_scale_the_matrix_exponential_is_right():
    calculation = value_of("scale_matrix_exp_multiply(l1, r2m, w3t)[1, 2]")
    scale, matrix, factor = calculation.values.values()
    expected = (expm(scale * matrix) @ factor)[0, 1]
    assert by_engine(calculation, "parameters") == pytest.approx(expected)


def drawn(functions, statements):
    program = program_of(f"functions {{ {functions} }} generated quantities {{ {statements} }}")
    return get_engine("embedded").bind(program, {}, 1).generate(400)["y"]


@pytest.mark.parametrize("call", ["gap(1 + normal_rng(0, 1))", "outer_rng()"])
def test_a_random_argument_is_drawn_once(call):
    functions = (
        "real gap(real x) { real s = 0; for (i in 1:2) s += (2 * i - 3) * x; return s; } "
        "real outer_rng() { return gap(1 + normal_rng(0, 1)); }"
    )
    assert not drawn(functions, f"real y = {call};").any()


def test_a_random_loop_may_start_from_a_constant():
    counts = drawn(
        "", "int y = 0; { real z = 0; while (z < 1) { z += uniform_rng(0, 1); y += 1; } }"
    )
    assert counts.mean() == pytest.approx(np.e, abs=0.2)


@pytest.mark.parametrize(
    ("declaration", "rest"),
    [
        ("real inner_lp(real x);", ""),
        ("", "if (x > 9) { " * 30 + "target += x; " * 700 + "} " * 30),
    ],
    ids=["declared first", "large program"],
)
def test_an_lp_function_keeps_its_term(declaration, rest):
    program = program_of(
        f"functions {{ {declaration} real inner_lp(real x) {{ target += x; return 0; }} "
        "real outer_lp(real x) { if (x > 0) return inner_lp(x); return 0; } } "
        f"parameters {{ real x; }} model {{ target += outer_lp(x); {rest} }}"
    )
    assert get_engine("embedded").bind(program, {}, 1).log_density(np.array([[0.3]])) == [0.3]


@pytest.mark.parametrize(
    "statements",
    [
        "real z = 2; if (x > 0) { z += 1; target += own(z); }",
        "real z = 0; for (i in 1:2) { z += 1; target += own(z); if (x < 0) break; }",
        "vector[1] z = [2]'; if (x > 0) { z[1] += 1; target += norm1(z); }",
    ],
)
def test_a_function_in_a_branch_is_passed_the_present_value(statements):
    program = program_of(
        "functions { real own(int n) { return n; } real own(real x) { return x; } } "
        f"parameters {{ real x; }} model {{ {statements} }}"
    )
    assert get_engine("embedded").bind(program, {}, 1).log_density(np.array([[0.3]])) == [3]


def test_generated_quantities_are_not_dropped_in_silence():
    block = 'real y = 0; if (uniform_rng(0, 1) < 2) { y = 1; reject("no"); }'
    with pytest.raises(InputError, match="fails wherever"):
        drawn("", block)


@pytest.mark.cmdstan
def test_every_function_of_stan_is_called_or_refused(tmp_path):
    listed = run([cmdstan_folder() / "bin" / "stanc", "--dump-stan-math-signatures"], tmp_path)
    names = set(re.findall(r"^(\w+)\(", listed.stdout, re.M))
    others = {each for each in names if not re.search(r"_(lp[dm]f|lc?cdf|cdf|rng)$", each)}
    assert others <= {*CALLED, *MISSING, *OF_TUPLES_OR_COMPLEX_NUMBERS}


@pytest.mark.slow
@pytest.mark.cmdstan
def test_a_sample_of_the_stored_values_are_those_of_cmdstan():
    sample = list(ALL.values())[::100]
    found = calculated.computed(sample)
    assert not [str(each) for each in sample if not agrees(found[each.key], [each])]
