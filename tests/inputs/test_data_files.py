"""CSV tables and R dumps as data."""

import json
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfcheck.base.errors import InputError
from bfcheck.inputs.data.r_dump import parse_dump
from bfcheck.inputs.sheets.csv_file import parse_csv
from bfcheck.inputs.sheets.finding import Wanted
from tests.helpers import strict_json
from tests.inputs.reading import program, read_file, read_text

GROUPS = """
data {{ int N; int J; vector[N] x; array[N] int<lower=1, upper=J> subj; vector[N] y; }}
parameters {{ vector[J] u; {} }}
model {{ u ~ normal(0, 1); {} y ~ normal(u[subj]{}, 1); }}
"""
NULL, EFFECT = GROUPS.format("", "", ""), GROUPS.format("real b;", "b ~ normal(0, 1);", " + b * x")
VALUES = {"N": 4, "J": 2, "x": [0.5, -1.5, 2, 0], "subj": [2, 1, 1, 2], "y": [1.25, 0.5, -3, 1]}
TABLE = "subj,x,y\nbo,0.5,1.25\nAl,-1.5,0.5\nAl,2,-3\nbo,0,1\n"
DUMP = (
    "N <- 4L\nJ <- 2\nx <-\nc(0.5, -1.5,\n2, 0)\n`subj` <- c(2L, 1L, 1L, 2L)\ny = c(1.25,.5,-3,1e0)"
)


def read(project, text, source=EFFECT, **options):
    return read_text(project, text, source, **options)


def test_json_a_dump_and_a_table_give_one_bayes_factor(project):
    project.write("h0.stan", NULL)
    project.write("h1.stan", EFFECT)
    found = []
    for name, text in {"d.json": json.dumps(VALUES), "d.R": DUMP, "d.csv": TABLE}.items():
        project.write(name, text)
        done = project.command("bf", "h0.stan", "h1.stan", "--data", name, "-f", "json")
        found.append(strict_json(done.stdout))
    assert found[0]["log_bf"] == found[1]["log_bf"] == found[2]["log_bf"]
    assert any("`subj` was coded as Al = 1, bo = 2" in note for note in found[2]["notes"])


