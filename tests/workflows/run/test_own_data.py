"""The user's own Bayes factor in `run` and `bf`: by their method, and as they report it."""

import json
import math

import pytest
from scipy import stats

from bfcheck import api
from bfcheck.estimators.fitting import FitJob
from tests import projects
from tests.helpers import failed_checks

Y = projects.OBSERVED
RIGHT = stats.norm.logpdf(sum(Y), 0, math.sqrt(20)) - stats.norm.logpdf(sum(Y), 0, 2)
EVIDENCE = """
import numpy as np


def evidence(data, rng):
    y = np.asarray(data["y"])
    exact = y.sum() ** 2 / (2 * (y.size + 1)) - np.log(y.size + 1) / 2
    is_own = y[0] == 0.9
    return {"H0": 0, "H1": exact + is_own * data["error"] + rng.normal(0, data["noise"])}
"""
SIMULATE = """
def simulate(model, data, rng):
    return {"data": {"y": rng.normal(rng.normal() * (model == "H1"), 1, 4)}}


"""
TRIALS = """
def simulate(model, data, rng):
    parameters = {"p": rng.random()} if model == "H1" else {}
    return {"data": {"y": rng.binomial(1, parameters.get("p", 0.5), 9)}, "parameters": parameters}
"""


def write(project, prior="mu ~ normal(0, 1);", parameters="real mu;", data=None, **keys):
    projects.mean_test(project, prior, parameters)
    keys = {"constants": "full", "simulations": 48, "data": {"N": 4, "y": Y} | (data or {})} | keys
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, **keys)


def with_function(project, error, noise, **keys):
    project.write("own.py", EVIDENCE)
    estimator = {"method": "function", "function": "own.py:evidence"}
    write(project, data={"error": error, "noise": noise}, estimator=estimator, **keys)


def test_bf_reuses_the_fits_of_run(project, monkeypatch):
    write(project)
    audited = project.run()
    assert audited.log_bf["H1"].estimate == pytest.approx(RIGHT, abs=0.01)
    monkeypatch.delattr(FitJob, "fit")
    assert project.bf().log_bf == audited.log_bf


@pytest.mark.slow
@pytest.mark.parametrize(("error", "noise", "code"), [(0, 0.2, 0), (0.4, 0, 1), (-0.7, 0.2, 1)])
def test_a_function_s_noise_is_told_from_a_real_difference(project, error, noise, code):
    with_function(project, error, noise, simulations="auto")
    project.result("run", "audit.yaml", code=code)
    project.result("bf", "audit.yaml", code=3 * code)


@pytest.mark.slow
def test_a_function_that_fails_on_these_data_does_not_pass(project):
    with_function(project, 0, 0)
    project.edit("own.py", 'is_own * data["error"]', "1 / (1 - int(is_own)) - 1")
    assert "ZeroDivisionError" in project.result("run", "audit.yaml", code=3)["summary"][1]


@pytest.mark.slow
def test_programs_in_doubt_confirm_no_function(project):
    with_function(project, 0, 0)
    project.edit("h1.stan", "mu ~ normal(0, 1);", "")
    assert "cannot confirm" in project.result("bf", "audit.yaml", code=3)["warnings"][0]
    assumed = project.result("bf", "audit.yaml", "--assume", "integral")["premises"]
    assert {each["status"] for each in assumed} == {"assumed"}


@pytest.mark.slow
def test_a_network_that_levels_off_fails_on_decisive_data(project):
    estimator = {"method": "abc", "simulations": 5000}
    write(project, data={"y": [3.1, 2.6, 3.5, 3.3]}, estimator=estimator)
    assert ("own_method", "H1") in failed_checks(project.run())
    assert "violated" in {each.status for each in project.bf().premises}


