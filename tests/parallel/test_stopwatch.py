"""A time limit is the same on a busy machine."""

import pytest

from bfcheck.parallel import clock


@pytest.mark.parametrize(("share", "counted"), [(1, 20), (0.1, 2), (0, 20), (4, 20)])
def test_waiting_for_a_processor_does_not_count_but_sleeping_does(monkeypatch, share, counted):
    monkeypatch.setattr(clock, "awake_time", iter(range(21)).__next__)
    stopwatch = clock.Stopwatch(0)
    readings = [stopwatch.read(share * second) for second in range(1, 21)]
    assert readings[-1] == pytest.approx(counted)
