"""Saved brms fits, read by a real R."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from bfcheck.inputs.brms_fits import read_fits
from bfcheck.inputs.loading import load_with_observed
from bfcheck.workflows.sensitivity.choosing import default_priors
from bfcheck.workflows.setting import priors_in
from tests.helpers import AUDITS, ROOT, strict_json
from tests.pins.pinning import assert_as_pinned

pytestmark = [pytest.mark.brms, pytest.mark.slow]
HERE = Path(__file__).parent
PAIRS = re.findall(r"(?m)^  (\w+) = pair\(", (HERE / "pairs.R").read_text())
SUPPORTED = PAIRS[: PAIRS.index("default_beta")]
FITS = ("null.rds", "effect.rds")
# Log evidences of null and effect, and the error of each, from `Rscript bridge.R out 10000 NAME`.
BY_BRMS = {
    "correlated": (-65.8634, -66.0778, 0.0066),
    "cumulative": (-70.9440, -71.1319, 0.0010),
    "hurdle_poisson": (-90.5503, -89.8808, 0.0004),
    "shifted_lognormal": (4.9923, 6.0355, 0.0029),
}


@pytest.fixture(scope="session")
def saved(tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("brms")
    subprocess.run(["Rscript", HERE / "pairs.R", folder], check=True, capture_output=True)
    read_fits(sorted(folder.glob("*/*.rds")))
    return folder


@pytest.fixture
def pair(project, saved):
    return lambda name: shutil.copytree(saved / name, project.folder, dirs_exist_ok=True)


def in_r(project, code):
    script = f"source({json.dumps((HERE / 'pairs.R').as_posix())})\n{textwrap.dedent(code)}"
    done = subprocess.run(
        ["Rscript", project.write("script.R", script)],
        cwd=project.folder,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def save(project, null, effect, before=""):
    calls = (
        f'saveRDS(brm({model}, empty = TRUE), "{file}")'
        for model, file in zip((null, effect), FITS, strict=True)
    )
    in_r(project, "\n".join([before, *calls]))


def result_of(project, command, *arguments):
    done = project.command(command, *arguments, "-f", "json")
    assert done.returncode in (0, 1, 3), done.stderr
    return strict_json(done.stdout)


def findings(project, *files):
    found = result_of(project, "lint", *files or FITS)["findings"]
    return [(each["severity"], each["message"]) for each in found if each["rule"] != "not_checked"]


def pasted(message):
    return re.findall(r"`((?:c\(|prior\(|stanvars = |data = )[^`]+)`", message)[-1]


@pytest.mark.parametrize("name", [*SUPPORTED, "default_shift", "default_wiener"])
def test_each_family_and_term_is_audited_with_no_settings(project, pair, name):
    pair(name)
    result = result_of(project, "run", *FITS, "--simulations", 6)
    assert result["simulations"]["completed"] == 6 and result["verdict"] != "fail"
    outcomes = {"Y", "dec"} if "wiener" in name else {"Y"}
    assert {each["outcome"] for each in result["simulated"]} == outcomes
    assert not [each for each in result["lint"]["findings"] if each["rule"] == "not_checked"]


@pytest.mark.parametrize("name", PAIRS)
def test_outcomes_roles_masses_and_findings_are_as_pinned(project, pair, name):
    pair(name)
    project.spec(models={"null": "null.rds", "effect": "effect.rds"}, sampler={"timeout": 120})
    assert_as_pinned(project, f"brms/fit_{name}")


@pytest.mark.smoke
def test_an_audit_passes_and_bf_finds_it(project, pair):
    pair("default_shift")
    assert result_of(project, "run", *FITS)["verdict"] == "pass"
    found = result_of(project, "bf", *FITS)
    assert found["audit"]["verdict"] == "pass" and not found["warnings"]
    assert "`ndt`" in found["cautions"][0] and found["data_sources"]["effect.rds"] == ["rt", "x"]
    assert result_of(project, "report", *FITS)["verdict"] == "pass"


@pytest.mark.parametrize("name", BY_BRMS)
@pytest.mark.smoke
def test_bf_agrees_with_brms(project, pair, name):
    pair(name)
    found, (*expected, error) = result_of(project, "bf", *FITS)["log_evidence"], BY_BRMS[name]
    for ours, theirs in zip(found.values(), expected, strict=True):
        assert ours["estimate"] == pytest.approx(theirs, abs=3.5 * math.hypot(ours["mcse"], error))


def test_fitted_models_against_brms_itself(project):
    command = ["Rscript", HERE / "bridge.R", project.folder, "2000", "poisson"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    found = result_of(project, "bf", *(f"poisson/{each}" for each in FITS))["log_evidence"]
    lines = re.findall(r"(?m)^poisson (\w+) (\S+) (\S+)", printed)
    assert [name for name, *_ in lines] == list(found)
    for name, theirs, error in lines:
        allowed = 4 * math.hypot(found[name]["mcse"], float(error))
        assert found[name]["estimate"] == pytest.approx(float(theirs), abs=allowed)


def test_what_cannot_be_simulated_is_refused_by_name(project, pair):
    pair("weights")
    done = project.command("run", *FITS)
    assert done.returncode == 2 and "has `weights()`" in done.stderr


@pytest.mark.parametrize("terms", ["cens(kind == 1)", "cens(kind, upper)"])
def test_survival_pairs_pass_and_fail_with_the_wrong_tail(project, terms):
    in_r(
        project,
        f"""
        times_seen <- transform(trials, kind = rep(0:2, 16), upper = rt + 0.3)
        for (rhs in c("1", "x")) {{
          own <- if (rhs == "x") c(times, slope) else times
          formula <- as.formula(paste("rt | {terms} ~", rhs))
          fit <- brm(formula, times_seen, lognormal(), prior = own, empty = TRUE)
          saveRDS(fit, if (rhs == "x") "effect.rds" else "null.rds")
        }}
        """,
    )
    result = result_of(project, "run", *FITS)
    assert result["verdict"] == "pass" and "censored alike" in " ".join(result["notes"])
    assert project.command("init", "out", *FITS).returncode == 0
    (audit,) = (project.folder / "out").glob("*.yaml")
    for program in sorted((project.folder / "out").glob("*.stan")):
        project.edit(program, "+= lognormal_lccdf", "+= lognormal_lcdf")
        assert "`_lccdf`" in project.result("run", audit, code=1)["causes"][0]


def test_a_default_prior_that_is_too_vague_gets_a_fix(project, pair):
    pair("default_beta")
    result = result_of(project, "run", *FITS)
    assert result["verdict"] == "inconclusive" and "class = phi" in pasted(result["summary"][1])


def test_threads_and_prior_draws_change_nothing(project):
    plain = "y ~ x + (1 + x | subj), trials, prior = c(centre, spread, groups, slope)"
    save(project, f'{plain}, sample_prior = "only"', f'{plain}, threads = 2, sample_prior = "yes"')
    assert result_of(project, "run", *FITS, "--simulations", 4)["simulations"]["completed"] == 4
    found = result_of(project, "bf", *FITS)["log_bf"]["effect"]
    assert abs(found["estimate"]) < 4 * found["mcse"]


def test_the_fix_for_a_flat_prior_can_be_pasted(project):
    null, effect = "y ~ z, trials", "y ~ x * choice + z, trials"
    save(project, null, effect)
    (error,) = [text for severity, text in findings(project) if severity == "error"]
    assert "`b_x`, `b_choiceb`" in error and "coef = z" not in error
    save(project, null, f"{effect}, prior = {pasted(error)}")
    assert "error" not in dict(findings(project))


@pytest.mark.parametrize("is_exported", [False, True])
def test_flat_priors_are_shared_by_predictor_and_not_by_place(project, is_exported):
    save(project, "y ~ z, trials", "y ~ x, trials")
    files = FITS
    if is_exported:
        project.command("init", *FITS)
        files = ("null.stan", "effect.stan")
    assert [severity for severity, _ in findings(project, *files)].count("error") == 2


@pytest.mark.parametrize(
    ("other", "cancels"),
    [
        ("trials, shifted_lognormal(), prior(uniform(0, 0.2), ndt, ub = 0.2)", True),
        ("trials[48:1, ], Gamma('log')", True),
        ("trials, gaussian()", False),
        ("transform(trials, x = 100 * x), lognormal()", False),
    ],
)
def test_a_flat_prior_cancels_only_in_the_same_units(project, other, cancels):
    centre = "prior = c(centre, spread)"
    save(project, f"rt ~ x, trials, lognormal(), {centre}", f"rt ~ x, {other}")
    errors = [text for severity, text in findings(project) if severity == "error"]
    assert any("other units" in each for each in errors) != cancels


@pytest.mark.parametrize(
    ("formula", "scale", "flat", "cancels"),
    [
        ("a + b * x", 1000, "b", False),
        ("a * exp(b * x)", 1, "b", False),
        ("a + b * x + exp(z)", 1, "b", True),
        ("a + exp(b * x)", 1, "a", True),
    ],
)
def test_a_flat_prior_in_a_non_linear_formula(project, formula, scale, flat, cancels):
    model = "bf(y ~ {}, a + b ~ 1, nl = TRUE), transform(trials, x = {} * x), prior = "
    model += f"c(spread, prior(normal(0, 1), nlpar = {'ab'.replace(flat, '')}))"
    save(project, model.format("a + b * x", 1), model.format(formula, scale))
    assert ("error" in dict(findings(project))) != cancels


WIENER = "wiener(), pairs$wiener$null$prior"
LIMITS = "trials <- transform(trials, kind = 2, near = y + 0.1, far = y + 0.5, other = rev(yes))"


@pytest.mark.parametrize(
    ("null", "effect", "words"),
    [
        (f"rt | dec(yes) ~ 1, {WIENER}", f"rt | dec(other) ~ 1, {WIENER}", "different decisions"),
        (f"rt | dec(yes) ~ 1, {WIENER}", "rt ~ 1, lognormal(), times", "explains the decisions"),
        ("y | cens(kind, near) ~ 1", "y | cens(kind, far) ~ 1", "different upper limits"),
        ("yes ~ 1, bernoulli(), centre", "other ~ 1, bernoulli(), centre", "in different rows"),
    ],
)
def test_responses_that_differ_beside_their_values(project, null, effect, words):
    save(project, f"{null}, data = trials", f"{effect}, data = trials", LIMITS)
    done = project.command("bf", *FITS)
    assert done.returncode == 2 and words in done.stderr
    assert project.command("run", *FITS, "--simulations", 2).returncode in (1, 2)


def test_the_fix_for_a_missing_constant_can_be_pasted(project):
    save(project, "rating ~ 1, trials, cumulative()", "rating ~ 1, trials, sratio()")
    (error,) = [text for severity, text in findings(project) if severity == "error"]
    mass = float(re.search(r"log mass (-?[\d.]*\d)", error)[1])
    assert mass == pytest.approx(-math.lgamma(4), abs=0.12)
    save(
        project,
        f"rating ~ 1, trials, cumulative(), {pasted(error)}",
        "rating ~ 1, trials, sratio()",
    )
    assert findings(project) == []


@pytest.mark.parametrize("is_exported", [False, True])
def test_default_priors_from_the_outcome(project, is_exported):
    save(project, "ms ~ 1, trials", "ms ~ (1 | subj), trials", "trials$ms <- 1000 * trials$rt")
    files = FITS
    if is_exported:
        project.command("init", *FITS)
        files = ("null.stan", "effect.stan")
    (_, error), *shared = found = findings(project, *files)
    assert [severity for severity, _ in found] == ["error", "warning", "warning"]
    assert ("`sd_1`" if is_exported else "`sd(subj)`") in error
    assert "median and spread" in shared[0][1]
    if not is_exported:
        own, common = pasted(error), ", ".join(pasted(text) for _, text in shared)
        models = (
            f"ms ~ 1, trials, prior = c({common})",
            f"ms ~ (1 | subj), trials, prior = c({common}, {own})",
        )
        save(project, *models, "trials$ms <- 1000 * trials$rt")
        assert findings(project) == []


def test_a_shift_that_only_one_model_cuts_at_the_fastest_response(project):
    null, effect = "rt ~ 1, trials, lognormal(), times", "rt ~ 1, trials, shifted_lognormal(), "
    save(project, null, effect + "times")
    ((severity, message),) = findings(project)
    assert severity == "error" and "smallest value" in message
    save(project, null, f"{effect}c(times, {pasted(message)})")
    assert findings(project) == []


def test_rows_that_one_model_drops_even_if_the_responses_look_the_same(project):
    before = "trials$yes[1:2] <- 1; trials$x[1] <- NA; trials$z[2] <- NA"
    models = [f"yes ~ {x}, family = bernoulli(), prior = c(centre, slope), " for x in "xz"]
    save(project, *(f"{each}data = trials" for each in models), before)
    done = project.command("bf", *FITS)
    assert done.returncode == 2 and "dropped 1 row (2) from effect" in done.stderr
    save(project, *(each + pasted(done.stderr) for each in models), before)
    assert findings(project) == []


def test_init_writes_an_audit_that_needs_no_r_and_r_is_run_once(project, pair, tmp_path_factory):
    pair("gaussian")
    without_r = {"PATH": "", "R_HOME": ""}
    direct = strict_json(project.cli("bf", *FITS, "-f", "json", env=without_r).stdout)
    assert project.command("init", "audits", *FITS).returncode == 0
    without_r["BFCHECK_CACHE_DIR"] = str(tmp_path_factory.mktemp("empty"))
    written = strict_json(
        project.cli("bf", "audits/audit.yaml", "-f", "json", env=without_r).stdout
    )
    assert written["log_bf"] == direct["log_bf"]
    refused = project.cli("bf", *FITS, env=without_r)
    assert refused.returncode == 2 and "`Rscript` was not found" in refused.stderr
    project.spec(models={"null": "null.rds", "effect": {"brms": "effect.rds"}})
    assert result_of(project, "bf", "audit.yaml")["log_bf"] == direct["log_bf"]


def test_other_files_are_refused(project, pair):
    pair("gaussian")
    in_r(project, 'saveRDS(trials, "table.rds"); write.csv(trials, "trials.csv")')
    project.write("broken.rds", "not from R")
    for arguments, words in [
        (["table.rds"], "after `--data`"),
        (["broken.rds"], "cannot read this file"),
        (["effect.rds", "--data", "trials.csv"], "carries its data"),
    ]:
        done = project.command("bf", "null.rds", *arguments)
        assert done.returncode == 2 and words in done.stderr


def test_the_manuals_r_function_on_the_shipped_example(project):
    manual = (ROOT / "docs" / "brms.md").read_text(encoding="utf-8")
    (code,) = [each for each in re.findall(r"(?s)```r\n(.*?)```", manual) if "system2" in each]
    example = json.dumps((AUDITS / "reading_times.R").as_posix())
    printed = in_r(project, f"source({example})\n{code}")
    project.command("init", "fresh", *FITS)
    for shipped in (AUDITS / "reading_times").glob("*.json"):
        assert json.loads(shipped.read_text()) == json.loads(
            (project.folder / "fresh" / shipped.name).read_text()
        )
    expected = result_of(project, "bf", AUDITS / "reading_times" / "audit.yaml")["log_bf"]["effect"]
    assert float(printed.split()[-1]) == pytest.approx(math.exp(expected["estimate"]), rel=1e-5)


def test_a_curve_matches_refits_with_the_priors_written_out(project):
    """The coefficient shares its statement with another, and its bound cuts the prior off."""
    priors = "c(centre, spread, groups, prior(normal(0.2, 0.5), class = b, lb = 0){})"
    own = ", prior(normal(0.2, {}), class = b, coef = x)"
    null = f"y ~ z + (1 | subj), trials, prior = {priors.format('')}"
    effects = [f"y ~ z + x + (1 | subj), trials, prior = {priors.format(x)}" for x in ("", own)]
    refits = (
        f'saveRDS(brm({effects[1].format(scale)}, empty = TRUE), "by_{scale}.rds")'
        for scale in (0.125, 2)
    )
    save(project, null, effects[0], "\n".join(refits))
    (curve,) = project.result("sensitivity", *FITS, "--scales", "0.25,4")["curves"]
    assert (curve["model"], curve["name"]) == ("effect", "b_x")
    refitted = project.result("bf", "null.rds", "by_0.125.rds", "by_2.rds")["log_bf"]
    assert [point["log_bf"]["effect"]["estimate"] for point in curve["points"]] == pytest.approx(
        [each["estimate"] for each in refitted.values()], abs=0.04
    )


def test_a_further_slope_has_its_priors_varied_and_no_group_effects(project):
    priors = "trials, prior = c(centre, spread, groups"
    save(project, f"y ~ 1 + (1 | subj), {priors})", f"y ~ x + (1 + x | subj), {priors}, slope)")
    audit = load_with_observed([project.folder / each for each in FITS], None)
    chosen, _ = default_priors(audit, priors_in(audit, {}))
    assert [each.name for each in chosen] == ["b_x", "sd(subj: x)"]


def test_four_commands_give_the_supplement(project):
    in_r(project, f"source({json.dumps((AUDITS / 'reading_times.R').as_posix())})")
    project.result("run", *FITS)
    project.result("sensitivity", *FITS, "--scales", "1,4")
    options = ("--resample", "subj=10,25", "--fix", "effect.b_cond=0.5", "--simulations", 10)
    designs = project.result("design", *FITS, *options)["designs"]
    assert designs[1]["by_true_model"]["effect"]["correct"]["estimate"] == 1
    page = project.command("bf", *FITS, "-f", "html").stdout
    for words in ("b_cond ~ normal(0, 0.1)", "normal(0, 0.4)", "b_cond = 0.5", "PASS", "(e)"):
        assert words in page
