"""DeepBF, ABC and the witness, from the audit file to the result."""

import itertools
import runpy
import shutil

import numpy as np
import pytest
from scipy.special import logsumexp

from bfcheck.base import cache
from bfcheck.base.errors import InputError
from tests import projects
from tests.helpers import AUDITS, failed_checks

COUNTS = runpy.run_path(str(AUDITS / "counts.py"))
Y = np.array([0, 3, 1, 0, 2, 1, 0, 1])


def exact(y):
    evidence = COUNTS["evidence"]({"y": np.asarray(y)}, None)
    return evidence["poisson"] - evidence["geometric"]


@pytest.fixture
def counts(project):
    shutil.copy(AUDITS / "counts.py", project.folder)
    spec = {"models": ["geometric", "poisson"], "simulator": "counts.py:simulate", "data": {"N": 8}}
    return lambda **keys: project.spec(
        **spec | {"estimator": {"method": "deepbf", "simulations": 40_000}} | keys
    )


@pytest.mark.slow
def test_deepbf_against_the_closed_form(project, counts):
    counts()
    result = project.bf(data={"y": Y}, partial_rows=2)
    assert result.log_bf["poisson"].estimate == pytest.approx(exact(Y), abs=0.2)
    assert 0 < result.log_bf["poisson"].mcse < 0.3 and not result.warnings
    partials = np.array([exact(Y) - exact(pair) for pair in itertools.combinations(Y, 2)])
    found = result.partial["poisson"]
    expected = [partials[0], partials.mean(), logsumexp(partials) - np.log(partials.size)]
    assert [found.partial, found.geometric, found.arithmetic] == pytest.approx(expected, abs=0.25)
    rng = np.random.default_rng(1)
    simulated = {
        model: np.array(
            [exact(COUNTS["simulate"](model, {"N": 8}, rng)["data"]["y"]) for _ in range(4000)]
        )
        for model in ("geometric", "poisson")
    }
    surprise = {
        "poisson": np.mean(simulated["poisson"] > exact(Y)),
        "geometric": np.mean(simulated["geometric"] <= exact(Y)),
    }
    assert result.distribution["poisson"].surprise == pytest.approx(surprise, abs=0.08)

    networks = len(cache.entries("networks"))
    assert "outside the range" in " ".join(project.bf(data={"y": Y * 1_000_000 - 5}).warnings)
    assert "beyond ±5" in " ".join(project.bf(data={"y": Y * 9}).warnings)
    for other in ({"y": Y[:5]}, {"y": Y[:5], "N": 5}):
        with pytest.raises(InputError, match="shape"):
            project.bf(data=other)
    assert len(cache.entries("networks")) == networks


@pytest.mark.slow
@pytest.mark.parametrize("method", ["deepbf", "abc"])
def test_training_on_accepted_data_still_gives_the_bayes_factor(project, method):
    estimator = {"method": method, "simulations": 20_000}
    projects.cheap(
        project,
        "def accept(data): return data['y'] > 1",
        accept="hooks.py:accept",
        estimator=estimator,
    )
    found = project.bf(data={"y": 1.5}).log_bf["H1"]
    assert found.estimate == pytest.approx(1, abs=max(0.1, 3 * found.mcse))


@pytest.mark.slow
def test_the_witness_fails_abc_on_the_mean_and_passes_the_closed_form(project, counts):
    witness = {"simulations": 10_000}
    counts(
        estimator={"method": "abc", "simulations": 40_000},
        summaries="counts.py:mean",
        witness=witness,
        simulations=500,
    )
    assert ("witness", "poisson") in failed_checks(project.run())
    counts(
        estimator={"method": "function", "function": "counts.py:evidence"},
        summaries="counts.py:mean",
        witness=witness,
    )
    result = project.run()
    assert result.verdict == "pass" and "witness" in {check.name for check in result.checks}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("audit", "verdict"), [("counts", "pass"), ("mixture", "pass"), ("counts_abc", "fail")]
)
def test_the_examples(project, audit, verdict):
    assert project.run(AUDITS / f"{audit}.yaml").verdict == verdict


@pytest.mark.slow
def test_the_witness_passes_turtles(project):
    assert project.run(AUDITS / "turtles.yaml", witness=True).verdict == "pass"
