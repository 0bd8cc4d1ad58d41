import subprocess
import sys

from bfcheck.linting.rule import Rule
from bfcheck.linting.rules import RULES
from tests.linting.programs import found, line_of, lint, normal


def test_a_registered_rule_shows_in_the_result(project, monkeypatch):
    def findings(comparison):
        for model in comparison.models:
            for name in model.terms.flow.parameters.keys() - {"mu", "sigma"}:
                yield model.finding("extra", "error", model.declaration_of(name), f"`{name}`")

    rule = Rule("extra", "no extra parameter", findings, lambda model, _: model.name == "H1")
    monkeypatch.setitem(RULES, rule.name, rule)
    program = normal("real<lower=0, upper=1> c;")
    result = lint(project, program)
    (finding,) = found(result, "extra")
    assert (result.verdict, finding.model, finding.line) == ("fail", "H1", line_of(program, "> c"))
    usual = [
        "prior_mass",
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
