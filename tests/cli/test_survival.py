"""Signals, and clusters of real processes on loopback."""

import random
import textwrap
import time

import psutil
import pytest

from tests import projects
from tests.helpers import strict_json
from tests.processes import have_ended, press_ctrl_c, start, stored_count, wait_until

SLOW = """
import time

import helper

exact = evidence


def evidence(data, rng):
    time.sleep(helper.pause())
    return exact(data, rng)
"""


def slow_audit(project, **keys):
    project.write("helper.py", "def pause(): return float(open('pause' + '.txt').read())")
    project.write("pause.txt", "0.02")
    projects.cheap(project, SLOW, **keys)


@pytest.mark.parametrize("kills", [2, pytest.param(10, marks=pytest.mark.slow)])
def test_a_run_killed_again_and_again_ends_like_an_undisturbed_one(project, kills):
    slow_audit(project, simulations=150 * kills)
    moments = random.Random(1)
    for _ in range(kills):
        before, process = stored_count(project), start(project, "--workers", moments.randint(1, 3))
        if moments.random() < 0.7:
            wait_until(lambda before=before: stored_count(project) > before)
        time.sleep(moments.random() * 0.5)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.communicate()
        wait_until(lambda children=children: have_ended(children))
    assert 0 < stored_count(project) < 150 * kills
    project.write("pause.txt", "0")
    resumed = project.run()
    assert resumed.checks == project.run(out="undisturbed").checks


def test_ctrl_c_exits_130_and_leaves_nothing_running_or_listening(project, monkeypatch):
    slow_audit(project, simulations=100_000)
    (scratch := project.folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    process = start(project)
    wait_until(lambda: stored_count(project) > 5)
    running = psutil.Process(process.pid)
    children = running.children(recursive=True)
    assert {each.laddr.ip for one in [running, *children] for each in one.net_connections()} <= {
        "127.0.0.1"
    }
    press_ctrl_c(process)
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in stderr
    assert children and have_ended(children)
    assert list(scratch.iterdir()) == []


@pytest.mark.slow
def test_a_cluster_equals_a_local_run_when_a_worker_is_killed(project, cluster):
    address, add_worker = cluster
    hooks = """
    import time
    from pathlib import Path

    import helper


    def quantities(model, data, draws):
        assert ("bfcheck-" in __file__) == ("ON_CLUSTER" in os.environ)
        time.sleep(helper.PAUSE)
        assert not Path(__file__).with_name("scale" + ".txt").is_symlink()
        scale = Path(__file__).with_name("scale" + ".txt").read_text()
        return {"scaled": draws["mu"] * float(scale)}
    """
    projects.normal(
        project,
        "import os\n" + textwrap.dedent(hooks),
        quantities="hooks.py:quantities",
        simulations=120,
    )
    for name, text in {
        "helper.py": "PAUSE = 0.02",
        "scale.txt": "2",
        "part.stan": "target += 0;",
    }.items():
        project.write(name, text)
    project.edit("h1.stan", "model {", "model {\n#include part.stan")
    local = project.run(out="local")
    workers = [add_worker(ON_CLUSTER="1") for _ in range(2)]
    process = start(project, "--scheduler", address)
    wait_until(lambda: stored_count(project) >= 40 or process.poll() is not None)
    workers[0].kill()
    stdout, stderr = process.communicate(timeout=300)
    assert "Traceback" not in stderr
    assert strict_json(stdout)["checks"] == local.to_dict()["checks"]


@pytest.mark.slow
def test_a_cluster_without_workers_or_with_other_versions_is_reported(project, cluster):
    address, add_worker = cluster
    projects.cheap(project)
    empty = project.cli("run", "audit.yaml", "--scheduler", address, "--wait", 0)
    assert empty.returncode == 2 and "no workers" in empty.stderr
    project.write("old/stanli-0.1.0.dist-info/METADATA", "Name: stanli\nVersion: 0.1.0")
    add_worker(PYTHONPATH=str(project.folder / "old"))
    mismatched = project.cli("run", "audit.yaml", "--scheduler", address)
    assert mismatched.returncode == 2 and "stanli 0.1.0" in mismatched.stderr
