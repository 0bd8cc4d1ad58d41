"""What is derived, what is found to lack a normaliser, and what is refused."""

import numpy as np
import pytest
from scipy import stats

from bfcheck.inputs.files import as_data
from bfcheck.models.derived.likelihood import Underivable, derive_likelihood
from bfcheck.models.derived.reading import Outcomes, Reading
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.tracing.graph import new_nodes
from tests.linting.programs import BOTH, DATA, MU, NORMAL, SIGMA, stan
from tests.simulate.derived.comparing import LEVEL, model_of

VALUES = {"mu": 0.4, "sigma": 1.3}
CUT_CAUCHY = stats.truncate(stats.make_distribution(stats.cauchy)() * 1.3 + 0.4, 0.2)


def program(likelihood, **blocks):
    return model_of(stan(BOTH, f"{MU} {SIGMA} {likelihood}", **blocks))


def derived(model, data=DATA):
    return derive_likelihood(model, as_data(data))


def pooled_draws(model, name, parameters=VALUES):
    """Draws 3,000 observations at once."""
    data = model.conform(as_data(DATA))
    many = {key: np.tile(each, 500) if np.ndim(each) else each for key, each in data.items()}
    outcomes = Outcomes(derived(model).reading, many | {"N": 3000})
    return outcomes.draw(outcomes.trace(parameters), np.random.default_rng(1)).values[name]


@pytest.mark.parametrize(
    ("likelihood", "why"),
    [
        ("mean(y) ~ normal(mu, sigma);", "a summary"),
        ("(y - mean(y)) / sd(y) ~ normal(mu, sigma);", "its own values"),
        ("mean(y) ~ normal(mu, 1); variance(y) ~ gamma(2, sigma);", "several densities|finite"),
        ("for (n in 1:N) target += se[n] * normal_lpdf(y[n] | mu, sigma);", "has a weight"),
        ("sqrt(y) ~ normal(mu, sigma);", "cannot be undone"),
        ("k ~ normal(mu, sigma);", "holds integers"),
        (
            "for (v in y) if (v > mu) target += lognormal_lpdf(v - mu | 0, sigma);",
            "a parameter decides",
        ),
        (
            "for (v in censored) target += log(v == 1 ? 1 : Phi(v == 0 ? mu : -mu)) - log(2);",
            "finite total",
        ),
        ("y ~ wiener(sigma, 0.1, 0.5, mu);", "which boundary"),
        (f"{NORMAL} target += M * normal_lccdf(U | mu, sigma);", "censored"),
        (f"{NORMAL} 1 ~ bernoulli_logit(mu * width);", "finds no distribution"),
        (
            "for (n in 1:N) target += log(exp(censored[n] * mu - exp(mu) * se[n]));",
            "may mark censored",
        ),
        ("for (n in 1:N) y[n] ~ normal(mu + y[N + 1 - n], sigma);", "depend on each other"),
        ("k ~ poisson(sigma); for (j in 1:k[1]) mu ~ normal(j, 1);", "outcome|loop"),
        ("y ~ normal(mu + eigenvectors_sym([[sigma]])[1, 1], 1);", "`eigenvectors_sym`"),
    ],
)
def test_what_cannot_be_derived_is_refused_at_its_line(likelihood, why):
    model = program(likelihood)
    with pytest.raises(Underivable, match=why) as refusal:
        derived(model)
    assert refusal.value.line > model.source.text.split("\n").index(SIGMA) + 1


@pytest.mark.parametrize(
    ("likelihood", "expected"),
    [
        ("log(y) ~ normal(mu, sigma);", stats.lognorm(1.3, scale=np.exp(0.4))),
        ("target += N * log(sigma) - sigma * sum(y);", stats.expon(scale=1 / 1.3)),
        ("y ~ normal(0, sigma); target += N * log(2) + normal_lcdf(mu * y | 0, sigma);",
         stats.skewnorm(0.4, scale=1.3)),
        ("target += -N * log(2e-3 * sigma) - sum(abs(y - 1e4 * mu)) / (1e-3 * sigma);",
         stats.laplace(4000, 1.3e-3)),
        ("for (v in y) v ~ cauchy(mu, sigma) T[L, ];", CUT_CAUCHY),
    ],
    ids=["no_jacobian", "no_bound", "tilted", "narrow_and_far", "heavy_tail"],
)  # fmt: skip
def test_draws_follow_a_closed_form(likelihood, expected):
    assert stats.kstest(pooled_draws(program(likelihood), "y"), expected.cdf).pvalue > LEVEL


