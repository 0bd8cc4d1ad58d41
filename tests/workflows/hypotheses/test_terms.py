"""`--terms` and `--inclusion`, and comparisons of brms models that are not what they seem."""

import json
import re
import shutil

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from bfcheck.estimators.base import Estimate
from bfcheck.records.evidence import Evidence
from bfcheck.workflows.bf.comparing import inclusion_bayes_factors
from tests.cases import slow
from tests.helpers import DATA

FOLDER = DATA / "hypotheses"
DESIGNS = {
    "puzzles": ({"shape": [1], "color": [2], "shape:color": [3]}, 45, 1, 3),
    "teeth": ({"supp": [1], "dose": [2, 3], "supp:dose": [4, 5]}, 20, 5, 8),
}
"""Each term's columns, the intercept's mean, and the prior SDs of a coefficient and of sigma."""


@pytest.fixture
def fits(project):
    def audit(*names, **keys):
        shutil.copytree(FOLDER, project.folder, dirs_exist_ok=True)
        kinds = {"stan": "stan", "data": "json", "brms_info": "brms.json"}
        models = {x: {key: f"{x}.{kind}" for key, kind in kinds.items()} for x in names}
        return project.spec(models=models, **keys)

    return audit


def log_evidence(name, terms):
    """Of the model with only these terms' columns, by quadrature over its SDs."""
    (columns, mean, width, noise), data = (
        DESIGNS[name],
        json.loads((FOLDER / f"{name}.json").read_text()),
    )
    design = np.array(data["X"])[:, [at for term in terms for at in columns[term]]]
    design, groups = design - design.mean(axis=0), np.array(data.get("J_1", []))
    sigmas, found = np.linspace(0.3, 14, 400), []
    for sd in (np.arange(100) + 0.5) / 10 if groups.size else [None]:
        cov = 10**2 + width**2 * design @ design.T
        values, vectors = np.linalg.eigh(cov + sd**2 * (groups[:, None] == groups) if sd else cov)
        rotated = vectors.T @ (np.array(data["Y"]) - mean)
        given = stats.norm.logpdf(rotated, 0, np.sqrt(values + sigmas[:, None] ** 2)).sum(axis=1)
        found.append(given + stats.norm.logpdf(sigmas, 0, noise) + stats.norm.logpdf(sd or 0, 0, 3))
    return logsumexp(found)


def estimates(found):
    return {name: each["estimate"] for name, each in found.items()}


