import json
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from tests.cases import slow
from tests.helpers import Project
from tests.linting.correct import (
    AMBIGUOUS,
    HAND_WRITTEN,
    MEASURED,
    PRIORS,
    partner_of,
)
from tests.linting.programs import (
    BOTH,
    MU,
    NORMAL,
    SIGMA,
    SIMULATOR,
    found,
    lint,
    normal,
    stan,
    unknown_priors,
)

BRMS = Path(__file__).parent / "brms"
# One program of each kind, with the data that `make test` lints it on.
QUICK = {
    "truncated_tilde": "fixed",
    "censored_lccdf": "fixed",
    "log_mix": "fixed",
    "zero_inflated": "simulated",
    "lp_functions": "fixed",
    "jacobian": "fixed",
    "jacobian_of_the_outcome": "fixed",
    "schools_non_centred": "simulated",
    "measurement_error": "fixed",
    "ordinal": "fixed",
    "state_space": "fixed",
    "dependent_bounds": "fixed",
    "hand_written_likelihood": "simulated",
    "hand_written_series": "fixed",
    "shifted_lognormal": "fixed",
    "censored_latent": "fixed",
    "missing_merged": "simulated",
    "likelihood_as_a_density_of_the_parameter": "fixed",
}


def assert_normalised(result):
    assert not [each for each in result.findings if each.undermines]
    assert not found(result, "prior_mass")
    assert result.log_prior_mass["H1"].estimate == pytest.approx(0, abs=0.025)


@pytest.fixture(scope="module")
def linted(tmp_path_factory, pool):
    """Lints each correct program once for all tests."""

    @cache
    def result_of(name, data):
        project = Project(tmp_path_factory.mktemp(name), pool)
        program = (MEASURED | AMBIGUOUS)[name]
        partner = partner_of(name, program) if name in MEASURED else None
        simulator = SIMULATOR if data == "simulated" else None
        return lint(project, program, partner, simulator=simulator, constants="full")

    return result_of


def on_either_data(names):
    cases = product(names, ["fixed", "simulated"])
    return [(name, data) if QUICK.get(name) == data else slow(name, data) for name, data in cases]


@pytest.mark.parametrize(("name", "data"), on_either_data(MEASURED))
def test_a_correct_program_is_checked_whole(linted, name, data):
    result = linted(name, data)
    assert_normalised(result)
    assert result.findings == []


@pytest.mark.parametrize(("name", "data"), on_either_data(AMBIGUOUS))
def test_what_cannot_be_measured_is_not_guessed(linted, name, data):
    result = linted(name, data)
    assert not result.errors and result.verdict == "inconclusive"


def test_no_observations_settle_an_ambiguity(project):
    assert_normalised(lint(project, MEASURED["hand_written_likelihood"], prior_only={"N": 0}))


def test_a_switch_settles_an_ambiguity(project):
    program = stan(BOTH, f"{PRIORS} if (!prior_only) {{ {HAND_WRITTEN} }}")
    assert_normalised(lint(project, program, prior_only={"prior_only": 1}))


def test_a_prior_that_needs_the_design_survives_no_observations(project):
    program = normal("real b;", "target += normal_lpdf(b | 0, sqrt(N));")
    assert_normalised(lint(project, program, prior_only={"N": 0}))


def test_a_switch_does_not_take_a_bound_that_stands_for_data_for_the_prior(project):
    program = MEASURED["censored_latent"].replace("data {", "data {\nint prior_only;")
    program = program.replace(NORMAL, f"if (!prior_only) {NORMAL}")
    result = lint(project, program, program, prior_only={"prior_only": 1}, constants="full")
    assert not result.errors


def test_a_missing_value_is_not_flat_because_the_switch_hides_its_density(project):
    likelihood = "target += normal_lpdf(append_row(y, missing) | mu, sigma);"
    program = stan(f"{BOTH} vector[M] missing;", f"{PRIORS} if (!prior_only) {likelihood}")
    result = lint(project, program, prior_only={"prior_only": 1})
    assert not found(result, "flat_prior") and not unknown_priors(result)


@pytest.mark.parametrize(
    ("prior_only", "why"),
    [({"prior_only": 0}, "does not change"), ({"prior_only": 1}, "leaves part")],
)
def test_a_switch_that_leaves_likelihood_on_gives_no_number(project, prior_only, why):
    program = normal(priors="if (!prior_only) target += normal_lpdf(w | mu, 1);")
    result = lint(project, program, program, prior_only=prior_only)
    assert not result.errors
    assert why in unknown_priors(result)["H1"]


@pytest.mark.parametrize(
    "effect",
    [
        "target += normal_lpdf(b | 0, sigma);",
        "target += multi_normal_lpdf(b | rep_vector(0, M), N * sigma^2 * inverse(X' * X));",
    ],
)
def test_shared_improper_priors_are_a_note(project, effect):
    null = stan(BOTH, "target += -log(sigma); target += normal_lpdf(y | mu, sigma);")
    likelihood = "target += normal_lpdf(y | mu + X * b, sigma);"
    program = stan(f"{BOTH} vector[M] b;", f"target += -log(sigma); {effect} {likelihood}")
    result = lint(project, program, null)
    assert [(each.rule, each.severity) for each in result.findings] == [("flat_prior", "note")] * 2
    assert "posterior SBC" in result.findings[0].message
    assert "prior_mass" in result.checked["H1"]


def test_the_same_tildes_in_both_models_cancel(project):
    program = f"{MU} {SIGMA} y ~ normal(%s, sigma);"
    result = lint(project, stan(BOTH, program % "mu * x"), stan(BOTH, program % "mu"))
    assert [(each.rule, each.severity) for each in result.findings] == [
        ("dropped_constants", "note")
    ]


@pytest.mark.parametrize("prior_only", [None, {"prior_only": 1}])
@pytest.mark.parametrize(("name", "mass"), [("zip", 0), slow("cens", 0), slow("ord", -0.693)])
def test_brms_output(project, name, mass, prior_only):
    """brms leaves the K! out of its ordered thresholds."""
    program, data = (BRMS / f"{name}.stan").read_text(), (BRMS / f"{name}.json").read_text()
    result = lint(project, program, program, data=json.loads(data), prior_only=prior_only)
    assert not result.errors
    assert result.log_prior_mass["H1"].estimate == pytest.approx(mass, abs=0.025)


def test_a_bound_on_a_logarithm_cuts_the_prior(project):
    prior = "target += exponential_lpdf(c | 1) - exponential_lccdf(1 | 1);"
    program = normal("real<lower=0> c;", prior, derived="real<lower=0> s = log10(c);")
    assert_normalised(lint(project, program))


def test_a_density_of_a_literal_is_no_other_outcome(project):
    model = "target += poisson_lpmf(k | p); target += poisson_lpmf(0 | p);"
    program = stan("real<lower=0, upper=1> p;", model)
    assert not lint(project, program, program).errors
