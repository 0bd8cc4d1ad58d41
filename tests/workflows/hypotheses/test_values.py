"""The Bayes factors of hypotheses against closed forms and quadrature, and their audits."""

import math

import pytest

from tests.cases import slow_except
from tests.workflows.hypotheses.cases import CASES, FAR, chance, normal_means


def typed(case):
    return [word for text in case.right for word in ("--hypothesis", text)]


@pytest.mark.parametrize("name", slow_except(["points", "improbable"], CASES))
def test_bayes_factors_are_those_of_another_route(project, name):
    case = CASES[name]
    found = project.result("bf", *case.write(project), *typed(case))
    assert found["models"][0] == "model"
    for each, right in zip(found["log_bf"].values(), case.right.values(), strict=True):
        assert each["estimate"] == pytest.approx(right(), abs=0.03)


def test_the_improbable_case_is_that():
    assert chance([-1, 0, 0])(*normal_means(FAR)[1]) < math.log(1e-8)


@pytest.mark.parametrize("name", slow_except([], CASES))
def test_their_audits_pass(project, name):
    case = CASES[name]
    assert project.result("run", *case.write(project), *typed(case))["verdict"] == "pass"
