"""A rescaled program has the density of one with the wider prior written out."""

import numpy as np
import pytest

from bfcheck.inputs.files import as_data
from bfcheck.models.priors.rescaling import rescaled, why_unscalable
from bfcheck.models.priors.stated import Priors
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.factor import SCALE_FACTOR
from tests.cases import slow_except
from tests.simulate.derived.field import PROGRAMS

DATA = as_data({"y": 0.3, "s": 0.5, "scales": [0.5, 1, 2], "S": [[1, 0.5], [0.5, 2]]})
PROGRAM = """
data {{ real y; real s; array[3] real scales; matrix[2, 2] S; }}
parameters {{ {parameters} }}
model {{
  {prior}
  y ~ normal(0, 1);
}}
"""
POSITIVE, VECTOR = "real<lower=0> b;", "vector[3] b;"
# The parameters, the name to rescale, the prior, and that prior at three times its scale.
CASES = [
    ("real b;", "b", "b ~ std_normal();", "b ~ normal(0, 3);"),
    ("real b;", "b", "b ~ student_t(4, 1, s + 1);", "b ~ student_t(4, 1, 4.5);"),
    (POSITIVE, "b", "b ~ exponential(2);", "b ~ exponential(2.0 / 3);"),
    (POSITIVE, "b", "b ~ gamma(2, 1);", "b ~ gamma(2, 1.0 / 3);"),
    (POSITIVE, "b", "b ~ inv_gamma(2, 1);", "b ~ inv_gamma(2, 3);"),
    (POSITIVE, "b", "b ~ normal(1, 1) T[0, ];", "b ~ normal(1, 3) T[0, ];"),
    (
        POSITIVE,
        "b",
        "target += normal_lpdf(b | 1, 1) + 0.17275377902345;",
        "b ~ normal(1, 3) T[0, ];",
    ),
    (
        "real<lower=-1, upper=2> b;",
        "b",
        "b ~ cauchy(0, s); target += -log(cauchy_cdf(2 | 0, s) - cauchy_cdf(-1 | 0, s));",
        "b ~ cauchy(0, 1.5) T[-1, 2];",
    ),
    (
        "real m; vector<lower=0>[2] b;",
        "b",
        "m ~ normal(0, 1); target += normal_lpdf(b | m, 1) - 2 * normal_lccdf(0 | m, 1);",
        "m ~ normal(0, 1); target += normal_lpdf(b | m, 3) - 2 * normal_lccdf(0 | m, 3);",
    ),
    (
        "real m; real<lower=0> b;",
        "b",
        "m ~ normal(0, 1); target += normal_lpdf(b | m, 1) - log(Phi(m));",
        "m ~ normal(0, 1); b ~ normal(m, 3) T[0, ];",
    ),
    (VECTOR, "b", "b ~ normal(0, scales);", "b ~ normal(0, [1.5, 3, 6]);"),
    (VECTOR, "b[2]", "b ~ normal(0, scales);", "b ~ normal(0, [0.5, 3, 2]);"),
    (VECTOR, "b[3]", "for (k in 1:3) b[k] ~ normal(k, 1);", "b ~ normal([1, 2, 3], [1, 1, 3]);"),
    (
        VECTOR,
        "b[2]",
        "b[1] ~ normal(0, 5); target += normal_lpdf(b[2:] | 0, 1);",
        "b ~ normal(0, [5, 3, 1]);",
    ),
    (
        "vector<lower=0>[3] b;",
        "b[1]",
        "target += normal_lpdf(b | 1, 1) - 3 * normal_lccdf(0 | 1, 1);",
        "b[1] ~ normal(1, 3) T[0, ]; for (k in 2:3) b[k] ~ normal(1, 1) T[0, ];",
    ),
    ("vector[2] b;", "b", "b ~ multi_normal([0, 1]', S);", "b ~ multi_normal([0, 1]', 9 * S);"),
    (
        "vector[2] b;",
        "b",
        "b ~ multi_normal_prec([0, 1]', S);",
        "b ~ multi_normal_prec([0, 1]', S / 9);",
    ),
    (
        "real b;",
        "b",
        "target += log_mix(0.3, normal_lpdf(b | -1, 1), normal_lpdf(b | 1, 2));",
        "target += log_mix(0.3, normal_lpdf(b | -1, 3), normal_lpdf(b | 1, 6));",
    ),
    (
        "real<lower=0> a; real b;",
        "b",
        "a ~ gamma(2, 2); b / a ~ cauchy(0, 1); target += -log(a);",
        "a ~ gamma(2, 2); b ~ cauchy(0, 3 * a);",
    ),
]


