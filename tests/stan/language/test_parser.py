import cProfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfcheck.stan.engines import get_engine
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expression_parser import StanSyntaxError
from bfcheck.stan.language.expressions import Name, fold, structure, summands, unparse
from bfcheck.stan.language.parser import parse
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Assignment, flatten
from bfcheck.stan.language.tokens import scan, tokenize
from bfcheck.stan.rewrites.centring import non_centred
from bfcheck.stan.rewrites.constants import with_all_constants
from bfcheck.stan.rewrites.leaves import leaves_of
from bfcheck.stan.rewrites.loading import load_program
from tests.helpers import ROOT

STAN_PIECES = st.sampled_from(
    [*"{}()[]<>;,|~=+-*/#\"'\n ", "model", "data", "functions", "real", "array", "vector", "for",
     "if", "else", "target", "+=", "x", "1.5e3", "T", "//", "/*", "*/", "tuple", "in", "return",
     "?", ":", ".1", "<-", "^", "while"]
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
    except StanSyntaxError as refusal:
        assert 0 <= refusal.args[1] <= len(text)
    else:
        assert all(text[block.end - 1] == "}" for block in syntax.blocks.values())


@pytest.mark.parametrize("path", sorted(ROOT.glob("stan/*_h[01].stan")), ids=lambda path: path.stem)
@given(st.randoms(use_true_random=False))
def test_layout_and_comments_change_nothing(path, random):
    program = load_program(path)
    gaps = [" ", "\n", "\t", " /* y ~ f(x); } */ ", " // target += 1;\n"]
    text = "".join(token.text + random.choice(gaps) for token in tokenize(program.text))

    def outline(syntax):
        return [(type(each), getattr(each, "label", None)) for each in syntax.nodes()]

    assert outline(parse(text)) == outline(program.syntax)


def expression(text):
    return parse(f"model {{ target += {text}; }}").statements("model")[0].expressions[0]


def in_prefix_form(node, operands):
    return f"({node.label} {' '.join(operands)})" if operands else node.label


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a - b - c * d", "(- (- a b) (* c d))"),
        ("-a ^ b ^ c", "(- (^ a (^ b c)))"),
        ("a ^ -b * c", "(* (^ a (- b)) c)"),
        ("a * b %/% c .* d", "(.* (* a (%/% b c)) d)"),
        ("-a \\ b'", "(\\ (- a) (' b))"),
        ("!a || b && c == d < e", "(|| (! a) (&& b (== c (< d e))))"),
        ("a ? b ? 1 : 2 : c ? 3 : 4", "(? a (? b 1 2) (? c 3 4))"),
        ("x[a ? 1 : 2 : 3, :, 2:, :3, ]", "([ x (a:b (? a 1 2) 3) : (a: 2) (:b 3) :)"),
        ("t.1.2[1] + .5", "(+ ([ (2 (1 t)) 1) .5)"),
        ("f(a | b, g()) + h(a | )", "(+ (f a b g) (h a))"),
        ("({1, 2}, [3], (4), (5,))", "(( ({ 1 2) ([ 3) 4 (( 5))"),
        ("a<-1", "(< a (- 1))"),
    ],
)
def test_operators_bind_as_in_stan(text, tree):
    assert fold(expression(text), in_prefix_form) == tree
    assert unparse(expression(text)) == text


@pytest.mark.parametrize(
    "text", ["7 - 2 - 3 * 4", "2 * 7 %/% 2", "-7 / 2 + 7 / 2.0", "-7 % 4 * 3", "-(1 - 3) * -2"]
)
def test_arithmetic_gives_what_stan_gives(project, text):
    program = project.program(f"parameters {{ real x; }} model {{ target += {text}; }}")
    model = get_engine("embedded").bind(program, {}, 1)
    assert evaluate(expression(text), {}) == model.log_density_at({"x": 0}, jacobian=False)


