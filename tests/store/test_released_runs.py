"""What an earlier release stored opens whole, is not reused, and is never overwritten."""

import csv
import io
import re
import shutil

import pytest

from bfcheck import load_result
from tests.helpers import DATA

SENSITIVITY = "stored/sensitivity-36a66271fcb0-8b07873b.json"
DESIGN = "stored/design-36a66271fcb0-c4999610.json"


@pytest.fixture
def released(project):
    shutil.copytree(DATA / "released" / "brms", project.folder, dirs_exist_ok=True)
    return project


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def simulations_of(project, run):
    return list(csv.DictReader(io.StringIO(project.command("report", run, "-f", "csv").stdout)))


def test_its_run_opens_whole(released):
    result = load_result(released.folder / "stored")
    assert (result.verdict, result.simulations.completed) == ("inconclusive", 12)
    bound = result.bias_bound["effect"]
    assert (bound.low, bound.high) == pytest.approx((-1.03, 1.21), abs=0.005)
    rows = simulations_of(released, "stored")
    assert len(rows) == 12 and all(float(row["true_sigma"]) > 0 for row in rows)
    assert SENSITIVITY in released.command("report", "stored").stderr.replace("\\", "/")


def test_its_analyses_open_whole(released):
    (curve,) = released.result("report", SENSITIVITY)["curves"]
    log_bfs = [each["log_bf"]["effect"]["estimate"] for each in curve["points"]]
    assert log_bfs == pytest.approx([0.378, 0.358, -0.046], abs=0.0005)
    (design,) = released.result("report", DESIGN)["designs"]
    correct = design["by_true_model"]["effect"]["correct"]
    assert correct == pytest.approx({"estimate": 0.5, "low": 0.0676, "high": 0.9324}, abs=1e-4)


@pytest.mark.parametrize(("file", "words"), [(SENSITIVITY, "1.459"), (DESIGN, "50% (7 to 93)")])
def test_an_analysis_has_the_formats_of_its_command(released, file, words):
    done = released.command("report", file, "-o", "a.md", "-o", "a.html", "-o", "a.svg")
    assert done.returncode == 0 and words in done.stdout
    for name in ("a.md", "a.html"):
        text = (released.folder / name).read_text(encoding="utf-8")
        assert words in text and "bfcheck 0.1.8" in text
    assert (released.folder / "a.svg").read_bytes().startswith(b"<?xml")
    for options in (["-f", "csv"], ["-o", "a.xml"]):
        assert "cannot write" in released.refusal("report", file, *options)


def test_a_folder_without_a_run_gives_its_analyses(released):
    (released.folder / "stored" / "run.json").unlink()
    found = released.result("report", "stored")["audits"]
    assert ["curves" in each for each in found] == [True, False]
    assert released.result("report", SENSITIVITY, DESIGN)["audits"] == found
    (released.folder / DESIGN).write_text("{")
    done = released.command("report", "stored")
    assert done.returncode == 2 and "1.459" in done.stdout and "All analyses" in done.stdout
    assert "damaged" in done.stderr


def test_an_analysis_may_be_renamed_out_of_date_missing_or_too_new(released):
    shutil.copy(released.folder / SENSITIVITY, released.folder / "mine.json")
    (note,) = released.result("report", "mine.json")["notes"]
    assert note.startswith("No premise was established: bfcheck 0.1.8")
    released.edit("effect.stan", "b | 0, 1", "b | 0, 2")
    assert "Out of date: effect.stan" in released.result("report", "mine.json")["notes"][-1]
    assert "no such stored analysis" in released.refusal("report", "design-0-0.json")
    released.edit(DESIGN, '{"format": 1, "crc32"', '{"format": 2, "crc32"')
    assert "newer bfcheck" in released.refusal("report", DESIGN)


def test_an_analysis_with_warnings_exits_as_its_command_did(project):
    shutil.copytree(DATA / "released", project.folder, dirs_exist_ok=True)
    made = project.command(
        "sensitivity", "exact.yaml", "--data", "observed.json", "--vary", "N=4,8"
    )
    again = project.command("report")
    assert (again.returncode, again.stdout) == (3, made.stdout)


@pytest.mark.parametrize("file", ["stored/run.json", DESIGN])
def test_no_output_overwrites_it(released, file):
    assert "overwrite a stored result" in released.refusal("report", "stored", "-o", file)


def test_new_work_in_its_folder_keeps_it(released):
    def bf():
        found = released.result("bf", "audit.yaml", "--run", "stored")
        return found, re.findall(r"is from bfcheck 0\.1\.8", " ".join(found["notes"]))

    before = contents(released.folder / "stored")
    report, rows = released.command("report", "stored").stdout, simulations_of(released, "stored")
    found, left_out = bf()
    assert (found["audit"], found["analyses"], len(left_out)) == (None, [], 3)
    assert found["log_bf"]["effect"]["estimate"] == pytest.approx(0.358, abs=0.02)
    assert found["setting"]["models"]["effect"]["formula"] == "y ~ cond"
    assert "b_condb" in found["setting"]["models"]["effect"]["priors"]

    where = ("audit.yaml", "--out", "stored")
    first, second = (released.command("run", *where, "--simulations", 2) for _ in range(2))
    assert "run-0.1.8.json" in first.stderr and "run-0.1.8.json" not in second.stderr
    released.command("sensitivity", *where, "--scales", "1,2")
    released.command("design", *where, "--simulations", 2, "--threshold", 3)
    before["run-0.1.8.json"] = before.pop("run.json")
    assert before.items() <= contents(released.folder / "stored").items()
    assert released.command("report", "stored/run-0.1.8.json").stdout == report
    assert simulations_of(released, "stored/run-0.1.8.json") == rows

    found, left_out = bf()
    assert (found["audit"]["simulations"], len(found["analyses"]), left_out) == (2, 2, [])


def test_a_second_run_of_one_release_is_kept_too(project):
    shutil.copytree(DATA / "released", project.folder, dirs_exist_ok=True)
    folder = project.folder / "runs" / "exact"
    (folder / "run-0.1.0.json").write_text("an earlier one")
    before = contents(folder)
    project.run("exact.yaml", out=folder, simulations=2)
    before["run-0.1.0-2.json"] = before.pop("run.json")
    assert before.items() <= contents(folder).items()
