"""Workbooks, SPSS's and Stata's files, and R's data frames. tests/data/tables/make.R made them."""

import gzip
import json
import zipfile

import numpy as np
import openpyxl
import pandas
import pyreadstat
import pytest

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn
from bfcheck.inputs.sheets.spelling import as_cells
from tests.helpers import DATA
from tests.inputs.reading import program, read_file, read_text

TABLES = DATA / "tables"
COLUMNS = (
    "int J; array[N] int<lower=1, upper=J> subj; array[N] int<lower=1, upper=2> group; vector[N] y;"
)
LIKELIHOOD = "u ~ std_normal(); for (n in 1:N) y[n] ~ normal(u[subj[n]]{}, 1);"
NULL = program(COLUMNS, LIKELIHOOD.format(""), "vector[J] u;")
EFFECT = program(
    COLUMNS,
    f"d ~ exponential(1); {LIKELIHOOD.format(' + d * (group[n] - 1)')}",
    "vector[J] u; real<lower=0> d;",
)
RATINGS = program(
    "int K; array[N] int<lower=1, upper=K> rating;", "rating ~ categorical(p);", "simplex[K] p;"
)
NORMAL = program("vector[N] y;", "y ~ normal(mu, 1);")
VALUES = json.loads((TABLES / "d.json").read_text())
ORDER = {"group": ["placebo", "drug"]}


@pytest.mark.slow
def test_one_data_set_gives_one_bayes_factor_from_every_kind_of_file(project):
    project.write("h0.stan", NULL)
    project.write("h1.stan", EFFECT)
    found = [
        project.result(
            "bf", "h0.stan", "h1.stan", "--data", TABLES / name, "--levels", "group=placebo,drug"
        )["log_bf"]
        for name in ("d.json", "d.csv", "d.xlsx", "d.sav", "d.dta", "d.rds")
    ]
    assert found == found[:1] * 6


@pytest.mark.parametrize(
    "name",
    [
        "d.sav",
        "d.zsav",
        "d.dta",
        "d.rds",
        "xz.rds",
        "bzip2.rds",
        "text.rds",
        "d.RData",
        "worn.rds",
        "fits.RData",
    ],
)
def test_a_file_that_keeps_the_order_of_a_factor_needs_no_option(project, name):
    assert read_file(project, TABLES / name, EFFECT)[0] == VALUES


@pytest.mark.parametrize("name", ["d.csv", "d.xlsx", "alphabetical.rds"])
def test_an_order_that_only_the_alphabet_gives_is_asked_for(project, name):
    with pytest.raises(InputError, match="--levels group="):
        read_file(project, TABLES / name, EFFECT)
    assert read_file(project, TABLES / name, EFFECT, levels=ORDER)[0] == VALUES


@pytest.mark.parametrize("labels", [["drug", "placebo"], [2, 1]])
def test_value_labels_or_their_numbers_can_be_put_in_another_order(project, labels):
    data, _ = read_file(project, TABLES / "d.sav", EFFECT, levels={"group": labels})
    assert data["group"] == [2, 1] * 4


SLOPE = "y ~ normal(mu * to_vector(group), 1);"
ZERO_OR_ONE = program("array[N] int<lower=0, upper=1> group; vector[N] y;", SLOPE)
QUANTITY = program("vector[N] group; vector[N] y;", SLOPE)


def test_a_factor_s_codes_start_at_0_if_the_program_s_do(project):
    assert read_file(project, TABLES / "d.rds", ZERO_OR_ONE)[0]["group"] == [0, 1] * 4


@pytest.mark.parametrize("name", ["d.sav", "d.dta"])
def test_of_the_labelled_numbers_1_and_2_either_may_be_the_program_s_1(project, name):
    with pytest.raises(InputError, match="--levels group="):
        read_file(project, TABLES / name, ZERO_OR_ONE)
    assert read_file(project, TABLES / name, ZERO_OR_ONE, levels=ORDER)[0]["group"] == [0, 1] * 4


@pytest.mark.parametrize("name", ["d.sav", "d.dta", "d.rds"])
def test_a_factor_s_codes_are_never_a_quantity(project, name):
    with pytest.raises(InputError, match="which number each stands for"):
        read_file(project, TABLES / name, QUANTITY)


def labelled(project, name, codes, labels):
    frame, path = pandas.DataFrame({name: codes, "y": 0.5}), project.folder / "d.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={name: labels})
    return path


