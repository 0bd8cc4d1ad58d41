"""What the rules make of given measurements. Nothing is compiled or sampled here."""

import math
import re
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from bfcheck.inputs.files import as_data
from bfcheck.linting.linted_model import LintedModel, Probe
from bfcheck.linting.measured.engine import EngineMeasurement
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement, MissingMass
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.linting.rules import RULES
from bfcheck.records.evidence import Diagnostics, Evidence
from bfcheck.stan.factors.factorisation import Factorisation, known_outcomes
from bfcheck.stan.language.program import Place
from bfcheck.stan.rewrites.loading import load_program
from tests.linting.faulty import LOG_2, ON_C, UNNORMALISED, only_error
from tests.linting.programs import BOTH, DATA, MU, NORMAL, SIGMA, found, line_of, normal, stan

HALF_NORMAL = normal("real<lower=0> c;", ON_C)
ON_LOGS = stan(BOTH, f"{MU} {SIGMA} target += normal_lpdf(log(y) | mu, sigma);")
WITH_TILDE = normal("real c;", "c ~ normal(0, 10);")


def prior(log_mass=0, mcse=0.001, **more):
    fit = Diagnostics(chains=4, draws=1000, rhat=1, ess=4000)
    return PriorMeasurement(Evidence(estimate=log_mass, mcse=mcse, diagnostics=fit), **more)


def likelihood(log_mass=0, counts=(1,) * 6, **more):
    values, counts = {"y": np.array(DATA["y"])}, {"y": np.array(counts, float)}
    return LikelihoodMeasurement(values, counts, log_mass=log_mass, method="tracer", **more)


class Model(NamedTuple):
    """A program, and what is taken to have been measured on it."""

    text: str = normal()
    prior: PriorMeasurement = prior()
    likelihood: LikelihoodMeasurement = likelihood()
    offsets: tuple[float, ...] = ()
    dropped: tuple[float, ...] = ()


def linted_models(programs, models):
    known, data = known_outcomes(programs, None), as_data(DATA)
    return [
        LintedModel(
            f"H{at}",
            Factorisation(programs[at], known),
            data,
            EngineMeasurement(agreed=3),
            model.prior,
            model.likelihood,
            [Probe({"y": data["y"]}, offset, ()) for offset in model.offsets],
            list(model.dropped),
        )
        for at, model in enumerate(models)
    ]


@pytest.fixture
def judge(project):
    def apply(*models):
        files = [project.write(f"h{at}.stan", each.text) for at, each in enumerate(models)]
        linted = linted_models(list(map(load_program, files)), models)
        drops_constants = any(each.dropped for each in models)
        return apply_rules("audit", Comparison(linted, 0.001, drops_constants))

    return apply


def kinds(result):
    return [(each.rule, each.severity, each.model) for each in result.findings]


def test_sound_measurements_give_no_finding(judge):
    result = judge(Model(), Model())
    assert (result.verdict, result.findings) == ("pass", [])


@pytest.mark.parametrize("name", UNNORMALISED)
def test_a_missing_constant_is_placed_and_a_statement_is_advised(judge, name):
    declaration, statements, mass = UNNORMALISED[name]
    program = normal(declaration, statements)
    finding = only_error(judge(Model(), Model(program, prior(mass))), "prior_mass")
    assert finding.log_bf_shift == pytest.approx(mass)
    assert finding.line == line_of(program, statements.partition(";")[0] or declaration)
    assert len(re.findall(r"add `(.+?)`", finding.message)) == 1


@pytest.mark.parametrize(
    ("mass", "mcse", "verdict"),
    [(0.1, 0.001, "fail"), (0.1, 0.05, "inconclusive"), (0.015, 0, "pass")],
)
def test_a_prior_mass_must_be_beyond_its_error_and_not_negligible(judge, mass, mcse, verdict):
    assert judge(Model(), Model(prior=prior(mass, mcse))).verdict == verdict


def test_a_constant_that_every_model_lacks_is_a_note(judge):
    half = Model(HALF_NORMAL, prior(-LOG_2))
    assert kinds(judge(half, half)) == [("prior_mass", "note", "H0")]


def test_the_reference_is_blamed_when_it_is_the_one(judge):
    result = judge(Model(HALF_NORMAL, prior(-LOG_2)), Model())
    assert kinds(result) == [("prior_mass", "error", "H0")]


