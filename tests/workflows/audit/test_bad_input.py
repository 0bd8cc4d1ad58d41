"""The trial turns a mistake into one message that points at the user's line."""

from pathlib import Path

import pytest

from bfcheck.base.errors import InputError
from tests import projects


@pytest.mark.parametrize(
    ("file", "old", "new", "words", "place"),
    [
        ("h1.stan", "(mu | 0, 1);", "(mu | 0, 1)", "Ill-formed", ("h1.stan", 5)),
        (
            "h1.stan",
            "int N;",
            "int N; int K;",
            "`K` is declared here but is not in the data",
            ("h1.stan", 1),
        ),
        ("h1.stan", "(y | mu, 1)", "(y | mu, -1)", "Scale parameter is -1", ("h1.stan", None)),
        ("hooks.py", 'data["N"]', '(2, data["N"] // 2)', "has shape 2 × 2", ("h0.stan", 1)),
        ("hooks.py", "else 1)", "else 1 / 0)", "ZeroDivisionError", ("hooks.py", 5)),
        ("hooks.py", "import numpy as np", "import nummpy", "No module named", ("hooks.py", 1)),
        ("hooks.py", "rng):", "rng)", "SyntaxError", ("hooks.py", 4)),
        ("hooks.py", "def simulate", "def simulat", "Did you mean `simulat`", ("hooks.py", None)),
        ("hooks.py", "model, data, rng", "model, rng", "TypeError", ("hooks.py", 4)),
        ("hooks.py", '"parameters"', '"parameter"', "Did you mean `parameters`", ("hooks.py", 4)),
        ("hooks.py", '{"mu": mu}', '{"mu": [mu, mu]}', "shape (2,)", ("audit.yaml", None)),
        ("hooks.py", '{"mu": mu}', '{"mu": map(abs, [mu])}', "as a map", ("hooks.py", 4)),
        (
            "hooks.py",
            "    mu = ",
            "    raise SystemExit(3)\n    mu = ",
            "sys.exit(3)",
            ("hooks.py", 5),
        ),
        ("audit.yaml", "draws: 300", "init: {Mu: 1}", "Did you mean `mu`", ("audit.yaml", None)),
    ],
)
def test_mistakes(project, file, old, new, words, place):
    projects.normal(project)
    project.edit(file, old, new)
    with pytest.raises(InputError) as refusal:
        project.run()
    assert words in str(refusal.value)
    assert (Path(refusal.value.file).name, refusal.value.line) == place


@pytest.mark.parametrize(
    ("key", "body", "words"),
    [
        ("accept", "def hook(data): return False", "kept none of 10,000"),
        ("accept", "def hook(data): return data['y'] > 0", "Return True or False"),
        (
            "quantities",
            "def hook(model, data, draws): return {'q': draws['mu'].sum()}",
            "depends on the other draws",
        ),
        ("quantities", "def hook(model, data, draws): return {'q': np.ones(3)}", "for each of"),
    ],
)
def test_hooks_that_break_their_contract(project, key, body, words):
    projects.normal(project, body, **{key: "hooks.py:hook"})
    with pytest.raises(InputError, match=words):
        project.run()


@pytest.mark.parametrize(
    ("result", "words"), [("{'H0': 0}", "for each of H0, H1"), ("{'H0': 0, 'H1': np.nan}", "NaN")]
)
def test_evidence_that_is_no_evidence(project, result, words):
    projects.cheap(project, f"def evidence(data, rng): return {result}")
    with pytest.raises(InputError, match=words):
        project.run()


def test_a_misspelt_parameter_is_pointed_out(project):
    projects.normal(project, simulations=4, lint=False)
    project.edit("hooks.py", '{"mu": mu}', '{"mu": mu, "muu": mu}')
    assert any("`muu` is in no Stan program" in note for note in project.run().notes)
