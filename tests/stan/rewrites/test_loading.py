from pathlib import Path

import pytest

from bfcheck.base.errors import InputError
from bfcheck.stan.rewrites.loading import load_program
from tests.helpers import ROOT


def test_included_lines_keep_their_own_file_and_number(project):
    project.write("parts/prior.stan", "// a comment\nmu ~ std_normal();\n#include inner.stan\n")
    project.write("parts/inner.stan", "//\n\nmu ~ cauchy(0, 1);")
    program = project.program(
        'parameters { real mu; }\nmodel {\n  #include "parts/prior.stan"\n  mu ~ logistic(0, 1);\n}'
    )
    places = [program.place_at(each.start) for each in program.syntax.tildes()]
    assert [(Path(file).name, line) for file, line in places] == [
        ("prior.stan", 2), ("inner.stan", 3), ("model.stan", 4),
    ]  # fmt: skip


def test_an_old_comment_that_begins_like_an_include_is_a_comment(project):
    program = project.program("model {\n#includes the likelihood\n}")
    assert program.syntax.statements("model") == []


@pytest.mark.parametrize(
    "written", ["/parts/prior.stan", '"/parts/prior.stan"', "{}/parts/prior.stan"]
)
def test_an_include_with_a_leading_slash_is_relative_unless_that_file_exists(project, written):
    project.write("parts/prior.stan", "#include /parts/inner.stan\n")
    project.write("parts/inner.stan", "target += 7;")
    program = project.program(f"model {{\n#include {written.format(project.folder)}\n}}")
    assert "target += 7;" in program.text


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("model {\n#include model.stan\n}", "includes itself", 2),
        ("model {\n\n#include gone.stan\n}", "does not exist", 3),
        ("// nothing yet", "no Stan program", None),
        ("model {\n/* open\n}", "never closed", 2),
        ("model {\n" + "{" * 200 + "}" * 200 + "}", "nested more than", 2),
        ("model {\ntarget += " + "f(" * 101 + ")" * 101 + ";}", "nested more than 100", 2),
        ("model {\ntarget += " + "1 ? " * 2000 + "1" + " : 1" * 2000 + ";}", "nested more than", 2),
        ("data {\n" + "tuple(" * 2000 + "}", "nested more than", 2),
        ("model {\n x y z;\n}", "starts with `x`", 2),
    ],
)
def test_refusals_name_the_construct_and_line(project, text, words, line):
    with pytest.raises(InputError, match=words) as refusal:
        _ = project.program(text).syntax
    assert refusal.value.line == line


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    original = ROOT / "stan" / "turtles_h1.stan"
    (tmp_path / "saved.stan").write_bytes(
        b"\xef\xbb\xbf" + original.read_bytes().replace(b"\n", b"\r\n")
    )
    assert load_program(tmp_path / "saved.stan").text == load_program(original).text
