import base64
import csv
import html
import io
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from bfcheck.report.csv_table import render_csv
from bfcheck.report.document import Refused, number
from bfcheck.report.figures import audit_figures
from bfcheck.report.github import annotations
from bfcheck.report.html import render_html
from bfcheck.report.junit import render_junit
from bfcheck.report.markdown import render_markdown
from bfcheck.report.terminal import Terminal
from bfcheck.runner.stored import open_run
from tests import projects
from tests.helpers import Project

NAMES = ["<script>", "[bold]", "a|b", "=1+1", "$x^$\x1b[2J"]
HOOKS = """
def simulate(model, data, rng):
    return {"data": {"y": rng.normal(NAMES.index(model) / 3)}}

def evidence(data, rng):
    if data["y"] > 2.6:
        raise ValueError("</table>\\n::error::<b>")
    return {name: 2 * (at == 1) - (data["y"] - at / 3) ** 2 / 2 for at, name in enumerate(NAMES)}

def quantities(model, data, draws):
    return {"pair": [[data["y"], NAMES.index(model)]]}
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


def test_terminal(hostile):
    terminal = Terminal()
    terminal.audits([hostile[1]])
    text = terminal.text()
    assert all(name in text for name in NAMES[:4]) and "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert "pair (2)" in text and "pair[1]" not in text
    assert "Reliability of" in text and "Rank ECDF" in text


def test_markdown(hostile):
    page = MarkdownIt("commonmark").enable("table").render(render_markdown([hostile[1]]))
    assert all(f">{html.escape(name)}</td>" in page for name in NAMES[1:4])
    assert "&lt;script&gt;" in page and not re.search("<(script|i|b|em)>", page)


def test_html_holds_everything_and_runs_nothing(hostile):
    page = render_html([hostile[1]])
    assert "&lt;script&gt;" in page and not re.search("<(script|i|b|link)[ >]", page)
    images = re.findall(r'src="([^"]*)"', page)
    assert len(images) > 10
    for image in images:
        assert ElementTree.fromstring(
            base64.b64decode(image.removeprefix("data:image/svg+xml;base64,"))
        ).tag.endswith("svg")
    assert (
        hostile[1].provenance.files["hooks.py"] in page and "simulation-based calibration" in page
    )


def test_junit(hostile):
    result = hostile[1]
    root = ElementTree.fromstring(render_junit([result, Refused("broken", "bad <input>")]))
    failed = sum(not check.passed for check in result.checks)
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == (
        str(len(result.checks) + 2),
        str(failed + 1),
        "1",
    )
    assert "bias: [bold]" in {case.get("name") for case in root.iter("testcase")}


def test_csv_starts_no_formula(hostile):
    project, _ = hostile
    rows = list(
        csv.reader(
            io.StringIO(
                render_csv(open_run(project.folder / "run").design, projects.stored(project))
            )
        )
    )
    assert len(rows) == 201 and "'=1+1" in {row[1] for row in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_an_annotation_is_one_line():
    (line,) = annotations(Refused("a", "100%\n::warning::x", "odd,name.stan", 3))
    assert line == "::error file=odd%2Cname.stan,line=3,title=bfcheck::100%25%0A::warning::x"


def test_figures_export_as_png(hostile):
    one = hostile[1].model_copy(
        update={
            "plots": hostile[1].plots.model_copy(update={"bias": [], "dap": [], "reliability": []})
        }
    )
    assert {picture.content[:4] for picture in audit_figures(one, "png")} == {b"\x89PNG"}


def test_a_number_that_rounds_to_zero_has_no_sign():
    assert (number(-0.0004, 3), number(-0.0006, 3)) == ("0.000", "-0.001")