@pytest.mark.parametrize("rate", [0.3, 40.0, 3e6])
def test_counts_of_any_size_are_drawn_from_a_hand_written_kernel(rate):
    model = program("target += sum(k) * log(sigma) - N * sigma;")
    counts = pooled_draws(model, "k", VALUES | {"sigma": rate})
    jitter = np.random.default_rng(2).random(counts.size) * stats.poisson.pmf(counts, rate)
    assert stats.kstest(stats.poisson.cdf(counts - 1, rate) + jitter, "uniform").pvalue > LEVEL


def test_a_tobit_model_has_a_point_mass_at_its_limit():
    model = program(
        "for (v in w) if (v <= 0) target += normal_lcdf(0 | mu, sigma); else v ~ normal(mu, sigma);"
    )
    values = pooled_draws(model, "w")
    assert values.min() == 0
    assert stats.binomtest((values == 0).sum(), 3000, stats.norm.cdf(0, 0.4, 1.3)).pvalue > LEVEL


def test_values_that_mark_missing_observations_stay_and_are_never_drawn():
    values = pooled_draws(program("for (n in 1:N) if (k[n] != 0) k[n] - 1 ~ poisson(sigma);"), "k")
    assert np.array_equal(values == 0, np.tile(DATA["k"], 500) == 0)
    assert values[values > 0].mean() == pytest.approx(2.3, abs=0.1)


def test_a_function_that_loops_up_to_the_outcome_is_evaluated_value_by_value():
    looping = """real counted_lpmf(int k, real rate) {
        real lp = -rate; for (j in 1:k) lp += log(rate / j); return lp; }"""
    model = program("for (n in 1:2) k[n] ~ counted(sigma);", functions=looping)
    assert derived(model).log_masses == (0,)


def test_the_mass_that_a_truncation_loses_is_measured():
    model = model_of(program(NORMAL).source.text.replace("vector[N] y", "vector<lower=0.2>[N] y"))
    assert derived(model).reading.ignores_bounds
    outcomes = Outcomes(Reading(model.source, frozenset("y")), model.conform(as_data(DATA)))
    sample = outcomes.draw(outcomes.trace(VALUES), np.random.default_rng(1), measures=True)
    assert sample.log_mass == pytest.approx(6 * stats.norm.logsf(0.2, 0.4, 1.3), abs=1e-5)


def test_a_recursion_makes_a_graph_that_grows_linearly_and_needs_no_deep_stack():
    model = program("real e = 0; for (n in 1:N) { e = y[n] - mu * e; e ~ normal(0, sigma); }")
    data = model.conform(as_data(DATA)) | {"N": 1500, "y": np.zeros(1500)}
    outcomes = Outcomes(Reading(model.source, frozenset("y")), data)
    trace = outcomes.trace(VALUES)
    assert len(list(new_nodes((term.node for term in trace.terms), set()))) <= 4 * 1500
    y = outcomes.draw(trace, np.random.default_rng(1)).values["y"]
    assert np.corrcoef(y[1:], y[:-1])[0, 1] == pytest.approx(0.4 / 1.16, abs=0.08)


