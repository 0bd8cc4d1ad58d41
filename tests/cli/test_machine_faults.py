"""A closed pipe, a full disk, too little memory or a sleeping laptop says nothing of the models."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bfcheck.parallel.processes import family
from tests import projects
from tests.helpers import BFCHECK, DATA, strict_json
from tests.processes import start, stored_count, wait_until, with_own_disk

STORED = DATA / "released" / "runs"
has_full_device = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


def report(project, run="exact", *options, **streams):
    command = [*BFCHECK, "report", STORED / run, "-o", "out.json", *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    done = subprocess.run(command, cwd=project.folder, encoding="utf-8", **streams)
    assert "Traceback" not in (done.stderr or "") and "Exception" not in (done.stderr or "")
    return done


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def written_verdict(project):
    return strict_json((project.folder / "out.json").read_text())["verdict"]


@pytest.mark.parametrize(
    ("run", "code", "verdict"), [("exact", 0, "pass"), ("half_normal", 1, "fail")]
)
def test_a_closed_pipe_leaves_the_verdict_s_code_and_the_files(
    project, closed_pipe, run, code, verdict
):
    environment = os.environ | {"GITHUB_ACTIONS": "true"}
    assert report(project, run, stdout=closed_pipe, env=environment).returncode == code
    assert written_verdict(project) == verdict


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--help", 0),
        ("--version", 0),
        ("schema", 0),
        ("init", 0),
        ("run absent.yaml", 2),
        ("--wrong", 2),
    ],
)
def test_every_other_way_of_printing_survives_closed_pipes(project, closed_pipe, arguments, code):
    done = subprocess.run(
        [*BFCHECK, *arguments.split()], cwd=project.folder, stdout=closed_pipe, stderr=closed_pipe
    )
    assert done.returncode == code


@pytest.mark.slow
@pytest.mark.posix
@pytest.mark.parametrize(
    "redirection",
    [">&- 2>&- <&-", pytest.param("2>/dev/full", marks=has_full_device)],
)
def test_a_run_needs_no_streams(project, redirection):
    projects.cheap(project)
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    done = project.cli("run", "audit.yaml", "-o", "out.json", "--workers", 1, prefix=shell)
    assert done.returncode == 0
    assert written_verdict(project) == "pass"


@has_full_device
def test_a_full_disk_loses_only_the_output_that_goes_there(project):
    with Path("/dev/full").open("w") as full:
        done = report(project, "half_normal", stdout=full)
    assert done.returncode == 2 and "standard output: cannot be written: No space" in done.stderr
    assert written_verdict(project) == "fail"
    done = report(
        project,
        "exact",
        "-o",
        "/dev/full",
        "-o",
        "last.md",
        "--format",
        "json",
        "--format",
        "junit",
    )
    assert done.returncode == 2 and "/dev/full: cannot be written" in done.stderr
    assert "PASS" in done.stdout and "PASS" in (project.folder / "last.md").read_text()


@pytest.mark.slow
def test_a_command_with_its_own_exit_code_still_fails_on_a_lost_output(project):
    shutil.copytree(STORED.parent, project.folder, dirs_exist_ok=True)
    done = project.cli("replay", "runs/exact", 1, "-o", "hooks.py/out.json")
    assert done.returncode == 2 and "cannot be written" in done.stderr


FILLING = """
import json, os, sys
y = json.load(sys.stdin)["y"]
if y > 2.5:
    open(os.path.join(os.environ["TMPDIR"], "ballast"), "wb").write(bytes(2**21))
print(json.dumps(dict(H0=0, H1=y - 0.5)))
"""


@pytest.mark.slow
@pytest.mark.mounts
def test_a_temporary_folder_that_fills_up_stops_the_run_and_fails_no_simulation(project):
    project.write("est.py", FILLING)
    projects.cheap(
        project,
        estimator={"method": "command", "command": [sys.executable, "-S", "est.py"]},
        simulations=300,
    )
    (folder := project.folder / "tmp").mkdir()
    done = project.cli(
        "run",
        "audit.yaml",
        "-o",
        "out.xml",
        "--workers=1",
        env={"TMPDIR": str(folder)},
        prefix=with_own_disk(folder),
    )
    assert done.returncode == 2 and "No space left" in done.stderr and "TMPDIR" in done.stderr
    assert "No space left" in (project.folder / "out.xml").read_text()
    assert not any(each.failure for each in projects.stored(project, ".bfcheck/audit"))


@pytest.mark.slow
@pytest.mark.mounts
@pytest.mark.parametrize("size", ["4k", "8k", "32k"])
@pytest.mark.parametrize("full", ["TMPDIR", "BFCHECK_CACHE_DIR", "out"])
def test_a_disk_that_is_nearly_full_from_the_start(project, full, size):
    projects.normal(project, lint=False)
    (folder := project.folder / "small").mkdir()
    options = ["--out", folder] if full == "out" else []
    done = project.cli(
        "run", "audit.yaml", *options, env={full: str(folder)}, prefix=with_own_disk(folder, size)
    )
    assert (done.returncode, "PASS" in done.stdout, "No space" in done.stderr) in [
        (0, True, False),
        (2, False, True),
    ]


GREEDY = """
exact = evidence


class Huge:
    def __array__(self, dtype=None, copy=None):
        return np.ones(2**57)


def evidence(data, rng):
    if data["y"] > 2.8:
        {fault}
    return exact(data, rng)
