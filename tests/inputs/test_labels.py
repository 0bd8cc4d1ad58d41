"""The order and number of a column's labels: asked for if they could matter, and only then."""

import pytest

from bfcheck.base.errors import InputError
from bfcheck.records.options import Answers
from tests.inputs.reading import program, read_text

GROUPS = "int J; array[N] int<lower=1, upper=J> g; vector[N] y;"
TWO = "array[N] int<lower=1, upper=2> g; vector[N] y;"
EACH = "for (n in 1:N) y[n] ~ normal({}, 1);"
THREE_LABELS = "g,y\nlow,0.3\nhigh,1.1\nmid,-0.4\nlow,0.9\n"
TWO_LABELS = THREE_LABELS.replace("mid", "high")
PARTIAL_SUM = """functions {
  real part_lpmf(array[] int g, int from, int to, vector y, vector u) {
    return normal_lpdf(y[from:to] | u[g], 1);
  }
}"""


def by_group(model, parameters="vector[J] u;", before=""):
    return program(GROUPS, model, parameters, before)


EXCHANGEABLE = {
    "centred": by_group(
        "u ~ normal(m, s); y ~ normal(u[g], 1);", "real m; real<lower=0> s; vector[J] u;"
    ),
    "correlated slopes": by_group(
        "matrix[J, 3] u = (diag_pre_multiply(s, L) * z)'; to_vector(z) ~ std_normal();"
        "y ~ normal(u[g, 1] + 2 * u[g, 2], exp(u[g, 3]));",
        "vector<lower=0>[3] s; cholesky_factor_corr[3] L; matrix[3, J] z;",
    ),
    "sum to zero": by_group("u ~ std_normal(); y ~ normal(u[g], 1);", "sum_to_zero_vector[J] u;"),
    "compared with a counter": by_group(
        "for (j in 1:J) for (n in 1:N) if (g[n] == j) y[n] ~ normal(u[j], 1);"
    ),
    "sliced": by_group("target += reduce_sum(part_lpmf, g, 1, y, u);", before=PARTIAL_SUM),
    "a contrast that is only reported": by_group("y ~ normal(u[g], 1);")
    + " generated quantities { real d = u[2] - u[1]; }",
    "bounds that the data set": by_group(
        "y ~ lognormal(u[g], 1);".replace("y ~", "exp(y) - t ~"), "vector[J] u; real<lower=0> t;"
    ),
    "centred on their mean": by_group("u ~ std_normal(); y ~ normal(u[g] - mean(u), 1);"),
    "a density only where all are small": by_group(
        "y + 0.41 - t[g] ~ lognormal(0, 1);", "vector<lower=0>[J] t;"
    ),
    "a lower bound of 0": program(
        "int J; array[N] int<lower=0> g; vector[N] y;", "y ~ normal(u[g], 1);", "vector[J] u;"
    ),
}
UNEXCHANGEABLE = {
    "a reference level": by_group(
        "vector[J] u = append_row(0, b); y ~ normal(u[g], 1);", "vector[J - 1] b;"
    ),
    "a last level that makes up the sum": by_group(
        "vector[J] u = append_row(b, -sum(b)); b ~ std_normal(); y ~ normal(u[g], 1);",
        "vector[J - 1] b;",
    ),
    "priors that differ": by_group("u ~ normal([0, 0, 1], 1); y ~ normal(u[g], 1);"),
    "a prior on one difference": by_group("u[2] - u[1] ~ std_normal(); y ~ normal(u[g], 1);"),
    "bounds that differ": by_group("y ~ normal(u[g], 1);", "vector<lower=[-5, -5, -9]'>[J] u;"),
    "an order by rejection": by_group('if (u[1] > u[3]) reject("no"); y ~ normal(u[g], 1);'),
    "a reversal": by_group("u ~ normal(0.5 * reverse(u), 1); y ~ normal(u[g], 1);"),
    "inside a function": by_group(
        EACH.format("u[g[n]] + step_of(g[n])"),
        before="functions { real step_of(int k) { return k > 2; } }",
    ),
    "a density that is nowhere found": by_group("u ~ uniform(50, 51); y ~ normal(u[g], 1);"),
}


@pytest.mark.parametrize("name", EXCHANGEABLE)
def test_exchangeable_groups_need_no_order(project, name):
    data, _ = read_text(project, THREE_LABELS, EXCHANGEABLE[name])
    assert (data["J"], data["g"]) == (3, [2, 1, 3, 2])


