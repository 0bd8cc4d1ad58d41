"""Every command decides by the premises, and says what it takes on trust."""

import pytest

from bfcheck.linting.premises import prior
from bfcheck.linting.premises.grounds import NotShown
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.records.premise import Premise, reasons_against, worst_of
from bfcheck.store import runs
from bfcheck.workflows.run import stages
from tests import projects
from tests.helpers import DATA

OFFER = "`--assume prior` takes it on trust."
ON_TRUST = "the premise “prior of H1” on trust"
HALF = {"parameters": "real<lower=0> mu;"}
EXACT = """
import numpy as np
from scipy import stats


def evidence(data, rng):
    n, total = data["N"], np.sum(data["y"])
    log_bf = total**2 / (2 * (n + 1)) - np.log(n + 1) / 2
    return {"H0": 0, "H1": log_bf + np.log(2) + stats.norm.logcdf(total / np.sqrt(n + 1))}
"""


@pytest.fixture
def unknown_prior(monkeypatch):
    """Leaves the prior of H1 unknown, however well priors come to be measured."""
    measured = prior.grounds

    def grounds(model, comparison):
        unknown = NotShown(model.model_block, "It was not measured.")
        return unknown if model.name == "H1" else measured(model, comparison)

    monkeypatch.setattr(prior, "grounds", grounds)


def premise(name, model, status, detail="Why."):
    return Premise(name=name, model=model, status=status, detail=detail)


def prior_of_h1(result):
    return next(
        x["status"] for x in result["premises"] if (x["name"], x["model"]) == ("prior", "H1")
    )


def test_assuming_is_offered_once_and_only_for_what_is_unknown():
    premises = [
        premise("prior", "H0", "unknown", "One."),
        premise("prior", "H1", "unknown", "Two."),
        premise("likelihood", "H0", "violated", "Three."),
        premise("engine", "H0", "assumed"),
    ]
    assert reasons_against(premises) == ["Three.", "One.", f"Two. {OFFER}"]


def test_several_comparisons_give_the_worst_status_of_each_premise():
    statuses = ["established", "unknown", "assumed"]
    found = worst_of(
        [*(premise("prior", "H1", x) for x in statuses), premise("prior", "H0", "assumed")]
    )
    assert [(each.model, each.status) for each in found] == [("H1", "unknown"), ("H0", "assumed")]


def test_lint_without_programs_establishes_nothing(project):
    projects.cheap(project)
    result = project.result("lint", "audit.yaml", code=3)
    assert {each["status"] for each in result["premises"]} == {"unknown"}
    assert "`--assume` should be" in project.refusal("lint", "audit.yaml", "--assume", "prior,x")


def test_a_pass_that_was_stored_before_the_premises_says_so(monkeypatch):
    stored = runs.open_run(folder := DATA / "released" / "brms" / "stored")
    passed = stored.result.model_copy(update={"verdict": "pass"})
    monkeypatch.setattr(runs, "open_run", lambda _: stored.model_copy(update={"result": passed}))
    assert runs.load(folder).summary[-1].startswith("No premise was established")


@pytest.mark.slow
@pytest.mark.usefixtures("unknown_prior")
@pytest.mark.parametrize(
    "command", ["lint", "bf", "sensitivity --scales 1,2", "design --simulations 4"]
)
def test_an_unknown_premise_exits_3_until_it_is_assumed(project, command):
    projects.mean_test(project, constants="full")
    done = project.command(*command.split(), "audit.yaml")
    assert done.returncode == 3 and " ".join(done.stdout.split()).count(OFFER) == 1
    assert (OFFER in done.stderr) == (command != "lint")
    assert max(map(len, done.stdout.splitlines())) <= 80
    outputs = ["-o", "out.md", "-o", "out.html"]
    result = project.result(
        *command.split(),
        "audit.yaml",
        "--assume",
        "engine,prior",
        "-f",
        "markdown",
        *outputs[:2],
        "-f",
        "html",
        *outputs[2:],
    )
    assert prior_of_h1(result) == "assumed" and not result.get("warnings")
    for name in outputs[1::2]:
        assert ON_TRUST in (project.folder / name).read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(("command", "code"), [("lint", 1), ("bf", 3), ("run --fail-fast", 1)])
def test_a_violated_premise_cannot_be_assumed(project, command, code):
    projects.mean_test(project, **HALF, assume="prior", constants="full")
    assert prior_of_h1(project.result(*command.split(), "audit.yaml", code=code)) == "violated"


@pytest.mark.slow
@pytest.mark.usefixtures("unknown_prior")
def test_an_audit_stops_early_on_an_unknown_premise_and_keeps_its_simulations(project):
    projects.mean_test(project, simulations="auto", constants="full", gate={"tolerance": 1.2})
    first = project.result("run", "audit.yaml", code=3)
    assert first["simulations"]["completed"] <= 200 and not first["bias_bound"]
    assert first["summary"][-1].endswith(OFFER)
    (journal,) = (project.folder / ".bfcheck").glob("*/simulations-*.tsv")
    stored = journal.read_bytes()

    arguments = ["run", "audit.yaml", "--assume", "prior", "-f", "junit", "-o", "out.xml"]
    second = project.result(*arguments)
    assert second["bias_bound"]["H1"]["method"] == "calibration"  # No mass was measured.
    assert ON_TRUST in second["summary"][0] and journal.read_bytes() == stored
    assert "prior: H1, assumed" in (project.folder / "out.xml").read_text("utf-8")
    assert ON_TRUST in " ".join(project.command("report").stdout.split())
    assert ON_TRUST in " ".join(project.command("bf", "audit.yaml").stdout.split())
    assert project.result("run", "audit.yaml", code=3)["summary"] == first["summary"]


@pytest.mark.slow
def test_a_constant_does_not_count_where_the_programs_only_simulate(project):
    project.write("exact.py", EXACT)
    estimator = {"method": "function", "function": "exact.py:evidence"}
    projects.mean_test(project, **HALF, estimator=estimator, simulations=100, gate={"tolerance": 2})
    assert prior_of_h1(project.result("run", "audit.yaml")) == "established"


@pytest.mark.slow
@pytest.mark.parametrize(("y", "is_observed"), [([0.3, 1, -2, 0], True), ([0] * 4, False)])
def test_beside_a_simulator_real_data_are_measured_but_no_placeholder(
    project, monkeypatch, y, is_observed
):
    seen, measured = [], prior.grounds
    monkeypatch.setattr(prior, "grounds", lambda *x: seen.append(x) or measured(*x))
    projects.normal(project, data={"N": 4, "y": y})
    project.lint()
    model, comparison = seen[0]
    assert comparison.is_observed == is_observed == (list(model.data["y"]) == y)


@pytest.mark.slow
@pytest.mark.usefixtures("unknown_prior")
def test_where_no_simulator_can_be_derived_the_premises_are_still_said(project, monkeypatch):
    def refuse(workers):
        raise Underivable("nothing can be drawn", "h1.stan", 1, "Write a simulator.")

    monkeypatch.setattr(stages, "prepare", refuse)
    projects.mean_test(project, constants="full")
    summary = project.result("run", "audit.yaml", code=3)["summary"]
    assert "Write a simulator." in summary and summary[-1].endswith(OFFER)
    projects.mean_test(project, **HALF, constants="full")
    assert prior_of_h1(project.result("run", "audit.yaml", code=1)) == "violated"