"""


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("np.ones(2**57)", "MemoryError"),
        pytest.param(
            "return {'H0': 0, 'H1': Huge()}",
            "ran out of memory",
            marks=[pytest.mark.processes, pytest.mark.slow],
        ),
    ],
    ids=["in the hook", "in bfcheck"],
)
def test_a_memory_error_fails_one_simulation(project, fault, words):
    projects.cheap(project, GREEDY.format(fault=fault), simulations=150)
    result = project.run()
    assert result.verdict == "pass" and words in result.simulations.failures[0].reason
    assert sum(result.simulations.failed_by_true_model.values()) == result.simulations.failed == 3


@pytest.mark.slow
@pytest.mark.mounts
def test_the_memory_guard_keeps_to_the_cgroup_and_counts_started_programs(project):
    hog = "import time; ballast = b'x' * 600_000_000; time.sleep(100)"
    fault = f'import subprocess; subprocess.run([sys.executable, "-c", "{hog}"])'
    projects.cheap(project, GREEDY.format(fault=fault), simulations=150)
    # A limit on this process's own group, as SLURM sets it, in the layouts of both versions.
    limit = (
        'for line in $(cat /proc/self/cgroup); do group="${line##*:}"; '
        'mkdir -p "$0/$group" "$0/memory/$group"; case $line in '
        '0::*) echo 1073741824 > "$0/$group/memory.max";; '
        '*:memory:*) echo 1073741824 > "$0/memory/$group/memory.limit_in_bytes";; esac; done'
    )
    done = project.cli(
        "run", "audit.yaml", "-f", "json", prefix=with_own_disk("/sys/fs/cgroup", then=limit)
    )
    (failure,) = strict_json(done.stdout)["simulations"]["failures"]
    assert failure["reason"] == "`evidence` took more than 0.5 GB of memory"
    assert done.returncode == 0


@pytest.mark.slow
@pytest.mark.posix
@pytest.mark.parametrize("asleep", ["bfcheck alone", "the whole machine"])
def test_a_suspended_run_goes_on(project, asleep):
    slow = GREEDY.format(fault="pass").replace(
        "    if data", "    __import__('time').sleep(0.05)\n    if data"
    )
    projects.cheap(project, slow, sampler={"timeout": 3}, simulations=100)
    # dask gives a silent worker five minutes, which this shortens to its least, of five seconds.
    process = start(project, env=os.environ | {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "1s"})
    wait_until(lambda: stored_count(project) > 5)
    stopped = family(process.pid)[0 if asleep == "the whole machine" else -1 :]
    for each in stopped:
        each.suspend()
    time.sleep(8)
    for each in reversed(stopped):
        each.resume()
    stdout, _ = process.communicate(timeout=120)
    assert process.returncode == 0 and strict_json(stdout)["simulations"]["completed"] == 100


INTERRUPTING = """
import signal, sys


def press(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)


signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(press)
import bfcheck.__main__
"""


@pytest.mark.parametrize(
    "module",
    ["typer", "pydantic_core._pydantic_core", "numpy._core._multiarray_umath", "distributed"],
)
def test_ctrl_c_during_an_import_prints_no_traceback(project, module):
    projects.cheap(project)
    command = [sys.executable, "-c", INTERRUPTING.format(module=module), "run", "audit.yaml"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 130
    assert done.stderr == "\nInterrupted. Finished work is kept, and the same command resumes.\n"


INTERRUPTING_DASK = """
import atexit, logging, signal, sys


def press(frame, event, argument):
    if event == "call" and frame.f_code.co_qualname == "Client.__enter__":
        signal.raise_signal(signal.SIGINT)


# Dask's thread does this only when it wins a race with the end of the process.
atexit.register(lambda: logging.getLogger("distributed.batched").error("", exc_info=OSError()))
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setprofile(press)
import bfcheck.__main__
"""


@pytest.mark.slow
def test_what_dask_logs_after_ctrl_c_is_not_printed(project):
    projects.cheap(project, simulations=20)
    command = [sys.executable, "-c", INTERRUPTING_DASK, "run", "audit.yaml"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 130
    assert done.stderr == "\nInterrupted. Finished work is kept, and the same command resumes.\n"


@pytest.mark.slow
@pytest.mark.posix
def test_a_signal_at_any_early_moment_prints_no_traceback(project):
    projects.cheap(project, simulations=1_000_000)
    for at, seconds in enumerate([0.5, 0.8, 1.1, 1.4, 1.7, 2, 2.4, 3]):
        process = start(project)
        time.sleep(seconds)
        process.send_signal(signal.SIGINT if at % 2 else signal.SIGTERM)
        _, stderr = process.communicate(timeout=60)
        assert process.returncode == 130 and "Traceback" not in stderr, stderr


@pytest.mark.slow
def test_an_old_cmdstan_is_named_before_anything_is_compiled(project):
    projects.normal(project, engine="cmdstan")
    project.write("cmdstan-2.32.2/makefile", "CMDSTAN_VERSION := 2.32.2\n")
    for name in ("stanc", "stanc.exe"):
        project.write(f"cmdstan-2.32.2/bin/{name}", "")
    environment = {"CMDSTAN": str(project.folder / "cmdstan-2.32.2")}
    done = project.cli("run", "audit.yaml", "--workers=1", env=environment)
    assert done.returncode == 2 and "this is CmdStan 2.32, and bfcheck needs 2.37" in done.stderr
