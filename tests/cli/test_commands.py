"""The commands as a script sees them: stdout, stderr, files and exit codes."""

import csv
import json
import shutil
import subprocess

import pytest

from tests import projects
from tests.helpers import BFCHECK, DATA, Project, strict_json


@pytest.mark.processes
def test_the_starter_passes_and_every_command_works_on_it(project, monkeypatch):
    assert project.command("init").returncode == 0
    assert project.command("init").returncode == 2
    ran = project.command("run", "audit.yaml", "--simulations", 64)
    assert ran.returncode == 0 and "PASS" in ran.stdout and "64/64" in ran.stderr
    assert max(map(len, ran.stdout.splitlines())) <= 80 and "\x1b" not in ran.stdout + ran.stderr
    for target in ([], ["audit.yaml"], [".bfcheck/audit"]):
        assert project.command("report", *target).stdout == ran.stdout

    project.write("data.json", json.dumps({"y": [0.1 * each for each in range(12)]}))
    bf = strict_json(
        project.command(
            "bf", "audit.yaml", "--data", "data.json", "--format", "json", "--figures", "figures"
        ).stdout
    )
    assert bf["audit"]["verdict"] == "pass" and bf["warnings"] == []
    assert bf["log_bf"]["H1"]["estimate"] == pytest.approx(
        bf["log_evidence"]["H1"]["estimate"] - bf["log_evidence"]["H0"]["estimate"]
    )
    assert len(list((project.folder / "figures").glob("audit-0*.svg"))) == 2
    assert (project.folder / "figures" / "audit.svg").is_file()

    replayed = project.cli("replay", ".bfcheck/audit", 3, "--format", "json")
    assert (
        strict_json(replayed.stdout)["simulation"]
        == projects.stored(project, ".bfcheck/audit")[2].to_dict()
    )
    assert "Iteration" in replayed.stderr
    assert (
        len(
            json.loads((project.folder / ".bfcheck/audit/simulation-3.json").read_text("utf-8"))[
                "y"
            ]
        )
        == 12
    )

    project.edit("h1.stan", "real mu", "real<lower=0> mu")
    assert project.command("report", "audit.yaml").returncode == 2
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    linted = project.command("lint", "audit.yaml", "--format", "json")
    assert (linted.returncode, strict_json(linted.stdout)["findings"][0]["line"]) == (1, 10)
    assert "::error file=h1.stan,line=10" in linted.stderr


@pytest.mark.processes
@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("sensitivity audit.yaml --scales 2", "curves"),
        ("design audit.yaml --vary N=8 --simulations 4", "designs"),
    ],
)
def test_real_workers_give_what_the_test_s_own_process_does(project, pool, command, key):
    inside = Project(project.folder / "inside", pool)
    for each in (project, inside):
        projects.mean_test(each, estimator=projects.PLAIN, lint=False)
    assert project.result(*command.split())[key] == inside.result(*command.split())[key]


@pytest.mark.processes
def test_real_workers_export_the_same_data_sets(project, pool):
    exported = []
    for each in (project, Project(project.folder / "inside", pool)):
        projects.cheap(each, simulations=5)
        assert each.command("simulate", "audit.yaml", "--out", "sets").returncode == 0
        exported.append({x.name: x.read_text() for x in each.folder.glob("sets/**/*.json")})
    assert len(exported[0]) == 5 and exported[0] == exported[1]


def test_a_skeleton_asks_for_what_only_the_user_knows(project):
    projects.normal(project)
    assert project.command("init", "audits", "h0.stan", "h1.stan").returncode == 0
    refused = project.command("run", "audits")
    assert refused.returncode == 2 and "a draw of real mu" in refused.stderr
    project.edit(
        "audits/simulator.py", 'todo("real mu")', 'rng.normal(0, 0.2 if model == "h0" else 1)'
    )
    project.edit(
        "audits/simulator.py", 'todo("vector[N] y")', 'rng.normal(parameters["mu"], 1, data["N"])'
    )
    assert project.run("audits/audit.yaml", simulations=10).simulations.completed == 10


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("source", [[], ["--source", "git+https://example.org/bfcheck.git@v1"]])
def test_the_workflow_is_valid(project, source):
    project.command("init", "my audits", "--github", *source)
    linted = subprocess.run(
        ["actionlint", ".github/workflows/bfcheck.yml"],
        cwd=project.folder,
        capture_output=True,
        text=True,
    )
    assert linted.returncode == 0, linted.stdout


def test_several_audits_give_one_summary_and_the_worst_code(project):
    projects.cheap(project, file="good.yaml")
    projects.cheap(project, file="small.yaml", simulations=5)
    projects.cheap(project, file="wrong.yaml", bias=2)
    project.write("other.yml", "theme: dark")
    done = project.command(
        "run", ".", "--format", "json", "--output", "all.json", "--output", "all.xml"
    )
    summary = strict_json((project.folder / "all.json").read_text("utf-8"))
    assert (done.returncode, summary["verdict"]) == (1, "fail") and "All audits" in done.stdout
    assert [each["verdict"] for each in summary["audits"]] == ["pass", "inconclusive", "fail"]
    assert project.command("run", "good.yaml", "small.yaml").returncode == 3
    project.write("broken.yaml", "models: [A]")
    done = project.command("run", "broken.yaml", "good.yaml")
    assert done.returncode == 2 and "broken.yaml:1" in done.stderr and "PASS" in done.stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("bf audit.yaml -o out.csv", "out.csv: this command cannot write csv"),
        ("simulate audit.yaml -o out.xml", "It writes terminal, json, markdown and html."),
        ("simulate audit.yaml -f junit", "'junit' is not one of"),
        ("run audit.yaml other.yaml -o out.csv", "the CSV table is of one stored run"),
    ],
)
def test_a_format_that_does_not_suit_is_refused_before_the_work(project, command, message):
    projects.cheap(project)
    projects.cheap(project, file="other.yaml")
    before = set(project.folder.iterdir())
    done = project.command(*command.split())
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
    assert set(project.folder.iterdir()) == before