@pytest.mark.slow
def test_plain_bridge_sampling_that_misses_a_mode_on_these_data(project):
    keys = {"data": {"y": [8.7, 9.4, 9.1, 8.9]}, "sampler": {"init": {"mu": 3}, "chains": 1}}
    write(project, **keys)
    project.edit("h1.stan", "normal(mu, 1)", "normal(square(mu), 1)")
    project.edit("h1.stan", "mu ~ normal(0, 1)", "mu ~ normal(0, 0.8)")
    result = project.run(reported="1")
    gap = result.log_bf_audited["H1"].estimate - result.log_bf["H1"].estimate
    assert gap == pytest.approx(-math.log(2), abs=0.1) and ("own_method", "H1") in failed_checks(
        result
    )
    halved = f"{math.exp(result.log_bf_audited['H1'].estimate):.3g}"
    assert project.bf(overrides={"reported": halved}).reported["H1"].slips == ["missed_mode"]
    plain = project.bf(overrides={"estimator": {"modes": "off", "cross_check": False}})
    assert "plain bridge sampling" in plain.warnings[0]


def test_a_reported_value_that_lacks_a_measured_constant(project):
    write(project, parameters="real<lower=0> mu;")
    right = RIGHT + math.log(2) + stats.norm.logcdf(sum(Y) / math.sqrt(5))
    for value, slips in ((right, []), (right - math.log(2), ["missing_constant"])):
        found = project.bf(overrides={"reported": round(math.exp(value), 2)}).reported["H1"]
        assert (found.status, found.slips) == ("wrong" if slips else "right", slips)


def test_a_wrong_reported_value_casts_no_doubt_on_bf_s_own(project):
    write(project, reported={"H1": 7.5})
    done = project.command("bf", "audit.yaml")
    assert done.returncode == 3 and "is wrong" in done.stdout and "be trusted" not in done.stdout
    assert (
        project.command("bf", "audit.yaml", "--reported", f"{math.exp(RIGHT):.2f}").returncode == 0
    )


@pytest.mark.slow
def test_without_programs_a_reported_value_may_be_the_right_one(project):
    with_function(project, 1, 0, simulator="own.py:simulate")
    project.edit("own.py", "def evidence", SIMULATE + "def evidence")
    for value, status in ((RIGHT, "unknown"), (RIGHT + 1, "right")):
        overrides = {"reported": f"{math.exp(value):.3g}", "models": {"H0": {}, "H1": {}}}
        assert project.bf(overrides=overrides).reported["H1"].status == status


@pytest.mark.slow
def test_counts_at_ceiling_are_no_placeholder(project):
    declared = "data { int N; array[N] int y; }"
    project.write("h0.stan", declared + "model { target += bernoulli_lpmf(y | 0.5); }")
    project.write(
        "h1.stan",
        declared + "parameters { real<lower=0, upper=1> p; } model { y ~ bernoulli(p); }",
    )
    project.write("own.py", TRIALS)
    data, models = {"N": 9, "y": [1] * 9}, {"H0": "h0.stan", "H1": "h1.stan"}
    project.spec(models=models, data=data, simulator="own.py:simulate", simulations="auto")
    assert any("placeholder" in each for each in project.result("run", "audit.yaml")["notes"])
    project.write("d.json", json.dumps(data))
    found = project.result("run", "audit.yaml", "--data", "d.json")
    assert found["log_bf"]["H1"]["estimate"] == pytest.approx(math.log(2**9 / 10), abs=0.03)


def test_a_reported_value_needs_the_outcome(project):
    projects.cheap(project)
    assert "--data" in project.refusal("run", "audit.yaml", "--reported", 3)


@pytest.mark.slow
@pytest.mark.processes
def test_the_python_api_takes_a_reported_value(project):
    write(project)
    path, out = project.folder / "audit.yaml", project.folder / "run"
    assert api.bayes_factor(path, reported=math.exp(RIGHT)).reported["H1"].status == "right"
    assert api.run_audit(path, reported={"H1": 1 / 30}, out=out).verdict == "fail"
