"""Whole audits whose right verdict is known."""

import sys

import numpy as np
import pytest
from scipy import stats

from bfcheck.base.errors import InputError
from bfcheck.simulate.joining import join
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.session import Session
from bfcheck.stan.factors.factorisation import Factorisation
from tests import projects
from tests.cases import slow
from tests.helpers import failed_checks


@pytest.mark.slow
def test_rejection_that_strongly_favours_one_model(project):
    projects.cheap(
        project,
        "def accept(data): return data['y'] > 1.3",
        accept="hooks.py:accept",
        simulations=5000,
    )
    result = project.run()
    rates = stats.norm.sf([1.3, 0.3])
    assert result.verdict == "pass"
    assert next(each.expected for each in result.checks if each.name == "dap_t") == pytest.approx(
        rates[1] / rates.sum(), abs=0.01
    )
    assert -0.1 < result.bias["H1"].low < result.bias["H1"].high < 0.1


@pytest.mark.parametrize("bias", [0, slow(0.5)])
def test_three_models_with_unequal_priors(project, bias):
    hooks = """
    MEANS = {"A": 0, "B": 1, "C": -1}

    def simulate(model, data, rng):
        return {"data": {"y": rng.normal(MEANS[model])}}

    def evidence(data, rng):
        exact = {name: -(data["y"] - mean) ** 2 / 2 for name, mean in MEANS.items()}
        return exact | {"C": exact["C"] + data["bias"]}
    """
    projects.cheap(
        project,
        hooks,
        bias,
        models={"A": {"prior": 0.2}, "B": {"prior": 0.3}, "C": {"prior": 0.5}},
        simulations=1000,
    )
    result = project.run()
    assert result.verdict == ("fail" if bias else "pass")
    assert {subject for name, subject in failed_checks(result) if name == "bias"} == (
        {"C"} if bias else set()
    )


@pytest.mark.parametrize(("constants", "verdict"), [("dropped", "fail"), slow("full", "pass")])
def test_constants_that_tilde_drops(project, constants, verdict):
    projects.normal(project, constants=constants, lint=False)
    for file, scale in (("h0.stan", 0.2), ("h1.stan", 1)):
        project.edit(file, f"target += normal_lpdf(mu | 0, {scale})", f"mu ~ normal(0, {scale})")
    result = project.run()
    assert result.verdict == verdict
    assert (
        result.bias["H1"].low
        < (np.log(5) if constants == "dropped" else 0)
        < result.bias["H1"].high
    )


@pytest.mark.slow
def test_a_wrong_posterior_fails_its_own_ranks_only(project):
    projects.normal(project, estimator="warp3", simulations=200)
    project.edit("h1.stan", "(y | mu, 1)", "(y | mu + 0.6, 1)")
    failed = failed_checks(project.run())
    assert ("ecdf", "mu (H1)") in failed and ("ecdf", "mu (H0)") not in failed


def test_fixed_draws_are_exact_and_a_target_error_adds_draws(project):
    projects.normal(project, simulations=6, lint=False)
    project.run()
    assert {
        (fit.diagnostics.chains, fit.diagnostics.draws)
        for each in projects.stored(project)
        for fit in each.evidence
    } == {(1, 300)}
    projects.normal(project, simulations=6, lint=False, sampler={}, estimator={"mcse": 0.001})
    project.edit("h1.stan", "normal_lpdf(mu | 0, 1)", "student_t_lpdf(mu | 3, 0, 0.3)")
    project.run()
    fits = [fit for each in projects.stored(project) for fit in each.evidence]
    assert (
        max(fit.mcse for fit in fits) <= 0.001 and max(fit.diagnostics.draws for fit in fits) > 500
    )


@pytest.mark.slow
def test_fail_fast_stops_early_only_on_failure(project):
    projects.cheap(project, bias=1.5, simulations=1000)
    counts = project.run(fail_fast=True).simulations
    assert (counts.requested, counts.completed) == (1000, 50)
    project.run()
    assert project.run(fail_fast=True).simulations == counts
    projects.cheap(project, simulations=300)
    assert project.run(fail_fast=True).simulations.completed == 300


def test_auto_runs_until_the_verdict_or_its_cap(project):
    projects.cheap(project, simulations="auto", gate={"tolerance": 0.15})
    result = project.run()
    assert result.verdict == "pass" and 200 < result.simulations.completed < 3200
    projects.cheap(project, simulations="auto", max_simulations=300, gate={"tolerance": 0.05})
    result = project.run()
    assert (result.verdict, result.simulations.completed) == ("inconclusive", 300)


