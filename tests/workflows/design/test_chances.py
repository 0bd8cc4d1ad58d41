"""Chances against a closed form, and against simulations with R's BayesFactor."""

import shutil

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from tests import projects
from tests.cases import slow
from tests.helpers import AUDITS, ROOT, strict_json

DESIGN = ("design", "audit.yaml")
# Of 20,000 t-tests by BayesFactor 0.9.12's ttest.tstat, the shares with BF10 ≥ 6 and BF01 ≥ 6.
BY_BAYES_FACTOR = {
    (20, 0): (0.0085, 0),
    (20, 0.5): (0.2717, 0),
    (20, None): (0.5540, 0),
    (60, 0): (0.0053, 0.4402),
    (60, 0.5): (0.8322, 0.0004),
    (60, None): (0.7001, 0.0642),
}
OWN_SIMULATOR = """
def simulate(model, data, rng):
    return {"data": {"y": rng.normal(rng.normal() * (model == "H1"), 1, data["N"])}}
"""


def closed_form(count, threshold, mean=None):
    """The chances of evidence for H1 and for H0 in `mean_test`. Without `mean`, H1 draws it."""
    z = norm(0, np.sqrt(1 + count)) if mean is None else norm(mean * np.sqrt(count))
    squares = (np.log1p(count) + 2 * np.log([threshold, 1 / threshold])) * (1 + count) / count
    far, near = np.sqrt(squares.clip(0))
    return z.sf(far) + z.cdf(-far), z.cdf(near) - z.cdf(-near)


def assert_agrees(outcomes, correct, misleading):
    """The level is far below the intervals' own 5%, since the tests make many comparisons."""
    total = outcomes["simulations"]
    for kind, chance in (("correct", correct), ("misleading", misleading)):
        count = round(outcomes[kind]["estimate"] * total)
        assert binomtest(count, total, np.clip(chance, 1e-3, 1)).pvalue > 1e-3, (kind, outcomes)
    assert outcomes["undecided"]["estimate"] == pytest.approx(1 - correct - misleading, abs=0.2)


@pytest.mark.slow
def test_chances_and_the_needed_size_match_a_closed_form(project):
    projects.mean_test(project)
    found = project.result(*DESIGN, "--vary", "N=10,40,160", "--threshold", 3, "--simulations", 600)
    assert [each["values"] for each in found["designs"]] == [{"N": 10}, {"N": 40}, {"N": 160}]
    for each in found["designs"]:
        count = each["values"]["N"]
        assert_agrees(each["by_true_model"]["H0"], *closed_form(count, 3, 0)[::-1])
        assert_agrees(each["by_true_model"]["H1"], *closed_form(count, 3))
    size = next(count for count in range(10, 160) if closed_form(count, 3, 0)[1] >= 0.8)
    assert found["needed"][0]["low"] < size < found["needed"][0]["high"]
    assert "H0 is true, the chance of correct evidence reaches 80%" in found["conclusion"][0]


@pytest.mark.parametrize(
    "simulator", ["derived", slow("hooks.py:simulate"), slow({"observe": "hooks.py:observe"})]
)
def test_a_true_effect_is_set_whatever_the_simulator(project, simulator):
    project.write("hooks.py", OWN_SIMULATOR + projects.OBSERVE.replace('["mu"]', '.get("mu", 0)'))
    projects.mean_test(project, simulator=simulator)
    found = project.result(*DESIGN, "--vary", "N=100", "--fix", "H1.mu=0.2", "--simulations", 200)
    assert found["fixed"] == {"H1": {"mu": 0.2}}
    assert_agrees(found["designs"][0]["by_true_model"]["H1"], *closed_form(100, 10, 0.2))


@pytest.mark.slow
@pytest.mark.parametrize("effect", [0.5, None])
def test_the_t_test_matches_simulations_with_bayes_factor(project, effect):
    programs = [ROOT / "stan" / f"sleep_{name}.stan" for name in ("h0", "h1")]
    options = ["--data", AUDITS / "data" / "sleep.json", "--vary", "N=20,60", "--threshold", 6]
    if effect:
        options += ["--fix", f"sleep_h1.delta={effect}"]
    found = project.result("design", *programs, *options, "--simulations", 500)
    assert found["held"]["sleep_h1"]["sigma2"] == pytest.approx(1.7, abs=0.3)
    for each in found["designs"]:
        null, alternative = each["by_true_model"].values()
        assert_agrees(null, *BY_BAYES_FACTOR[each["values"]["N"], 0][::-1])
        assert_agrees(alternative, *BY_BAYES_FACTOR[each["values"]["N"], effect])


