"""`bfcheck evidence`, on the files that CmdStan writes."""

import json
import math
import subprocess

import numpy as np
import pytest
from scipy import integrate, stats

from tests.helpers import strict_json

PROGRAM = """
data { int N; vector[N] y; }
parameters { real mu; real<lower=0> sigma; }
model { mu ~ normal(0, 1); sigma ~ lognormal(0, 0.5); y ~ normal(mu, sigma); }
generated quantities { real twice = 2 * mu; }
"""
DATA = {"N": 6, "y": [0.3, -0.4, 1.2, 0.8, 0.1, 1.9]}
HALF_LOG_2_PI = math.log(2 * math.pi) / 2
"""Stan's lognormal keeps it even under `~`."""


def exact():
    def by_sigma(sigma):
        likelihood = stats.multivariate_normal.pdf(DATA["y"], cov=1 + sigma**2 * np.eye(6))
        return likelihood * stats.lognorm.pdf(sigma, 0.5)

    return math.log(integrate.quad(by_sigma, 0.05, 20, epsabs=0)[0])


def run_cmdstan(project, *method, output="file"):
    from bfcheck.stan.engines.toolchain import executable

    program = executable(project.program(PROGRAM))
    project.write("data.json", json.dumps(DATA))
    for chain in (1, 2):
        rest = f"data file=data.json random seed={chain} output {output}=chain_{chain}.csv"
        command = [program, *(method or ["sample", "num_samples=2000"]), *rest.split()]
        subprocess.run(command, cwd=project.folder, check=True, capture_output=True)
    return ["chain_1.csv", "chain_2.csv"]


def evidence(project, *chains, data="data.json"):
    return project.command("evidence", "model.stan", "--data", data, *chains, "-f", "json")


def assert_is_exact(done, draws):
    assert done.returncode == 0, done.stderr + done.stdout
    found = strict_json(done.stdout)
    estimate = found["log_evidence"]
    assert estimate["estimate"] == pytest.approx(exact(), abs=4 * estimate["mcse"])
    assert estimate["diagnostics"]["draws"] == draws and found["warnings"] == []


@pytest.fixture
def chains(project):
    """Exact posterior draws by importance resampling, in CmdStan's layout."""
    project.write("model.stan", PROGRAM)
    project.write("data.json", json.dumps(DATA))
    rng, y = np.random.default_rng(1), np.array(DATA["y"])[:, np.newaxis]
    for chain in (1, 2):
        mu, sigma = rng.normal(size=200_000), rng.lognormal(0, 0.5, 200_000)
        likelihood = -6 * np.log(sigma) - ((y - mu) ** 2).sum(axis=0) / 2 / sigma**2
        kept = np.flatnonzero(rng.random(mu.size) < np.exp(likelihood - likelihood.max()))[:1000]
        lp = likelihood - mu**2 / 2 - 2 * np.log(sigma) ** 2 - HALF_LOG_2_PI
        rows = "".join(f"{lp[at]:.6g},1,{mu[at]:.6g},{sigma[at]:.6g}\n" for at in kept)
        project.write(
            f"chain_{chain}.csv", f"# method = sample\nlp__,accept_stat__,mu,sigma\n{rows}"
        )
    return ["chain_1.csv", "chain_2.csv"]


@pytest.mark.processes
def test_draws_with_a_table_as_data_and_a_pattern_for_the_files(project, chains):
    project.write("data.csv", "y\n" + "\n".join(map(str, DATA["y"])))
    assert_is_exact(evidence(project, "chain_*.csv", data="data.csv"), 1000)


def test_a_chain_that_was_cut_short(project, chains):
    path = project.folder / chains[1]
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:802]) + "-3.2,1,0.")
    assert_is_exact(done := evidence(project, *chains), 800)
    assert "half a line" in done.stdout and "differ in length" in done.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("data.json", "1.9", "2.9", "not the density of this program"),
        ("model.stan", "normal(0, 1)", "normal(0, 2)", "not the density of this program"),
        ("model.stan", "mu", "location", "has the parameter `location`"),
        ("chain_1.csv", "= sample", "= variational", "output of `variational`"),
        ("chain_1.csv", "lp__", "lp", "no file of CmdStan's draws"),
        ("chain_2.csv", ",1,", ",1,,", "has 5 cells, not 4"),
    ],
)
def test_draws_that_are_not_of_this_model_are_refused(project, chains, file, old, new, words):
    project.edit(file, old, new)
    done = evidence(project, *chains)
    assert done.returncode == 2 and words in done.stderr


def test_a_chain_that_is_given_twice(project, chains):
    assert "same draws as" in evidence(project, chains[0], chains[0]).stderr


def test_another_constant_is_reported(project, chains):
    project.edit("model.stan", "y ~ normal(mu, sigma);", "y ~ normal(mu, sigma); target += 1;")
    done = evidence(project, *chains)
    found = strict_json(done.stdout)
    assert done.returncode == 3 and "`lp__` is -1.00 from" in found["notes"][0]
    assert any("log mass" in each or "integrate" in each for each in found["warnings"])


@pytest.mark.slow
@pytest.mark.cmdstan
@pytest.mark.parametrize(
    ("settings", "output", "draws"),
    [
        ("", "file", 1000),
        ("save_warmup=true thin=3", "file", 334),
        ("save_warmup=true adapt engaged=false", "file", 1000),
        ("save_warmup=true", "diagnostic_file", 1000),
    ],
)
def test_cmdstans_own_files(project, settings, output, draws):
    chains = run_cmdstan(project, "sample", *settings.split(), output=output)
    done = evidence(project, *chains)
    if "engaged" in settings:  # Its steps are too long, which only the warnings may show.
        assert strict_json(done.stdout)["log_evidence"]["diagnostics"]["draws"] == draws
    else:
        assert_is_exact(done, draws)


@pytest.mark.slow
@pytest.mark.cmdstan
def test_warm_up_is_found_with_the_comments_stripped(project):
    for name in (chains := run_cmdstan(project, "sample", "save_warmup=true")):
        lines = (project.folder / name).read_text().splitlines()
        project.write(name, "\n".join(line for line in lines if not line.startswith("#")) + "\n")
    assert_is_exact(evidence(project, *chains, "--engine", "cmdstan"), 1000)


@pytest.mark.slow
@pytest.mark.cmdstan
@pytest.mark.parametrize("method", ["variational", "pathfinder", "optimize"])
def test_approximations_are_refused(project, method):
    assert f"output of `{method}`" in evidence(project, *run_cmdstan(project, method)).stderr
