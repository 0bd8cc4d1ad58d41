"""`bf` adds up the modes of a posterior, and gets a second opinion. The values are exact ones."""

import math

import numpy as np
import pytest
from scipy import stats

from benchmarks import known_evidence as known
from benchmarks.known_evidence import CASES, Case
from bfcheck.base.errors import FitError
from bfcheck.stan.engines.json_data import dump_data
from tests.cases import slow
from tests.helpers import strict_json
from tests.linting.programs import stan
from tests.verdict.gallery import LIKELIHOOD, NULL, Broken

PLAIN = {"modes": "off", "cross_check": False}
ENGINES = ["embedded", pytest.param("cmdstan", marks=[pytest.mark.cmdstan, pytest.mark.slow])]


def write(project, case, **keys):
    """Writes an audit that compares the model with itself."""
    project.write("model.stan", case.program)
    project.write("data.json", dump_data(case.data))
    models = dict.fromkeys(("H0", "H1"), "model.stan")
    project.spec(models=models, data="data.json", lint=False, **keys)


def evidence_of(project, case, **keys):
    write(project, case, **keys)
    result = project.bf()
    return result.log_evidence["H1"], result


@pytest.mark.parametrize(
    ("name", "count", "likeness"),
    [
        slow("mixture of 3", 6, "relabellings"),
        ("mixture of 2", 2, "relabellings"),
        slow("mixture of 4", 24, "relabellings"),
        ("unequal modes", 3, None),
        slow("factor", 2, "sign flips"),
        slow("factor with scores", 2, "sign flips"),
        slow("Cauchy conflict", 2, None),
        slow("signs of 4", 16, "sign flips"),
        slow("overlapping modes", 2, None),
        ("Jeffreys prior", 1, None),
        slow("200 groups", 1, None),
        slow("3 components, 2 clusters", 1, None),
    ],
)
def test_the_modes_are_counted_and_added_up(project, name, count, likeness):
    case = CASES[name]()
    found, result = evidence_of(project, case)
    assert found.estimate == pytest.approx(case.log_evidence, abs=0.03)
    assert (result.modes["H1"], found.modes.likeness, result.warnings) == (count, likeness, [])
    assert sum(found.modes.shares) == pytest.approx(1, abs=0.01)


def test_shares_are_those_of_the_evidence_and_not_of_the_chains(project):
    found, _ = evidence_of(project, known.bumps([0.1, 0.9], [0, 14], [2, 0.1], 1))
    assert found.modes.shares == pytest.approx([0.9, 0.1], abs=0.01)