COMMAND = """
import json, sys
data = json.load(open(sys.argv[-1]))
assert data == json.load(sys.stdin) and sys.argv[1] == "$HOME; echo"
if data["y"] > 2:
    sys.exit("the value is too large")
print("a banner")
print(json.dumps({"H0": [-data["y"] ** 2 / 2], "H1": -(data["y"] - 1) ** 2 / 2}))
"""


def test_a_command_runs_without_a_shell_and_its_stderr_is_kept(project):
    project.write("evidence.py", COMMAND)
    command = [sys.executable, "-S", "evidence.py", "$HOME; echo"]
    projects.cheap(project, simulations=40)
    project.run(out="function")
    projects.cheap(project, simulations=40, estimator={"method": "command", "command": command})
    assert "the value is too large" in project.run().simulations.failures[0].reason
    pairs = zip(projects.stored(project), projects.stored(project, "function"), strict=True)
    assert all(one.failure or one.evidence == other.evidence for one, other in pairs)


@pytest.mark.slow
@pytest.mark.processes
def test_a_command_has_a_time_limit(project):
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    projects.cheap(project, estimator={"method": "command", "command": command, "timeout": 0.2})
    with pytest.raises(InputError, match=r"longer than the limit of 0\.2 s"):
        project.run()


@pytest.mark.parametrize("block", [slow("transformed data"), "generated quantities"])
def test_simulators_written_in_stan(project, block):
    projects.normal(project, simulator={"stan": {"H0": "s0.stan", "H1": "s1.stan"}})
    for name, scale in (("s0.stan", 0.2), ("s1.stan", 1)):
        draw = f"normal_rng(0, {scale})"
        early, mu = (
            (f"transformed data {{ real drawn = {draw}; }}", "drawn")
            if block == "transformed data"
            else ("", draw)
        )
        project.write(
            name,
            f"data {{ int N; }} {early} generated quantities "
            f"{{ real mu = {mu}; array[N] real y = normal_rng(rep_vector(mu, N), 1); }}",
        )
    result = project.run()
    assert result.verdict == "pass" and "mu (H1)" in {check.subject for check in result.checks}


def test_observe_draws_independently_from_the_programs_own_prior(project):
    projects.normal(project, projects.OBSERVE, simulator={"observe": "hooks.py:observe"})
    project.edit("h1.stan", "real mu;", "real mu; real<lower=0> tau;")
    project.edit("h1.stan", "(mu | 0, 1)", "(mu | 0, tau) + lognormal_lpdf(tau | 0, 2)")
    with Session.open(Plan.of(project.load())) as session:
        mixture = session.mixture(np.random.default_rng(1))
        draws = [mixture.draw(1).parameters for _ in range(2000)]
    standard = np.array([[np.log(each["tau"]) / 2, each["mu"] / each["tau"]] for each in draws])
    for series in standard.T:
        assert stats.kstest(series, "norm").pvalue > 0.001
        assert abs(np.corrcoef(series[1:] ** 2, series[:-1] ** 2)[0, 1]) < 0.08


@pytest.mark.parametrize("parameters", ["", "parameters { vector[0] none; }"])
def test_observe_takes_a_model_without_parameters(project, parameters):
    projects.normal(project, projects.OBSERVE, simulator={"observe": "hooks.py:observe"})
    drawn = "generated quantities { real mu = normal_rng(0, 100); }"
    head = "data { int N; vector[N] y; }"
    project.write("h0.stan", f"{head} {parameters} model {{ y ~ normal(0, 1); }} {drawn}")
    with Session.open(Plan.of(project.load())) as session:
        mixture = session.mixture(np.random.default_rng(1))
        means = [mixture.draw(0).generated["y"].mean() for _ in range(200)]
    assert stats.kstest(means, "norm", (0, 100)).pvalue > 0.001


