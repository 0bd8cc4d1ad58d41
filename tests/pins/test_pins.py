import pytest

from tests.cases import slow_except
from tests.pins.comparisons import COMPARISONS
from tests.pins.pinning import assert_as_pinned

QUICK = [
    "brms/cens",
    "case/log_with_jacobian",
    "correct/censored_latent",
    "correct/hand_written_likelihood",
    "correct/missing_merged",
    "faulty/determinant",
    "faulty/interval",
    "field/garch",
]


@pytest.mark.parametrize("name", slow_except(QUICK, COMPARISONS))
def test_outcomes_roles_masses_and_findings_are_as_pinned(project, name):
    reference, program, data = COMPARISONS[name]
    project.write("h0.stan", reference)
    project.write("h1.stan", program)
    models = {"H0": "h0.stan", "H1": "h1.stan"}
    project.spec(models=models, data=data, constants="full", sampler={"timeout": 120})
    assert_as_pinned(project, name)
