"""Likelihoods that stand-ins cannot settle, and from most of which no simulator is derived."""

import pytest

from tests.cases import slow_except
from tests.linting.hand_written import HAND_WRITTEN
from tests.linting.programs import DATA, found, lint, stan

QUICK = ["joint_normal", "loop_up_to_a_count", "rate"]


@pytest.mark.parametrize("name", slow_except(QUICK, HAND_WRITTEN))
def test_the_right_form_is_checked_and_the_wrong_one_is_found(project, name):
    case = HAND_WRITTEN[name]
    right = lint(project, case.program(is_right=True), case.partner, constants="full")
    assert right.findings == []
    (fault,) = lint(project, case.program(is_right=False), case.partner, constants="full").findings
    assert fault.rule == "likelihood_mass" and fault.undermines
    assert fault.log_bf_shift == (case.log_mass and pytest.approx(case.log_mass, abs=0.005))


@pytest.mark.parametrize("command", ["lint", "bf"])
def test_the_key_outcome_tells_every_command_what_a_density_is_of(project, command):
    """Either `y` or `x` could be the outcome, and a model of `y` lacks a constant."""
    kernel = "target += normal_lpdf(b | 0, 1); target += -0.5 * dot_self(y - b * x) %s;"
    project.write("h0.stan", stan("real b;", kernel % "- 0.5 * N * log(2 * pi())"))
    project.write("h1.stan", stan("real b;", kernel % ""))
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, data=DATA, outcome="y")
    done = project.command(command, "audit.yaml")
    assert done.returncode == {"lint": 1, "bf": 3}[command]
    assert "5.51" in done.stdout


def test_the_key_outcome_hides_no_density_of_other_data(project):
    model = "mu ~ normal(0, 1); y ~ normal(mu, 1);"
    programs = stan("real mu;", f"{model} w ~ normal(mu, 1);"), stan("real mu;", model)
    result = lint(project, *programs, outcome="y")
    assert found(result, "same_observations", "error")
