import math

import pytest
from scipy import stats

from bfcheck.base.errors import InputError
from bfcheck.stan.engines import get_engine
from bfcheck.stan.rewrites.constants import with_all_constants

X = -0.4
OLD = {
    "real a; a <- 2 * x; a<--a; target += a;": -2 * X,
    "vector[2] v; v[1]\n<- x < 0 ? 3 : 4; target += v[1];": 3,
    "target += fabs(x) + sum(fabs([x, 1]));": 1.8,
    "target += fabs(-k) / 2 + (fabs(k / 2)) / 2;": 2,
    "target += fabs({-k, 1})[1] / 2 + if_else(x, 1, 2);": 2.5,
    "increment_log_prob(x); increment_log_prob(get_lp() + 1);": 2 * X + 1,
    "target += normal_log(x,\n 1, 2) + normal_log(k, 0, 1);": stats.norm.logpdf(
        [X, 3], [1, 0], [2, 1]
    ).sum(),
    "target += poisson_log(k, 2) + poisson_log_log(k, x);": stats.poisson.logpmf(
        3, [2, math.exp(X)]
    ).sum(),
    "target += normal_cdf_log(x, 0, 1) - normal_ccdf_log(x, 0, 1);": stats.norm.logcdf(X)
    - stats.norm.logsf(X),
    "target += normal_cdf(fabs(x), 0, 1);": stats.norm.cdf(-X),
    "target += 2 * if_else(k > 2, if_else(x > 0, 1, 5), 7) + 1;": 11,
    "target += multiply_log(k, 2) + binomial_coefficient_log(5, k);": math.log(8 * 10),
    "target += cov_exp_quad({0.0, 1.0}, 2, exp(x))[1, 2];": 4 * math.exp(-0.5 / math.exp(2 * X)),
}


def program_of(project, model, functions=""):
    blocks = f"data {{ int k; }} parameters {{ real x; }}\nmodel {{ {model} }}"
    return project.program(f"functions {{ {functions} }}\n{blocks}")


def density(program):
    model = get_engine("embedded").bind(with_all_constants(program), {"k": 3}, 1)
    return model.log_density_at({"x": X}, jacobian=False)


@pytest.mark.parametrize("model", OLD)
def test_removed_syntax_keeps_its_meaning_and_its_lines(project, model):
    program = program_of(project, model)
    assert density(program) == pytest.approx(OLD[model])
    assert program.text.count("\n") == 2 + model.count("\n")
    assert "upgraded in memory" in program.notes[0]


def test_the_note_names_what_was_upgraded(project):
    program = program_of(project, "real a[1]; a[1] <- fabs(x) + fabs(normal_cdf(x, 0, 1));")
    arrays, others = program.notes
    assert "model.stan:3: array syntax" in arrays
    assert "`<-`, `fabs` and `normal_cdf` with a comma." in others


def test_a_users_density_with_the_old_suffixes(project):
    functions = """
        real wide_log(real y, real s) { return normal_log(y, 0, s); }
        real wide_ccdf_log(real y, real s) { return normal_ccdf_log(y, 0, s); }
        real wide_cdf_log(real y, real s) { return normal_cdf_log(y, 0, s); }
        real count_log(int n) { return -n; }"""
    model = "x ~ wide(2) T[-1, ]; k ~ count(); target += wide_log(x, 3);"
    expected = stats.norm.logpdf(X, 0, [2, 3]).sum() - stats.norm.logsf(-1, 0, 2) - 3
    assert density(program_of(project, model, functions)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "functions"),
    [
        ("if (x<-1) target += 1; x<-1 ~ bernoulli(0.5);", ""),
        ("target += fabs(x);", "real fabs(real a) { return 2 * a; }"),
        ("target += if_else(1, 2, 3);", "real if_else(int a, real b, real c) { return c; }"),
        ("x ~ normal(0, 1); target += normal_log(x);", "real normal_log(real a) { return a; }"),
        (
            "x ~ f(); target += f_log(x);",
            "real f_log(real a) { return a; } real f_lpdf(real a) { return 1; }",
        ),
        ("k ~ poisson_log(x); real fabs = normal_cdf(x | 0, 1) + std_normal_cdf(x);", ""),
        ('print("fabs(x) <- normal_log(x, 0, 1)");', ""),
    ],
)
def test_a_program_that_is_valid_today_is_not_changed(project, model, functions):
    program = program_of(project, model, functions)
    get_engine("embedded").check(program)
    assert (program.text, program.notes) == ((project.folder / "model.stan").read_text(), ())


def test_if_else_of_integers_is_not_upgraded_in_a_division(project):
    assert density(program_of(project, "target += if_else(k, 1.0, 3) / 2;")) == 0.5
    with pytest.raises(InputError, match="if_else"):
        get_engine("embedded").check(program_of(project, "target += 3 * if_else(k, 1, 3) / 2;"))


def test_an_unknown_function_is_reported_by_its_own_name(project):
    with pytest.raises(InputError, match='"my_log"'):
        get_engine("embedded").check(program_of(project, "target += my_log(x, 1);"))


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
