"""Which priors are varied when the user names none."""

import pytest

from bfcheck.base.errors import InputError
from bfcheck.workflows.sensitivity.choosing import default_priors, named_priors
from bfcheck.workflows.setting import priors_in
from tests import projects
from tests.helpers import AUDITS


def chosen(project, audit="audit.yaml", data=None):
    loaded = project.load(audit)
    found, notes = default_priors(loaded, priors_in(loaded, data or {}))
    return [(each.name, [loaded.names[at] for at in each.parts]) for each in found], " ".join(notes)


def test_a_prior_of_several_models_is_one_curve(project):
    found, _ = chosen(project, AUDITS / "meta_analysis.yaml")
    assert found == [("mu", ["FE1", "RE1"]), ("tau", ["RE0", "RE1"])]


def test_brms_coefficients_go_by_their_names(project):
    assert chosen(project, AUDITS / "reading_times" / "audit.yaml") == (
        [("b_cond", ["effect"])],
        "",
    )
    loaded = project.load(AUDITS / "reading_times" / "audit.yaml")
    (found,), notes = named_priors(["effect.sd_subj__cond"], loaded, priors_in(loaded, {}))
    assert found.parts == {1: [("sd_1", 2)]} and "in null stayed as it is" in notes[0]


def test_one_parameter_with_two_priors_has_two_curves(project):
    projects.normal(project)
    assert chosen(project)[0] == [("mu", ["H0"]), ("mu", ["H1"])]


def test_standardised_group_effects_are_left_to_their_scale(project):
    found, notes = chosen(project, AUDITS / "turtles.yaml")
    assert found == [("sigma", ["H1"])] and "`z` in H1 was left alone" in notes


def test_centred_group_effects_and_priors_without_a_scale_are_named(project):
    prior = "mu ~ normal(0, tau); tau ~ exponential(1); p ~ beta(2, 2);"
    projects.mean_test(project, prior, "real mu; real<lower=0> tau; real<lower=0, upper=1> p;")
    found, notes = chosen(project)
    assert found == [("tau", ["H1"])] and "`mu` in H1 was left" in notes and "is beta" in notes


def test_a_parameter_as_the_location_does_not_make_a_group_effect(project):
    projects.mean_test(
        project, "mu ~ normal(a, 1); a ~ exponential(1);", "real<lower=0> a; real mu;"
    )
    assert chosen(project)[0] == [("a", ["H1"]), ("mu", ["H1"])]


def test_without_such_a_prior_the_others_are_offered(project):
    with pytest.raises(InputError, match=r"same priors\n`--prior` can pick `alpha`"):
        chosen(project, AUDITS / "radiata.yaml")
