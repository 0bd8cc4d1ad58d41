"""Which parameters are read as effects, and how."""

import numpy as np
import pytest

from bfcheck.models.effects.priors import has_group_effects
from bfcheck.models.effects.reading import read_effects
from bfcheck.models.stan import StanModel

DATA = {"g": np.arange(12) % 4 + 1, "x": np.linspace(-1, 1, 12), "y": np.arange(12.0)}
SHARED = "real mu; real<lower=0> tau; vector[4] z;"
PRIORS = "mu ~ normal(0, 1); tau ~ normal(0, 1);"
PLAIN = f"{PRIORS} z ~ std_normal();"
READ = {
    "non-centred": (SHARED, f"{PLAIN} y ~ normal(mu + tau * z[g], 1);", "mu z", ""),
    "centred": (SHARED, f"{PRIORS} z ~ normal(mu, tau); y ~ normal(z[g], 1);", "mu z", ""),
    "by hand, in a loop": (
        SHARED,
        f"{PLAIN} for (n in 1:12) target += -square(y[n] - mu - tau * x[n] * z[g[n]]) / 2;",
        "mu z",
        "",
    ),
    "the log of an SD": (
        "real mu; real v; vector[4] z;",
        "mu ~ normal(0, 1); v ~ normal(0, 1); z ~ std_normal(); y ~ normal(mu + exp(v) * z[g], 1);",
        "mu z",
        "",
    ),
    "a Cauchy and a flat coefficient": (
        f"{SHARED} real b; real c;",
        f"{PLAIN} b ~ cauchy(0, 1); y ~ normal(mu + b * x + c * x^2 + tau * z[g], 1);",
        "mu z",
        "b c",
    ),
    "a predictor without groups": (
        f"{SHARED} real s;",
        f"{PLAIN} s ~ normal(0, 1); y ~ normal(mu + tau * z[g], exp(s * x));",
        "mu z",
        "",
    ),
    "a bounded coefficient": (
        f"{SHARED} real<lower=0> b;",
        f"{PLAIN} b ~ normal(0, 1); y ~ normal(mu + b * x + tau * z[g], 1);",
        "mu z",
        "",
    ),
}


def model_of(project, parameters, model):
    text = "data { array[12] int g; vector[12] x; vector[12] y; }"
    return StanModel(project.program(f"{text} parameters {{ {parameters} }} model {{ {model} }}"))


@pytest.mark.parametrize("name", READ)
def test_effects_are_the_unbounded_parameters_of_a_predictor_with_groups(project, name):
    parameters, text, normal, others = READ[name]
    model = model_of(project, parameters, text)
    assert has_group_effects(model.factorisation)
    effects = read_effects(model, DATA, {"y"})
    names = np.array(list(effects.variables))[effects.variable_numbers]
    assert set(names[effects.is_normal]) == set(normal.split())
    assert set(names[~effects.is_normal]) == set(others.split())
    groups = np.flatnonzero(names == "z")
    assert np.array_equal(effects.meetings.toarray()[np.ix_(groups, groups)] > 0, np.eye(4))


@pytest.mark.parametrize(
    "text",
    [
        f"{PLAIN} y ~ normal(mu + z[g], tau);",
        f"{PRIORS} z ~ student_t(3, 0, 1); y ~ normal(mu + tau * z[g], 1);",
    ],
    ids=["a fixed scale", "effects that are not normal"],
)
def test_other_models_have_no_group_effects(project, text):
    model = model_of(project, SHARED, text)
    assert not has_group_effects(model.factorisation) and not read_effects(model, DATA, {"y"})


@pytest.mark.parametrize(
    ("prior", "improper"), [("tau ~ exponential(1);", []), ("target += -log(tau);", ["tau"])]
)
def test_a_random_walk_does_not_make_the_prior_of_its_sd_improper(project, prior, improper):
    walk = "z[1] ~ normal(mu, tau); z[2:4] ~ normal(z[1:3], tau);"
    model = model_of(project, SHARED, f"mu ~ normal(0, 1); {prior} {walk}")
    assert model.improper_coordinates(DATA) == improper
