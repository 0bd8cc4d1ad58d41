"""A new estimator is one file and one line."""

import shutil

import pytest
from scipy import stats

from tests import projects
from tests.helpers import ROOT, strict_json

ESTIMATOR = """
import numpy as np
from scipy.special import logsumexp

from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.posterior import Posterior
from bfcheck.records.evidence import Evidence


class PriorMean(DensityEstimator):
    def estimate_model(self, problem):
        prior = problem.model.prior().bind(problem.data, problem.seed)
        chains, bound = prior.sample(problem.sampler), problem.bind()
        likelihood = bound.log_density(chains.points[0]) - chains.log_density[0]
        evidence = Evidence(
            estimate=logsumexp(likelihood) - np.log(likelihood.size),
            own_warnings=["the likelihood is peaked"] * int(np.ptp(likelihood) > 10),
        )
        return Posterior(evidence, bound, chains, likelihood.size)
"""


def test_a_registered_estimator_gives_bayes_factors_and_its_own_warnings(project):
    shutil.copytree(ROOT / "bfcheck", project.folder / "copy" / "bfcheck")
    project.write("copy/bfcheck/estimators/prior_mean.py", ESTIMATOR)
    line = '"prior_mean": MethodEntry("prior_mean:PriorMean", "densities"),'
    project.edit("copy/bfcheck/inputs/methods.py", "METHODS = {", "METHODS = {" + line)
    keys = {"sampler": {"chains": 1, "draws": 5000}, "data": {"N": 1, "y": [2]}, "lint": False}
    projects.normal(project, estimator="prior_mean", **keys)
    done = project.cli(
        "bf", "audit.yaml", "-f", "json", env={"PYTHONPATH": str(project.folder / "copy")}
    )
    result = strict_json(done.stdout)
    exact = stats.norm.logpdf(2, scale=2**0.5) - stats.norm.logpdf(2, scale=1.04**0.5)
    assert result["log_bf"]["H1"]["estimate"] == pytest.approx(exact, abs=0.1)
    assert (done.returncode, result["estimator"]) == (3, "prior_mean")
    own, unconfirmed = result["warnings"]
    assert own == "H1: the likelihood is peaked." and unconfirmed.startswith("H0: no second route")
