"""The data read from a fit are those that `standata` gave in the R that made it."""

import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.inputs import brms_fits
from bfcheck.inputs.brms_fits import read_fits

pytestmark = [pytest.mark.brms, pytest.mark.slow]
HERE = Path(__file__).parent
COLLATIONS = ("C", "en")
NAMED, NUMBERED = ("treatment", "SAS", "poly"), ("sum", "helmert")
TERMS = "slopes special responses ordered codes groups process functions unused frame digits"
TERMS += " labelled"
EXACT = [
    *(f"{model}_{x}_{y}" for model in ("two", "three") for x in NAMED for y in COLLATIONS),
    *(f"factors_{x}_{y}" for x in NAMED + NUMBERED for y in COLLATIONS),
    *(f"{each}_treatment_en" for each in TERMS.split()),
    *("swedish_treatment_sv", "czech_treatment_cs", "factors_halves_en"),
    *(f"sampled_{each}" for each in ("treatment", "sum", "helmert", "ordinal", "times")),
    *(f"2.18_{each}" for each in ("ar", "bernoulli", "categorical", "spline")),
]
UP_TO_SIGN = [f"two_{x}_{y}" for x in NUMBERED for y in COLLATIONS]
PAIRS = [
    ("additive_sum_en", "crossed_sum_en"),
    *((f"null_treatment_{x}", f"directed_treatment_{x}") for x in COLLATIONS),
]
OLD_PAIR = ("2.22_null", "2.22_ar")
MENDABLE = {
    "three_sum_en": ("sum", "en"),
    "three_helmert_C": ("helmert", "C"),
    "covariate_treatment_en": ("treatment", "en"),
    "bounded_helmert_en": ("helmert", "en"),
    "shifted_helmert_en": ("helmert", "en"),
    "mixed_halves_en": ("halves", "en"),
    "sampled_halves": ("halves", "en"),
    "sampled_centred": ("centred", "en"),
}
TOO_OLD = ("2.22_gp", "2.18_horseshoe", "2.18_r2d2")
PROFILE = """
options(contrasts = c("contr.helmert", "contr.sum"), OutDec = ",", scipen = -3, digits = 2)
options(na.action = "na.fail", brms.normalize = FALSE, brms.threads = 2, warn = 2)
cubed <- function(x) x
"""


def rscript(*arguments):
    done = subprocess.run(["Rscript", *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory, private_cache):
    """Its fits are read at one go, by an R that is set up unlike any that made them."""
    folder = tmp_path_factory.mktemp("codings")
    shutil.copytree(HERE / "saved", folder, dirs_exist_ok=True)
    rscript(HERE / "codings.R", folder)
    (folder / "profile.R").write_text(PROFILE)
    names = [*EXACT, *UP_TO_SIGN, *OLD_PAIR, *(name for pair in PAIRS for name in pair)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("R_PROFILE_USER", str(folder / "profile.R"))
        patch.setenv("LC_ALL", "C")
        read_fits([folder / f"{name}.rds" for name in names])
    return folder


@pytest.fixture(scope="module")
def refusals(folder):
    paths = [folder / f"{name}.rds" for name in (*MENDABLE, *TOO_OLD, "rstanarm")]
    found = zip(paths, brms_fits.export(paths), strict=True)
    return {path.stem: each for path, each in found}


def as_made(folder, name):
    return json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))


def assert_as_made(folder, name):
    (fit,), made = read_fits([folder / f"{name}.rds"]), as_made(folder, name)
    assert [fit.program] == made["program"]
    for key, values in made["data"].items():
        assert np.ravel(fit.data[key]) == pytest.approx(np.ravel(values), abs=1e-9), key


@pytest.mark.parametrize("name", EXACT)
def test_the_data_are_those_that_were_fitted(folder, name):
    assert_as_made(folder, name)
    assert len(read_fits([folder / f"{name}.rds"])[0].notes) == 1


@pytest.mark.parametrize("name", UP_TO_SIGN)
def test_two_levels_under_sum_or_helmert_contrasts_differ_at_most_in_sign(folder, name):
    (fit,), design = read_fits([folder / f"{name}.rds"]), as_made(folder, name)["data"]["X"]
    assert np.abs(np.mean(fit.data["X"] * design, axis=0)).tolist() == [1, 1, 1, 1]
    assert "contr.equalprior" in fit.notes[1]


