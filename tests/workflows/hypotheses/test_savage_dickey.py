"""The Savage–Dickey ratio is what brms gives, and an audit tells when that is wrong."""

import math
import subprocess

import numpy as np
import pytest
from scipy import stats

from bfcheck.evidence.density_ratio import log_density_ratio

PROGRAM = """data { int N; vector[N] y; }
parameters { real mu; real<lower=0> sigma; }
model { mu ~ normal(0, 0.5); sigma ~ lognormal(0, 0.3); y ~ normal(mu, sigma); }"""
SHARES = (np.arange(4000) + 0.5) / 4000
DRAWS = {
    "centre": (stats.norm(0.1, 0.2), stats.norm(0, 1)),
    "tail": (stats.norm(0.7, 0.2), stats.cauchy(0, 0.7)),
    "beyond": (stats.norm(-0.85, 0.2), stats.t(3, 0, 2.5)),
    "bound": (stats.gamma(1.5), stats.halfnorm(0, 3)),
}
BY_BRMS = {
    "centre": 4.4282403,
    "tail": 0.00770985897,
    "beyond": 5.65055123e-05,
    "bound": 1.25150078,
}
"""What `density_ratio` of brms 2.23 gives on those quantiles, under R 4.5."""


@pytest.mark.parametrize("name", DRAWS)
def test_the_ratio_is_that_of_brms(name):
    found = log_density_ratio(*(each.ppf(SHARES) for each in DRAWS[name]))
    assert math.exp(found) == pytest.approx(BY_BRMS[name], rel=1e-6)


@pytest.mark.brms
def test_hypothesis_gives_the_same_on_the_same_draws(tmp_path):
    rng = np.random.default_rng(1)
    posterior, prior = rng.normal(0.5, 0.2, 4000), rng.standard_cauchy(4000)
    np.savetxt(
        tmp_path / "d.csv", np.c_[posterior, prior], delimiter=",", header="b,prior_b", comments=""
    )
    # It takes the draws of a fit, so this is the function that it calls for an equality.
    ratio = 'brms:::evidence_ratio(d$b, wsign = "equal", prior_samples = d$prior_b)'
    code = f'd <- read.csv("d.csv"); cat(sprintf("%.12g", {ratio}))'
    done = subprocess.run(["Rscript", "-e", code], cwd=tmp_path, capture_output=True, check=True)
    assert math.exp(log_density_ratio(posterior, prior)) == pytest.approx(
        float(done.stdout), rel=1e-6
    )


def on_effect(project, size):
    values = stats.norm.ppf((np.arange(40) + 0.5) / 40) + size
    project.write("model.stan", PROGRAM)
    project.write("d.csv", "y\n" + "\n".join(f"{each:.3f}" for each in values))
    return "model.stan", "--data", "d.csv", "--hypothesis", "none: mu = 0"


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_its_audit_passes_on_a_small_effect_and_fails_on_a_large_one(project, seed):
    method = "--estimator", "savage_dickey", "--seed", seed
    assert project.result("run", *on_effect(project, 0.3), *method)["verdict"] == "pass"
    found = project.result("run", *on_effect(project, 1.2), *method, code=1)
    assert 1e6 < math.exp(-found["log_bf"]["none"]["estimate"]) < 1e7
    assert "brms's `hypothesis()`" in found["causes"][0]


@pytest.mark.slow
def test_bf_trusts_it_only_where_the_programs_agree(project):
    found = project.result("bf", *on_effect(project, 0.3), "--estimator", "savage_dickey")
    right = found["log_bf_programs"]["none"]["estimate"]
    assert found["log_bf"]["none"]["estimate"] == pytest.approx(right, abs=0.2)
    project.result("bf", *on_effect(project, 1.2), "--estimator", "savage_dickey", code=3)


@pytest.mark.parametrize(
    ("size", "reported", "slips"),
    [
        (1.2, "3.1e-17", ["savage_dickey"]),
        (1.2, "5.4e20", ["savage_dickey", "inverse"]),
        (1.2, "0.0021", []),
        (0.3, "3.1e-17", []),
    ],
)
def test_a_reported_ratio_is_recognised(project, size, reported, slips):
    found = project.result("bf", *on_effect(project, size), "--reported", reported, code=3)
    assert found["reported"]["none"]["slips"] == slips


def test_it_refuses_what_is_no_point(project):
    given = *on_effect(project, 0.3), "--hypothesis", "mu > 0", "--estimator", "savage_dickey"
    assert "tests one equality, and the model H2 is not that" in project.refusal("bf", *given)
