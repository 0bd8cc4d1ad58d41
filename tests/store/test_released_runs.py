"""Runs that an earlier release stored are reused, unless a correction may have changed them."""

import shutil

import numpy as np
import pytest

from bfcheck import load_result
from bfcheck.store import identity
from bfcheck.store.runs import open_run
from tests.helpers import DATA


@pytest.fixture
def released(project, monkeypatch):
    shutil.copytree(DATA / "released", project.folder, dirs_exist_ok=True)
    # Other versions of these rightly give other keys.
    versions = open_run(project.folder / "runs" / "half_normal").provenance.versions
    monkeypatch.setattr(np, "__version__", versions["numpy"])
    monkeypatch.setattr(identity, "engine_identity", lambda _: f"stanli {versions['stanli']}")
    return project


@pytest.mark.parametrize("name", ["half_normal", "exact"])
def test_its_simulations_are_judged_again_and_only_failures_computed_again(released, name):
    folder = released.folder / "runs" / name
    before = load_result(folder)
    journals = {path: path.read_bytes() for path in folder.glob("*.tsv")}
    after = released.run(f"{name}.yaml", out=folder)
    ((path, stored),) = journals.items()
    assert list(folder.glob("*.tsv")) == [path] and path.read_bytes().startswith(stored)
    added = path.read_bytes().removeprefix(stored).splitlines()
    assert len(added) == before.simulations.failed and all(b"\tfailed\t" in each for each in added)
    assert before.provenance.versions["bfcheck"] == "0.1.0" != after.provenance.versions["bfcheck"]
    assert (after.verdict, after.summary) == (before.verdict, before.summary)
    assert [check.p_value for check in after.checks] == pytest.approx(
        [check.p_value for check in before.checks]
    )


def test_a_program_with_functions_gets_a_key_that_release_0_1_0_never_made(released):
    released.edit("h0.stan", "data {", "functions { real f(real y) { return y; } } data {")
    released_key = "1adf1cb87039046c6c3092da"
    assert identity.simulations_key(released.load("half_normal.yaml"), {}) != released_key


def test_a_program_with_a_cdf_is_simulated_again(released):
    assert not identity.corrections(released.load("half_normal.yaml"))
    released.edit("h0.stan", "y ~", "target += normal_cdf(y | 0, 1); y ~")
    assert identity.corrections(released.load("half_normal.yaml"))


def test_bf_says_when_a_correction_has_outdated_the_stored_audit(released):
    options = {"data": {"y": [0.3, 1.2, -0.4, 0.9]}, "run_folder": released.folder / "runs/exact"}
    current = released.bf("exact.yaml", **options)
    assert current.distribution and not current.audit.differences
    outdated = released.bf("exact.yaml", overrides={"witness": True}, **options)
    assert not outdated.distribution and outdated.audit.differences == ["an earlier bfcheck"]