@pytest.mark.parametrize("first", [0, 1])
def test_numbers_that_the_alphabet_gave_to_labels_are_asked_about(project, first):
    labels = dict(enumerate(["high", "low", "mid"], first))
    path = labelled(project, "group", [*labels, first], labels)
    ordinal = program(
        "array[N] int group;", "group ~ ordered_logistic(rep_vector(0, N), c);", "ordered[2] c;"
    )
    for source in (QUANTITY, ordinal):
        with pytest.raises(InputError, match="--levels group=high"):
            read_file(project, path, source)
    data, _ = read_file(project, path, ordinal, levels={"group": ["low", "mid", "high"]})
    assert data["group"] == [3, 1, 2, 3]


@pytest.mark.parametrize(
    ("labels", "values"),
    [
        ({0: "control", 1: "treated"}, [0, 1]),
        ({1: "low", 2: "mid", 3: "high"}, [1, 2, 3]),
        ({1: "disagree", 5: "strongly agree"}, [1, 5]),
    ],
)
def test_numbers_that_someone_gave_to_labels_stand(project, labels, values):
    path = labelled(project, "group", list(labels), labels)
    assert read_file(project, path, QUANTITY)[0]["group"] == values


def test_true_is_1_whatever_its_code(project):
    path = labelled(project, "group", [1, 2, 1], {1: "True", 2: "False"})
    assert read_file(project, path, ZERO_OR_ONE)[0]["group"] == [1, 0, 1]


@pytest.mark.parametrize(
    "extra", [{9: "lost in the post"}, {-1: "pilot"}, {5: "Keine Angabe"}, {5: "Does not apply"}]
)
def test_an_unused_label_for_missing_values_is_no_category(project, extra):
    labels = {1: "never", 2: "rarely", 3: "often", 4: "always"} | extra
    data, _ = read_file(project, labelled(project, "rating", [1, 2, 3], labels), RATINGS)
    assert (data["K"], data["rating"]) == (4, [1, 2, 3])


@pytest.mark.parametrize("name", ["ratings.sav", "ratings.rds"])
def test_a_declared_category_counts_though_no_row_has_it(project, name):
    assert read_file(project, TABLES / name, RATINGS)[0] == {
        "K": 5,
        "N": 6,
        "rating": [1, 2, 2, 3, 4, 4],
    }


@pytest.mark.parametrize("name", ["skipped.sav", "skipped.dta", "skipped.rds"])
def test_a_declared_missing_value_is_missing(project, name):
    with pytest.raises(InputError, match="row 7 has no value in the column `rating`"):
        read_file(project, TABLES / name, RATINGS)


def test_a_value_that_only_its_label_calls_missing_is_asked_about(project):
    path, labels = project.folder / "d.sav", {"y": {1: "low", 2: "mid", 3: "high", 4: "Don't know"}}
    pyreadstat.write_sav(pandas.DataFrame({"y": [1, 2, 4, 3]}), path, variable_value_labels=labels)
    with pytest.raises(InputError, match="--real y=4"):
        read_file(project, path, NORMAL)


def test_a_non_answer_is_asked_about_at_the_end_of_a_scale_and_not_within_it(project):
    within = labelled(project, "rating", [1, 2, 3], {1: "yes", 2: "Don't know", 3: "no"})
    assert read_file(project, within, RATINGS)[0]["K"] == 3
    last = labelled(project, "rating", [1, 2, 3], {1: "yes", 2: "no", 3: "Not sure"})
    with pytest.raises(InputError, match="--real rating=3"):
        read_file(project, last, RATINGS)


def test_cases_that_spss_weights_do_not_count_once(project):
    frame = pandas.DataFrame({"cell": ["a longer name", "b"], "freq": [30, 10], "y": [0, 1]})
    pyreadstat.write_sav(frame, path := project.folder / "d.sav")
    content = path.read_bytes()
    path.write_bytes(content[:76] + (3).to_bytes(4, "little") + content[80:])
    with pytest.raises(InputError, match="weights the cases of this file by `freq`"):
        read_file(project, path, NORMAL)
    weighted = program("vector[N] y; vector[N] freq;", "target += -freq .* square(y - mu);")
    assert read_file(project, path, weighted)[0]["freq"] == [30, 10]


def test_stata_s_older_format_and_single_precision_give_the_numbers_that_were_typed(project):
    frame = pandas.DataFrame({"y": np.float32(VALUES["y"])})
    frame.to_stata(path := project.folder / "d.dta", write_index=False, version=114)
    assert read_file(project, path, NORMAL)[0]["y"] == VALUES["y"]


def test_a_matrix_in_a_data_frame_is_a_matrix(project):
    source = program("int K; matrix[N, K] X; vector[N] y;", "y ~ normal(X * b, 1);", "vector[K] b;")
    assert read_file(project, TABLES / "worn.rds", source)[0]["X"] == [
        [x, 9 - x] for x in range(1, 9)
    ]


