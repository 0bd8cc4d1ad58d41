"""What lint takes a comparison's second model for, in numbers, against what is pinned."""

import json
import os
from pathlib import Path

import pytest

from bfcheck.linting.measuring import measured_on_data
from bfcheck.linting.result import apply_rules
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.checks.density import lint_level

_FILE = Path(__file__).with_name("pinned.json")
PINNED = json.loads(_FILE.read_text())
_TOLERANCE = 0.03
"""Another processor draws other random numbers for a prior's mass."""


def _rounded(value):
    return None if value is None else round(float(value), 3) + 0


def _numbers(project):
    audit = project.load()
    data, level = [each.data for each in audit.models], lint_level(audit.spec.gate.alpha)
    comparison = measured_on_data(Workers(project.pool, audit), data, level)
    model, findings = comparison.models[1], apply_rules(audit.name, comparison).findings
    likelihood = model.likelihood
    return {
        "outcomes": sorted(likelihood.values),
        "roles": "".join(each.role[0] for each in model.factorisation.factors),
        "counted": None if likelihood.counts is None else _rounded(likelihood.flat_counts.sum()),
        "likelihood": _rounded(likelihood.log_mass),
        "prior": _rounded(model.prior.mass and model.prior.mass.estimate),
        "improper": len(model.prior.improper),
        "findings": [
            f"{x.model}:{x.line} {x.rule} {'doubt' if x.casts_doubt else x.severity}"
            for x in findings
        ],
        "shifts": [_rounded(each.log_bf_shift) for each in findings],
    }


def assert_as_pinned(project, name):
    """Lints the project's `audit.yaml`. With `UPDATE_SNAPSHOTS=1` it pins what it finds."""
    found = _numbers(project)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        PINNED[name] = found
        rows = (f"{json.dumps(x)}: {json.dumps(PINNED[x])}" for x in sorted(PINNED))
        _FILE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    pinned = {key: pytest.approx(each, abs=_TOLERANCE) for key, each in PINNED[name].items()}
    assert found == pinned, f"{found} is not {PINNED[name]}"
