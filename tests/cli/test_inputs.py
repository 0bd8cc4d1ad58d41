"""Inputs that invite a wrong number, through the commands. The right values are by quadrature."""

import shutil
import subprocess
import sys

import pytest
import yaml

import bfcheck
from bfcheck.records.wording import bayes_factor_text
from tests.cases import slow
from tests.helpers import BFCHECK, DATA

MODELS = ("h0.stan", "h1.stan")


@pytest.fixture
def inputs(project):
    def copy(folder):
        shutil.copytree(DATA / "inputs" / folder, project.folder, dirs_exist_ok=True)

    return copy


def log_bf(project, *arguments):
    return project.result("bf", *arguments)["log_bf"]["h1"]["estimate"]


def close_to(value):
    return pytest.approx(value, abs=0.03)


@pytest.mark.parametrize(
    ("folder", "asked", "answer", "right"),
    [
        ("two-labels", "--levels group=drug,placebo", ("--levels", "group=placebo,drug"), 3.724),
        ("unseen-category", "--set K=4", ("--set", "K=5"), 0.420),
    ],
)
def test_what_the_table_leaves_open_is_asked_for(project, inputs, folder, asked, answer, right):
    inputs(folder)
    for command in ("bf", "run", "lint", "sensitivity", "design", "simulate", "init"):
        assert asked in project.refusal(command, *MODELS, "--data", "d.csv")
    assert log_bf(project, *MODELS, "--data", "d.csv", *answer) == close_to(right)
    # `init` keeps the answer, as a key of the audit file.
    assert project.command("init", *MODELS, "--data", "d.csv", *answer).returncode == 0
    assert answer[0][2:] in yaml.safe_load((project.folder / "audit.yaml").read_text())
    assert log_bf(project, "audit.yaml") == close_to(right)


def test_the_answers_reach_the_python_api_and_a_replay(project, inputs):
    inputs("two-labels")
    files, data = [project.folder / each for each in MODELS], project.folder / "d.csv"
    with pytest.raises(bfcheck.InputError, match="--levels"):
        bfcheck.lint(files, data=data)
    found = bfcheck.lint(files, data=data, levels={"group": ("placebo", "drug")}, workers=1)
    assert "placebo = 1, drug = 2" in found.notes[0]
    options = ("--data", "d.csv", "--levels", "group=placebo,drug", "--simulations", "2")
    assert project.command("run", *MODELS, *options).returncode == 3
    assert project.command("replay", ".bfcheck/h0-h1", "1").returncode == 0


@pytest.mark.slow
@pytest.mark.processes
def test_an_order_that_only_a_varied_value_makes_matter_is_asked_for(project, inputs):
    inputs("two-labels")
    project.write(
        "h1.stan",
        """
        data { int N; vector[N] y; array[N] int<lower=1, upper=2> group; real centre; }
        parameters { real d; }
        model { d ~ normal(centre, 1); y ~ normal(d * (to_vector(group) - 1.5), 1); }
        """,
    )
    command = (*MODELS, "--data", "d.csv", "--set", "centre=0")
    assert project.command("init", *command).returncode == 0
    assert "--levels" in project.refusal("sensitivity", *command, "--vary", "centre=0,1")


def test_labels_in_an_audit_file_stay_text(project, inputs):
    inputs("two-labels")
    project.edit("d.csv", "placebo", "no")
    project.edit("d.csv", "drug", "01")
    project.write(
        "audit.yaml", "models: {a: h0.stan, b: h1.stan}\ndata: d.csv\nlevels: {group: [no, 01]}"
    )
    assert project.load().models[1].data["group"][:2].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("folder", "file", "right"),
    [("dump-factor", "d.R", 7.697), ("mean-sd-rows", "unused-na.csv", 0.841)],
)
def test_what_is_certain_is_read(project, inputs, folder, file, right):
    inputs(folder)
    assert log_bf(project, *MODELS, "--data", file) == close_to(right)


