"""Audits of Stan files and data, with no audit file and no hook."""

import json
import shutil

import numpy as np
import pytest
from scipy import stats

from bfcheck.simulate.workers import Workers
from bfcheck.workflows.audit.preparation import prepare
from tests import projects
from tests.cases import slow_except
from tests.helpers import AUDITS, ROOT, strict_json
from tests.linting.programs import BOTH, MU, SIGMA, stan

FILES = ("h0.stan", "h1.stan", "--data", "data.json")
Y = [0.6, 1.9, 0.1, 2.4, 1.2, 0.3, 0.8, 0.2]
X = [-1.2, -0.5, 0.1, 0.3, 0.9, 1.4, 0.2, -0.7]
DATA = {"N": 8, "J": 1, "M": 1, "y": Y, "x": X, "w": X[::-1], "k": [0, 2, 1, 0, 3, 1, 0, 4]}
NULL = stan("real<lower=0> sigma;", f"{SIGMA} y ~ normal(0, sigma);")
EFFECT = stan(BOTH, f"{MU} {SIGMA} y ~ normal(mu, sigma);")


def pair(project, h0=NULL, h1=EFFECT, data=DATA):
    project.write("h0.stan", h0)
    project.write("h1.stan", h1)
    project.write("data.json", json.dumps(data))


def result_of(project, command, *options, files=FILES):
    done = project.command(command, *files, *options, "-f", "json")
    assert done.returncode != 2, done.stderr
    return strict_json(done.stdout)


def test_two_programs_are_audited_resumed_replayed_and_found_by_bf(project):
    pair(project)
    result = result_of(project, "run", "--simulations", 12)
    assert result["models"] == ["h0", "h1"] and result["provenance"]["constants"] == "full"
    assert [(x["outcome"], x["values"]) for x in result["simulated"]] == [("y", 8)] * 2
    assert "independent simulator" in " ".join(result["summary"] + result["notes"])
    assert "nothing has changed" in project.command("run", *FILES, "--simulations", 12).stderr
    assert result_of(project, "report", files=FILES[:2]) == result
    stored = project.folder / ".bfcheck" / "h0-h1"
    project.command("replay", stored, 3, "-o", "replay.json")
    replayed = json.loads((project.folder / "replay.json").read_text())["simulation"]
    lines = next(stored.glob("simulations-*.tsv")).read_text().splitlines()
    third = next(json.loads(x.split("\t")[3]) for x in lines if x.split("\t")[1] == "2")
    assert replayed["data_checksum"] == third["data_checksum"]
    assert result_of(project, "bf")["audit"]["simulations"] == 12
    project.write("data.json", json.dumps(DATA | {"N": 7, "y": Y[1:]}))
    assert "Out of date: data.json" in result_of(project, "report", files=())["notes"][-1]


def test_the_simulator_is_written_out_and_other_data_stay(project):
    pair(project, h1=stan(BOTH, f"{MU} {SIGMA} y ~ normal(mu * x, sigma);"))
    result_of(project, "simulate", "--simulations", 2, "--out", "export")
    listing = (project.folder / "export" / "simulator-h1.stan").read_text()
    assert "y ~ normal(mu * x, sigma);  // line 15 draws 8 values of y, directly" in listing
    drawn = json.loads((project.folder / "export" / "data" / "0001.json").read_text())
    assert drawn["x"] == X and drawn["y"] != Y


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("h0.stan", "--data", "data.json"), "two or more programs"),
        (("h0.stan", "h1.stan", "data.json"), "data.json: this is no `.stan` or `.rds` file"),
        (("h0.stan", "h0.stan"), "given twice"),
        (("h0.stan", "h2.stan"), "Did you mean"),
        (("h0.stan", "h1.stan"), "`--data FILE`"),
        ((*FILES, "--outcome", "Y"), "Did you mean `y`?"),
    ],
)
def test_mistakes_on_the_command_line(project, arguments, message):
    pair(project)
    done = project.command("run", *arguments)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.slow
def test_a_refused_program_gets_a_hook_from_init(project):
    weighted = "for (n in 1:N) target += (1 + x[n] / 9) * normal_lpdf(y[n] | 0, sigma);"
    pair(
        project,
        *[NULL.replace("y ~ normal(0, sigma);", weighted).replace("vector", "vector[N] x; vector")]
        * 2,
    )
    done = project.command("run", *FILES, "--assume", "likelihood,sample_space")
    assert done.returncode == 2 and "h0.stan:12: no simulator can be derived" in done.stderr
    assert "has a weight" in project.command("init", "audits", *FILES).stdout
    assert "replace todo(...) with a draw of vector[N] y" in project.command("run", "audits").stderr
    project.edit("audits/simulator.py", 'todo("vector[N] y")', "rng.normal(size=data['N'])")
    assert (
        result_of(project, "run", "--simulations", 4, files=["audits"])["simulations"]["completed"]
        == 4
    )


