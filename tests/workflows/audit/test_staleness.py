"""Whatever the user's code reads, and whenever it changes, no old result passes for a new one."""

import shutil
import sqlite3
import sys
import textwrap
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from bfcheck import load_result
from bfcheck.base.errors import InputError
from bfcheck.base.paths import cache_folder
from bfcheck.parallel.pool import Pool
from tests import projects
from tests.cases import slow
from tests.helpers import Project
from tests.processes import running_cluster, stored_count, wait_until, with_own_disk

# It is run a thousand times, and importing `json` would take longer than all the rest.
ESTIMATOR = """
import sys
y = eval(sys.stdin.read())["y"]
{code}
print('{{"H0": 0, "H1": %r}}' % (y - 0.5 + shift))
"""
PYTHON = [sys.executable, "-S", "-B", "est.py"]
FROM_TEXT = "shift = float(open('prior.txt').read())"


def command_audit(project, code=FROM_TEXT, command=PYTHON, **keys):
    project.write("est.py", ESTIMATOR.format(code=textwrap.dedent(code)))
    project.write("prior.txt", "0")
    estimator = {"method": "command", "command": command}
    projects.cheap(project, **{"estimator": estimator, "simulations": 4} | keys)


def shifts(project):
    """The error of each stored log Bayes factor, which is y − ½ when it is right."""
    stored = projects.stored(project)
    y = np.sinh([each.data_checksum / 3 for each in stored])
    log_bf = [each.evidence[1].estimate - each.evidence[0].estimate for each in stored]
    return (log_bf - y + 0.5).round(4).tolist()


@pytest.fixture(scope="module")
def cluster_pool(tmp_path_factory):
    with running_cluster(tmp_path_factory) as (address, add_worker):
        add_worker()
        with Pool(scheduler=address) as pool:
            yield pool


@pytest.fixture(params=["here", slow("on a cluster")])
def anywhere(request, project):
    if request.param == "here":
        return project
    return Project(project.folder, request.getfixturevalue("cluster_pool"))


def set_row(project, value):
    with closing(sqlite3.connect(project.folder / "prior.db")) as database, database:
        database.executescript(f"drop table if exists t; create table t as select {value}")


def text_in(name):
    return lambda project, value: project.write(name, str(value))


INPUTS = {
    "a text file": (FROM_TEXT, PYTHON, text_in("prior.txt")),
    "an option": (
        "shift = float(open(sys.argv[1].partition('=')[2]).read())",
        [*PYTHON, "--prior=p.json"],
        text_in("p.json"),
    ),
    "a database": (
        "import sqlite3; (shift,) = sqlite3.connect('prior.db')"
        ".execute('select * from t').fetchone()",
        PYTHON,
        set_row,
    ),
    "a new file in a folder": (
        "import glob; shift = sum(float(open(each).read()) for each in glob.glob('parts/*'))",
        PYTHON,
        lambda project, value: project.write(f"parts/{value}", str(value)),
    ),
    "a script behind a shell": (
        "shift = 0",
        ["sh", "-c", f'"{sys.executable}" -S est.py'],
        lambda project, value: project.edit("est.py", "shift = 0", f"shift = {value}"),
    ),
}


@pytest.mark.parametrize(
    "kind",
    [pytest.param(each, marks=pytest.mark.posix) if "shell" in each else each for each in INPUTS],
)
def test_after_a_command_s_input_changes_nothing_old_is_reused(anywhere, kind):
    code, command, set_shift = INPUTS[kind]
    command_audit(anywhere, code, command)
    set_shift(anywhere, 0)
    anywhere.run()
    assert shifts(anywhere) == [0] * 4
    set_shift(anywhere, 3)
    anywhere.run(simulations=4 if kind == "a text file" else 6)
    assert set(shifts(anywhere)) == {3}
    assert len(list(anywhere.folder.glob("run/outdated-*"))) == 1


@pytest.mark.slow
@pytest.mark.rscript
@pytest.mark.parametrize("file", ["prior.txt", "R/shift.R", "modèle.R"])
def test_what_an_r_script_reads_or_sources(anywhere, file):
    command_audit(anywhere, command="Rscript est.R {data}")
    anywhere.write("R/shift.R", "a <- 0")
    anywhere.write("modèle.R", "b <- 0")
    anywhere.write(
        "est.R",
        """
        invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))
        for (part in c(file.path("R", "shift.R"), dir(pattern = "^mod"))) source(part)
        log_bf <- jsonlite::read_json(commandArgs(TRUE)[1])$y - 0.5 + a + b + scan("prior.txt")
        cat(jsonlite::toJSON(list(H0 = 0, H1 = log_bf), auto_unbox = TRUE, digits = NA))
        """,
    )
    anywhere.run()
    anywhere.edit(file, "0", "3")
    anywhere.run(simulations=6)
    assert shifts(anywhere) == [3] * 6


