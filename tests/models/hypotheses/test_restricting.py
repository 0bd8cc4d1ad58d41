"""How a hypothesis is read, which program it gives, and what is refused."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from bfcheck.models.hypotheses.names import Names
from bfcheck.models.hypotheses.parsing import name_and_text, parsed
from bfcheck.models.hypotheses.region import region_of
from bfcheck.models.hypotheses.restricting import restricted
from bfcheck.models.hypothesis import Hypothesis, Linear, Unbuildable
from bfcheck.models.stan import StanModel
from bfcheck.stan.language.program import Place, Program

MEANS = "vector[3] m; real<lower=0> s;", "m ~ normal(0, 1); s ~ exponential(1);"
DATA = {"y": 0.3, "limit": 0.25, "widths": np.array([1.0, 2.0, 4.0])}


def names_of(parameters, prior, derived=""):
    text = (
        f"data {{ real y; real limit; vector[3] widths; }} parameters {{ {parameters} }} "
        f"transformed parameters {{ {derived} }} model {{ {prior} y ~ normal(0, 1); }}"
    )
    return Names(StanModel(Program("m.stan", text, (Place("m.stan", 1),))), DATA)


def built(text, *program):
    names = names_of(*program or MEANS)
    return restricted(names, DATA, parsed(text, names)).model


def log_density(model, **values):
    return model.with_all_constants().bind(DATA, 1).log_density_at(values, jacobian=False)


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "m[1] > 0",
            "0<m[1]",
            "m[1] => 0",
            "m[ 1 ] ≥ 0",
            "`m[1]` >= 0.0",
            "not (m[1] < 0)",
            "2 * m[1] / 4 > 0",
        ],
        ["m[1] = 0.25", "m[1] == limit", "4 * m[1] - 1 = 0", "m[1] = 2.5e-1"],
        ["abs(m[1]) < 0.5", "−0.5 < m[1] < .5", "|m[1]| < 0.5", "m[1] > -0.5 && m[1] < 0.5"],
        ["abs(m[1]) > 1", "m[1] < -1 | m[1] > 1", "!(-1 < m[1] < 1)", "m[1] > 1 or m[1] < -1"],
        ["m[1] < m[2] < m[3]", "m[3] > m[2] & m[2] > m[1] & m[3] > m[1]"],
        ["s > 1", "abs(s) > 1"],
    ],
)
def test_spellings_of_one_hypothesis_give_one_program(spellings):
    assert len({built(each).source.text for each in spellings}) == 1


def test_a_name_may_come_first():
    names = names_of(*MEANS)
    assert name_and_text(" no  effect : m[1]=0 ", names) == ("no effect", "m[1]=0")
    assert name_and_text("up:s>1", names) == ("up", "s>1")
    assert name_and_text("'s > 1'", names) == (None, "s > 1")


def test_a_linear_transformed_parameter_may_be_named():
    program = *MEANS, "real gap = 2 * (m[2] - m[1]);"
    assert built("gap > 1", *program).source == built("m[2] > m[1] + 0.5", *program).source


@pytest.mark.parametrize(
    ("text", "program", "values", "log_share"),
    [
        ("m[1] > 6", MEANS, {"m": [7, 0, 0], "s": 1}, stats.norm.logsf(6)),
        ("m[1] < m[2] < m[3]", MEANS, {"m": [0, 1, 2], "s": 1}, -math.log(6)),
        ("abs(m[1] - m[2]) > 1", MEANS, {"m": [0, 2, 2], "s": 1}, math.log(math.erfc(0.5))),
        ("s < 0.001", MEANS, {"m": [0, 2, 2], "s": 1e-4}, math.log(-math.expm1(-0.001))),
        (
            "m[1] < m[2] < m[3] < m[4] < m[5]",
            ("array[5] real m;", "m ~ cauchy(3, 1000);"),
            {"m": [1, 2, 3, 4, 5]},
            -math.log(120),
        ),
        (
            "m[3] > 1",
            ("vector[3] m;", "target += normal_lpdf(m | 0, widths);"),
            {"m": [0, 0, 2]},
            stats.norm.logsf(0.25),
        ),
        (
            "m[2, 1] > 0 & m[1, 2] > 0",
            ("matrix[2, 2] m;", "to_vector(m) ~ student_t(3, 0, 1e-4);"),
            {"m": [[1, 2], [3, 4]]},
            -math.log(4),
        ),
        (
            "abs(m[1]) < 1000",
            ("real<lower=0> s; vector[1] m;", "s ~ lognormal(7, 1e-3); m ~ normal(0, s);"),
            {"m": [2], "s": 1097},
            math.log(2 * stats.norm.cdf(1000 / math.exp(7)) - 1),
        ),
        (
            "m[1] > 1",
            (
                "vector[1] m; real<lower=0> s;",
                "m ~ std_normal(); target += normal_lpdf(s | m[1], 1) - normal_lccdf(0 | m[1], 1);",
            ),
            {"m": [2], "s": 1},
            stats.norm.logsf(1),
        ),
        (
            "m[1] > 1",
            ("real mu; vector[2] m;", "mu ~ normal(0, 2); m ~ normal(mu, 1);"),
            {"m": [2, 0], "mu": 1},
            stats.norm.logsf(1 / math.sqrt(5)),
        ),
    ],
)
def test_a_restricted_prior_is_the_given_one_over_its_share(text, program, values, log_share):
    elements = np.ndenumerate(np.array(values["m"], float))
    scalars = {"_".join(["m", *(str(x + 1) for x in at)]): each for at, each in elements}
    gain = log_density(built(text, *program), **values, **scalars)
    gain -= log_density(names_of(*program).model, **values)
    assert gain == pytest.approx(-log_share, abs=0.003)


@pytest.mark.parametrize(
    "prior",
    [
        "target += normal_lpdf(t | 0, 2) + log(2);",
        "t ~ normal(0.5, 2) T[0, ];",
        "target += normal_lpdf(t | 0.5, 2) - normal_lccdf(0 | 0.5, 2);",
        "target += normal_lpdf(t | mu, 2) - normal_lccdf(0 | mu, 2);",
        "target += -t;",
        "target += log_mix(0.3, exponential_lpdf(t | 1), exponential_lpdf(t | 9));",
        "if (limit > 0) t ~ gamma(2, 1); else t ~ exponential(1);",
    ],
)
def test_a_fixed_parameter_loses_its_prior_with_its_constant(prior):
    model = built("t = 0", "real mu; real<lower=0> t;", f"mu ~ normal(0, 1); {prior}")
    right = stats.norm.logpdf([0.7, 0.3]).sum()
    assert log_density(model, mu=0.7) == pytest.approx(right, abs=1e-3)


def test_an_element_is_fixed_however_its_prior_is_looped_over():
    model = built("m[2, 1] = 1", "array[2] vector[2] m;", "for (k in 1:2) m[k] ~ normal(0, k);")
    right = stats.norm.logpdf([0.1, 0.2, 0.4, 0.3], 0, [1, 1, 2, 1]).sum()
    assert log_density(model, m_1_1=0.1, m_1_2=0.2, m_2_2=0.4) == pytest.approx(right, abs=1e-3)


@pytest.mark.parametrize("rate", [0.2, 5])
def test_an_equality_leaves_the_prior_of_a_scale_as_it_is(rate):
    program = "vector<lower=0>[2] m; real<lower=0> s;", "s ~ gamma(4, 4); m ~ exponential(s);"
    right = stats.gamma.logpdf(rate, 4, scale=1 / 4) + stats.expon.logpdf(0.7, scale=0.5 / rate)
    found = log_density(built("m[1] = m[2]", *program), m_1=0.7, s=rate)
    assert found == pytest.approx(right + stats.norm.logpdf(0.3), abs=1e-3)


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(-2, 2), min_size=4, max_size=4), min_size=1, max_size=4))
def test_the_bounds_hold_just_where_the_inequalities_do(rows):
    coordinates = ["m.1", "m.2", "m.3"]
    forms = [
        sum(
            (Linear.of(x) * y for x, y in zip(coordinates, row, strict=False)),
            Linear.number(row[3]),
        )
        for row in rows
    ]
    draws = {"m": np.random.default_rng(0).normal(0, 3, (2000, 3))}
    is_inside = np.logical_and.reduce([np.broadcast_to(x.at(draws) > 0, 2000) for x in forms])
    assume(is_inside.any() and not is_inside.all())
    region = region_of(Hypothesis("", positives=tuple(forms)), names_of(*MEANS))
    is_within = np.full(2000, True)
    for at, name in enumerate(coordinates):
        lower, upper = region.bounds.get(name, ([], []))
        # Whatever earlier values are allowed, some room is left.
        assert not any((is_within & ((x - y).at(draws) <= 0)).any() for x in upper for y in lower)
        for side, limits in ((1, lower), (-1, upper)):
            for each in limits:
                is_within &= side * (draws["m"][:, at] - each.at(draws)) > 0
    assert np.array_equal(is_within, is_inside)


@pytest.mark.parametrize(
    ("text", "program", "words"),
    [
        ("m[1] >", MEANS, "cannot be read"),
        ("m[1]", MEANS, "cannot be read"),
        ("m[1] > 0 # or not", MEANS, "cannot be read"),
        ("m[1] > 0,5", MEANS, "decimal sign"),
        ("(" * 240 + "s > 1" + ")" * 240, MEANS, "cannot be read"),
        ("s > 1 & " * 100, MEANS, "limit of 500 characters"),
        ("ms > 0", MEANS, "no parameter `ms`"),
        ("m[4] > 0", MEANS, "from `m[1]` to `m[3]`"),
        ("m = 0", MEANS, "holds several numbers"),
        ("m[1] != 0", MEANS, "the given model itself"),
        ("m[1] / s > 0.2", MEANS, "`m[1] / s` is not linear"),
        ("d > 0", (*MEANS, "real d = m[1] / s;"), "It is computed from `m` and `s`"),
        ("m[1] > 0 | m[2] > 0", MEANS, "two sides of one interval"),
        ("m[1] < m[2] < m[1]", MEANS, "no value of the parameters"),
        ("s = -1", MEANS, "no value of the parameters"),
        ("s = 1 & s = 2", MEANS, "contradict"),
        ("s > 0", MEANS, "holds for every value"),
        ("a > 0", ("real a;", ""), "is flat"),
        ("a > 2", ("real a;", "a ~ uniform(0, 1);"), "no probability"),
        ("a > 1", ("real<lower=0> a;", "target += -log(a);"), "improper"),
        (
            "abs(a) < 1",
            ("real<lower=0> s; real a;", "target += -log(s); a ~ normal(0, s);"),
            "depends on `s`, whose prior is improper",
        ),
        (
            "a = b",
            ("real<lower=0> s; real a, b;", "s ~ gamma(2, 1); a ~ normal(0, s); b ~ normal(0, 1);"),
            "depends on `s`",
        ),
        (
            "a = 0",
            ("real a; real b;", "b ~ std_normal(); target += -square(a - b);"),
            "cannot be taken out",
        ),
        ("a = 0", ("real a; real b;", "b ~ normal(a, 1);"), "is flat"),
        (
            "m[2] = 0",
            ("vector[3] m;", "m ~ multi_normal(widths, diag_matrix(widths));"),
            "cannot be taken out",
        ),
        ("p[1] > 0.5", ("simplex[3] p;", ""), "`simplex`"),
        ("s = 0", (MEANS[0], f"{MEANS[1]} limit ~ normal(0, s);"), "no spread"),
    ],
)
def test_what_cannot_be_built_is_refused_by_name(text, program, words):
    with pytest.raises(Unbuildable) as refusal:
        built(text, *program)
    assert words in f"{refusal.value.why} {refusal.value.fix}"