@pytest.mark.slow
def test_init_writes_the_same_audit_as_a_file(project):
    pair(project)
    assert project.command("init", "audits", *FILES).returncode == 0
    direct, written = (result_of(project, "run", files=x) for x in (FILES, ["audits"]))
    assert direct["verdict"] == "pass" and direct["bias"] == written["bias"]


@pytest.mark.slow
def test_an_audit_file_needs_no_observed_outcome_but_all_covariates(project):
    pair(project)
    keys = {"models": {"H0": "h0.stan", "H1": "h1.stan"}, "constants": "full", "simulations": 4}
    project.spec(data={"N": 5, "J": 1, "M": 1}, **keys)
    assert project.run().simulations.completed == 4 and project.lint().verdict == "pass"
    project.write("h1.stan", stan(BOTH, f"{MU} {SIGMA} y ~ normal(mu * x, sigma);"))
    assert (
        "`x` is declared here but is not in the data" in project.command("run", "audit.yaml").stderr
    )


@pytest.mark.slow
def test_goodness_of_fit_predicts_from_the_likelihood(project):
    skewed = np.random.default_rng(1).exponential(size=150).tolist()
    pair(
        project,
        h1=EFFECT.replace("y ~ normal", "y ~ lognormal"),
        data=DATA | {"N": 150, "y": skewed},
    )
    fits = result_of(project, "bf", "--goodness-of-fit")["goodness_of_fit"]
    assert fits["h0"]["predictive"] == "Stan, derived" and fits["h0"]["p_value"] < 0.02


def two(likelihood, parameters="", priors=""):
    """A model with a fixed mean, and one with a free mean. `CUT` bounds `y`, as `T[, ]` does."""
    bound = "<lower=0>" * ("T[" in likelihood or "CUT" in likelihood)
    model = f"sigma ~ lognormal(0, 0.3); {priors} {likelihood.replace('CUT', '')}"
    programs = [
        stan(f"real<lower=0> sigma; {parameters}", model.replace("MEAN", "0.2")),
        stan(f"{BOTH} {parameters}", f"{MU} {model.replace('MEAN', 'mu')}"),
    ]
    return [each.replace("vector[N] y", f"vector{bound}[N] y") for each in programs]


SHARE = ("real<lower=0, upper=1> p;", "p ~ beta(3, 3);")
HURDLE = """for (n in 1:N) { if (k[n] == 0) target += log(p);
else target += log1m(p) + poisson_lpmf(k[n] | sigma * exp(MEAN)) %s; }"""
MIXTURE = """for (n in 1:N) target += log_sum_exp(log(p) + normal_lpdf(y[n] | MEAN, sigma),
%s normal_lpdf(y[n] | 0, 3));"""
NORMALISERS = {
    "truncated": (two("y ~ normal(MEAN, sigma) T[0, ];"), two("y ~ normal(MEAN, sigma)CUT;")),
    "hurdle": [two(HURDLE % x, *SHARE) for x in ("- poisson_lccdf(0 | sigma * exp(MEAN))", "")],
    "mixture": [two(MIXTURE % x, *SHARE) for x in ("log1m(p) +", "")],
}


@pytest.mark.parametrize("name", slow_except(["truncated"], NORMALISERS))
def test_lint_finds_a_missing_normaliser_even_if_every_model_lacks_it(project, name):
    right, wrong = NORMALISERS[name]
    pair(project, *right)
    assert not [x for x in result_of(project, "lint")["findings"] if x["severity"] != "note"]
    for programs, faulty in (((right[0], wrong[1]), ["h1"]), (wrong, ["h0", "h1"])):
        pair(project, *programs)
        result = result_of(project, "lint")
        faults = [x for x in result["findings"] if x["severity"] != "note"]
        assert [(x["rule"], x["model"]) for x in faults] == [("likelihood_mass", x) for x in faulty]
        # Bounds that no model truncates at may only check the input.
        is_open = name == "truncated" and programs is wrong
        assert result["verdict"] == ("inconclusive" if is_open else "fail")
        line = programs[1].splitlines()[faults[-1]["line"] - 1]
        assert "normal" in line or "target" in line