@pytest.mark.parametrize(
    ("folder", "option", "rows", "if_real", "without"),
    [
        slow("mean-sd-rows", "y=0.6192,0.9711", ",0.6192\n,0.9711\n", 1.358, 0.841),
        ("minus-999", "y=-999", "8,-999.0\n", -1.033, 8.810),
    ],
)
def test_doubtful_rows_are_neither_used_nor_dropped_unasked(
    project, inputs, folder, option, rows, if_real, without
):
    inputs(folder)
    command = (*MODELS, "--data", "d.csv")
    assert f"--real {option}" in project.refusal("bf", *command)
    assert log_bf(project, *command, "--real", option) == close_to(if_real)
    project.edit("d.csv", rows, "")
    assert log_bf(project, *command) == close_to(without)


@pytest.mark.parametrize(
    "path", sorted((DATA / "inputs" / "subjects").glob("[chis]*")), ids=lambda x: x.name
)
def test_each_of_these_has_eight_rows_of_four_subjects(project, inputs, path):
    inputs("subjects")
    project.spec(models={"H0": "v0.stan", "H1": "v1.stan"}, data=path.name)
    model = project.load().models[1]
    data = model.stan.conform(model.data)
    assert (data["N"], data["J"], data["y"].shape) == (8, 4, (8,))
    assert sorted(data["subj"]) == [1, 1, 2, 2, 3, 3, 4, 4]


def test_a_missing_number_that_only_a_hook_gets_is_the_same_for_all_models(project, inputs):
    inputs("mean-sd-rows")
    project.write("hooks.py", "def accept(data):\n    return len(data['age']) == 12")
    project.spec(
        models={"h0": "h0.stan", "h1": "h1.stan"}, data="unused-na.csv", accept="hooks.py:accept"
    )
    assert "age" in project.load().shared_data
    assert log_bf(project, "audit.yaml", "--data", "unused-na.csv") == close_to(0.841)


def test_with_no_programs_the_user_s_code_shows_which_columns_are_used(project):
    project.write("d.csv", "y,arm,age,note\n1,drug,NA,x\n2,placebo,3,\n")
    project.write(
        "hooks.py", "def evidence(data, rng):\n    return {'a': 0, 'b': data['y'] @ data['arm']}"
    )
    project.spec(
        models=["a", "b"], estimator={"method": "function", "function": "hooks.py:evidence"}
    )
    command = ("bf", "audit.yaml", "--data", "d.csv")
    assert "--levels arm=drug,placebo" in project.refusal(*command)
    assert project.result(*command, "--levels", "arm=placebo,drug")["log_bf"]["b"]["estimate"] == 4


@pytest.mark.parametrize(
    "arguments",
    [
        ("bf", *MODELS, "--data", "a.csv", "--data", "b.csv"),
        ("run", *MODELS, "--data", "a.csv", "--seed=1", "--seed", "2"),
        ("check", "a.csv", "--prior", "0.5,0.5", "--prior", "0.3,0.7"),
    ],
)
def test_an_option_with_one_value_may_not_be_repeated(project, inputs, arguments):
    inputs("minus-999")
    assert f"{arguments[-2]} takes one value" in project.refusal(*arguments)


def test_spss_s_bayes_factor_has_no_direction_until_it_is_given(project, inputs):
    inputs("spss")
    assert "--direction 01" in project.refusal("check", "t.csv")
    assert project.result("check", "t.csv", "--direction", "01")["verdict"] == "pass"
    assert project.result("check", "t.csv", "--direction", "10", code=1)["verdict"] == "fail"


def test_a_bayes_factor_beyond_a_double_keeps_its_digits(project, inputs):
    inputs("huge-bf")
    printed = project.command("bf", *MODELS, "--data", "data.json").stdout
    mantissa = printed.partition("e+371")[0].split()[-1]
    assert float(mantissa) == pytest.approx(5.59, abs=0.03)
    assert [bayes_factor_text(x) for x in (-855.98, 921.03399)] == ["1.79e-372", "1e+400"]


