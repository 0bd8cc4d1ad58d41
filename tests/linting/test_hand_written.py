"""Likelihoods that stand-ins cannot settle, and from most of which no simulator is derived."""

import pytest

from tests.cases import slow_except
from tests.linting.hand_written import HAND_WRITTEN
from tests.linting.programs import DATA, MU, found, lint, stan

QUICK = ["joint_normal", "rare_function", "rate"]
UNTRACED = "0 * mu * eigenvectors_sym([[2, 1], [1, 2]])[1, 1]"
"""The tracer lacks this function."""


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


@pytest.mark.parametrize(
    ("name", "values", "density"),
    [
        ("y", [1e-6, 0.2, 0.5, 0.9, 0.999, 1e-3], "-0.9 * log(v * (1 - v)) - lbeta(0.1, 0.1)"),
        ("y", [1.5, 2, 30, 900, 1.1, 7], "v < 1 ? negative_infinity() : log(0.3) - 1.3 * log(v)"),
        ("k", [90, 2500, 700, 1300, 20, 400], "log(0.001) + v * log(0.999)"),
    ],
    ids=["poles", "heavy_tail", "large_counts"],
)
def test_mass_that_lies_far_from_the_data_is_counted(project, name, values, density):
    program = stan("real mu;", f"{MU} for (v in {name}) target += ({density}) + {UNTRACED};")
    result = lint(project, program, program, data=DATA | {name: values})
    assert result.log_joint_mass["H1"].estimate == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("more", ["0", UNTRACED], ids=["traced", "untraced"])
@pytest.mark.parametrize(("counts", "is_cut"), [([1, 1, 2, 1, 3, 1], True), ([9, 14] * 3, False)])
def test_bounds_that_cut_a_hand_written_density_need_a_truncation(project, more, counts, is_cut):
    head = "data { array[6] int<lower=1> k; } parameters { real<lower=0> mu; }"
    programs = [
        f"{head} model {{ target += exponential_lpdf(mu | 0.2); for (v in k) target += {each}; }}"
        for each in (
            f"v * log(mu) - mu - lgamma(v + 1) + {more}",
            "poisson_lpmf(v | mu) - log1m_exp(-mu)",
        )
    ]
    faults = [x for x in lint(project, *programs, data={"k": counts}).findings if x.undermines]
    assert [(x.rule, x.model) for x in faults] == ([("likelihood_mass", "H1")] if is_cut else [])


def test_the_key_outcome_is_not_given_up_for_other_data(project):
    """Both lack `lgamma(k + 1)`. The second also looks like a density of `se`."""
    kernels = (
        "for (n in 1:N) target += k[n] * (mu + log(se[n])) - exp(mu) * se[n];",
        """for (n in 1:N) target += lgamma(k[n] + 2) + 2 * log(2 / (2 + exp(mu) * se[n]))
        + k[n] * log(exp(mu) * se[n] / (2 + exp(mu) * se[n]));""",
    )
    result = lint(project, *(stan("real mu;", f"{MU} {x}") for x in kernels), outcome="k")
    assert [(each.rule, each.severity) for each in result.findings] == [("likelihood_mass", "note")]


def test_a_scale_in_one_branch_may_be_negative_in_the_other(project):
    branches = "if (b > 0) y ~ gamma(2, b); else y ~ gamma(2, 1 - b);"
    program = stan("real b;", f"b ~ normal(0, 1); {branches}")
    result = lint(project, program, program, constants="full")
    assert result.findings == []
    assert result.log_prior_mass["H1"].estimate == pytest.approx(0, abs=0.02)


def test_the_key_outcome_hides_no_density_of_other_data(project):
    model = "mu ~ normal(0, 1); y ~ normal(mu, 1);"
    programs = stan("real mu;", f"{model} w ~ normal(mu, 1);"), stan("real mu;", model)
    result = lint(project, *programs, outcome="y")
    assert found(result, "same_observations", "error")