def test_a_change_that_touches_few_data_sets_is_found(project):
    hooks = """
    exact = evidence


    def evidence(data, rng):
        if 0.3 < data["y"] < 0.33:
            data["bias"] = float(open("prior.txt").read())
        return exact(data, rng)
    """
    projects.cheap(project, hooks, simulations=300)
    project.write("prior.txt", "0")
    project.run()
    project.write("prior.txt", "3")
    project.run()
    assert 0 < shifts(project).count(3) < 10


@pytest.mark.slow
@pytest.mark.parametrize("change", ["variable", "package"])
def test_an_environment_variable_and_an_upgraded_package_are_seen(project, change):
    hooks = """
    import shifting

    exact = evidence


    def evidence(data, rng):
        return exact(data | {"bias": shifting.BY + float(os.environ["SHIFT"])}, rng)
    """
    projects.cheap(project, hooks)
    package = project.write("lib/site-packages/shifting.py", "BY = 0")
    environment = {"PYTHONPATH": str(package.parent), "SHIFT": "0"}
    assert project.cli("run", "audit.yaml", env=environment).returncode == 0
    again = project.cli("run", "audit.yaml", env=environment)
    assert "computed again, and agree" in again.stderr and "nothing has changed" in again.stderr
    if change == "package":
        package.write_text("BY = 3.0")
    changed = project.cli(
        "run", "audit.yaml", env=environment | {"SHIFT": str(3 * (change == "variable"))}
    )
    assert changed.returncode == 1 and "computed afresh" in changed.stderr


FROM_DATABASE = """
import sqlite3


def setting():
    return sqlite3.connect("prior.db").execute("select * from t").fetchone()[0]


def moved(model, data, rng):
    return simulate(model, data | {"distance": setting()}, rng)
"""


def test_a_change_that_shows_only_in_the_ranks(project):
    hooks = (
        FROM_DATABASE
        + "\ndef quantities(model, data, draws): return {'q': draws['mu'] * setting()}"
    )
    projects.normal(project, hooks, quantities="hooks.py:quantities", simulations=6, lint=False)
    set_row(project, 1)
    project.run()
    before = [each.ranks["q"] for each in projects.stored(project)]
    set_row(project, -1)
    project.run()
    after = [each.ranks["q"] for each in projects.stored(project)]
    assert after == pytest.approx(1 - np.array(before), abs=0.2) and after != before


@pytest.mark.slow
def test_bf_trusts_neither_a_cached_network_nor_a_stored_audit_of_another_simulator(
    project, monkeypatch
):
    monkeypatch.chdir(project.folder)
    estimator = {"method": "abc", "simulations": 4000}
    projects.cheap(
        project,
        FROM_DATABASE,
        simulator="hooks.py:moved",
        estimator=estimator,
        simulations=10,
    )
    set_row(project, 1)
    project.run(out=".bfcheck/audit")
    first = project.bf(data={"y": 1.5})
    assert first.log_bf["H1"].estimate == pytest.approx(1, abs=0.5) and not first.audit.differences
    set_row(project, -1)
    second = project.bf(data={"y": 1.5})
    assert second.log_bf["H1"].estimate == pytest.approx(-2, abs=0.8)
    assert second.audit.differences == ["code of yours that gave other results"]


NOISY = f"import random; {FROM_TEXT} + random.gauss(0, 0.02)"


def test_a_command_that_does_not_repeat_itself_resumes_on_trust(anywhere):
    command_audit(anywhere, NOISY, simulations=8)
    assert len(anywhere.run().notes) == anywhere.pool.is_remote
    before = shifts(anywhere)
    for _ in range(2):
        (note,) = anywhere.run(simulations=10).notes[-1:]
        assert note.startswith("Taken on trust: the ") and "does not repeat itself" in note
        assert shifts(anywhere)[:8] == before
    assert load_result(anywhere.folder / "run").notes[anywhere.pool.is_remote :] == [note]
    anywhere.write("prior.txt", "3")
    anywhere.run(simulations=10)
    assert shifts(anywhere) == pytest.approx([3] * 10, abs=0.2)