def test_a_sum_is_split_only_at_its_own_signs():
    terms = summands(expression("-a * -b + f(c - d) - x[i + 1]' + (1e-3 - e)"))
    assert [(unparse(term), is_subtracted) for term, is_subtracted in terms] == [
        ("-a * -b", False), ("f(c - d)", False), ("x[i + 1]'", True), ("(1e-3 - e)", False),
    ]  # fmt: skip
    assert len(summands(expression("a > 0 ? b + c : d"))) == 1


def test_spacing_and_parentheses_leave_the_structure_alone():
    assert structure(expression("(a)+(b*2)")) == structure(expression("a + b * 2"))
    assert structure(expression("(a + b) * 2")) != structure(expression("a + b * 2"))


def test_each_name_is_resolved_in_its_own_scope():
    syntax = parse("""
        functions { real f(real y) { return y; } }
        data { vector[2] y; }
        model { { int n = 1; print(n); } for (n in y) print(n); real z; print(y, z); }
        generated quantities { real z; print(z, f); }
    """)
    names = [each for each in syntax.nodes() if isinstance(each, Name)]
    assert [(each.label, each.variable and each.variable.origin) for each in names] == [
        ("y", "argument"), ("n", "local"), ("y", "data"), ("n", "loop"), ("y", "data"),
        ("z", "local"), ("z", "generated quantities"), ("f", None),
    ]  # fmt: skip


def test_a_statement_knows_its_operator_and_the_branch_that_it_is_in():
    syntax = parse("model { while (w) if (a) x = 1; else if (b) x .*= 2; else { x -= 3; } }")
    assert [
        (each.operator, [f"{guard.kind} {unparse(guard.expression)}" for guard in each.guards])
        for each in flatten(syntax.statements("model"))
        if isinstance(each, Assignment)
    ] == [
        ("=", ["if a", "while w"]),
        (".*=", ["if b", "else a", "while w"]),
        ("-=", ["else b", "else a", "while w"]),
    ]


@pytest.mark.parametrize(
    ("text", "variate"),
    [
        ("{a, b} ~ f();", "{a, b}"),
        ("{{a}, {b}}[1] ~ f();", "{{a}, {b}}[1]"),
        ("{ {a, b} ~ f(); }", "{a, b}"),
        ("{ } [a, b] ~ f();", "[a, b]"),
        ("{ if (a) { } } [a] ~ f();", "[a]"),
        ('profile("p") { x<-1 ~ f(); }', "x<-1"),
    ],
)
def test_an_array_is_told_from_a_block(text, variate):
    assert [unparse(each.variate) for each in parse(f"model {{ {text} }}").tildes()] == [variate]


@pytest.mark.parametrize(
    "model",
    [
        "target += " + " + ".join(["square(x)"] * 2000) + ";",
        "x ~ normal(" + " - ".join(["1"] * 2000) + ", 1);",
        "target += " + "x > 0 ? 1 : " * 1200 + "-" * 1200 + "x" + " ^ 1" * 1200 + ";",
        "real m; " + " else ".join(f"if (K == {k}) m = {k};" for k in range(1200)) + " x ~ f(m);",
        "{" * 99 + "target += " + "-(1 + x * " * 100 + "x" + ")" * 100 + ";" + "}" * 99,
    ],
    ids=["sum", "argument", "operators", "else_if", "nesting"],
)
def test_long_chains_do_not_recurse(project, model):
    program = project.program(f"data {{ int K; }} parameters {{ real x; }} model {{ {model} }}")
    rewritten = with_all_constants(non_centred(leaves_of(Factorisation(program))[0]))
    assert "x" in Factorisation(rewritten).factors[-1].inputs


def test_parsing_takes_a_linear_number_of_steps():
    def calls(count):
        branches = " else ".join(["if (a) { {a, a} ~ f(a + a); }"] * count)
        with cProfile.Profile() as profile:
            parse(f"model {{ {branches} target += {'a + ' * count} 1; }}")
        return sum(each.callcount for each in profile.getstats())

    assert calls(1000) < 11 * calls(100)
