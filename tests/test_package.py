import subprocess
import sys
import venv

import pytest
import yaml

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


def test_every_public_name_is_documented():
    manual = (ROOT / "docs" / "api.md").read_text()
    assert all(name in manual and getattr(bfcheck, name).__doc__ for name in bfcheck.__all__)


def test_reports_load_neither_dask_nor_scipy_nor_stan():
    code = (
        "import sys, bfcheck.cli.app, bfcheck.cli.audits, bfcheck.runner.stored, "
        "bfcheck.runner.audit; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "bfcheck.report.terminal" in loaded
    assert not {"distributed", "scipy", "stanli", "cmdstanpy", "matplotlib", "sklearn"} & set(
        loaded
    )


def test_the_pre_commit_hook_lints_the_examples_folder():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert hook["entry"].split() == ["bfcheck", "lint"] and (ROOT / hook["args"][0]).is_dir()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_runs_an_audit(tmp_path, kind):
    def call(*command):
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout

    source = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
        (source,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env")
    call(
        sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-compile", source
    )
    call("env/bin/bfcheck", "init")
    assert "PASS" in call("env/bin/bfcheck", "run", "audit.yaml", "--output", "report.html")
    assert (tmp_path / "report.html").stat().st_size > 50_000