def test_a_changed_simulator_shows_through_a_noisy_estimator(project):
    hooks = """
def noisy(data, rng):
    return {"H0": 0, "H1": np.random.default_rng().normal()}
"""
    estimator = {"method": "function", "function": "hooks.py:noisy"}
    projects.cheap(
        project,
        FROM_DATABASE + hooks,
        simulator="hooks.py:moved",
        estimator=estimator,
        simulations=10,
    )
    for distance in (1, 1.01):
        set_row(project, distance)
        assert not project.run().notes
    assert list(project.folder.glob("run/outdated-*"))


@pytest.mark.parametrize("noisy", [False, True])
def test_bf_verifies_the_audit_of_another_file_or_says_that_it_cannot(project, noisy):
    command_audit(project, NOISY if noisy else FROM_TEXT, simulations=8)
    project.run()
    command_audit(project, NOISY if noisy else FROM_TEXT, file="other.yaml", simulations=9)
    project.write("prior.txt", "0" if noisy else "3")
    result = project.bf("other.yaml", data={"y": 1}, run_folder=project.folder / "run")
    assert any("does not repeat itself" in note for note in result.notes) == noisy
    assert bool(result.audit.differences) != noisy


@pytest.mark.slow
def test_a_network_is_not_trained_on_a_file_that_was_edited_and_put_back(project):
    hooks = """
calls = 0


def moved(model, data, rng):
    global calls
    calls += 1
    if calls in (1500, 2500) and os.path.exists(f".edit-{calls}"):
        os.remove(f".edit-{calls}")
        with sqlite3.connect("prior.db") as database:
            value = -5 if calls == 1500 else 1
            database.executescript(f"drop table t; create table t as select {value}")
    return simulate(model, data | {"distance": setting()}, rng)
"""
    estimator = {"method": "abc", "simulations": 4000}
    projects.cheap(project, FROM_DATABASE + hooks, simulator="hooks.py:moved", estimator=estimator)
    set_row(project, 1)
    edits = [project.write(f".edit-{calls}", "") for calls in (1500, 2500)]
    disturbed = project.bf(data={"y": 1.5})
    assert not any(each.exists() for each in edits)
    shutil.rmtree(cache_folder() / "networks")
    assert disturbed.log_bf == project.bf(data={"y": 1.5}).log_bf


@pytest.mark.parametrize("files", ["parts", ["parts/*.txt"], ["**/b.txt", "parts/a.txt"]])
def test_declared_files_are_part_of_the_key_even_if_no_simulation_shows_them(project, files):
    projects.cheap(project, files=files, simulations=4)
    project.write("parts/a.txt", "0")
    project.write("parts/b.txt", "0")
    assert {"parts/a.txt", "parts/b.txt"} < project.run().provenance.files.keys()
    project.write("parts/b.txt", "1")
    assert "parts/b.txt changed" in load_result(project.folder / "run").notes[-1]
    project.run()
    assert len(list(project.folder.glob("run/simulations-*"))) == 2


def test_a_declared_file_that_is_missing_is_named(project):
    projects.cheap(project, files=["prior.txt", "priors.text"])
    project.write("prior.txt", "0")
    with pytest.raises(InputError, match=r"(?s)no file for `priors.text`.*mean `prior.txt`"):
        project.load()


SLOWLY = """
import time

exact = evidence


def evidence(data, rng):
    time.sleep(0.02)
    return exact(data | {"bias": float(open("prior.txt").read())}, rng)
"""


def run_while(project, action, at_end=lambda: None):
    """Runs the audit, and acts once some simulations are stored. Returns any error."""

    def act():
        wait_until(lambda: stored_count(project) >= 4)
        action()

    acting = threading.Thread(target=act)
    acting.start()
    try:
        project.run()
    except InputError as error:
        return str(error)
    finally:
        at_end()
        acting.join()


@pytest.mark.parametrize("seconds", [0.1, slow(2)])
@pytest.mark.parametrize("estimator", ["function", "command"])
@pytest.mark.processes
def test_a_file_edited_and_put_back_during_a_run_leaves_no_trace(anywhere, estimator, seconds):
    command_audit(anywhere, f"import time; time.sleep(0.02); {FROM_TEXT}", simulations=60)
    if estimator == "function":
        projects.cheap(anywhere, SLOWLY, simulations=60)

    def edit_and_undo():
        anywhere.write("prior.txt", "3")
        time.sleep(seconds)
        anywhere.write("prior.txt", "0")

    if error := run_while(anywhere, edit_and_undo):
        assert "prior.txt changed during the run" in error
        anywhere.run()
    assert shifts(anywhere) == [0] * 60
    assert not list(anywhere.folder.glob("run/outdated-*"))


