"""brms's programs and data as files, which need no R."""

import shutil

import pytest
import yaml

from bfcheck.inputs.commands import find_rscript
from tests.helpers import AUDITS, strict_json

PROGRAMS = ("null.stan", "effect.stan")


@pytest.fixture
def exported(project):
    shutil.copytree(AUDITS / "reading_times", project.folder, dirs_exist_ok=True)
    return project


def test_init_asks_for_no_simulator(exported):
    assert exported.command("init", "new", *PROGRAMS).returncode == 0
    (written,) = (exported.folder / "new").iterdir()
    spec = yaml.safe_load(written.read_text())
    assert spec["simulator"] == "derived" and spec["models"]["effect"]["data"] == "../effect.json"
    (exported.folder / "null.json").unlink()
    refused = exported.command("init", "other", *PROGRAMS)
    assert refused.returncode == 2 and "standata(fit)" in refused.stderr


def test_a_flat_prior_is_named_in_brms_terms(exported):
    exported.edit("effect.stan", "lprior += normal_lpdf(b | 0, 0.1);", "")
    found = strict_json(exported.command("lint", "audit.yaml", "-f", "json").stdout)["findings"][0]
    assert "`b_cond`" in found["message"] and "`prior(normal(0, 1), class = b)`" in found["message"]


def test_one_design_matrix_does_not_make_two_models_the_same(exported):
    shutil.copy(exported.folder / "effect.stan", exported.folder / "null.stan")
    refused = exported.command("bf", *PROGRAMS, "--data", "effect.json")
    assert refused.returncode == 2 and "the same predictors" in refused.stderr


@pytest.mark.slow
def test_models_with_their_likelihoods_switched_off_give_no_bayes_factor(exported):
    for name in ("null.json", "effect.json"):
        exported.edit(name, '"prior_only": 0', '"prior_only": 1')
    done = exported.command("bf", *PROGRAMS)
    assert done.returncode in (2, 3) and "`prior_only`" in done.stdout + done.stderr


@pytest.mark.posix
def test_r_is_found_where_its_installer_puts_it(project, monkeypatch):
    for version in ("4.9.1", "4.10.0"):
        project.write(f"R/R-{version}/bin/Rscript", "").chmod(0o700)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PROGRAMFILES", str(project.folder))
    monkeypatch.setenv("R_HOME", str(project.folder / "R" / "R-4.9.1"))
    assert "R-4.9.1" in find_rscript()
    monkeypatch.delenv("R_HOME")
    assert "R-4.10.0" in find_rscript() or "R.framework" in find_rscript()
