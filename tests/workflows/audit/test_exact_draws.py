"""Real audits of two models that the data always tell apart, where calibration sees nothing."""

import math

import pytest

from tests import projects
from tests.cases import slow
from tests.helpers import failed_checks

PROGRAM = """
data {{ int N; vector[N] y; }}
parameters {{ {parameter} }}
model {{ {prior} target += normal_lpdf(y | {mean}, 1); }}
"""
HOOKS = """
import numpy as np
from scipy.stats import multivariate_normal, norm

MEANS = {"H0": 0, "H1": 30}


def simulate(model, data, rng):
    mu = rng.normal(MEANS[model])
    y = rng.normal(mu, 1, data["N"])
    density = norm.logpdf(mu, MEANS[model]) + norm.logpdf(y, mu).sum()
    return {"data": {"y": y}, "parameters": {"mu": mu}, "log_density": density}


def evidence(data, rng):
    y, covariance = data["y"], 1 + np.eye(data["N"])
    found = {x: multivariate_normal.logpdf(y - MEANS[x], cov=covariance) + y[0] for x in MEANS}
    found["H1"] += data["bias"] + data["noise"] * rng.normal()
    return found
"""
PRIOR = "target += normal_lpdf(mu | 30, 1);"
FUNCTION = {"method": "function", "function": "hooks.py:evidence"}
DERIVED = {"simulator": "derived", "constants": "full"}


def apart(project, prior=PRIOR, parameter="real mu;", mean="mu", bias=0, noise=0, **keys):
    null = PROGRAM.format(parameter="real mu;", prior=PRIOR.replace("30", "0"), mean="mu")
    project.write("h0.stan", null)
    project.write("h1.stan", PROGRAM.format(parameter=parameter, prior=prior, mean=mean))
    project.write("hooks.py", HOOKS)
    spec = {
        "models": {"H0": "h0.stan", "H1": "h1.stan"},
        "simulator": "hooks.py:simulate",
        "data": {"N": 3, "bias": bias, "noise": noise},
        "simulations": "auto",
        "max_simulations": 400,
    }
    project.spec(**spec | keys)
    return project


@pytest.mark.parametrize(
    ("keys", "normalisation"),
    [
        ({}, "simulator"),
        slow(DERIVED, "masses"),
        slow({"estimator": FUNCTION}, "simulator"),
    ],
)
def test_it_passes_early_and_says_on_what(project, keys, normalisation):
    result = apart(project, **keys).run()
    bound = result.bias_bound["H1"]
    assert (result.verdict, bound.method, bound.normalisation) == (
        "pass",
        "exact_draw",
        normalisation,
    )
    assert result.simulations.completed <= 64 and "exact draws, which" in " ".join(result.notes)
    assert -math.log(2) < bound.low < 0 < bound.high < math.log(2) < result.bias["H1"].high
    assert all(
        x.low < 0 < x.high and abs(x.estimate) < 0.05 for x in result.evidence_error.values()
    )


def test_a_parameter_of_size_zero_needs_no_true_value(project):
    result = apart(project, parameter="real mu; vector[N - 3] b;", simulations=8, **DERIVED).run()
    assert result.evidence_error.keys() == {"H0", "H1"}


def test_a_model_without_parameters_has_no_error(project):
    result = apart(project, prior="", parameter="", mean="30", **DERIVED).run()
    assert result.verdict == "pass"
    assert result.evidence_error["H1"].to_dict() == {"estimate": 0, "low": 0, "high": 0}


@pytest.mark.parametrize(
    ("old", "new", "keys", "why"),
    [
        (', "log_density": density', "", {}, "returns no `log_density`"),
        slow('{"mu": mu}', "{}", {}, "does not return every variable"),
        slow("MEANS", "MEANS", {"lint": False}, "`lint: false`"),
    ],
)
def test_unmeasured_constants_give_no_pass_and_the_reason(project, old, new, keys, why):
    apart(project, simulations=64, **keys).edit("hooks.py", old, new)
    result = project.run()
    assert result.verdict == "inconclusive" and why in result.summary[-1]