@pytest.mark.slow
def test_a_file_that_was_saved_unchanged_is_still_watched(project):
    command_audit(project, f"import time; time.sleep(0.05); {FROM_TEXT}", simulations=150)

    def save_often_then_edit_and_undo():
        for text in ("0", "0", "0", "3", "0"):
            before = stored_count(project)
            project.write("prior.txt", text)
            time.sleep(0.2)
            if text == "0":
                wait_until(lambda before=before: stored_count(project) > before + 8 or not running)

    running = [True]
    error = run_while(project, save_often_then_edit_and_undo, running.clear)
    assert not error or project.run()
    assert shifts(project) == [0] * 150


@pytest.mark.slow
def test_a_change_that_no_watched_file_shows_gives_no_verdict(project, tmp_path_factory):
    far = tmp_path_factory.mktemp("elsewhere") / "prior.txt"
    far.write_text("0")
    command_audit(
        project,
        f"import time; time.sleep(0.08); shift = float(open({str(far)!r}).read() or 3)",
        simulations=50,
    )
    assert "changed meanwhile" in run_while(project, lambda: far.write_text("3"))
    assert "unfinished, with 0 of 50" in load_result(project.folder / "run").summary[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["'calls.csv'", "f'{os.urandom(8).hex()}.out'"])
def test_a_command_may_write_beside_the_audit(project, name):
    command_audit(
        project, f"import os; shift = 0; open({name}, 'a').write('called')", simulations=40
    )
    for _ in range(2):
        assert not project.run().notes and shifts(project) == [0] * 40
    assert len(list(project.folder.glob("run/*.tsv"))) == 1


def test_a_file_that_a_hook_writes_and_reads_by_two_spellings_is_no_input(project):
    hooks = """
    exact = evidence


    def evidence(data, rng):
        with open("./calls.txt", "a") as written, open("calls.txt") as read:
            written.write(read.read(1) or ".")
        return exact(data, rng)
    """
    projects.cheap(project, hooks, simulations=10)
    assert "calls.txt" not in project.run().provenance.files


def test_an_output_that_is_written_now_and_then_stops_no_run(project):
    command_audit(
        project, "shift, log = 0, 'rare.csv'\nif y > 2.8: open(log, 'a').write('.')", simulations=12
    )
    project.write("rare.csv", "")
    (note,) = project.run().notes[:1]
    assert "rare.csv, which changed during the run, is an output" in note


@pytest.mark.slow
@pytest.mark.mounts
@pytest.mark.parametrize("kind", ["a text file", "a new file in a folder"])
def test_a_worker_that_cannot_see_a_file_gets_it_once_it_is_declared(project, cluster, kind):
    address, add_worker = cluster
    add_worker(prefix=with_own_disk(project.folder))
    code, command, set_shift = INPUTS[kind]
    with Pool(scheduler=address) as pool:
        remote = Project(project.folder, pool)
        command_audit(remote, code, command)
        set_shift(remote, 3)
        with pytest.raises(InputError, match=r"(?s)on the cluster.*under `files`"):
            remote.run()
        remote.run(files=["prior.txt" if kind == "a text file" else "parts"])
    assert shifts(project) == [3] * 4


@pytest.mark.posix
def test_two_dots_after_a_link_lead_where_they_do_in_the_shell(anywhere):
    for folder, bias in (("real/", 0), ("", 3)):
        anywhere.write(
            f"{folder}code/hooks.py",
            projects.HOOKS.replace(
                'data["bias"]', f'{bias} + data["bias"] + float(open("../shift").read())'
            ),
        )
        anywhere.write(f"{folder}shift", str(bias))
        anywhere.write(f"{folder}data.json", f'{{"distance": 1, "bias": {bias}}}')
    anywhere.spec(
        "real/audits/audit.yaml",
        models=["H0", "H1"],
        data="../data.json",
        simulator="../code/hooks.py:simulate",
        estimator={"method": "function", "function": "../code/hooks.py:evidence"},
        simulations=4,
    )
    (anywhere.folder / "link").symlink_to("real/audits")
    anywhere.run("link/audit.yaml")
    assert shifts(anywhere) == [0] * 4 and not load_result(anywhere.folder / "run").notes
    anywhere.write("real/shift", "1")
    assert "../shift changed" in load_result(anywhere.folder / "run").notes[0]


@pytest.mark.posix
def test_a_stan_include_above_a_linked_folder(project):
    project.write("real/stan/model.stan", "#include ../part.stan")
    project.write("real/part.stan", "parameters { real right; }")
    project.write("part.stan", "parameters { real wrong; }")
    (project.folder / "link").symlink_to("real/stan")
    project.spec(models={"A": "link/model.stan", "B": "link/../part.stan"})
    assert [list(each.parameters) for each in project.load().stan_models] == [["right"]] * 2
