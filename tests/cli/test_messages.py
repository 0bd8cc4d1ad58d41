import io
import sys
import time

import pytest

from bfcheck.base.errors import InputError
from bfcheck.cli.exits import print_error
from bfcheck.parallel import progress
from bfcheck.records.evidence import Diagnostics, Evidence
from bfcheck.report.documents.diagnostics import evidence_table


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_an_error_is_wrapped_to_the_terminal_and_keeps_its_path_whole(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("COLUMNS", "40")
    print_error(InputError("word " * 30, "my-models/null-model.stan", 3, "Mend it."))
    lines = terminal.getvalue().splitlines()
    assert max(map(len, lines)) <= 40
    assert lines[0].startswith("Error: my-models/null-model.stan:3:") and lines[-1] == "Mend it."


@pytest.mark.parametrize(("pareto_k", "is_explained"), [(0.4, False), (1.3, True)])
def test_a_high_pareto_k_beside_a_trusted_estimate_is_explained(pareto_k, is_explained):
    fit = Diagnostics(chains=4, draws=1000, rhat=1, ess=3000)
    table = evidence_table({"H0": Evidence(estimate=0, pareto_k=pareto_k, diagnostics=fit)})
    assert ("Pareto k above 0.7" in table.caption) == is_explained


def test_long_work_says_what_it_is_doing(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REMINDERS", 0.01)
    asked = []
    with progress.Progress().reminders(lambda: asked.append(1) or "Still measuring"):
        while len(asked) < 2:
            time.sleep(0.01)
    assert capsys.readouterr().err.startswith("Still measuring, after")