def test_an_audit_file_names_a_table_and_observed_data_replace_its_sizes(project):
    project.write("h0.stan", NULL)
    project.write("h1.stan", EFFECT)
    project.write("design.csv", "subj,x\na,1\nb,2\nc,3\n")
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, data="design.csv")
    audit = project.load(observed=project.write("d.csv", TABLE))
    assert [audit.models[0].data[name] for name in "NJ"] == [3, 3]
    assert [audit.observed[name] for name in "NJ"] == [4, 2]


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t").encode("utf-16"),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "Study 2, x and y\n\n" + TABLE.replace("\nAl,2", "\n,,\nAl,2") + ",,\n",
        TABLE.replace("subj,x,y", " Subj , X , Y "),
        '"","subj","x","y"\n"1","bo",0.5,1.25\n"2","Al",-1.5,0.5\n"3","Al",2,-3\n"4","bo",0,1\n',
        TABLE.replace("bo", "330").replace("Al", "308"),
        TABLE.replace("bo", "1").replace("Al", "0"),
        TABLE.replace("bo", "TRUE").replace("Al", "FALSE"),
        TABLE.replace("bo", "Zoë").replace("Al", "José").encode("cp1252"),
        TABLE.replace("bo", "9007199254740993").replace("Al", "9007199254740992"),
        TABLE.replace("bo", "1.10").replace("Al", "1.1"),
        TABLE.replace("bo", "12e4").replace("Al", "120e3"),
        TABLE.replace("bo", "7b").replace("Al", "7"),
        TABLE.replace("bo", "1000000").replace("Al", "1"),
        TABLE.replace("bo,0,1", "# checked, twice\nbo,0,1"),
        TABLE.replace("\n", ",\n").replace("y,", "y"),
        # Nothing in a column that no program declares has any effect.
        "note,subj,x,y,note,n\nNA,bo,0.5,1.25,mean,-999\n# # #,Al,-1.5,0.5,,\n"
        '"1,5",Al,2,-3,"a\nb",\n,bo,0,1,about average,\n',
        "[id]," + TABLE.replace("\n", "\n7,")[:-2],
        TABLE.replace("y\n", "y,page\n").replace("-3\n", '-3,"<p>Press\nf, j, k, or 5</p>"\n'),
        pytest.param(
            TABLE.replace("y\n", "y,log\n").replace("-3\n", f"-3,{'a' * 200_000}\n"), id="long cell"
        ),
    ],
)
def test_a_table_as_people_save_it(project, text):
    assert read(project, text)[0] == VALUES


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("2,-3", "2,", 4, "row 3 has no value in the column `y`"),
        ("Al,2", "NA,2", 4, "row 3 has no value in the column `subj`, only `NA`"),
        ("2,-3", "2,NaN", 4, "no value in the column `y`"),
        ("2,-3", "2", 4, "no value in the column `y`"),
        ("2,-3", "2,3x", 4, "mixes numbers and text: row 3 has `3x`"),
        ("Al,2", "Ａl.,2", 4, "both `Al` and `Ａl.`"),
        ("Al,2", "al,2", 4, "both `Al` and `al`"),
        ("Al,2", "A\u2060l,2", 4, "both `Al` and"),
        ("Al,2", "<b>Al</b>&nbsp;,2", 4, "both `Al` and"),
        ("Al,2", "**Al**,2", 4, "both `Al` and"),
        ("Al,2", "Al\0,2", 4, "control code"),
        ("Al,2", "Al\tlate,2", 4, "a tab"),
        ("bo,0,1\n", "bo,0,1\nTotal,1,-0.25\n", 6, "may be a total"),
        ("bo,0,1\n", "bo,0,1\nTotal,,-0.25\n", 6, "seems to hold totals"),
        ("y\nbo", "y\n,cm,ms\nbo", 2, "seems to hold units"),
        ("0.5,1.25", "0.5,inf", None, "gave these data no density"),
        ("bo,0,1", "# 7,0,1", 5, "comment or an observation"),
        ("subj,x,y", "subj,y,y", 1, "2 columns named `y`"),
        ("1.25", "1,25", 2, "has 4 cells"),
        ("subj,x,y", "x,subj,y", None, "which number each stands for"),
        ("Al,2", "1.23457E+18,2", 4, "may have lost its last digits"),
        ("1.25\nAl,-1.5,0.5", '1.25\n"Al,-1.5,0.5', 3, "a quote opens here"),
    ],
)
def test_what_could_be_misread_is_refused_at_its_line(project, old, new, line, words):
    with pytest.raises(InputError, match=words) as refusal:
        read(project, TABLE.replace(old, new))
    assert refusal.value.line == line


@pytest.mark.parametrize(("rows", "is_named"), [(4, True), (1, False)])
def test_a_label_in_one_row_is_named_if_the_others_have_many(project, rows, is_named):
    labels = [f"s{at:02}" for at in range(30)] * rows + ["s1S"]
    values, notes = read(project, "subj,x,y\n" + "".join(f"{each},0,1\n" for each in labels))
    assert values["J"] == 31
    assert ("spelling of `s1S` in `subj`" in notes) == is_named


@pytest.mark.parametrize("text", ["y\n1\n\n2\n", 'y\n1\n""\n'])
def test_an_empty_line_of_one_column_is_a_missing_value(project, text):
    with pytest.raises(InputError, match="row 2 has no value in the column `y`"):
        read(project, text, NORMAL)


NORMAL = program("vector[N] y;", "y ~ normal(mu, 1);")


@pytest.mark.parametrize(
    "text", ["x\ty\n0,5\t1.250\n1\t2\n", "y\n1.250\n980\n", "version;y\n2.1;1.250\n2.1;1.871\n"]
)
def test_a_point_that_may_group_thousands_is_asked_about(project, text):
    with pytest.raises(InputError, match="decimals or thousands"):
        read(project, text, NORMAL)
    assert read(project, text, NORMAL, real={"y": "1.250"})[0]["y"][0] == 1.25


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('keys,y\n"1,2",1.250\n"3,4",2.125\n', [1.25, 2.125]),
        ('"y"\n0,5\n-1,25\n2\n', [0.5, -1.25, 2]),
        ('"y"\n"1",7\n"2",3\n"3",5\n"4",5\n', [7, 3, 5, 5]),
        ("y\n45%\n0\n", [0.45, 0]),
    ],
)
def test_commas_and_percent_signs_with_one_meaning(project, text, values):
    assert read(project, text, NORMAL)[0]["y"] == values


