"""The data and the true values of each design."""

import itertools
from collections import Counter

import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.estimators.refining import FINEST_MCSE, Refining
from bfcheck.inputs.assignments import assignments_of
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.audit.preparation import declared_design
from bfcheck.workflows.design.simulating import for_design, prepare_design
from bfcheck.workflows.design.true_values import true_values
from bfcheck.workflows.design.variants import design_variants
from tests import projects
from tests.helpers import AUDITS

NESTED = """
data {
  int N; int S; int C; int I;
  array[N] int<lower=1, upper=C> class;
  array[C] int<lower=1, upper=S> school;
  array[N] int<lower=1, upper=I> item;
  vector[S] treated;
  vector[N] x;
  vector[N] y;
}
parameters { vector[S] a; vector[C] c; vector[I] i; }
model { y ~ normal(a[school[class]] + treated[school[class]] + c[class] + i[item] + x, 1); }
"""


def designs(project, option, text, audit="audit.yaml"):
    given = assignments_of(option, [text], "")
    loaded = project.load(audit, resampled=given if option == "--resample" else ())
    found = design_variants(Plan.of(loaded), given)
    return [[model.stan.conform(model.data) for model in each.plan.models] for each in found]


def schools(project):
    rows = np.array(list(itertools.product(range(1, 13), range(1, 4))))
    data = {"N": 36, "S": 6, "C": 12, "I": 3, "treated": [0, 0, 0, 1, 1, 1], "y": [0] * 36}
    data |= {"class": rows[:, 0].tolist(), "item": rows[:, 1].tolist(), "x": [-1, 1] * 18}
    project.write("model.stan", NESTED)
    models = {"H0": "model.stan", "H1": "model.stan"}
    project.spec(models=models, data=data | {"school": np.repeat(range(1, 7), 2).tolist()})


@pytest.mark.parametrize(("option", "name"), [("--resample", "school"), ("--vary", "S")])
def test_nested_groups_are_copied_and_crossed_ones_stay(project, option, name):
    schools(project)
    for count, (data, _) in zip(
        (2, 4, 16), designs(project, option, f"{name}=2,4,16"), strict=True
    ):
        assert [data[x] for x in "SCIN"] == [count, 2 * count, 3, 6 * count]
        assert data["treated"].mean() == 0.5
        assert Counter(data["school"]) == dict.fromkeys(range(1, count + 1), 2)
        cells = Counter(zip(data["class"], data["item"], strict=True))
        assert cells == dict.fromkeys(itertools.product(range(1, 2 * count + 1), (1, 2, 3)), 1)


def test_more_rows_keep_the_groups_and_their_balance(project):
    schools(project)
    ((data, _),) = designs(project, "--vary", "N=48")
    assert data["x"].sum() == 0 and set(Counter(data["class"]).values()) == {4}


def test_a_brms_design_grows_alike_in_every_model(project):
    audit = AUDITS / "reading_times" / "audit.yaml"
    ((null, effect),) = designs(project, "--resample", "subj=30", audit)
    assert (effect["N"], effect["N_1"], effect["X"].shape) == (240, 30, (240, 2))
    assert set(np.bincount(effect["J_1"], effect["X"][:, 1])) == {0}
    assert all(np.array_equal(null[name], effect[name]) for name in ("J_1", "Y", "Z_1_2"))


def test_a_column_that_no_program_reads_can_name_the_groups(project):
    project.write("data.csv", "y,person\n1,a\n2,a\n3,b\n4,b\n5,c\n6,c\n")
    projects.mean_test(project)
    project.spec(models={"H0": "h0.stan", "H1": "h1.stan"}, data="data.csv")
    assert designs(project, "--resample", "person=5")[0][0]["N"] == 10


def with_program(project, declared, rest, data):
    project.write("model.stan", f"data {{ int N; {declared} vector[N] y; }}\n{rest}")
    data = {"N": 4, "y": [0, 1, 2, 3]} | data
    project.spec(models={"H0": "model.stan", "H1": "model.stan"}, data=data)


def test_groups_that_the_program_counts_itself_are_new_too(project):
    rest = "transformed data { int J = max(g); }"
    rest += "parameters { vector[J] u; } model { y ~ normal(u[g], 1); }"
    with_program(project, "array[N] int g;", rest, {"g": [1, 1, 2, 2]})
    assert designs(project, "--resample", "g=4")[0][0]["g"].tolist() == [1, 1, 2, 2, 3, 3, 4, 4]


RAGGED = (
    "int J; array[J] int n;",
    "model { for (j in 1:J) segment(y, sum(n[:j - 1]) + 1, n[j]) ~ normal(j, 1); }",
    {"J": 2, "n": [1, 3]},
)
INDICATORS = (
    "int J; matrix[N, J] Z;",
    "parameters { vector[J] u; } model { y ~ normal(Z * u, 1); }",
    {"J": 2, "Z": [[1, 0], [1, 0], [0, 1], [0, 1]], "g": [1, 1, 2, 2]},
)
TWO_GROUPS = (
    "array[N] int g;",
    "parameters { vector[2] u; } model { y ~ normal(u[g], 1); }",
    {"g": [1, 1, 2, 2]},
)
FROM_ZERO = (
    "int J; array[N] int g;",
    "parameters { vector[J] u; } model { for (n in 1:N) y[n] ~ normal(u[g[n] + 1], 1); }",
    {"J": 2, "g": [0, 0, 1, 1]},
)
SPLIT = ("int M;", "model { y[1:M] ~ normal(0, 1); y[M + 1:] ~ normal(1, 1); }", {"M": 2})
TESTED = ("int M;", "model { for (n in 1:N) y[n] ~ normal(n <= M ? 0 : 1, 1); }", {"M": 2})
LAGGED = ("vector[N] g;", "model { y[2:N] ~ normal(y[1:N - 1] + g[2:N], 1); }", {"g": [0, 0, 1, 1]})