@pytest.mark.parametrize("name", UNEXCHANGEABLE)
def test_any_other_order_is_asked_for_and_then_taken(project, name):
    with pytest.raises(InputError, match="--levels g=high,low,mid"):
        read_text(project, THREE_LABELS, UNEXCHANGEABLE[name])
    levels = {"g": ["low", "mid", "high"]}
    assert read_text(project, THREE_LABELS, UNEXCHANGEABLE[name], levels=levels)[0]["g"] == [
        1,
        3,
        2,
        1,
    ]


@pytest.mark.parametrize(
    ("declared", "prior", "contrast", "matters"),
    [
        ("real d;", "normal(0, 1)", "g[n] - 1.5", False),
        ("real<lower=-1, upper=1> d;", "normal(0, 1)", "g[n] - 1.5", False),
        ("real<lower=-2, upper=3> d;", "normal(0, 1)", "g[n] - 1.5", True),
        ("real<lower=0> d;", "normal(0, 1)", "g[n] - 1.5", True),
        ("real d;", "normal(0.1, 1)", "g[n] - 1.5", True),
        ("real d;", "normal(0, 1)", "g[n] - 1", True),
    ],
)
def test_two_groups_may_be_exchanged_only_if_the_effect_s_sign_may(
    project, declared, prior, contrast, matters
):
    model = f"mu ~ std_normal(); d ~ {prior}; {EACH.format(f'mu + d * ({contrast})')}"
    source = program(TWO, model, f"real mu; {declared}")
    if matters:
        with pytest.raises(InputError, match="--levels g=high,low"):
            read_text(project, TWO_LABELS, source)
    else:
        assert read_text(project, TWO_LABELS, source)[0]["g"] == [2, 1, 1, 2]


@pytest.mark.parametrize(("bound", "matters"), [("<lower=0>", True), ("", False)])
def test_an_order_is_measured_where_the_data_lie(project, bound, matters):
    """Near 0, this likelihood is that of its contaminants alone."""
    source = program(
        TWO,
        "m ~ normal(600, 100); d ~ normal(0, 50); for (n in 1:N) target += log_mix(0.05, "
        "-log(3000), normal_lpdf(y[n] | m + d * (g[n] - 1.5), 50));",
        f"real m; real{bound} d;",
    )
    text = "g,y\nlow,580\nhigh,655\nlow,602\nhigh,640\n"
    if matters:
        with pytest.raises(InputError, match="--levels g=high,low"):
            read_text(project, text, source)
    else:
        assert read_text(project, text, source)[0]["g"] == [2, 1, 2, 1]


def test_a_design_without_its_outcome_is_measured_too(project):
    source = program(
        GROUPS.replace("vector[N]", "vector<lower=0, upper=1>[N]"),
        "y ~ beta(exp(u[g]), 2);",
        "vector[J] u;",
    )
    assert read_text(project, "g\nb\na\nc\n", source)[0]["g"] == [2, 1, 3]


@pytest.mark.parametrize(
    ("declared", "model", "levels", "codes"),
    [
        ("array[N] int g;", "g ~ bernoulli_logit(mu + y);", ["low", "high"], [0, 1, 1, 0]),
        ("array[N] int<lower=0> g;", EACH.format("mu * g[n]"), ["high", "low"], [1, 0, 0, 1]),
        (
            "array[N] int g;",
            "for (n in 1:N) if (g[n]) y[n] ~ normal(mu, 1);",
            ["low:0", "high:1"],
            [0, 1, 1, 0],
        ),
        (
            "vector[N] g;",
            "y ~ normal(mu * g, 1);",
            {"low": -0.5, "high": 0.5},
            [-0.5, 0.5, 0.5, -0.5],
        ),
    ],
)
def test_codes_start_where_the_program_shows_or_the_user_says(
    project, declared, model, levels, codes
):
    source = program(f"{declared} vector[N] y;", model)
    with pytest.raises(InputError, match="--levels g="):
        read_text(project, TWO_LABELS, source)
    assert read_text(project, TWO_LABELS, source, levels={"g": levels})[0]["g"] == codes


def test_an_order_alone_does_not_say_where_a_quantity_starts(project):
    source = program("array[N] int g; vector[N] y;", EACH.format("mu * g[n]"))
    with pytest.raises(InputError, match="--levels g=low:0,high:1"):
        read_text(project, TWO_LABELS, source, levels={"g": ["low", "high"]})


