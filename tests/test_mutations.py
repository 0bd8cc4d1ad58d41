"""A seeded sample of `python -m benchmarks.mutations`, and the soundness of its changes."""

import math
import subprocess
import sys
from itertools import islice

import pytest

from benchmarks.mutations import judging
from benchmarks.mutations.judging import bf_of, judged
from benchmarks.mutations.model import Model
from benchmarks.mutations.mutants import KINDS, Mutant, chosen, mutants_of, written
from benchmarks.mutations.originals import ORIGINALS
from bfcheck.workflows.bf import model_checks
from tests.helpers import ROOT

BREAKING = [each for each in KINDS.values() if each.is_breaking]
HARMLESS = [each for each in KINDS.values() if not each.is_breaking]
OTHER_COORDINATES = ("other_parametrisation", "non_centred", "two_changes", "three_changes")


def first(kind, count=1):
    return list(islice(mutants_of(KINDS[kind], 1), count))


def assert_right(mutant, pool):
    line = judged(mutant, pool)
    ends = ("passed", "flagged", "refused", "bad fit")
    assert line["end"] in (ends if KINDS[mutant.kind].is_breaking else ["passed"]), line["why"]
    assert not line["silent"], line


@pytest.mark.parametrize("kind", ["skipped_row", "neighbours", "tempered_in_both", "two_changes"])
def test_a_quick_sample(pool, kind):
    assert_right(*first(kind), pool)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_of_every_kind(pool, kind):
    for mutant in first(kind, 2):
        assert_right(mutant, pool)


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [BREAKING, HARMLESS], ids=["breaking", "harmless"])
def test_there_are_a_thousand_distinct_mutants(kinds):
    mutants = chosen(kinds, 1)
    assert len({str(each.pair) for each in mutants}) >= 1000
    assert len({each.original for each in mutants}) > 0.9 * len(ORIGINALS)
    assert chosen(kinds, 1, 30) == mutants[:30] != chosen(kinds, 2, 30)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [x.name for x in HARMLESS if x.name not in OTHER_COORDINATES])
def test_harmless_changes_keep_the_density(kind):
    for mutant in first(kind, KINDS[kind].count):
        before, after = (Model(each["stan"], each["data"]) for each in mutant.pair)
        assert after.has_density_of(before), mutant.id


@pytest.mark.slow
def test_a_fault_that_the_premises_miss_counts_as_silent(pool, monkeypatch):
    original = ORIGINALS["cases.normal_regression"]
    halved = original.edited(original.at_end("model", "target += log(0.5);"))
    mutant = Mutant("halved", "lost_constant", "", written(original, halved), None)
    assert judged(mutant, pool)["end"] == "flagged"
    assert bf_of(mutant.pair, pool).warnings, "the fits may be skipped only if `bf` would warn"
    passed = model_checks.LintResult(name="audit", verdict="pass")
    monkeypatch.setattr(judging.workflow, "lint_comparison", lambda *_, **__: passed)
    line = judged(mutant, pool)
    assert line["silent"] and line["log_bf"] == pytest.approx(math.log(0.5), abs=0.03)


@pytest.mark.slow
def test_the_command_resumes_and_shows_a_mutant(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "benchmarks.mutations", *arguments]
        results = ["--results", tmp_path / "results.jsonl"]
        return subprocess.check_output([*command, *results], cwd=ROOT, text=True)

    options = ["--kind", "skipped_row", "--no-fits", "--workers", "1", "--sample"]
    assert "| skipped_row | 1 | 0 |" in run(*options, "1")
    assert "1 to run, and 1 from" in run(*options, "2")
    (mutant,) = first("skipped_row")
    run("--show", mutant.id)
    assert (tmp_path / mutant.id / "h1.stan").read_text() == mutant.pair[1]["stan"]