@pytest.mark.parametrize(
    ("text", "words"),
    [("y\n45%\n50\n", "percent sign"), ('note,y\n"late,1.5\n"early,2.5\n', "a quote opens here")],
)
def test_marks_that_leave_a_column_unclear(project, text, words):
    with pytest.raises(InputError, match=words):
        read(project, text, NORMAL)


PAIRS = program(
    "int J; array[N] int won; array[N] int lost;",
    "for (n in 1:N) { int w = won[n]; 1 ~ bernoulli_logit(a[w] - a[lost[n]]); }",
    "vector[J] a;",
)
RATING = program(
    "int K; array[N] int<lower=1, upper=K> y;",
    "y ~ ordered_logistic(rep_vector(0, N), c);",
    "ordered[K - 1] c;",
)
WALK = program(
    "int T; array[N] int t; vector[N] y;",
    "m[2:T] ~ normal(m[1:(T - 1)], 1); y ~ normal(m[t], 1);",
    "vector[T] m;",
)
BINARY = program("array[N] int y;", "y ~ bernoulli_logit(mu);")
TRIALS = program("int n; array[N] int<lower=0, upper=n> k;", "k ~ binomial_logit(n, mu);")
MATRIX = program("int K; matrix[N, K] X; vector[N] y;", "y ~ normal(X * b, 1);", "vector[K] b;")
BY_GROUP = program("int J; array[N] int g; vector[J] u; vector[N] y;", "y ~ normal(mu * u[g], 1);")

TREND = program(
    "int T; array[N] int t; vector[N] y;",
    "vector[T] m; for (i in 1:T) m[i] = mu * i; y ~ normal(m[t], 1);",
)
TESTED = program(
    "array[N] int g; vector[N] y;", "for (n in 1:N) y[n] ~ normal(g[n] == 0 ? 0 : mu, 1);"
)
STEPS = program("array[N] int<lower=1> g; vector[N] y;", "y ~ normal(([-mu, 0, mu]')[g], 1);")
THIRD = program(
    "int J; array[N] int<lower=1, upper=J> g; vector[N] y;",
    "vector[J] m = rep_vector(0, J); m[3] = mu; y ~ normal(m[g], 1);",
)
FIRST = program(
    "array[N] int<lower=1> g; vector[N] y;", "for (n in 1:N) y[n] ~ normal(g[n] == 1 ? mu : 0, 1);"
)
MATCHED = program(
    "array[N] int<lower=1> shown; array[N] int<lower=1> said;",
    "for (n in 1:N) target += mu * (shown[n] == said[n]);",
)
CENTRED = program(
    "int J; array[N] int g; vector[N] y;", "y ~ normal(u[g] - mean(u), 1);", "vector[J] u;"
)
SHARES = program("int K; array[N] int k;", "target += log(p[k]);", "simplex[K] p;")


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        (PAIRS, "won,lost\nb,c\na,b\n", {"J": 3, "won": [2, 1], "lost": [3, 2]}),
        (RATING, "y,K\n1,5\n4,\n", {"K": 5, "y": [1, 4]}),
        (WALK, "t,y\n1,0\n5,0\n", {"T": 5, "t": [1, 5], "y": [0, 0]}),
        (BINARY, "y\nyes\nno\n", {"y": [1, 0]}),
        (BINARY, "y;N\nWAHR;12\nFALSCH;15\n", {"y": [1, 0]}),
        (BINARY, "y\nyes\nyes\n", {"y": [1, 1]}),
        (BINARY, "y\ncorrect\nincorrect\n", {"y": [1, 0]}),
        (BINARY.replace(" y", " hit").replace("{ y", "{ hit"), "hit\nhit\nmiss\n", {"hit": [1, 0]}),
        (TREND, "t,y\n1,0\n12,0\n", {"T": 12, "t": [1, 12], "y": [0, 0]}),
        (TRIALS, "k\n3\n7\n", {"k": [3, 7]}),
        (SHARES, "k,K\n2,3\n3,\n", {"K": 3, "k": [2, 3]}),
        (CENTRED, "g,y,J\n1,0,2\n7,0,\n", {"J": 2, "g": [1, 2], "y": [0, 0]}),
        (CENTRED, "g,y\n101,0\n107,0\n", {"J": 2, "g": [1, 2], "y": [0, 0]}),
        (
            PAIRS.replace("[J]", "[3]").replace("int J;", ""),
            "won,lost\nb,c\na,b\n",
            {"won": [2, 1], "lost": [3, 2]},
        ),
        (MATCHED, "shown,said\nblue,red\nred,red\n", {"shown": [1, 2], "said": [2, 2]}),
        (BINARY, "y\nleft\nright\n", {"y": [0, 1]}),
        (CENTRED, "g,y\n1,0\n0,0\n", {"J": 2, "g": [2, 1], "y": [0, 0]}),
        (MATCHED, "shown,said\na,b\nb,a\n", {"shown": [1, 2], "said": [2, 1]}),
        (TRIALS + " generated quantities { vector[n] p; }", "k\n3\n7\n", {"k": [3, 7]}),
        (MATRIX, "y,X.2,X.1\n0,2,1\n0,4,3\n", {"K": 2, "X": [[1, 2], [3, 4]], "y": [0, 0]}),
    ],
)
def test_sizes_and_codes_follow_from_how_a_program_uses_a_column(project, source, text, expected):
    assert read(project, text, source)[0] == expected | {"N": 2}