@pytest.mark.parametrize("name", ["two.xlsx", "two.RData"])
def test_of_two_tables_the_user_names_one(project, name):
    with pytest.raises(InputError, match=r"(?s)`d` and `pilot`.*--sheet d"):
        read_file(project, TABLES / name, NORMAL)
    with pytest.raises(InputError, match="Did you mean `pilot`"):
        read_file(project, TABLES / name, NORMAL, sheet="Pilot")
    data, notes = read_file(project, TABLES / name, NORMAL, sheet="pilot")
    assert data["y"] == VALUES["y"][:4] and "The table is `pilot`" in notes


def workbook(project, rows, cells=None):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    page = book.create_sheet("data")
    for row in rows:
        page.append(row)
    for place, value in (cells or {}).items():
        page[place] = value
    book.save(project.folder / "d.xlsx")
    return project.folder / "d.xlsx"


def test_a_workbook_may_have_notes_a_title_margins_hidden_rows_and_numbers_as_text(project):
    rows = [["Study 2"], [], [None, "id", "y"], [None, "a", 1.234], [], [None, "b", "2.5"]]
    path = workbook(project, rows, {"H4": "checked", "H9": "by both of us"})
    book = openpyxl.load_workbook(path)
    book["data"].row_dimensions[4].hidden = True
    book.save(path)
    assert read_file(project, path, NORMAL)[0] == {"N": 2, "y": [1.234, 2.5]}


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("=B2*2", "no value"),
        ("#DIV/0!", "no value"),
        (pandas.Timestamp(2026, 5, 1), "mixes numbers"),
    ],
)
def test_a_cell_of_a_workbook_that_is_no_number_is_refused_at_its_row(project, cell, words):
    with pytest.raises(InputError, match=words) as refusal:
        read_file(project, workbook(project, [["id", "y"], [1, 1.5], [2, 0.5], [3, cell]]), NORMAL)
    assert refusal.value.line == 4


def test_long_ids_that_were_stored_as_numbers_are_not_trusted(project):
    rows = [["subj", "group", "y"], [1234567890123456781, 1, 0], [1234567890123456782, 2, 1]]
    with pytest.raises(InputError, match="lost its last digits"):
        read_file(project, workbook(project, rows), NULL)


def test_any_number_of_a_binary_file_is_read_back_exactly():
    rng = np.random.default_rng(1)
    for values in (rng.normal(size=50) * 10.0 ** rng.integers(-30, 30, 50), [1.234, -12.345, 1e15]):
        sheet = Sheet.of_columns("d.sav", [StoredColumn("y", as_cells(values))])
        assert sheet.numbers(0).tolist() == list(values)


@pytest.mark.parametrize("name", ["d.xlsx", "d.sav", "d.dta", "d.rds", "text.rds"])
def test_a_file_that_was_cut_short_is_refused(project, name):
    content = (TABLES / name).read_bytes()
    for share in (0.1, 0.5, 0.8):
        with pytest.raises(InputError, match="may be damaged"):
            read_text(project, content[: int(share * len(content))], NULL, name)


def test_what_is_no_table_is_refused_by_name(project):
    with pytest.raises(InputError, match="holds no data frame"):
        read_file(project, TABLES / "list.rds", NORMAL)
    with pytest.raises(InputError, match="old Excel workbook"):
        read_text(project, b"\xd0\xcf\x11\xe0" + bytes(100), NORMAL, "d.xls")
    with pytest.raises(InputError, match="Unpack it"):
        read_text(project, gzip.compress(b"y\n1\n"), NORMAL, "d.csv.gz")


@pytest.mark.slow
def test_a_small_file_that_unpacks_past_the_limits_is_refused(project):
    with pytest.raises(InputError, match="past the limit of 25,000,000 values"):
        read_file(project, TABLES / "long.rds", NORMAL)
    zeros = bytes(limits.UNPACKED_BYTES + 1)
    with pytest.raises(InputError, match="unpacked, it is larger"):
        read_text(project, gzip.compress(zeros, 1), NORMAL, "d.rds")
    with zipfile.ZipFile(
        path := project.folder / "d.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("xl/workbook.xml", zeros)
    with pytest.raises(InputError, match="unpacked, it is larger"):
        read_file(project, path, NORMAL)
    with pytest.raises(InputError, match="limit of 10,000 columns"):
        read_file(project, workbook(project, [["y"], [1]], {"XFD1048576": 1}), NORMAL)
