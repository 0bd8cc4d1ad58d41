"""Says which cases of a parametrised test `make test` leaves to `make test-all`."""

import pytest


def slow(*values, id=None):
    return pytest.param(*values, id=id, marks=pytest.mark.slow)


def slow_except(quick, names):
    """Returns each name as a case. Only those in `quick` are not slow."""
    assert set(quick) <= set(names)
    return [name if name in quick else slow(name) for name in names]
