import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.stan.engines import get_engine
from bfcheck.stan.language.data import conform, with_overrides, with_placeholders

PROGRAM = """
data {
  int<lower=0> N;
  int K;
  matrix[N, K + 1] X;
  array[N] int<lower=1, upper=K> group;
  real scale;
}
"""
GOOD = {"N": 2, "K": 2, "X": [[1, 2, 3], [4, 5, 6]], "group": [1, 2], "scale": 1}


def test_values_are_converted_by_declaration(project):
    given = GOOD | {"N": [2.0], "group": [True, 2.0], "scale": "Inf", "label": "text", "gap": None}
    data = conform(project.program(PROGRAM), given)
    assert (data["N"], data["group"].tolist(), data["scale"]) == (2, [1, 2], np.inf)
    assert data["group"].dtype.kind == "i"
    assert data.keys() == GOOD.keys()


@pytest.mark.parametrize(
    ("change", "words", "line"),
    [
        ({"X": [[1, 2], [3, 4], [5, 6]]}, "shape 3 × 2, but .* needs shape 2 × 3", 4),
        ({"X": [1, 2, 3, 4, 5, 6]}, "has shape 6", 4),
        ({"X": [[1, 2, 3], [4]]}, "rows differ in length", 4),
        ({"group": [0, 1]}, "holds 0, outside its bound lower=1", 5),
        ({"group": [1.5, 1]}, "declared `int` but holds 1.5", 5),
        ({"scale": None}, "missing value", 6),
        ({"scale": "NA"}, "not a number", 6),
    ],
)
def test_misfits_cite_the_declaration(project, change, words, line):
    with pytest.raises(InputError, match=words) as refusal:
        conform(project.program(PROGRAM), GOOD | change)
    assert refusal.value.line == line


def test_a_missing_variable_suggests_its_near_namesake(project):
    given = {("Scale" if name == "scale" else name): value for name, value in GOOD.items()}
    with pytest.raises(InputError, match="Did you mean `Scale`"):
        conform(project.program(PROGRAM), given)


def test_placeholders_and_overrides_fit_the_declarations(project):
    program = project.program(PROGRAM)
    assert conform(program, with_placeholders(program, {"N": 3, "K": 2}))["X"].shape == (3, 3)
    assert conform(program, with_overrides(program, GOOD, {"N": 0}))["X"].shape == (0, 3)


@pytest.mark.parametrize(
    ("size", "value"),
    [
        ("size(X)", 6),
        ("size(group)", 2),
        ("size(rows_of)", 2),
        ("(K + 3) / 2", 2),
    ],
)
def test_sizes_are_counted_as_stan_counts_them(project, size, value):
    more = f"array[N] vector[3] rows_of; vector[{size}] v; }}"
    program = project.program(PROGRAM.replace("}", more))
    given = GOOD | {"rows_of": GOOD["X"], "v": np.ones(value)}
    assert get_engine("embedded").bind(program, given, 1).coordinates() == []
    with pytest.raises(InputError, match=f"needs shape {value}"):
        conform(program, given | {"v": np.ones(7)})