@pytest.mark.parametrize("name", ["puzzles", slow("teeth")])
def test_each_term_is_the_full_model_over_that_without_its_columns(project, fits, name):
    terms = list(DESIGNS[name][0])
    whole = log_evidence(name, terms)
    right = {x: whole - log_evidence(name, [y for y in terms if y != x]) for x in terms}
    found = project.result("bf", fits(name), "--terms")
    assert estimates(found["terms"]) == pytest.approx(right, abs=0.02)
    if name == "puzzles":
        assert np.exp(found["terms"]["color"]["estimate"]) == pytest.approx(5.59, abs=0.05)
        assert found["setting"]["term_tests"]["meanings"]["color"].endswith("averaged over `shape`")
        assert not any("reference level" in each for each in found["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["all", "matched"])
@pytest.mark.parametrize("name", DESIGNS)
def test_inclusion_is_over_the_sub_models_that_keep_their_margins(project, fits, name, kind):
    a, b, both = DESIGNS[name][0]

    def mean(*models):
        return logsumexp([log_evidence(name, each) for each in models]) - np.log(len(models))

    full, additive = (a, b, both), (a, b)
    right = {
        "all": {
            a: mean([a], additive, full) - mean([], [b]),
            b: mean([b], additive, full) - mean([], [a]),
            both: mean(full) - mean([], [a], [b], additive),
        },
        "matched": {
            a: mean([a], additive) - mean([], [b]),
            b: mean([b], additive) - mean([], [a]),
            both: mean(full) - mean(additive),
        },
    }
    found = project.result("bf", fits(name), "--inclusion", kind)
    assert estimates(found["inclusion"]) == pytest.approx(right[kind], abs=0.02)


@pytest.mark.parametrize("kind", ["all", "matched"])
def test_the_arithmetic_of_inclusion_is_that_of_bayestestr(project, fits, kind):
    stored = json.loads((FOLDER / "bayestestR.json").read_text())
    terms, audit = list(stored[kind]), fits("puzzles", inclusion=kind)
    info = json.loads((FOLDER / "puzzles.brms.json").read_text())
    info["formula_terms"] = [{"name": x, "variables": x.split(":"), "coefs": [x]} for x in terms]
    info["terms"] = [{"stan": f"b[{at}]", "kind": "b", "coef": x} for at, x in enumerate(terms, 1)]
    project.write("puzzles.brms.json", json.dumps(info))
    data = json.loads((FOLDER / "puzzles.json").read_text())
    project.write("puzzles.json", json.dumps(data | {"K": 8, "Kc": 7, "X": np.eye(48, 8).tolist()}))
    loaded = project.load(audit)

    given = {frozenset(x.split(" + ")) - {"1"}: y for x, y in stored["log_evidence"].items()}
    dropped = [re.findall(r"b_(\S+) =", x.hypothesis.text) for x in loaded.models[1:]]
    kept = [frozenset(terms) - set(each) for each in [[], *dropped]]
    assert len(kept) == 19
    assert set(kept) == set(given)
    estimate = Estimate("bridge", [Evidence(estimate=given[each]) for each in kept])
    found = inclusion_bayes_factors(estimate, loaded)
    assert {x: each.estimate for x, each in found.items()} == pytest.approx(stored[kind], abs=1e-8)


def test_a_term_that_the_data_cannot_tell_from_the_others_is_refused(project, fits):
    audit, data = fits("puzzles"), json.loads((FOLDER / "puzzles.json").read_text())
    data["X"] = [[*row[:3], 2 * row[2]] for row in data["X"]]
    project.write("puzzles.json", json.dumps(data))
    assert "cannot tell `color` and `shape:color` from" in project.refusal("bf", audit, "--terms")


@pytest.mark.slow
def test_a_reported_value_is_that_of_its_term(project, fits):
    given = "bf", fits("puzzles"), "--reported", "color=5.6", "--reported", "shape=0.18"
    for option in (["--terms"], ["--inclusion", "matched"]):
        found = project.result(*given, *option, code=3)["reported"]
        assert (found["color"]["status"], found["shape"]["slips"]) == ("right", ["inverse"])


def test_a_null_that_removes_nothing_is_flagged(project, fits):
    found = project.result("lint", fits("minus", "puzzles"), code=3)
    (finding,) = found["findings"]
    assert finding["rule"] == "same_span"
    assert "removes nothing" in finding["message"]
    assert project.result("lint", fits("columns", "puzzles"))["findings"] == []


@pytest.mark.slow
def test_bf_does_not_trust_such_a_null(project, fits):
    assert (
        "removes nothing" in project.result("bf", fits("minus", "puzzles"), code=3)["warnings"][0]
    )


def test_equal_columns_are_one_predictor_under_any_names(project, fits):
    found = project.result("sensitivity", fits("columns", "puzzles"), "--scales", "0.5,2")
    (curve,) = found["curves"]
    values = [np.exp(each["log_bf"]["puzzles"]["estimate"]) for each in curve["points"]]
    assert (curve["name"], found["holds"]) == ("b_color1", True)
    assert values == pytest.approx([4.22, 4.03], abs=0.05)


def test_a_result_that_depends_on_the_reference_level_says_so(project, fits):
    for audit in (project.load(fits("additive", "teeth")), project.load(fits("teeth", terms=True))):
        (note,) = [each for each in audit.source_notes if "reference level" in each]
        assert "`dose` (now `0.5`)" in note
        assert "contrasts(data$dose) <- contr.poly(3) / sqrt(2)" in note
    meaning = "the effect of `supp`, where `dose` is `0.5`, its reference level"
    assert audit.term_tests.meanings["supp"] == meaning
    # Two levels have one difference, whichever comes first.
    assert project.load(fits("additive", hypothesis="suppVC = 0")).source_notes == []


@pytest.mark.parametrize(
    ("typed", "coordinate"),
    [
        ("b_shape1:color1 = 0", "b.3"),
        ("none:shape1:color1=0", "b.3"),
        ("color1 > 0", "b.2"),
        ("sd_ID__Intercept = 0", "sd_1.1"),
        ("flat: sd(ID) = 0", "sd_1.1"),
        ("b_Intercept > 45", "Intercept"),
    ],
)
def test_a_hypothesis_takes_brms_names(project, fits, typed, coordinate):
    _, model = project.load(fits("puzzles", hypothesis=typed)).models
    assert model.hypothesis.coordinates == [coordinate]


def test_the_intercept_is_that_of_brms_hypothesis(project, fits):
    _, model = project.load(fits("additive", hypothesis="Intercept > 10")).models
    weights = {name: float(x) for name, x in model.hypothesis.positives[0].weights.items()}
    assert weights == pytest.approx({"Intercept": 1, "b.1": -1 / 2, "b.2": -1 / 3, "b.3": -1 / 3})


def test_terms_need_what_an_earlier_init_did_not_keep(project):
    shutil.copytree(DATA / "released" / "brms", project.folder, dirs_exist_ok=True)
    model = {"stan": "effect.stan", "data": "effect.json", "brms_info": "effect.brms.json"}
    project.spec("one.yaml", models={"effect": model})
    assert "`bfcheck init` on the fit again" in project.refusal("bf", "one.yaml", "--terms")


@pytest.mark.slow
def test_one_fit_gives_a_supplement_with_every_term(project, fits):
    given = fits("puzzles", simulations="auto", estimator="collapsed"), "--terms"
    assert project.result("run", *given)["verdict"] == "pass"
    project.result("sensitivity", *given, "--scales", "0.5,2")
    assert project.command("bf", *given, "-o", "s.html", "-o", "s.md").returncode == 0
    page, text = ((project.folder / f"s.{x}").read_text(encoding="utf-8") for x in ("html", "md"))
    order = [
        "Bayes factors for the terms in <code>RT ~ shape * color + (1 | ID)</code>",
        "do the data support?",
        "moderate for",
        "Estimates of the tested effects",
        'alt="(a) b_shape1 in puzzles"',
        'alt="(g) Predictions of without shape:color"',
        "<h2>Diagnostics</h2>",
        "ESS is the number of independent draws",
        "specified in brms 2.23.0",
        "<code>round</code> as (0.5)",
        "normal(0, 3), above 0",
        "Prior sensitivity",
        "Audit of the computation",
    ]
    assert [page.index(each) for each in order] == sorted(page.index(each) for each in order)
    assert all(f"<code>puzzles.{each}</code>" in text for each in ("stan", "json", "brms.json"))
