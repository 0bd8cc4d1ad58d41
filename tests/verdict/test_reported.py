"""A Bayes factor that the user already has, and the slips that are named."""

import json
import math

import pytest

from benchmarks.reported import PAIRS, share_judged, standard_for
from bfcheck.base.errors import InputError
from bfcheck.inputs.reported import as_texts, reported_values
from bfcheck.records.evidence import Modes
from bfcheck.records.lint import Measured
from bfcheck.verdict.own_data.reported import judge_reported
from bfcheck.verdict.own_data.standard import Standard
from tests.cases import slow_except
from tests.helpers import DATA

MODELS = ["H0", "H1"]


def judged(text, right, mcse=0.01, **known):
    standard = Standard(MODELS, {"H1": Measured(estimate=right, mcse=mcse)}, **known)
    return judge_reported(reported_values([text], MODELS)["H1"], "H1", standard, math.log(2))


@pytest.mark.parametrize(
    ("text", "right"),
    [("4.81", 4.81), ("5", 4.4), ("1", 1.45), ("0.01", 0.014), ("1/3", 0.3), ("H1 = 2.3E5", 2.2e5)],
)
def test_rounding_is_allowed_for(text, right):
    assert judged(text, math.log(right)).status == "right"


def test_a_number_past_a_float():
    right = math.log(5.59) + 371 * math.log(10)
    assert [judged(x, right).status for x in ("5.6e371", "1.1e372")] == ["right", "wrong"]


@pytest.mark.parametrize(
    ("text", "right", "known", "slips"),
    [
        ("123", 9.83, {"dropped": {"H1": 2.528}}, ["dropped_constants"]),
        ("6", 12, {"missing": {"H1": -0.693}}, ["missing_constant"]),
        ("3.6", 12, {"modes": {"H1": Modes(shares=[0.7, 0.3])}}, ["missed_mode"]),
        ("24", 12, {"modes": {"H0": Modes(shares=[0.5, 0.5])}}, ["missed_mode"]),
        ("0.083", 12, {}, ["inverse"]),
        ("2.48", 12, {}, ["log"]),
        ("1.08", 12, {}, ["log"]),
        ("−2.48", 1 / 12, {}, ["log"]),
        ("-2.48", 12, {}, ["inverse", "log"]),
        ("4.81", 9.83, {"dropped": {"H1": 2.528}}, ["dropped_constants", "log"]),
        ("1", 0.5, {}, ["rounding"]),
        ("50", 12, {}, []),
        ("2.5", 0.572, {"dropped": {"H1": -0.693}}, []),
        ("0.1", 0.25, {"dropped": {"H1": 0.92}}, []),
    ],
)
def test_the_slip_is_named(text, right, known, slips):
    found = judged(text, math.log(right), **known)
    assert (found.status, found.slips) == ("wrong", slips)


def test_nothing_is_confirmed_by_a_rough_or_doubtful_value():
    assert judged("2", 0.7, mcse=0.3).status == judged("2", 0.7, doubts=["why"]).status == "unknown"


@pytest.mark.parametrize(
    ("given", "models", "message"),
    [
        ("4,81", MODELS, "point as its decimal sign"),
        ("<0.001", MODELS, "not a number"),
        ("nan", MODELS, "not a number"),
        ("1e999999999", MODELS, "not a number"),
        ("0.000", MODELS, "more digits"),
        ({"H0": 2}, MODELS, "can name `H1`"),
        ({"h1": 2}, MODELS, "Did you mean `H1`"),
        ([2, 3], MODELS, "two Bayes factors"),
        (2, [*MODELS, "H2"], "H1=2"),
    ],
)
def test_what_cannot_be_read_is_refused(given, models, message):
    with pytest.raises(InputError, match=message):
        reported_values(as_texts(given), models)


@pytest.mark.parametrize("pair", slow_except(["t-test"], PAIRS))
def test_real_runs_of_bridgesampling(pool, pair):
    by_r = json.loads((DATA / "verdict" / "bridgesampling.json").read_text())[pair]
    standard = standard_for(pair, pool)
    assert share_judged("right", by_r, 1, standard) >= 0.99
    assert (
        share_judged("wrong", by_r, 2, standard) == share_judged("wrong", by_r, 0.5, standard) == 1
    )
