"""The tracer counts its work, so that a budget ends a long program alike on any machine."""

import numpy as np
import pytest

from bfcheck.base import work
from bfcheck.stan.tracing.tracer import Tracer
from tests.simulate.derived.comparing import model_of

_STEPS = "real steps(real x) { real z = 0; while (z < x) z += 1; return z; }"


def fits_in(units, statements, unknown=(), size=3):
    text = f"functions {{ {_STEPS} }} data {{ vector[{size}] y; }} model {{ {statements} }}"
    tracer = Tracer(model_of(text).source, {"y": np.full(size, 500.0)}, unknown)
    try:
        with work.budget(units):
            tracer.trace({})
    except work.OutOfWork:
        return False
    return True


def test_an_endless_loop_ends():
    assert not fits_in(1000, "while (1) { }")


@pytest.mark.parametrize(
    ("statements", "unknown", "size"),
    [
        ("for (i in 1:200) target += normal_lpdf(y[1] | 0, 1);", (), 3),
        ("target += normal_lpdf(y | 0, 1);", (), 100_000),
        ("target += normal_lpdf(y | 0, 1);", ("y",), 1000),
        ("target += steps(y[1]);", ("y",), 3),
    ],
    ids=["repeated density", "long vector", "many unknowns", "one value at a time"],
)
def test_the_same_work_is_counted_each_time(statements, unknown, size):
    found = [fits_in(units, statements, unknown, size) for units in (300, 3000, 300)]
    assert found == [False, True, False]
