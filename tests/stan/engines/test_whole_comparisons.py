"""Whole commands on programs that an engine, left to itself, gets wrong or refuses."""

import numpy as np
import pytest
from scipy import stats

from tests.projects import NORMAL, QUICK

Y = np.array([1.2, 0.4, 2.0, -0.3, 0.9])
DATA = "data { int N; vector[N] y; }\n"
MODELS = {"H0": "h0.stan", "H1": "h1.stan"}


def compare(project, alternative, null="y ~ normal(0, 1);", data=None, **keys):
    project.write("h0.stan", f"{DATA}model {{ {null} }}")
    project.write("h1.stan", alternative)
    project.spec(models=MODELS, data={"N": len(Y)} | (data or {}), **keys)


def log_bf(result):
    return result.log_evidence["H1"].estimate - result.log_evidence["H0"].estimate


def normal_mean_log_bf(y, scale):
    marginal = stats.multivariate_normal(cov=np.eye(len(y)) + scale**2)
    return marginal.logpdf(y) - stats.norm.logpdf(y).sum()


@pytest.fixture
def truncated(project):
    project.write(
        "sim.py",
        """
        def simulate(model, data, rng):
            theta = abs(rng.normal(size=data["N"])) if model == "H1" else 0.0
            return {"data": {"y": rng.normal(theta, 1, data["N"])}}
        """,
    )
    model = "model { theta ~ normal(0, 1) T[0, ]; y ~ normal(theta, 1); }"
    text = f"{DATA}parameters {{ vector<lower=0>[N] theta; }} {model}"
    compare(project, text, simulator="sim.py:simulate", constants="full")
    return project


def test_a_truncated_vector_of_parameters(truncated):
    exact = stats.skewnorm.logpdf(Y, 1, 0, np.sqrt(2)) - stats.norm.logpdf(Y)
    assert log_bf(truncated.bf(data={"y": Y})) == pytest.approx(exact.sum(), abs=0.03)
    assert truncated.lint().verdict == "pass"


@pytest.mark.slow
def test_an_audit_of_a_truncated_vector_passes(truncated):
    assert truncated.run(simulations=200).verdict == "pass"


@pytest.fixture
def on_a_sphere(project):
    project.write(
        "sim.py",
        """
        import numpy as np
        from scipy.stats import norm

        def simulate(model, data, rng):
            u = rng.normal(size=3)
            u /= np.linalg.norm(u)
            mean, prior = (u[0], -np.log(4 * np.pi)) if model == "H1" else (0, 0)
            y = rng.normal(mean, 1, data["N"])
            return {
                "data": {"y": y},
                "parameters": {"u": u} if model == "H1" else {},
                "log_density": prior + norm.logpdf(y, mean).sum(),
            }
        """,
    )
    model = "model { target += -log(4 * pi()) + normal_lpdf(y | u[1], 1); }"
    text = f"{DATA}parameters {{ unit_vector[3] u; }}\n{model}"
    null = "target += normal_lpdf(y | 0, 1);"
    compare(project, text, null, {"N": 1}, simulator="sim.py:simulate")
    return project


RADIAL = 0.5 * np.log(np.pi / 2)


def test_the_evidence_of_a_unit_vector(on_a_sphere):
    # A coordinate of a uniform direction in three dimensions is uniform on (−1, 1).
    exact = np.log((stats.norm.cdf(1.5) - stats.norm.cdf(-0.5)) / 2)
    result = on_a_sphere.bf(data={"y": [0.5]})
    assert result.log_evidence["H1"].estimate == pytest.approx(exact, abs=0.02)
    assert result.log_bf_dropped["H1"] == pytest.approx(log_bf(result) + RADIAL)


def test_lint_finds_the_constant_of_a_unit_vector_only_where_it_stays(on_a_sphere):
    (error,) = on_a_sphere.lint().errors
    assert (error.rule, error.model, error.line) == ("dropped_constants", "H1", 2)
    assert error.log_bf_shift == pytest.approx(RADIAL)
    assert "unit vector" in error.message and "`~`" not in error.message
    assert not on_a_sphere.lint(constants="full").errors


@pytest.mark.slow
def test_a_simulator_may_draw_its_parameters_in_transformed_data(project):
    for name, scale in (("0", 0.3), ("1", 1.5)):
        project.write(f"h{name}.stan", NORMAL.format(scale=scale))
        project.write(
            f"sim{name}.stan",
            f"""
            data {{ int N; }}
            transformed data {{ real drawn = normal_rng(0, {scale}); }}
            generated quantities {{
              real mu = drawn;
              array[N] real y = normal_rng(rep_vector(mu, N), 1);
            }}
            """,
        )
    simulator = {"stan": {"H0": "sim0.stan", "H1": "sim1.stan"}}
    project.spec(models=MODELS, simulator=simulator, data={"N": 2}, sampler=QUICK)
    assert project.run(simulations=300).verdict == "pass"


def test_an_include_with_a_leading_slash(project):
    project.write("parts/prior.stan", "mu ~ normal(0, 2);")
    model = "model {\n#include /parts/prior.stan\ny ~ normal(mu, 1); }"
    compare(project, f"{DATA}parameters {{ real mu; }} {model}", lint=False)
    assert log_bf(project.bf(data={"y": Y})) == pytest.approx(normal_mean_log_bf(Y, 2), abs=0.02)