CHOICES = program(
    "int K; array[N] int<lower=1, upper=K> g;", "g ~ categorical(p);", "simplex[K] p;"
)


def test_categories_of_a_response_are_counted_by_the_user(project):
    with pytest.raises(InputError, match="--set K=3") as refusal:
        read_text(project, THREE_LABELS, CHOICES)
    assert "--levels" not in str(refusal.value)
    assert read_text(project, THREE_LABELS, CHOICES, set={"K": 4})[0]["K"] == 4
    data, _ = read_text(
        project, THREE_LABELS, CHOICES, levels={"g": ["none", "low", "mid", "high"]}
    )
    assert (data["K"], data["g"]) == (4, [2, 4, 3, 2])


COUNT_MATTERS = {
    "a race": by_group(
        "for (n in 1:N) for (j in 1:J) target += j == g[n] ? normal_lpdf(y[n] | u[j], 1) "
        ": normal_lccdf(y[n] | u[j], 1);"
    ),
    "a choice rule": by_group("target += u[g] - log(sum(exp(u)));"),
    "a prior that shrinks with their number": by_group(
        "u ~ normal(0, 2.0 / J); y ~ normal(u[g], 1);"
    ),
    "strengths that sum to zero": by_group(
        "real all = 0; for (j in 1:J) all += exp(u[j]); target += u[g] - log(all);",
        "sum_to_zero_vector[J] u;",
    ),
}


@pytest.mark.parametrize("name", COUNT_MATTERS)
@pytest.mark.parametrize(
    "text", [THREE_LABELS, "g,y\n1,0.3\n2,1.1\n3,-0.4\n"], ids=["text", "codes"]
)
def test_groups_whose_number_matters_are_counted_by_the_user(project, name, text):
    with pytest.raises(InputError, match="--set J=3"):
        read_text(project, text, COUNT_MATTERS[name])
    assert read_text(project, text, COUNT_MATTERS[name], set={"J": 4})[0]["J"] == 4


def test_gaps_are_closed_only_if_the_likelihood_does_not_feel_them(project):
    text = "g,y\n1,0.3\n2,1.1\n4,-0.4\n"
    assert read_text(project, text, EXCHANGEABLE["centred"])[0]["g"] == [1, 2, 3]
    source = by_group("real m = 0; for (j in 1:J) m += u[j] / size(u); y ~ normal(u[g] - m, 1);")
    with pytest.raises(InputError, match=r"(?s)--levels g=sorted.*--set J=4"):
        read_text(project, text, source)
    assert read_text(project, text, source, set={"J": 4})[0]["g"] == [1, 2, 4]
    assert read_text(project, text, source, levels={"g": "sorted"})[0]["g"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("ids", "codes"), [((101, 106), [1, 2]), ((20260001, 20260002), [1, 2]), ((1, 4), [1, 4])]
)
def test_a_program_may_count_the_groups_itself(project, ids, codes):
    source = by_group("u ~ std_normal(); y ~ normal(u[g], 1);").replace("int J; ", "")
    source = source.replace(", upper=J", "").replace(
        "parameters", "transformed data { int J = max(g); } parameters"
    )
    assert read_text(project, "g,y\n{},0\n{},1\n".format(*ids), source)[0]["g"] == codes


def factor(*levels, codes="c(1, 2, 3, 3)"):
    listed = ", ".join(f'"{each}"' for each in levels)
    return f"N <- 4\ng <- structure({codes}, levels = c({listed}))"


ORDINAL = program(
    "int K; array[N] int<lower=1, upper=K> g;",
    "g ~ ordered_logistic(rep_vector(0, N), c);",
    "ordered[K - 1] c;",
)


def test_an_order_that_r_s_usual_locale_gives_is_nobody_s_choice(project):
    with pytest.raises(InputError, match="--levels"):
        read_text(project, factor("<5", ">10", "5-10"), ORDINAL, "d.R")
    assert read_text(project, factor("<5", "5-10", ">10"), ORDINAL, "d.R")[0]["g"] == [1, 2, 3, 3]


@pytest.mark.parametrize("level", ["", "Don't know", "weiß nicht"])
def test_a_level_for_missing_values_is_no_category_if_no_row_has_it(project, level):
    data, _ = read_text(
        project, factor(level, "low", "mid", "high", codes="c(2, 3, 4, 4)"), ORDINAL, "d.R"
    )
    assert (data["K"], data["g"]) == (3, [1, 2, 3, 3])