def test_lint_writes_every_format_and_each_names_a_refused_audit(project):
    projects.cheap(project, lint=False)
    outputs = ["-o", "out.md", "-o", "out.html", "-o", "out.xml"]
    done = project.command("lint", "audit.yaml", "absent.yaml", *outputs)
    markdown, page, junit = ((project.folder / name).read_text("utf-8") for name in outputs[1::2])
    assert done.returncode == 2 and "PASS" in done.stdout
    assert "## audit: PASS" in markdown and "| absent | ERROR |" in markdown
    assert "<h1>audit</h1>" in page and ">absent</td>" in page
    assert 'failures="0" errors="1"' in junit


def test_json_has_the_keys_of_the_contract(project):
    done = project.command("check", DATA / "checks" / "biased.csv", "--format", "json")
    result = strict_json(done.stdout)
    assert (done.returncode, result["format"], result["verdict"]) == (1, 1, "fail")
    assert (
        result["simulations"].items() >= {"requested": 200, "completed": 200, "failed": 0}.items()
    )
    assert all(
        each.keys() >= {"family", "name", "subject", "statistic", "p_value", "passed"}
        for each in result["checks"]
    )
    assert result["bias"]["1"].keys() == {"estimate", "low", "high"} and result["causes"]


def test_an_unbounded_bias_is_null_in_json(project):
    project.write("table.csv", "true_model,log_bf\n" + "0,-Inf\n1,Inf\n" * 20)
    done = project.command(
        "check", "table.csv", "--format", "json", "-o", "table.json", "-o", "table.html"
    )
    assert (
        done.returncode == 3
        and strict_json((project.folder / "table.json").read_text("utf-8"))["bias"]["1"]["high"]
        is None
    )


@pytest.mark.slow
def test_priors_and_rejection_survive_the_round_trip(project):
    keys = {
        "models": {"H0": {"prior": 0.7}, "H1": {}},
        "accept": "hooks.py:accept",
        "simulations": 1000,
    }
    projects.cheap(project, "def accept(data): return data['y'] > 0.8", **keys)
    assert project.command("simulate", "audit.yaml", "--out", "export").returncode == 0
    assert project.command("simulate", "audit.yaml", "--out", "export").returncode == 2
    with (project.folder / "export" / "simulations.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["log_bf"] = (
            json.loads((project.folder / "export" / row["file"]).read_text("utf-8"))["y"] - 0.5
        )
    for name, columns in (
        ("filled.csv", list(rows[0])),
        ("export/bare.csv", ["true_model", "log_bf"]),
        ("bare.csv", ["true_model", "log_bf"]),
    ):
        with (project.folder / name).open("w") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
    direct = project.run()
    project.command("report", "run", "--output", "stored.csv")
    for table in (
        ["filled.csv"],
        ["export/bare.csv"],
        ["bare.csv", "--design", "export/simulations.csv"],
        ["stored.csv"],
    ):
        checked = strict_json(project.command("check", *table, "--format", "json").stdout)
        assert checked["verdict"] == "pass" and checked["bias"]["H1"] == pytest.approx(
            direct.bias["H1"].to_dict()
        )


def test_a_table_that_does_not_fit_its_priors_is_refused(project):
    project.write("table.csv", "true_model,log_bf\n" + "0,0\n" * 180 + "1,0\n" * 20)
    assert "--prior" in project.command("check", "table.csv").stderr
    assert project.command("check", "table.csv", "--prior", "0.9,0.1").returncode == 0
    assert (
        project.command("check", "table.csv", "--prior", "0.9,0.1", "-o", "table.csv").returncode
        == 2
    )


@pytest.mark.slow
@pytest.mark.posix
def test_a_full_disk_loses_nothing(project):
    import resource

    projects.cheap(project, simulations=1000)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    full = project.cli("run", "audit.yaml", "--out", "run", preexec_fn=small_disk)
    assert full.returncode == 2 and "Free some disk space" in full.stderr
    unfinished = project.command("report", "run", "--format", "json")
    assert (
        unfinished.returncode == 3
        and strict_json(unfinished.stdout)["simulations"]["completed"] > 100
    )
    assert project.run().checks == project.run(out="undisturbed").checks


def test_a_bug_of_ours_exits_4(project):
    project.write("broken/filelock.py", "raise RuntimeError('a broken installation')")
    projects.cheap(project)
    environment = {"PYTHONPATH": str(project.folder / "broken"), "PATH": ""}
    done = subprocess.run(
        [*BFCHECK, "run", "audit.yaml"],
        cwd=project.folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 4 and "bug in bfcheck" in done.stderr


def test_doctor_and_cache(project):
    environment = {"CMDSTAN": str(project.folder / "absent"), "BFCHECK_CACHE_DIR": "cache"}
    done = project.cli("doctor", "--format", "json", env=environment)
    embedded, cmdstan, _ = strict_json(done.stdout)["components"]
    assert (done.returncode, embedded["status"], cmdstan["status"]) == (
        0,
        "ok",
        "absent",
    ) and "conda-forge" in cmdstan["detail"]
    project.write("cache/fits/ab/ab.npz", "12345")
    sizes = [
        strict_json(project.cli("cache", *flag, "-f", "json", env=environment).stdout)["bytes"][
            "fits"
        ]
        for flag in ([], ["--clear"])
    ]
    assert sizes == [5, 0]
