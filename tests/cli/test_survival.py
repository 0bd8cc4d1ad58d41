"""Signals, and clusters of real processes on loopback."""

import os
import random
import signal
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests import projects
from tests.helpers import BFCHECK, strict_json

SLOW = """
import time

import helper

exact = evidence


def evidence(data, rng):
    time.sleep(helper.pause())
    return exact(data, rng)
"""
DASK = str(Path(sys.executable).with_name("dask"))


def slow_audit(project, **keys):
    project.write("helper.py", "def pause(): return float(open('pause' + '.txt').read())")
    project.write("pause.txt", "0.02")
    projects.cheap(project, SLOW, **keys)


def start(project, *options):
    command = [
        *BFCHECK,
        "run",
        "audit.yaml",
        "--out",
        "run",
        "--format",
        "json",
        *map(str, options),
    ]
    return subprocess.Popen(
        command,
        cwd=project.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # As at a terminal: tests run as a background job would pass on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored_count(project):
    return sum(path.read_bytes().count(b"\n") for path in project.folder.glob("run/simulations-*"))


def have_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(has_ended, processes))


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
    resumed = project.run()
    project.write("pause.txt", "0")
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
    process.send_signal(signal.SIGINT)
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in stderr
    assert children and have_ended(children)
    assert list(scratch.iterdir()) == []


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address, and a way to add workers that have folders of their own."""
    with ExitStack() as stack:

        def launch(*arguments, **environment):
            folder = tmp_path_factory.mktemp("node")
            loopback = [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            environment = os.environ | {"BFCHECK_CACHE_DIR": str(folder)} | environment
            process = subprocess.Popen(
                [DASK, *arguments, *loopback],
                cwd=folder,
                env=environment,
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        port = free_port()
        address = f"tcp://127.0.0.1:{port}"
        launch("scheduler", "--port", str(port))
        yield (
            address,
            lambda **environment: launch(
                "worker", address, "--nthreads", "2", "--no-nanny", **environment
            ),
        )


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