@pytest.mark.parametrize(
    ("source", "text", "words"),
    [
        (RATING, "y\n1\n4\n", "--set K=4"),
        (RATING, "y\nlow\nhigh\nmedium\nlow\n", "--levels y=high,low,medium"),
        (TESTED, "g,y\ncontrol,0\ndrug,0\n", "--levels g=control:0,drug:1"),
        (STEPS, "g,y\nlow,0\nmid,1\nhigh,3\n", "--levels g="),
        (THIRD, "g,y\nlow,0\nmid,1\nhigh,3\n", "--levels g="),
        (FIRST, "g,y\nlow,1\nmid,1\nhigh,3\n", "--levels g="),
        (FIRST, "g,y\nyes,0\nno,1\n", "--levels g="),
        (FIRST, "g,y\ndrug,0\ndrug,0\n", "--levels g="),
        (THIRD, "g,y\n2,0\n3,1\n4,3\n", "(?s)`J` with `--set`.*--levels g=2,3,4"),
        (CENTRED, "g,y\n1,0\n7,0\n", "whether `J` counts the groups that no row has"),
        (SHARES, "k\n2\n3\n", "--set K=3"),
        (TREND, "t,y\n4,0\n12,0\n", "`T` with `--set`"),
        (BY_GROUP.replace("mu * u[g]", "(mu * u)[g]"), "g,u,y\n1,5,0\n1,5,0\n", "each of the `J`"),
        (EFFECT, "subj,x,y\n1,0,0\n-99,0,0\n", "code for a missing value"),
        (WALK, "t,y\n2001,0\n2002,1\n2004,3\n", "--levels t=2001,2002,2004"),
        (BY_GROUP, "g,u,y\n1,5,0\n1,5,0\n2,6,0\n", "one value for each of the `J` groups"),
        (MATRIX, "X,y\n1,0\n2,0\n", r"name its columns `X\.1`"),
        (MATRIX, "X1,X3,y\n1,1,0\n2,1,0\n", "without gaps"),
        (TRIALS, "k,n\n3,9\n7,10\n", "declared as one number"),
        (BINARY, "y\n0.5\n", "declared `int`, and row 1 has 0.5"),
        (BINARY, "a,b\n1,2\n", "no row names a column"),
    ],
)
def test_what_a_table_cannot_say_is_refused(project, source, text, words):
    with pytest.raises(InputError, match=words):
        read(project, text, source)


def test_a_note_names_groups_without_rows(project):
    assert read(project, "t,y\n1,0\n4,0\n", WALK)[1].endswith("Of those, 2 occur in no row.")


