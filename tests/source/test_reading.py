import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfcheck.engines import get_engine
from bfcheck.errors import InputError
from bfcheck.source.loading import load_program
from bfcheck.source.parser import Unreadable, parse
from bfcheck.source.syntax import Tilde
from bfcheck.source.tokens import scan, spell, summands, tokenize
from tests.helpers import ROOT

STAN_PIECES = st.sampled_from(
    [*"{}()[]<>;,|~=+-*/#\"'\n ", "model", "data", "functions", "real", "array", "vector", "for",
     "if", "else", "target", "+=", "x", "1.5e3", "T", "//", "/*", "*/", "tuple", "in", "return"]
)  # fmt: skip


@given(st.text())
def test_scanning_loses_nothing(text):
    assert "".join(token.text for token in scan(text)) == text


@given(
    st.sampled_from(["", "model {", "functions {", "data {"]), st.lists(STAN_PIECES, max_size=30)
)
def test_any_text_is_parsed_or_refused_at_a_place_in_it(opening, pieces):
    text = opening + " ".join(pieces) + "}"
    try:
        syntax = parse(text)
    except Unreadable as refusal:
        assert 0 <= refusal.offset <= len(text)
    else:
        assert all(text[block.end - 1] == "}" for block in syntax.blocks.values())


@pytest.mark.parametrize("path", sorted(ROOT.glob("stan/*_h[01].stan")), ids=lambda path: path.stem)
@given(st.randoms(use_true_random=False))
def test_layout_and_comments_change_nothing(path, random):
    program = load_program(path)
    gaps = [" ", "\n", "\t", " /* y ~ f(x); } */ ", " // target += 1;\n"]
    text = "".join(token.text + random.choice(gaps) for token in tokenize(program.text))

    def outline(syntax):
        return [(type(each), getattr(each, "name", None)) for each in syntax.everything()]

    assert outline(parse(text)) == outline(program.syntax)


def test_a_sum_is_split_only_at_its_own_signs():
    terms = summands(tokenize("-a * -b + f(c - d) - x[i + 1]' + 1e-3"))
    assert [spell(term) for term in terms] == ["-a * -b", "f(c - d)", "x[i + 1]'", "1e-3"]
    assert len(summands(tokenize("a > 0 ? b + c : d"))) == 1


def test_included_lines_keep_their_own_file_and_number(project):
    project.write("parts/prior.stan", "// a comment\nmu ~ std_normal();\n#include inner.stan\n")
    project.write("parts/inner.stan", "//\n\nmu ~ cauchy(0, 1);")
    program = project.program(
        'parameters { real mu; }\nmodel {\n  #include "parts/prior.stan"\n  mu ~ logistic(0, 1);\n}'
    )
    places = [
        program.place_at(each.start)
        for each in program.syntax.everything()
        if isinstance(each, Tilde)
    ]
    assert [(file.rpartition("/")[2], line) for file, line in places] == [
        ("prior.stan", 2), ("inner.stan", 3), ("model.stan", 4),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("model {\n#include model.stan\n}", "includes itself", 2),
        ("model {\n\n#include gone.stan\n}", "does not exist", 3),
        ("// nothing yet", "no Stan program", None),
        ("model {\n/* open\n}", "never closed", 2),
        ("model {\n" + "{" * 200 + "}" * 200 + "}", "nested more than", 2),
        ("model {\n x y z;\n}", "starts with `x`", 2),
    ],
)
def test_refusals_name_the_construct_and_line(project, text, words, line):
    with pytest.raises(InputError, match=words) as refusal:
        _ = project.program(text).syntax
    assert refusal.value.line == line


def test_old_array_syntax_is_upgraded_in_memory(project):
    text = """
        functions { real total(real[] x, int[,] k) { return sum(x) + k[1, 1]; } }
        data {
          int N;  # an old comment, with ünïcode
          real<lower=0> y[N];
          int k[N,
                2];
        }
        parameters { vector[2] b[N]; }
        model { real w[N] = y; for (n in 1:N) b[n] ~ normal(total(w, k), 1); }
    """
    program = project.program(text)
    model = get_engine("embedded").bind(program, {"N": 2, "y": [1, 2], "k": [[4, 0], [0, 0]]}, 1)
    assert model.log_density_at({"b": [[7, 7], [7, 9]]}, jacobian=True) == pytest.approx(-2)
    assert "upgraded in memory" in program.notes[0]
    assert "y[N]" in (project.folder / "model.stan").read_text()
    assert program.place_at(program.syntax.declared("parameters")["b"].start).line == 8


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    original = ROOT / "stan" / "turtles_h1.stan"
    (tmp_path / "saved.stan").write_bytes(
        b"\xef\xbb\xbf" + original.read_bytes().replace(b"\n", b"\r\n")
    )
    assert load_program(tmp_path / "saved.stan").text == load_program(original).text
