"""Censored outcomes: how they are read, simulated and audited."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bfcheck.models.censoring.scheme import Scheme
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.json_data import dump_data
from bfcheck.workflows.deriving.setup import with_derived_simulator
from tests.cases import slow_except
from tests.simulate.derived.censored import FORMS

ON_DATA = ("h0.stan", "h1.stan", "--data", "d.json")
ABOVE = re.compile(r"(\+= (?:M \* )?\w+)_lccdf")
WITH_LIMITS_ABOVE = [name for name, each in FORMS.items() if ABOVE.search(each.likelihood)]
TRUTH = {"a": 0.1, "k": 1.3}


def write(project, name, wrong=()):
    form = FORMS[name]
    for at in (0, 1):
        text = form.program(has_slope=at)
        project.write(f"h{at}.stan", ABOVE.sub(r"\1_lcdf", text) if at in wrong else text)
    project.write("d.json", dump_data(form.data))
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, data="d.json", constants="full")


def derived_plan(project, name):
    write(project, name)
    return with_derived_simulator(Workers(project.pool, project.load()))[0].plan


@pytest.mark.parametrize("name", slow_except(["two arrays", "open ends"], FORMS))
def test_the_program_is_the_likelihood_of_what_is_simulated(project, name):
    """Only then is the mean of its score 0 at the true values, and not at others."""
    plan, rng = derived_plan(project, name), np.random.default_rng(1)
    with Session.open(plan) as session:
        data_sets = [session.simulator.outcomes(0, TRUTH, rng)[0] for _ in range(150)]
    models = [plan.stan_models[0].bind(plan.models[0].data | each, 1) for each in data_sets]

    def z_scores(values):
        def density(model, name, step):
            return model.log_density_at(values | {name: values[name] + step}, jacobian=False)

        scores = (
            np.array(
                [
                    [density(x, name, 1e-5) - density(x, name, -1e-5) for name in values]
                    for x in models
                ]
            )
            / 2e-5
        )
        a, k = values.values()
        scores -= [-a / 0.25, -(np.log(k) - 0.3) / 0.09 / k - 1 / k]
        return np.abs(stats.ttest_1samp(scores, 0).statistic)

    assert z_scores(TRUTH).max() < 3.5 < z_scores(TRUTH | {"a": 0.2}).max()


@pytest.mark.parametrize("name", slow_except(["flag"], FORMS))
def test_a_true_value_lies_in_the_interval_that_is_written(project, name):
    rows = derived_plan(project, name).derivation.censored
    scheme, rng = Scheme(rows, is_positive=True), np.random.default_rng(1)
    own = rows.written(rows.kind_of, *rows.bounds)
    assert all(np.allclose(own[x], FORMS[name].data[x]) for x in own.keys() & {"t", "t_cens"})
    written, original = [], rows.written
    object.__setattr__(rows, "written", lambda *given: written.append(given) or original(*given))
    for _ in range(50):
        values = rng.poisson(2, 30) if rows.are_counts else rng.weibull(1.2, 30)
        scheme.censored(values)
        kind_of, low, high = written[-1]
        sides = replace(rows, kind_of=kind_of).sides
        assert np.all((sides == "left") | (low <= values))
        assert np.all((sides == "right") | (values <= high))
    kept = rows.sides == "right"
    scheme.censored(np.full(30, 1000))
    assert np.array_equal(written[-1][1][kept], rows.bounds[0][kept])


def test_no_interval_starts_nearer_to_zero_than_the_user_s(project):
    """There the gradient of `lognormal_lcdf` underflows, and a correct pair would fail."""
    rows = derived_plan(project, "intervals").derivation.censored
    later = replace(rows, data=rows.data | {x: rows.data[x] + 0.5 for x in "tu"})
    values = np.geomspace(1e-4, 0.09, 30)
    assert np.all(Scheme(rows, is_positive=True).censored(values)["t"] >= 1e-6)
    found = Scheme(later, is_positive=True).censored(values)
    assert np.all((values / 2 <= found["t"]) & (found["t"] < values) & (values <= found["u"]))


def test_simulated_data_are_censored_about_as_often_as_the_user_s(project):
    plan, rng = derived_plan(project, "flag"), np.random.default_rng(1)
    with Session.open(plan) as session:
        events = [session.simulator.outcomes(0, TRUTH, rng)[0]["event"] for _ in range(100)]
    assert np.mean(events) == pytest.approx(np.mean(FORMS["flag"].data["event"]), abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMS)
def test_a_correct_pair_passes(project, name):
    write(project, name)
    found = project.result("run", *ON_DATA)
    assert any("censored alike" in each for each in found["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_LIMITS_ABOVE)
def test_lcdf_for_lccdf_in_one_model_fails(project, name):
    write(project, name, wrong=[1])
    assert "`_lccdf`" in project.result("run", *ON_DATA, code=1)["causes"][0]


@pytest.mark.parametrize("name", slow_except(["flag"], WITH_LIMITS_ABOVE))
def test_lcdf_for_lccdf_in_both_models_does_not_pass(project, name):
    write(project, name, wrong=[0, 1])
    # Nothing says which side those limits are on.
    found = project.result("lint", *ON_DATA, code=3 if name == "two arrays" else 1)
    assert "write `_lccdf`" in found["findings"][0]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["relapse_detected", "!left_study", "!early_dropout"])
def test_a_name_that_only_sounds_like_left_censoring(project, flag):
    write(project, "flag", wrong=[0, 1])
    data, name = dict(FORMS["flag"].data), flag.lstrip("!")
    event = data.pop("event")
    project.write("d.json", dump_data(data | {name: event if flag == name else 1 - event}))
    for file in ("h0.stan", "h1.stan"):
        project.edit(file, "event;", f"{name};")
        project.edit(file, "event[n]", f"{flag}[n]")
    assert project.command("lint", *ON_DATA).returncode in (1, 3)


@pytest.mark.slow
def test_early_dropout_is_no_limit_of_detection(project):
    write(project, "flag", wrong=[0, 1])
    for name in ("h0.stan", "h1.stan"):
        project.edit(name, "event", "status")
    status = np.arange(30) < 20
    t = np.where(status, np.linspace(0.05, 2, 30), 0.2)
    project.write("d.json", dump_data({"N": 30, "x": t * 0, "t": t, "status": status * 1}))
    assert "write `_lccdf`" in project.result("lint", *ON_DATA, code=3)["findings"][0]["message"]


@pytest.mark.slow
def test_a_top_code_that_leaves_its_own_value_out(project):
    write(project, "counts")
    counts = np.repeat([1, 2, 3], 10)
    data = FORMS["counts"].data | {"t": counts, "capped": (counts == 3) * 1}
    project.write("d.json", dump_data(data))
    project.result("lint", *ON_DATA)
    for file in ("h0.stan", "h1.stan"):
        project.edit(file, "t[n] - 1", "t[n]")
    assert "3 or more" in project.result("lint", *ON_DATA, code=3)["findings"][0]["message"]


@pytest.mark.slow
def test_values_below_a_limit_of_detection_pass(project):
    write(project, "flag", wrong=[0, 1])
    for name in ("h0.stan", "h1.stan"):
        project.edit(name, "event", "detected")
    t = FORMS["flag"].data["t"]
    data = {"N": 30, "x": FORMS["flag"].data["x"], "t": t.clip(0.4), "detected": (t > 0.4) * 1}
    project.write("d.json", dump_data(data))
    assert "lie below a limit" in " ".join(project.result("run", *ON_DATA)["notes"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        ("k, s), weibull_lcdf(t[n] | k, s)", "k, s), weibull_lcdf(t[n] | 1, s)"),
        ("t[n] | k", "t[1] | k"),
    ],
)
def test_an_interval_of_two_distributions_or_rows_does_not_pass(project, change):
    write(project, "intervals")
    project.edit("h1.stan", *change)
    assert project.command("lint", *ON_DATA).returncode in (1, 3)


@pytest.mark.slow
def test_a_design_says_what_censoring_it_assumed(project):
    write(project, "four codes")
    found = project.result("design", *ON_DATA, "--vary", "N=30,120", "--simulations", 20)
    assert "censored alike" in " ".join(found["simulated"]) and len(found["designs"]) == 2
    write(project, "two arrays")
    assert "arrays of their own" in project.refusal("design", *ON_DATA, "--vary", "N=60")


@pytest.mark.cmdstan
def test_censoring_under_cmdstan(project):
    write(project, "intervals and a flag")
    found = project.result("run", *ON_DATA, "--engine", "cmdstan", "--simulations", 48)
    assert found["bias_bound"]["h1"]["method"] == "exact_draw"
