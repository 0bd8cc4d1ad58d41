import pytest

from bfcheck.stan.factors.factor import KnownOutcomes
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import unparse
from tests.linting.programs import normal, stan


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
@pytest.mark.parametrize("generated", [None, frozenset({"y"})])
def test_the_role_of_a_term_without_a_variate(project, term, role, generated):
    factorisation = Factorisation(
        project.program(normal(priors=f"target += {term};")),
        KnownOutcomes(generated, bool(generated)),
    )
    assert {unparse(each.node): each.role for each in factorisation.factors}[term] == role
    assert bool(factorisation.doubts) == (role == "unknown")


@pytest.mark.parametrize(
    ("between", "is_taken_apart"),
    [("", True), ("lp *= 2;", False), ("lp = 0;", False), ("target += 0.5 * lp;", False)],
)
def test_a_running_sum_is_taken_apart_only_if_it_is_just_added_to(project, between, is_taken_apart):
    model = f"""real lp = normal_lpdf(mu | 0, 1); {between}
    lp += normal_lpdf(y | mu, 1); target += lp;"""
    factorisation = Factorisation(project.program(stan("real mu;", model)))
    assert (not factorisation.doubts) == is_taken_apart


def test_the_prior_program_keeps_every_line(project):
    program = project.program(stan("real mu;", "y ~ normal(mu,\n1); mu ~ normal(0, 1);"))
    before, after = program.text.splitlines(), Factorisation(program).prior.text.splitlines()
    assert after.index("mu ~ normal(0, 1);") == before.index("mu ~ normal(0, 1);")
    assert not any("y ~" in line for line in after)


def test_variables_that_share_a_name_are_kept_apart(project):
    model = """{ real v = y[1]; v ~ normal(mu, 1); } { real v = mu; v ~ normal(0, 1); }"""
    factorisation = Factorisation(project.program(stan("real mu;", model)))
    assert [(each.role, each.variates) for each in factorisation.factors] == [
        ("likelihood", {"y"}), ("prior", {"mu"}),
    ]  # fmt: skip


def test_a_function_without_arguments_adds_its_terms(project):
    program = normal(priors="constant_lp();", functions="void constant_lp() { target += 7; }")
    assert "7" in [
        unparse(each.node) for each in Factorisation(project.program(program)).having("prior")
    ]