@pytest.mark.slow
@pytest.mark.rscript
def test_bayes_factor_itself_counts_the_same_on_the_same_data(project):
    for folder in ("audits", "stan"):
        shutil.copytree(ROOT / folder, project.folder / folder)
    options = ("--vary", "N=30", "--fix", "delta=0.5", "--threshold", 3, "--simulations", 16)
    ours, theirs = (
        project.result("design", f"audits/{x}.yaml", *options) for x in ("jzs", "jzs_r")
    )
    assert ours["designs"] == theirs["designs"]
    assert ours["designs"][0]["by_true_model"]["H1"]["correct"]["estimate"] > 0


def test_failed_simulations_are_counted_and_widen_the_intervals(project):
    hooks = """
    exact = evidence


    def evidence(data, rng):
        assert data["y"] < 3.5, "too large"
        return exact(data, rng)
    """
    projects.cheap(project, hooks)
    found = project.result(*DESIGN, "--vary", "distance=3", "--simulations", 1000, code=3)
    outcomes = found["designs"][0]["by_true_model"]["H1"]
    assert outcomes["failed"] == pytest.approx(500 * norm.sf(0.5), abs=35)
    correct = norm.sf(1.5 + np.log(10) / 3 - 3)
    assert outcomes["correct"]["estimate"] < correct < outcomes["correct"]["high"]
    assert "from H1 with distance = 3 failed" in found["warnings"][0]
    assert "too large" in next(iter(found["failures"]))


def test_a_size_that_the_simulator_ignores_gives_a_warning(project):
    projects.cheap(project, data={"distance": 1, "bias": 0, "N": 1})
    options = ("--vary", "N=10,20", "--vary", "distance=1,2", "--simulations", 10)
    (warning,) = project.result(*DESIGN, *options, code=3)["warnings"]
    assert "Every value of `N` gave exactly the same" in warning


def test_a_trained_estimator_has_its_limits_named(project):
    projects.cheap(project, estimator={"method": "abc", "simulations": 2000})
    assert "under 148" in project.refusal(*DESIGN, "--threshold", 300)
    assert "`abc` estimates" in " ".join(project.result(*DESIGN, "--simulations", 4)["notes"])


def test_a_second_command_adds_to_the_first_unless_the_code_has_changed(project):
    projects.cheap(project)
    first = project.result(*DESIGN, "--vary", "distance=2", "--simulations", 40)
    done = project.command(*DESIGN, "--vary", "distance=2,3", "--simulations", 60)
    assert "distance = 2: 40/60" in done.stderr and "distance = 3: 0/60" in done.stderr
    project.edit("hooks.py", 'data["bias"]', "50")
    second = project.result(*DESIGN, "--vary", "distance=2", "--simulations", 40)
    shares = [
        x["designs"][0]["by_true_model"]["H0"]["misleading"]["estimate"] for x in (first, second)
    ]
    assert shares[0] < 0.2 and shares[1] == 1


@pytest.mark.slow
def test_programs_that_lint_faults_give_a_warning(project):
    projects.mean_test(project, parameters="real<lower=0> mu;")
    assert "log mass" in project.result(*DESIGN, "--simulations", 4, code=3)["warnings"][0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--fix H1.mu=-1", "outside its bounds"),
        ("--fix H1.mu=0,5", "decimal sign"),
        ("--fix H0.mu=1", "H0 has no parameter"),
        ("--vary N=2.5", "a size cannot be 2.5"),
        ("--vary N=1e9", "past the limit"),
        ("--vary H1.N=10", "the same rows"),
        ("--resample subj=10", "no such column"),
    ],
)
def test_a_mistaken_option_is_explained(project, options, words):
    projects.mean_test(project, "mu ~ exponential(1);", "real<lower=0> mu;")
    assert words in project.refusal(*DESIGN, *options.split())


@pytest.mark.slow
def test_a_cluster_gives_the_same_chances(project, cluster):
    address, add_worker = cluster
    add_worker()
    projects.mean_test(project)
    options = (*DESIGN, "--vary", "N=30", "--fix", "mu=0.5", "--simulations", 20)
    remote = project.cli(*options, "--scheduler", address, "--out", "remote", "-f", "json")
    assert strict_json(remote.stdout)["designs"] == project.result(*options)["designs"]
