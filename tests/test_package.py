import re
import subprocess
import sys
import venv

import pytest
import yaml
from scipy.stats import norm

import bfcheck
from tests import projects
from tests.helpers import ROOT


def test_the_api_works_from_a_script_with_no_main_guard(project):
    projects.cheap(project)
    project.write(
        "script.py",
        """
        import bfcheck

        result = bfcheck.run_audit("audit.yaml", simulations=100, workers=1)
        assert bfcheck.load_result("audit.yaml").to_dict() == result.to_dict()
        print(result.verdict, result.simulations.completed)
        """,
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=project.folder, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("pass 100\n", "")


def test_bayes_factor_and_lint_show_their_reports_in_a_notebook(project):
    projects.normal(project)
    project.edit("h1.stan", "real mu", "real<lower=0> mu")
    programs, data = [project.folder / x for x in ("h0.stan", "h1.stan")], {"N": 1, "y": [0.5]}
    found = bfcheck.bayes_factor(*programs, data=data, workers=1)
    linted = bfcheck.lint(programs, data=project.write("data.csv", "y\n0.5\n"), workers=1)
    assert found.log_evidence["h0"].estimate == pytest.approx(
        norm.logpdf(0.5, 0, 1.04**0.5), abs=0.01
    )
    assert found.warnings and linted.verdict == "fail" and linted.errors[0].rule == "prior_mass"
    for result, words in [
        (found, "log BF"),
        (linted, "log(2)"),
        (found.log_evidence["h0"], "R-hat"),
    ]:
        page = result._repr_html_()
        assert words in str(result) and words in page and "<table>" in page and "<body" not in page
        assert all(".bfcheck" in rule for rule in re.findall(r"(?m)^[^@<\n]*\{", page))


def test_every_public_name_is_documented():
    manual = (ROOT / "docs" / "api.md").read_text()
    assert all(name in manual and getattr(bfcheck, name).__doc__ for name in bfcheck.__all__)


def test_reports_load_neither_dask_nor_scipy_nor_stan():
    code = (
        "import sys, bfcheck.cli.app, bfcheck.report.documents, bfcheck.report.formats.terminal, "
        "bfcheck.store.runs, "
        "bfcheck.workflows.run.resuming; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "bfcheck.verdict.checks" in loaded
    assert not {"distributed", "scipy", "stanli", "cmdstanpy", "matplotlib", "sklearn"} & set(
        loaded
    )


def test_the_pre_commit_hook_lints_the_examples_folder():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert hook["entry"].split() == ["bfcheck", "lint"] and (ROOT / hook["args"][0]).is_dir()


@pytest.mark.slow
def test_a_copy_installed_from_a_wheel_or_from_git_runs_an_audit(tmp_path):
    def call(*command, folder=tmp_path):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        return done.stdout

    call(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env")
    pip = [sys.executable, "-m", "pip", "--python", "env/bin/python"]
    command = tmp_path / "env" / "bin" / "bfcheck"
    # The second install finds the dependencies of the first.
    for kind, source in {"wheel": wheel, "git": f"git+{ROOT.as_uri()}"}.items():
        call(*pip, "install", "--no-compile", source)
        (folder := tmp_path / kind).mkdir()
        call(command, "init", folder=folder)
        assert "PASS" in call(command, "run", "audit.yaml", "-o", "report.html", folder=folder)
        assert (folder / "report.html").stat().st_size > 50_000
        call(*pip, "uninstall", "--yes", "bfcheck")
