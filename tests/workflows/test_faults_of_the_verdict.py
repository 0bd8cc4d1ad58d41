"""Audits that are about the user's own data, number, simulator and design, each on two seeds."""

import json
import math
import shutil

import numpy as np
import pytest
from scipy import integrate, stats

from tests.cases import slow
from tests.helpers import DATA

PAIR = ("h0.stan", "h1.stan")
ON_DATA = (*PAIR, "--data", "d.json")
pytestmark = pytest.mark.parametrize("seed", [1, slow(2)])


@pytest.fixture
def result(project, seed):
    def of(name, *arguments, code=0):
        if not any(project.folder.glob("*.*")):
            shutil.copytree(DATA / "verdict" / name, project.folder, dirs_exist_ok=True)
        return project.result(*arguments, "--seed", seed, code=code)

    return of


def data_of(name):
    return {
        x: np.array(y)
        for x, y in json.loads((DATA / "verdict" / name / "d.json").read_text()).items()
    }


def failed(found):
    return {(each["name"], each["subject"]) for each in found["checks"] if not each["passed"]}


def log_mean(log_likelihood, *priors):
    """The log evidence by quadrature, over the priors' quantiles."""
    grids = np.meshgrid(*(x.ppf((np.arange(400) + 0.5) / 400) for x in priors), indexing="ij")
    return math.log(np.exp(log_likelihood(*(each[..., None] for each in grids))).mean())


def test_a_pass_says_what_tilde_does_to_other_software(result):
    found, y = result("tilde", "run", *ON_DATA), data_of("tilde")["y"]

    def evidence(scale):
        def given(s):
            return stats.multivariate_normal.pdf(
                y, cov=s**2 * np.eye(y.size) + scale**2
            ) / math.exp(s)

        return math.log(integrate.quad(given, 0.1, 10, epsabs=0)[0])

    right = evidence(5) - evidence(0)
    assert found["log_bf"]["h1"]["estimate"] == pytest.approx(right, abs=0.02)
    assert found["summary"][0].startswith("Your data give a Bayes factor of 9.")
    said = " ".join(found["summary"])
    assert "R's bridgesampling" in said and "(log BF 4.8" in said and "any bias" not in said.lower()

    dropped = f"{math.exp(right) * 5 * math.sqrt(2 * math.pi):.3g}"
    wrong = result("tilde", "run", *ON_DATA, "--reported", dropped, code=1)
    assert failed(wrong) == {("reported", "h1")} and "`~` drops" in wrong["causes"][0]
    assert (
        result("tilde", "run", *ON_DATA, "--reported", 9.8)["reported"]["h1"]["status"] == "right"
    )


def test_a_function_that_is_wrong_only_on_these_data(result):
    found, y = (
        result("function-onesided", "run", "audit.yaml", code=1),
        data_of("function-onesided")["y"],
    )
    z = y.sum() / math.sqrt(y.size + 1)
    right = z**2 / 2 - math.log(y.size + 1) / 2 + math.log(2) + stats.norm.logcdf(z)
    assert found["log_bf"]["H1"]["estimate"] == pytest.approx(right, abs=0.03)
    assert found["log_bf_audited"]["H1"]["estimate"] > right + 2
    assert failed(found) == {("own_method", "H1")} and "your function" in found["causes"][0]
    assert any("outside the simulated" in each for each in found["notes"])

    alone = result("function-onesided", "bf", "audit.yaml", code=3)
    assert alone["log_bf"]["H1"]["estimate"] == found["log_bf_audited"]["H1"]["estimate"]
    assert alone["log_bf_programs"] == found["log_bf"] and alone["audit"]["verdict"] == "fail"
    assert {each["status"] for each in alone["premises"]} == {"violated"}


@pytest.mark.parametrize(
    ("name", "feature"), [("onesided-simulator", "`b`"), slow("trimmed-simulator", "of `y`")]
)
def test_a_simulator_that_is_not_what_its_log_density_says(result, name, feature):
    found = result(name, "run", "audit.yaml", code=1)
    assert ("draws", "H1") in failed(found) and feature in found["causes"][0]


@pytest.mark.slow
def test_calibration_names_the_range_that_it_could_test(result, project):
    found = result("kde-calibration", "run", "audit.yaml")
    tested = found["calibrated_range"]["H1"]
    assert tested["share_beyond"] > 0.2 and 0 < tested["high"] < math.log(30)
    assert f"{tested['share_beyond']:.0%} of the simulations lay beyond" in found["summary"][-1]
    for successes, code in ((22, 0), (37, 3)):
        project.write("d.json", json.dumps({"n": 40, "k": successes}))
        own = result("kde-calibration", "run", "audit.yaml", code=code)
        assert "by your function alone" in own["summary"][0]
    assert "beyond those that calibration tested" in own["summary"][1]


def test_a_supplement_cites_no_audit_of_another_design(result, project):
    result("other-data", "run", *PAIR, "--data", "pilot.csv", "--simulations", 48)
    assert result("other-data", "bf", *PAIR, "--data", "pilot.csv")["audit"]["verdict"] == "pass"
    found = result("other-data", "bf", *PAIR, "--data", "full.csv")
    assert found["audit"] is None and "another design" in found["notes"][-1]
    project.edit("pilot.csv", "2.138", "1.138")
    found = result("other-data", "bf", *PAIR, "--data", "pilot.csv")
    assert "other values of `y`" in found["audit"]["differences"]


@pytest.mark.slow
def test_a_supplement_names_what_it_leaves_out(result, project):
    arguments = *PAIR, "--data", "pilot.csv"
    result("other-data", "run", *arguments, "--simulations", 48)
    result("other-data", "sensitivity", *arguments)
    project.edit("h1.stan", "0.5", "0.6")
    found = result("other-data", "bf", *arguments)
    assert (found["audit"], found["analyses"]) == (None, [])
    assert sum("is of an earlier h1.stan" in each for each in found["notes"]) == 2
    project.edit(".bfcheck/h0-h1/run.json", '"pass"', '"fail"')
    notes = " ".join(result("other-data", "bf", *arguments)["notes"])
    assert "run.json" in notes and "damaged" in notes and "No stored audit" not in notes


def test_a_censored_outcome(result):
    found, data = result("censored", "run", *ON_DATA), data_of("censored")

    def log_likelihood(scale, shape=1):
        times = stats.weibull_min(shape, scale=scale)
        return np.where(data["event"], times.logpdf(data["t"]), times.logsf(data["t"])).sum(axis=-1)

    prior = stats.lognorm(0.5)
    right = log_mean(log_likelihood, prior, prior) - log_mean(log_likelihood, prior)
    assert found["log_bf"]["h1"]["estimate"] == pytest.approx(right, abs=0.02)
    assert "3 are known only to lie above a limit" in " ".join(found["notes"])


def test_an_outcome_that_every_model_standardises(result):
    found, data = result("standardised", "run", *ON_DATA), data_of("standardised")
    z = stats.zscore(data["y"], ddof=1)

    def log_likelihood(s, b=0):
        return stats.norm.logpdf(z, b * data["x"], s).sum(axis=-1)

    right = log_mean(log_likelihood, stats.expon(), stats.norm(0, 0.5))
    right -= log_mean(log_likelihood, stats.expon())
    for key in ("log_bf", "log_bf_audited"):
        assert found[key]["h1"]["estimate"] == pytest.approx(right, abs=0.05)
    assert "held at your data's values" in " ".join(found["notes"])
