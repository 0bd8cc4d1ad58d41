"""Programs that stanli alone gets wrong or cannot run, through the commands."""

import math
import shutil

import pytest

from tests.cases import slow
from tests.helpers import DATA

MODELS = ("h0.stan", "h1.stan")


# The right values are by closed forms, and for the Gaussian process by quadrature.
@pytest.mark.parametrize(
    ("folder", "data", "right"),
    [
        ("void-return", "d.csv", -1.420),
        slow("gp-ard", "d.json", 3.298),
        ("trace", "data.json", -0.142),
    ],
)
def test_the_bayes_factor_is_that_of_stan(project, folder, data, right):
    shutil.copytree(DATA / "inputs" / folder, project.folder, dirs_exist_ok=True)
    found = project.result("bf", *MODELS, "--data", data)["log_bf"]["h1"]["estimate"]
    assert found == pytest.approx(right, abs=0.03)


def test_a_loop_over_integer_outcomes_may_have_no_pass(project):
    """As for an animal that was caught only once."""
    project.write(
        "m.stan",
        """data { array[2, 4] int H; array[2] int first; array[2] int last; }
        parameters { real<lower=0, upper=1> p; }
        model { for (i in 1:2) for (j in (first[i] + 1):last[i]) H[i, j] ~ bernoulli(p); }""",
    )
    data = {"H": [[1, 0, 1, 0], [0, 0, 0, 1]], "first": [1, 4], "last": [3, 4]}
    project.spec(models={"H0": "m.stan", "H1": "m.stan"}, data=data)
    found = project.result("bf", "audit.yaml")["log_evidence"]["H0"]["estimate"]
    assert found == pytest.approx(math.log(1 / 6), abs=0.01)


@pytest.mark.parametrize("command", ["bf", "lint"])
def test_a_missing_function_is_refused_by_name_and_line(project, command):
    shutil.copytree(DATA / "inputs" / "trace", project.folder, dirs_exist_ok=True)
    project.edit("h1.stan", "trace((y - mu) * (y - mu)')", "inv_inc_beta(2, 3, inv_logit(mu))")
    refusal = project.refusal(command, *MODELS, "--data", "data.json")
    assert "h1.stan:5" in refusal and "cannot run `inv_inc_beta`" in refusal
    assert "--engine cmdstan" in refusal
