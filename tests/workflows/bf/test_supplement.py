"""The reports of `bf`, `sensitivity` and `design`, and the stored results that `bf` includes."""

import csv
import json
import re

import pytest

from tests import projects

DATA = {"distance": 1, "bias": 0, "y": 2}
MAGIC = {"pdf": b"%PDF", "png": b"\x89PNG", "svg": b"<?xml"}


def analyse(project, *options):
    projects.cheap(project, data=DATA)
    project.result("sensitivity", "audit.yaml", "--vary", "distance=1,2", *options)
    project.result("design", "audit.yaml", "--vary", "bias=0,1", "--simulations", 20, *options)


def included(project, *options):
    found = project.result("bf", "audit.yaml", *options)
    kinds = [each["file"].rpartition("/")[2].partition("-")[0] for each in found["analyses"]]
    return dict(zip(kinds, (each["differences"] for each in found["analyses"]), strict=True)), found


def test_one_file_holds_all_that_is_stored(project):
    analyse(project)
    project.result("run", "audit.yaml", "--simulations", 400)
    done = project.command("bf", "audit.yaml", "-o", "s.html", "-o", "s.md", "-o", "f/a b.svg")
    assert done.returncode == 0 and "Sensitivity:" in done.stdout and "Design:" in done.stdout
    page, markdown = ((project.folder / x).read_text(encoding="utf-8") for x in ("s.html", "s.md"))
    for text in (page, markdown):
        places = [text.index(x) for x in ("Prior sensitivity", "Design analysis", "Audit of the")]
        assert places == sorted(places) and len(re.findall("[># ]Methods[<\n]", text)) == 4
        assert text.count("Planning for compelling evidence") == 1
    assert "(e) The audit" in page and "![Figure](f/a%20b.svg)" in markdown


def test_results_for_other_data_or_code_are_left_out_or_said_to_be(project):
    analyse(project)
    assert included(project)[0] == {"sensitivity": [], "design": []}
    projects.cheap(project, data=DATA | {"y": 3})
    kinds, found = included(project)
    assert kinds == {"design": []} and "other values of `y`" in " ".join(found["notes"])
    projects.cheap(project, data=DATA | {"distance": 2})
    assert included(project)[0] == {"design": ["other values of `distance`"]}
    project.edit("hooks.py", "** 2 / 2}", "** 2 / 3}")
    assert included(project)[0] == {}


@pytest.mark.slow
def test_a_design_by_another_simulator_or_its_data_is_said_to_be(project):
    projects.normal(project, "other = simulate", data={"N": 4, "effect": 3, "y": projects.OBSERVED})
    project.result("design", "audit.yaml", "--simulations", 2)
    project.edit("audit.yaml", "effect: 3", "effect: 1")
    project.edit("audit.yaml", ":simulate", ":other")
    assert included(project)[0] == {"design": ["other values of `effect`", "another simulator"]}


@pytest.mark.slow
def test_a_curve_of_an_estimator_trained_on_another_simulator_is_left_out(project):
    keys = {"data": DATA | {"y": 0.7}, "estimator": {"method": "abc", "simulations": 2000}}
    projects.cheap(project, "other = simulate", **keys)
    project.result("sensitivity", "audit.yaml", "--vary", "distance=1,2")
    assert included(project)[0] == {"sensitivity": []}
    project.edit("audit.yaml", ":simulate", ":other")
    assert included(project)[0] == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prior", "differences"), [("s ~ exponential(1);", []), ("", ["other values of `y`"])]
)
def test_a_design_depends_on_the_outcome_if_true_values_came_from_it(project, prior, differences):
    program = "data { int N; vector[N] y; } parameters { real<lower=0> s; }"
    project.write("model.stan", f"{program} model {{ {prior} y ~ normal(0, s); }}")
    models, y = {"H0": "model.stan", "H1": "model.stan"}, 3 * projects.OBSERVED
    project.spec(models=models, data={"N": 12, "y": y})
    project.result("design", "audit.yaml", "--simulations", 2)
    project.spec(models=models, data={"N": 12, "y": [2 * each for each in y]})
    assert included(project)[0] == {"design": differences}


def test_the_methods_define_what_the_densities_use(project):
    projects.mean_test(project, "real mu = 0.5 * z; z ~ std_normal();", "real z;")
    assert "mu = 0.5 * z" in project.command("bf", "audit.yaml", "-f", "html").stdout


def test_a_folder_of_the_users_is_found_and_a_damaged_file_is_named(project):
    analyse(project, "--out", "kept")
    assert included(project)[0] == {}
    next(project.folder.glob("kept/design-*.json")).write_text("{")
    kinds, found = included(project, "--run", "kept")
    assert list(kinds) == ["sensitivity"] and "damaged" in " ".join(found["notes"])


def test_the_methods_give_design_priors_sampler_checks_and_versions(project):
    projects.mean_test(project, "mu ~ cauchy(0, 0.5) T[0, ];", "real<lower=0> mu;")
    text = project.command("bf", "audit.yaml", "-f", "markdown").stdout.replace("\\", "")
    methods = text.partition("### Methods")[2]
    for words in (
        "N</code> = 4",
        "mu ~ cauchy(0, 0.5), above 0",
        "8 × (1,000 warm-up + 1,000) draws",
        "largest R-hat",
        "not audited",
        "stanli 0.",
        "Statistica Sinica",
    ):
        assert words in methods


@pytest.mark.parametrize(
    ("command", "kind"),
    [("bf", "pdf"), ("sensitivity --vary bias=0,1", "png"), ("design --simulations 4", "svg")],
)
def test_each_command_writes_its_figure(project, command, kind):
    projects.cheap(project, data=DATA)
    options = ("--figures", "figures", "--figure-format", kind, "-o", f"one.{kind}")
    assert project.command(*command.split(), "audit.yaml", *options).returncode == 0
    (file,) = (project.folder / "figures").iterdir()
    assert file.read_bytes().startswith(MAGIC[kind])
    assert file.read_bytes() == (project.folder / f"one.{kind}").read_bytes()


def test_a_result_without_figures_says_so(project):
    projects.cheap(project)
    done = project.command("run", "audit.yaml", "--simulations", 1, "--figures", "figures")
    assert "has no figure" in done.stderr and not (project.folder / "figures").exists()
    assert "no figure" in project.refusal("report", "-o", "figure.png")


def test_a_runs_table_has_the_true_values(project):
    projects.normal(project, simulations=6, lint=False)
    project.edit("hooks.py", "rng.normal(mu, 1,", "rng.normal(mu, 1e-9,")
    project.command("run", "audit.yaml", "-o", "table.csv")
    project.command("simulate", "audit.yaml", "--out", "sets")
    with (project.folder / "table.csv").open() as file:
        values = [float(row["true_mu"]) for row in csv.DictReader(file)]
    files = sorted((project.folder / "sets").rglob("*.json"))
    assert values == pytest.approx([json.loads(x.read_text())["y"][0] for x in files], abs=1e-6)
    assert project.command("check", "table.csv").returncode in (0, 1, 3)
