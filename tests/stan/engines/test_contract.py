"""What every engine must do. One program serves most tests, since CmdStan compiles each."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, gammaln

from bfcheck import InputError, bridge_sample_fit
from bfcheck.base.errors import FitError
from bfcheck.estimators.bridge import Bridge
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.rewrites.constants import with_all_constants
from tests.helpers import strict_json

PROGRAM = """
data {
  array[3] int counts;
  matrix[2, 3] centre;
  real edge;
}
transformed data { real jitter = normal_rng(0, 1); }
parameters {
  simplex[3] shares;
  cholesky_factor_corr[2] L;
  real<lower=0, upper=1> rate;
  real<lower=1> cut;
  matrix[2, 3] m;
  real soft;
}
transformed parameters { real shifted = soft - jitter; }
model {
  shares ~ dirichlet([1, 2, 3]');
  counts ~ multinomial(shares);
  L ~ lkj_corr_cholesky(2);
  counts[1] ~ binomial(10, rate);
  cut ~ normal(0, 2) T[1, ];
  to_vector(m) ~ normal(to_vector(centre), 0.1);
  if (shifted > edge) reject("past the edge");
  shifted ~ std_normal();
}
generated quantities { real doubled = 2 * rate; }
"""
COUNTS, ALPHA = np.array([2, 3, 5]), np.array([1, 2, 3])
DATA = {"counts": COUNTS, "centre": [[1, 2, 3], [4, 5, 6]], "edge": np.inf}
EXACT = (
    gammaln(11) - gammaln(COUNTS + 1).sum() + gammaln(6) - gammaln(16)
    + (gammaln(ALPHA + COUNTS) - gammaln(ALPHA)).sum() - np.log(11)
)  # fmt: skip
SETTINGS = SamplerSettings(chains=2, warmup=300, draws=1500)
EXACT_DRAWS = {"save_diagnostics": True, "sig_figs": 18}
ENGINES = ["embedded", pytest.param("cmdstan", marks=[pytest.mark.cmdstan, pytest.mark.smoke])]


@pytest.fixture(params=ENGINES)
def name(request):
    return request.param


@pytest.fixture
def engine(name):
    return get_engine(name)


def evidence(engine_name, program, data, method="bridge"):
    model = StanModel(program, engine_name)
    return Bridge(method).estimate_model(Problem(model, data, SETTINGS, 7)).evidence


@pytest.fixture
def program(project):
    return with_all_constants(project.program(PROGRAM))


@pytest.mark.parametrize("method", ["bridge", "warp3"])
def test_evidence_with_a_simplex_a_cholesky_factor_bounds_and_truncation(name, program, method):
    found = evidence(name, program, DATA, method)
    assert found.estimate == pytest.approx(EXACT, abs=4 * found.mcse)
    assert found.mcse < 0.03 and not found.warnings


def test_draws_are_unconstrained_shaped_and_reproducible(engine, program):
    model = engine.bind(program, DATA, 7)
    chains = model.sample(SamplerSettings(chains=2, warmup=150, draws=100))
    assert chains.points.shape == (2, 100, len(model.coordinates()))
    # Also shows that the sampler and the density drew the same transformed data.
    assert model.log_density(chains.points[1]) == pytest.approx(chains.log_density[1])
    variables = chains.variables(np.arange(200))
    assert variables["m"].mean(axis=0) == pytest.approx(np.array(DATA["centre"]), abs=0.05)
    assert variables["doubled"] == pytest.approx(2 * variables["rate"])
    last = {name: values[-1] for name, values in variables.items()}
    assert model.log_density_at(last, jacobian=True) == pytest.approx(chains.log_density[-1, -1])
    assert model.log_density_at(last | {"cut": 0.5}, jacobian=True) == -np.inf
    longer = engine.bind(program, DATA, 7).sample(SamplerSettings(chains=2, warmup=150, draws=120))
    assert np.array_equal(longer.points[:, :100], chains.points)


def test_the_gradient_is_the_slope_of_the_density(engine, program):
    model = engine.bind(program, DATA | {"edge": 50.0}, 7)
    point = np.random.default_rng(1).uniform(-1, 1, len(model.coordinates()))
    steps = 1e-5 * np.eye(point.size)
    slope = (model.log_density(point + steps) - model.log_density(point - steps)) / 2e-5
    rejected = np.append(point[:-1], 99)
    found = model.gradient(np.array([rejected, point]))
    assert np.isnan(found[0]).all() and found[1] == pytest.approx(slope, abs=1e-4)


def test_the_jacobian_can_be_left_out(engine, program):
    model = engine.bind(program, DATA, 7)
    values = {
        "shares": [0.2, 0.3, 0.5],
        "L": np.eye(2),
        "rate": 0.2,
        "cut": 2.0,
        "m": DATA["centre"],
        "soft": 0.0,
    }
    change = model.log_density_at(values | {"cut": 4.0}, jacobian=False) - model.log_density_at(
        values, jacobian=False
    )
    assert change == pytest.approx(stats.norm.logpdf(4, 0, 2) - stats.norm.logpdf(2, 0, 2))


def test_points_that_throw_have_zero_weight(name, program):
    found = evidence(name, program, DATA | {"edge": 2.0})
    assert found.zero_weight > 10
    assert found.estimate == pytest.approx(EXACT + stats.norm.logcdf(2), abs=4 * found.mcse)


def test_starting_values_are_used(engine, program):
    settings = SamplerSettings(
        chains=2, warmup=0, draws=1, max_treedepth=1, init=[{"cut": 40.0}, {"cut": 900.0}]
    )
    cut = engine.bind(program, DATA, 7).sample(settings).variables(np.arange(2))["cut"]
    assert cut == pytest.approx([40, 900], rel=0.5)


def test_a_density_that_is_nowhere_finite_says_why(engine, program):
    with pytest.raises(FitError, match="past the edge"):
        engine.bind(program, DATA | {"edge": -np.inf}, 7).sample(SETTINGS)


def test_an_improper_posterior_comes_with_its_remedy(engine, project):
    flat = project.program("parameters { real mu; } model { target += 0 * mu; }")
    with pytest.raises(FitError, match="improper") as failure:
        engine.bind(flat, {}, 7).sample(SETTINGS)
    assert "proper prior" in failure.value.fix


def test_transposed_data_is_refused(engine, program):
    with pytest.raises(InputError, match="shape 3 × 2") as refusal:
        engine.bind(program, DATA | {"centre": np.ones((3, 2))}, 7)
    assert refusal.value.line == 3


def test_too_many_draws_are_refused(engine, program):
    with pytest.raises(InputError, match="past the limits"):
        engine.bind(program, DATA, 7).sample(SamplerSettings(chains=64, warmup=0, draws=1_000_000))


def test_a_compiler_error_cites_the_included_file(engine, project):
    project.write("prior.stan", "//\n\n  mu ~ normall(0, 1);\n")
    with pytest.raises(InputError, match="normall") as refusal:
        engine.check(project.program("parameters { real mu; }\nmodel {\n#include prior.stan\n}"))
    assert (Path(refusal.value.file).name, refusal.value.line) == ("prior.stan", 3)


WITHOUT_PARAMETERS = """
transformed data { real first = uniform_rng(0, 1); }
model { target += -3; }
generated quantities {
  real gap = uniform_rng(0, 1) - first;
  array[2] int k = poisson_rng({1, 50});
}
"""
ON_SPHERES = """
data { real low; }
parameters { array[2] unit_vector[5] u; vector<lower=0>[3] theta; real mu; }
model {
  target += -2 * log(8 * square(pi()) / 3);
  theta ~ normal(0, 1) T[0, ];
  mu ~ normal(0, 1) T[low, ];
}
"""


def test_generated_quantities_do_not_replay_the_draws_of_transformed_data(engine, project):
    program = project.program(WITHOUT_PARAMETERS)
    gaps = [engine.bind(program, {}, seed).generate(1)["gap"][0] for seed in range(1, 31)]
    assert stats.kstest(gaps, stats.triang(0.5, -1, 2).cdf).pvalue > 0.01


def test_a_prior_on_spheres_and_a_truncated_vector_has_mass_one(name, engine, project):
    program = with_all_constants(project.program(ON_SPHERES))
    found = evidence(name, program, {"low": -30})
    assert found.estimate == pytest.approx(0, abs=4 * found.mcse) and found.mcse < 0.05
    values = {"u": np.eye(5)[:2], "theta": [1.0, 2, 3], "mu": 0.0}
    exact = stats.halfnorm.logpdf([1, 2, 3]).sum() + stats.norm.logpdf(0)
    density = engine.bind(program, {"low": -30}, 1).log_density_at(values, jacobian=False)
    assert density == pytest.approx(exact - 2 * np.log(8 * np.pi**2 / 3))


@pytest.mark.parametrize("init", [2.0, [{"mu": 0.0}]])
def test_a_sampler_that_cannot_start_names_the_missing_bound(engine, project, init):
    model = engine.bind(with_all_constants(project.program(ON_SPHERES)), {"low": 3}, 1)
    advice = r"model.stan:2: `mu` .* normal prior on line 6 .* `<lower=low>`"
    with pytest.raises(FitError, match=advice) as failure:
        model.sample(SamplerSettings(chains=1, warmup=10, draws=10, init=init))
    assert "`theta`" not in str(failure.value)


@pytest.mark.cmdstan
@pytest.mark.smoke
def test_an_existing_fit_gets_the_corrected_density(project):
    import cmdstanpy

    from bfcheck.stan.engines.toolchain import executable

    compiled = executable(with_all_constants(project.program(ON_SPHERES)))
    fit = cmdstanpy.CmdStanModel(exe_file=compiled).sample(
        {"low": -30}, chains=2, seed=3, show_progress=False, **EXACT_DRAWS
    )
    found = bridge_sample_fit(fit, project.folder / "model.stan", {"low": -30})
    assert found.estimate == pytest.approx(0, abs=4 * found.mcse)


def test_a_program_without_parameters_generates_and_has_evidence(name, engine, project):
    program = project.program(WITHOUT_PARAMETERS)
    assert engine.bind(program, {}, 1).generate(400)["k"].mean(axis=0) == pytest.approx(
        [1, 50], rel=0.2
    )
    assert evidence(name, program, {}).estimate == -3


@pytest.mark.cmdstan
@pytest.mark.smoke
def test_both_engines_have_one_density_and_cmdstan_leaves_nothing_behind(
    project, program, monkeypatch
):
    (scratch := project.folder / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    embedded, compiled = (
        get_engine(name).bind(program, DATA, 7) for name in ("embedded", "cmdstan")
    )
    chains = compiled.sample(SamplerSettings(chains=1, warmup=100, draws=50))
    assert embedded.log_density(chains.points[0]) == pytest.approx(
        compiled.log_density(chains.points[0])
    )
    assert sorted(path.name for path in project.folder.rglob("*")) == ["model.stan", "tmp"]


@pytest.mark.cmdstan
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"thin": 3, "save_warmup": True},
        EXACT_DRAWS | {"save_warmup": True},
        EXACT_DRAWS | {"thin": 2},
        EXACT_DRAWS | {"thin": 3, "save_warmup": True, "iter_warmup": 500},
    ],
)
@pytest.mark.smoke
def test_an_existing_cmdstanpy_fit(project, program, options):
    import cmdstanpy

    from bfcheck.stan.engines.toolchain import executable

    data = DATA | {"edge": 100}
    fit = cmdstanpy.CmdStanModel(exe_file=executable(program)).sample(
        data, chains=2, seed=3, show_progress=False, **options
    )
    found = bridge_sample_fit(fit, project.folder / "model.stan", data)
    assert found.estimate == pytest.approx(EXACT, abs=4 * found.mcse)
    with pytest.raises(InputError, match="not the density of this program"):
        bridge_sample_fit(fit, project.folder / "model.stan", data | {"counts": [5, 3, 2]})


@pytest.mark.cmdstan
@pytest.mark.smoke
def test_cmdstan_runs_tuples_and_jacobian_statements_without_stanli(project):
    project.write("blocked/stanli.py", "raise ImportError('not installed')")
    project.write(
        "a.stan",
        """
        data { real shift; }
        parameters { tuple(real, real<lower=0, upper=1>) pair; real u; }
        transformed parameters { real s = exp(u); jacobian += u; }
        model {
          target += std_normal_lpdf(pair.1) + exponential_lpdf(s | 1) + shift;
          target += log(pair.2) + 2 * log1m(pair.2);
        }
        """,
    )
    project.spec(
        models={
            "A": {"stan": "a.stan", "data": {"shift": 0}},
            "B": {"stan": "a.stan", "data": {"shift": 1}},
        }
    )
    refused = project.command("bf", "audit.yaml")
    assert refused.returncode == 2 and "engine: cmdstan" in refused.stderr
    done = project.cli(
        "bf",
        "audit.yaml",
        "--engine",
        "cmdstan",
        "-f",
        "json",
        env={"PYTHONPATH": str(project.folder / "blocked")},
    )
    assert strict_json(done.stdout)["log_evidence"]["A"]["estimate"] == pytest.approx(
        betaln(2, 3), abs=0.03
    )
    assert "No search for modes was made" in done.stdout


@pytest.mark.cmdstan
@pytest.mark.skipif(
    not os.environ.get("BRIDGESTAN"), reason="BRIDGESTAN does not name BridgeStan's sources"
)
def test_densities_come_from_compiled_bridgestan(program, private_cache):
    model = get_engine("cmdstan").bind(program, DATA, 7)
    model.log_density(np.zeros((1, len(model.coordinates()))))
    found = evidence("cmdstan", program, DATA)
    assert found.estimate == pytest.approx(EXACT, abs=4 * found.mcse)
    assert list((private_cache / "programs").glob("*/model_model.so")) and not model.notes
