"""The commands on Windows, in a folder with spaces. The figures are those that Linux gives."""

import shutil
import sys
from pathlib import Path

import psutil
import pytest

from bfcheck.base.errors import InputError
from bfcheck.store.folders import exclusive
from tests import projects
from tests.helpers import AUDITS, ROOT, TURTLES_BIAS, Project, strict_json
from tests.processes import have_ended, press_ctrl_c, start, stored_count, wait_until

pytestmark = pytest.mark.windows


@pytest.fixture
def project(tmp_path, real_pool):
    (folder := tmp_path / "Jörg's first study").mkdir()
    return Project(folder, real_pool)


@pytest.mark.smoke
def test_the_starter_audit_is_interrupted_resumed_and_reported(project, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(project.folder))  # The real home may hold a download.
    assert 'bfcheck run "my audit\\audit.yaml"' in project.cli("init", "my audit").stdout
    process = start(project, "--simulations", 100_000, audit="my audit\\audit.yaml")
    wait_until(lambda: stored_count(project) > 5 or process.poll() is not None)
    with pytest.raises(InputError, match="another bfcheck run"), exclusive(project.folder / "run"):
        pass
    children = psutil.Process(process.pid).children(recursive=True)
    press_ctrl_c(process)
    _, stderr = process.communicate(timeout=120)
    assert process.returncode == 130 and "Traceback" not in stderr
    assert have_ended(children)
    size = max(150, stored_count(project) + 10)
    resumed = project.cli("run", "my audit/audit.yaml", "--out", "run", "--simulations", size)
    assert resumed.returncode == 0 and "computed again, and agree" in resumed.stderr
    assert "───" in resumed.stdout and "±" in resumed.stdout
    assert project.cli("report", "run", "-o", "my report.html").stdout == resumed.stdout
    assert not (Path.home() / ".bridgestan").exists()


@pytest.mark.parametrize(("name", "code"), [("turtles", 0), ("turtles_bad", 1)])
def test_the_turtles_get_their_verdicts_from_another_drive(project, name, code):
    done = project.command("run", AUDITS / f"{name}.yaml", "-f", "json")
    assert done.returncode == code
    result = strict_json(done.stdout)
    assert result["bias"]["H1"]["estimate"] == pytest.approx(TURTLES_BIAS[name], abs=0.03)
    assert all(abs(each["estimate"]) < 0.1 for each in result["evidence_error"].values())
    assert project.command("report", AUDITS / f"{name}.yaml").returncode == code
    assert project.command("lint", AUDITS / f"{name}.yaml").returncode == code


@pytest.mark.smoke
def test_bf_with_its_programs_on_another_drive(project, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    programs = {
        "H0": str(ROOT / "stan/turtles_h0.stan"),
        "H1": str(ROOT / "stan/turtles_h1_published.stan"),
    }
    project.spec(models=programs)
    shutil.copy(AUDITS / "data" / "turtles.json", project.folder)
    done = project.command("bf", "audit.yaml", "--data", "turtles.json", "-f", "json")
    assert done.returncode == 0
    assert strict_json(done.stdout)["log_bf"]["H1"]["estimate"] == pytest.approx(-0.24, abs=0.04)


ESTIMATOR = """
import json, os, sys, time
y = json.load(open(sys.argv[1]))["y"]
if y > 2.8:
    open(os.path.join(".hung", str(os.getpid())), "w").close()
    time.sleep(600)
print(json.dumps(dict(H0=0, H1=y - 0.5)))
"""


@pytest.mark.parametrize(
    "command", ['"{}" -S "my code\\est.py" {{data}}', '"my code\\est" {{data}}']
)
@pytest.mark.smoke
def test_a_command_keeps_its_backslashes_and_is_stopped_when_it_hangs(project, command):
    project.write("my code/est.py", ESTIMATOR)
    project.write("my code/est.bat", f'@"{sys.executable}" -S "my code\\est.py" %1')
    (project.folder / ".hung").mkdir()
    estimator = {"method": "command", "command": command.format(sys.executable), "timeout": 10}
    projects.cheap(project, estimator=estimator, simulations=12)
    (failure,) = project.run().simulations.failures
    assert failure.reason == "the estimator's command took longer than the limit of 10 s"
    (hung,) = (project.folder / ".hung").iterdir()
    wait_until(lambda: not psutil.pid_exists(int(hung.name)))


@pytest.mark.smoke
def test_the_workers_end_when_bfcheck_is_killed(project):
    projects.cheap(project, simulations=1_000_000)
    process = start(project)
    wait_until(lambda: stored_count(project) > 5)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    wait_until(lambda: have_ended(children))
    assert len(children) > 2
