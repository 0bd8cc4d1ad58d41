"""Evidences that are wrong with a small error, which a second route must show."""

import shutil

import pytest

from benchmarks import known_evidence as known
from bfcheck.stan.engines.json_data import dump_data
from tests.helpers import DATA, ROOT

pytestmark = pytest.mark.slow
PAIR = ("h0.stan", "h1.stan")


def copy(project, name):
    shutil.copytree(DATA / "integral" / name, project.folder, dirs_exist_ok=True)


def integral(result):
    return {x["model"]: x["status"] for x in result["premises"] if x["name"] == "integral"}


def test_the_neck_of_a_funnel_is_measured(project):
    copy(project, "centred")
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, estimator="bridge")
    result = project.result("bf", "audit.yaml", "--data", "d.csv", "--assume", "integral", code=3)
    assert integral(result) == {"H0": "established", "H1": "violated"}
    null, effect = result["log_evidence"].values()
    assert effect["cross_check"]["estimate"] - null["estimate"] == pytest.approx(1.081, abs=0.05)
    assert "`tau`" in result["warnings"][0] and "non-centred" in result["remedies"][0]


def test_smc_in_a_funnel_is_not_confirmed(project):
    copy(project, "smc-funnel")
    found = integral(project.result("bf", "audit.yaml", "--data", "d.csv", code=3))
    assert found["H0"] == "established" and found["H1"] in ("unknown", "violated")


def test_chains_in_one_of_two_modes(project):
    copy(project, "evidence-one-mode")
    arguments = "evidence", "m.stan", "chain_1.csv", "chain_2.csv", "--data", "d.json"
    result = project.result(*arguments, code=3)
    assert integral(result) == {"m": "violated"} and "2 modes" in result["warnings"][0]
    assert result["log_evidence"]["cross_check"]["estimate"] == pytest.approx(-16.802, abs=0.02)


def test_chances_that_calibration_does_not_support(project):
    copy(project, "design-abc")
    result = project.result("design", "audit.yaml", code=3)
    assert set(integral(result).values()) == {"violated"}
    assert "reach the threshold" in result["warnings"][0]


def test_summaries_that_are_calibrated_but_too_few(project):
    audits = ROOT / "audits"
    result = project.result(
        "bf", audits / "counts_abc.yaml", "--data", audits / "data" / "counts.json", code=3
    )
    assert set(integral(result).values()) == {"violated"}


def test_vague_priors_are_named(project):
    copy(project, "vague-beta-binomial")
    result = project.result("bf", *PAIR, "--data", "data.json", code=3)
    assert integral(result)["h1"] == "unknown" and not result["remedies"]
    assert "`a` and `b` is so vague" in result["warnings"][0]


@pytest.mark.parametrize(("modes", "status"), [(None, "violated"), ("search", "established")])
def test_a_design_whose_fits_miss_a_mode(project, modes, status):
    head = "data { int N; vector[N] y; } parameters { real m; } model { m ~ normal(3, 2);"
    project.write("h0.stan", head + " y ~ normal(3 * m, 1); }")
    project.write("h1.stan", head.replace("3, 2", "0, 4") + " y ~ normal(square(m), 1); }")
    project.spec(
        models={"H0": "h0.stan", "H1": "h1.stan"},
        data={"N": 3, "y": [4.0, 5.0, 3.0]},
        estimator={"modes": modes} if modes else "bridge",
        sampler={} if modes else {"init": {"m": 2}},
    )
    result = project.result("design", "audit.yaml", "--simulations", 20, code=0 if modes else 3)
    assert integral(result) == {"H0": "established", "H1": status}


@pytest.mark.parametrize(
    ("estimator", "status"),
    [
        ("bridge", "established"),
        ({"cross_check": False}, "assumed"),
        ({"modes": "off"}, "established"),  # It is held against the standard.
    ],
)
def test_what_is_switched_off_is_assumed(project, estimator, status):
    case = known.CASES["200 coefficients" if estimator == "bridge" else "binomial"]()
    project.write("model.stan", case.program)
    project.write("data.json", dump_data(case.data))
    project.spec(models=dict.fromkeys("AB", "model.stan"), data="data.json", estimator=estimator)
    assert integral(project.result("bf", "audit.yaml")) == dict.fromkeys("AB", status)