@pytest.mark.slow
@pytest.mark.parametrize("name", NORMALISERS)
def test_the_audit_passes_with_the_normaliser_and_fails_without_it_even_unlinted(project, name):
    right, wrong = NORMALISERS[name]
    pair(project, *right)
    assert result_of(project, "run")["verdict"] == "pass"
    pair(project, right[0], wrong[1])
    if name != "truncated":  # As it is written, that is a normal which the bounds only check.
        assert result_of(project, "run", "--no-lint")["verdict"] == "fail"
    assert "likelihood of h1" in result_of(project, "run")["causes"][0]


@pytest.mark.slow
def test_lint_finds_a_missing_truncation_in_long_data(project):
    y = np.abs(np.random.default_rng(1).normal(size=20_000)).tolist()
    for programs, verdict in zip(NORMALISERS["truncated"], ("pass", "inconclusive"), strict=True):
        pair(project, *programs, DATA | {"N": len(y), "y": y})
        result = result_of(project, "lint")
        assert result["verdict"] == verdict
        assert verdict == "pass" or "two readings" in result["findings"][0]["message"]


@pytest.mark.slow
def test_a_jacobian_that_every_model_lacks_is_a_note(project):
    pair(project, *two("log(y) ~ normal(MEAN, sigma);"))
    result = result_of(project, "run")
    assert result["verdict"] == "pass"
    assert [(x["rule"], x["severity"]) for x in result["lint"]["findings"]] == [
        ("likelihood_mass", "note")
    ]


@pytest.mark.slow
def test_bounds_far_from_the_data_only_check_the_input(project):
    programs = two("y ~ normal(MEAN, sigma)CUT;")
    pair(
        project,
        *(
            x.replace("lower=0>[N] y", "lower=-3>[N] y").replace("(0, 0.3)", "(0, 1)")
            for x in programs
        ),
        DATA | {"y": [x / 4 for x in X]},
    )
    result = result_of(project, "run")
    assert result["verdict"] == "pass" and not result["simulations"]["failed"]
    assert "hardly anything" in result["lint"]["findings"][0]["message"]


@pytest.mark.slow
def test_data_that_one_model_does_not_allow_are_discarded(project):
    pair(
        project, two("y ~ lognormal(MEAN, sigma / 2);")[1], two("y ~ normal(1.5 + MEAN, sigma);")[1]
    )
    result = result_of(project, "run")
    assert result["verdict"] == "pass" and not result["simulations"]["failed"]
    assert any("discarded" in note for note in result["notes"])


@pytest.mark.slow
def test_an_outcome_that_is_left_out_is_conditioned_on(project):
    pair(project, *two("w ~ normal(MEAN, 2); y ~ normal(MEAN, sigma);"))
    result = result_of(project, "run", "--outcome", "y")
    assert {x["outcome"] for x in result["simulated"]} == {"y"} and result["verdict"] == "pass"
    alone = stats.multivariate_normal(np.zeros(8), 4 * np.eye(8) + 1).logpdf(DATA["w"])
    log_bf = alone - stats.norm.logpdf(DATA["w"], 0.2, 2).sum()
    assert np.log(result["priors"][1] / result["priors"][0]) == pytest.approx(log_bf, abs=0.04)


@pytest.mark.slow
def test_a_prior_that_overflows_is_called_too_vague(project):
    counts = stan("real mu;", "mu ~ normal(0, %s); k ~ poisson_log(mu);")
    pair(project, counts % 1, counts % 100)
    result = result_of(project, "run")
    assert result["verdict"] == "inconclusive" and not result["simulations"]["completed"]
    assert "prior of h1 is too vague" in result["summary"][0] and "`mu`" in result["summary"][0]
    pair(project, counts % 1, counts % 6)
    assert "The priors give absurd data" in " ".join(
        result_of(project, "run", "--simulations", 60)["notes"]
    )


@pytest.mark.slow
def test_an_improper_prior_that_one_model_lacks_fails_without_simulations(project):
    pair(project, h1=EFFECT.replace(MU, ""))
    result = result_of(project, "run")
    assert result["verdict"] == "fail" and "flat or improper" in result["causes"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "likelihood",
    [
        "y ~ normal(a + MEAN * centred, sigma);",
        "y[2:N] ~ normal(a + MEAN * y[1:(N - 1)] / 3, sigma);",
    ],
    ids=["centred_covariate", "series"],
)
def test_shared_improper_priors_go_to_posterior_sbc(project, likelihood):
    prepared = "transformed data { vector[N] centred = x - mean(x); }\nparameters"
    programs = two(likelihood, "real a;")
    pair(
        project,
        *(
            x.replace("parameters", prepared).replace("vector[N] y", "vector[N] x; vector[N] y")
            for x in programs
        ),
    )
    result = result_of(project, "run")
    assert result["verdict"] == "pass" and "only lint checked" in result["summary"][-1]
    assert any("of the 8 values of `y` stayed" in note for note in result["notes"])
    assert all(each["values"] <= 5 for each in result["simulated"])