def priors_of(project, parameters, prior):
    model = StanModel(project.program(PROGRAM.format(parameters=parameters, prior=prior)))
    return Priors(model, DATA)


def densities(model, data):
    bound = model.with_all_constants().bind(data, 1)
    return bound.log_density(np.random.default_rng(1).normal(size=(6, len(bound.coordinates()))))


@pytest.mark.parametrize(("parameters", "name", "prior", "wider"), CASES)
def test_the_density_is_that_of_the_prior_written_out(project, parameters, name, prior, wider):
    priors, expected = (priors_of(project, parameters, each) for each in (prior, wider))
    assert why_unscalable(priors, priors.named(name)) is None
    model, factor = rescaled(priors, priors.named(name)).model, SCALE_FACTOR
    assert densities(model, DATA | {factor: 3}) == pytest.approx(densities(expected.model, DATA))
    assert densities(model, DATA | {factor: 1}) == pytest.approx(densities(priors.model, DATA))
    assert model.source.text.count("\n") == priors.model.source.text.count("\n")


@pytest.mark.parametrize(
    ("parameters", "prior", "mass"),
    [
        (POSITIVE, "b ~ normal(1, 1);", "kept"),
        ("ordered[2] b;", "b ~ normal([0, 1], 1);", "measure"),
        ("real a; real<lower=a> b;", "a ~ normal(1, 1); b ~ normal(0, 1);", "measure"),
        ("real b;", "b ~ normal(0, 1); target += log(square(b));", "measure"),
        ("real b;", "b ~ normal(1, 1); if (b < 0) reject(b);", "measure"),
        (
            POSITIVE,
            "target += log_mix(0.5, normal_lpdf(b | 0, 1), normal_lpdf(b | 1, 1));",
            "measure",
        ),
        (
            "real m; real b;",
            "b ~ normal(m, 1); if (b < 0) reject(b); target += -log(Phi(m));",
            "lost",
        ),
    ],
)
def test_it_knows_when_the_mass_may_change(project, parameters, prior, mass):
    priors = priors_of(project, parameters, prior)
    assert rescaled(priors, priors.named("b")).mass == mass


@pytest.mark.parametrize(
    ("parameters", "name", "prior", "words"),
    [
        ("real<lower=0, upper=1> b;", "b", "b ~ beta(2, 2);", "is beta"),
        ("real b;", "b", "target += -square(b);", "not one of Stan's distributions"),
        ("vector[2] b;", "b[1]", "b ~ multi_normal([0, 1]', S);", "a joint one"),
    ],
)
def test_a_prior_without_a_scale_is_named(project, parameters, name, prior, words):
    priors = priors_of(project, parameters, prior)
    assert words in why_unscalable(priors, priors.named(name))


@pytest.mark.parametrize(
    ("parameters", "prior", "written"),
    [
        (POSITIVE, "b ~ cauchy(0, inv_sqrt(2));", "cauchy(0, 0.7071), above 0"),
        (POSITIVE, "b ~ gamma(2, 2 * s);", "gamma(2, 1)"),
        ("real a; real b;", "b ~ normal(0, s * exp(a));", "normal(0, 0.5 * exp(a))"),
        (POSITIVE, "target += -log(b);", "target += -log(b), above 0"),
        ("real b;", "", "flat"),
        (
            "real b;",
            "if (s) b ~ normal(0, 1); else b ~ cauchy(0, 1);",
            "normal(0, 1) or cauchy(0, 1)",
        ),
    ],
)
def test_a_prior_is_written_with_its_numbers(project, parameters, prior, written):
    priors = priors_of(project, parameters, prior)
    assert priors.written(*priors.named("b")) == written


QUICK = ["gaussian_mixture", "garch", "radon", "reading_times", "signal_detection"]


@pytest.mark.parametrize("name", slow_except(QUICK, PROGRAMS))
def test_any_prior_of_a_realistic_program_is_unchanged_at_1_and_changed_at_2(project, name):
    model = StanModel(project.program(PROGRAMS[name].stan))
    priors = Priors(model, data := as_data(PROGRAMS[name].data))
    assert len(set(map(priors.identity, priors.parts))) == len(priors.parts)
    given = densities(model, data)
    for part in (each for each in priors.parts if not why_unscalable(priors, [each])):
        edited = rescaled(priors, [part]).model
        same, wider = (densities(edited, data | {SCALE_FACTOR: factor}) for factor in (1, 2))
        assert same == pytest.approx(given, nan_ok=True)
        assert (wider != given)[np.isfinite(given)].all()