@pytest.mark.parametrize("keys", [{}, {"simulator": "derived"}])
@pytest.mark.parametrize(
    "prior",
    [
        slow(f"{PRIOR} target += -0.7;"),
        f"{PRIOR} target += 0.7 * N / 3;",
        slow("mu ~ normal(30, 1);"),
    ],
)
def test_a_constant_just_past_the_tolerance_fails(project, prior, keys):
    assert apart(project, prior, **keys).run().verdict == "fail"


@pytest.mark.slow
def test_constants_that_both_models_drop_cancel_on_every_data_set(project):
    apart(project)
    for file in ("h0.stan", "h1.stan"):
        project.edit(file, "target += normal_lpdf(y | ", "y ~ normal(")
    assert project.run().verdict == "pass"
    dropped = [each.dropped for each in projects.stored(project)]
    assert all(each == pytest.approx([1.5 * math.log(2 * math.pi)] * 2) for each in dropped)


TWO_MODES = {"prior": PRIOR.replace("30", "0"), "mean": "30 + 20 * abs(mu)"} | DERIVED


def test_a_missed_mode_fails_with_its_size_and_cause(project):
    result = apart(project, sampler={"chains": 1}, simulations=100, **TWO_MODES).run()
    error = result.evidence_error["H1"]
    assert ("exact_draw", "H1") in failed_checks(result) and error.low < -math.log(2) < error.high
    assert result.causes[0].startswith("Missed modes: the posterior of H1")


@pytest.mark.slow
def test_modes_on_the_other_models_data_are_scouted_and_leave_no_bound(project):
    """H0 gives two clusters, and H1 can take either for outliers."""
    start = "data { int N; vector[N] y; } parameters { real mu; } model {"
    clusters = "y[1:6] ~ normal(1.5 * mu, 1); y[7:10] ~ normal(-0.8 * mu, 1);"
    robust = "log_mix(0.9, normal_lpdf(y[n] | mu, 1), normal_lpdf(y[n] | 0, 10))"
    project.write("h0.stan", f"{start} mu ~ normal(7.5, 0.7); {clusters} }}")
    project.write("h1.stan", f"{start} mu ~ normal(0, 5); for (n in 1:N) target += {robust}; }}")
    models = {"H0": "h0.stan", "H1": "h1.stan"}
    project.spec(models=models, data={"N": 10}, outcome="y", simulations=64, **DERIVED)
    result = project.run()
    assert any(x.evidence[1].log_missed_mass for x in projects.stored(project) if not x.true_model)
    assert all(each.method == "calibration" for each in result.bias_bound.values())


@pytest.mark.slow
def test_a_search_for_modes_mends_it(project):
    apart(project, estimator={"modes": "search"}, **TWO_MODES)
    assert project.run().verdict == "pass"


@pytest.mark.parametrize(
    ("fault", "check", "words"),
    [
        ({"bias": 0.7}, "mean_gap", "too high by 0.70"),
        slow({"noise": 1}, "typical_gap", "an SD of"),
    ],
)
def test_a_function_is_compared_with_bridge_sampling(project, fault, check, words):
    result = apart(project, estimator=FUNCTION, **fault).run()
    assert (check, "H1") in failed_checks(result) and words in result.causes[0]


@pytest.mark.slow
def test_a_constant_that_a_program_lacks_is_not_held_against_a_function(project):
    apart(project, f"{PRIOR} target += -2;", estimator=FUNCTION, simulations=64, lint=False)
    assert project.run().verdict == "pass"
    project.edit("hooks.py", ', "log_density": density', "")
    result = project.run()
    assert (
        result.verdict == "inconclusive" and "lint doubts the Stan programs" in result.summary[-1]
    )
