"""`--terms` and hypotheses on fits that a real R reads, against fits that were written by hand."""

import subprocess

import pytest

from bfcheck.inputs.loading import load_with_observed
from bfcheck.records.options import Hypotheses

pytestmark = pytest.mark.brms
SCRIPT = """
library(brms)
d <- transform(ToothGrowth, f = factor(dose), order = ordered(dose), z = len / 10 + sin(1:60))
slopes <- prior(normal(0, 5), class = b) + prior(normal(0, 8), class = sigma)
usual <- slopes + prior(normal(20, 10), class = Intercept)
saved <- function(name, formula, priors = usual, ...) {
  saveRDS(brm(formula, d, prior = priors, empty = TRUE, ...), paste0(name, ".rds"))
}
d[c("s", "f1", "f2", "sf1", "sf2")] <- model.matrix(~ supp * f, d)[, -1]
saved("full", len ~ supp * f)
saved("no_supp", len ~ f1 + f2 + sf1 + sf2)
saved("no_f", len ~ s + sf1 + sf2)
saved("no_both", len ~ s + f1 + f2)
saved("nested", len ~ supp / dose)
saved("cells", len ~ 0 + supp + f, slopes)
saved("reserved", len ~ 0 + Intercept + supp, slopes)
saved("monotonic", len ~ mo(order) * z)
saved("spread", bf(len ~ z, sigma ~ supp), prior(normal(0, 1), class = b) +
  prior(normal(0, 1), class = b, dpar = sigma))
saved("constant", len ~ dose + z, usual + prior(constant(2), class = b, coef = z))
d$id <- rep(1:10, 6)
saved("slopes", len ~ dose + (1 + dose | id), usual + prior(normal(0, 3), class = sd))
saved("intercepts", len ~ dose + (1 | id), usual + prior(normal(0, 3), class = sd))
saved("rotated", bf(len ~ dose + z, decomp = "QR"))
for (name in c("even", "even_again")) {
  for (x in c("supp", "f")) {
    d[[x]] <- factor(d[[x]], rev(levels(d[[x]]))[c(nlevels(d[[x]]), seq_len(nlevels(d[[x]]) - 1))])
    contrasts(d[[x]]) <- contr.poly(nlevels(d[[x]])) / sqrt(2)
  }
  saved(name, len ~ supp * f)
}
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory, private_cache):
    folder = tmp_path_factory.mktemp("terms")
    (folder / "make.R").write_text(SCRIPT)
    subprocess.run(["Rscript", "make.R"], cwd=folder, check=True, capture_output=True)
    return folder


def terms_of(project, fit):
    found = project.result("bf", fit, "--terms")
    return {name: each["estimate"] for name, each in found["terms"].items()}, found["notes"]


@pytest.mark.smoke
def test_each_term_agrees_with_a_fit_that_lacks_its_columns(project, saved):
    names = {"supp": "no_supp", "f": "no_f", "supp:f": "no_both"}
    fits = [saved / f"{each}.rds" for each in ("full", *names.values())]
    by_hand = project.result("bf", *fits)["log_bf"]
    right = {term: -by_hand[name]["estimate"] for term, name in names.items()}
    assert terms_of(project, fits[0])[0] == pytest.approx(right, abs=0.02)


def test_a_slopes_sd_of_zero_is_the_fit_without_that_slope(project, saved):
    right = project.result("bf", saved / "slopes.rds", saved / "intercepts.rds")["log_bf"]
    found = project.result("bf", saved / "slopes.rds", "--hypothesis", "sd(id: dose) = 0")
    assert found["log_bf"]["H1"]["estimate"] == pytest.approx(
        right["intercepts"]["estimate"], abs=0.03
    )
    assert found["log_evidence"]["H1"]["weights"]  # Bridge sampling did not have to take over.


def test_the_advised_contrasts_make_the_order_of_levels_irrelevant(project, saved):
    (one, notes), (other, _) = (
        terms_of(project, saved / f"{x}.rds") for x in ("even", "even_again")
    )
    assert one == pytest.approx(other, abs=0.02)
    assert not any("reference level" in each for each in notes)


@pytest.mark.parametrize(
    ("name", "meanings", "depends"),
    [
        ("nested", {"supp:dose": "the effect of `dose` at every level of `supp`"}, True),
        (
            "cells",
            {
                "supp": "whether the linear predictor is 0 at every level of `supp`, where `f` is "
                "`0.5`, its reference level"
            },
            True,
        ),
        ("reserved", {"supp": "the effect of `supp`"}, True),
        ("monotonic", {"z": "the effect of `z`, where `moorder` is 0"}, False),
        ("spread", {"sigma_supp": "the effect of `supp`, for `sigma`"}, False),
        ("constant", {"dose": "the effect of `dose`"}, False),
    ],
)
def test_each_row_says_what_it_tests(saved, name, meanings, depends):
    audit = load_with_observed([saved / f"{name}.rds"], None, hypotheses=Hypotheses(terms=True))
    assert meanings.items() <= audit.term_tests.meanings.items()
    assert any("depends on the reference" in each for each in audit.source_notes) == depends


def test_under_qr_a_name_means_the_coefficient_and_not_the_rotated_one(project, saved):
    fit, typed = saved / "rotated.rds", Hypotheses(hypothesis="dose > 0")
    _, model = load_with_observed([fit], None, hypotheses=typed).models
    assert model.hypothesis.coordinates == ["bQ.1", "bQ.2"]
    assert "without `decomp`" in project.refusal("bf", fit, "--terms")
