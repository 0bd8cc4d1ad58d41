"""What the table says of supports and scales reaches those who ask."""

import subprocess
import sys

import pytest

from bfcheck.models.priors.bounds import normaliser_of, sides_cut
from bfcheck.stan.factors.densities import densities_in, is_built_in
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.support import unbounded_scales
from bfcheck.stan.families.table import FAMILIES, namesake
from bfcheck.stan.rewrites.leaves import leaves_of


def program_of(project, parameters, model):
    text = f"data {{ real y; }} parameters {{ real<lower=0> a; {parameters} }} model {{ {model} }}"
    return project.program(text)


@pytest.mark.parametrize(
    ("bounds", "prior", "sides", "normaliser"),
    [
        ("lower=0", "uniform(-1, 1)", ["lower"], "-uniform_lccdf(0 | -1, 1)"),
        ("lower=0, upper=1", "uniform(0, 2)", ["upper"], "-uniform_lcdf(1 | 0, 2)"),
        ("lower=0, upper=3", "uniform(0, 2)", [], None),
        ("lower=0, upper=a", "uniform(0, a)", [], None),
        ("lower=2", "pareto(1, 3)", ["lower"], "-pareto_lccdf(2 | 1, 3)"),
        ("lower=0", "pareto(a, 3)", [], None),
        ("lower=0", "pareto_type_2(0, 1, 3)", [], None),
        ("lower=0", "pareto_type_2(-a, 1, 3)", ["lower"], "-pareto_type_2_lccdf(0 | -a, 1, 3)"),
        ("lower=-1", "gamma(2, 1)", [], None),
        ("lower=a", "gamma(2, 1)", ["lower"], "-gamma_lccdf(a | 2, 1)"),
        ("lower=0, upper=1", "beta(2, 2)", [], None),
        ("lower=-pi(), upper=pi()", "von_mises(0, 1)", [], None),
        ("lower=0, upper=6.283", "von_mises(0, 1)", [], None),
        ("lower=0, upper=pi()", "von_mises(0, 1)", ["lower", "upper"], None),
        ("lower=0", "normal(0, 1)", ["lower"], "log(2)"),
    ],
)
def test_a_bound_cuts_only_inside_the_support(project, bounds, prior, sides, normaliser):
    syntax = program_of(project, f"real<{bounds}> b;", f"b ~ {prior};").syntax
    declaration, (density,) = syntax.declared("parameters")["b"], densities_in(*syntax.tildes())
    assert sides_cut(declaration, density, {}) == sides
    assert normaliser_of(declaration, density, {}) == normaliser


@pytest.mark.parametrize(
    ("likelihood", "is_scale"),
    [
        ("normal(0, b)", True),
        ("gumbel(0, b)", True),
        ("exponential(b)", True),
        ("normal(b, 1)", False),
        ("skew_normal(0, 1, b)", False),
    ],
)
def test_the_scale_of_any_family_cuts_a_prior_at_zero(project, likelihood, is_scale):
    program = program_of(project, "real b;", f"b ~ normal(0, 1); y ~ {likelihood};")
    assert unbounded_scales(Factorisation(program)) == (["b"] if is_scale else [])


@pytest.mark.parametrize(
    ("prior", "is_replaced"),
    [
        ("exp_mod_normal(0, a, 1)", True),
        ("skew_double_exponential(0, a, 0.3)", True),
        ("von_mises(0, a)", False),
        ("pareto_type_2(0, a, 1)", False),
    ],
)
def test_a_normal_stands_in_for_any_prior_on_the_whole_line(project, prior, is_replaced):
    program = program_of(project, "real b;", f"b ~ {prior};")
    assert ("normal_lpdf(b | 0, 1)" in leaves_of(Factorisation(program))[0].text) == is_replaced


def test_a_name_that_only_sounds_like_one_of_stans_is_the_users_own():
    assert not any(map(is_built_in, ("beta_binomial_2", "beta_binomial_logit", "poisson_logit")))
    assert namesake("multinomial_logit2") is FAMILIES["multinomial_logit"]
    assert namesake("zero_inflated_neg_binomial") is FAMILIES["neg_binomial"]
    assert namesake("negbinomial") is None


def test_the_table_loads_no_scipy():
    code = "import sys, bfcheck.stan.families.table; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
