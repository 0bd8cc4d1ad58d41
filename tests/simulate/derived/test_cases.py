"""Derived simulators against independent ones, at fixed parameters."""

import numpy as np
import pytest

from bfcheck.inputs.files import as_data
from bfcheck.models.derived.likelihood import derive_likelihood
from bfcheck.models.derived.reading import Outcomes
from tests.cases import slow_except
from tests.simulate.derived.cases import CASES
from tests.simulate.derived.comparing import LEVEL, model_of, namespace, p_value

QUICK = ("ar1_vectorised", "log_with_jacobian", "multinomial", "truncated_per_row_brms")


def independent(case, rng, count, **changes):
    data, parameters = namespace(case.data), namespace(case.parameters | changes)
    return [case.simulate(data, parameters, rng) for _ in range(count)]


@pytest.mark.parametrize("name", slow_except(QUICK, CASES))
def test_outcomes_agree_and_shifted_parameters_would_show(name):
    case, rng = CASES[name], np.random.default_rng(1)
    model = model_of(case.stan)
    data = model.conform(as_data(case.data))
    derived = derive_likelihood(model, data)
    assert derived.log_masses == (0,)
    outcomes = Outcomes(derived.reading, data)
    trace = outcomes.trace(as_data(case.parameters))
    ours = [outcomes.draw(trace, rng).values for _ in range(600)]
    theirs = independent(case, rng, 2000)
    assert ours[0].keys() == theirs[0].keys()
    assert p_value(ours, theirs) > LEVEL
    assert p_value(ours, independent(case, rng, 2000, **case.shifted)) < LEVEL


@pytest.mark.slow
def test_the_comparison_holds_its_level():
    rng = np.random.default_rng(2)
    p_values = [
        p_value(independent(case, rng, 200), independent(case, rng, 400)) for case in CASES.values()
    ]
    assert np.mean(np.less(p_values, 0.05)) < 0.1


def test_the_comparison_sees_dependence_that_leaves_each_element_as_it_is():
    case, rng = CASES["ar1_stationary_loop"], np.random.default_rng(3)
    series = np.array([each["y"] for each in independent(case, rng, 600)])
    shuffled = [{"y": each} for each in rng.permuted(series, axis=0)]
    assert p_value(shuffled, independent(case, rng, 2000)) < LEVEL
