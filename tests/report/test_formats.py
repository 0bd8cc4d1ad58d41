import base64
import csv
import html
import io
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from bfcheck import load_result
from bfcheck.records.bayes_factor import BayesFactorResult, Distribution, StoredVerdict
from bfcheck.records.evidence import Evidence
from bfcheck.records.export import Export
from bfcheck.records.installation import CacheContents, Component, Installation
from bfcheck.records.lint import Finding, LintResult, Measured
from bfcheck.records.replay import Replay
from bfcheck.records.simulation import Simulation
from bfcheck.report import formats
from bfcheck.report.document import Document, Refusal, Report, Section, Status, Table
from bfcheck.report.documents import document_of
from bfcheck.report.figures import draw, image
from bfcheck.report.formats import terminal
from bfcheck.report.github import workflow_command, workflow_commands
from bfcheck.report.numbers import number
from tests import projects
from tests.helpers import DATA, Project

NAMES = ["<script>", "[bold]", "a|b", "=1+1", "$x^$\x1b[2J"]
HOOKS = """
def simulate(model, data, rng):
    return {"data": {"y": rng.normal(NAMES.index(model) / 3)}}

def evidence(data, rng):
    if data["y"] > 2.6:
        raise ValueError("</table>\\n::error::<b>")
    return {name: 2 * (at == 1) - (data["y"] - at / 3) ** 2 / 2 for at, name in enumerate(NAMES)}

def quantities(model, data, draws):
    return {"pair": [[data["y"] * NAMES.index(model), NAMES.index(model)]]}
"""


@pytest.fixture(scope="module")
def hostile(tmp_path_factory, pool):
    project = Project(tmp_path_factory.mktemp("hostile"), pool)
    projects.cheap(
        project,
        f"NAMES = {NAMES!r}\n{HOOKS}",
        models=NAMES,
        name="<i>*x*",
        quantities="hooks.py:quantities",
        gate={"alpha": 0.2},
    )
    return project, project.run()


def render(name, *results, folders=()):
    return formats.render(name, Report([document_of(each) for each in results], folders))


def markdown_as_html(*results):
    return MarkdownIt("commonmark").enable("table").render(render("markdown", *results))


def test_terminal(hostile):
    text = render("terminal", hostile[1])
    assert all(name in text for name in NAMES[:4]) and "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert "pair (2)" in text and "pair[1]" not in text
    assert "Reliability of" in text and "Rank ECDF" in text


def test_verdicts_are_coloured_and_names_that_look_like_them_are_not(hostile):
    table = Table("Checks", ["model", "result"], [["ERROR model", Status("FAIL", "0.5")]])
    report = Report([Document(hostile[1], "audit", sections=[Section(tables=[table])])])
    assert re.findall(r"\x1b\[1;31m(\w+)", terminal.render(report, colour=True)) == ["FAIL"]
    assert re.findall(r'<td class=" bad">(\w+)', formats.render("html", report)) == ["FAIL"]


def test_markdown(hostile):
    page = markdown_as_html(hostile[1])
    assert all(f">{html.escape(name)}</td>" in page for name in NAMES[1:4])
    assert "&lt;script&gt;" in page and not re.search("<(script|i|b|em)>", page)


def test_html_holds_everything_and_runs_nothing(hostile):
    page = render("html", hostile[1])
    assert "&lt;script&gt;" in page and not re.search("<(script|i|b|link)[ >]", page)
    images = re.findall(r'src="([^"]*)"', page)
    assert len(images) > 10
    for source in images:
        assert ElementTree.fromstring(
            base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        ).tag.endswith("svg")
    assert (
        hostile[1].provenance.files["hooks.py"] in page and "simulation-based calibration" in page
    )


def test_junit(hostile):
    result = hostile[1]
    root = ElementTree.fromstring(
        render("junit", result, Refusal(name="broken", message="bad <input>"))
    )
    failed = sum(not check.passed for check in result.checks)
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == (
        str(len(result.checks) + 2),
        str(failed + 1),
        "1",
    )
    assert "bias: [bold]" in {case.get("name") for case in root.iter("testcase")}