@pytest.mark.slow
def test_a_narrow_mode_within_a_wide_one_is_not_lost(project):
    case = CASES["spike in a slab"]()
    found, _ = evidence_of(project, case)
    assert found.estimate == pytest.approx(case.log_evidence, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_chains_in_a_minor_mode_are_left_out(project, engine):
    case = known.reaction_times()
    found, result = evidence_of(project, case, engine=engine)
    assert found.estimate == pytest.approx(case.log_evidence, abs=0.02) and not result.warnings
    assert any("Some chains of H1 stayed where" in note for note in result.notes)


@pytest.mark.cmdstan
@pytest.mark.slow
def test_cmdstan_searches_and_cross_checks(project):
    case = known.mixture(2, 2)
    found, result = evidence_of(project, case, engine="cmdstan")
    assert found.estimate == pytest.approx(case.log_evidence, abs=0.02) and result.modes["H1"] == 2
    assert found.cross_check.outcome == "agrees"


def test_without_a_search_the_cross_check_sees_a_missed_mode(project):
    case, start = known.mixture(3, 3), {"mu": [-8, 0, 8], "w": [0.3, 0.3, 0.4]}
    write(project, case, sampler={"init": start}, estimator={"modes": False})
    done = project.command("bf", "audit.yaml", "-o", "out.json")
    result = strict_json((project.folder / "out.json").read_text())
    found, printed = result["log_evidence"]["H1"], " ".join(done.stdout.split())
    assert done.returncode == 3 and result["modes"] == {}
    assert found["estimate"] == pytest.approx(case.log_evidence - math.log(6), abs=0.03)
    assert found["cross_check"]["estimate"] == pytest.approx(case.log_evidence, abs=0.4)
    assert "but sequential Monte Carlo gives" in printed and "disagrees" in printed
    assert "Likely remedy for H1: Set `estimator: {modes: search}`" in printed


def test_with_both_off_it_is_plain_bridge_sampling(project):
    case = known.mixture(2, 2)
    found, result = evidence_of(project, case, sampler={"init": {"mu": [-4, 4]}}, estimator=PLAIN)
    assert found.estimate == pytest.approx(case.log_evidence - math.log(2), abs=0.02)
    assert (found.modes, found.cross_check, result.warnings) == (None, None, [])


@pytest.mark.slow
def test_half_of_the_chains_start_from_the_prior(project):
    case = known.reaction_times()
    near, _ = evidence_of(project, case, estimator=PLAIN, sampler={"init": 2, "draws": 200})
    both, _ = evidence_of(project, case, estimator=PLAIN, sampler={"chains": 32, "draws": 50})
    assert near.estimate < case.log_evidence - 5 or near.warnings
    assert both.diagnostics.rhat > 1.2


@pytest.mark.slow
def test_a_search_that_keeps_finding_modes_says_what_would_help(project):
    case = known.squares(10)
    found, result = evidence_of(project, case, estimator={"cross_check": False})
    assert found.modes.is_unfinished and "new modes were still turning up" in result.warnings[0]
    assert "`ordered`" in result.remedies[0] and any("at least" in each for each in result.notes)
    # The 1,024 modes have equal shares, so this is the evidence of those that were found.
    expected = case.log_evidence + math.log(found.modes.count / 2**10)
    assert found.estimate == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
def test_an_audit_whose_search_cannot_find_every_mode_says_so(project):
    keys = {"estimator": {"modes": "search"}, "simulations": 20, "lint": False}
    model = stan(
        "real mu; vector[18] z;",
        f"""target += normal_lpdf(mu | 0, 1); {LIKELIHOOD}
        target += normal_lpdf(abs(z) | 1, 0.05) - 18 * log(2);""",
    )
    result = Broken([], {"H0": NULL, "H1": model}, keys=keys).run(project, 1)
    assert result.causes[0].startswith("Missed modes: the posterior of H1 has more modes than")


def test_a_flat_prior_above_a_bound_is_cross_checked_too(project):
    program = "data { real y; } parameters { real<lower=1> mu; } model { y ~ normal(mu, 1); }"
    found, result = evidence_of(project, Case(program, {"y": 20}, 0))
    assert found.estimate == pytest.approx(0, abs=0.02) and not result.warnings
    assert (found.cross_check.outcome, result.modes["H1"]) == ("agrees", 1)


@pytest.mark.parametrize(
    "name", ["mean and SD in ms", slow("mixture of 2"), slow("reaction times")]
)
def test_smc_as_the_estimator(project, name):
    case = CASES[name]()
    found, result = evidence_of(project, case, estimator="smc")
    assert abs(found.estimate - case.log_evidence) < 4 * found.mcse < 0.1
    assert (result.estimator, found.particles.runs, result.warnings) == ("smc", 8, [])


def test_smc_of_a_model_without_parameters_is_exact(project):
    program = "data { real y; } model { y ~ normal(0, 2); }"
    found, _ = evidence_of(project, Case(program, {"y": 0}, 0), estimator="smc")
    assert found.estimate == pytest.approx(-math.log(2 * math.sqrt(2 * math.pi)))


def test_the_exact_evidence_of_a_mixture_agrees_with_quadrature():
    case, means, w = known.mixture(2, 2), np.arange(-45, 45, 0.25), np.arange(0.005, 1, 0.01)
    first, second, w = np.meshgrid(means, means, w, sparse=True)
    density = 6 * w * (1 - w) * np.exp(-(first**2 + second**2) / 450) / (450 * np.pi)
    for y in case.data["y"]:
        kernels = w * np.exp(-((y - first) ** 2) / 2) + (1 - w) * np.exp(-((y - second) ** 2) / 2)
        density = density * kernels / np.sqrt(2 * np.pi)
    assert np.log(density.sum() * 0.25**2 * 0.01) == pytest.approx(case.log_evidence, abs=1e-3)


@pytest.mark.slow
def test_a_spike_in_the_prior_of_one_of_many_parameters(project):
    y = np.linspace(-1.2, 2.2, 20)
    program = """
    data { vector[20] y; }
    parameters { real d; vector[20] u; }
    model {
      target += log_mix(0.5, normal_lpdf(d | 0, 0.001), normal_lpdf(d | 0, 1));
      u ~ normal(0, 0.5);
      y ~ normal(d + u, 1);
    }"""
    parts = [stats.multivariate_normal.pdf(y, cov=1.25 * np.eye(20) + sd**2) for sd in (0.001, 1)]
    found, _ = evidence_of(project, Case(program, {"y": y}, 0))
    assert found.estimate == pytest.approx(math.log(np.mean(parts)), abs=0.03)


TWO_PLACES = "data { real y; } parameters { real m; } model { %s y ~ normal(m, 200); }"


@pytest.mark.slow
def test_smc_starts_from_both_parts_of_a_prior(project):
    prior = "target += log_mix(0.5, normal_lpdf(m | 300, 30), normal_lpdf(m | 900, 30));"
    found, _ = evidence_of(project, Case(TWO_PLACES % prior, {"y": 650}, 0), estimator="smc")
    exact = math.log(stats.norm.pdf(650, [300, 900], math.hypot(30, 200)).mean())
    assert found.estimate == pytest.approx(exact, abs=0.08)


def test_smc_refuses_an_improper_prior(project):
    write(project, Case(TWO_PLACES % "", {"y": 650}, 0), estimator="smc")
    with pytest.raises(FitError, match=r"(?s)cannot start from an improper.*`estimator: bridge`"):
        project.bf()


@pytest.mark.slow
def test_a_cross_check_that_misses_a_mode_raises_no_alarm(project):
    program = "data { vector[2] y; } parameters { real m; } model { y ~ student_t(4, m, 5); }"
    found, result = evidence_of(project, Case(program, {"y": [0, 900]}, 0))
    exact = math.log(stats.t.pdf(np.arange(-3000.0, 4000), 4, [[0], [900]], 5).prod(axis=0).sum())
    assert found.estimate == pytest.approx(exact, abs=0.03) and not result.warnings


@pytest.mark.slow
def test_the_best_of_a_million_modes_is_reached_or_there_is_a_warning(project):
    y = np.resize([0.36, -0.4, 0.45], 20)
    program = """
    data { vector[20] y; }
    parameters { vector[20] b; }
    model {
      for (i in 1:20)
        target += log_mix(0.5, normal_lpdf(b[i] | -1, 0.1), normal_lpdf(b[i] | 1, 0.1));
      y ~ normal(b, 0.42);
    }"""
    exact = np.log(stats.norm.pdf(y, [[-1], [1]], math.hypot(0.1, 0.42)).mean(axis=0)).sum()
    found, _ = evidence_of(project, Case(program, {"y": y}, 0))
    assert found.warnings or found.estimate == pytest.approx(exact, abs=0.05)