def test_the_first_rows_keep_their_constants_when_a_function_is_audited(project):
    """Its Bayes factors have all constants, so one that `~` drops here would fail it."""
    null = stan("real a;", "y ~ normal(a, 1);")
    effect = stan("real a; real b;", "b ~ normal(0, 0.01); y ~ normal(a + b * x, 1);")
    pair(project, null, effect)
    project.write("hook.py", "def evidence(data, rng):\n    return {'H0': 0.0, 'H1': 0.0}")
    estimator = {"method": "function", "function": "hook.py:evidence"}
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, data="data.json", estimator=estimator)
    design = prepare(Workers(project.pool, project.load())).design
    assert design.offsets[1] - design.offsets[0] == pytest.approx(0, abs=0.05)


@pytest.mark.slow
def test_posterior_sbc_draws_the_effects_of_the_other_studies(project):
    fixed = stan("real mu;", "y ~ normal(mu, se);")
    random = stan(
        "real mu; real<lower=0> tau; vector[N] z;",
        "tau ~ exponential(1); z ~ std_normal(); y ~ normal(mu + tau * z, se);",
    )
    pair(project, fixed, random, DATA | {"se": [0.5, 1] * 4})
    result = result_of(project, "run")
    assert result["verdict"] == "pass"
    assert sum(each["subject"].startswith("z[") for each in result["checks"]) >= 8


def example(project, *programs, data):
    shutil.copytree(ROOT / "stan", project.folder, dirs_exist_ok=True)
    project.write("data.json", json.dumps(data))
    return (*(f"{name}.stan" for name in programs), "--data", "data.json")


@pytest.mark.slow
def test_sleep(project):
    data = json.loads((AUDITS / "data" / "sleep.json").read_text())
    files = example(project, "sleep_h0", "sleep_h1", "sleep_plus", data=data)
    assert result_of(project, "run", files=files)["verdict"] == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("h1", ["turtles_h1", "turtles_h1_bad"])
def test_turtles(project, h1):
    data = json.loads((AUDITS / "data" / "turtles.json").read_text())
    rows = {name: data[name][:72] for name in ("x", "y", "clutch")}
    rows["x"] = (np.array(rows["x"]) - np.mean(rows["x"])).tolist()
    files = example(project, "turtles_h0", h1, data=rows | {"N": 72, "C": max(rows["clutch"])})
    result = result_of(project, "run", files=files)
    assert result["verdict"] == ("fail" if "bad" in h1 else "pass")
    assert "bad" not in h1 or result["causes"][0].startswith("turtles_h1_bad.stan:21:")


@pytest.mark.slow
def test_weapons(project):
    correct = np.random.default_rng(1).binomial(36, 0.7, (6, 4)).tolist()
    data = {"participants": 6, "trials": 36, "correct": correct}
    files = example(project, "weapons_dissociation", "weapons_stroop", data=data)
    result = result_of(project, "run", files=files)
    assert result["verdict"] == "pass" and sum(x["values"] for x in result["simulated"]) == 48


@pytest.mark.slow
@pytest.mark.cmdstan
def test_cmdstan_fits_the_same_simulations(project):
    pair(project)
    options = ("--simulations", 6, "--no-lint", "--engine")
    results = [result_of(project, "run", *options, x) for x in ("embedded", "cmdstan")]
    assert results[1]["simulations"] == results[0]["simulations"]
    assert results[1]["bias"]["h1"]["estimate"] == pytest.approx(
        results[0]["bias"]["h1"]["estimate"], abs=0.1
    )


def test_a_variable_that_holds_a_priors_density_gets_no_wrong_true_value(project):
    projects.mean_test(project, "target += lp;", simulations=40)
    derived = "transformed parameters { real lp = std_normal_lpdf(mu); }"
    project.edit("h1.stan", "model {", f"{derived} model {{")
    assert project.run(constants="full").verdict != "fail"
    found = next(each.true_values for each in projects.stored(project) if each.true_model)
    assert list(found) == ["mu"]