def test_an_unsampled_fit_cannot_tell_sum_from_helmert_contrasts(folder):
    one, other = (folder / f"three_{each}_en.rds" for each in NUMBERED)
    assert one.read_bytes() == other.read_bytes()


def test_the_code_in_a_refusal_mends_the_fit(folder, refusals):
    lines = [f"source({json.dumps((HERE / 'saving.R').as_posix())})"]
    for name, (contrasts, collation) in MENDABLE.items():
        assert "did not record how it coded" in refusals[name].why
        lines += [f'use_contrasts("{contrasts}")', f'use_collation("{collation}")']
        lines += re.findall(r"`(fit <- [^`]+)`", refusals[name].fix)
    (folder / "mend.R").write_text("\n".join(lines))
    rscript(folder / "mend.R")
    read_fits([folder / f"{name}.rds" for name in MENDABLE])
    for name in MENDABLE:
        assert_as_made(folder, name)


def log_evidence(data, mean, sd):
    """Of a regression with these normal priors for its slopes, by quadrature over sigma."""
    y, centred = np.array(data["Y"]), np.array(data["X"])[:, 1:]
    centred = centred - centred.mean(axis=0)
    spread = 1 + sd**2 * centred @ centred.T

    def density(sigma):
        covariance = spread + sigma**2 * np.eye(len(y))
        return stats.multivariate_normal.pdf(y, mean * centred.sum(axis=1), covariance)

    return math.log(integrate.quad(lambda x: density(x) * math.exp(-x), 0.4, 3, epsabs=0)[0])


def log_bf(project, folder, names):
    for name, file in zip(names, ("null.rds", "effect.rds"), strict=True):
        shutil.copy(folder / f"{name}.rds", project.folder / file)
    return project.result("bf", "null.rds", "effect.rds")["log_bf"]["effect"]["estimate"]


@pytest.mark.parametrize("names", PAIRS, ids=lambda names: names[1])
def test_the_bayes_factor_is_that_of_the_fitted_design(project, folder, names):
    prior = (0.5, 0.2) if "directed" in names[1] else (0, 0.5)
    null, effect = (log_evidence(as_made(folder, each)["data"], *prior) for each in names)
    assert log_bf(project, folder, names) == pytest.approx(effect - null, abs=0.03)
    if names == PAIRS[0]:
        assert effect - null == pytest.approx(12.86, abs=0.01)


def test_a_time_series_saved_by_older_brms_keeps_its_lags(project, folder):
    assert log_bf(project, folder, OLD_PAIR) == pytest.approx(22.63, abs=0.03)


@pytest.mark.parametrize("name", TOO_OLD)
def test_what_brms_can_no_longer_read_is_to_be_made_again(refusals, name):
    assert f"which brms {name[:4]}" in refusals[name].why and "empty = TRUE" in refusals[name].fix


def test_rstanarm_is_refused_with_the_same_model_in_brms(refusals):
    found = refusals["rstanarm"]
    call = 'brm(rating | trials(rating + (5 - rating)) ~ x, data = d, family = binomial("logit")'
    assert "rstanarm" in found.why and call in found.fix


@pytest.mark.parametrize("name", [*TOO_OLD, "rstanarm"])
def test_an_unsampled_model_is_not_to_be_saved_over_the_fit(folder, refusals, name):
    (target,) = re.findall(r'empty = TRUE\), "([^"]+)"\)', refusals[name].fix)
    assert target == (folder / f"{name}_empty.rds").as_posix()


def test_an_unused_level_shifts_no_name(folder):
    (fit,) = read_fits([folder / "unused_treatment_en.rds"])
    assert fit.info.labels["b[1]"] == "b_unusedhigh" and fit.info.labels["b[4]"] == "b_x"


def test_sizes_past_the_limits_are_refused(folder, monkeypatch):
    (folder / "huge.R").write_text("saveRDS(numeric(3e7), commandArgs(TRUE))")
    rscript(folder / "huge.R", folder / "huge.rds")
    monkeypatch.setattr(limits, "FIT_BYTES", 200_000_000)
    monkeypatch.setattr(brms_fits, "MOST_VALUES", 40)
    huge, long = brms_fits.export([folder / "huge.rds", folder / "three_sum_C.rds"])
    assert isinstance(huge, InputError) and "limit" in huge.why and "past the limit" in long.why
