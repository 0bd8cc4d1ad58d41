"""Runs that an earlier release stored are reused, unless a correction may have changed them."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from bfcheck import load_result
from bfcheck.store import identity
from bfcheck.store.runs import open_run
from tests.helpers import DATA
from tests.stan.engines.differential.outcomes import program_of


@pytest.fixture
def released(project, monkeypatch):
    shutil.copytree(DATA / "released", project.folder, dirs_exist_ok=True)
    # Other versions of these rightly give other keys.
    versions = open_run(project.folder / "runs" / "half_normal").provenance.versions
    monkeypatch.setattr(np, "__version__", versions["numpy"])
    monkeypatch.setattr(identity, "engine_identity", lambda _: f"stanli {versions['stanli']}")
    return project


@pytest.mark.parametrize("name", ["half_normal", "exact"])
def test_its_simulations_are_judged_again_and_only_failures_computed_again(released, name):
    folder = released.folder / "runs" / name
    before = load_result(folder)
    journals = {path: path.read_bytes() for path in folder.glob("*.tsv")}
    after = released.run(f"{name}.yaml", out=folder)
    ((path, stored),) = journals.items()
    assert list(folder.glob("*.tsv")) == [path] and path.read_bytes().startswith(stored)
    added = path.read_bytes().removeprefix(stored).splitlines()
    assert len(added) == before.simulations.failed and all(b"\tfailed\t" in each for each in added)
    assert before.provenance.versions["bfcheck"] == "0.1.0" != after.provenance.versions["bfcheck"]
    # A later release may have more checks, and the summary's first sentence counts them.
    assert after.verdict == before.verdict and after.bias.keys() == before.bias.keys()
    assert set(before.summary[1:]) <= set(after.summary)
    p_values = {(check.name, check.subject): check.p_value for check in after.checks}
    assert [p_values[check.name, check.subject] for check in before.checks] == pytest.approx(
        [check.p_value for check in before.checks]
    )


def test_a_program_with_functions_gets_a_key_that_release_0_1_0_never_made(released):
    released.edit("h0.stan", "data {", "functions { real f(real y) { return y; } } data {")
    released_key = "1adf1cb87039046c6c3092da"
    assert identity.simulations_key(released.load("half_normal.yaml"), {}) != released_key


def test_a_program_with_a_cdf_is_simulated_again(released):
    assert not identity.corrections(released.load("half_normal.yaml"))
    released.edit("h0.stan", "y ~", "target += normal_cdf(y | 0, 1); y ~")
    assert identity.corrections(released.load("half_normal.yaml"))


LOOP = "for (n in 1:N) mu ~ normal(0, 9); y ~"
RANDOM = "transformed data { real z = normal_rng(0, 1); } parameters {"
SUM = (
    "functions { real f_lpdf(array[] real a, int b, int c) { return normal_lupdf(a | 0, 1); } } "
    "data {"
)
CHANGES = {
    "truncation": [("y ~ normal(mu, 1)", "y ~ normal(mu, 1) T[-9, ]")],
    "repeated densities": [("y ~", LOOP)],
    "dropped constants": [("data {", SUM), ("y ~", "target += reduce_sum(f_lupdf, {mu}, 1); y ~")],
    "functions and control flow": [("y ~", "real z = 1; if (mu > 0) z = 3; y ~")],
    "random transformed data": [
        ("parameters {", RANDOM),
        ("mu, 1);\n}", "mu, 1); } generated quantities { real w = normal_rng(z, 1); }"),
    ],
}


@pytest.mark.parametrize("correction", CHANGES)
def test_a_correction_of_the_embedded_engine_spares_audits_on_cmdstan(released, correction):
    for change in CHANGES[correction]:
        released.edit("h1.stan", *change)
    audit = released.load("half_normal.yaml")
    assert correction in identity.corrections(audit)
    on_cmdstan = replace(audit, spec=audit.spec.model_copy(update={"engine": "cmdstan"}))
    assert correction not in identity.corrections(on_cmdstan)


@pytest.mark.parametrize("model", ["void-return/h1.stan", "gp-ard/h1.stan"])
def test_a_program_that_the_engine_ran_wrongly_is_simulated_again(released, model):
    audit = released.load("half_normal.yaml")
    stan = audit.models[1].stan.rewritten(program_of((DATA / "inputs" / model).read_text()))
    changed = replace(audit, models=[audit.models[0], replace(audit.models[1], stan=stan)])
    assert "functions and control flow" in identity.corrections(changed)


@pytest.mark.parametrize(
    "statement",
    [
        "target += divide(N, 2) * mu;",
        "target += N ./ 2 * mu;",
        "target += linspaced_vector(1, 0, 2) * mu;",
        "for (z in rep_matrix(y, 2)) target += z;",
        "int n = 2; for (i in 1:n) n = 1;",
    ],
)
def test_a_program_that_was_traced_wrongly_is_simulated_again(released, statement):
    released.edit("h1.stan", "y ~", f"{statement} y ~")
    audit = released.load("half_normal.yaml")
    assert "tracing" not in identity.corrections(audit)
    derived = replace(audit, spec=audit.spec.model_copy(update={"simulator": None}))
    assert "tracing" in identity.corrections(derived)


def test_programs_that_were_right_are_not_simulated_again(released):
    released.edit("h1.stan", "mu ~ normal(0, 1)", "mu ~ normal(0, 1) T[0, ]")
    released.edit("h1.stan", "y ~ normal(mu, 1)", "for (n in 1:N) y[n] ~ normal(mu, 1)")
    released.edit("h1.stan", "parameters {", f"{RANDOM} unit_vector[3] u;")
    assert not identity.corrections(released.load("half_normal.yaml"))
    with_constants = released.load("half_normal.yaml", constants="full")
    assert identity.corrections(with_constants) == ["unit vectors"]


def test_bf_says_when_a_correction_has_outdated_the_stored_audit(released):
    options = {"data": {"y": [0.3, 1.2, -0.4, 0.9]}, "run_folder": released.folder / "runs/exact"}
    current = released.bf("exact.yaml", **options)
    assert current.distribution and not current.audit.differences
    outdated = released.bf("exact.yaml", overrides={"witness": True}, **options)
    assert not outdated.distribution and outdated.audit.differences == ["an earlier bfcheck"]
