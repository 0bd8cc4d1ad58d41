"""The embedded engine against CmdStan, with each form in a small program of its own."""

import math
import re

import numpy as np
import pytest
from scipy import stats

from bfcheck.base.errors import InputError
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.cmdstan_methods import run
from bfcheck.stan.engines.dropped_otherwise import WITH_ANY_DATA, WITH_ONLY_DATA, dropped_otherwise
from bfcheck.stan.engines.embedded import _bridgestan_model
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.stan.engines.toolchain import cmdstan_folder
from bfcheck.stan.factors.densities import is_built_in
from bfcheck.stan.rewrites.constants import with_all_constants
from tests.stan.engines.differential import distributions, known, reference
from tests.stan.engines.differential.catalogue import FORMS, GROUPS
from tests.stan.engines.differential.form import Form, slope
from tests.stan.engines.differential.manual import rows_under
from tests.stan.engines.differential.outcomes import program_of
from tests.stan.engines.differential.variables import variables_in

FAMILIES = {*distributions.UNIVARIATE, *distributions.OTHERS}
STORED = reference.stored()
# A quick run takes a third of the forms of most univariate families, and not the CDFs of
# `beta_neg_binomial`, whose series takes as long as all the other forms together.
SLOW = {
    text
    for at, text in enumerate(map(str, GROUPS["univariate"]))
    if (at % 3 and not re.search(r"\b(normal[(_]|wiener|discrete_range)", text))
    or re.search(r"beta_neg_binomial(_l?c?cdf|.* T\[)", text)
}


def agree(found, expected):
    """Compares densities, and slopes where there is a density."""
    (density, own_slope), (exact, exact_slope) = found, expected
    inside = np.isfinite(exact)
    return np.allclose(density, exact, rtol=1e-9, atol=1e-7) and np.allclose(
        own_slope[inside], exact_slope[inside], rtol=1e-5, atol=1e-5, equal_nan=True
    )


def radial_constant(form):
    """What Stan adds for the form's unit vectors: the log of ∫ r^(K − 1) exp(−r²/2) dr for each."""
    total = 0
    for each in form.declared:
        if each.coordinates and (found := re.search(r"unit_vector\[(\d)", each.type)):
            size = int(found[1])
            total += each.coordinates / size * (-0.5 - stats.chi.logpdf(1, size))
    return total


def outcome(form, program, expected):
    try:
        model = get_engine("embedded").bind(program, form.data, 1)
    except InputError as error:
        return error
    return agree((model.log_density(form.points), slope(model.gradient(form.points))), expected)


def compared(form):
    """Returns whether it agrees, or its refusal, as written and with all constants.

    The third value is whether bfcheck expects other constants than Stan's.
    """
    program, (written, full) = program_of(form.text), STORED[form.key]
    as_written, is_flagged = outcome(form, program, written), bool(dropped_otherwise(program))
    try:
        restored = with_all_constants(program)
    except InputError as error:
        return as_written, error, is_flagged
    if restored == program:
        assert agree(written, full)
        return as_written, as_written, is_flagged
    return as_written, outcome(form, restored, full - [[radial_constant(form)], [0]]), is_flagged


def matching(listed):
    matches = [{text for text in FORMS if re.search(pattern, text)} for pattern in listed.values()]
    assert all(matches)
    return set().union(*matches)


def test_there_are_enough_forms_and_each_has_a_stored_value():
    assert len(FORMS) >= 1400 and len(FORMS) - len(SLOW) >= 900
    assert sorted(form.key for form in FORMS.values()) == sorted(STORED)
    assert all(map(is_built_in, FAMILIES))
    # The first point is meant to be inside the support, or little would be compared.
    assert np.mean([np.isfinite(each[:, 0, 0]).all() for each in STORED.values()]) > 0.9