def test_a_missing_matrix_says_what_to_do(project):
    project.write("h0.stan", MATRIX)
    project.write("h1.stan", MATRIX.replace(", 1)", ", 2)"))
    project.write("d.csv", "age,dose,y\n1,2,3\n")
    done = project.command("bf", "h0.stan", "h1.stan", "--data", "d.csv")
    assert done.returncode == 2 and "`X.1`" in done.stderr and "write_json" in done.stderr


def test_a_known_number_of_categories_is_kept(project):
    assert "K" not in read(project, "y\n1\n4\n", RATING, known={"K": 5})[0]


@pytest.mark.slow
@pytest.mark.rscript
@pytest.mark.parametrize("control", ['"all"', '"exact"', '"showAttributes"'])
def test_what_r_dumps(project, control):
    script = f"""
    N <- 2L; X <- matrix(1:6 / 7, 2, dimnames = list(NULL, c("a", "b(", "c"))); none <- integer(0)
    cube <- array(1:8, c(2, 2, 2)); f <- factor(c("z", "a")); v <- c(p = -Inf, q = 1e-300)
    dump(c("N", "X", "none", "cube", "f", "v"), "data.R", control = {control})
    """
    subprocess.run(["Rscript", project.write("make.R", script)], cwd=project.folder, check=True)
    source = program("array[2] int f;", "mu ~ normal(a[f], 1);", "real mu; vector[2] a;")
    data, notes = read_file(project, project.folder / "data.R", source)
    assert data["X"] == pytest.approx(np.array([[1, 3, 5], [2, 4, 6]]) / 7, rel=1e-14)
    assert data["cube"][1][0][1] == 6 and data["none"] == [] and data["N"] == 2
    assert data["v"] == [-np.inf, 1e-300] and data["f"] == [2, 1]
    assert notes == "From data.R: `f` was coded as a = 1, z = 2."


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("N <- 2\nX <- structure(c(1, 2, NA, 4), .Dim = c(2, 2))", r"2: `X\[1, 2\]` is missing"),
        ("y <- 1\ny <- 2", "given twice"),
        ("y <- rnorm(10)", "found `rnorm\\(`"),
        ("y <- c(1, 2) * 3", r"found `\*`"),
        ("y <- 1 -2", "found `-2`"),
        ("y <- c(1, 2", "the end of the file"),
        ("y <- 1:999999999999", "past the limit"),
        ("y <- " + "c(" * 5000, "levels of nesting"),
        ("y <- structure(1:3, dim = c(2, 2))", "cannot have the dimensions"),
    ],
    ids=lambda value: value[:30],
)
def test_a_dump_holds_only_values(project, text, words):
    with pytest.raises(InputError, match=words):
        parse_dump(text, "data.R", ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y <- list(c(1, 2), c(3, 4), 5:6)", [[1, 2], [3, 4], [5, 6]]),
        ("y <- list(1, 2)", [1, 2]),
        ("y <- list(structure(1:4, dim = c(2, 2)))", [[[1, 3], [2, 4]]]),
        ("d <- list(y = list(c(1, 2), c(3, 4)), other = list(a = 1))", [[1, 2], [3, 4]]),
    ],
)
def test_a_list_with_no_names_is_an_array_under_its_own_name(text, expected):
    assert np.asarray(parse_dump(text, "data.R", ["y"])[0]["y"]).tolist() == expected


PIECES = 'y|<-|=|c(|structure(|list(|)|,|1|-2.5|0x|0x1p9999|:|NA|dim|levels|"a"|\n|Inf|NULL'


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=14))
def test_any_dump_is_read_or_refused(pieces):
    try:
        data = parse_dump("y <- " + " ".join(pieces), "data.R", ())[0]
    except InputError as refusal:
        assert refusal.line
    else:
        assert isinstance(data, dict)


def test_a_short_row_between_spaces_is_refused_in_data_and_padded_in_results(project):
    with pytest.raises(InputError, match="has 2 cells and the header 3"):
        read(project, "subj x y\na 1 2\nb 3\n")
    sheet = parse_csv("true_model log_bf\nH0 1\nH1\n", "results.txt", Wanted(len))
    assert sheet.rows == [["H0", "1"], ["H1", ""]]
