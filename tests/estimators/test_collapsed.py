"""The estimator `collapsed`, against quadrature."""

import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from benchmarks.mixed.written import WRITTEN
from bfcheck.estimators.collapsed import readings
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.evidence.collapsed.copula import Copula
from bfcheck.stan.engines.json_data import dump_data
from tests.helpers import DATA

PAIR = ("h0.stan", "h1.stan", "--data", "data.json")
pytestmark = pytest.mark.slow


def write(project, programs, data):
    for name, text in zip(PAIR, programs, strict=False):
        project.write(name, text)
    project.write("data.json", dump_data(data))


def written(project, name):
    pair = WRITTEN[name]()
    write(project, pair.programs, pair.data)
    return pair


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    """Some tests break the estimator on purpose, and their fits must reach no other."""
    monkeypatch.setenv("BFCHECK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(readings, "_read", {})


@pytest.mark.parametrize("name", WRITTEN)
def test_it_is_the_default_and_agrees_with_quadrature(project, name):
    null, effect = written(project, name).log_evidences
    result = project.result("bf", *PAIR)
    assert result["estimator"] == "collapsed" and "weights" in result["log_evidence"]["h1"]
    for found, exact in zip(result["log_evidence"].values(), (null, effect), strict=True):
        assert found["estimate"] == pytest.approx(exact, abs=0.005 + 4 * found["mcse"])
    found = result["log_bf"]["h1"]
    assert found["mcse"] < 0.012
    assert found["estimate"] == pytest.approx(effect - null, abs=0.005 + 4 * found["mcse"])


def test_a_centred_hierarchy_keeps_the_mass_in_its_neck(project):
    shutil.copytree(DATA / "integral" / "centred", project.folder, dirs_exist_ok=True)
    result = project.result("bf", "h0.stan", "h1.stan", "--data", "d.csv")
    assert result["log_bf"]["h1"]["estimate"] == pytest.approx(1.081, abs=0.03)


def test_shared_draws_cancel_errors_and_the_reported_error_is_the_spread(project):
    written(project, "crossed")
    results = [project.result("bf", *PAIR, "--seed", seed) for seed in range(1, 13)]
    estimates, errors = np.transpose([list(x["log_bf"]["h1"].values()) for x in results])
    apart = math.hypot(*(each["mcse"] for each in results[0]["log_evidence"].values()))
    assert errors[0] < apart / 2
    assert 0.5 < estimates.std(ddof=1) / errors.mean() < 1.7


GROUPS = """
data {{ int J; vector[J] y; }}
parameters {{ real{bounds} tau; vector[J] z; }}
model {{ {prior} z ~ std_normal(); y ~ normal({mean}, 0.2); }}
"""
Y = np.random.default_rng(1).normal(0, 2, 30)


def exact_for_groups(prior, sd):
    tau = np.arange(-8, 8, 0.002)
    fit = stats.norm.logpdf(Y[:, np.newaxis], 0, np.hypot(0.2, sd(tau))).sum(axis=0)
    return logsumexp(fit + prior(tau)) + math.log(0.002)


@pytest.mark.parametrize("centre", [0, 0.3])
def test_a_scale_with_two_signs_is_right_by_one_route_or_the_other(project, centre):
    other = GROUPS.format(bounds="<lower=0>", prior="tau ~ exponential(1);", mean="tau * z")
    signed = GROUPS.format(bounds="", prior=f"tau ~ normal({centre}, 2);", mean="tau * z")
    write(project, (other, signed), {"J": Y.size, "y": Y})
    result = json.loads(project.command("bf", *PAIR, "-f", "json").stdout)
    exact = exact_for_groups(stats.norm(centre, 2).logpdf, abs)
    assert result["log_evidence"]["h1"]["estimate"] == pytest.approx(exact, abs=0.05)


def test_a_misread_structure_costs_only_efficiency(project, monkeypatch):
    _, effect = written(project, "cholesky").log_evidences
    read = readings.read_effects

    def misread(*arguments):
        effects = read(*arguments)
        entries = effects.predictors
        numbers = entries.numbers * np.where(entries.products == entries.products.max(), 1.4, 1)
        return replace(effects, predictors=entries._replace(numbers=numbers))

    monkeypatch.setattr(readings, "read_effects", misread)
    result = project.result("bf", *PAIR)
    assert result["estimator"] == "collapsed"
    assert result["log_evidence"]["h1"]["estimate"] == pytest.approx(effect, abs=0.04)


def test_bridge_sampling_takes_over_from_effects_that_are_far_from_normal(project):
    pair, rng = WRITTEN["few_trials"](), np.random.default_rng(2)
    chances = 1 / (1 + np.exp(rng.normal(0, 6, pair.data["J"])))[np.array(pair.data["g"]) - 1]
    write(project, pair.programs, pair.data | {"y": rng.binomial(1, chances)})
    done = project.command("bf", *PAIR, "--mcse", 0.1, "-f", "json")
    result = json.loads(done.stdout)
    assert result["estimator"] == "bridge" and result["log_evidence"]["h1"]["diagnostics"]
    assert any("Bridge sampling took over" in each for each in result["notes"])


def test_chains_show_mass_that_the_proposal_misses(project, monkeypatch):
    """With the upper part of every SD cut off, the weights look as even as ever."""
    _, effect = written(project, "centred").log_evidences
    draw, density, first = Copula.draw, Copula.log_density, {}

    def limit(copula):
        return first.setdefault("limit", copula.quantiles[0, 20])

    def lower_draws(copula, count, rng):
        points = draw(copula, 40 * count, rng)
        return points[points[:, 0] < limit(copula)][:count]

    def lower_density(copula, points):
        share = np.mean(draw(copula, 20_000, np.random.default_rng(0))[:, 0] < limit(copula))
        return density(copula, points) - np.log(share) - 50 * (points[:, 0] >= limit(copula))

    monkeypatch.setattr(Copula, "draw", lower_draws)
    monkeypatch.setattr(Copula, "log_density", lower_density)
    result = project.result("bf", *PAIR)
    assert any("Bridge sampling took over" in each for each in result["notes"])
    assert result["log_evidence"]["h1"]["estimate"] == pytest.approx(effect, abs=0.04)


@pytest.mark.parametrize("name", ["centred", "cholesky", "added_intercept"])
def test_its_audit_passes(project, name):
    written(project, name)
    result = project.result("run", *PAIR)
    assert result["provenance"]["estimator"] == "collapsed"
    assert {"exact_draw", "ecdf"} <= {each["name"] for each in result["checks"]}


@pytest.mark.parametrize(
    "error",
    [lambda noise: 0.8, lambda noise: 1.3 * noise[:, 0] ** 2],
    ids=["by a constant", "in its shape"],
)
def test_its_audit_fails_if_the_proposals_density_is_wrong(project, monkeypatch, error):
    written(project, "cholesky")
    right = CollapsedProposal._log_density

    def wrong(proposal, given, found, noise):
        is_effect = "b" in proposal.model.effects.variables
        return right(proposal, given, found, noise) + is_effect * error(noise)

    monkeypatch.setattr(CollapsedProposal, "_log_density", wrong)
    result = project.result("run", *PAIR, "--simulations", 48, code=1)
    assert ("exact_draw", "h1") in {
        (x["name"], x["subject"]) for x in result["checks"] if not x["passed"]
    }


def test_an_audit_file_audits_bridge_sampling_and_bf_says_so(project):
    written(project, "three_groups")
    project.spec(models={"h0": "h0.stan", "h1": "h1.stan"}, data="data.json", constants="full")
    run = ("run", "audit.yaml", "--simulations", 8, "-f", "json")
    assert json.loads(project.command(*run).stdout)["provenance"]["estimator"] == "bridge"
    result = project.result("bf", "audit.yaml")
    assert result["estimator"] == "collapsed"
    assert result["audit"]["differences"] == ["the estimator `bridge`"]
    project.command(*run, "--estimator", "collapsed")
    assert not project.result("bf", "audit.yaml")["audit"]["differences"]
    assert "weights" in project.result("replay", ".bfcheck/audit", 1)["simulation"]["evidence"][0]


def test_a_sensitivity_curve_agrees_with_bridge_sampling(project):
    written(project, "crossed")

    def curve(*options):
        (found,) = project.result("sensitivity", *PAIR, "--scales", "0.25,4", *options)["curves"]
        return [each["log_bf"]["h1"]["estimate"] for each in found["points"]]

    assert curve() == pytest.approx(curve("--estimator", "bridge"), abs=0.04)


@pytest.mark.cmdstan
@pytest.mark.smoke
def test_it_weighs_with_cmdstans_density(project):
    null, effect = written(project, "offset_multiplier").log_evidences
    result = project.result("bf", *PAIR, "--engine", "cmdstan")
    assert result["estimator"] == "collapsed"
    assert result["log_bf"]["h1"]["estimate"] == pytest.approx(effect - null, abs=0.03)


ONE_FACTOR = """
data {{ int N; int J; array[N] int g; vector[N] y; }}
parameters {{ real mu; real<lower=0> tau; vector[J] z; }}
model {{ {priors} z ~ std_normal(); y ~ {family}mu + tau * z[g], 0.1); }}
"""
USUAL = "mu ~ normal(0, 1); tau ~ exponential(1);"


def groups(project, *models, spread=0.5, outlying=()):
    rng, group = np.random.default_rng(3), np.repeat(np.arange(20), 5)
    y = rng.normal(0, spread, 20)[group] + rng.normal(0, 0.1, 100)
    y[: len(outlying)] = outlying
    programs = [ONE_FACTOR.format(priors=priors, family=family) for priors, family in models]
    write(project, programs, {"N": 100, "J": 20, "g": group + 1, "y": y})
    return group, y


def test_an_effect_with_two_peaks_is_left_to_the_search_for_modes(project):
    models = (USUAL, "normal("), (USUAL, "student_t(4, ")
    groups(project, *models, outlying=(0.9, 1, 4.9, 5, 5.1))
    result = json.loads(project.command("bf", *PAIR, "--mcse", 0.1, "-f", "json").stdout)
    assert ["weights" in each for each in result["log_evidence"].values()] == [True, False]


@pytest.mark.parametrize(
    ("prior", "words"),
    [
        ("tau ~ gamma(0.001, 0.001);", "too small for a computer"),
        ("target += -log(tau);", "infinite"),
    ],
)
def test_evidence_that_is_lost_near_0_is_not_confirmed(project, prior, words):
    models = [(f"mu ~ normal(0, {sd}); {prior}", "normal(") for sd in (1, 2)]
    groups(project, *models, spread=0)
    assert words in project.result("bf", *PAIR, code=3)["warnings"][0]


def test_a_coefficient_whose_prior_has_two_peaks_becomes_a_hyperparameter(project):
    spike = "target += log_mix(0.5, normal_lpdf(mu | 0, 0.001), normal_lpdf(mu | 0, 1));"
    group, y = groups(project, (USUAL, "normal("), (f"{spike} tau ~ exponential(1);", "normal("))
    same, tau = np.equal.outer(group, group), np.arange(0.1, 2, 0.01)

    def log_evidence(sd):
        covariances = (0.01 * np.eye(100) + each**2 * same + sd**2 for each in tau)
        return logsumexp([stats.multivariate_normal.logpdf(y, cov=x) for x in covariances] - tau)

    exact = np.logaddexp(log_evidence(0.001) - log_evidence(1), 0) - math.log(2)
    result = project.result("bf", *PAIR, "--mcse", 0.005)
    assert result["log_bf"]["h1"]["estimate"] == pytest.approx(exact, abs=0.03)


def test_bf_reuses_the_fits_of_sensitivity(project):
    written(project, "three_groups")
    given = project.result("sensitivity", *PAIR)["as_given"]["log_bf"]["h1"]["estimate"]
    assert project.result("bf", *PAIR)["log_bf"]["h1"]["estimate"] == pytest.approx(given, abs=1e-9)
