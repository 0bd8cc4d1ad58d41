"""`bridge_sample_pymc` against closed forms, and against the same model in Stan."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import bfcheck
from bfcheck import InputError, bridge_sample_pymc
from tests.helpers import strict_json

pytestmark = [pytest.mark.pymc, pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
Y = np.array([0.3, -0.4, 1.2, 0.8, 0.1, 1.9, 0.6, -0.2])
QUIET = {
    "chains": 2,
    "cores": 1,
    "draws": 2000,
    "tune": 500,
    "random_seed": 1,
    "progressbar": False,
}


@pytest.fixture(scope="module")
def pm():
    import pymc

    return pymc


def sampled(pm, build, **settings):
    with pm.Model() as model:
        build(pm)
        return pm.sample(**QUIET | settings, compute_convergence_checks=False), model


def agrees(found, exact):
    return abs(found.estimate - exact) < 0.005 + 4 * found.mcse and found.mcse < 0.05


def simplex(pm):
    pm.Multinomial("y", 12, pm.Dirichlet("p", [1, 2, 3]), observed=[5, 3, 4])


def bound_by_another(pm):
    pm.Normal("y", pm.Uniform("mu", 0, pm.Uniform("top", 1, 3)), 1, observed=0.7)


def angle(pm):
    pm.VonMises("y", pm.VonMises("direction", 0, 0.5), 1, observed=2.5)


def zero_sum(pm):
    pm.Normal("y", pm.ZeroSumNormal("effects", 1, shape=3), 1, observed=Y[:3])


def covariance(pm):
    pm.LKJCholeskyCov("chol", n=3, eta=2, sd_dist=pm.LogNormal.dist(0, 0.3, shape=3))
    pm.Normal("y", pm.Normal("mu"), 1, observed=0.7)


def by_top(top):
    return (stats.norm.cdf(top - 0.7) - stats.norm.cdf(-0.7)) / top / 2


def by_direction(x):
    return stats.vonmises.pdf(x, 0.5) * stats.vonmises.pdf(2.5 - x, 1)


EXACT = {
    simplex: stats.dirichlet_multinomial.logpmf([5, 3, 4], [1, 2, 3], 12),
    bound_by_another: math.log(integrate.quad(by_top, 1, 3)[0]),
    angle: math.log(integrate.quad(by_direction, -math.pi, math.pi)[0]),
    zero_sum: stats.multivariate_normal.logpdf(Y[:3], cov=2 * np.eye(3) - 1 / 3),
    covariance: stats.norm.logpdf(0.7, 0, math.sqrt(2)),
}


@pytest.mark.parametrize("build", EXACT, ids=lambda build: build.__name__)
@pytest.mark.smoke
def test_transforms(pm, build):
    found = bridge_sample_pymc(*sampled(pm, build))
    assert agrees(found, EXACT[build]) and not found.warnings, (found, EXACT[build])


def test_priors_without_mass_1_are_named(pm):
    def build(pm):
        ordered = pm.distributions.transforms.ordered
        means = pm.Normal("means", shape=3, transform=ordered, initval=[-1, 0, 1])
        pm.Normal("y", means + pm.Flat("level"), 1, observed=Y[:3])

    cut, flat = bridge_sample_pymc(*sampled(pm, build, target_accept=0.9)).warnings
    mass = float(cut.partition("`means` has log mass ")[2].partition(",")[0])
    assert mass == pytest.approx(-special.gammaln(4), abs=0.1) and "`level` is flat" in flat


@pytest.mark.smoke
def test_draws_of_another_model_are_refused(pm):
    def with_data(y):
        return lambda pm: pm.Normal("y", pm.Normal("mu"), pm.HalfNormal("sigma"), observed=y)

    idata, model = sampled(pm, with_data(Y))
    with pm.Model() as other:
        with_data(Y + 0.5)(pm)
    with pytest.raises(InputError, match="not from this model"):
        bridge_sample_pymc(idata, other)
    with pytest.raises(InputError, match="no posterior draws"):
        bridge_sample_pymc(model, idata)
    del idata["sample_stats"]
    assert "cannot have come from" in bridge_sample_pymc(idata, other).warnings[0]
    assert not bridge_sample_pymc(idata, model).warnings


def test_bambi_with_its_centred_intercept_and_omitted_offsets():
    import bambi
    import pandas as pd

    table = pd.DataFrame(
        {"y": Y, "x": np.arange(8.0), "g": list("aabbccdd"), "f": list("uvwuvwuv")}
    )
    normal, half = bambi.Prior("Normal", mu=0, sigma=1), bambi.Prior("HalfNormal", sigma=0.5)
    priors = {"Intercept": normal, "common": normal, "sigma": 1.0}
    priors["1|g"] = bambi.Prior("Normal", mu=0, sigma=half)
    model = bambi.Model("y ~ x + f + (1|g)", table, priors=priors)
    idata = model.fit(**QUIET, target_accept=0.9)
    design = np.column_stack([table.x, table.f == "v", table.f == "w"]).astype(float)
    design -= design.mean(axis=0)
    same_group = np.equal.outer(table.g.to_numpy(), table.g.to_numpy()).astype(float)

    def by_sd(sd):
        covariance = 1 + design @ design.T + sd**2 * same_group + np.eye(8)
        return stats.multivariate_normal.pdf(Y, cov=covariance) * stats.halfnorm.pdf(sd, 0, 0.5)

    exact = math.log(integrate.quad(by_sd, 0, 4, epsabs=0)[0])
    assert agrees(bridge_sample_pymc(idata, model), exact)
    with pytest.raises(InputError, match=r"give the `bambi\.Model`"):
        bridge_sample_pymc(idata, model.backend.model)


@pytest.mark.cmdstan
def test_one_model_has_one_evidence_through_bf_evidence_and_pymc(pm, project):
    from tests.workflows.test_evidence import DATA, PROGRAM, run_cmdstan

    def build(pm):
        pm.Normal("y", pm.Normal("mu"), pm.LogNormal("sigma", 0, 0.5), observed=DATA["y"])

    paths = [project.write(name, PROGRAM) for name in ("model.stan", "twin.stan")]
    chains = run_cmdstan(project)
    printed = project.command(
        "evidence", "model.stan", "--data", "data.json", *chains, "-f", "json"
    )
    from_files = bfcheck.Evidence(**strict_json(printed.stdout)["log_evidence"])
    from_bf = bfcheck.bayes_factor(paths, data=DATA, workers=1).log_evidence["model"]
    from_pymc = bridge_sample_pymc(*sampled(pm, build))
    print(from_bf, from_files, from_pymc, sep="\n")
    for one, other in [(from_bf, from_files), (from_bf, from_pymc), (from_files, from_pymc)]:
        assert abs(one.estimate - other.estimate) < 3 * math.hypot(one.mcse, other.mcse) < 0.03


RING = np.roll(np.eye(8), 1, axis=0) + np.roll(np.eye(8), -1, axis=0)
CAR_COVARIANCE = np.linalg.inv(2 * np.eye(8) - 0.8 * RING)


@pytest.mark.parametrize("is_observed", [False, True])
def test_the_constant_that_car_lacks_is_restored(pm, is_observed):
    def build(pm):
        tau = pm.Gamma("tau", 4, 2)
        field = pm.CAR("field", np.zeros(8), RING, 0.8, tau, observed=Y if is_observed else None)
        if not is_observed:
            pm.Normal("y", field, 1, observed=Y)

    def by_tau(tau):
        covariance = CAR_COVARIANCE / tau + (0 if is_observed else np.eye(8))
        return stats.multivariate_normal.pdf(Y, cov=covariance) * stats.gamma.pdf(tau, 4, scale=0.5)

    found = bridge_sample_pymc(*sampled(pm, build))
    assert agrees(found, math.log(integrate.quad(by_tau, 0, 30, epsabs=0)[0]))
    assert "corrected" in found.notes[0] and not found.warnings


def masses_of(pm, build):
    from bfcheck.estimators.pymc.density import PymcDensity
    from bfcheck.estimators.pymc.masses import check_masses

    with pm.Model() as model:
        build(pm)
    names = [each.name for each in model.free_RVs]
    values = pm.draw(model.free_RVs, 2, random_seed=1)
    draws = [dict(zip(names, each, strict=True)) for each in zip(*values, strict=True)]
    return check_masses(PymcDensity(model), draws, seed=1)


def test_normalised_multivariate_densities_are_left_alone(pm):
    def build(pm):
        scale = pm.HalfNormal("scale", 100)
        mean = pm.MvNormal("mean", np.zeros(8), scale * CAR_COVARIANCE)
        pm.MvStudentT("heavy", nu=4, mu=np.zeros(8), scale=CAR_COVARIANCE)
        pm.MvNormal("y", mean, CAR_COVARIANCE, observed=[Y, -Y, 2 * Y])

    checks = masses_of(pm, build)
    assert not (checks.lacking or checks.warnings or checks.notes)


def test_a_custom_density_is_known_under_any_name(pm):
    doubled = {
        "logp": lambda value: pm.logp(pm.Normal.dist(), value) + math.log(2),
        "random": lambda rng, size: rng.normal(size=size),
        "class_name": "Doubled",
    }

    def build(pm):
        pm.CustomDist("mu", **doubled)
        pm.CustomDist("y", **doubled, observed=Y)
        pm.Mixture("z", [0.5, 0.5], [pm.CustomDist.dist(**doubled), pm.Normal.dist()], observed=Y)

    checks = masses_of(pm, build)
    assert "`mu` has log mass 0.69" in checks.warnings[0] and not checks.lacking
    assert "likelihood of `y` and `z`" in checks.notes[0]
