import pytest

from bfcheck.source.leaves import with_standard_leaves
from bfcheck.source.terms import Terms
from bfcheck.source.tokens import spell
from tests.lint.programs import normal, stan


@pytest.mark.parametrize(
    ("term", "role"),
    [
        ("log(2)", "prior"),
        ("-log(sigma)", "prior"),
        ("-normal_lccdf(0 | 0, 1)", "prior"),
        ("-N * log(sigma)", "likelihood"),
        ("-rows(y) * log(sigma)", "likelihood"),
        ("-sum(log(y))", "likelihood"),
        ("normal_lccdf(U | mu, sigma)", "likelihood"),
        ("-0.5 * log(N)", "unknown"),
        ("-square(mu) / N", "unknown"),
        ("-sigma * sum(x)", "unknown"),
        ("cauchy_lccdf(0 | mu, sigma)", "unknown"),
        ("normal_lpdf(0 | mu, 1)", "unknown"),
    ],
)
@pytest.mark.parametrize("generated", [None, {"y"}])
def test_the_role_of_a_term_without_a_variate(project, term, role, generated):
    terms = Terms(project.program(normal(priors=f"target += {term};")), generated)
    assert {spell(each.tokens): each.role for each in terms.all}[term] == role
    assert bool(terms.doubts) == (role == "unknown")


@pytest.mark.parametrize(
    ("between", "is_taken_apart"),
    [("", True), ("lp *= 2;", False), ("lp = 0;", False), ("target += 0.5 * lp;", False)],
)
def test_a_running_sum_is_taken_apart_only_if_it_is_just_added_to(project, between, is_taken_apart):
    model = f"""real lp = normal_lpdf(mu | 0, 1); {between}
    lp += normal_lpdf(y | mu, 1); target += lp;"""
    terms = Terms(project.program(stan("real mu;", model)))
    assert (not terms.doubts) == is_taken_apart


def test_the_prior_program_keeps_every_line(project):
    program = project.program(stan("real mu;", "y ~ normal(mu,\n1); mu ~ normal(0, 1);"))
    before, after = program.text.splitlines(), Terms(program).prior_program().text.splitlines()
    assert after.index("mu ~ normal(0, 1);") == before.index("mu ~ normal(0, 1);")
    assert not any("y ~" in line for line in after)


@pytest.mark.parametrize(
    ("parameters", "model"),
    [
        ("real a; real b;", "a ~ normal(b, 2); b ~ normal(a, 2);"),
        ("real<lower=1> a;", "a ~ normal(0, 2);"),
        ("real a;", "a ~ normal(0, 2); target += -square(a);"),
        ("real a;", "target += 2 * normal_lpdf(a | 0, 2);"),
        ("real a;", "target += 1 - normal_lpdf(a | 0, 2);"),
        ("real a;", "a ~ normal(0, 2) T[0, ];"),
        ("ordered[2] a;", "a ~ normal(0, 2);"),
        ("vector[J] a;", "a[g] ~ normal(0, 2);"),
        ("vector[J] a;", "a ~ normal(mean(a), 2);"),
    ],
)
def test_a_prior_whose_mass_depends_on_its_arguments_is_left_alone(project, parameters, model):
    program = project.program(stan(parameters, model))
    assert with_standard_leaves(program) == program
