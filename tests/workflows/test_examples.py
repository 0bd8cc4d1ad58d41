"""The shipped examples give the published values and the verdicts they promise."""

import math
import shutil

import pytest

from tests.cases import slow
from tests.helpers import AUDITS, DATA, ROOT, TURTLES_BIAS, failed_checks

LOG_2 = math.log(2)


@pytest.fixture
def examples(project):
    for folder in ("audits", "stan"):
        shutil.copytree(ROOT / folder, project.folder / folder)
    return project


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["embedded", pytest.param("cmdstan", marks=pytest.mark.cmdstan)])
def test_turtles(project, engine):
    good, bad = (project.run(AUDITS / f"{name}.yaml", engine=engine) for name in TURTLES_BIAS)
    found = {each.name: each.bias["H1"].estimate for each in (good, bad)}
    assert good.verdict == "pass" and found == pytest.approx(TURTLES_BIAS, abs=0.03)
    assert bad.verdict == "fail" and ("bias", "H1") in failed_checks(bad)
    assert bad.bias["H1"].low < -LOG_2 < bad.bias["H1"].high < 0
    assert all(check.passed for check in bad.checks if check.family == "rank" and check.model)
    assert "turtles_h1_bad.stan:21" in bad.causes[0]


@pytest.mark.slow
def test_a_mixture_fails_for_missed_modes_and_passes_with_a_search(project):
    plain = project.run(AUDITS / "components.yaml")
    assert plain.verdict == "fail"
    assert plain.causes[0].startswith("Missed modes: the posterior of two has several modes")
    searched = project.run(AUDITS / "components_search.yaml", out="searched")
    assert (searched.verdict, searched.provenance.modes) == ("pass", "search")


@pytest.mark.slow
@pytest.mark.parametrize(("constant", "verdict"), [("0", "pass"), ("1.5", "fail")])
def test_an_audit_of_smc(examples, constant, verdict):
    examples.edit("stan/components_2.stan", "model {", f"model {{ target += {constant};")
    result = examples.run("audits/components.yaml", estimator="smc", simulations=150, lint=False)
    assert result.verdict == verdict and "particles" in result.provenance.sampler["two"]
    assert all(abs(result.evidence_error[name].estimate) < 0.15 for name in ("one", "two"))
    assert all(check.passed for check in result.checks if check.family == "rank" and check.model)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["weapons", "dispersion"])
def test_exact_draws_give_an_early_pass(project, name):
    result = project.run(AUDITS / f"{name}.yaml")
    assert result.verdict == "pass" and result.simulations.completed <= 64


@pytest.mark.slow
def test_three_turtles(project):
    assert project.run(AUDITS / "turtles_three.yaml").verdict == "pass"


@pytest.mark.parametrize("estimator", ["bridge", slow("warp3")])
@pytest.mark.parametrize(
    ("audit", "log_bf", "log_evidence"),
    [
        pytest.param("turtles_published", {"H1": -math.log(1.273)}, {}, marks=pytest.mark.slow),
        ("sleep", {"H1": math.log(17.2589), "H+": math.log(34.4169)}, {"H0": -20.809}),
        ("radiata", {"adjusted": 8.42369}, {"density": -310.12829, "adjusted": -301.70460}),
    ],
)
def test_published_bayes_factors(project, estimator, audit, log_bf, log_evidence):
    result = project.bf(AUDITS / f"{audit}.yaml", overrides={"estimator": estimator, "lint": False})
    assert {name: each.estimate for name, each in result.log_bf.items()} == pytest.approx(
        log_bf, abs=0.03
    )
    assert {name: result.log_evidence[name].estimate for name in log_evidence} == pytest.approx(
        log_evidence, abs=0.03
    )
    assert not result.warnings


@pytest.mark.slow
def test_a_crossed_brms_model_against_r(project):
    stan = str(DATA / "crossed.stan")
    project.spec(
        models={"A": stan, "B": stan},
        data=str(DATA / "crossed.json"),
        sampler={"chains": 4, "draws": 2500},
        lint=False,
    )
    for found in project.bf().log_evidence.values():
        assert found.estimate == pytest.approx(-750.278, abs=3 * math.hypot(found.mcse, 0.014))


@pytest.mark.parametrize(
    ("function", "failing"),
    [
        slow("exact", None),
        slow("biased", ("bias", "negbin")),
        slow("noisy", ("miscalibration", "negbin")),
        ("half_the_data", ("ecdf", "log_lik")),
    ],
)
def test_poisson_against_negative_binomial(examples, function, failing):
    examples.edit("audits/poisson.yaml", "poisson.py:exact", f"poisson.py:{function}")
    result = examples.run("audits/poisson.yaml")
    assert failing in failed_checks(result) if failing else result.verdict == "pass"


@pytest.mark.slow
def test_reading_times_speak_brms_without_r(project):
    result = project.run(AUDITS / "reading_times" / "audit.yaml", simulations=12)
    ranked = {check.variable for check in result.checks}
    assert {"b_cond", "sd(subj)", "sd(subj: cond)", "cor(subj)", "r(subj: cond)"} <= ranked
    assert not failed_checks(result) and not result.lint.findings


BRMS_HOOK = """
def observe(model, data, parameters, rng):
    mean = parameters["b_Intercept"] + parameters["r_1_1"][data["J_1"] - 1]
    if model == "H1":
        mean = mean + data["X"][:, 1:] @ parameters["b"]
    return {"Y": rng.normal(mean, parameters["sigma"])}
"""


@pytest.mark.slow
@pytest.mark.parametrize("has_hook", [False, True])
def test_brms(examples, has_hook):
    if has_hook:
        examples.write("audits/hook.py", BRMS_HOOK)
        examples.edit(
            "audits/brms.yaml", "models:", "simulator: {observe: hook.py:observe}\nmodels:"
        )
        examples.edit("audits/brms.yaml", ".json}", ".json, prior_only: {prior_only: 1}}")
    assert examples.run("audits/brms.yaml").verdict == "pass"
    examples.edit("stan/brms_h1.stan", "- 1 * normal_lccdf(0 | 0, 0.5)", "")
    assert {("prior_mass", "H1"), ("bias", "H1")} <= failed_checks(examples.run("audits/brms.yaml"))


@pytest.mark.slow
@pytest.mark.parametrize("audit", ["jzs", pytest.param("jzs_r", marks=pytest.mark.rscript)])
def test_jzs(project, audit):
    result = project.run(AUDITS / f"{audit}.yaml", simulations=100)
    assert result.verdict == "pass"
    # The Bayes factor of y = (−1, 1), by R's BayesFactor.
    assert result.priors[1] / result.priors[0] == pytest.approx(0.523, abs=0.01)
