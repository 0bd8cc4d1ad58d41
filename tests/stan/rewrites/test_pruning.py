import numpy as np
import pytest

from bfcheck.linting.measurements.points import random_points
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.rewrites.pruning import pruned
from tests.linting.correct import AMBIGUOUS, MEASURED
from tests.linting.programs import DATA, normal

PROGRAMS = MEASURED | AMBIGUOUS
PROGRAMS["cut"] = normal(
    "real c;", "c ~ normal(0, 1);", derived="real a = c, b; real<lower=0> d = a;"
)
PROGRAMS["loop"] = normal(priors="for (n in 1:N) { int a = n; if (a > 2) break; target += -mu; }")


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_density_is_kept(project, name):
    prior = Factorisation(project.program(PROGRAMS[name])).prior
    whole, short = (StanModel(each).bind(DATA, 1) for each in (prior, pruned(prior)))
    points = random_points(len(whole.coordinates()))[:25]
    np.testing.assert_allclose(short.log_density(points), whole.log_density(points))


def test_what_only_the_likelihood_used_is_gone(project):
    prior = Factorisation(project.program(MEASURED["change_point"])).prior
    assert "poisson" in prior.text and "poisson" not in pruned(prior).text