def test_a_level_for_missing_values_is_asked_about_if_a_row_has_it(project):
    text = """d <- structure(list(g = structure(1:3, levels = c("low", "high", "Don't know"))),
        class = "data.frame", row.names = c(NA, -3L))"""
    with pytest.raises(InputError, match="looks like a code for a missing value"):
        read_text(project, text, ORDINAL, "d.R")
    data, _ = read_text(project, text, ORDINAL, "d.R", real={"g": "Don't know"})
    assert (data["N"], data["K"]) == (3, 3)


@pytest.mark.parametrize("name", ["errors", "fail", "miss"])
def test_in_a_column_that_counts_errors_success_need_not_be_1(project, name):
    source = program(f"array[N] int {name};", f"{name} ~ bernoulli_logit(mu); mu ~ normal(1, 1);")
    with pytest.raises(InputError, match=f"--levels {name}="):
        read_text(project, f"{name}\ncorrect\ncorrect\nincorrect\n", source)
    assert read_text(project, f"{name}\nno\nyes\n", source)[0][name] == [0, 1]


def test_an_option_replaces_the_audit_file_s_answer_under_any_spelling():
    typed, written = Answers(levels={"G": ["b", "a"]}), Answers(levels={"g": ["a", "b"]})
    assert typed.over(written) == typed


def test_everything_that_is_open_is_asked_in_one_message(project):
    source = program(
        f"{TWO} int K; array[N] int<lower=1, upper=K> r;",
        f"r ~ categorical(p); {EACH.format('d * g[n]')}",
        "simplex[K] p; real<lower=0> d;",
    )
    text = "g,r,y\nb c,1,0.5\na,2,-999\na,2,0.7\n"
    with pytest.raises(InputError, match="3 things") as refusal:
        read_text(project, text, source)
    for option in ('--levels "g=a,b c"', "--set K=2", "--real y=-999"):
        assert option in refusal.value.fix
    answers = {"levels": {"G": ["b c", "a"]}, "set": {"K": 3}, "real": {"y": -999.0}}
    assert read_text(project, text, source, **answers)[0]["g"] == [1, 2, 2]


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        (
            {"levels": {"g": ["low", "mid", "hihg"]}},
            "(?s)`high`, which `--levels` does not list.*`hihg`",
        ),
        ({"levels": {"g": ["low", "mid", "high", "low"]}}, "twice"),
        ({"levels": {"gg": ["low", "mid", "high"]}}, "`gg`, which is no column"),
        ({"real": {"z": 9}}, "`z`, which is no column"),
        ({"set": {"j": 3}}, "(?s)no program declares.*`J`"),
        ({"set": {"y": [1, 2, 3, 4]}}, "holds another value"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused(project, answers, words):
    with pytest.raises(InputError, match=words):
        read_text(project, THREE_LABELS, EXCHANGEABLE["centred"], **answers)


@pytest.mark.parametrize(("one", "other"), [("7", "007"), ("aB3", "Ab3"), ("EU", "NA")])
def test_a_label_that_looks_like_a_slip_can_be_called_real(project, one, other):
    text, source = f"g,y\n{one},1\n{one},1\n{other},2\n", EXCHANGEABLE["centred"]
    with pytest.raises(InputError, match=f"--real g={other}"):
        read_text(project, text, source)
    assert read_text(project, text, source, real={"g": other})[0]["J"] == 2


def test_a_label_with_shell_syntax_stays_text_in_the_option_to_paste(project):
    with pytest.raises(InputError) as refusal:
        read_text(project, TWO_LABELS.replace("low", "$(ls)"), UNEXCHANGEABLE["a reference level"])
    assert refusal.value.fix.endswith("--levels 'g=$(ls),high'")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.json", '{"N": 3, "g": ["low", "high", "high"], "y": [0, 1, 2]}'),
        ("d.R", 'N <- 3\ny <- 0:2\ng <- structure(c(2L, 1L, 1L), levels = c("high", "low"))'),
    ],
)
def test_labels_in_json_and_dumps_are_coded_as_a_table_s(project, name, text):
    source = program(TWO, EACH.format("mu * g[n]"))
    with pytest.raises(InputError, match="--levels g=high,low"):
        read_text(project, text, source, name)
    assert read_text(project, text, source, name, levels={"g": ["low", "high"]})[0]["g"] == [
        1,
        2,
        2,
    ]