@pytest.mark.parametrize(
    ("program", "option"),
    [
        (RAGGED, "--vary N=6"),
        (RAGGED, "--vary J=6"),
        (INDICATORS, "--vary J=6"),
        (INDICATORS, "--resample g=6"),
        (TWO_GROUPS, "--resample g=6"),
        (FROM_ZERO, "--resample g=6"),
        (SPLIT, "--vary N=6"),
        (TESTED, "--vary N=6"),
        (LAGGED, "--vary N=2"),
    ],
)
def test_data_whose_copies_would_be_another_design_are_refused(project, program, option):
    with_program(project, *program)
    with pytest.raises(InputError, match="cannot be resized"):
        designs(project, *option.split())


@pytest.mark.parametrize(
    ("partial_sum", "model"),
    [
        ("0", "y[1:N] ~ normal(g[1:N], 1);"),
        ("normal_lpdf(y | g[from:to], 1)", "target += reduce_sum(part, to_array_1d(y), 1, g);"),
    ],
)
def test_rows_that_are_only_sliced_stay_balanced(project, partial_sum, model):
    with_program(project, "vector[N] g;", f"model {{ {model} }}", {"g": [0, 0, 1, 1]})
    function = f"real part(array[] real y, int from, int to, vector g) {{ return {partial_sum}; }}"
    project.edit("model.stan", "data {", f"functions {{ {function} }}\ndata {{")
    assert [x["g"].mean() for x, _ in designs(project, "--vary", "N=2,6")] == [0.5, 0.5]


def test_a_series_keeps_its_start_and_the_report_says_so(project):
    with_program(project, *LAGGED)
    assert designs(project, "--vary", "N=3")[0][0]["g"].tolist() == [0, 0, 1]
    found = project.result("design", "audit.yaml", "--vary", "N=3", "--simulations", 2)
    assert "taken from the start" in " ".join(found["simulated"])


def with_counts(project, declared, model, data):
    parameters = "parameters { simplex[2] p; }"
    project.write("model.stan", f"data {{ {declared} }} {parameters} model {{ {model} }}")
    project.spec(models={"H0": "model.stan", "H1": "model.stan"}, data=data)


@pytest.mark.parametrize(("old", "new"), [(10, [[7, 18], [12, 13]]), (20, [[3, 9], [6, 7]])])
def test_the_total_of_a_multinomial_is_that_of_each_row_or_of_all(project, old, new):
    model = "for (row in 1:2) y[row] ~ multinomial(p);"
    with_counts(project, "int n; array[2, 2] int y;", model, {"n": old, "y": [[3, 7], [5, 5]]})
    assert designs(project, "--vary", "n=25")[0][0]["y"].tolist() == new


@pytest.mark.parametrize(("total", "words"), [(10, "or of only one"), (11, "depends on it")])
def test_a_number_that_is_no_clear_total_is_refused(project, total, words):
    declared, data = "int n; int m; array[2] int a; array[2] int b;", {"a": [3, 7], "b": [5, 5]}
    model = "a ~ multinomial(p); b ~ multinomial(p);"
    with_counts(project, declared, model, data | {"n": total, "m": 10})
    with pytest.raises(InputError, match=words):
        designs(project, "--vary", "n=25")


def draws_of(project, *fixed):
    plan = Plan.of(project.load())
    values = true_values(Workers(project.pool, plan), assignments_of("--fix", fixed, ""))
    (variant,) = design_variants(values.set_in(for_design(plan)), [])
    with Session.open(prepare_design(variant, project.pool).workers.plan) as session:
        mixture = session.mixture(np.random.default_rng(1))
        return [mixture.draw(1).parameters for _ in range(400)]


@pytest.mark.slow
def test_other_parameters_are_drawn_given_the_fixed_ones(project):
    prior = "tau ~ exponential(1); mu ~ normal(0, tau);"
    prior += "b ~ multi_normal([0, 0]', [[1, 0.8], [0.8, 1]]);"
    projects.mean_test(project, prior, "real<lower=0> tau; real mu; vector[2] b;")
    draws = draws_of(project, "tau=3", "H1.b[2]=2")
    assert {(each["tau"], each["b"][1]) for each in draws} == {(3, 2)}
    assert np.std([each["mu"] for each in draws]) == pytest.approx(3, rel=0.15)
    first = [each["b"][0] for each in draws]
    assert (np.mean(first), np.std(first)) == pytest.approx((1.6, 0.6), abs=0.1)


def test_only_a_bayes_factor_near_the_threshold_is_made_precise(project):
    prior = "mu ~ normal(0, 1); z ~ student_t(5, 0, 1);"
    projects.mean_test(project, prior, "real mu; vector[40] z;")
    plan, log_bf = for_design(Plan.of(project.load())), projects.log_bf_of_mean(1)
    with Session.open(plan) as session:
        near, far = (
            Refining("bridge", Bridge("bridge"), declared_design(plan), threshold)
            .estimate(session, Request({}, 0))
            .evidence[1]
            for threshold in (np.exp(log_bf), 100)
        )
    assert near.mcse <= FINEST_MCSE < far.mcse
