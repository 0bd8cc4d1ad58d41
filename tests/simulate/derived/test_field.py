"""Programs in the styles that people write, from their priors to their data."""

import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.deriving.setup import with_derived_simulator
from tests.simulate.derived.comparing import LEVEL, namespace, p_value
from tests.simulate.derived.field import PROGRAMS

REFUSED = {"sliced_missing": "both data and parameters"}
PROPER = [name for name, each in PROGRAMS.items() if each.is_proper and name not in REFUSED]


def derived_plan(project, program):
    project.write("model.stan", program.stan)
    project.spec(models={"H0": "model.stan", "H1": "model.stan"}, data=program.data)
    return with_derived_simulator(Workers(project.pool, project.load()))[0].plan


@pytest.mark.slow
@pytest.mark.parametrize("name", PROPER)
def test_prior_predictive_data_agree_with_an_independent_simulator(project, name):
    program, rng = PROGRAMS[name], np.random.default_rng(1)
    with Session.open(derived_plan(project, program)) as session:
        draws = session.simulator.stream(0, rng)
        ours = [next(draws).generated for _ in range(500)]
    theirs = [program.simulate(namespace(program.data), rng) for _ in range(2000)]
    assert ours[0].keys() == theirs[0].keys()
    if "N_cens" in ours[0]:  # The number of values varies.
        ours, theirs = ([x | {"y_obs": x["y_obs"].sum()} for x in each] for each in (ours, theirs))
    assert p_value(ours, theirs) > LEVEL


@pytest.mark.parametrize("name", REFUSED)
def test_the_others_are_refused_at_a_line(project, name):
    with pytest.raises(InputError, match=REFUSED[name]) as refusal:
        derived_plan(project, PROGRAMS[name])
    statement = (project.folder / "model.stan").read_text().splitlines()[refusal.value.line - 1]
    assert "normal" in statement and "`observe` hook" in refusal.value.fix
