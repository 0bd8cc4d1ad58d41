"""What an earlier release stored opens whole, is not reused, and is never overwritten."""

import shutil

import pytest

from tests.helpers import DATA


@pytest.fixture
def released(project):
    shutil.copytree(DATA / "released", project.folder, dirs_exist_ok=True)
    return project


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_new_run_keeps_the_old_one_and_says_so_once(released):
    folder = released.folder / "runs" / "exact"
    before = contents(folder)
    first, second = (released.command("run", "exact.yaml", "--out", folder) for _ in range(2))
    assert "run-0.1.0.json" in first.stderr and "run-0.1.0.json" not in second.stderr
    before["run-0.1.0.json"] = before.pop("run.json")
    assert before.items() <= contents(folder).items()
    assert len(list(folder.glob("simulations-*.tsv"))) == 2


def test_bf_says_that_it_leaves_out_the_audit_of_another_release(released):
    options = {"data": {"y": [0.3, 1.2, -0.4, 0.9]}, "run_folder": released.folder / "runs/exact"}
    found = released.bf("exact.yaml", **options)
    assert not found.audit and not found.distribution
    assert "from bfcheck 0.1.0, so the report leaves it out" in " ".join(found.notes)
