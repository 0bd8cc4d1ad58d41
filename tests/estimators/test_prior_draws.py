"""The draws from which chains and particles start."""

import numpy as np
import pytest

from bfcheck.estimators.prior_draws import draw_from_prior
from bfcheck.estimators.settings import AUDIT_SAMPLER
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel

PROGRAM = """
data { int J; vector[J] y; }
parameters { vector[J] theta; }
model { target += normal_lpdf(theta | 500, 20); target += normal_lpdf(y | theta, 1); }
"""


@pytest.mark.parametrize("size", [5, 200], ids=["exactly", "by_nuts"])
def test_they_are_in_the_units_of_the_prior(project, size):
    data = {"J": size, "y": np.zeros(size)}
    model = StanModel(project.program(PROGRAM))
    found = draw_from_prior(Problem(model, data, AUDIT_SAMPLER, 1))
    assert found.is_proper
    assert [found.points.mean(), found.points.std()] == pytest.approx([500, 20], abs=2)
