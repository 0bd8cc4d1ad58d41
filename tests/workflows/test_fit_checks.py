"""`bridge_sample_fit` warns of what `bf` does, and of constants that no other model cancels."""

import math

import pytest

from bfcheck import Evidence, bridge_sample_fit
from bfcheck.models.stan import StanModel
from bfcheck.workflows.fit_checks import with_lint_remarks
from tests.linting.correct import AMBIGUOUS
from tests.linting.programs import DATA, normal

CUT = normal("ordered[5] c;", "c ~ normal(0, 1);")


def remarks(project, text):
    return with_lint_remarks(
        Evidence(estimate=0), StanModel(project.program(text)), DATA, 1, project.pool
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (normal("real c;").replace("(y |", "(log(y) |"), ["`c` is flat", "constant or a Jacobian"]),
        (AMBIGUOUS["censored_latent"], []),
    ],
    ids=["faulty", "unchecked"],
)
def test_faults_are_warnings_and_what_was_not_checked_is_a_note(project, text, words):
    found = remarks(project, text)
    assert len(found.warnings) == len(words)
    assert all(each in warning for each, warning in zip(words, found.warnings, strict=True))
    assert any("not checked" in note for note in found.notes) == (not words)


@pytest.mark.slow
@pytest.mark.cmdstan
def test_a_fit_whose_prior_lacks_a_constant(project):
    import cmdstanpy

    from bfcheck.stan.engines.toolchain import executable

    model = cmdstanpy.CmdStanModel(exe_file=executable(project.program(CUT)))
    fit = model.sample(DATA, chains=2, seed=1, show_progress=False)
    (warning,) = bridge_sample_fit(fit, project.folder / "model.stan", DATA).warnings
    mass = float(warning.partition("log mass ")[2].partition(",")[0])
    assert mass == pytest.approx(-math.lgamma(6), abs=0.03) and "lgamma(5 + 1)" in warning
