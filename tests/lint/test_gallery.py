import pytest

from bfcheck.spec.loops import find_rejection_loop
from tests.lint.gallery import GALLERY

LONG = {
    "bounded_prior_matched_to_the_bias",
    "half_the_data",
    "large_constant_bias",
    "one_of_three",
    "underconfidence",
    "upside_down",
    "noisy_one_of_three",
    "noisy_reference_of_three",
    "own_rejection_with_programs",
    "wrong_likelihood_in_one_of_three",
}
CASES = [
    pytest.param(name, seed, marks=[pytest.mark.slow] * (seed > 1 or name in LONG))
    for name in GALLERY
    for seed in (1, 2, 3)
]


@pytest.mark.parametrize(("name", "seed"), CASES)
def test_the_first_cause_is_the_fault(project, name, seed):
    result = GALLERY[name].run(project, seed)
    assert result.verdict == "fail"
    assert [each for each in GALLERY[name].says if each not in result.causes[0]] == []
    if "A constant bias" in GALLERY[name].says:
        assert all(cause.startswith("A constant bias") for cause in result.causes)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("while True:\n  y = rng.normal()\n  if y > 0: return y", 2),
        ("for _ in range(99):\n  y = rng.normal()\n  if y > 0: break", 2),
        ("y = rng.normal()\nreturn y if y > 0 else simulate(model, data, rng)", 3),
        ("x = 0\nwhile abs(x) < 1:\n  x += rng.normal()", None),
        ("y = []\nwhile len(y) < 5:\n  y.append(rng.normal())", None),
        ("for n in range(5):\n  y = rng.normal()", None),
    ],
)
def test_only_a_loop_that_tries_again_is_a_rejection(project, body, line):
    code = "\n    ".join(["def simulate(model, data, rng):", *body.splitlines()])
    project.write("hooks.py", f"{code}\ndef evidence(data, rng): ...\n")
    estimator = {"method": "function", "function": "hooks.py:evidence"}
    project.spec(models=["H0", "H1"], simulator="hooks.py:simulate", estimator=estimator)
    assert find_rejection_loop(project.load()) == (line and f"{project.folder / 'hooks.py'}:{line}")