def test_observe_gets_nan_for_a_count_that_could_not_be_drawn(project):
    hook = "def observe(model, data, parameters, rng): return {'y': [parameters['k']] * 4}"
    projects.normal(project, hook, simulator={"observe": "hooks.py:observe"})
    counts = "generated quantities { int k = poisson_log_rng(20 * mu); }"
    project.write("h1.stan", projects.NORMAL.format(scale=1) + counts)
    with Session.open(Plan.of(project.load())) as session:
        mixture = session.mixture(np.random.default_rng(1))
        draws = [mixture.draw(1) for _ in range(40)]
    overflows = [20 * each.parameters["mu"] > np.log(2**30) for each in draws]
    assert any(overflows) and [np.isnan(each.generated["y"][0]) for each in draws] == overflows


@pytest.mark.parametrize(
    ("prior", "words"),
    [("target += 0", "condition_on"), ("mu ~ normal(mean(y), 1)", "changes with the data")],
)
def test_observe_refuses_a_prior_it_cannot_draw_from(project, prior, words):
    projects.normal(project, projects.OBSERVE, simulator={"observe": "hooks.py:observe"})
    project.edit("h1.stan", "target += normal_lpdf(mu | 0, 1)", prior)
    with pytest.raises(InputError, match=words):
        project.run()


@pytest.mark.slow
def test_posterior_sbc_sees_a_constant_only_with_the_first_probability(project):
    simulator = {"observe": "hooks.py:observe", "condition_on": {"N": 1, "y": [0.5]}}
    evidence = stats.norm.pdf(0.5, 0, np.sqrt([1.04, 2]))
    first = dict(zip(["H0", "H1"], (evidence / evidence.sum()).tolist(), strict=True))
    results = []
    for extra in ({}, {"first_probability": first}):
        projects.normal(project, projects.OBSERVE, simulator=simulator | extra, lint=False)
        project.edit("h1.stan", "model {", "model { target += 1;")
        results.append(project.run())
    assert [each.verdict for each in results] == ["pass", "fail"]
    assert "constants went unchecked" in " ".join(results[0].notes)
    assert results[1].bias["H1"].low < 1 < results[1].bias["H1"].high


def test_joining_follows_the_declarations(project):
    program = project.program(
        "data { int N; int K; matrix[N, K] X; matrix[K, N] W; vector[N] y; real s; }"
    )
    first = {"N": 1, "K": 2, "X": [[1, 2]], "W": [[1], [2]], "y": 9, "s": 3}
    joined = join(
        [Factorisation(program)],
        first,
        {"N": 2, "K": 2, "X": np.zeros((2, 2)), "W": np.zeros((2, 2))},
        {"y": [7, 8]},
    )
    assert (
        joined["N"],
        joined["y"].tolist(),
        joined["X"].shape,
        joined["W"].shape,
        joined["s"],
    ) == (3, [9, 7, 8], (3, 2), (2, 3), 3)
    with pytest.raises(InputError, match="`X` must be in both"):
        join([Factorisation(program)], first, {"N": 2, "K": 2}, {"y": [7, 8]})


def test_posterior_sbc_refuses_covariates_that_joining_would_change(project):
    simulator = {"observe": "hooks.py:observe", "condition_on": {"N": 1, "y": [0.5], "x": [1]}}
    own = {
        name: {"stan": f"h{at}.stan", "data": {"x": [at] * 4}}
        for at, name in enumerate(["H0", "H1"])
    }
    for keys, words in (
        ({"models": own}, "differs between the models"),
        ({"data": {"N": 4, "x": [1, 2, 3, 4]}}, "mean of `x` changes"),
    ):
        projects.normal(project, projects.OBSERVE, simulator=simulator, **keys)
        centring = (
            "" if "models" in keys else "transformed data { vector[N] centred = x - mean(x); }"
        )
        for file in ("h0.stan", "h1.stan"):
            project.edit(file, "y; }", "y; vector[N] x; } " + centring)
        with pytest.raises(InputError, match=words):
            project.run()


def test_fail_fast_needs_no_simulation_after_a_lint_error(project):
    projects.normal(project)
    project.edit("h1.stan", "model {", "model { target += 1;")
    result = project.run(fail_fast=True)
    assert (result.verdict, result.simulations.completed) == ("fail", 0)
    assert "h1.stan" in result.causes[0]


@pytest.mark.slow
def test_a_stan_model_without_parameters(project):
    projects.normal(project, simulations=150)
    project.write("h0.stan", "data { int N; vector[N] y; } model { target += std_normal_lpdf(y); }")
    project.edit("hooks.py", "0.2 if", "0 if")
    assert project.run().verdict == "pass"