@pytest.mark.parametrize(
    ("theirs", "severity"),
    [({}, "error"), ({"sigma": "flat"}, "error"), ({"sigma": "1/sigma"}, "note")],
    ids=["proper", "another shape", "the same"],
)
def test_an_improper_prior_is_allowed_only_if_all_models_share_it(judge, theirs, severity):
    program = stan(BOTH, f"{MU} target += -log(sigma); {NORMAL}")
    ours = Model(program, prior(improper={"sigma": "1/sigma"}, same_role=frozenset(["sigma"])))
    result = judge(Model(prior=prior(improper=theirs)), ours)
    assert kinds(result)[0] == ("flat_prior", severity, "H1" if severity == "error" else "H0")


def test_a_skipped_observation_is_an_error_unless_every_model_skips_it(judge):
    skipping = Model(likelihood=likelihood(counts=[1, 1, 0, 1, 1, 1]))
    assert "skips `y[3]`" in only_error(judge(Model(), skipping), "same_observations").message
    assert kinds(judge(skipping, skipping)) == [("same_observations", "warning", "H0")]


@pytest.mark.parametrize(
    ("text", "rule"), [(normal(), "likelihood_mass"), (ON_LOGS, "outcome_scale")]
)
def test_a_likelihood_s_constant_is_an_error_unless_every_model_lacks_it(judge, text, rule):
    off = Model(text, likelihood=likelihood(1.5))
    assert only_error(judge(Model(), off), rule).log_bf_shift == pytest.approx(1.5)
    assert kinds(judge(off, off)) == [("likelihood_mass", "note", "H0")]


def test_a_mass_that_changes_with_the_parameters_never_cancels(judge):
    missing = MissingMass(-2, -0.1, Place("h1.stan", 1))
    cut = Model(likelihood=likelihood(None, varies=True, missing=missing))
    result = judge(cut, cut)
    assert kinds(result) == [("likelihood_mass", "error", name) for name in ("H0", "H1")]
    assert all(each.changes_shape for each in result.findings)


def test_what_was_not_measured_is_unknown_though_no_rule_speaks(judge):
    unmeasured = Model(
        prior=PriorMeasurement(was_separated=False, obstacle="it is too long."),
        likelihood=LikelihoodMeasurement(obstacle="it is too long"),
    )
    result = judge(Model(), unmeasured)
    unknown = [(each.name, each.model) for each in result.premises if each.status == "unknown"]
    assert unknown == [("prior", "H1"), ("likelihood", "H1"), ("sample_space", None)]
    assert (result.verdict, result.findings) == ("inconclusive", [])


@pytest.mark.parametrize(
    ("offsets", "words", "shift"),
    [
        ((0.3, 0.3, 0.3), "constant offset", pytest.approx(0.3)),
        ((0, 0.5, -0.2), "varying amount", None),
        ((0, -math.inf, -math.inf), "zero density", None),
    ],
)
def test_offsets_from_the_simulator(judge, offsets, words, shift):
    result = judge(Model(offsets=(0, 0, 0)), Model(offsets=offsets))
    finding = only_error(result, "simulator_density")
    assert words in finding.message and finding.log_bf_shift == shift


@pytest.mark.parametrize(
    ("dropped", "severity", "shift"),
    [((3, 3), "error", pytest.approx(2)), ((3, 4), "error", None), ((1, 1), "note", None)],
    ids=["constant", "varying", "cancelling"],
)
def test_dropped_constants_count_by_their_difference(judge, dropped, severity, shift):
    result = judge(Model(WITH_TILDE, dropped=(1, 1)), Model(WITH_TILDE, dropped=dropped))
    (finding,) = result.findings
    assert (finding.rule, finding.severity) == ("dropped_constants", severity)
    assert finding.log_bf_shift == shift


def test_a_registered_rule_shows_in_the_result(judge, monkeypatch):
    def findings(comparison):
        for model in comparison.models:
            for name in model.factorisation.flow.parameters.keys() - {"mu", "sigma"}:
                yield model.finding("extra", "error", model.declaration_of(name), f"`{name}`")

    rule = Rule("extra", "no extra parameter", None, findings, lambda model, _: model.name == "H1")
    monkeypatch.setitem(RULES, rule.name, rule)
    program = normal("real<lower=0, upper=1> c;")
    result = judge(Model(), Model(program))
    (finding,) = found(result, "extra")
    assert (result.verdict, finding.model, finding.line) == ("fail", "H1", line_of(program, "> c"))
    usual = [
        "prior_mass",
        "engine_density",
        "same_observations",
        "flat_prior",
        "outcome_prior",
        "outcome_scale",
        "likelihood_mass",
    ]
    assert result.checked == {"H0": usual, "H1": [*usual, "extra"]}


def test_reading_the_titles_loads_neither_scipy_nor_a_session():
    code = "import sys; from bfcheck.linting.rules import RULES; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bfcheck.linting.rules.prior_mass" in loaded
    assert not {"scipy", "stanli", "bfcheck.simulate.session"} & set(loaded)
