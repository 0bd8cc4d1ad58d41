import numpy as np
import pytest
from scipy import stats

from bfcheck.base.errors import InputError
from tests import projects
from tests.cases import slow

Y = [0.4, 1.1, -0.2, 0.9]
EXACT = [stats.multivariate_normal.logpdf(Y, cov=np.eye(4) + scale**2) for scale in (0.2, 1)]


def test_every_constant_is_kept_and_what_r_would_get_is_said(project):
    projects.normal(
        project, sampler={}, models={"H0": {"stan": "h0.stan", "prior": 0.8}, "H1": "h1.stan"}
    )
    project.edit("h0.stan", "target += normal_lpdf(mu | 0, 0.2)", "mu ~ normal(0, 0.2)")
    result = project.bf(data={"y": Y})
    assert [each.estimate for each in result.log_evidence.values()] == pytest.approx(
        EXACT, abs=0.005
    )
    assert result.log_bf_dropped["H1"] - result.log_bf["H1"].estimate == pytest.approx(
        -np.log(0.2 * np.sqrt(2 * np.pi))
    )
    assert result.probability["H1"] == pytest.approx(
        1 / (1 + 4 * np.exp(EXACT[0] - EXACT[1])), abs=0.002
    )


def test_a_precision_is_met_or_said_to_be_out_of_reach(project):
    projects.normal(project, lint=False)
    met = project.bf(data={"y": Y}, mcse=0.001)
    assert met.log_bf["H1"].mcse <= 0.001 and not met.warnings
    assert "More draws won't help" in project.bf(data={"y": Y}, mcse=1e-7).warnings[0]


def test_dispersed_starts_find_a_second_mode_that_a_shared_start_hides(project):
    plain = {"modes": "off", "cross_check": False}
    projects.normal(project, sampler={}, estimator=plain, lint=False)
    project.edit("h1.stan", "(y | mu, 1)", "(y | square(mu), 0.05)")
    assert "different modes" in project.bf(data={"y": Y}).warnings[0]
    shared = project.bf(data={"y": Y}, overrides={"sampler": {"init": {"mu": 0.75}}})
    assert any("share one start" in note for note in shared.notes)


def test_the_stored_audit_gives_its_verdict_and_the_distribution(project):
    projects.cheap(project, simulations=4000)
    project.run()
    result = project.bf(data={"y": 0.2}, run_folder=project.folder / "run")
    assert (result.audit.verdict, result.log_bf["H1"].estimate) == ("pass", pytest.approx(-0.3))
    found = result.distribution["H1"]
    assert found.surprise == pytest.approx(
        {"H1": stats.norm.sf(-0.8), "H0": stats.norm.cdf(0.2)}, abs=0.03
    )
    assert (found.auc, found.implied_prior) == pytest.approx(
        (stats.norm.cdf(np.sqrt(0.5)), 0.5), abs=0.02
    )
    assert not project.bf(
        data={"y": 0.2, "distance": 2}, run_folder=project.folder / "run"
    ).distribution
    project.edit("hooks.py", "** 2 / 2}", "** 2}")
    with pytest.raises(InputError, match="no finished audit of these models"):
        project.bf(data={"y": 0.2}, run_folder=project.folder / "run")


@pytest.mark.parametrize("source", ["Stan, _rep", slow("Stan, observe"), slow("ABC")])
def test_goodness_of_fit_rejects_bimodal_data_only(project, source):
    keys = {"simulator": {"observe": "hooks.py:observe"}} if "observe" in source else {}
    projects.normal(project, projects.OBSERVE, data={"N": 100}, lint=False, **keys)
    for file in ("h0.stan", "h1.stan") if "_rep" in source else ():
        project.edit(
            file,
            "1);\n}",
            "1);\n}\ngenerated quantities { array[N] real y_rep = normal_rng(rep_vector(mu, N), "
            "1); }",
        )
    rng = np.random.default_rng(1)
    for y, fits in (
        (rng.normal(size=100), True),
        (rng.normal(rng.choice([-0.95, 0.95], 100), 0.3), False),
    ):
        found = project.bf(data={"y": y}, tests_fit=True).goodness_of_fit["H1"]
        assert (found.p_value > 0.05, found.predictive) == (fits, source)


def test_one_models_data_file_does_not_replace_the_others_design(project):
    own = {
        name: {"stan": "h1.stan", "data": {"scale": scale}}
        for name, scale in (("H0", 0.2), ("H1", 1))
    }
    projects.normal(project, models=own, sampler={}, lint=False)
    project.edit("h1.stan", "int N;", "int N; real scale;")
    project.edit("h1.stan", "0, 1)", "0, scale)")
    assert project.bf(data={"y": Y, "scale": 1}).log_bf["H1"].estimate == pytest.approx(
        EXACT[1] - EXACT[0], abs=0.01
    )
    with pytest.raises(InputError, match="their own `scale`"):
        project.bf(data={"y": Y, "scale": 5})


def test_a_verdict_from_other_settings_says_so(project):
    projects.normal(project, simulations=10, lint=False)
    project.run()
    project.edit("audit.yaml", "draws: 300", "draws: 200")
    stored = project.bf(data={"y": Y}, run_folder=project.folder / "run").audit
    assert stored.differences == ["another sampler", "an earlier audit.yaml"]


def test_a_flat_prior_in_one_model_is_a_warning(project):
    projects.normal(project)
    project.edit("h1.stan", "target += normal_lpdf(mu | 0, 1);", "")
    assert "arbitrary" in project.bf(data={"y": Y}).warnings[-1]


@pytest.mark.parametrize(
    ("data", "words"), [({"Y": Y, "N": 4}, "have `Y`"), ({"response": Y}, "no program declares")]
)
def test_a_placeholder_is_not_taken_for_misnamed_data(project, data, words):
    projects.normal(project, data={"N": 4, "y": [0, 0, 0, 0]})
    with pytest.raises(InputError, match=words):
        project.bf(data=data)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "`y` is declared here.*\nGive it in `--data FILE`"),
        ({"simulator": {"observe": "hooks.py:simulate"}}, "its outcome.*\nAdd `--data FILE`"),
        ({"data": {"N": 4, "Y": Y}}, "`y` is declared here.*\nDid you mean `Y`"),
    ],
)
def test_forgotten_data_are_asked_for(project, keys, words):
    projects.normal(project, **keys)
    with pytest.raises(InputError, match=words):
        project.bf(data={})
