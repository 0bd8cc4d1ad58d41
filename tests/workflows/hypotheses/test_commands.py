"""Every command takes hypotheses."""

import math

import numpy as np
import pytest
from scipy import stats

import bfcheck
from tests.helpers import AUDITS, ROOT
from tests.workflows.hypotheses.cases import CASES, GROUP, Y, chance, density, normal_means, ratio

POINTS = CASES["points"]
SMALL = "small: -0.3 < m[2] < 0.3"


def test_estimates_are_those_of_the_posterior(project):
    found = project.result("bf", *POINTS.write(project), "--hypothesis", "up: m[3] > m[1]")
    mean, cov = normal_means(Y)[1]
    difference = stats.norm(mean[2] - mean[0], math.sqrt(2 * cov[0, 0]))
    for name, right in (
        ("m[2]", stats.norm(mean[1], cov[1, 1] ** 0.5)),
        ("m[3] - m[1]", difference),
    ):
        expected = [right.mean(), *right.ppf([0.5, 0.025, 0.975])]
        assert list(found["estimates"]["model"][name].values()) == pytest.approx(expected, abs=0.05)
    assert list(found["estimates"]["up"]) == ["m[1]", "m[2]", "m[3]"]


def test_the_plots_show_the_prior_the_posterior_and_the_predictions(project):
    POINTS.write(project)
    project.spec(models={"model": "model.stan"}, hypothesis={"none": "m[3] = 0"})
    result = project.bf(data=POINTS.data, predicts=True)
    (effect,), (mean, cov) = result.effects, normal_means(Y)[1]
    assert effect.prior == pytest.approx(stats.norm.pdf(effect.grid), abs=0.03)
    right = stats.norm.pdf(effect.grid, mean[2], cov[2, 2] ** 0.5)
    assert effect.posterior == pytest.approx(right, abs=0.15)
    centres = {}
    for name, check in result.predictive.items():
        assert sum(check.observed) == Y.size
        centres[name] = np.average(
            np.convolve(check.edges, [0.5, 0.5], "valid"), weights=check.median
        )
    assert centres == pytest.approx({"model": mean.mean(), "none": mean[:2].sum() / 3}, abs=0.15)


@pytest.mark.slow
def test_sensitivity_renormalises_each_hypothesis_at_each_scale(project):
    given = *POINTS.write(project), "--hypothesis", SMALL, "--hypothesis", "m[2] = 0"
    (curve,) = project.result("sensitivity", *given, "--scales", "4")["curves"]
    (point,) = curve["points"]
    measures = chance([0, 1, 0], -0.3, 0.3), density([0, 1, 0])
    right = [ratio(each, scales=(1, 4, 1))() for each in measures]
    assert curve["name"] == "m[2]"
    assert [x["estimate"] for x in point["log_bf"].values()] == pytest.approx(right, abs=0.02)


@pytest.mark.slow
def test_a_hypothesis_follows_a_prior_that_is_varied_in_the_data(project):
    given = *POINTS.write(project), "--hypothesis", SMALL, "--vary", "width=0.5,3"
    project.edit("model.stan", "int N;", "real width; int N;")
    project.edit("model.stan", "normal(0, 1);", "normal(0, width);")
    (curve,) = project.result("sensitivity", *given)["curves"]
    right = [ratio(chance([0, 1, 0], -0.3, 0.3), scales=[each] * 3)() for each in (0.5, 3)]
    found = [each["log_bf"]["small"]["estimate"] for each in curve["points"]]
    assert found == pytest.approx(right, abs=0.02)
    assert len(project.result("design", *given, "--simulations", 20)["designs"]) == 2


def test_no_conclusion_is_drawn_unless_the_tested_prior_was_varied(project):
    data = "data { int N; vector[N] y; }"
    null = "parameters { real<lower=0> s; } model { s ~ lognormal(0, 0.2); y ~ normal(0, s); }"
    effect = """parameters { real<lower=-1, upper=1> mu; real<lower=0> t; }
    model { mu ~ uniform(-1, 1); t ~ lognormal(0, 0.2); y ~ normal(mu, t); }"""
    project.write("h0.stan", data + null)
    project.write("h1.stan", data + effect)
    project.write("d.csv", "y\n" + "\n".join(map(str, Y[GROUP == 3] + 1)))
    given = "sensitivity", "h0.stan", "h1.stan", "--data", "d.csv", "--scales", "2"
    found = project.result(*given, code=3)
    assert found["holds"] is None
    assert found["conclusion"] == "There is no conclusion, since the prior of `mu` was not varied."


@pytest.mark.slow
def test_a_design_tests_each_hypothesis_against_the_given_model(project):
    given = *POINTS.write(project), "--hypothesis", SMALL, "--hypothesis", "none: m[2] = 0"
    found = project.result("design", *given, "--threshold", 3, "--simulations", 600)
    # The Bayes factor over the null reaches 3 where the mean's square passes this.
    limit = math.sqrt(2 * (math.log(3) + math.log(13) / 2) * 13 / 144)
    chances = found["designs"][0]["pairs"]["none"]["model"]["correct"]
    assert (
        chances["low"] - 0.02
        < 2 * stats.norm.sf(limit, 0, (13 / 12) ** 0.5)
        < chances["high"] + 0.02
    )
    assert found["conclusion"][0].startswith("If model is true and tested against small,")


@pytest.mark.slow
def test_no_conclusion_covers_a_hypothesis_whose_prior_stayed(project):
    given = *POINTS.write(project), "--hypothesis", "m[1] = 0", "--hypothesis", "m[3] = 0"
    # This factor happens to be the outcome's SD, which must raise no suspicion either.
    found = project.result("sensitivity", *given, "--prior", "m[3]", "--scales", 1.1, code=3)
    assert (
        found["conclusion"] == "There is no conclusion, since the prior of `m[1]` was not varied."
    )
    assert "priors of model" in project.refusal("sensitivity", *given, "--prior", "H1.m")


