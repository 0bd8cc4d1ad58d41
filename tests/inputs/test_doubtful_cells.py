"""Codes for missing values and rows of summaries are asked about, and ordinary data hardly ever."""

import numpy as np
import pytest

from bfcheck.base.errors import InputError
from bfcheck.inputs.data.cells import Column
from bfcheck.inputs.data.missing_codes import likely_codes
from bfcheck.inputs.data.other_rows import summary_rows
from bfcheck.inputs.data.roles import Role
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn
from tests.inputs.reading import program, read_text

NORMAL = program("vector[N] y;", "y ~ normal(mu, 1);")
Y = np.array([0.47, 1.8, 1.66, -0.07, 0.14, -0.09, 1.01, 0.38, 1.19, -1.41, 2.01, 0.34])
ROWS = "".join(f"p{at},{each}\n" for at, each in enumerate(Y))
MEAN, SD = Y.mean(), Y.std(ddof=1)


def codes_in(values, role=None):
    return likely_codes(Column("y", [], np.array(values, float), {}), role or Role())


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (Y, [-999]),
        (Y, [-99, 999]),
        (Y, [-9]),
        (Y, [-888, 99.99]),
        ([18, 25, 31, 44, 65], [99]),
        ([310, 450, 800, 1500], [9999]),
        ([310, 450, 800, 1500, 620, 505], [-1]),
        ([310, 450, 800, 1500], [-99]),
        ([1, 2, 3, 4, 5, 7, 2, 3], [9]),
        ([1, 2, 3, 4, 5], [98, 99]),
        ([1, 2, 3, 4, 5] * 3, [8, 9]),
        ([1, 2, 3, 4, 5] * 3, [-2, -1]),
        (range(11), [-1]),
    ],
)
def test_a_customary_code_outside_the_other_values_is_found(values, codes):
    assert codes_in([*values, *codes]) == codes


@pytest.mark.parametrize(
    "values",
    [
        [310, 999, 800, 1500],
        [61, 75, 88, 99],
        [-1, 0, 1] * 3,
        [-1, 1, 1, 1],
        [3, 6, 9] * 3,
        [100, 99],
        [-8, 0, 8] * 4,
        [48, 96] * 4,
        [-2, -1, 1, 2, 2, 2, 1, 1, 1, 2, 2],
    ],
)
def test_such_numbers_among_their_like_are_real(values):
    assert not codes_in(values)


def test_a_code_need_not_be_rare_among_many_positive_values():
    assert codes_in([*range(400, 700, 10), *[-1] * 15]) == [-1]


def test_a_subject_with_its_share_of_the_rows_is_no_code():
    assert not codes_in([1, 2, 3, 77] * 5 + [1] * 3, Role(names_groups=True))


@pytest.mark.parametrize(
    ("name", "text"), [("d.json", '{"N": 3, "y": [1, -999, 2]}'), ("d.R", "y <- c(1, -999, 2)")]
)
def test_nines_are_asked_about_in_any_kind_of_file(project, name, text):
    with pytest.raises(InputError, match="--real y=-999"):
        read_text(project, text, NORMAL, name)
    assert read_text(project, text, NORMAL, name, real={"y": -999})[0]["y"] == [1, -999, 2]


def test_a_code_that_the_program_looks_for_needs_no_question(project):
    source = program("vector[N] y;", "for (n in 1:N) if (y[n] != -999) y[n] ~ normal(mu, 1);")
    assert read_text(project, "y\n1\n-999\n2\n", source)[0]["y"] == [1, -999, 2]


@pytest.mark.parametrize(
    "text",
    [
        f"{ROWS},\n,{MEAN:.4f}\n,{SD:.4f}\n",
        f"{ROWS}\n,{1.96 * SD:.4f}\n",
        f"{ROWS}p13,{MEAN}\n",
        f"{ROWS}p13,{MEAN:.2f}\np14,{SD:.2f}\n",
        f"{ROWS},{Y.sum():.2f}\n",
        f"{ROWS}M,{MEAN:.2f}\nSD,{SD:.2f}\nN,12\n",
        f"{ROWS}Mittelwert,0.6\n",
        f"Mean,{MEAN:.3f}\n{ROWS}",
        f"{ROWS}first Total,{Y.sum():.2f}\n{ROWS}",
        f"{ROWS}Total (95% CI),0.55\n",
        f"{ROWS}Overall effect,0.55\n",
        f"{ROWS}Pooled,0.55\n",
        f"{ROWS}RE Model,0.55\n",
        f"{ROWS}Min,-1.41\nMax,2.01\n",
        f"{ROWS}All,0.55\n",
        f"{ROWS}N,12\n",
    ],
    ids=range(16),
)
def test_rows_of_summaries_are_asked_about_until_they_are_called_real(project, text):
    with pytest.raises(InputError, match="may be a total") as refusal:
        read_text(project, f"id,y\n{text}", NORMAL)
    values = refusal.value.fix.rpartition("--real y=")[2].split(",")
    data, _ = read_text(project, f"id,y\n{text}", NORMAL, real={"y": values})
    assert data["N"] == len([line for line in text.splitlines() if line.strip(",")])


def test_a_subject_called_max_is_no_summary(project):
    assert read_text(project, f"id,y\n{ROWS}Max,0.3\nMax,1.7\n", NORMAL)[0]["N"] == 14


KINDS = {
    "scores": lambda rng, size: rng.normal(0.5, 1, size).round(2),
    "rough scores": lambda rng, size: rng.normal(1, 1, size).round(1),
    "milliseconds": lambda rng, size: rng.lognormal(6.2, 0.4, size).round(),
    "ratings": lambda rng, size: rng.integers(1, 8, size),
    "percentages": lambda rng, size: (100 * rng.beta(4, 3, size)).round(),
    "counts": lambda rng, size: rng.poisson(3, size),
}
QUICK_KINDS = ("scores", "ratings")


@pytest.mark.parametrize(
    "kind", [x if x in QUICK_KINDS else pytest.param(x, marks=pytest.mark.slow) for x in KINDS]
)
def test_ordinary_data_are_asked_about_less_than_one_time_in_a_hundred(kind):
    rng, asked = np.random.default_rng(1), 0
    for _ in range(500):
        values = KINDS[kind](rng, size := rng.integers(10, 80)).astype(float)
        ages = ["" if rng.random() < 0.05 else "20" for _ in range(size)]
        stored = [StoredColumn("y", list(map(str, values))), StoredColumn("age", ages)]
        sheet = Sheet.of_columns("d.csv", stored)
        role = Role(is_count=kind == "counts")
        asked += bool(summary_rows(sheet, [values], [0]) or codes_in(values, role))
    assert asked < 5