@pytest.mark.parametrize(
    ("parameters", "prior", "expected"),
    [
        ("real<lower=0> a;", "a ~ cauchy(0, 5);", stats.halfcauchy(0, 5)),
        ("real<lower=2, upper=5> a;", "", stats.uniform(2, 3)),
        ("real<lower=0> a;", "log(a) ~ normal(0, 1);", stats.lognorm(1, scale=np.e)),
        ("cholesky_factor_corr[4] a;", "a ~ lkj_corr_cholesky(2);", stats.beta(3, 3, -1, 2)),
        (
            "real b; real<lower=0> a;",
            "b ~ normal(0, 1); a ~ normal(b, 1);",
            stats.halfnorm(0, 2**0.5),
        ),
        (
            "real b; real<lower=b> c; real a;",
            "{b, c} ~ std_normal(); a ~ normal(c - b, 1e-6);",
            stats.halfnorm(0, 2**0.5),
        ),
        ("real<lower=0, upper=1> b; real<lower=0, upper=b> a;", "", None),
        (
            "ordered[3] b; real a;",
            "b ~ std_normal(); a ~ normal(Phi(b[3]), 1e-6);",
            stats.beta(3, 1),
        ),
        (
            "ordered[2] b; real a;",
            "b ~ normal([0, 0]', [1, 2]'); a ~ normal(b[2] - b[1], 1e-6);",
            stats.halfnorm(0, 5**0.5),
        ),
        ("real a;", "a ~ normal(0, 1); if (a < 0) reject(a);", stats.halfnorm()),
        ("simplex[3] b; real a;", "a ~ normal(b[1], 1e-6);", stats.beta(1, 2)),
    ],
)
def test_a_prior_is_drawn_exactly_as_written_or_left_to_nuts(parameters, prior, expected):
    model = model_of(stan(parameters, prior or "target += 0;"))
    data, rng = model.conform(as_data(DATA)), np.random.default_rng(1)
    draw = model.exact_draws(data)
    assert bool(draw) == bool(expected)
    if expected:
        draws = [np.atleast_2d(draw(rng)["a"]) for _ in range(300)]
        values = [(x @ x.T)[3, 2] if x.size > 1 else x.item() for x in draws]
        assert stats.kstest(values, expected.cdf).pvalue > LEVEL


def test_no_chain_stays_where_a_normaliser_underflows():
    model = program("y ~ normal(mu, sigma) T[0, ];").with_all_constants()
    data = DATA | {"N": 60, "y": np.abs(np.random.default_rng(0).normal(size=60))}
    for seed in range(1, 13):
        assert np.isfinite(
            model.bind(data, seed).sample(SamplerSettings(2, 50, 10)).log_density
        ).all()


def test_hits_and_misses_keep_their_sum():
    model = program("for (n in 1:N) k[n] ~ binomial_logit(k[n] + rating[n], mu);")
    hits, misses = pooled_draws(model, "k"), pooled_draws(model, "rating")
    trials = np.tile(np.add(DATA["k"], DATA["rating"]), 500)
    assert np.array_equal(hits + misses, trials)
    assert stats.binomtest(hits.sum(), trials.sum(), 1 / (1 + np.exp(-0.4))).pvalue > LEVEL


def test_angles_are_drawn_on_the_circle_that_the_data_are_on():
    model = program("y ~ von_mises(mu, sigma);")
    found = derived(model, DATA | {"y": [1, 5.5, 6, 0.3, 2, 3]})
    outcomes = Outcomes(found.reading, {"N": 500, "J": 1, "M": 1, "y": np.ones(500)})
    angles = outcomes.draw(outcomes.trace(VALUES), np.random.default_rng(1)).values["y"]
    assert 0 < angles.min() < 0.1 and 6.2 < angles.max() < 2 * np.pi


def test_a_mixture_prior_keeps_a_far_mode_beside_an_ordered_vector():
    far = "target += log_mix(0.5, normal_lpdf(a | 0, 1), normal_lpdf(a | 20, 1));"
    model = model_of(stan("positive_ordered[2] b; real a;", f"b ~ normal(0, 1); {far}"))
    draw, rng = model.exact_draws(as_data(DATA)), np.random.default_rng(1)
    assert 25 < sum(draw(rng)["a"] > 10 for _ in range(100)) < 75


def test_mass_that_a_vague_prior_puts_beyond_floating_point_is_not_missing():
    model = model_of(
        """
        data { int N; vector[N] y; }
        parameters { real<lower=0> phi; real<lower=0, upper=1> zero; }
        model {
          phi ~ gamma(0.01, 0.01);
          for (n in 1:N) {
            if (y[n] == 0) target += log(zero);
            else target += log1m(zero) + beta_lpdf(y[n] | phi / 2, phi / 2);
          }
        }
        """
    )
    assert derived(model, {"N": 3, "y": [0, 0.3, 0.6]}).log_masses == pytest.approx([0], abs=0.01)
