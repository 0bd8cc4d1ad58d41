"""Stored work is reused exactly when it still holds."""

import itertools
import shutil
import sys
from pathlib import Path

import pytest

from bfcheck import load_result
from bfcheck.base import cache
from bfcheck.base.errors import InputError
from bfcheck.parallel.pool import Pool
from bfcheck.stan.engines import toolchain
from bfcheck.store.folders import exclusive
from bfcheck.workflows.run import resuming
from tests import projects
from tests.helpers import DATA


def journal(project):
    (path,) = (project.folder / "run").glob("simulations-*")
    return path


def test_more_simulations_add_to_a_run_and_workers_change_nothing(project):
    projects.normal(
        project, "def accept(data): return data['y'][0] > -1", accept="hooks.py:accept", lint=False
    )
    project.run(simulations=20)
    before = journal(project).read_text()
    grown = project.run(simulations=40)
    assert (
        journal(project).read_text().startswith(before)
        and journal(project).read_text().count("\n") == 40
    )
    shutil.rmtree(cache.cache_folder() / "fits")
    with Pool(workers=1) as alone:
        assert (
            resuming.run_audit(
                project.load(simulations=40), project.folder / "alone", alone
            ).to_dict()
            == grown.to_dict()
        )
    assert project.run(simulations=10).simulations.completed == 10


def test_hooks_that_use_the_global_generator_are_reproducible(project):
    projects.cheap(project, simulations=30)
    project.edit("hooks.py", "rng.normal", "np.random.normal")
    assert project.run(out="one").checks == project.run(out="two").checks


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("hooks.py", "+ helper.SHIFT", "+ 3 + helper.SHIFT"),
        ("helper.py", "SHIFT = 0", "SHIFT = 3"),
        ("lib/far.py", "SHIFT = 0", "SHIFT = 3"),
        ("shift.txt", "0", "3"),
        ("audit.yaml", "bias: 0", "bias: 3"),
    ],
)
def test_a_changed_input_never_gets_a_stale_result(project, file, old, new):
    hooks = """
    import helper

    sys.path.insert(0, "lib")
    import far

    exact = evidence


    def evidence(data, rng):
        found = exact(data, rng)
        shift = float(open("shift" + ".txt").read())
        return found | {"H1": found["H1"] + helper.SHIFT + far.SHIFT + shift}
    """
    projects.cheap(project, hooks, simulations=100)
    for name, text in {
        "helper.py": "SHIFT = 0",
        "lib/far.py": "SHIFT = 0",
        "shift.txt": "0",
    }.items():
        project.write(name, text)
    assert project.run().verdict == "pass"
    project.edit(file, old, new)
    assert "Out of date" in load_result(project.folder / "run").notes[-1]
    assert project.run().verdict == "fail"
    assert not list(project.folder.rglob("__pycache__"))


@pytest.mark.slow
def test_only_a_changed_model_is_refitted(project):
    def fits():
        return len(cache.entries("fits"))

    projects.normal(project, simulations=20, seed=77, lint=False)
    project.run()
    start = fits()
    quantities = (
        "def quantities(model, data, draws): return {'fit': (draws['mu'] - data['y'].mean()) ** 2}"
    )
    projects.normal(
        project,
        quantities,
        simulations=20,
        seed=77,
        lint=False,
        quantities="hooks.py:quantities",
        gate={"alpha": 0.05},
    )
    assert "fit (H1)" in {check.subject for check in project.run().checks}
    assert fits() == start
    project.write("constant.stan", "target += -4;")
    project.edit("h1.stan", "model {", "model {\n#include constant.stan")
    assert project.run().bias["H1"].high < -2
    assert fits() == start + 20
    project.write("constant.stan", "target += 4;")
    assert project.run().bias["H1"].low > 2


def test_a_damaged_cache_is_recomputed_and_pruning_keeps_it_small(project):
    projects.normal(project, simulations=10, seed=78, lint=False)
    before = {path for _, _, path in cache.entries("fits")}
    first = project.run()
    paths = sorted(Path(path) for _, _, path in cache.entries("fits") if path not in before)
    another = paths[-1].read_bytes()
    damages = [
        lambda content: content[:300],
        lambda content: b"",
        lambda content: another,
        lambda content: content.replace(b"values", b"valves"),
        lambda content: content.replace(b"<f8", b"<f4"),
        lambda content: content[content.index(b"\x93NUMPY") :],
    ]
    for path, damage in zip(paths, itertools.cycle(damages)):
        path.write_bytes(damage(path.read_bytes()))
    assert project.run(out="again").checks == first.checks
    cache.prune(10_000)
    assert 0 < sum(size for _, size, _ in cache.entries("fits")) <= 10_000


def test_torn_and_damaged_lines_are_computed_again(project):
    projects.cheap(project, simulations=50)
    whole = project.run()
    content = bytearray(journal(project).read_bytes()[:-20])
    content[500] ^= 1
    journal(project).write_bytes(content)
    assert project.run().to_dict() == whole.to_dict()
    assert len(projects.stored(project)) == 50


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('{"format": 1', '{"format": 2', "newer bfcheck"),
        ('"verdict": "pass"', '"verdict": "fail"', "damaged"),
        ('"run"', "", "damaged"),
    ],
)
def test_a_newer_or_damaged_store_is_refused_and_left_alone(project, old, new, words):
    projects.cheap(project)
    project.run()
    project.edit("run/run.json", old, new)
    before = {path: path.read_bytes() for path in (project.folder / "run").iterdir()}
    for attempt in (project.run, lambda: load_result(project.folder / "run")):
        with pytest.raises(InputError, match=words):
            attempt()
    assert {path: path.read_bytes() for path in (project.folder / "run").iterdir()} == before


def test_two_runs_cannot_share_a_folder(project):
    projects.cheap(project)
    with exclusive(project.folder / "run"), pytest.raises(InputError, match="another bfcheck run"):
        project.run()


def test_a_folder_that_cannot_be_written(project):
    projects.cheap(project)
    with pytest.raises(InputError, match="cannot be written"):
        project.run(out="hooks.py/run")


def test_a_stored_run_of_format_1_opens_whole(project):
    shutil.copytree(DATA / "format-1", project.folder / "run")
    result = load_result(project.folder / "run")
    assert (result.verdict, result.simulations.completed, len(result.plots.reliability)) == (
        "fail",
        30,
        1,
    )
    assert result.lint.log_prior_mass["H1"].estimate == pytest.approx(-0.69, abs=0.03)
    simulations = projects.stored(project)
    assert len(simulations) == 30 and all(
        each.ranks and each.acceptance and each.evidence[1].mcse for each in simulations
    )


@pytest.mark.parametrize("damaged", ["model.exe", "finished"])
def test_a_damaged_compiled_program_is_built_again(project, monkeypatch, damaged):
    monkeypatch.setenv("BFCHECK_CACHE_DIR", str(project.folder / "cache"))
    program, builds = project.program("parameters { real mu; }"), []

    def copy_python(source):
        builds.append(shutil.copy(sys.executable, source.with_suffix(".exe")))
        return builds[-1]

    built = toolchain.compiled(program, "a toolchain", copy_python)
    assert toolchain.compiled(program, "a toolchain", copy_python) == built and len(builds) == 1
    built.with_name(damaged).write_bytes(b"\xff")
    assert toolchain.compiled(program, "a toolchain", copy_python) == built and len(builds) == 2