@pytest.mark.slow
def test_a_prior_that_is_cut_off_its_centre_is_rescaled(project):
    given = *POINTS.write(project), "--hypothesis", "m[2] = 0", "--prior", "m", "--scales", 3
    project.edit("model.stan", "vector[3] m", "vector<lower=-0.5>[K] m")
    project.edit("model.stan", "int N;", "int N; int K;")
    prior = "target += normal_lpdf(m | 0, 1) - 3 * normal_lccdf(-0.5 | 0, 1);"
    project.edit("model.stan", "m ~ normal(0, 1);", prior)
    (curve,) = project.result("sensitivity", *given, "--set", "K=3")["curves"]
    right = ratio(density([0, 1, 0]), scales=(1, 3, 1))()
    right -= ratio(chance([0, 1, 0], -0.5), scales=(1, 3, 1))()
    assert curve["points"][0]["log_bf"]["H1"]["estimate"] == pytest.approx(right, abs=0.02)


@pytest.mark.slow
def test_true_values_reach_the_elements_of_a_hypothesis(project):
    given = "design", *POINTS.write(project), "--hypothesis", "abs(m[1]) > 1", "--simulations", 10
    fixed = project.result(*given, "--fix", "m=1.5")["fixed"]
    assert fixed["H1"] == fixed["model"] == {"m[1]": 1.5, "m[2]": 1.5, "m[3]": 1.5}
    assert "leaves out" in project.refusal(*given, "--fix", "m=0.5")


@pytest.mark.slow
def test_a_simulator_of_the_whole_vector_gives_exact_draws(project):
    POINTS.write(project)
    project.write(
        "sim.py",
        """
        def simulate(model, data, rng):
            m = rng.normal(size=3)
            if model == "up":
                m.sort()
            return {"parameters": {"m": m}, "data": {"y": rng.normal(m[data["g"] - 1])}}
        """,
    )
    keys = {"data": "d.json", "simulator": "sim.py:simulate", "simulations": "auto"}
    project.spec(models={"m": "model.stan"}, hypothesis={"up": "m[1] < m[2] < m[3]"}, **keys)
    result = project.run()
    assert (result.verdict, set(result.evidence_error)) == ("pass", {"m", "up"})


@pytest.mark.slow
def test_an_outside_is_simulated_beside_an_improper_prior(project):
    given = ROOT / "stan/sleep_h1.stan", "--data", AUDITS / "data/sleep.json"
    given += "--hypothesis", "abs(delta) > 0.2"
    assert project.result("run", *given)["verdict"] == "pass"
    held = project.result("design", *given, "--simulations", 10)["held"]
    assert held["H1"]["sigma2"] == pytest.approx(held["sleep_h1"]["sigma2"], abs=0.25)


def test_init_writes_the_keys_and_each_program(project):
    assert (
        project.command("init", "out", *POINTS.write(project), "--hypothesis", SMALL).returncode
        == 0
    )
    assert project.load("out/audit.yaml").names == ["model", "small"]
    text = (project.folder / "out/hypotheses/small.stan").read_text(encoding="utf-8")
    assert "  real<lower=-0.3, upper=0.3> m_2;\n" in text
    found = project.result("bf", "model.stan", "out/hypotheses/small.stan", "--data", "d.json")
    right = ratio(chance([0, 1, 0], -0.3, 0.3))()
    assert found["log_bf"]["small"]["estimate"] == pytest.approx(right, abs=0.02)


@pytest.mark.slow
def test_a_stored_run_is_printed_replayed_and_cited(project):
    given = *POINTS.write(project), "--hypothesis", SMALL
    run = project.result("run", *given)
    assert project.result("report", "model.stan") == run
    replayed = project.command("replay", "model.stan", 1)
    assert (replayed.returncode, "small" in replayed.stdout) == (0, True)
    assert project.result("bf", *given)["audit"]["verdict"] == "pass"
    assert project.result("bf", *given[:-1], "small: m[2] > 0")["audit"] is None


def test_yaml_does_not_swallow_a_negation(project):
    POINTS.write(project)
    project.write("a.yaml", "models: {m: model.stan}\ndata: d.json\nhypothesis: ! (0 < m[1] < 1)")
    assert "a.yaml:3: YAML takes the `!`" in project.refusal("lint", "a.yaml")


def test_a_hypothesis_can_make_the_order_of_labels_matter(project):
    POINTS.write(project)
    labels = np.array(["low", "medium", "high"])[GROUP - 1]
    project.write("d.csv", "y,g\n" + "\n".join(f"{y},{g}" for y, g in zip(Y, labels, strict=True)))
    given = "lint", "model.stan", "--data", "d.csv", "--hypothesis", "m[1] < m[2] < m[3]"
    assert "--levels" in project.refusal(*given)


@pytest.mark.slow
@pytest.mark.processes
def test_the_python_api_takes_them(project):
    POINTS.write(project)
    model = project.folder / "model.stan"
    found = bfcheck.bayes_factor(
        model, data=POINTS.data, hypothesis={"none": "m[2] = 0"}, workers=1
    )
    assert found.log_bf["none"].estimate == pytest.approx(POINTS.right["m[2] = 0"](), abs=0.02)
    with pytest.raises(bfcheck.InputError, match="`--inclusion` should be 'all' or 'matched'"):
        bfcheck.lint(model, data=POINTS.data, inclusion="every")