def test_csv_starts_no_formula(hostile):
    project, result = hostile
    rows = list(csv.reader(io.StringIO(render("csv", result, folders=[project.folder / "run"]))))
    assert len(rows) == 201 and "'=1+1" in {row[1] for row in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_every_verdict_is_annotated_before_any_finding():
    failed = load_result(DATA / "released" / "runs" / "half_normal")
    lines = workflow_commands(Report([document_of(failed)] * 2))
    assert ["::FAIL" in line for line in lines[:3]] == [True, True, False]


def test_an_annotation_is_one_line():
    refusal = Refusal(name="a", message="100%\n::warning::x", file="odd,name.stan", line=3)
    (line,) = map(workflow_command, document_of(refusal).annotations)
    assert line == "::error file=odd%2Cname.stan,line=3,title=bfcheck::100%25%0A::warning::x"


def test_figures_export_as_png(hostile):
    plots = [plot for section in document_of(hostile[1]).sections[2:] for plot in section.plots]
    assert {image(plot, "png")[:4] for plot in plots} == {b"\x89PNG"}


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert (number(-0.0004, 3), number(-0.0006, 3)) == ("0.000", "-0.001")


MARKUP = "<b>*x*[red]"
BAYES_FACTOR = BayesFactorResult(
    name=MARKUP,
    estimator="bridge",
    models=["H0", MARKUP],
    log_bf={MARKUP: Measured(estimate=1.25, mcse=0.01)},
    probability={"H0": 0.2, MARKUP: 0.8},
    warnings=[f"{MARKUP} has not converged."],
    audit=StoredVerdict(verdict="fail", folder=MARKUP, simulations=60),
    distribution={
        MARKUP: Distribution(
            simulations=40,
            surprise={"H0": 0.9, MARKUP: 0.4},
            auc=0.875,
            roc=[(0, 0), (0.25, 1), (1, 1)],
            implied_prior=0.5,
            declared_prior=0.5,
            edges=[-2, 0, 2],
            histograms={"H0": [0.75, 0.25], MARKUP: [0, 1]},
        )
    },
)
LINT = LintResult(
    name=MARKUP,
    verdict="fail",
    log_prior_mass={"H1": Measured(estimate=-0.693)},
    checked={"H0": ["prior_mass"], "H1": ["prior_mass"]},
    findings=[
        Finding(rule=rule, severity=severity, model=model, file=MARKUP, line=9, message=MARKUP)
        for rule, severity, model in [
            ("prior_mass", "warning", "H0"),
            ("prior_mass", "error", "H1"),
            ("flat_prior", "error", "H1"),
        ]
    ],
)
REPLAY = Replay(
    number=3,
    models=["H0", MARKUP],
    simulation=Simulation(index=2, true_model=1, evidence=[Evidence(estimate=-4.5)] * 2),
)
DOCTOR = Installation(
    versions={"numpy": "2.2"}, components=[Component(name="stan", status="broken", detail=MARKUP)]
)
RESULTS = {
    "bf": (BAYES_FACTOR, ["1.250 ± 0.010", "3.49", "WARNING", "not converged", "FAIL, on 60"]),
    "lint": (LINT, ["-0.693", "FAIL", "2 errors, 1 warning", f"{MARKUP}:9", "flat_prior"]),
    "replay": (REPLAY, ["Simulation 3", "-4.500"]),
    "doctor": (DOCTOR, ["2.2", "broken"]),
    "simulate": (Export(table=MARKUP, data_folder="d", written=7, failed=0), ["7 data sets"]),
    "cache": (CacheContents(folder=MARKUP, bytes={"fits": 2_500_000}), ["2.5"]),
}


@pytest.mark.parametrize("command", RESULTS)
def test_every_format_shows_the_same_facts_and_keeps_text_as_text(command):
    result, facts = RESULTS[command]
    pages = [markdown_as_html(result), render("html", result)]
    assert not any(re.search("<(b|em)>", page) for page in pages)
    for text in (render("terminal", result), *map(html.unescape, pages)):
        assert [fact for fact in (MARKUP, *facts) if fact not in text] == []


@pytest.mark.parametrize("failure", ["1. first", "2) second", "- third", "---", "+ 1", "# x"])
def test_a_message_starts_no_markdown_block(failure):
    replay = Replay(number=1, models=["A", "B"], simulation=Simulation(index=0, failure=failure))
    assert f"<p>{failure}</p>" in markdown_as_html(replay)


def junit_problems(*results):
    root = ElementTree.fromstring(render("junit", *results))
    return {case.get("name"): [each.tag for each in case] for case in root.iter("testcase")}


def test_junit_of_lint_fails_on_errors_alone():
    assert junit_problems(LINT, Refusal(name="other", message="absent")) == {
        "verdict": ["failure"],
        "prior_mass: H0": [],
        "prior_mass: H1": ["failure"],
        "flat_prior: H1": ["failure"],
        "input": ["error"],
    }


def test_junit_of_a_bayes_factor_is_green_only_if_it_can_be_trusted():
    assert junit_problems(BAYES_FACTOR) == {"verdict": ["error"]}
    assert junit_problems(BAYES_FACTOR.model_copy(update={"warnings": []})) == {"verdict": []}


def test_plots_can_be_the_panels_of_one_figure():
    plots = [plot for section in document_of(BAYES_FACTOR).sections for plot in section.plots]
    histograms, roc = Figure().subplots(1, 2)
    for plot, axes in zip(plots, (histograms, roc), strict=True):
        draw(plot, axes)
    assert [list(each.get_data().values) for each in histograms.patches] == [[0.75, 0.25], [0, 1]]
    assert list(histograms.lines[0].get_xdata()) == [1.25, 1.25]
    assert roc.lines[0].get_xydata().tolist() == [[0, 0], [0.25, 1], [1, 1]]
