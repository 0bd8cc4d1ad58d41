"""How an audit's fits warm up, grow, and are tested by an exact draw."""

import numpy as np
import pytest
from scipy import stats

from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.exact_draw import ChainStart
from bfcheck.estimators.fitting import FitJob
from bfcheck.estimators.settings import audit_sampler
from bfcheck.estimators.warm_up import warm_up
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.schema import Sampler
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.simulate.workers import PlainWorkers
from bfcheck.stan.engines.sampling import SamplerSettings
from tests import projects

QUICK = SamplerSettings(chains=2, warmup=200, draws=500, quick_draws=300)
SKEWED = """
parameters { vector<lower=0>[3] x; simplex[3] p; }
model { target += gamma_lpdf(x | 2, 1) + dirichlet_lpdf(p | [1, 2, 3]'); }
"""
FUNNEL = """
parameters { real v; vector[5] z; }
model { v ~ normal(0, 3); z ~ normal(0, exp(v)); }
"""


@pytest.fixture
def skewed(project):
    return StanModel(project.program(SKEWED))


def test_the_warm_up_finds_scales_that_are_a_million_apart(project):
    program = "parameters { vector[3] x; } model { x ~ normal([500, 0, -3], [1000, 1, 0.001]); }"
    starts, tuning = warm_up(StanModel(project.program(program)).bind({}, 1), QUICK)
    assert np.sqrt(tuning.inverse_metric) == pytest.approx([1000, 1, 0.001], rel=1e-3)
    assert np.abs((starts - [500, 0, -3]) / [1000, 1, 0.001]).max() < 5


def test_a_posterior_that_diverges_gets_stans_own_warm_up(project, skewed):
    funnel = StanModel(project.program(FUNNEL))
    lengths = [
        Bridge("bridge").draws(Problem(x, {}, QUICK, 1)).chains.points.shape[1]
        for x in (skewed, funnel)
    ]
    assert lengths == [300, 500]


@pytest.mark.parametrize("setting", [{"warmup": 77}, {"adapt_delta": 0.9}, {"metric": "dense_e"}])
def test_any_setting_of_the_users_gives_exactly_the_engines_own_chains(project, setting):
    projects.normal(project, sampler={"timeout": 50})
    audit = project.load()
    assert audit_sampler(audit.spec.estimator, audit.models[0]) == QUICK
    projects.normal(project, sampler=setting)
    audit, data = project.load(), {"N": 1, "y": [0.3]}
    sampler = audit_sampler(audit.spec.estimator, audit.models[0])
    fitted = Bridge("bridge").draws(Problem(audit.stan_models[0], data, sampler, 1))
    asked = SamplerSettings(**{"chains": 2, "warmup": 200, "draws": 500} | setting)
    assert np.array_equal(
        fitted.chains.points, audit.stan_models[0].bind(data, 1).sample(asked).points
    )


@pytest.mark.parametrize("metric", ["diag_e", "dense_e", "unit_e"])
def test_longer_chains_go_on_from_the_shorter_ones(skewed, metric):
    sampler, bridge = SamplerSettings(2, 200, 200, metric=metric), Bridge("bridge")
    first = bridge.estimate_model(Problem(skewed, {}, sampler, 1))
    last = Escalation(bridge, 0.005, 20_000).continued(first, Problem(skewed, {}, sampler, 1))
    points = last.chains.points
    assert np.array_equal(points[:, :200], first.chains.points)
    assert abs(last.evidence.estimate) < 4 * last.evidence.mcse <= 0.02
    variables = last.chains.variables(np.arange(0, points[:, :, 0].size, 10))
    assert np.log(variables["x"]) == pytest.approx(points.reshape(-1, 5)[::10, :3])
    assert stats.kstest(variables["x"].ravel(), "gamma", (2,)).pvalue > 0.001


@pytest.mark.parametrize("metric", ["diag_e", "dense_e", "unit_e"])
@pytest.mark.parametrize(
    "engine", ["embedded", pytest.param("cmdstan", marks=[pytest.mark.cmdstan, pytest.mark.slow])]
)
def test_the_true_values_test_the_fit_and_change_nothing_in_it(project, engine, metric):
    model, sampler = (
        StanModel(project.program(SKEWED), engine),
        SamplerSettings(2, 200, 300, metric=metric),
    )
    truth = {"x": np.array([[1.0, 2, 3]]), "p": np.array([[0.2, 0.3, 0.5]])}
    blind, tested = (
        FitJob(Problem(model, {}, sampler, 1), Bridge("bridge"), start=each).fit()
        for each in (None, ChainStart(truth, is_true=True))
    )
    assert tested.evidence.model_copy(update={"exact_draw": None}) == blind.evidence
    assert np.array_equal(tested.draws["x"], blind.draws["x"])
    checked = tested.evidence.exact_draw
    assert checked.from_chain / checked.from_proposal == pytest.approx(1, abs=0.15)


def test_a_true_value_on_a_bound_leaves_the_fit_untested(skewed):
    truth = {"x": np.array([[0.0, 2, 3]]), "p": np.array([[0.2, 0.3, 0.5]])}
    start = ChainStart(truth, is_true=True)
    job = FitJob(Problem(skewed, {}, QUICK, 1), Bridge("bridge"), start=start)
    assert not job.fit().evidence.exact_draw


@pytest.mark.parametrize(("start", "shortfall"), [(35, np.log(100)), (5, 0)])
def test_a_scout_measures_the_mode_that_it_comes_to(project, start, shortfall):
    mixture = "log_mix(0.01, normal_lpdf(x | 0, 1), normal_lpdf(x | 40, 0.5))"
    model = StanModel(project.program(f"parameters {{ real x; }} model {{ target += {mixture}; }}"))
    sampler = SamplerSettings(2, 0, 300, init=0.5)
    scout = ChainStart({"x": np.array([start])}, is_true=False)
    found = FitJob(Problem(model, {}, sampler, 1), Bridge("bridge"), start=scout).fit().evidence
    assert found.shortfall == pytest.approx(shortfall, abs=0.1) and not found.exact_draw


def test_models_are_fitted_side_by_side_with_no_audit(project):
    text = "data { real s; } parameters { real x; } model { target += -square(x / s) / 2; }"
    model = StanModel(project.program(text))
    models = [Candidate(f"M{s}", 1, model, None, {"s": s}, Sampler(draws=500)) for s in (1, 3)]
    workers = PlainWorkers(project.pool, model.file)
    fits = Bridge("bridge").fit_all(workers, models, Request({}, "observed"), 1)
    exact = np.log(np.sqrt(2 * np.pi) * np.array([1, 3]))
    assert [each.evidence.estimate for each in fits] == pytest.approx(exact, abs=0.02)
