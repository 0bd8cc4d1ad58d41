"""`bridge_sample_fit` warns of what `bf` does, and of constants that no other model cancels."""

import math

import pytest

from bfcheck import bridge_sample_fit
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.workflows.fit_checks import with_premises
from tests.linting.programs import DATA, normal

CUT = normal("ordered[5] c;", "c ~ normal(0, 1);")


def statuses(project, text, assumed=()):
    unsound = Evidence(estimate=0, own_warnings=["it is made up"])  # So nothing is fitted.
    model = StanModel(project.program(text))
    found = with_premises(unsound, model, DATA, assumed, 1, project.pool)
    return {each.name: each.status for each in found.premises}


def test_what_another_model_could_cancel_violates_a_premise_of_one_alone(project):
    text = normal("real c;").replace("(y |", "(log(y) |")
    found = statuses(project, text, assumed=["prior", "likelihood"])
    assert (found["prior"], found["likelihood"]) == ("violated", "violated")


def test_a_normalised_program_has_its_own_three_premises(project):
    expected = dict.fromkeys(["engine", "prior", "likelihood"], "established")
    assert statuses(project, normal()) == expected | {"integral": "unknown"}


@pytest.mark.slow
@pytest.mark.cmdstan
def test_a_fit_whose_prior_lacks_a_constant(project):
    import cmdstanpy

    from bfcheck.stan.engines.toolchain import executable

    model = cmdstanpy.CmdStanModel(exe_file=executable(project.program(CUT)))
    fit = model.sample(DATA, chains=2, seed=1, show_progress=False)
    (warning,) = bridge_sample_fit(fit, project.folder / "model.stan", DATA).warnings
    mass = float(warning.partition("log mass ")[2].partition(",")[0])
    assert mass == pytest.approx(-math.lgamma(6), abs=0.03) and "lgamma(5 + 1)" in warning
