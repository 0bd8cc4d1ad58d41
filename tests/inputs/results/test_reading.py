import numpy as np
import pandas
import pytest

from bfcheck.base.errors import InputError
from bfcheck.inputs.results.reading import read_study
from tests.helpers import DATA

TRUTH, LOG_BF = [0, 1, 1, 0], [-1.25, 0.5, 1234.5, -0.125]
PLAIN = "true_model,log_bf\n0,-1.25\n1,0.5\n1,1234.5\n0,-0.125\n"
SAVED = {
    "plain": PLAIN,
    "write.csv": '"","true_model","log_bf"\n"1",0,-1.25\n"2",1,0.5\n"3",1,1234.5\n"4",0,-0.125\n',
    "write.csv2": '"";"true_model";"log_bf"\n"1";0;-1,25\n"2";1;0,5\n"3";1;1234,5\n"4";0;-0,125\n',
    "write.table": '"true_model" "log_bf"\n"1" 0 -1.25\n"2" 1 0.5\n"3" 1 1234.5\n"4" 0 -0.125\n',
    "pandas": ",true_model,log_bf\n0,0.0,-1.25\n1,1.0,0.5\n2,1.0,1234.5\n3,0.0,-0.125\n",
    "excel": (
        "\ufeffsep=;\r\nMy study, 2026;\r\n;\r\nTrue "
        "Model;LOG_BF;\r\n0;−1,25;\r\n;;\r\n1;0,5;\r\n1;1.234,5;\r\n0;-1,25E-01;\r\n;;\r\n"
    ),
    "grouped": 'true_model,log_bf\nFALSE,-1.25\nTRUE,0.5\nTRUE,"1,234.50"\nFALSE,-0.125\n',
    "tabs": "log.bf\ttrue.model\n-1.25\tH0\n0.5\th1\n1234.5\tH1\n-0.125\t H0 \n",
    "null": "true_model,log_bf\nnull,-1.25\nalt,0.5\nalt,1234.5\nnull,-0.125\n",
    "Ha": "true_model,BF_x,log_bf,p_H0\nH0,1,-1.25,1\nHa,1,0.5,1\nHa,1,1234.5,1\nH0,1,-0.125,1\n",
    "R's duplicate": "true_model,log_bf.1,log_bf\n0,1,-1.25\n1,1,0.5\n1,1,1234.5\n0,1,-0.125\n",
    "from one": "true_model,log_bf\n1,-1.25\n2,0.5\n2,1234.5\n1,-0.125\n",
    "JASP": (
        "true_model\tLog(BF₁₀)\tp\nH₀\t-1.25\t.7\nH₁\t0.5\t.2\n"
        "H₁\t1.2345×10+3\t.01\nH₀\t-1.25×10⁻¹\t.4\n"
    ),
    "one-sided": PLAIN.replace("log_bf", "Log(BF₊₀)"),
    "beside an empty column": (
        "true_model,log_bf,log_bf01\n0,NA,1.25\n1,NA,-0.5\n1,NA,-1234.5\n0,NA,0.125\n"
    ),
    "reversed": "true_model,log_bf01\n0,1.25\n1,-0.5\n1,-1234.5\n0,0.125\n",
    "evidence": "true_model,logml_a,logml_b\na,-2,-3.25\nb,-1,-0.5\nb,0,1234.5\na,0,-0.125\n",
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, models=None, priors=None, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_study(tmp_path / "table.csv", models, priors, None)[0]

    return read_text


def log_bf(study):
    return study.log_evidence[:, 1] - study.log_evidence[:, 0]


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_the_same(read, form):
    study = read(SAVED[form])
    assert study.true_model.tolist() == TRUTH
    assert log_bf(study).tolist() == LOG_BF


def test_a_title_in_a_legacy_encoding_is_passed_over(read):
    assert log_bf(read("Schildkröten\n" + PLAIN, encoding="cp1252")).tolist() == LOG_BF


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-8-sig"])
def test_every_unicode_encoding_reads_the_same(read, encoding):
    assert log_bf(read(SAVED["JASP"], encoding=encoding)).tolist() == LOG_BF


def test_windows_excel_s_plain_csv_is_read_unless_it_has_lost_the_direction(read):
    study = read("true_model,log_bf\nnull,–1\nmodèle,2\n", encoding="cp1252")
    assert study.design.models == ["null", "modèle"] and log_bf(study).tolist() == [-1, 2]
    with pytest.raises(InputError, match="lost its subscripts"):
        read("true_model,BF??\n0,1\n1,2\n", encoding="cp1252")


@pytest.mark.parametrize("kind", ["xlsx", "sav", "dta", "rds"])
def test_each_kind_of_file_reads_the_same(kind):
    models = ["poisson", "negbin"] if kind == "xlsx" else None  # The others keep the factor.
    study, _ = read_study(DATA / "tables" / f"results.{kind}", models, None, None)
    assert study.design.models == ["poisson", "negbin"]
    assert study.true_model.tolist() == TRUTH and log_bf(study).tolist() == LOG_BF


@pytest.mark.parametrize(
    ("labels", "models"),
    [(["alt", "null"], None), (["effect", "baseline"], ["baseline", "effect"])],
)
def test_labels_of_0_and_1_say_which_model_is_which(tmp_path, labels, models):
    frame = pandas.DataFrame({"true_model": 1 - np.array(TRUTH), "log_bf": LOG_BF})
    frame.to_stata(tmp_path / "t.dta", value_labels={"true_model": dict(enumerate(labels))})
    study, _ = read_study(tmp_path / "t.dta", models, None, None)
    assert study.true_model.tolist() == TRUTH and log_bf(study).tolist() == LOG_BF


@pytest.mark.parametrize("column", ["bf", "BF", "bayes_factor", "Log(BF)", "prob"])
def test_a_name_without_a_direction_is_asked_about_if_its_values_point_backwards(tmp_path, column):
    def written(log_values):
        values = {"Log(BF)": log_values, "prob": 1 / (1 + np.exp(-log_values))}
        cells = values.get(column, np.exp(log_values))
        rows = (f"{model},{cell}\n" for model, cell in zip(truth, cells, strict=True))
        (tmp_path / "table.csv").write_text(f"true_model,{column}\n{''.join(rows)}")
        return tmp_path / "table.csv"

    truth = np.arange(40) % 2
    right = np.random.default_rng(1).normal(2 * truth - 1, 2**0.5)
    assert log_bf(read_study(written(right), None, None, None)[0]) == pytest.approx(right)
    with pytest.raises(InputError, match="--direction 01"):
        read_study(written(-right), None, None, None)
    for direction, sign in (("01", 1), ("10", -1)):
        study, _ = read_study(written(-right), None, None, None, direction=direction)
        assert log_bf(study) == pytest.approx(sign * right)


def test_a_direction_may_not_contradict_a_name(tmp_path):
    (tmp_path / "table.csv").write_text("true_model,bf10\n0,0.5\n1,2\n")
    with pytest.raises(InputError, match="already says which way round"):
        read_study(tmp_path / "table.csv", None, None, None, direction="01")


@pytest.mark.parametrize(
    ("column", "sign", "whose"),
    [
        *((name, 1, "H1 over H0") for name in ("BF₁₀", "bayes_factor", "BF₋₀", "Bayes Factor 10")),
        *((name, -1, "H0 over H1") for name in ("BF₀₁", "BF₀₊", "BF0-", "bayes_factor_01")),
    ],
)
def test_a_p_value_is_passed_over_and_the_column_that_was_used_is_named(
    tmp_path, column, sign, whose
):
    (tmp_path / "table.csv").write_text(f"true_model,p,{column}\nH0,0.7,0.25\nH1,0.01,8\n", "utf-8")
    study, notes = read_study(tmp_path / "table.csv", None, None, None)
    assert log_bf(study) == pytest.approx(sign * np.log([0.25, 8]))
    assert notes[-1] == f"The column `{column}` was read as the Bayes factor of {whose}."


def test_missing_results_are_failures_and_infinite_ones_are_certain(read):
    study = read(PLAIN + "1,NA\n0,\n1,Inf\n0,-Inf\n")
    assert study.completed.tolist() == [True] * 4 + [False] * 2 + [True] * 2
    assert np.exp(study.log_posterior())[-2:].tolist() == [[0, 1], [1, 0]]


def test_a_bayes_factor_that_was_rounded_to_zero_is_not_certain(read):
    study = read("true_model,bf01\n0,0.00\n1,0.25\n0,1234.56\n")
    assert np.exp(-log_bf(study)) == pytest.approx([0.0025, 0.25, 1234.56])


def test_probabilities_are_read_under_their_priors(read):
    study = read("true_model,prob\n0,20%\n1,0.9\n1,0.00\n", priors=[0.8, 0.2])
    assert log_bf(study)[0] == pytest.approx(0)
    assert np.exp(study.log_posterior())[1:, 1] == pytest.approx([0.9, 0.0025], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "words", "line"),
    [
        ("true_model,log_bf\npoisson,1\nnegbin,2\n", "--models", 1),
        (PLAIN + "1,abc\n", "not a number", 6),
        (PLAIN + "1,3.2¹\n", "not a number", 6),
        (PLAIN + "Total,3\n", "totals", 6),
        (PLAIN + ",3\n", "no true model", 6),
        ("true_model,log_bf\n0,-1,25\n1,0,5\n1,2,5\n", "semicolons", 2),
        ('true_model,log_bf\n0,"1,250"\n1,2\n', "decimals or thousands", 2),
        ("true_model;log_bf\n0;1,5\n1;2.5\n", "mixes", 3),
        ("true_model,prob\n0,0.5\n1,55\n", "not probabilities", 3),
        pytest.param("true_model,prob\n" + "0,0.00\n" * 999 + "1,0.55", "rounded", 1, id="rounded"),
        ("true_model,bf\n0,-0.5\n1,5\n", "negative", 2),
        ("true_model,log_bf,log_bf\n0,1,2\n", "2 columns named", 1),
        ("true_model,p\n0,0.7\n1,0.01\n", "may be a p-value", 1),
        ("true_model,-log(BF)\n0,1\n1,2\n", "no column of results", 1),
        ("true_model,log₁₀(BF)\n0,1\n1,2\n", "no column of results", 1),
        ("true_model,BF10,BF_1\n0,1,2\n1,2,3\n", "would mean the same", 1),
        ("true_model,BF..,BF...1\n0,0.5,2\n1,2,0.5\n", "lost its subscripts", 1),
        ("true_model,BF_JZS,p1\n0,0.5,0.7\n1,2,0.01\n", "no column of results", 1),
        ("true_model,BF10,p_zero\nzero,0.5,0.7\nfree,2,0.01\n", "--models", 1),
        ("n,log_bf,true_model\n1,-0,53,0\n2,1,25,1\n3,0,5,1\n", "semicolons", 2),
        ("true_model,score\n0,1\n1,2\n", "no column of results", 1),
        ("true_model,log_bf\n0,1\n1,2\n2,1\n", "no column of results", 1),
        ("true_model,log_bf\n", "no rows", 1),
        ("model,log_bf\n0,1\n", "no header row", None),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(read, text, words, line):
    with pytest.raises(InputError) as refusal:
        read(text)
    assert words in str(refusal.value)
    assert refusal.value.line == line


def test_the_order_of_named_models_can_be_given(read):
    assert read(
        "true_model,log_bf\npoisson,1\nnegbin,2\n", ["poisson", "negbin"]
    ).true_model.tolist() == [0, 1]
