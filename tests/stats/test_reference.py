"""Against R's SBC package; see tests/data/README.md."""

import json

import numpy as np
import pytest

from bfcheck.inputs.schema import Gate
from bfcheck.stats.uniformity import ecdf_counts, gamma_limit, gamma_statistic
from bfcheck.workflows.check import check_table
from tests.helpers import DATA

EXPECTED = json.loads((DATA / "checks" / "expected.json").read_text())


def resampled(p_value):
    return pytest.approx(p_value, abs=4 * np.sqrt(p_value * (1 - p_value) / 8000) + 2e-4)


@pytest.mark.parametrize("table", ["calibrated", "biased", "overconfident", "ties"])
def test_statistics_of_each_table(table):
    result = check_table(DATA / "checks" / f"{table}.csv", Gate(alpha=0.05))
    checks, expected = {check.name: check for check in result.checks}, EXPECTED[table]
    for name in ("miscalibration", "brier"):
        assert checks[name].statistic == pytest.approx(expected[name]["statistic"], abs=1e-8)
        assert checks[name].p_value == resampled(expected[name]["p_value"])
        assert checks[name].limit_95 == pytest.approx(expected[name]["limit_95"], rel=0.03)
    t, gaffke = checks["dap_t"], checks["dap_gaffke"]
    found = [t.interval.estimate, t.statistic, t.p_value, t.interval.low, t.interval.high]
    mean, statistic, p_value, interval = expected["dap_t"].values()
    assert found == pytest.approx([mean, statistic, p_value, *interval], abs=1e-8)
    assert gaffke.p_value == resampled(expected["dap_gaffke"]["p_value"])
    assert [gaffke.interval.low, gaffke.interval.high] == pytest.approx(
        expected["dap_gaffke"]["interval_95"], abs=1e-3
    )


@pytest.mark.parametrize(
    ("table", "verdict"),
    [("calibrated", "pass"), ("ties", "pass"), ("biased", "fail"), ("overconfident", "fail")],
)
def test_verdict_of_each_table(table, verdict):
    assert check_table(DATA / "checks" / f"{table}.csv", Gate()).verdict == verdict


def test_gamma_and_its_limit():
    ranks = np.loadtxt(DATA / "checks" / "ranks.csv", delimiter=",", skiprows=1)
    found = [
        np.log(gamma_statistic(ecdf_counts((each + 0.5) / 100), len(each))) for each in ranks.T
    ]
    assert found == pytest.approx(list(EXPECTED["ranks"]["log_gamma"].values()), abs=1e-8)
    assert gamma_limit(0.05, len(ranks)) == pytest.approx(
        EXPECTED["ranks"]["gamma_limit_95"], rel=0.03
    )