def test_the_engine_differs_from_cmdstan_only_as_listed():
    found = {text: compared(form) for text, form in FORMS.items() if text not in SLOW}
    written, full, is_flagged = ({text: found[text][at] for text in found} for at in range(3))
    refusals = {text: each for text, each in full.items() if isinstance(each, InputError)}
    assert refusals.keys() == matching(known.REFUSED)
    assert all(text in refusals for text in found if isinstance(written[text], InputError))
    for text, refusal in refusals.items():
        lines = FORMS[text].text.splitlines()
        assert refusal.file == "form.stan" and "{  }" not in lines[refusal.line - 1], text
        assert "engine: cmdstan" in refusal.fix or "Assign its result" in refusal.fix, text
    harmless = matching(known.HARMLESS)
    assert {text for text in found if full[text] is False} == harmless

    other_constants = {text for text in found if written[text] is False} - harmless
    flagged = set(filter(is_flagged.get, found))
    assert other_constants <= flagged
    assert set(known.OTHER_CONSTANTS.values()) <= other_constants
    for text in flagged - other_constants:
        assert family_of(text) in WITH_ANY_DATA, text
    by_family = [text for text in other_constants if not re.search(r"own|for \(z in", text)]
    with_parameters = {family_of(text) for text in by_family if has_parameter(text)}
    assert with_parameters == set(WITH_ANY_DATA)
    assert set(map(family_of, by_family)) - with_parameters == set(WITH_ONLY_DATA)


@pytest.mark.slow
def test_the_remaining_forms_all_agree():
    assert not [text for text in SLOW if compared(FORMS[text]) != (True, True, False)]


def family_of(text):
    return re.search(r"(?:~|\+=) (\w+?)(_lup[dm]f)?\(", text)[1]


def has_parameter(text):
    return any(each.coordinates for each in variables_in(text))


@pytest.mark.parametrize("title", known.CORRECTED)
def test_each_correction_is_still_needed(title):
    form = FORMS[known.CORRECTED[title]]
    uncorrected = _bridgestan_model(program_of(form.text), dump_data(form.data), 1)
    try:
        found = uncorrected.log_density(form.points[0])
    except RuntimeError:
        found = -math.inf
    assert found != pytest.approx(STORED[form.key][0, 0, 0], abs=1e-3)


def test_in_the_far_tail_of_the_normal_the_embedded_engine_is_right():
    form = Form("target += normal_lccdf(r1 | 0, 1);")
    tail = np.array([4.0, 7, 9, 20])
    found = (
        get_engine("embedded").bind(program_of(form.text), {}, 1).log_density(tail[:, np.newaxis])
    )
    assert found == pytest.approx(stats.norm.logsf(tail))


def test_the_manual_lists_every_known_difference():
    assert rows_under("Corrected").keys() == {*known.CORRECTED, *known.RUN_OTHERWISE}
    assert rows_under("Refused").keys() == {*known.REFUSED, *known.REFUSALS}
    assert rows_under("Harmless").keys() == {*known.HARMLESS, *known.OTHER_NUMBERS}
    constants = rows_under("Other constants")
    for title, families in (("Some data", WITH_ANY_DATA), ("Only data", WITH_ONLY_DATA)):
        assert set(re.findall(r"`(\w+)`", constants.pop(title))) == set(families)
    assert constants.keys() == known.OTHER_CONSTANTS.keys()


@pytest.mark.cmdstan
def test_every_distribution_of_stan_has_forms(tmp_path):
    stanc = cmdstan_folder() / "bin" / "stanc"
    listed = run([stanc, "--dump-stan-math-distributions"], tmp_path).stdout
    assert set(re.findall(r"^(\w+): lp[dm]f", listed, re.M)) == FAMILIES


@pytest.mark.slow
@pytest.mark.cmdstan
@pytest.mark.parametrize("group", GROUPS)
def test_the_stored_values_are_those_of_cmdstan(group):
    found = reference.computed(GROUPS[group])
    assert not [
        str(form)
        for form in GROUPS[group]
        if not all(map(agree, found[form.key], STORED[form.key]))
    ]
