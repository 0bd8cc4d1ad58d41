"""A hang, a crash or an exit costs that simulation and no other."""

import os

import numpy as np
import pytest

from bfcheck.workflows.run import resuming
from tests import projects
from tests.cases import slow
from tests.helpers import Project

FAULTY = """
exact = evidence


def evidence(data, rng):
    if data["y"] > 2.8:
        {fault}
    return exact(data, rng)
"""


def failures(project, out="run"):
    return {each.index: each for each in projects.stored(project, out) if each.failure}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("raise ValueError('boom')", "hooks.py:19: `evidence` raised ValueError: boom"),
        slow("sys.exit(5)", "called sys.exit(5)"),
        slow("os._exit(7)", "exit code 7"),
        (
            "import faulthandler; faulthandler._sigsegv()",
            "its process" if os.name == "nt" else "signal 11",
        ),
    ],
)
@pytest.mark.processes
def test_exactly_the_faulty_simulations_fail(project, pool, fault, words):
    projects.cheap(project, simulations=150)
    Project(project.folder, pool).run(out="clean")
    expected = {
        each.index: each.true_model
        for each in projects.stored(project, "clean")
        if each.evidence[1].estimate - each.evidence[0].estimate > 2.3
    }
    projects.cheap(project, FAULTY.format(fault=fault), simulations=150)
    result = project.run()
    assert (
        expected
        and {index: each.true_model for index, each in failures(project).items()} == expected
    )
    assert words in result.simulations.failures[0].reason
    assert result.verdict == "pass"


@pytest.mark.slow
@pytest.mark.processes
def test_a_simulator_that_dies_is_counted_by_its_true_model(project):
    dying = """
    def dying(model, data, rng):
        if model == "H1" and rng.random() < 0.06:
            os._exit(1)
        return simulate(model, data, rng)
    """
    projects.cheap(project, dying, simulator="hooks.py:dying", simulations=80)
    counts = project.run().simulations
    assert counts.failed_by_true_model == {"H0": 0, "H1": counts.failed} and counts.failed


@pytest.mark.slow
@pytest.mark.processes
def test_an_endless_loop_in_stan_is_stopped(project):
    projects.normal(project, simulations=60, lint=False, sampler=projects.QUICK | {"timeout": 3})
    project.write("marks.py", "def first(data, rng): return {'H0': 0, 'H1': data['y'][0]}")
    project.write(
        "marked.yaml",
        (project.folder / "audit.yaml").read_text()
        + "estimator: {method: function, function: marks.py:first}",
    )
    project.run("marked.yaml", out="marks")
    first = np.array([each.evidence[1].estimate for each in projects.stored(project, "marks")])
    limit = np.sort(first)[-3:-1].mean()
    project.edit(
        "h1.stan", "model {", f'model {{\n  while (y[1] > {limit} && mu > -1e300) print("again");'
    )
    result = project.run()
    assert failures(project).keys() == set(np.flatnonzero(first > limit))
    assert result.simulations.failures[0].reason == "fitting H1 took longer than the limit of 3 s"


def test_failed_simulations_can_be_tried_again(project):
    fault = "assert os.path.exists('mended')"
    projects.cheap(project, FAULTY.format(fault=fault), simulations=150)
    failed = project.run().simulations.failed
    project.write("mended", "")
    assert project.run().simulations.failed == failed > 0
    assert (
        resuming.run_audit(
            project.load(), project.folder / "run", project.pool, retry_failed=True
        ).simulations.failed
        == 0
    )