@pytest.mark.posix
def test_a_backslash_is_part_of_a_name_that_has_it_and_else_a_separator(project, inputs):
    inputs("huge-bf")
    project.write("a/h1.stan", (project.folder / "h0.stan").read_text())
    project.spec(models={"H0": "h0.stan", "H1": "a\\h1.stan"})
    assert not project.load().stan_models[1].parameters
    (project.folder / "h1.stan").rename(project.folder / "a\\h1.stan")
    assert project.load().stan_models[1].parameters
    found = project.result("bf", "h0.stan", "a\\h1.stan", "--data", "data.json")["log_bf"]
    assert found["a\\h1"]["estimate"] > 800


def test_backticks_in_a_label_stay_in_the_report(project, inputs):
    inputs("two-labels")
    project.edit("d.csv", "placebo", "O`Neil")
    project.edit("d.csv", "drug", "`x`")
    options = ("--levels", "group=O`Neil,`x`", "-o", "r.html", "-o", "r.md")
    assert project.command("bf", *MODELS, "--data", "d.csv", *options).returncode == 0
    html, markdown = ((project.folder / x).read_text("utf-8") for x in ("r.html", "r.md"))
    assert "<code>O`Neil</code> = 1, <code>`x`</code> = 2" in html
    assert r"<code>O\`Neil</code> = 1, <code>\`x\`</code> = 2" in markdown


def test_sensitivity_finds_a_folder_that_it_cannot_write_to_before_it_fits(project, inputs):
    inputs("minus-999")
    done = project.command("sensitivity", *MODELS, "--data", "a.csv", "--out", "b.csv/run")
    assert done.returncode == 2 and "cannot be written" in done.stderr
    assert "Fitting" not in done.stderr


LARGE = {
    "wide.csv": lambda: "x,y" + "," * 16_382 + "\n" + "1,2\n" * 100_000,
    "sparse.csv": lambda: "x,y" + "," * 9_000 + "\n" + "1,2\n" * 100_000,
    "long.csv": lambda: "x,y\n" + "1,2\n" * 1_000_001,
    "line.csv": lambda: "x," * 20_000_000,
    "many.json": lambda: '{"y": [' + "1," * 25_000_000 + "1]}",
}
PAST_LIMITS = [
    "lint h0.stan h1.stan --data range.R",
    slow("lint v0.stan v1.stan --data bigJ.csv"),
    slow("lint h0.stan bigvec.stan --data d.csv"),
    "bf h0.stan computed.stan --data d.csv",
    "run v0.stan v1.stan --data col_mean.csv --set J=6000",
    slow("evidence h0.stan --data d.csv line.csv"),
    "lint h0.stan h1.stan --data sparse.csv",
    slow("lint h0.stan h1.stan --data wide.csv"),
    slow("lint h0.stan h1.stan --data long.csv"),
    slow("lint h0.stan h1.stan --data line.csv"),
    slow("lint h0.stan h1.stan --data many.json"),
]


@pytest.mark.posix
@pytest.mark.parametrize("line", PAST_LIMITS)
def test_input_past_a_limit_is_refused_before_memory_is_spent(project, inputs, line):
    arguments = line.split()
    inputs("no-limit")
    inputs("subjects")
    cube = "transformed data { int M = 10000 * N; matrix[M, M] square; }\nparameters"
    project.write(
        "computed.stan", (project.folder / "h1.stan").read_text().replace("parameters", cube)
    )
    if arguments[-1] in LARGE:
        project.write(arguments[-1], LARGE[arguments[-1]]())
    # A process of its own starts the command, since a child inherits its parent's peak of memory.
    measure = (
        "import resource, subprocess, sys; code = subprocess.run(sys.argv[1:]).returncode; "
        "print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", measure, *BFCHECK, *arguments]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    code, peak = map(int, done.stdout.split())
    assert code == 2 and "limit" in done.stderr, done.stderr
    assert peak * (1 if sys.platform == "darwin" else 1000) < 500e6
