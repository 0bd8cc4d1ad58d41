"""What a simulator really draws, where it generates covariates or rejects data sets."""

import pytest

from tests.helpers import failed_checks

pytestmark = pytest.mark.slow
PROGRAM = """
data {{ int N; vector[N] x; vector[N] y; }}
parameters {{ real b; }}
model {{ target += normal_lpdf(b | 0, {}) + normal_lpdf(y | b * x, 1); }}
"""
HOOKS = """
import numpy as np
from scipy.stats import norm


def plain(b, rng):
    x = rng.normal(size=8)
    return x, rng.normal(b * x)


def rounded(b, rng):
    x, y = plain(b, rng)
    return x, y.round(1)


def in_order(b, rng):
    x, y = plain(b, rng)
    return x[y.argsort()], np.sort(y)


def staircase(b, rng):
    x, y = np.ones(8), np.zeros(8)
    for at in range(8):
        x[at] = np.tanh(y[at - 1]) + 0.5 if at else 1
        y[at] = rng.normal(b * x[at])
    return x, y


def stopping(b, rng):
    x, y = plain(b, rng)
    is_clear = np.abs(np.cumsum(x * y)) > 1.5 * np.sqrt(np.cumsum(x * x))
    count = max(3, np.append(is_clear, True).argmax())
    return x[:count], y[:count]


def homogeneous(b, rng):
    while True:
        x, y = plain(b, rng)
        if np.std(y - b * x) < 0.8:
            return x, y


def simulate(model, data, rng):
    scale = 1 if model == "H1" else 0.2
    b = rng.normal(0, scale)
    while model == "H1" and not data["least"] < abs(b) < data["most"]:
        b = rng.normal(0, scale)
    x, y = globals()[data["way"]](b, rng)
    density = norm.logpdf(b, 0, scale) + norm.logpdf(y, b * x).sum()
    return {"data": {"N": len(x), "x": x, "y": y}, "parameters": {"b": b}, "log_density": density}


def accept(data):
    return np.mean(data["y"]) > -0.1
"""
SURVIVAL = """
data {{ int N; vector[N] t; array[N] int event; }}
parameters {{ real b; }}
model {{
  target += normal_lpdf(b | 0, {});
  for (n in 1:N) {{
    if (event[n]) target += exponential_lpdf(t[n] | exp(b));
    else target += exponential_lccdf(t[n] | exp(b));
  }}
}}
"""
SURVIVAL_HOOK = """
import numpy as np
from scipy.stats import norm


def simulate(model, data, rng):
    scale = 1 if model == "H1" else 0.2
    b = FOLD(rng.normal(0, scale))
    time, end = rng.exponential(np.exp(-b), 12), rng.exponential(2, 12)
    t, event = np.minimum(time, end), (time < end) * 1
    density = norm.logpdf(b, 0, scale) + np.sum(event * b - np.exp(b) * t)
    return {"data": {"t": t, "event": event}, "parameters": {"b": b}, "log_density": density}
"""


def audit(project, way, least=0, most=99, observed=(), **keys):
    project.write("h0.stan", PROGRAM.format(0.2))
    project.write("h1.stan", PROGRAM.format(1))
    project.write("hooks.py", HOOKS)
    models = {"H0": "h0.stan", "H1": "h1.stan"}
    keys |= {"simulator": "hooks.py:simulate", "simulations": "auto"}
    project.spec(
        models=models, data={"way": way, "least": least, "most": most, **dict(observed)}, **keys
    )
    return project.run()


@pytest.mark.parametrize(
    ("way", "keys"), [("plain", {}), ("rounded", {}), ("plain", {"accept": "hooks.py:accept"})]
)
def test_a_correct_one_passes_early(project, way, keys):
    result = audit(project, way, **keys)
    assert result.verdict == "pass" and result.simulations.completed < 200
    assert [each.subject for each in result.checks if each.name == "draws"] == ["H0", "H1"]


@pytest.mark.parametrize("way", ["staircase", "stopping", "in_order"])
def test_covariates_that_follow_the_outcome_leave_it_to_calibration(project, way):
    result = audit(project, way)
    assert (result.verdict, result.bias_bound["H1"].method) == ("pass", "calibration")
    assert result.simulations.completed >= 200 and result.calibrated_range


@pytest.mark.parametrize("way", ["staircase", "stopping", "in_order"])
def test_their_parameters_still_follow_the_prior(project, way):
    assert ("draws", "H1") in failed_checks(audit(project, way, least=0.3))


@pytest.mark.parametrize(("fold", "verdict"), [("", "pass"), ("abs", "fail")])
def test_so_do_those_of_censored_outcomes(project, fold, verdict):
    for name, scale in (("h0", 0.2), ("h1", 1)):
        project.write(f"{name}.stan", SURVIVAL.format(scale))
    project.write("hooks.py", SURVIVAL_HOOK.replace("FOLD", fold))
    models = {"H0": "h0.stan", "H1": "h1.stan"}
    project.spec(models=models, data={"N": 12}, simulator="hooks.py:simulate", simulations="auto")
    result = project.run()
    assert result.verdict == verdict and "draws" in {each.name for each in result.checks}


def test_a_rule_on_the_residuals_fails(project):
    result = audit(project, "homogeneous")
    assert {("draws", "H0"), ("draws", "H1")} <= failed_checks(result)


def test_a_small_hole_at_no_effect_fails(project):
    result = audit(project, "plain", least=0.1)
    assert failed_checks(result) == {("draws", "H1")} and "`b` is never between" in result.causes[0]


def test_a_prior_that_is_cut_short_fails(project):
    result = audit(project, "plain", most=1.5)
    assert ("draws", "H1") in failed_checks(result) and "`b` is always between" in result.causes[0]


def test_a_small_cut_leaves_only_real_data_in_doubt(project):
    assert audit(project, "plain", most=2).verdict == "pass"
    result = audit(project, "plain", most=2, observed={"N": 2, "x": [1, 2], "y": [3, 7]})
    assert result.verdict == "inconclusive" and "`b` is always between" in result.summary[1]


def test_an_assumed_mass_gives_no_early_pass(project):
    assert audit(project, "plain", lint=False).simulations.completed >= 200
