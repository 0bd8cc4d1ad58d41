"""Comparisons that break a premise, or only seem to. The values are exact or from quadrature."""

import shutil
import subprocess

import pytest

from tests.cases import slow_except
from tests.helpers import DATA

PAIR = ("h0.stan", "h1.stan")


@pytest.fixture
def case(project):
    """Copies a case into the project, and returns the arguments that name its models and data."""

    def copied(name):
        shutil.copytree(DATA / "premises" / name, project.folder, dirs_exist_ok=True)
        if (project.folder / "audit.yaml").exists():
            return ["audit.yaml"]
        data = min([*project.folder.glob("*.json"), *project.folder.glob("*.csv")])
        return [*sorted(each.name for each in project.folder.glob("*.stan")), "--data", data.name]

    return copied


def against(result):
    return {each["name"]: each for each in result["premises"] if each["status"] != "established"}


FLAGGED = {
    "sar": ("likelihood", "unknown", "on both sides"),
    "if-y-cutoff": ("likelihood", "violated", "outcome itself selects"),
    "likelihood-floor": ("likelihood", "violated", "floor of 1e-10"),
    "short-normaliser": ("likelihood", "unknown", "sum that stops too early"),
    "flat-normal-lognormal": ("prior", "unknown", "`mu`"),
    "minimum-as-data": ("prior", "violated", "`fastest`"),
    "likert-bounds": ("likelihood", "unknown", "two readings"),
}


@pytest.mark.parametrize("name", slow_except(["likelihood-floor"], FLAGGED))
def test_a_broken_premise_is_named(project, case, name):
    premise, status, words = FLAGGED[name]
    result = project.result("lint", *case(name), code=1 if status == "violated" else 3)
    (found,) = against(result).values()
    assert (found["name"], found["status"]) == (premise, status) and words in found["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("name", FLAGGED)
def test_neither_bf_nor_run_then_exits_0(project, case, name):
    arguments = case(name)
    assert FLAGGED[name][0] in against(project.result("bf", *arguments, code=3))
    code = 1 if FLAGGED[name][1] == "violated" else 3
    assert project.command("run", *arguments, "--simulations", 48).returncode == code


@pytest.mark.slow
def test_a_flat_prior_with_two_meanings_is_flagged_in_other_units_too(project, case):
    case("flat-normal-lognormal")
    assert against(project.result("bf", *PAIR, "--data", "seconds.csv", code=3)).keys() == {"prior"}


REFUSED = {
    "fixed-total": "takes totals of `y` as given",
    "hurdle-vs-density": "gives the value 0 of `y` a probability",
    "pairing": "pair the values of `y` with different values of `x`",
}


@pytest.mark.parametrize("name", slow_except(["fixed-total"], REFUSED))
def test_other_random_quantities_are_refused(project, case, name):
    assert REFUSED[name] in " ".join(project.refusal("bf", *case(name)).split())


@pytest.mark.brms
def test_other_trials_in_brms_are_refused(project):
    shutil.copytree(DATA / "premises" / "brms-trials", project.folder, dirs_exist_ok=True)

    def make():
        subprocess.run(["Rscript", "make.R"], cwd=project.folder, check=True, capture_output=True)

    make()
    assert "numbers of trials" in " ".join(project.refusal("bf", "tr0.rds", "tr1.rds").split())
    project.edit("make.R", "trials(n)", "trials(n_valid)")
    make()
    log_bf = project.result("bf", "tr0.rds", "tr1.rds")["log_bf"]["tr1"]
    assert log_bf["estimate"] == pytest.approx(-1.520, abs=0.02)


SELECTED = "if (y[n] > cutoff) target += normal_lpdf(y[n] | mu, 1)"
MENDED = {
    "sar": ({"y, 1);": "y, 1); target += log_determinant(identity_matrix(N) - rho * W);"}, -0.797),
    "if-y-cutoff": ({SELECTED: f"{SELECTED} - normal_lccdf(cutoff | mu, 1)"}, -1.114),
    "likelihood-floor": ({"log(fmax(exp(": "(((", ", 1e-10))": "))"}, 22.45),
    "short-normaliser": ({"vector[31]": "vector[201]", "0:30": "0:200"}, 0.04),
    "fixed-total": ({"y ~ poisson(lambda)": "y ~ multinomial(rep_vector(1.0 / K, K))"}, -3.440),
    "prior-range-as-outcome": ({}, 1.515),
    "outside-interval": ({}, 0.861),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MENDED)
def test_the_sound_form_gives_the_right_value(project, case, name):
    arguments, (edits, right) = case(name), MENDED[name]
    for program in (project.folder / each for each in PAIR):
        for old, new in edits.items():
            program.write_text(program.read_text().replace(old, new))
    result = project.result("bf", *arguments)
    assert not against(result)
    assert result["log_bf"]["h1"]["estimate"] == pytest.approx(right, abs=0.03)


@pytest.mark.slow
def test_constants_that_posterior_sbc_cannot_see_fail_the_audit(project, case):
    result = project.result("run", *case("improper-halfnormal"), "--fail-fast", code=1)
    (shift,) = [x["log_bf_shift"] for x in result["lint"]["findings"] if x["severity"] == "error"]
    assert shift == pytest.approx(-1.386, abs=0.02)


@pytest.mark.slow
def test_2000_trials_are_measured_whole(project, case):
    arguments = case("out-of-time")
    found = against(project.result("lint", *arguments, code=1))
    assert (
        found.keys() == {"sample_space"} and "1,990 of the 2,000" in found["sample_space"]["detail"]
    )
    project.edit("rlbad.stan", "if (n > 10) ", "")
    assert not against(project.result("lint", *arguments))
